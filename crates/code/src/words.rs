//! Places and faults, in words.

use crate::{Code, Fault, Instruction, Operation, Place, Site};

impl Code {
    /// `file:line`.
    pub fn position(&self, place: Place) -> String {
        format!("{}:{}", self.files[place.file as usize].name(), place.line)
    }

    /// Why there is no answer, if a run reaches `what` at `place`.
    pub fn unmodelled(&self, place: Place, what: &str) -> String {
        format!("{}: a run reaches {what}; quod has no model of that", self.position(place))
    }

    /// What has gone wrong at `site`.
    pub fn cause(&self, fault: Fault, site: Site) -> String {
        let (remark, instruction) = (self.remark(site), self.instruction(site));
        let subject = remark.map_or("memory".into(), |text| format!("`{text}`"));
        match (fault, instruction) {
            (_, Instruction::Fail(_) | Instruction::Stop(_)) => {
                remark.unwrap_or("this fails").into()
            }
            (_, &Instruction::External { function, .. }) => format!("`{}`", self.text(function)),
            (Fault::Overflow, Instruction::Compute { kind, .. }) => {
                format!("the result does not fit in {} bits", kind.bits())
            }
            (Fault::Race, _) => format!("two threads use {subject} in no fixed order"),
            (Fault::Deadlock, _) => "every thread waits".into(),
            (Fault::InvalidAccess, Instruction::Atomic(_)) => {
                "a lock is used through an invalid pointer".into()
            }
            (Fault::DivisionByZero, _) => "the divisor is zero".into(),
            (Fault::InvalidAccess, Instruction::Load { .. }) => {
                format!("{subject} is read through an invalid pointer")
            }
            (Fault::InvalidAccess, Instruction::Store { .. }) => {
                format!("{subject} is written through an invalid pointer")
            }
            (Fault::InvalidAccess, _) => "a block of memory lies outside its object".into(),
            (Fault::InvalidFree, _) => {
                "what is freed is not the start of a live block from the heap".into()
            }
            (Fault::Leak, _) => "the block that is allocated here is lost".into(),
            (Fault::Unreleased, _) => "the block that is allocated here is never freed".into(),
            (Fault::Undefined, Instruction::Compute { operation: Operation::Difference, .. }) => {
                "pointers into different objects are subtracted".into()
            }
            (Fault::Undefined, Instruction::Compute { operation: Operation::Convert(_), .. }) => {
                "a float is converted to an integer type that cannot hold it".into()
            }
            (Fault::Undefined, Instruction::Compute { operation: Operation::Divide, .. }) => {
                "a real is divided by zero".into()
            }
            (Fault::Undefined, _) => {
                "a shift is by a negative distance, or by the width or more".into()
            }
            _ => {
                "a use of memory that is too large, or a block that only an integer leads to".into()
            }
        }
    }
}
