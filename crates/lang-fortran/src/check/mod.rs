//! From the syntax to the checked program. A name is resolved when it is first used, and only the
//! procedures that the entry can reach are checked, so what quod has no model of costs nothing until then.

mod allocation;
mod call;
mod constant;
mod declare;
mod designator;
mod expression;
mod intrinsic;
mod mpi;
mod names;
mod record;
mod shared;
mod statement;
mod transfer;

use crate::DEEPEST;
use crate::script::{Script, Span};
use crate::syntax::{Definition, Role, Unit};
use crate::tree::{Action, Procedure, ProcedureId, Program, Statement, Type, VariableId};
use names::Scope;
use quod_base::{Diagnostic, Map};
use quod_code::Fault;

#[derive(Clone, Debug)]
enum Problem {
    /// The program is not Fortran.
    Refused(Diagnostic),
    /// A run that gets here ends with this fault.
    Fails(Fault, String),
}

type Checked<T> = Result<T, Problem>;

fn unmodelled<T>(what: impl Into<String>) -> Checked<T> {
    Err(Problem::Fails(Fault::Unmodelled, what.into()))
}

/// What is known of a dummy procedure or a pointer to one.
#[derive(Clone, Copy)]
struct Interface {
    model: Option<ProcedureId>,
    result: Option<Type>,
}

/// A call, with each actual argument that is a whole variable.
struct Edge {
    caller: Option<ProcedureId>,
    callee: Option<ProcedureId>,
    variables: Vec<Option<VariableId>>,
}

struct Checker<'a> {
    script: &'a Script,
    program: Program,
    scopes: Vec<Scope<'a>>,
    scope: usize,
    modules: Map<&'a str, usize>,
    externals: Map<&'a str, &'a Unit>,
    /// The procedure for each unit, by where that starts.
    procedures: Map<u32, Checked<ProcedureId>>,
    /// For each procedure.
    units: Vec<&'a Unit>,
    /// For each record: its definition and the scope of that.
    definitions: Vec<(&'a Definition, usize)>,
    interfaces: Map<VariableId, Interface>,
    commons: Map<&'a str, usize>,
    /// The scopes of the procedures whose bodies are still to be checked.
    owed: Vec<usize>,
    edges: Vec<Edge>,
    /// What the program has done to files and to the seed, by name; see [`Self::flag`].
    flags: Map<Vec<u8>, VariableId>,
    flow: statement::Flow<'a>,
    depth: usize,
}

/// The program that starts in the procedure `entry`, or else in the main program.
pub(crate) fn check(
    script: &Script,
    units: &[Unit],
    entry: Option<&str>,
) -> Result<(Program, ProcedureId), Diagnostic> {
    let mut checker = Checker {
        script,
        program: Program::default(),
        scopes: Vec::new(),
        scope: 0,
        modules: Map::default(),
        externals: Map::default(),
        procedures: Map::default(),
        units: Vec::new(),
        definitions: Vec::new(),
        interfaces: Map::default(),
        commons: Map::default(),
        owed: Vec::new(),
        edges: Vec::new(),
        flags: Map::default(),
        flow: statement::Flow::default(),
        depth: 0,
    };
    match checker.whole(units, entry) {
        Ok(entry) => Ok((checker.program, entry)),
        Err(Problem::Refused(diagnostic)) => Err(diagnostic),
        Err(Problem::Fails(_, what)) => Err(Diagnostic::about(
            script.files[0].name(),
            format!("the program starts with {what}; quod has no model of that"),
        )),
    }
}

impl<'a> Checker<'a> {
    fn whole(&mut self, units: &'a [Unit], entry: Option<&str>) -> Checked<ProcedureId> {
        for unit in units {
            let is_taken = match unit.role {
                // The user's own module takes the place of one of quod's.
                Role::Module => {
                    let scope = self.add_scope(unit, None, None);
                    let old = self.modules.insert(&unit.name, scope);
                    old.is_some_and(|old| !self.is_library(self.scopes[old].unit))
                }
                Role::Subroutine | Role::Function => {
                    self.externals.insert(&unit.name, unit).is_some()
                }
                _ => false,
            };
            if is_taken {
                return self.refuse(unit.span, format!("`{}` is defined twice", unit.name));
            }
        }
        let entry = self.entry(units, entry)?;
        self.bodies()?;
        // Any unit may give a common block its first values, whether it is called or not.
        for unit in units.iter().filter(|unit| !unit.commons.is_empty()) {
            let is_set = |name: &String| unit.names[name].initial.is_some();
            let has_values = !unit.data.is_empty() || unit.commons.values().flatten().any(is_set);
            if has_values && self.scopes.iter().all(|own| !std::ptr::eq(own.unit, unit)) {
                let scope = self.add_scope(unit, None, None);
                self.open(scope)?;
            }
        }
        self.bodies()?;
        self.settle_addresses();
        Ok(entry)
    }

    fn entry(&mut self, units: &'a [Unit], name: Option<&str>) -> Checked<ProcedureId> {
        let (name, mut found) = (name.map(str::to_ascii_lowercase), Vec::new());
        for unit in units.iter().filter(|unit| !self.is_library(unit)) {
            match (unit.role, &name) {
                (Role::Program, None) => found.push((unit, None)),
                (Role::Module, Some(name)) => {
                    let own = name.strip_prefix(&format!("{}::", unit.name)).unwrap_or(name);
                    let inner = unit.procedures.get(own).filter(|inner| !inner.is_interface);
                    found.extend(inner.map(|inner| (inner, Some(self.modules[&*unit.name]))));
                }
                (_, Some(name)) if unit.name == *name => found.push((unit, None)),
                _ => {}
            }
        }
        let why = match (&found[..], name) {
            (&[(unit, host)], _) => return self.procedure(unit, host),
            ([], None) => "there is no main program; name a procedure with --entry".into(),
            ([], Some(name)) => format!("there is no procedure `{name}`"),
            ([_, second, ..], None) => {
                return self.refuse(second.0.span, "this is a second main program");
            }
            (_, Some(name)) => format!("several procedures are `{name}`; write `MODULE::{name}`"),
        };
        Err(Problem::Refused(Diagnostic::about(self.script.files[0].name(), why)))
    }

    /// A host comes before its internal procedures, which must see the variables that it implies.
    fn bodies(&mut self) -> Checked<()> {
        while let Some(scope) = self.owed.pop() {
            (self.scope, self.flow) = (scope, statement::Flow::default());
            let unit = self.scopes[scope].unit;
            let body = self.open(scope).and_then(|()| self.body(&unit.body));
            let body = self.recover(body, unit.span)?;
            self.current().expect("a procedure").body = body;
        }
        Ok(())
    }

    /// Finds the procedures with effects, and so the variables whose addresses are passed.
    fn settle_addresses(&mut self) {
        let procedures = &mut self.program.procedures;
        let has_effects =
            |all: &[Procedure], id: Option<ProcedureId>| id.is_none_or(|id| all[id.0].has_effects);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for edge in self.edges.iter().rev() {
                if let Some(caller) = edge.caller.filter(|_| has_effects(procedures, edge.callee)) {
                    has_grown |= !std::mem::replace(&mut procedures[caller.0].has_effects, true);
                }
            }
        }
        for edge in &self.edges {
            for (position, variable) in edge.variables.iter().enumerate() {
                let is_shared = edge.callee.is_none_or(|callee| {
                    let callee = &self.program.procedures[callee.0];
                    let is_copied = |&dummy| self.program.is_by_value(callee, dummy);
                    callee.has_effects && !callee.dummies.get(position).is_some_and(is_copied)
                });
                if let Some(variable) = variable.filter(|_| is_shared) {
                    let own = &mut self.program.variables[variable.0];
                    own.usage.has_address |= own.entity.of_type != Type::Procedure;
                }
            }
        }
    }

    fn is_library(&self, unit: &Unit) -> bool {
        self.script.files[self.script.place(unit.span).file as usize].name() == crate::LIBRARY
    }

    fn current(&mut self) -> Option<&mut Procedure> {
        Some(&mut self.program.procedures[self.scopes[self.scope].procedure?.0])
    }

    fn refuse<T>(&self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(Problem::Refused(self.script.error(span, message)))
    }

    /// The statements, or one that fails in their place.
    fn recover(&self, checked: Checked<Vec<Statement>>, span: Span) -> Checked<Vec<Statement>> {
        match checked {
            Err(Problem::Fails(fault, why)) => {
                let action = Action::Evaluate(expression::failure(fault, why, Type::None, span));
                Ok(vec![Statement { action, span }])
            }
            other => other,
        }
    }

    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth > DEEPEST {
            return self.refuse(span, format!("this nests more than {DEEPEST} levels deep"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}
