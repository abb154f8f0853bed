//! Splits an order among parallel jobs.
