//! Values of any type, as terms, and ECMAScript's operators on them.

use crate::chart::{Constant, Operator};
use quod_term::{BitsOp, NumberOp, Sort, Term, Terms};

/// A value as cases whose conditions exclude each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub constants: Vec<(Constant, Term)>,
    /// The condition that it is this integer.
    pub number: Option<(Term, Term)>,
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self { constants: vec![(constant, Term::TRUE)], number: None }
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Constant::Text(text.into()).into()
    }
}

#[derive(Clone)]
enum Case {
    Constant(Constant),
    Number(Term),
}

impl Constant {
    fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined | Self::Null | Self::NotANumber => false,
            Self::Truth(truth) => *truth,
            Self::Number(number) => *number != 0,
            Self::Text(text) => !text.is_empty(),
            Self::Object | Self::Unspelled => true,
        }
    }

    /// As a string.
    pub(crate) fn spelled(&self) -> String {
        match self {
            Self::Undefined => "undefined".into(),
            Self::Null => "null".into(),
            Self::NotANumber => "NaN".into(),
            Self::Truth(truth) => truth.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.to_string(),
            Self::Object | Self::Unspelled => "[object Object]".into(),
        }
    }
}

pub const UNSPELLED: &str = "a string that is made from a number can only be logged";

/// Builds terms for values. Integers have `width` bits, or else any size.
pub struct Algebra<'a> {
    pub terms: &'a mut Terms,
    pub width: Option<u32>,
    /// Conditions under which a result since they were last taken has not fitted.
    pub overflows: Vec<Term>,
}

impl Algebra<'_> {
    pub fn and(&mut self, one: Term, other: Term) -> Term {
        let both = self.terms.and([one, other]);
        self.terms.simplify_root(both)
    }

    pub fn or(&mut self, one: Term, other: Term) -> Term {
        let either = self.terms.or([one, other]);
        self.terms.simplify_root(either)
    }

    /// `one`, and not `other`.
    pub fn without(&mut self, one: Term, other: Term) -> Term {
        let not_other = self.terms.not(other);
        if one == other { Term::FALSE } else { self.and(one, not_other) }
    }

    /// If-then-else on truth values.
    pub fn pick(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match (then, otherwise) {
            (Term::FALSE, _) => self.without(otherwise, condition),
            (_, Term::FALSE) => self.and(condition, then),
            (Term::TRUE, _) => self.or(condition, otherwise),
            _ => self.terms.ite(condition, then, otherwise),
        }
    }

    pub fn sort(&self) -> Sort {
        self.width.map_or(Sort::Int, Sort::Bits)
    }

    pub fn integer(&mut self, number: i64) -> Term {
        match self.width {
            Some(width) => self.terms.bits(width, number),
            None => self.terms.int(number),
        }
    }

    /// The integer that `term` is, if it is a constant.
    pub fn known(&self, term: Term) -> Option<i64> {
        integer_of(self.terms.value(term)?).try_into().ok()
    }

    pub fn truth(&mut self, condition: Term) -> Value {
        let cases = [
            (Constant::Truth(true), condition),
            (Constant::Truth(false), self.terms.not(condition)),
        ];
        Value {
            constants: cases.into_iter().filter(|case| case.1 != Term::FALSE).collect(),
            number: None,
        }
    }

    /// The condition that `value` is a constant that passes `test`.
    pub fn is(&mut self, value: &Value, test: impl Fn(&Constant) -> bool) -> Term {
        let passing = value.constants.iter().filter(|case| test(&case.0)).map(|case| case.1);
        self.terms.or(passing)
    }

    pub fn is_truthy(&mut self, value: &Value) -> Term {
        let is_nonzero = value.number.map_or(Term::FALSE, |(when, number)| {
            let zero = self.integer(0);
            let is_zero = self.terms.equal(number, zero);
            self.without(when, is_zero)
        });
        let is_truthy = self.is(value, Constant::is_truthy);
        self.or(is_truthy, is_nonzero)
    }

    pub fn choose(&mut self, condition: Term, then: &Value, otherwise: &Value) -> Value {
        if condition == Term::TRUE || then == otherwise {
            return then.clone();
        } else if condition == Term::FALSE {
            return otherwise.clone();
        }
        let mut chosen = Value::default();
        let when = |value: &Value, wanted: &Constant| {
            value.constants.iter().find(|case| case.0 == *wanted).map_or(Term::FALSE, |case| case.1)
        };
        for (constant, _) in then.constants.iter().chain(&otherwise.constants) {
            if when(&chosen, constant) == Term::FALSE {
                let either = self.pick(condition, when(then, constant), when(otherwise, constant));
                chosen
                    .constants
                    .extend((either != Term::FALSE).then(|| (constant.clone(), either)));
            }
        }
        chosen.number = match (then.number, otherwise.number) {
            (Some(one), Some(other)) => Some((
                self.pick(condition, one.0, other.0),
                self.terms.ite(condition, one.1, other.1),
            )),
            (Some((when, number)), None) => Some((self.and(when, condition), number)),
            (None, Some((when, number))) => Some((self.without(when, condition), number)),
            (None, None) => None,
        };
        chosen
    }

    fn add_case(&mut self, value: &mut Value, case: Case, when: Term) {
        match case {
            _ if when == Term::FALSE => {}
            Case::Constant(constant) => {
                match value.constants.iter_mut().find(|case| case.0 == constant) {
                    Some((_, known)) => *known = self.or(*known, when),
                    None => value.constants.push((constant, when)),
                }
            }
            Case::Number(number) => {
                let merge =
                    |(known, other)| (self.or(known, when), self.terms.ite(when, number, other));
                value.number = Some(value.number.map_or((when, number), merge));
            }
        }
    }

    /// `value` with all its integers in one case.
    pub fn gathered(&mut self, value: &Value) -> Value {
        let mut gathered = Value { constants: Vec::new(), number: value.number };
        for (constant, when) in value.constants.iter().cloned() {
            let case = if let Constant::Number(number) = constant {
                Case::Number(self.integer(number))
            } else {
                Case::Constant(constant)
            };
            self.add_case(&mut gathered, case, when);
        }
        gathered
    }

    fn cases(&mut self, value: &Value) -> Vec<(Case, Term)> {
        let Value { constants, number } = self.gathered(value);
        let constants =
            constants.into_iter().map(|(constant, when)| (Case::Constant(constant), when));
        let number = number.map(|(when, term)| {
            (
                self.known(term)
                    .map_or(Case::Number(term), |one| Case::Constant(Constant::Number(one))),
                when,
            )
        });
        constants.chain(number).collect()
    }

    /// Applies an operator that needs all its one or two operands.
    pub fn apply(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
    ) -> Result<Value, &'static str> {
        let (mut result, mut truths, rights) = (Value::default(), Vec::new(), self.cases(right));
        for (one, first) in self.cases(left) {
            for (other, second) in &rights {
                let (when, earlier) = (self.and(first, *second), self.overflows.len());
                if when == Term::FALSE {
                    continue;
                } else if let Some(truth) = self.compare(operator, &one, other)? {
                    truths.push(self.and(when, truth));
                    continue;
                }
                let case = self.compute(operator, &one, other)?;
                let known = if let Case::Number(term) = case { self.known(term) } else { None };
                self.add_case(
                    &mut result,
                    known.map_or(case, |number| Case::Constant(Constant::Number(number))),
                    when,
                );
                self.restrict_overflows(earlier, when);
            }
        }
        let any = self.terms.or(truths.iter().copied());
        Ok(if truths.is_empty() { result } else { self.truth(any) })
    }

    /// Makes the overflows from position `first` on count only under `condition`.
    pub fn restrict_overflows(&mut self, first: usize, condition: Term) {
        let any = self.terms.or(self.overflows.split_off(first));
        let restricted = self.and(any, condition);
        self.overflows.extend((restricted != Term::FALSE).then_some(restricted));
    }

    /// `None` for NaN.
    fn numeric(&mut self, case: &Case) -> Result<Option<Term>, &'static str> {
        let number = match case {
            Case::Number(term) => return Ok(Some(*term)),
            Case::Constant(Constant::Number(number)) => *number,
            Case::Constant(Constant::Null) => 0,
            Case::Constant(Constant::Truth(truth)) => (*truth).into(),
            Case::Constant(Constant::Text(text)) if text.trim().is_empty() => 0,
            Case::Constant(Constant::Text(text)) if let Ok(number) = text.trim().parse::<i32>() => {
                number.into()
            }
            Case::Constant(Constant::Text(text))
                if text.trim() == "Infinity"
                    || text.starts_with("0x")
                    || text.contains(char::is_numeric) && text.trim().parse::<f64>().is_ok() =>
            {
                return Err("a string that stands for a number must be a plain integer");
            }
            Case::Constant(Constant::Unspelled) => return Err(UNSPELLED),
            Case::Constant(_) => return Ok(None),
        };
        let term = self.integer(number);
        self.overflows.extend((self.known(term) != Some(number)).then_some(Term::TRUE));
        Ok(Some(term))
    }

    pub fn less(&mut self, left: Term, right: Term) -> Term {
        match self.width {
            Some(_) => self.terms.apply(BitsOp::SignedLess, &[left, right]),
            None => self.terms.apply(NumberOp::Less, &[left, right]),
        }
    }

    /// `None` if `operator` is no comparison.
    fn compare(
        &mut self,
        operator: Operator,
        left: &Case,
        right: &Case,
    ) -> Result<Option<Term>, &'static str> {
        use Constant::{Null, Object, Text, Undefined, Unspelled};
        let is_equation = matches!(operator, Operator::Equal | Operator::Identical);
        if !is_equation && !matches!(operator, Operator::Less | Operator::LessEqual) {
            return Ok(None);
        }
        let is_nothing = |case: &Case| matches!(case, Case::Constant(Undefined | Null));
        let truth = match (left, right) {
            (Case::Constant(Unspelled), _) | (_, Case::Constant(Unspelled)) => {
                return Err(UNSPELLED);
            }
            (Case::Constant(Object), Case::Constant(Object)) => {
                return Err("objects cannot be compared");
            }
            (Case::Constant(Text(one)), Case::Constant(Text(other))) => {
                let order = one.encode_utf16().cmp(other.encode_utf16());
                if is_equation {
                    order.is_eq()
                } else {
                    order.is_lt() || order.is_eq() && operator == Operator::LessEqual
                }
            }
            _ if operator == Operator::Identical && type_of(left) != type_of(right) => false,
            _ if is_equation && (is_nothing(left) || is_nothing(right)) => {
                is_nothing(left) && is_nothing(right)
            }
            _ => match (self.numeric(left)?, self.numeric(right)?) {
                (Some(one), Some(other)) if is_equation => {
                    return Ok(Some(self.terms.equal(one, other)));
                }
                (Some(one), Some(other)) if operator == Operator::Less => {
                    return Ok(Some(self.less(one, other)));
                }
                (Some(one), Some(other)) => {
                    let is_greater = self.less(other, one);
                    return Ok(Some(self.terms.not(is_greater)));
                }
                _ => false,
            },
        };
        Ok(Some(truth.into()))
    }

    fn compute(
        &mut self,
        operator: Operator,
        left: &Case,
        right: &Case,
    ) -> Result<Case, &'static str> {
        let is_text = |case: &Case| {
            matches!(
                case,
                Case::Constant(Constant::Text(_) | Constant::Unspelled | Constant::Object)
            )
        };
        if operator == Operator::TypeOf {
            return Ok(Case::Constant(Constant::Text(type_of(left).into())));
        } else if operator == Operator::Add && (is_text(left) || is_text(right)) {
            let spelled = |case: &Case| match case {
                Case::Constant(Constant::Unspelled) | Case::Number(_) => None,
                Case::Constant(constant) => Some(constant.spelled()),
            };
            let joined = spelled(left)
                .zip(spelled(right))
                .map(|(one, other)| Constant::Text((one + &other).into()));
            return Ok(Case::Constant(joined.unwrap_or(Constant::Unspelled)));
        }
        let (Some(one), Some(other), zero) =
            (self.numeric(left)?, self.numeric(right)?, self.integer(0))
        else {
            return Ok(Case::Constant(Constant::NotANumber));
        };
        let is_division = matches!(operator, Operator::Remainder | Operator::FloorDivide);
        if operator == Operator::Divide {
            return Err("division is supported only as Math.floor(a / b)");
        } else if is_division && self.known(other).is_none_or(|divisor| divisor <= 0) {
            return Err("a divisor must be a positive constant");
        }
        let (is_negative, is_less) = (self.less(one, zero), self.less(one, other));
        Ok(Case::Number(match operator {
            Operator::ToNumber => one,
            Operator::Negate => self.exact(Operator::Subtract, zero, one),
            Operator::Absolute => {
                let negated = self.exact(Operator::Subtract, zero, one);
                self.terms.ite(is_negative, negated, one)
            }
            Operator::Minimum => self.terms.ite(is_less, one, other),
            Operator::Maximum => self.terms.ite(is_less, other, one),
            Operator::Remainder if self.width.is_some() => {
                self.terms.apply(BitsOp::SignedRemainder, &[one, other])
            }
            Operator::Remainder => {
                let negated = self.terms.negate(one);
                let [plain, mirrored] = [one, negated]
                    .map(|dividend| self.terms.apply(NumberOp::Modulo, &[dividend, other]));
                let mirrored = self.terms.negate(mirrored);
                self.terms.ite(is_negative, mirrored, plain)
            }
            Operator::FloorDivide if self.width.is_some() => {
                let rest = self.terms.apply(BitsOp::SignedModulo, &[one, other]);
                let multiple = self.exact(Operator::Subtract, one, rest);
                self.terms.apply(BitsOp::SignedDivide, &[multiple, other])
            }
            Operator::FloorDivide => self.terms.apply(NumberOp::Divide, &[one, other]),
            _ => self.exact(operator, one, other),
        }))
    }

    /// A sum, difference or product. Notes when it does not fit.
    fn exact(&mut self, operator: Operator, left: Term, right: Term) -> Term {
        let Some(width) = self.width else {
            return match operator {
                Operator::Subtract => self.terms.subtract(left, right),
                Operator::Multiply => self.terms.apply(NumberOp::Multiply, &[left, right]),
                _ => self.terms.apply(NumberOp::Add, &[left, right]),
            };
        };
        let on_bits = match operator {
            Operator::Subtract => BitsOp::Subtract,
            Operator::Multiply => BitsOp::Multiply,
            _ => BitsOp::Add,
        };
        let widen = BitsOp::SignExtend(if operator == Operator::Multiply { width } else { 1 });
        let result = self.terms.apply(on_bits, &[left, right]);
        let [left, right, widened] =
            [left, right, result].map(|term| self.terms.apply(widen, &[term]));
        let wide = self.terms.apply(on_bits, &[left, right]);
        self.overflows.push(self.terms.different(wide, widened));
        result
    }
}

/// The integer that a value of [`Algebra::sort`] stands for.
pub fn integer_of(value: &quod_term::Value) -> quod_term::IBig {
    if let quod_term::Value::Bits(bits) = value { bits.signed() } else { value.as_int().clone() }
}

fn type_of(case: &Case) -> &'static str {
    match case {
        Case::Number(_) | Case::Constant(Constant::Number(_) | Constant::NotANumber) => "number",
        Case::Constant(Constant::Undefined) => "undefined",
        Case::Constant(Constant::Truth(_)) => "boolean",
        Case::Constant(Constant::Text(_) | Constant::Unspelled) => "string",
        Case::Constant(Constant::Null | Constant::Object) => "object",
    }
}
