//! Assigns to variables, to items, and to several targets at once.
//!
//! A plain variable needs no care under a path condition, since each side of a choice has its own
//! copy. A captured variable and the items of a container are seen by both sides, so assigning to
//! one must keep what the other side may have left there.

use super::frame::{Frame, SharedVariable, Slot};
use crate::starlark::error::{Error, Result, bail, or_unknown};
use crate::starlark::library::{binary, get_item, get_member, in_place_method, set_item};
use crate::starlark::syntax::Operator;
use crate::starlark::syntax::ast::{Binding, Expr, ExprKind, Variable};
use crate::starlark::value::{Args, Provenance, Thread, Unknown, Value};

impl Thread<'_> {
    /// Carries out `target = value`.
    #[inline]
    pub(super) fn assign(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        match &target.kind {
            ExprKind::Variable(variable) => self.store(frame, variable, value),
            _ => self
                .assign_compound(frame, target, value)
                .map_err(|error| error.at(&frame.module.source, target.span)),
        }
    }

    /// Assigns to a variable.
    #[inline]
    pub(super) fn store(&self, frame: &mut Frame, variable: &Variable, value: Value) -> Result<()> {
        match variable.binding {
            Binding::Local(slot) => match &mut frame.slots[slot] {
                Slot::Own(own) => *own = Some(value),
                Slot::Shared(shared) => self.store_shared(shared, value)?,
            },
            Binding::Global(slot) => {
                if let Value::Object(object) = &value {
                    object.assigned_to_global(&variable.name);
                }
                frame.module.globals[slot].get_or_init(|| value);
            }
            // The resolver makes each name that is assigned a local or a global.
            Binding::Predeclared(_) | Binding::Unresolved => {}
        }
        Ok(())
    }

    /// Assigns to a captured variable. Under a path condition, it may also keep its old value.
    fn store_shared(&self, variable: &SharedVariable, mut value: Value) -> Result<()> {
        // The lock is not held meanwhile, since a value may be a function that captured it.
        let old = variable.lock().clone();
        if let Some(condition) = &self.condition
            && let Some(old) = old
        {
            value = Unknown::one_of(&condition.provenance, &[&old, &value])?;
        }
        *variable.lock() = Some(value);
        Ok(())
    }

    /// Assigns to a target that is not a plain variable.
    fn assign_compound(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        match &target.kind {
            ExprKind::Index(parts) => {
                let [container, key] = self.eval_pair(frame, parts)?;
                self.assign_item(&container, &key, value)
            }
            ExprKind::List(targets) | ExprKind::Tuple(targets) => {
                self.unpack(frame, targets, &value)
            }
            _ => Err(Error::runtime("fields cannot be assigned")),
        }
    }

    /// Carries out `a, b = sequence`.
    fn unpack(&mut self, frame: &mut Frame, targets: &[Expr], sequence: &Value) -> Result<()> {
        let items = or_unknown(sequence.items(), || unknown_items(sequence, targets.len()))?;
        if items.len() != targets.len() {
            bail!(
                "cannot unpack {} values into {} names",
                items.len(),
                targets.len()
            );
        }
        for (target, item) in targets.iter().zip(items) {
            self.assign(frame, target, item)?;
        }
        Ok(())
    }

    /// Carries out `container[key] = value`, exactly if it can.
    fn assign_item(&mut self, container: &Value, key: &Value, value: Value) -> Result<()> {
        let result = self
            .require_exact_change(container)
            .and_then(|()| set_item(container, key, value.clone()));
        or_unknown(result, || {
            self.record_change(container, "[]=", [key, &value])?;
            container.add_aliases([], [&value])
        })
    }

    /// Carries out `target += operand` and its like. The parts of the target are evaluated once.
    pub(super) fn augmented_assign(
        &mut self,
        frame: &mut Frame,
        operator: Operator,
        target: &Expr,
        operand: &Expr,
    ) -> Result<()> {
        if let ExprKind::Index(parts) = &target.kind {
            let [container, key] = self.eval_pair(frame, parts)?;
            let old = get_item(&container, &key)?;
            let operand = self.eval(frame, operand)?;
            let new = self.augment(operator, old, operand)?;
            return self.assign_item(&container, &key, new);
        }
        let old = self.eval(frame, target)?;
        let operand = self.eval(frame, operand)?;
        let new = self.augment(operator, old, operand)?;
        self.assign(frame, target, new)
    }

    /// Returns the value that `old += operand` assigns. A list, dict or set is changed in place.
    fn augment(&mut self, operator: Operator, old: Value, operand: Value) -> Result<Value> {
        let operand_type = operand.type_name();
        let may_have_same_type =
            operand_type == old.type_name() || operand_type == Unknown::ANY_TYPE;
        if may_have_same_type && let Some(method) = in_place_method(old.type_name(), operator) {
            self.call(&get_member(&old, method)?, Args::positional([operand]))?;
            return Ok(old);
        }
        // The old value may be a container that changes in place, or a select that does not. Both
        // cases are covered: it is changed, and a new value is made as well.
        if old.type_name() == Unknown::ANY_TYPE && matches!(operand_type, "list" | "dict" | "set") {
            self.record_change(&old, operator.symbol(), [&operand])?;
            old.add_aliases([&operand], [])?;
        }
        binary(self.conventions, operator, &old, &operand)
    }
}

/// Returns an unknown for each of the `count` items of an unknown sequence.
fn unknown_items(sequence: &Value, count: usize) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for index in 0..count {
        let choice = Provenance::of("unpack", [&Value::from_usize(index)])?;
        items.push(Unknown::part_of(&choice, sequence, &[])?);
    }
    Ok(items)
}
