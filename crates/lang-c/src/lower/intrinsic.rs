//! The functions without a body that are a few instructions each.

use super::Lowering;
use super::call::Argument;
use crate::syntax::Function;
use crate::types::Type;
use quod_code::{Ending, Fault, Instruction, Kind, Operand, Operation, Origin, Region};
use quod_term::{FloatSort, Rounding};

const ASSUMPTIONS: [&str; 3] = ["__VERIFIER_assume", "__CPROVER_assume", "__builtin_assume"];

/// The functions on floats whose last bits depend on the library.
const INEXACT: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "log", "log2", "log10", "pow", "cbrt", "hypot",
];

fn gives_input(name: &str) -> bool {
    name.starts_with("__VERIFIER_nondet_") || name.starts_with("nondet_")
}

impl Lowering<'_> {
    /// See [`crate::Program::hooks`].
    pub(super) fn hooks(&self) -> Vec<(String, &'static str)> {
        let is_open = |function: &&Function| {
            function.is_mentioned && function.body.as_ref().is_none_or(|body| body.in_library)
        };
        let is_hook = |name: &str| {
            gives_input(name)
                || name == self.settings.error_function
                || name.starts_with("__VERIFIER_")
                || name.starts_with("__CPROVER_")
                || matches!(name, "rand" | "random" | "getchar" | "assert")
        };
        // No checked run calls one of these, but the program does not link without them.
        let is_missing = |function: &Function| {
            let is_known = function.name.starts_with('_')
                || matches!(function.name.as_str(), "scanf" | "fscanf" | "quick_exit");
            function.is_foreign && function.uses > 0 && !is_known
        };
        let open = self
            .unit
            .functions
            .iter()
            .filter(is_open)
            .filter(|function| is_hook(&function.name) || is_missing(function));
        let result = |function: &Function| {
            self.unit
                .types
                .spelling(self.unit.types.signature(function.of_type).expect("a function").result)
        };
        open.map(|function| (function.name.clone(), result(function))).collect()
    }

    pub(super) fn assume_between(&mut self, value: Operand, least: i32, greatest: i32) {
        let [least, greatest] =
            [least, greatest].map(|bound| self.out.constant(self.out.kind(value), bound as u128));
        for sides in [[least, value], [value, greatest]] {
            let holds = self.out.compute(Operation::LessEqual, &sides);
            self.out.assume(holds);
        }
    }

    pub(super) fn input(&mut self, name: &str, kind: Kind) -> Operand {
        let origin = Origin::Input(self.out.text(name));
        self.out.havoc(kind, origin)
    }

    /// A function that says what it gives in its name may be declared with another type.
    fn input_kind(&self, name: &str) -> Option<Kind> {
        let word = self.out.code.address_kind();
        Some(match name.strip_prefix("__VERIFIER_nondet_")? {
            "bool" => Kind::BOOL,
            "char" => Kind::signed(8),
            "uchar" => Kind::BYTE,
            "short" => Kind::signed(16),
            "ushort" => Kind::unsigned(16),
            "int" => Kind::signed(32),
            "uint" | "unsigned" => Kind::unsigned(32),
            "long" => Kind::signed(word.bits()),
            "ulong" => word,
            "float" => Kind::Float(FloatSort::SINGLE),
            "double" => Kind::Float(FloatSort::DOUBLE),
            _ => return None,
        })
    }

    /// What a call of a function without a body does, and its value if it has one.
    pub(super) fn intrinsic(
        &mut self,
        function: &Function,
        arguments: &[Argument],
        result: Type,
    ) -> Option<Operand> {
        let (name, values): (&str, Vec<Operand>) =
            (&function.name, arguments.iter().map(|argument| argument.0).collect());
        let kinds: Vec<Option<Kind>> =
            arguments.iter().map(|argument| self.kind(argument.1)).collect();
        let stop = |this: &mut Self, ending| this.out.emit(Instruction::Stop(ending));
        match (name, &values[..]) {
            _ if kinds.contains(&None) => {
                self.unmodelled(&format!("the function `{name}`, which no file defines"))
            }
            _ if let Some(value) = self.primitive(name, &values) => return value,
            _ if let Some(mpi) =
                quod_mpi::interface::function(name).filter(|own| own.name == name)
                && let Some(given) = values.get(crate::mpi::extra_arguments(name)..)
                && given.len() == mpi.parameters.len() =>
            {
                return self.out.external(name, given, self.kind(result));
            }
            (_, [])
                if gives_input(name)
                    && let Some(kind) = self.input_kind(name).or(self.kind(result)) =>
            {
                return Some(self.input(name, kind));
            }
            ("rand" | "random" | "getchar", []) => {
                let value = self.input(name, Kind::signed(32));
                let (least, greatest) = if name == "getchar" { (-1, 255) } else { (0, i32::MAX) };
                self.assume_between(value, least, greatest);
                return Some(value);
            }
            // The numbers may now repeat, so taking them as free serves only a proof.
            ("__quod_reseed", []) => {
                let goes_on = self.out.unknowable(Kind::BOOL, "a second seed for random numbers");
                self.out.assume(goes_on)
            }
            ("__quod_from_file", []) => return Some(self.input("a file", Kind::BYTE)),
            ("__quod_unknown_conversion", []) => self.unmodelled(
                "a format with `%n` or `$`, or that prints a float or a pointer to a string",
            ),
            (_, &[condition]) if ASSUMPTIONS.contains(&name) => self.out.assume(condition),
            _ if name == self.settings.error_function => stop(self, Ending::Abort),
            ("abort" | "__builtin_trap", []) => stop(self, Ending::Abort),
            ("exit" | "_exit" | "_Exit" | "quick_exit", [_]) => stop(self, Ending::Exit),
            (
                "__assert_fail"
                | "__assert"
                | "__assert_perror_fail"
                | "__VERIFIER_error"
                | "reach_error",
                _,
            ) => self.out.abort(Fault::Assertion, "the assertion fails"),
            ("__builtin_unreachable", []) => {
                self.out.abort(Fault::Undefined, "`__builtin_unreachable` is reached")
            }
            ("malloc" | "__quod_zeroed" | "alloca", &[size]) => {
                let size = self.out.convert(size, self.out.code.address_kind());
                let region = if name == "alloca" { Region::Frame } else { Region::Heap };
                return Some(self.out.allocate(size, region, name == "__quod_zeroed", None));
            }
            ("__quod_permanent", &[size]) => {
                return Some(self.out.allocate(size, Region::Static, false, None));
            }
            ("free", &[address]) => {
                let address = self.out.convert(address, Kind::Pointer);
                self.out.emit(Instruction::Release { address, region: Region::Heap });
            }
            ("__quod_measure", &[address]) => {
                let target = self.out.temporary(Kind::SIZE);
                self.out.emit(Instruction::Measure { target, address });
                return Some(target);
            }
            ("__quod_known", &[value]) => {
                return Some(self.out.compute(Operation::IsKnown, &[value]));
            }
            ("memcpy" | "memmove" | "memset" | "memcmp", &[first, second, size]) => {
                let (first, size) = (
                    self.out.convert(first, Kind::Pointer),
                    self.out.convert(size, self.out.code.address_kind()),
                );
                let second =
                    if name == "memset" { second } else { self.out.convert(second, Kind::Pointer) };
                match name {
                    "memcmp" => return Some(self.out.compare_blocks(first, second, size)),
                    "memset" => self.out.fill_block(first, second, size),
                    _ => self.out.copy_block(first, second, size, 1),
                }
                return Some(first);
            }
            ("__builtin_popcountll", &[bits]) => return Some(self.out.count_ones(bits)),
            ("__quod_zeros", &[bits, leading]) => {
                return Some(
                    self.out.count_zeros(bits, self.out.code.constant(leading) == Some(1)),
                );
            }
            ("__builtin_bswap16" | "__builtin_bswap32" | "__builtin_bswap64", &[bits]) => {
                return Some(self.out.reverse(bits, 8));
            }
            ("__quod_jump", &[mark, value]) => match self.long_jump {
                Some((target, given)) => [(target, mark), (given, value)]
                    .into_iter()
                    .for_each(|(to, from)| self.out.copy(to, from)),
                None => self.out.abort(Fault::Undefined, "`longjmp` has found no running `setjmp`"),
            },
            (_, &[first, ..])
                if matches!(kinds[0], Some(Kind::Float(_)))
                    && kinds.iter().all(|&kind| kind == kinds[0])
                    && let Some(value) = [
                        name,
                        &name[..name.trim_end_matches(['f', 'l']).len().max(name.len() - 1)],
                    ]
                    .into_iter()
                    .find_map(|name| self.on_floats(name, first, &values)) =>
            {
                return Some(value);
            }
            _ => self.unmodelled(&format!("the function `{name}`, which no file defines")),
        }
        None
    }

    fn on_floats(&mut self, name: &str, first: Operand, values: &[Operand]) -> Option<Operand> {
        let out = &mut self.out;
        Some(match (name, values) {
            _ if INEXACT.contains(&name) => out.inexact(out.kind(first), name),
            ("fabs", [_]) => out.absolute(first),
            ("__quod_signbit", [_]) => out.is_negative(first),
            ("copysign", &[_, second]) => out.copy_sign(first, second),
            ("fmin" | "fmax", &[_, second]) => out.extreme(name == "fmax", first, second),
            ("fmod", &[_, second]) => out.truncating_remainder(first, second),
            ("sqrt", [_]) => out.compute(Operation::SquareRoot, values),
            ("floor", [_]) => out.round(first, Rounding::Down),
            ("ceil", [_]) => out.round(first, Rounding::Up),
            ("trunc", [_]) => out.round(first, Rounding::TowardZero),
            ("round", [_]) => out.round(first, Rounding::NearestAway),
            ("rint" | "nearbyint", [_]) => out.round(first, Rounding::NearestEven),
            ("remainder", [_, _]) => out.compute(Operation::Remainder, values),
            ("fma", [_, _, _]) => out.compute(Operation::MultiplyAdd, values),
            _ => return None,
        })
    }
}
