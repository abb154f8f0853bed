//! Tests of features and of learning, and the made-up histories that other modules' tests share.

mod calibration;
mod features;
mod fixtures;
mod learning;

pub use fixtures::{build, learnt, made_up};
