//! Parses and runs a `.bzl` file in which `X`, `Y` and every loaded symbol are unknown.
//!
//! A finding is a panic, an error too long to read, or a run that takes much time or memory.

#![no_main]

use std::sync::Arc;

use tapsel::internals::BazelConventions;
use tapsel::internals::starlark::{
    Dialect, Program, Provenance, Result, Source, Thread, Unknown, Value, budget, universe,
};

const MAX_ERROR_BYTES: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| tapsel_fuzz::on_one_thread(|| check(input)));

fn check(text: &[u8]) {
    if let Err(error) = budget::with_new_budget(|| evaluate(text)) {
        let length = error.excerpt().len() + error.to_string().len();
        assert!(length < MAX_ERROR_BYTES, "the error is too long to read");
    }
}

fn unknown_symbol(name: &str) -> Value {
    Unknown::symbol("@far//:defs.bzl", name)
}

fn predeclared(name: &str) -> Option<Value> {
    match name {
        "X" | "Y" => Some(unknown_symbol(name)),
        _ => universe(name),
    }
}

/// Runs the file, then reads its global `R` as a host would.
fn evaluate(text: &[u8]) -> Result<()> {
    // With little of the budget left, a slow or large run is one that the budget fails to count.
    budget::charge_steps(budget::MAX_STEPS - 100_000)?;
    budget::record_bytes(budget::MAX_BYTES - (4 << 20));

    let source = Source {
        path: "a.bzl".into(),
        text: text.into(),
    };
    let program = Program::compile(source, Dialect::Bzl, &BazelConventions, &predeclared)?;
    let symbols = program.loads.iter().flat_map(|load| &load.symbols);
    let loaded = symbols.map(|_| unknown_symbol("X")).collect();
    let module = Thread::new(&mut (), &BazelConventions).run(&program, loaded, Arc::new(()))?;
    if let Some(result) = module.global("R") {
        Provenance::of_value(&result)?.fragments();
        result.repr()?;
    }
    Ok(())
}
