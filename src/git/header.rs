//! Parses the header of a commit object.
//!
//! git2 can do this too, but only under the repository's one lock. Reading thousands of commits on
//! many threads needs a way without it.

use bstr::ByteSlice;

use super::entry::Id;
use super::objects::Objects;

/// What a commit records before its message.
#[derive(Clone)]
pub struct Header {
    pub tree: Id,
    /// The parents that the commit names, even those that a shallow clone lacks.
    pub parents: Vec<Id>,
    /// `Name <address>`.
    author: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
}

impl Header {
    /// Reads a commit's header, or returns `None` if it is malformed or not on this machine.
    pub fn read(objects: &Objects, commit: Id) -> Option<Header> {
        objects.read_local(commit, |data| Self::parse(objects, data))?
    }

    fn parse(objects: &Objects, data: &[u8]) -> Option<Header> {
        // An author or committer is written `Name <address> SECONDS ZONE`.
        let author = values(data, "author ").next()?.rsplitn_str(3, " ").last()?;
        let seconds = values(data, "committer ").next()?.rsplit_str(" ").nth(1)?;
        let parents = values(data, "parent ").filter_map(|hex| objects.parse_id(hex));
        Some(Header {
            tree: objects.parse_id(values(data, "tree ").next()?)?,
            parents: parents.collect(),
            author: author.to_str_lossy().into_owned(),
            time: seconds.to_str().ok()?.parse().ok()?,
        })
    }

    /// Who wrote the change, as `Name <address>`. For a merge, that is the merged tip's author.
    pub fn change_author(&self, objects: &Objects) -> String {
        if let Some(merged) = self.parents.get(1)
            && let Some(tip) = Header::read(objects, *merged)
        {
            return tip.author;
        }
        self.author.clone()
    }
}

/// The rest of each line of a commit's header that starts with `key`. An empty line ends the header.
fn values<'d>(data: &'d [u8], key: &'static str) -> impl Iterator<Item = &'d [u8]> {
    let lines = data.lines().take_while(|line| !line.is_empty());
    lines.filter_map(move |line| line.strip_prefix(key.as_bytes()))
}
