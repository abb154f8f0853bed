//! Loads a workspace from memory, changes it, and checks that a patched graph gives the answer of a fresh one.
//!
//! A path that starts with `+` is written by the change, and one with `-` is deleted. One that ends in `@` is a link.
//! The files `patterns` and `list` stand for the command's patterns and for the input of `--files -`.

#![no_main]

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::Once;

use tapsel::internals::{BazelRun, Config};
use tapsel::internals::{Commit, Kind, Repository, listed_paths};
use tapsel::internals::{Cache, Graph, GraphLoader, RepoPath};
use tapsel::internals::{Change, Costs, Reach, Seeds, is_in_scope};
use tapsel::internals::Scope;
use tapsel::internals::Result;
use tapsel_fuzz::{files, on_one_thread, scratch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_one_thread(|| drop(answer(input))));

fn answer(input: &[u8]) -> Result<()> {
    let file = |name: &str| files(input).find(|(path, _)| *path == name).map(|(_, content)| content);
    let config = Config::parse(file("tapsel.toml").unwrap_or_default())?;
    let patterns = String::from_utf8_lossy(file("patterns").unwrap_or_default());
    let scope = Scope::parse(&patterns.lines().map(String::from).collect::<Vec<_>>(), "")?;
    let models = config.models.iter().filter_map(|(name, path)| Some((name.clone(), file(path)?.to_vec()))).collect();
    let (base, head) = commits(input)?;

    let cache = Cache::new(None, 0);
    let graphs = || GraphLoader::new(&cache, RepoPath::ROOT, &models, None, &|| {});
    let affected = |before: &Graph, after: &Graph, change: &Change| -> BTreeSet<(String, u32, bool)> {
        let run = BazelRun::default();
        let (reach, _) = Reach::search(&Seeds::new(before, after, change, &config.triggers, &run), &Costs::default());
        let tests = reach.nodes().filter(|(node, _)| after.may_hold_tests(after.label(*node)));
        tests.map(|(node, hit)| (after.label(node).to_string(), hit.distance(), is_in_scope(after, node, &scope))).collect()
    };
    let before = graphs().of_commit(&base)?;
    if let Some(list) = file("list") {
        let paths = listed_paths(list).into_iter().filter_map(|path| RepoPath::ROOT.resolve(&path)).map(String::from);
        let (change, tree) = Change::named(paths.collect(), &base.tree)?;
        affected(&graphs().of_tree(&tree, &before)?, &before, &change);
    }
    if head.tree.root != base.tree.root {
        let change = Change::between(&base.tree, &head.tree, RepoPath::ROOT)?;
        let (patched, fresh) = (graphs().of_tree(&head.tree, &before)?, graphs().of_commit(&head)?);
        assert_eq!(patched.differences(&fresh).first().map(|difference| difference.key), None);
        assert_eq!(affected(&before, &patched, &change), affected(&before, &fresh, &change));
    }
    Ok(())
}

fn commits(input: &[u8]) -> Result<(Commit, Commit)> {
    static INIT: Once = Once::new();
    INIT.call_once(|| assert!(Command::new("git").args(["init", "-q", "--bare"]).arg(scratch()).status().is_ok()));
    // A repository holds on to what was made in memory, so each input opens its own.
    let empty = Repository::discover(scratch()).unwrap().head_or_nothing()?;
    let (mut base, mut change) = (BTreeMap::new(), BTreeMap::new());
    for (name, content) in files(input) {
        let (kind, id) = empty.tree.unsaved_file(content.to_vec());
        let entry = Some((if name.ends_with('@') { Kind::Link } else { kind }, id)).filter(|_| !name.starts_with('-'));
        let edits = if name.starts_with(['+', '-']) { &mut change } else { &mut base };
        let path = RepoPath::ROOT.resolve(name.trim_start_matches(['+', '-']).trim_end_matches('@'));
        edits.extend(path.filter(|path| !path.is_empty()).map(|path| (path.into(), entry)));
    }
    let base = Commit { tree: empty.tree.edited(&base)?, ..empty };
    Ok((base.clone(), Commit { tree: base.tree.edited(&change)?, ..base }))
}
