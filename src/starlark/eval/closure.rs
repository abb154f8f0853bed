//! Functions written in Starlark: making one, binding its arguments, and running it.
//!
//! If a call has an unknown `*args` or `**kwargs`, the function still runs. Each parameter that no
//! known argument fills is then an unknown, which may be its default or anything in what was
//! unpacked.

use std::hash::Hasher;
use std::sync::{Arc, Weak};

use itertools::Itertools;

use super::frame::{Frame, SharedVariable, Slot};
use super::memo::Memo;
use crate::starlark::budget;
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Error, Result, bail};
use crate::starlark::syntax::ast::FunctionDef;
use crate::starlark::value::{
    ActiveCall, Args, CrossFileCall, Digest, Function, Literal, Map, Module, Name, PlainData,
    Provenance, Thread, Unknown, Value, charge_container,
};

/// The code of a function, with the values that it took from where it was defined.
pub struct Closure {
    definition: Arc<FunctionDef>,
    /// The file that the function is written in. It is weak, since the module holds the function.
    module: Weak<Module>,
    /// The default of each named parameter.
    defaults: Vec<Option<Value>>,
    /// The variable for each capture of the definition.
    captured: Vec<SharedVariable>,
    memo: Memo,
}

impl Closure {
    /// Makes the value of a function that is defined in `frame`.
    pub fn create(
        frame: &mut Frame,
        definition: &Arc<FunctionDef>,
        defaults: Vec<Option<Value>>,
    ) -> Value {
        let captures = &definition.uses.captures;
        charge_container(defaults.len() + captures.len());
        let mut captured = Vec::with_capacity(captures.len());
        for capture in captures {
            captured.push(frame.slots[capture.outer_slot].share());
        }
        Value::Function(Arc::new(Closure {
            definition: definition.clone(),
            module: Arc::downgrade(&frame.module),
            defaults,
            captured,
            memo: Memo::default(),
        }))
    }

    /// Returns the name after `def`, or `lambda`.
    fn name(&self) -> &str {
        &self.definition.name
    }

    /// Returns the file that the function is written in, or fails if that has been dropped.
    fn module(&self) -> Result<Arc<Module>> {
        let Some(module) = self.module.upgrade() else {
            bail!("the file of `{}` failed to load", self.name());
        };
        Ok(module)
    }

    /// Returns the argument that a call gives for a parameter, by position or by name.
    fn argument(&self, args: &Args, parameter: &str) -> Option<Value> {
        let positional = &self.definition.parameters[..self.definition.positional_count];
        if let Some(index) = positional.iter().position(|name| name == parameter)
            && let Some(value) = args.positional.get(index)
        {
            return Some(value.clone());
        }
        args.get(parameter).cloned()
    }

    /// Describes a call of this function, unless the caller is in the same file.
    fn cross_file_call(&self, thread: &Thread, args: &Args) -> Option<CrossFileCall> {
        let caller = thread.call_stack.last()?;
        if Arc::as_ptr(&caller.module) == self.module.as_ptr() {
            return None;
        }
        Some(CrossFileCall {
            callee: self.module.upgrade()?,
            name: self.argument(args, "name"),
            tags: self.argument(args, "tags"),
        })
    }

    /// Returns a hash of the code and of all the values that it names, if those are frozen plain data.
    fn digest_if_pure(&self, conventions: &dyn Conventions) -> Option<u64> {
        let module = self.module.upgrade()?;
        // The host is told of each call to a stand-in.
        if !self.captured.is_empty() || conventions.is_stand_in(&*module.context) {
            return None;
        }
        let mut named = PlainData::default();
        named.digest.add(&self.definition);
        for default in &self.defaults {
            named.digest.add(default.is_some());
            named.add(default.as_ref().unwrap_or(&Value::None))?;
        }
        for slot in self.definition.uses.globals.iter().unique() {
            named.digest.add(&module.names[*slot]);
            named.add(module.globals[*slot].get()?)?;
        }
        if !named.is_frozen() {
            return None;
        }
        Some(named.digest.finish())
    }

    /// Runs the function's code.
    fn run(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        let definition = &self.definition;
        let code_address = Arc::as_ptr(definition).addr();
        let is_this_function = |call: &ActiveCall| call.code_address == code_address;
        if thread.call_stack.iter().any(is_this_function) {
            bail!(
                "`{}` calls itself, which Starlark does not allow",
                self.name()
            );
        }
        budget::charge_steps(definition.uses.local_count / 8 + thread.call_stack.len() / 16)?;

        let mut frame = Frame::new(self.module()?, definition.uses.local_count);
        let cross_file_call = self.cross_file_call(thread, &args);
        if cross_file_call.is_some() && thread.conventions.is_stand_in(&*frame.module.context) {
            thread.stand_in_arguments.extend(args.values().cloned());
        }
        self.bind_arguments(&mut frame.slots, args)?;
        for (capture, variable) in definition.uses.captures.iter().zip(&self.captured) {
            frame.slots[capture.inner_slot] = Slot::Shared(variable.clone());
        }

        let caller_condition = thread.condition.clone();
        let outer_cross_file_calls = thread.cross_file_calls.len();
        if let Some(call) = cross_file_call {
            thread.cross_file_calls.push(call);
        }
        thread.call_stack.push(ActiveCall {
            module: frame.module.clone(),
            code_address,
        });
        let flow = budget::nested(|| thread.run_block(&mut frame, &definition.body));
        let result = thread.join_returns(&mut frame, flow);
        thread.call_stack.pop();
        thread.cross_file_calls.truncate(outer_cross_file_calls);
        // A `return` on one side of a choice leaves a path condition behind. All paths meet again
        // here, so it ends.
        thread.condition = caller_condition;
        result.map_err(Error::unwind)
    }

    /// Puts the arguments of a call into the slots of the parameters.
    fn bind_arguments(&self, slots: &mut [Slot], args: Args) -> Result<()> {
        let definition = &self.definition;
        let (parameter_slots, later_slots) = slots.split_at_mut(definition.parameters.len());

        let mut positional = args.positional.into_iter();
        let positional_slots = &mut parameter_slots[..definition.positional_count];
        for (slot, value) in positional_slots.iter_mut().zip(&mut positional) {
            *slot = Slot::Own(Some(value));
        }
        if definition.args.is_none() && positional.len() > 0 {
            let count = definition.positional_count;
            bail!(
                "`{}` takes at most {count} positional arguments",
                self.name()
            );
        }
        let extra_named = self.bind_named(parameter_slots, args.named)?;
        self.bind_defaults(parameter_slots, &args.unknown_unpacked)?;

        if definition.args.is_some() {
            let tuple = Value::tuple(positional.collect());
            later_slots[0] = Slot::Own(Some(with_unpacked(tuple, &args.unknown_unpacked)?));
        }
        if definition.kwargs.is_some() {
            let dict = Value::dict(extra_named);
            later_slots[1] = Slot::Own(Some(with_unpacked(dict, &args.unknown_unpacked)?));
        }
        Ok(())
    }

    /// Binds named arguments to their parameters, and returns those that go to `**kwargs`.
    fn bind_named(&self, slots: &mut [Slot], named: Vec<(Name, Value)>) -> Result<Map> {
        let parameters = &self.definition.parameters;
        budget::charge_steps(named.len() * parameters.len() / 16)?;
        let mut extra = Map::default();
        for (keyword, value) in named {
            if let Some(index) = parameters.iter().position(|name| *name == keyword) {
                let Slot::Own(empty @ None) = &mut slots[index] else {
                    bail!("argument `{keyword}` of `{}` is given twice", self.name());
                };
                *empty = Some(value);
            } else if self.definition.kwargs.is_some() {
                extra.insert(Value::string(keyword.as_bytes()), value);
            } else {
                bail!("`{}` has no parameter `{keyword}`", self.name());
            }
        }
        Ok(extra)
    }

    /// Gives a value to each parameter that no known argument has filled.
    fn bind_defaults(&self, slots: &mut [Slot], unknown_unpacked: &[Value]) -> Result<()> {
        for (index, slot) in slots.iter_mut().enumerate() {
            let Slot::Own(empty @ None) = slot else {
                continue;
            };
            let parameter = &self.definition.parameters[index];
            let default = &self.defaults[index];
            if let Some((first, others)) = unknown_unpacked.split_first() {
                let alternatives: Vec<&Value> = others.iter().chain(default).collect();
                let choice = Provenance::of(parameter, [])?;
                *empty = Some(Unknown::part_of(&choice, first, &alternatives)?);
            } else if default.is_some() {
                empty.clone_from(default);
            } else {
                bail!("`{}` needs argument `{parameter}`", self.name());
            }
        }
        Ok(())
    }
}

/// Returns the value of `*args` or `**kwargs`: the `known` arguments that are left over, and
/// whatever the unknowns that were unpacked may add to them.
fn with_unpacked(known: Value, unknown_unpacked: &[Value]) -> Result<Value> {
    if unknown_unpacked.is_empty() {
        return Ok(known);
    }
    let sources = || unknown_unpacked.iter().chain([&known]);
    Provenance::of("*", sources())?.into_unknown_container(known.type_name(), sources(), [])
}

impl Function for Closure {
    fn parameters(&self) -> &[Name] {
        &self.definition.parameters
    }

    fn literals(&self) -> &[Literal] {
        &self.definition.uses.literals
    }

    fn members(&self) -> &[Name] {
        &self.definition.uses.members
    }

    fn describe(&self) -> Result<String> {
        let module = self.module()?;
        Ok(format!(
            "<function {} from {}>",
            self.name(),
            module.source.path
        ))
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        let module = self.module()?;
        let uses = &self.definition.uses;
        // These two stand in for the size of the code.
        budget::charge_steps(uses.literals.len() + uses.members.len())?;
        digest.add(&self.definition);

        let defaults = self
            .defaults
            .iter()
            .map(|value| value.as_ref().unwrap_or(&Value::None));
        let captured: Vec<Value> = self
            .captured
            .iter()
            .filter_map(|variable| variable.lock().clone())
            .collect();
        let globals = uses
            .globals
            .iter()
            .filter_map(|slot| module.globals[*slot].get());
        digest.add_values(defaults.chain(&captured).chain(globals))
    }

    fn call(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        if self.definition.uses.may_reach_host || thread.condition.is_some() {
            return self.run(thread, args);
        }
        let conventions = thread.conventions;
        let identify = || self.digest_if_pure(conventions);
        self.memo
            .call(args, identify, |args| self.run(thread, args))
    }
}
