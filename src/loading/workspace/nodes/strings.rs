//! Follows the strings in an implicit node's definition to the targets and files they may name.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};

use super::editor::NodeEditor;
use super::files::files_below;
use super::labels::Audience;
use crate::error::Error;
use crate::label::{self, Label, RepoPath, RepoPathBuf, WILDCARDS, WrittenLabel};
use crate::loading::context::LabelContext;
use crate::package::ImplicitNode;
use crate::pattern::Glob;
use crate::starlark::{Fragment, Provenance, budget};

/// Finds the label of a target that `bind()` declares in a WORKSPACE file.
static BOUND_LABEL: LazyLock<Finder> = LazyLock::new(|| Finder::new("//external:"));

/// What may come before the `@` of a label inside other text. An e-mail address has none of these.
const BEFORE_LABEL: &[u8] = b"\"' |,#";
/// What ends a label inside other text.
const AFTER_LABEL: &[u8] = b"\"'\\)|,# \t\r\n";

impl NodeEditor<'_, '_> {
    /// Adds a value's digest to the node, and follows each string that went into the value.
    pub fn add_value(&mut self, value: &Provenance, context: &LabelContext) {
        self.add_digest(value.digest);
        for fragment in value.fragments() {
            match fragment {
                Fragment::Text(text) => self.follow_string(&text, context),
                Fragment::Start(start) | Fragment::Prefix(start)
                    if label::points_somewhere(&start) =>
                {
                    self.use_targets_like(&start, context);
                }
                Fragment::Start(_) | Fragment::Prefix(_) | Fragment::Symbol { .. } => {}
            }
        }
        self.depend_on_symbols(value, context);
    }

    /// Follows a string whose use is unknown. It may be a label, a pattern, the path of a file, a
    /// template for one of those, or the text of a BUILD file.
    ///
    /// It is tried as a label, and then as a template for files. What remains is searched for
    /// labels inside it, unless it is one word that starts with `//`: a template for targets.
    pub fn follow_string(&mut self, text: &str, context: &LabelContext) {
        if let Some(path) = path_in_option(text) {
            self.add_file(&self.root().join(&path));
        }
        if let Some(written) = WrittenLabel::parse(text) {
            // Bazel allows these characters in a label, but they are a sign of code or a template.
            let is_literal = !text.contains(['"', '(', '{', '%']);
            if is_literal && self.follow_written_label(text, written, context) {
                return;
            }
            if self.add_files_like(text, context) {
                return;
            }
        }
        if !text.starts_with("//") || text.contains(char::is_whitespace) {
            self.follow_embedded_labels(text.as_bytes());
        } else if label::points_somewhere(label::fixed_start(text)) {
            // A template for targets, such as `//toolchains/{}:all`.
            self.use_targets_like(text, context);
        }
    }

    /// Follows a string that parses as a label. Returns `false` if it is more likely prose.
    fn follow_written_label(
        &mut self,
        text: &str,
        written: WrittenLabel,
        context: &LabelContext,
    ) -> bool {
        let is_wildcard = WILDCARDS.contains(&written.name) || written.name == "...";
        if is_wildcard && written.package.is_some() {
            self.use_targets_like(text, context);
        } else if label::looks_like_label(text) {
            let label = context.canonical(written);
            self.follow_label(&label, Audience::Main);
            // A label that names its repository may be meant for the BUILD files of another one,
            // as in `crate.annotation(data = ["@@//conf:a.txt"])`.
            if written.repository.is_some() && !self.is_lock_file(&label) {
                self.use_file_as_target(&label);
            }
        } else if text == "." || text.contains(' ') {
            return false;
        } else if let Some(path) = self.repos().path_of(&context.canonical(written)) {
            // A bare name, as in `lock = "deps.json"`, counts only if it is that of a file.
            self.add_file(&path);
        }
        true
    }

    /// Adds the files that a template such as `//deps/{}:BUILD.in` may name. Returns whether there
    /// are any.
    fn add_files_like(&mut self, template: &str, context: &LabelContext) -> bool {
        if !label::points_somewhere(template) {
            return false;
        }
        let Some(path) = context.path_of_text(template) else {
            return false;
        };
        let pattern = template_to_glob(&path);
        let fixed_start = pattern.split('*').next().unwrap_or_default();
        let directory = RepoPath::new(fixed_start).parent();
        // The whole tree is too much to search, and a name with no dot is probably a rule's.
        if directory.is_root() || !RepoPath::new(&pattern).file_name().contains('.') {
            return false;
        }
        let Some(entry) = self.look_up(directory) else {
            return false;
        };
        let mut has_match = false;
        for (path, _) in files_below(self.reader(), directory, entry) {
            if Glob::new(&pattern).matches(&path) && self.add_file(&path) {
                has_match = true;
            }
        }
        has_match
    }

    /// Follows the labels inside text that may end up in an external repository, such as a patch
    /// or a `build_file_content`. Only a label that names a repository or a `bind()` leads out of
    /// that repository, so no other is looked for.
    pub(super) fn follow_embedded_labels(&mut self, text: &[u8]) {
        if BOUND_LABEL.find(text).is_some() {
            self.use_targets_of(&ImplicitNode::WorkspaceRepositories);
        }
        for start in memchr::memchr_iter(b'@', text) {
            let before = text[..start].last();
            if before.is_some_and(|byte| !BEFORE_LABEL.contains(byte)) {
                continue;
            }
            let rest = &text[start..];
            let word = &rest[..rest.find_byteset(AFTER_LABEL).unwrap_or(rest.len())];
            // `"@zlib"` is a label, while a bare `@param` in a comment is not.
            if matches!(before, Some(b'"' | b'\'')) || word.contains_str("//") {
                self.follow_embedded_word(&word.to_str_lossy());
            }
        }
    }

    /// Follows a word that starts with `@`, and is a label or a template for one.
    fn follow_embedded_word(&mut self, word: &str) {
        let context = self.main_context();
        match context.resolve(word) {
            Ok(label) if !word.contains(['{', '%']) => self.follow_external_use(&label),
            _ if label::points_somewhere(label::fixed_start(word)) => {
                self.use_targets_like(word, &context);
            }
            _ => {}
        }
    }

    /// Follows a label in an external repository's files, unless a chain of such files is too long.
    fn follow_external_use(&mut self, label: &Label) {
        let followed = budget::nested(|| {
            self.follow_label(label, Audience::External);
            Ok(())
        });
        if let Err(error) = followed {
            let error = Error::workspace(format!("{label}: {error}"));
            self.reader().note_failure(error);
        }
    }
}

/// The path in an option for a tool, such as `--constraint=py/limits.txt`.
fn path_in_option(text: &str) -> Option<RepoPathBuf> {
    let (_option, value) = text.strip_prefix("--")?.split_once(['=', ' '])?;
    RepoPath::ROOT.resolve(value)
}

/// Replaces each placeholder of a template, such as `%s` or `{name}`, by `*`.
fn template_to_glob(template: &str) -> String {
    let mut pattern = String::new();
    for piece in template.replace("%s", "{}").split('{') {
        match piece.split_once('}') {
            Some((_placeholder, rest)) => {
                pattern.push('*');
                pattern.push_str(rest);
            }
            None => pattern.push_str(piece),
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_placeholder_becomes_a_star() {
        assert_eq!(template_to_glob("deps/{name}/%s.BUILD"), "deps/*/*.BUILD");
    }
}
