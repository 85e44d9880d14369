//! The port of original.f90.

pub fn nint(x: f32) -> i32 {
    x.round() as i32
}

/// A wrong port: Fortran rounds halves away from zero.
pub fn nint_even(x: f32) -> i32 {
    x.round_ties_even() as i32
}

pub fn floor(x: f32) -> i32 {
    let whole = x as i32;
    whole - i32::from(x < whole as f32)
}

pub fn sign(a: f32, b: f32) -> f32 {
    a.copysign(b)
}

pub fn limit_step(spectrum: &mut [f32; 4], change: &[f32; 4], limit: f32) {
    for (bin, change) in spectrum.iter_mut().zip(change) {
        *bin += change.clamp(-limit, limit);
        if *bin < 0.0 {
            *bin = 0.0;
        }
    }
}
