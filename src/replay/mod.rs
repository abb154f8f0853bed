//! Measures what each way of selecting tests would have saved and missed on past changes.
//!
//! There are two kinds of input. For a repository, [`history`] collects which tests each commit
//! affects and how they came out, [`simulation`] runs several settings over that, and [`insights`]
//! describes it. For recorded builds, from [`csv_history`] or from the store ([`training`]),
//! [`trial`] plans each build before learning from it. Both kinds are scored by [`metrics`],
//! and [`advice`] names the best settings.
//! With no results at all, [`co_changes`] judges the order by a proxy, and [`fitting`] refits it.
//!
//! Nothing here selects or orders tests. Plans come from [`crate::plan::Planner`], and milestones
//! from [`crate::plan::milestone::Scheduler`], as in a live run. So a new policy goes in
//! [`crate::plan`]: once it is in [`crate::plan::Policy::ALL`], `--compare` takes it by name. To
//! compare it by default on a repository, also add it to `simulation/comparison.rs`.

pub mod advice;
pub mod co_changes;
pub mod csv_history;
pub mod decisions;
pub mod fitting;
pub mod history;
pub mod insights;
pub mod metrics;
pub mod simulation;
pub mod training;
pub mod trial;
