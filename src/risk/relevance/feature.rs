//! Lists the features that relevance is made of.

use std::ops::{Index, IndexMut};

/// One way in which a test can be related to a change. Each is zero where nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelevanceFeature {
    /// The chance that a random walk from the change reaches the test.
    Walk,
    /// How much the name of one of its sources resembles that of a changed file.
    SourceName,
    /// How near one of its sources is to a changed file, in the tree of directories.
    Directory,
    /// How often recent commits to the changed files also edited one of its sources.
    CoChange,
    /// How many of the identifiers in and around the edited lines its sources use, where a rare
    /// identifier counts for more.
    Identifiers,
    /// How many of those identifiers it has nearly to itself, against the test that has the most.
    ExclusiveIdentifiers,
}

/// One number for each [`RelevanceFeature`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RelevanceFeatures(pub [f32; RelevanceFeature::COUNT]);

impl RelevanceFeature {
    pub const COUNT: usize = 6;
    pub const ALL: [Self; Self::COUNT] = [
        Self::Walk,
        Self::SourceName,
        Self::Directory,
        Self::CoChange,
        Self::Identifiers,
        Self::ExclusiveIdentifiers,
    ];

    /// The feature's key in a file of weights.
    pub fn name(self) -> &'static str {
        match self {
            Self::Walk => "walk",
            Self::SourceName => "source_name",
            Self::Directory => "directory",
            Self::CoChange => "co_change",
            Self::Identifiers => "identifiers",
            Self::ExclusiveIdentifiers => "exclusive_identifiers",
        }
    }
}

impl Index<RelevanceFeature> for RelevanceFeatures {
    type Output = f32;

    fn index(&self, feature: RelevanceFeature) -> &f32 {
        &self.0[feature as usize]
    }
}

impl IndexMut<RelevanceFeature> for RelevanceFeatures {
    fn index_mut(&mut self, feature: RelevanceFeature) -> &mut f32 {
        &mut self.0[feature as usize]
    }
}
