//! The arguments of a call, and how a builtin reads them.
//!
//! `*list` and `**dict` are already spread out here, unless the list or dict is unknown. It is then
//! not known which arguments the call has, and [`Args::bind`] fails with the unknown error.

use super::names::Name;
use super::types::{Args, Value};
use crate::starlark::budget;
use crate::starlark::error::{Error, Result, bail};

/// Ways to read an argument that may be left out.
pub trait OptionalArg<'v> {
    /// Returns the argument, unless it is left out or is `None`.
    fn unless_none(self) -> Option<&'v Value>;

    /// Returns the argument's truth, or false if it is left out.
    fn truth_or_false(self) -> Result<bool>;

    /// Returns the argument as an int, or `default` if it is left out.
    fn int_or(self, default: i64) -> Result<i64>;

    /// Returns the argument's items, or none if it is left out.
    fn items_or_empty(self) -> Result<Vec<Value>>;
}

impl<'v> OptionalArg<'v> for Option<&'v Value> {
    fn unless_none(self) -> Option<&'v Value> {
        self.filter(|value| !value.is_none())
    }

    fn truth_or_false(self) -> Result<bool> {
        self.map_or(Ok(false), Value::truth)
    }

    fn int_or(self, default: i64) -> Result<i64> {
        self.map_or(Ok(default), Value::int)
    }

    fn items_or_empty(self) -> Result<Vec<Value>> {
        self.map_or(Ok(Vec::new()), Value::items)
    }
}

impl Args {
    /// Makes arguments that are all positional.
    pub fn positional(values: impl Into<Vec<Value>>) -> Self {
        Self {
            positional: values.into(),
            ..Self::default()
        }
    }

    /// Makes arguments that are all named.
    pub fn named(named: Vec<(Name, Value)>) -> Self {
        Self {
            named,
            ..Self::default()
        }
    }

    /// Returns the named argument `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.named.iter().find(|(other, _)| other == name)?;
        Some(value)
    }

    /// Replaces or adds a named argument.
    pub fn set(&mut self, name: &str, value: Value) {
        self.named.retain(|(other, _)| other != name);
        self.named.push((name.into(), value));
    }

    /// Adds the entries of a dict as named arguments, as `**` does.
    pub fn add_named(&mut self, dict: &Value) -> Result<()> {
        let Value::Dict(map) = dict.require_known()? else {
            return Err(dict.type_error("a dict"));
        };
        let map = map.read();
        // The keys of a dict are distinct, so only the earlier arguments can clash with one.
        let earlier_count = self.named.len();
        budget::charge_steps(map.len() * (1 + earlier_count / 16))?;
        self.named.reserve(map.len());
        for (key, value) in map.iter() {
            let name = Name::from(budget::check_name(&key.text()?)?);
            let earlier = &self.named[..earlier_count];
            if earlier.iter().any(|(other, _)| *other == name) {
                bail!("argument `{name}` is given twice");
            }
            self.named.push((name, value.clone()));
        }
        Ok(())
    }

    /// Returns the value of each named argument.
    pub fn named_values(&self) -> impl Iterator<Item = &Value> {
        self.named.iter().map(|(_, value)| value)
    }

    /// Returns every value that was passed: positional, then named, then unpacked.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(self.named_values())
            .chain(&self.unknown_unpacked)
    }

    /// Returns these arguments if it is known which there are. Their values may still be unknown.
    pub fn require_known(&self) -> Result<&Self> {
        if !self.unknown_unpacked.is_empty() {
            return Err(Error::unknown());
        }
        Ok(self)
    }

    /// Returns the items of each positional argument.
    pub fn sequences(&self) -> Result<Vec<Vec<Value>>> {
        let mut sequences = Vec::new();
        for argument in &self.require_known()?.positional {
            let items = argument.items()?;
            // One long list may be passed many times, so each copy is charged.
            budget::record_bytes(size_of_val(&items[..]));
            sequences.push(items);
        }
        Ok(sequences)
    }

    /// Returns the argument at `position` or called `name`, unless it is `None`. Unlike
    /// [`Args::bind`], it ignores all other arguments.
    pub fn argument(&self, position: usize, name: &str) -> Option<&Value> {
        self.find(position, name).unless_none()
    }

    /// Returns the argument at `position` or called `name`, even if it is `None`.
    fn find(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.get(name))
    }

    /// Matches the arguments to a builtin's parameters, by position or by name, and returns the
    /// required ones and the optional ones. It fails if any is missing or left over.
    pub fn bind<const R: usize, const O: usize>(
        &self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&Value; R], [Option<&Value>; O])> {
        let positional_count = self.require_known()?.positional.len();
        if positional_count > R + O {
            bail!(
                "got {positional_count} positional arguments, but want at most {}",
                R + O
            );
        }
        for (name, _) in &self.named {
            let mut unfilled = required.iter().chain(&optional).skip(positional_count);
            if !unfilled.any(|parameter| name == parameter) {
                bail!("unexpected argument `{name}`");
            }
        }
        let mut required_values = [&Value::None; R];
        for (position, name) in required.into_iter().enumerate() {
            let Some(value) = self.find(position, name) else {
                bail!("missing argument `{name}`");
            };
            required_values[position] = value;
        }
        let optional_values = std::array::from_fn(|index| self.find(R + index, optional[index]));
        Ok((required_values, optional_values))
    }

    /// Returns the argument of a builtin that takes exactly one.
    pub fn single(&self) -> Result<&Value> {
        let ([value], []) = self.bind(["x"], [])?;
        Ok(value)
    }

    /// Returns the argument of a builtin that takes at most one, which is called `name`.
    pub fn single_optional(&self, name: &str) -> Result<Option<&Value>> {
        let ([], [value]) = self.bind([], [name])?;
        Ok(value)
    }
}
