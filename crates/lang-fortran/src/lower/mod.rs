//! From the checked program to code. Only what the entry can reach is lowered.

mod array;
mod assignment;
mod call;
mod callable;
mod control;
mod descriptor;
mod elemental;
mod inexact;
mod reduction;
mod statement;
mod storage;
mod value;
mod view;

pub(crate) use callable::callable;

use crate::script::{Script, Span};
use crate::tree::{Expression, Form, LabelId, ProcedureId, Program, Type, VariableId};
use descriptor::Upkeep;
use quod_base::{Diagnostic, Map, OrderedMap, Set};
use quod_code::{Code, Ending, Instruction, Operand, Text};
use quod_lower::{Builder, Label};
use std::collections::BTreeSet;
use value::Value;
use view::View;

/// The procedure that is being lowered.
#[derive(Default)]
struct Frame<'a> {
    labels: OrderedMap<LabelId, Label>,
    bound: Set<LabelId>,
    exit: Option<Label>,
    /// The `BLOCK` constructs that are open, each with its variables and its labels.
    blocks: Vec<(&'a [VariableId], Set<LabelId>)>,
    /// Each global that internal procedures use, with the register for what an outer call has in it.
    saved: Vec<(Operand, Operand)>,
    /// The temporary objects that exist.
    pending: Vec<(View<'a>, Type)>,
    counters: Map<VariableId, Operand>,
}

struct Lowering<'a> {
    program: &'a Program,
    script: &'a Script,
    out: Builder,
    frame: Frame<'a>,
    /// Where each variable is. For an allocatable or a pointer, that is where its descriptor is.
    homes: Map<VariableId, Value<'a>>,
    blocks: Map<usize, Operand>,
    literals: Map<Vec<u8>, Operand>,
    procedures: Map<ProcedureId, u32>,
    /// In this order, a host comes before its internal procedures.
    owed: BTreeSet<usize>,
    upkeep: OrderedMap<(Upkeep, usize), u32>,
    /// The latest value of each input that depends on its earlier ones, and whether there is any.
    latest: Map<(String, quod_code::Kind), [Operand; 2]>,
    /// Whether this only looks for the value of a constant.
    is_folding: bool,
    has_failed: bool,
}

/// The bits of `value`, if it is a constant.
pub(crate) fn fold(program: &Program, script: &Script, value: &Expression) -> Option<u128> {
    if let Form::Constant(bits) = value.form {
        return Some(bits);
    }
    let mut lowering = Lowering { is_folding: true, ..Lowering::new(program, script) };
    let number = lowering.number(value);
    lowering.out.code.constant(number).filter(|_| !lowering.has_failed)
}

pub(crate) fn lower(
    program: &Program,
    script: &Script,
    entry: ProcedureId,
) -> Result<Code, Diagnostic> {
    let mut lowering = Lowering::new(program, script);
    let start = lowering.out.declare("the start", true);
    lowering.statements(&program.initializers);
    lowering.enter(entry)?;
    lowering.out.emit(Instruction::Stop(Ending::Exit));
    lowering.out.finish(start, 0);
    Ok(lowering.finish())
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program, script: &'a Script) -> Self {
        Self {
            program,
            script,
            out: Builder::new(8),
            latest: Map::default(),
            frame: Frame::default(),
            homes: Map::default(),
            blocks: Map::default(),
            literals: Map::default(),
            procedures: Map::default(),
            owed: BTreeSet::new(),
            upkeep: OrderedMap::default(),
            is_folding: false,
            has_failed: false,
        }
    }

    /// Builds all that has been called.
    fn finish(mut self) -> Code {
        let mut built = 0;
        loop {
            self.frame = Frame::default();
            if let Some(procedure) = self.owed.pop_first() {
                self.procedure(ProcedureId(procedure));
            } else if let Some((&(upkeep, record), &number)) = self.upkeep.get_index(built) {
                self.upkeep_procedure(upkeep, record, number);
                built += 1;
            } else {
                self.out.code.files = self.script.files.clone();
                return self.out.into_code();
            }
        }
    }

    fn at(&mut self, span: Span) {
        self.out.place = self.script.place(span);
    }

    /// Adds instructions that come from `span`.
    fn from<T>(&mut self, span: Span, add: impl FnOnce(&mut Self) -> T) -> T {
        let place = std::mem::replace(&mut self.out.place, self.script.place(span));
        let result = add(self);
        self.out.place = place;
        result
    }

    /// The text at `span`, unless there is none.
    fn remark(&mut self, span: Span) -> Option<Text> {
        (span.start < span.end).then(|| self.out.text(&self.script.quote(span)))
    }
}
