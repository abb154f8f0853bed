//! The tokens of the language, and how keywords and punctuation are spelt.
//!
//! A token carries no text. The lexer keeps the span and the value of the current one.

use super::operator::Operator;

/// A keyword, a piece of punctuation, a literal, or a change of indentation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Name,
    Number,
    String,
    Operator(Operator),
    /// An operator followed by `=`, such as `+=`.
    AugmentedAssign(Operator),
    /// `(`, `[` or `{`.
    Open(u8),
    /// `)`, `]` or `}`.
    Close(u8),
    /// `->`
    Arrow,
    Assign,
    Colon,
    Comma,
    Dot,
    Semicolon,
    StarStar,
    Tilde,
    Break,
    Continue,
    Def,
    Elif,
    Else,
    For,
    If,
    Lambda,
    Load,
    Not,
    Pass,
    Return,
    /// A keyword of Python that Starlark keeps unused.
    Reserved,
    /// The end of a line outside any bracket.
    Newline,
    /// The start of an indented block.
    Indent,
    /// The end of an indented block.
    Outdent,
    /// The end of the file.
    End,
}

impl Token {
    /// The token `*`, which also marks `*args`.
    pub const STAR: Token = Token::Operator(Operator::Multiply);
    /// The token `in`, which also stands in a `for`.
    pub const IN: Token = Token::Operator(Operator::In);

    /// Returns the keyword that `word` is, or else [`Token::Name`].
    pub fn of_word(word: &[u8]) -> Token {
        match word {
            b"and" => Token::Operator(Operator::And),
            b"or" => Token::Operator(Operator::Or),
            b"in" => Token::IN,
            b"break" => Token::Break,
            b"continue" => Token::Continue,
            b"def" => Token::Def,
            b"elif" => Token::Elif,
            b"else" => Token::Else,
            b"for" => Token::For,
            b"if" => Token::If,
            b"lambda" => Token::Lambda,
            b"load" => Token::Load,
            b"not" => Token::Not,
            b"pass" => Token::Pass,
            b"return" => Token::Return,
            b"as" | b"assert" | b"class" | b"del" | b"except" | b"finally" | b"from"
            | b"global" | b"import" | b"is" | b"nonlocal" | b"raise" | b"try" | b"while"
            | b"with" | b"yield" => Token::Reserved,
            _ => Token::Name,
        }
    }

    /// Returns the punctuation that `text` starts with, and its length in bytes.
    #[inline]
    pub fn of_punctuation(text: &[u8]) -> Option<(Token, usize)> {
        // An arithmetic operator of `length` bytes is an assignment if `=` follows.
        let arithmetic = |operator: Operator, length: usize| match text.get(length) {
            Some(b'=') => (Token::AugmentedAssign(operator), length + 1),
            _ => (Token::Operator(operator), length),
        };
        Some(match text {
            [b',', ..] => (Token::Comma, 1),
            [bracket @ (b'(' | b'[' | b'{'), ..] => (Token::Open(*bracket), 1),
            [bracket @ (b')' | b']' | b'}'), ..] => (Token::Close(*bracket), 1),
            [b'=', b'=', ..] => (Token::Operator(Operator::Equal), 2),
            [b'=', ..] => (Token::Assign, 1),
            [b':', ..] => (Token::Colon, 1),
            [b'.', ..] => (Token::Dot, 1),
            [b';', ..] => (Token::Semicolon, 1),
            [b'~', ..] => (Token::Tilde, 1),
            [b'!', b'=', ..] => (Token::Operator(Operator::NotEqual), 2),
            [b'<', b'<', ..] => arithmetic(Operator::ShiftLeft, 2),
            [b'>', b'>', ..] => arithmetic(Operator::ShiftRight, 2),
            [b'<', b'=', ..] => (Token::Operator(Operator::LessOrEqual), 2),
            [b'>', b'=', ..] => (Token::Operator(Operator::GreaterOrEqual), 2),
            [b'<', ..] => (Token::Operator(Operator::Less), 1),
            [b'>', ..] => (Token::Operator(Operator::Greater), 1),
            [b'-', b'>', ..] => (Token::Arrow, 2),
            [b'*', b'*', ..] => (Token::StarStar, 2),
            [b'/', b'/', ..] => arithmetic(Operator::FloorDivide, 2),
            [b'+', ..] => arithmetic(Operator::Add, 1),
            [b'-', ..] => arithmetic(Operator::Subtract, 1),
            [b'*', ..] => arithmetic(Operator::Multiply, 1),
            [b'/', ..] => arithmetic(Operator::Divide, 1),
            [b'%', ..] => arithmetic(Operator::Remainder, 1),
            [b'&', ..] => arithmetic(Operator::BitAnd, 1),
            [b'|', ..] => arithmetic(Operator::BitOr, 1),
            [b'^', ..] => arithmetic(Operator::BitXor, 1),
            _ => return None,
        })
    }
}
