//! What filters and reports need to know of a rule: its class, size, tags and visibility.

use std::hash::Hash;

use rkyv::{Archive, Deserialize, Serialize};

use super::visibility::Visibility;
use crate::bazelrc::ValueType;
use crate::pattern::TagFilter;

/// A rule's class, size, tags and visibility. A node that is no rule has the empty default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct RuleInfo {
    /// The rule's class, such as `cc_test`.
    pub class: String,
    /// The size of a test.
    pub size: Option<TestSize>,
    /// The tags that are known, in the order in which they are written.
    pub tags: Vec<String>,
    /// Whether it may have other tags too.
    pub has_unknown_tags: bool,
    /// Whether it is surely configured for the platform that its user asks for. A rule with a
    /// transition of its own is not, and neither is one that tapsel cannot see.
    pub keeps_platform: bool,
    /// Who may use it. A visibility that cannot be compared is private here, and is a part of the
    /// node's digest.
    pub visibility: Visibility,
    /// Whether its code, or that of its aspects, may read a target's `tags` or `visibility`.
    pub reads_metadata: bool,
    /// The values that it takes, if it is a build setting that a flag can set.
    pub flag_type: Option<ValueType>,
    /// Whether a helper or an output that a model leaves out may be made from it: a model declares
    /// it, or a model's macro is given its name. A file can have this too.
    pub may_feed_helpers: bool,
}

/// The `size` attribute of a test.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum TestSize {
    Small,
    Medium,
    Large,
    Enormous,
}

impl RuleInfo {
    /// The information of a node that is no rule.
    pub const NONE: &RuleInfo = &RuleInfo {
        class: String::new(),
        size: None,
        tags: Vec::new(),
        has_unknown_tags: false,
        keeps_platform: false,
        visibility: Visibility::PRIVATE,
        reads_metadata: false,
        flag_type: None,
        may_feed_helpers: false,
    };

    /// All that belongs to the rule's definition. What may feed helpers depends on other rules.
    pub fn definition(&self) -> impl PartialEq + Hash + '_ {
        let Self {
            class,
            size,
            tags,
            has_unknown_tags,
            keeps_platform,
            visibility,
            reads_metadata,
            flag_type,
            may_feed_helpers: _,
        } = self;
        let traits = (has_unknown_tags, keeps_platform, reads_metadata);
        (class, size, tags, visibility, flag_type, traits)
    }

    /// Whether the rule surely has this tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// Whether a filter takes the rule to have this tag. To filters, a test's size is a tag too.
    pub fn has_tag_or_size(&self, tag: &str) -> bool {
        self.has_tag(tag) || self.size.is_some_and(|size| size.name() == tag)
    }

    /// The filter that a `test_suite` with these tags applies to its tests.
    pub fn suite_filter(&self) -> TagFilter {
        let tags = self.tags.iter().map(String::as_str);
        TagFilter::new(tags.filter(|tag| *tag != "manual"))
    }

    /// Whether a suite with this filter may hold this test.
    pub fn passes_suite_filter(&self, filter: &TagFilter) -> bool {
        self.has_unknown_tags || filter.passes_all(|tag| self.has_tag_or_size(tag))
    }
}

impl TestSize {
    pub const ALL: [Self; 4] = [Self::Small, Self::Medium, Self::Large, Self::Enormous];

    /// The size as a BUILD file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Medium => "medium",
            Self::Large => "large",
            Self::Enormous => "enormous",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|size| size.name() == name)
    }
}
