//! Reads what a target says about platforms: constraints, conditions, and what it is compatible
//! with.
//!
//! Each reader gives up on a value that is not known in full. The target then says nothing, and a
//! search assumes the worst of it.

use crate::label::LabelBuf;
use crate::loading::context::LabelContext;
use crate::loading::values::{LabelValue, RuleClass};
use crate::package::{Choice, ChoiceBranch, ConstraintData};
use crate::starlark::{Args, OptionalArg, Select, SelectPart, Value};

pub const DEFAULT_CONDITION: &str = "//conditions:default";

/// The arguments of one call of a rule, and the file that gives its labels their meaning.
pub struct ConstraintReader<'r> {
    pub class: &'r RuleClass,
    pub args: &'r Args,
    pub context: &'r LabelContext,
}

impl ConstraintReader<'_> {
    /// Returns what the target is, if it is one of the rules that describe platforms.
    pub fn definition(&self) -> Option<ConstraintData> {
        if !self.class.is_modelled() || !self.args.unknown_unpacked.is_empty() {
            return None;
        }
        let data = match self.class.name() {
            "alias" => self.alias()?,
            "constraint_setting" => ConstraintData::Setting {
                default: self.attribute("default_constraint_value")?.pop(),
            },
            "constraint_value" => ConstraintData::Value {
                setting: self.attribute("constraint_setting")?.pop()?,
            },
            "platform" => ConstraintData::Platform {
                values: self.attribute("constraint_values")?,
                parent: self.attribute("parents")?.pop(),
            },
            "config_setting" => ConstraintData::AllOf {
                conditions: self.attribute("constraint_values")?,
                tests_flags: self.tests_flags(),
            },
            "toolchain" => {
                let mut needs = self.attribute("target_compatible_with")?;
                needs.extend(self.attribute("exec_compatible_with")?);
                let settings = self.attribute("target_settings")?;
                ConstraintData::Toolchain { needs, settings }
            }
            _ => return None,
        };
        Some(data)
    }

    /// Returns the platforms on which the target can be built, unless that is all of them.
    pub fn compatibility(&self) -> Option<ConstraintData> {
        let value = self.args.get("target_compatible_with").unless_none()?;
        // A toolchain's attribute of this name says which platforms it builds for.
        if self.class.name() == "toolchain" {
            return None;
        }
        let mut parts = self.choices(value)?;
        parts.retain(|choice| choice.iter().any(|branch| !branch.labels.is_empty()));
        if parts.is_empty() {
            return None;
        }
        if parts.iter().any(|part| self.is_never_met(part)) {
            return Some(ConstraintData::NeverCompatible);
        }
        Some(ConstraintData::CompatibleWith(parts))
    }

    fn is_never_met(&self, choice: &Choice) -> bool {
        let [ChoiceBranch { condition, labels }] = &choice[..] else {
            return false;
        };
        let repos = &self.context.repos;
        let is_incompatible = |label: &LabelBuf| {
            label.ends_with("//:incompatible") && repos.module_of(label.repo()) == "platforms"
        };
        condition.is_none() && labels.iter().any(is_incompatible)
    }

    /// Reads an `alias`. Skylib's model declares its groups of settings as aliases too.
    fn alias(&self) -> Option<ConstraintData> {
        if let Some(actual) = self.args.get("actual") {
            return Some(ConstraintData::Alias(self.choices(actual)?.pop()?));
        }
        if self.args.get("match_any").is_some() {
            return Some(ConstraintData::AnyOf(self.attribute("match_any")?));
        }
        self.args.get("match_all")?;
        Some(ConstraintData::AllOf {
            conditions: self.attribute("match_all")?,
            tests_flags: false,
        })
    }

    fn tests_flags(&self) -> bool {
        ["values", "define_values", "flag_values"]
            .into_iter()
            .any(|name| !matches!(self.args.get(name).truth_or_false(), Ok(false)))
    }

    /// Returns the labels in an attribute that has no `select`.
    fn attribute(&self, name: &str) -> Option<Vec<LabelBuf>> {
        self.labels(self.args.get(name).unwrap_or(&Value::None))
    }

    /// Returns the labels in a value that is a list of them, one of them, or `None`.
    fn labels(&self, value: &Value) -> Option<Vec<LabelBuf>> {
        match value {
            Value::None => Some(Vec::new()),
            Value::List(_) | Value::Tuple(_) => {
                let items = value.items().ok()?;
                items.iter().map(|item| self.label(item)).collect()
            }
            _ => Some(vec![self.label(value)?]),
        }
    }

    fn label(&self, value: &Value) -> Option<LabelBuf> {
        LabelValue::resolve(value, self.context).ok()
    }

    /// Returns the parts of a value that may be a sum of lists and `select`s.
    fn choices(&self, value: &Value) -> Option<Vec<Choice>> {
        let Some(select) = value.downcast::<Select>() else {
            return Some(vec![self.plain_choice(value)?]);
        };
        let mut choices = Vec::new();
        for part in &select.parts {
            choices.push(match part {
                SelectPart::Plain(value) => self.plain_choice(value)?,
                SelectPart::Branches(branches) => self.choice(branches)?,
            });
        }
        Some(choices)
    }

    fn plain_choice(&self, value: &Value) -> Option<Choice> {
        Some(vec![ChoiceBranch {
            condition: None,
            labels: self.labels(value)?,
        }])
    }

    fn choice(&self, branches: &[(Value, Value)]) -> Option<Choice> {
        let mut choice = Vec::new();
        for (key, value) in branches {
            choice.push(ChoiceBranch {
                condition: Some(self.label(key)?).filter(|key| *key != DEFAULT_CONDITION),
                labels: self.labels(value)?,
            });
        }
        Some(choice)
    }
}
