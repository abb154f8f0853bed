//! What targets say about platforms, as plain data.
//!
//! The graph belongs to no configuration. It keeps the few attributes from which a search can work
//! out, for any one platform, which conditions hold and which targets can be built.

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::LabelBuf;

/// One thing that a node says about platforms. A node says nothing where tapsel cannot read the
/// attributes in full.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub struct NodeConstraints {
    pub node: u32,
    pub data: ConstraintData,
}

/// The attributes of one target that bear on platforms.
#[derive(Clone, Debug, PartialEq, Archive, Serialize, Deserialize)]
pub enum ConstraintData {
    /// A `constraint_setting`, with the value that a platform has if it lists none.
    Setting { default: Option<LabelBuf> },
    /// A `constraint_value`.
    Value { setting: LabelBuf },
    /// A `platform`.
    Platform {
        values: Vec<LabelBuf>,
        parent: Option<LabelBuf>,
    },
    /// A `config_setting`, or a group with `match_all`.
    AllOf {
        conditions: Vec<LabelBuf>,
        /// Whether it also tests flags, whose values are not known.
        tests_flags: bool,
    },
    /// A group of settings with `match_any`.
    AnyOf(Vec<LabelBuf>),
    /// An `alias`. Each branch has one label.
    Alias(Choice),
    /// A `toolchain`.
    Toolchain {
        /// The constraints that the target platform or the execution platform must have.
        needs: Vec<LabelBuf>,
        /// Its `target_settings`.
        settings: Vec<LabelBuf>,
    },
    /// The `target_compatible_with` of a rule, as the parts that are added up.
    CompatibleWith(Vec<Choice>),
    /// A rule whose `target_compatible_with` has `@platforms//:incompatible` outside any `select`.
    NeverCompatible,
}

/// The branches of a `select` over labels. A plain list is one default branch.
pub type Choice = Vec<ChoiceBranch>;

/// One branch of a [`Choice`].
#[derive(Clone, Debug, PartialEq, Archive, Serialize, Deserialize)]
pub struct ChoiceBranch {
    /// `None` stands for `//conditions:default`.
    pub condition: Option<LabelBuf>,
    pub labels: Vec<LabelBuf>,
}
