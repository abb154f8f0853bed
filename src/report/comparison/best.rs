//! Puts the advice into words, and draws what each setting saves against what it catches.

use itertools::Itertools;

use crate::replay::advice::{Advice, BestSetting, Recommendation};
use crate::replay::simulation::Cadence;
use crate::report::estimates::interval;
use crate::report::page::{Axis, Chart, Choice, Point, Scatter};
use crate::report::text::{count, number, percent, round_percent};

/// Returns a setting's name in a report, which includes its cut if it has milestones.
pub fn setting_name(name: &str, cut: &str) -> String {
    if cut == Cadence::Commit.to_string() {
        name.to_owned()
    } else {
        format!("{name}, cut {cut}")
    }
}

/// Says at which recalls a setting is the best, such as "best at 90%, 95%". For most it is empty.
pub fn best_remark(advice: &Advice, name: &str) -> String {
    let is_this = |choice: &Recommendation| setting_name(&choice.name, &choice.cut) == name;
    let mut recalls = Vec::new();
    for best in &advice.by_recall {
        if best.saving_choice().is_some_and(is_this) {
            recalls.push(round_percent(best.recall_target));
        }
    }
    if recalls.is_empty() {
        return String::new();
    }
    format!("best at {}", recalls.iter().join(", "))
}

/// Says what to do for each recall. `failures` is the word for what is caught, and `change` that for
/// a changelist or a build.
pub fn choices(advice: &Advice, failures: &str, change: &str) -> Vec<Choice> {
    let mut choices = Vec::new();
    for best in &advice.by_recall {
        let target = round_percent(best.recall_target);
        let mut lines = Vec::new();
        let explanation = match best.saving_choice() {
            Some(choice) => {
                if advice.evidence.simulated {
                    lines.push("# Simulated: confirm on real results.".to_owned());
                }
                lines.extend_from_slice(&choice.toml);
                describe(choice)
            }
            None => format!("Skip nothing: {}.", why_none(advice, best, change)),
        };
        choices.push(Choice {
            aim: format!("To catch {target} of the {failures}"),
            explanation,
            lines,
        });
    }
    choices
}

/// Says how a recommended setting did.
fn describe(choice: &Recommendation) -> String {
    let name = setting_name(&choice.name, &choice.cut);
    let saved = percent(choice.saved_against_affected);
    let caught = percent(choice.recall.value);
    let likely = interval(Some(choice.recall), percent);
    format!(
        "`{name}` saved the most, {saved} on top of a cache. It caught {caught}, and with 95% \
         confidence its true rate is {likely}. For `tapsel.toml`:"
    )
}

/// Says in a clause why no setting that skips tests is recommended for a recall.
pub fn why_none(advice: &Advice, best: &BestSetting, change: &str) -> String {
    let evidence = &advice.evidence;
    let target = round_percent(best.recall_target);
    if evidence.breaking_changelists < best.needed {
        format!(
            "{} of the {} judged broke a test, and it takes {} to measure a rate of {target}",
            number(evidence.breaking_changelists),
            count(evidence.changelists as usize, change),
            best.needed
        )
    } else {
        format!("no setting that saves anything is known to have caught {target}")
    }
}

/// Plots the share caught against the share saved. `titles` are those of their two columns. Also
/// returns the chart's caption.
pub fn tradeoff_chart(
    titles: [&'static str; 2],
    points: Vec<Point>,
    advice: &Advice,
) -> (Option<Chart>, String) {
    let target = advice.best.recall_target;
    let caption = format!(
        "Each dot is a setting, with its number in the table. The best are at the top right, and the \
         dashed line is at {}.",
        round_percent(target)
    );
    if points.is_empty() {
        return (None, caption);
    }
    let [saved_title, caught_title] = titles;
    let saved = Axis::shares(saved_title, points.iter().map(|point| point.x));
    let recalls = points.iter().map(|point| point.y).chain([target]);
    let caught = Axis::high_shares(caught_title, recalls);
    let scatter = Scatter::new(saved, caught, points, target);
    (Some(Chart::Scatter(scatter)), caption)
}
