//! Collects a package's nodes and edges while its BUILD file runs.
//!
//! `package.rs` keeps what has been declared so far, `mentions.rs` adds the edges for values that
//! are not known to be labels, and `finish.rs` sorts it all into a [`Package`](crate::package::Package).

mod amend;
mod finish;
mod mentions;
mod package;

pub use package::{PackageBuilder, Slot, UseId};
