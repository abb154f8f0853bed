//! A generated workspace, as data, and the files that it stands for.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::chance::{one_in, pick};
use super::flags::{RcLine, render_rc_files};
use super::platforms::{PLATFORM_COUNT, Platform, TOOLCHAIN_COUNT, Toolchain};
use super::target::{Kind, LIBRARY_RULES, Target};
use crate::repo::testdata;
use crate::tree::{self, File, Tree};
use crate::workspace::is_bazel_9;

/// The packages that can hold generated targets.
pub const PACKAGES: [&str; 6] = ["", "app", "app/ui", "base", "base/io/raw", "tests"];
const LIBRARY_COUNT: usize = 16;
const TEST_COUNT: usize = 14;

/// The sources of each generated package.
const PACKAGE_SOURCES: [&str; 4] = ["a.txt", "b.txt", "data/x.txt", "data/deep/y.txt"];
/// The sources that the fixed files name: a directory, and the stems of the `.txt` files in it.
const FIXED_SOURCES: [(&str, &str); 8] = [
    ("fallback", "fallback0 fallback1"),
    ("inner", "part0 part1 other data/item"),
    ("licenses", "free0 free1 paid"),
    (
        "repos",
        "anchor attribute0 attribute1 extension label0 label1 link listed/item overlay/laid0 \
         overlay/laid1 pointed0 pointed1 referred0 referred1 rooted sibling tag0 tag1 template value",
    ),
    ("shared", "linked0 linked1"),
    ("toolchains", "tool0 tool1 tool2 tool3 tool4"),
    (
        "tools",
        "auditor_linux auditor_other helper_linux helper_other wrapper_linux wrapper_other",
    ),
    (
        "tools",
        "plugin0_linux plugin0_other plugin1_linux plugin1_other \
         stamp0_linux stamp0_other stamp1_linux stamp1_other",
    ),
];

/// The arguments of a package's `package()`.
#[derive(Clone)]
pub struct Package {
    pub default_visibility: &'static str,
    pub default_license: Option<&'static str>,
    pub features: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct World {
    /// A target depends only on those before it.
    pub targets: Vec<Target>,
    pub packages: BTreeMap<String, Package>,
    pub platforms: Vec<Platform>,
    pub toolchains: Vec<Toolchain>,
    pub rc_lines: Vec<RcLine>,
    /// The packages that the package group `//groups:friends` leaves out.
    pub strangers: BTreeSet<String>,
    /// All but the files that the other fields stand for.
    pub files: Tree,
    /// How many targets were ever made, so that each gets a new name.
    targets_made: usize,
}

/// Returns the path of a file in a directory, which may be the root.
pub fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() {
        name.into()
    } else {
        format!("{directory}/{name}")
    }
}

impl World {
    pub fn random(random: &mut Rng) -> Self {
        let mut world = Self {
            files: tree::read(&testdata("property")),
            ..Self::default()
        };
        world.files.remove("README.md");
        // With both files, tapsel would take the union of what they say, which could hide a miss.
        let (unused, version) = if is_bazel_9() {
            ("WORKSPACE", "9.0.0")
        } else {
            ("MODULE.bazel", "7.7.1")
        };
        world.files.remove(unused);
        world
            .files
            .insert(".bazelversion".into(), File::Text(version.into()));
        for (directory, stems) in FIXED_SOURCES {
            for stem in stems.split(' ') {
                world.add_source(format!("{directory}/{stem}.txt"));
            }
        }
        for package in random.choose_multiple(PACKAGES, PACKAGES.len() - 1) {
            world.add_package(random, package);
        }
        for index in 0..PLATFORM_COUNT {
            world.platforms.push(Platform::random(random, index));
        }
        for _ in 0..TOOLCHAIN_COUNT {
            world.toolchains.push(Toolchain::random(random));
        }
        for _ in 0..random.usize(1..6) {
            world.rc_lines.push(RcLine::random(random));
        }
        if one_in(random, 3) {
            world.rc_lines.push(RcLine::turning_on_config(random));
        }
        for index in 0..LIBRARY_COUNT + TEST_COUNT {
            let kind = if index < LIBRARY_COUNT {
                Kind::random_library(random)
            } else {
                Kind::random_test(random)
            };
            let package = world.random_package(random);
            world.add_target(random, &package, kind);
        }
        world
    }

    /// Adds a file that holds its own path.
    pub fn add_source(&mut self, path: String) {
        self.files.insert(path.clone(), File::Text(path));
    }

    pub fn add_package(&mut self, random: &mut Rng, name: &str) {
        let package = Package {
            default_visibility: pick(random, &["//visibility:public", "//groups:friends"]),
            default_license: pick(
                random,
                &[None, Some("//licenses:free"), Some("//licenses:paid")],
            ),
            features: Vec::new(),
        };
        self.packages.insert(name.into(), package);
        for source in PACKAGE_SOURCES {
            self.add_source(join(name, source));
        }
        let root = "../".repeat(name.split_terminator('/').count());
        let to_file = File::Link(format!("{root}shared/linked0.txt"));
        self.files.insert(join(name, "link.txt"), to_file);
        if random.bool() {
            let to_directory = File::Link(format!("../{root}shared"));
            self.files.insert(join(name, "data/shared"), to_directory);
        }
    }

    pub fn random_package(&self, random: &mut Rng) -> String {
        random.choice(self.packages.keys()).unwrap().clone()
    }

    pub fn add_target(&mut self, random: &mut Rng, package: &str, kind: Kind) {
        self.targets_made += 1;
        let name = format!("t{}", self.targets_made);
        let target = Target::random(random, package, name, kind, &self.targets);
        self.targets.push(target);
    }

    /// Returns every file, by its path.
    pub fn render(&self) -> Tree {
        let mut texts = BTreeMap::from([
            ("groups/BUILD".to_owned(), self.render_groups()),
            ("platforms/BUILD".to_owned(), self.render_platforms()),
            ("toolchains/BUILD".to_owned(), self.render_toolchains()),
            (
                "branches/BUILD".to_owned(),
                "exports_files(glob(['*.txt'], allow_empty = True))\n".into(),
            ),
        ]);
        for (path, text) in render_rc_files(&self.rc_lines) {
            texts.insert(path.into(), text);
        }
        for (name, package) in &self.packages {
            texts.insert(join(name, "BUILD"), self.render_package(name, package));
        }
        for branch in self.targets.iter().flat_map(|target| &target.branches) {
            if let Some(name) = branch.label.strip_prefix("//branches:") {
                texts.insert(join("branches", name), name.into());
            }
        }
        let mut files = self.files.clone();
        for (path, text) in texts {
            files.insert(path, File::Text(text));
        }
        files
    }

    fn render_groups(&self) -> String {
        let mut packages = vec!["//...".to_owned()];
        packages.extend(self.strangers.iter().map(|name| format!("-//{name}")));
        format!(
            "package_group(name = 'friends', includes = [':close_friends'])\n\
             package_group(name = 'close_friends', packages = {packages:?})\n"
        )
    }

    fn render_platforms(&self) -> String {
        let mut text = String::from("package(default_visibility = ['//visibility:public'])\n");
        for (index, platform) in self.platforms.iter().enumerate() {
            text += &platform.render(index);
        }
        text
    }

    fn render_toolchains(&self) -> String {
        let mut text = String::from("load('//rules:toolchains.bzl', 'tool')\n");
        for (index, toolchain) in self.toolchains.iter().enumerate() {
            text += &toolchain.render(index);
        }
        text
    }

    fn render_package(&self, name: &str, package: &Package) -> String {
        let mut calls = String::new();
        for target in &self.targets {
            if target.package == name {
                calls += &target.render();
            }
        }
        if name.contains('/') {
            calls += "check_all_libraries()\n";
        }
        format!(
            "{}package(default_visibility = [{:?}], default_applicable_licenses = {:?}, \
             features = {:?})\n{calls}",
            render_loads(&calls),
            package.default_visibility,
            package.default_license.as_slice(),
            package.features,
        )
    }
}

/// Returns a `load` of each function that these lines call, and of no other.
fn render_loads(calls: &str) -> String {
    let other_rules: [(&str, &[&str]); 3] = [
        ("plain", &["stamped", "check_test"]),
        ("transitions", &["for_platform", "cross_test"]),
        ("macros", &["check_all_libraries"]),
    ];
    let called: BTreeSet<_> = calls
        .lines()
        .filter_map(|line| line.split('(').next())
        .collect();
    let mut text = String::new();
    for (file, functions) in LIBRARY_RULES.into_iter().chain(other_rules) {
        for function in functions {
            if called.contains(function) {
                text += &format!("load('//rules:{file}.bzl', '{function}')\n");
            }
        }
    }
    if called.contains("foreign_tests") {
        text += "load('@foreign//:defs.bzl', 'foreign_tests')\n";
    }
    text
}
