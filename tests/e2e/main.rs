//! Runs the `tapsel` program on repositories that each test writes for itself.

mod models;
mod repo;
mod scenarios;
