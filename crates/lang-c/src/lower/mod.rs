//! From the checked program to code. Only what the entry can reach is lowered.

mod call;
mod callable;
mod expression;
mod intrinsic;
mod statement;
mod storage;
mod stream;
mod thread;

use crate::lexer::Tokens;
use crate::syntax::{Body, Expression, FunctionId, LabelId, ScopeId, Unit, VariableId};
use crate::types::Type;
use crate::{Program, Settings};
use quod_base::Map;
use quod_code::{Ending, Fault, Instruction, Kind, Operand, Origin, Place, Region};
use quod_lower::{Builder, Callable, FunctionPointers, Label, Port};
use storage::Location;

/// The ports of a function, and where it starts.
type Interface = (Vec<Port>, Place);

/// A procedure that has a number and no body yet.
enum Owed {
    Function(FunctionId),
    Initializer(VariableId),
}

/// The function that is being lowered.
#[derive(Default)]
struct Frame<'a> {
    body: Option<&'a Body>,
    scope: Option<ScopeId>,
    labels: Map<LabelId, Label>,
    exit: Option<Label>,
    /// The register for the result, or the address for a record.
    result: Option<Operand>,
    /// The address of the variable arguments.
    rest: Option<Operand>,
    /// What the targets of the enclosing compound assignments held.
    current: Vec<Operand>,
    /// An operand that has been evaluated ahead of its turn.
    early: Option<(&'a Expression, Operand)>,
}

struct Lowering<'a> {
    unit: &'a Unit,
    tokens: &'a Tokens<'a>,
    settings: &'a Settings,
    out: Builder,
    frame: Frame<'a>,
    locations: Map<VariableId, Location>,
    literals: Map<&'a [u8], Operand>,
    procedures: Map<FunctionId, u32>,
    /// A signature is the types of the arguments and of the result.
    pointers: FunctionPointers<FunctionId, (Vec<Type>, Type)>,
    owed: Vec<(u32, Owed)>,
    /// Each with whether every thread runs it.
    initializers: Vec<(u32, bool)>,
    has_threads: bool,
    /// The procedure that sets up the thread-local variables.
    thread_locals: u32,
    /// During a `longjmp`: the mark of its `setjmp`, and its value.
    long_jump: Option<(Operand, Operand)>,
}

pub(crate) fn lower(
    unit: &Unit,
    tokens: &Tokens<'_>,
    settings: &Settings,
) -> Result<Program, String> {
    build(unit, tokens, settings, false).map(|built| built.0)
}

/// Makes the entry a function that other code can call.
pub(crate) fn lower_function(
    unit: &Unit,
    tokens: &Tokens<'_>,
    settings: &Settings,
) -> Result<Callable, String> {
    let (Program { code, .. }, procedure, (ports, place)) = build(unit, tokens, settings, true)?;
    Ok(Callable { code, procedure, ports, place })
}

/// The program, the procedure that calls its entry and, if that `is_called`, its ports and its place.
fn build(
    unit: &Unit,
    tokens: &Tokens<'_>,
    settings: &Settings,
    is_called: bool,
) -> Result<(Program, u32, Interface), String> {
    let mut out = Builder::new(unit.types.pointer_size);
    let (start, entered) = (out.declare("the start", true), out.declare("the start", true));
    let thread_locals = out.declare("the start of a thread", true);
    let jumps = unit
        .functions
        .iter()
        .flat_map(|function| &function.body)
        .any(|body| !body.resumptions.is_empty());
    let long_jump =
        jumps.then(|| (out.global(Kind::Pointer, None), out.global(Kind::signed(32), None)));
    let mut lowering = Lowering {
        unit,
        tokens,
        settings,
        out,
        frame: Frame::default(),
        locations: Map::default(),
        literals: Map::default(),
        procedures: Map::default(),
        pointers: FunctionPointers::default(),
        owed: Vec::new(),
        initializers: Vec::new(),
        has_threads: settings.has_threads
            || unit.uses("pthread_create") + unit.uses("thrd_create") > 0,
        thread_locals,
        long_jump,
    };
    let interface = match is_called {
        true => lowering.enter_function()?,
        false => lowering.enter_program().map(|()| Default::default())?,
    };
    lowering.out.finish(entered, 2 * interface.0.len());
    loop {
        while let Some((procedure, owed)) = lowering.owed.pop() {
            match owed {
                Owed::Function(function) => lowering.function(procedure, function),
                Owed::Initializer(variable) => lowering.static_initializer(procedure, variable),
            }
        }
        let Some(dispatchers) = lowering.pointers.outdated() else { break };
        for ((types, result), number) in dispatchers {
            lowering.dispatcher(number, &types, result);
        }
    }
    let (hooks, mut out) = (lowering.hooks(), lowering.out);
    let (own, shared): (Vec<(u32, bool)>, Vec<_>) =
        lowering.initializers.iter().partition(|own| own.1);
    own.into_iter().for_each(|own| _ = out.call(own.0, &[], None));
    out.emit(Instruction::Return(None));
    out.finish(thread_locals, 0);
    let all = shared.into_iter().map(|own| own.0).chain([thread_locals]);
    all.for_each(|procedure| _ = out.call(procedure, &[], None));
    match is_called {
        true => out.emit(Instruction::Return(None)),
        false => _ = out.call(entered, &[], None),
    }
    out.finish(start, 0);
    out.code.files = tokens.files.clone();
    Ok((Program { code: out.into_code(), hooks }, entered, interface))
}

impl<'a> Lowering<'a> {
    fn at(&mut self, token: u32) {
        self.out.place = self.tokens.list[token as usize].place;
    }

    fn kind(&self, of_type: Type) -> Option<Kind> {
        self.unit.types.kind(of_type)
    }

    fn named(&self, name: &str) -> Option<FunctionId> {
        self.unit
            .functions
            .iter()
            .position(|function| function.name == name && function.body.is_some())
            .map(FunctionId)
    }

    /// Ends the run here, for want of a model of `what`.
    fn unmodelled(&mut self, what: &str) {
        self.out.abort(Fault::Unmodelled, what);
    }

    fn enter_program(&mut self) -> Result<(), String> {
        let (unit, name) = (self.unit, &self.settings.entry);
        let entry = self.named(name).ok_or_else(|| {
            format!("there is no function `{name}`; name the one to start in with --entry")
        })?;
        let body = unit.functions[entry.0].body.as_ref().expect("a body");
        self.at(body.end);
        if unit.functions.iter().any(|function| function.is_destructor && function.body.is_some()) {
            self.unmodelled("the attribute `destructor`");
        }
        for constructor in
            (0..unit.functions.len()).filter(|&number| unit.functions[number].is_constructor)
        {
            self.call_function(FunctionId(constructor), &[], None, Type::VOID);
        }
        let is_parallel =
            unit.functions.iter().any(|own| own.uses > 0 && own.name.starts_with("MPI_"));
        let mut arguments: Vec<(Operand, Type)> = Vec::new();
        for (position, parameter) in body.parameters.iter().enumerate() {
            let variable = &unit.variables[parameter.0];
            self.at(variable.at);
            let value = match self.kind(variable.of_type) {
                Some(Kind::Pointer) if !variable.is_used => self.out.constant(Kind::Pointer, 0),
                Some(Kind::Pointer) if name == "main" && position == 1 && is_parallel => {
                    self.call_library("__quod_no_arguments", &[], Type::VOID_POINTER)
                }
                Some(kind @ Kind::Int { .. }) if name == "main" && is_parallel => {
                    self.out.constant(kind, 1)
                }
                Some(Kind::Pointer) if name == "main" && position == 1 => {
                    self.call_library("__quod_arguments", &arguments, Type::VOID_POINTER)
                }
                Some(Kind::Pointer) | None => {
                    return Err(format!(
                        "`{name}` takes `{}`, which is no number; start in a function that makes it and calls `{name}`",
                        variable.name
                    ));
                }
                Some(kind)
                    if name == "main"
                        && !variable.is_used
                        && body.parameters.iter().all(|other| !unit.variables[other.0].is_used) =>
                {
                    self.out.constant(kind, 1)
                }
                Some(kind) => {
                    let origin = Origin::Input(self.out.text(&variable.name));
                    let value = self.out.havoc(kind, origin);
                    if name == "main" {
                        self.assume_between(value, 1, i32::MAX - 1);
                    }
                    value
                }
            };
            arguments.push((value, variable.of_type));
        }
        self.at(body.end);
        self.call_function(entry, &arguments, None, Type::VOID);
        self.out.emit(Instruction::Stop(Ending::Exit));
        Ok(())
    }

    /// Builds a procedure. `body` adds its parameters and tells their number.
    fn procedure(&mut self, number: u32, body: impl FnOnce(&mut Self) -> usize) {
        let exit = self.out.label();
        self.frame = Frame { exit: Some(exit), ..Frame::default() };
        let parameters = body(self);
        self.out.bind(exit);
        self.out.emit(Instruction::Return(self.frame.result));
        self.out.finish(number, parameters);
    }

    fn function(&mut self, number: u32, function: FunctionId) {
        let (unit, own) = (self.unit, &self.unit.functions[function.0]);
        let (body, signature) = (
            own.body.as_ref().expect("a body"),
            unit.types.signature(own.of_type).expect("a function"),
        );
        self.procedure(number, |this| {
            let (returns_record, mut count) = (unit.types.record(signature.result).is_some(), 0);
            let mut parameter = |this: &mut Self, kind, name| {
                count += 1;
                this.out.local(kind, name)
            };
            this.frame.result = returns_record.then(|| parameter(this, Kind::Pointer, None));
            let mut given = Vec::new();
            for &variable in &body.parameters {
                let (own, in_register) =
                    (&unit.variables[variable.0], this.is_in_register(variable));
                let register = parameter(
                    this,
                    this.kind(own.of_type).unwrap_or(Kind::Pointer),
                    in_register.then_some(own.name.as_str()),
                );
                match in_register {
                    true => _ = this.locations.insert(variable, Location::Register(register)),
                    false => given.extend(own.is_used.then_some((variable, register))),
                }
            }
            this.frame.rest = signature.variadic.then(|| parameter(this, Kind::Pointer, None));
            this.frame.result = this
                .frame
                .result
                .or_else(|| Some(this.out.local(this.kind(signature.result)?, None)));
            this.frame.body = Some(body);
            this.at(body.parameters.first().map_or(body.end, |first| unit.variables[first.0].at));
            this.move_to(Some(body.scope));
            for (variable, register) in given {
                let location = this.location(variable);
                this.write(location, unit.variables[variable.0].of_type, register, None);
            }
            this.statements(&body.statements);
            this.at(body.end);
            if own.name == "main"
                && let Some(result) = this.frame.result
            {
                let zero = this.out.constant(this.out.kind(result), 0);
                this.out.copy(result, zero);
            } else if !returns_record {
                this.leave_result_open();
            }
            this.move_to(None);
            count
        });
    }

    fn leave_result_open(&mut self) {
        if let Some(target) = self.frame.result {
            self.out.emit(Instruction::Havoc { target, origin: Origin::Indeterminate });
        }
    }

    fn static_initializer(&mut self, number: u32, variable: VariableId) {
        let own = &self.unit.variables[variable.0];
        self.procedure(number, |this| {
            this.at(own.at);
            if let Location::Memory(address @ Operand::Global(_), _) = this.location(variable) {
                let size = this
                    .out
                    .constant(Kind::SIZE, this.unit.types.size(own.of_type).unwrap_or(0).into());
                let name = this.out.text(&own.name);
                let object = this.out.allocate(size, Region::Scope, own.is_defined, Some(name));
                this.out.assign(address, object);
            }
            match (&own.initializer, this.location(variable)) {
                (Some(parts), location) => this.set_parts(location, parts),
                (None, Location::Register(target)) if !own.is_defined => {
                    this.out.emit(Instruction::Havoc { target, origin: Origin::Indeterminate })
                }
                (None, _) => {}
            }
            0
        });
    }

    /// Adds instructions that a story of the run leaves out.
    fn silently(&mut self, add: impl FnOnce(&mut Self)) {
        let place = std::mem::take(&mut self.out.place);
        add(self);
        self.out.place = place;
    }
}
