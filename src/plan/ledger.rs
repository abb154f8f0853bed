//! The names by which replay knows the ledger.

pub use super::milestone::{MaxWait as Patience, Position};
