//! The report of `tapsel insights`.

use super::estimates::{percent, with_margin};
use super::page::{Axis, Bars, Page, Plot, Point, Section};
use super::{charts, count, number, span};
use crate::replay::insights::{Burden, Chance, Histograms, Insights, Outcomes};
use crate::risk::WINDOW_DAYS;

/// JSON and CSV have the rest.
const MAX_ROWS: usize = 10;

pub fn page(insights: &Insights) -> Page {
    let Insights {
        subject,
        tests,
        results,
        records,
        histograms,
        chances,
        ..
    } = insights;
    let mut page = Page::about("insights", "What affects and breaks the tests of", subject);
    page.lead += &format!(
        " {} at the last, and {}.",
        count(*tests, "test"),
        count(*results, "stored result")
    );
    page.caveat = (*results == 0).then(|| {
        "With no results, this shows only what changes affect. For what breaks tests, record some with `tapsel test` \
         or `tapsel results import`."
            .into()
    });
    page.warnings.clone_from(&insights.warnings);
    let pairs = histograms.pairs.total() as usize;
    page.tile(
        number(pairs / subject.changelists as usize),
        "tests are affected by the average changelist",
    );
    for (distances, what) in [
        (&histograms.pairs, "affected tests"),
        (&histograms.without_flakes, "transitions"),
    ] {
        let edges = distances
            .quantile(0.9)
            .map(|distance| count(distance as usize, "edge"));
        edges.into_iter().for_each(|edges| {
            page.tile(
                edges,
                format!("or fewer from the change to nine in ten {what}"),
            )
        });
    }
    page.sections.push(affected(insights));
    if *results > 0 {
        page.tile(
            percent(records.never_failed as f64 / records.total() as f64),
            "of the tests never failed",
        );
        page.sections.push(standing(insights));
    }
    page.sections.push(outcomes(&insights.outcomes));
    page.sections.extend(distances(insights));
    if let Some(overall) = chances.overall.chance {
        page.tile(
            percent(overall.value),
            "of the changelists led to a breakage or a fix",
        );
        let lately = format!("in the {WINDOW_DAYS} days up to it");
        page.sections.extend([
            chance(
                "file churn",
                "Changes",
                &format!("By the most changes to one of its files {lately}."),
                &chances.by_churn,
            ),
            chance(
                "number of authors",
                "Authors",
                &format!("By the most authors of one of its files {lately}."),
                &chances.by_number_of_authors,
            ),
            chance(
                "file type",
                "Type",
                "It counts for each type that it touches.",
                &chances.by_file_type,
            ),
            chance(
                "author",
                "Author",
                "The busiest authors. This tells more of the code they work on than of them.",
                &chances.by_author,
            ),
        ]);
    }
    let unit = if insights.has_durations {
        "test time"
    } else {
        "test runs"
    };
    let lists = [
        (
            "Files",
            "Each affected test is charged to the nearest changed file.",
            &insights.costly_files,
        ),
        (
            "Targets",
            "Each affected test is charged to the first rule on the way from that file.",
            &insights.costly_targets,
        ),
        (
            "Tests",
            "A test costs a run for each changelist that affects it.",
            &insights.costly_tests,
        ),
    ];
    let lists = lists
        .into_iter()
        .filter(|(.., burdens)| !burdens.is_empty());
    page.sections.extend(lists.map(|(what, note, all)| {
        burdens(format!("{what} that pull in the most {unit}"), note, all)
    }));
    page
}

fn affected(
    Insights {
        affected, tests, ..
    }: &Insights,
) -> Section {
    let rows: Vec<(&str, usize)> = affected
        .iter()
        .map(|band| (band.name, band.tests))
        .collect();
    let note = "The tests of the last commit, by the share of the changelists that affect them.";
    split(
        Section::new("How often tests are affected", note),
        "Affected by",
        &rows,
        *tests,
    )
}

fn standing(Insights { records, .. }: &Insights) -> Section {
    let rows = [
        ("never failed", records.never_failed),
        ("passed and failed", records.passed_and_failed),
        ("flaky", records.flaky),
        ("always failed", records.always_failed),
    ];
    let note =
        "The tests that have results. A flaky one both passed and failed on the same inputs.";
    split(
        Section::new("Tests that never fail", note),
        "Record",
        &rows,
        records.total(),
    )
}

/// How so many tests fall into groups.
fn split(section: Section, title: &'static str, groups: &[(&str, usize)], total: usize) -> Section {
    let share = |tests: usize| tests as f64 / total.max(1) as f64;
    let mut bars = Bars::new(Axis::shares(
        "Share of the tests",
        groups.iter().map(|(_, tests)| share(*tests)),
    ));
    groups
        .iter()
        .for_each(|(name, tests)| bars.bar(name, share(*tests), None, number(*tests)));
    let rows = groups
        .iter()
        .map(|(name, tests)| [name.to_string(), number(*tests), percent(share(*tests))]);
    section.bars(bars).table([title, ">Tests", ">Share"], rows)
}

fn outcomes(all: &[Outcomes]) -> Section {
    type Part = fn(&Outcomes) -> u32;
    let parts: [(&str, Part); 4] = [
        ("failed", |it| it.failed),
        ("flaky", |it| it.flaky),
        ("passed", |it| it.passed),
        ("unknown", |it| it.unknown),
    ];
    let size = all.len().div_ceil(charts::MAX_COLUMNS as usize);
    let mean = |chunk: &[Outcomes], part: Part| {
        chunk.iter().map(|it| f64::from(part(it))).sum::<f64>() / chunk.len() as f64
    };
    let heights = all
        .chunks(size)
        .map(|chunk| mean(chunk, |it| it.affected))
        .chain([5.0]);
    let tests = Axis::linear("Affected tests", heights, |tests| number(tests as usize));
    let mut plot = Plot::new(
        Axis::numbers("Changelist", (all.len().div_ceil(size) * size) as u32),
        tests,
    );
    let series = parts.map(|(name, part)| {
        let point = |(index, chunk): (usize, &[Outcomes])| {
            let (x, y) = (
                (index * size) as f64 + (size + 1) as f64 / 2.0,
                mean(chunk, part),
            );
            Point {
                x,
                y,
                label: String::new(),
                tip: format!("from {:.10}: {y:.1} {name}", chunk[0].commit),
            }
        };
        (name, all.chunks(size).enumerate().map(point).collect())
    });
    plot.stack(series.into(), size as f64);
    let rows = parts.into_iter().map(|(name, part)| {
        let pairs: usize = all.iter().map(|it| part(it) as usize).sum();
        [
            name.into(),
            number(pairs),
            number(all.iter().filter(|it| part(it) > 0).count()),
        ]
    });
    let note =
        "The tests that each changelist affects, by their result on the inputs that it left.";
    let note = if size > 1 {
        format!("{note} A column in the chart is the mean of {size}.")
    } else {
        note.into()
    };
    Section::new("Outcomes for each changelist", note)
        .plot(plot)
        .table(["Outcome", ">In all", ">Changelists with any"], rows)
}

fn distances(Insights { histograms, .. }: &Insights) -> Option<Section> {
    let Histograms {
        pairs,
        transitions,
        without_flakes,
        with_certain_culprit,
    } = histograms;
    let series = [
        ("all pairs", pairs),
        ("all transitions", transitions),
        ("without flakes", without_flakes),
        ("with a certain culprit", with_certain_culprit),
    ];
    let rows = series
        .iter()
        .filter(|(_, distances)| distances.total() > 0)
        .map(|(name, distances)| {
            let [half, most, all] =
                [0.5, 0.9, 1.0].map(|share| distances.quantile(share).unwrap_or(0).to_string());
            [
                name.to_string(),
                number(distances.total() as usize),
                half,
                most,
                all,
            ]
        });
    let note = "From a changelist to each test that it affects, and from the nearest suspect to each test that broke \
                or was fixed. If transitions are nearer than pairs, a cutoff is cheap.";
    let section = Section::new("Distance", note).plot(charts::histogram(&series)?);
    Some(section.table(
        [
            "Of",
            ">Count",
            ">Median",
            ">Nine in ten within",
            ">Farthest",
        ],
        rows,
    ))
}

fn chance(by: &str, title: &'static str, note: &str, groups: &[Chance]) -> Section {
    let groups = || {
        groups
            .iter()
            .take(MAX_ROWS)
            .filter_map(|group| Some((group, group.chance?)))
    };
    let ends = groups().map(|(_, chance)| chance.interval.map_or(chance.value, |[_, high]| high));
    let mut bars = Bars::new(Axis::shares("Chance, with an interval of 95%", ends));
    for (
        Chance {
            name,
            changelists,
            with_transition,
            ..
        },
        chance,
    ) in groups()
    {
        bars.bar(
            name,
            chance.value,
            chance.interval,
            format!("{} of {}", number(*with_transition), number(*changelists)),
        );
    }
    let rows = groups().map(|(it, _)| {
        [
            it.name.clone(),
            number(it.changelists),
            number(it.with_transition),
            with_margin(it.chance, percent),
        ]
    });
    let section = Section::new(
        format!("Chance that a changelist leads to a transition, by {by}"),
        note,
    );
    section.bars(bars).table(
        [title, ">Changelists", ">With a transition", ">Chance"],
        rows,
    )
}

fn burdens(title: String, note: &str, burdens: &[Burden]) -> Section {
    let burdens = || burdens.iter().take(MAX_ROWS);
    let mut bars = Bars::new(Axis::shares(
        "Share of all that is affected",
        burdens().map(|burden| burden.share),
    ));
    let size = |it: &Burden| it.test_seconds.map_or(number(it.test_runs), span);
    burdens().for_each(|burden| bars.bar(&burden.name, burden.share, None, size(burden)));
    let rows = burdens().map(|it| {
        let time = it.test_seconds.map_or("-".into(), span);
        [
            it.name.clone(),
            number(it.changelists),
            number(it.test_runs),
            time,
            percent(it.share),
        ]
    });
    Section::new(title, note).bars(bars).table(
        ["Name", ">Changelists", ">Test runs", ">Test time", ">Share"],
        rows,
    )
}
