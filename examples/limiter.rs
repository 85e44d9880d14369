// The last step of an integrator takes all the time that is left.

fn end_of_last_step(done: f32, total: f32) -> f32 {
    done + (total - done)
}

fn any_times() -> (f32, f32) {
    let done: f32 = kani::any();
    let total: f32 = kani::any();
    kani::assume(1.0 <= done && done < total && total <= 86400.0);
    (done, total)
}

#[kani::proof]
#[quod::reals]
fn lands_on_the_total() {
    let (done, total) = any_times();
    assert!(end_of_last_step(done, total) == total);
}

#[kani::proof]
#[kani::should_panic]
fn overshoots_in_f32() {
    let (done, total) = any_times();
    assert!(end_of_last_step(done, total) <= total);
}

#[kani::proof]
fn may_divide_in_f64() {
    let (done, total) = any_times();
    assert!((done as f64 / total as f64) as f32 == done / total);
}
