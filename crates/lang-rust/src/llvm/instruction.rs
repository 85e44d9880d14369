//! Instructions other than calls.

use super::Lowering;
use super::text::{Line, Type, Understood, bare};
use quod_code::{Fault, Kind, Operand, Operation, Region};

impl<'a> Lowering<'a> {
    pub(super) fn statement(&mut self, text: &'a str) -> Understood<()> {
        let mut line = Line::new(text);
        let name = line.peek().starts_with('%').then(|| (line.take(), line.take()).0);
        let operator = Some(line.take())
            .filter(|word| !matches!(*word, "tail" | "musttail" | "notail"))
            .unwrap_or_else(|| line.take());
        let values = match operator {
            "phi" | "fence" => return Ok(()),
            "#dbg_value" => return self.show_variable(&mut line).or(Ok(())),
            _ if operator.starts_with("#dbg_") => return Ok(()),
            "br" | "switch" | "ret" | "unreachable" => {
                return self.leave_block(operator, &mut line);
            }
            "call" | "invoke" => self.call(&mut line)?,
            "alloca" | "load" | "store" | "atomicrmw" | "cmpxchg" => {
                self.memory(operator, name, &mut line)?
            }
            "extractvalue" | "insertvalue" => self.aggregate(operator, &mut line)?,
            "freeze" => self.typed(&mut line)?.1,
            "select" => {
                let (condition, (), then, (), otherwise) = (
                    self.operand(&mut line)?,
                    line.expect(",")?,
                    self.typed(&mut line)?.1,
                    line.expect(",")?,
                    self.typed(&mut line)?.1,
                );
                then.into_iter()
                    .zip(otherwise)
                    .map(|(then, otherwise)| self.out.select(condition, then, otherwise))
                    .collect()
            }
            "getelementptr" => vec![self.element_address(&mut line)?],
            "fneg" => vec![self.operand(&mut line).map(|value| self.out.negate(value))?],
            "icmp" | "fcmp" => vec![self.comparison(&mut line)?],
            "ptrtoint" => {
                let pointer = self.operand(&mut line.clone())?;
                let address = self.cast(operator, &mut line)?;
                if let (Some(name), Kind::SIZE) = (name, self.out.kind(address)) {
                    let (register, kept) = (
                        self.registers(name, &[Kind::SIZE])?[0],
                        self.out.local(Kind::Pointer, None),
                    );
                    self.out.copy(kept, pointer);
                    self.frame.addresses.insert(register, kept);
                }
                vec![address]
            }
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp"
            | "sitofp" | "inttoptr" | "bitcast" => vec![self.cast(operator, &mut line)?],
            _ => vec![self.arithmetic(operator, &mut line)?],
        };
        if let Some(name) = name {
            let kinds: Vec<Kind> = values.iter().map(|&value| self.out.kind(value)).collect();
            for (register, &value) in self.registers(name, &kinds)?.into_iter().zip(&values) {
                if values.len() == 1 {
                    self.out.assign(register, value)
                } else {
                    self.out.copy(register, value)
                }
            }
            if operator == "alloca" {
                self.frame.objects.push(self.frame.registers[name][0]);
            }
        }
        if operator == "invoke" {
            line.skip_to(|token| token == "label");
            self.edge(&mut line)?;
        }
        Ok(())
    }

    /// Reads `label %name`, gives that block's `phi`s their values, and jumps there.
    fn edge(&mut self, line: &mut Line<'a>) -> Understood<()> {
        line.expect("label")?;
        let (target, mut moves) = (line.take(), Vec::new());
        for statement in
            self.frame.choices.get(bare(target)).cloned().ok_or("a jump to no block")?
        {
            let mut line = Line::new(statement);
            let (name, of_type) = (line.take(), line.read_type(self.module)?);
            let values = loop {
                line.eat(",");
                let ((), values, (), source, ()) = (
                    line.expect("[")?,
                    self.values(&mut line, &of_type)?,
                    line.expect(",")?,
                    bare(line.take()),
                    line.expect("]")?,
                );
                // A first block without a label has a number that names no other block.
                if source == self.frame.block
                    || self.frame.block.is_empty() && !self.frame.choices.contains_key(source)
                {
                    break values;
                }
            };
            for (register, value) in
                self.registers(name, &self.kinds(&of_type)?)?.into_iter().zip(values)
            {
                moves.push((register, self.out.keep(value)));
            }
        }
        moves.into_iter().for_each(|(register, value)| self.out.copy(register, value));
        let label = self.label(target);
        self.out.jump(label);
        Ok(())
    }

    /// Takes the edge that comes next in `line` if `condition` is true.
    fn edge_if(&mut self, condition: Operand, line: &mut Line<'a>) -> Understood<()> {
        let (taken, passed) = (self.out.label(), self.out.label());
        self.out.branch(condition, taken, passed, None);
        self.out.bind(taken);
        let lowered = line.expect(",").and_then(|()| self.edge(line));
        lowered.unwrap_or_else(|what| self.out.abort(Fault::Unmodelled, &what));
        self.out.bind(passed);
        Ok(())
    }

    fn leave_block(&mut self, operator: &str, line: &mut Line<'a>) -> Understood<()> {
        match operator {
            "unreachable" => {
                self.out.abort(Fault::Undefined, "code is reached that was declared unreachable")
            }
            "ret" => {
                let values = self.typed(line)?.1;
                self.give(&values)?;
            }
            "br" if line.peek() == "label" => self.edge(line)?,
            "br" => {
                let condition = self.operand(line)?;
                let (condition, mut other) =
                    (self.out.convert(condition, Kind::BOOL), line.clone());
                self.edge_if(condition, line)?;
                (0..4).for_each(|_| _ = other.take());
                self.edge(&mut other)?;
            }
            _ => {
                let (value, (), mut default) =
                    (self.operand(line)?, line.expect(",")?, line.clone());
                (0..3).for_each(|_| _ = line.take());
                while !line.eat("]") {
                    let case = self.operand(line)?;
                    let hit = self.out.compute(Operation::Equal, &[value, case]);
                    self.edge_if(hit, line)?;
                }
                self.edge(&mut default)?;
            }
        }
        Ok(())
    }

    /// Returns from the function.
    pub(super) fn give(&mut self, values: &[Operand]) -> Understood<()> {
        if !values.iter().map(|&value| self.out.kind(value)).eq(self
            .frame
            .results
            .iter()
            .map(|&result| self.out.kind(result)))
        {
            return Err("a result of the wrong type".into());
        }
        self.frame
            .results
            .iter()
            .zip(values)
            .for_each(|(&result, &value)| self.out.copy(result, value));
        self.out.jump(self.frame.exit.expect("a procedure"));
        Ok(())
    }

    pub(super) fn pointer(&mut self, line: &mut Line<'a>) -> Understood<Operand> {
        self.operand(line).and_then(|value| {
            (self.out.kind(value) == Kind::Pointer)
                .then_some(value)
                .ok_or("an address that is no pointer".into())
        })
    }

    /// What memory holds for a `kind`: whole bytes.
    fn stored(kind: Kind) -> Kind {
        if let Kind::Int { .. } = kind {
            Kind::unsigned(kind.bits().next_multiple_of(8))
        } else {
            kind
        }
    }

    fn memory(
        &mut self,
        operator: &str,
        name: Option<&str>,
        line: &mut Line<'a>,
    ) -> Understood<Vec<Operand>> {
        if let "atomicrmw" | "cmpxchg" = operator {
            return self.atomic(operator, line);
        }
        let of_type = line.read_type(self.module)?;
        if operator == "alloca" {
            if self.frame.labels.len() > 1 || line.eat(",") && line.peek() != "align" {
                return Err("a variable whose size is not fixed".into());
            }
            let (size, name) = (
                self.out.constant(Kind::SIZE, of_type.layout().0.into()),
                name.map(bare).filter(|name| name.starts_with(char::is_alphabetic)),
            );
            let name = name.map(|name| self.out.text(name));
            return Ok(vec![self.out.allocate(size, Region::Scope, false, name)]);
        }
        let (given, (), whole) = (
            (operator == "store").then(|| self.values(line, &of_type)).transpose()?,
            line.expect(",")?,
            self.pointer(line)?,
        );
        let mut loaded = Vec::new();
        for (position, ((offset, _), kind)) in
            of_type.scalars()?.into_iter().zip(self.kinds(&of_type)?).enumerate()
        {
            let address = self.out.offset(whole, offset);
            match &given {
                Some(values) => {
                    let value = self.out.convert(values[position], Self::stored(kind));
                    self.out.store(address, value, None);
                }
                None => {
                    let value = self.out.load(Self::stored(kind), address, None);
                    loaded.push(self.out.compute(Operation::Convert(kind), &[value]));
                }
            }
        }
        Ok(loaded)
    }

    /// With one thread, an atomic operation is a plain one.
    fn atomic(&mut self, operator: &str, line: &mut Line<'a>) -> Understood<Vec<Operand>> {
        line.eat("volatile");
        let (change, address, (), operand) =
            (line.peek(), self.pointer(line)?, line.expect(",")?, self.operand(line)?);
        let mut results = vec![self.out.load(self.out.kind(operand), address, None)];
        let new = match change {
            _ if operator == "cmpxchg" => {
                let ((), new) = (line.expect(",")?, self.operand(line)?);
                results.push(self.out.compute(Operation::Equal, &[results[0], operand]));
                self.out.select(results[1], new, results[0])
            }
            "xchg" => operand,
            _ => self.binary(change, results[0], operand)?,
        };
        self.out.store(address, new, None);
        Ok(results)
    }

    fn aggregate(&mut self, operator: &str, line: &mut Line<'a>) -> Understood<Vec<Operand>> {
        let (mut of_type, mut values) = self.typed(line)?;
        let (inserted, mut first) = (
            (operator == "insertvalue")
                .then(|| line.expect(",").and_then(|()| self.typed(line)))
                .transpose()?,
            0,
        );
        while line.eat(",") && !line.peek().starts_with('!') {
            let position = line
                .number()
                .ok()
                .filter(|&position| Some(position) < of_type.count())
                .ok_or("a member that does not exist")?;
            for earlier in 0..position {
                first += of_type.member(earlier)?.1.scalars()?.len();
            }
            of_type = of_type.member(position)?.1.clone();
        }
        let span = first..first + of_type.scalars()?.len();
        match inserted {
            Some((_, part)) => drop(values.splice(span, part)),
            None => values = values[span].to_vec(),
        }
        Ok(values)
    }

    pub(super) fn cast(&mut self, operator: &str, line: &mut Line<'a>) -> Understood<Operand> {
        let (value, (), to) =
            (self.operand(line)?, line.expect("to")?, line.read_type(self.module)?);
        let (from, &[kind]) = (self.out.kind(value), &self.kinds(&to)?[..]) else {
            return Err("a cast to an aggregate".into());
        };
        let value = if let "sext" | "sitofp" = operator { self.signed(value) } else { value };
        Ok(match (operator, from, kind) {
            ("bitcast", Kind::Real(_), _) | ("bitcast", _, Kind::Real(_)) => {
                return Err("the bits of a float, which a real does not have".into());
            }
            ("bitcast", ..) => self.out.compute(Operation::Reinterpret(kind), &[value]),
            ("ptrtoint" | "inttoptr", ..) => self.out.convert(value, kind),
            ("fptosi", ..) => {
                let whole = self.out.convert(value, Kind::signed(kind.bits()));
                self.unsigned(whole)
            }
            _ => self.out.compute(Operation::Convert(kind), &[value]),
        })
    }

    /// Two values that are addresses or zero, as pointers. Those need no layout of memory.
    fn as_pointers(&mut self, sides: [Operand; 2]) -> Option<[Operand; 2]> {
        let [left, right] = sides.map(|side| {
            self.frame.addresses.get(&side).copied().or_else(|| {
                (self.out.code.constant(side) == Some(0))
                    .then(|| self.out.constant(Kind::Pointer, 0))
            })
        });
        Some([left?, right?])
    }

    fn comparison(&mut self, line: &mut Line<'a>) -> Understood<Operand> {
        line.eat("samesign");
        let (predicate, of_type) = (line.take(), line.read_type(self.module)?);
        let (left, ()) = (self.scalar(line, &of_type)?, line.expect(",")?);
        let (is_float, relation) = (
            matches!(of_type, Type::Float(_)),
            predicate.get(predicate.len().saturating_sub(2)..).unwrap_or(""),
        );
        if self.target.reals.is_some() && line.peek() == "0x7FF0000000000000" {
            return Ok(self
                .out
                .constant(Kind::BOOL, matches!(relation, "lt" | "le" | "ne").into()));
        }
        let mut sides = [left, self.scalar(line, &of_type)?];
        if let "eq" | "ne" = predicate {
            sides = self.as_pointers(sides).unwrap_or(sides);
        } else if predicate.starts_with('s') {
            sides = sides.map(|side| self.signed(side));
        } else if self.out.kind(left) == Kind::BOOL {
            sides = sides.map(|side| self.out.convert(side, Kind::BYTE));
        }
        // Of floats, "unordered or less" is "not greater or equal", and so on.
        let (negated, [left, right]) = (is_float && predicate.starts_with('u'), sides);
        let mut compare = |operation, left, right| self.out.compute(operation, &[left, right]);
        let truth = match (relation, negated) {
            ("eq", false) | ("ne", true) => compare(Operation::Equal, left, right),
            ("ne", false) if !is_float => compare(Operation::NotEqual, left, right),
            ("lt", false) | ("ge", true) => compare(Operation::Less, left, right),
            ("le", false) | ("gt", true) => compare(Operation::LessEqual, left, right),
            ("gt", false) | ("le", true) => compare(Operation::Less, right, left),
            ("ge", false) | ("lt", true) => compare(Operation::LessEqual, right, left),
            ("ne" | "eq" | "rd" | "no", _) => {
                let parts = [
                    compare(
                        if let "rd" | "no" = relation {
                            Operation::LessEqual
                        } else {
                            Operation::Less
                        },
                        left,
                        right,
                    ),
                    compare(Operation::Less, right, left),
                ];
                compare(Operation::Or, parts[0], parts[1])
            }
            _ => return Err(format!("the comparison `{predicate}`")),
        };
        Ok(if negated { self.out.not(truth) } else { truth })
    }

    fn arithmetic(&mut self, operator: &str, line: &mut Line<'a>) -> Understood<Operand> {
        let mut read = || {
            let of_type = line.read_type(self.module)?;
            Ok::<_, String>((
                self.scalar(line, &of_type)?,
                line.expect(",")?,
                self.scalar(line, &of_type)?,
            ))
        };
        let (left, (), right) =
            read().map_err(|what| format!("the instruction `{operator}` with {what}"))?;
        match self.as_pointers([left, right]).filter(|_| {
            operator == "sub"
                && [left, right].iter().all(|&side| self.out.code.constant(side).is_none())
        }) {
            Some(pointers) => {
                let distance = self.out.compute(Operation::Difference, &pointers);
                Ok(self.unsigned(distance))
            }
            None => self.binary(operator, left, right),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: &str,
        left: Operand,
        mut right: Operand,
    ) -> Understood<Operand> {
        let kind = self.out.kind(left);
        let operation = match (operator, kind) {
            ("add" | "sub", Kind::BOOL) | ("xor", Kind::Int { .. }) => Operation::Xor,
            ("mul", Kind::BOOL) | ("and", Kind::Int { .. }) => Operation::And,
            ("or", Kind::Int { .. }) => Operation::Or,
            (_, Kind::BOOL | Kind::Pointer) => {
                return Err(format!("the instruction `{operator}` on this type"));
            }
            ("add" | "fadd", _) => Operation::Add,
            ("sub" | "fsub", _) => Operation::Subtract,
            ("mul" | "fmul", _) => Operation::Multiply,
            ("udiv" | "sdiv" | "fdiv", _) => Operation::Divide,
            ("urem" | "srem", Kind::Int { .. }) => Operation::Remainder,
            ("frem", Kind::Float(_)) => return Ok(self.out.truncating_remainder(left, right)),
            ("shl" | "lshr" | "ashr", Kind::Int { .. }) => {
                // Optimised code computes shifts that are too far, and then drops them.
                right = self.out.with_constant(Operation::Remainder, right, kind.bits().into());
                if operator == "shl" { Operation::ShiftLeft } else { Operation::ShiftRight }
            }
            _ => return Err(format!("the instruction `{operator}`")),
        };
        let sides = [left, right].map(|side| {
            if let "sdiv" | "srem" | "ashr" = operator { self.signed(side) } else { side }
        });
        let result = self.out.compute(operation, &sides);
        Ok(self.unsigned(result))
    }
}
