//! Lists the features of a test, each with its group and its prior weight.

use std::ops::{Index, IndexMut};

/// One number for each [`Feature`]: the values of a test, or the weights of a model.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FeatureVector(pub [f32; Feature::COUNT]);

/// Features that measure much the same thing.
///
/// How a fit divides weight among correlated features means little, so they are explained together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureGroup {
    Graph,
    Relevance,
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

/// Declares [`Feature`] from lines of the form `Name: Group, prior weight;`.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident: $group:ident, $prior:literal;)*) => {
        /// One number that describes a test under a change.
        ///
        /// Most are logarithms, so that a weight is the power to which a rate or a count is raised
        /// in the test's odds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            pub const COUNT: usize = [$(Self::$name),*].len();
            pub const ALL: [Feature; Self::COUNT] = [$(Self::$name),*];

            /// The group in which it is explained.
            pub fn group(self) -> FeatureGroup {
                match self {
                    $(Self::$name => FeatureGroup::$group,)*
                }
            }

            /// Its weight before any fit, towards which every fit is drawn.
            pub fn prior(self) -> f32 {
                match self {
                    $(Self::$name => $prior,)*
                }
            }
        }
    };
}

features! {
    /// Zero at distance 1, and one less for each further edge.
    Nearness: Graph, 0.26;
    /// How many changed files reach the test.
    ReachedBy: Graph, 0.3;
    /// What its sources and the git log say, summed under weights that were fitted on public
    /// repositories. The prior takes that sum as it is, and results correct it.
    Relevance: Relevance, 1.0;
    /// One if the test has never run.
    New: Age, 0.5;
    /// One for a new test, a half after three runs, and towards zero after many.
    Youth: Age, 0.3;
    /// How often it has run.
    Runs: Age, 0.0;
    /// The days since it last ran.
    IdleDays: Idleness, 0.0;
    /// The builds since it last ran.
    IdleBuilds: Idleness, 0.1;
    /// Its duration, against the typical test's.
    Duration: Duration, 0.1;
    /// One if its newest result is a failure. The rest of this group is zero unless this is one.
    Failing: Failing, 0.3;
    /// How many times in a row it has failed.
    Streak: Failing, 0.2;
    /// The odds that a failure of it is followed by another, and not by a pass.
    Persistence: Failing, 0.2;
    /// How many tests failed with it. A wide failure is soon mended, so the prior is negative.
    Burst: Failing, -0.1;
    /// The days since the failing test last ran.
    FailingIdleDays: Failing, 0.0;
    /// Its failures in the last 20 runs.
    RecentFailures: Failures, 0.0;
    /// Its decayed failure rate, at the shortest half-life.
    Rate0: Failures, 0.15;
    /// The same at the second half-life.
    Rate1: Failures, 0.05;
    /// The same at the third half-life.
    Rate2: Failures, 0.05;
    /// The same at the longest half-life.
    Rate3: Failures, 0.1;
    /// How recent its last failure is, in runs.
    RunsRecency: Failures, 0.2;
    /// How recent its last failure is, in days.
    DaysRecency: Failures, 0.0;
    /// How often it went from passing to failing.
    BreakageRate: Failures, 0.1;
    /// Its share of past failures, against an average test's.
    FailureShare: Failures, 0.15;
    /// How often it flakes. Only `svm` and `trees` use it: under the default policy, flakes make a
    /// test's failures count for less instead.
    FlakeRate: Failures, 0.0;
    /// The decayed failure rate of its package.
    PackageRate: Package, 0.1;
    /// How often changes to one of the changed files broke it.
    WithFiles: Together, 0.5;
    /// How often changes in one of the changed files' directories broke it.
    WithDirectories: Together, 0.5;
    /// How much it failed on this author's latest changes.
    WithAuthor: Together, 0.3;
    /// The share of its label's words that are in any changed path.
    Path: Path, 0.8;
    /// The greatest share of its label's words that are in one changed path.
    ClosestPath: Path, 0.8;
    /// The share of its name's words that are in any changed file's name.
    Name: Name, 0.5;
    /// How much its name resembles the most similar name of a changed file.
    ClosestName: Name, 0.8;
    /// One if it is named after a changed file, as `http_test` is after `http.cc`.
    SameSubject: Name, 0.8;
}

impl FeatureGroup {
    /// The group in words, as `tapsel why` and `tapsel train` print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Graph => "distance, and how many changed files reach it",
            Self::Relevance => "how its sources relate to the change",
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

impl FeatureVector {
    /// The weighted mean of vectors, each given with its weight. The mean of none is zero.
    pub fn mean<'v>(vectors: impl IntoIterator<Item = (&'v FeatureVector, f32)>) -> Self {
        let mut sums = [0.0_f64; Feature::COUNT];
        let mut total_weight = f64::MIN_POSITIVE;
        for (vector, weight) in vectors {
            for (sum, value) in sums.iter_mut().zip(vector.0) {
                *sum += f64::from(weight * value);
            }
            total_weight += f64::from(weight);
        }
        Self(sums.map(|sum| (sum / total_weight) as f32))
    }

    /// This vector less another, feature by feature.
    pub fn minus(&self, other: &FeatureVector) -> Self {
        Self(Feature::ALL.map(|feature| self[feature] - other[feature]))
    }
}

impl Default for FeatureVector {
    fn default() -> Self {
        Self([0.0; Feature::COUNT])
    }
}

impl Index<Feature> for FeatureVector {
    type Output = f32;

    fn index(&self, feature: Feature) -> &f32 {
        &self.0[feature as usize]
    }
}

impl IndexMut<Feature> for FeatureVector {
    fn index_mut(&mut self, feature: Feature) -> &mut f32 {
        &mut self.0[feature as usize]
    }
}
