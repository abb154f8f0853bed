//! The sections of insights on what to change in the BUILD files, and on what costs the most.

use crate::replay::insights::{CostSource, Insights, Split};
use crate::report::estimates::TimeColumn;
use crate::report::page::{NO_VALUE, Row, Section};
use crate::report::text::{count, number, percent, span};

/// The most rows in a section. JSON and CSV have the rest.
const MAX_ROWS: usize = 10;
/// A smaller saving than this share would show as none, and is left to the JSON and CSV.
const MIN_SAVING: f64 = 0.0005;
/// The most files of a split that are named. JSON and CSV have them all.
const MAX_NAMED_FILES: usize = 3;

/// A row of a ranking.
struct Ranked<'r> {
    name: String,
    source: &'r CostSource,
    /// What its table shows after the costs.
    last_cell: String,
}

/// Says in one sentence which one change would have saved the most.
pub fn sentence(insights: &Insights) -> String {
    let edge = insights.edges_to_remove.first();
    let share =
        |source: &CostSource| format!("{} of the {}", percent(source.share), whole(insights));
    if let Some(split) = insights.libraries_to_split.first()
        && edge.is_none_or(|edge| edge.saving.share < split.saving.share)
    {
        return format!(
            "Moving {} out of `{}` would have spared about {}.",
            file_list(split),
            split.saving.name,
            share(&split.saving)
        );
    }
    if let Some(edge) = edge {
        return format!(
            "If `{}` did not depend on `{}`, that would have spared {}.",
            edge.user,
            edge.dependency,
            share(&edge.saving)
        );
    }
    match insights.costs.costly_files.first() {
        Some(file) => format!(
            "Removing one dependency or splitting one library would have spared no test, and edits to \
             `{}` led to {}.",
            file.name,
            share(file)
        ),
        None => "These changelists affect no test.".to_owned(),
    }
}

/// Shows the dependencies whose removal would have spared the most.
pub fn edges_section(insights: &Insights) -> Option<Section> {
    let edges = insights.edges_to_remove.iter().map(|edge| Ranked {
        source: &edge.saving,
        name: format!("{}\n-> {}", edge.user, edge.dependency),
        last_cell: edge.location.clone(),
    });
    let note = "Each is the only way by which some changelists reached some tests. Whether the code \
                can do without it is for you to judge. Savings overlap, so do not add them up.";
    let section = Section::new("Dependencies worth removing", note);
    let titles = ["Target -> dependency", ">Spared", "Declared at"];
    let edges = edges.filter(|edge| edge.source.share >= MIN_SAVING);
    with_ranking(section, titles, edges, spared_meaning(insights))
}

/// Shows the libraries whose splitting would have spared the most.
pub fn splits_section(insights: &Insights) -> Option<Section> {
    let splits = insights.libraries_to_split.iter().map(|split| Ranked {
        source: &split.saving,
        name: format!(
            "{}\n-> {}",
            split.saving.name,
            file_list(split).replace('`', "")
        ),
        last_cell: format!(
            "{} of {}",
            number(split.users_of_files),
            number(split.users)
        ),
    });
    let note = "Each has files that change and that few of its users need. Move those to a library of \
                their own, and add it only to the users that do.";
    let needed_by = "The library's direct users whose sources name those files, or in Go what they \
                     declare. That goes by the text, so the saving is an estimate.";
    let section = Section::new("Libraries worth splitting", note);
    let titles = ["Library -> files to move", ">Spared", ">Needed by"];
    let splits = splits.filter(|split| split.source.share >= MIN_SAVING);
    let section = with_ranking(section, titles, splits, spared_meaning(insights))?;
    Some(section.explain("Needed by", needed_by))
}

/// Shows the files whose edits cost the most.
pub fn files_section(insights: &Insights) -> Option<Section> {
    let note = "Each run of an affected test is put down to the nearest changed file.";
    cost_section(insights, "File", note, &insights.costs.costly_files)
}

/// Shows the targets through which edits cost the most.
pub fn targets_section(insights: &Insights) -> Option<Section> {
    let note = "Each run of an affected test is put down to the first rule on the way from the \
                nearest changed file.";
    cost_section(insights, "Target", note, &insights.costs.costly_targets)
}

/// Shows the tests that cost the most.
pub fn tests_section(insights: &Insights) -> Option<Section> {
    let note = "A test costs a run for each changelist that affects it.";
    cost_section(insights, "Test", note, &insights.costs.costly_tests)
}

/// Shows one ranking of costs. `kind` is the word for a row.
fn cost_section(
    insights: &Insights,
    kind: &'static str,
    note: &str,
    sources: &[CostSource],
) -> Option<Section> {
    let rows = sources.iter().map(|source| Ranked {
        source,
        name: source.name.clone(),
        last_cell: NO_VALUE.into(),
    });
    let section = Section::new(format!("{kind}s that cost the most"), note);
    let meaning = format!("Of the {}.", whole(insights));
    with_ranking(section, [kind, ">Share", ""], rows, meaning)
}

/// Adds the top of a ranking as a table, unless it is empty. `titles` are those of the name, of the
/// share and of the last cell.
fn with_ranking<'r>(
    section: Section,
    titles: [&'static str; 3],
    ranking: impl Iterator<Item = Ranked<'r>>,
    share_meaning: String,
) -> Option<Section> {
    let ranking: Vec<Ranked> = ranking.take(MAX_ROWS).collect();
    if ranking.is_empty() {
        return None;
    }
    let times = TimeColumn::new(ranking.iter().map(|row| row.source.test_seconds));
    let mut rows = Vec::new();
    for ranked in ranking {
        let source = ranked.source;
        let row = Row::new([
            ranked.name,
            percent(source.share),
            times.cell(source.test_seconds),
            number(source.test_runs),
            number(source.changelists),
            ranked.last_cell,
        ]);
        rows.push(row.bar(Some(source.share), None));
    }
    let [name, share, last] = titles;
    let section = section
        .table(
            [name, share, ">Test time", ">Runs", ">Changelists", last],
            rows,
        )
        .explain(share.trim_start_matches('>'), share_meaning)
        .explain("Changelists", "How many those runs come from.");
    Some(section)
}

fn spared_meaning(insights: &Insights) -> String {
    format!(
        "The share of the {}. It is saved with a remote cache too, since the tests' inputs no longer \
         change.",
        whole(insights)
    )
}

/// Words the cost that shares are of, such as "1,200 test runs that these changelists needed".
fn whole(insights: &Insights) -> String {
    let cost = match insights.test_seconds {
        Some(seconds) => format!("{} of test time", span(seconds)),
        None => count(insights.test_runs, "test run"),
    };
    format!("{cost} that these changelists needed")
}

/// Names the first few files of a split.
fn file_list(split: &Split) -> String {
    let named = &split.files[..split.files.len().min(MAX_NAMED_FILES)];
    let list = format!("`{}`", named.join("`, `"));
    match split.files.len() - named.len() {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
