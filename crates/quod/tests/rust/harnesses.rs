// Each harness's name starts with its verdict.

#[derive(kani::Arbitrary, Clone, Copy, PartialEq)]
enum Shape { Dot, Line(u8), Box { wide: u8, high: u8 } }

#[derive(kani::Arbitrary)]
struct Pair<T>(T, T);

trait Area { fn area(&self) -> u32; }

impl Area for Shape {
    fn area(&self) -> u32 {
        match *self {
            Shape::Box { wide, high } => wide as u32 * high as u32,
            _ => 0,
        }
    }
}

#[kani::proof]
fn violated_through_a_trait_object() {
    let shape: Box<dyn Area> = Box::new(kani::any::<Shape>());
    assert_ne!(shape.area(), 221);
}

#[kani::proof]
fn holds_for_a_derived_pair() {
    let Pair(a, b): Pair<Shape> = kani::any();
    assert!(a != b || a.area() == b.area());
}

#[kani::proof]
fn holds_for_a_growing_vector() {
    let mut all = Vec::new();
    for _ in 0..6 {
        all.push(kani::any::<u8>());
    }
    let greatest = all.iter().copied().max().unwrap();
    assert!(all.iter().all(|&one| one <= greatest));
}

#[kani::proof]
#[kani::unwind(2)]
fn violated_beyond_the_hint() {
    let mut count = 0;
    while kani::any() && count < 40 {
        count += 1;
    }
    assert!(count != 33);
}

#[kani::proof]
fn holds_by_induction() {
    let (mut left, mut right) = (kani::any::<u32>(), 0u32);
    let total = left;
    while left > 0 {
        (left, right) = (left - 1, right + 1);
    }
    assert!(right == total);
}

#[kani::proof]
fn violated_by_overflow() { let _ = kani::any::<i16>().abs(); }

#[kani::proof]
fn violated_by_an_index() { let _ = [0u8; 3][kani::any_where(|index: &usize| *index <= 3)]; }

#[kani::proof]
fn violated_by_a_range() { let _ = &[0u8; 3][kani::any::<usize>() % 5..]; }

#[kani::proof]
fn violated_by_unwrap() { kani::any::<u8>().checked_add(1).unwrap(); }

#[kani::proof]
fn violated_by_a_debug_assertion() { debug_assert!(kani::any::<u64>() != 1 << 40); }

#[kani::proof]
fn violated_by_a_raw_pointer() {
    let pair = [1u8, 2];
    assert!(unsafe { *pair.as_ptr().add(kani::any::<usize>() % 3) } as u16 != 999);
}

#[kani::proof]
fn violated_by_nan() {
    let x: f64 = kani::any();
    assert!(x < 1.0 || x >= 1.0);
}

#[kani::proof]
#[quod::reals]
fn holds_with_exact_decimals() {
    let x: f32 = kani::any();
    assert!(x * 0.1 + x * 0.2 == x * 0.3);
}

#[kani::proof]
#[quod::reals]
fn violated_among_reals() {
    let x: f32 = kani::any();
    assert!(x * 3.0 != 1.0);
}

#[kani::proof]
#[quod::reals]
fn unknown_once_constants_are_folded() {
    let large = 1e10f32;
    let x: f32 = kani::any();
    assert!(x * (large + 1.0) == x * large);
}

#[kani::proof]
#[quod::reals]
fn unknown_with_the_bits_of_a_real() { assert!(kani::any::<f32>().to_bits() != 5); }

#[kani::proof]
fn unknown_with_a_sine() { assert!(kani::any::<f64>().sin() <= 1.0); }
