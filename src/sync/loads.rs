//! Asks Bazel what the packages with a `BUILD.bazel` file load.
//!
//! A query lists the `.bzl` files of a package only if its file is named `BUILD`. For the others it
//! can list those of many packages together. So each package is taken to load all that its group
//! does, and a group holds those that load from the same external repositories.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::evaluate::Evaluated;
use crate::bazel::{Attributes, Expression, Targets};
use crate::error::Result;
use crate::label::{Label, RepoPath};
use crate::package::Package;
use crate::repos::RepoTable;
use crate::verify::BazelCheckout;

/// Each group costs a query. The smallest are merged to stay within this.
const MAX_GROUPS: usize = 16;

/// Fills in the loads that an answer lacks. A package for which that fails counts as not loaded.
pub fn add_missing_loads(
    answer: &mut Targets,
    checkout: &BazelCheckout,
    evaluated: &Evaluated,
    repos: &RepoTable,
) -> Result<()> {
    for group in groups(answer, evaluated) {
        let build_files = group
            .iter()
            .map(|package| format!("{}BUILD.bazel", package.id));
        let loaded = checkout.query(&Expression::loaded_files(build_files), Attributes::Few)?;
        // A file that tapsel sees one of them load is no load of the others.
        let inputs = group.iter().flat_map(|package| package.inputs.iter());
        let seen = inputs.filter(|input| input.is_yes());
        let seen: BTreeSet<&RepoPath> = seen.map(|input| &*input.path).collect();
        let mut files = Vec::from_iter(loaded.by_label.into_keys());
        files.retain(|file| {
            let path = repos.path_of(Label::new(file));
            path.is_none_or(|path| !seen.contains(&*path))
        });
        for package in group {
            if loaded.errors.is_empty() {
                answer
                    .packages
                    .insert(package.id.to_string(), files.clone());
            } else {
                answer.packages.remove(package.id.as_str());
            }
        }
    }
    Ok(())
}

fn groups<'e>(answer: &Targets, evaluated: &'e Evaluated) -> Vec<Vec<&'e Package>> {
    let by_repos = evaluated
        .packages
        .iter()
        .filter(|package| answer.without_loads.contains(package.id.as_str()))
        .into_group_map_by(|package| &evaluated.evaluations[&package.id].loaded_repos);
    let sorted = by_repos
        .into_iter()
        .sorted_by_key(|(repos, packages)| (Reverse(packages.len()), *repos));
    let mut groups = Vec::from_iter(sorted.map(|(_, packages)| packages));
    if groups.len() > MAX_GROUPS {
        let smallest = groups.split_off(MAX_GROUPS - 1);
        groups.push(smallest.concat());
    }
    groups
}
