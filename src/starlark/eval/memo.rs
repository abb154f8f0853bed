//! Keeps the results of costly calls to pure functions.
//!
//! A macro may spend most of its time in a helper that sorts files by their names. The helper then
//! gets the same arguments from several macros, and again each time that a walk through history
//! evaluates the package anew.
//!
//! A function is *pure* if it names only frozen [plain data](PlainData) and a few builtins, so that
//! it can reach neither the host nor an unknown. A call to it is remembered if it is given plain
//! data, changes none of that, and returns new plain data. A remembered call is charged what it
//! first cost, so the budget does not depend on what was evaluated before.

use std::hash::Hasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use parking_lot::RwLock;

use crate::starlark::budget;
use crate::starlark::error::{ErrorKind, Result};
use crate::starlark::value::{Args, PlainData, Value};

/// A call is costly from this many steps.
const MIN_STEPS: usize = 1000;
/// It is remembered only if it takes this many steps for each value that goes in or comes out.
const MIN_STEPS_PER_VALUE: usize = 8;
/// All results are forgotten when they hold more values than this.
const MAX_KEPT_VALUES: usize = 1 << 18;

/// The remembered calls of the whole process. A key is a hash of a function and its arguments.
static CALLS: LazyLock<RwLock<Calls>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Calls {
    by_key: HashMap<u64, Call>,
    /// The size of all their results.
    size: usize,
}

/// What a call gave, and what it cost.
struct Call {
    result: Value,
    steps: usize,
    bytes: usize,
}

/// What is known of one function.
#[derive(Default)]
pub struct Memo {
    /// Whether its latest call was costly. Only then are the next one's arguments read.
    is_costly: AtomicBool,
    /// A hash of its code and of all that the code can reach, if it is pure.
    identity: OnceLock<Option<u64>>,
}

impl Memo {
    /// Gives the result of `run(args)`, which calls the function under no path condition.
    /// `identify` hashes the function if it is pure.
    pub fn call(
        &self,
        args: Args,
        identify: impl FnOnce() -> Option<u64>,
        mut run: impl FnMut(Args) -> Result<Value>,
    ) -> Result<Value> {
        let was_costly = self.is_costly.load(Relaxed);
        let steps_before = budget::steps_used();
        let result = if was_costly
            && let Some(identity) = self.identity.get_or_init(identify)
            && let Some(given) = read_arguments(*identity, &args)
        {
            recall_or_run(&given, args, run)
        } else {
            run(args)
        };
        let is_costly = budget::steps_used() - steps_before >= MIN_STEPS;
        // Every thread reads the flag, so it is written only when it changes.
        if is_costly != was_costly {
            self.is_costly.store(is_costly, Relaxed);
        }
        result
    }
}

fn read_arguments(identity: u64, args: &Args) -> Option<PlainData> {
    let mut given = PlainData::default();
    given.digest.add((identity, args.positional.len()));
    for (name, _) in &args.named {
        given.digest.add(name);
    }
    for value in args.values() {
        given.add(value)?;
    }
    Some(given)
}

fn recall_or_run(
    given: &PlainData,
    args: Args,
    mut run: impl FnMut(Args) -> Result<Value>,
) -> Result<Value> {
    let key = given.digest.finish();
    let steps_before = budget::steps_used();
    let bytes_before = budget::bytes_used();
    // A call that would pass a limit is made after all, so that it fails where it always does.
    if let Some(call) = CALLS.read().by_key.get(&key)
        && budget::has_room(call.steps, call.bytes)
    {
        let result = call.result.deep_copy();
        budget::set_used(steps_before + call.steps, bytes_before + call.bytes);
        return Ok(result);
    }

    // The guards make any change to an argument fail before it is made.
    let states = given.containers.iter().filter_map(Value::container_state);
    let guards: Vec<_> = states.map(|state| state.start_loop()).collect();
    let outcome = run(args.clone());
    drop(guards);
    let result = match outcome {
        Ok(result) => result,
        Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
        Err(_) => {
            budget::set_used(steps_before, bytes_before);
            return run(args);
        }
    };
    let steps = budget::steps_used() - steps_before;
    let bytes = budget::bytes_used() - bytes_before;
    if let Some(size) = size_if_plain(&result)
        && steps >= MIN_STEPS.max(MIN_STEPS_PER_VALUE * (given.size + size))
        && result.shares_no_container()
    {
        let call = Call {
            result: result.deep_copy(),
            steps,
            bytes,
        };
        budget::set_used(steps_before + steps, bytes_before + bytes);
        CALLS.write().insert(key, call, size);
    }
    Ok(result)
}

fn size_if_plain(value: &Value) -> Option<usize> {
    let mut data = PlainData::default();
    data.add(value)?;
    Some(data.size)
}

impl Calls {
    fn insert(&mut self, key: u64, call: Call, size: usize) {
        if self.size > MAX_KEPT_VALUES {
            *self = Self::default();
        }
        self.size += size;
        self.by_key.insert(key, call);
    }
}
