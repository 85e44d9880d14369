//! Procedures and their calls. An argument is an address, followed by what its dummy assumes; see
//! [`crate::tree::Program::is_by_value`] for those that are not. A result that no register holds is an
//! object of the callee's, whose descriptor goes to an address that comes first.

use super::Lowering;
use super::array::Array;
use super::value::Value;
use super::view::View;
use crate::tree::{
    Bound, Callee, Entity, Expression, Form, Holding, Passed, ProcedureId, Range, Storage, Supply,
    Type, Variable, VariableId,
};
use quod_base::{Diagnostic, Map};
use quod_code::{Fault, Instruction, Kind, Operand, Operation};

/// An actual argument.
#[derive(Clone)]
pub(super) enum Given<'a> {
    Written(&'a Expression),
    Computed(Value<'a>, Type),
}

/// A temporary that stands in for elements that are not side by side.
struct Stand<'a> {
    is_used: Operand,
    copy: View<'a>,
    original: View<'a>,
    of_type: Type,
    writes_back: bool,
}

impl<'a> Lowering<'a> {
    pub(super) fn procedure_value(&mut self, procedure: ProcedureId) -> Operand {
        self.out.constant(Kind::Pointer, procedure.0 as u128 + 1)
    }

    pub(super) fn procedure_number(&mut self, procedure: ProcedureId) -> u32 {
        let own = &self.program.procedures[procedure.0];
        own.host.into_iter().for_each(|host| _ = self.procedure_number(host));
        *self.procedures.entry(procedure).or_insert_with(|| {
            self.owed.insert(procedure.0);
            self.out.declare(&own.name, own.is_hidden)
        })
    }

    fn result_of(&self, procedure: ProcedureId) -> Option<&'a Entity> {
        let program = self.program;
        program.procedures[procedure.0].result.map(|result| &program.variable(result).entity)
    }

    pub(super) fn procedure(&mut self, id: ProcedureId) {
        let (program, own) = (self.program, &self.program.procedures[id.0]);
        let result = self.result_of(id);
        let descriptor =
            result.filter(|own| own.kind().is_none()).map(|_| self.out.local(Kind::Pointer, None));
        let mut parameters: Map<VariableId, Vec<Operand>> = Map::default();
        for &dummy in &own.dummies {
            let entity = &program.variable(dummy).entity;
            let registers = match entity.kind().filter(|_| program.is_by_value(own, dummy)) {
                Some(kind) => {
                    vec![self.out.local(kind, (kind != Kind::Pointer).then_some(&entity.name))]
                }
                None => self
                    .passed_kinds(dummy)
                    .into_iter()
                    .map(|kind| {
                        self.out.local(kind, (kind == Kind::Pointer).then_some(&entity.name))
                    })
                    .collect(),
            };
            parameters.insert(dummy, registers);
        }
        let count =
            parameters.values().map(Vec::len).sum::<usize>() + usize::from(descriptor.is_some());
        let (exit, mut made) = (self.out.label(), Vec::new());
        self.frame.exit = Some(exit);
        for &variable in &own.variables {
            let Variable { entity, storage, usage, .. } = program.variable(variable);
            self.at(entity.span);
            self.briefly(|this| match (storage, parameters.get(&variable)) {
                (_, Some(registers)) if !program.is_by_value(own, variable) => {
                    this.receive(variable, registers)
                }
                (_, Some(registers))
                    if this.register_kind(variable).is_some() && !usage.is_captured =>
                {
                    this.homes.insert(variable, Value::Number(registers[0]));
                }
                (Storage::Local | Storage::Dummy, given) => {
                    let home = this.create(variable);
                    given.inspect(|own| this.store(&home, &Value::Number(own[0]), entity.of_type));
                    made.push(variable);
                }
                _ => {}
            });
        }
        self.statements(&own.body);
        self.at(own.end);
        self.out.bind(exit);
        let value = own.result.zip(result).and_then(|(variable, entity)| {
            let (home, Some(descriptor)) = (self.home(variable), descriptor) else {
                let home = self.home(variable);
                let value = self.load(&home, entity.of_type);
                return Some(self.out.keep(value));
            };
            let mut view = self.stored(&home, entity.of_type);
            if entity.is_indirect() {
                let slot = view;
                view = self.fetch(slot.base, entity, entity.span);
                self.release(&slot, Type::None);
            }
            self.describe(descriptor, &view);
            made.retain(|&own| own != variable);
            None
        });
        if own.is_main {
            self.out.emit(Instruction::Stop(quod_code::Ending::Exit));
        }
        made.into_iter().rev().for_each(|variable| self.briefly(|this| this.destroy(variable)));
        self.out.place = Default::default();
        std::mem::take(&mut self.frame.saved)
            .into_iter()
            .for_each(|(global, old)| self.out.copy(global, old));
        self.at(own.end);
        self.out.emit(Instruction::Return(value));
        for (label, target) in std::mem::take(&mut self.frame.labels) {
            if !self.frame.bound.contains(&label) {
                self.out.bind(target);
                self.fail(Fault::Unmodelled, "a jump into a construct");
            }
        }
        self.out.finish(self.procedures[&id], count);
    }

    /// Makes a dummy argument of the parameters that come for it.
    fn receive(&mut self, dummy: VariableId, parameters: &[Operand]) {
        let (Variable { entity, usage, .. }, mut rest) =
            (self.program.variable(dummy), parameters.iter());
        let view = self.received(dummy, &mut |_, _| *rest.next().expect("a parameter"));
        let view = self.settle_in(dummy, view);
        let is_reset =
            matches!(entity.of_type, Type::Record(own) if self.program.records[own].has_defaults);
        if usage.only_out
            && (entity.holding == Holding::Allocatable || is_reset && !entity.is_indirect())
        {
            let is_present = self.out.convert(view.base, Kind::BOOL);
            self.when(is_present, |this| match entity.holding {
                Holding::Allocatable => this.clear(view.base, entity),
                _ => {
                    this.dispose(&view, entity.of_type);
                    this.initialize(&view, entity.of_type);
                }
            });
        }
    }

    /// Calls the entry, with any values for its arguments.
    pub(super) fn enter(&mut self, entry: ProcedureId) -> Result<(), Diagnostic> {
        let (own, mut given) = (&self.program.procedures[entry.0], Map::default());
        for &dummy in own.variables.iter().filter(|variable| own.dummies.contains(variable)) {
            let Variable { entity, usage, .. } = self.program.variable(dummy);
            let is_open =
                entity.bounds.iter().any(|own| own.upper.is_none()) || entity.is_indirect();
            let is_plain =
                entity.of_type.is_numeric() || matches!(entity.of_type, Type::Logical(_));
            if is_open
                || !is_plain && (entity.length.is_none() || entity.of_type != Type::Character)
            {
                let why = format!(
                    "quod cannot make up `{}`; start in a procedure that makes it and calls `{}`",
                    entity.name, own.name
                );
                return Err(self.script.error(entity.span, why));
            }
            self.at(entity.span);
            let home = self.create(dummy);
            if !usage.only_out {
                self.input(
                    &home,
                    entity.of_type,
                    &Supply { name: entity.name.clone(), range: Range::Any },
                );
            }
            let is_shared =
                !self.program.is_by_value(own, dummy) && matches!(home, Value::Number(_));
            let passed =
                if is_shared { Value::Stored(self.copied(&home, entity.of_type)) } else { home };
            given.insert(dummy, Some(Given::Computed(passed, entity.of_type)));
        }
        self.at(own.span);
        let arguments: Vec<_> = own.dummies.iter().map(|dummy| given[dummy].clone()).collect();
        let descriptor = self.result_of(entry).and_then(|result| self.room_for(result));
        self.invoke(entry, &arguments, descriptor);
        Ok(())
    }

    /// The address for the descriptor of a result, if it has one.
    pub(super) fn room_for(&mut self, result: &Entity) -> Option<Operand> {
        let size = self.offset(result.descriptor_size());
        result.kind().is_none().then(|| self.temporary(Type::None, size, &[]).base)
    }

    /// `elements` take the place of the arguments of an elemental call.
    pub(super) fn call(
        &mut self,
        whole: &'a Expression,
        elements: Option<Vec<Option<Value<'a>>>>,
    ) -> Value<'a> {
        let Form::Call(callee, arguments) = &whole.form else { unreachable!("a call") };
        let given = |(position, own): (usize, &'a Option<Expression>)| match &elements {
            Some(elements) => {
                Some(Given::Computed(elements[position].clone()?, own.as_ref()?.of_type))
            }
            None => own.as_ref().map(Given::Written),
        };
        let arguments: Vec<Option<Given<'a>>> = arguments.iter().enumerate().map(given).collect();
        let declared =
            if let Callee::Direct(callee) = callee { self.result_of(*callee) } else { None };
        let result = declared.cloned().unwrap_or_else(|| Entity {
            name: String::new(),
            span: whole.span,
            of_type: whole.of_type,
            length: None,
            bounds: vec![Bound::default(); if elements.is_some() { 0 } else { whole.rank }],
            holding: Holding::Direct,
        });
        let descriptor = (whole.of_type != Type::None).then(|| self.room_for(&result)).flatten();
        let value = self.from(whole.span, |this| match callee {
            _ if this.is_folding => result.kind().map(|kind| this.out.temporary(kind)),
            Callee::Direct(callee) => this.invoke(*callee, &arguments, descriptor),
            Callee::Indirect(callee) => this.dispatch(callee, &arguments, descriptor, &result),
        });
        let Some(descriptor) = descriptor else {
            return value.map(Value::Number).unwrap_or_else(|| self.nothing(whole.of_type));
        };
        let mut view = self.fetch(descriptor, &result, whole.span);
        if result.holding != Holding::Pointer {
            if let Some(dimensions) = result.dimensions() {
                let bounds: Vec<_> = dimensions
                    .iter()
                    .map(|own| (self.offset(1), Some(self.offset(own.1))))
                    .collect();
                view = self.packed(view.base, view.size, &bounds, view.span);
            }
            self.rebase(&mut view);
            self.frame.pending.push((view.clone(), whole.of_type));
        }
        Value::Stored(view)
    }

    /// Calls whichever procedure `callee` stands for.
    fn dispatch(
        &mut self,
        callee: &'a Expression,
        arguments: &[Option<Given<'a>>],
        descriptor: Option<Operand>,
        result: &Entity,
    ) -> Option<Operand> {
        let (callee, end) = (self.number(callee), self.out.label());
        let target = result.kind().map(|kind| self.out.temporary(kind));
        let passed = self.program.procedures.iter().enumerate().filter(|own| own.1.is_passed);
        for candidate in passed.map(|own| ProcedureId(own.0)) {
            let (value, own) = (self.procedure_value(candidate), self.result_of(candidate));
            let shape = |own: &Entity| (own.of_type, own.bounds.len(), own.kind());
            let is_it = self.out.compute(Operation::Equal, &[callee, value]);
            self.when(is_it, |this| {
                if own.is_some_and(|own| {
                    own.holding == Holding::Pointer || shape(own) != shape(result)
                }) || own.is_none() && result.of_type != Type::None
                {
                    return this
                        .fail(Fault::Unmodelled, "a call of a dummy procedure with this result");
                }
                let value = this.invoke(candidate, arguments, descriptor);
                target
                    .zip(value)
                    .into_iter()
                    .for_each(|(target, value)| this.out.copy(target, value));
                this.out.jump(end);
            });
        }
        self.fail(Fault::InvalidAccess, "what is called is no procedure");
        self.out.bind(end);
        target
    }

    pub(super) fn elemental_call(
        &mut self,
        whole: &'a Expression,
        callee: ProcedureId,
        arguments: &'a [Option<Expression>],
    ) -> Array<'a> {
        let array = |own: &'a Option<Expression>| {
            let own = own.as_ref()?;
            let is_optional = matches!(own.form, Form::Variable(id) if self.program.variable(id).usage.is_optional);
            if is_optional && own.rank > 0 {
                let is_present = self.exists(own);
                self.require(is_present, Fault::Unmodelled, || {
                    "an absent array in an elemental call".into()
                });
            }
            Some(match is_optional && own.rank == 0 {
                true => Array::scalar(self.locate(own), own.of_type),
                false => self.array(own),
            })
        };
        let arrays: Vec<Option<Array<'a>>> = arguments.iter().map(array).collect();
        let extents = self.from(whole.span, |this| this.common_extents(arrays.iter().flatten()));
        let length = match self.result_of(callee).and_then(|own| self.program.element_size(own)) {
            Some(length) => Some(self.offset(length)),
            None if self.program.procedures[callee.0].is_hidden => {
                arrays[0].as_ref().and_then(|own| own.length)
            }
            None => None,
        };
        let mut result = Array::new(extents, whole.of_type, move |this, position| {
            let elements =
                arrays.iter().map(|own| Some(own.as_ref()?.at(this, position))).collect();
            this.call(whole, Some(elements))
        });
        result.length = length;
        result
    }

    /// What is wrong with passing `given` for `dummy`.
    fn mismatch(
        &self,
        dummy: &Variable,
        given: Option<&Given<'a>>,
    ) -> Option<(Fault, &'static str)> {
        let (wanted, program) = (dummy.entity.of_type, self.program);
        let (of_type, rank, holding) = match given {
            None => return (!dummy.usage.is_optional).then_some((Fault::Undefined, "is missing")),
            Some(Given::Written(Expression { form: Form::Null, .. })) => return None,
            Some(Given::Written(own)) => (own.of_type, own.rank, program.holding(own)),
            Some(Given::Computed(Value::Stored(view), of_type)) => {
                (*of_type, view.axes.len(), None)
            }
            Some(Given::Computed(_, of_type)) => (*of_type, 0, None),
        };
        // Old code passes arrays of one type as the storage for another.
        let is_storage = dummy.entity.holding == Holding::Direct
            && !dummy.entity.bounds.is_empty()
            && ![of_type, wanted]
                .iter()
                .any(|own| matches!(own, Type::Character | Type::Procedure | Type::None));
        let look = |record: usize| (&program.records[record].name, program.records[record].size);
        match (of_type, wanted) {
            (Type::Record(one), Type::Record(other)) if look(one) != look(other) => {
                return Some((Fault::Unmodelled, "has another derived type"));
            }
            (Type::Record(_), Type::Record(_)) => {}
            _ if of_type != wanted && !is_storage => {
                return Some((Fault::Undefined, "has another type"));
            }
            _ => {}
        }
        match dummy.entity.holding {
            Holding::Direct => None,
            _ if rank != dummy.entity.bounds.len() => Some((Fault::Undefined, "has another rank")),
            Holding::Allocatable if holding != Some(Holding::Allocatable) => {
                Some((Fault::Undefined, "is not allocatable"))
            }
            _ => None,
        }
    }

    pub(super) fn invoke(
        &mut self,
        callee: ProcedureId,
        arguments: &[Option<Given<'a>>],
        descriptor: Option<Operand>,
    ) -> Option<Operand> {
        let (program, own) = (self.program, &self.program.procedures[callee.0]);
        let given = |position: usize| arguments.get(position).and_then(Option::as_ref);
        if arguments.len() > own.dummies.len() {
            self.fail(
                Fault::Undefined,
                &format!("`{}` is called with too many arguments", own.name),
            );
            return None;
        }
        for (position, dummy) in
            own.dummies.iter().map(|&dummy| program.variable(dummy)).enumerate()
        {
            if let Some((fault, why)) = self.mismatch(dummy, given(position)) {
                let that = if fault == Fault::Unmodelled { "that " } else { "" };
                self.fail(
                    fault,
                    &format!(
                        "an argument for `{}` of `{}` {that}{why}",
                        dummy.entity.name, own.name
                    ),
                );
                return None;
            }
        }
        self.cleanly(|this| {
            let (mut values, mut stands) = (Vec::from_iter(descriptor), Vec::new());
            for (position, &dummy) in own.dummies.iter().enumerate() {
                match given(position) {
                    None if program.is_by_value(own, dummy) => {
                        values.push(this.out.constant(Kind::Pointer, 0))
                    }
                    None => values.extend(
                        this.passed_kinds(dummy).into_iter().map(|kind| this.out.constant(kind, 0)),
                    ),
                    Some(given) if program.is_by_value(own, dummy) => {
                        values.push(this.pass_value(given))
                    }
                    Some(given) => stands.extend(this.pass_address(
                        program.variable(dummy),
                        given,
                        &mut values,
                    )),
                }
            }
            let (number, kind) =
                (this.procedure_number(callee), this.result_of(callee).and_then(Entity::kind));
            let value = this.out.call(number, &values, kind);
            stands.into_iter().for_each(|stand| this.stand_down(stand));
            value
        })
    }

    /// Calls a function of MPI.
    pub(super) fn external(
        &mut self,
        function: &quod_mpi::interface::Function,
        arguments: &'a [Passed],
    ) -> Value<'a> {
        let (mut values, mut stands) = (Vec::new(), Vec::new());
        for argument in arguments {
            values.push(match *argument {
                Passed::Value(ref value) => self.number(value),
                Passed::Address { ref value, lasts, is_set } => {
                    let view = self.reference(value, false);
                    let is_packed = self.is_contiguous(&view);
                    if lasts {
                        self.require(is_packed, Fault::Unmodelled, || {
                            "a buffer with gaps that MPI keeps after the call".into()
                        });
                    }
                    let stand = (!view.is_packed && !lasts)
                        .then(|| self.stand_in(&view, value.of_type, is_set));
                    let address = stand.as_ref().map_or(view.base, |stand| stand.copy.base);
                    stands.extend(stand);
                    address
                }
            });
        }
        let time = self.out.external(
            &function.name,
            &values,
            Type::Real(8).kind().filter(|_| function.gives_time),
        );
        stands.into_iter().for_each(|stand| self.stand_down(stand));
        time.map(Value::Number).unwrap_or_else(|| self.nothing(Type::None))
    }

    fn pass_value(&mut self, given: &Given<'a>) -> Operand {
        match *given {
            Given::Written(Expression { form: Form::Null, .. }) => {
                self.out.constant(Kind::Pointer, 0)
            }
            Given::Written(own) if own.rank == 0 => self.number(own),
            Given::Written(own) => {
                let first = Value::Stored(self.view(own));
                self.load(&first, own.of_type)
            }
            Given::Computed(ref value, of_type) => self.load(value, of_type),
        }
    }

    fn pass_address(
        &mut self,
        dummy: &Variable,
        given: &Given<'a>,
        values: &mut Vec<Operand>,
    ) -> Option<Stand<'a>> {
        let Variable { entity, usage, .. } = dummy;
        let (mut view, of_type, is_variable) = match *given {
            Given::Written(own)
                if entity.is_indirect() && self.program.holding(own) == Some(entity.holding) =>
            {
                values.push(self.slot(own));
                return None;
            }
            Given::Written(own) => {
                let must_exist = entity.holding == Holding::AssumedShape && !usage.is_optional;
                (self.reference(own, must_exist), own.of_type, own.root().is_some())
            }
            Given::Computed(ref value, of_type) => (self.stored(value, of_type), of_type, true),
        };
        if entity.is_indirect() {
            let size = self.offset(entity.descriptor_size());
            let descriptor = self.temporary(Type::None, size, &[]).base;
            self.nullify(descriptor, entity);
            self.describe(descriptor, &view);
            values.push(descriptor);
            return None;
        } else if usage.is_copy || view.axes.iter().any(|axis| axis.vector.is_some()) {
            let array = self.over(view);
            view = self.materialize(&array, of_type);
        }
        let stand = (entity.holding == Holding::Direct && !view.is_packed)
            .then(|| self.stand_in(&view, of_type, is_variable && !usage.only_in));
        values.push(stand.as_ref().map_or(view.base, |stand| stand.copy.base));
        values.extend(
            (entity.of_type == Type::Character && entity.length.is_none()).then_some(view.size),
        );
        if entity.holding == Holding::AssumedShape {
            let zero = self.offset(0);
            for number in 0..entity.bounds.len() {
                values.extend(
                    view.axes
                        .get(number)
                        .map_or([zero; 2], |axis| [self.extent(axis), axis.stride]),
                );
            }
        }
        stand
    }

    /// Whether the elements of `view` lie side by side.
    fn is_contiguous(&mut self, view: &View<'a>) -> Operand {
        let has_vector = view.axes.iter().any(|axis| axis.vector.is_some());
        let (mut is_packed, mut stride) =
            (self.out.constant(Kind::BOOL, (!has_vector).into()), view.size);
        for axis in view.axes.iter().filter(|_| !view.is_packed) {
            let (extent, is_next) = (self.extent(axis), self.all_equal(&[axis.stride], &[stride]));
            let is_short = self.out.with_constant(Operation::LessEqual, extent, 1);
            let fits = self.either(is_next, is_short);
            (is_packed, stride) = (self.both(is_packed, fits), self.times(stride, extent));
        }
        is_packed
    }

    /// Copies the elements of `original` if they turn out not to lie side by side.
    fn stand_in(&mut self, original: &View<'a>, of_type: Type, writes_back: bool) -> Stand<'a> {
        let is_packed = self.is_contiguous(original);
        let (is_used, array, one) =
            (self.out.not(is_packed), self.over(original.clone()), self.offset(1));
        let bounds: Vec<_> = array.extents.iter().map(|&extent| (one, Some(extent))).collect();
        let base = self.variable_with(original.base);
        let copy = self.packed(base, original.size, &bounds, Default::default());
        self.when(is_used, |this| {
            let made = this.materialize(&array, of_type);
            this.frame.pending.pop();
            this.out.copy(base, made.base);
        });
        Stand { is_used, copy, original: original.clone(), of_type, writes_back }
    }

    fn stand_down(&mut self, Stand { is_used, copy, original, of_type, writes_back }: Stand<'a>) {
        self.when(is_used, |this| {
            if writes_back {
                let array = this.over(copy.clone());
                this.fill(&original, &array, of_type, None);
            }
            this.release(&copy, of_type);
        });
    }
}
