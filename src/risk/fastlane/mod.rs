//! The three shortcuts of FastLane (Philip et al., 2019): safe changes, pairs and timeouts.
//!
//! Each is found on earlier builds, and kept only if it also holds on later ones.

mod pairs;
mod safe_changes;
mod split;
mod timeouts;

pub use pairs::Pair;
pub use safe_changes::SafeChanges;
pub use timeouts::Timeout;
