//! Outputs, inputs and alternations.

use super::{Compiled, Compiler, Object, Place};
use crate::code::{Address, Datum, End, Fault, Formula, Location, Node, Op, Rank, Trigger};
use crate::read::At;
use crate::scalar::{Operator, Scalar};
use crate::syntax::{Alternation, Alternative, Declared, Expression, Form, Guard, Input};
use crate::syntax::{InputForm, Item, Name, Scoped, Variant};
use crate::types::{Carried, Direction, Protocol, Type};
use std::sync::Arc;

/// The position of a tag in its protocol, and what follows it.
fn variant<'p>(protocol: &'p Protocol, tag: &Name) -> Compiled<(i64, &'p [Carried])> {
    let variants = if let Protocol::Variants(_, variants) = protocol { &variants[..] } else { &[] };
    let found = (0..).zip(variants).find(|(_, (name, _))| *name == tag.text);
    let missing = || tag.at.refuse(format!("`{}` is not a tag of `{protocol}`", tag.text));
    found.map(|(position, (_, items))| (position, &items[..])).ok_or_else(missing)
}

fn paired<'i, 'c>(
    items: &'i [Item],
    carried: &'c [Carried],
    at: At,
) -> Compiled<impl Iterator<Item = (&'i Item, &'c Carried)>> {
    if items.len() != carried.len() {
        return Err(at.refuse(format!(
            "the protocol has {} values here, not {}",
            carried.len(),
            items.len()
        )));
    }
    match items.iter().zip(carried).find(|(item, own)| item.count.is_some() != own.count.is_some())
    {
        Some((item, _)) if item.count.is_some() => {
            Err(item.data.at.refuse("the protocol has no counted array here"))
        }
        Some((item, _)) => {
            Err(item.data.at.refuse("the protocol has a counted array here, as in `n::a`"))
        }
        None => Ok(items.iter().zip(carried)),
    }
}

/// A message that is being taken apart.
struct Receipt {
    offer: Address,
    part: u32,
}

impl<'a> Compiler<'a> {
    /// The numbers of all channels in `object`, if they are constant.
    pub(super) fn channels_of(&self, object: &Object) -> Option<Vec<u32>> {
        let Place::Channels(first, table) = &object.place else { return None };
        let (first, count) = (first.constant()?, object.of.size().constant()?);
        let number = |position| {
            Some(Formula::channel(Formula::Constant(position), table).constant()? as u32)
        };
        (first..first + count).map(number).collect()
    }

    fn end(&mut self, object: Object, direction: Direction, at: At) -> Compiled<End> {
        self.impure("communicate")?;
        let object = self.directed(object, Some(direction), at)?;
        let (Type::Channel(protocol) | Type::Port(protocol), Place::Channels(first, table)) =
            (&object.of, object.place)
        else {
            return Err(at.refuse(format!("expected a channel, found `{}`", object.of)));
        };
        let number = Formula::channel(first, &table);
        let possible = match self.code.values(&number) {
            Some(numbers) => {
                numbers.into_iter().filter_map(|number| u32::try_from(number).ok()).collect()
            }
            None if self.is_trial => Vec::new(),
            None => return Err(at.refuse("this subscript chooses among too many channels")),
        };
        Ok(End { number, possible, protocol: protocol.clone() })
    }

    /// What a channel without a protocol carries for `item`.
    fn shape(&mut self, item: &'a Item) -> Compiled<Arc<Protocol>> {
        let mut shape = None;
        self.trial(|compiler| {
            let count =
                item.count.as_ref().map(|count| compiler.expression(count, None)).transpose()?;
            let data = match compiler.expression(&item.data, None)?.of {
                Type::Array(length, element)
                    if count.is_some() || !matches!(length, Some(Formula::Constant(_))) =>
                {
                    Type::Array(None, element)
                }
                other => other,
            };
            shape = Some(Carried { count: count.map(|count| count.of), data });
            Ok(())
        })?;
        Ok(Protocol::Sequential(None, shape.into_iter().collect()).into())
    }

    /// The first `count` elements of `array`.
    fn counted(
        &mut self,
        array: Object,
        count: Formula,
        carried: &Carried,
        at: At,
    ) -> Compiled<Object> {
        self.agree(&carried.data, array.of.base(), at)?;
        let Type::Array(Some(length), element) = array.of.base().clone() else {
            return Err(at.refuse("expected an array"));
        };
        Ok(Object { of: Type::Array(Some(self.at_most(count, length)?), element), ..array })
    }

    pub(super) fn output(&mut self, channel: &'a Expression, items: &'a [Item]) -> Compiled {
        let (at, object) = (channel.at, self.expression(channel, None)?);
        let end = self.end(object, Direction::Output, at)?;
        let (mut parts, protocol) = (Vec::new(), end.protocol.clone());
        let (items, carried) = match (&*protocol, &items[0]) {
            (Protocol::Any, _) => {
                return items.chunks(1).try_for_each(|item| {
                    let protocol = self.shape(&item[0])?;
                    self.send(
                        End { protocol: protocol.clone(), ..end.clone() },
                        Vec::new(),
                        item,
                        protocol.items(),
                        at,
                    )
                });
            }
            (Protocol::Sequential(_, carried), _) => (items, &carried[..]),
            (
                Protocol::Variants(..),
                Item { count: None, data: Expression { form: Form::Name(tag), .. } },
            ) => {
                let (position, carried) = variant(&protocol, tag)?;
                parts.push(Datum::Scalar(Scalar::Byte, Formula::Constant(position)));
                (&items[1..], carried)
            }
            (Protocol::Variants(..), first) => {
                return Err(first.data.at.refuse(format!("expected a tag of `{protocol}`")));
            }
        };
        self.send(end, parts, items, carried, at)
    }

    fn send(
        &mut self,
        end: End,
        mut parts: Vec<Datum>,
        items: &'a [Item],
        carried: &[Carried],
        at: At,
    ) -> Compiled {
        for (item, carried) in paired(items, carried, at)? {
            if let Some((count, of)) = item.count.as_ref().zip(carried.count.as_ref()) {
                let (count, array) =
                    (self.given(count, of)?, self.expression(&item.data, Some(&carried.data))?);
                let Datum::Scalar(_, length) = count.clone() else {
                    return Err(at.refuse("a count is an integer"));
                };
                let array = self.counted(array, length, carried, item.data.at)?;
                parts.extend([count, self.datum(&array, item.data.at)?]);
            } else {
                parts.push(self.given(&item.data, &carried.data)?);
            }
        }
        self.emit(Op::Output(end.into(), parts));
        Ok(())
    }

    fn take(&mut self, receipt: &mut Receipt, target: Location, of: &Type) {
        self.emit(Op::Take { target, size: of.size(), offer: receipt.offer, part: receipt.part });
        receipt.part += 1;
    }

    fn receive(
        &mut self,
        mut receipt: Receipt,
        items: &'a [Item],
        carried: &[Carried],
        at: At,
    ) -> Compiled {
        for (item, carried) in paired(items, carried, at)? {
            let mut length = None;
            if let Some((count, wanted)) = item.count.as_ref().zip(carried.count.as_ref()) {
                let (target, of) = self.target(count)?;
                self.agree(wanted, &of, count.at)?;
                length = Some(
                    self.formula(
                        &Object::new(of.clone(), Place::Memory(target.clone())),
                        count.at,
                    )?
                    .1,
                );
                self.take(&mut receipt, target, &of);
            }
            let mut object = self.expression(&item.data, None)?;
            match length {
                Some(length) => object = self.counted(object, length, carried, item.data.at)?,
                None => self.agree(&carried.data, &object.of, item.data.at)?,
            }
            let target = self.changeable(&object, &item.data)?;
            self.take(&mut receipt, target, &object.of);
        }
        Ok(())
    }

    fn variants(
        &mut self,
        offer: Address,
        protocol: &Protocol,
        variants: &'a [Scoped<Variant>],
    ) -> Compiled {
        let (at, mut exits) = (self.at, Vec::new());
        let location = self.allocate(None, &Type::BYTE)?;
        let tag = self.load(Scalar::Byte, &location);
        self.take(&mut Receipt { offer, part: 0 }, location, &Type::BYTE);
        for own in variants {
            self.scoped(own, |compiler, own| {
                let (position, carried) = variant(protocol, &own.tag)?;
                let is_it = tag.clone().wide(Operator::Equal, Formula::Constant(position));
                compiler.guarded(is_it, &mut exits, |compiler| {
                    compiler.receive(
                        Receipt { offer, part: 1 },
                        &own.items,
                        carried,
                        own.tag.at,
                    )?;
                    own.body.iter().try_for_each(|body| compiler.process(body))
                })
            })?;
        }
        self.at = at;
        self.close(exits, Fault::UnlistedTag);
        Ok(())
    }

    /// Offers a guard. If it is taken, `body` runs and the code leaves by one of `exits`.
    fn offer(
        &mut self,
        trigger: Trigger,
        exits: &mut Vec<Address>,
        body: impl FnOnce(&mut Self, Address) -> Compiled,
    ) -> Compiled {
        let offer = self.emit(Op::Offer(trigger.into(), self.here() + 2));
        let onwards = self.emit(Op::Jump(0));
        self.frame(|compiler| body(compiler, offer))?;
        exits.push(self.emit(Op::Jump(0)));
        self.land(onwards);
        Ok(())
    }

    /// An alternation whose guards `guards` offers.
    fn waiting(
        &mut self,
        guards: impl FnOnce(&mut Self, &mut Vec<Address>) -> Compiled,
    ) -> Compiled {
        let (at, mut exits) = (self.at, Vec::new());
        self.emit(Op::Alt);
        self.frame(|compiler| guards(compiler, &mut exits))?;
        self.at = at;
        self.emit(Op::Wait);
        exits.into_iter().for_each(|exit| self.land(exit));
        Ok(())
    }

    /// Gives a parameter of the program its value.
    pub(super) fn take_from_environment(&mut self, name: Declared, object: &Object) -> Compiled {
        let Place::Memory(target) = &object.place else { return Ok(()) };
        let channel =
            self.create(name, &Type::Port(Protocol::of(object.of.clone()).into()), true)?;
        let trigger = Trigger::Input(self.end(channel, Direction::Input, self.at)?);
        self.waiting(|compiler, exits| {
            compiler.offer(trigger, exits, |compiler, offer| {
                compiler.take(&mut Receipt { offer, part: 0 }, target.clone(), &object.of);
                Ok(())
            })
        })
    }

    /// Time is not modelled: a timer shows any value, and a delay is over when it pleases.
    fn timer(&mut self, input: &'a Input) -> Compiled {
        self.impure("use a timer")?;
        match &input.form {
            InputForm::After(time) => {
                let time = self.scalar(time, &Type::INT)?;
                self.fix(None, &Type::INT, time).map(drop)
            }
            InputForm::Items(items) if let [Item { count: None, data }] = &items[..] => {
                let (target, of) = self.target(data)?;
                self.agree(&Type::INT, &of, data.at)?;
                self.emit(Op::Assign(vec![(
                    target,
                    Datum::Scalar(Scalar::Int32, Node::Clock.into()),
                )]));
                Ok(())
            }
            _ => Err(input.channel.at.refuse("a timer gives one `INT`")),
        }
    }

    pub(super) fn input(&mut self, input: &'a Input) -> Compiled {
        let object = self.expression(&input.channel, None)?;
        if matches!(object.of, Type::Timer) {
            return self.timer(input);
        }
        self.waiting(|compiler, exits| compiler.offer_input(object, input, exits, |_| Ok(())))
    }

    fn offer_input(
        &mut self,
        channel: Object,
        input: &'a Input,
        exits: &mut Vec<Address>,
        body: impl FnOnce(&mut Self) -> Compiled,
    ) -> Compiled {
        let at = input.channel.at;
        if matches!(channel.of, Type::Timer) {
            return self.offer(Trigger::Delay, exits, |compiler, _| {
                compiler.timer(input).and_then(|()| body(compiler))
            });
        }
        let mut end = self.end(channel, Direction::Input, at)?;
        let protocol = end.protocol.clone();
        if let (Protocol::Any, InputForm::Items(items)) = (&*protocol, &input.form) {
            end.protocol = self.shape(&items[0])?;
        }
        self.offer(Trigger::Input(end.clone()), exits, |compiler, offer| {
            let receipt = Receipt { offer, part: 0 };
            match (&*protocol, &input.form) {
                (Protocol::Sequential(_, carried), InputForm::Items(items)) => {
                    compiler.receive(receipt, items, carried, at)?
                }
                (Protocol::Variants(..), InputForm::Variants(variants)) => {
                    compiler.variants(offer, &protocol, variants)?
                }
                (Protocol::Any, InputForm::Items(items)) => {
                    compiler.receive(receipt, &items[..1], end.protocol.items(), at)?;
                    items[1..]
                        .chunks(1)
                        .try_for_each(|item| compiler.receive_more(&end, item, at))?;
                }
                (Protocol::Variants(..), _) => {
                    return Err(at.refuse(format!("an input of `{protocol}` needs `CASE`")));
                }
                _ => {
                    return Err(at.refuse(format!("a channel of `{protocol}` takes no such input")));
                }
            }
            body(compiler)
        })
    }

    /// Each value on a channel without a protocol is a message of its own.
    fn receive_more(&mut self, end: &End, item: &'a [Item], at: At) -> Compiled {
        let protocol = self.shape(&item[0])?;
        let trigger = Trigger::Input(End { protocol: protocol.clone(), ..end.clone() });
        self.waiting(|compiler, exits| {
            compiler.offer(trigger, exits, |compiler, offer| {
                compiler.receive(Receipt { offer, part: 0 }, item, protocol.items(), at)
            })
        })
    }

    pub(super) fn alt(&mut self, alternation: &'a Alternation) -> Compiled {
        self.impure("use `ALT`")?;
        self.waiting(|compiler, exits| compiler.alternatives(alternation, exits))
    }

    fn alternatives(&mut self, alternation: &'a Alternation, exits: &mut Vec<Address>) -> Compiled {
        let rank = |compiler: &mut Self, rank| {
            alternation.has_priority.then(|| compiler.emit(Op::Rank(rank)))
        };
        rank(self, Rank::Open);
        self.each(&alternation.group, |compiler, alternative| {
            compiler.scoped(alternative, |compiler, alternative| match alternative {
                Alternative::Guarded(guard) => compiler.guard(guard, exits),
                Alternative::Nested(nested) => compiler.alternatives(nested, exits),
            })?;
            rank(compiler, Rank::Next);
            Ok(())
        })?;
        rank(self, Rank::Close);
        Ok(())
    }

    fn guard(&mut self, guard: &'a Guard, exits: &mut Vec<Address>) -> Compiled {
        let condition = guard.condition.as_ref().map(|own| self.condition(own)).transpose()?;
        let test = condition.map(|condition| self.emit(Op::Branch(condition, 0)));
        let body =
            |compiler: &mut Self| guard.body.iter().try_for_each(|body| compiler.process(body));
        match &guard.input {
            None => self.offer(Trigger::Skip, exits, |compiler, _| body(compiler))?,
            Some(input) => {
                let channel = self.expression(&input.channel, None)?;
                self.offer_input(channel, input, exits, body)?
            }
        }
        test.into_iter().for_each(|test| self.land(test));
        Ok(())
    }
}
