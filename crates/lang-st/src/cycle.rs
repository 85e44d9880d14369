//! The scan cycle of a program as a system.

use crate::program::{Program, Question};
use crate::requirement::Requirement;
use crate::run::{Frame, Halt, Incident, Location, Machine, Ran};
use crate::syntax::{Form, Kind, Place, Section, Unit};
use crate::types::{Family, TIME, Type};
use quod_base::{Diagnostic, Map, OrderedMap};
use quod_model::{Action, Claim, Design, Formula, Notation, Property, System, Variable};
use quod_term::{BitsOp, Sort, Substitution, Term, Terms, Value};

/// A place at which something can happen in a cycle.
pub struct Site {
    /// When it does.
    pub condition: Term,
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: usize,
    /// What happens.
    pub what: String,
    /// Whether it is that a loop goes on beyond its unrolling.
    pub is_long_loop: bool,
}

/// A variable that a table of cycles shows.
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its value before the first cycle, unless it is an input.
    pub initial: Option<Value>,
    /// The value that an input is given, or that another variable has after the cycle.
    pub term: Term,
    of: Type,
}

/// The scan cycle. A moment of the system is one cycle.
#[derive(Default)]
pub struct Model {
    /// The system and the properties.
    pub design: Design,
    /// For each property, the places that can violate it.
    pub sites: Vec<Vec<Site>>,
    /// Where the system stops a run that the program might go on with. A proof covers the program
    /// only if no run gets to one of them.
    pub cuts: Vec<Site>,
    /// The statements in the order of a cycle: the position of the file among those that were
    /// given, the line, and whether the cycle runs it.
    pub statements: Vec<(usize, usize, Term)>,
    /// What to show.
    pub columns: Vec<Column>,
}

impl Column {
    /// `value` as a literal of this variable's type.
    pub fn show(&self, value: &Value) -> String {
        self.of.show(value)
    }
}

/// The cycle that runs the routine `entry`.
pub(crate) fn model(
    program: &Program,
    entry: &str,
    rounds: usize,
    terms: &mut Terms,
) -> Result<Model, Diagnostic> {
    let unit = &program.unit;
    let mut cycle = Cycle {
        machine: Machine::new(unit, rounds, terms),
        system: System::default(),
        columns: Vec::new(),
        updates: Vec::new(),
        time: Term::FALSE,
    };
    cycle.machine.place = unit.expressions[unit.routines[entry].name].place;
    cycle.build(program, entry).map_err(|halt| cycle.machine.refusal(halt))
}

struct Cycle<'a> {
    machine: Machine<'a>,
    system: System,
    columns: Vec<Column>,
    updates: Vec<(Term, Term)>,
    /// The milliseconds since the cycle before.
    time: Term,
}

impl Cycle<'_> {
    fn variable(&mut self, name: &str, initial: Term) -> Term {
        let term = self.machine.terms.variable(name, self.machine.terms.sort(initial));
        self.system.variables.push(Variable { term, initial: Some(initial) });
        term
    }

    /// `before` with this cycle's time added, up to the greatest `TIME`.
    fn later(&mut self, before: Term) -> Term {
        let terms = &mut *self.machine.terms;
        let (sum, most) =
            (terms.apply(BitsOp::Add, &[before, self.time]), terms.bits(32, i32::MAX));
        let wraps = terms.bit(sum, 31);
        terms.ite(wraps, most, sum)
    }

    /// Gives cells to the variables of `of`. For each it lists the state variable, unless it is an
    /// input, and the column, if it has one.
    fn allocate(
        &mut self,
        of: Type,
        keeps_state: bool,
        cells: &mut Vec<(Option<Term>, Option<Column>)>,
    ) -> Ran<Location> {
        let (Type::Record(record), start) = (&of, self.machine.flow.cells.len()) else {
            unreachable!("a routine or the globals")
        };
        for field in record.fields.values() {
            let mut leaves = Vec::new();
            field.of.leaves(&field.name, field.section == Section::Temporary, &mut leaves);
            for ((name, of, is_inner), &initial) in
                leaves.into_iter().zip(&record.initial[field.offset..])
            {
                let is_input = matches!(field.section, Section::Input | Section::InOut);
                let state = (!is_input && keeps_state).then(|| self.variable(&name, initial));
                let mut cell = if is_input {
                    self.machine.arbitrary(&name, &of)?
                } else {
                    state.unwrap_or(initial)
                };
                if name.ends_with(".__SINCE") && !is_input {
                    cell = self.later(cell);
                }
                self.machine.flow.cells.push(cell);
                let initial = self.machine.terms.value(initial).filter(|_| !is_input).cloned();
                cells
                    .push((state, (!is_inner).then_some(Column { name, initial, term: cell, of })));
            }
        }
        Ok(Location::at(of, start))
    }

    fn build(&mut self, program: &Program, entry: &str) -> Ran<Model> {
        let unit = self.machine.unit;
        let passed = self.machine.terms.variable("cycle time", Sort::Bits(31));
        self.time = match program.cycle_time {
            Some(fixed) => self.machine.terms.bits(32, fixed),
            None => self.machine.terms.resize(passed, 32, false),
        };
        for declaration in unit.types.values() {
            self.machine.named(&unit.expressions[declaration.names[0]].text)?;
        }
        let (mut cells, (globals, _), (own, _)) =
            (Vec::new(), self.machine.layout(&unit.globals, None)?, self.machine.named(entry)?);
        let (Type::Record(shared), Type::Record(record)) = (globals.clone(), own.clone()) else {
            return Err(Halt::Error(None, format!("`{entry}` is also a type")));
        };
        self.machine.globals = self.allocate(globals, true, &mut cells)?.fields(&shared);
        let instance =
            self.allocate(own, unit.routines[entry].kind != Kind::Function, &mut cells)?;
        let mut frame = Frame::default();
        (frame.routine, frame.variables) = (record.routine, instance.fields(&record));
        self.machine.frame = self.machine.execute(&instance, &record, frame)?;
        for ((state, column), &after) in cells.into_iter().zip(&self.machine.flow.cells) {
            self.updates.extend(state.map(|state| (state, after)));
            self.columns.extend(column.map(|column| {
                if column.initial.is_some() { Column { term: after, ..column } } else { column }
            }));
        }
        let (completes, incidents) =
            (self.machine.flow.condition, std::mem::take(&mut self.machine.incidents));
        let mut merged: OrderedMap<&Incident, OrderedMap<Place, Vec<Term>>> = Default::default();
        for (incident, place, when) in &incidents {
            merged.entry(incident).or_default().entry(*place).or_default().push(*when);
        }
        let sites = |terms: &mut Terms, incident: &Incident| {
            let places = merged.get(incident).into_iter().flatten();
            Vec::from_iter(
                places.map(|(place, when)| site(unit, incident, *place, terms.or(when.clone()))),
            )
        };
        let cuts = merged.keys().filter(|own| {
            matches!(own, Incident::OutOfBounds | Incident::LongLoop | Incident::Unsupported(_))
        });
        let cuts = cuts.flat_map(|incident| sites(self.machine.terms, incident)).collect();
        // The standard library is the first file.
        let statements = (self.machine.passed.iter())
            .filter_map(|&(place, runs)| Some((place.file.checked_sub(1)?, place.line, runs)))
            .collect();
        let mut model = Model { cuts, statements, ..Model::default() };
        self.machine.is_quiet = true;
        for (name, label, question) in &program.questions {
            let own = match question {
                Question::Incident(incident) => sites(self.machine.terms, incident),
                Question::Requirement(_) => Vec::new(),
            };
            let claim = match question {
                Question::Incident(_) => {
                    Claim::Never(self.machine.terms.or(own.iter().map(|site| site.condition)))
                }
                Question::Requirement(requirement) => self.claim(requirement, completes)?,
            };
            model.design.properties.push(Property {
                name: name.clone(),
                label: label.clone(),
                claim,
            });
            model.sites.push(own);
        }
        if let Some((Incident::Unsupported(what), ..)) =
            self.machine.incidents.iter().find(|own| matches!(own.0, Incident::Unsupported(_)))
        {
            return Err(Halt::Unsupported(what.clone()));
        }
        Ok(self.finish(model, completes, passed))
    }

    fn claim(&mut self, requirement: &Requirement, completes: Term) -> Ran<Claim> {
        let (&Requirement::Formula(first) | &Requirement::Deadline(first, ..)) = requirement;
        let written = &self.machine.unit.expressions[first];
        self.machine.place = written.place;
        let fails = match *requirement {
            Requirement::Formula(formula) => {
                let always = if (written.form, &*written.text) == (Form::Unary, "G") {
                    written.operands[0]
                } else {
                    formula
                };
                if self.machine.is_temporal(always) {
                    let mut nodes = Vec::new();
                    self.machine.formula(formula, &mut nodes)?;
                    return Ok(Claim::Temporal(Formula { nodes, observed: Term::TRUE }));
                }
                self.machine.condition(always).map(|holds| self.machine.terms.not(holds))?
            }
            Requirement::Deadline(trigger, response, limit) => {
                let (trigger, response) =
                    (self.machine.condition(trigger)?, self.machine.condition(response)?);
                let [zero, limit] = [0, limit].map(|time| self.machine.terms.bits(32, time));
                let (waits, waited) = (
                    self.variable("deadline.open", Term::FALSE),
                    self.variable("deadline.waited", zero),
                );
                let (longer, terms) = (self.later(waited), &mut *self.machine.terms);
                let (asked, missing, is_late) = (
                    terms.or([waits, trigger]),
                    terms.not(response),
                    terms.apply(BitsOp::UnsignedLess, &[limit, longer]),
                );
                let still = terms.and([waits, missing]);
                self.updates.extend([
                    (waits, terms.and([asked, missing])),
                    (waited, terms.ite(still, longer, zero)),
                ]);
                terms.and([waits, is_late])
            }
        };
        Ok(Claim::Never(self.machine.terms.and([completes, fails])))
    }

    fn finish(&mut self, mut model: Model, completes: Term, passed: Term) -> Model {
        let (terms, mut system) = (&mut *self.machine.terms, std::mem::take(&mut self.system));
        // A timer that is called in every cycle has no time to keep between them.
        let initial: Map<Term, Option<Term>> =
            system.variables.iter().map(|own| (own.term, own.initial)).collect();
        let fixed: Map<Term, Term> =
            self.updates.extract_if(.., |(state, after)| initial[state] == Some(*after)).collect();
        let mut known = Substitution::new(fixed);
        let updates = self
            .updates
            .iter()
            .map(|&(state, after)| (state, known.apply(terms, after)))
            .filter(|(state, after)| state != after)
            .collect();
        system.actions.push(Action {
            label: String::new(),
            guard: known.apply(terms, completes),
            updates,
        });
        system.inputs = std::mem::take(&mut self.machine.inputs);
        let roots =
            model.design.properties.iter().flat_map(|own| own.claim.roots()).chain(system.roots());
        let shown = self
            .columns
            .iter()
            .map(|own| own.term)
            .chain(model.cuts.iter().map(|own| own.condition));
        if terms.variables(roots.chain(shown)).contains(&passed) {
            let zero = terms.bits(31, 0);
            system.inputs.push(passed);
            system.fairness.extend(
                model
                    .design
                    .properties
                    .iter()
                    .any(|own| matches!(own.claim, Claim::Temporal(_)))
                    .then(|| terms.different(passed, zero)),
            );
            self.columns.insert(
                0,
                Column {
                    name: "time passed".into(),
                    initial: None,
                    term: self.time,
                    of: Type::Integer(TIME),
                },
            );
        }
        for column in &self.columns {
            model.design.signals.push((column.name.clone(), column.term));
            if matches!(&column.of, Type::Integer(of) if of.is_signed && of.family == Family::Number)
                && terms.value(column.term).is_none()
            {
                model.design.notations.insert(column.term, Notation::Signed);
            }
        }
        (model.design.system, model.columns) = (system.into(), std::mem::take(&mut self.columns));
        model
    }
}

fn site(unit: &Unit, incident: &Incident, place: Place, condition: Term) -> Site {
    let what = match incident {
        Incident::Assertion(_) => "the assertion fails".into(),
        Incident::Overflow => "an integer overflows".into(),
        Incident::DivisionByZero => "a divisor is zero".into(),
        Incident::OutOfBounds => "an index is out of bounds".into(),
        Incident::Endless => "the loop never ends".into(),
        Incident::LongLoop => "the loop has more rounds than quod unrolls".into(),
        Incident::Unsupported(what) => format!("quod cannot compute with {what}"),
    };
    Site {
        condition,
        file: unit.sources[place.file].name().into(),
        line: place.line,
        what,
        is_long_loop: *incident == Incident::LongLoop,
    }
}
