//! Chooses targets by their tags.
//!
//! Bazel writes such a filter the same way in `--test_tag_filters` and in the `tags` of a
//! `test_suite`. The two differ in whether one wanted tag is enough.

/// Tags that are wanted, and tags that are avoided. The default passes every target.
#[derive(Clone, Debug, Default)]
pub struct TagFilter {
    wanted: Vec<String>,
    avoided: Vec<String>,
}

impl TagFilter {
    /// Reads tags such as `smoke` or `+smoke`, which are wanted, and `-flaky`, which is avoided.
    pub fn new<'t>(tags: impl IntoIterator<Item = &'t str>) -> Self {
        let mut filter = Self::default();
        for tag in tags {
            let tag = tag.trim();
            if let Some(avoided) = tag.strip_prefix('-') {
                filter.avoided.push(avoided.into());
            } else if !tag.is_empty() {
                let wanted = tag.strip_prefix('+').unwrap_or(tag);
                filter.wanted.push(wanted.into());
            }
        }
        filter
    }

    /// The filter as the user writes it: each term is `TAG` or `-TAG`.
    pub fn terms(&self) -> Vec<String> {
        let avoided = self.avoided.iter().map(|tag| format!("-{tag}"));
        self.wanted.iter().cloned().chain(avoided).collect()
    }

    pub fn wanted(&self) -> &[String] {
        &self.wanted
    }

    pub fn avoided(&self) -> &[String] {
        &self.avoided
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.avoided.is_empty()
    }

    /// Whether a target passes as under `--test_tag_filters`, where one wanted tag is enough.
    pub fn passes_any(&self, has_tag: impl Fn(&str) -> bool) -> bool {
        let is_wanted = self.wanted.is_empty() || self.wanted.iter().any(|tag| has_tag(tag));
        is_wanted && !self.avoided.iter().any(|tag| has_tag(tag))
    }

    /// Whether a test passes as in a `test_suite`, where every wanted tag is needed.
    pub fn passes_all(&self, has_tag: impl Fn(&str) -> bool) -> bool {
        let is_wanted = self.wanted.iter().all(|tag| has_tag(tag));
        is_wanted && !self.avoided.iter().any(|tag| has_tag(tag))
    }
}
