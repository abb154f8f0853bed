//! Splits a record by time, into a part to find a shortcut on and a part to check it on.

/// The share of a record, at its end, that is held out for validation.
const VALIDATION_SHARE: f64 = 0.3;

/// The earlier and the later part of a record.
pub struct Split<'r, T> {
    pub training: &'r [T],
    pub validation: &'r [T],
}

impl<'r, T> Split<'r, T> {
    /// Splits a record that is in the order of time.
    pub fn new(record: &'r [T]) -> Self {
        let held_out = (record.len() as f64 * VALIDATION_SHARE) as usize;
        let (training, validation) = record.split_at(record.len() - held_out);
        Self {
            training,
            validation,
        }
    }
}
