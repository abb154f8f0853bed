//! FastLane's three shortcuts. Each is found on earlier builds, and kept only if it also holds on later ones.

mod pairs;
mod safe_changes;
mod timeouts;
mod traces;

pub use pairs::Pair;
pub use safe_changes::SafeChanges;
pub use timeouts::Timeout;
pub use traces::Traces;

/// The share of a record, at its end, on which a shortcut is checked and not found.
const VALIDATION: f64 = 0.3;

/// The earlier and the later part of a record.
fn periods<T>(record: &[T]) -> (&[T], &[T]) {
    record.split_at(record.len() - (record.len() as f64 * VALIDATION) as usize)
}
