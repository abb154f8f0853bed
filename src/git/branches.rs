//! Names the branch that is checked out, and guesses the main one.
//!
//! Clones differ in which branches they have, above all those that CI systems make. So each answer
//! falls back from the best source to the next.

use super::repository::Repository;

const USUAL_MAIN_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

impl Repository {
    /// The name of the branch that is checked out. It is empty if HEAD is detached.
    pub fn branch(&self) -> String {
        match self.handle.lock().head() {
            Ok(head) if head.is_branch() => short_name(&head),
            _ => String::new(),
        }
    }

    /// The remote's default branch, else `HEAD`. Clones made by CI systems often lack `origin/HEAD`.
    pub fn default_branch(&self) -> String {
        let handle = self.handle.lock();
        let mut remotes = vec!["origin".to_owned()];
        if let Ok(names) = handle.remotes() {
            remotes.extend(names.iter().flatten().map(String::from));
        }
        for remote in remotes {
            for name in ["HEAD", "main", "master"] {
                let branch = format!("{remote}/{name}");
                if handle
                    .refname_to_id(&format!("refs/remotes/{branch}"))
                    .is_ok()
                {
                    return branch;
                }
            }
        }
        "HEAD".to_owned()
    }

    /// The remote's default branch, else a local one with a usual name, else what is checked out.
    pub fn main_branch(&self) -> String {
        let default = self.default_branch();
        if let Some(branch) = self.resolved_name(&format!("refs/remotes/{default}")) {
            return branch;
        }
        for name in USUAL_MAIN_BRANCHES {
            if let Some(branch) = self.resolved_name(&format!("refs/heads/{name}")) {
                return branch;
            }
        }
        let current = self.branch();
        if current.is_empty() { default } else { current }
    }

    /// The short name of the branch that a reference is or points to, if it exists.
    fn resolved_name(&self, reference: &str) -> Option<String> {
        let handle = self.handle.lock();
        let branch = handle.find_reference(reference).ok()?.resolve().ok()?;
        Some(short_name(&branch))
    }
}

/// A reference's name as people write it, such as `origin/main`.
pub fn short_name(reference: &git2::Reference) -> String {
    String::from_utf8_lossy(reference.shorthand_bytes()).into_owned()
}
