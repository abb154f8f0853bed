//! The syntax tree. Its `Hash` covers what the code means, and leaves out where it stands.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Span;
use crate::starlark::{Name, Str, Value};

#[derive(Hash)]
pub struct Load {
    pub module: String,
    pub symbols: Vec<LoadedSymbol>,
    pub span: Span,
}

#[derive(Hash)]
pub struct LoadedSymbol {
    pub local: Variable,
    pub exported: Name,
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub text: Str,
    /// Whether it stands in an argument that holds references, by the host's conventions.
    pub is_reference: bool,
}

#[derive(Hash)]
pub enum Stmt {
    Expr(Expr),
    Assign(Expr, Expr),
    Update(Operator, Expr, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    For(Expr, Expr, Vec<Stmt>),
    Return(Option<Expr>),
    Break,
    Continue,
    /// An index into the program's loads. WORKSPACE files can load a name anew halfway through.
    Load(usize),
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        // A value's own hash is for keys, among which `1.0` is `1`.
        if let ExprKind::Constant(Value::Float(number)) = self.kind {
            number.to_bits().hash(state);
        }
    }
}

#[derive(Hash)]
pub enum ExprKind {
    Constant(Value),
    Variable(Variable),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Comprehension(Box<Comprehension>),
    Member(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    /// The sequence, then start, stop and step, which are `None` where left out.
    Slice(Box<[Expr; 4]>),
    Call(Box<Expr>, Vec<(Passing, Expr)>),
    Unary(Unary, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    /// `def` is an assignment of one of these. The expressions are the parameters' defaults.
    Function(Arc<Definition>, Vec<Option<Expr>>),
}

pub struct Variable {
    pub name: Name,
    pub binding: Binding,
}

/// Slots shift when unrelated names come and go, so only the name counts.
impl Hash for Variable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone)]
pub enum Binding {
    Unresolved,
    Local(usize),
    Global(usize),
    Predeclared(Value),
}

#[derive(Hash)]
pub struct Comprehension {
    /// Present in a dict comprehension.
    pub key: Option<Expr>,
    pub value: Expr,
    pub clauses: Vec<Clause>,
}

#[derive(Hash)]
pub enum Clause {
    For(Expr, Expr),
    If(Expr),
}

#[derive(Hash, PartialEq)]
pub enum Passing {
    Positional,
    Named(Name),
    Star,
    StarStar,
}

#[derive(Default)]
pub struct Definition {
    pub name: Name,
    /// Named parameters. They take the first local slots, and `*args` and `**kwargs` the next two.
    pub parameters: Vec<Name>,
    /// How many of them can be passed by position.
    pub positional: usize,
    pub args: Option<Name>,
    pub kwargs: Option<Name>,
    pub body: Vec<Stmt>,
    pub uses: Uses,
}

impl Hash for Definition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (
            &self.parameters,
            self.positional,
            &self.args,
            &self.kwargs,
            &self.body,
        )
            .hash(state);
    }
}

/// What a function needs from outside, with the functions nested in it.
#[derive(Default)]
pub struct Uses {
    pub locals: usize,
    /// Variables of the enclosing function: the slot there, and the slot here.
    pub captures: Vec<(usize, usize)>,
    pub globals: Vec<usize>,
    pub literals: Vec<Literal>,
    pub members: Vec<Name>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Unary {
    Not,
    Minus,
    Plus,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

impl Operator {
    pub const NOT_PRECEDENCE: u8 = 3;
    pub const COMPARISON_PRECEDENCE: u8 = 4;

    /// How it is written, and how tightly it binds.
    pub fn syntax(self) -> (&'static str, u8) {
        match self {
            Self::Or => ("or", 1),
            Self::And => ("and", 2),
            Self::Equal => ("==", 4),
            Self::NotEqual => ("!=", 4),
            Self::Less => ("<", 4),
            Self::LessOrEqual => ("<=", 4),
            Self::Greater => (">", 4),
            Self::GreaterOrEqual => (">=", 4),
            Self::In => ("in", 4),
            Self::NotIn => ("not in", 4),
            Self::BitOr => ("|", 5),
            Self::BitXor => ("^", 6),
            Self::BitAnd => ("&", 7),
            Self::ShiftLeft => ("<<", 8),
            Self::ShiftRight => (">>", 8),
            Self::Add => ("+", 9),
            Self::Subtract => ("-", 9),
            Self::Multiply => ("*", 10),
            Self::Divide => ("/", 10),
            Self::FloorDivide => ("//", 10),
            Self::Remainder => ("%", 10),
        }
    }

    pub fn is_comparison(self) -> bool {
        self.syntax().1 == Self::COMPARISON_PRECEDENCE
    }
}
