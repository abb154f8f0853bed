//! What loading a package gives, as plain data: its nodes, their edges, and the files that it read.
//!
//! `loading` fills these types and `graph` packs them into columns. Nothing here evaluates
//! anything, so the two sides can change without knowing of each other.

mod constraints;
mod contents;
mod coverage;
mod edge;
mod implicit;
mod input;
mod key;
mod node;
mod note;
mod rule_info;
mod string_table;
mod visibility;

pub use constraints::{
    ArchivedConstraintData, Choice, ChoiceBranch, ConstraintData, NodeConstraints,
};
pub use contents::{Package, Toolchain};
pub use coverage::Coverage;
pub use edge::{Branch, Configuration, Edge, EdgeUse};
pub use implicit::{ImplicitNode, PackageManager, Tests, ToolchainFamily};
pub use input::{Input, Question};
pub use key::{
    IMPLICIT_PACKAGE, NodeKey, NodeKeyBuf, REPOSITORY_KEY_PREFIX, package_of_name_start,
};
pub use node::{Node, NodeKind, Placeholder};
pub use note::{ExternalMacro, LoadFailure, UnsureNote};
pub use rule_info::{RuleInfo, TestSize};
pub use string_table::StringTable;
pub use visibility::Visibility;
