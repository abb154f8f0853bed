//! Turns the calls of a BUILD file into nodes and edges.
//!
//! A [`PackageState`] is the host of the thread that runs a BUILD file. Each call of a rule goes to
//! [`declare_target`], which runs the rule's callbacks, reads its attributes, and adds its node.

mod attributes;
mod callbacks;
mod constraints;
mod declare;
mod existing;
mod first_party;
mod helpers;
mod metadata;
mod mistakes;
mod state;
mod tags;

pub use attributes::AttributeReader;
pub use declare::{declare_target, describe_origin};
pub use existing::{existing_rules, may_read_existing_rules, start_recording_rules};
pub use first_party::{cargo_members, npm_packages, npm_peers, npm_target};
pub use helpers::attach_helpers_to_owners;
pub use metadata::{is_license_types, read_visibility};
pub use mistakes::{RULE_NOT_LOADED, has_left_bazel};
pub use state::{MacroInvocation, PackageState, UnsureCall};
