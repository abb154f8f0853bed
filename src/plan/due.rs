//! The name by which replay knows the pace of cuts.

pub use super::milestone::Pace;
