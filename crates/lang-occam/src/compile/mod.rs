//! From syntax to code. Types are checked on the way, each time that a routine is expanded.

mod alias;
mod claim;
mod communication;
mod expression;
mod literal;
mod process;
mod routine;
mod specification;
mod usage;

use crate::code::{Address, Cell, Code, Datum, Fault, Formula, Instruction, Location, Node};
use crate::code::{Op, Process, Variable};
use crate::read::{At, Files, Refusal};
use crate::scalar::{Operator, Scalar};
use crate::syntax::{ClaimSyntax, Declared, Function, Procedure, Scoped, Specification, Unit};
use crate::types::{Direction, Protocol, Type};
use quod_base::{Map, Set};
use std::sync::Arc;

const MAX_DEPTH: usize = 600;
const MAX_WORK: usize = 8_000_000;
const MAX_MEMORY: i64 = 1 << 26;
const MAX_PROCESSES: usize = 50_000;
const MAX_CHANNELS: usize = 1_000_000;

type Compiled<T = ()> = Result<T, Refusal>;

/// Which annotations the code is to check. All others are comments.
#[derive(Clone, Copy)]
pub(crate) enum Watch<'a> {
    Nothing,
    Assertions,
    /// The `--#CLAIM` at this position.
    Claim(usize),
    /// A claim that stands outside the text.
    Outside(&'a ClaimSyntax),
}

#[derive(Clone)]
enum Place {
    Value(Formula),
    Memory(Location),
    /// The number of the first channel, or its position in a table of numbers.
    Channels(Formula, Option<Arc<[Formula]>>),
    Timers,
}

/// What an expression stands for.
#[derive(Clone)]
struct Object {
    of: Type,
    place: Place,
    is_variable: bool,
    /// For channels of which just one end may be used.
    direction: Option<Direction>,
}

impl Object {
    fn new(of: Type, place: Place) -> Self {
        Self { of, place, is_variable: false, direction: None }
    }

    fn value(of: Type, formula: Formula) -> Self {
        Self::new(of, Place::Value(formula))
    }
}

#[derive(Clone)]
enum Binding<'a> {
    Object(Object),
    Type(Type),
    Protocol(Arc<Protocol>),
    Procedure(&'a Procedure),
    Function(&'a Function),
}

struct Compiler<'a> {
    unit: &'a Unit,
    files: &'a Files,
    watch: Watch<'a>,
    code: Code,
    bindings: Vec<Option<Binding<'a>>>,
    /// For each name in an outside claim, all that it has stood for.
    instances: Map<Declared, Vec<Binding<'a>>>,
    /// The routines whose bodies have been checked.
    expanded: Set<Declared>,
    constants: Map<Vec<Cell>, usize>,
    /// The place in the user's own text that the next instruction is blamed on.
    at: At,
    process: u32,
    /// The replicator indices that tell this process from its twins.
    indices: Vec<i64>,
    /// The variables in scope, and the first free address.
    open: Vec<u32>,
    top: u32,
    /// Inside a value process, the first variable that it may change.
    pure_from: Option<u32>,
    /// Whether the code is made only to check it, and will be dropped.
    is_trial: bool,
    is_claim: bool,
    aliases: alias::Aliases,
    depth: usize,
    work: usize,
}

/// The code of the program, which is the `entry`, or else the last `PROC`.
pub(crate) fn compile<'a>(
    unit: &'a Unit,
    files: &'a Files,
    entry: Option<&str>,
    watch: Watch<'a>,
) -> Compiled<Code> {
    let mut compiler = Compiler {
        unit,
        files,
        watch,
        code: Code { processes: vec![Process::default()], ..Code::default() },
        bindings: vec![None; unit.declarations.len()],
        instances: Map::default(),
        expanded: Set::default(),
        constants: Map::default(),
        at: At::default(),
        process: 0,
        indices: Vec::new(),
        open: Vec::new(),
        top: 0,
        pure_from: None,
        is_trial: false,
        is_claim: false,
        aliases: alias::Aliases::default(),
        depth: 0,
        work: 0,
    };
    if let Watch::Outside(claim) = watch {
        compiler.instances = claim.names.iter().map(|&name| (name, Vec::new())).collect();
    }
    compiler.within(&unit.specifications, |compiler| compiler.program(entry))?;
    compiler.emit(Op::End);
    compiler.code.processes[0].code = 0..compiler.here();
    if let Watch::Outside(claim) = watch {
        compiler.outside_claim(claim)?;
    }
    usage::check(&mut compiler.code, files)?;
    Ok(compiler.code)
}

impl<'a> Compiler<'a> {
    fn here(&self) -> Address {
        self.code.instructions.len() as Address
    }

    fn blame(&mut self, at: At) {
        if !self.files.is_built_in(at) {
            self.at = at;
        }
    }

    fn emit(&mut self, op: Op) -> Address {
        self.work += 1;
        self.code.instructions.push(Instruction { op, at: self.at });
        self.here() - 1
    }

    /// Makes the jump at `address` lead here.
    fn land(&mut self, address: Address) {
        let here = self.here();
        match &mut self.code.instructions[address as usize].op {
            Op::Jump(target) | Op::Branch(_, target) | Op::Offer(_, target) => *target = here,
            other => unreachable!("{other:?} does not jump"),
        }
    }

    fn check(&mut self, condition: Formula, fault: Fault) {
        if condition.constant() != Some(1) {
            self.emit(Op::Check(condition, fault));
        }
    }

    fn name(&self, declared: Declared) -> Arc<str> {
        self.unit.declarations[declared].name.clone()
    }

    fn bind(&mut self, declared: Declared, binding: Binding<'a>) {
        if let Some(instances) = self.instances.get_mut(&declared).filter(|_| !self.is_trial) {
            instances.push(binding.clone());
        }
        self.bindings[declared] = Some(binding);
    }

    fn nested<T>(&mut self, at: At, rule: impl FnOnce(&mut Self) -> Compiled<T>) -> Compiled<T> {
        (self.depth, self.work) = (self.depth + 1, self.work + 1);
        if self.depth > MAX_DEPTH {
            return Err(at.refuse(format!("constructs and calls are nested over {MAX_DEPTH} deep")));
        } else if self.work > MAX_WORK {
            let message = format!("with its calls expanded, the program has over {MAX_WORK} parts");
            return Err(self.at.refuse(message));
        }
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Applies `rule`, and then ends the scope of the variables that it made.
    fn frame<T>(&mut self, rule: impl FnOnce(&mut Self) -> Compiled<T>) -> Compiled<T> {
        let (open, top, mark) = (self.open.len(), self.top, self.aliases.mark());
        let result = rule(self)?;
        self.aliases.release(mark);
        if matches!(self.watch, Watch::Claim(_) | Watch::Outside(_)) && self.open.len() > open {
            // Here a claim can see the last values.
            self.emit(Op::Nothing);
        }
        let here = self.here();
        for variable in self.open.drain(open..) {
            self.code.variables[variable as usize].scope.end = here;
        }
        self.top = top;
        Ok(result)
    }

    /// Applies `rule` after `specifications`, whose variables last as long as the present frame.
    fn under<T>(
        &mut self,
        specifications: &'a [Specification],
        rule: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<T> {
        let mut labels = Vec::new();
        specifications.iter().try_for_each(|own| self.specification(own, &mut labels))?;
        let result = rule(self)?;
        for (name, start) in labels {
            let end = self.emit(Op::Nothing) + 1;
            self.code.labels.push((name, start..end));
        }
        self.unguarded(|compiler| {
            specifications.iter().rev().try_for_each(|own| compiler.check_unused(own))
        })?;
        Ok(result)
    }

    fn within<T>(
        &mut self,
        specifications: &'a [Specification],
        rule: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<T> {
        self.frame(|compiler| compiler.under(specifications, rule))
    }

    fn scoped<S, T>(
        &mut self,
        scoped: &'a Scoped<S>,
        rule: impl FnOnce(&mut Self, &'a S) -> Compiled<T>,
    ) -> Compiled<T> {
        self.nested(scoped.at, |compiler| {
            compiler.within(&scoped.specifications, |compiler| {
                compiler.blame(scoped.at);
                rule(compiler, &scoped.item)
            })
        })
    }

    /// Checks what `rule` compiles, and drops the code.
    fn trial(&mut self, rule: impl FnOnce(&mut Self) -> Compiled) -> Compiled {
        let code = &self.code;
        let counts = [code.instructions.len(), code.variables.len(), code.channels.len()];
        let (processes, labels) = (code.processes.len(), code.labels.len());
        let memory = code.processes[self.process as usize].memory;
        let was_trial = std::mem::replace(&mut self.is_trial, true);
        self.frame(rule)?;
        self.is_trial = was_trial;
        let code = &mut self.code;
        code.instructions.truncate(counts[0]);
        code.variables.truncate(counts[1]);
        code.channels.truncate(counts[2]);
        code.processes.truncate(processes);
        code.labels.truncate(labels);
        code.processes[self.process as usize].memory = memory;
        Ok(())
    }

    /// The size of a type whose lengths must all be constant.
    fn size_of(&self, of: &Type, at: At) -> Compiled<u32> {
        let size = of.size().constant().filter(|_| of.lengths().all(Option::is_some));
        match size {
            Some(size @ 0..=MAX_MEMORY) => Ok(size as u32),
            None if self.is_trial && of.lengths().all(Option::is_some) => Ok(1),
            None if !of.lengths().all(|length| matches!(length, Some(Formula::Constant(_)))) => {
                Err(at.refuse(format!("the size of `{of}` must be constant here")))
            }
            _ => Err(at.refuse(format!("`{of}` is larger than {MAX_MEMORY} bytes"))),
        }
    }

    /// A new variable. The next instruction must set it up.
    fn allocate(&mut self, name: Option<Declared>, of: &Type) -> Compiled<Location> {
        let (size, number) = (self.size_of(of, self.at)?, self.code.variables.len() as u32);
        self.code.variables.push(Variable {
            declared: name.map(|name| (self.name(name), of.clone())),
            address: self.top,
            size,
            process: self.process,
            scope: self.here() + 1..Address::MAX,
            is_fixed: false,
            values: None,
        });
        self.open.push(number);
        self.top += size;
        if i64::from(self.top) > MAX_MEMORY {
            return Err(self.at.refuse(format!("a process needs over {MAX_MEMORY} bytes")));
        }
        let memory = &mut self.code.processes[self.process as usize].memory;
        *memory = self.top.max(*memory);
        Ok(Location { variable: Some(number), offset: Formula::ZERO })
    }

    /// A new variable without a value.
    fn declare(&mut self, name: Option<Declared>, of: &Type) -> Compiled<Object> {
        let location = self.allocate(name, of)?;
        self.emit(Op::Declare(self.code.variables.len() as u32 - 1));
        Ok(Object { is_variable: true, ..Object::new(of.clone(), Place::Memory(location)) })
    }

    /// A new variable that starts as `datum`.
    fn copy(&mut self, name: Option<Declared>, of: &Type, datum: Datum) -> Compiled<Location> {
        let location = self.allocate(name, of)?;
        self.emit(Op::Assign(vec![(location.clone(), datum)]));
        Ok(location)
    }

    /// A formula that keeps the value that `formula` has now.
    fn fix(&mut self, name: Option<Declared>, of: &Type, formula: Formula) -> Compiled<Formula> {
        let Formula::Node(node) = &formula else { return Ok(formula) };
        if let Node::Load(_, Location { variable: Some(own), offset: Formula::Constant(_) }) =
            **node
            && self.code.variables[own as usize].is_fixed
        {
            return Ok(formula);
        }
        let (scalar, values) = (of.scalar().expect("a scalar type"), self.code.values(&formula));
        let location = self.copy(name, of, Datum::Scalar(scalar, formula))?;
        let variable = self.code.variables.last_mut().expect("it was just made");
        (variable.is_fixed, variable.values) = (true, values.map(Into::into));
        Ok(Node::Load(scalar, location).into())
    }

    fn fix_offset(&mut self, offset: Formula) -> Compiled<Formula> {
        self.fix(None, &Type::INT64, offset)
    }

    fn constant(&mut self, cells: Vec<Cell>) -> Location {
        let table = &mut self.code.constants;
        let offset = self.constants.entry(cells).or_insert_with_key(|cells| {
            table.extend(cells);
            table.len() - cells.len()
        });
        Location { variable: None, offset: Formula::Constant(*offset as i64) }
    }

    /// The bytes of a datum that is constant.
    fn cells(&self, datum: &Datum) -> Option<Vec<Cell>> {
        match datum {
            Datum::Scalar(scalar, formula) => {
                Some(scalar.cells(Some(formula.constant()?)).collect())
            }
            Datum::Block(Location { variable: None, offset }, size) => {
                let rest = self.code.constants.get(offset.constant()? as usize..)?;
                Some(rest.get(..size.constant()? as usize)?.to_vec())
            }
            Datum::Block(..) => None,
        }
    }

    fn load(&self, scalar: Scalar, location: &Location) -> Formula {
        let cells =
            self.cells(&Datum::Block(location.clone(), Formula::Constant(scalar.size() as i64)));
        match cells.and_then(|cells| scalar.read(&cells)) {
            Some(value) => Formula::Constant(value),
            None => Node::Load(scalar, location.clone()).into(),
        }
    }

    fn datum(&self, object: &Object, at: At) -> Compiled<Datum> {
        match (&object.place, object.of.scalar()) {
            (Place::Value(formula), Some(scalar)) => Ok(Datum::Scalar(scalar, formula.clone())),
            (Place::Memory(location), Some(scalar)) => {
                Ok(Datum::Scalar(scalar, self.load(scalar, location)))
            }
            (Place::Memory(location), None) => Ok(Datum::Block(location.clone(), object.of.size())),
            _ => Err(at.refuse(format!("expected a value, found `{}`", object.of))),
        }
    }

    fn formula(&self, object: &Object, at: At) -> Compiled<(Scalar, Formula)> {
        match self.datum(object, at)? {
            Datum::Scalar(scalar, formula) => Ok((scalar, formula)),
            Datum::Block(..) => {
                Err(at.refuse(format!("expected a single value, found `{}`", object.of)))
            }
        }
    }

    /// Demands that the types agree: now, and at run time for the lengths that are not constant.
    fn agree(&mut self, wanted: &Type, found: &Type, at: At) -> Compiled {
        if !wanted.matches(found) {
            return Err(at.refuse(format!("expected `{wanted}`, found `{found}`")));
        }
        for lengths in wanted.lengths().zip(found.lengths()) {
            if let (Some(wanted), Some(found)) = lengths
                && wanted != found
            {
                self.check(wanted.clone().wide(Operator::Equal, found.clone()), Fault::Lengths);
            }
        }
        Ok(())
    }
}
