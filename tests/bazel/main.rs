//! Tests against real Bazel: `BAZEL_MAJOR=7 cargo test --test bazel -- --ignored`, and the same with 9.

mod actions;
mod analysis;
mod answers;
mod ask;
mod examples;
mod flags;
mod milestones;
mod native;
mod pinning;
mod platforms;
mod property;
mod running;
mod sync;
mod verify;
mod workspace;
