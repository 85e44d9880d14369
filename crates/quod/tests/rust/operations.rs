// A digest of many operations on edge values, the same under quod as when compiled.

use std::hint::black_box;

macro_rules! integers {
    ($note:ident, $($kind:ty)*) => {$(
        let edges = black_box([0, 1, 7, <$kind>::MAX, <$kind>::MIN, <$kind>::MAX / 3, !1]);
        for (a, b) in edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))) {
            let distance = b as u32;
            for value in [
                a.wrapping_add(b), a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.checked_mul(b).unwrap_or(5),
                a.checked_div(b).unwrap_or(5), a.checked_rem_euclid(b).unwrap_or(5), a.wrapping_shl(distance), a.wrapping_shr(distance),
                a.rotate_left(distance), a.rotate_right(distance), a.swap_bytes(), a.reverse_bits(), a.min(b), a.abs_diff(b) as $kind,
                a.cmp(&b) as $kind, (a.count_ones() + 9 * a.leading_zeros() + 77 * a.trailing_zeros()) as $kind, a as f32 as $kind,
            ] {
                $note(value as u64 ^ (value as u128 >> 64) as u64);
            }
        }
    )*};
}

macro_rules! floats {
    ($note:ident, $($kind:ident)*) => {$(
        let edges = black_box([0.0, -1.5, 2.5, 1e-40, 3e9, -0.3, $kind::INFINITY, $kind::NAN]);
        for (a, b) in edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))) {
            for value in [a + b, a * b, a / b, a % b, a.max(b), a.copysign(b), a.mul_add(b, a), a.sqrt(), a.round(), a.round_ties_even(), a.ceil(), -a, a as f32 as $kind] {
                $note(if value.is_nan() { 1 } else { value.to_bits() as u64 });
            }
            $note(a as i8 as u64 ^ a as u32 as u64 ^ a as i64 as u64);
            [a < b, a >= b, a != b, !(a > b), a.is_normal(), a.partial_cmp(&b).is_none()].into_iter().for_each(|truth| $note(truth as u64));
        }
    )*};
}

static NAMES: [&str; 2] = ["one", "three"];

fn digest() -> u64 {
    let mut sum = 0u64;
    let mut note = |value: u64| sum = (sum ^ value).wrapping_mul(0x100_0000_01b3).rotate_left(9);
    integers!(note, u8 i16 i32 u64 i128);
    floats!(note, f32 f64);
    let mut text: Vec<u8> = black_box(&NAMES).iter().flat_map(|name| name.bytes()).collect();
    text.reverse();
    text.insert(2, b'x');
    let shared = std::rc::Rc::new(std::cell::RefCell::new(text));
    shared.clone().borrow_mut().extend_from_slice(b"end");
    note(shared.borrow().ends_with(black_box(b"oend")) as u64);
    shared.borrow().chunks(5).for_each(|chunk| note(chunk.iter().map(|&byte| byte as u64).sum()));
    sum
}
