//! A procedure as an entry that other code calls.

use super::Lowering;
use super::call::Given;
use super::value::Value;
use crate::script::Script;
use crate::tree::{Entity, Holding, ProcedureId, Program, Type, VariableId};
use quod_base::Diagnostic;
use quod_code::Instruction;
use quod_lower::{Callable, Port, Role};

fn port(program: &Program, variable: VariableId, is_result: bool) -> Option<Port> {
    let (Entity { name, of_type, bounds, holding, .. }, usage) =
        (&program.variable(variable).entity, program.variable(variable).usage);
    let count = program.variable(variable).entity.count();
    let fits = match holding {
        Holding::Direct => count.is_some() || !is_result,
        Holding::AssumedShape => bounds.len() == 1,
        Holding::Allocatable | Holding::Pointer => false,
    };
    let role = match (is_result, usage.only_in, usage.only_out) {
        (true, ..) => Role::Result,
        (_, true, _) => Role::In,
        (.., true) => Role::Out,
        _ => Role::InOut,
    };
    let kind = of_type.kind().filter(|_| fits && *of_type != Type::Procedure)?;
    Some(Port { name: name.clone(), kind, size: program.size_of(*of_type), count, role })
}

pub(crate) fn callable(
    program: &Program,
    script: &Script,
    entry: ProcedureId,
) -> Result<Callable, Diagnostic> {
    let (mut this, own) = (Lowering::new(program, script), &program.procedures[entry.0]);
    let variables: Vec<VariableId> = own.result.iter().chain(&own.dummies).copied().collect();
    let one = |&variable: &VariableId| {
        let entity = &program.variable(variable).entity;
        let why = || {
            format!("`{}` is neither a number nor an array of them with a fixed size", entity.name)
        };
        port(program, variable, own.result == Some(variable))
            .ok_or_else(|| script.error(entity.span, why()))
    };
    let ports: Vec<Port> = variables.iter().map(one).collect::<Result<_, _>>()?;
    let [setup, procedure] = [(); 2].map(|()| this.out.declare("the start", true));
    this.statements(&program.initializers);
    this.out.emit(Instruction::Return(None));
    this.out.finish(setup, 0);

    this.frame = Default::default();
    this.at(own.span);
    let (mut views, one) = (Vec::new(), this.offset(1));
    for (&variable, [address, count]) in variables.iter().zip(this.out.ports(ports.len())) {
        let entity = &program.variable(variable).entity;
        let (size, bounds) = (
            this.size_of(entity.of_type),
            Vec::from_iter(entity.bounds.first().map(|_| (one, Some(count)))),
        );
        views.push((this.packed(address, size, &bounds, Default::default()), entity));
    }
    let result = own.result.map(|_| views.remove(0));
    let given =
        |(view, entity): (_, &Entity)| Some(Given::Computed(Value::Stored(view), entity.of_type));
    let arguments: Vec<_> = views.into_iter().map(given).collect();
    let descriptor = result.as_ref().and_then(|result| this.room_for(result.1));
    match (this.invoke(entry, &arguments, descriptor), descriptor, result) {
        (Some(value), _, Some((view, entity))) => {
            this.store(&Value::Stored(view), &Value::Number(value), entity.of_type)
        }
        (_, Some(descriptor), Some((view, entity))) => {
            let (made, size) =
                (this.fetch(descriptor, entity, entity.span), this.total_size(&view));
            this.out.copy_block(
                view.base,
                made.base,
                size,
                entity.of_type.parameter().min(8).into(),
            );
        }
        _ => {}
    }
    this.out.emit(Instruction::Return(None));
    this.out.finish(procedure, 2 * ports.len());
    Ok(Callable { code: this.finish(), procedure, ports, place: script.place(own.span) })
}
