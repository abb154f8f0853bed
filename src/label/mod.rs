//! The vocabulary of labels and paths.
//!
//! Text that a user wrote is a [`WrittenLabel`]. Once the file that it stands in has given it a
//! meaning, it is a [`Label`], which has one spelling. Paths in a repository are [`RepoPath`]s.

mod canonical;
mod newtype;
mod path;
mod written;

pub use canonical::{Label, LabelBuf, PackageId, PackageIdBuf, RepoName, RepoNameBuf, WILDCARDS};
pub(crate) use newtype::{string_type, text_traits};
pub use path::{BUILD_FILES, RepoPath, RepoPathBuf};
pub use written::{WrittenLabel, fixed_start, is_path, looks_like_label, points_somewhere};
