//! A generated workspace, as data.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;

pub const PACKAGES: [&str; 8] = [
    "",
    "app",
    "app/ui",
    "base",
    "base/io/raw",
    "lib",
    "net",
    "tests",
];
pub const FILES: [&str; 4] = ["a.txt", "b.txt", "data/x.txt", "data/deep/y.txt"];
const SOURCES: [&str; 8] = [
    "['a.txt']",
    "['b.txt']",
    "['link.txt']",
    "['data/x.txt']",
    "glob(['*.txt'], exclude = ['a.txt'], allow_empty = True)",
    "glob(['data/**'], allow_empty = True)",
    "glob(['**/*.txt'], exclude = ['data/deep/**'], allow_empty = True)",
    "['@inner//:files']",
];

#[derive(Clone)]
pub struct World {
    /// A target depends only on those before it.
    pub targets: Vec<Target>,
    pub packages: BTreeSet<String>,
    /// All but the files that the other fields stand for.
    pub files: BTreeMap<String, File>,
    /// The packages that may use targets which are only visible to friends.
    pub friends: BTreeSet<String>,
    /// The packages whose targets are only visible to friends, unless they say otherwise.
    pub reserved: BTreeSet<String>,
    names: usize,
}

#[derive(Clone, PartialEq)]
pub enum File {
    Text(String),
    Link(String),
}

#[derive(Clone)]
pub struct Target {
    pub package: String,
    pub name: String,
    pub kind: Kind,
    pub srcs: &'static str,
    pub deps: Vec<String>,
    /// What it also depends on with and without `--define flavour=fast`.
    pub choice: Option<[String; 2]>,
    pub salt: u32,
    pub tags: Vec<&'static str>,
    pub visibility: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Library,
    Macro,
    Stamped,
    Compiled,
    Alias,
    Filegroup,
    Genrule,
    Test,
    Suite,
    Foreign,
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.into()
    } else {
        format!("{folder}/{name}")
    }
}

impl World {
    /// `foreign` declares that ruleset, for MODULE.bazel and for WORKSPACE.
    pub fn new(random: &mut Rng, foreign: &(String, String)) -> Self {
        let toolchains = "register_toolchains('//tools:toolchain0')  # registered\n";
        let module = "bazel_dep(name = 'inner')\nlocal_path_override(module_name = 'inner', path = 'inner')\n";
        let legacy = "local_repository(name = 'inner', path = 'inner')\n";
        let texts = [
            ("MODULE.bazel", &*[&foreign.0, module, toolchains].concat()),
            ("WORKSPACE", &[&foreign.1, legacy, toolchains].concat()),
            (".bazelignore", "inner\n"),
            (
                ".bazelrc",
                "import %workspace%/tools/more.rc\ntest --test_env=ROUND=0  # env\n",
            ),
            (
                "tools/more.rc",
                "build --define flavour=slow\nbuild --//config:level=0  # level\n",
            ),
            ("tools/BUILD", include_str!("starlark/tools.BUILD")),
            ("rules/BUILD", ""),
            ("rules/rules.bzl", include_str!("starlark/rules.bzl")),
            (
                "rules/constants.bzl",
                include_str!("starlark/constants.bzl"),
            ),
            ("rules/macros.bzl", include_str!("starlark/macros.bzl")),
            ("inner/MODULE.bazel", "module(name = 'inner')\n"),
            ("inner/WORKSPACE", ""),
            ("inner/BUILD", include_str!("starlark/inner.BUILD")),
        ];
        let plain = [
            "tools/stamp",
            "tools/compiler",
            "inner/part",
            "inner/data/item",
            "shared/linked",
        ];
        let plain = plain
            .iter()
            .flat_map(|stem| [0, 1].map(|index| format!("{stem}{index}.txt")));
        let files = texts
            .iter()
            .map(|(path, text)| (path.to_string(), File::Text(text.to_string())));
        let mut world = Self {
            targets: Vec::new(),
            packages: BTreeSet::new(),
            files: files
                .chain(plain.map(|path| (path.clone(), File::Text(path))))
                .collect(),
            friends: PACKAGES.map(String::from).into(),
            reserved: BTreeSet::new(),
            names: 0,
        };
        random
            .choose_multiple(PACKAGES.iter(), 6)
            .into_iter()
            .for_each(|package| world.add_package(random, package));
        (0..36).for_each(|_| world.add_target(random, None));
        world
    }

    pub fn add_package(&mut self, random: &mut Rng, package: &str) {
        self.packages.insert(package.into());
        self.files
            .extend(FILES.map(|name| (join(package, name), File::Text(join(package, name)))));
        let root = "../".repeat(package.split_terminator('/').count());
        self.files.insert(
            join(package, "link.txt"),
            File::Link(format!("{root}shared/linked0.txt")),
        );
        if random.bool() {
            self.files.insert(
                join(package, "data/shared"),
                File::Link(format!("../{root}shared")),
            );
        }
        self.reserved
            .extend(random.bool().then(|| package.to_owned()));
    }

    pub fn add_target(&mut self, random: &mut Rng, package: Option<&str>) {
        use Kind::*;
        let kinds = [
            Library, Library, Macro, Stamped, Compiled, Alias, Filegroup, Genrule,
        ];
        let later = [Test, Test, Test, Test, Test, Suite, Suite, Foreign];
        let kinds = if self.names > 12 && random.u8(..4) > 0 {
            later
        } else {
            kinds
        };
        let kind = random.choice(kinds).unwrap();
        let package = package
            .unwrap_or_else(|| random.choice(&self.packages).unwrap())
            .to_owned();
        self.names += 1;
        let name = format!("t{}", self.names);
        let mut target = Target {
            package,
            name,
            kind,
            srcs: "",
            deps: vec![],
            choice: None,
            salt: 0,
            tags: vec![],
            visibility: None,
        };
        target.shuffle_inputs(random, &self.targets);
        target.shuffle_tags(random);
        self.targets.push(target);
    }

    /// Every file, by its path.
    pub fn render(&self) -> BTreeMap<String, File> {
        let friends: Vec<_> = self
            .friends
            .iter()
            .map(|package| format!("//{package}"))
            .collect();
        let config =
            include_str!("starlark/config.BUILD").replace("FRIENDS", &format!("{friends:?}"));
        let mut files = self.files.clone();
        files.insert("config/BUILD".into(), File::Text(config));
        for package in &self.packages {
            let audience = if self.reserved.contains(package) {
                "//config:friends"
            } else {
                "//visibility:public"
            };
            let targets: Vec<_> = self
                .targets
                .iter()
                .filter(|target| target.package == *package)
                .collect();
            let mut text = String::from(
                "load('//rules:rules.bzl', 'check_test', 'compiled', 'library', 'stamped')\n\
                 load('//rules:macros.bzl', 'check_all_libraries', 'checked_library')\n",
            );
            if targets.iter().any(|target| target.kind == Kind::Foreign) {
                text += "load('@foreign//:defs.bzl', 'foreign_tests')\n";
            }
            writeln!(
                text,
                "package(default_visibility = [{audience:?}])\nexports_files(['a.txt'])"
            )
            .unwrap();
            targets
                .iter()
                .for_each(|target| writeln!(text, "{}", target.render()).unwrap());
            if package.contains('/') {
                text += "check_all_libraries()\n";
            }
            files.insert(join(package, "BUILD"), File::Text(text));
        }
        files
    }
}

impl Target {
    pub fn label(&self) -> String {
        let suffix = if matches!(self.kind, Kind::Stamped | Kind::Genrule) {
            ".out"
        } else {
            ""
        };
        format!("//{}:{}{suffix}", self.package, self.name)
    }

    fn runs(&self) -> bool {
        matches!(self.kind, Kind::Test | Kind::Suite | Kind::Foreign)
    }

    pub fn shuffle_inputs(&mut self, random: &mut Rng, earlier: &[Target]) {
        let is_suite = self.kind == Kind::Suite;
        let usable = earlier
            .iter()
            .filter(|other| other.runs() == is_suite && other.kind != Kind::Foreign);
        let exported = earlier
            .iter()
            .filter(|other| !is_suite && other.package != self.package)
            .take(2);
        let labels: BTreeSet<_> = usable
            .map(Target::label)
            .chain(exported.map(|other| format!("//{}:a.txt", other.package)))
            .collect();
        let mut labels = Vec::from_iter(labels);
        random.shuffle(&mut labels);
        self.srcs = random.choice(SOURCES).unwrap();
        self.deps = labels
            .drain(..random.usize(..3).min(labels.len()))
            .collect();
        self.choice = labels
            .first_chunk()
            .filter(|_| !is_suite && random.u8(..4) == 0)
            .cloned();
    }

    pub fn shuffle_tags(&mut self, random: &mut Rng) {
        let tags: &[&str] = if self.kind == Kind::Suite {
            &["manual", "slow", "-flaky"]
        } else {
            &["manual", "slow", "flaky"]
        };
        self.tags = tags
            .iter()
            .copied()
            .filter(|_| random.u8(..4) == 0)
            .collect();
    }

    fn render(&self) -> String {
        let Self {
            name,
            srcs,
            deps,
            salt,
            tags,
            ..
        } = self;
        let choice = self.choice.as_ref().map(|[fast, other]| {
            format!(
                " + select({{'//config:fast': [{fast:?}], '//conditions:default': [{other:?}]}})"
            )
        });
        let all = format!("{deps:?}{}", choice.unwrap_or_default());
        let common = format!("srcs = {srcs}, deps = {all}, salt = {salt}");
        let (function, arguments) = match self.kind {
            Kind::Library => ("library", common),
            Kind::Macro => ("checked_library", common),
            Kind::Stamped => ("stamped", common),
            Kind::Compiled => ("compiled", common),
            Kind::Foreign => ("foreign_tests", common),
            Kind::Test => ("check_test", format!("{common}, tags = {tags:?}")),
            Kind::Suite => ("test_suite", format!("tests = {deps:?}, tags = {tags:?}")),
            Kind::Alias => (
                "alias",
                format!(
                    "actual = {:?}",
                    deps.first().map_or("b.txt", String::as_str)
                ),
            ),
            Kind::Filegroup => ("filegroup", format!("srcs = {srcs} + {all}")),
            Kind::Genrule => {
                let command = format!("(echo {salt}; cksum /dev/null $(SRCS)) >$@");
                (
                    "genrule",
                    format!("srcs = {srcs} + {all}, outs = ['{name}.out'], cmd = {command:?}"),
                )
            }
        };
        let visibility = self
            .visibility
            .map(|label| format!(", visibility = [{label:?}]"))
            .unwrap_or_default();
        format!("{function}(name = {name:?}, {arguments}{visibility})")
    }
}
