//! `Label`.

use bstr::ByteVec;

use crate::label;
use crate::loading::layout::{LabelContext, parse};
use crate::starlark::{
    Builtin, Digest, Effect, Fragment, Object, Provenance, Result, Style, Thread, Value, budget,
};

/// Holds the canonical text.
pub struct Label(pub String);

pub static CONSTRUCTOR: Builtin =
    Builtin::with("Label", Effect::Builds("Label"), |thread, _, args| {
        let text = args.bind(["input"], [])?.0[0];
        let place = thread.context::<LabelContext>()?;
        match text.as_unknown() {
            Some(_) => Ok(
                Label::anchored(Provenance::of("Label", [text])?, &place)?.into_unknown("Label")
            ),
            None => Label::convert(text, &place),
        }
    });

static METHODS: &[Builtin] = &[
    Builtin::with(
        "relative",
        Effect::Rewrites("Label"),
        |thread, this, args| beside(thread, this, args.single()?),
    ),
    Builtin::with(
        "same_package_label",
        Effect::Rewrites("Label"),
        |thread, this, args| beside(thread, this, args.single()?),
    ),
];

fn beside(thread: &Thread, this: &Value, other: &Value) -> Result<Value> {
    let place = thread.context::<LabelContext>()?;
    Label::convert(
        other,
        &LabelContext::of(&place.layout, &Label::resolve(this, &place)?),
    )
}

impl Label {
    /// The canonical text of a label or a string.
    pub fn resolve(value: &Value, place: &LabelContext) -> Result<String> {
        let text = value.downcast::<Label>().map_or_else(
            || Ok(place.canonical(parse(&value.text()?)?)),
            |label| Ok(label.0.clone()),
        )?;
        budget::record_bytes(text.len());
        Ok(text)
    }

    pub fn convert(value: &Value, place: &LabelContext) -> Result<Value> {
        Ok(Value::object(Label(
            budget::check_name(&Self::resolve(value, place)?)?.into(),
        )))
    }

    /// Adds what an unknown's texts mean as labels at `place`, since it may be used where they mean something else.
    pub fn anchored(facts: Provenance, place: &LabelContext) -> Result<Provenance> {
        let (mut labels, mut starts) = (Vec::new(), Vec::new());
        for mention in facts.fragments() {
            match mention {
                Fragment::Text(text) => {
                    labels.extend(place.resolve(&text).map(|label| Self::unambiguous(&label)))
                }
                Fragment::Prefix(text) if text.starts_with("//") => {
                    starts.push(format!("@@{}{text}", place.repository))
                }
                Fragment::Prefix(text) if !text.starts_with('@') => {
                    starts.push(format!("@@{}//{}:", place.repository, place.package));
                }
                _ => {}
            }
        }
        let [labels, starts] =
            [labels, starts].map(|texts| Provenance::of_value(&Value::strings(texts)));
        Ok(facts
            .combine(&labels?)
            .combine(&starts?.texts_as_prefixes()))
    }

    /// A spelling of a canonical label that means the same in every file.
    pub fn unambiguous(label: &str) -> String {
        ["@@", label.trim_start_matches('@')].concat()
    }
}

impl Object for Label {
    fn type_name(&self) -> &'static str {
        "Label"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_text(Self::unambiguous(&self.0).as_bytes())
    }

    fn comparison_key(&self) -> Option<&str> {
        Some(&self.0)
    }

    fn write(&self, out: &mut Vec<u8>, style: Style) -> Result<()> {
        out.push_str(if style == Style::Repr {
            format!("Label(\"{}\")", self.0)
        } else {
            Self::unambiguous(&self.0)
        });
        Ok(())
    }

    fn field(&self, field: &str) -> Option<Value> {
        let (repository, package, name) = label::split(&self.0);
        Some(match field {
            "name" => Value::string(name),
            "package" => Value::string(package),
            "repo_name" | "workspace_name" => Value::string(repository),
            "workspace_root" if repository.is_empty() => Value::string(""),
            "workspace_root" => Value::string(format!("external/{repository}")),
            _ => return None,
        })
    }

    fn methods(&self) -> &'static [Builtin] {
        METHODS
    }
}
