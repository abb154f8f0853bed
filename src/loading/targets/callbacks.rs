//! Runs the parts of a rule's definition that Bazel runs while loading: initializers, computed
//! defaults and implicit outputs.

use super::state::PackageState;
use crate::loading::values::{AttrKind, LabelValue, RuleClass};
use crate::starlark::{Args, OptionalArg, Provenance, Result, Thread, Value, bail, budget};

/// Changes the arguments of a call as the rule's initializers and computed defaults do.
pub fn complete_args(thread: &mut Thread, class: &RuleClass, args: &mut Args) -> Result<()> {
    // A rule's initializer runs before that of the rule which it extends.
    for ancestor in std::iter::successors(Some(class), |class| class.parent.as_deref()) {
        if let Some(initializer) = ancestor.definition.args.get("initializer").unless_none() {
            run_initializer(thread, ancestor, initializer, args)?;
        }
    }
    for (name, attr) in class.label_defaults() {
        if matches!(attr.default, Value::Function(_)) && args.get(name).unless_none().is_none() {
            let computed = call_with_attributes(thread, class, &attr.default, args)?;
            args.set(name, computed);
        }
    }
    Ok(())
}

/// Calls an initializer with the attributes of its own class, and applies the changes it returns.
fn run_initializer(
    thread: &mut Thread,
    class: &RuleClass,
    initializer: &Value,
    args: &mut Args,
) -> Result<()> {
    let context = &PackageState::of(thread)?.context;
    let mut own_args = Args {
        unknown_unpacked: args.unknown_unpacked.clone(),
        ..Args::default()
    };
    for (name, value) in &args.named {
        if (name == "name" || class.attrs.contains_key(name)) && !value.is_none() {
            let value = class.kind_of(name).resolve_labels(value, context)?;
            own_args.named.push((name.clone(), value));
        }
    }
    let changes = thread.call(initializer, own_args)?;
    if changes.as_unknown().is_some() {
        args.unknown_unpacked.push(changes);
    } else if !changes.is_none() {
        for (name, value) in changes.entries()? {
            args.set(&name.text()?, value);
        }
    }
    Ok(())
}

/// Calls a function whose parameters are named after attributes.
fn call_with_attributes(
    thread: &mut Thread,
    class: &RuleClass,
    callback: &Value,
    args: &Args,
) -> Result<Value> {
    let Value::Function(function) = callback else {
        bail!("got {}, but want a function", callback.type_name())
    };
    let context = &PackageState::of(thread)?.context;
    let mut values = Vec::new();
    for name in function.parameters() {
        let value = class.value_of(name, args);
        values.push(class.kind_of(name).resolve_labels(&value, context)?);
    }
    thread.call(callback, Args::positional(values))
}

/// Returns the name of each file that the rule's `outputs` declares. Some may be unknown.
pub fn implicit_outputs(thread: &mut Thread, class: &RuleClass, args: &Args) -> Result<Vec<Value>> {
    let outputs = match class.definition.args.get("outputs").unless_none() {
        None => return Ok(Vec::new()),
        Some(callback @ Value::Function(_)) => call_with_attributes(thread, class, callback, args)?,
        Some(outputs) => outputs.clone(),
    };
    // Bazel takes a dict of templates, and a model may give a list.
    let templates = match outputs.entries() {
        Ok(entries) => entries.into_iter().map(|(_, template)| template).collect(),
        Err(_) => items_or_itself(&outputs),
    };
    let mut names = Vec::new();
    for template in templates {
        match template.text().and_then(|text| expand(&text, class, args)) {
            Ok(expanded) => names.extend(expanded.into_iter().map(Value::string)),
            Err(_) => names.push(Provenance::of("output", [&template])?.into_unknown("string")),
        }
    }
    Ok(names)
}

/// Fills in each `%{attribute}` of a template. A label gives its name with no extension, and a list
/// gives one result for each item.
fn expand(template: &str, class: &RuleClass, args: &Args) -> Result<Vec<String>> {
    let Some((before, rest)) = template.split_once("%{") else {
        return Ok(vec![template.to_owned()]);
    };
    let Some((attribute, after)) = rest.split_once('}') else {
        return Ok(vec![template.to_owned()]);
    };
    let mut names = Vec::new();
    for item in items_or_itself(&class.value_of(attribute, args)) {
        let filling = if class.kind_of(attribute) == AttrKind::Text {
            item.text()?.into_owned()
        } else {
            let label = LabelValue::resolve(&item, &class.definition.context)?;
            match label.name().rsplit_once('.') {
                Some((stem, _extension)) => stem.to_owned(),
                None => label.name().to_owned(),
            }
        };
        let endings = budget::nested(|| expand(after, class, args))?;
        budget::charge_steps(endings.len())?;
        for ending in &endings {
            names.push([before, &filling, ending].concat());
        }
    }
    Ok(names)
}

/// Returns the items of a known sequence, or else the value alone.
pub fn items_or_itself(value: &Value) -> Vec<Value> {
    value.items().unwrap_or_else(|_| vec![value.clone()])
}
