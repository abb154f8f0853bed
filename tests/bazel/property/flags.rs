//! The generated rc files, the flags of a run, and the ways to tell tapsel about that run.

use fastrand::Rng;

use super::chance::{one_in, pick};
use super::platforms::PLATFORM_COUNT;

const CONFIGS: [&str; 3] = ["ci", "fast", "cross"];

/// Flags that name no platform and no target. tapsel allows for them on any command line.
const VALUE_FLAGS: &[&str] = &[
    "--define=flavour=fast",
    "--define flavour=slow",
    "--//config:mode=safe",
    "--//config:mode=quick",
    "--//config:level=1",
    "--//config:level=2",
    "-c opt",
    "--copt=-O1",
    "--javacopt=-Xlint",
];

/// Flags that only the rc files hold. A `#` stands for a platform's number.
const RC_FLAGS: &[&str] = &[
    "--platforms=//platforms:p#",
    "--platforms //platforms:p#",
    "--host_platform=//platforms:p#",
    "--extra_execution_platforms=//platforms:p#",
    "--extra_toolchains=//toolchains:t#",
    "--//config:plugin=//tools:plugin1",
    "--mode=safe",
    "--run_under=//tools:wrapper",
    "--enable_platform_specific_config",
    "--host_copt=-O#",
    "--linkopt=-l#",
    "--host_linkopt=-l#",
    "--host_compilation_mode=dbg",
    "--features=f#",
    "--host_features=f#",
    "--action_env=LEVEL=#",
    "--host_action_env=LEVEL=#",
    "--repo_env=EDITION=#",
    "--test_env=ROUND=#",
    "--test_arg=#",
    "--nocheck_visibility",
    "--verbose_failures",
    "--jobs=1#",
];

/// One line of an rc file.
#[derive(Clone)]
pub struct RcLine {
    command: &'static str,
    config: Option<&'static str>,
    flag: String,
    /// Whether it lies in the file that `.bazelrc` imports.
    pub is_imported: bool,
}

/// A target platform that the command line chooses.
struct TargetPlatform {
    label: String,
    /// The value of tapsel's `--platform` that means the same.
    name: String,
}

/// The flags of the run for which tests are selected.
pub struct Invocation {
    configs: Vec<&'static str>,
    platform: Option<TargetPlatform>,
    other_flags: Vec<&'static str>,
}

/// How much tapsel is told about the run.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Told {
    Nothing,
    Configs,
    Platform,
    BazelFlags,
}

impl RcLine {
    pub fn random(random: &mut Rng) -> Self {
        let flags = pick(random, &[VALUE_FLAGS, RC_FLAGS, RC_FLAGS, &RC_FLAGS[..5]]);
        let number = random.usize(..PLATFORM_COUNT).to_string();
        Self {
            command: pick(random, &["build", "build", "common", "test"]),
            config: Self::random_config(random),
            flag: pick(random, flags).replace('#', &number),
            is_imported: random.bool(),
        }
    }

    /// Picks the `--config` that a line is under. Bazel itself can turn on `linux`.
    fn random_config(random: &mut Rng) -> Option<&'static str> {
        match random.u8(..8) {
            0..3 => None,
            3 => Some("linux"),
            _ => Some(pick(random, &CONFIGS)),
        }
    }

    pub fn move_to_another_config(&mut self, random: &mut Rng) {
        // Bazel refuses a config that turns itself on.
        if !self.flag.starts_with("--config") {
            self.config = Self::random_config(random);
        }
    }

    /// Makes a line that turns on `--config=fast`, always or under another config.
    pub fn turning_on_config(random: &mut Rng) -> Self {
        Self {
            command: "build",
            config: pick(random, &[None, Some("ci"), Some("cross")]),
            flag: "--config=fast".into(),
            is_imported: random.bool(),
        }
    }

    fn render(&self) -> String {
        let flag = &self.flag;
        let suffix = match self.config {
            Some(config) => format!(":{config}"),
            None => String::new(),
        };
        let mut text = format!("{}{suffix} {flag}\n", self.command);
        if flag.starts_with("--mode") {
            // Bazel takes an alias only under no config.
            text.insert_str(0, "common --flag_alias=mode=//config:mode\n");
        }
        if self.command == "test" {
            // `aquery` stands in for `test`, whose lines it does not read.
            text += &format!("aquery{suffix} {flag}\n");
        }
        text
    }
}

/// Returns the path and text of each rc file.
pub fn render_rc_files(lines: &[RcLine]) -> [(&'static str, String); 2] {
    let mut main = String::from("import %workspace%/tools/more.rc\n");
    let mut imported = String::new();
    for config in CONFIGS {
        // Bazel refuses a config that no line defines.
        main += &format!("build:{config} --keep_going\n");
    }
    for line in lines {
        if line.is_imported {
            imported += &line.render();
        } else {
            main += &line.render();
        }
    }
    [(".bazelrc", main), ("tools/more.rc", imported)]
}

impl TargetPlatform {
    fn random(random: &mut Rng) -> Self {
        match random.u8(..5) {
            0 => Self {
                label: "@bazel_tools//tools:host_platform".into(),
                name: "host".into(),
            },
            1 | 2 => {
                let os = pick(random, &["linux", "macos"]);
                let cpu = pick(random, &["x86_64", "aarch64", "arm64"]);
                Self {
                    label: format!("//exact:{os}_{cpu}"),
                    name: format!("{os}/{cpu}"),
                }
            }
            _ => {
                let label = format!("//platforms:p{}", random.usize(..PLATFORM_COUNT));
                Self {
                    name: label.clone(),
                    label,
                }
            }
        }
    }
}

impl Invocation {
    pub fn random(random: &mut Rng) -> Self {
        let mut invocation = Self {
            configs: Vec::new(),
            platform: None,
            other_flags: Vec::new(),
        };
        for config in CONFIGS {
            if one_in(random, 3) {
                invocation.configs.push(config);
            }
        }
        if random.bool() {
            invocation.platform = Some(TargetPlatform::random(random));
        }
        if one_in(random, 3) {
            invocation.other_flags = pick(random, VALUE_FLAGS).split(' ').collect();
        }
        invocation
    }

    pub fn bazel_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for config in &self.configs {
            flags.push(format!("--config={config}"));
        }
        if let Some(platform) = &self.platform {
            flags.push(format!("--platforms={}", platform.label));
        }
        flags.extend(self.other_flags.iter().map(|flag| flag.to_string()));
        flags
    }

    /// Returns each way to describe this run to tapsel. A platform that only the command line
    /// names must be told, since nothing in git says that it is in use.
    pub fn descriptions(&self) -> Vec<Told> {
        match self.platform {
            Some(_) => vec![Told::Platform, Told::BazelFlags],
            None => vec![Told::Nothing, Told::Configs, Told::BazelFlags],
        }
    }

    /// Returns the last arguments of `tapsel affected`.
    pub fn tapsel_arguments(&self, told: Told) -> Vec<String> {
        match (told, &self.platform) {
            (Told::Configs, _) if self.configs.is_empty() => vec!["--configs=none".into()],
            (Told::Configs, _) => vec![format!("--configs={}", self.configs.join(","))],
            (Told::Platform, Some(platform)) => vec![format!("--platform={}", platform.name)],
            (Told::BazelFlags, _) => [vec!["--".into()], self.bazel_flags()].concat(),
            (Told::Nothing | Told::Platform, _) => Vec::new(),
        }
    }
}
