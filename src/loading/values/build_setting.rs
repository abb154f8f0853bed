//! Tells which rules declare build settings that a flag can set.

use super::definition::{Definition, DefinitionKind};
use super::rule_class::RuleClass;
use crate::bazelrc::ValueType;
use crate::starlark::OptionalArg;

impl RuleClass {
    /// The values that its targets take, if they are build settings that a flag can set.
    pub fn flag_type(&self) -> Option<ValueType> {
        if self.is_modelled() {
            return match self.name() {
                "bool_flag" => Some(ValueType::Boolean),
                "int_flag" => Some(ValueType::Count),
                "label_flag" => Some(ValueType::Label),
                "string_flag" | "string_list_flag" | "repeatable_string_flag" => {
                    Some(ValueType::Text)
                }
                _ => None,
            };
        }
        let setting = self.definition.args.get("build_setting")?;
        let setting = setting.downcast::<Definition>()?;
        if !setting.args.get("flag").truth_or_false().ok()? {
            return None;
        }
        match setting.kind {
            DefinitionKind::Other("bool setting") => Some(ValueType::Boolean),
            DefinitionKind::Other("int setting") => Some(ValueType::Count),
            DefinitionKind::Other("string setting" | "string_list setting") => {
                Some(ValueType::Text)
            }
            _ => None,
        }
    }
}
