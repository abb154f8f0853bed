//! Runs the `tapsel` program on repositories that each test writes for itself.

mod affected;
mod bad_input;
mod browser;
mod cache;
mod cache_files;
mod clones;
mod culprit;
mod detection;
mod events;
mod findings;
mod graph;
mod insights;
mod ledger;
mod limits;
mod milestones;
mod models;
mod recipes;
mod replay;
mod repo;
mod scenarios;
mod simulation;
mod store;
mod test_command;
mod walk;
mod why;
mod windows_files;
