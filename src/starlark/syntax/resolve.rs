//! Binds each name to a local slot, a global slot or a predeclared value.
//!
//! A name that is assigned anywhere in a function is local to all of it, so a function's names are
//! declared before its body is walked. The same walk gathers what each function [`Uses`], which
//! lets a digest cover all that a function can reach without running it.

use std::sync::Arc;

use foldhash::HashMap;

use super::ast::{
    Argument, ArgumentKind, Binding, Capture, Clause, Comprehension, Expr, ExprKind, File,
    FunctionDef, Stmt, Uses, Variable,
};
use super::dialect::Dialect;
use super::scope::{Scope, find_assigned_names, find_assignments};
use crate::starlark::budget;
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Error, Result};
use crate::starlark::source::{Source, Span};
use crate::starlark::value::{Literal, Name, Value};

/// The builtins that a function may use and still have its results remembered.
const PURE_BUILTINS: [&str; 18] = [
    "all",
    "any",
    "bool",
    "dict",
    "enumerate",
    "fail",
    "int",
    "len",
    "list",
    "max",
    "min",
    "range",
    "reversed",
    "sorted",
    "str",
    "tuple",
    "type",
    "zip",
];

/// What the resolver finds out about the top level of a file.
pub struct ResolvedFile {
    /// The name of each global, by slot. Those that `load` statements bind come first.
    pub globals: Vec<Name>,
    pub local_count: usize,
    pub literals: Vec<Literal>,
}

/// Fills in the binding of every variable of `file`, and the uses of every function.
pub fn resolve(
    file: &mut File,
    source: &Arc<Source>,
    dialect: Dialect,
    conventions: &dyn Conventions,
    predeclared: &dyn Fn(&str) -> Option<Value>,
) -> Result<ResolvedFile> {
    let mut assignments = Vec::new();
    for load in &file.loads {
        for symbol in &load.symbols {
            assignments.push((symbol.local.name.clone(), load.span));
        }
    }
    find_assignments(&file.body, &mut assignments);

    let mut top_level = Scope::new();
    let mut globals = Vec::new();
    let mut global_slots = HashMap::default();
    for (name, span) in assignments {
        if dialect == Dialect::Build {
            // A global is assigned once, so the variables of a BUILD file are locals.
            top_level.declare(&name);
            continue;
        }
        if global_slots.insert(name.clone(), globals.len()).is_some() {
            let error = Error::runtime(format!("global `{name}` cannot be reassigned"));
            return Err(error.at(source, span));
        }
        globals.push(name);
    }

    let mut resolver = Resolver {
        source,
        conventions,
        predeclared,
        global_slots,
        scopes: vec![top_level],
    };
    for load in &mut file.loads {
        for symbol in &mut load.symbols {
            resolver.variable(&mut symbol.local, load.span)?;
        }
    }
    resolver.block(&mut file.body)?;
    let uses = resolver.leave_scope();
    Ok(ResolvedFile {
        globals,
        local_count: uses.local_count,
        literals: uses.literals,
    })
}

/// Whether a predeclared name has its usual meaning, and that needs nothing but its arguments.
fn is_pure_builtin(name: &str, value: &Value) -> bool {
    match value {
        Value::None => name == "None",
        Value::Bool(truth) => name == if *truth { "True" } else { "False" },
        Value::Builtin(builtin) => builtin.name == name && PURE_BUILTINS.contains(&name),
        _ => false,
    }
}

/// A walk over the syntax tree of one file.
struct Resolver<'a> {
    source: &'a Arc<Source>,
    conventions: &'a dyn Conventions,
    predeclared: &'a dyn Fn(&str) -> Option<Value>,
    global_slots: HashMap<Name, usize>,
    /// The top level first, and the innermost function last.
    scopes: Vec<Scope>,
}

impl Resolver<'_> {
    /// Returns the scope of the innermost function.
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the top level is a scope")
    }

    /// Ends the innermost scope, and returns what it uses.
    fn leave_scope(&mut self) -> Uses {
        self.scopes.pop().expect("each scope is left once").uses
    }

    /// Resolves statements, whose assigned names are already declared.
    fn block(&mut self, body: &mut [Stmt]) -> Result<()> {
        for statement in body {
            match statement {
                Stmt::Expr(value) | Stmt::Return(Some(value)) => self.expression(value)?,
                Stmt::Assign { target, value } | Stmt::AugmentedAssign { target, value, .. } => {
                    self.expressions([value, target])?;
                }
                Stmt::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expression(condition)?;
                    self.block(then)?;
                    self.block(otherwise)?;
                }
                Stmt::For {
                    target,
                    sequence,
                    body,
                } => {
                    self.expressions([sequence, target])?;
                    self.block(body)?;
                }
                Stmt::Return(None) | Stmt::Break | Stmt::Continue | Stmt::Load(_) => {}
            }
        }
        Ok(())
    }

    /// Resolves several expressions, in order.
    fn expressions<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<()> {
        for expression in expressions {
            self.expression(expression)?;
        }
        Ok(())
    }

    /// Resolves an expression. This also bounds the depth of the tree, so that hashing and
    /// evaluating it need no check of their own.
    fn expression(&mut self, expression: &mut Expr) -> Result<()> {
        let span = expression.span;
        let result = budget::nested(|| {
            budget::check()?;
            self.expression_kind(&mut expression.kind, span)
        });
        result.map_err(|error| error.at(self.source, span))
    }

    /// Resolves the parts of an expression, and records its strings and members.
    fn expression_kind(&mut self, kind: &mut ExprKind, span: Span) -> Result<()> {
        match kind {
            ExprKind::Constant(Value::Str(text)) => {
                self.scope().uses.literals.push(Literal {
                    text: text.clone(),
                    is_reference: false,
                });
                Ok(())
            }
            ExprKind::Constant(_) => Ok(()),
            ExprKind::Variable(variable) => self.variable(variable, span),
            ExprKind::List(items) | ExprKind::Tuple(items) => self.expressions(items),
            ExprKind::Dict(entries) => {
                for entry in entries {
                    self.expressions([&mut entry.key, &mut entry.value])?;
                }
                Ok(())
            }
            ExprKind::Member(object, name) => {
                self.scope().uses.members.push(name.clone());
                self.expression(object)
            }
            ExprKind::Unary(_, operand) => self.expression(operand),
            ExprKind::Index(parts) | ExprKind::Binary(_, parts) => {
                self.expressions(parts.iter_mut())
            }
            ExprKind::Slice(parts) => self.expressions(parts.iter_mut()),
            ExprKind::Conditional(parts) => self.expressions(parts.iter_mut()),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension),
            ExprKind::Function(definition, defaults) => {
                self.expressions(defaults.iter_mut().flatten())?;
                let definition =
                    Arc::get_mut(definition).expect("nothing shares a definition before it runs");
                self.function(definition)
            }
        }
    }

    /// Resolves a call, and marks the strings in each argument that holds references.
    fn call(&mut self, callee: &mut Expr, arguments: &mut [Argument]) -> Result<()> {
        self.expression(callee)?;
        let function = match &callee.kind {
            ExprKind::Variable(variable) => Some(variable.name.as_str()),
            _ => None,
        };
        for argument in arguments {
            let first_literal = self.scope().uses.literals.len();
            self.expression(&mut argument.value)?;
            let keyword = match &argument.kind {
                ArgumentKind::Named(name) => Some(name.as_str()),
                _ => None,
            };
            if self
                .conventions
                .argument_holds_references(function, keyword)
            {
                for literal in &mut self.scope().uses.literals[first_literal..] {
                    literal.is_reference = true;
                }
            }
        }
        Ok(())
    }

    /// Resolves a comprehension, whose variables are a block of their own.
    fn comprehension(&mut self, comprehension: &mut Comprehension) -> Result<()> {
        // The first sequence cannot see the comprehension's own variables.
        if let Some(Clause::For { sequence, .. }) = comprehension.clauses.first_mut() {
            self.expression(sequence)?;
        }
        let mut assignments = Vec::new();
        for clause in &comprehension.clauses {
            if let Clause::For { target, .. } = clause {
                find_assigned_names(target, &mut assignments);
            }
        }
        self.scope().blocks.push(HashMap::default());
        for (name, _) in &assignments {
            self.scope().declare(name);
        }
        for (index, clause) in comprehension.clauses.iter_mut().enumerate() {
            match clause {
                Clause::For { target, .. } if index == 0 => self.expression(target)?,
                Clause::For { target, sequence } => self.expressions([sequence, target])?,
                Clause::If(condition) => self.expression(condition)?,
            }
        }
        if let Some(key) = &mut comprehension.key {
            self.expression(key)?;
        }
        self.expression(&mut comprehension.value)?;
        self.scope().blocks.pop();
        Ok(())
    }

    /// Resolves the body of a function in a scope of its own.
    fn function(&mut self, definition: &mut FunctionDef) -> Result<()> {
        let mut scope = Scope::new();
        for parameter in &definition.parameters {
            scope.add_slot(Some(parameter));
        }
        scope.add_slot(definition.args.as_ref());
        scope.add_slot(definition.kwargs.as_ref());
        let mut assignments = Vec::new();
        find_assignments(&definition.body, &mut assignments);
        for (name, _) in &assignments {
            scope.declare(name);
        }

        self.scopes.push(scope);
        self.block(&mut definition.body)?;
        definition.uses = self.leave_scope();

        // The enclosing function uses all that this one does. The copies are charged, since
        // deeply nested functions would multiply them.
        let inner = &definition.uses;
        budget::charge_bytes(
            size_of_val(&inner.globals[..])
                + size_of_val(&inner.literals[..])
                + size_of_val(&inner.members[..]),
        )?;
        let outer = &mut self.scope().uses;
        outer.globals.extend_from_slice(&inner.globals);
        outer.literals.extend_from_slice(&inner.literals);
        outer.members.extend_from_slice(&inner.members);
        outer.may_reach_host |= inner.may_reach_host;
        Ok(())
    }

    /// Binds a name to a local, or else to a global, or else to a predeclared value.
    fn variable(&mut self, variable: &mut Variable, span: Span) -> Result<()> {
        let name = &variable.name;
        variable.binding = if let Some(slot) = self.find_local(self.scopes.len() - 1, name) {
            Binding::Local(slot)
        } else if let Some(&slot) = self.global_slots.get(name) {
            self.scope().uses.globals.push(slot);
            Binding::Global(slot)
        } else if let Some(value) = (self.predeclared)(name) {
            if self.scopes.len() > 1 && !is_pure_builtin(name, &value) {
                self.scope().uses.may_reach_host = true;
            }
            Binding::Predeclared(value)
        } else {
            let error = Error::runtime(format!("name `{name}` is not defined"));
            return Err(error.at(self.source, span));
        };
        Ok(())
    }

    /// Returns the slot of a variable in the scope at `depth`. A variable of an enclosing scope
    /// is captured by each scope on the way in.
    fn find_local(&mut self, depth: usize, name: &Name) -> Option<usize> {
        if let Some(slot) = self.scopes[depth].find(name) {
            return Some(slot);
        }
        let outer_slot = self.find_local(depth.checked_sub(1)?, name)?;
        budget::record_bytes(size_of::<(Name, usize)>() + size_of::<Capture>());
        let scope = &mut self.scopes[depth];
        let inner_slot = scope.add_slot(Some(name));
        scope.uses.captures.push(Capture {
            outer_slot,
            inner_slot,
        });
        Some(inner_slot)
    }
}
