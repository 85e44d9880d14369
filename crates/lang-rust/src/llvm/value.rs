//! Operands, constants and globals. LLVM's integers have no sign, and are unsigned here.

use super::Lowering;
use super::text::{Line, Type, Understood, bare, unescape};
use quod_code::{Instruction, Kind, Operand, Operation, real_bits};
use quod_term::{FloatSort, FloatValue, UBig};

const LARGEST_GLOBAL: u64 = 1 << 26;

/// The bits of a constant of `format`, which is written as a double.
pub(super) fn float_bits(token: &str, format: FloatSort) -> Option<u128> {
    let double = token.strip_prefix("0x").map_or_else(
        || token.parse().ok(),
        |digits| u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
    )?;
    Some(match double.to_bits() {
        bits if format == FloatSort::DOUBLE => bits.into(),
        bits if double.is_nan() => (bits >> 63 << 31 | 0x7f80_0000 | bits >> 29 & 0x7f_ffff).into(),
        _ => (double as f32).to_bits().into(),
    })
}

impl<'a> Lowering<'a> {
    fn kind(&self, scalar: &Type) -> Kind {
        match *scalar {
            Type::Int(bits) => Kind::unsigned(bits),
            Type::Float(format) if self.target.reals.is_some() => Kind::Real(format),
            Type::Float(format) => Kind::Float(format),
            _ => Kind::Pointer,
        }
    }

    pub(super) fn kinds(&self, of_type: &Type) -> Understood<Vec<Kind>> {
        Ok(of_type.scalars()?.into_iter().map(|scalar| self.kind(scalar.1)).collect())
    }

    /// The same bits in two's complement.
    pub(super) fn signed(&mut self, value: Operand) -> Operand {
        let Kind::Int { bits, .. } = self.out.kind(value) else { return value };
        self.out.convert(value, Kind::Int { bits, signed: true })
    }

    pub(super) fn unsigned(&mut self, value: Operand) -> Operand {
        let Kind::Int { bits, .. } = self.out.kind(value) else { return value };
        self.out.convert(value, Kind::Int { bits, signed: false })
    }

    pub(super) fn registers(&mut self, name: &'a str, kinds: &[Kind]) -> Understood<Vec<Operand>> {
        let own = self
            .frame
            .registers
            .entry(name)
            .or_insert_with(|| kinds.iter().map(|&kind| self.out.local(kind, None)).collect());
        own.iter()
            .map(|&register| self.out.kind(register))
            .eq(kinds.iter().copied())
            .then(|| own.clone())
            .ok_or_else(|| format!("`{name}` with two types"))
    }

    /// A type and a value of it.
    pub(super) fn typed(&mut self, line: &mut Line<'a>) -> Understood<(Type, Vec<Operand>)> {
        let of_type = line.read_type(self.module)?;
        self.values(line, &of_type).map(|values| (of_type, values))
    }

    /// The same, for a scalar.
    pub(super) fn operand(&mut self, line: &mut Line<'a>) -> Understood<Operand> {
        let of_type = line.read_type(self.module)?;
        self.scalar(line, &of_type)
    }

    pub(super) fn scalar(&mut self, line: &mut Line<'a>, of_type: &Type) -> Understood<Operand> {
        let (&[only], None) = (&self.values(line, of_type)?[..], of_type.count()) else {
            return Err("an aggregate where a scalar was expected".into());
        };
        Ok(only)
    }

    /// The scalars of a value, after any attributes. What is undefined is zero.
    pub(super) fn values(
        &mut self,
        line: &mut Line<'a>,
        of_type: &Type,
    ) -> Understood<Vec<Operand>> {
        line.nested(|line| self.plain_values(line, of_type))
    }

    fn plain_values(&mut self, line: &mut Line<'a>, of_type: &Type) -> Understood<Vec<Operand>> {
        const WORDS: [&str; 11] = [
            "true",
            "false",
            "null",
            "undef",
            "poison",
            "zeroinitializer",
            "getelementptr",
            "inttoptr",
            "ptrtoint",
            "add",
            "sub",
        ];
        line.skip_to(|token| {
            WORDS.contains(&token)
                || token.starts_with("c\"")
                || token
                    .starts_with(|first: char| "%@{[<-".contains(first) || first.is_ascii_digit())
        });
        let (token, kinds) = (line.take(), self.kinds(of_type)?);
        let values = match (token, of_type) {
            ("false" | "null" | "undef" | "poison" | "zeroinitializer", _) => {
                kinds.iter().map(|&kind| self.out.constant(kind, 0)).collect()
            }
            ("true", _) => vec![self.out.constant(Kind::BOOL, 1)],
            ("add" | "sub", _) => {
                while !matches!(line.take(), "(" | "") {}
                let (left, (), right, ()) = (
                    self.operand(line)?,
                    line.expect(",")?,
                    self.operand(line)?,
                    line.expect(")")?,
                );
                vec![self.binary(token, left, right)?]
            }
            ("getelementptr" | "inttoptr" | "ptrtoint", _) => {
                while !matches!(line.take(), "(" | "") {}
                let value = if token == "getelementptr" {
                    self.element_address(line)?
                } else {
                    self.cast(token, line)?
                };
                line.expect(")").map(|()| vec![value])?
            }
            ("{" | "[" | "<", _) => {
                let (is_packed, mut all) = (token == "<" && line.eat("{"), Vec::new());
                while !line.eat("}") && !line.eat("]") {
                    line.eat(",");
                    all.extend(self.typed(line)?.1);
                }
                (is_packed && line.eat(">"), all).1
            }
            _ if token.starts_with('%') => self.registers(token, &kinds)?,
            _ if token.starts_with('@') => vec![self.symbol(bare(token))?],
            _ if token.starts_with("c\"") => unescape(token)
                .into_iter()
                .map(|byte| self.out.constant(Kind::BYTE, byte.into()))
                .collect(),
            (_, &Type::Float(format)) if let Some(bits) = float_bits(token, format) => {
                vec![self.float(format, bits)?]
            }
            (_, Type::Int(_)) if let Ok(number) = token.parse::<i128>() => {
                vec![self.out.constant(kinds[0], number as u128)]
            }
            _ => Vec::new(),
        };
        values
            .iter()
            .map(|&value| self.out.kind(value))
            .eq(kinds)
            .then_some(values)
            .ok_or_else(|| format!("the constant `{token}`"))
    }

    fn float(&mut self, format: FloatSort, bits: u128) -> Understood<Operand> {
        let Some(constants) = self.target.reals else {
            return Ok(self.out.constant(Kind::Float(format), bits));
        };
        let (rounded, exact) = (
            FloatValue::from_bits(format, &UBig::from(bits)),
            constants.literals.value(format, bits),
        );
        let exact = exact.ok_or_else(|| {
            format!("the constant {rounded}, which is not the rounding of just one literal")
        })?;
        Ok(self.out.constant(Kind::Real(format), real_bits(exact)))
    }

    /// What follows `getelementptr` and its flags.
    pub(super) fn element_address(&mut self, line: &mut Line<'a>) -> Understood<Operand> {
        let mut whole = Type::Array(0, line.read_type(self.module)?.into());
        line.expect(",")?;
        let mut address = self.pointer(line)?;
        while line.eat(",") && !line.peek().starts_with('!') {
            let index = self.operand(line)?;
            if !matches!(self.out.kind(index), Kind::Int { .. }) {
                return Err("an index that is no integer".into());
            }
            let index = self.signed(index);
            let index = self.out.convert(index, Kind::OFFSET);
            let (offset, member) =
                whole.member(self.out.code.constant(index).map_or(1, |known| known as u64))?;
            let size = self.out.constant(Kind::OFFSET, offset.into());
            address = if self.out.code.constant(index).is_some() {
                self.out.offset(address, offset)
            } else {
                self.out.compute(Operation::Advance, &[address, index, size])
            };
            whole = member.clone();
        }
        Ok(address)
    }

    /// The address of a global or a function.
    fn symbol(&mut self, name: &'a str) -> Understood<Operand> {
        if let Some(&known) = self.globals.get(name) {
            return Ok(known);
        }
        let shown = format!("{:#}", rustc_demangle::demangle(name));
        let Some(text) = self.module.globals.get(name) else {
            return Ok(self.pointers.address(&mut self.out, name, &shown));
        };
        let mut line = Line::new(text);
        line.skip_to(|token| {
            matches!(token, "constant" | "global" | "external" | "extern_weak" | "alias")
        });
        let (class, of_type) = (line.take(), line.read_type(self.module)?);
        let size = of_type.layout().0;
        if !matches!(class, "constant" | "global") || size > LARGEST_GLOBAL {
            return Err(format!("`{shown}`, which is very large or not defined"));
        }
        let (address, number) =
            (self.out.object(&shown, size, true, None), self.out.code.statics.len() - 1);
        self.globals.insert(name, address);
        let (mut bytes, mut stores) = (vec![0; size as usize], Vec::new());
        // Each global may hold the address of the next.
        let read = || self.initial(&mut line, &of_type, 0, &mut bytes, &mut stores);
        if let Err(what) = stacker::maybe_grow(1 << 20, 1 << 23, read) {
            self.initializers.push(Instruction::Fail(quod_code::Fault::Unmodelled));
            return Err(what);
        }
        if class == "constant" && stores.is_empty() {
            self.out.code.statics[number].constant = Some(bytes);
        } else if bytes.iter().any(|&byte| byte != 0) {
            let (from, size) = (
                self.out.object(&shown, size, true, Some(bytes)),
                self.out.constant(Kind::SIZE, size.into()),
            );
            self.initializers.push(Instruction::Move { to: address, from, size });
        }
        for (offset, value) in stores {
            let address = self.out.offset(address, offset);
            self.initializers.push(Instruction::Store {
                kind: self.out.kind(value),
                address,
                value,
            });
        }
        Ok(address)
    }

    /// Reads the first value of a part of a global. Pointers and reals have no bytes, and go to `stores`.
    fn initial(
        &mut self,
        line: &mut Line<'a>,
        of_type: &Type,
        offset: u64,
        bytes: &mut [u8],
        stores: &mut Vec<(u64, Operand)>,
    ) -> Understood<()> {
        let mut write = |own: &[u8]| {
            bytes.iter_mut().skip(offset as usize).zip(own).for_each(|(byte, own)| *byte = *own)
        };
        match (line.peek(), of_type.count()) {
            ("undef" | "poison" | "zeroinitializer", _) => _ = line.take(),
            (text, Some(_)) if text.starts_with("c\"") => write(&unescape(line.take())),
            (_, Some(count)) => {
                let is_packed = line.take() == "<" && line.eat("{");
                for position in 0..count {
                    line.eat(",");
                    let (start, member) =
                        (of_type.member(position)?.0, line.read_type(self.module)?);
                    line.nested(|line| {
                        self.initial(line, &member, offset.saturating_add(start), bytes, stores)
                    })?;
                }
                (0..1 + usize::from(is_packed)).for_each(|_| _ = line.take());
            }
            (_, None) => {
                let value = self.scalar(line, of_type)?;
                match (
                    self.out
                        .code
                        .constant(value)
                        .ok_or("a global that is computed from an address")?,
                    self.out.kind(value),
                ) {
                    (_, Kind::Pointer | Kind::Real(_)) => stores.push((offset, value)),
                    (bits, kind) => write(&bits.to_le_bytes()[..kind.bits().div_ceil(8) as usize]),
                }
            }
        }
        Ok(())
    }
}
