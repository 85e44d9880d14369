//! Calls. A record is passed as its address and copied by the callee; the address for a record that
//! is returned comes first; variable arguments lie in an object whose address comes last.

use super::storage::Location;
use super::{Lowering, Owed};
use crate::parse::ARGUMENT_SLOT;
use crate::syntax::{Expression, Form, FunctionId, VariableId};
use crate::types::Type;
use quod_code::{Fault, Instruction, Kind, Operand, Operation, Region};

pub(super) type Argument = (Operand, Type);

impl<'a> Lowering<'a> {
    pub(super) fn function_pointer(&mut self, function: FunctionId) -> Operand {
        self.pointers.address(&mut self.out, function, &self.unit.functions[function.0].name)
    }

    pub(super) fn call(
        &mut self,
        whole: &'a Expression,
        callee: &'a Expression,
        given: &'a [Expression],
        result: Option<VariableId>,
    ) -> Operand {
        let direct = match &callee.form {
            Form::Address(inner) if let Form::Function(function) = inner.form => Ok(function),
            _ => Err(self.value(callee)),
        };
        // From right to left, as gcc does, so that a harness gives inputs in the same order.
        let mut arguments: Vec<Argument> =
            given.iter().rev().map(|argument| (self.value(argument), argument.of_type)).collect();
        arguments.reverse();
        let record = result.map(|variable| {
            let location = self.location(variable);
            self.read(location, whole.of_type, None)
        });
        self.at(whole.at);
        let pointer = match direct {
            Ok(function) => {
                let streamed = self.stream(function, given, &arguments, whole.of_type);
                return streamed.unwrap_or_else(|| {
                    self.call_function(function, &arguments, record, whole.of_type)
                });
            }
            Err(pointer) => pointer,
        };
        let key = (arguments.iter().map(|argument| argument.1).collect(), whole.of_type);
        let dispatcher = self.pointers.dispatcher(&mut self.out, key);
        let values: Vec<Operand> = [pointer]
            .into_iter()
            .chain(record)
            .chain(arguments.iter().map(|argument| argument.0))
            .collect();
        let value = self.out.call(dispatcher, &values, self.kind(whole.of_type));
        self.follow_long_jump();
        record.or(value).unwrap_or(pointer)
    }

    /// Calls a function that only the library defines.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: Type,
    ) -> Operand {
        self.call_function(
            self.named(name).expect("a function of the library"),
            arguments,
            None,
            result,
        )
    }

    /// Calls `function` as one that gives a `result`, whatever its definition says.
    pub(super) fn call_function(
        &mut self,
        function: FunctionId,
        arguments: &[Argument],
        record: Option<Operand>,
        result: Type,
    ) -> Operand {
        let (unit, own) = (self.unit, &self.unit.functions[function.0]);
        if own.name == self.settings.error_function {
            let cause = self.out.text(&format!("`{}` is called", own.name));
            self.out.emit_with(Instruction::Fail(Fault::ErrorCall), Some(cause));
        }
        let Some(body) = &own.body else {
            let value = self.intrinsic(own, arguments, result);
            return self.as_result(value, result);
        };
        let signature = unit.types.signature(own.of_type).expect("a function");
        let parameters: Vec<Option<Kind>> = body
            .parameters
            .iter()
            .map(|parameter| self.kind(unit.variables[parameter.0].of_type))
            .collect();
        let fits =
            |(kind, argument): (&Option<Kind>, &Argument)| match (kind, self.kind(argument.1)) {
                (Some(Kind::Float(_)), Some(Kind::Pointer))
                | (Some(Kind::Pointer), Some(Kind::Float(_))) => false,
                (kind, given) => kind.is_some() == given.is_some(),
            };
        if parameters.len() > arguments.len()
            || !parameters.iter().zip(arguments).all(fits)
            || record.is_some() != unit.types.record(signature.result).is_some()
        {
            self.out.abort(
                Fault::Undefined,
                &format!("`{}` is called as a function of another type", own.name),
            );
            return self.nothing(result);
        }
        let mut values = Vec::from_iter(record);
        values.extend(
            parameters.iter().zip(arguments).map(|(kind, &(value, _))| {
                kind.map_or(value, |kind| self.out.convert(value, kind))
            }),
        );
        let rest = signature.variadic.then(|| self.pack(&arguments[parameters.len()..]));
        values.extend(rest);
        let (procedure, gives) = (
            self.procedure_of(function),
            self.kind(signature.result).filter(|_| result != Type::VOID),
        );
        let is_atomic = own
            .name
            .strip_prefix("__VERIFIER_atomic_")
            .is_some_and(|rest| !matches!(rest, "begin" | "end"));
        let value = self.atomically(is_atomic, |this| this.out.call(procedure, &values, gives));
        rest.into_iter().for_each(|address| {
            self.out.emit(Instruction::Release { address, region: Region::Scope })
        });
        self.follow_long_jump();
        record.unwrap_or_else(|| self.as_result(value, result))
    }

    pub(super) fn procedure_of(&mut self, function: FunctionId) -> u32 {
        let own = &self.unit.functions[function.0];
        *self.procedures.entry(function).or_insert_with(|| {
            let procedure =
                self.out.declare(&own.name, own.body.as_ref().is_some_and(|body| body.in_library));
            self.owed.push((procedure, Owed::Function(function)));
            procedure
        })
    }

    fn as_result(&mut self, value: Option<Operand>, result: Type) -> Operand {
        match (value, self.kind(result)) {
            (Some(value), Some(kind)) => self.out.convert(value, kind),
            (None, Some(kind)) => self.out.havoc(kind, quod_code::Origin::Indeterminate),
            (_, None) => self.nothing(result),
        }
    }

    fn pack(&mut self, arguments: &[Argument]) -> Operand {
        let slot = |argument: &Argument| {
            self.unit.types.size(argument.1).unwrap_or(0).next_multiple_of(ARGUMENT_SLOT)
        };
        let slots: Vec<u64> = arguments.iter().map(slot).collect();
        let (size, name) = (
            self.out.constant(Kind::SIZE, slots.iter().sum::<u64>().into()),
            self.out.text("the variable arguments"),
        );
        let (pack, mut offset) = (self.out.allocate(size, Region::Scope, false, Some(name)), 0);
        for (&(value, of_type), slot) in arguments.iter().zip(slots) {
            let address = self.out.offset(pack, offset);
            self.write(Location::Memory(address, None), of_type, value, None);
            offset += slot;
        }
        pack
    }

    /// Builds the procedure that compares a pointer with the address of each function.
    pub(super) fn dispatcher(&mut self, number: u32, types: &[Type], result: Type) {
        self.procedure(number, |this| {
            let pointer = this.out.local(Kind::Pointer, None);
            let record =
                this.unit.types.record(result).map(|_| this.out.local(Kind::Pointer, None));
            let parameter = |&of_type: &Type| {
                (this.out.local(this.kind(of_type).unwrap_or(Kind::Pointer), None), of_type)
            };
            let arguments: Vec<Argument> = types.iter().map(parameter).collect();
            this.frame.result = this.kind(result).map(|kind| this.out.local(kind, None));
            for (function, address) in this.pointers.targets() {
                let (kept, hit) = (
                    this.out.temporaries(),
                    this.out.compute(Operation::Equal, &[pointer, address]),
                );
                this.when(hit, None, |this| {
                    let own = &this.unit.functions[function.0];
                    // Threads often start in functions without a parameter.
                    let is_start = this.has_threads
                        && types == [Type::VOID_POINTER]
                        && result == Type::VOID_POINTER;
                    if own.body.as_ref().is_some_and(|body| body.parameters.len() < arguments.len())
                        && !is_start
                        && !this
                            .unit
                            .types
                            .signature(own.of_type)
                            .is_some_and(|signature| signature.variadic)
                    {
                        return this.out.abort(
                            Fault::Undefined,
                            &format!("`{}` is called as a function of another type", own.name),
                        );
                    }
                    let value = this.call_function(function, &arguments, record, result);
                    this.frame.result.into_iter().for_each(|result| this.out.copy(result, value));
                    this.out.jump(this.frame.exit.expect("a procedure"));
                });
                this.out.free(kept);
            }
            this.out.abort(Fault::InvalidAccess, "a pointer is called that points to no function");
            1 + usize::from(record.is_some()) + arguments.len()
        });
    }
}
