//! Parses a query, and shows its mistake if it has one.
//!
//! The parser needs nothing else of tapsel, so its files are compiled in here.

#![no_main]
#![allow(dead_code, reason = "nothing here evaluates a query")]

#[path = "../../../src/query/lexer.rs"]
mod lexer;
#[path = "../../../src/query/mistake.rs"]
mod mistake;
#[path = "../../../src/query/syntax.rs"]
mod syntax;

libfuzzer_sys::fuzz_target!(|query: &str| {
    match syntax::parse(query) {
        // Brackets around a query change nothing, unless they pass the bound on nesting.
        Ok(_) => {
            if let Err(mistake) = syntax::parse(&format!("({query})")) {
                assert!(mistake.message.contains("limit"), "{mistake:?}");
            }
        }
        Err(mistake) => {
            assert!(query.get(mistake.span.clone()).is_some(), "{mistake:?}");
            assert!(mistake.headline(query).len() < 2000, "{mistake:?}");
            mistake.excerpt(query);
        }
    }
});
