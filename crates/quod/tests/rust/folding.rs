// Each `unknown` claim is false over the reals, and true of the constant that the compiler computes.
mod other;

macro_rules! sum { ($a:expr, $b:expr) => { $a + $b }; }
macro_rules! harnesses {
    ($($name:ident($x:ident) $body:block)*) => {$(
        #[kani::proof]
        #[quod::reals]
        fn $name() { let $x: f32 = kani::any(); assert!($body); }
    )*};
}

const fn next(x: f32) -> f32 { x + 1.0 }
const CALLED: f32 = next(1e10);
const HALF: f32 = 0.5;
const PAIR: (f32, f32) = (1e10, -HALF);
static SUM: f32 = 1e10 + 1.0;
trait Scale { const BY: f32; const IS_LARGE: bool; }
impl Scale for u8 { const BY: f32 = 1e10; const IS_LARGE: bool = true; }
fn scaled<T: Scale>(x: f32) -> f32 { x * (T::BY + 1.0) }
fn chosen<T: Scale>(x: f32) -> f32 { let by = if T::IS_LARGE { 1e10 } else { 2.0 }; x * (by + 1.0) }
fn sum_of(a: f32, b: f32) -> f32 { a + b }

harnesses! {
    unknown_through_a_macro(x) { x * sum!(1e10, 1.0) == x * 1e10 }
    unknown_through_a_cast(x) { x * (10_000_000_001i64 as f32) == x * 1e10 }
    unknown_through_a_comparison(x) { 1e10f32 + 1.0 == 1e10 || x != x }
    unknown_through_another_file(x) { x * other::SUM == x * 1e10 }
    unknown_through_a_literal_of_another_file(x) { x * other::NEARLY_THREE == x * 3.0 }
    unknown_through_a_constant_function(x) { x * CALLED == x * 1e10 }
    unknown_through_a_static(x) { x * SUM == x * 1e10 }
    unknown_through_a_reference(x) { let sum = &(1e10f32 + 1.0); x * *sum == x * 1e10 }
    unknown_through_a_tuple(x) { let pair = (1e10f32, x); x * (pair.0 + 1.0) == x * 1e10 }
    unknown_through_a_trait(x) { scaled::<u8>(x) == x * 1e10 }
    unknown_through_a_dropped_branch(x) { chosen::<u8>(x) == x * 1e10 }
    unknown_through_a_closure(x) { (|y: f32| y * (PAIR.0 + 1.0))(x) == x * 1e10 }
    unknown_through_the_library(x) { x * std::f32::consts::PI == x * 3.1415927 }
    holds_with_named_constants(x) { x * HALF + x * PAIR.1 == 0.0 }
    holds_with_an_accumulator(x) { let mut sum = 1e10; sum += 1.0; x * sum - x == x * 1e10 }
    violated_through_a_call(x) { x * sum_of(1e10, 1.0) == x * 1e10 }
}
