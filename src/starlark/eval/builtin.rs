//! Functions written in Rust, and what calls give when they meet an unknown.

use bstr::ByteSlice;

use super::{Args, Thread, UnknownCall, or_unknown};
use crate::starlark::{Conventions, Digest, Provenance, Result, Unknown, Value, budget};

/// Takes the receiver, which is `None` for a plain function, and the arguments.
type Call = fn(&mut Thread, &Value, &Args) -> Result<Value>;

pub struct Builtin {
    pub name: &'static str,
    effect: Effect,
    call: Call,
}

/// How a builtin's result relates to its operands, which is all that is known when one of them is not.
#[derive(Clone, Copy)]
pub enum Effect {
    /// A new value of this type, which may hold the operands' strings.
    Builds(&'static str),
    /// A new value of this type, with text cut from or joined of the operands' strings.
    Rewrites(&'static str),
    /// The receiver with its `{}` filled in.
    Formats,
    /// A part of the receiver, which the first argument chooses, or a later argument.
    Picks,
    /// Changes the receiver in place, and may return a part of it.
    Mutates,
}

impl Builtin {
    pub const fn new(name: &'static str, call: Call) -> Self {
        Self::with(name, Effect::Builds(Unknown::ANY_TYPE), call)
    }

    pub const fn with(name: &'static str, effect: Effect, call: Call) -> Self {
        Self { name, effect, call }
    }

    pub fn find(table: &'static [Builtin], name: &str) -> Option<&'static Builtin> {
        table.iter().find(|builtin| builtin.name == name)
    }
}

impl Thread<'_> {
    pub fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        match callee {
            Value::Function(function) => self.call_function(function, args),
            Value::Builtin(builtin) => self.call_builtin(builtin, &Value::None, &args),
            Value::Method(builtin, receiver) => self.call_builtin(builtin, receiver, &args),
            Value::Object(object) => object.clone().call(self, args),
            Value::Unknown(_) => self.call_unknown(callee, &args),
            _ => Err(callee.type_error("a function")),
        }
    }

    pub(super) fn call_builtin(
        &mut self,
        builtin: &Builtin,
        receiver: &Value,
        args: &Args,
    ) -> Result<Value> {
        let ready = match builtin.effect {
            Effect::Mutates => self.check_certain(receiver),
            _ => receiver.require_known().map(drop),
        };
        or_unknown(
            ready.and_then(|()| (builtin.call)(self, receiver, args)),
            || {
                let facts = call_facts(builtin.name, receiver, args)?;
                let named = args.named.iter().map(|(_, value)| value);
                match (builtin.effect, receiver) {
                    (Effect::Builds(type_name), _) => facts.into_unknown_container(
                        type_name,
                        [receiver].into_iter().chain(&args.positional),
                        named,
                    ),
                    (Effect::Rewrites(type_name), _) => {
                        Ok(rewrite(self.conventions, facts, builtin.name, args)?
                            .into_unknown(type_name))
                    }
                    (Effect::Formats, Value::Str(template)) => Ok(facts
                        .filled_into(
                            template,
                            template.find_byte(b'{').unwrap_or(0),
                            self.conventions,
                        )
                        .into_unknown("string")),
                    (Effect::Formats, _) => Ok(facts.texts_as_prefixes().into_unknown("string")),
                    (Effect::Picks | Effect::Mutates, _) => {
                        match (builtin.name, &args.positional[..]) {
                            ("append", [item]) => {
                                self.absorb_items(receiver, vec![item.clone()])?
                            }
                            ("extend", [items]) if let Ok(items) = items.items() => {
                                self.absorb_items(receiver, items)?
                            }
                            _ if matches!(builtin.effect, Effect::Mutates) => {
                                self.absorb(receiver, builtin.name, args.values())?;
                                match builtin.name {
                                    "extend" | "update" => receiver.hold(
                                        args.positional.iter().chain(&args.unknown_unpacked),
                                        named,
                                    )?,
                                    "insert" | "setdefault" => receiver.hold([], args.values())?,
                                    _ => {}
                                }
                            }
                            _ => {}
                        }
                        let wholes: Vec<&Value> = [receiver]
                            .into_iter()
                            .chain(args.values().skip(1))
                            .collect();
                        Unknown::part(&facts.without_text(), &wholes)
                    }
                }
            },
        )
    }

    /// The result may be anything, and so may the effects, which the host learns of through `unknown_calls`.
    fn call_unknown(&mut self, callee: &Value, args: &Args) -> Result<Value> {
        let facts = call_facts("call", callee, args)?.with_unknown_text(true);
        let call = facts
            .clone()
            .combine(&self.path_condition().unwrap_or_default());
        let callee = Provenance::of_value(callee)?;
        if !callee.is_pure(self.conventions) {
            // A helper may fill in a list or dict that it is handed. Macros take theirs by name, and leave them alone.
            args.positional
                .iter()
                .filter(|value| value.guard().is_some())
                .try_for_each(|value| value.absorb(&call))?;
            let name = args
                .get("name")
                .and_then(|name| Some(name.text().ok()?.into()));
            self.unknown_calls.push(UnknownCall {
                callee,
                name,
                location: None,
                provenance: call,
            });
        }
        Ok(facts.into_unknown(Unknown::ANY_TYPE))
    }
}

/// Any text is then only the start of one. Some operations also bring out text that is in the middle.
fn rewrite(
    conventions: &dyn Conventions,
    facts: Provenance,
    operation: &str,
    args: &Args,
) -> Result<Provenance> {
    let is_separator = |character: char| character.is_whitespace() || "\"',;=|".contains(character);
    let facts = match (operation, &args.positional[..]) {
        ("replace", [old, new, ..]) if let (Ok(old), Ok(new)) = (old.text(), new.text()) => {
            facts.with_derived_references(conventions, |text| {
                budget::check_fits(text.matches(&*old).count(), new.len())
                    .map(|()| vec![text.replace(&*old, &new)])
            })?
        }
        (
            "split" | "rsplit" | "splitlines" | "partition" | "rpartition" | "decode" | "strip"
            | "lstrip",
            _,
        ) => facts.with_derived_references(conventions, |text| {
            budget::check_fits(text.len(), size_of::<String>())?;
            Ok(text.split(is_separator).map(String::from).collect())
        })?,
        _ => facts,
    };
    Ok(facts.texts_as_prefixes())
}

fn call_facts(operation: &str, receiver: &Value, args: &Args) -> Result<Provenance> {
    let mut digest = Digest::collecting_text();
    digest.add(operation);
    digest.add_values(
        [receiver]
            .into_iter()
            .chain(&args.positional)
            .chain(&args.unknown_unpacked),
    )?;
    let mut named: Vec<_> = args.named.iter().collect();
    named.sort_by_key(|(name, _)| name);
    for (name, value) in named {
        digest.add(name);
        digest.add_value(value)?;
    }
    Ok(digest.into_provenance())
}
