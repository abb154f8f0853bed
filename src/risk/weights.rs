//! Every weight of the order that needs no test history.
//!
//! A test's score is the most that any changed file gives it: the file's weight, times [`DECAY`] for each edge after
//! the first. The directions are those that Memon et al. (2017) found at Google. The sizes are judgement, not a fit,
//! so a score ranks tests and is no probability.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::FileRisk;
use crate::affected::Costs;
use crate::label;

/// Breakages cluster near the change, and few are more than ten edges away. This leaves a tenth at that distance.
pub const DECAY: f64 = 0.77;
/// A flag, module or toolchain that reaches every test says little about any one, so tests with a path of their own
/// come first.
pub const BROAD: f64 = 0.1;
/// How far back changes count as recent.
pub const WINDOW_DAYS: i64 = 56;

/// A file that nobody has touched lately still breaks things.
const QUIET: f64 = 0.3;
/// Files that are modified often break more. Half of this share is reached at `HALF_CHURN` changes.
const CHURN: f64 = 0.4;
const HALF_CHURN: f64 = 5.0;
/// The rate of breakage jumps at three authors. Two get a third of this share.
const CROWD: f64 = 0.3;
pub const MANY_AUTHORS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileType {
    pub name: &'static str,
    pub weight: f64,
}

impl FileType {
    /// With their extensions. C++ breaks more than Java, and headers most, since they are compiled into every user.
    pub const ALL: [(FileType, &[&str]); 8] = [
        (
            FileType {
                name: "a header",
                weight: 1.0,
            },
            &["h", "hh", "hpp", "hxx", "inc", "inl", "cuh"],
        ),
        (
            FileType {
                name: "C or C++",
                weight: 0.9,
            },
            &["c", "cc", "cpp", "cxx", "cu", "m", "mm", "s"],
        ),
        (
            FileType {
                name: "a build file",
                weight: 0.8,
            },
            &[
                "build",
                "bazel",
                "bzl",
                "workspace",
                "bazelrc",
                "bazelversion",
            ],
        ),
        (
            FileType {
                name: "an interface",
                weight: 0.8,
            },
            &["proto", "thrift", "fbs", "graphql"],
        ),
        (
            FileType {
                name: "code",
                weight: 0.7,
            },
            &[
                "py", "js", "jsx", "mjs", "ts", "tsx", "rb", "sh", "go", "rs", "swift",
            ],
        ),
        (
            FileType {
                name: "Java or its like",
                weight: 0.6,
            },
            &["java", "kt", "scala", "cs"],
        ),
        (
            FileType {
                name: "a document",
                weight: 0.1,
            },
            &[
                "md",
                "rst",
                "adoc",
                "license",
                "owners",
                "codeowners",
                "readme",
            ],
        ),
        (
            FileType {
                name: "data",
                weight: 0.5,
            },
            &[],
        ),
    ];

    pub fn of(path: &str) -> FileType {
        Self::ALL[Self::index_of(path)].0
    }

    pub(super) fn index_of(path: &str) -> usize {
        let extension = label::file_name(path)
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let listed = Self::ALL
            .iter()
            .position(|(_, extensions)| extensions.contains(&extension.as_str()));
        listed.unwrap_or(Self::ALL.len() - 1)
    }
}

impl FileRisk {
    /// From 0.3 for a quiet file towards 1 for one that many people keep changing.
    pub fn activity(&self) -> f64 {
        let crowd = match self.authors {
            0 | 1 => 0.0,
            2..MANY_AUTHORS => 1.0 / 3.0,
            _ => 1.0,
        };
        QUIET + CHURN * self.changes as f64 / (self.changes as f64 + HALF_CHURN) + CROWD * crowd
    }

    pub fn weight(&self) -> f64 {
        self.file_type.weight * self.activity()
    }
}

/// The path cost that lowers a score by this factor.
pub fn cost(factor: f64) -> u64 {
    (factor.log(DECAY) * Costs::EDGE as f64).round() as u64
}

/// The score of a test whose cheapest path has this cost.
pub fn score(cost: u64) -> f64 {
    // A milestone asks millions of times for a few thousand costs. No score is zero, so zero means not yet known.
    static KNOWN: [AtomicU64; 1 << 16] = [const { AtomicU64::new(0) }; 1 << 16];
    let known = KNOWN.get(cost as usize);
    known
        .map(|bits| f64::from_bits(bits.load(Relaxed)))
        .filter(|score| *score > 0.0)
        .unwrap_or_else(|| {
            let score = rounded(DECAY.powf(cost as f64 / Costs::EDGE as f64 - 1.0));
            known.inspect(|bits| bits.store(score.to_bits(), Relaxed));
            score
        })
}

/// A score as it is shown: above 0, at most 1, and to three digits.
pub fn rounded(score: f64) -> f64 {
    let score = score.clamp(1e-15, 1.0);
    let scale = 10_f64.powi(2 - score.log10().floor() as i32);
    (score * scale).round() / scale
}
