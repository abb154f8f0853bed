//! Joins the paths through the code that a choice on an unknown has split.
//!
//! Where all paths have an identical value, it stays as it is. Otherwise the result is an unknown
//! that may be any of their values. Its digest covers the paths' conditions, so that changing a
//! condition changes the result.

use super::frame::{Flow, Frame, Path, Slot};
use crate::starlark::budget;
use crate::starlark::error::{Error, ErrorKind, Result};
use crate::starlark::value::{Provenance, Unknown, Value};

/// Ends the current path if it called `fail`, so that the other paths can go on. Any other error
/// ends the whole evaluation.
#[inline]
pub fn catch_failure(frame: &mut Frame, flow: Result<Flow>) -> Result<Flow> {
    match flow {
        Err(error) if error.kind() == ErrorKind::Fail => {
            frame.exits.failure = Some(error);
            Ok(Flow::NoPathLeft)
        }
        flow => flow,
    }
}

/// Returns a value that may be that of any path. With no path, it raises `failure`.
pub fn join_values(paths: &[Path<Value>], failure: Option<Error>) -> Result<Value> {
    if paths.is_empty() {
        return Err(failure.unwrap_or_else(Error::unknown));
    }
    let values: Vec<&Value> = paths.iter().map(|path| &path.outcome).collect();
    Unknown::one_of(&all_conditions(paths), &values)
}

/// Sets each variable of `frame` to what it may be after any of the paths, and returns whether
/// evaluation goes on from here.
pub fn join_variables(frame: &mut Frame, paths: &[Path<Vec<Slot>>]) -> Result<Flow> {
    if paths.is_empty() {
        return Ok(Flow::NoPathLeft);
    }
    budget::charge_steps(paths.len() * frame.slots.len())?;
    let choice = all_conditions(paths);
    for (index, slot) in frame.slots.iter_mut().enumerate() {
        let versions = paths.iter().map(|path| &path.outcome[index]);
        if !versions.clone().all(|version| version.is_surely_same(slot)) {
            *slot = join_slot(&choice, versions)?;
        }
    }
    Ok(Flow::Next)
}

/// Joins the versions of one variable. A path on which it is not assigned adds nothing, since
/// Bazel would fail if that path used it.
fn join_slot<'s>(
    choice: &Provenance,
    versions: impl Iterator<Item = &'s Slot> + Clone,
) -> Result<Slot> {
    let values: Vec<Value> = versions.clone().filter_map(Slot::get).collect();
    let mut joined = None;
    if !values.is_empty() {
        let values: Vec<&Value> = values.iter().collect();
        joined = Some(Unknown::one_of(choice, &values)?);
    }
    // If a function has captured the variable on some path, it must see the joined value.
    for version in versions {
        if let Slot::Shared(shared) = version {
            *shared.lock() = joined;
            return Ok(Slot::Shared(shared.clone()));
        }
    }
    Ok(Slot::Own(joined))
}

/// Combines the conditions of the paths, which together decide the one that Bazel takes.
fn all_conditions<T>(paths: &[Path<T>]) -> Provenance {
    let mut all = Provenance::default();
    for path in paths {
        all = all.combine(&path.condition);
    }
    all
}
