//! The path from a change to a target, as `tapsel why` and `tapsel doctor` show it.

use std::io::{Result, Write};

use petgraph::graph::DiGraph;

use super::graph::write_dot;
use super::text::{DIM, printable};
use crate::explain::Step;

/// The widest that the column of names gets, so that one long name cannot push the rest aside.
const MAX_NAME_WIDTH: usize = 60;

/// Writes a line for each step, after an `indent`. A sentence has no distance of its own.
pub fn write_steps(out: &mut impl Write, steps: &[Step], indent: &str) -> Result<()> {
    let names = steps.iter().filter_map(|step| step.name.as_ref());
    let widest = names.map(|name| name.chars().count()).max();
    let width = widest.unwrap_or(0).min(MAX_NAME_WIDTH);
    for step in steps {
        let mut text = step.text.clone();
        if let Some(location) = &step.location {
            text += &format!(" ({location})");
        }
        let text = printable(&text);
        match &step.name {
            Some(name) => {
                let distance = step.distance;
                let name = printable(name);
                writeln!(
                    out,
                    "{indent}{distance:>3}  {name:width$}  {DIM}{text}{DIM:#}"
                )?;
            }
            None => writeln!(out, "{indent}       {DIM}{text}{DIM:#}")?,
        }
    }
    Ok(())
}

/// Writes the steps for Graphviz.
pub fn dot(out: &mut impl Write, steps: &[Step]) -> Result<()> {
    let mut drawing = DiGraph::new();
    let mut dependency = None;
    for step in steps {
        let user = drawing.add_node(step.name.as_deref().unwrap_or(&step.text));
        if let Some(dependency) = dependency {
            drawing.add_edge(user, dependency, "");
        }
        dependency = Some(user);
    }
    write_dot(out, &drawing)
}
