//! What the two reports of `tapsel replay` share, since each compares ways of selecting tests.
//!
//! `best` words the advice and draws it. `order` makes the table of how early failures come.

mod best;
mod order;

pub use best::{best_remark, choices, setting_name, tradeoff_chart, why_none};
pub use order::{Order, first_failure_times, order_section};
