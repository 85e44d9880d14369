//! Types, declarations and abbreviations.

use super::{Binding, Compiled, Compiler, MAX_CHANNELS, MAX_MEMORY, Object, Place};
use crate::code::{Address, Channel, Datum, Fault, Formula, Location, Op};
use crate::read::At;
use crate::scalar::Operator;
use crate::syntax::{Declared, Expression, Formal, Mode, Name, ProtocolUse, SimpleProtocol};
use crate::syntax::{Specification, Specified, TypeSyntax};
use crate::types::{Carried, Direction, Protocol, Record, Type};
use std::sync::Arc;

const MAX_TYPE_DEPTH: usize = 64;
const MAX_TAGS: usize = 256;

impl<'a> Compiler<'a> {
    pub(super) fn type_of(&mut self, syntax: &'a TypeSyntax, at: At) -> Compiled<Type> {
        let of = match syntax {
            TypeSyntax::Primitive(primitive) => Type::Primitive(*primitive),
            TypeSyntax::Named(name) => match self.binding(name)? {
                Binding::Type(of) => of,
                _ => return Err(name.at.refuse(format!("`{}` is not a type", name.text))),
            },
            TypeSyntax::Array(None, element) => {
                Type::Array(None, self.type_of(element, at)?.into())
            }
            TypeSyntax::Array(Some(length), element) => {
                let formula = self.scalar(length, &Type::INT)?;
                if formula.constant().map_or(!self.is_trial, |length| length < 0) {
                    return Err(length
                        .at
                        .refuse("the length of an array must be a constant that is not negative"));
                }
                Type::Array(Some(formula), self.type_of(element, at)?.into())
            }
            TypeSyntax::Channel(protocol) => Type::Channel(match &**protocol {
                ProtocolUse::Any => Protocol::Any.into(),
                ProtocolUse::Simple(item) => {
                    Protocol::Sequential(None, vec![self.carried(item, at)?]).into()
                }
                ProtocolUse::Named(name) => match &self.bindings[*name] {
                    Some(Binding::Protocol(protocol)) => protocol.clone(),
                    _ => return Err(at.refuse("expected a protocol")),
                },
            }),
            TypeSyntax::Port(data) => Type::Port(Protocol::of(self.data_type(data, at)?).into()),
            TypeSyntax::Timer => Type::Timer,
        };
        if of.depth() > MAX_TYPE_DEPTH {
            return Err(at.refuse(format!("this type is nested over {MAX_TYPE_DEPTH} deep")));
        }
        Ok(of)
    }

    /// The type of a retyping, whose lengths may be computed.
    fn shape_of(&mut self, syntax: &'a TypeSyntax, at: At) -> Compiled<Type> {
        let TypeSyntax::Array(length, element) = syntax else { return self.type_of(syntax, at) };
        let mut length =
            length.as_ref().map(|length| self.scalar(length, &Type::INT)).transpose()?;
        if let Some(own) = length.take() {
            self.check(own.clone().wide(Operator::GreaterEqual, Formula::ZERO), Fault::Lengths);
            length = Some(self.fix_offset(own)?);
        }
        Ok(Type::Array(length, self.shape_of(element, at)?.into()))
    }

    /// The type of a value whose size is constant.
    pub(super) fn data_type(&mut self, syntax: &'a TypeSyntax, at: At) -> Compiled<Type> {
        let of = self.type_of(syntax, at)?;
        self.size_of(&of, at)?;
        if of.is_data() { Ok(of) } else { Err(at.refuse(format!("`{of}` is not a type of data"))) }
    }

    fn carried(&mut self, item: &'a SimpleProtocol, at: At) -> Compiled<Carried> {
        let Some(count) = &item.count else {
            return Ok(Carried { count: None, data: self.data_type(&item.data, at)? });
        };
        let count = self.type_of(count, at)?;
        match &item.data {
            TypeSyntax::Array(None, element)
                if count.scalar().is_some_and(|own| own.is_integer()) =>
            {
                let data = Type::Array(None, self.data_type(element, at)?.into());
                Ok(Carried { count: Some(count), data })
            }
            _ => Err(at.refuse("a counted array is written like `INT::[]BYTE`")),
        }
    }

    fn all_carried(&mut self, items: &'a [SimpleProtocol], at: At) -> Compiled<Vec<Carried>> {
        items.iter().map(|item| self.carried(item, at)).collect()
    }

    /// Adds to `labels` those whose code starts here.
    pub(super) fn specification(
        &mut self,
        specification: &'a Specification,
        labels: &mut Vec<(Arc<str>, Address)>,
    ) -> Compiled {
        let at = specification.at;
        self.blame(at);
        let (name, binding) = match &specification.what {
            Specified::Objects(of, names) => {
                let of = self.type_of(of, at)?;
                for &name in names {
                    let object = self.create(name, &of, matches!(of.innermost(), Type::Port(_)))?;
                    self.bind(name, Binding::Object(object));
                }
                return Ok(());
            }
            Specified::Abbreviation(formal, actual) => {
                let object = self.lend(Some(formal), actual, |own| own.abbreviate(formal, actual));
                (formal.name, Binding::Object(object?))
            }
            Specified::Retype(formal, actual) => {
                let object = self.lend(Some(formal), actual, |own| own.retype(formal, actual));
                (formal.name, Binding::Object(object?))
            }
            Specified::Procedure(name, procedure) => (*name, Binding::Procedure(procedure)),
            Specified::Function(name, function) => (*name, Binding::Function(function)),
            Specified::Type(name, base) => (
                *name,
                Binding::Type(Type::Named((self.name(*name), self.data_type(base, at)?).into())),
            ),
            Specified::Record { name, packed, fields } => {
                (*name, Binding::Type(self.record(*name, *packed, fields, at)?))
            }
            Specified::Any(name) => (*name, Binding::Protocol(Protocol::Any.into())),
            Specified::Sequential(name, items) => {
                let protocol =
                    Protocol::Sequential(Some(self.name(*name)), self.all_carried(items, at)?);
                (*name, Binding::Protocol(protocol.into()))
            }
            Specified::Variants(_, variants) if variants.len() > MAX_TAGS => {
                return Err(at.refuse(format!("a protocol has at most {MAX_TAGS} tags")));
            }
            Specified::Variants(name, variants) => {
                let variant = |(tag, items): &'a (Name, Vec<_>)| {
                    Ok((tag.text.clone(), self.all_carried(items, tag.at)?))
                };
                let variants = variants.iter().map(variant).collect::<Compiled<_>>()?;
                (*name, Binding::Protocol(Protocol::Variants(self.name(*name), variants).into()))
            }
            Specified::Place(placed, address) => return self.place(placed, address.as_ref()),
            Specified::Assert(condition) => return self.assertion(condition),
            Specified::Claim(position, claim) => return self.inside_claim(*position, claim),
            Specified::Label(name) => {
                self.emit(Op::Nothing);
                labels.push((name.clone(), self.emit(Op::Nothing)));
                return Ok(());
            }
        };
        self.bind(name, binding);
        Ok(())
    }

    fn record(
        &mut self,
        name: Declared,
        packed: bool,
        fields: &'a [(TypeSyntax, Vec<Name>)],
        at: At,
    ) -> Compiled<Type> {
        let (mut laid, mut total) = (Vec::new(), 0);
        for (of, names) in fields {
            let of = self.data_type(of, names[0].at)?;
            let size = self.size_of(&of, at)?;
            total += i64::from(size) * names.len() as i64;
            laid.extend(names.iter().map(|name| (name.text.clone(), of.clone(), size)));
        }
        if total > MAX_MEMORY {
            return Err(at.refuse(format!("this record is larger than {MAX_MEMORY} bytes")));
        }
        Ok(Type::Record(Record::new(self.name(name), packed, laid).into()))
    }

    /// A channel that is placed at an address may be a link to the world outside.
    fn place(&mut self, placed: &'a Expression, address: Option<&'a Expression>) -> Compiled {
        let object = self.expression(placed, None)?;
        if let Some(address) = address {
            self.scalar(address, &Type::INT)?;
            for number in self.channels_of(&object).unwrap_or_default() {
                self.code.channels[number as usize].is_external = true;
            }
        }
        Ok(())
    }

    /// A new variable, timer or channel, or an array of them.
    pub(super) fn create(
        &mut self,
        name: Declared,
        of: &Type,
        is_external: bool,
    ) -> Compiled<Object> {
        let count = self.size_of(of, self.at)?;
        match of.innermost() {
            Type::Timer => Ok(Object::new(of.clone(), Place::Timers)),
            Type::Channel(_) | Type::Port(_) => {
                let first = self.code.channels.len();
                if first + count as usize > MAX_CHANNELS {
                    return Err(self
                        .at
                        .refuse(format!("the program has over {MAX_CHANNELS} channels")));
                }
                let lengths: Vec<i64> =
                    of.lengths().flatten().map(|length| length.constant().unwrap_or(1)).collect();
                for position in 0..count {
                    let (mut rest, mut subscripts) = (position, vec![0; lengths.len()]);
                    for (subscript, &length) in subscripts.iter_mut().zip(&lengths).rev() {
                        (*subscript, rest) =
                            (rest % length.max(1) as u32, rest / length.max(1) as u32);
                    }
                    let name = self.name(name);
                    self.code.channels.push(Channel {
                        name,
                        subscripts,
                        is_external,
                        ..Channel::default()
                    });
                }
                Ok(Object::new(of.clone(), Place::Channels(Formula::Constant(first as i64), None)))
            }
            _ => self.declare(Some(name), of),
        }
    }

    pub(super) fn directed(
        &self,
        object: Object,
        direction: Option<Direction>,
        at: At,
    ) -> Compiled<Object> {
        match (direction, object.direction) {
            (None, _) => Ok(object),
            _ if !matches!(object.place, Place::Channels(..)) => {
                Err(at.refuse(format!("expected a channel, found `{}`", object.of)))
            }
            (Some(Direction::Input), Some(Direction::Output)) => {
                Err(at.refuse("this channel end is for output"))
            }
            (Some(Direction::Output), Some(Direction::Input)) => {
                Err(at.refuse("this channel end is for input"))
            }
            _ => Ok(Object { direction, ..object }),
        }
    }

    /// What `formal` stands for when it is given `actual`.
    pub(super) fn abbreviate(
        &mut self,
        formal: &'a Formal,
        actual: &'a Expression,
    ) -> Compiled<Object> {
        let wanted = formal.specifier.as_ref().map(|of| self.type_of(of, actual.at)).transpose()?;
        let mut object = self.expression(actual, wanted.as_ref())?;
        if let Some(wanted) = wanted {
            let is_any = |of: &Type| matches!(of.innermost(), Type::Channel(protocol) if matches!(**protocol, Protocol::Any));
            if (is_any(&wanted) || is_any(&object.of))
                && matches!(
                    [wanted.innermost(), object.of.innermost()],
                    [Type::Channel(_), Type::Channel(_)]
                )
            {
                object.of = object.of.around(wanted.innermost());
            }
            self.agree(&wanted, &object.of, actual.at)?;
            object.of = wanted.completed_by(&object.of);
        }
        self.stand_for(formal, object, actual.at)
    }

    fn stand_for(&mut self, formal: &'a Formal, object: Object, at: At) -> Compiled<Object> {
        let (name, of) = (Some(formal.name), object.of.clone());
        let mut object = self.directed(object, formal.direction, at)?;
        match formal.mode {
            Mode::Initial => {
                let location = self.copy(name, &of, self.datum(&object, at)?)?;
                return Ok(Object {
                    is_variable: true,
                    ..Object::new(of, Place::Memory(location))
                });
            }
            Mode::Value if of.is_data() => {
                if let Datum::Scalar(_, formula) = self.datum(&object, at)? {
                    return Ok(Object::value(of.clone(), self.fix(name, &of, formula)?));
                }
                object.is_variable = false;
            }
            Mode::Reference if of.is_data() && !object.is_variable => {
                return Err(at.refuse("expected a variable; a value needs `VAL`"));
            }
            Mode::Value | Mode::Reference => {}
        }
        if let Place::Memory(Location { offset, .. }) | Place::Channels(offset, _) =
            &mut object.place
        {
            *offset = self.fix_offset(offset.clone())?;
        }
        Ok(object)
    }

    fn retype(&mut self, formal: &'a Formal, actual: &'a Expression) -> Compiled<Object> {
        let at = actual.at;
        let specifier =
            formal.specifier.as_ref().ok_or_else(|| at.refuse("a retyping needs a type"))?;
        let (wanted, mut object) = (self.shape_of(specifier, at)?, self.expression(actual, None)?);
        if wanted.is_data() != object.of.is_data()
            || wanted.lengths().filter(|own| own.is_none()).count() > 1
        {
            return Err(at.refuse(format!("`{}` cannot be retyped as `{wanted}`", object.of)));
        }
        if matches!(object.place, Place::Value(_)) {
            let datum = self.datum(&object, at)?;
            object.place = Place::Memory(match self.cells(&datum) {
                Some(cells) => self.constant(cells),
                None => self.copy(None, &object.of, datum)?,
            });
        }
        let (size, mut of) = (object.of.size(), wanted.clone());
        if wanted.lengths().any(Option::is_none) {
            of = wanted
                .with_length(&self.fix_offset(size.clone().wide(Operator::Divide, wanted.size()))?);
        }
        let fits = of.size().wide(Operator::Equal, size);
        if fits.constant() == Some(0) {
            return Err(at.refuse(format!("`{}` and `{wanted}` differ in size", object.of)));
        }
        self.check(fits, Fault::Lengths);
        self.stand_for(formal, Object { of, ..object }, at)
    }
}
