//! Calls of functions and blocks.

use super::{Frame, Halt, Location, MAX_NESTING, Machine, Ran, Variables, error, unsupported};
use crate::syntax::{Form, Id, Kind, Section, key};
use crate::types::{Record, Type, Value};
use std::rc::Rc;

/// Other makers' names for the inputs of the standard blocks.
const SYNONYMS: &[(&str, &str)] =
    &[("RESET", "R"), ("LOAD", "LD"), ("SET1", "S1"), ("RESET1", "R1"), ("SET", "S")];

impl Machine<'_> {
    pub(super) fn call(&mut self, callee: Id, arguments: &[Id]) -> Ran<Value> {
        let name = &self.unit.expressions[callee].text;
        if let Some((method, block)) = self.method(callee)? {
            return self.function(&method, name, Some(block), arguments);
        }
        match &self.callee(callee)? {
            Some(Location { of: Type::Opaque(what), .. }) => return unsupported(&**what),
            Some(instance)
                if let Type::Record(record) = &instance.of
                    && record.routine.is_some() =>
            {
                return self.invoke(instance, record, None, arguments).map(|()| {
                    Value::Typed(Type::Opaque("the value of a block".into()), Vec::new())
                });
            }
            _ => {}
        }
        match self.unit.routines.get(&key(name)).map(|routine| routine.kind) {
            None => self.standard(name, arguments),
            Some(Kind::Function) => self.function(name, name, None, arguments),
            Some(_) => unsupported(format!("a call of `{name}` without an instance")),
        }
    }

    /// The key of the method or action that `callee` names, if it does, and its block's variables.
    fn method(&mut self, callee: Id) -> Ran<Option<(String, Rc<Variables>)>> {
        let (unit, name) = (self.unit, self.unit.key(callee));
        let of = |block: Option<usize>| {
            let whole = format!("{}.{name}", unit.routines.get_index(block?)?.0);
            unit.routines.contains_key(&whole).then_some(whole)
        };
        let holder =
            match (unit.expressions[callee].form, unit.expressions[callee].operands.first()) {
                _ if !unit.methods.contains(&name) => return Ok(None),
                (Form::Field, Some(&holder)) if !self.is_this(holder) => self.location(holder)?,
                _ => {
                    let block = self.frame.routine.map(|own| unit.owner(own).unwrap_or(own));
                    let own = || {
                        self.frame
                            .block
                            .clone()
                            .unwrap_or_else(|| self.frame.variables.clone().into())
                    };
                    return Ok(of(block).map(|method| (method, own())));
                }
            };
        let Type::Record(record) = &holder.of else { return Ok(None) };
        let mut variables = holder.fields(record);
        for (name, _) in record.fields.iter().filter(|field| field.1.section == Section::InOut) {
            let unbound = Type::Opaque("a `VAR_IN_OUT` outside a call of its block".into());
            variables.insert(name.clone(), Location::at(unbound, 0));
        }
        Ok(of(record.routine).map(|method| (method, variables.into())))
    }

    /// Calls the routine `whole`, whose variables last only as long, and whose result is `name`.
    fn function(
        &mut self,
        whole: &str,
        name: &str,
        block: Option<Rc<Variables>>,
        arguments: &[Id],
    ) -> Ran<Value> {
        let ((of, cells), start) = (self.named(whole)?, self.flow.cells.len());
        let Type::Record(record) = &of else { return error(format!("`{name}` is also a type")) };
        self.flow.cells.extend(cells);
        let own = Location::at(of.clone(), start);
        let result = self.invoke(&own, record, block, arguments).and_then(|()| {
            match own.fields(record).get(&key(name)) {
                Some(result) => self.load(result),
                None => Ok(Value::Typed(
                    Type::Opaque("the value of a function that has none".into()),
                    Vec::new(),
                )),
            }
        });
        self.flow.cells.truncate(start);
        result
    }

    fn invoke(
        &mut self,
        instance: &Location,
        record: &Rc<Record>,
        block: Option<Rc<Variables>>,
        arguments: &[Id],
    ) -> Ran<()> {
        let mut variables = instance.fields(record);
        let is_listed = |section: Section| matches!(section, Section::Input | Section::InOut);
        let mut positional = record
            .fields
            .iter()
            .filter(|(_, field)| is_listed(field.section))
            .map(|(name, _)| name.clone());
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for &argument in arguments {
            let written = &self.unit.expressions[argument];
            let (name, given) = match written.form {
                Form::Named { .. } => (Some(key(&written.text)), written.operands.first().copied()),
                _ => (positional.next(), Some(argument)),
            };
            let synonym =
                SYNONYMS.iter().find(|own| Some(own.0) == name.as_deref()).map(|own| own.1);
            let Some((name, field)) = name
                .as_deref()
                .into_iter()
                .chain(synonym)
                .find_map(|name| record.fields.get_key_value(name))
            else {
                if matches!(name.as_deref(), Some("EN" | "ENO")) {
                    return unsupported("`EN` and `ENO`");
                }
                return Err(Halt::Error(
                    Some(written.place),
                    "there is no parameter for this argument".into(),
                ));
            };
            match (given, field.section) {
                (None, _) => {}
                (Some(target), Section::Output) => outputs.push((variables[name].clone(), target)),
                (Some(target), Section::InOut) => {
                    drop(variables.insert(name.clone(), self.location(target)?))
                }
                (Some(value), _) => {
                    inputs.push((variables[name].clone(), self.value(value)?, value))
                }
            }
        }
        for (input, value, written) in inputs {
            self.within(written, |this| this.store(&input, value))?;
        }
        self.execute(
            instance,
            record,
            Frame { routine: record.routine, variables, block, ..Frame::default() },
        )?;
        outputs.into_iter().try_for_each(|(output, target)| {
            let (value, location) = (self.load(&output)?, self.location(target)?);
            self.within(target, |this| this.store(&location, value))
        })
    }

    /// Runs the body of the routine of `frame`, and gives that back.
    pub fn execute(&mut self, instance: &Location, record: &Record, frame: Frame) -> Ran<Frame> {
        let number = frame.routine.expect("a routine");
        if self.calls.contains(&number) {
            return unsupported("recursion");
        } else if self.calls.len() >= MAX_NESTING {
            return error(format!("calls are nested more than {MAX_NESTING} deep"));
        }
        for field in record
            .fields
            .values()
            .filter(|field| field.section == Section::Temporary && field.of.cells() > 0)
        {
            let first = Value::Typed(
                field.of.clone(),
                record.initial[field.offset..][..field.of.cells()].to_vec(),
            );
            self.store(&instance.part(&field.of, field.offset), first)?;
        }
        let routine = &self.unit.routines[number];
        let (outer, place, was_quiet) =
            (std::mem::replace(&mut self.frame, frame), self.place, self.is_quiet);
        self.is_quiet |= self.unit.expressions[routine.name].place.file == 0;
        self.calls.push(number);
        let ran = self.within(routine.name, |this| this.statements(&routine.body));
        self.calls.pop();
        let mut frame = std::mem::replace(&mut self.frame, outer);
        self.join(std::mem::take(&mut frame.returns));
        (self.place, self.is_quiet) = (place, was_quiet);
        ran.map(|()| frame)
    }
}
