// The crate `kani` as quod compiles it. quod knows the functions `__quod_*` by their names.

pub use quod::{Arbitrary, hint as solver, hint as unwind, proof, should_panic};

macro_rules! inputs {
    ($($number:ident)*) => {$(
        impl Arbitrary for $number {
            #[inline]
            fn any() -> Self {
                #[unsafe(export_name = concat!("__quod_any_", stringify!($number)))]
                #[inline(never)]
                fn input() -> $number {
                    std::hint::black_box(Default::default())
                }
                input()
            }
        }
    )*};
}

#[unsafe(export_name = "__quod_assume")]
#[inline(never)]
pub fn assume(holds: bool) {
    std::hint::black_box(holds);
}

#[unsafe(export_name = "__quod_cover")]
#[inline(never)]
pub fn cover(holds: bool, message: &'static str) {
    std::hint::black_box((holds, message));
}

