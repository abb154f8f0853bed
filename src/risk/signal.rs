//! The signals that tell one test from another, with the weight that each has before any fit.

use std::ops::{Index, IndexMut};

/// Most are logarithms, so that a weight is the power to which a rate or a count is raised.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub struct Features(pub [f32; Feature::COUNT]);

/// Signals that overlap share their weight in ways that mean little, so they are explained together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureGroup {
    Graph,
    Age,
    Idleness,
    Duration,
    Failing,
    Failures,
    Package,
    Together,
    Path,
    Name,
}

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident: $theme:ident, $prior:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            pub const COUNT: usize = [$($prior),*].len();
            /// Each with its theme and its first weight.
            pub const ALL: [(Feature, FeatureGroup, f32); Self::COUNT] = [$((Self::$name, FeatureGroup::$theme, $prior)),*];
        }
    };
}

signals! {
    /// Zero at distance 1, and one less for each further edge. Its first weight is that of the history-free order.
    Nearness: Graph, 0.26;
    ReachedBy: Graph, 0.3;
    New: Age, 0.5;
    /// One for a new test, and a half after three runs.
    Youth: Age, 0.3;
    Runs: Age, 0.0;
    IdleDays: Idleness, 0.0;
    IdleBuilds: Idleness, 0.1;
    /// Against the typical test's.
    Duration: Duration, 0.1;
    Failing: Failing, 0.3;
    Streak: Failing, 0.2;
    /// For a failing test: how long its failures tend to last, how many failed with it, and how long ago it ran.
    Persistence: Failing, 0.2;
    Burst: Failing, -0.1;
    FailingIdleDays: Failing, 0.0;
    /// In the last 20 runs.
    RecentFailures: Failures, 0.0;
    /// One for each half-life.
    Rate0: Failures, 0.15;
    Rate1: Failures, 0.05;
    Rate2: Failures, 0.05;
    Rate3: Failures, 0.1;
    /// How close its last failure is, in runs and in days.
    RunsRecency: Failures, 0.2;
    DaysRecency: Failures, 0.0;
    BreakageRate: Failures, 0.1;
    /// Its part in past failures, against an average test's.
    Blame: Failures, 0.15;
    /// The default policy gives it no weight: flakes make a test's failures count for less instead.
    FlakeRate: Failures, 0.0;
    PackageRate: Package, 0.1;
    WithFiles: Together, 0.5;
    WithFolders: Together, 0.5;
    WithAuthor: Together, 0.3;
    Path: Path, 0.8;
    ClosestPath: Path, 0.8;
    Name: Name, 0.5;
    ClosestName: Name, 0.8;
    SameSubject: Name, 0.8;
}

impl FeatureGroup {
    pub fn name(self) -> &'static str {
        match self {
            Self::Graph => "distance, and how many changed files reach it",
            Self::Age => "how new it is",
            Self::Idleness => "time since it last ran",
            Self::Duration => "how often tests of its length fail",
            Self::Failing => "whether it is failing now",
            Self::Failures => "its past failures",
            Self::Package => "failures in its package",
            Self::Together => "past failures with these files or this author",
            Self::Path => "how its path resembles the changed paths",
            Self::Name => "how its name resembles the changed files'",
        }
    }
}

impl Index<Feature> for Features {
    type Output = f32;

    fn index(&self, signal: Feature) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Feature> for Features {
    fn index_mut(&mut self, signal: Feature) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}
