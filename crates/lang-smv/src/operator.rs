//! The operators and functions on values.

use crate::number::{Number, width, word_width};
use crate::reader::Reader;
use crate::syntax::{Connective, Form, Id};
use crate::value::{Choice, Simple, Typed, Value, has_code};
use quod_term::{BitsOp, Op, Term};

const BY_ZERO: &str = "this can divide by zero";
/// Bounds of integers are machine numbers, so wider words do not convert.
const MAX_INTEGER_WIDTH: u32 = 100;

fn is_word(value: &Value<'_>) -> bool {
    matches!(value.options(), [(Simple::Word(..), _)])
}

fn word<'a>(term: Term, is_signed: bool) -> Value<'a> {
    Simple::Word(term, is_signed).into()
}

fn number<'a>(number: Option<Number>) -> Typed<Value<'a>> {
    number
        .map(|number| Simple::Number(number).into())
        .ok_or_else(|| "this integer can be too large".into())
}

impl<'a> Reader<'a> {
    /// Applies the operator of the expression `id`.
    pub fn operate(&mut self, id: Id, form: &Form<'a>, values: &[Value<'a>]) -> Typed<Value<'a>> {
        let text = self.syntax.expressions[id].token.text;
        match (form, values) {
            (Form::Not, [operand]) => self.not(operand),
            (Form::Negate, [operand]) => self.negate(operand),
            (Form::Index, [array, index]) => self.select(id, array, index),
            (Form::Slice, [whole, high, low]) => {
                let (whole, _) = whole.word(self.terms)?;
                let (high, low, bits) = (
                    high.constant(self.terms)?,
                    low.constant(self.terms)?,
                    width(self.terms, whole),
                );
                if low < 0 || high < low || high >= bits.into() {
                    return Err(format!("a word of {bits} bits has no bits [{high}:{low}]"));
                }
                Ok(word(self.terms.extract(whole, high as u32, low as u32), false))
            }
            (Form::Set, _) => Value::union(self.terms, values),
            (Form::Array, _) => Ok(Value::Array(0, values.into())),
            (Form::Temporal(logic, steps), _) => self.temporal(*logic, text, *steps, values),
            (Form::Infix, [left, right]) => self.infix(id, text, left, right),
            _ => self.call(id, text, values),
        }
    }

    pub fn not(&mut self, operand: &Value<'a>) -> Typed<Value<'a>> {
        if let Value::Temporal(node) = *operand {
            return Ok(self.formulas.not(node));
        } else if is_word(operand) {
            let (term, is_signed) = operand.word(self.terms)?;
            return Ok(word(self.terms.apply(BitsOp::Not, &[term]), is_signed));
        }
        let truth = operand.truth(self.terms)?;
        Ok(Value::truth_of(self.terms.not(truth)))
    }

    fn negate(&mut self, operand: &Value<'a>) -> Typed<Value<'a>> {
        if is_word(operand) {
            let (term, is_signed) = operand.word(self.terms)?;
            return Ok(word(self.terms.apply(BitsOp::Negate, &[term]), is_signed));
        }
        number(Some(operand.number(self.terms)?.negate(self.terms)))
    }

    pub fn connect(
        &mut self,
        connective: Connective,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Typed<Value<'a>> {
        use Connective::*;
        let is_temporal = [left, right].iter().any(|side| matches!(side, Value::Temporal(_)));
        match connective {
            Implies => {
                let unless = self.not(left)?;
                self.connect(Or, &unless, right)
            }
            And if is_temporal => {
                let [left, right] = [self.node(left)?, self.node(right)?];
                Ok(self.formulas.and(left, right))
            }
            Or if is_temporal => {
                let (left, right) = (self.not(left)?, self.not(right)?);
                let neither = self.connect(And, &left, &right)?;
                self.not(&neither)
            }
            Iff if is_temporal => {
                let (there, back) =
                    (self.connect(Implies, left, right)?, self.connect(Implies, right, left)?);
                self.connect(And, &there, &back)
            }
            And | Or | Xor if is_word(left) => {
                let (sides, is_signed) = self.words(left, right)?;
                let op = match connective {
                    And => BitsOp::And,
                    Or => BitsOp::Or,
                    _ => BitsOp::Xor,
                };
                Ok(word(self.terms.apply(op, &sides), is_signed))
            }
            Xor | Iff if is_word(left) || connective == Xor => {
                let opposite =
                    self.connect(if connective == Xor { Iff } else { Xor }, left, right)?;
                self.not(&opposite)
            }
            _ => {
                let sides = [left.truth(self.terms)?, right.truth(self.terms)?];
                let op = match connective {
                    And => Op::And,
                    Or => Op::Or,
                    _ => Op::Equal,
                };
                Ok(Value::truth_of(self.terms.apply(op, &sides)))
            }
        }
    }

    /// Two words of one type, and whether they are signed.
    fn words(&mut self, left: &Value<'a>, right: &Value<'a>) -> Typed<([Term; 2], bool)> {
        let ((first, is_signed), (second, _)) = (left.word(self.terms)?, right.word(self.terms)?);
        left.options()[0].0.suits(self.terms, &right.options()[0].0)?;
        Ok(([first, second], is_signed))
    }

    fn less(&mut self, left: &Value<'a>, right: &Value<'a>) -> Typed<Term> {
        if is_word(left) {
            let (sides, is_signed) = self.words(left, right)?;
            return Ok(self
                .terms
                .apply(if is_signed { BitsOp::SignedLess } else { BitsOp::UnsignedLess }, &sides));
        }
        let (left, right) = (left.number(self.terms)?, right.number(self.terms)?);
        Ok(left.less(self.terms, right))
    }

    /// An integer, a word or a truth value as an integer.
    pub fn integer(&mut self, value: &Value<'a>) -> Typed<Number> {
        match *value.options() {
            [(Simple::Truth(truth), _)] => Ok(Number::of_truth(self.terms, truth)),
            [(Simple::Word(..), _)] => {
                let (term, is_signed) = value.word(self.terms)?;
                let bits = Some(width(self.terms, term)).filter(|&bits| bits <= MAX_INTEGER_WIDTH);
                let bits = bits.ok_or(format!(
                    "only words of up to {MAX_INTEGER_WIDTH} bits become integers"
                ))?;
                let low = if is_signed { -1 << (bits - 1) } else { 0 };
                Ok(Number::within(self.terms, term, 0, [low, low + (1 << bits) - 1]))
            }
            _ => value.number(self.terms),
        }
    }

    fn infix(
        &mut self,
        id: Id,
        symbol: &str,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Typed<Value<'a>> {
        let (truth, is_positive) = match symbol {
            "=" | "!=" => (left.equal(self.terms, right)?, symbol == "="),
            "<" | ">=" => (self.less(left, right)?, symbol == "<"),
            ">" | "<=" => (self.less(right, left)?, symbol == ">"),
            "in" => (left.choice(self.terms)?.within(self.terms, right.choice(self.terms)?)?, true),
            "union" => return Value::union(self.terms, &[left.clone(), right.clone()]),
            ".." => {
                let [low, high] = [left.constant(self.terms)?, right.constant(self.terms)?];
                if high < low {
                    return Err(format!("the range {low}..{high} is empty"));
                }
                let [low, high] = [low, high].map(|bound| Number::constant(self.terms, bound));
                let others =
                    Vec::from_iter((low != high).then_some((Simple::Range(low, high), Term::TRUE)));
                return Ok(Value::Choice(Choice {
                    first: vec![(Simple::Number(low), Term::TRUE)],
                    others,
                }));
            }
            "::" => {
                let sides = [left.word(self.terms)?.0, right.word(self.terms)?.0];
                word_width(sides.iter().map(|&side| i128::from(width(self.terms, side))).sum())?;
                return Ok(word(self.terms.apply(BitsOp::Concat, &sides), false));
            }
            "<<" | ">>" => return self.shift(id, symbol == "<<", left, right),
            _ if is_word(left) => return self.word_arithmetic(id, symbol, left, right),
            _ => return self.arithmetic(id, symbol, left, right),
        };
        Ok(Value::truth_of(self.terms.signed(truth, is_positive)))
    }

    fn arithmetic(
        &mut self,
        id: Id,
        symbol: &str,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Typed<Value<'a>> {
        let (left, right) = (left.number(self.terms)?, right.number(self.terms)?);
        number(match symbol {
            "+" => left.add(self.terms, right),
            "-" => right.negate(self.terms).add(self.terms, left),
            "*" => left.multiply(self.terms, right),
            _ => {
                let zero = Number::constant(self.terms, 0);
                let is_zero = right.equal(self.terms, zero);
                self.fault(id, BY_ZERO, is_zero);
                Some(left.divide(self.terms, right, symbol == "mod"))
            }
        })
    }

    fn word_arithmetic(
        &mut self,
        id: Id,
        symbol: &str,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Typed<Value<'a>> {
        let (sides, is_signed) = self.words(left, right)?;
        let op = match (symbol, is_signed) {
            ("+", _) => BitsOp::Add,
            ("-", _) => BitsOp::Subtract,
            ("*", _) => BitsOp::Multiply,
            ("/", false) => BitsOp::UnsignedDivide,
            ("/", true) => BitsOp::SignedDivide,
            (_, false) => BitsOp::UnsignedRemainder,
            (_, true) => BitsOp::SignedRemainder,
        };
        if matches!(symbol, "/" | "mod") {
            let is_zero = has_code(self.terms, sides[1], 0);
            self.fault(id, BY_ZERO, is_zero);
        }
        Ok(word(self.terms.apply(op, &sides), is_signed))
    }

    /// A shift by the width or more moves all bits out.
    fn shift(
        &mut self,
        id: Id,
        leftwards: bool,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Typed<Value<'a>> {
        let ((term, is_signed), amount) = (left.word(self.terms)?, self.integer(right)?);
        let bits = width(self.terms, term);
        let [zero, most] = [0, bits.into()].map(|bound| Number::constant(self.terms, bound));
        let (is_negative, is_small) =
            (amount.less(self.terms, zero), amount.less(self.terms, most));
        self.fault(id, "this can shift by a negative amount", is_negative);
        let amount =
            Number::choose(self.terms, is_small, amount, most).distance(self.terms, 0, bits);
        let op = match (leftwards, is_signed) {
            (true, _) => BitsOp::ShiftLeft,
            (false, false) => BitsOp::ShiftRight,
            (false, true) => BitsOp::SignedShiftRight,
        };
        Ok(word(self.terms.apply(op, &[term, amount]), is_signed))
    }

    fn call(&mut self, id: Id, name: &str, values: &[Value<'a>]) -> Typed<Value<'a>> {
        let (first, last) = (&values[0], &values[values.len() - 1]);
        let choose = |reader: &mut Self,
                      condition: Term,
                      then: &Value<'a>,
                      otherwise: &Value<'a>| {
            Value::case(reader.terms, &[(condition, then.clone()), (Term::TRUE, otherwise.clone())])
        };
        match name {
            "typeof" => Ok(first.clone()),
            "floor" => number(Some(first.number(self.terms)?)),
            "toint" => number(Some(self.integer(first)?)),
            "abs" => {
                let negated = self.negate(first)?;
                let is_negative = self.less(first, &negated)?;
                choose(self, is_negative, &negated, first)
            }
            "min" | "max" => {
                let is_less = self.less(first, last)?;
                let takes_first = self.terms.signed(is_less, name == "min");
                choose(self, takes_first, first, last)
            }
            "count" => {
                let mut sum = Some(Number::constant(self.terms, 0));
                for value in values {
                    let truth = value.truth(self.terms)?;
                    sum = sum
                        .and_then(|sum| Number::of_truth(self.terms, truth).add(self.terms, sum));
                }
                number(sum)
            }
            "bool" => {
                let zero = Number::constant(self.terms, 0);
                let is_zero = self.integer(first)?.equal(self.terms, zero);
                Ok(Value::truth_of(self.terms.not(is_zero)))
            }
            "word1" => {
                let truth = first.truth(self.terms)?;
                Ok(word(self.terms.truth_as_bit(truth), false))
            }
            "uwconst" | "swconst" => {
                let (value, bits) =
                    (first.constant(self.terms)?, word_width(last.constant(self.terms)?)?);
                let is_signed = name == "swconst";
                let spare = value >> (bits - u32::from(is_signed)).min(127);
                if spare != 0 && !(is_signed && spare == -1) {
                    return Err(format!("{value} does not fit into {bits} bits"));
                }
                Ok(word(self.terms.bits(bits, value), is_signed))
            }
            "READ" => self.select(id, first, last),
            "WRITE" | "CONSTARRAY" => self.changed_array(id, values),
            _ => self.on_word(name, first, last),
        }
    }

    fn on_word(&mut self, name: &str, first: &Value<'a>, last: &Value<'a>) -> Typed<Value<'a>> {
        let (term, is_signed) = first.word(self.terms)?;
        let bits = width(self.terms, term);
        let wanted = match name {
            "signed" | "unsigned" => return Ok(word(term, name == "signed")),
            "sizeof" => return number(Some(Number::constant(self.terms, bits.into()))),
            "extend" => match last.constant(self.terms)? {
                ..0 => return Err("a word cannot be extended by a negative number of bits".into()),
                more => word_width(i128::from(bits) + more)?,
            },
            _ => word_width(last.constant(self.terms)?)?,
        };
        if !is_signed || wanted >= bits {
            return Ok(word(self.terms.resize(term, wanted, is_signed), is_signed));
        }
        // A signed word that is cut keeps its sign.
        let mut kept = self.terms.extract(term, bits - 1, bits - 1);
        if wanted > 1 {
            let rest = self.terms.extract(term, wanted - 2, 0);
            kept = self.terms.apply(BitsOp::Concat, &[kept, rest]);
        }
        Ok(word(kept, true))
    }

    /// An array with a new element at the index that follows it, or without one everywhere.
    fn changed_array(&mut self, id: Id, values: &[Value<'a>]) -> Typed<Value<'a>> {
        let (array, index, new) =
            (&values[0], (values.len() == 3).then(|| &values[1]), &values[values.len() - 1]);
        if let Value::Array(first, elements) = array {
            index.map(|index| self.select(id, array, index)).transpose()?;
            let (index, mut changed) =
                (index.map(|index| self.integer(index)).transpose()?, Vec::new());
            for (position, old) in (*first..).zip(elements.iter()) {
                let position = Number::constant(self.terms, position);
                let is_hit = index.map_or(Term::TRUE, |index| index.equal(self.terms, position));
                changed.push(Value::case(
                    self.terms,
                    &[(is_hit, new.clone()), (Term::TRUE, old.clone())],
                )?);
            }
            return Ok(Value::Array(*first, changed.into()));
        }
        let [(Simple::Word(memory, is_signed), _)] = *array.options() else {
            return Err("this is no array".into());
        };
        let (element, _) = new.word(self.terms)?;
        let changed = match index {
            Some(index) => {
                let (address, _) = index.word(self.terms)?;
                self.terms.try_apply(Op::Store, &[memory, address, element])
            }
            None => {
                let pattern = self.terms.constant(quod_term::Value::zero(self.terms.sort(memory)));
                self.terms.try_apply(Op::Fill, &[pattern, element])
            }
        };
        Ok(word(changed.map_err(|why| format!("this function {why}"))?, is_signed))
    }
}
