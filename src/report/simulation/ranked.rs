//! The settings of a simulation in the order of the report, each with its name and its badge.

use crate::replay::simulation::{Findings, SettingKind, SettingScore, Simulation};
use crate::report::comparison::setting_name;
use crate::report::page::{Badge, Row};

/// A setting as the report shows it.
pub struct RankedSetting<'s> {
    pub name: String,
    pub badge: Badge,
    /// How it did after the warm-up.
    pub score: &'s SettingScore,
    /// The share saved where Bazel has a remote cache.
    pub saved_with_cache: Option<f64>,
}

impl<'s> RankedSetting<'s> {
    /// Lists the settings, those that save the most first.
    pub fn all(simulation: &'s Simulation) -> Vec<Self> {
        let scores = &simulation.after_warmup;
        let mut indices: Vec<usize> = (0..scores.len()).collect();
        // Rounding keeps floating-point error from parting the settings that cost the same.
        indices.sort_by_key(|index| {
            let saved = scores[*index].saved_against_everything.unwrap_or(0.0);
            -(saved * 1e9).round() as i64
        });
        let mut settings = Vec::new();
        for index in indices {
            let score = &scores[index];
            settings.push(Self {
                name: setting_name(&score.name, &score.cut),
                badge: Badge::new(settings.len() + 1, index),
                score,
                saved_with_cache: under_cache(score, scores).saved_against_affected,
            });
        }
        settings
    }

    /// Makes a row of the setting's name and these cells.
    pub fn row<const N: usize>(&self, cells: [String; N]) -> Row {
        let mut all_cells = vec![self.name.clone()];
        all_cells.extend(cells);
        Row::new(all_cells).badge(self.badge)
    }
}

/// Lists the settings that have findings, which all do if there are results.
pub fn with_findings<'a>(
    settings: &'a [RankedSetting],
) -> impl Iterator<Item = (&'a RankedSetting<'a>, &'a Findings)> {
    let settings = settings.iter();
    settings.filter_map(|setting| Some((setting, setting.score.findings.as_ref()?)))
}

/// Returns the setting whose cost this one has under a cache. Asked for every test, Bazel then runs
/// only the affected ones.
fn under_cache<'s>(score: &'s SettingScore, scores: &'s [SettingScore]) -> &'s SettingScore {
    if score.kind != SettingKind::Everything {
        return score;
    }
    let mut same_cut = scores.iter().filter(|other| other.cut == score.cut);
    let affected = same_cut.find(|other| other.kind == SettingKind::Affected);
    affected.expect("every cut has a setting that runs all that is affected")
}
