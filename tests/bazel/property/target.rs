//! A generated target, and the call in a BUILD file that declares it.

use fastrand::Rng;
use itertools::Itertools;

use super::chance::{one_in, pick};
use super::platforms::{PLATFORM_COUNT, random_constraints};

/// The rules and macros that make a library, by the file in `//rules` that defines them.
pub const LIBRARY_RULES: [(&str, &[&str]); 5] = [
    (
        "plain",
        &["library", "flavoured", "optimized", "portable", "audited"],
    ),
    ("toolchains", &["compiled", "linted", "linked"]),
    (
        "transitions",
        &[
            "for_board",
            "for_number",
            "for_both",
            "in_safe_mode",
            "by_level",
        ],
    ),
    ("macros", &["checked_library"]),
    ("generated", &["valued_library"]),
];

const SOURCES: [&str; 7] = [
    "['a.txt']",
    "['b.txt']",
    "['link.txt']",
    "['data/x.txt']",
    "glob(['*.txt'], exclude = ['a.txt'], allow_empty = True)",
    "glob(['data/**'], allow_empty = True)",
    "glob(['**/*.txt'], exclude = ['data/deep/**'], allow_empty = True)",
];

/// The other repositories. Each has a target `files`.
const REPOSITORIES: [&str; 14] = [
    "by_attribute",
    "by_default",
    "by_extension",
    "by_label",
    "by_link",
    "by_listing",
    "by_manifest",
    "by_reference",
    "by_repository",
    "by_root",
    "by_sibling",
    "by_variable",
    "inner",
    "overlay",
];

/// The keys of a `select`, besides its default. At most one matches, or one refines the other.
const CONDITIONS: &[&[&str]] = &[
    &["@platforms//os:linux"],
    &["@platforms//os:linux", "@platforms//os:macos"],
    &["@platforms//os:osx"],
    &["@platforms//cpu:arm64", "@platforms//cpu:x86_64"],
    &["//config:glibc"],
    &["//config:musl"],
    &["//config:special"],
    &["//config:linux", "//config:linux_musl"],
    &["//config:linux", "//config:safe_linux"],
    &["//config:arm"],
    &["//config:desktop"],
    &["//config:arm_or_fast"],
    &["//config:linux_and_safe"],
    &["//config:fast"],
    &["//config:opt"],
    &["//config:unrolled"],
    &["//config:java_lint"],
    &["//config:safe"],
    &["//config:high"],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One of `LIBRARY_RULES`.
    Library(&'static str),
    /// Builds its dependencies for the platform with this number.
    ForPlatform(usize),
    /// Is used through an output that the rule declares.
    Stamped,
    Alias,
    Filegroup,
    Genrule,
    /// A test of this rule.
    Test(&'static str),
    Suite,
    /// Tests from a macro that tapsel cannot read.
    Foreign,
}

/// A key of a `select`, and the dependency that it adds.
#[derive(Clone)]
pub struct Branch {
    condition: &'static str,
    pub label: String,
}

#[derive(Clone)]
pub struct Target {
    pub package: String,
    name: String,
    pub kind: Kind,
    srcs: String,
    pub deps: Vec<String>,
    /// Dependencies in the exec configuration.
    pub tools: Vec<String>,
    pub branches: Vec<Branch>,
    pub salt: u32,
    pub tags: Vec<&'static str>,
    pub visibility: Option<Vec<&'static str>>,
    /// An attribute that says which platforms it is built for or on, with its value.
    compatibility: Option<String>,
    /// An attribute that every rule has, with its value.
    pub common_attribute: Option<&'static str>,
}

impl Kind {
    pub fn random_library(random: &mut Rng) -> Self {
        match random.u8(..20) {
            0 => Self::ForPlatform(random.usize(..PLATFORM_COUNT)),
            1 => Self::Stamped,
            2 | 3 => Self::Alias,
            4 => Self::Filegroup,
            5 => Self::Genrule,
            6 | 7 => Self::Library("compiled"),
            _ => {
                let rules = LIBRARY_RULES.map(|(_, rules)| rules).concat();
                Self::Library(pick(random, &rules))
            }
        }
    }

    pub fn random_test(random: &mut Rng) -> Self {
        match random.u8(..16) {
            0 => Self::Foreign,
            1 | 2 => Self::Suite,
            3 | 4 => Self::Test("cross_test"),
            _ => Self::Test("check_test"),
        }
    }

    /// Whether a target of this kind may depend on one of the other.
    fn can_use(self, other: Self) -> bool {
        match other {
            Self::Foreign => false,
            Self::Test(_) | Self::Suite => self == Self::Suite,
            _ => self != Self::Suite,
        }
    }
}

impl Target {
    /// Makes a target that depends on some of the earlier ones.
    pub fn random(
        random: &mut Rng,
        package: &str,
        name: String,
        kind: Kind,
        earlier: &[Self],
    ) -> Self {
        let mut target = Self {
            package: package.into(),
            name,
            kind,
            srcs: String::new(),
            deps: Vec::new(),
            tools: Vec::new(),
            branches: Vec::new(),
            salt: random.u32(..4),
            tags: Vec::new(),
            visibility: None,
            compatibility: None,
            common_attribute: None,
        };
        target.choose_inputs(random, earlier);
        target.choose_tags(random);
        if one_in(random, 7) {
            target.choose_compatibility(random);
        }
        target
    }

    /// The label by which others depend on it.
    pub fn label(&self) -> String {
        match self.kind {
            Kind::Stamped | Kind::Genrule => format!("//{}:{}.out", self.package, self.name),
            _ => format!("//{}:{}", self.package, self.name),
        }
    }

    pub fn choose_inputs(&mut self, random: &mut Rng, earlier: &[Self]) {
        self.srcs = if one_in(random, 3) {
            format!("['@{}//:files']", pick(random, &REPOSITORIES))
        } else {
            pick(random, &SOURCES).into()
        };
        let usable = earlier.iter().filter(|other| self.kind.can_use(other.kind));
        let mut labels: Vec<_> = usable.map(Self::label).collect();
        random.shuffle(&mut labels);
        // Bazel refuses a label that comes twice, so each is taken from the list.
        let mut labels = labels.into_iter();
        self.deps = labels.by_ref().take(pick(random, &[0, 1, 1, 2])).collect();
        self.tools = labels
            .by_ref()
            .take(pick(random, &[0, 0, 0, 0, 1]))
            .collect();
        self.branches.clear();
        if one_in(random, 3) {
            let conditions = [pick(random, CONDITIONS), &["//conditions:default"]].concat();
            for (index, condition) in conditions.into_iter().enumerate() {
                // A file that nothing else uses shows when its branch is wrongly pruned.
                let mut label = format!("//branches:{}_{index}.txt", self.name);
                if random.bool() {
                    label = labels.next().unwrap_or(label);
                }
                self.branches.push(Branch { condition, label });
            }
        }
    }

    pub fn choose_tags(&mut self, random: &mut Rng) {
        let last = if self.kind == Kind::Suite {
            "-flaky"
        } else {
            "flaky"
        };
        self.tags.clear();
        for (tag, rarity) in [("manual", 8), ("slow", 3), (last, 3)] {
            if one_in(random, rarity) {
                self.tags.push(tag);
            }
        }
    }

    pub fn choose_compatibility(&mut self, random: &mut Rng) {
        let constraints = random_constraints(random, 4);
        let condition = pick(random, CONDITIONS)[0];
        let mut values = ["[]", "['@platforms//:incompatible']"];
        random.shuffle(&mut values);
        let [matched, default] = values;
        let attribute = match random.u8(..5) {
            0 if matches!(self.kind, Kind::Library(_) | Kind::Test(_)) => {
                "exec_compatible_with = ['@platforms//os:linux']".into()
            }
            0..3 => format!("target_compatible_with = {constraints:?}"),
            _ => format!(
                "target_compatible_with = \
                 select({{{condition:?}: {matched}, '//conditions:default': {default}}})"
            ),
        };
        self.compatibility = Some(attribute);
    }

    /// Returns the call that declares it.
    pub fn render(&self) -> String {
        let (function, mut arguments) = self.function_and_inputs();
        if matches!(self.kind, Kind::Test(_) | Kind::Suite) {
            arguments += &format!(", tags = {:?}", self.tags);
        }
        if let Some(visibility) = &self.visibility {
            arguments += &format!(", visibility = {visibility:?}");
        }
        if let Some(attribute) = &self.compatibility
            && self.kind != Kind::Suite
        {
            arguments += &format!(", {attribute}");
        }
        if let Some(attribute) = self.common_attribute {
            arguments += &format!(", {attribute}");
        }
        format!("{function}(name = {:?}, {arguments})\n", self.name)
    }

    /// Returns the rule or macro to call, and the arguments that are particular to it.
    fn function_and_inputs(&self) -> (&'static str, String) {
        let Self {
            name,
            srcs,
            tools,
            salt,
            ..
        } = self;
        let mut deps = format!("{:?}", self.deps);
        if !self.branches.is_empty() {
            deps += &format!(" + {}", self.render_select(|label| format!("[{label:?}]")));
        }
        let inputs = format!("srcs = {srcs}, deps = {deps}, salt = {salt}");
        let with_tools = format!("{inputs}, tools = {tools:?}");
        match self.kind {
            Kind::Library(rule) | Kind::Test(rule) => (rule, with_tools),
            Kind::Stamped => ("stamped", with_tools),
            Kind::ForPlatform(number) => (
                "for_platform",
                format!("{with_tools}, platform = '//platforms:p{number}'"),
            ),
            Kind::Foreign => ("foreign_tests", inputs),
            Kind::Suite => ("test_suite", format!("tests = {:?}", self.deps)),
            Kind::Alias if self.branches.is_empty() => {
                let actual = self.deps.first().map_or("b.txt", String::as_str);
                ("alias", format!("actual = {actual:?}"))
            }
            Kind::Alias => {
                let actual = self.render_select(|label| format!("{label:?}"));
                ("alias", format!("actual = {actual}"))
            }
            Kind::Filegroup => ("filegroup", format!("srcs = {srcs} + {deps}")),
            Kind::Genrule => (
                "genrule",
                format!(
                    "srcs = {srcs} + {deps}, tools = {tools:?}, outs = ['{name}.out'], \
                     cmd = 'echo {salt} >$@'"
                ),
            ),
        }
    }

    fn render_select(&self, render_value: impl Fn(&str) -> String) -> String {
        let mut entries = self
            .branches
            .iter()
            .map(|branch| format!("{:?}: {}", branch.condition, render_value(&branch.label)));
        format!("select({{{}}})", entries.join(", "))
    }
}
