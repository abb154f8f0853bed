//! Splits source text into tokens, one at a time.
//!
//! As in Python, indentation becomes `Indent` and `Outdent` tokens, and a line break inside
//! brackets is only white space. Every line of code ends in a `Newline` token, even the last.

use std::sync::Arc;

use bstr::ByteSlice;

use super::token::Token;
use crate::starlark::error::{Error, ErrorKind, Result};
use crate::starlark::source::{Source, Span};
use crate::starlark::value::Str;

/// Whether each byte can be in a name. To look that up is quicker than to compare.
const IS_IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// A cursor over the tokens of a file.
pub struct Lexer<'s> {
    pub source: &'s Arc<Source>,
    /// The current token.
    pub token: Token,
    /// Where the current token is written.
    pub span: Span,
    /// The value of the latest string token, with its escapes resolved.
    pub string: Str,
    text: &'s [u8],
    /// The offset of the first byte that has not been read.
    position: usize,
    /// The offset of each bracket that is still open.
    open_brackets: Vec<usize>,
    /// The indentation of each block that is still open.
    indents: Vec<usize>,
    /// The indentation of the current line, until its `Indent` or `Outdent` tokens are all out.
    pending_indent: Option<usize>,
}

/// What a backslash means in a string.
#[derive(Clone, Copy, PartialEq)]
enum StringKind {
    /// It starts an escape.
    Plain,
    /// It stands for itself, as in `r"\d"`.
    Raw,
}

impl<'s> Lexer<'s> {
    /// Makes a lexer whose current token is the first of the file.
    pub fn new(source: &'s Arc<Source>) -> Result<Self> {
        let mut lexer = Self {
            source,
            token: Token::Newline,
            span: Span::default(),
            string: Str::new(),
            text: &source.text,
            position: 0,
            open_brackets: Vec::new(),
            indents: Vec::new(),
            pending_indent: None,
        };
        lexer.advance()?;
        Ok(lexer)
    }

    /// Returns the current token as it is written.
    pub fn token_text(&self) -> &'s str {
        let bytes = &self.text[self.span.start as usize..self.span.end as usize];
        bytes.to_str().unwrap_or_default()
    }

    /// Returns whether a comma or a closing bracket directly follows the current token.
    pub fn is_before_separator(&self) -> bool {
        matches!(self.rest(), [b',' | b')' | b']' | b'}', ..])
    }

    /// Returns whether ` = ` follows the current token, as buildifier writes a keyword argument.
    pub fn is_before_spaced_assign(&self) -> bool {
        matches!(self.rest(), [b' ', b'=', b' ', ..])
    }

    /// Makes a syntax error.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).at(self.source, span)
    }

    /// Makes a syntax error that points at one byte.
    fn error_at_byte(&self, offset: usize, message: impl Into<String>) -> Error {
        self.error(Span::new(offset, offset + 1), message)
    }

    /// Moves on to the next token.
    pub fn advance(&mut self) -> Result<()> {
        if self.token == Token::Newline {
            self.pending_indent = Some(self.skip_to_code()?);
        }
        if let Some(token) = self.block_boundary()? {
            self.token = token;
            self.span = Span::new(self.position, self.position);
            return Ok(());
        }
        self.skip_space();
        let start = self.position;
        self.token = self.scan_token()?;
        self.span = Span::new(start, self.position);
        Ok(())
    }

    /// Returns the text that has not been read.
    fn rest(&self) -> &'s [u8] {
        &self.text[self.position..]
    }

    /// Skips up to the first byte that is not wanted.
    fn skip_while(&mut self, is_wanted: impl Fn(u8) -> bool) {
        let rest = self.rest();
        let unwanted = rest.iter().position(|byte| !is_wanted(*byte));
        self.position += unwanted.unwrap_or(rest.len());
    }

    /// Skips up to the next line break.
    fn skip_comment(&mut self) {
        self.position += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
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
                    let message = "tabs are not allowed in indentation; use spaces";
                    return Err(self.error_at_byte(self.position, message));
                }
                Some(b'#') => {
                    self.skip_comment();
                    continue;
                }
                Some(_) => return Ok(indent),
                // The end of the file closes every block.
                None => return Ok(0),
            }
            self.position += 1;
        }
    }

    /// Returns the `Indent`, `Outdent` or `End` that is due at the start of a line, if any.
    fn block_boundary(&mut self) -> Result<Option<Token>> {
        let Some(indent) = self.pending_indent.take() else {
            return Ok(None);
        };
        if indent < self.block_indent() {
            self.indents.pop();
            if indent > self.block_indent() {
                let message = "this indentation matches no enclosing block";
                return Err(self.error_at_byte(self.position, message));
            }
            // One line can close several blocks, so the next call looks again.
            self.pending_indent = Some(indent);
            return Ok(Some(Token::Outdent));
        }
        if indent > self.block_indent() {
            self.indents.push(indent);
            return Ok(Some(Token::Indent));
        }
        if self.rest().is_empty() {
            return Ok(Some(Token::End));
        }
        Ok(None)
    }

    /// Returns the indentation of the innermost open block.
    fn block_indent(&self) -> usize {
        self.indents.last().copied().unwrap_or(0)
    }

    /// Skips what may stand between two tokens of one logical line.
    fn skip_space(&mut self) {
        loop {
            self.skip_while(|byte| byte == b' ');
            match self.rest() {
                [b'\t' | b'\r', ..] => self.position += 1,
                [b'\n', ..] if !self.open_brackets.is_empty() => self.position += 1,
                [b'\\', b'\n', ..] => self.position += 2,
                [b'\\', b'\r', b'\n', ..] => self.position += 3,
                [b'#', ..] => self.skip_comment(),
                _ => return,
            }
        }
    }

    /// Reads the token that starts at the current position.
    fn scan_token(&mut self) -> Result<Token> {
        let start = self.position;
        match self.rest() {
            [] => match self.open_brackets.last() {
                Some(&open) => Err(self.error_at_byte(open, "this bracket is never closed")),
                None => Ok(Token::Newline),
            },
            [b'\n', ..] => {
                self.position += 1;
                Ok(Token::Newline)
            }
            [b'"' | b'\'', ..] => self.scan_string(StringKind::Plain),
            [b'r', b'"' | b'\'', ..] => {
                self.position += 1;
                self.scan_string(StringKind::Raw)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                self.skip_while(|byte| IS_IN_NAME[usize::from(byte)]);
                Ok(Token::of_word(&self.text[start..self.position]))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                self.skip_number();
                Ok(Token::Number)
            }
            _ => self.scan_punctuation(),
        }
    }

    /// Reads an operator, a bracket or a separator.
    #[inline]
    fn scan_punctuation(&mut self) -> Result<Token> {
        let Some((token, length)) = Token::of_punctuation(self.rest()) else {
            let character = self.rest().chars().next().unwrap_or_default();
            let message = format!("invalid character {character:?}");
            return Err(self.error_at_byte(self.position, message));
        };
        // The parser checks that brackets match in kind.
        if let Token::Open(_) = token {
            self.open_brackets.push(self.position);
        } else if let Token::Close(_) = token {
            self.open_brackets.pop();
        }
        self.position += length;
        Ok(token)
    }

    /// Finds the end of a number. The parser checks the digits and computes the value.
    fn skip_number(&mut self) {
        if let [b'0', b'x' | b'X' | b'o' | b'O', ..] = self.rest() {
            self.position += 2;
            self.skip_while(|byte| byte.is_ascii_hexdigit());
            return;
        }
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.rest().starts_with(b".") {
            self.position += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        if let [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..] = self.rest() {
            self.position += 2;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
    }

    /// Reads a string from its opening quote, and leaves its value in `self.string`.
    fn scan_string(&mut self, kind: StringKind) -> Result<Token> {
        let start = self.position;
        let quote = self.text[start];
        // Most strings are short and have no escape, and are copied in one piece.
        let inside = &self.text[start + 1..];
        let length = memchr::memchr3(quote, b'\\', b'\n', inside).unwrap_or(0);
        if length > 0 && inside[length] == quote {
            self.string = Str::from(&inside[..length]);
            self.position += length + 2;
            return Ok(Token::String);
        }
        let triple_quote = [quote; 3];
        let is_triple = self.rest().starts_with(&triple_quote);
        let delimiter = if is_triple {
            &triple_quote[..]
        } else {
            &triple_quote[..1]
        };
        self.position += delimiter.len();
        self.string = Str::new();
        loop {
            let rest = self.rest();
            let plain_length = memchr::memchr3(quote, b'\\', b'\n', rest).unwrap_or(rest.len());
            self.emit(&rest[..plain_length], plain_length);

            match (self.rest(), kind) {
                (rest, _) if rest.starts_with(delimiter) => {
                    self.position += delimiter.len();
                    return Ok(Token::String);
                }
                ([b'\\', b'\r', b'\n', ..], StringKind::Raw) => self.emit(b"\\\n", 3),
                ([b'\\', b'\r', b'\n', ..], StringKind::Plain) => self.emit(b"", 3),
                ([b'\\', escaped, ..], StringKind::Raw) => self.emit(&[b'\\', *escaped], 2),
                ([b'\\', escaped, ..], StringKind::Plain) => self.scan_escape(*escaped)?,
                // A lone quote or a line break.
                ([byte, ..], _) if is_triple => self.emit(&[*byte], 1),
                _ => return Err(self.error_at_byte(start, "this string is never closed")),
            }
        }
    }

    /// Appends `bytes` to the string's value, and skips `consumed` bytes of the source.
    fn emit(&mut self, bytes: &[u8], consumed: usize) {
        self.string.extend_from_slice(bytes);
        self.position += consumed;
    }

    /// Reads an escape from its backslash. `escaped` is the byte after the backslash.
    fn scan_escape(&mut self, escaped: u8) -> Result<()> {
        let value: &[u8] = match escaped {
            b'\n' => b"",
            b'\\' => b"\\",
            b'\'' => b"'",
            b'"' => b"\"",
            b'a' => b"\x07",
            b'b' => b"\x08",
            b't' => b"\t",
            b'n' => b"\n",
            b'v' => b"\x0b",
            b'f' => b"\x0c",
            b'r' => b"\r",
            b'0'..=b'7' => return self.scan_octal_escape(),
            _ => {
                let escaped = escaped.escape_ascii();
                let message = format!("invalid escape \\{escaped}; write \\\\ for a backslash");
                return Err(self.error_at_byte(self.position, message));
            }
        };
        self.emit(value, 2);
        Ok(())
    }

    /// Reads a backslash and up to three octal digits.
    fn scan_octal_escape(&mut self) -> Result<()> {
        let mut value = 0_u32;
        let mut length = 1;
        while length <= 3
            && let Some(digit @ b'0'..=b'7') = self.rest().get(length)
        {
            value = value * 8 + u32::from(digit - b'0');
            length += 1;
        }
        let Ok(byte) = u8::try_from(value) else {
            return Err(self.error_at_byte(self.position, "octal escapes end at \\377"));
        };
        self.emit(&[byte], length);
        Ok(())
    }
}
