//! Splits an order into successive invocations.
