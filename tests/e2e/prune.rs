//! `tapsel results prune`. The ledger's property test prunes at random too.

use itertools::Itertools;

use crate::milestone_steps::{cut, status};
use crate::repo::{HTTP, Repo, SERVER};
use crate::store::{Database, on_both};

on_both!(old_results_go, the_ledger_keeps_what_it_needs);

fn old_results_go(database: Database) {
    let repo = database.attach(Repo::from(""));
    assert!(
        repo.run("results prune --before 1d")
            .stderr
            .contains("does not exist")
    );
    let rows = "commit,time,target,status,duration
old,2024-01-01T00:00:00Z,//a:t,PASSED,1
both,2024-01-01T00:00:00Z,//a:t,PASSED,1
both,2024-03-01T00:00:00Z,//a:u,FAILED,1
new,2024-03-02T00:00:00Z,//a:t,PASSED,1
";
    repo.run_with_input("results import -", rows.as_bytes())
        .success();
    assert_eq!(
        repo.run("results prune --before 2999-01-01").status,
        Some(2)
    );
    let counted = repo.run("results prune --before 2024-02-01 --dry-run");
    assert_eq!(
        counted.stderr,
        "would remove 2 results from before 2024-02-01 00:00 UTC\n"
    );
    assert_eq!(repo.stored(&["commit"]).len(), 4);
    let pruned = repo.run("results prune --before 2024-02-01");
    assert!(pruned.stderr.starts_with("removed 2 results"), "{pruned}");
    assert_eq!(
        repo.stored(&["commit", "target"]),
        ["both //a:u", "new //a:t"]
    );
}

fn the_ledger_keeps_what_it_needs(database: Database) {
    let repo = database.attach(Repo::with(""));
    repo.run("milestone start HEAD").success();
    for (tag, server) in [("one", "PASSED"), ("two", "PASSED"), ("three", "FAILED")] {
        repo.sh(&format!("edit net/http.cc; commit; git tag {tag}"));
        cut(&repo, "");
        repo.record(
            tag,
            &[format!("{HTTP} PASSED"), format!("{SERVER} {server}")],
        );
        repo.record(tag, &[format!("{HTTP} FAILED dirty")]);
    }
    repo.sh("git checkout -qb topic; commit topic; git checkout -q main");
    repo.record("topic", &[format!("{HTTP} FAILED")]);
    let kept = || {
        let before = status(&repo);
        repo.run("results prune --before 1d").success();
        assert_eq!(status(&repo), before);
        let names = ["one", "two", "three", "topic", "main"].map(|name| (name, repo.id(name)));
        let name_of = |row: &String| {
            let (name, id) = names.iter().find(|(_, id)| row.starts_with(id)).unwrap();
            row.replace(id, name)
        };
        repo.stored(&["commit", "target"])
            .iter()
            .map(name_of)
            .join(", ")
    };
    // The green commit is one of the recent milestones, so all their results stay.
    let all = ["one", "two", "three"].map(|tag| format!("{tag} {SERVER}, {tag} {HTTP}"));
    assert_eq!(kept(), all.join(", "));

    // After a new baseline, only the red test's history, the other's last pass and what is not cut yet stay.
    repo.sh("commit");
    repo.run("milestone start HEAD").success();
    repo.sh("commit");
    repo.record("main", &[format!("{HTTP} FAILED")]);
    assert_eq!(
        kept(),
        format!("one {SERVER}, two {SERVER}, three {SERVER}, three {HTTP}, main {HTTP}")
    );
}
