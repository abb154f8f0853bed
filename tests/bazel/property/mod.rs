//! The property test: in generated workspaces, tapsel misses no test that Bazel would rerun and no
//! target that stops passing analysis.
//!
//! A seed gives a workspace, the flags of a run, and a few changes. The truth is Bazel's action
//! graph under those flags, so it holds however tapsel narrows by configuration and platform.

mod answers;
pub mod chance;
mod drift;
mod edits;
mod flags;
mod platforms;
mod target;
pub mod trial;
mod world;
