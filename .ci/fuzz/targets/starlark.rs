//! Parses and runs a `.bzl` file, in which `X` and `Y` are unknown.

#![no_main]

use std::sync::Arc;

use tapsel::internals::starlark::{Dialect, Provenance, Interner, Program, Result, Source, Thread, Unknown, budget, universe};

libfuzzer_sys::fuzz_target!(|input: &[u8]| tapsel_fuzz::on_one_thread(|| {
    if let Err(error) = budget::metered(|| evaluate(input)).0 {
        assert!(error.excerpt().len() + error.to_string().len() < 1 << 20, "the error is too long to read");
    }
}));

fn evaluate(text: &[u8]) -> Result<()> {
    let _numbering = Interner::hold();
    // With little of the budget left, a slow or large run is one that the budget fails to count.
    budget::step(budget::MAX_STEPS - 100_000)?;
    budget::allocated(budget::MAX_BYTES - (4 << 20));
    let predeclared = |name: &str| match name {
        "X" | "Y" => Some(Unknown::symbol("@far//:defs.bzl", name)),
        _ => universe(name),
    };
    let program = Program::compile(Source { path: "a.bzl".into(), text: text.into() }, Dialect::Bzl, &predeclared)?;
    let loaded = program.loads.iter().flat_map(|load| &load.symbols).filter_map(|_| predeclared("X")).collect();
    let module = Thread::new(&mut ()).run(&program, loaded, Arc::new(()))?;
    let Some(result) = module.global("R") else { return Ok(()) };
    Provenance::of("", [&result])?.mentions();
    result.repr().map(drop)
}
