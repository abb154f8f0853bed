//! Tests against real Bazel: `BAZEL_MAJOR=7 cargo test --test bazel -- --ignored`, and the same with 9.

mod actions;
mod analysis;
mod ask;
#[allow(dead_code, reason = "the scenarios' own runner uses the rest")]
#[path = "../scenarios/case.rs"]
mod case;
mod examples;
mod flags;
mod milestones;
mod native;
mod oracle;
mod pinning;
mod pipeline;
mod platforms;
mod property;
mod query;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/repo.rs"]
mod repo;
mod running;
mod sync;
mod tree;
mod verify;
mod workspace;
