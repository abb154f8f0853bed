//! Puts the scenarios of `testdata/scenarios` to real Bazel.
//!
//! Bazel analyzes the two trees of a scenario, and so tells which tests the change reruns or
//! breaks. A scenario that does not expect one of them is wrong. tapsel itself is not run here.

mod change;
mod graph;
mod judge;
mod run;
mod server;
mod verdicts;
