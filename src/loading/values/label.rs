//! Starlark's `Label` type.

use bstr::ByteVec;

use crate::label::{Label, LabelBuf};
use crate::loading::context::LabelContext;
use crate::starlark::{
    Args, Builtin, Digest, Effect, Fragment, Object, Provenance, Result, Style, Thread, Value,
    budget,
};

/// A label as a Starlark value. Unlike a string, it means the same in every file.
pub struct LabelValue(pub LabelBuf);

/// The function `Label`.
pub static LABEL_FUNCTION: Builtin = Builtin::with("Label", Effect::Builds("Label"), construct);

static METHODS: &[Builtin] = &[
    Builtin::with("relative", Effect::Rewrites("Label"), relative),
    Builtin::with("same_package_label", Effect::Rewrites("Label"), relative),
];

/// Carries out `Label(input)`, which resolves its argument in the file that the call is written in.
fn construct(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([input], []) = args.bind(["input"], [])?;
    let context = thread.context::<LabelContext>()?;
    if input.as_unknown().is_none() {
        return LabelValue::convert(input, &context);
    }
    let provenance = Provenance::of("Label", [input])?;
    Ok(LabelValue::anchored(provenance, &context)?.into_unknown("Label"))
}

/// Carries out `label.relative(other)`, which resolves its argument in the label's package.
fn relative(thread: &mut Thread, receiver: &Value, args: &Args) -> Result<Value> {
    let other = args.single()?;
    let context = thread.context::<LabelContext>()?;
    let base = LabelValue::resolve(receiver, &context)?;
    LabelValue::convert(other, &LabelContext::of(&context.repos, &base))
}

impl LabelValue {
    /// Returns the label that a `Label` or a string means in a file.
    pub fn resolve(value: &Value, context: &LabelContext) -> Result<LabelBuf> {
        let label = match value.downcast::<LabelValue>() {
            Some(LabelValue(label)) => label.clone(),
            None => context.resolve(&value.text()?)?,
        };
        budget::record_bytes(label.len());
        Ok(label)
    }

    /// Turns a `Label` or a string into a `Label`.
    pub fn convert(value: &Value, context: &LabelContext) -> Result<Value> {
        let label = Self::resolve(value, context)?;
        budget::check_name(&label)?;
        Ok(Value::object(LabelValue(label)))
    }

    /// Adds to an unknown what its texts mean as labels in a file. The unknown may be used in
    /// another file, where the same texts mean something else.
    pub fn anchored(unknown: Provenance, context: &LabelContext) -> Result<Provenance> {
        let repo = context.repo();
        let mut labels = Vec::new();
        let mut prefixes = Vec::new();
        for fragment in unknown.fragments() {
            match fragment {
                Fragment::Text(text) => {
                    if let Ok(label) = context.resolve(&text) {
                        labels.push(Self::unambiguous(&label));
                    }
                }
                Fragment::Start(text) | Fragment::Prefix(text) if text.starts_with("//") => {
                    prefixes.push(format!("@@{repo}{text}"));
                }
                Fragment::Start(text) | Fragment::Prefix(text) if !text.starts_with('@') => {
                    prefixes.push(format!("@@{repo}//{}:", context.package_path()));
                }
                Fragment::Start(_) | Fragment::Prefix(_) | Fragment::Symbol { .. } => {}
            }
        }
        let labels = Provenance::of_value(&Value::strings(labels))?;
        let prefixes = Provenance::of_value(&Value::strings(prefixes))?.texts_as_prefixes();
        Ok(unknown.combine(&labels).combine(&prefixes))
    }

    /// Returns the spelling of a label that means the same in every file: `@@repo//pkg:name`.
    pub fn unambiguous(label: &Label) -> String {
        ["@@", label.trim_start_matches('@')].concat()
    }
}

impl Object for LabelValue {
    fn type_name(&self) -> &'static str {
        "Label"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_text(Self::unambiguous(&self.0).as_bytes())
    }

    fn comparison_key(&self) -> Option<&str> {
        Some(self.0.as_str())
    }

    fn write(&self, out: &mut Vec<u8>, style: Style) -> Result<()> {
        if style == Style::Repr {
            out.push_str(format!("Label(\"{}\")", self.0));
        } else {
            out.push_str(Self::unambiguous(&self.0));
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        let repo = self.0.repo();
        Some(match name {
            "name" => Value::string(self.0.name()),
            "package" => Value::string(self.0.package().path().as_str()),
            "repo_name" | "workspace_name" => Value::string(repo.as_str()),
            "workspace_root" if repo.is_main() => Value::string(""),
            "workspace_root" => Value::string(format!("external/{repo}")),
            _ => return None,
        })
    }

    fn methods(&self) -> &'static [Builtin] {
        METHODS
    }
}
