//! Holds the source to the layers of `docs/architecture.md`.
//!
//! The checks read the source as text, without its comments and tests. They cover the order of the
//! top-level modules, import cycles inside each directory, and which modules may have which effects.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use petgraph::algo::{astar, tarjan_scc};
use petgraph::graphmap::DiGraphMap;
use regex::Regex;

/// Text that may stand only in some top-level modules.
const PRIVILEGES: [(&str, &[&str]); 6] = [
    (r"\b(git2|gix_odb)::", &["git"]),
    (r"\b(rusqlite|postgres)::", &["store"]),
    (r"\b(clap\w*|indicatif|anstream)::|\be?println!", &["cli"]),
    (r"\bCommand::new\(", &["git", "bazel"]),
    (r"\bTimestamp::now\(", &["cli"]),
    // On Windows it gives `\\?\C:\`, which is no prefix of what `dunce::canonicalize` gives.
    (r"(\.|Path::|fs::)canonicalize\b", &[]),
];
/// The top-level modules that do no I/O and read no clock.
const PURE: [&str; 2] = ["plan", "starlark"];
const EFFECTS: &str = r"\bstd::(fs|env|net|process)\b|\b(Instant|SystemTime)\b";

/// A `use` declaration. The first group is its `pub`, if it has one, and the second its paths.
static USE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(pub(?:\([^)]*\))? )?use ([^;]+);").unwrap());
/// A path in code, such as `super::table::write`.
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[a-z_0-9]+(::\w+)+").unwrap());

/// A path from the crate's root, such as `["git", "tree"]` for `src/git/tree.rs`.
type ModulePath = Vec<String>;

/// The code of each of the library's files, by its module.
struct Sources(BTreeMap<ModulePath, String>);

/// One name that a `use` declaration brings in.
struct Import {
    path: Vec<String>,
    /// What the importing file calls it.
    name: String,
    is_reexport: bool,
}

impl Sources {
    fn read() -> Sources {
        let mut sources = Sources(BTreeMap::new());
        sources.read_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        sources
    }

    fn read_directory(&mut self, directory: &Path, parent: &[String]) {
        for entry in fs::read_dir(directory).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            if name == "tests" || name == "main" {
                continue;
            }
            let mut module = parent.to_vec();
            if name != "mod" && name != "lib" {
                module.push(name.into());
            }
            if path.is_dir() {
                self.read_directory(&path, &module);
            } else if path.extension() == Some("rs".as_ref()) {
                let text = fs::read_to_string(&path).unwrap();
                self.0.insert(module, without_comments_and_tests(&text));
            }
        }
    }

    /// The top-level modules, in the order of `lib.rs`.
    fn layers(&self) -> Vec<String> {
        let declaration = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
        let declarations = declaration.captures_iter(&self.0[&Vec::new()]);
        declarations.map(|found| found[1].to_owned()).collect()
    }

    /// The paths that a module's own code uses. To re-export a name is not to use it.
    fn used_paths(&self, module: &ModulePath) -> Vec<Vec<String>> {
        let code = &self.0[module];
        let mut paths = Vec::new();
        for import in imports(code) {
            // The names behind a `*` are not followed, so its re-export has to count as a use.
            if !import.is_reexport || import.name == "*" {
                paths.push(import.path);
            }
        }
        for found in PATH.find_iter(&USE.replace_all(code, "")) {
            paths.push(segments(found.as_str()));
        }
        paths
    }

    /// Follows a path from a module, through re-exports, to the module that defines what it names.
    ///
    /// Returns nothing for a path into another crate.
    fn resolve(&self, from: &ModulePath, path: &[String]) -> Option<ModulePath> {
        let mut module = from.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&module[..], &path[index..=index]].concat();
            if segment == "crate" {
                module.clear();
            } else if segment == "super" {
                module.pop();
            } else if segment == "self" {
                continue;
            } else if self.0.contains_key(&child) {
                module = child;
            } else if index == 0 {
                // It starts at another crate, or at a name whose own import is counted.
                return None;
            } else {
                let imports = imports(&self.0[&module]);
                let Some(import) = imports.iter().find(|import| import.name == *segment) else {
                    break;
                };
                return self.resolve(&module, &[&import.path[..], &path[index + 1..]].concat());
            }
        }
        Some(module)
    }

    /// Each pair of modules of which the first uses something that the second defines.
    fn dependencies(&self) -> Vec<(ModulePath, ModulePath)> {
        let mut pairs = Vec::new();
        for module in self.0.keys() {
            for path in self.used_paths(module).iter().unique() {
                if let Some(used) = self.resolve(module, path)
                    && used != *module
                {
                    pairs.push((module.clone(), used));
                }
            }
        }
        pairs
    }

    /// Describes a cycle for each set of files and subdirectories that import one another.
    fn cycles(&self) -> Vec<String> {
        let dependencies = self.dependencies();
        let mut directories: BTreeMap<&[String], DiGraphMap<&str, ()>> = BTreeMap::new();
        for (user, used) in &dependencies {
            // The import is an edge in the deepest directory that holds both files.
            let depth = user.iter().zip(used).take_while(|(a, b)| a == b).count();
            let graph = directories.entry(&user[..depth]).or_default();
            graph.add_edge(entry_name(user, depth), entry_name(used, depth), ());
        }
        let mut cycles = Vec::new();
        for (directory, graph) in &directories {
            for members in tarjan_scc(graph) {
                if members.len() > 1 {
                    let cycle = shortest_cycle(graph, &members).join(" -> ");
                    cycles.push(format!("src/{}: {cycle}", directory.join("/")));
                }
            }
        }
        cycles
    }
}

fn without_comments_and_tests(text: &str) -> String {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    // A visibility such as `pub(in crate::git)` holds a path, but imports nothing.
    let visibility = Regex::new(r"pub\(in [^)]*\)").unwrap();
    visibility.replace_all(&lines.join("\n"), "pub").into()
}

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(String::from).collect()
}

/// All that the `use` declarations in some code bring in.
fn imports(code: &str) -> Vec<Import> {
    let mut imports = Vec::new();
    for declaration in USE.captures_iter(code) {
        for text in expand_braces(&declaration[2]) {
            let (path, alias) = match text.split_once(" as ") {
                Some((path, alias)) => (path, Some(alias)),
                None => (text.as_str(), None),
            };
            let path = segments(path.trim_end_matches("::self"));
            imports.push(Import {
                name: alias.unwrap_or(path.last().unwrap()).to_owned(),
                path,
                is_reexport: declaration.get(1).is_some(),
            });
        }
    }
    imports
}

/// Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn expand_braces(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    // What stands before each brace that is still open.
    let mut prefixes = Vec::new();
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).trim();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            paths.push(prefixes.concat() + text);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// The file or subdirectory that holds a module, in the directory at this depth.
fn entry_name(module: &[String], depth: usize) -> &str {
    module.get(depth).map_or("mod.rs", String::as_str)
}

/// The shortest cycle among nodes that all reach one another. It ends with the node that it starts at.
fn shortest_cycle<'n>(graph: &DiGraphMap<&'n str, ()>, members: &[&'n str]) -> Vec<&'n str> {
    let mut cycles = Vec::new();
    for &start in members.iter().sorted() {
        for next in graph.neighbors(start) {
            if let Some((_, way_back)) = astar(graph, next, |node| node == start, |_| 1, |_| 0) {
                cycles.push([vec![start], way_back].concat());
            }
        }
    }
    cycles.into_iter().min_by_key(Vec::len).unwrap()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let sources = Sources::read();
    let layers = sources.layers();
    assert!(layers.len() > 10);
    let rank = |name: &String| layers.iter().position(|layer| layer == name);
    for (module, code) in &sources.0 {
        let Some(layer) = module.first() else {
            continue;
        };
        assert!(rank(layer).is_some(), "lib.rs does not declare {layer}");
        let imported = imports(code).into_iter().map(|import| import.path);
        for path in imported.chain(sources.used_paths(module)) {
            if path[0] == "crate" {
                assert!(
                    rank(&path[1]) <= rank(layer),
                    "{} must not use {}",
                    module.join("::"),
                    path.join("::")
                );
            }
        }
    }
}

#[test]
fn no_directory_has_an_import_cycle() {
    let cycles = Sources::read().cycles();
    assert!(cycles.is_empty(), "import cycles:\n{}", cycles.join("\n"));
}

#[test]
fn a_cycle_is_found_through_reexports_and_subdirectories() {
    let cycles_with = |leaf: &str| {
        let files = [
            ("", "mod top;"),
            ("top", "pub use a::{A, Other as B};\npub use sub::Leaf;"),
            ("top::a", "use super::{sub::{self}, Leaf};"),
            ("top::b", "use super::B;"),
            ("top::sub", "pub use leaf::Leaf;"),
            ("top::sub::leaf", leaf),
        ];
        let mut sources = BTreeMap::new();
        for (module, code) in files {
            let path = module.split_terminator("::").map(String::from).collect();
            sources.insert(path, code.to_owned());
        }
        Sources(sources).cycles()
    };
    assert!(cycles_with("use std::fs;").is_empty());
    assert_eq!(
        cycles_with("use crate::top::B;"),
        ["src/top: a -> sub -> a"]
    );
    assert_eq!(
        cycles_with("fn f() { super::super::b::g() }"),
        ["src/top: a -> sub -> b -> a"]
    );
}

#[test]
fn each_library_and_kind_of_effect_has_one_home() {
    let sources = Sources::read();
    let check = |pattern: &str, is_allowed: &dyn Fn(&str) -> bool| {
        let pattern = Regex::new(pattern).unwrap();
        for (module, code) in &sources.0 {
            if let Some(layer) = module.first()
                && !is_allowed(layer)
            {
                let name = module.join("::");
                assert!(!pattern.is_match(code), "{name} must not match {pattern}");
            }
        }
    };
    for (pattern, homes) in PRIVILEGES {
        check(pattern, &|layer| homes.contains(&layer));
    }
    check(EFFECTS, &|layer| !PURE.contains(&layer));
}
