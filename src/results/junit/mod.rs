//! Results from JUnit XML, and from folders laid out as `bazel-testlogs`.

mod lines;
mod records;
mod report;
mod suite;
mod testlogs;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use report::Report;
use testlogs::Test;
use verdict::Verdict;

use super::{Run, Sink, canonical_target};
use crate::error::{Context, Error, ErrorKind, Result};

/// What tests leave beside their reports. It may hold XML of any kind.
const OUTPUT_FOLDERS: [&str; 3] = ["test.outputs", "test.outputs_manifest", "test_attempts"];

/// Reads one XML file, or all in a folder. `run` is a template, to which each result's invocation is added.
///
/// A test of Bazel's gives one outcome, and any other report one for each suite. With `target`, there is one in all.
pub fn read(path: &Path, run: &Run, target: Option<&str>, sink: &mut Sink) -> Result<()> {
    let mut whole: Option<Verdict> = None;
    let mut labels = 0;
    each_verdict(path, target, &mut |name, verdict, is_label| {
        labels += usize::from(is_label);
        whole.get_or_insert_default().add(&verdict);
        if target.is_none() {
            verdict.send(&canonical_target(name), run, sink)
        } else {
            Ok(())
        }
    })?;
    match (whole, target) {
        (None, _) => Err(Error::input(format!(
            "{} holds no JUnit report with a test in it",
            path.display()
        ))
        .hint("name a JUnit XML file, a folder of them, or bazel-testlogs after `bazel test`")),
        (_, Some(target)) if labels > 1 => Err(Error::input(format!(
            "{} holds {labels} of Bazel's tests, not just {target}",
            path.display()
        ))
        .hint("name no target, and each test gets its own label")),
        (Some(whole), Some(target)) => whole.send(&canonical_target(target), run, sink),
        (Some(_), None) => Ok(()),
    }
}

/// `visit` also learns whether the name is the label of a test that Bazel ran.
fn each_verdict(
    path: &Path,
    target: Option<&str>,
    visit: &mut dyn FnMut(&str, Verdict, bool) -> Result<()>,
) -> Result<()> {
    let is_folder = fs::metadata(path)
        .context(
            ErrorKind::Input,
            format_args!("cannot read {}", path.display()),
        )?
        .is_dir();
    let mut files = if is_folder {
        Vec::new()
    } else {
        vec![path.to_owned()]
    };
    if is_folder {
        find_xml(path, &mut files)?;
    }
    let mut by_test = BTreeMap::<Option<PathBuf>, Vec<PathBuf>>::new();
    files.into_iter().for_each(|file| {
        by_test
            .entry(Test::folder_of(&file))
            .or_default()
            .push(file)
    });
    for (folder, files) in by_test {
        let test = folder
            .map(|folder| Test::read(&folder, is_folder.then_some(path), target))
            .transpose()?
            .flatten();
        if let Some(Test { label, verdict }) = test {
            visit(&label, verdict, true)?;
            continue;
        }
        for file in files {
            match Report::read(&file)? {
                Some(report) => by_name(report)
                    .into_iter()
                    .try_for_each(|(name, it)| visit(&name, it, false))?,
                None if is_folder => {}
                None => return Err(report::not_junit(&file)),
            }
        }
    }
    Ok(())
}

/// Some tools write one suite in several pieces.
fn by_name(report: Report) -> IndexMap<String, Verdict> {
    let mut verdicts = IndexMap::<String, Verdict>::new();
    for (name, verdict) in report.suites {
        verdicts.entry(name).or_default().add(&verdict);
    }
    verdicts
}

/// Sorted, and without the folders behind links, which may lead anywhere.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.context(
        ErrorKind::Input,
        format_args!("cannot read {}", folder.display()),
    )?;
    paths.retain(|path| !path.is_symlink() || path.is_file());
    paths.sort();
    Ok(paths)
}

fn find_xml(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for path in entries(folder)? {
        if path.is_dir() && !OUTPUT_FOLDERS.iter().any(|name| path.ends_with(name)) {
            find_xml(&path, files)?;
        } else if path.is_file()
            && path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
        {
            files.push(path);
        }
    }
    Ok(())
}
