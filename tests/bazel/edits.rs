//! Changes to a generated workspace. Some of them break the build.

use fastrand::Rng;

use crate::world::{File, Kind, PACKAGES, World, join};

/// It may find nothing to change.
pub type Edit = fn(&mut World, &mut Rng) -> Option<()>;

pub const EDITS: &[(&str, Edit)] = &[
    ("edit a source", |world, random| {
        edit_source(world, random, "")
    }),
    ("edit a linked source", |world, random| {
        edit_source(world, random, "shared/")
    }),
    ("edit a source of the inner module", |world, random| {
        edit_source(world, random, "inner/")
    }),
    ("edit a private default's file", |world, random| {
        edit_source(world, random, "tools/stamp")
    }),
    ("edit a toolchain's file", |world, random| {
        edit_source(world, random, "tools/compiler")
    }),
    ("add a file", add_file),
    ("remove a file", |world, random| {
        world.files.remove(&source(world, random, "")?).map(drop)
    }),
    ("point a link elsewhere", move_link),
    ("change an attribute", |world, random| {
        random
            .choice(&mut world.targets)
            .map(|target| target.salt += 1)
    }),
    ("change a target's inputs", change_inputs),
    ("change tags", change_tags),
    ("change a target's visibility", change_visibility),
    ("change a package group", change_friends),
    ("add a target", add_target),
    ("remove a target", remove_target),
    ("add a package", add_package),
    ("add or remove a package inside a glob", split_package),
    ("remove a package", remove_package),
    ("change a macro", |world, random| {
        flip(world, random, &["macro", "checks"])
    }),
    ("change a constant that a rule reads", |world, random| {
        flip(world, random, &["version", "flavour"])
    }),
    ("change a rule's default", |world, random| {
        flip(world, random, &["width", "stamp"])
    }),
    ("change a rule's implementation", |world, random| {
        flip(world, random, &["check"])
    }),
    ("change the toolchain", |world, random| {
        flip(world, random, &["compiler", "registered"])
    }),
    ("change the inner module's BUILD file", |world, random| {
        flip(world, random, &["part"])
    }),
    ("change a flag", |world, random| {
        flip(world, random, &["env", "level"])
    }),
    ("take the other branch of each select", switch_flavour),
];

fn text<'w>(world: &'w mut World, path: &str) -> Option<&'w mut String> {
    match world.files.get_mut(path)? {
        File::Text(text) => Some(text),
        File::Link(_) => None,
    }
}

fn source(world: &World, random: &mut Rng, prefix: &str) -> Option<String> {
    let sources = world
        .files
        .keys()
        .filter(|path| path.starts_with(prefix) && path.ends_with(".txt"));
    random.choice(sources.cloned().collect::<Vec<_>>())
}

fn edit_source(world: &mut World, random: &mut Rng, prefix: &str) -> Option<()> {
    let path = source(world, random, prefix)?;
    text(world, &path).map(|text| text.push('+'))
}

fn add_file(world: &mut World, random: &mut Rng) -> Option<()> {
    let folder = random.choice(
        world
            .packages
            .iter()
            .map(String::as_str)
            .chain(["shared", "inner"])
            .collect::<Vec<_>>(),
    )?;
    let path = join(
        folder,
        random.choice([
            "new.txt",
            "data/new.txt",
            "data/.hidden",
            "data/more/é z.txt",
        ])?,
    );
    world
        .files
        .insert(path, File::Text(random.u32(..).to_string()));
    Some(())
}

fn move_link(world: &mut World, random: &mut Rng) -> Option<()> {
    let File::Link(target) = world
        .files
        .get_mut(&join(random.choice(&world.packages)?, "link.txt"))?
    else {
        return None;
    };
    *target = if target == "b.txt" {
        "data/deep/y.txt"
    } else {
        "b.txt"
    }
    .into();
    Some(())
}

fn change_inputs(world: &mut World, random: &mut Rng) -> Option<()> {
    let index = random.usize(..world.targets.len());
    let (earlier, rest) = world.targets.split_at_mut(index);
    rest.first_mut()
        .map(|target| target.shuffle_inputs(random, earlier))
}

fn change_tags(world: &mut World, random: &mut Rng) -> Option<()> {
    let tagged = world
        .targets
        .iter_mut()
        .filter(|target| matches!(target.kind, Kind::Test | Kind::Suite));
    random
        .choose_multiple(tagged, 4)
        .into_iter()
        .for_each(|target| target.shuffle_tags(random));
    Some(())
}

fn change_visibility(world: &mut World, random: &mut Rng) -> Option<()> {
    let visibility = random.choice([
        "//visibility:private",
        "//config:friends",
        "//app:__subpackages__",
    ]);
    random
        .choice(world.targets.iter_mut().take(12))
        .map(|target| target.visibility = visibility)
}

fn change_friends(world: &mut World, random: &mut Rng) -> Option<()> {
    world
        .friends
        .remove(random.choice(&world.packages)?)
        .then_some(())
}

fn add_target(world: &mut World, random: &mut Rng) -> Option<()> {
    world.add_target(random, None);
    Some(())
}

fn remove_target(world: &mut World, random: &mut Rng) -> Option<()> {
    world.targets.remove(random.choice(0..world.targets.len())?);
    Some(())
}

fn add_package(world: &mut World, random: &mut Rng) -> Option<()> {
    let package = PACKAGES
        .into_iter()
        .find(|package| !world.packages.contains(*package))?;
    world.add_package(random, package);
    (0..3).for_each(|_| world.add_target(random, Some(package)));
    Some(())
}

fn split_package(world: &mut World, random: &mut Rng) -> Option<()> {
    let path = join(
        random.choice(&world.packages)?,
        random.choice(["data/BUILD", "data/deep/BUILD.bazel"])?,
    );
    if world.files.remove(&path).is_none() {
        world.files.insert(path, File::Text(String::new()));
    }
    Some(())
}

/// Its files stay, and so fall to the package above.
fn remove_package(world: &mut World, random: &mut Rng) -> Option<()> {
    let package = random.choice(&world.packages)?.clone();
    world.packages.remove(&package);
    world.targets.retain(|target| target.package != package);
    if random.bool() {
        let is_kept = |label: &String| !label.starts_with(&format!("//{package}:"));
        for target in &mut world.targets {
            target.deps.retain(is_kept);
            target.choice.take_if(|labels| !labels.iter().all(is_kept));
        }
    }
    Some(())
}

/// Swaps the last 0 or 1 for the other, in each line that ends with one of these comments.
fn flip(world: &mut World, random: &mut Rng, comments: &[&str]) -> Option<()> {
    let comment = format!("  # {}\n", random.choice(comments)?);
    for file in world.files.values_mut() {
        if let File::Text(text) = file
            && let Some(end) = text.find(&comment)
        {
            let at = text[..end].rfind(['0', '1'])?;
            text.replace_range(
                at..=at,
                if text[at..].starts_with('0') {
                    "1"
                } else {
                    "0"
                },
            );
        }
    }
    Some(())
}

fn switch_flavour(world: &mut World, _: &mut Rng) -> Option<()> {
    let rc = text(world, "tools/more.rc")?;
    *rc = if rc.contains("fast") {
        rc.replace("fast", "slow")
    } else {
        rc.replace("slow", "fast")
    };
    Some(())
}
