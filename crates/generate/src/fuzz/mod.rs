//! Seeded fuzzing of the readers that a run depends on. `CASEWRIGHT_TEST_SCALE` multiplies it.

mod commands;
mod config;
mod logs;
mod reports;

use fastrand::Rng;

/// What the formats give a meaning to, and what editors leave behind.
const PIECES: &[&str] = &[
    "\"",
    "'",
    "\\",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\0",
    "\u{feff}",
    "é",
    ",",
    "=",
    "@",
    "#",
    "-",
    ".",
    "/",
    "*",
    "[",
    "]",
    "{",
    "}",
    "0",
    "1",
    "-1",
    "1e999",
    "18446744073709551616",
    "true",
    "null",
];

/// A generator for each of about `count` cases.
pub fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    let scale = std::env::var("CASEWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(Rng::with_seed)
}

/// Copies of `sample`, each with a few random edits.
pub fn mutations(sample: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    seeds(count).map(|mut rng| {
        let mut bytes = sample.to_vec();
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..12));
            let from = rng.usize(..sample.len());
            let (end, new) = match rng.u8(..12) {
                0 => (bytes.len(), Vec::new()),
                1..4 => (end, Vec::new()),
                4..6 => (bytes.len().min(start + 1), vec![rng.u8(..)]),
                6..8 => (start, sample[from..].iter().take(rng.usize(..60)).copied().collect()),
                8 => (end, rng.choice(PIECES).unwrap().as_bytes().to_vec()),
                _ => (start, rng.choice(PIECES).unwrap().as_bytes().to_vec()),
            };
            bytes.splice(start..end, new);
        }
        bytes
    })
}

/// Text that holds what quoting is needed for.
fn awkward(rng: &mut Rng) -> String {
    let pieces = PIECES.iter().filter(|piece| !piece.contains(['\0', '\r']));
    let pieces: Vec<&str> = pieces.chain(&["$", "`", "x", "-D"]).copied().collect();
    (0..rng.usize(..5)).map(|_| *rng.choice(&pieces).unwrap()).collect()
}
