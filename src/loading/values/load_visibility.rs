//! Which packages may load a `.bzl` file.

use crate::label::RepoPath;
use crate::loading::context::LabelContext;

/// What a `.bzl` file has passed to `visibility()`. It is the host of the thread that runs the
/// file.
#[derive(Default)]
pub struct LoadVisibility {
    /// The package specifications, such as `//a/...`. A file that gives none is public.
    pub packages: Option<Vec<String>>,
}

impl LoadVisibility {
    /// Whether `user` may load `file`, which has this visibility.
    pub fn admits(&self, file: &LabelContext, user: &LabelContext) -> bool {
        let Some(packages) = &self.packages else {
            return true;
        };
        let is_same_package =
            file.repo() == user.repo() && file.package_path() == user.package_path();
        is_same_package || packages.iter().any(|spec| covers(spec, file, user))
    }
}

/// Whether a package specification in `file` covers the package of `user`. One that names a
/// repository is taken to.
fn covers(spec: &str, file: &LabelContext, user: &LabelContext) -> bool {
    if spec == "public" || spec.starts_with('@') {
        return true;
    }
    if file.repo() != user.repo() {
        return false;
    }
    let package = user.package_path();
    match spec.trim_start_matches("//").strip_suffix("...") {
        Some(directory) => package.is_within(RepoPath::new(directory.trim_end_matches('/'))),
        None => spec.strip_prefix("//") == Some(package.as_str()),
    }
}
