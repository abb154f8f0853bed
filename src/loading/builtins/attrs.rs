//! The functions of `attr`.

use crate::loading::context::LabelContext;
use crate::loading::values::{Attr, AttrKind, AttrShape};
use crate::package::Configuration;
use crate::starlark::{Args, Builtin, Result, Thread, Value};

/// Makes the function that declares attributes of one kind and shape.
macro_rules! attr_function {
    ($name:literal, $kind:ident, $shape:ident) => {
        Builtin::new($name, |thread, _, args| {
            define(thread, args, AttrKind::$kind, AttrShape::$shape)
        })
    };
}

pub static FUNCTIONS: &[Builtin] = &[
    attr_function!("bool", Text, Bool),
    attr_function!("int", Text, Int),
    attr_function!("int_list", Text, List),
    attr_function!("string", Text, String),
    attr_function!("string_list", Text, List),
    attr_function!("string_dict", Text, Dict),
    attr_function!("string_list_dict", Text, Dict),
    attr_function!("license", Text, List),
    attr_function!("label", Label, Optional),
    attr_function!("label_list", Label, List),
    Builtin::new("dormant_label", |thread, _, args| {
        define_dormant(thread, args, AttrShape::Optional)
    }),
    Builtin::new("dormant_label_list", |thread, _, args| {
        define_dormant(thread, args, AttrShape::List)
    }),
    attr_function!("label_keyed_string_dict", LabelKeys, Dict),
    attr_function!("string_keyed_label_dict", LabelValues, Dict),
    attr_function!("label_list_dict", LabelValues, Dict),
    attr_function!("output", Output, Optional),
    attr_function!("output_list", Output, List),
];

fn define(thread: &Thread, args: &Args, kind: AttrKind, shape: AttrShape) -> Result<Value> {
    let context = thread.context::<LabelContext>()?;
    Ok(Value::object(Attr::new(kind, shape, args, &context)?))
}

/// Declares an attribute whose dependencies are built only if some other rule asks for them, and
/// then in that rule's configuration.
fn define_dormant(thread: &Thread, args: &Args, shape: AttrShape) -> Result<Value> {
    let context = thread.context::<LabelContext>()?;
    Ok(Value::object(Attr {
        configuration: Configuration::Other,
        ..Attr::new(AttrKind::Label, shape, args, &context)?
    }))
}
