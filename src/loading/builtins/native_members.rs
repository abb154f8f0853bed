//! Which members `native` has in a release of Bazel, for `hasattr`, `getattr` and `dir`.

use crate::repos::Release;

/// What `dir(native)` gives in the releases that were asked, one name a line.
const RECORDS: [(Release, &str); 2] = [
    (
        Release { major: 7, minor: 7 },
        include_str!("../../../models/native/members-7.7.txt"),
    ),
    (
        Release { major: 9, minor: 0 },
        include_str!("../../../models/native/members-9.0.txt"),
    ),
];

/// Returns all members in sorted order, if the release is one that was asked.
pub fn all(release: Release) -> Option<impl Iterator<Item = &'static str>> {
    let (_, names) = RECORDS.iter().find(|(asked, _)| *asked == release)?;
    Some(names.lines())
}

/// Returns whether a release has a member, if that is known.
pub fn has(release: Release, name: &str) -> Option<bool> {
    if let Some(mut names) = all(release) {
        return Some(names.any(|member| member == name));
    }
    // A minor release may add members, and removes none.
    let (_, names) = RECORDS
        .iter()
        .find(|(asked, _)| asked.major == release.major && asked.minor < release.minor)?;
    if names.lines().any(|member| member == name) {
        return Some(true);
    }
    None
}
