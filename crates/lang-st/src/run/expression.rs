//! Variables, literals and expressions.

use super::{Incident, Location, Machine, Ran, error, unsupported};
use crate::literal;
use crate::syntax::{Form, Id, key};
use crate::types::{Family, Integer, Measure, Members, Type, Value};
use quod_term::Term;

/// What a name with its fields and subscripts stands for.
enum Found {
    Variable(Location),
    Value(Value),
}

impl Machine<'_> {
    pub fn value(&mut self, expression: Id) -> Ran<Value> {
        self.within(expression, |this| match this.find(expression)? {
            Found::Variable(location) => this.load(&location),
            Found::Value(Value::Typed(Type::Opaque(what), _)) => unsupported(&*what),
            Found::Value(value) => Ok(value),
        })
    }

    pub fn condition(&mut self, expression: Id) -> Ran<Term> {
        let value = self.value(expression)?;
        self.within(expression, |this| Ok(this.converted(value, &Type::Bool, false)?[0]))
    }

    pub fn location(&mut self, expression: Id) -> Ran<Location> {
        self.within(expression, |this| match this.find(expression)? {
            Found::Variable(location) => Ok(location),
            Found::Value(_) => error("this is no variable"),
        })
    }

    fn find(&mut self, expression: Id) -> Ran<Found> {
        let written = &self.unit.expressions[expression];
        let (text, operands) = (&*written.text, &written.operands[..]);
        let value = match written.form {
            Form::Name => return self.name(text),
            Form::Field | Form::Index => {
                return self.within(expression, |this| this.select(expression));
            }
            Form::Dereference => return unsupported("a pointer"),
            Form::Literal => self.literal(text)?,
            Form::Call => self.call(operands[0], &operands[1..])?,
            Form::Unary => self.value(operands[0]).and_then(|operand| self.unary(text, operand))?,
            Form::Binary if text == ":=" => {
                let (value, target) = (self.value(operands[1])?, self.location(operands[0])?);
                self.store(&target, value).and_then(|()| self.load(&target))?
            }
            Form::Binary if text == "AND_THEN" || text == "OR_ELSE" => {
                let (left, mut right) = (self.condition(operands[0])?, Term::FALSE);
                let is_needed = self.terms.signed(left, text == "AND_THEN");
                self.branch(
                    is_needed,
                    |this| this.condition(operands[1]).map(|truth| right = truth),
                    |_| Ok(()),
                )?;
                Value::truth(self.terms.ite(is_needed, right, left))
            }
            Form::Binary => {
                let (left, right) = (self.value(operands[0])?, self.value(operands[1])?);
                self.binary(text, left, right)?
            }
            Form::Named { .. } | Form::List | Form::Structure => {
                return unsupported("a list or an assignment inside an expression");
            }
        };
        Ok(Found::Value(value))
    }

    fn lookup(&mut self, name: &str) -> Ran<Option<Found>> {
        let own = key(name);
        let (routine, block) =
            (self.frame.routine, self.frame.routine.and_then(|own| self.unit.owner(own)));
        for scope in [routine, block].into_iter().flatten().map(Some).chain([None]) {
            let variables = match scope {
                None => Some(&self.globals),
                _ if scope == routine => Some(&self.frame.variables),
                _ => self.frame.block.as_deref(),
            };
            if let Some(location) = variables.and_then(|variables| variables.get(&own)) {
                return Ok(Some(Found::Variable(location.clone())));
            } else if let Some(value) = self.named_constant(&own, scope)? {
                return Ok(Some(Found::Value(value)));
            }
        }
        Ok(None)
    }

    /// Whether `expression` is `THIS` or `THIS^`, and stands for the running block.
    pub(super) fn is_this(&self, expression: Id) -> bool {
        let mut written = &self.unit.expressions[expression];
        if written.form == Form::Dereference {
            written = &self.unit.expressions[written.operands[0]];
        }
        written.form == Form::Name
            && key(&written.text) == "THIS"
            && !self.frame.variables.contains_key("THIS")
    }

    /// The variable that `expression` names, unless that is a bare name that no variable has.
    pub fn callee(&mut self, expression: Id) -> Ran<Option<Location>> {
        let written = &self.unit.expressions[expression];
        let root = if written.form == Form::Field {
            &self.unit.expressions[written.operands[0]]
        } else {
            written
        };
        if root.form == Form::Name && self.lookup(&root.text)?.is_none() {
            return Ok(None);
        }
        // SCL calls a timer as `instance.TON(...)`.
        if written.form == Form::Field
            && let Some(routine) = self.unit.routines.get_index_of(&key(&written.text))
            && let outer = self.location(written.operands[0])?
            && matches!(&outer.of, Type::Record(record) if record.routine == Some(routine))
        {
            return Ok(Some(outer));
        }
        self.location(expression).map(Some)
    }

    fn name(&mut self, name: &str) -> Ran<Found> {
        match self.lookup(name)? {
            Some(found) => Ok(found),
            None if name.starts_with('%') => unsupported(format!("the address `{name}`")),
            None if name.eq_ignore_ascii_case("ENO") => unsupported("`ENO`"),
            None => error(format!("`{name}` is not declared")),
        }
    }

    fn member(&mut self, enumeration: &str, name: &str) -> Ran<Value> {
        if let (Type::Integer(of), _) = self.named(enumeration)?
            && let Some(Members::Named(names)) = of.members.as_deref()
        {
            let found = names.iter().find(|own| own.0.eq_ignore_ascii_case(name));
            return found.map_or_else(
                || error(format!("`{enumeration}` has no `{name}`")),
                |own| Ok(Value::Member(vec![(of.clone(), own.1)])),
            );
        }
        unsupported(format!("`{enumeration}`, which is no known type or variable"))
    }

    /// A field, some bits, or an element.
    fn select(&mut self, expression: Id) -> Ran<Found> {
        let written = &self.unit.expressions[expression];
        let outer = &self.unit.expressions[written.operands[0]];
        if written.form == Form::Field && self.is_this(written.operands[0]) {
            let variables = self.frame.block.as_deref().unwrap_or(&self.frame.variables);
            let found = variables.get(&key(&written.text)).cloned().map(Found::Variable);
            return found
                .map_or_else(|| error(format!("there is no field `{}`", written.text)), Ok);
        } else if written.form == Form::Field
            && outer.form == Form::Name
            && self.lookup(&outer.text)?.is_none()
        {
            return self.member(&outer.text, &written.text).map(Found::Value);
        }
        match self.find(written.operands[0])? {
            Found::Variable(whole) => self.part(&whole, expression).map(Found::Variable),
            // A constant gets cells for a moment.
            Found::Value(Value::Typed(of, cells)) => {
                let start = self.flow.cells.len();
                self.flow.cells.extend(cells);
                let value = self
                    .part(&Location::at(of, start), expression)
                    .and_then(|part| self.load(&part));
                self.flow.cells.truncate(start);
                value.map(Found::Value)
            }
            Found::Value(_) => error("a literal has no parts"),
        }
    }

    fn part(&mut self, whole: &Location, expression: Id) -> Ran<Location> {
        let written = &self.unit.expressions[expression];
        let name = key(&written.text);
        match (&whole.of, written.form) {
            (Type::Opaque(what), _) => unsupported(&**what),
            (Type::Text(..), Form::Index) => unsupported("a subscript of a string"),
            (Type::Record(record), Form::Field) => match record.fields.get(&name) {
                Some(field) => Ok(whole.part(&field.of, field.offset)),
                None => error(format!("there is no field `{}`", written.text)),
            },
            (Type::Integer(integer), Form::Field) => {
                let (size, number) = [("%X", 1), ("%B", 8), ("%W", 16), ("%D", 32)]
                    .iter()
                    .find_map(|&(prefix, size)| Some((size, name.strip_prefix(prefix)?)))
                    .unwrap_or((1, &name));
                let Some(low) = number
                    .parse::<u8>()
                    .ok()
                    .map(|number| size * u32::from(number))
                    .filter(|low| low + size <= integer.bits)
                else {
                    return error(format!(
                        "an integer of {} bits has no part `{name}`",
                        integer.bits
                    ));
                };
                let of = if size == 1 {
                    Type::Bool
                } else {
                    Type::Integer(Integer::new(size, false, Family::Bits))
                };
                let (below, holder) = whole.slice.clone().unwrap_or((0, integer.clone()));
                Ok(Location {
                    of,
                    starts: whole.starts.clone(),
                    slice: Some((below + low, holder)),
                })
            }
            (Type::Array(first, length, element), Form::Index) => {
                let (index, mut starts, mut fits) =
                    (self.value(written.operands[1])?, Vec::new(), Vec::new());
                let positions = match self.known(&index) {
                    Some(known) => usize::try_from(known - first)
                        .map_or(0..0, |position| position..(position + 1).min(*length)),
                    None => 0..*length,
                };
                for position in positions {
                    let is_it =
                        self.compare("=", index.clone(), Value::Integer(first + position as i128))?;
                    fits.push(is_it);
                    starts.extend(whole.starts.iter().map(|&(when, start)| {
                        (self.terms.and([when, is_it]), start + position * element.cells())
                    }));
                }
                let fits = self.terms.or(fits);
                let outside = self.terms.not(fits);
                self.stop(Incident::OutOfBounds, outside);
                self.work += starts.len();
                starts.extend(starts.is_empty().then_some((Term::FALSE, whole.starts[0].1)));
                Ok(Location { of: (**element).clone(), starts, slice: None })
            }
            (of, _) => error(format!("{} has no such part", of.describe())),
        }
    }

    fn read(&mut self, location: &Location, offset: usize) -> Term {
        let mut options = location
            .starts
            .iter()
            .rev()
            .map(|&(when, start)| (when, self.flow.cells[start + offset]));
        let (_, last) = options.next().expect("a location has a start");
        options.fold(last, |otherwise, (when, then)| self.terms.ite(when, then, otherwise))
    }

    pub fn load(&mut self, location: &Location) -> Ran<Value> {
        if let Type::Opaque(what) = &location.of {
            return unsupported(&**what);
        }
        let mut cells: Vec<Term> =
            (0..location.of.cells()).map(|offset| self.read(location, offset)).collect();
        match (&location.slice, &location.of) {
            (Some((low, _)), Type::Integer(part)) => {
                cells[0] = self.terms.extract(cells[0], low + part.bits - 1, *low)
            }
            (Some((low, _)), _) => cells[0] = self.terms.bit(cells[0], *low),
            (None, _) => {}
        }
        Ok(Value::Typed(location.of.clone(), cells))
    }

    pub fn store(&mut self, location: &Location, value: Value) -> Ran<()> {
        let mut cells = self.converted(value, &location.of, false)?;
        if let Some((low, whole)) = &location.slice {
            let (old, size) = (
                self.read(location, 0),
                if let Type::Integer(part) = &location.of { part.bits } else { 1 },
            );
            let mut parts = Vec::from_iter(
                (low + size < whole.bits)
                    .then(|| self.terms.extract(old, whole.bits - 1, low + size)),
            );
            parts.push(if size == 1 { self.terms.truth_as_bit(cells[0]) } else { cells[0] });
            parts.extend((*low > 0).then(|| self.terms.extract(old, low - 1, 0)));
            cells[0] = self.joined(parts);
        }
        for &(when, start) in &location.starts {
            for (cell, &new) in self.flow.cells[start..].iter_mut().zip(&cells) {
                *cell = self.terms.ite(when, new, *cell);
            }
        }
        Ok(())
    }

    fn literal(&mut self, written: &str) -> Ran<Value> {
        let malformed = || error(format!("`{written}` is not a valid literal"));
        if let Some((prefix, quoted)) =
            written.find(['\'', '"']).map(|start| written.split_at(start))
        {
            let unit =
                if prefix.starts_with(['W', 'w']) || quoted.starts_with('"') { 16 } else { 8 };
            let Some(letters) = literal::string(quoted, unit) else {
                return unsupported("a string with a character that does not fit it");
            };
            let (of, word) = self.text(&letters, unit);
            return Ok(Value::one(of, word));
        }
        let text = key(written);
        let (prefix, rest) = text
            .split_once('#')
            .filter(|_| !text.starts_with(|first: char| first.is_ascii_digit()))
            .unwrap_or(("", &text));
        let of = Type::elementary(prefix);
        let value = match &of {
            None if !prefix.is_empty() => return self.member(prefix, rest),
            _ if rest == "TRUE" || rest == "FALSE" => Some(Value::truth((rest == "TRUE").into())),
            Some(Type::Integer(of)) if let Some(clock) = of.clock() => {
                let time = match clock.measure {
                    Measure::Duration | Measure::S5 => literal::duration(rest),
                    Measure::TimeOfDay => literal::time_of_day(rest),
                    // A part of a second is dropped where there is no room for it.
                    _ => literal::date(rest).map(|time| time - time % i128::from(clock.tick)),
                };
                let Some(ticks) = time.map(|time| literal::in_ticks(time, clock.tick)) else {
                    return malformed();
                };
                let word = self.terms.bits(of.bits, ticks);
                let word = if clock.measure == Measure::S5 {
                    self.valid_time(word, of, clock)
                } else {
                    word
                };
                Some(Value::one(Type::Integer(of.clone()), word))
            }
            _ if rest.contains('#') || !rest.contains(['.', 'E']) => {
                literal::integer(rest).map(Value::Integer)
            }
            _ => rest
                .replace('_', "")
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite())
                .map(Value::Real),
        };
        match (value, of) {
            (None, _) => malformed(),
            (Some(value), None) => Ok(value),
            (Some(value), Some(of)) => {
                Ok(Value::Typed(of.clone(), self.converted(value, &of, false)?))
            }
        }
    }
}
