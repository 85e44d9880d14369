//! A function as an entry that other code calls.

use super::Lowering;
use super::storage::Location;
use crate::types::Type;
use quod_code::{Instruction, Place};
use quod_lower::{Port, Role};

impl Lowering<'_> {
    fn port(&self, name: &str, of_type: Type, role: Role) -> Result<Port, String> {
        let types = &self.unit.types;
        let (element, count, role) = match types.target(of_type).filter(|_| role == Role::In) {
            Some(element) => (element, None, Role::InOut),
            None => (of_type, Some(1), role),
        };
        // x87's floats lie in memory in a form of their own.
        match self.kind(element).filter(|kind| types.is_arithmetic(element) && kind.bits() != 79) {
            Some(kind) => {
                Ok(Port { name: name.into(), kind, size: self.out.code.size_of(kind), count, role })
            }
            None => Err(format!(
                "`{name}` of `{}` is neither a number nor an array of them",
                self.settings.entry
            )),
        }
    }

    /// Builds the body of a [`quod_lower::Callable::procedure`] that calls the entry.
    pub(super) fn enter_function(&mut self) -> Result<(Vec<Port>, Place), String> {
        let (unit, name) = (self.unit, &self.settings.entry);
        let entry = self.named(name).ok_or_else(|| format!("there is no function `{name}`"))?;
        let own = &unit.functions[entry.0];
        let (body, result) = (
            own.body.as_ref().expect("a body"),
            unit.types.signature(own.of_type).expect("a function").result,
        );
        let parameters = || body.parameters.iter().map(|parameter| &unit.variables[parameter.0]);
        let ports =
            (result != Type::VOID).then(|| self.port("result", result, Role::Result)).into_iter();
        let ports =
            ports.chain(parameters().map(|own| self.port(&own.name, own.of_type, Role::In)));
        let ports = ports.collect::<Result<Vec<Port>, _>>()?;
        let registers = self.out.ports(ports.len());
        self.at(parameters().next().map_or(body.end, |first| first.at));
        let mut arguments = Vec::new();
        for (own, &[address, _]) in
            parameters().zip(&registers[usize::from(result != Type::VOID)..])
        {
            let is_number = unit.types.is_arithmetic(own.of_type);
            let value = if is_number {
                self.read(Location::Memory(address, None), own.of_type, None)
            } else {
                address
            };
            arguments.push((value, own.of_type));
        }
        let (place, value) = (self.out.place, self.call_function(entry, &arguments, None, result));
        if result != Type::VOID {
            self.write(Location::Memory(registers[0][0], None), result, value, None);
        }
        self.out.emit(Instruction::Return(None));
        Ok((ports, place))
    }
}
