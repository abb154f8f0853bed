//! The functions of `attr`.

use crate::loading::context::LabelContext;
use crate::loading::values::{Attr, AttrKind, AttrShape};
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
    attr_function!("dormant_label", Label, Optional),
    attr_function!("dormant_label_list", Label, List),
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
