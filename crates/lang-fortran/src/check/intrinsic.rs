//! The intrinsic functions.

use super::call::{Actual, arrange};
use super::expression::{common, real};
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::tree::{
    Expression, Form, Function, Holding, Range, Reduction, Shift, Supply, Type, Whole,
};
use quod_code::{Kind, Operation};
use quod_term::{RBig, Rounding, UBig};

/// Functions with the same arguments: their names, and the arguments' names. The first of each group
/// of names that `=` joins is the generic one.
const SIGNATURES: &[(&str, &str)] = &[
    ("int=ifix=idint real=float=sngl dble=dfloat nint=idnint floor ceiling", "a kind"),
    ("aint=dint anint=dnint abs=iabs=dabs=cabs", "a kind"),
    ("logical", "l kind"),
    ("cmplx dcmplx complex", "x y kind"),
    ("aimag=dimag=imag conjg=dconjg", "z"),
    ("mod=amod=dmod modulo", "a p"),
    ("sign=isign=dsign", "a b"),
    ("dim=idim=ddim dprod", "x y"),
    ("max=max0=amax1=dmax1 min=min0=amin1=dmin1 amax0 amin0 max1 min1", ""),
    ("sqrt=dsqrt isnan=ieee_is_nan ieee_is_finite kind huge tiny epsilon digits precision", "x"),
    ("range radix maxexponent minexponent sizeof=c_sizeof", "x"),
    (INEXACT, "x y"),
    ("iand=and ior=or ieor=xor", "i j"),
    ("not popcnt leadz trailz bit_size is_iostat_end is_iostat_eor", "i"),
    ("ishft shiftl=lshift shiftr shifta=rshift", "i shift"),
    ("ishftc", "i shift size"),
    ("btest ibset ibclr", "i pos"),
    ("ibits", "i pos len"),
    ("merge", "tsource fsource mask"),
    ("ichar=iachar", "c kind"),
    ("char=achar", "i kind"),
    ("len len_trim=lnblnk trim adjustl adjustr new_line", "string kind"),
    ("index", "string substring back kind"),
    ("scan verify", "string set back kind"),
    ("repeat", "string ncopies"),
    ("lge lgt lle llt", "string_a string_b"),
    ("selected_int_kind", "r"),
    ("selected_real_kind", "p r"),
    ("storage_size", "a kind"),
    ("size lbound ubound", "array dim kind"),
    ("shape", "source kind"),
    ("allocated", "array scalar"),
    ("associated", "pointer target"),
    ("present", "a"),
    ("null", "mold"),
    ("sum product maxval minval maxloc minloc", "array dim mask kind"),
    ("findloc", "array value dim mask kind"),
    ("any all count", "mask dim kind"),
    ("dot_product", "vector_a vector_b"),
    ("matmul", "matrix_a matrix_b"),
    ("transpose", "matrix"),
    ("reshape", "source shape"),
    ("spread", "source dim ncopies"),
    ("cshift", "array shift dim"),
    ("eoshift", "array shift boundary dim"),
    ("pack", "array mask"),
    ("transfer", "source mold size"),
    ("command_argument_count=iargc rand", "flag"),
    ("unpack norm2 exponent fraction scale spacing nearest set_exponent rrspacing", ""),
];
const INEXACT: &str = "sin=dsin cos=dcos tan=dtan asin=dasin acos=dacos atan=datan atan2=datan2 \
    sinh=dsinh cosh=dcosh tanh=dtanh asinh acosh atanh exp=dexp log=alog=dlog log10=alog10=dlog10 \
    erf=derf erfc=derfc gamma log_gamma hypot";

/// The generic name of a function, and its line of [`SIGNATURES`].
fn signature(name: &str) -> Option<(&'static str, (&'static str, &'static str))> {
    SIGNATURES.iter().find_map(|&line| {
        let group = line.0.split(' ').find(|group| group.split('=').any(|own| own == name))?;
        Some((group.split('=').next()?, line))
    })
}

pub(super) fn exists(name: &str) -> bool {
    signature(name).is_some()
}

pub(super) fn inquiry(whole: Whole, subject: Expression, of_type: Type) -> Expression {
    let span = subject.span;
    Expression::scalar(Form::Whole(whole, vec![Some(subject), None]), of_type, span)
}

pub(super) fn size(array: Expression) -> Expression {
    inquiry(Whole::Size, array, Type::INDEX)
}

/// A reference to an intrinsic function.
struct Reference {
    name: &'static str,
    names: Vec<&'static str>,
    arguments: Vec<Option<Expression>>,
    span: Span,
}

impl Reference {
    fn take(&mut self, name: &str) -> Option<Expression> {
        self.arguments[self.names.iter().position(|own| *own == name)?].take()
    }

    fn next(&mut self) -> Option<Expression> {
        self.arguments.iter_mut().find_map(Option::take)
    }

    /// The arguments that are left, as far as they are given.
    fn rest(&mut self) -> Vec<Expression> {
        self.arguments.iter_mut().flat_map(Option::take).collect()
    }
}

impl Checker<'_> {
    pub(super) fn intrinsic(
        &mut self,
        written: &str,
        mut actuals: Vec<Actual>,
        span: Span,
    ) -> Checked<Expression> {
        let (name, line) = signature(written).expect("an intrinsic");
        let names: Vec<&str> = line.1.split(' ').collect();
        // A mask may stand in the place of DIM.
        if names.contains(&"dim") && names[1..].contains(&"mask") {
            let is_mask = |own: &&mut Actual| matches!(own.value.of_type, Type::Logical(_));
            let position = names.iter().position(|&own| own == "dim").expect("DIM");
            if let Some(own) = actuals.get_mut(position).filter(is_mask) {
                own.keyword.get_or_insert("mask".into());
            }
        }
        let arguments = match line.1 {
            "" => Some(actuals.into_iter().map(|own| Some(own.value)).collect()),
            _ => arrange(&names, actuals),
        };
        let found = match arguments {
            None => None,
            Some(arguments) => {
                let mut own = Reference { name, names, arguments, span };
                let kind = own.take("kind").filter(|_| !line.1.is_empty());
                let first = own.arguments.iter().flatten().next();
                let (first, rank) = first.map_or((Type::None, 0), |own| (own.of_type, own.rank));
                let found = match line.0 {
                    INEXACT => self.inexact(&mut own, first)?,
                    _ => self.numeric(&mut own, first, kind.clone())?,
                };
                let integer = || self.with_kind(Type::INTEGER, kind);
                match found {
                    None => {
                        let integer = integer()?;
                        match self.textual(&mut own, first, integer)? {
                            None => self.on_arrays(&mut own, first, rank, integer)?,
                            found => found,
                        }
                    }
                    found => found,
                }
            }
        };
        found.map_or_else(
            || unmodelled(format!("the intrinsic `{written}` with these arguments")),
            Ok,
        )
    }

    /// The arguments that are left, each as a value of the type that they have in common.
    fn unified(&self, own: &mut Reference) -> Checked<Option<(Vec<Expression>, Type)>> {
        let rest = own.rest();
        let mut types = rest.iter().map(|own| own.of_type);
        let Some(both) = types.next().and_then(|first| types.try_fold(first, common)) else {
            return Ok(None);
        };
        let converted = rest.into_iter().map(|own| self.convert(own, both));
        Ok(Some((converted.collect::<Checked<_>>()?, both)))
    }

    fn inexact(&self, own: &mut Reference, first: Type) -> Checked<Option<Expression>> {
        let (Type::Real(_), Some((operands, both))) = (first, self.unified(own)?) else {
            return Ok(None);
        };
        self.elemental(Function::Inexact(own.name), operands, both, own.span).map(Some)
    }

    /// The functions on numbers and their types.
    fn numeric(
        &mut self,
        own: &mut Reference,
        first: Type,
        kind: Option<Expression>,
    ) -> Checked<Option<Expression>> {
        use Type::{Complex, Integer, Real};
        let (span, count) = (own.span, own.arguments.iter().flatten().count());
        let rounding = match own.name {
            "floor" => Rounding::Down,
            "ceiling" => Rounding::Up,
            "aint" => Rounding::TowardZero,
            _ => Rounding::NearestAway,
        };
        let converted = match (own.name, first, count) {
            ("int", _, 1) => Some(Type::INTEGER),
            ("real", Complex(kind), 1) => Some(Real(kind)),
            ("real", _, 1) => Some(Real(4)),
            ("dble", _, 1) => Some(Real(8)),
            ("logical", _, 1) => Some(Type::LOGICAL),
            ("cmplx", _, 1) => Some(Complex(4)),
            ("dcmplx", _, 1) => Some(Complex(8)),
            _ => None,
        };
        if let Some(default) = converted {
            let to = self.with_kind(default, kind)?;
            let value = self.convert(own.rest().remove(0), to)?;
            return Ok(Some(Expression::elemental(Function::Convert, vec![value], to, span)));
        }
        let (function, result) = match (own.name, first, count) {
            ("cmplx" | "dcmplx" | "complex", _, 2) => {
                let is_double = own.name == "dcmplx" || own.name == "complex" && first == Real(8);
                let to = self.with_kind(Complex(if is_double { 8 } else { 4 }), kind)?;
                return self.complex(own.rest(), to.parameter(), span).map(Some);
            }
            ("nint" | "floor" | "ceiling", Real(_), 1) => {
                (Function::Round(rounding), self.with_kind(Type::INTEGER, kind)?)
            }
            ("aint" | "anint", Real(_), 1) => {
                (Function::Round(rounding), self.with_kind(first, kind)?)
            }
            ("abs", Integer(_) | Real(_), 1) => (Function::Absolute, first),
            ("abs", Complex(kind), 1) => (Function::Inexact("abs"), Real(kind)),
            ("aimag", Complex(kind), 1) => (Function::Imaginary, Real(kind)),
            ("conjg", Complex(_), 1) => (Function::Conjugate, first),
            ("sqrt", Real(_), 1) => (Function::Basic(Operation::SquareRoot), first),
            ("isnan", Real(_), 1) => (Function::IsNan, Type::LOGICAL),
            ("ieee_is_finite", Real(_), 1) => (Function::IsFinite, Type::LOGICAL),
            ("not", Integer(_), 1) => (Function::Not, first),
            ("popcnt", Integer(_), 1) => (Function::CountOnes, Type::INTEGER),
            ("leadz" | "trailz", Integer(_), 1) => {
                (Function::CountZeros { leading: own.name == "leadz" }, Type::INTEGER)
            }
            ("is_iostat_end" | "is_iostat_eor", Integer(_), 1) => {
                let code = if own.name == "is_iostat_end" { -1 } else { -2 };
                return Ok(Some(Expression {
                    span,
                    ..self.compare("==", own.rest().remove(0), code)?
                }));
            }
            ("dprod", Real(_), 2) => {
                let wide = own.rest().into_iter().map(|own| self.convert(own, Real(8)));
                let wide = wide.collect::<Checked<_>>()?;
                return self.operator("*", wide, span).map(Some);
            }
            ("merge", _, 3) => {
                let mask = self.convert(own.take("mask").expect("three"), Type::LOGICAL)?;
                let sides = own.rest().into_iter().map(|own| self.convert(own, first));
                let operands = sides.chain([Ok(mask)]).collect::<Checked<_>>()?;
                return self.elemental(Function::Merge, operands, first, span).map(Some);
            }
            (_, Integer(_), 2 | 3) if let Some(found) = self.on_bits(own, first, count)? => {
                return Ok(Some(found));
            }
            (_, Integer(_) | Real(_) | Type::None, 2..)
                if let Some(found) = self.on_pairs(own, count)? =>
            {
                return Ok(Some(found));
            }
            _ => return self.on_types(own, first, count),
        };
        self.elemental(function, own.rest(), result, span).map(Some)
    }

    /// The functions whose arguments have one type.
    fn on_pairs(&self, own: &mut Reference, count: usize) -> Checked<Option<Expression>> {
        let function = match (own.name, count) {
            ("max" | "amax0" | "max1", _) => Function::Extreme { greatest: true },
            ("min" | "amin0" | "min1", _) => Function::Extreme { greatest: false },
            ("mod", 2) => Function::Basic(Operation::Remainder),
            ("modulo", 2) => Function::Modulo,
            ("sign", 2) => Function::Sign,
            ("dim", 2) => Function::Excess,
            ("iand", 2) => Function::Basic(Operation::And),
            ("ior", 2) => Function::Basic(Operation::Or),
            ("ieor", 2) => Function::Basic(Operation::Xor),
            _ => return Ok(None),
        };
        let takes_reals = !own.names.contains(&"j");
        let fits = |found: &(_, Type)| {
            matches!(found.1, Type::Integer(_)) || takes_reals && matches!(found.1, Type::Real(_))
        };
        let Some((operands, both)) = self.unified(own)?.filter(fits) else {
            return self.refuse(own.span, "these arguments have the wrong types");
        };
        let result = match own.name {
            "amax0" | "amin0" => Type::Real(4),
            "max1" | "min1" => Type::INTEGER,
            _ => both,
        };
        self.convert(self.elemental(function, operands, both, own.span)?, result).map(Some)
    }

    /// The functions on an integer and positions in it.
    fn on_bits(
        &mut self,
        own: &mut Reference,
        first: Type,
        count: usize,
    ) -> Checked<Option<Expression>> {
        let function = match (own.name, count) {
            ("ishft", 2) => Some(Function::Shift(Shift::Either)),
            ("shiftl", 2) => Some(Function::Shift(Shift::Left)),
            ("shiftr", 2) => Some(Function::Shift(Shift::Right)),
            ("shifta", 2) => Some(Function::Shift(Shift::Arithmetic)),
            ("btest", 2) => Some(Function::TestBit),
            ("ibset" | "ibclr", 2) => Some(Function::ChangeBit { to: own.name == "ibset" }),
            ("ibits", 3) => Some(Function::Field),
            ("ishftc", _) if first.parameter() <= 8 => None,
            _ => return Ok(None),
        };
        let (span, mut operands) = (own.span, Vec::from_iter(own.next().filter(|_| count > 0)));
        for position in own.rest() {
            operands.push(self.convert(position, Type::INDEX)?);
        }
        let Some(function) = function else {
            let bits = Expression::number(8 * i128::from(first.parameter()), Type::INDEX, span);
            operands.extend((count == 2).then_some(bits));
            let wide = operands.into_iter().map(|own| self.convert(own, Type::INDEX).map(Some));
            let rotated = self.library_call("rotate", wide.collect::<Checked<_>>()?, span)?;
            return self.convert(rotated, first).map(Some);
        };
        let result = if function == Function::TestBit { Type::LOGICAL } else { first };
        self.elemental(function, operands, result, span).map(Some)
    }

    /// The functions that need no more than the types of their arguments.
    fn on_types(
        &self,
        own: &mut Reference,
        first: Type,
        count: usize,
    ) -> Checked<Option<Expression>> {
        let (span, bytes) = (own.span, i128::from(first.parameter()));
        let as_real = if let Type::Complex(kind) = first { Type::Real(kind) } else { first };
        let format =
            if let Some(Kind::Float(format)) = as_real.kind() { Some(format) } else { None };
        // Kinds with their decimal precisions and ranges.
        let reals = [(4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931)];
        let integers = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];
        let decimal = reals.into_iter().find(|own| own.0 == bytes);
        let bits = |bits: u128| Ok(Some(Expression::scalar(Form::Constant(bits), first, span)));
        let number = match (own.name, first, format) {
            ("null", ..) => return Ok(Some(Expression::scalar(Form::Null, Type::None, span))),
            ("command_argument_count" | "rand", ..) => {
                let (range, of_type) = match own.name {
                    "rand" => (Range::Fraction, Type::Real(4)),
                    _ => (Range::Fixed, Type::INTEGER),
                };
                let supply = Supply { name: own.name.to_uppercase(), range };
                return Ok(Some(Expression::scalar(Form::Input(supply), of_type, span)));
            }
            _ if count == 0 => return Ok(None),
            ("huge", Type::Integer(_), _) => return bits(u128::MAX >> (129 - 8 * bytes)),
            ("bit_size", Type::Integer(_), _) => return bits(8 * bytes as u128),
            ("huge", Type::Real(_), Some(format)) => {
                return bits((((1 << format.exponent()) - 1) << (format.significand() - 1)) - 1);
            }
            ("tiny", Type::Real(_), Some(format)) => return bits(1 << (format.significand() - 1)),
            ("epsilon", Type::Real(_), Some(format)) => {
                let step =
                    RBig::from_parts(1.into(), UBig::ONE << (format.significand() - 1) as usize);
                return Ok(Some(real(&step, first, span)));
            }
            ("kind", ..) => bytes,
            ("radix", ..) => 2,
            ("digits", Type::Integer(_), _) => 8 * bytes - 1,
            ("digits", _, Some(format)) => format.significand().into(),
            ("maxexponent", _, Some(format)) => i128::from(format.bias()) + 1,
            ("minexponent", _, Some(format)) => 2 - i128::from(format.bias()),
            ("precision", _, Some(_)) => decimal.expect("a kind").1,
            ("range", _, Some(_)) => decimal.expect("a kind").2,
            ("range", Type::Integer(_), _) => integers[bytes.ilog2() as usize].1,
            ("selected_int_kind", ..) => {
                let wanted = self.known_integer(own.rest().remove(0))?;
                integers.into_iter().find(|own| own.1 >= wanted).map_or(-1, |own| own.0)
            }
            ("selected_real_kind", ..) => {
                let [digits, range] = ["p", "r"]
                    .map(|name| own.take(name).map_or(Ok(0), |own| self.known_integer(own)));
                let (digits, range) = (digits?, range?);
                let lack = -i128::from(digits > 33) - 2 * i128::from(range > 4931);
                reals
                    .into_iter()
                    .find(|own| own.1 >= digits && own.2 >= range)
                    .map_or(lack, |own| own.0)
            }
            ("storage_size" | "sizeof", ..) => {
                let (subject, is_whole) = (own.rest().remove(0), own.name == "sizeof");
                let unit = i128::from(self.program.size_of(first)) * if is_whole { 1 } else { 8 };
                let mut factors = vec![Expression::number(unit, Type::INDEX, span)];
                let length = inquiry(Whole::Length, subject.clone(), Type::INDEX);
                factors.extend((first == Type::Character).then_some(length));
                factors.extend((is_whole && subject.rank > 0).then(|| size(subject)));
                let times = Function::Basic(Operation::Multiply);
                let product =
                    |one, other| Expression::elemental(times, vec![one, other], Type::INDEX, span);
                let product = factors.into_iter().reduce(product).expect("a factor");
                return self
                    .convert(product, if is_whole { Type::INDEX } else { Type::INTEGER })
                    .map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(Expression::number(number, Type::INTEGER, span)))
    }

    /// The functions on characters. `integer` is the type of a result that is a number.
    fn textual(
        &mut self,
        own: &mut Reference,
        first: Type,
        integer: Type,
    ) -> Checked<Option<Expression>> {
        let (span, count) = (own.span, own.arguments.iter().flatten().count());
        let known = own.arguments.first().and_then(|own| self.text(own.as_ref()?));
        let trimmed = known.as_ref().map(|text| {
            text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)].to_vec()
        });
        let text = |text| Expression::scalar(Form::Text(text), Type::Character, span);
        Ok(Some(match (own.name, count, trimmed) {
            ("char", 1, _) => {
                let code = self.convert(own.rest().remove(0), Type::INTEGER)?;
                self.folded(Expression::elemental(
                    Function::Character,
                    vec![code],
                    Type::Character,
                    span,
                ))
            }
            _ if first != Type::Character => return Ok(None),
            ("new_line", ..) => text(vec![b'\n']),
            ("trim", 1, Some(trimmed)) => text(trimmed),
            ("len_trim", 1, Some(trimmed)) => {
                Expression::number(trimmed.len() as i128, integer, span)
            }
            ("ichar", 1, _) if let Some(&[code]) = known.as_deref() => {
                Expression::number(code.into(), integer, span)
            }
            ("ichar", 1, _) => Expression::elemental(Function::Code, own.rest(), integer, span),
            ("len", 1, _) => {
                let subject = own.rest().remove(0);
                if self.program.entity(&subject).is_some_and(|own| own.length.is_some()) {
                    self.forget(&subject);
                }
                inquiry(Whole::Length, subject, integer)
            }
            ("lge" | "lgt" | "lle" | "llt", 2, _) => {
                let operators = [("lge", ">="), ("lgt", ">"), ("lle", "<="), ("llt", "<")];
                let found =
                    operators.into_iter().find(|pair| pair.0 == own.name).expect("one of them");
                self.operator(found.1, own.rest(), span)?
            }
            ("repeat", 2, _) => {
                let times = self.convert(own.take("ncopies").expect("two"), Type::INDEX)?;
                self.library_call("repeat", vec![own.next(), Some(times)], span)?
            }
            ("trim" | "adjustl" | "adjustr", 1, _) => {
                self.library_call(own.name, vec![own.next()], span)?
            }
            ("len_trim", 1, _) => {
                let length = self.library_call(own.name, vec![own.next()], span)?;
                self.convert(length, integer)?
            }
            ("index" | "scan" | "verify", 2 | 3, _) => {
                let back =
                    own.take("back").map(|own| self.convert(own, Type::LOGICAL)).transpose()?;
                let found =
                    self.library_call(own.name, vec![own.next(), own.next(), back], span)?;
                self.convert(found, integer)?
            }
            _ => return Ok(None),
        }))
    }

    /// The functions that take whole arrays, pointers and dummy arguments.
    fn on_arrays(
        &mut self,
        own: &mut Reference,
        first: Type,
        rank: usize,
        integer: Type,
    ) -> Checked<Option<Expression>> {
        let span = own.span;
        let Some(mut subject) = own.next() else { return Ok(None) };
        let mut take =
            |name, of_type| own.take(name).map(|own| self.convert(own, of_type)).transpose();
        let (along, mask) = (take("dim", Type::INDEX)?, take("mask", Type::LOGICAL)?);
        let along = along.map(|own| self.folded(own));
        // Of the functions that move elements, each needs to know the dimension.
        let axis = along.as_ref().map_or(Some(1), Expression::integer);
        let has_axis = axis.is_some_and(|axis| (1..=rank as i128).contains(&axis));
        let (holding, is_logical) =
            (self.program.holding(&subject), matches!(first, Type::Logical(_)));
        let is_ordered = matches!(first, Type::Integer(_) | Type::Real(_));
        let greatest = own.name.starts_with("max");
        let make = |whole, arguments, of_type, rank| {
            Ok(Some(Expression { form: Form::Whole(whole, arguments), of_type, rank, span }))
        };
        let name = own.name;
        let reduction = match name {
            "present" if matches!(subject.form, Form::Variable(_)) => {
                return make(Whole::Present, vec![Some(subject)], Type::LOGICAL, 0);
            }
            "allocated" | "associated"
                if matches!(holding, Some(Holding::Allocatable | Holding::Pointer))
                    || first == Type::Procedure =>
            {
                let target = own.next().map(|own| self.convert(own, first)).transpose()?;
                return make(Whole::Exists, vec![Some(subject), target], Type::LOGICAL, 0);
            }
            "transfer" if let Some(mold) = own.take("mold") => {
                let size = own.next().map(|own| self.convert(own, Type::INDEX)).transpose()?;
                let (of_type, rank) = (mold.of_type, usize::from(mold.rank > 0 || size.is_some()));
                return make(Whole::Transfer, vec![Some(subject), Some(mold), size], of_type, rank);
            }
            "spread" if let (Some(times), Some(1..)) = (own.next(), axis) => {
                let arguments = vec![Some(subject), along, Some(self.convert(times, Type::INDEX)?)];
                let fits = axis <= Some(rank as i128 + 1);
                return if fits {
                    make(Whole::Spread, arguments, first, rank + 1)
                } else {
                    Ok(None)
                };
            }
            _ if rank == 0 || along.as_ref().is_some_and(|own| own.rank > 0) => return Ok(None),
            "size" | "shape" | "lbound" | "ubound" => {
                let whole = match own.name {
                    "size" => Whole::Size,
                    "shape" => Whole::Shape,
                    "lbound" => Whole::Lower,
                    _ => Whole::Upper,
                };
                if matches!(subject.form, Form::Variable(_)) {
                    self.forget(&subject);
                }
                let rank = usize::from(whole != Whole::Size && along.is_none());
                return make(whole, vec![Some(subject), along], integer, rank);
            }
            _ if !has_axis => return Ok(None),
            "transpose" if rank == 2 => {
                return make(Whole::Transpose, vec![Some(subject)], first, 2);
            }
            "reshape" if let Some(shape) = own.next().filter(|own| own.rank == 1) => {
                let rank = self.known_integer(size(shape.clone()))?.clamp(1, 15) as usize;
                let shape = self.convert(shape, Type::INDEX)?;
                return make(Whole::Reshape, vec![Some(subject), Some(shape)], first, rank);
            }
            "cshift" | "eoshift"
                if let Some(shift) = own.take("shift").filter(|own| own.rank == 0) =>
            {
                let edge = own.next().map(|own| self.convert(own, first)).transpose()?;
                let whole = if own.name == "cshift" { Whole::Rotate } else { Whole::Shift };
                if whole == Whole::Shift
                    && (first.kind().is_none() || edge.iter().any(|own| own.rank > 0))
                {
                    return Ok(None);
                }
                let shift = self.convert(shift, Type::INDEX)?;
                return make(whole, vec![Some(subject), along, Some(shift), edge], first, rank);
            }
            "pack" if let Some(mask) = mask => {
                self.common_rank([&subject, &mask].into_iter())?;
                return make(Whole::Pack, vec![Some(subject), Some(mask)], first, 1);
            }
            "matmul" if let Some(other) = own.next() => {
                let both = common(first, other.of_type).filter(|&own| own != Type::Character);
                let (Some(both), (1, 2) | (2, 1 | 2)) = (both, (rank, other.rank)) else {
                    return Ok(None);
                };
                let rank = rank + other.rank - 2;
                let arguments =
                    vec![Some(self.convert(subject, both)?), Some(self.convert(other, both)?)];
                return make(Whole::Multiply, arguments, both, rank);
            }
            "dot_product" if let Some(other) = own.next().filter(|_| rank == 1) => {
                if let Type::Complex(_) = first {
                    subject =
                        Expression::elemental(Function::Conjugate, vec![subject], first, span);
                }
                subject = self.operator(
                    if is_logical { ".and." } else { "*" },
                    vec![subject, other],
                    span,
                )?;
                Reduction::Sum
            }
            "findloc" if let Some(value) = own.next() => {
                subject = self.operator(
                    if is_logical { ".eqv." } else { "==" },
                    vec![subject, value],
                    span,
                )?;
                Reduction::Find
            }
            "count" if is_logical => {
                subject = self.convert(subject, integer)?;
                Reduction::Sum
            }
            "any" if is_logical => Reduction::Sum,
            "all" if is_logical => Reduction::Product,
            "sum" if first.is_numeric() => Reduction::Sum,
            "product" if first.is_numeric() => Reduction::Product,
            "maxval" | "minval" if is_ordered => Reduction::Extreme { greatest },
            "maxloc" | "minloc" if is_ordered => Reduction::Locate { greatest },
            _ => return Ok(None),
        };
        self.common_rank([&subject].into_iter().chain(&mask))?;
        let locates = matches!(reduction, Reduction::Locate { .. } | Reduction::Find);
        let of_type = if locates { integer } else { subject.of_type };
        let rank = if along.is_some() { rank - 1 } else { usize::from(locates) };
        make(Whole::Reduce(reduction), vec![Some(subject), along, mask], of_type, rank)
    }
}
