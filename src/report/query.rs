//! The output of `tapsel query`, in the formats of `bazel query`, and the warnings that go with it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

use petgraph::graph::DiGraph;

use super::graph::write_dot;
use super::text::{count, number};
use crate::label::Label;
use crate::query::{Answer, Doubts, kind_of, label_of};

/// How many unsure packages the warnings explain.
const MAX_EXPLAINED: usize = 5;

pub fn labels(out: &mut impl Write, answer: &Answer) -> Result<()> {
    for (label, _) in answer.in_order() {
        out.write_all(label.as_bytes())?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Writes each label after its kind.
pub fn labels_and_kinds(out: &mut impl Write, answer: &Answer) -> Result<()> {
    for (label, node) in answer.in_order() {
        let kind = kind_of(answer.graph, node).unwrap_or("unknown target".into());
        writeln!(out, "{kind} {label}")?;
    }
    Ok(())
}

/// Writes the packages. As in Bazel, one of the main repository has no slashes before it.
pub fn packages(out: &mut impl Write, answer: &Answer) -> Result<()> {
    let mut names = BTreeSet::new();
    for node in answer.nodes() {
        let package = answer.graph.package_of(node).without_colon();
        names.insert(package.strip_prefix("//").unwrap_or(package));
    }
    for name in names {
        writeln!(out, "{name}")?;
    }
    Ok(())
}

/// Draws the targets, and the edges between them.
pub fn dot(out: &mut impl Write, answer: &Answer) -> Result<()> {
    let targets = answer.in_order();
    let mut drawing = DiGraph::new();
    let mut drawn = BTreeMap::new();
    for (label, _) in &targets {
        drawn.insert(label, drawing.add_node(label.as_str()));
    }
    let mut edges = BTreeSet::new();
    for (user, dependency) in answer.edges() {
        edges.insert([user, dependency].map(|node| drawn[&label_of(answer.graph, node)]));
    }
    for [user, dependency] in edges {
        if user != dependency {
            drawing.add_edge(user, dependency, "");
        }
    }
    write_dot(out, &drawing)
}

/// Says in which ways the answer may differ from Bazel's.
pub fn warnings(answer: &Answer) -> Vec<String> {
    let Doubts {
        guessed,
        unsure,
        helpers,
        undeclared,
        external,
        definitions,
    } = answer.doubts();
    let mut warnings = Vec::new();
    if guessed > 0 {
        let targets = count(guessed, "target");
        warnings.push(format!(
            "the answer has {targets} that may not belong in it"
        ));
    }
    for package in unsure.iter().take(MAX_EXPLAINED) {
        let why = answer.graph.note(package).map(|note| note.why);
        warnings.push(format!(
            "the answer crosses {}, which is unsure: {}",
            package.without_colon(),
            why.unwrap_or_default()
        ));
    }
    if unsure.len() > MAX_EXPLAINED {
        let all = count(unsure.len(), "unsure package");
        warnings.push(format!(
            "it crosses {all} in all; `tapsel sync` settles them"
        ));
    }
    if let Some(labels) = first_of(&helpers) {
        warnings.push(format!("a model names {labels}, and Bazel may not"));
    }
    if let Some(labels) = first_of(&undeclared) {
        warnings.push(format!("nothing that tapsel can see declares {labels}"));
    }
    if let Some(labels) = first_of(&external) {
        warnings.push(format!(
            "tapsel does not know the kind, attributes or dependencies of {labels}"
        ));
    }
    if let Some(labels) = first_of(&definitions) {
        warnings.push(format!(
            "no edge leads to what {labels} defines; `tapsel affected --files PATH` follows that too"
        ));
    }
    warnings
}

/// Names the first of some labels, and counts the rest.
fn first_of(labels: &BTreeSet<&Label>) -> Option<String> {
    let first = labels.first()?;
    match labels.len() - 1 {
        0 => Some(first.to_string()),
        more => Some(format!("{first} and {} more", number(more))),
    }
}
