//! Terms and values as SMT-LIB text.

use super::operator;
use crate::{IBig, NumberOp, Op, Sort, Term, Terms, Value};
use dashu_base::UnsignedAbs;
use quod_base::{Map, Set};

/// `name` as a symbol. The characters that no symbol may hold become `_`.
pub fn quote(name: &str) -> String {
    let simple = |character: char| {
        character.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(character)
    };
    if name.chars().all(simple)
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && !operator::is_reserved(name)
    {
        name.into()
    } else {
        format!("|{}|", name.replace(['|', '\\'], "_"))
    }
}

/// `value` as a term.
pub fn value_text(value: &Value) -> String {
    let signed = |number: &IBig, suffix: &str| {
        let size = number.unsigned_abs();
        if *number < IBig::ZERO { format!("(- {size}{suffix})") } else { format!("{size}{suffix}") }
    };
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => signed(number, ""),
        Value::Real(number) if number.denominator().is_one() => signed(number.numerator(), ".0"),
        Value::Real(number) => {
            format!("(/ {} {}.0)", signed(number.numerator(), ".0"), number.denominator())
        }
        Value::Bits(vector) => format!("(_ bv{} {})", vector.unsigned(), vector.width()),
        Value::Float(float) => {
            let (format, bits) = (float.sort(), value_text(&Value::Bits(float.to_bits())));
            format!("((_ to_fp {} {}) {bits})", format.exponent(), format.significand())
        }
        Value::Array(array) => {
            let mut text = "(store ".repeat(array.entries().count());
            // Here cvc5 takes a real only as a fraction of two integers.
            let default = match array.default() {
                Value::Real(real) => {
                    format!("(/ {} {})", signed(real.numerator(), ""), real.denominator())
                }
                other => value_text(other),
            };
            text += &format!("((as const {}) {default})", value.sort());
            for (index, element) in array.entries() {
                text += &format!(" {} {})", value_text(index), value_text(element));
            }
            text
        }
    }
}

/// Prints terms, and gives each variable one symbol of its own that is close to its name.
#[derive(Default)]
pub struct Printer {
    symbols: Map<Term, String>,
    taken: Set<String>,
}

enum Piece {
    Text(String),
    Term(Term),
}

impl Printer {
    /// A symbol close to `name` that nothing else gets.
    pub fn fresh(&mut self, name: &str) -> String {
        let mut name: String = name
            .chars()
            .map(|character| match character {
                ' '..='~' if !"|\\".contains(character) => character,
                _ => '_',
            })
            .collect();
        // `?` starts the names of shared terms, and solvers keep `@` and `.` for themselves.
        if name.is_empty() || name.starts_with(['?', '@', '.']) || operator::is_reserved(&name) {
            name.insert_str(0, "v_");
        }
        while !self.taken.insert(name.clone()) {
            name = format!("{name}!{}", self.taken.len());
        }
        quote(&name)
    }

    /// The symbol of `variable`.
    pub fn symbol(&mut self, terms: &Terms, variable: Term) -> &str {
        if !self.symbols.contains_key(&variable) {
            let symbol = self.fresh(terms.name(variable));
            self.symbols.insert(variable, symbol);
        }
        &self.symbols[&variable]
    }

    /// Prints `term`, which need not be a variable, as `symbol` from now on.
    pub fn set_symbol(&mut self, term: Term, symbol: String) {
        self.symbols.insert(term, symbol);
    }

    /// `variables` as a quantifier or a definition lists them.
    pub fn binders(&mut self, terms: &Terms, variables: &[Term]) -> String {
        let binder = |&variable: &Term| {
            format!("({} {})", self.symbol(terms, variable), terms.sort(variable))
        };
        format!("({})", variables.iter().map(binder).collect::<Vec<_>>().join(" "))
    }

    /// `root` on one line, with `let` for shared subterms. It has our meaning in every solver:
    /// a division whose divisor may be zero says what it gives then.
    pub fn term(&mut self, terms: &Terms, root: Term) -> String {
        let order = terms.subterms_until([root], |term| self.symbols.contains_key(&term));
        let mut uses: Map<Term, usize> = Map::default();
        for &term in &order {
            for &argument in terms.arguments(term) {
                *uses.entry(argument).or_default() +=
                    if may_divide_by_zero(terms, term) { 2 } else { 1 };
            }
        }
        // Shared terms that do not need one another go in one `let`, which keeps the nesting low.
        let (mut depths, mut layers) = (Map::<Term, usize>::default(), Vec::<Vec<Term>>::new());
        for &term in order.iter().filter(|&&term| !terms.arguments(term).is_empty()) {
            let below = terms.arguments(term).iter().filter_map(|argument| depths.get(argument));
            let mut depth = below.max().copied().unwrap_or(0);
            if uses.get(&term).is_some_and(|&count| count > 1) {
                layers.resize(layers.len().max(depth + 1), Vec::new());
                layers[depth].push(term);
                depth += 1;
            }
            depths.insert(term, depth);
        }
        let (mut text, mut shared) = (String::new(), Map::default());
        for layer in &layers {
            text += "(let (";
            for &term in layer {
                text += &format!("(?{} ", shared.len());
                self.write(terms, term, &shared, &mut text);
                text += ")";
                shared.insert(term, shared.len());
            }
            text += ") ";
        }
        self.write(terms, root, &shared, &mut text);
        text + &")".repeat(layers.len())
    }

    fn write(&mut self, terms: &Terms, root: Term, shared: &Map<Term, usize>, out: &mut String) {
        let mut pending = vec![Piece::Term(root)];
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(text) => *out += &text,
                Piece::Term(term) => match (shared.get(&term), terms.value(term)) {
                    (Some(number), _) => *out += &format!("?{number}"),
                    (_, Some(value)) => *out += &value_text(value),
                    _ if terms.is_variable(term) || self.symbols.contains_key(&term) => {
                        *out += self.symbol(terms, term)
                    }
                    _ => pending.extend(pieces(terms, term).into_iter().rev()),
                },
            }
        }
    }
}

fn may_divide_by_zero(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::Number(NumberOp::Divide | NumberOp::Modulo))
        && terms
            .value(terms.arguments(term)[1])
            .is_none_or(|divisor| divisor.to_rational().is_zero())
}

fn pieces(terms: &Terms, term: Term) -> Vec<Piece> {
    let (op, sort, arguments) = (terms.op(term), terms.sort(term), terms.arguments(term));
    let text = |text: &str| Piece::Text(text.into());
    if let (Op::Number(NumberOp::Add | NumberOp::Multiply), &[only]) = (op, arguments) {
        return vec![Piece::Term(only)];
    }
    let mut pieces = Vec::new();
    let guarded = may_divide_by_zero(terms, term);
    if guarded {
        let zero = if sort == Sort::Real { "0.0" } else { "0" };
        let result =
            if op == NumberOp::Modulo.into() { Piece::Term(arguments[0]) } else { text(zero) };
        pieces.extend([
            text("(ite (= "),
            Piece::Term(arguments[1]),
            Piece::Text(format!(" {zero}) ")),
            result,
            text(" "),
        ]);
    }
    pieces.push(Piece::Text(format!("({}", operator::name(op, sort))));
    for &argument in &arguments[usize::from(op == Op::Fill)..] {
        pieces.extend([text(" "), Piece::Term(argument)]);
    }
    pieces.push(text(if guarded { "))" } else { ")" }));
    pieces
}
