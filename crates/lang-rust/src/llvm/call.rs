//! Calls, and the functions that quod knows by name: panics, inputs, the allocator and printing.

use super::text::{Line, Understood, bare};
use super::{Lowering, Signature};
use quod_code::{
    Ending, Fault, Instruction, Kind, Operand, Operation, Origin, Region, split_pointer,
};

/// The modules whose functions never return but by a panic.
const PANICS: [&str; 3] =
    ["core::panicking::", "std::panicking::begin_panic", "std::rt::begin_panic"];
/// The same, for a module that lacks the bodies of the standard library.
const FAILURES: [&str; 6] =
    ["_fail", "_failed", "panic_", "capacity_overflow", "raw_vec::handle_error", "::do_panic"];

/// The size of the elements, if `name` makes room for one more in a vector. For the types that the
/// standard library itself pushes, that function has no body here.
fn grown_element(name: &str) -> Option<u128> {
    match name.strip_prefix("<alloc::raw_vec::RawVec<")?.strip_suffix(">>::grow_one")? {
        "usize" | "isize" => Some(8),
        "char" => Some(4),
        "&str" | "&[u8]" => Some(16),
        "alloc::string::String" | "alloc::vec::Vec<u8>" => Some(24),
        number => Some(number.strip_prefix(['u', 'i', 'f'])?.parse::<u128>().ok()? / 8),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn carrier(&mut self, position: usize, kind: Kind) -> Operand {
        *self.carriers.entry((position, kind)).or_insert_with(|| self.out.global(kind, None))
    }

    fn call_procedure(
        &mut self,
        procedure: u32,
        arguments: &[Operand],
        results: &[Kind],
    ) -> Vec<Operand> {
        let mut values =
            Vec::from_iter(self.out.call(procedure, arguments, results.first().copied()));
        for (position, &kind) in results.iter().enumerate().skip(1) {
            let (carrier, zero) = (self.carrier(position, kind), self.out.constant(kind, 0));
            values.push(self.out.keep(carrier));
            // A stale value would tell states apart.
            self.out.copy(carrier, zero);
        }
        values
    }

    pub(super) fn call(&mut self, line: &mut Line<'a>) -> Understood<Vec<Operand>> {
        let results = line.read_type(self.module).and_then(|result| self.kinds(&result))?;
        if line.peek() == "(" {
            while !matches!(line.take(), ")" | "") {}
        }
        let (callee, mut arguments) = (line.take(), Vec::new());
        if callee == "asm" {
            // `black_box` is assembly without instructions.
            line.skip_to(|token| token.starts_with('"'));
            return if line.take() == "\"\"" && results.is_empty() {
                Ok(Vec::new())
            } else {
                Err("inline assembly".into())
            };
        } else if ["llvm.lifetime.", "llvm.dbg.", "llvm.experimental.noalias", "llvm.assume"]
            .iter()
            .any(|prefix| bare(callee).starts_with(prefix))
        {
            return Ok(Vec::new());
        }
        let (mut alignment, attributes) = (8, line.clone());
        line.expect("(")?;
        while !line.eat(")") {
            line.eat(",");
            arguments.extend(self.typed(line)?.1);
        }
        if callee.starts_with("@llvm.mem") {
            let tokens: Vec<&str> = attributes.tokens().collect();
            let given: Vec<u32> = tokens
                .windows(2)
                .filter(|pair| pair[0] == "align")
                .filter_map(|pair| pair[1].parse().ok())
                .collect();
            alignment = if given.len() == 2 { alignment.min(given[0]).min(given[1]) } else { 1 };
        }
        let values = match callee.strip_prefix("@llvm.") {
            Some(name) => self.intrinsic(name, &arguments, &results, alignment)?,
            None if callee.starts_with('@') => {
                self.call_symbol(bare(callee), &arguments, &results)?
            }
            None => {
                arguments.insert(0, self.registers(callee, &[Kind::Pointer])?[0]);
                let signature = (
                    arguments.iter().map(|&argument| self.out.kind(argument)).collect(),
                    results.clone(),
                );
                let dispatcher = self.pointers.dispatcher(&mut self.out, signature);
                self.call_procedure(dispatcher, &arguments, &results)
            }
        };
        values
            .iter()
            .map(|&value| self.out.kind(value))
            .eq(results)
            .then_some(values)
            .ok_or_else(|| format!("`{}` with this type", bare(callee)))
    }

    /// The constant text that a pointer and a length stand for.
    fn constant_text(&self, pointer: Operand, length: Option<u128>) -> Option<String> {
        let (object, 0) = split_pointer(self.out.code.constant(pointer)?) else { return None };
        let bytes =
            self.out.code.statics.get((object as usize).checked_sub(1)?)?.constant.as_ref()?;
        let plain = bytes
            .get(..length.map_or(bytes.len(), |length| length as usize))?
            .iter()
            .filter(|byte| !byte.is_ascii_control());
        Some(
            String::from_utf8_lossy(&plain.copied().collect::<Vec<u8>>())
                .replace(char::REPLACEMENT_CHARACTER, "{}"),
        )
    }

    fn panic(&mut self, name: &str, arguments: &[Operand]) {
        let short =
            name.split("::<").next().and_then(|path| path.rsplit("::").next()).unwrap_or(name);
        let message = match (short, arguments) {
            ("panic" | "panic_str" | "begin_panic", &[text, length, ..]) => {
                self.constant_text(text, self.out.code.constant(length))
            }
            ("panic_fmt", &[text, ..]) => self.constant_text(text, None),
            ("panic_bounds_check", _) => Some("index out of bounds".into()),
            ("assert_failed", _) => Some("assertion on `left` and `right` failed".into()),
            _ => Some(short.trim_start_matches("panic_const_").replace('_', " ")),
        };
        self.out.abort(
            Fault::Assertion,
            &message.map_or("a panic".into(), |message| format!("a panic: {message}")),
        );
    }

    fn call_symbol(
        &mut self,
        symbol: &'a str,
        arguments: &[Operand],
        results: &[Kind],
    ) -> Understood<Vec<Operand>> {
        let (name, is_defined) = (
            format!("{:#}", rustc_demangle::demangle(symbol)),
            self.module.functions.contains_key(symbol),
        );
        let kinds: Vec<Kind> = arguments.iter().map(|&argument| self.out.kind(argument)).collect();
        let is_standard = ["core::", "alloc::", "std::"]
            .iter()
            .any(|prefix| name.trim_start_matches('<').starts_with(prefix));
        let is_c = |own: &str| name == own && !is_defined;
        let (first, is_pointer) =
            (arguments.first().copied(), kinds.first() == Some(&Kind::Pointer));
        match (name.trim_start_matches("__rustc::"), arguments, results) {
            _ if PANICS.iter().any(|prefix| name.starts_with(prefix))
                || is_standard
                    && !is_defined
                    && results.is_empty()
                    && FAILURES.iter().any(|part| name.contains(part)) =>
            {
                self.panic(&name, arguments)
            }
            (
                "core::option::unwrap_failed"
                | "core::result::unwrap_failed"
                | "core::option::expect_failed",
                ..,
            ) => self.panic(&name, arguments),
            (_, [], &[kind])
                if let Some(spelling) = name
                    .strip_prefix("__quod_any_")
                    .or(name.strip_prefix("__VERIFIER_nondet_")) =>
            {
                let kind = if spelling.starts_with('i') { Kind::signed(kind.bits()) } else { kind };
                let origin = Origin::Input(self.out.text(if name.starts_with("__quod") {
                    "kani::any"
                } else {
                    &name
                }));
                let value = self.out.havoc(kind, origin);
                return Ok(vec![self.unsigned(value)]);
            }
            ("__quod_assume" | "__VERIFIER_assume", &[holds], []) => self.out.assume(holds),
            ("__quod_cover", &[holds, ..], []) => self.cover(holds),
            ("__rust_alloc" | "__rust_alloc_zeroed" | "malloc", &[size, ..], [Kind::Pointer]) => {
                return Ok(vec![self.out.allocate(
                    size,
                    Region::Heap,
                    name.ends_with("zeroed"),
                    None,
                )]);
            }
            ("__rust_dealloc" | "free", &[address, ..], []) if is_pointer => {
                self.out.emit(Instruction::Release { address, region: Region::Heap })
            }
            ("__rust_realloc", &[address, old, _, new], [Kind::Pointer]) if is_pointer => {
                return Ok(vec![self.reallocate(address, old, new)]);
            }
            (_, &[vector, ..], [])
                if !is_defined
                    && is_pointer
                    && let Some(size) = grown_element(&name) =>
            {
                self.grow(vector, size)
            }
            ("memcmp" | "bcmp", &[_, other, size], _) if kinds[..2] == [Kind::Pointer; 2] => {
                let difference = self.out.compare_blocks(first.expect("three"), other, size);
                return Ok(vec![self.unsigned(difference)]);
            }
            (
                "std::io::stdio::_print"
                | "std::io::stdio::_eprint"
                | "__rust_no_alloc_shim_is_unstable_v2",
                _,
                [],
            ) => {}
            ("std::process::exit", ..) => self.out.emit(Instruction::Stop(Ending::Exit)),
            ("std::process::abort", ..) => self.out.abort(Fault::Assertion, "the process aborts"),
            _ if is_c("exit") || is_c("abort") => self
                .out
                .emit(Instruction::Stop(if name == "exit" { Ending::Exit } else { Ending::Abort })),
            _ if is_c("__assert_fail") || is_c("reach_error") => {
                self.out.abort(Fault::Assertion, "the assertion fails")
            }
            _ if !is_defined => return Err(format!("the function `{name}`, which has no body")),
            _ if self.signature(symbol)? != (kinds, results.to_vec()) => {
                return Err(format!("`{name}` called with other types than it has"));
            }
            _ => {
                let procedure = self.procedure(symbol);
                return Ok(self.call_procedure(procedure, arguments, results));
            }
        }
        Ok(results.iter().map(|&kind| self.out.constant(kind, 0)).collect())
    }

    fn reallocate(&mut self, address: Operand, old: Operand, new: Operand) -> Operand {
        let (fresh, kept) =
            (self.out.allocate(new, Region::Heap, false, None), self.out.extreme(false, old, new));
        self.out.copy_block(fresh, address, kept, 1);
        self.out.emit(Instruction::Release { address, region: Region::Heap });
        fresh
    }

    /// Doubles the capacity of a vector, whose first words are that and its pointer.
    fn grow(&mut self, vector: Operand, element: u128) {
        let (field, least) = (
            self.out.offset(vector, 8),
            self.out.constant(Kind::SIZE, if element == 1 { 8 } else { 4 }),
        );
        let (old, held) =
            (self.out.load(Kind::SIZE, vector, None), self.out.load(Kind::Pointer, field, None));
        let (doubled, is_allocated, null) = (
            self.out.with_constant(Operation::Multiply, old, 2),
            self.out.convert(old, Kind::BOOL),
            self.out.constant(Kind::Pointer, 0),
        );
        let (new, held) =
            (self.out.extreme(true, doubled, least), self.out.select(is_allocated, held, null));
        let [old_size, new_size] =
            [old, new].map(|count| self.out.with_constant(Operation::Multiply, count, element));
        let fresh = self.reallocate(held, old_size, new_size);
        self.out.store(vector, new, None);
        self.out.store(field, fresh, None);
    }

    fn cover(&mut self, holds: Operand) {
        self.covers.push(self.out.place);
        if self.target.cover == Some(self.out.place) {
            let (truth, met, passed) =
                (self.out.convert(holds, Kind::BOOL), self.out.label(), self.out.label());
            self.out.branch(truth, met, passed, None);
            self.out.bind(met);
            self.out.abort(Fault::ErrorCall, "this `cover` is met");
            self.out.bind(passed);
        }
    }

    /// Builds the procedure that compares a pointer with the address of each function of its type.
    pub(super) fn dispatcher(&mut self, procedure: u32, signature: &Signature) {
        let parameters = self.begin(signature);
        for (symbol, address) in self.pointers.targets() {
            let (kept, hit) = (
                self.out.temporaries(),
                self.out.compute(Operation::Equal, &[parameters[0], address]),
            );
            let (found, passed) = (self.out.label(), self.out.label());
            self.out.branch(hit, found, passed, None);
            self.out.bind(found);
            if let Err(what) = self
                .call_symbol(symbol, &parameters[1..], &signature.1)
                .and_then(|values| self.give(&values))
            {
                self.out.abort(Fault::Unmodelled, &what);
            }
            self.out.bind(passed);
            self.out.free(kept);
        }
        self.out.abort(Fault::InvalidAccess, "a pointer is called that points to no function");
        self.end(procedure, parameters.len());
    }
}
