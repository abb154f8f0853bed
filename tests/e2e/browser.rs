//! The pages in Chromium: light and dark, wide and narrow, with no data and with much.
//!
//! `viewer.html` measures what is drawn, and holds each dot, column, curve and bar to its table.

use std::process::Command;

use serde_json::Value;

use crate::insights::{FILE, studied};
use crate::repo::Repo;

/// A page has no script of its own, so this one looks at it through frames.
const VIEWER: &str = include_str!("viewer.html");

/// What the viewer found in each frame.
fn view(repo: &Repo, pages: &[&str]) -> Vec<Value> {
    repo.write("../viewer.html", VIEWER);
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args([
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let home = repo.folder.parent().unwrap().display();
    chromium.args([
        format!("--user-data-dir={home}/chromium"),
        format!("file://{home}/viewer.html#{}", pages.join(",")),
    ]);
    let output = chromium.output().expect("chromium is on PATH");
    let dom = String::from_utf8_lossy(&output.stdout);
    let found = dom
        .split_once("<xmp>")
        .and_then(|(_, rest)| rest.split_once("</xmp>"));
    serde_json::from_str(found.unwrap_or_else(|| panic!("{output:?}")).0).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn pages_fit_and_can_be_read() {
    let repo = studied();
    let write = |name: &str, arguments: &str| {
        _ = repo.run(&format!("{arguments} --html ../{name}")).success()
    };
    write("insights.html", "insights --names");
    write("replay.html", "replay");
    repo.sh("edit docs/guide.md; commit");
    write("idle-replay.html", "replay HEAD~1 --store ../none");
    write("idle-insights.html", "insights HEAD~1 --store ../none");
    repo.sh(r#"long=$(printf 'a_very_long_name_%.0s' $(seq 12)); files "app/fixtures/$long"
        add net/BUILD '[cc_test(name = "'$long'%d" % n, deps = [":http"]) for n in range(60)]'
        for round in $(seq 60); do edit base/strings.h "app/fixtures/$long"; commit; edit net/http.cc; commit; done"#);
    write(
        "much-replay.html",
        "replay --simulate --fault-rate 0.6 --cut commit --cut 5 --recall 0.8",
    );
    write("much-insights.html", "insights");
    repo.write("../results.csv", repo.run("results export").success());
    write(
        "policies.html",
        "replay --results ../results.csv --warmup 0 --budget 1s",
    );

    // The copy has one dot moved, to show that the viewer would notice.
    repo.sh(r#"sed '0,/cy="[0-9.]*%"/s//cy="55.5%"/' ../policies.html >../wrong.html"#);
    for frame in view(&repo, &["wrong.html"]) {
        assert!(
            frame["faults"]
                .to_string()
                .contains("differs from its table")
        );
    }

    // Each page, with the kinds of mark that it has.
    let pages = [
        ("insights.html", "columns bars"),
        ("replay.html", "dots columns curves bars"),
        ("idle-replay.html", "bars"),
        ("idle-insights.html", "bars"),
        ("much-replay.html", "dots columns curves bars"),
        ("much-insights.html", "columns bars"),
        ("policies.html", "dots curves bars"),
    ];
    let frames = view(&repo, &pages.map(|(page, _)| page));
    assert_eq!(frames.len(), 4 * pages.len());
    for frame in frames {
        let page = frame["page"].as_str().unwrap();
        let place = format!("{page}, {} at {}", frame["scheme"], frame["width"]);
        assert_eq!(frame["faults"], serde_json::json!([]), "{place}");
        let checked = frame["checked"].as_str().unwrap();
        assert!(pages.contains(&(page, checked)), "{place}: {checked}");
        assert_eq!(frame["isDark"], frame["scheme"] == "dark", "{place}");
        let contrast = frame["leastContrast"].as_f64().unwrap();
        assert!(contrast >= 4.5, "{place}: {contrast}");

        let text = frame["text"].as_str().unwrap();
        if page == "insights.html" {
            assert!(text.contains(FILE) && text.contains("=1+1 &amp; \"Eve\""));
        }
        let is_simulated = page == "much-replay.html";
        assert_eq!(text.contains("(simulated)"), is_simulated, "{place}");
    }
}
