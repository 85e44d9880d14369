//! From bytecode to instructions. The opcodes are those of chapter 6 of the specification.

use super::{Linked, Linker, liveness, missing, slots};
use crate::classfile::{self, Bytes, ClassFile, NATIVE, PRIVATE, Reference, STATIC, SYNCHRONIZED};
use crate::code::{Handler, Native, Op, Origin, Slot};
use quod_base::Map;

pub(super) const POP: u8 = 87;
pub(super) const DUP: u8 = 89;
/// The widths of `int`, `long`, `float`, `double` and references, the order in which opcodes come.
const WIDTHS: [u16; 5] = [1, 2, 1, 2, 1];

/// Why a method cannot be translated.
pub(super) enum Flaw {
    Damaged,
    Other(String),
}

impl From<String> for Flaw {
    fn from(why: String) -> Self {
        Self::Other(why)
    }
}

pub(super) fn whole<T>(part: Option<T>) -> Result<T, Flaw> {
    part.ok_or(Flaw::Damaged)
}

fn int(value: i32) -> Op {
    Op::Push(Slot::from(value as u32))
}

/// An instruction that names no constant. Its targets are offsets.
fn simple(opcode: u8, offset: u32, bytes: &mut Bytes<'_>) -> Option<Op> {
    let target = |distance: i32| offset.checked_add_signed(distance);
    let local = |opcode: u8, index: u16| match opcode {
        21..=25 => Some(Op::Load(index, WIDTHS[opcode as usize - 21])),
        54..=58 => Some(Op::Store(index, WIDTHS[opcode as usize - 54])),
        _ => None,
    };
    Some(match opcode {
        0 => Op::Goto(offset + 1),
        1 => Op::Push(0),
        2..=8 => int(i32::from(opcode) - 3),
        9 | 10 => Op::PushWide(u64::from(opcode - 9)),
        11..=13 => Op::Push(f32::from(opcode - 11).to_bits().into()),
        14 | 15 => Op::PushWide(f64::from(opcode - 14).to_bits()),
        16 => int((bytes.u8()? as i8).into()),
        17 => int((bytes.u16()? as i16).into()),
        21..=25 | 54..=58 => local(opcode, bytes.u8()?.into())?,
        26..=45 => local(21 + (opcode - 26) / 4, ((opcode - 26) % 4).into())?,
        46..=53 => Op::ArrayLoad(opcode - 46),
        59..=78 => local(54 + (opcode - 59) / 4, ((opcode - 59) % 4).into())?,
        79..=86 => Op::ArrayStore(opcode - 79),
        132 => Op::Increment(bytes.u8()?.into(), (bytes.u8()? as i8).into()),
        87..=152 => Op::Compute(opcode),
        153..=166 | 198 | 199 => Op::If(opcode, target((bytes.u16()? as i16).into())?),
        167 => Op::Goto(target((bytes.u16()? as i16).into())?),
        168 | 169 | 201 => {
            bytes.take(if opcode == 201 { 4 } else { 170 - opcode as usize })?;
            Op::Missing("jsr".into())
        }
        170 | 171 => {
            bytes.take(3 - offset as usize % 4)?;
            let mut next = || Some(bytes.u32()? as i32);
            let (otherwise, first) = (target(next()?)?, next()?);
            let cases = match opcode {
                170 => (first..=next()?)
                    .map(|key| Some((key, target(next()?)?)))
                    .collect::<Option<_>>()?,
                _ => {
                    (0..first).map(|_| Some((next()?, target(next()?)?))).collect::<Option<_>>()?
                }
            };
            Op::Switch(cases, otherwise)
        }
        172..=176 => Op::Return(WIDTHS[opcode as usize - 172]),
        177 => Op::Return(0),
        190 => Op::Length,
        191 => Op::Throw { is_assertion: false },
        194 => Op::Enter,
        195 => Op::Exit,
        196 => match bytes.u8()? {
            132 => Op::Increment(bytes.u16()?, (bytes.u16()? as i16).into()),
            opcode => local(opcode, bytes.u16()?)?,
        },
        200 => Op::Goto(target(bytes.u32()? as i32)?),
        _ => return None,
    })
}

impl Linker {
    pub(super) fn translate(
        &mut self,
        method: u32,
        file: &ClassFile,
        position: usize,
    ) -> Linked<()> {
        self.body(method, file, position).map_err(|flaw| match flaw {
            Flaw::Damaged => format!("`{}.class` is damaged", file.name),
            Flaw::Other(why) => why,
        })
    }

    fn body(&mut self, number: u32, file: &ClassFile, position: usize) -> Result<(), Flaw> {
        let (member, class) =
            (&file.methods[position], self.program.methods[number as usize].class);
        let Some(body) = member.body.as_ref().filter(|_| member.flags & NATIVE == 0) else {
            let native = Native::named(member.name.split('_').next().unwrap_or_default())
                .filter(|_| file.name == "java/Model");
            let reference = Reference {
                class: file.name.clone(),
                name: member.name.clone(),
                descriptor: String::new(),
            };
            let result = classfile::width(whole(classfile::signature(&member.descriptor))?.1);
            self.program.methods[number as usize].ops =
                vec![native.map_or_else(|| missing(&reference), Op::Native), Op::Return(result)];
            return Ok(());
        };
        let mut ops = Vec::new();
        if member.flags & SYNCHRONIZED != 0 {
            ops.extend([
                if member.flags & STATIC == 0 { Op::Load(0, 1) } else { self.class_object(class) },
                Op::EnterForMethod,
            ]);
        }
        let line = |offset: u32| {
            body.lines[..body.lines.partition_point(|own| u32::from(own.0) <= offset)]
                .last()
                .map_or(0, |own| own.1)
        };
        let (mut bytes, mut starts, mut lines) =
            (Bytes(&body.bytes), Map::default(), vec![line(0); ops.len()]);
        let mut has_assertions = false;
        while let Some(opcode) = bytes.u8() {
            let offset = (body.bytes.len() - bytes.0.len() - 1) as u32;
            starts.insert(offset, ops.len() as u32);
            let op = match opcode {
                18..=20 | 178..=189 | 192 | 193 | 197 => {
                    self.naming(opcode, &mut bytes, number, file)?
                }
                _ => whole(simple(opcode, offset, &mut bytes))?,
            };
            has_assertions |= matches!(op, Op::GetStatic(field) if self.program.fields[field as usize].name == "$assertionsDisabled");
            ops.push(match (op, ops.last()) {
                (Op::Throw { .. }, Some(Op::Call(made)))
                    if self.program.methods[*made as usize].name == "<init>" =>
                {
                    Op::Throw { is_assertion: has_assertions }
                }
                (op, _) => op,
            });
            has_assertions &= !matches!(ops.last(), Some(Op::Throw { .. }));
            lines.push(line(offset));
        }
        let start = |offset: u32| whole(starts.get(&offset).copied());
        for target in ops.iter_mut().flat_map(liveness::targets) {
            *target = start(*target)?;
        }
        let mut handlers = Vec::new();
        for &[first, end, target, class] in &body.handlers {
            let guarded =
                start(first.into())?..starts.get(&end.into()).map_or(ops.len() as u32, |&end| end);
            let class = file.class(class).map(|name| self.class(&name)).transpose()?;
            handlers.push(Handler { guarded, target: start(target.into())?, class });
        }
        let method = &mut self.program.methods[number as usize];
        method.dead = liveness::dead_locals(&ops, &handlers);
        (method.ops, method.lines, method.handlers, method.locals) =
            (ops, lines, handlers, body.locals.max(method.arguments));
        Ok(())
    }

    /// An instruction that names a constant.
    fn naming(
        &mut self,
        opcode: u8,
        bytes: &mut Bytes<'_>,
        method: u32,
        file: &ClassFile,
    ) -> Result<Op, Flaw> {
        let index = whole(if matches!(opcode, 18 | 188) {
            bytes.u8().map(u16::from)
        } else {
            bytes.u16()
        })?;
        let rest = whole(
            bytes.take(
                [(185, 2), (186, 2), (197, 1)]
                    .iter()
                    .find(|own| own.0 == opcode)
                    .map_or(0, |own| own.1),
            ),
        )?;
        let name = file.class(index);
        Ok(match opcode {
            18..=20 => match name {
                Some(name) => self.class(&name).map(|class| self.class_object(class))?,
                None => {
                    self.literal(file, index).unwrap_or(Op::Missing("a dynamic constant".into()))
                }
            },
            178..=181 => self.access(opcode, &whole(file.reference(index))?, method)?,
            182..=185 => {
                let reference = whole(file.reference(index))?;
                if self.program.methods[method as usize].origin == Origin::User {
                    self.program.mentioned.insert(reference.name.clone());
                    self.program.mentioned.insert(reference.name.clone() + &reference.descriptor);
                }
                self.call(&reference, matches!(opcode, 182 | 185))?
            }
            186 => self.call_site(file, index, self.program.methods[method as usize].class)?,
            187 => Op::New(self.class(&whole(name)?)?),
            188 => Op::NewArray(
                self.class(&format!(
                    "[{}",
                    whole("ZCFDBSIJ".chars().nth((index as usize).wrapping_sub(4)))?
                ))?,
                1,
            ),
            189 => {
                let element = whole(name)?;
                Op::NewArray(
                    self.class(&if element.starts_with('[') {
                        format!("[{element}")
                    } else {
                        format!("[L{element};")
                    })?,
                    1,
                )
            }
            192 => Op::Cast(self.class(&whole(name)?)?),
            193 => Op::InstanceOf(self.class(&whole(name)?)?),
            _ => Op::NewArray(self.class(&whole(name)?)?, rest[0]),
        })
    }

    pub(super) fn access(&mut self, opcode: u8, reference: &Reference, method: u32) -> Linked<Op> {
        let Some((number, value)) = self.field(reference)? else { return Ok(missing(reference)) };
        let (field, method) =
            (&mut self.program.fields[number as usize], &self.program.methods[method as usize]);
        let mut settle =
            |by: &str| field.is_settled &= method.class == field.class && method.name == by;
        Ok(match opcode {
            178 => value.unwrap_or(Op::GetStatic(number)),
            179 => {
                settle("<clinit>");
                Op::PutStatic(number)
            }
            180 => Op::Get(number),
            _ => {
                settle("<init>");
                Op::Put(number)
            }
        })
    }

    pub(super) fn call(&mut self, reference: &Reference, is_virtual: bool) -> Result<Op, Flaw> {
        Ok(match self.method(reference)? {
            _ if reference.class == "java/Object" && reference.name == "<init>" => Op::Compute(POP),
            Some(method)
                if !is_virtual || self.program.methods[method as usize].flags & PRIVATE != 0 =>
            {
                Op::Call(method)
            }
            _ if is_virtual => Op::Dispatch(
                self.selector(&reference.name, &reference.descriptor),
                1 + whole(slots(&reference.descriptor))?,
            ),
            _ => missing(reference),
        })
    }
}
