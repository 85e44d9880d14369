//! Literals, operators and constructors.

use super::call::Actual;
use super::declare::scalar;
use super::names::Symbol;
use super::{Checked, Checker, Problem, unmodelled};
use crate::script::Span;
use crate::syntax::{Control, Phrase, Term, TypeName};
use crate::tree::{Expression, Form, Function, Item, Steps, Storage, Type, Whole};
use quod_code::{Fault, Kind, Operation};
use quod_term::{FloatValue, RBig, Rounding};

pub(super) fn failure(fault: Fault, why: String, of_type: Type, span: Span) -> Expression {
    Expression::scalar(Form::Fail(fault, why), of_type, span)
}

/// The real of this type that is nearest to `number`.
pub(super) fn real(number: &RBig, of_type: Type, span: Span) -> Expression {
    let Some(Kind::Float(format)) = of_type.kind() else { unreachable!("a real") };
    let bits = FloatValue::round(format, Rounding::NearestEven, number).to_bits();
    Expression::scalar(Form::Constant(bits.unsigned().try_into().expect("128 bits")), of_type, span)
}

/// The type in which values of two types are combined.
pub(super) fn common(one: Type, other: Type) -> Option<Type> {
    use Type::{Complex, Integer, Logical, Real};
    Some(match (one, other) {
        (Integer(one), Integer(other)) => Integer(one.max(other)),
        (Logical(one), Logical(other)) => Logical(one.max(other)),
        (Real(one), Real(other)) => Real(one.max(other)),
        (Real(one) | Complex(one), Real(other) | Complex(other)) => Complex(one.max(other)),
        (Integer(_) | Type::None, wider) | (wider, Integer(_) | Type::None)
            if wider.is_numeric() =>
        {
            wider
        }
        (Type::Character, Type::Character) => Type::Character,
        _ => return None,
    })
}

/// The function of an intrinsic operator on operands of this type, and whether it compares them.
fn meaning(operator: &str, operands: Type) -> Option<(Function, bool)> {
    let is_ordered = matches!(operands, Type::Integer(_) | Type::Real(_) | Type::Character);
    let basic = |operation| Some((Function::Basic(operation), false));
    match (operator, operands) {
        (".and.", Type::Logical(_)) => basic(Operation::And),
        (".or.", Type::Logical(_)) => basic(Operation::Or),
        (".eqv.", Type::Logical(_)) => basic(Operation::Equal),
        (".neqv.", Type::Logical(_)) => basic(Operation::Xor),
        (_, Type::Logical(_)) => None,
        ("==", _) => Some((Function::Basic(Operation::Equal), true)),
        ("/=", _) => Some((Function::Basic(Operation::NotEqual), true)),
        ("<", _) if is_ordered => Some((Function::Basic(Operation::Less), true)),
        ("<=", _) if is_ordered => Some((Function::Basic(Operation::LessEqual), true)),
        (">", _) if is_ordered => Some((Function::Reversed(Operation::Less), true)),
        (">=", _) if is_ordered => Some((Function::Reversed(Operation::LessEqual), true)),
        ("//", Type::Character) => Some((Function::Concatenate, false)),
        (_, Type::Character) => None,
        ("+", _) => basic(Operation::Add),
        ("-", _) => basic(Operation::Subtract),
        ("*", _) => basic(Operation::Multiply),
        ("/", _) => basic(Operation::Divide),
        ("**", _) => Some((Function::Power, false)),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn expression(&mut self, phrase: &Phrase) -> Checked<Expression> {
        let span = phrase.span;
        self.nested(span, |this| match &phrase.term {
            &Term::Integer(number, ref kind) => {
                let of_type = this.literal_type(Type::INTEGER, kind)?;
                if number >> (8 * of_type.parameter() - 1) > 0 {
                    return this.refuse(span, "this integer is too large for its kind");
                }
                Ok(Expression::scalar(Form::Constant(number), of_type, span))
            }
            Term::Real(text, kind) => match quod_term::decimal(text) {
                Some(number) => Ok(real(&number, this.literal_type(Type::Real(4), kind)?, span)),
                None => this.refuse(span, "this exponent is too large"),
            },
            &Term::Logical(truth, ref kind) => {
                let of_type = this.literal_type(Type::LOGICAL, kind)?;
                Ok(Expression::scalar(Form::Constant(truth.into()), of_type, span))
            }
            &Term::Bits(bits) => Ok(Expression::scalar(Form::Constant(bits), Type::None, span)),
            Term::Text(text) => {
                Ok(Expression::scalar(Form::Text(text.clone()), Type::Character, span))
            }
            Term::Name(name) => this.lookup(name).and_then(|symbol| this.named(name, symbol, span)),
            Term::Apply(base, arguments) => this.apply(base, arguments, span),
            Term::Member(whole, name) => {
                this.expression(whole).and_then(|whole| this.component(whole, name, span))
            }
            Term::Operator(operator, operands) => {
                let operands = this.expressions(operands)?;
                this.operator(operator, operands, span)
            }
            Term::Parentheses(parts) => {
                let parts = this.expressions(parts)?;
                match &parts[..] {
                    [inner] => {
                        let of_type = inner.of_type;
                        Ok(Expression::elemental(Function::Convert, parts, of_type, span))
                    }
                    [one, other] => {
                        let both =
                            common(one.of_type, other.of_type).filter(|own| own.is_numeric());
                        let kind = if let Some(Type::Real(kind)) = both { kind } else { 4 };
                        this.complex(parts, kind, span)
                    }
                    _ => this.refuse(span, "expected an expression"),
                }
            }
            Term::Constructor(named, items) => this.constructor(named.as_deref(), items, span),
            Term::Unmodelled(what) => unmodelled(*what),
            Term::Loop(..) | Term::Range(_) | Term::Star => {
                this.refuse(span, "expected an expression")
            }
        })
    }

    fn expressions(&mut self, phrases: &[Phrase]) -> Checked<Vec<Expression>> {
        phrases.iter().map(|phrase| self.expression(phrase)).collect()
    }

    fn literal_type(&mut self, default: Type, kind: &Option<Box<Phrase>>) -> Checked<Type> {
        let kind = kind.as_ref().map(|kind| self.expression(kind)).transpose()?;
        self.with_kind(default, kind)
    }

    pub(super) fn complex(
        &self,
        parts: Vec<Expression>,
        kind: u8,
        span: Span,
    ) -> Checked<Expression> {
        let parts = parts.into_iter().map(|part| self.convert(part, Type::Real(kind)));
        self.elemental(Function::Complex, parts.collect::<Checked<_>>()?, Type::Complex(kind), span)
    }

    /// A scalar of this type.
    pub(super) fn scalar(&mut self, phrase: &Phrase, of_type: Type) -> Checked<Expression> {
        let value = self.expression(phrase)?;
        if value.rank > 0 {
            return self.refuse(phrase.span, "expected a scalar, not an array");
        }
        self.convert(value, of_type)
    }

    pub(super) fn index(&mut self, phrase: &Phrase) -> Checked<Expression> {
        self.scalar(phrase, Type::INDEX)
    }

    /// A condition. One that is not modelled does not take the branches with it.
    pub(super) fn condition(&mut self, phrase: &Phrase) -> Checked<Expression> {
        match self.scalar(phrase, Type::LOGICAL) {
            Err(Problem::Fails(fault, why)) => Ok(failure(fault, why, Type::LOGICAL, phrase.span)),
            other => other,
        }
    }

    /// `value` as an assignment converts it.
    pub(super) fn convert(&self, value: Expression, to: Type) -> Checked<Expression> {
        let is_whole = |own| matches!(own, Type::Integer(_) | Type::Logical(_));
        let span = value.span;
        match (&value.form, value.of_type, to.kind()) {
            (_, from, _) if from == to => Ok(value),
            (Form::Null, ..) => Ok(Expression { of_type: to, ..value }),
            (&Form::Constant(bits), Type::None, Some(kind)) => {
                Ok(Expression::scalar(Form::Constant(bits & kind.mask()), to, span))
            }
            (_, from, _)
                if from.is_numeric() && to.is_numeric() || is_whole(from) && is_whole(to) =>
            {
                Ok(Expression::elemental(Function::Convert, vec![value], to, span))
            }
            (_, Type::Record(_), _) if matches!(to, Type::Record(_)) => {
                unmodelled("an object that is used as one of another type")
            }
            (_, Type::Character, Some(_)) => unmodelled("characters that are used as a number"),
            _ => self.refuse(span, "this has the wrong type"),
        }
    }

    /// Applies `function` to operands, which must conform.
    pub(super) fn elemental(
        &self,
        function: Function,
        operands: Vec<Expression>,
        of_type: Type,
        span: Span,
    ) -> Checked<Expression> {
        self.common_rank(operands.iter())?;
        Ok(Expression::elemental(function, operands, of_type, span))
    }

    pub(super) fn common_rank<'e>(
        &self,
        mut operands: impl Iterator<Item = &'e Expression>,
    ) -> Checked<usize> {
        operands.try_fold(0, |rank, own| match own.rank {
            _ if rank == 0 || own.rank == 0 || own.rank == rank => Ok(rank.max(own.rank)),
            other => self.refuse(own.span, format!("this has {other} dimensions, not {rank}")),
        })
    }

    pub(super) fn operator(
        &mut self,
        operator: &str,
        mut operands: Vec<Expression>,
        span: Span,
    ) -> Checked<Expression> {
        let first = operands[0].of_type;
        let unary = match (operator, operands.len(), first) {
            ("-", 1, _) if first.is_numeric() => Some(Function::Negate),
            ("+", 1, _) if first.is_numeric() => Some(Function::Convert),
            (".not.", 1, Type::Logical(_)) => Some(Function::Not),
            _ => None,
        };
        if let Some(function) = unary {
            return Ok(Expression::elemental(function, operands, first, span));
        }
        let both = operands.get(1).and_then(|second| common(first, second.of_type));
        let Some((both, (function, compares))) =
            both.zip(both.and_then(|own| meaning(operator, own)))
        else {
            return match self.defined_operation(operator, operands, span)? {
                Some(call) => Ok(call),
                None => self.refuse(span, format!("`{operator}` does not apply to these types")),
            };
        };
        if both == Type::Character && compares {
            let order =
                self.library_call("compare", operands.into_iter().map(Some).collect(), span)?;
            operands = vec![order, Expression::number(0, Type::INTEGER, span)];
        } else {
            let keeps_exponent = function == Function::Power && !matches!(both, Type::Integer(_));
            let convert = |(position, own): (usize, Expression)| match own.of_type {
                Type::Integer(_) if keeps_exponent && position == 1 => Ok(own),
                _ => self.convert(own, both),
            };
            operands = operands.into_iter().enumerate().map(convert).collect::<Checked<_>>()?;
        }
        self.elemental(function, operands, if compares { Type::LOGICAL } else { both }, span)
    }

    /// The call that an interface or a binding gives an operator or `=`.
    pub(super) fn defined_operation(
        &mut self,
        operator: &str,
        operands: Vec<Expression>,
        span: Span,
    ) -> Checked<Option<Expression>> {
        let mut candidates = self.candidates(operator)?;
        for operand in &operands {
            candidates
                .extend(self.bound_procedures(operand.of_type, operator)?.iter().map(|own| own.0));
        }
        let actuals: Vec<Actual> = operands.into_iter().map(Actual::from).collect();
        match self.choose(&candidates, &actuals) {
            Some(found) => self.call_through(found, actuals, span).map(Some),
            None if operator == "=" => Ok(None),
            None if !candidates.is_empty() => unmodelled(format!("`{operator}` on these types")),
            None => match self.lookup(operator)? {
                Symbol::Missing(module) => super::names::missing(operator, &module),
                _ => Ok(None),
            },
        }
    }

    pub(super) fn limits(&mut self, control: &Control, of_type: Type) -> Checked<[Expression; 3]> {
        let step = match &control.step {
            Some(step) => self.scalar(step, of_type)?,
            None => Expression::number(1, of_type, control.variable.span),
        };
        Ok([self.scalar(&control.first, of_type)?, self.scalar(&control.last, of_type)?, step])
    }

    /// A new variable for a loop within one statement, with the kind that `name` has outside it.
    pub(super) fn counter(&mut self, name: &str, span: Span) -> Checked<Expression> {
        let outer = match self.lookup(name)? {
            Symbol::Variable(variable) => self.program.variable(variable).entity.of_type,
            _ => Type::INTEGER,
        };
        let of_type = if let Type::Integer(_) = outer { outer } else { Type::INTEGER };
        Ok(self.helper_variable(scalar(name, of_type, span), Storage::Counter))
    }

    /// `first` is the first value, if there has been one.
    fn items(
        &mut self,
        phrases: &[Phrase],
        of_type: &mut Option<Type>,
        first: &mut Option<Expression>,
    ) -> Checked<Vec<Item>> {
        let mut items = Vec::new();
        for phrase in phrases {
            let Term::Loop(inner, control) = &phrase.term else {
                let value = self.expression(phrase)?;
                if value.of_type == Type::Character && first.is_none() {
                    *first = Some(value.clone());
                }
                let wanted = *of_type.get_or_insert(value.of_type);
                items.push(Item::Value(self.convert(value, wanted)?));
                continue;
            };
            let Term::Name(name) = &control.variable.term else { unreachable!("a name") };
            let variable = self.counter(name, control.variable.span)?;
            let steps = Steps { limits: self.limits(control, variable.of_type)?, variable };
            let bound = vec![(name.clone(), steps.variable.clone())];
            let inner = self.binding(bound, |this| this.items(inner, of_type, first))?;
            items.push(Item::Loop(steps.into(), inner));
        }
        Ok(items)
    }

    fn constructor(
        &mut self,
        named: Option<&TypeName>,
        phrases: &[Phrase],
        span: Span,
    ) -> Checked<Expression> {
        let (mut of_type, mut first) =
            (named.map(|own| self.type_of(own, span)).transpose()?, None);
        let items = self.items(phrases, &mut of_type, &mut first)?;
        let Some(of_type) = of_type.filter(|&own| own != Type::None) else {
            return self.refuse(span, "this constructor has no type");
        };
        let length = match (named, first) {
            (Some(named), _) => self.length_of_type(named, span)?,
            (None, first) => first.map(|first| {
                self.folded(super::intrinsic::inquiry(Whole::Length, first, Type::INDEX))
            }),
        };
        let is_looped = named.is_none() && matches!(items[0], Item::Loop(..));
        if of_type == Type::Character
            && length.as_ref().is_none_or(|own| is_looped && own.integer().is_none())
        {
            return unmodelled("a constructor of characters whose length quod cannot compute");
        }
        Ok(Expression {
            form: Form::Constructor(items, length.map(Box::new)),
            of_type,
            rank: 1,
            span,
        })
    }
}
