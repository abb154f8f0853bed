//! The generated platforms and toolchains.

use fastrand::Rng;

use super::chance::{one_in, pick};
use crate::workspace::is_bazel_9;

/// The platforms are `//platforms:p0` and so on. The fixed files and the flags name them.
pub const PLATFORM_COUNT: usize = 4;
/// The toolchains are `//toolchains:t0` and so on, and the first that fits wins.
pub const TOOLCHAIN_COUNT: usize = 5;

/// The values of each constraint setting. Some are aliases of others.
const SETTINGS: [&[&str]; 4] = [
    &[
        "@platforms//os:linux",
        "@platforms//os:linux",
        "@platforms//os:macos",
        "@platforms//os:osx",
        "@platforms//os:none",
    ],
    &[
        "@platforms//cpu:x86_64",
        "@platforms//cpu:aarch64",
        "@platforms//cpu:arm64",
    ],
    &["//config:glibc", "//config:musl"],
    &["//config:gpu"],
];

#[derive(Clone)]
pub struct Platform {
    constraints: Vec<&'static str>,
    parent: Option<String>,
    /// Whether choosing it also sets a build setting. Bazel 7 has no such attribute.
    sets_flag: bool,
    /// An execution property, or 0 for none.
    pub image: u32,
}

#[derive(Clone)]
pub struct Toolchain {
    toolchain_type: &'static str,
    target_constraints: Vec<&'static str>,
    exec_constraints: Vec<&'static str>,
    target_settings: Vec<&'static str>,
    /// The attribute through which it uses a tool whose sources depend on the platform.
    helper_attribute: &'static str,
}

/// Picks a value for each constraint setting, once in `rarity` times.
pub fn random_constraints(random: &mut Rng, rarity: u32) -> Vec<&'static str> {
    let mut constraints = Vec::new();
    for values in SETTINGS {
        if one_in(random, rarity) {
            constraints.push(pick(random, values));
        }
    }
    constraints
}

impl Platform {
    /// Makes the platform with this index. It may inherit from an earlier one, or from the host.
    pub fn random(random: &mut Rng, index: usize) -> Self {
        let parent = match random.u8(..4) {
            0 => Some("@bazel_tools//tools:host_platform".into()),
            1 if index > 0 => Some(format!(":p{}", random.usize(..index))),
            _ => None,
        };
        let mut constraints = Vec::new();
        for (position, values) in SETTINGS.into_iter().enumerate() {
            let is_required = parent.is_none() && position < 2;
            if is_required || one_in(random, 3) {
                constraints.push(pick(random, values));
            }
        }
        Self {
            constraints,
            parent,
            sets_flag: one_in(random, 6),
            image: 0,
        }
    }

    pub fn render(&self, index: usize) -> String {
        let mut arguments = format!("constraint_values = {:?}", self.constraints);
        if let Some(parent) = &self.parent {
            arguments += &format!(", parents = [{parent:?}]");
        }
        if self.sets_flag && is_bazel_9() {
            arguments += ", flags = ['--//config:mode=safe']";
        }
        if self.image > 0 {
            arguments += &format!(", exec_properties = {{'image': 'v{}'}}", self.image);
        }
        format!("platform(name = 'p{index}', {arguments})\n")
    }
}

impl Toolchain {
    pub fn random(random: &mut Rng) -> Self {
        let mut target_constraints = random_constraints(random, 3);
        if target_constraints.is_empty() && random.bool() {
            target_constraints.push("//config:special");
        }
        let mut target_settings = Vec::new();
        if one_in(random, 4) {
            let settings = ["//config:safe", "//config:fast", "//config:arm"];
            target_settings.push(pick(random, &settings));
        }
        Self {
            toolchain_type: pick(random, &["compiler", "compiler", "linter"]),
            target_constraints,
            exec_constraints: random_constraints(random, 9),
            target_settings,
            helper_attribute: pick(random, &["deps", "tools"]),
        }
    }

    pub fn render(&self, index: usize) -> String {
        let Self {
            toolchain_type,
            target_constraints,
            exec_constraints,
            target_settings,
            helper_attribute,
        } = self;
        format!(
            "tool(name = 'tool{index}', srcs = ['tool{index}.txt'], \
             {helper_attribute} = ['//tools:helper'])\n\
             toolchain(name = 't{index}', toolchain = ':tool{index}', \
             toolchain_type = '//config:{toolchain_type}', \
             target_compatible_with = {target_constraints:?}, \
             exec_compatible_with = {exec_constraints:?}, target_settings = {target_settings:?})\n"
        )
    }
}
