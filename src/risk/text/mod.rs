//! Compares tests with a change as text: by the words of their names, and by their identifiers.

mod identifiers;
mod similarity;
mod vocabulary;
mod words;

pub use identifiers::Identifiers;
pub use similarity::{ChangedWords, Similarity};
pub use vocabulary::Vocabulary;
pub use words::{TestName, has_test_marker, stem};
