//! What the library's threads are built on, atomic operations, and data for each thread.
//!
//! In a program with threads all shared variables are in memory, and global registers are thread-local.

use super::Lowering;
use super::storage::Location;
use crate::syntax::{Atomic, Expression};
use crate::types::Type;
use quod_code::{Ending, Instruction, Kind, LOCK_WORD, Operand, Operation};

impl<'a> Lowering<'a> {
    /// Adds what `add` adds, as one step if `is_atomic`.
    pub(super) fn atomically<T>(&mut self, is_atomic: bool, add: impl FnOnce(&mut Self) -> T) -> T {
        let is_needed = is_atomic && self.has_threads;
        is_needed.then(|| self.out.emit(Instruction::Atomic(None)));
        let result = add(self);
        is_needed.then(|| self.out.emit(Instruction::EndAtomic));
        result
    }

    /// Lowers a call, if it is one of the primitives of threads, and gives its value if it has one.
    pub(super) fn primitive(&mut self, name: &str, values: &[Operand]) -> Option<Option<Operand>> {
        let (number, unit) = (Kind::unsigned(32), self.unit);
        let instruction = match (name, values) {
            ("__quod_parks", []) => {
                return Some(Some(
                    self.out.constant(Kind::BOOL, (self.has_threads && self.settings.parks).into()),
                ));
            }
            ("__quod_keeps_results", []) => {
                let joins = unit.uses("pthread_join") + unit.uses("thrd_join");
                return Some(Some(
                    self.out.constant(Kind::BOOL, (joins > unit.joins_without_result).into()),
                ));
            }
            ("__quod_choose", []) => {
                return Some(Some(self.input("a choice of the library", Kind::BOOL)));
            }
            ("__quod_wakes", []) => {
                return Some(Some(
                    self.input("whether the wait ends without a signal", Kind::BOOL),
                ));
            }
            ("__quod_end_keys", []) => {
                if unit.uses("pthread_key_create") + unit.uses("tss_create") > 0 {
                    self.call_library("__quod_destroy_values", &[], Type::VOID);
                }
                return Some(None);
            }
            ("__quod_start_locals", []) => {
                return Some(self.out.call(self.thread_locals, &[], None));
            }
            ("__quod_identify", []) if !self.has_threads => {
                return Some(Some(self.out.constant(number, 0)));
            }
            ("__quod_identify", []) => Instruction::Identify(self.out.temporary(number)),
            ("__quod_spawn", [_, _]) => {
                let callee = self
                    .procedure_of(self.named("__quod_thread").expect("a function of the library"));
                Instruction::Spawn {
                    target: self.out.temporary(number),
                    callee,
                    arguments: values.into(),
                }
            }
            ("__VERIFIER_atomic_begin", []) => Instruction::Atomic(None),
            ("__VERIFIER_atomic_end", []) => Instruction::EndAtomic,
            ("__quod_await_zero" | "__quod_await_nonzero", &[word]) => {
                Instruction::Atomic(Some((word, name.ends_with("nonzero"))))
            }
            ("__quod_await_thread", &[thread]) => Instruction::Join(thread),
            ("__quod_finish", []) => Instruction::Finish,
            _ => return None,
        };
        match instruction {
            _ if self.has_threads => self.out.emit(instruction.clone()),
            // Nobody else can end the wait.
            Instruction::Atomic(Some((address, wanted))) => {
                let word = self.out.load(LOCK_WORD, address, None);
                let is_met = self.out.with_constant(
                    if wanted { Operation::NotEqual } else { Operation::Equal },
                    word,
                    0,
                );
                self.out.assume(is_met);
            }
            _ => {}
        }
        if let Instruction::Finish = instruction {
            self.out.emit(Instruction::Stop(Ending::Exit));
        }
        Some(instruction.target())
    }

    /// An atomic operation on a value of `of_type`.
    pub(super) fn atomic(
        &mut self,
        kind: &'a Atomic,
        address: &'a Expression,
        of_type: Type,
        value: Option<&'a Expression>,
    ) -> Operand {
        let (cell, remark) = (
            Location::Memory(self.value(address), None),
            self.out.text(&format!("*{}", self.tokens.quote(address.span))),
        );
        let remark = Some(remark);
        let value = value.map(|value| self.value(value));
        let (expected, through) = match kind {
            Atomic::Compare { expected, .. } => (Some(self.value(expected)), None),
            Atomic::CompareThrough { expected, .. } => {
                let through = Location::Memory(self.value(expected), None);
                (Some(self.read(through, of_type, None)), Some(through))
            }
            _ => (None, None),
        };
        let (old, result) = self.atomically(true, |this| {
            let old = this.read(cell, of_type, remark);
            let result = match (kind, value, expected) {
                (&Atomic::Update { operation, inverts, gives_old }, Some(value), _) => {
                    let new = this.updated(operation, old, value);
                    let new = if inverts {
                        this.out.with_constant(Operation::Xor, new, u128::MAX)
                    } else {
                        new
                    };
                    this.write(cell, of_type, new, remark);
                    if gives_old { old } else { new }
                }
                (_, Some(value), Some(expected)) => {
                    let [old, expected] = [old, expected].map(|side| match this.out.kind(side) {
                        float @ Kind::Float(_) => this
                            .out
                            .compute(Operation::Reinterpret(Kind::unsigned(float.bits())), &[side]),
                        _ => side,
                    });
                    let mut swaps = this.out.compute(Operation::Equal, &[old, expected]);
                    if let Atomic::CompareThrough { is_weak: true, .. } = kind {
                        let succeeds =
                            this.input("whether a weak exchange may succeed", Kind::BOOL);
                        swaps = this.out.compute(Operation::And, &[swaps, succeeds]);
                    }
                    this.when(swaps, None, |this| this.write(cell, of_type, value, remark));
                    swaps
                }
                (_, value, _) => value
                    .into_iter()
                    .fold(old, |old, value| (this.write(cell, of_type, value, remark), old).1),
            };
            (old, result)
        });
        if let Some(through) = through {
            let fails = self.out.not(result);
            self.when(fails, None, |this| this.write(through, of_type, old, None));
        }
        if let Atomic::Compare { gives_old: true, .. } = kind { old } else { result }
    }

    /// As in gcc, a pointer moves by bytes.
    fn updated(&mut self, operation: Operation, old: Operand, value: Operand) -> Operand {
        match (self.out.kind(old), operation) {
            (Kind::Pointer, Operation::Add | Operation::Subtract) => {
                let sign = self.out.constant(
                    Kind::OFFSET,
                    if operation == Operation::Add { 1 } else { u128::MAX },
                );
                let distance = self.out.convert(value, Kind::OFFSET);
                self.out.compute(Operation::Advance, &[old, distance, sign])
            }
            (kind, _) => {
                let old = self.out.convert(old, self.out.kind(value));
                let new = self.out.compute(operation, &[old, value]);
                self.out.convert(new, kind)
            }
        }
    }
}
