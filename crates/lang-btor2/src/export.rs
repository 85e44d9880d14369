//! From a design to BTOR2 text.

use quod_base::{Map, Set};
use quod_model::{Claim, Design};
use quod_term::{BitsOp, Op, Sort, Term, Terms, Value};
use std::fmt::{Display, Write};

struct Writer<'a> {
    terms: &'a Terms,
    text: String,
    lines: usize,
    sorts: Map<Sort, usize>,
    nodes: Map<Term, usize>,
}

/// The text of `design`, whose system is [`quod_model::System::total`] and which has no LTL
/// property. Fails, with the reason, on what BTOR2 lacks.
pub fn export(design: &Design, terms: &Terms) -> Result<String, String> {
    let system = &design.system;
    let mut writer = Writer {
        terms,
        text: String::new(),
        lines: 0,
        sorts: Map::default(),
        nodes: Map::default(),
    };
    for &input in &system.inputs {
        let sort = writer.sort_of(input)?;
        let line = writer.line(format_args!("input {sort}{}", symbol(terms.name(input))));
        writer.nodes.insert(input, line);
    }
    for variable in &system.variables {
        let sort = writer.sort_of(variable.term)?;
        // Some readers want the initial value to come before its state.
        let initial = variable.initial.map(|initial| writer.node(initial)).transpose()?;
        let state = writer.line(format_args!("state {sort}{}", symbol(terms.name(variable.term))));
        writer.nodes.insert(variable.term, state);
        if let Some(initial) = initial {
            writer.line(format_args!("init {sort} {state} {initial}"));
        }
    }
    for &(variable, next) in &system.actions[0].updates {
        let (sort, state, next) =
            (writer.sort_of(variable)?, writer.node(variable)?, writer.node(next)?);
        writer.line(format_args!("next {sort} {state} {next}"));
    }
    let mut outputs = Set::default();
    for (name, term) in design
        .signals
        .iter()
        .filter(|&(name, term)| terms.name(*term) != name && outputs.insert(name))
    {
        writer.property("output", &[*term], name)?;
    }
    for (keyword, conditions) in [("constraint", &system.constraints), ("fair", &system.fairness)] {
        conditions.iter().try_for_each(|&condition| writer.property(keyword, &[condition], ""))?;
    }
    for property in &design.properties {
        let name = property.label.as_ref().unwrap_or(&property.name);
        match &property.claim {
            Claim::Never(bad) => writer.property("bad", &[*bad], name)?,
            Claim::Justice(justice) if justice.is_empty() => {
                writer.property("justice 1", &[Term::TRUE], name)?
            }
            Claim::Justice(justice) => {
                writer.property(&format!("justice {}", justice.len()), justice, name)?
            }
            _ => {
                return Err(format!("BTOR2 cannot state `{name}`"));
            }
        }
    }
    Ok(writer.text)
}

/// A truth value or a vector in binary, the highest bit first.
pub(crate) fn digits(value: &Value) -> String {
    value.to_bits().into_iter().rev().map(|bit| if bit { '1' } else { '0' }).collect()
}

/// `name` as one word after a space, or nothing.
fn symbol(name: &str) -> String {
    let word = name.replace(
        |character: char| character.is_whitespace() || character.is_control() || character == ';',
        "_",
    );
    if word.is_empty() { word } else { format!(" {word}") }
}

impl Writer<'_> {
    fn line(&mut self, content: impl Display) -> usize {
        self.lines += 1;
        writeln!(self.text, "{} {content}", self.lines).expect("a string takes any text");
        self.lines
    }

    fn property(&mut self, keyword: &str, conditions: &[Term], name: &str) -> Result<(), String> {
        let nodes = conditions.iter().map(|&condition| Ok(format!(" {}", self.node(condition)?)));
        let nodes = nodes.collect::<Result<String, String>>()?;
        self.line(format_args!("{keyword}{nodes}{}", symbol(name)));
        Ok(())
    }

    fn sort_of(&mut self, term: Term) -> Result<usize, String> {
        let (sort, name) = (self.terms.sort(term), self.terms.name(term));
        let owner = if name.is_empty() { "an expression".into() } else { format!("`{name}`") };
        self.sort(sort).ok_or_else(|| format!("{owner} has the sort {sort}, which BTOR2 lacks"))
    }

    fn sort(&mut self, sort: Sort) -> Option<usize> {
        if let Some(&known) = self.sorts.get(&sort) {
            return Some(known);
        }
        let is_array = |sort| matches!(sort, Sort::Array(_));
        let line = match sort {
            Sort::Bool => self.sort(Sort::Bits(1))?,
            Sort::Bits(width) => self.line(format_args!("sort bitvec {width}")),
            Sort::Array(array) if !is_array(array.index()) && !is_array(array.element()) => {
                let (index, element) = (self.sort(array.index())?, self.sort(array.element())?);
                self.line(format_args!("sort array {index} {element}"))
            }
            Sort::Array(_) | Sort::Int | Sort::Real | Sort::Float(_) => return None,
        };
        self.sorts.insert(sort, line);
        Some(line)
    }

    fn constant(&mut self, value: &Value) -> usize {
        let sort = self.sort(value.sort()).expect("the caller has written it");
        let Value::Array(array) = value else {
            return self.line(format_args!("const {sort} {}", digits(value)));
        };
        // BTOR2 has no array constants, but it can fill a state that never changes.
        let (default, filled) =
            (self.constant(array.default()), self.line(format_args!("state {sort}")));
        self.line(format_args!("init {sort} {filled} {default}"));
        self.line(format_args!("next {sort} {filled} {filled}"));
        array.entries().fold(filled, |rest, (index, element)| {
            let (index, element) = (self.constant(index), self.constant(element));
            self.line(format_args!("write {sort} {rest} {index} {element}"))
        })
    }

    fn node(&mut self, root: Term) -> Result<usize, String> {
        let terms = self.terms;
        for term in terms.subterms_until([root], |term| self.nodes.contains_key(&term)) {
            let (sort, op) = (self.sort_of(term)?, terms.op(term));
            let operands: Vec<usize> =
                terms.arguments(term).iter().map(|argument| self.nodes[argument]).collect();
            let line = match (terms.value(term), op) {
                (Some(value), _) => self.constant(value),
                (None, Op::And | Op::Or) => {
                    let (keyword, _) = spelling(op).expect("a junction");
                    let join =
                        |left, right| self.line(format_args!("{keyword} {sort} {left} {right}"));
                    operands.into_iter().reduce(join).expect("a junction has arguments")
                }
                (None, _) => {
                    let (keyword, parameters) =
                        spelling(op).ok_or_else(|| format!("BTOR2 lacks the operator {op:?}"))?;
                    let numbers: String =
                        operands.iter().map(|operand| format!(" {operand}")).collect();
                    self.line(format_args!("{keyword} {sort}{numbers}{parameters}"))
                }
            };
            self.nodes.insert(term, line);
        }
        Ok(self.nodes[&root])
    }
}

/// The keyword of an operator, and what follows its operands.
fn spelling(op: Op) -> Option<(&'static str, String)> {
    let keyword = match op {
        Op::Not | Op::Bits(BitsOp::Not) => "not",
        Op::Equal => "eq",
        Op::Ite => "ite",
        Op::Select => "read",
        Op::Store => "write",
        Op::And | Op::Bits(BitsOp::And) => "and",
        Op::Or | Op::Bits(BitsOp::Or) => "or",
        Op::Bits(BitsOp::Xor) => "xor",
        Op::Bits(BitsOp::Negate) => "neg",
        Op::Bits(BitsOp::Add) => "add",
        Op::Bits(BitsOp::Subtract) => "sub",
        Op::Bits(BitsOp::Multiply) => "mul",
        Op::Bits(BitsOp::UnsignedDivide) => "udiv",
        Op::Bits(BitsOp::UnsignedRemainder) => "urem",
        Op::Bits(BitsOp::SignedDivide) => "sdiv",
        Op::Bits(BitsOp::SignedRemainder) => "srem",
        Op::Bits(BitsOp::SignedModulo) => "smod",
        Op::Bits(BitsOp::ShiftLeft) => "sll",
        Op::Bits(BitsOp::ShiftRight) => "srl",
        Op::Bits(BitsOp::SignedShiftRight) => "sra",
        Op::Bits(BitsOp::UnsignedLess) => "ult",
        Op::Bits(BitsOp::SignedLess) => "slt",
        Op::Bits(BitsOp::Concat) => "concat",
        Op::Bits(BitsOp::Extract { high, low }) => {
            return Some(("slice", format!(" {high} {low}")));
        }
        Op::Bits(BitsOp::ZeroExtend(more)) => return Some(("uext", format!(" {more}"))),
        Op::Bits(BitsOp::SignExtend(more)) => return Some(("sext", format!(" {more}"))),
        Op::Bits(BitsOp::ToInt | BitsOp::FromInt(_))
        | Op::Number(_)
        | Op::Float(_)
        | Op::Fill
        | Op::Variable(_)
        | Op::Constant(_) => return None,
    };
    Some((keyword, String::new()))
}
