//! The local variables of a function: which names it assigns, and the slot that each one gets.
//!
//! A comprehension has variables of its own, but no frame. They take further slots of the function
//! around it, under names that are visible only while the comprehension is resolved.

use foldhash::HashMap;

use super::ast::{Expr, ExprKind, Stmt, Uses};
use crate::starlark::source::Span;
use crate::starlark::value::Name;

/// Adds each name that `body` assigns, with its place. Nested functions do not count.
pub fn find_assignments(body: &[Stmt], assignments: &mut Vec<(Name, Span)>) {
    for statement in body {
        match statement {
            Stmt::Assign { target, .. } | Stmt::AugmentedAssign { target, .. } => {
                find_assigned_names(target, assignments);
            }
            Stmt::For { target, body, .. } => {
                find_assigned_names(target, assignments);
                find_assignments(body, assignments);
            }
            Stmt::If {
                then, otherwise, ..
            } => {
                find_assignments(then, assignments);
                find_assignments(otherwise, assignments);
            }
            _ => {}
        }
    }
}

/// Adds each name that an assignment to `target` binds. `a[i] = v` binds none.
pub fn find_assigned_names(target: &Expr, assignments: &mut Vec<(Name, Span)>) {
    match &target.kind {
        ExprKind::Variable(variable) => assignments.push((variable.name.clone(), target.span)),
        ExprKind::List(items) | ExprKind::Tuple(items) => {
            for item in items {
                find_assigned_names(item, assignments);
            }
        }
        _ => {}
    }
}

/// The local variables of one function, or of the top level.
pub struct Scope {
    /// The slot of each name: for the function itself, then for each comprehension that is open.
    pub blocks: Vec<HashMap<Name, usize>>,
    pub uses: Uses,
}

impl Scope {
    /// Makes a scope with no variables.
    pub fn new() -> Self {
        Self {
            blocks: vec![HashMap::default()],
            uses: Uses::default(),
        }
    }

    /// Takes the next slot, and gives it this name, if any, throughout the function.
    pub fn add_slot(&mut self, name: Option<&Name>) -> usize {
        let slot = self.uses.local_count;
        self.uses.local_count += 1;
        if let Some(name) = name {
            self.blocks[0].insert(name.clone(), slot);
        }
        slot
    }

    /// Gives a name a slot in the innermost block, unless it has one there.
    pub fn declare(&mut self, name: &Name) {
        let innermost = self.blocks.len() - 1;
        if !self.blocks[innermost].contains_key(name) {
            let slot = self.add_slot(None);
            self.blocks[innermost].insert(name.clone(), slot);
        }
    }

    /// Returns the slot of a name, from the innermost block that has it.
    pub fn find(&self, name: &Name) -> Option<usize> {
        self.blocks
            .iter()
            .rev()
            .find_map(|block| block.get(name).copied())
    }
}
