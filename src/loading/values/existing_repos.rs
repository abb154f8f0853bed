//! Shows a WORKSPACE macro the repositories that have been declared so far.

use super::calls::{Call, Callee, Calls};
use super::definition::Definition;
use crate::starlark::{Map, Result, Value, budget};

impl Calls {
    /// Carries out `existing_rules()`, or `existing_rule(wanted)`, in a WORKSPACE macro.
    ///
    /// A repository that may not exist is left out, so that the macro goes on to declare what it
    /// would in its place.
    pub fn existing(&self, wanted: Option<&Value>) -> Result<Value> {
        budget::charge_steps(self.0.len() / 8)?;
        let certain = self.0.iter().filter(|call| call.condition.is_none());
        let mut named = certain
            .filter_map(|call| Some((call.args.get("name")?, call)))
            .filter(|(name, _)| name.bytes().is_ok());
        let Some(wanted) = wanted else {
            let rules = named.map(|(name, call)| (name.clone(), existing_rule_dict(name, call)));
            return Ok(Value::dict(rules.collect()));
        };
        match named.find(|(name, _)| *name == wanted) {
            Some((name, call)) => Ok(existing_rule_dict(name, call)),
            None => Ok(Value::None),
        }
    }
}

/// Returns a repository as `existing_rule` shows it, with no attribute but its name and its kind.
/// A macro that reads another fails, and any change to its file then reaches every test.
fn existing_rule_dict(name: &Value, call: &Call) -> Value {
    let mut attributes = Map::from_iter([(Value::string("name"), name.clone())]);
    let kind = match &call.callee {
        Callee::Function(function) => Some(function),
        Callee::RepositoryRule(rule) => rule.downcast().and_then(Definition::name),
        Callee::Tag(_) => None,
    };
    if let Some(kind) = kind {
        attributes.insert(Value::string("kind"), Value::string(kind.as_str()));
    }
    Value::dict(attributes)
}
