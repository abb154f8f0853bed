//! The arguments of a call.

use crate::starlark::{Error, Name, Result, Value, bail, budget};

#[derive(Clone, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Name, Value)>,
    /// What was passed with `*` or `**` and is unknown. It may supply any further argument.
    pub unknown_unpacked: Vec<Value>,
}

/// For an optional argument where `None` means the same as leaving it out.
pub trait OptionalArg<'v> {
    fn unless_none(self) -> Option<&'v Value>;
    fn truth_or_false(self) -> Result<bool>;
}

impl<'v> OptionalArg<'v> for Option<&'v Value> {
    fn unless_none(self) -> Option<&'v Value> {
        self.filter(|value| !value.is_none())
    }

    fn truth_or_false(self) -> Result<bool> {
        self.map_or(Ok(false), Value::truth)
    }
}

impl Args {
    pub fn positional(values: impl Into<Vec<Value>>) -> Self {
        Self {
            positional: values.into(),
            ..Self::default()
        }
    }

    pub fn named(named: Vec<(Name, Value)>) -> Self {
        Self {
            named,
            ..Self::default()
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.named
            .iter()
            .find(|(other, _)| other == name)
            .map(|(_, value)| value)
    }

    /// Replaces or adds a named argument.
    pub fn set(&mut self, name: &str, value: Value) {
        self.named.retain(|(other, _)| other != name);
        self.named.push((name.into(), value));
    }

    /// Adds a dict, as `**` does.
    pub fn add_named(&mut self, dict: &Value) -> Result<()> {
        let Value::Dict(map) = dict.require_known()? else {
            return Err(dict.type_error("a dict"));
        };
        let (map, written) = (map.read(), self.named.len());
        budget::charge_steps(map.len() * (1 + written / 16))?;
        self.named.reserve(map.len());
        for (key, value) in map.iter() {
            let name = Name::from(budget::check_name(&key.text()?)?);
            if self.named[..written]
                .iter()
                .any(|(other, _)| *other == name)
            {
                bail!("argument `{name}` is given twice");
            }
            self.named.push((name, value.clone()));
        }
        Ok(())
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(self.named.iter().map(|(_, value)| value))
            .chain(&self.unknown_unpacked)
    }

    /// These arguments, if it is known which there are.
    pub fn require_known(&self) -> Result<&Self> {
        if self.unknown_unpacked.is_empty() {
            Ok(self)
        } else {
            Err(Error::unknown())
        }
    }

    /// The items of each positional argument.
    pub fn sequences(&self) -> Result<Vec<Vec<Value>>> {
        let charged = |sequence: &Value| {
            sequence
                .items()
                .inspect(|items| budget::record_bytes(size_of_val(&items[..])))
        };
        self.require_known()?
            .positional
            .iter()
            .map(charged)
            .collect()
    }

    /// The argument at `position` or of that name, for a builtin that takes others too.
    pub fn argument(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional
            .get(position)
            .or_else(|| self.get(name))
            .unless_none()
    }

    /// Matches the arguments to a builtin's parameters, by position or name.
    pub fn bind<const R: usize, const O: usize>(
        &self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&Value; R], [Option<&Value>; O])> {
        if self.require_known()?.positional.len() > R + O {
            bail!(
                "got {} positional arguments, but want at most {}",
                self.positional.len(),
                R + O
            );
        }
        let is_open = |name: &Name| {
            required
                .iter()
                .chain(&optional)
                .skip(self.positional.len())
                .any(|open| name == open)
        };
        if let Some((name, _)) = self.named.iter().find(|(name, _)| !is_open(name)) {
            bail!("unexpected argument `{name}`");
        }
        let find =
            |position: usize, name: &str| self.positional.get(position).or_else(|| self.get(name));
        let mut values = [&Value::None; R];
        for (position, name) in required.into_iter().enumerate() {
            values[position] = find(position, name)
                .ok_or_else(|| Error::runtime(format!("missing argument `{name}`")))?;
        }
        Ok((
            values,
            std::array::from_fn(|index| find(R + index, optional[index])),
        ))
    }

    /// The argument of a builtin that takes exactly one.
    pub fn single(&self) -> Result<&Value> {
        Ok(self.bind(["x"], [])?.0[0])
    }
}
