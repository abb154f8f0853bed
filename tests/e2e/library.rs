//! The public API.

use std::time::Duration;

use tapsel::{Selection, Selector};

use crate::repo::Repo;
use crate::risk::{NEAREST_FIRST, import, is_odd, named};

fn labels(selection: &Selection) -> Vec<&str> {
    selection
        .tests
        .iter()
        .map(|test| test.label.as_str())
        .collect()
}

#[test]
fn a_file_may_be_spelt_in_any_way_that_stays_inside() {
    let repo = Repo::with("");
    let select = |path: &str| Selector::new(&repo.folder).files([path]).select();
    for path in [
        "base/strings.h",
        "./base/strings.h",
        "net/../base//strings.h",
    ] {
        assert_eq!(labels(&select(path).unwrap()), NEAREST_FIRST, "{path}");
    }
    for path in ["/base/strings.h", "../base/strings.h"] {
        assert!(
            select(path)
                .unwrap_err()
                .message
                .ends_with("is not a path from the repository's root"),
            "{path}"
        );
    }
}

#[test]
fn a_selection_that_a_budget_cut_short_is_no_evidence() {
    let repo = Repo::with("edit base/strings.h; commit");
    import(&repo, named(0..3), is_odd);
    let selection = Selector::new(&repo.folder)
        .revisions("HEAD^!")
        .budget(Duration::from_secs(60))
        .select()
        .unwrap();
    assert_eq!(
        (labels(&selection), selection.deferred.len()),
        (NEAREST_FIRST[..1].into(), 2)
    );
    import(&repo, [(3, repo.id("HEAD"))], is_odd);
    assert!(
        repo.run("affected HEAD~1 --recall 0.9")
            .stderr
            .contains("has them in 1")
    );
}
