//! Results and changes as CSV.
