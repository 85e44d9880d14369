//! The spelling of SMV.

/// The words that start a section of a module.
pub(crate) const SECTIONS: &[&str] = &[
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "MDEFINE",
    "CONSTANTS",
    "ASSIGN",
    "INIT",
    "INVAR",
    "TRANS",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "SPEC",
    "CTLSPEC",
    "LTLSPEC",
    "INVARSPEC",
    "PSLSPEC",
    "COMPUTE",
    "ISA",
];

/// The other words that some version of NuSMV keeps for itself.
const RESERVED: &str = "NAME CONSTRAINT SIMPWFF NEXTWFF CTLWFF LTLWFF PSLWFF COMPWFF COMPID ITYPE IN \
    MIN MAX MIRROR PRED PREDICATES FUN process array of boolean integer Integer real Real word Word \
    word1 bool toint signed unsigned extend resize sizeof uwconst swconst EX AX EF AF EG AG E F O G H \
    X Y Z A U S V T BU EBF ABF EBG ABG case esac mod next init union in xor xnor self TRUE FALSE count \
    abs max min floor READ WRITE CONSTARRAY typeof running main sin cos tan exp ln pow sqrt pi asin \
    acos atan time";

/// Whether NuSMV may refuse `word` as a name.
pub(crate) fn is_reserved(word: &str) -> bool {
    SECTIONS.contains(&word) || RESERVED.split(' ').any(|reserved| reserved == word)
}
