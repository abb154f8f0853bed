//! Compares the names of tests and files by the words that they share.

mod similarity;
mod vocabulary;
mod words;

pub use similarity::{ChangedWords, Similarity};
pub use vocabulary::Vocabulary;
pub use words::TestName;
