//! Evaluates a call: its callee, its arguments, and then the call itself.
//!
//! Macros spend most of their time calling methods. So `receiver.name(...)` goes straight to the
//! builtin, with no bound method made, and with no clone of the receiver where that can be avoided.

use super::frame::Frame;
use crate::starlark::budget;
use crate::starlark::error::Result;
use crate::starlark::library::{find_method, get_member};
use crate::starlark::source::Span;
use crate::starlark::syntax::ast::{Argument, ArgumentKind, Expr, ExprKind};
use crate::starlark::value::{Args, Thread, Unknown, Value};

impl Thread<'_> {
    /// Evaluates `callee(arguments)`.
    pub(super) fn eval_call(
        &mut self,
        frame: &mut Frame,
        callee: &Expr,
        arguments: &[Argument],
    ) -> Result<Value> {
        let ExprKind::Member(receiver, name) = &callee.kind else {
            let callee = self.eval(frame, callee)?;
            let args = self.eval_arguments(frame, arguments)?;
            return self.call(&callee, args);
        };
        if frame.peek(receiver).is_none() {
            let receiver = self.eval(frame, receiver)?;
            let args = self.eval_arguments(frame, arguments)?;
            return self.call_member(&receiver, name, args);
        }
        // No argument can assign to a variable that can be peeked at, so such a receiver can be
        // read after the arguments, and borrowed.
        let args = self.eval_arguments(frame, arguments)?;
        if let Some(receiver) = frame.peek(receiver) {
            return self.call_member(receiver, name, args);
        }
        // A lambda among the arguments has captured the variable.
        let receiver = self.eval(frame, receiver)?;
        self.call_member(&receiver, name, args)
    }

    /// Carries out `receiver.name(args)`.
    #[inline]
    fn call_member(&mut self, receiver: &Value, name: &str, mut args: Args) -> Result<Value> {
        if let Some(method) = find_method(receiver, name)
            && !may_be_macro(receiver, name, &args)
        {
            let result = self.call_builtin(method, receiver, &args);
            args.positional.clear();
            self.spare_arguments = args.positional;
            return result;
        }
        self.call(&get_member(receiver, name)?, args)
    }

    /// Evaluates the arguments of a call from left to right, and spreads out `*` and `**`.
    fn eval_arguments(&mut self, frame: &mut Frame, arguments: &[Argument]) -> Result<Args> {
        budget::charge_steps(arguments.len() / 4)?;
        let mut args = Args::positional(std::mem::take(&mut self.spare_arguments));
        for (index, argument) in arguments.iter().enumerate() {
            let value = self.eval(frame, &argument.value)?;
            match &argument.kind {
                ArgumentKind::Positional => args.positional.push(value),
                ArgumentKind::Named(name) => {
                    // The arguments that follow a named one are nearly always named too.
                    args.named.reserve(arguments.len() - index);
                    args.named.push((name.clone(), value));
                }
                ArgumentKind::Star | ArgumentKind::StarStar if value.as_unknown().is_some() => {
                    args.unknown_unpacked.push(value);
                }
                ArgumentKind::Star => args.positional.extend(value.items()?),
                ArgumentKind::StarStar => args.add_named(&value)?,
            }
        }
        Ok(args)
    }

    /// Gives the thread's first unknown call the place of the call expression that has just ended,
    /// unless it has one. Later calls get none, since finding a line means scanning the file.
    #[inline]
    pub(super) fn locate_first_unknown_call(&mut self, frame: &Frame, span: Span) {
        if let [call] = &mut self.unknown_calls[..]
            && call.location.is_none()
        {
            let source = &frame.module.source;
            call.location = Some(format!("{}:{}", source.path, source.line_at(span).number));
        }
    }
}

/// Returns whether a call that looks like one of a method may be one of a macro in an unknown
/// struct, as `gazelle.update(name = ...)` is. Taking it for a method would hide an unknown call.
#[inline]
fn may_be_macro(receiver: &Value, member: &str, args: &Args) -> bool {
    // `template.format(name = ...)` is common, and is not a macro.
    args.get("name").is_some() && receiver.type_name() == Unknown::ANY_TYPE && member != "format"
}
