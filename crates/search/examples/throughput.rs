//! Measures how many runs a second the search makes of one function, feedback included.
//!
//!     cargo run --release -p casewright-search --example throughput -- examples/mid.c mid

use std::time::Instant;

const RUNS: u32 = 5_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [source, name] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: throughput FILE.c FUNCTION".into());
    };
    let unit = frontend::Unit { source: source.into(), ..Default::default() };
    let program = frontend::compile(&unit)?.program;
    let entry = program
        .subjects()
        .find(|&id| program.functions[id].name == *name)
        .ok_or("no such function")?;
    let start = Instant::now();
    casewright_search::run_at_random(&program, entry, RUNS);
    println!("{:.2} million runs a second", f64::from(RUNS) / start.elapsed().as_secs_f64() / 1e6);
    Ok(())
}
