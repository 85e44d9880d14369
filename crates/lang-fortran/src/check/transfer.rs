//! What a program exchanges with its surroundings. Output is evaluated and dropped, and input is any value.

use super::call::{Actual, arrange};
use super::declare::scalar;
use super::expression::failure;
use super::statement::{assertion_fails, statements, when};
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Phrase, Term};
use crate::tree::{Action, Expression, Holding, Range, Storage, Supply, Type};
use quod_code::Fault;

/// Subroutines that give values: the names of their arguments, how many of those they only read, and
/// what they give.
const SUPPLIERS: [(&str, &[&str], usize, Range); 13] = [
    ("random_number", &["harvest"], 0, Range::Fraction),
    ("random_seed", &["put", "size", "get"], 1, Range::NotNegative),
    ("cpu_time", &["time"], 0, Range::Rising),
    ("system_clock", &["count", "count_rate", "count_max"], 0, Range::Rising),
    ("date_and_time", &["date", "time", "zone", "values"], 0, Range::Any),
    ("get_command", &["command", "length", "status"], 0, Range::NotNegative),
    ("get_command_argument", &["number", "value", "length", "status"], 1, Range::NotNegative),
    ("getarg", &["pos", "value"], 1, Range::Any),
    ("get_environment_variable", &["name", "value", "length", "status"], 1, Range::NotNegative),
    ("getenv", &["name", "value"], 1, Range::Any),
    ("flush", &["unit"], 1, Range::Any),
    ("srand", &["seed"], 1, Range::Any),
    ("sleep", &["seconds"], 1, Range::Any),
];

fn raise(flag: &Expression) -> Action {
    Action::Assign(flag.clone(), Expression::truth(true, flag.span))
}

fn ends_unmodelled(what: &str, span: Span) -> Action {
    Action::Evaluate(failure(Fault::Unmodelled, what.into(), Type::None, span))
}

impl Checker<'_> {
    fn input(&mut self, target: Expression, name: &str, range: Range) -> Checked<Action> {
        if target.root().is_none() {
            return self.refuse(target.span, "expected a variable");
        } else if let Type::Record(record) = target.of_type
            && self.program.records[record].owns_memory
        {
            return unmodelled("input to a type with allocatable components");
        }
        self.changes(&target);
        self.forget(&target);
        Ok(Action::Input(target, Supply { name: name.to_uppercase(), range }))
    }

    fn output(&mut self, value: Expression) -> Checked<Action> {
        if matches!(value.of_type, Type::Record(_))
            && !(self.specifics("(transfer)").is_empty()
                && self.bound_procedures(value.of_type, "(transfer)")?.is_empty())
        {
            return unmodelled("a type with procedures for input and output");
        }
        self.forget(&value);
        Ok(Action::Evaluate(value))
    }

    fn items_of(&mut self, keyword: &str, items: &[Phrase]) -> Checked<Vec<Action>> {
        let mut actions = Vec::new();
        for item in items {
            match &item.term {
                Term::Loop(inner, control) => {
                    let steps = self.steps(control)?;
                    actions.push(Action::Do(
                        steps,
                        statements(self.items_of(keyword, inner)?, item.span),
                    ));
                }
                Term::Parentheses(inner) if inner.len() > 2 => {
                    actions.extend(self.items_of(keyword, inner)?)
                }
                _ => {
                    let value = self.expression(item)?;
                    actions.push(match keyword {
                        "read" => self.input(value, keyword, Range::Any)?,
                        _ => self.output(value)?,
                    })
                }
            }
        }
        Ok(actions)
    }

    pub(super) fn transfer(
        &mut self,
        keyword: &str,
        specifiers: &[Argument],
        items: &[Phrase],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let (mut actions, mut endings) =
            (self.file_history(keyword, specifiers, span)?, Vec::new());
        for (position, Argument { keyword: own, value }) in specifiers.iter().enumerate() {
            let name = own.as_deref().unwrap_or(if position == 0 { "unit" } else { "fmt" });
            match (name, &value.term) {
                ("iostat" | "err" | "end" | "eor", _) => endings.push((name, value)),
                (_, Term::Star) => {}
                ("fmt" | "nml", Term::Name(group)) if self.is_namelist(group) => {
                    if keyword == "read" {
                        return unmodelled("the input of a NAMELIST");
                    }
                }
                _ => {
                    let value = self.expression(value)?;
                    if keyword == "inquire" && !matches!(name, "unit" | "file" | "exist" | "iomsg")
                    {
                        return unmodelled(format!("INQUIRE with {}=", name.to_uppercase()));
                    }
                    let is_set = matches!(name, "iomsg" | "size" | "newunit" | "id")
                        || keyword == "inquire" && !matches!(name, "unit" | "file");
                    actions.extend(match name {
                        _ if is_set => vec![self.input(value, keyword, Range::Any)?],
                        "unit" if value.of_type == Type::Character => {
                            self.internal_file(value, keyword == "write")?
                        }
                        _ => vec![self.output(value)?],
                    });
                }
            }
        }
        actions.extend(self.items_of(keyword, items)?);
        if endings.is_empty() {
            return Ok(actions);
        }
        let status = self.helper_variable(scalar("", Type::INTEGER, span), Storage::Counter);
        actions.push(match keyword {
            "read" => self.input(status.clone(), "the status of READ", Range::Any)?,
            "open" => self.input(status.clone(), "the status of OPEN", Range::NotNegative)?,
            _ => Action::Assign(status.clone(), Expression::number(0, Type::INTEGER, span)),
        });
        endings.sort_by_key(|ending| ending.0 != "iostat");
        for (name, value) in endings {
            let (operator, limit) = match name {
                "err" => (">", 0),
                "end" => ("==", -1),
                _ => ("==", -2),
            };
            actions.push(match value.term {
                Term::Integer(label, None) if name != "iostat" => {
                    let label = self.label(label as u32, value.span);
                    when(self.compare(operator, status.clone(), limit)?, Action::Goto(label))
                }
                _ => {
                    let target = self.target(value)?;
                    self.intrinsic_assignment(target, status.clone())?
                }
            });
        }
        Ok(actions)
    }

    /// A truth that starts as false.
    fn flag(&mut self, name: &[u8], span: Span) -> Expression {
        let known = self.flags.get(name).copied();
        let variable = known.unwrap_or_else(|| {
            self.add_variable(scalar("", Type::LOGICAL, span), Storage::Static, &Default::default())
        });
        self.flags.insert(name.into(), variable);
        self.whole_variable(variable, Span { end: span.start, ..span })
    }

    /// A file holds anything only until the program may come back to what it has written: by going
    /// back in a file, or by opening one again.
    fn file_history(
        &mut self,
        keyword: &str,
        specifiers: &[Argument],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let given = |name: &str| specifiers.iter().find(|own| own.keyword.as_deref() == Some(name));
        let unit = given("unit").or(specifiers.first().filter(|own| own.keyword.is_none()));
        let unit = unit.filter(|own| !matches!(own.value.term, Term::Star));
        let unit = unit.map(|own| self.expression(&own.value)).transpose()?;
        unit.iter().for_each(|unit| self.forget(unit));
        let is_file = |own: Expression| {
            own.of_type != Type::Character && !matches!(self.folded(own).integer(), Some(0 | 5 | 6))
        };
        if !unit.is_some_and(is_file) && !matches!(keyword, "open" | "inquire") {
            return Ok(Vec::new());
        }
        let (has_written, has_returned) =
            (self.flag(b"written", span), self.flag(b"returned", span));
        let comes_back = when(has_written.clone(), raise(&has_returned));
        let fails = ends_unmodelled("input from a file that it may have written", span);
        Ok(match keyword {
            "write" | "endfile" => vec![raise(&has_written)],
            "rewind" | "backspace" => vec![comes_back],
            "inquire" => vec![when(has_written, fails)],
            "read" if given("rec").or(given("pos")).is_some() => vec![when(has_written, fails)],
            "read" => vec![when(has_returned, fails)],
            "open" => {
                let name = given("file").map_or(&[][..], |own| self.script.slice(own.value.span));
                let is_known = self.flag(&[b"opened ", name].concat(), span);
                vec![when(is_known.clone(), comes_back), raise(&is_known)]
            }
            _ => Vec::new(),
        })
    }

    fn internal_file(&mut self, file: Expression, writes: bool) -> Checked<Vec<Action>> {
        let Some(text) = file.root().filter(|_| !self.program.is_aliased(&file)) else {
            return unmodelled("the conversion of text by READ or WRITE");
        };
        let action = if writes {
            self.sets(&file);
            self.output(file)?
        } else {
            Action::Evaluate(file)
        };
        Ok(vec![action, Action::Format { text, writes }])
    }

    /// What the subroutine `name` does, if quod knows it.
    pub(super) fn intrinsic_subroutine(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Option<Vec<Action>>> {
        if let Some(&(_, names, read, range)) = SUPPLIERS.iter().find(|own| own.0 == name) {
            let is_seed_size =
                name == "random_seed" && actuals.iter().any(|own| own.value.rank == 0);
            if is_seed_size
                && let [Actual { value, .. }] = actuals
                && value.root().is_some()
            {
                self.sets(value);
                let size = Expression::number(8, Type::INTEGER, span);
                return Ok(Some(vec![self.intrinsic_assignment(value.clone(), size)?]));
            }
            let Some(arguments) = arrange(names, actuals.to_vec()) else { return Ok(None) };
            let one = |(position, own): (usize, Option<Expression>)| match position < read {
                true => Some(self.output(own?)),
                // All but the first result of a clock are its constants.
                false if range == Range::Rising && position > 0 => {
                    Some(self.input(own?, names[position], Range::Fixed))
                }
                false => Some(self.input(own?, name, range)),
            };
            let mut actions: Vec<Action> =
                arguments.into_iter().enumerate().filter_map(one).collect::<Checked<_>>()?;
            // Random numbers are independent inputs, which they are not once a seed comes again.
            if matches!(name, "random_seed" | "srand") && !actuals.is_empty() {
                let is_seeded = self.flag(b"seeded", span);
                let fails = ends_unmodelled("a second use of the seed", span);
                actions.extend([when(is_seeded.clone(), fails), raise(&is_seeded)]);
            }
            return Ok(Some(actions));
        }
        let values: Vec<&Expression> = actuals.iter().map(|own| &own.value).collect();
        let is_condition =
            |own: &Expression| matches!(own.of_type, Type::Logical(_)) && own.rank == 0;
        Ok(Some(match (name, &values[..]) {
            ("abort" | "reach_error", []) => {
                vec![assertion_fails(&format!("`{name}` is called"), span)]
            }
            ("assume", &[condition]) if is_condition(condition) => {
                vec![Action::Assume(condition.clone())]
            }
            ("assert", &[condition, ..]) if is_condition(condition) => {
                let fails = statements([assertion_fails("the assertion fails", span)], span);
                vec![Action::If(condition.clone(), Vec::new(), fails)]
            }
            ("exit", [] | [_]) => self.stop(values.first().copied().cloned(), span)?,
            ("move_alloc", _)
                if let Some([Some(from), Some(to)]) =
                    arrange(&["from", "to"], actuals.to_vec()).as_deref()
                    && [from, to].map(|own| self.program.holding(own))
                        == [Some(Holding::Allocatable); 2]
                    && (from.of_type, from.rank) == (to.of_type, to.rank) =>
            {
                [from, to].into_iter().for_each(|own| self.sets(own));
                vec![Action::Move(from.clone(), to.clone())]
            }
            _ => return Ok(None),
        }))
    }
}
