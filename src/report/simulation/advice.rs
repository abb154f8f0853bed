//! What a replay ends with.

use crate::replay::simulation::{Advice, Choice, Simulation};
use crate::report::count;
use crate::report::estimates::percent;
use crate::report::page::Section;

pub fn section(
    Simulation {
        advice, results, ..
    }: &Simulation,
) -> Section {
    let Advice {
        recall_target,
        changelists,
        breaking_changelists,
        needed,
        simulated,
        choice,
    } = advice;
    let (target, later) = (
        percent(*recall_target),
        count(*changelists as usize, "changelist"),
    );
    let (mut note, mut lines) = (String::new(), Vec::new());
    match choice {
        None if *results == 0 && !simulated => {
            note += "There is too little evidence: with no results, nothing shows what a setting would miss. Record \
                     some with `tapsel test` or `tapsel results import`, or try invented ones with `--simulate`.";
        }
        None if breaking_changelists < needed => {
            note += &format!(
                "There is too little evidence: {breaking_changelists} of the last {later} broke a test, and a recall \
                 of {target} takes {needed} to judge. Keep running all that is affected, and replay more history."
            );
        }
        None => {
            note += &format!(
                "No setting is known to have reached a recall of {target} on the last {later}."
            )
        }
        Some(Choice { toml, .. }) if toml.is_empty() => {
            note += &format!(
                "Keep running all that is affected. Nothing cheaper reached a recall of {target} on the last {later}."
            );
        }
        Some(Choice {
            name,
            cut,
            recall,
            saved_against_affected,
            toml,
        }) => {
            let (saved, caught) = (percent(*saved_against_affected), percent(recall.value));
            let likely = recall
                .interval
                .map(|[low, high]| format!(" (likely {} to {})", percent(low), percent(high)));
            note += &format!(
                "Of the settings that reached a recall of {target} on the last {later}, the cheapest is `{name}` with \
                 `--cut {cut}`. It caught {caught} of the breakages{}, and cost {saved} less than running all that is \
                 affected at each commit. For `tapsel.toml`:",
                likely.unwrap_or_default()
            );
            lines.extend(
                simulated.then(|| "# From simulated results. Confirm it on real ones.".to_owned()),
            );
            lines.extend_from_slice(toml);
        }
    }
    Section {
        is_verdict: true,
        lines,
        ..Section::new("Advice", note)
    }
}
