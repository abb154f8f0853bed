//! In a change to several files, a target has the least distance and the highest score that any one of them gives it.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use crate::repo::Repo;

const RULES: usize = 40;
/// Their weights are up to nine edges apart.
const TYPES: [&str; 4] = ["h", "java", "json", "md"];

/// Chains with shortcuts, generated files, which cost no edge, and a few cycles.
fn random_rules(rng: &mut Rng, files: &[String]) -> String {
    let mut rule = |number: usize| {
        let input = |rng: &mut Rng| {
            let other = if rng.u8(..20) == 0 {
                rng.usize(..RULES)
            } else {
                number.saturating_sub(rng.usize(1..6))
            };
            format!("{}{other}", if rng.bool() { "rule" } else { "out" })
        };
        let inputs = (0..rng.usize(1..3)).map(|_| input(rng)).collect_vec();
        let inputs = inputs.iter().chain([&files[number]]).unique().collect_vec();
        format!(
            "genrule(name = 'rule{number}', srcs = {inputs:?}, outs = ['out{number}'], cmd = '')"
        )
    };
    (0..RULES).map(&mut rule).join("\n")
}

fn answer(repo: &Repo, files: &[&String]) -> BTreeMap<String, (u64, f64)> {
    let answer = repo
        .run(&format!(
            "affected --builds --format json --files {}",
            files.iter().join(" ")
        ))
        .json();
    let figures = |it: &serde_json::Value| {
        (
            it["distance"].as_u64().unwrap(),
            it["score"].as_f64().unwrap(),
        )
    };
    answer["builds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["label"].to_string(), figures(it)))
        .collect()
}

#[test]
fn several_files_give_the_best_of_each() {
    let mut undercut = 0;
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let files = (0..RULES)
            .map(|number| format!("{number}.{}", rng.choice(TYPES).unwrap()))
            .collect_vec();
        let repo = Repo::from(&format!("touch MODULE.bazel {}", files.join(" ")));
        repo.write("BUILD", random_rules(&mut rng, &files));
        repo.sh("commit");
        let changed = rng.choose_multiple(&files, 8);
        let alone = changed
            .iter()
            .map(|file| answer(&repo, &[file]))
            .collect_vec();
        for count in 2..=changed.len() {
            let expected = alone[..count]
                .iter()
                .flatten()
                .into_group_map()
                .into_iter()
                .map(|(label, all)| {
                    let best = all
                        .iter()
                        .fold((u64::MAX, 0.0), |(a, b), it| (a.min(it.0), it.1.max(b)));
                    undercut += usize::from(!all.contains(&&best));
                    (label.clone(), best)
                });
            assert_eq!(
                answer(&repo, &changed[..count]),
                expected.collect(),
                "seed {seed}, {count} files"
            );
        }
    }
    assert!(
        undercut > 50,
        "only {undercut} scores came from another file than the nearest"
    );
}
