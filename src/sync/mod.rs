//! Asks Bazel about one commit, and turns its answer into facts.
//!
//! [`sync`] runs the query that `verify` runs, and the same comparison tells which models Bazel
//! contradicts. The commit is then evaluated without those models, and each package is compared with
//! Bazel's. `loading::facts` lays the differences over later commits.

mod answer;
mod contradictions;
mod difference;
mod earlier;
mod evaluate;
mod external;
mod generalize;
mod left_out;
mod loads;
mod needs;
mod origins;
mod run;

pub use left_out::LeftOut;
pub use run::{Summary, is_up_to_date, sync};
