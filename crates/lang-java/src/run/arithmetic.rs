//! The instructions that work on operands alone.

use crate::code::Slot;

/// A value that lies on the operand stack.
pub(super) trait Operand: Copy {
    fn pop(stack: &mut Vec<Slot>) -> Self;
    fn push(self, stack: &mut Vec<Slot>);
}

impl Operand for i32 {
    #[inline]
    fn pop(stack: &mut Vec<Slot>) -> Self {
        stack.pop().expect("an operand") as Self
    }

    #[inline]
    fn push(self, stack: &mut Vec<Slot>) {
        stack.push((self as u32).into());
    }
}

impl Operand for i64 {
    fn pop(stack: &mut Vec<Slot>) -> Self {
        Self::from(i32::pop(stack) as u32) | Self::from(i32::pop(stack)) << 32
    }

    fn push(self, stack: &mut Vec<Slot>) {
        ((self >> 32) as i32).push(stack);
        (self as i32).push(stack);
    }
}

impl Operand for f32 {
    fn pop(stack: &mut Vec<Slot>) -> Self {
        Self::from_bits(i32::pop(stack) as u32)
    }

    fn push(self, stack: &mut Vec<Slot>) {
        (self.to_bits() as i32).push(stack);
    }
}

impl Operand for f64 {
    fn pop(stack: &mut Vec<Slot>) -> Self {
        Self::from_bits(i64::pop(stack) as u64)
    }

    fn push(self, stack: &mut Vec<Slot>) {
        (self.to_bits() as i64).push(stack);
    }
}

#[inline]
fn unary<A: Operand, R: Operand>(stack: &mut Vec<Slot>, operation: impl Fn(A) -> R) {
    operation(A::pop(stack)).push(stack);
}

#[inline]
fn binary<A: Operand, B: Operand, R: Operand>(
    stack: &mut Vec<Slot>,
    operation: impl Fn(A, B) -> R,
) {
    let right = B::pop(stack);
    operation(A::pop(stack), right).push(stack);
}

fn compare<T: Operand + PartialOrd>(stack: &mut Vec<Slot>, unordered: i32) {
    binary(stack, |left: T, right: T| {
        left.partial_cmp(&right).map_or(unordered, |order| order as i32)
    });
}

/// Runs the instruction, unless it divides an integer by zero.
#[inline]
pub(super) fn compute(opcode: u8, stack: &mut Vec<Slot>) -> Option<()> {
    // Each of these has four opcodes, for `int`, `long`, `float` and `double`.
    macro_rules! arithmetic {
        ($integer:ident, $operator:tt) => {
            match opcode % 4 {
                0 => binary(stack, i32::$integer),
                1 => binary(stack, i64::$integer),
                2 => binary(stack, |left: f32, right: f32| left $operator right),
                _ => binary(stack, |left: f64, right: f64| left $operator right),
            }
        };
    }
    let size = stack.len();
    match opcode {
        87 | 88 => stack.truncate(size - (opcode as usize - 86)),
        89..=94 => {
            let (copied, skipped) = (1 + (opcode as usize - 89) / 3, (opcode as usize - 89) % 3);
            stack.extend_from_within(size - copied..);
            stack[size - copied - skipped..size].rotate_right(copied);
        }
        95 => stack.swap(size - 1, size - 2),
        96..=99 => arithmetic!(wrapping_add, +),
        100..=103 => arithmetic!(wrapping_sub, -),
        104..=107 => arithmetic!(wrapping_mul, *),
        108 | 109 | 112 | 113
            if stack[size - 1 - opcode as usize % 2..].iter().all(|&half| half == 0) =>
        {
            return None;
        }
        108..=111 => arithmetic!(wrapping_div, /),
        112..=115 => arithmetic!(wrapping_rem, %),
        116 => unary(stack, i32::wrapping_neg),
        117 => unary(stack, i64::wrapping_neg),
        118 => unary(stack, |value: f32| -value),
        119 => unary(stack, |value: f64| -value),
        120 => binary(stack, |value: i32, by: i32| value << (by & 31)),
        121 => binary(stack, |value: i64, by: i32| value << (by & 63)),
        122 => binary(stack, |value: i32, by: i32| value >> (by & 31)),
        123 => binary(stack, |value: i64, by: i32| value >> (by & 63)),
        124 => binary(stack, |value: i32, by: i32| (value as u32 >> (by & 31)) as i32),
        125 => binary(stack, |value: i64, by: i32| (value as u64 >> (by & 63)) as i64),
        126 => binary(stack, |left: i32, right: i32| left & right),
        127 => binary(stack, |left: i64, right: i64| left & right),
        128 => binary(stack, |left: i32, right: i32| left | right),
        129 => binary(stack, |left: i64, right: i64| left | right),
        130 => binary(stack, |left: i32, right: i32| left ^ right),
        131 => binary(stack, |left: i64, right: i64| left ^ right),
        133 => unary(stack, |value: i32| i64::from(value)),
        134 => unary(stack, |value: i32| value as f32),
        135 => unary(stack, |value: i32| f64::from(value)),
        136 => unary(stack, |value: i64| value as i32),
        137 => unary(stack, |value: i64| value as f32),
        138 => unary(stack, |value: i64| value as f64),
        139 => unary(stack, |value: f32| value as i32),
        140 => unary(stack, |value: f32| value as i64),
        141 => unary(stack, |value: f32| f64::from(value)),
        142 => unary(stack, |value: f64| value as i32),
        143 => unary(stack, |value: f64| value as i64),
        144 => unary(stack, |value: f64| value as f32),
        145 => unary(stack, |value: i32| i32::from(value as i8)),
        146 => unary(stack, |value: i32| i32::from(value as u16)),
        147 => unary(stack, |value: i32| i32::from(value as i16)),
        148 => compare::<i64>(stack, 0),
        149 | 150 => compare::<f32>(stack, if opcode == 149 { -1 } else { 1 }),
        151 | 152 => compare::<f64>(stack, if opcode == 151 { -1 } else { 1 }),
        _ => unreachable!("{opcode} is another kind of instruction"),
    }
    Some(())
}

/// Whether a conditional jump is taken.
#[inline]
pub(super) fn test(opcode: u8, stack: &mut Vec<Slot>) -> bool {
    let mut pop = || stack.pop().expect("an operand");
    let (relation, right, left) = match opcode {
        153..=158 => (opcode - 153, 0, pop()),
        159..=166 => ((opcode - 159) % 6, pop(), pop()),
        _ => (opcode - 198, 0, pop()),
    };
    match relation {
        0 => left == right,
        1 => left != right,
        2 => (left as i32) < right as i32,
        3 => left as i32 >= right as i32,
        4 => left as i32 > right as i32,
        _ => left as i32 <= right as i32,
    }
}

/// A number as Java prints it, given its shortest digits as Rust's `{:e}` prints them.
pub(crate) fn decimal(scientific: &str) -> String {
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|(digits, rest)| (digits, rest.parse::<i32>()))
    else {
        return scientific.replace("inf", "Infinity");
    };
    let pointed = |digits: String| if digits.contains('.') { digits } else { digits + ".0" };
    match exponent {
        -3..7 => pointed(scientific.parse::<f64>().expect("Rust reads what it prints").to_string()),
        _ => format!("{}E{exponent}", pointed(digits.into())),
    }
}
