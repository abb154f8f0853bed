//! Splits source text into tokens, one at a time.

use std::sync::Arc;

use bstr::ByteSlice;

use super::token::Token;
use super::{Source, Span};
use crate::starlark::{Error, ErrorKind, Result, Str};

pub struct Lexer<'s> {
    pub source: &'s Arc<Source>,
    pub token: Token,
    pub span: Span,
    /// The value of the latest string token.
    pub string: Str,
    text: &'s [u8],
    at: usize,
    /// Where each bracket that is still open stands.
    brackets: Vec<u32>,
    indents: Vec<usize>,
    /// The indentation of this line, until its `Indent` and `Outdent` tokens are out.
    pending_indent: Option<usize>,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s Arc<Source>) -> Result<Self> {
        let mut lexer = Self {
            source,
            token: Token::Newline,
            span: Span::default(),
            string: Str::new(),
            text: &source.text,
            at: 0,
            brackets: Vec::new(),
            indents: Vec::new(),
            pending_indent: None,
        };
        lexer.advance()?;
        Ok(lexer)
    }

    /// The text of the current token.
    pub fn word(&self) -> &'s str {
        self.text[self.span.start as usize..self.span.end as usize]
            .to_str()
            .unwrap_or_default()
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).at(self.source, span)
    }

    fn error_at(&self, at: usize, message: impl Into<String>) -> Error {
        self.error(
            Span {
                start: at as u32,
                end: at as u32 + 1,
            },
            message,
        )
    }

    pub fn advance(&mut self) -> Result<()> {
        if self.token == Token::Newline {
            self.pending_indent = Some(self.skip_to_code()?);
        }
        if let Some(token) = self.block_boundary()? {
            (self.token, self.span) = (
                token,
                Span {
                    start: self.at as u32,
                    end: self.at as u32,
                },
            );
            return Ok(());
        }
        self.skip_space();
        let start = self.at;
        self.token = self.scan()?;
        self.span = Span {
            start: start as u32,
            end: self.at as u32,
        };
        Ok(())
    }

    fn rest(&self) -> &'s [u8] {
        &self.text[self.at..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| wanted(**byte)).count();
    }

    fn skip_comment(&mut self) {
        self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    /// Skips blank lines and comments, and returns the indentation of the next line of code.
    fn skip_to_code(&mut self) -> Result<usize> {
        let mut indent = 0;
        loop {
            match self.rest().first() {
                Some(b' ') => indent += 1,
                Some(b'\r') => {}
                Some(b'\n') => indent = 0,
                Some(b'\t') => {
                    return Err(
                        self.error_at(self.at, "tabs are not allowed in indentation; use spaces")
                    );
                }
                Some(b'#') => {
                    self.skip_comment();
                    continue;
                }
                Some(_) => return Ok(indent),
                None => return Ok(0),
            }
            self.at += 1;
        }
    }

    fn block_boundary(&mut self) -> Result<Option<Token>> {
        let Some(indent) = self.pending_indent.take() else {
            return Ok(None);
        };
        let current = self.indents.last().copied().unwrap_or(0);
        if indent < current {
            self.indents.pop();
            if indent > self.indents.last().copied().unwrap_or(0) {
                return Err(self.error_at(self.at, "this indentation matches no enclosing block"));
            }
            self.pending_indent = Some(indent);
            return Ok(Some(Token::Outdent));
        }
        if indent > current {
            self.indents.push(indent);
            return Ok(Some(Token::Indent));
        }
        Ok(self.rest().is_empty().then_some(Token::End))
    }

    fn skip_space(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\n', ..] if !self.brackets.is_empty() => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'#', ..] => self.skip_comment(),
                _ => return,
            }
        }
    }

    fn scan(&mut self) -> Result<Token> {
        let start = self.at;
        match self.rest() {
            [] => match self.brackets.last() {
                Some(&open) => Err(self.error_at(open as usize, "this bracket is never closed")),
                None => Ok(Token::Newline),
            },
            [b'\n', ..] => {
                self.at += 1;
                Ok(Token::Newline)
            }
            [b'"' | b'\'', ..] => self.scan_string(false),
            [b'r', b'"' | b'\'', ..] => {
                self.at += 1;
                self.scan_string(true)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                Ok(Token::word(&self.text[start..self.at]))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                self.scan_number();
                Ok(Token::Number)
            }
            rest => {
                let Some((token, length)) = Token::punctuation(rest) else {
                    let character = rest.chars().next().unwrap_or_default();
                    return Err(self.error_at(start, format!("invalid character {character:?}")));
                };
                match token {
                    Token::Open(_) => self.brackets.push(start as u32),
                    Token::Close(_) => drop(self.brackets.pop()),
                    _ => {}
                }
                self.at += length;
                Ok(token)
            }
        }
    }

    fn scan_number(&mut self) {
        if let [b'0', b'x' | b'X' | b'o' | b'O', ..] = self.rest() {
            self.at += 2;
            return self.skip_while(|byte| byte.is_ascii_hexdigit());
        }
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.rest().starts_with(b".") {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        if let [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..] = self.rest() {
            self.at += 2;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
    }

    fn scan_string(&mut self, raw: bool) -> Result<Token> {
        let (start, quote) = (self.at, self.text[self.at]);
        let triple = [quote; 3];
        let closer = &triple[..if self.rest().starts_with(&triple) {
            3
        } else {
            1
        }];
        self.at += closer.len();
        self.string = Str::new();
        loop {
            let plain =
                memchr::memchr3(quote, b'\\', b'\n', self.rest()).unwrap_or(self.rest().len());
            self.string.extend_from_slice(&self.rest()[..plain]);
            self.at += plain;
            match self.rest() {
                rest if rest.starts_with(closer) => {
                    self.at += closer.len();
                    return Ok(Token::String);
                }
                [b'\\', b'\r', b'\n', ..] => self.emit(if raw { b"\\\n" } else { b"" }, 3),
                [b'\\', escaped, ..] if raw => self.emit(&[b'\\', *escaped], 2),
                [b'\\', escaped, ..] => self.scan_escape(*escaped)?,
                [byte, ..] if closer.len() == 3 => self.emit(&[*byte], 1),
                _ => return Err(self.error_at(start, "this string is never closed")),
            }
        }
    }

    fn emit(&mut self, bytes: &[u8], consumed: usize) {
        self.string.extend_from_slice(bytes);
        self.at += consumed;
    }

    fn scan_escape(&mut self, escaped: u8) -> Result<()> {
        match escaped {
            b'\n' => self.emit(b"", 2),
            b'\\' | b'\'' | b'"' => self.emit(&[escaped], 2),
            b'0'..=b'7' => {
                let digits = self.rest()[1..]
                    .iter()
                    .take(3)
                    .take_while(|byte| matches!(byte, b'0'..=b'7'));
                let (value, count) = digits.fold((0_u32, 0), |(sum, n), digit| {
                    (sum * 8 + u32::from(digit - b'0'), n + 1)
                });
                let byte = u8::try_from(value)
                    .map_err(|_| self.error_at(self.at, "octal escapes end at \\377"))?;
                self.emit(&[byte], 1 + count);
            }
            _ => match b"abtnvfr".find_byte(escaped) {
                Some(index) => self.emit(&[7 + index as u8], 2),
                None => {
                    let message = format!(
                        "invalid escape \\{}; write \\\\ for a backslash",
                        escaped.escape_ascii()
                    );
                    return Err(self.error_at(self.at, message));
                }
            },
        }
        Ok(())
    }
}
