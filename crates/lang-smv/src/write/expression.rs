//! Terms as SMV expressions. Each text is a name or a constant, or is closed by brackets, so none
//! needs parentheses as an operand.

use crate::lexicon::is_reserved;
use quod_base::{Map, Set};
use quod_term::{BitsOp, Op, Sort, Term, Terms, Value};

/// The widest word that NuSMV computes with.
const MAX_WIDTH: u32 = 64;
const MAX_ELEMENTS: u64 = 1 << 12;
/// Longer expressions get a name, and so do all but the shortest of those that are used twice.
const LONG: usize = 120;
const SHORT: usize = 32;

pub(super) struct Printer<'a> {
    terms: &'a Terms,
    names: Set<String>,
    /// One text for a truth value or a word, and one for each element of an array.
    texts: Map<Term, Vec<String>>,
}

/// The sort of the elements of `sort` and their number. What is no array is its own only element.
fn layout(sort: Sort) -> Result<(Sort, usize), String> {
    match sort {
        Sort::Bool | Sort::Bits(..=MAX_WIDTH) => Ok((sort, 1)),
        Sort::Array(array) if matches!(array.index(), Sort::Bool | Sort::Bits(_)) => {
            let (element, inner) = layout(array.element())?;
            let count = array.index().value_count().and_then(|rows| rows.checked_mul(inner as u64));
            let count = count.filter(|&count| count <= MAX_ELEMENTS);
            let count = count.ok_or(format!("{sort} has more than {MAX_ELEMENTS} elements"))?;
            Ok((element, count as usize))
        }
        _ => {
            Err(format!("SMV has truth values and words of up to {MAX_WIDTH} bits, but no {sort}"))
        }
    }
}

fn constant(value: &Value) -> Vec<String> {
    match value {
        Value::Bits(vector) => vec![format!("0ud{}_{}", vector.width(), vector.unsigned())],
        Value::Array(array) => {
            Value::all(array.sort().index()).flat_map(|index| constant(array.get(&index))).collect()
        }
        truth => vec![truth.to_string().to_uppercase()],
    }
}

impl<'a> Printer<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        Self { terms, names: Set::default(), texts: Map::default() }
    }

    /// A new identifier that is as near to `wanted` as SMV allows.
    pub fn name(&mut self, wanted: &str) -> String {
        let mut stem = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if !stem.starts_with(|first: char| first.is_ascii_alphabetic()) || is_reserved(&stem) {
            stem.insert(0, 'v');
        }
        let name = match self.names.contains(&stem) {
            true => format!("{stem}${}", self.names.len()),
            false => stem,
        };
        self.names.insert(name.clone());
        name
    }

    /// Names a variable or an input, and gives the lines that declare it.
    pub fn declare(&mut self, unknown: Term) -> Result<String, String> {
        let wanted = self.terms.name(unknown);
        let (sort, count) =
            layout(self.terms.sort(unknown)).map_err(|why| format!("`{wanted}`: {why}"))?;
        let names: Vec<String> = match count {
            1 => vec![self.name(wanted)],
            _ => (0..count).map(|element| self.name(&format!("{wanted}_{element}"))).collect(),
        };
        let kind = match sort {
            Sort::Bits(width) => format!("unsigned word[{width}]"),
            _ => "boolean".into(),
        };
        let lines = names.iter().map(|name| format!("  {name} : {kind};\n")).collect();
        self.texts.insert(unknown, names);
        Ok(lines)
    }

    /// Finds the texts of `roots`, and gives the definitions that they refer to.
    pub fn define(&mut self, roots: &[Term]) -> Result<String, String> {
        let order =
            self.terms.subterms_until(roots.iter().copied(), |term| self.texts.contains_key(&term));
        let mut uses = vec![0u32; self.terms.count()];
        for used in order.iter().flat_map(|&term| self.terms.arguments(term)).chain(roots) {
            uses[used.index()] += 1;
        }
        let mut definitions = String::new();
        for term in order {
            let mut texts = self.layout(term)?;
            let is_shared = uses[term.index()] > 1 || texts.len() > 1;
            for text in
                texts.iter_mut().filter(|text| text.len() > if is_shared { SHORT } else { LONG })
            {
                let name = self.name(&format!("d{}", self.names.len()));
                definitions += &format!("  {name} := {text};\n");
                *text = name;
            }
            self.texts.insert(term, texts);
        }
        Ok(definitions)
    }

    pub fn elements(&self, term: Term) -> &[String] {
        &self.texts[&term]
    }

    /// The text of a term that is no array.
    pub fn text(&self, term: Term) -> &str {
        &self.texts[&term][0]
    }

    fn layout(&self, term: Term) -> Result<Vec<String>, String> {
        let (_, count) = layout(self.terms.sort(term))?;
        let arguments = self.terms.arguments(term);
        let part = |position: usize| self.elements(arguments[position]);
        let joined = |symbol: &str| {
            let parts: Vec<&str> = arguments.iter().map(|&argument| self.text(argument)).collect();
            vec![format!("({})", parts.join(symbol))]
        };
        // For each row of an array, the test whether the index is that row's.
        let rows = || -> Vec<String> {
            let test = |index: Value| format!("{} = {}", part(1)[0], constant(&index)[0]);
            Value::all(self.terms.sort(arguments[1])).map(test).collect()
        };
        let fixed_row = || {
            let index = self.terms.value(arguments[1])?;
            Value::all(index.sort()).position(|row| row == *index)
        };
        Ok(match self.terms.op(term) {
            Op::Constant(_) => constant(self.terms.value(term).expect("a constant")),
            Op::Not | Op::Bits(BitsOp::Not) => vec![format!("(!{})", part(0)[0])],
            Op::And => joined(" & "),
            Op::Or => joined(" | "),
            Op::Equal => {
                let pairs =
                    part(0).iter().zip(part(1)).map(|(left, right)| format!("{left} = {right}"));
                vec![format!("({})", pairs.collect::<Vec<_>>().join(" & "))]
            }
            Op::Ite => {
                let pairs = part(1).iter().zip(part(2));
                pairs.map(|(then, otherwise)| choice(&part(0)[0], then, otherwise)).collect()
            }
            Op::Fill => part(1).iter().cycle().take(count).cloned().collect(),
            Op::Select if let Some(row) = fixed_row() => part(0)[row * count..][..count].to_vec(),
            Op::Select => {
                let mut tests = rows();
                *tests.last_mut().expect("an array has a row") = "TRUE".into();
                let element = |offset: usize| {
                    let arms = tests.iter().zip(part(0)[offset..].iter().step_by(count));
                    let arms: String =
                        arms.map(|(test, value)| format!("{test} : {value}; ")).collect();
                    format!("(case {arms}esac)")
                };
                (0..count).map(element).collect()
            }
            Op::Store => {
                let (tests, fixed, length) = (rows(), fixed_row(), part(2).len());
                let element = |(position, old): (usize, &String)| {
                    let (row, new) = (position / length, &part(2)[position % length]);
                    match fixed {
                        Some(written) => if written == row { new } else { old }.clone(),
                        None => choice(&tests[row], new, old),
                    }
                };
                part(0).iter().enumerate().map(element).collect()
            }
            Op::Bits(op) => vec![self.word(op, arguments)],
            Op::Variable(_) => return Err(format!("`{}` is not declared", self.terms.name(term))),
            Op::Number(_) | Op::Float(_) => unreachable!("their operands have been refused"),
        })
    }

    /// NuSMV refuses a division by zero and a shift beyond the width, where SMT-LIB has a result.
    fn word(&self, op: BitsOp, arguments: &[Term]) -> String {
        use BitsOp::*;
        let Sort::Bits(width) = self.terms.sort(arguments[0]) else { unreachable!("a word") };
        let (left, right) = (self.text(arguments[0]), self.text(arguments[arguments.len() - 1]));
        let word = |number: i64| constant(&Value::bits(width, number)).remove(0);
        let plain = |symbol: &str| format!("({left} {symbol} {right})");
        let signed =
            |symbol: &str, right: &str| format!("unsigned(signed({left}) {symbol} {right})");
        let is_negative = |operand: &str| format!("bool({operand}[{0}:{0}])", width - 1);
        let is_zero = format!("{right} = {}", word(0));
        let divisor = choice(&is_zero, &word(1), right);
        let remainder = || choice(&is_zero, left, &signed("mod", &format!("signed({divisor})")));
        let amount =
            choice(&format!("{right} < {}", word(width.into())), right, &word(width.into()));
        match op {
            And => plain("&"),
            Or => plain("|"),
            Xor => plain("xor"),
            Add => plain("+"),
            Subtract => plain("-"),
            Multiply => plain("*"),
            Concat => plain("::"),
            UnsignedLess => plain("<"),
            Negate => format!("(- {left})"),
            SignedLess => format!("(signed({left}) < signed({right}))"),
            UnsignedDivide => choice(&is_zero, &word(-1), &format!("{left} / {divisor}")),
            UnsignedRemainder => choice(&is_zero, left, &format!("{left} mod {divisor}")),
            SignedDivide => {
                let by_zero = choice(&is_negative(left), &word(1), &word(-1));
                choice(&is_zero, &by_zero, &signed("/", &format!("signed({divisor})")))
            }
            SignedRemainder => remainder(),
            SignedModulo => {
                let (rest, signs) = (remainder(), [left, right].map(is_negative).join(" = "));
                choice(
                    &format!("{rest} = {} | {signs}", word(0)),
                    &rest,
                    &format!("{rest} + {right}"),
                )
            }
            ShiftLeft => format!("({left} << {amount})"),
            ShiftRight => format!("({left} >> {amount})"),
            SignedShiftRight => signed(">>", &amount),
            Extract { high, low } => format!("({left}[{high}:{low}])"),
            ZeroExtend(more) => format!("extend({left}, {more})"),
            SignExtend(more) => format!("unsigned(extend(signed({left}), {more}))"),
            Not | ToInt | FromInt(_) => unreachable!("written or refused before"),
        }
    }
}

fn choice(condition: &str, then: &str, otherwise: &str) -> String {
    if then == otherwise { then.into() } else { format!("({condition} ? {then} : {otherwise})") }
}
