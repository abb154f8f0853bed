//! Calls a value, and says what a call gives when it meets an unknown.
//!
//! There are two such cases. If a builtin needs an unknown operand, its [`Effect`] decides what the
//! result may hold. If the callee itself is unknown, the result may be anything, and the call is
//! recorded for the host, since it may have done anything too.

use bstr::ByteSlice;

use super::digest::Digest;
use super::effect::{Effect, Mutation};
use super::names::Name;
use super::provenance::Provenance;
use super::types::{Args, Builtin, Thread, Unknown, UnknownCall, Value};
use crate::starlark::budget;
use crate::starlark::error::{Result, or_unknown};

impl Thread<'_> {
    /// Calls any value, as `callee(args)` does.
    pub fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        match callee {
            Value::Function(function) => function.call(self, args),
            Value::Builtin(builtin) => self.call_builtin(builtin, &Value::None, &args),
            Value::Method(builtin, receiver) => self.call_builtin(builtin, receiver, &args),
            Value::Object(object) => object.clone().call(self, args),
            Value::Unknown(_) => self.call_unknown(callee, &args),
            _ => Err(callee.type_error("a function")),
        }
    }

    /// Calls a builtin. `receiver` is `None` unless it is a method.
    pub(in crate::starlark) fn call_builtin(
        &mut self,
        builtin: &Builtin,
        receiver: &Value,
        args: &Args,
    ) -> Result<Value> {
        let result = self.run_builtin(builtin, receiver, args);
        or_unknown(result, || self.approximate_builtin(builtin, receiver, args))
    }

    /// Runs the body of a builtin, which can then rely on its receiver being known.
    #[inline]
    fn run_builtin(&mut self, builtin: &Builtin, receiver: &Value, args: &Args) -> Result<Value> {
        if let Effect::Mutates(_) = builtin.effect {
            self.require_exact_change(receiver)?;
        } else {
            receiver.require_known()?;
        }
        (builtin.body)(self, receiver, args)
    }

    /// Returns the unknown result of a builtin that could not run, and records its changes.
    fn approximate_builtin(
        &self,
        builtin: &Builtin,
        receiver: &Value,
        args: &Args,
    ) -> Result<Value> {
        let provenance = provenance_of_call(builtin.name, receiver, args)?;
        match builtin.effect {
            Effect::Builds(type_name) => {
                let copied_from = std::iter::once(receiver).chain(&args.positional);
                provenance.into_unknown_container(type_name, copied_from, args.named_values())
            }
            Effect::Rewrites(type_name) => {
                Ok(provenance.texts_as_prefixes().into_unknown(type_name))
            }
            Effect::Splits(type_name) => {
                let provenance = provenance.with_derived_references(self.conventions, words)?;
                Ok(provenance.texts_as_prefixes().into_unknown(type_name))
            }
            Effect::Replaces => {
                let provenance = self.with_replaced_texts(provenance, args)?;
                Ok(provenance.texts_as_prefixes().into_unknown("string"))
            }
            Effect::Formats => {
                let provenance = match receiver {
                    Value::Str(template) => {
                        let known_length = template.find_byte(b'{').unwrap_or(0);
                        provenance.filled_into(template, known_length, self.conventions)
                    }
                    _ => provenance.texts_as_prefixes(),
                };
                Ok(provenance.into_unknown("string"))
            }
            Effect::Picks => picked_part(provenance, receiver, args),
            Effect::Mutates(mutation) => {
                self.record_mutation(builtin.name, mutation, receiver, args)?;
                picked_part(provenance, receiver, args)
            }
        }
    }

    /// Adds the references that `replace` makes of each text, if its two strings are known.
    fn with_replaced_texts(&self, provenance: Provenance, args: &Args) -> Result<Provenance> {
        let [old, new, ..] = &args.positional[..] else {
            return Ok(provenance);
        };
        let (Ok(old), Ok(new)) = (old.text(), new.text()) else {
            return Ok(provenance);
        };
        provenance.with_derived_references(self.conventions, |text| {
            budget::check_fits(text.matches(&*old).count(), new.len())?;
            Ok(vec![text.replace(&*old, &new)])
        })
    }

    /// Makes the receiver of a method unknown, as changed by that method.
    fn record_mutation(
        &self,
        method: &str,
        mutation: Mutation,
        receiver: &Value,
        args: &Args,
    ) -> Result<()> {
        match (mutation, &args.positional[..]) {
            (Mutation::Append, [item]) => return self.record_append(receiver, vec![item.clone()]),
            (Mutation::Extend, [sequence]) if let Ok(items) = sequence.items() => {
                return self.record_append(receiver, items);
            }
            _ => {}
        }
        self.record_change(receiver, method, args.values())?;
        match mutation {
            Mutation::Extend | Mutation::Merge => {
                let copied_from = args.positional.iter().chain(&args.unknown_unpacked);
                receiver.add_aliases(copied_from, args.named_values())
            }
            Mutation::Store => receiver.add_aliases([], args.values()),
            Mutation::Append | Mutation::Other => Ok(()),
        }
    }

    /// Calls an unknown function, and records the call unless the host knows it to be pure.
    fn call_unknown(&mut self, callee: &Value, args: &Args) -> Result<Value> {
        let result = provenance_of_call("call", callee, args)?.with_unknown_text(true);
        let callee = Provenance::of_value(callee)?;
        if !callee.is_pure(self.conventions) {
            let provenance = self.under_path_condition(result.clone());
            // A helper function may fill in a list or dict that it is handed. Macros take theirs
            // by name, and leave them alone.
            for argument in &args.positional {
                if argument.container_state().is_some() {
                    argument.make_unknown(&provenance)?;
                }
            }
            self.unknown_calls.push(UnknownCall {
                callee,
                name: name_argument(args),
                location: None,
                provenance,
            });
        }
        Ok(result.into_unknown(Unknown::ANY_TYPE))
    }
}

/// Returns the argument `name`, if it is a known string.
fn name_argument(args: &Args) -> Option<Name> {
    let text = args.get("name")?.text().ok()?;
    Some(text.into())
}

/// Returns a part of the receiver, or an argument after the first, such as a default.
fn picked_part(call: Provenance, receiver: &Value, args: &Args) -> Result<Value> {
    let alternatives: Vec<&Value> = args.values().skip(1).collect();
    Unknown::part_of(&call.without_text(), receiver, &alternatives)
}

/// Cuts text at each character that commonly separates the items of a list within a string.
fn words(text: &str) -> Result<Vec<String>> {
    let is_separator = |character: char| character.is_whitespace() || "\"',;=|".contains(character);
    budget::check_fits(text.len(), size_of::<String>())?;
    Ok(text.split(is_separator).map(String::from).collect())
}

/// Returns the provenance of a call's result. The order of named arguments does not count.
fn provenance_of_call(operation: &str, receiver: &Value, args: &Args) -> Result<Provenance> {
    let mut digest = Digest::collecting_text();
    digest.add(operation);
    let unnamed = args.positional.iter().chain(&args.unknown_unpacked);
    digest.add_values(std::iter::once(receiver).chain(unnamed))?;
    let mut named: Vec<_> = args.named.iter().collect();
    named.sort_by_key(|(name, _)| name);
    for (name, value) in named {
        digest.add(name);
        digest.add_value(value)?;
    }
    Ok(digest.into_provenance())
}
