//! What one target platform makes of a graph, which itself belongs to none.
//!
//! A [`TargetPlatform`] tells which conditions hold. From that, [`Routes`] tells the search which
//! edges count, and [`incompatible_nodes`] which targets Bazel skips.

mod conditions;
mod constraints;
mod external;
mod incompatible;
mod routes;

pub use conditions::TargetPlatform;
pub use constraints::platform_label;
pub use incompatible::incompatible_nodes;
pub use routes::Routes;
