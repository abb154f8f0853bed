//! Splits a query into words and punctuation, as Bazel does.
//!
//! This file and `syntax.rs` know nothing of the graph, so a query is checked before any package is
//! loaded.

use super::mistake::{Mistake, Span};

/// A word, a keyword or a sign.
#[derive(Clone, Debug)]
pub struct Token<'q> {
    pub kind: TokenKind,
    /// Its text, without any quotes.
    pub text: &'q str,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A pattern, a name, a number or anything in quotes.
    Word,
    /// A keyword or a sign.
    Symbol,
    /// The end of the query.
    End,
}

const KEYWORDS: [&str; 6] = ["except", "in", "intersect", "let", "set", "union"];
const SIGNS: &str = "(),+-=^";
/// What a word without quotes may hold, besides letters and digits.
const WORD_SIGNS: &str = "*/@.-_:$~[]";

/// Returns the tokens of a query. The last is its end.
pub fn tokenize(query: &str) -> Result<Vec<Token<'_>>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = query.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = query.len() - rest.len();
        let (kind, text, length) = if first == '"' || first == '\'' {
            let Some((quoted, _)) = rest[1..].split_once(first) else {
                let quote = start..start + 1;
                return Err(Mistake::new(&quote, "this quote is never closed"));
            };
            (TokenKind::Word, quoted, quoted.len() + 2)
        } else if SIGNS.contains(first) {
            (TokenKind::Symbol, &rest[..1], 1)
        } else {
            match word_at(rest) {
                "" => return Err(stray_character(first, start)),
                word if KEYWORDS.contains(&word) => (TokenKind::Symbol, word, word.len()),
                word => (TokenKind::Word, word, word.len()),
            }
        };
        let span = start..start + length;
        tokens.push(Token { kind, text, span });
        rest = rest[length..].trim_start();
    }
    let end = query.trim_end().len();
    tokens.push(Token {
        kind: TokenKind::End,
        text: "",
        span: end..end,
    });
    Ok(tokens)
}

/// The word without quotes that a text starts with.
fn word_at(text: &str) -> &str {
    // The canonical name of a repository has plus signs.
    let allows_plus = text.starts_with("@@");
    let is_in_word = |letter: char| {
        letter.is_alphanumeric() || WORD_SIGNS.contains(letter) || allows_plus && letter == '+'
    };
    let end = text.find(|letter| !is_in_word(letter));
    &text[..end.unwrap_or(text.len())]
}

fn stray_character(letter: char, start: usize) -> Mistake {
    let span = start..start + letter.len_utf8();
    Mistake::new(&span, format!("`{letter}` cannot stand outside quotes"))
        .hint("put the whole word in quotes")
}
