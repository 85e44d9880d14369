//! The reader's state, and the order of its work.

use crate::evaluate::Effects;
use crate::parse::Parser;
use crate::scope::{Entry, Key, Variable};
use crate::specification::Formulas;
use crate::syntax::{Id, Item, Read, Syntax};
use crate::value::{Typed, Value};
use quod_base::{Diagnostic, Map, Set, Source};
use quod_model::Design;
use quod_term::{Term, Terms};

/// An SMV file that has been read.
pub struct Smv {
    /// The model, with the file's specifications and then the wanted formulas.
    pub design: Design,
    /// The model is ill-formed if one of these can happen in a state, reachable or not, that meets
    /// [`Self::well_typed`].
    pub faults: Vec<Fault>,
    /// That all variables have values of their types.
    pub well_typed: Term,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// A way for an expression to have no value.
pub struct Fault {
    /// When that happens.
    pub condition: Term,
    /// The `--property` that holds the expression, if the file does not.
    pub formula: Option<Source>,
    /// Its place there.
    pub offset: usize,
    /// What is wrong.
    pub message: &'static str,
}

pub(crate) struct Reader<'a> {
    pub terms: &'a mut Terms,
    pub syntax: &'a Syntax<'a>,
    /// The file and then the formulas, each with its first expression.
    pub sources: Vec<(Id, &'a Source)>,
    /// The tree of names. The first entry is `main`.
    pub entries: Vec<Entry>,
    pub children: Map<(usize, Key<'a>), usize>,
    pub symbols: Set<&'a str>,
    pub variables: Vec<Variable<'a>>,
    /// The instances that take turns, with `main` first, and the input that chooses one.
    pub processes: Vec<usize>,
    pub selector: Option<Term>,
    /// What the modules state, each with its instance.
    pub statements: Vec<(usize, &'a Item<'a>)>,
    /// The values of entries, now and after a step. `None` marks one that is being evaluated.
    pub known: Map<(usize, bool), Option<(Value<'a>, Effects)>>,
    /// The parameters whose arguments are being looked up.
    pub following: Set<usize>,
    pub effects: Effects,
    pub formulas: Formulas,
    /// The inputs that the source does not name.
    pub choices: Vec<Term>,
}

/// Reads a model. Those of `wanted` that are formulas, or `deadlock-free`, become more properties.
pub fn read(source: &Source, wanted: &[String], terms: &mut Terms) -> Result<Smv, Diagnostic> {
    let texts: Vec<Source> =
        wanted.iter().map(|text| Source::new("--property", text.as_str())).collect();
    let (mut syntax, mut sources, mut asked) = (Syntax::default(), vec![(0, source)], Vec::new());
    Parser::new(source, &mut syntax)?.file()?;
    for (name, text) in wanted.iter().zip(&texts) {
        let is_formula = name
            .contains(|letter: char| letter.is_whitespace() || "(=<>!&|".contains(letter))
            && !name.starts_with("prop {")
            && !std::path::Path::new(name).is_file()
            && !syntax.specifications.iter().any(|own| own.label == *name);
        if is_formula {
            sources.push((syntax.expressions.len(), text));
            asked.push((name.clone(), Parser::new(text, &mut syntax)?.lone_specification()?));
        }
    }
    let mut reader = Reader {
        terms,
        syntax: &syntax,
        sources,
        entries: Vec::new(),
        children: Map::default(),
        symbols: Set::default(),
        variables: Vec::new(),
        processes: Vec::new(),
        selector: None,
        statements: Vec::new(),
        known: Map::default(),
        following: Set::default(),
        effects: Effects::default(),
        formulas: Formulas::default(),
        choices: Vec::new(),
    };
    reader.instantiate_main()?;
    let mut properties = reader.properties(&asked)?;
    properties.extend(wanted.iter().find_map(|name| reader.built_in_property(name)));
    let design = reader.design(properties)?;
    Ok(Smv {
        design,
        faults: reader.faults(),
        well_typed: reader.well_typed(),
        warnings: reader.formulas.warnings,
    })
}

impl Reader<'_> {
    fn source_of(&self, expression: Id) -> usize {
        self.sources.partition_point(|&(first, _)| first <= expression) - 1
    }

    pub fn error(&self, expression: Id, message: impl Into<String>) -> Diagnostic {
        let offset = self.syntax.expressions[expression].token.span.offset;
        self.sources[self.source_of(expression)].1.error(offset, message)
    }

    /// Runs `work`, and blames `expression` if it fails.
    pub fn typed<T>(
        &mut self,
        expression: Id,
        work: impl FnOnce(&mut Terms) -> Typed<T>,
    ) -> Read<T> {
        work(self.terms).map_err(|why| self.error(expression, why))
    }

    fn faults(&self) -> Vec<Fault> {
        let fault = |(&(expression, message), &condition): (&(Id, &'static str), &Term)| Fault {
            condition,
            formula: Some(self.source_of(expression))
                .filter(|&source| source > 0)
                .map(|source| self.sources[source].1.clone()),
            offset: self.syntax.expressions[expression].token.span.offset,
            message,
        };
        self.effects.faults.iter().map(fault).collect()
    }

    fn well_typed(&mut self) -> Term {
        let both = self
            .variables
            .iter()
            .flat_map(|known| [known.term, known.next].map(|term| (known, term)));
        let parts: Vec<Term> =
            both.map(|(known, term)| known.domain.admits(self.terms, term)).collect();
        self.terms.and(parts)
    }
}
