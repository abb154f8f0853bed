//! Finds the sets of files that could be moved out of a library, from the names in its sources.
//!
//! Bazel's graph does not say which of a library's files a user needs, so the text has to. In most
//! languages a file is imported by its name, and in Go it is needed for the names that it declares.
//! A source that has such a word anywhere is taken to need the file. That errs towards need, and so
//! towards a smaller saving.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use crate::risk::Identifiers;

/// The extensions of the files that other files import by name.
const IMPORTED_BY_NAME: [&str; 13] = [
    "h", "hh", "hpp", "hxx", "inc", "java", "js", "jsx", "mjs", "proto", "py", "ts", "tsx",
];
/// The files that are imported by the name of their directory.
const ENTRY_POINTS: [&str; 2] = ["__init__", "index"];
/// The words that open a declaration at the top level of a Go file.
const GO_DECLARATIONS: [&str; 4] = ["func ", "type ", "var ", "const "];

/// A source file of a library.
pub struct SourceFile {
    /// Its name in its package.
    pub name: String,
    pub text: Vec<u8>,
}

/// Some files of a library that none of its other files needs.
pub struct Part {
    /// The names of the files, sorted.
    pub files: Vec<String>,
    /// The words by which other code refers to them.
    names: Identifiers,
}

/// The files that differ only in their extension, such as `http.h` and `http.cc`.
#[derive(Default)]
struct Unit {
    files: Vec<String>,
    /// The words by which other code refers to it. With none, nothing shows who needs it.
    names: Identifiers,
    words: Identifiers,
}

impl Part {
    /// Whether code with these words needs the part.
    pub fn is_named_in(&self, words: &Identifiers) -> bool {
        have_any_in_common(&self.names, words)
    }
}

/// Lists, for each file of a library, the least part that holds it and is not the whole library.
pub fn movable_parts(files: &[SourceFile]) -> Vec<Part> {
    let units = units(files);
    let mut needed_by = DiGraphMap::<usize, ()>::new();
    for (index, unit) in units.iter().enumerate() {
        needed_by.add_node(index);
        for (other_index, other) in units.iter().enumerate() {
            if have_any_in_common(&unit.names, &other.words) {
                needed_by.add_edge(index, other_index, ());
            }
        }
    }

    let mut parts: Vec<Part> = Vec::new();
    for index in 0..units.len() {
        // What needs a file must move with it, or the two libraries would depend on each other.
        let moved = Dfs::new(&needed_by, index).iter(&needed_by);
        let moved: Vec<&Unit> = moved.map(|index| &units[index]).collect();
        if moved.len() == units.len() || moved.iter().any(|unit| unit.names.is_empty()) {
            continue;
        }
        let mut files: Vec<String> = moved.iter().flat_map(|unit| unit.files.clone()).collect();
        files.sort();
        if parts.iter().all(|part| part.files != files) {
            let names: Vec<Identifiers> = moved.iter().map(|unit| unit.names.clone()).collect();
            let names = Identifiers::union(&names);
            parts.push(Part { files, names });
        }
    }
    parts
}

/// Groups files into units, in the order of their names.
fn units(files: &[SourceFile]) -> Vec<Unit> {
    let mut by_stem: BTreeMap<&str, Unit> = BTreeMap::new();
    for file in files {
        let (stem, extension) = file.name.rsplit_once('.').unwrap_or((&file.name, ""));
        let base_name = stem.rsplit('/').next().unwrap_or(stem);
        let mut names = Identifiers::default();
        if extension == "go" {
            names = go_declarations(&file.text);
        } else if IMPORTED_BY_NAME.contains(&extension) && !ENTRY_POINTS.contains(&base_name) {
            names = Identifiers::in_text(base_name.as_bytes());
        }
        let unit = by_stem.entry(stem).or_default();
        unit.files.push(file.name.clone());
        unit.names = Identifiers::union(&[unit.names.clone(), names]);
        unit.words = Identifiers::union(&[unit.words.clone(), Identifiers::in_text(&file.text)]);
    }
    by_stem.into_values().collect()
}

/// Returns the names that a formatted Go file declares. A method counts as its receiver's type,
/// with which it must stay.
fn go_declarations(text: &[u8]) -> Identifiers {
    let mut names: Vec<&[u8]> = Vec::new();
    let mut is_in_group = false;
    for line in text.lines() {
        let mut keywords = GO_DECLARATIONS.iter();
        let declared = keywords.find_map(|keyword| line.strip_prefix(keyword.as_bytes()));
        match declared {
            Some(b"(") => is_in_group = true,
            Some([b'(', method @ ..]) => {
                let receiver = up_to_any(method, b")[");
                names.push(receiver.rsplit_str(" ").next().unwrap_or(receiver));
            }
            Some(rest) => names.push(up_to_any(rest, b" ([")),
            None if line == b")" => is_in_group = false,
            None if is_in_group => names.push(up_to_any(line.trim_ascii_start(), b" ([")),
            None => {}
        }
    }
    Identifiers::in_text(&names.join(&b' '))
}

/// Returns the text before the first of some bytes.
fn up_to_any<'t>(text: &'t [u8], ends: &[u8]) -> &'t [u8] {
    &text[..text.find_byteset(ends).unwrap_or(text.len())]
}

fn have_any_in_common(few: &Identifiers, many: &Identifiers) -> bool {
    !many.positions_shared_with(few).is_empty()
}
