//! Changes to a generated workspace. Some of them break the build, and some find nothing to change.

use fastrand::Rng;

use super::chance::{one_in, pick};
use super::flags::RcLine;
use super::platforms::{Platform, Toolchain};
use super::target::{Kind, Target};
use super::world::{PACKAGES, World, join};
use crate::tree::File;

/// The end of a line in the fixed files whose last 0 or 1 may be swapped for the other.
const FLIP_MARK: &str = "  # flip\n";

type Edit = fn(&mut World, &mut Rng);

/// Each edit, with its share of the draws.
const EDITS: &[(Edit, usize)] = &[
    (flip_line, 12),
    (edit_repository_input, 6),
    (add_file, 2),
    (remove_file, 1),
    (move_link, 1),
    (change_attribute, 1),
    (change_inputs, 2),
    (change_tags, 1),
    (change_compatibility, 2),
    (change_common_attribute, 3),
    (change_visibility, 2),
    (change_package_defaults, 3),
    (change_package_group, 1),
    (add_target, 1),
    (remove_target, 1),
    (add_package, 1),
    (split_package, 1),
    (remove_package, 1),
    (change_platform, 4),
    (change_toolchain, 4),
    (add_flag, 8),
    (change_flags, 5),
];

/// Makes one random edit that changes some file.
pub fn edit(world: &mut World, random: &mut Rng) {
    let mut draws = Vec::new();
    for &(edit, share) in EDITS {
        draws.extend(std::iter::repeat_n(edit, share));
    }
    let before = world.render();
    while world.render() == before {
        pick(random, &draws)(world, random);
    }
}

/// Swaps the last 0 or 1 for the other, in one of the marked lines.
pub fn flip_line(world: &mut World, random: &mut Rng) {
    let mut digits = Vec::new();
    for (path, file) in &world.files {
        if let File::Text(text) = file {
            for (end, _) in text.match_indices(FLIP_MARK) {
                digits.push((path.clone(), text[..end].rfind(['0', '1']).unwrap()));
            }
        }
    }
    let (path, at) = pick(random, &digits);
    if let Some(File::Text(text)) = world.files.get_mut(&path) {
        let other = if text[at..].starts_with('0') {
            "1"
        } else {
            "0"
        };
        text.replace_range(at..=at, other);
    }
}

fn random_target<'w>(world: &'w mut World, random: &mut Rng) -> &'w mut Target {
    random.choice(&mut world.targets).unwrap()
}

/// Picks one of the `.txt` files whose path passes a test.
fn random_source(world: &World, random: &mut Rng, is_wanted: fn(&str) -> bool) -> String {
    let paths = world.files.keys();
    let sources = paths.filter(|path| path.ends_with(".txt") && is_wanted(path));
    pick(random, &sources.collect::<Vec<_>>()).clone()
}

/// Edits a file that a repository rule may read. The action graph shows all other sources.
fn edit_repository_input(world: &mut World, random: &mut Rng) {
    let path = random_source(world, random, |path| path.starts_with("repos/"));
    if let Some(File::Text(text)) = world.files.get_mut(&path) {
        text.push('+');
    }
}

fn add_file(world: &mut World, random: &mut Rng) {
    let package = world.random_package(random);
    let directory = pick(
        random,
        &[&package, &package, "shared", "inner", "repos/listed"],
    );
    let names = [
        "new.txt",
        "data/new.txt",
        "data/.hidden",
        "data/more/é z.txt",
    ];
    world.add_source(join(directory, pick(random, &names)));
}

fn remove_file(world: &mut World, random: &mut Rng) {
    // Without `value.txt` packages fail to load, and Bazel lists none of their targets.
    let path = random_source(world, random, |path| path != "repos/value.txt");
    world.files.remove(&path);
}

fn move_link(world: &mut World, random: &mut Rng) {
    let path = join(&world.random_package(random), "link.txt");
    let destination = pick(random, &["b.txt", "data/deep/y.txt"]);
    world.files.insert(path, File::Link(destination.into()));
}

fn change_attribute(world: &mut World, random: &mut Rng) {
    random_target(world, random).salt += 1;
}

fn change_inputs(world: &mut World, random: &mut Rng) {
    let index = random.usize(..world.targets.len());
    let (earlier, rest) = world.targets.split_at_mut(index);
    rest[0].choose_inputs(random, earlier);
}

fn change_tags(world: &mut World, random: &mut Rng) {
    for _ in 0..4 {
        random_target(world, random).choose_tags(random);
        random_target(world, random).tags.reverse();
    }
}

fn change_compatibility(world: &mut World, random: &mut Rng) {
    random_target(world, random).choose_compatibility(random);
}

/// Sets an attribute that looks like metadata. Some are, and some can break or alter a test.
fn change_common_attribute(world: &mut World, random: &mut Rng) {
    let target = random_target(world, random);
    let mut attributes = vec![
        "testonly = True",
        "testonly = False",
        "deprecation = 'Old.'",
    ];
    if target.kind != Kind::Alias {
        attributes.extend([
            "applicable_licenses = ['//licenses:paid']",
            "applicable_licenses = ['//licenses:absent']",
            "features = []",
            "features = ['own']",
        ]);
    }
    match target.kind {
        Kind::Filegroup | Kind::Genrule => attributes.push("licenses = ['notice']"),
        Kind::Test(_) => attributes.extend([
            "flaky = False",
            "size = 'medium'",
            "size = 'small'",
            "timeout = 'moderate'",
            "shard_count = 2",
            "args = ['-v']",
        ]),
        _ => {}
    }
    target.common_attribute = Some(pick(random, &attributes));
}

fn change_visibility(world: &mut World, random: &mut Rng) {
    let lists: [&[&str]; 6] = [
        &["//visibility:public"],
        &["//visibility:private"],
        &["//groups:friends"],
        &["//app:__subpackages__"],
        &["//app:__pkg__", "//base:__subpackages__"],
        &["//:__subpackages__"],
    ];
    for _ in 0..2 {
        random_target(world, random).visibility = Some(pick(random, &lists).to_vec());
    }
}

fn change_package_defaults(world: &mut World, random: &mut Rng) {
    let package = random.choice(world.packages.values_mut()).unwrap();
    match random.u8(..3) {
        0 => {
            let labels = [
                "//visibility:public",
                "//groups:friends",
                "//app:__subpackages__",
            ];
            package.default_visibility = pick(random, &labels);
        }
        1 => {
            let labels = [None, Some("//licenses:free"), Some("//licenses:paid")];
            package.default_license = pick(random, &labels);
        }
        _ => package.features = vec!["shared"],
    }
}

fn change_package_group(world: &mut World, random: &mut Rng) {
    let package = world.random_package(random);
    world.strangers.insert(package);
}

fn add_target(world: &mut World, random: &mut Rng) {
    let package = world.random_package(random);
    let kinds = [Kind::random_library(random), Kind::random_test(random)];
    let kind = pick(random, &kinds);
    world.add_target(random, &package, kind);
}

fn remove_target(world: &mut World, random: &mut Rng) {
    // Bazel cannot list `//...` if a test suite names a target that is missing.
    let index = random.usize(..world.targets.len());
    let label = world.targets.remove(index).label();
    for target in &mut world.targets {
        if target.kind == Kind::Suite {
            target.deps.retain(|test| *test != label);
        }
    }
}

fn add_package(world: &mut World, random: &mut Rng) {
    let package = pick(random, &PACKAGES);
    if !world.packages.contains_key(package) {
        world.add_package(random, package);
        for kind in [Kind::random_library(random), Kind::random_test(random)] {
            world.add_target(random, package, kind);
        }
    }
}

/// Adds a package among the files that globs match.
fn split_package(world: &mut World, random: &mut Rng) {
    let name = pick(random, &["data/BUILD", "data/deep/BUILD.bazel"]);
    let path = join(&world.random_package(random), name);
    world.files.insert(path, File::Text(String::new()));
}

/// Removes a BUILD file. The package's files stay, and so fall to the package above.
fn remove_package(world: &mut World, random: &mut Rng) {
    let package = world.random_package(random);
    world.packages.remove(&package);
    world.targets.retain(|target| target.package != package);
    let prefix = format!("//{package}:");
    for target in &mut world.targets {
        if target.kind == Kind::Suite || random.bool() {
            target.deps.retain(|label| !label.starts_with(&prefix));
            target.tools.retain(|label| !label.starts_with(&prefix));
        }
    }
}

fn change_platform(world: &mut World, random: &mut Rng) {
    let index = random.usize(..world.platforms.len());
    if one_in(random, 4) {
        world.platforms[index].image += 1;
    } else {
        world.platforms[index] = Platform::random(random, index);
    }
}

fn change_toolchain(world: &mut World, random: &mut Rng) {
    let index = random.usize(..world.toolchains.len());
    if one_in(random, 4) {
        world.toolchains.swap(0, index);
    } else {
        world.toolchains[index] = Toolchain::random(random);
    }
}

fn add_flag(world: &mut World, random: &mut Rng) {
    let line = if one_in(random, 8) {
        RcLine::turning_on_config(random)
    } else {
        RcLine::random(random)
    };
    let index = random.usize(..=world.rc_lines.len());
    world.rc_lines.insert(index, line);
}

/// Removes a line of the rc files, or moves it to another place or config.
fn change_flags(world: &mut World, random: &mut Rng) {
    let Some(index) = random.choice(0..world.rc_lines.len()) else {
        return;
    };
    let mut line = world.rc_lines.remove(index);
    match random.u8(..3) {
        0 => return,
        1 => line.is_imported = !line.is_imported,
        _ => line.move_to_another_config(random),
    }
    world.rc_lines.push(line);
}
