//! Says who wrote a commit, and tells people apart.
//!
//! One person may commit under several names and addresses. A repository's `.mailmap` maps them to
//! one address, which then stands for the person.

use bstr::ByteSlice;
use git2::{Mailmap, Signature, Time};

use super::entry::Id;
use super::header::Header;
use super::repository::Repository;
use super::tree::Tree;

const MAX_MAILMAP_BYTES: usize = 1 << 24;

impl Repository {
    /// Who wrote a commit, as `Name <address>`. It is empty if the clone lacks the commit.
    ///
    /// For a merge, it is the author of the merged branch's tip.
    pub fn author(&self, commit: Id) -> String {
        match Header::read(&self.objects, commit) {
            Some(header) => header.change_author(&self.objects),
            None => String::new(),
        }
    }

    /// Returns a function from an author to the address that stands for that person in `head`.
    pub fn identities(&self, head: &Tree) -> impl Fn(&str) -> String + use<> {
        let mailmap = self.mailmap(head);
        move |author| identity(author, mailmap.as_ref())
    }

    /// Reads a tree's `.mailmap`. It is not worth a fetch in a partial clone.
    fn mailmap(&self, tree: &Tree) -> Option<Mailmap> {
        let (_, file) = tree.resolve(".mailmap").ok()??;
        let text = self.objects.local_file(file.id, MAX_MAILMAP_BYTES)?;
        Mailmap::from_buffer(&text.to_str_lossy()).ok()
    }
}

/// The address of a `Name <address>`, mapped and in lower case.
fn identity(author: &str, mailmap: Option<&Mailmap>) -> String {
    let (name, address) = author
        .trim_end_matches('>')
        .rsplit_once('<')
        .unwrap_or(("", author));
    if let Some(mailmap) = mailmap
        && let Ok(signature) = Signature::new(name, address, &Time::new(0, 0))
        && let Ok(mapped) = mailmap.resolve_signature(&signature)
    {
        return mapped.email_bytes().to_str_lossy().to_lowercase();
    }
    address.to_lowercase()
}
