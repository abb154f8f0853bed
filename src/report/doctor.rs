//! The text of `tapsel doctor`.
//!
//! It is the first output that a new user reads. So it opens with the answer, and uses none of
//! tapsel's own words.

use std::io::{Result, Write};

use super::path::write_steps;
use super::text::{BOLD, DIM, count, number, printable, short};
use crate::doctor::{Basis, CauseKind, Cure, Diagnosis, Example, Finding, MeasuredCure};

/// How many causes of one kind are named.
const MAX_NAMES: usize = 5;
/// Fewer commits than this say little about the usual one.
const MIN_TELLING_COMMITS: usize = 20;

/// Writes the whole diagnosis.
pub fn text(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    if diagnosis.changes == 0 {
        return writeln!(
            out,
            "There is nothing to examine: tapsel found no test that `bazel test //...` would run, \
             or no source file.\n`tapsel graph` lists the targets that it found."
        );
    }
    write_answer(out, diagnosis)?;
    for (index, finding) in diagnosis.causes.iter().enumerate() {
        write_finding(out, diagnosis, index + 1, finding)?;
    }
    write_caveats(out, diagnosis)
}

/// A share as a whole percentage, or with a decimal if it is small.
fn percent(share: f64) -> String {
    let decimals = usize::from((0.0005..0.0995).contains(&share));
    format!("{:.decimals$}%", 100.0 * share.max(0.0))
}

/// What one of the examined changes is called.
fn noun(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.basis {
        Basis::Commits => "commit",
        Basis::Files => "edit",
    }
}

/// Writes how much a change selects, and the list of causes.
fn write_answer(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    let changes = count(diagnosis.changes, noun(diagnosis));
    let subject = match diagnosis.basis {
        Basis::Commits => "A commit",
        Basis::Files => "An edit to one file",
    };
    writeln!(
        out,
        "{BOLD}{subject} selects {} of the {} here{BOLD:#}, on average over {changes}.",
        percent(diagnosis.selected),
        count(diagnosis.tests, "test"),
    )?;
    if diagnosis.select_everything > 0 {
        let everything = number(diagnosis.select_everything);
        writeln!(out, "Every test is selected in {everything} of them.")?;
    }
    if diagnosis.causes.is_empty() {
        let extent = if diagnosis.other_causes > 0.0 {
            "nearly all"
        } else {
            "all"
        };
        return writeln!(
            out,
            "The dependencies in your BUILD files explain {extent} of that, so there is nothing \
             to cure."
        );
    }
    writeln!(out, "\nThat is made up of:\n")?;
    let declared = percent(diagnosis.declared);
    writeln!(
        out,
        "{declared:>7}     Dependencies that your BUILD files declare"
    )?;
    for (index, finding) in diagnosis.causes.iter().enumerate() {
        let share = percent(finding.group.share);
        writeln!(out, "{share:>7}  {}. {}", index + 1, title(finding))?;
    }
    if diagnosis.other_causes >= 0.0005 {
        let share = percent(diagnosis.other_causes);
        writeln!(out, "{share:>7}     Smaller causes")?;
    }
    write_best_cure(out, diagnosis)
}

/// Names the cure to start with. `ignore` is that only if there is no other.
fn write_best_cure(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    let mut best: Option<(usize, &MeasuredCure)> = None;
    let worth = |cure: &MeasuredCure| (!matches!(cure.cure, Cure::Ignore(_)), cure.saves);
    for (index, finding) in diagnosis.causes.iter().enumerate() {
        for cure in &finding.cures {
            if best.is_none_or(|(_, other)| worth(cure) > worth(other)) {
                best = Some((index + 1, cure));
            }
        }
    }
    let Some((place, cure)) = best else {
        return writeln!(out, "\nNo setting would narrow this.");
    };
    let name = name(cure);
    let effect = effect(diagnosis, cure);
    writeln!(out, "\nStart with {name}, under {place}: it {effect}.")
}

/// What a cure is called in a sentence.
fn name(cure: &MeasuredCure) -> String {
    match &cure.cure {
        Cure::Model(repo) => format!("a model of @{}", printable(repo)),
        Cure::Configs => "listing your `configs`".into(),
        Cure::Ignore(_) => "`ignore`".into(),
        _ => format!("`{}`", cure.text),
    }
}

/// A kind of cause in a few words, with the largest cause of that kind.
fn title(finding: &Finding) -> String {
    let kind = match finding.group.kind {
        CauseKind::Config => "Flags of a --config that may be in use",
        CauseKind::Flags => "Edits to Bazel's flags or version",
        CauseKind::FlagInput => "Changes to what a flag names",
        CauseKind::Dependencies => "Edits to external dependencies",
        CauseKind::LockFile => "Edits to lock files",
        CauseKind::Toolchain => "Changes to what a toolchain is built from",
        CauseKind::RepositoryRule => "Changes to what a repository rule may read",
        CauseKind::UnknownMacro => "External macros that tapsel has no model of",
        CauseKind::UnsurePackage => "Packages whose targets tapsel cannot list",
        CauseKind::UnknownLabel => "Targets whose inputs tapsel cannot tell",
    };
    let names = &finding.group.names;
    let first = printable(&names[0].name);
    match names.len() - 1 {
        0 => format!("{kind}: {first}"),
        others => format!("{kind}: {first} and {others} more"),
    }
}

fn write_finding(
    out: &mut impl Write,
    diagnosis: &Diagnosis,
    place: usize,
    finding: &Finding,
) -> Result<()> {
    writeln!(out, "\n{BOLD}{place}. {}{BOLD:#}\n", title(finding))?;
    let names = &finding.group.names;
    if names.len() > 1 {
        for named in names.iter().take(MAX_NAMES) {
            writeln!(
                out,
                "{:>7}  {}",
                percent(named.share),
                printable(&named.name)
            )?;
        }
        writeln!(out)?;
    }
    writeln!(
        out,
        "   This adds tests to {} of the {}. In this one it adds {} of the {}:\n",
        number(finding.changes),
        count(diagnosis.changes, noun(diagnosis)),
        number(finding.example.for_cause as usize),
        count(finding.example.tests, "test")
    )?;
    write_example(out, &finding.example)?;
    for cure in &finding.cures {
        let has_it = |other: &Finding| other.cures.iter().any(|other| other.cure == cure.cure);
        let first_place = 1 + diagnosis.causes.iter().position(has_it).unwrap_or(0);
        if first_place < place {
            writeln!(out, "\n   Cure: {}, as under {first_place}.", name(cure))?;
            continue;
        }
        writeln!(out, "\n   {}", introduction(&cure.cure))?;
        let subject = if cure.cure == Cure::Configs {
            "With none, that"
        } else {
            "That"
        };
        writeln!(out, "   {subject} {}.\n", effect(diagnosis, cure))?;
        for line in printable(&cure.text).lines() {
            writeln!(out, "{}", format!("       {line}").trim_end())?;
        }
    }
    if finding.cures.is_empty() {
        writeln!(out, "\n   {}", without_cure(finding.group.kind))?;
    }
    Ok(())
}

fn write_example(out: &mut impl Write, example: &Example) -> Result<()> {
    let mut revisions = format!("--files {}", printable(&example.file));
    if let (Some(commit), Some(subject)) = (&example.commit, &example.subject) {
        let commit = short(commit);
        writeln!(out, "   {commit} {:.80}", printable(subject))?;
        revisions = format!("{commit}~1..{commit}");
    }
    write_steps(out, &example.path, "   ")?;
    let test = printable(&example.test);
    writeln!(out, "   {DIM}tapsel why {test} {revisions}{DIM:#}")
}

/// Says when a cure is right, and where its text goes.
fn introduction(cure: &Cure) -> &'static str {
    match cure {
        Cure::Configs => {
            "Cure: at the top of tapsel.toml, list each --config that your test runs pass."
        }
        Cure::Platform => {
            "Cure: if your tests are built for the machine that selects them, give tapsel this flag."
        }
        Cure::Sync => "Cure: let Bazel say once what these targets are, and keep its answer.",
        Cure::Model(_) => {
            "Cure: describe these macros in a model. The one below is a guess from their names,\n   \
             and a wrong model loses tests, so correct it and check it with `tapsel verify`."
        }
        Cure::Ignore(_) => {
            "Last resort: if no test can break along this path, put this at the top of tapsel.toml."
        }
    }
}

/// Says what a cure does to the average, as the rest of a sentence.
fn effect(diagnosis: &Diagnosis, cure: &MeasuredCure) -> String {
    let before = percent(diagnosis.selected);
    let after = percent(diagnosis.selected - cure.saves);
    if cure.exact {
        format!("takes the average from {before} to {after}")
    } else {
        format!("can take the average from {before} to {after} at best")
    }
}

fn without_cure(kind: CauseKind) -> &'static str {
    match kind {
        CauseKind::Config => "No setting narrows this, since your runs can have this config.",
        CauseKind::Flags => "No setting narrows this, and rightly: a flag can alter any test.",
        CauseKind::Dependencies | CauseKind::LockFile => {
            "No setting narrows this. A new version can alter whatever is built with it."
        }
        _ => {
            "No setting narrows this by itself, short of dropping tests that the change can break."
        }
    }
}

/// Writes what limits the figures.
fn write_caveats(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    let mut caveats = Vec::new();
    if diagnosis.ignored > 0.0 {
        caveats.push(format!(
            "`ignore` in tapsel.toml left out another {} of the tests, on average.",
            percent(diagnosis.ignored)
        ));
    }
    if diagnosis.unsure_packages > 0 {
        caveats.push(format!(
            "tapsel cannot list all the tests of {}. Each is selected whole, as //pkg:all, which \
             counts as one test here. `tapsel sync` asks Bazel for them.",
            count(diagnosis.unsure_packages, "package")
        ));
    }
    if let Some(sync) = &diagnosis.sync {
        caveats.push(format!(
            "After the last change, {}.",
            super::sync::status(sync)
        ));
    }
    if diagnosis.basis == Basis::Files {
        caveats.push(
            "This clone has no commit with a parent, so the edits are imagined, one source file \
             at a time."
                .into(),
        );
    }
    let is_short = diagnosis.basis == Basis::Files || diagnosis.changes < MIN_TELLING_COMMITS;
    if diagnosis.shallow && is_short {
        caveats.push(
            "The clone is shallow. For better figures, run `git fetch --deepen=100` first.".into(),
        );
    }
    if !caveats.is_empty() {
        writeln!(out, "\n{}", caveats.join("\n"))?;
    }
    Ok(())
}
