//! The operators of the language: how each is written, and how tightly it binds.
//!
//! What they compute is in `library/operators.rs`.

/// An operator that stands before its one operand.
#[derive(Clone, Copy, Debug, Hash)]
pub enum UnaryOperator {
    Not,
    Minus,
    Plus,
    /// `~`
    Invert,
}

/// An operator that stands between its two operands.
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
    /// The precedence of the unary `not`, which lies between `and` and the comparisons.
    pub(super) const NOT_PRECEDENCE: u8 = 3;
    /// The precedence that all comparisons share.
    const COMPARISON_PRECEDENCE: u8 = 4;

    /// Returns how the operator is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "or",
            Self::And => "and",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
        }
    }

    /// Returns how tightly the operator binds. The loosest has 1.
    pub(super) fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal
            | Self::NotEqual
            | Self::Less
            | Self::LessOrEqual
            | Self::Greater
            | Self::GreaterOrEqual
            | Self::In
            | Self::NotIn => Self::COMPARISON_PRECEDENCE,
            Self::BitOr => 5,
            Self::BitXor => 6,
            Self::BitAnd => 7,
            Self::ShiftLeft | Self::ShiftRight => 8,
            Self::Add | Self::Subtract => 9,
            Self::Multiply | Self::Divide | Self::FloorDivide | Self::Remainder => 10,
        }
    }

    /// Returns whether the operator always gives a bool. `in` and `not in` count.
    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::COMPARISON_PRECEDENCE
    }
}
