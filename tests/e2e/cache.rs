//! After any run of edits, the answer from a warm cache is the one without a cache, byte for byte.

use std::{env, fs};

use fastrand::Rng;

use crate::cache_files::snapshots;
use crate::repo::Repo;

/// Enough that an edit to the common macro is folded into a new snapshot.
const PACKAGES: usize = 60;
const ROUNDS: usize = 20;

const SETUP: &str = r#"
put rules/BUILD 'toolchain_type(name = "type")'
put rules/flags.bzl 'FLAGS = ["v0"]'
put rules/rare.bzl 'RARE = ["v0"]'
put rules/defs.bzl 'load(":flags.bzl", "FLAGS")
lint_test = rule(lambda ctx: [], test = True, toolchains = ["//rules:type"])
def unit(deps, lint):
    native.cc_library(name = "lib", srcs = native.glob(["**/*.cc"]), deps = deps, copts = FLAGS)
    native.cc_test(name = "t", srcs = ["t.cc"], deps = [":lib"], data = native.glob(["data/**"]))
    native.cc_test(name = "soak", deps = [":lib"], tags = ["manual"])
    if lint:
        lint_test(name = "lint")'
put vendor/fmt/MODULE.bazel 'module(name = "fmt")'
put vendor/fmt/BUILD 'cc_library(name = "fmt", srcs = glob(["*.cc"]))'
put model.bzl 'def suite(name, uses):
    native.sh_test(name = name + "_v0", data = uses)'
add MODULE.bazel 'archive = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
archive(name = "zlib", url = "v0", patches = ["//rules:zlib.patch"])'
files vendor/fmt/fmt.cc rules/zlib.patch
"#;

/// `$p` and `$q` are folders that may be packages, and `$n` is a number.
const EDITS: &[&str] = &[
    "append $p/t.cc $n",
    "append $p/data/$n.txt $n",
    "append $p/sub/deep/$n.cc $n",
    "rm -rf $p/data $p/t.cc",
    "rm -rf $p",
    "rm -f $p/BUILD $p/BUILD.bazel",
    "[ ! -d $p -o -e $p$n ] || mv $p $p$n",
    "[ ! -f $p/t.cc ] || chmod +x $p/t.cc",
    "unit $p \"'//$q:lib'\"",
    "unit $p/sub \"'//$q:lib', '@fmt', '@zlib'\"",
    "unit ${p%/*} \"'//$q/sub:lib'\"",
    "append $p/BUILD '# $n'",
    "append $p/BUILD \"test_suite(name = 's$n', tests = ['//$q:soak'])\"",
    "append $p/BUILD \"sh_test(name = 'd$n', data = ['data', '//$q:t.cc'] + subpackages(include = ['**']))\"",
    "append $p/BUILD \"load('//rules:rare.bzl', R$n = 'RARE'); sh_test(name = 'r$n', args = R$n)\"",
    "append $p/BUILD \"load('@acme//:defs.bzl', s$n = 'suite'); s$n(name = 'u$n', uses = ['//$q:lib'])\"",
    "append $p/BUILD \"toolchain(name = 'c$n', toolchain = '//$q:lib', toolchain_type = '//rules:type')\"",
    "append $p/BUILD \"fail('$n')\"",
    "append $p/BUILD.bazel \"cc_library(name = 'lib$n')\"",
    "mkdir -p $p/data && ln -sfn ../../../$q/t.cc $p/data/file",
    "mkdir -p $p/data && ln -sfn ../../../$q/sub $p/data/folder",
    "rm -rf $p; mkdir -p ${p%/*}; ln -s ../$q $p",
    "mkdir -p $p && ln -sf ../../$q/BUILD $p/BUILD",
    "put rules/flags.bzl \"FLAGS = ['v$n']\"",
    "put rules/flags.bzl \"FLAGS = ['w$n']\"; rm -rf $p",
    "put rules/rare.bzl \"RARE = ['v$n']\"",
    "append rules/defs.bzl '# $n'",
    "append rules/zlib.patch $n",
    "append vendor/fmt/$n.cc $n",
    "toggle MODULE.bazel \"register_toolchains('//...')\"",
    "toggle MODULE.bazel \"local_path_override(module_name = 'fmt', path = 'vendor/fmt')\"",
    "toggle .bazelignore ${p%/*}",
    "toggle .bazelrc \"build --deleted_packages=$p\"",
    "toggle .bazelrc \"test --run_under=//$p:lib\"",
    "toggle tapsel.toml \"models.acme = 'model.bzl'\"",
    "toggle tapsel.toml \"triggers = [{ paths = ['rules'], targets = ['//...'] }]\"",
    "swap model.bzl _v _v$n",
];

pub const HELPERS: &str = r#"
append() { mkdir -p "$(dirname "$1")"; add "$1" "$2"; }
toggle() { touch "$1"; if grep -qxF "$2" "$1"; then grep -vxF "$2" "$1" >../rest || true; mv ../rest "$1"; else add "$1" "$2"; fi; }
unit() { put $1/BUILD "load('//rules:defs.bzl', 'unit'); unit([$2], True)"; }
"#;

/// Few, so that edits meet each other.
fn busy_folder(rng: &mut Rng) -> String {
    folder(rng.usize(..8))
}

fn folder(index: usize) -> String {
    format!("g{}/p{index}", index % 3)
}

pub fn workspace(rng: &mut Rng) -> Repo {
    let repo = Repo::from(&format!("workspace\n{SETUP}"));
    for index in 0..PACKAGES {
        let deps = if index == 0 {
            "@fmt".into()
        } else {
            format!("//{}:lib", folder(rng.usize(..index)))
        };
        let build = format!(
            "load('//rules:defs.bzl', 'unit')\nunit(['{deps}'], {})\n",
            rng.u8(..2)
        );
        for (name, text) in [
            ("BUILD", build.as_str()),
            ("t.cc", ""),
            ("sub/a.cc", ""),
            ("data/a.txt", ""),
        ] {
            repo.write(&format!("{}/{name}", folder(index)), text);
        }
    }
    repo.sh("commit; commit; commit");
    repo
}

/// Shell steps that need [`HELPERS`].
pub fn random_edits(rng: &mut Rng, round: usize) -> String {
    let mut steps = String::new();
    for n in (10 * round..).take(rng.usize(1..4)) {
        let (p, q, edit) = (
            busy_folder(rng),
            busy_folder(rng),
            rng.choice(EDITS).unwrap(),
        );
        // An edit may not apply, as in a folder that has become a dangling link.
        steps += &format!("p={p} q={q} n={n}; ({edit}) || true\n");
    }
    steps
}

fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let (repo, mut history) = (workspace(&mut rng), String::new());
    let (mut patched, mut folded, mut answered) = (0, 0, 0);
    for round in 0..ROUNDS {
        let mut steps = random_edits(&mut rng, round);
        // So that every seed folds at least once.
        if round == 1 {
            steps = "append rules/flags.bzl 'MORE = 1'\n".into();
        }
        if round == 1 || rng.u8(..3) > 0 {
            steps += "commit\n";
        }
        repo.sh(&format!("{HELPERS}{steps}"));
        let named = format!(
            "--files {}/t.cc {}/BUILD",
            busy_folder(&mut rng),
            busy_folder(&mut rng)
        );
        let change = rng
            .choice(["HEAD~1", "HEAD~2", "HEAD~1..HEAD", "HEAD..HEAD~2", &named])
            .unwrap();
        history += &format!("{steps}tapsel affected {change}\n");

        let before = snapshots(&repo);
        for arguments in [
            &format!("affected {change} --format json --builds"),
            "graph",
        ] {
            let (warm, cold) = (
                repo.run(arguments),
                repo.run(&format!("--no-cache {arguments}")),
            );
            assert!(
                matches!(cold.status, Some(0 | 1)),
                "seed {seed}:\n{history}{cold}"
            );
            answered += usize::from(cold.stdout.contains("distance"));
            let (warm, cold) = (warm.to_string(), cold.to_string());
            let difference = warm
                .lines()
                .zip(cold.lines())
                .find(|(warm, cold)| warm != cold);
            assert!(
                warm == cold,
                "seed {seed}, `{arguments}`, warm and cold: {difference:?}\n{history}"
            );
        }
        *(if snapshots(&repo) == before {
            &mut patched
        } else {
            &mut folded
        }) += 1;
    }
    assert!(
        patched > 0 && folded > 1,
        "seed {seed} patched {patched} times and wrote a snapshot {folded} times"
    );
    assert!(
        answered > ROUNDS / 2,
        "seed {seed} selected something in only {answered} rounds"
    );
}

/// Set `CACHE_SEEDS` to try more.
#[test]
fn the_warm_answer_is_the_cold_one() {
    (0..env::var("CACHE_SEEDS").map_or(4, |count| count.parse().unwrap())).for_each(check);
}

#[test]
fn a_submodule_that_gets_checked_out_is_seen() {
    let repo = Repo::with(
        r#"git init -q ../fmt; (cd ../fmt; put BUILD 'cc_test(name = "t", deps = ["//net:http"])'; commit)
        git submodule -q add "$PWD/../fmt" fmt; commit; edit net/http.cc; commit; git clone -q . ../ci; cd ../ci"#,
    );
    assert_eq!(
        repo.labels("HEAD~1"),
        ["//app:server_test", "//net:http_test"]
    );
    repo.sh("git submodule -q update --init");
    assert_eq!(
        repo.labels("HEAD~1"),
        ["//app:server_test", "//fmt:t", "//net:http_test"]
    );
    fs::remove_dir_all(repo.folder.join(".git/modules")).unwrap();
    repo.sh("rm -rf fmt; mkdir fmt");
    assert_eq!(
        repo.show("affected HEAD~1"),
        repo.show("affected HEAD~1 --no-cache")
    );
}

#[test]
fn two_workspaces_of_one_repository_share_a_cache() {
    let repo = Repo::from(
        "mkdir a b; (cd a; workspace); (cd b; workspace; rm -r app); commit; edit ?/net/http.cc",
    );
    assert_eq!(
        repo.labels("-C a HEAD"),
        ["//app:server_test", "//net:http_test"]
    );
    assert_eq!(repo.labels("-C b HEAD"), ["//net:http_test"]);
}
