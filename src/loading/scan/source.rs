//! What a package is evaluated from: its BUILD file, and the names in its directory.
//!
//! A package keeps these. So when only a file that it loads has changed, it is evaluated again
//! without its directory being read from git.

use crate::git::{Entry, Kind, Tree};
use crate::label::PackageId;
use crate::loading::build_file::evaluate_package;
use crate::loading::files::PackageFiles;
use crate::loading::loader::Loader;
use crate::package::Package;
use crate::starlark::Name;

/// Ends each field of an encoded source, since no name in git can hold it.
const END: char = '\0';
/// The field that says that `//...` gets to the package.
const LISTED: &str = "listed";

/// All that a package sees of its own directory.
pub struct PackageSource {
    pub(super) build_file: Entry,
    pub(super) files: PackageFiles,
    /// Whether `//...` gets here.
    pub(super) is_listed: bool,
}

impl PackageSource {
    pub fn evaluate(mut self, loader: &Loader, id: &PackageId) -> Package {
        let source = self.encode();
        let mut package = evaluate_package(loader, id, &self.build_file, self.files);
        package.source = source;
        if !self.is_listed {
            for node in &mut package.nodes {
                node.kind = node.kind.manual();
            }
        }
        package
    }

    /// Writes the fields as one string, which is quick to store and to check: the BUILD file's name
    /// and id, whether it is listed, and then each list of paths with an empty field after it.
    fn encode(&mut self) -> String {
        let name = &self.build_file.name;
        let listed = if self.is_listed { LISTED } else { "" };
        let mut text = String::with_capacity(256);
        for field in [name, self.build_file.id.to_string().as_str(), listed] {
            text.push_str(field);
            text.push(END);
        }
        for list in self.files.lists() {
            for path in list {
                text.push_str(path);
                text.push(END);
            }
            text.push(END);
        }
        text
    }

    /// Reads a [`Package::source`]. Returns `None` if it is that of no scanned package.
    pub fn decode(text: &str, tree: &Tree) -> Option<Self> {
        let mut fields = text.split(END);
        let build_file = Entry {
            name: fields.next()?.into(),
            kind: Kind::File,
            id: tree.parse_id(fields.next()?)?,
        };
        let is_listed = fields.next()? == LISTED;
        let mut files = PackageFiles::default();
        for list in files.lists() {
            let paths = fields.by_ref().take_while(|path| !path.is_empty());
            list.extend(paths.map(Name::from));
        }
        Some(Self {
            build_file,
            files,
            is_listed,
        })
    }
}
