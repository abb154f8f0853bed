//! What the user asks about: a change between revisions, or a list of files.

use crate::error::{Error, Result};
use crate::git::Revisions;

/// What to treat as changed.
#[derive(Clone, Debug)]
pub enum Request {
    Revisions(Revisions),
    /// Paths from the root of the git repository.
    Files(Vec<String>),
}

/// Fails if the base is not named at all, as in `"$BASE..HEAD"` with a variable that is not set.
///
/// git would read that as `HEAD..HEAD`, and so does tapsel if empty revisions are allowed.
pub(super) fn check_base_is_named(revisions: &Revisions, allows_empty: bool) -> Result<()> {
    let hint = "if a variable stands there, it is not set";
    match revisions {
        Revisions::Since(revision) if revision.trim().is_empty() => {
            Err(Error::request("the revision is empty").hint(hint))
        }
        Revisions::Between(base, _) | Revisions::Branch(base, _)
            if base.is_empty() && !allows_empty =>
        {
            Err(Error::request(format!("`{revisions}` names no base")).hint(hint))
        }
        _ => Ok(()),
    }
}
