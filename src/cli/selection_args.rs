//! The arguments that say which change is meant, and which of its tests are wanted.

use std::mem::ManuallyDrop;

use super::context::{Context, Files};
use super::limit_args::LimitArgs;
use super::terminal::{self, Failure};
use crate::error::Error;
use crate::graph::Graph;
use crate::loading::Kind;
use crate::pattern::{Scope, TagFilter, TargetPattern};
use crate::plan::Plan;
use crate::project::{Analysis, Filter, PlanInputs, Project, check_tags};

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// REV (since its merge base with HEAD, with the work tree), A..B or A...B [default: the remote's default branch]
    revs: Option<String>,
    /// Keep only targets that match. Put `--` before a pattern that starts with `-`
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    selection: LimitArgs,
    #[command(flatten)]
    tags: Tags,
}

#[derive(clap::Args)]
pub struct Tags {
    /// Keep only targets with one of these tags, and none of those that start with `-`
    #[arg(
        long,
        value_delimiter = ',',
        allow_hyphen_values = true,
        alias = "test_tag_filters"
    )]
    tags: Vec<String>,
}

pub struct Answer {
    pub project: Project,
    pub analysis: ManuallyDrop<Analysis>,
    pub filter: Filter,
    pub outlook: ManuallyDrop<PlanInputs>,
    /// As the flags were given, even if the store could not be read.
    pub depends_on_history: bool,
}

impl SelectionArgs {
    /// `builds` says whether targets that are no tests are wanted too.
    pub fn answer(
        &self,
        context: &Context,
        more_patterns: &[String],
        builds: bool,
    ) -> Result<Answer, Failure> {
        let (revisions, patterns) = split_patterns(
            self.revs.as_deref(),
            &[&self.patterns[..], more_patterns].concat(),
        );
        let (patterns, flags) = split_bazel_flags(patterns)?;
        let unused =
            |flag| format!("`{flag}` is a flag for Bazel, and plays no part in the selection");
        terminal::warn(&flags.iter().map(unused).collect::<Vec<_>>());
        let mut project = context.project(revisions, &self.files)?;
        let filter = self.tags.filter(&patterns, &project, builds)?;
        project.scope = filter.scope.clone();
        let limits = self.selection.limits(&project.change_settings.config)?;
        let (analysis, outlook) = context.look_ahead(&project, limits)?;
        check_scope(&analysis.graph, &filter.scope)?;
        terminal::warn(&check_tags(&analysis.graph, &filter.tags)?);
        Ok(Answer {
            project,
            analysis,
            filter,
            outlook,
            depends_on_history: limits.depend_on_history(),
        })
    }
}

impl Tags {
    pub fn filter(
        &self,
        patterns: &[String],
        project: &Project,
        builds: bool,
    ) -> Result<Filter, Failure> {
        let scope = Scope::parse(patterns, &project.folder).map_err(Failure::Usage)?;
        Ok(Filter {
            scope,
            tags: TagFilter::new(self.tags.iter().map(String::as_str)),
            builds,
        })
    }
}

impl Answer {
    pub fn plan(&self) -> Result<Plan<'_>, Error> {
        self.outlook.plan(self.analysis.sorted_picks(&self.filter))
    }
}

/// The revisions may be left out, and then the first word is a pattern. No revision looks like one.
pub fn split_patterns<'a>(
    first: Option<&'a str>,
    rest: &[String],
) -> (Option<&'a str>, Vec<String>) {
    let is_pattern = |word: &&str| {
        word.starts_with(['/', ':', '-']) && !word.starts_with(":/")
            || *word == "..."
            || word.ends_with("/...")
    };
    let patterns = first
        .filter(is_pattern)
        .map(String::from)
        .into_iter()
        .chain(rest.iter().cloned());
    (first.filter(|word| !is_pattern(word)), patterns.collect())
}

/// Separates the words after `--` into target patterns and flags for Bazel. A flag comes with its value.
fn split_bazel_flags(words: Vec<String>) -> Result<(Vec<String>, Vec<String>), Failure> {
    let mut patterns = Vec::new();
    let mut flags = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(mut word) = words.next() {
        if word == "--" {
            continue;
        }
        // Bazel's short flags, such as `-c`, have one letter. Any other word with one `-` takes targets away.
        let is_short_flag =
            matches!(word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic());
        if !word.starts_with("--") && !is_short_flag {
            patterns.push(word);
            continue;
        }
        let may_take_value = !word.contains('=') && !word.starts_with("--no");
        let is_value = |next: &String| {
            let is_wildcard =
                next.contains("...") || next.ends_with(":all") || next.ends_with(":*");
            may_take_value && !next.starts_with('-') && !is_wildcard
        };
        if let Some(value) = words.next_if(is_value) {
            // Guessing either way could narrow the selection.
            if crate::label::looks_like_label(&value) {
                let error = Error::usage(format!(
                    "`{value}` may be a pattern, or the value of `{word}`"
                ))
                .hint("put patterns before the flags, and write a flag's value after `=`");
                return Err(Failure::Usage(error));
            }
            word = format!("{word} {value}");
        }
        flags.push(word);
    }
    Ok((patterns, flags))
}

/// A mistyped pattern must not pass for an empty selection.
pub fn check_scope(graph: &Graph, scope: &Scope) -> Result<(), Error> {
    for pattern in scope.included() {
        let is_match =
            |node| graph.kind(node) != Kind::Missing && pattern.matches(graph.label(node));
        let may_exist = matches!(pattern, TargetPattern::Target(label) if graph.wildcard(crate::label::package_of(label)).is_some());
        if !may_exist && !graph.nodes(&pattern.prefix()).any(is_match) {
            let hint = match pattern {
                TargetPattern::Target(label) => graph.suggest_target(label),
                _ => graph.suggest_folder(pattern.prefix().trim_end_matches(':')),
            };
            return Err(Error::request(format!("no target matches {pattern}")).hint(hint));
        }
    }
    Ok(())
}

/// An argument that names one target, from `folder` if it is relative.
pub fn one_label(text: &str, folder: &str) -> Result<String, Failure> {
    match TargetPattern::parse(text, folder).map_err(Failure::Usage)? {
        TargetPattern::Target(label) => Ok(label),
        TargetPattern::Package(package) => {
            Ok(package + text.rsplit(':').next().unwrap_or_default())
        }
        TargetPattern::Below(..) => Err(Failure::Usage(
            Error::request(format!("`{text}` is more than one target"))
                .hint("name one like //pkg:name"),
        )),
    }
}
