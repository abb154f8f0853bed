//! Selects and orders the Bazel tests that a change can affect, without running Bazel.
//!
//! [`selector::Project`] is the front door. A module imports only from those listed before it.

pub mod problem;

pub mod label;

pub mod pattern;

pub mod config;

pub mod git;

pub mod starlark;

pub mod results;

pub mod bazel;

pub mod loading;

pub mod graph;

pub mod impact;

pub mod risk;

pub mod schedule;

pub mod store;

pub mod selector;

pub mod replay;

pub mod report;

pub mod cli;
