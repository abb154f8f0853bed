//! Reads the lock files that pin packages and do not say what each needs: `go.mod` with `go.sum`,
//! and bare requirements. A sync finds the needs, by the names of the packages' repositories.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::locks::LockFormat;
use super::references::words_without_comments;
use crate::label::RepoPath;
use crate::starlark::Digest;

/// A kind of lock file that leaves out needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PinFormat {
    Go,
    Requirements,
}

/// What some lock files pin.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pins {
    /// A hash of all that the files say of each package.
    packages: BTreeMap<String, u64>,
    /// A hash of all else in them.
    settings: u64,
}

impl Pins {
    /// Adds what the file at `path` pins.
    pub fn add_file(&mut self, format: PinFormat, path: &RepoPath, bytes: &[u8]) {
        let text = bytes.to_str_lossy();
        match format {
            PinFormat::Go if path.file_name() == "go.sum" => self.add_go_sum(&text),
            PinFormat::Go => self.add_go_mod(&text),
            PinFormat::Requirements => {
                let Some(lock) = LockFormat::Requirements.parse(bytes, path) else {
                    return self.add_setting(bytes);
                };
                self.add_setting(lock.settings);
                for (name, package) in &lock.packages {
                    self.pin(name, (path, package.digest));
                }
            }
        }
    }

    fn add_go_mod(&mut self, text: &str) {
        let mut is_in_require = false;
        for line in text.lines() {
            match words_without_comments(line, "//")[..] {
                [] => {}
                ["require", "("] => is_in_require = true,
                [")"] if is_in_require => is_in_require = false,
                ["require", module, version] => self.pin(module, version),
                [module, version] if is_in_require => self.pin(module, version),
                ref words => self.add_setting(words),
            }
        }
    }

    fn add_go_sum(&mut self, text: &str) {
        for line in text.lines() {
            match Vec::from_iter(line.split_whitespace())[..] {
                [] => {}
                // Only resolution reads these, and its outcome is in `go.mod`.
                [_, version, _] if version.ends_with("/go.mod") => {}
                [module, version, sum] => self.pin(module, (version, sum)),
                ref words => self.add_setting(words),
            }
        }
    }

    fn pin(&mut self, package: &str, pin: impl std::hash::Hash) {
        let digest = self.packages.entry(package.trim_matches('"').into());
        let digest = digest.or_default();
        *digest = Digest::of((*digest, pin));
    }

    fn add_setting(&mut self, setting: impl std::hash::Hash) {
        self.settings = Digest::of((self.settings, setting));
    }

    /// The packages that may differ in `other`. Returns `None` if any may.
    pub fn moved_in(&self, other: &Pins, format: PinFormat) -> Option<BTreeSet<String>> {
        if self.settings != other.settings {
            return None;
        }
        let mut moved = BTreeSet::from_iter(super::packages::differing_keys(
            &self.packages,
            &other.packages,
        ));
        for package in moved.clone() {
            if self.packages.contains_key(&package) && other.packages.contains_key(&package) {
                continue;
            }
            match format {
                // A wheel gets those of its needs that the lock file has.
                PinFormat::Requirements => return None,
                // A module takes its directory's imports from any module around it.
                PinFormat::Go => {
                    let outer = RepoPath::new(&package).ancestors();
                    moved.extend(outer.map(|path| path.to_string()));
                }
            }
        }
        Some(moved)
    }
}

impl PinFormat {
    /// Whether a repository may hold a package, by the name that its extension gives it.
    pub fn may_hold(self, repo: &str, package: &str) -> bool {
        match self {
            // `github.com/a/b` is in `com_github_a_b`.
            Self::Go => {
                let (host, path) = package.split_once('/').unwrap_or((package, ""));
                let parts = host.rsplit('.').chain(path.split_terminator('/'));
                let name = Vec::from_iter(parts).join("_").to_lowercase();
                repo == name.replace(|letter: char| !letter.is_alphanumeric(), "_")
            }
            // `six` is in `pypi_311_six`, or in `pypi_311_six_py3_none_any_8abb2f1d`.
            Self::Requirements => format!("{repo}_").contains(&format!("_{package}_")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(format: PinFormat, old: &str, new: &str) -> Option<Vec<String>> {
        let [old, new] = [old, new].map(|text| {
            let mut pins = Pins::default();
            pins.add_file(format, RepoPath::new("pins"), text.as_bytes());
            pins
        });
        old.moved_in(&new, format).map(Vec::from_iter)
    }

    #[test]
    fn only_a_requirement_of_go_mod_moves_one_module() {
        let old = "go 1.24\nrequire (\n\tx.io/a v1.0.0\n\tx.io/b v1.0.0 // indirect\n)\n";
        let change = |from: &str, to: &str| moved(PinFormat::Go, old, &old.replace(from, to));
        assert_eq!(change("a v1.0.0", "a v1.1.0").unwrap(), ["x.io/a"]);
        assert_eq!(change(" // indirect", "").unwrap(), [""; 0]);
        let split = change(")", ")\nrequire x.io/a/sub v1.0.0").unwrap();
        assert!(split.contains(&"x.io/a".into()) && !split.contains(&"x.io/b".into()));
        assert_eq!(change("1.24", "1.25"), None);
        assert_eq!(change(")", ")\nreplace x.io/a => x.io/c v1.0.0"), None);
    }

    #[test]
    fn a_new_requirement_may_be_needed_by_any() {
        let old = "a==1\nb==1\n";
        let change = |new: &str| moved(PinFormat::Requirements, old, new);
        assert_eq!(change("a==2\nb==1\n").unwrap(), ["a"]);
        assert_eq!(change("a==1\nb==1\nc==1\n"), None);
    }

    #[test]
    fn a_package_is_found_by_the_name_of_its_repository() {
        assert!(PinFormat::Go.may_hold("com_github_a_b_c_v2", "github.com/A/b-c/v2"));
        assert!(PinFormat::Go.may_hold("io_opencensus_go", "go.opencensus.io"));
        assert!(!PinFormat::Go.may_hold("com_github_a_b_c", "github.com/a/b"));
        assert!(PinFormat::Requirements.may_hold("pypi_311_six_py3_none_any_8a", "six"));
        assert!(!PinFormat::Requirements.may_hold("pypi_311_sixty", "six"));
    }
}
