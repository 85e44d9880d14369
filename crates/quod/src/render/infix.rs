//! Terms as infix text in a design's own names.

use quod_base::{Map, OrderedMap, OrderedSet};
use quod_model::{Design, Notation};
use quod_term::{BitsOp, NumberOp, Op, RBig, Term, Terms, Value};

/// Text beyond this many bytes is cut. Shared subterms can make a term's text astronomical.
const MAX_LENGTH: usize = 400;

// How tightly each operator binds.
const OR: u8 = 1;
const AND: u8 = 2;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;
const TIGHT: u8 = 6;

enum Piece<'a> {
    Text(String),
    /// A term, the level below which it needs parentheses, and how its constants are written.
    Term(Term, u8, &'a Notation),
}

type Layout<'a> = (u8, Vec<Piece<'a>>);

fn text<'a>(text: impl Into<String>) -> Piece<'a> {
    Piece::Text(text.into())
}

fn plain<'a>(term: Term, level: u8) -> Piece<'a> {
    Piece::Term(term, level, &Notation::Plain)
}

fn joined<'a>(parts: impl IntoIterator<Item = Piece<'a>>, separator: &str) -> Vec<Piece<'a>> {
    parts.into_iter().flat_map(|part| [text(separator), part]).skip(1).collect()
}

pub(crate) struct Infix<'a> {
    design: &'a Design,
    terms: &'a Terms,
    names: Map<Term, &'a str>,
    /// The terms that read just one variable, which is of an enumeration, with that variable.
    sole: Map<Term, Term>,
}

impl<'a> Infix<'a> {
    /// A printer for `roots` and their subterms.
    pub fn new(design: &'a Design, terms: &'a Terms, roots: &[Term]) -> Self {
        let signals = design.signals.iter().rev().filter(|(_, term)| terms.value(*term).is_none());
        let names = signals.map(|(name, term)| (*term, name.as_str())).collect();
        let mut sole = Map::default();
        for term in terms.subterms(roots.iter().copied().filter(|_| !design.notations.is_empty())) {
            let read = terms.arguments(term).iter().filter(|&&part| terms.value(part).is_none());
            let own = matches!(design.notation(term), Notation::Literals(_)).then_some(term);
            let common = read
                .map(|part| sole.get(part).copied())
                .reduce(|one, other| one.filter(|_| one == other));
            sole.extend(own.or(common.flatten()).map(|variable| (term, variable)));
        }
        Self { design, terms, names, sole }
    }

    /// The text of `term`. If it is a constant, `notation` says how to write it.
    pub fn show(&self, term: Term, notation: &'a Notation) -> String {
        let (mut shown, mut pending) = (String::new(), vec![Piece::Term(term, 0, notation)]);
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(part) if shown.len() + part.len() > MAX_LENGTH => {
                    return shown + &part[..part.floor_char_boundary(40)] + " ...";
                }
                Piece::Text(part) => shown += &super::printable(&part),
                Piece::Term(term, needed, notation) => {
                    let (level, pieces) = self.layout(term, notation);
                    let parenthesis = |mark| (level < needed).then(|| text(mark));
                    pending.extend(
                        parenthesis(")")
                            .into_iter()
                            .chain(pieces.into_iter().rev())
                            .chain(parenthesis("(")),
                    );
                }
            }
        }
        shown
    }

    /// The notation of the variable that `term` plainly takes its value from.
    fn notation(&self, mut term: Term) -> &'a Notation {
        let mut reads = 0;
        loop {
            term = match (self.terms.op(term), self.terms.arguments(term)) {
                (Op::Ite, &[_, then, otherwise]) if self.terms.value(then).is_some() => otherwise,
                (Op::Ite, &[_, source, _]) | (Op::Store, &[source, ..]) => source,
                (Op::Select, &[array, _]) => {
                    reads += 1;
                    array
                }
                _ => {
                    return (0..reads).fold(self.design.notation(term), |array, _| array.parts().1);
                }
            };
        }
    }

    fn layout(&self, term: Term, notation: &'a Notation) -> Layout<'a> {
        let (terms, arguments) = (self.terms, self.terms.arguments(term));
        if let Some(&name) = self.names.get(&term) {
            return (TIGHT, vec![text(name)]);
        }
        if let Some(&variable) =
            self.sole.get(&term).filter(|_| terms.sort(term) == quod_term::Sort::Bool)
        {
            return (COMPARISON, vec![self.membership(variable, Op::And, &[term])]);
        }
        let infix = |symbol, level, next| {
            let parts = arguments
                .iter()
                .enumerate()
                .map(|(position, &part)| plain(part, if position == 0 { level } else { next }));
            (level, joined(parts, symbol))
        };
        match (terms.op(term), arguments) {
            (Op::Variable(_), _) => (TIGHT, vec![text(terms.name(term))]),
            (Op::Constant(_), _) => {
                let shown = notation.show(terms.value(term).expect("a constant"));
                (if shown.contains('/') { PRODUCT } else { TIGHT }, vec![text(shown)])
            }
            (Op::Not, &[inner]) => self
                .comparison(inner, false)
                .unwrap_or_else(|| (TIGHT, vec![text("!"), plain(inner, TIGHT)])),
            (op @ (Op::And | Op::Or), _) => self.junction(op, arguments),
            (Op::Ite, &[condition, then, otherwise]) => {
                let [then, otherwise] =
                    [then, otherwise].map(|branch| Piece::Term(branch, OR, notation));
                (
                    0,
                    vec![
                        text("if "),
                        plain(condition, OR),
                        text(" then "),
                        then,
                        text(" else "),
                        otherwise,
                    ],
                )
            }
            (Op::Select | Op::Store, &[array, index, ref stored @ ..]) => {
                let (indices, elements) = self.notation(array).parts();
                let mut pieces = vec![
                    Piece::Term(array, TIGHT, notation),
                    text("["),
                    Piece::Term(index, 0, indices),
                ];
                pieces.extend(
                    stored
                        .iter()
                        .flat_map(|&value| [text(" <- "), Piece::Term(value, 0, elements)]),
                );
                (TIGHT, pieces.into_iter().chain([text("]")]).collect())
            }
            (Op::Fill, &[_, element]) => (
                TIGHT,
                vec![text("[else "), Piece::Term(element, 0, notation.parts().1), text("]")],
            ),
            (Op::Number(NumberOp::Add), _) => self.sum(arguments),
            (Op::Number(NumberOp::Multiply), _) if let Some(negated) = self.negated(term) => {
                (PRODUCT, [text("-")].into_iter().chain(negated).collect())
            }
            (Op::Bits(BitsOp::Add), _) => infix(" + ", SUM, PRODUCT),
            (Op::Bits(BitsOp::Subtract), _) => infix(" - ", SUM, PRODUCT),
            (Op::Number(NumberOp::Multiply) | Op::Bits(BitsOp::Multiply), _) => {
                infix(" * ", PRODUCT, TIGHT)
            }
            (Op::Number(NumberOp::Divide) | Op::Bits(BitsOp::UnsignedDivide), _) => {
                infix(" / ", PRODUCT, TIGHT)
            }
            (Op::Number(NumberOp::Modulo) | Op::Bits(BitsOp::UnsignedRemainder), _) => {
                infix(" % ", PRODUCT, TIGHT)
            }
            (op, _) => self.comparison(term, true).unwrap_or_else(|| {
                let listed = joined(arguments.iter().map(|&part| plain(part, 0)), ", ");
                (
                    TIGHT,
                    [text(operator_name(op) + "(")]
                        .into_iter()
                        .chain(listed)
                        .chain([text(")")])
                        .collect(),
                )
            }),
        }
    }

    /// `term` or its negation, if it compares two values.
    fn comparison(&self, term: Term, positive: bool) -> Option<Layout<'a>> {
        let &[left, right] = self.terms.arguments(term) else { return None };
        // As it stands and with its sides swapped; then the same for its negation.
        let symbols = match self.terms.op(term) {
            _ if self.names.contains_key(&term) => return None,
            Op::Equal => [["==", "=="], ["!=", "!="]],
            Op::Number(NumberOp::Less) | Op::Bits(BitsOp::UnsignedLess) => {
                [["<", ">"], [">=", "<="]]
            }
            Op::Number(NumberOp::LessEqual) => [["<=", ">="], [">", "<"]],
            _ => return None,
        };
        let swap = self.terms.value(left).is_some();
        let (left, right) = if swap { (right, left) } else { (left, right) };
        if let (Op::Equal, Op::Bits(BitsOp::Extract { high, low }), Some(value)) =
            (self.terms.op(term), self.terms.op(left), self.terms.value(right))
            && high == low
        {
            let sign = if value.as_bits().bit(0) == positive { "" } else { "!" };
            return Some((
                TIGHT,
                vec![
                    text(sign),
                    plain(self.terms.arguments(left)[0], TIGHT),
                    text(format!("[{low}]")),
                ],
            ));
        }
        let notation = Some(self.notation(left))
            .filter(|&own| *own != Notation::Plain)
            .unwrap_or_else(|| self.notation(right));
        let symbol = symbols[usize::from(!positive)][usize::from(swap)];
        Some((
            COMPARISON,
            joined(
                [left, right].map(|side| Piece::Term(side, SUM, notation)),
                &format!(" {symbol} "),
            ),
        ))
    }

    /// All that a junction says about one variable of an enumeration becomes one part.
    fn junction(&self, op: Op, arguments: &[Term]) -> Layout<'a> {
        let (mut groups, mut others): (OrderedMap<Term, Vec<Term>>, Vec<_>) = Default::default();
        for &part in arguments.iter().take(MAX_LENGTH) {
            match self.sole.get(&part) {
                Some(&variable) => groups.entry(variable).or_default().push(part),
                None => others.push(plain(part, AND)),
            }
        }
        let groups =
            groups.into_iter().map(|(variable, parts)| self.membership(variable, op, &parts));
        let rest = (arguments.len() > MAX_LENGTH).then(|| text("..."));
        let (level, symbol) = if op == Op::And { (AND, " && ") } else { (OR, " || ") };
        (level, joined(groups.chain(others).chain(rest), symbol))
    }

    /// The literals of `variable` for which the junction of `parts` holds.
    fn membership(&self, variable: Term, op: Op, parts: &[Term]) -> Piece<'a> {
        let Notation::Literals(enumeration) = self.design.notation(variable) else {
            unreachable!("it is sole")
        };
        let holds = |&position: &usize| {
            let value = |&part: &Term| self.terms.evaluate(part, |_| enumeration.value(position));
            let values: Vec<Value> = parts.iter().map(value).collect();
            op.evaluate(values.len(), |part| &values[part]).is_true()
        };
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            (0..enumeration.literals.len()).partition(holds);
        let name = self.names.get(&variable).copied().unwrap_or(self.terms.name(variable));
        // An error location and the failure at it share a name.
        let list = |positions: &[usize]| {
            let names: OrderedSet<&str> =
                positions.iter().map(|&position| &*enumeration.literals[position]).collect();
            Vec::from_iter(names).join(", ")
        };
        text(match (inside.len(), outside.len()) {
            (1, _) => format!("{name} == {}", list(&inside)),
            (_, 1) => format!("{name} != {}", list(&outside)),
            (more, fewer) if (1..more).contains(&fewer) => {
                format!("{name} not in {{{}}}", list(&outside))
            }
            _ => format!("{name} in {{{}}}", list(&inside)),
        })
    }

    fn sum(&self, arguments: &[Term]) -> Layout<'a> {
        let mut parts: Vec<_> = arguments.iter().map(|&part| (self.negated(part), part)).collect();
        parts.sort_by_key(|(negated, part)| (self.terms.value(*part).is_some(), negated.is_some()));
        let mut pieces = Vec::new();
        for (negated, part) in parts {
            let signs = if pieces.is_empty() { ["", "-"] } else { [" + ", " - "] };
            pieces.push(text(signs[usize::from(negated.is_some())]));
            pieces.extend(negated.unwrap_or_else(|| vec![plain(part, SUM)]));
        }
        (SUM, pieces)
    }

    /// The text of `-term`, if `term` is a negative number or a multiple by one.
    fn negated(&self, term: Term) -> Option<Vec<Piece<'a>>> {
        let size = |term: Term| {
            Some(-self.terms.value(term)?.to_rational()).filter(|size| *size > RBig::ZERO)
        };
        match (self.terms.op(term), self.terms.arguments(term)) {
            (Op::Number(NumberOp::Multiply), &[factor, rest]) => {
                let factor = size(factor)
                    .map(|size| if size.is_one() { String::new() } else { format!("{size} * ") })?;
                Some(vec![text(factor), plain(rest, TIGHT)])
            }
            _ => size(term).map(|size| vec![text(size.to_string())]),
        }
    }
}

/// What an operator without a symbol is called.
pub(crate) fn operator_name(op: Op) -> String {
    match op {
        Op::Bits(BitsOp::Extract { high, low }) => format!("Bits{high}To{low}"),
        Op::Number(op) => format!("{op:?}"),
        Op::Bits(op) => format!("{op:?}"),
        Op::Float(op) => format!("Float{op:?}"),
        other => format!("{other:?}"),
    }
}
