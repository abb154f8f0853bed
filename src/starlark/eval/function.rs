//! Functions written in Starlark.

use std::sync::{Arc, Weak};

use super::frame::{Frame, Shared, Slot};
use super::{Args, CrossFileCall, Module, Thread};
use crate::starlark::syntax::ast::Definition;
use crate::starlark::value::charge;
use crate::starlark::{
    Digest, Error, Literal, Map, Name, Provenance, Result, Unknown, Value, bail, budget,
};

pub struct Function {
    definition: Arc<Definition>,
    /// Weak, since the module holds the function.
    module: Weak<Module>,
    defaults: Vec<Option<Value>>,
    captured: Vec<Shared>,
}

impl Function {
    pub(super) fn close_over(
        frame: &mut Frame,
        definition: &Arc<Definition>,
        defaults: Vec<Option<Value>>,
    ) -> Value {
        charge(defaults.len() + definition.uses.captures.len());
        let captured = definition
            .uses
            .captures
            .iter()
            .map(|(outer, _)| frame.slots[*outer].share())
            .collect();
        let module = Arc::downgrade(&frame.module);
        Value::Function(Arc::new(Function {
            definition: definition.clone(),
            module,
            defaults,
            captured,
        }))
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn describe(&self) -> Result<String> {
        Ok(format!(
            "<function {} from {}>",
            self.name(),
            self.module()?.source.path
        ))
    }

    pub fn parameters(&self) -> &[Name] {
        &self.definition.parameters
    }

    pub fn literals(&self) -> &[Literal] {
        &self.definition.uses.literals
    }

    pub fn members(&self) -> &[Name] {
        &self.definition.uses.members
    }

    /// The code, and every value that it can reach.
    pub fn digest(&self, digest: &mut Digest) -> Result<()> {
        let (module, uses) = (self.module()?, &self.definition.uses);
        budget::charge_steps(uses.literals.len() + uses.members.len())?;
        digest.add(&self.definition);
        let captured: Vec<Value> = self
            .captured
            .iter()
            .filter_map(|shared| shared.lock().clone())
            .collect();
        let globals = uses
            .globals
            .iter()
            .filter_map(|slot| module.globals[*slot].get());
        digest.add_values(
            self.defaults
                .iter()
                .map(|value| value.as_ref().unwrap_or(&Value::None))
                .chain(&captured)
                .chain(globals),
        )
    }

    fn module(&self) -> Result<Arc<Module>> {
        self.module
            .upgrade()
            .ok_or_else(|| Error::runtime(format!("the file of `{}` failed to load", self.name())))
    }

    /// The argument that a call gives for a parameter, by name or by position.
    fn argument(&self, args: &Args, parameter: &str) -> Option<Value> {
        let positional = &self.parameters()[..self.definition.positional];
        let index = positional.iter().position(|name| name == parameter);
        let by_position = index.and_then(|index| args.positional.get(index));
        by_position.or(args.get(parameter)).cloned()
    }

    /// Describes a call of this function, unless the caller is in the same file.
    fn cross_file_call(&self, thread: &Thread, args: &Args) -> Option<CrossFileCall> {
        let (caller, _) = thread.stack.last()?;
        if Arc::as_ptr(caller) == self.module.as_ptr() {
            return None;
        }
        Some(CrossFileCall {
            callee: self.module.upgrade()?,
            name: self.argument(args, "name"),
            tags: self.argument(args, "tags"),
        })
    }

    fn bind(&self, slots: &mut [Slot], args: Args) -> Result<()> {
        let (definition, name) = (&self.definition, self.name());
        let count = definition.parameters.len();
        let mut positional = args.positional.into_iter();
        for (slot, value) in slots[..definition.positional]
            .iter_mut()
            .zip(&mut positional)
        {
            *slot = Slot::Own(Some(value));
        }
        if definition.args.is_none() && positional.len() > 0 {
            bail!(
                "`{name}` takes at most {} positional arguments",
                definition.positional
            );
        }
        let mut others = Map::default();
        budget::charge_steps(args.named.len() * count / 16)?;
        for (key, value) in args.named {
            match definition
                .parameters
                .iter()
                .position(|parameter| *parameter == key)
                .map(|index| &mut slots[index])
            {
                Some(Slot::Own(empty @ None)) => *empty = Some(value),
                Some(_) => bail!("argument `{key}` of `{name}` is given twice"),
                None if definition.kwargs.is_some() => {
                    drop(others.insert(Value::string(key.as_bytes()), value))
                }
                None => bail!("`{name}` has no parameter `{key}`"),
            }
        }
        let is_open = !args.unknown_unpacked.is_empty();
        for ((slot, default), parameter) in slots
            .iter_mut()
            .zip(&self.defaults)
            .zip(&definition.parameters)
        {
            let Slot::Own(empty @ None) = slot else {
                continue;
            };
            *empty = Some(match default {
                _ if is_open => Unknown::part(
                    &Provenance::of(parameter, [])?,
                    &args
                        .unknown_unpacked
                        .iter()
                        .chain(default)
                        .collect::<Vec<_>>(),
                )?,
                Some(default) => default.clone(),
                None => bail!("`{name}` needs argument `{parameter}`"),
            });
        }
        let gathered = [
            definition
                .args
                .as_ref()
                .map(|_| Value::tuple(positional.collect())),
            definition.kwargs.as_ref().map(|_| Value::dict(others)),
        ];
        for (slot, value) in slots[count..].iter_mut().zip(gathered) {
            *slot = Slot::Own(match value {
                Some(value) if is_open => {
                    let sources = || args.unknown_unpacked.iter().chain([&value]);
                    Some(Provenance::of("*", sources())?.into_unknown_container(
                        value.type_name(),
                        sources(),
                        [],
                    )?)
                }
                value => value,
            });
        }
        Ok(())
    }
}

impl Thread<'_> {
    pub(super) fn call_function(&mut self, function: &Function, args: Args) -> Result<Value> {
        let definition = &function.definition;
        let address = Arc::as_ptr(definition).addr();
        if self.stack.iter().any(|(_, running)| *running == address) {
            bail!(
                "`{}` calls itself, which Starlark does not allow",
                function.name()
            );
        }
        budget::charge_steps(definition.uses.locals / 8 + self.stack.len() / 16)?;
        let mut frame = Frame::new(function.module()?, definition.uses.locals);
        let cross_file_call = function.cross_file_call(self, &args);
        function.bind(&mut frame.slots, args)?;
        for ((_, slot), shared) in definition.uses.captures.iter().zip(&function.captured) {
            frame.slots[*slot] = Slot::Shared(shared.clone());
        }
        let doubt = self.doubt.clone();
        let outer_calls = self.cross_file_calls.len();
        self.cross_file_calls.extend(cross_file_call);
        self.stack.push((frame.module.clone(), address));
        let flow = budget::nested(|| self.block(&mut frame, &definition.body));
        let result = self.result(&mut frame, flow);
        self.stack.pop();
        self.cross_file_calls.truncate(outer_calls);
        self.doubt = doubt;
        result.map_err(Error::unwind)
    }
}
