//! Binds each name to a local slot, a global slot or a predeclared value.

use std::sync::Arc;

use foldhash::HashMap;

use super::ast::{
    Binding, Clause, Definition, Expr, ExprKind, Literal, Passing, Stmt, Uses, Variable,
};
use super::{Dialect, Program, Source, Span};
use crate::starlark::{Conventions, Error, Name, Result, Value, budget};

struct Resolver<'a> {
    source: &'a Arc<Source>,
    predeclared: &'a dyn Fn(&str) -> Option<Value>,
    conventions: &'a dyn Conventions,
    globals: HashMap<Name, usize>,
    /// The top level first, the innermost function last.
    functions: Vec<Scope>,
}

#[derive(Default)]
struct Scope {
    /// The function's own block, then one for each comprehension that is open.
    blocks: Vec<HashMap<Name, usize>>,
    uses: Uses,
}

impl Scope {
    fn new_slot(&mut self) -> usize {
        self.uses.locals += 1;
        self.uses.locals - 1
    }

    fn declare(&mut self, name: &Name) {
        let last = self.blocks.len() - 1;
        if !self.blocks[last].contains_key(name) {
            let slot = self.new_slot();
            self.blocks[last].insert(name.clone(), slot);
        }
    }
}

pub fn resolve(
    program: &mut Program,
    dialect: Dialect,
    conventions: &dyn Conventions,
    predeclared: &dyn Fn(&str) -> Option<Value>,
) -> Result<()> {
    let mut top = Scope {
        blocks: vec![HashMap::default()],
        uses: Uses::default(),
    };
    let mut names = Vec::new();
    for load in &program.loads {
        names.extend(
            load.symbols
                .iter()
                .map(|symbol| (symbol.local.name.clone(), load.span)),
        );
    }
    assigned_in(&program.body, &mut names);
    let mut globals = HashMap::default();
    for (name, span) in names {
        if dialect == Dialect::Build {
            top.declare(&name);
        } else if globals
            .insert(name.clone(), program.globals.len())
            .is_some()
        {
            return Err(
                Error::runtime(format!("global `{name}` cannot be reassigned"))
                    .at(&program.source, span),
            );
        } else {
            program.globals.push(name);
        }
    }
    let mut resolver = Resolver {
        source: &program.source,
        predeclared,
        conventions,
        globals,
        functions: vec![top],
    };
    for load in &mut program.loads {
        load.symbols
            .iter_mut()
            .try_for_each(|symbol| resolver.variable(&mut symbol.local, load.span))?;
    }
    resolver.block(&mut program.body)?;
    let uses = resolver.functions.swap_remove(0).uses;
    (program.locals, program.literals) = (uses.locals, uses.literals);
    Ok(())
}

fn assigned_in(body: &[Stmt], names: &mut Vec<(Name, Span)>) {
    for statement in body {
        match statement {
            Stmt::Assign(target, _) | Stmt::Update(_, target, _) => assigned_by(target, names),
            Stmt::For(target, _, body) => {
                assigned_by(target, names);
                assigned_in(body, names);
            }
            Stmt::If(_, then, otherwise) => {
                assigned_in(then, names);
                assigned_in(otherwise, names);
            }
            _ => {}
        }
    }
}

fn assigned_by(target: &Expr, names: &mut Vec<(Name, Span)>) {
    match &target.kind {
        ExprKind::Variable(variable) => names.push((variable.name.clone(), target.span)),
        ExprKind::List(items) | ExprKind::Tuple(items) => {
            items.iter().for_each(|item| assigned_by(item, names))
        }
        _ => {}
    }
}

impl Resolver<'_> {
    fn scope(&mut self) -> &mut Scope {
        self.functions.last_mut().expect("the top level is a scope")
    }

    fn block(&mut self, body: &mut [Stmt]) -> Result<()> {
        body.iter_mut().try_for_each(|statement| match statement {
            Stmt::Expr(value) | Stmt::Return(Some(value)) => self.expression(value),
            Stmt::Assign(target, value) | Stmt::Update(_, target, value) => {
                self.each([value, target])
            }
            Stmt::If(condition, then, otherwise) => {
                self.expression(condition)?;
                self.block(then)?;
                self.block(otherwise)
            }
            Stmt::For(target, sequence, body) => {
                self.each([sequence, target])?;
                self.block(body)
            }
            Stmt::Return(None) | Stmt::Break | Stmt::Continue | Stmt::Load(_) => Ok(()),
        })
    }

    fn each<'e>(&mut self, expressions: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        expressions
            .into_iter()
            .try_for_each(|expression| self.expression(expression))
    }

    /// Bounds the depth of the tree too, for the passes that follow.
    fn expression(&mut self, expression: &mut Expr) -> Result<()> {
        let span = expression.span;
        let resolved = budget::charge_steps(0)
            .and_then(|()| budget::nested(|| self.parts(&mut expression.kind, span)));
        resolved.map_err(|error| error.at(self.source, span))
    }

    fn parts(&mut self, kind: &mut ExprKind, span: Span) -> Result<()> {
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
            ExprKind::List(items) | ExprKind::Tuple(items) => self.each(items),
            ExprKind::Dict(entries) => {
                self.each(entries.iter_mut().flat_map(|(key, value)| [key, value]))
            }
            ExprKind::Member(object, name) => {
                self.scope().uses.members.push(name.clone());
                self.expression(object)
            }
            ExprKind::Unary(_, operand) => self.expression(operand),
            ExprKind::Index(parts) | ExprKind::Binary(_, parts) => self.each(parts.iter_mut()),
            ExprKind::Slice(parts) => self.each(parts.iter_mut()),
            ExprKind::Conditional(parts) => self.each(parts.iter_mut()),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Comprehension(comprehension) => {
                let (mut names, mut clauses) =
                    (Vec::new(), comprehension.clauses.iter_mut().peekable());
                // The first sequence cannot see the comprehension's own variables.
                if let Some(Clause::For(_, sequence)) = clauses.peek_mut() {
                    self.expression(sequence)?;
                }
                for clause in clauses {
                    if let Clause::For(target, _) = clause {
                        assigned_by(target, &mut names);
                    }
                }
                self.scope().blocks.push(HashMap::default());
                names
                    .iter()
                    .for_each(|(name, _)| self.scope().declare(name));
                for (index, clause) in comprehension.clauses.iter_mut().enumerate() {
                    match clause {
                        Clause::For(target, sequence) if index > 0 => {
                            self.each([sequence, target])?
                        }
                        Clause::For(only, _) | Clause::If(only) => self.expression(only)?,
                    }
                }
                self.each(
                    comprehension
                        .key
                        .iter_mut()
                        .chain([&mut comprehension.value]),
                )?;
                self.scope().blocks.pop();
                Ok(())
            }
            ExprKind::Function(definition, defaults) => {
                self.each(defaults.iter_mut().flatten())?;
                self.function(
                    Arc::get_mut(definition).expect("nothing shares a definition before it runs"),
                )
            }
        }
    }

    fn call(&mut self, callee: &mut Expr, arguments: &mut [(Passing, Expr)]) -> Result<()> {
        self.expression(callee)?;
        let function = match &callee.kind {
            ExprKind::Variable(variable) => Some(variable.name.as_str()),
            _ => None,
        };
        for (passing, value) in arguments {
            let first = self.scope().uses.literals.len();
            self.expression(value)?;
            let keyword = match passing {
                Passing::Named(name) => Some(name.as_str()),
                _ => None,
            };
            if self
                .conventions
                .argument_holds_references(function, keyword)
            {
                self.scope().uses.literals[first..]
                    .iter_mut()
                    .for_each(|literal| literal.is_reference = true);
            }
        }
        Ok(())
    }

    fn function(&mut self, definition: &mut Definition) -> Result<()> {
        let mut scope = Scope {
            blocks: vec![HashMap::default()],
            uses: Uses::default(),
        };
        for name in definition
            .parameters
            .iter()
            .map(Some)
            .chain([definition.args.as_ref(), definition.kwargs.as_ref()])
        {
            let slot = scope.new_slot();
            scope.blocks[0].extend(name.map(|name| (name.clone(), slot)));
        }
        let mut names = Vec::new();
        assigned_in(&definition.body, &mut names);
        names.iter().for_each(|(name, _)| scope.declare(name));
        self.functions.push(scope);
        self.block(&mut definition.body)?;
        definition.uses = self.functions.pop().expect("it was just pushed").uses;
        let Uses {
            globals,
            literals,
            members,
            ..
        } = &definition.uses;
        budget::charge_bytes(
            size_of_val(&globals[..]) + size_of_val(&literals[..]) + size_of_val(&members[..]),
        )?;
        let outer = &mut self.scope().uses;
        outer.globals.extend(globals);
        outer.literals.extend_from_slice(literals);
        outer.members.extend_from_slice(members);
        Ok(())
    }

    fn variable(&mut self, variable: &mut Variable, span: Span) -> Result<()> {
        let name = &variable.name;
        variable.binding = if let Some(slot) = self.local(self.functions.len() - 1, name) {
            Binding::Local(slot)
        } else if let Some(&slot) = self.globals.get(name) {
            self.scope().uses.globals.push(slot);
            Binding::Global(slot)
        } else if let Some(value) = (self.predeclared)(name) {
            Binding::Predeclared(value)
        } else {
            return Err(
                Error::runtime(format!("name `{name}` is not defined")).at(self.source, span)
            );
        };
        Ok(())
    }

    /// Finds a variable in a function, capturing it from the enclosing ones if need be.
    fn local(&mut self, depth: usize, name: &Name) -> Option<usize> {
        if let Some(&slot) = self.functions[depth]
            .blocks
            .iter()
            .rev()
            .find_map(|block| block.get(name))
        {
            return Some(slot);
        }
        let outer = self.local(depth.checked_sub(1)?, name)?;
        budget::record_bytes(size_of::<(Name, [usize; 3])>());
        let scope = &mut self.functions[depth];
        let slot = scope.new_slot();
        scope.blocks[0].insert(name.clone(), slot);
        scope.uses.captures.push((outer, slot));
        Some(slot)
    }
}
