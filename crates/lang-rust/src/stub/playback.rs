// The crate `kani` for one run, whose inputs are `INPUTS`.

fn next() -> u128 {
    std::thread_local!(static USED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    INPUTS[USED.replace(USED.get() + 1)]
}

macro_rules! inputs {
    (bool f32 f64 $($number:ident)*) => {
        impl Arbitrary for bool { fn any() -> Self { next() != 0 } }
        impl Arbitrary for f32 { fn any() -> Self { Self::from_bits(next() as u32) } }
        impl Arbitrary for f64 { fn any() -> Self { Self::from_bits(next() as u64) } }
        $(impl Arbitrary for $number { fn any() -> Self { next() as Self } })*
    };
}

pub fn assume(holds: bool) {
    if !holds {
        std::eprintln!("an assumption is false, so this is not the run that quod found");
        std::process::exit(0);
    }
}

pub fn cover(_: bool, _: &'static str) {}

