//! Evaluates expressions.

use super::frame::Frame;
use super::operators::{binary, index, member, slice, unary};
use super::statements::{Flow, for_each};
use super::{Function, Thread, or_unknown};
use crate::starlark::syntax::ast::{Clause, Comprehension, Expr, ExprKind, Operator, Passing};
use crate::starlark::{Args, Map, Provenance, Result, Unknown, Value, bail, budget, library};

/// What a comprehension has made so far.
#[derive(Default)]
struct Made {
    /// For a dict, keys and values by turns.
    items: Vec<Value>,
    /// The unknowns that decide which items there are.
    choices: Vec<Value>,
}

impl Thread<'_> {
    #[inline]
    pub(super) fn eval(&mut self, frame: &mut Frame, expression: &Expr) -> Result<Value> {
        if let Some(value) = frame.peek(expression) {
            return Ok(value.clone());
        }
        self.compute(frame, expression)
            .map_err(|error| error.at(&frame.module.source, expression.span))
    }

    fn eval_all(&mut self, frame: &mut Frame, expressions: &[Expr]) -> Result<Vec<Value>> {
        budget::charge_steps(expressions.len() / 4)?;
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            values.push(self.eval(frame, expression)?);
        }
        Ok(values)
    }

    fn compute(&mut self, frame: &mut Frame, expression: &Expr) -> Result<Value> {
        budget::charge_steps(1)?;
        match &expression.kind {
            ExprKind::Constant(value) => Ok(value.clone()),
            ExprKind::Variable(variable) => frame.load(variable),
            ExprKind::List(items) => Ok(Value::list(self.eval_all(frame, items)?)),
            ExprKind::Tuple(items) => Ok(Value::tuple(self.eval_all(frame, items)?)),
            ExprKind::Dict(entries) => self.dict(frame, entries),
            ExprKind::Comprehension(comprehension) => self.comprehension(frame, comprehension),
            ExprKind::Member(object, name) => member(&self.eval(frame, object)?, name),
            ExprKind::Index(parts) => {
                index(&self.eval(frame, &parts[0])?, &self.eval(frame, &parts[1])?)
            }
            ExprKind::Slice(parts) => slice(&self.eval_all(frame, &parts[..])?),
            ExprKind::Call(callee, arguments) => {
                let result = self.call_expression(frame, callee, arguments);
                if let [first] = &mut self.unknown_calls[..] {
                    let source = &frame.module.source;
                    first.location.get_or_insert_with(|| {
                        format!("{}:{}", source.path, source.line_at(expression.span).0)
                    });
                }
                result
            }
            ExprKind::Unary(operator, operand) => unary(*operator, &self.eval(frame, operand)?),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), parts) => {
                let left = self.eval(frame, &parts[0])?;
                match (left.truth(), operator) {
                    (Ok(true), Operator::Or) | (Ok(false), Operator::And) => Ok(left),
                    (Ok(_), _) => self.eval(frame, &parts[1]),
                    (Err(_), Operator::Or) => {
                        self.both_values(frame, &left, [None, Some(&parts[1])])
                    }
                    (Err(_), _) => self.both_values(frame, &left, [Some(&parts[1]), None]),
                }
            }
            ExprKind::Binary(operator, parts) => {
                match (frame.peek(&parts[0]), frame.peek(&parts[1])) {
                    (Some(left), Some(right)) => binary(self.conventions, *operator, left, right),
                    _ => binary(
                        self.conventions,
                        *operator,
                        &self.eval(frame, &parts[0])?,
                        &self.eval(frame, &parts[1])?,
                    ),
                }
            }
            ExprKind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let condition = self.eval(frame, condition)?;
                match condition.truth() {
                    Ok(holds) => self.eval(frame, if holds { then } else { otherwise }),
                    Err(_) => self.both_values(frame, &condition, [Some(then), Some(otherwise)]),
                }
            }
            ExprKind::Function(definition, defaults) => {
                let defaults = defaults.iter().map(|default| {
                    default
                        .as_ref()
                        .map(|value| self.eval(frame, value))
                        .transpose()
                });
                let defaults = defaults.collect::<Result<_>>()?;
                Ok(Function::close_over(frame, definition, defaults))
            }
        }
    }

    fn dict(&mut self, frame: &mut Frame, entries: &[(Expr, Expr)]) -> Result<Value> {
        let mut items = Vec::with_capacity(2 * entries.len());
        for (key, value) in entries {
            items.extend([self.eval(frame, key)?, self.eval(frame, value)?]);
        }
        let dict = dict_of(&items)?;
        if dict.length().is_ok_and(|length| length < entries.len()) {
            bail!("this dict has a key twice");
        }
        Ok(dict)
    }

    fn comprehension(&mut self, frame: &mut Frame, comprehension: &Comprehension) -> Result<Value> {
        let mut made = Made::default();
        self.clauses(frame, comprehension, &comprehension.clauses, &mut made)?;
        let result = match comprehension.key {
            None => Value::list(made.items),
            Some(_) if made.choices.is_empty() => dict_of(&made.items)?,
            // An entry that may not be there must not replace one with the same key.
            Some(_) => unknown_dict(&made.items)?,
        };
        if !made.choices.is_empty() {
            result.absorb(&Provenance::of("comprehension", &made.choices)?.without_text())?;
        }
        Ok(result)
    }

    fn clauses(
        &mut self,
        frame: &mut Frame,
        whole: &Comprehension,
        clauses: &[Clause],
        made: &mut Made,
    ) -> Result<()> {
        let Some((clause, rest)) = clauses.split_first() else {
            for part in whole.key.iter().chain([&whole.value]) {
                made.items.push(self.eval(frame, part)?);
            }
            return Ok(());
        };
        let (Clause::For(_, subject) | Clause::If(subject)) = clause;
        let subject = self.eval(frame, subject)?;
        let mut go_on = |thread: &mut Self, made: &mut Made, item: Value| {
            if let Clause::For(target, _) = clause {
                thread.assign(frame, target, item)?;
            }
            budget::nested(|| thread.clauses(frame, whole, rest, made))
        };
        match clause {
            _ if subject.as_unknown().is_some() => {
                let outer = self.enter_side("clause", &subject)?;
                let result = Unknown::part(&Provenance::default(), &[&subject])
                    .and_then(|item| go_on(self, made, item));
                self.doubt = outer;
                made.choices.push(subject);
                result
            }
            Clause::For(..) => for_each(&subject, |item| {
                go_on(self, made, item).map(|()| Flow::Next)
            })
            .map(drop),
            Clause::If(_) if subject.truth()? => go_on(self, made, Value::None),
            Clause::If(_) => Ok(()),
        }
    }

    fn call_expression(
        &mut self,
        frame: &mut Frame,
        callee: &Expr,
        arguments: &[(Passing, Expr)],
    ) -> Result<Value> {
        let ExprKind::Member(receiver, name) = &callee.kind else {
            let (callee, args) = (self.eval(frame, callee)?, self.arguments(frame, arguments)?);
            return self.call(&callee, args);
        };
        // No argument can assign to a variable that can be peeked at, so that one can wait and need not be copied.
        let computed = frame
            .peek(receiver)
            .is_none()
            .then(|| self.eval(frame, receiver))
            .transpose()?;
        let mut args = self.arguments(frame, arguments)?;
        // A lambda among the arguments may have captured it, though.
        let computed = if computed.is_none() && frame.peek(receiver).is_none() {
            Some(self.eval(frame, receiver)?)
        } else {
            computed
        };
        let receiver = computed
            .as_ref()
            .or(frame.peek(receiver))
            .unwrap_or(&Value::None);
        // A macro in a struct can be named like a method, as `gazelle.update(name = ...)` is.
        let may_be_macro = || {
            receiver.type_name() == Unknown::ANY_TYPE
                && args.get("name").is_some()
                && name != "format"
        };
        let Some(method) =
            library::method(receiver, name).filter(|_| args.named.is_empty() || !may_be_macro())
        else {
            return self.call(&member(receiver, name)?, args);
        };
        let result = self.call_builtin(method, receiver, &args);
        args.positional.clear();
        self.spare = args.positional;
        result
    }

    fn arguments(&mut self, frame: &mut Frame, arguments: &[(Passing, Expr)]) -> Result<Args> {
        budget::charge_steps(arguments.len() / 4)?;
        let mut args = Args::positional(std::mem::take(&mut self.spare));
        for (index, (passing, expression)) in arguments.iter().enumerate() {
            let value = self.eval(frame, expression)?;
            match passing {
                Passing::Positional => args.positional.push(value),
                Passing::Named(name) => {
                    args.named.reserve(arguments.len() - index);
                    args.named.push((name.clone(), value));
                }
                _ if value.as_unknown().is_some() => args.unknown_unpacked.push(value),
                Passing::Star => args.positional.extend(value.items()?),
                Passing::StarStar => args.add_named(&value)?,
            }
        }
        Ok(args)
    }
}

/// A dict of keys and values that come by turns.
fn dict_of(items: &[Value]) -> Result<Value> {
    let entries = items
        .chunks(2)
        .map(|pair| Ok((pair[0].hashable()?.clone(), pair[1].clone())));
    or_unknown(entries.collect::<Result<Map>>().map(Value::dict), || {
        unknown_dict(items)
    })
}

fn unknown_dict(items: &[Value]) -> Result<Value> {
    Provenance::of("{}", items)?.into_unknown_container("dict", [], items)
}
