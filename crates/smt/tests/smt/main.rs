mod expression;
mod kinds;
mod local;
mod process;
mod terms;

/// The seeds of a property test. `CASEWRIGHT_TEST_SCALE` multiplies their number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let scale = std::env::var("CASEWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    0..count * scale
}
