//! Tests against real Bazel: `BAZEL_MAJOR=7 cargo test --test bazel -- --ignored`, and the same with 9.

mod ask;
mod edits;
mod events;
mod examples;
mod milestones;
mod pinning;
mod property;
mod running;
mod verify;
mod workspace;
mod world;
