//! Parses Bazel's query language into a tree of expressions.
//!
//! The three set operators bind alike, from left to right. A chain of them is one flat list, so
//! only brackets, calls and `let` make the tree deeper, and [`MAX_DEPTH`] bounds those.

use super::lexer::{Token, TokenKind, tokenize};
use super::mistake::{Mistake, Span};

/// How deeply expressions may nest. Parsing and evaluation recurse once for each level.
pub const MAX_DEPTH: usize = 100;

/// The functions that tapsel answers, each as its help shows it.
const FUNCTIONS: [&str; 12] = [
    "allpaths(FROM, TO)",
    "allrdeps(TARGETS[, DEPTH])",
    "attr(NAME, REGEX, TARGETS)",
    "deps(TARGETS[, DEPTH])",
    "filter(REGEX, TARGETS)",
    "kind(REGEX, TARGETS)",
    "rdeps(UNIVERSE, TARGETS[, DEPTH])",
    "same_pkg_direct_rdeps(TARGETS)",
    "siblings(TARGETS)",
    "some(TARGETS[, COUNT])",
    "somepath(FROM, TO)",
    "tests(TARGETS)",
];
/// Bazel's other functions, each with what the graph would have to keep for it.
const UNANSWERED: [(&str, &str); 7] = [
    ("buildfiles", "which .bzl files a package loads"),
    ("config", "configurations"),
    ("executables", "which rules are executable"),
    ("labels", "which attribute an edge comes from"),
    ("loadfiles", "which .bzl files a package loads"),
    ("rbuildfiles", "which .bzl files a package loads"),
    ("visible", "the members of package groups"),
];

/// A word of a query, without its quotes.
#[derive(Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

/// An expression, whose value is a set of targets.
#[derive(Debug)]
pub enum Expression {
    /// A target pattern, or a file's path.
    Pattern(Word),
    /// The value of a `let`, counted from the outermost one.
    Variable(usize),
    Let {
        value: Box<Expression>,
        body: Box<Expression>,
    },
    /// Operators that are applied in turn to the empty set. A `set()` is a list of unions.
    Operations(Vec<(Operator, Expression)>),
    /// A call, with the place of the function's name.
    Call(Span, Box<Call>),
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Union,
    Intersect,
    Except,
}

/// A function with its arguments.
#[derive(Debug)]
pub enum Call {
    Deps {
        of: Expression,
        depth: Option<u32>,
    },
    /// `rdeps`, `allrdeps`, which has no universe, and `allpaths`, which has no depth.
    Rdeps {
        universe: Option<Expression>,
        of: Expression,
        depth: Option<u32>,
    },
    SomePath {
        from: Expression,
        to: Expression,
    },
    /// `kind`, `filter` and `attr`.
    Matching {
        property: Property,
        regex: Word,
        among: Expression,
    },
    Some {
        among: Expression,
        count: u32,
    },
    Tests(Expression),
    Siblings(Expression),
    SamePackageUsers(Expression),
}

/// What a regular expression is held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Kind,
    Label,
    Name,
    Size,
    Tags,
}

/// Parses a whole query.
pub fn parse(query: &str) -> Result<Expression, Mistake> {
    let mut parser = Parser {
        tokens: tokenize(query)?,
        position: 0,
        variables: Vec::new(),
        depth: 0,
    };
    let expression = parser.expression()?;
    if parser.peek().kind != TokenKind::End {
        return Err(parser.expected("an operator or the end"));
    }
    Ok(expression)
}

struct Parser<'q> {
    tokens: Vec<Token<'q>>,
    /// The index of the next token. It never passes the end.
    position: usize,
    /// The names that the `let`s around the next token bind, the outermost first.
    variables: Vec<String>,
    depth: usize,
}

impl<'q> Parser<'q> {
    fn peek(&self) -> &Token<'q> {
        &self.tokens[self.position]
    }

    /// Takes the next token if it is this keyword or sign, and returns whether it was.
    fn take(&mut self, symbol: &str) -> bool {
        let is_next = self.peek().kind == TokenKind::Symbol && self.peek().text == symbol;
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Result<(), Mistake> {
        if !self.take(symbol) {
            return Err(self.expected(&format!("`{symbol}`")));
        }
        Ok(())
    }

    /// The mistake that something else stands where `wanted` should.
    fn expected(&self, wanted: &str) -> Mistake {
        let token = self.peek();
        let message = match token.kind {
            TokenKind::End => format!("expected {wanted}, but the query ends"),
            _ => format!("expected {wanted}, but found `{}`", token.text),
        };
        Mistake::new(&token.span, message)
    }

    fn word(&mut self, wanted: &str) -> Result<Word, Mistake> {
        let Token { kind, text, span } = self.peek().clone();
        if kind != TokenKind::Word {
            return Err(self.expected(wanted));
        }
        self.position += 1;
        let text = text.to_owned();
        Ok(Word { text, span })
    }

    fn expression(&mut self) -> Result<Expression, Mistake> {
        if self.depth == MAX_DEPTH {
            let message = format!("this nests over {MAX_DEPTH} deep, which is tapsel's limit");
            return Err(Mistake::new(&self.peek().span, message));
        }
        self.depth += 1;
        let mut operations = vec![(Operator::Union, self.operand()?)];
        while let Some(operator) = self.operator() {
            operations.push((operator, self.operand()?));
        }
        self.depth -= 1;
        if operations.len() == 1 {
            return Ok(operations.remove(0).1);
        }
        Ok(Expression::Operations(operations))
    }

    fn operator(&mut self) -> Option<Operator> {
        if self.take("union") || self.take("+") {
            Some(Operator::Union)
        } else if self.take("intersect") || self.take("^") {
            Some(Operator::Intersect)
        } else if self.take("except") || self.take("-") {
            Some(Operator::Except)
        } else {
            None
        }
    }

    fn operand(&mut self) -> Result<Expression, Mistake> {
        if self.take("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        if self.take("let") {
            return self.binding();
        }
        if self.take("set") {
            return self.set();
        }
        let word = self.word("a pattern or a function")?;
        if !self.take("(") {
            return self.pattern_or_variable(word);
        }
        let call = self
            .call(&word)
            .map_err(|mistake| match usage(&word.text) {
                Some(usage) if mistake.hint.is_empty() => mistake.hint(format!("write {usage}")),
                _ => mistake,
            })?;
        Ok(Expression::Call(word.span, Box::new(call)))
    }

    /// Parses what follows `let`.
    fn binding(&mut self) -> Result<Expression, Mistake> {
        let name = self.word("a variable's name")?;
        if !is_identifier(&name.text) {
            let message = format!("`{}` cannot be a variable's name", name.text);
            return Err(Mistake::new(&name.span, message).hint("write let v = //a/... in deps($v)"));
        }
        self.expect("=")?;
        let value = Box::new(self.expression()?);
        self.expect("in")?;
        self.variables.push(name.text);
        let body = Box::new(self.expression()?);
        self.variables.pop();
        Ok(Expression::Let { value, body })
    }

    /// Parses what follows `set`.
    fn set(&mut self) -> Result<Expression, Mistake> {
        self.expect("(")?;
        let mut members = Vec::new();
        while !self.take(")") {
            let word = self.word("a pattern or `)`");
            let word = word.map_err(|mistake| mistake.hint("write set(//a:b //c:d)"))?;
            members.push((Operator::Union, self.pattern_or_variable(word)?));
        }
        Ok(Expression::Operations(members))
    }

    fn pattern_or_variable(&self, word: Word) -> Result<Expression, Mistake> {
        let name = match word.text.strip_prefix('$') {
            Some(name) if is_identifier(name) => name,
            _ => return Ok(Expression::Pattern(word)),
        };
        match self.variables.iter().rposition(|bound| bound == name) {
            Some(index) => Ok(Expression::Variable(index)),
            None => Err(Mistake::new(&word.span, format!("no `let` binds `{name}`"))),
        }
    }

    /// Parses a function's arguments and the bracket after them.
    fn call(&mut self, function: &Word) -> Result<Call, Mistake> {
        let call = match function.text.as_str() {
            "deps" => Call::Deps {
                of: self.expression()?,
                depth: self.optional_number()?,
            },
            "rdeps" => Call::Rdeps {
                universe: Some(self.expression()?),
                of: self.next_argument()?,
                depth: self.optional_number()?,
            },
            "allrdeps" => Call::Rdeps {
                universe: None,
                of: self.expression()?,
                depth: self.optional_number()?,
            },
            "allpaths" => Call::Rdeps {
                universe: Some(self.expression()?),
                of: self.next_argument()?,
                depth: None,
            },
            "somepath" => Call::SomePath {
                from: self.expression()?,
                to: self.next_argument()?,
            },
            "kind" => self.matching(Property::Kind)?,
            "filter" => self.matching(Property::Label)?,
            "attr" => {
                let property = attribute(&self.word("an attribute's name")?)?;
                self.expect(",")?;
                self.matching(property)?
            }
            "some" => Call::Some {
                among: self.expression()?,
                count: self.optional_number()?.unwrap_or(1),
            },
            "tests" => Call::Tests(self.expression()?),
            "siblings" => Call::Siblings(self.expression()?),
            "same_pkg_direct_rdeps" => Call::SamePackageUsers(self.expression()?),
            _ => return Err(unknown_function(function)),
        };
        self.expect(")")?;
        Ok(call)
    }

    fn matching(&mut self, property: Property) -> Result<Call, Mistake> {
        Ok(Call::Matching {
            property,
            regex: self.word("a regular expression")?,
            among: self.next_argument()?,
        })
    }

    fn next_argument(&mut self) -> Result<Expression, Mistake> {
        self.expect(",")?;
        self.expression()
    }

    fn optional_number(&mut self) -> Result<Option<u32>, Mistake> {
        if !self.take(",") {
            return Ok(None);
        }
        let Ok(number) = self.peek().text.parse() else {
            return Err(self.expected("a whole number"));
        };
        self.position += 1;
        Ok(Some(number))
    }
}

fn is_identifier(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_allowed)
}

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

fn usage(function: &str) -> Option<&'static str> {
    let mut usages = FUNCTIONS.into_iter();
    usages.find(|usage| name_in(usage) == function)
}

fn attribute(name: &Word) -> Result<Property, Mistake> {
    match name.text.as_str() {
        "name" => Ok(Property::Name),
        "size" => Ok(Property::Size),
        "tags" => Ok(Property::Tags),
        other => {
            let message = format!("tapsel does not keep the attribute `{other}`");
            let hint = "it keeps name, size and tags; ask `bazel query` about the others";
            Err(Mistake::new(&name.span, message).hint(hint))
        }
    }
}

fn unknown_function(Word { text, span }: &Word) -> Mistake {
    if let Some((_, lacking)) = UNANSWERED.iter().find(|(name, _)| name == text) {
        let message = format!("tapsel cannot answer `{text}`, since it does not keep {lacking}");
        return Mistake::new(span, message).hint("ask Bazel");
    }
    let names = FUNCTIONS.map(name_in).join(", ");
    Mistake::new(span, format!("there is no function `{text}`"))
        .hint(format!("the functions are {names}"))
}
