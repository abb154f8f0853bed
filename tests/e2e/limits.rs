//! Build files may come from anyone's pull request. Past a bound comes a clear refusal, and nothing outside the
//! repository is read.

use tapsel::internals::starlark::budget::{MAX_FILE_BYTES, MAX_NESTING};

use crate::repo::Repo;

const STEPS: &str = "million steps";
const MEMORY: &str = "allocates more than";
const NESTING: &str = "nesting is deeper";

/// A new package whose BUILD file calls a function with this body.
fn calling(body: &str) -> Repo {
    let repo = Repo::with(r#"put p/BUILD 'load(":a.bzl", "f"); f()'"#);
    repo.write(
        "p/a.bzl",
        format!("def f():\n {}\n", body.replace('\n', "\n ")),
    );
    repo
}

#[track_caller]
fn assert_refused(repo: &Repo, why: &str) {
    let outcome = repo.run("affected HEAD");
    let is_clear = [why, "tapsel's limit", "p/"]
        .iter()
        .all(|words| outcome.stderr.contains(words));
    assert!(
        outcome.status == Some(1) && is_clear && outcome.stderr.len() < 4000,
        "{:.2000}",
        outcome.to_string()
    );
}

#[track_caller]
fn assert_stopped(repo: &Repo, revisions: &str, why: &str) {
    let outcome = repo.run(&format!("affected {revisions}"));
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains(why),
        "{outcome}"
    );
}

#[test]
fn an_endless_loop() {
    assert_refused(
        &calling(
            "many = list(range(10000))\nfor _ in many:\n for _ in many:\n  for _ in many: pass",
        ),
        STEPS,
    );
}

#[test]
fn work_inside_builtins_counts() {
    assert_refused(
        &calling("s = 'a' * 10000000\nfor _ in range(1000000): s.find('b')"),
        STEPS,
    );
}

#[test]
fn huge_strings() {
    for text in [
        "'a' * 2000000000",
        "('a' * 100000).replace('a', 'b' * 100000)",
        "('a' * 100000).join([''] * 100000)",
    ] {
        assert_refused(&calling(text), MEMORY);
    }
}

#[test]
fn huge_lists() {
    for list in [
        "[0] * 2000000000",
        "(0, 1) * 2000000000",
        "list(range(2000000000))",
        "sorted(range(2000000000))",
    ] {
        assert_refused(&calling(list), MEMORY);
    }
}

#[test]
fn a_small_value_with_a_huge_text() {
    assert_refused(
        &calling("v = 'a' * 1000000\nfor _ in range(40): v = [v, v]\njson.encode(v)"),
        STEPS,
    );
}

#[test]
fn a_huge_number() {
    for number in [
        "n = 3\nfor _ in range(100): n *= n",
        &"9".repeat(30_000),
        "int('z' * 16000, 36)",
    ] {
        assert_refused(&calling(number), "more than 65536 bits");
    }
}

#[test]
fn a_long_name() {
    for name in [
        &"a".repeat(5000),
        "struct(**{'a' * 5000: 1})",
        "Label('a' * 5000)",
    ] {
        assert_refused(&calling(name), "a name is longer");
    }
}

#[test]
fn suites_that_each_hold_every_test() {
    let body = "for n in range(5000):\n native.sh_test(name = 't%d' % n)\n native.test_suite(name = 's%d' % n)";
    assert_refused(&calling(body), STEPS);
}

#[test]
fn deep_nesting_in_source() {
    let deep = |part: &str| part.repeat(20 * MAX_NESTING);
    let sources = [
        deep("(") + "1" + &deep(")"),
        deep("-") + "1",
        deep("not ") + "1",
        deep("lambda: ") + "1",
        deep("1 if 1 else ") + "1",
        "'a'".to_owned() + &deep(".a"),
        "'a'".to_owned() + &deep("[0]"),
        "[1 ".to_owned() + &deep("for _ in [1] ") + "]",
        (0..2 * MAX_NESTING)
            .map(|depth| format!("if 1:\n{}", " ".repeat(depth + 1)))
            .collect::<String>()
            + "pass",
    ];
    sources
        .iter()
        .for_each(|source| assert_refused(&calling(source), NESTING));
}

#[test]
fn deep_nesting_in_values() {
    let build = "a, b = (), ()\nfor _ in range(50000): a, b = (a,), (b,)\n";
    for use_of_it in [
        "str(a)",
        "a == b",
        "a < b",
        "{a: 1}",
        "json.encode(a)",
        "native.filegroup(name = 'x', srcs = a)",
    ] {
        assert_refused(&calling(&format!("{build}{use_of_it}")), NESTING);
    }
}

#[test]
fn a_value_that_holds_itself() {
    assert_refused(
        &calling("a = []\na.append(a)\nnative.filegroup(name = 'x', srcs = a)"),
        NESTING,
    );
}

#[test]
fn a_deep_value_is_dropped_without_a_crash() {
    let repo = calling("a = []\nfor _ in range(300000): a = [a]\nnative.sh_test(name = 't')");
    assert_eq!(repo.labels("HEAD"), ["//p:t"]);
}

#[test]
fn a_long_chain_of_loads() {
    let repo = Repo::with(r#"put p/BUILD 'load(":0.bzl", "X")'"#);
    for at in 0..MAX_NESTING + 10 {
        repo.write(
            &format!("p/{at}.bzl"),
            format!("load(':{}.bzl', Y = 'X')\nX = Y\n", at + 1),
        );
    }
    repo.write(&format!("p/{}.bzl", MAX_NESTING + 10), "X = 1");
    assert_refused(&repo, NESTING);
}

#[test]
fn a_huge_file() {
    let repo = Repo::with("");
    repo.write("p/BUILD", vec![b'#'; MAX_FILE_BYTES + 1]);
    assert_refused(&repo, "larger than");
}

/// What lies past the limit could select a test, so it must not be cut off.
#[test]
fn a_huge_file_of_settings() {
    for name in [".bazelrc", ".bazelignore", "tapsel.toml"] {
        let repo = Repo::with("");
        repo.write(name, vec![b'#'; MAX_FILE_BYTES + 1]);
        repo.sh(&format!("commit; rm {name}"));
        assert_stopped(
            &repo,
            "HEAD~1..HEAD",
            &format!("{name} is larger than 32 MiB"),
        );
    }
}

#[test]
fn many_imports() {
    let repo = Repo::with("");
    repo.write(".bazelrc", "try-import a.rc\n".repeat(1001));
    assert_stopped(&repo, "HEAD", "imports more than 1000 files");
}

#[test]
fn deep_folders() {
    let repo = Repo::with("");
    repo.write(&format!("{}BUILD", "a/".repeat(256)), "sh_test(name = 't')");
    assert_eq!(repo.labels("HEAD").len(), 1);
    repo.write(&format!("{}BUILD", "a/".repeat(257)), "");
    assert_stopped(&repo, "HEAD", "deeper than 256");
    repo.sh("commit");
    assert_stopped(&repo, "HEAD~1..HEAD", "deeper than 256");
}

#[test]
fn a_lock_file_that_pnpm_would_not_write_is_not_expanded() {
    let repo = Repo::with("");
    repo.write("MODULE.bazel", crate::models::NPM);
    repo.write(
        "BUILD",
        "load('@npm//:defs.bzl', 'npm_link_all_packages')\nnpm_link_all_packages(name = 'node_modules')",
    );
    repo.sh("commit; edit app/smoke.sh");
    let doubling = (1..60)
        .map(|n| format!("k{n}: [&a{n} [*a{0}, *a{0}]]\n", n - 1))
        .collect::<String>();
    for lock in [format!("k0: [&a0 x]\n{doubling}"), "- ".repeat(4 << 20)] {
        repo.write("pnpm-lock.yaml", lock);
        assert!(repo.labels("HEAD").contains(&"//app:smoke".into()));
    }
}

#[test]
fn a_result_that_an_export_could_not_give_back() {
    let repo = Repo::with("");
    repo.write(
        "a.xml",
        format!("<testsuite tests='1' name='{}'/>", "a".repeat(2 << 20)),
    );
    let outcome = repo.run("results import a.xml");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("longer than 256 KiB"),
        "{outcome}"
    );
}

#[test]
fn a_module_file_has_the_same_bounds() {
    assert_stopped(
        &Repo::with("add MODULE.bazel 'x = [0] * 2000000000'"),
        "HEAD",
        MEMORY,
    );
}

#[test]
fn a_glob_with_many_stars_ends() {
    let repo = calling(
        "native.sh_test(name = 't', data = native.glob(['*a' * 30 + 'b', '**/' * 30 + 'b']))",
    );
    repo.write(&format!("p/{}{}", "a/".repeat(30), "a".repeat(100)), "");
    repo.write(&format!("p/{}", "a".repeat(100)), "");
    assert_eq!(repo.labels("HEAD"), ["//p:t"]);
}

#[test]
fn what_was_past_a_limit_before_the_change_is_a_warning() {
    let repo = calling("[0] * 2000000000");
    repo.sh("commit; edit app/smoke.sh");
    let outcome = repo.run("affected HEAD");
    assert!(
        outcome.success() == "//app:smoke\n" && outcome.stderr.contains(MEMORY),
        "{outcome}"
    );
}

/// Each step points at a folder beside the repository, where every file would show in the output if it were read.
#[test]
fn nothing_outside_the_repository_is_read() {
    let outside = r#"put ../out/BUILD 'sh_test(name = "SECRET")'; put ../out/a.bzl 'X = "SECRET"'; put ../out/toml SECRET
        put ../out/rc 'build --deleted_packages=net'; put ../out/ignore net; put ../out/MODULE.bazel 'SECRET('
        uses() { put p/BUILD "load('$1', 'X'); sh_test(name = X)"; }; edit net/http_test.cc"#;
    let steps = [
        "ln -s ../out p",
        "ln -s \"$PWD/../out\" p",
        "mkdir p; ln -s ../../out/BUILD p/BUILD",
        "uses :a.bzl; ln -s ../../out/a.bzl p/a.bzl",
        "uses :../../out/a.bzl",
        "uses //../out:a.bzl",
        "uses @out//:a.bzl; add MODULE.bazel 'local_path_override(module_name = \"out\", path = \"../out\")'",
        "add MODULE.bazel 'include(\"//../out:MODULE.bazel\")'",
        "put p/BUILD '[sh_test(name = \"SEC\" + \"RET\") for _ in glob([\"../../out/rc\"])]'",
        "add .bazelrc 'import %workspace%/../out/rc'",
        "add .bazelrc \"import $PWD/../out/rc\"",
        "ln -sf ../out/rc .bazelrc",
        "ln -s ../out/ignore .bazelignore",
        "ln -s ../out/toml tapsel.toml",
        "put tapsel.toml 'models.acme = \"../out/toml\"'",
        "put tapsel.toml 'models.acme = \"m.bzl\"'; ln -s ../out/toml m.bzl",
    ];
    for step in steps {
        let repo = Repo::with(&format!("{outside}\n{step}"));
        let in_work_tree = repo.run("affected HEAD");
        repo.sh("commit");
        for outcome in [in_work_tree, repo.run("affected HEAD~1..HEAD")] {
            let is_sound =
                outcome.status == Some(1) || outcome.success().contains("//net:http_test");
            assert!(
                is_sound && !outcome.to_string().contains("SECRET"),
                "{step}: {outcome}"
            );
        }
    }
}
