//! From declarations to types and initial cells.

use super::{Frame, Halt, MAX_NESTING, Machine, Ran, error, unsupported};
use crate::syntax::{Declaration, Form, Id, Section, Written, key};
use crate::types::{Field, INT, Integer, Members, Record, Type, Value};
use quod_term::Term;
use std::rc::Rc;

const MAX_CELLS: usize = 1 << 18;
const MAX_TEXT: i128 = 1 << 10;

/// A type with the first contents of its cells.
type Laid = (Type, Vec<Term>);

impl<'a> Machine<'a> {
    pub fn constant(&mut self, expression: Id) -> Ran<i128> {
        let value = self.value(expression)?;
        self.within(expression, |this| {
            this.known(&value).map_or_else(|| error("this must be a constant integer"), Ok)
        })
    }

    fn bounds(&mut self, range: Id) -> Ran<(i128, i128)> {
        let written = &self.unit.expressions[range];
        self.within(range, |this| match written.operands[..] {
            [low, high] if &*written.text == ".." => {
                match (this.constant(low)?, this.constant(high)?) {
                    (low, high) if low > high => error("this range is empty"),
                    bounds => Ok(bounds),
                }
            }
            _ => error("expected a range such as 0..7"),
        })
    }

    pub fn zero(&mut self, of: Type) -> Laid {
        let cells =
            Vec::from_iter(of.sort().map(|sort| self.terms.constant(quod_term::Value::zero(sort))));
        (of, cells)
    }

    /// The type called `name`, which may be a routine's. An unknown one is opaque.
    pub fn named(&mut self, name: &str) -> Ran<Laid> {
        let own = key(name);
        match self.named.get(&own) {
            Some(Some(known)) => return Ok(known.clone()),
            None if self.open_types < MAX_NESTING => self.named.insert(own.clone(), None),
            _ => return error(format!("`{name}` contains itself, or is nested too deeply")),
        };
        let (routine, outer) =
            (self.unit.routines.get_index_of(&own), std::mem::take(&mut self.frame));
        (self.frame.routine, self.open_types) = (routine, self.open_types + 1);
        let laid = match (self.unit.types.get(&own), routine) {
            (Some(declaration), _) => self.declared(declaration),
            (_, Some(routine)) => {
                self.layout(&self.unit.routines[routine].declarations, Some(routine))
            }
            _ => Ok(match own.as_str() {
                "TON_TIME" | "TOF_TIME" | "TP_TIME" => self.named(own.trim_end_matches("_TIME"))?,
                _ => self.zero(
                    Type::elementary(&own)
                        .filter(|_| own.len() > 2 || own == "DT")
                        .unwrap_or_else(|| Type::Opaque(format!("the type `{name}`").into())),
                ),
            }),
        };
        (self.frame, self.open_types) = (outer, self.open_types - 1);
        self.named.remove(&own);
        laid.inspect(|laid| _ = self.named.insert(own, Some(laid.clone())))
    }

    pub fn layout(&mut self, declarations: &'a [Declaration], routine: Option<usize>) -> Ran<Laid> {
        let mut record = Record { routine, ..Record::default() };
        for declaration in declarations
            .iter()
            .filter(|own| !matches!(own.section, Section::Constant | Section::External))
        {
            let (of, cells) = self.declared(declaration)?;
            for &name in &declaration.names {
                let written = &self.unit.expressions[name];
                let field = Field {
                    name: written.text.to_string(),
                    section: declaration.section,
                    offset: record.initial.len(),
                    of: of.clone(),
                };
                record.initial.extend(&cells);
                if record.fields.insert(key(&written.text), field).is_some() {
                    return Err(Halt::Error(
                        Some(written.place),
                        format!("`{}` is declared twice", written.text),
                    ));
                } else if record.initial.len() > MAX_CELLS {
                    return Err(Halt::Error(
                        Some(written.place),
                        format!("there are more than {MAX_CELLS} values"),
                    ));
                }
            }
        }
        let initial = record.initial.clone();
        Ok((Type::Record(record.into()), initial))
    }

    /// A declaration that needs what quod cannot compute is opaque.
    pub fn declared(&mut self, declaration: &'a Declaration) -> Ran<Laid> {
        let laid = self.within(declaration.names[0], |this| {
            let (of, mut cells) = this.written(&declaration.written)?;
            declaration
                .initial
                .map(|initial| this.initialise(&of, &mut cells, initial))
                .transpose()?;
            Ok((of, cells))
        });
        if let Err(Halt::Unsupported(what)) = laid {
            Ok((Type::Opaque(what.into()), Vec::new()))
        } else {
            laid
        }
    }

    fn integer_type(&mut self, name: Id) -> Ran<Integer> {
        match self.named(&self.unit.expressions[name].text)? {
            (Type::Integer(integer), _) => Ok(integer),
            _ => error("expected an integer type"),
        }
    }

    fn written(&mut self, written: &'a Written) -> Ran<Laid> {
        match written {
            Written::Named(name, Some(length))
                if let Some(Type::Text(_, unit)) = Type::elementary(&self.unit.key(*name)) =>
            {
                match self.constant(*length)? {
                    length @ 1..=MAX_TEXT => Ok(self.zero(Type::Text(length as u32, unit))),
                    _ => unsupported(format!("a string of more than {MAX_TEXT} characters")),
                }
            }
            Written::Named(name, _) => self.named(&self.unit.expressions[*name].text),
            Written::Opaque(what) => unsupported(*what),
            Written::Array(None, _) => unsupported("an array of open length"),
            Written::Structure(fields) => self.layout(fields, None),
            Written::Subrange(name, range) => {
                let (base, (low, high)) = (self.integer_type(*name)?, self.bounds(*range)?);
                let first = self.terms.bits(base.bits, low);
                Ok((
                    Type::Integer(Integer {
                        members: Some(Members::Range(low, high).into()),
                        ..base
                    }),
                    vec![first],
                ))
            }
            Written::Array(Some(range), element) => {
                let ((low, high), (element, cells)) =
                    (self.bounds(*range)?, self.written(element)?);
                let length = usize::try_from(high - low + 1)
                    .ok()
                    .filter(|length| length.saturating_mul(cells.len().max(1)) <= MAX_CELLS);
                let Some(length) = length else {
                    return unsupported(format!("an array of more than {MAX_CELLS} values"));
                };
                Ok((Type::Array(low, length, element.into()), cells.repeat(length)))
            }
            Written::Enumeration(members, base) => {
                let (base, mut names) = (
                    base.map_or(Ok(INT), |base| self.integer_type(base))?,
                    Vec::<(String, i128)>::new(),
                );
                for member in members.iter().map(|&member| &self.unit.expressions[member]) {
                    let value = match (member.form, &member.operands[..]) {
                        (Form::Name, _) => names.last().map_or(0, |last| last.1 + 1),
                        (Form::Named { is_output: false }, &[value]) => self.constant(value)?,
                        _ => return Err(Halt::Error(Some(member.place), "expected a name".into())),
                    };
                    names.push((member.text.to_string(), value));
                }
                let of = Integer { members: Some(Rc::new(Members::Named(names.clone()))), ..base };
                for (name, value) in &names {
                    let known = self.members.entry(key(name)).or_default();
                    known.extend(Some((of.clone(), *value)).filter(|own| !known.contains(own)));
                }
                Ok((Type::Integer(of.clone()), vec![self.terms.bits(of.bits, names[0].1)]))
            }
        }
    }

    fn initialise(&mut self, of: &Type, cells: &mut [Term], initial: Id) -> Ran<()> {
        let written = &self.unit.expressions[initial];
        self.within(initial, |this| match (of, written.form) {
            (Type::Array(_, _, element), Form::List) => {
                // A list without inner brackets fills all dimensions.
                let (mut element, is_flat) =
                    (&**element, this.unit.expressions[written.operands[0]].form != Form::List);
                while let (Type::Array(_, _, inner), true) = (element, is_flat) {
                    element = inner;
                }
                let mut places = cells.chunks_mut(element.cells().max(1));
                for &item in &written.operands {
                    let (count, value) = match (
                        this.unit.expressions[item].form,
                        &this.unit.expressions[item].operands[..],
                    ) {
                        (Form::Call, [count, value @ ..])
                            if this.unit.expressions[*count].form == Form::Literal =>
                        {
                            (this.constant(*count)?, value.first().copied())
                        }
                        _ => (1, Some(item)),
                    };
                    for _ in 0..count {
                        let Some(place) = places.next() else {
                            return unsupported("an array with more initial values than elements");
                        };
                        value.map(|value| this.initialise(element, place, value)).transpose()?;
                    }
                }
                Ok(())
            }
            (Type::Record(record), Form::Structure) => {
                written.operands.iter().try_for_each(|&part| {
                    let part = &this.unit.expressions[part];
                    match (record.fields.get(&key(&part.text)), part.form, part.operands.first()) {
                        (Some(field), Form::Named { .. }, Some(&value)) => this.initialise(
                            &field.of,
                            &mut cells[field.offset..][..field.of.cells()],
                            value,
                        ),
                        _ => unsupported("an initial value that names no field"),
                    }
                })
            }
            _ => {
                let value = this.value(initial)?;
                let terms = this.converted(value, of, false)?;
                if terms.iter().any(|&term| this.terms.value(term).is_none()) {
                    return unsupported("an initial value that is not constant");
                }
                cells.copy_from_slice(&terms);
                Ok(())
            }
        })
    }

    /// The value of the constant of `routine` whose key is `name`, if there is one. Without a routine
    /// it is a global constant or the member of an enumeration.
    pub fn named_constant(&mut self, name: &str, routine: Option<usize>) -> Ran<Option<Value>> {
        let (entry, is_global) = ((routine, name.to_owned()), routine.is_none());
        let declaration = match self.constants.get(&entry) {
            None => {
                return Ok(self
                    .members
                    .get(name)
                    .filter(|_| is_global)
                    .cloned()
                    .map(Value::Member));
            }
            Some((_, Some(known))) => return Ok(Some(known.clone())),
            Some(&(declaration, None)) => declaration,
        };
        if self.open_constants.contains(&declaration.names[0]) {
            return error(format!("`{name}` is defined by itself"));
        } else if self.open_constants.len() >= MAX_NESTING {
            return error(format!("constants are nested more than {MAX_NESTING} deep"));
        }
        let outer = (routine != self.frame.routine || is_global)
            .then(|| std::mem::replace(&mut self.frame, Frame { routine, ..Frame::default() }));
        self.open_constants.push(declaration.names[0]);
        let laid = self.declared(declaration);
        self.open_constants.pop();
        outer.into_iter().for_each(|outer| self.frame = outer);
        let value = laid.map(|(of, cells)| Value::Typed(of, cells))?;
        self.constants.insert(entry, (declaration, Some(value.clone())));
        Ok(Some(value))
    }
}
