//! Reads the lock files of Python: compiled requirements, and `uv.lock`.
//!
//! All versions of a package count as one, since a label names a package without its version.

use std::collections::BTreeSet;

use itertools::Itertools;
use toml::{Table, Value as Toml};

use crate::lockfile::packages::{LockedPackage, LockedPackages};
use crate::lockfile::references::words_without_comments;

/// The options that say where packages come from, and bring in none themselves.
const INDEX_OPTIONS: [&str; 8] = [
    "--index-url",
    "--extra-index-url",
    "--find-links",
    "--trusted-host",
    "--only-binary",
    "--no-binary",
    "--require-hashes",
    "-i",
];

/// The name of a package as its label has it. `Zope.Interface[test]>=6` gives `zope_interface`.
fn normalized_name(requirement: &str) -> String {
    let is_separator = |character: char| matches!(character, '-' | '_' | '.');
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || is_separator(character);
    let end = requirement.find(|character| !is_in_name(character));
    let name = &requirement[..end.unwrap_or(requirement.len())];
    let mut parts = name.split(is_separator).filter(|part| !part.is_empty());
    parts.join("_").to_lowercase()
}

fn add_package<'l>(lock: &'l mut LockedPackages, name: &str) -> &'l mut LockedPackage {
    let package = lock.package(name);
    package.targets = vec![name.to_owned()];
    package
}

/// Reads a requirements file. Only its comments say what needs what:
///
/// ```text
/// idna==3.7 \
///     --hash=sha256:82fe
///     # via
///     #   requests
/// ```
pub fn parse_requirements(text: &str) -> LockedPackages {
    let mut lock = LockedPackages::default();
    // The requirement that the lines so far belong to.
    let mut current: Option<String> = None;
    let mut is_in_via = false;
    // Each package, with one that needs it or with a file that asks for it.
    let mut via = Vec::<(String, String)>::new();
    for line in text.replace("\\\r\n", " ").replace("\\\n", " ").lines() {
        let words = words_without_comments(line, "#");
        if let Some(first) = words.first() {
            current = add_line(&mut lock, first, &words);
            is_in_via = false;
        }
        let Some((name, (_, comment))) = current.as_ref().zip(line.rsplit_once('#')) else {
            continue;
        };
        let users = match comment.trim().strip_prefix("via") {
            Some(rest) if rest.is_empty() || rest.starts_with(' ') => rest,
            _ if is_in_via => comment,
            _ => continue,
        };
        is_in_via = true;
        for user in users
            .split(',')
            .map(str::trim)
            .filter(|user| !user.is_empty())
        {
            via.push((name.clone(), normalized_name(user)));
        }
    }

    let explained: BTreeSet<&String> = via.iter().map(|(name, _)| name).collect();
    lock.lacks_needs |= lock.packages.keys().any(|name| !explained.contains(name));
    for (name, user) in via {
        if let Some(user) = lock.packages.get_mut(&user) {
            user.needs.insert(name);
        }
    }
    lock
}

/// Adds a line that is no comment. Returns the package's name if it is a requirement.
fn add_line(lock: &mut LockedPackages, first_word: &str, words: &[&str]) -> Option<String> {
    if first_word.starts_with(|character: char| character.is_ascii_alphanumeric()) {
        let name = normalized_name(first_word);
        add_package(lock, &name).add_to_digest(words);
        return Some(name);
    }
    lock.add_setting(words);
    // An included file or a local directory may need anything.
    let option = first_word.split('=').next().unwrap_or_default();
    lock.lacks_needs |= !INDEX_OPTIONS.contains(&option);
    None
}

pub fn parse_uv_lock(text: &str) -> Option<LockedPackages> {
    let mut file: Table = text.parse().ok()?;
    let mut lock = LockedPackages::default();
    for entry in file.remove("package")?.as_array()? {
        let package = add_package(&mut lock, &normalized_name(entry.get("name")?.as_str()?));
        package.add_to_digest(entry.to_string());
        let mut lists = Vec::from_iter(entry.get("dependencies"));
        for section in ["optional-dependencies", "dev-dependencies"] {
            if let Some(Toml::Table(groups)) = entry.get(section) {
                lists.extend(groups.values());
            }
        }
        for list in lists {
            for dependency in list.as_array()? {
                package
                    .needs
                    .insert(normalized_name(dependency.get("name")?.as_str()?));
            }
        }
    }
    lock.add_setting(file.to_string());
    Some(lock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn via_comments_are_read_in_each_of_their_layouts() {
        let layouts = [
            "Idna==3 \\\n  --hash=sha256:1\n  # via\n  #   -r in.txt\n  #   my.web\nmy-web[x]==1\n  # via -r in.txt\n",
            "idna==3\r\n  # via my-web\r\nmy_web==1\r\n  # via app (pyproject.toml)\r\n",
            "--index-url https://example.com\nidna==3  # via -r in.txt, my-web\nmy-web==1  # via -r in.txt\n",
        ];
        for text in layouts {
            let lock = parse_requirements(text);
            assert!(!lock.lacks_needs, "{text}");
            assert_eq!(
                Vec::from_iter(&lock.packages["my_web"].needs),
                ["idna"],
                "{text}"
            );
        }
    }

    #[test]
    fn a_package_without_via_or_an_included_file_leaves_needs_unknown() {
        assert!(parse_requirements("a==1\n  # via -r in.txt\nb==2\n").lacks_needs);
        assert!(parse_requirements("-r base.txt\na==1\n  # via -r in.txt\n").lacks_needs);
    }
}
