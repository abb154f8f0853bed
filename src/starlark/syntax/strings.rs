//! Lists the string literals of a file with their lines, without running it.
//!
//! Evaluation keeps no lines, so that moving code changes nothing. Whoever wants to show where a
//! name is written reads the file again with this.

use std::sync::Arc;

use bstr::ByteSlice;

use super::lexer::Lexer;
use super::token::Token;
use crate::starlark::source::Source;

/// A string literal in the arguments of a call.
#[derive(Debug, PartialEq)]
pub struct StringArgument {
    pub text: String,
    /// The line of the literal, counted from 1.
    pub line: usize,
    /// The argument that it is part of, in the innermost call around it that has a name for that.
    /// With no such call, it is that of the innermost call.
    pub place: ArgumentPlace,
}

/// One argument of a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArgumentPlace {
    /// The last name before the call's parenthesis, such as `cc_test`.
    pub callee: String,
    /// The line of that parenthesis.
    pub call_line: usize,
    /// The argument's name, which is empty if it is positional.
    pub keyword: String,
}

/// Lists the string literals in a file's calls in order, up to its first lexical error.
pub fn string_arguments(text: Vec<u8>) -> Vec<StringArgument> {
    let path = String::new();
    let source = Arc::new(Source { path, text });
    let line_ends: Vec<usize> = source.text.find_iter("\n").collect();
    let mut strings = Vec::new();
    let Ok(mut lexer) = Lexer::new(&source) else {
        return strings;
    };
    // There is one entry for each open bracket. That of a bracket which is no call has no callee.
    let mut brackets: Vec<ArgumentPlace> = Vec::new();
    let mut name_before = "";
    while lexer.token != Token::End {
        let line = 1 + line_ends.partition_point(|end| *end < lexer.span.start as usize);
        match (lexer.token, brackets.last_mut()) {
            (Token::Open(b'('), _) => brackets.push(ArgumentPlace {
                callee: name_before.to_owned(),
                call_line: line,
                keyword: String::new(),
            }),
            (Token::Open(_), _) => brackets.push(ArgumentPlace::default()),
            (Token::Close(_), _) => drop(brackets.pop()),
            (Token::Assign, Some(place)) => place.keyword = name_before.to_owned(),
            (Token::Comma, Some(place)) => place.keyword.clear(),
            (Token::String, _) => {
                if let Some(place) = innermost_argument(&brackets) {
                    strings.push(StringArgument {
                        text: lexer.string.to_str_lossy().into_owned(),
                        line,
                        place: place.clone(),
                    });
                }
            }
            _ => {}
        }
        name_before = match lexer.token {
            Token::Name => lexer.token_text(),
            _ => "",
        };
        if lexer.advance().is_err() {
            break;
        }
    }
    strings
}

fn innermost_argument(brackets: &[ArgumentPlace]) -> Option<&ArgumentPlace> {
    let named = brackets.iter().rfind(|place| !place.keyword.is_empty());
    named.or(brackets.iter().rfind(|place| !place.callee.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_has_its_line_and_the_argument_that_it_is_in() {
        let text = "X = 'x'\n# f('y')\nrule(\n  name = 'a%s' % X,\n  deps = select({\n'b': []}))\nuse('c')";
        let described = string_arguments(text.into()).into_iter().map(|string| {
            let ArgumentPlace {
                callee,
                call_line,
                keyword,
            } = string.place;
            format!(
                "{}:{} {callee}:{call_line} {keyword}",
                string.text, string.line
            )
        });
        assert_eq!(
            described.collect::<Vec<_>>(),
            ["a%s:4 rule:3 name", "b:6 rule:3 deps", "c:7 use:7 "]
        );
    }
}
