//! The output of `tapsel results`.

use std::io::{Result, Write};

use serde_json::json;

use super::{count, minute, number, short, table, write_json};
use crate::results::{Flake, Transition, Turn};
use crate::store::Counts;

pub fn imported(counts: Counts) -> String {
    let mut text = format!("added {}", count(counts.added as usize, "result"));
    if counts.read > counts.added {
        text += &format!(
            ", and left out {} that the store had",
            number((counts.read - counts.added) as usize)
        );
    }
    if counts.moved > 0 {
        text += &format!(
            "\nmoved {} to the commit that was named",
            count(counts.moved as usize, "run")
        );
    }
    text
}

pub fn flakes_table(out: &mut impl Write, flakes: &[Flake]) -> Result<()> {
    let row = |Flake {
                   target,
                   flaked,
                   ran,
                   rate,
                   commit,
                   time,
               }: &Flake| {
        let last = format!("{} at {}", minute(*time), short(commit));
        [
            target.to_string(),
            format!("{:.1}%", rate * 100.0),
            flaked.to_string(),
            ran.to_string(),
            last,
        ]
    };
    table::write(
        out,
        ["TEST", ">RATE", ">FLAKED", ">RAN", "LAST FLAKED"],
        flakes.iter().map(row),
    )
}

pub fn flakes_json(out: &mut impl Write, flakes: &[Flake]) -> Result<()> {
    write_json(out, &json!({"version": 1, "flakes": flakes}))
}

pub fn transitions_table(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    let row = |Transition {
                   target,
                   kind,
                   after,
                   commit,
                   time,
               }: &Transition| {
        let kind = if *kind == Turn::Breakage {
            "broke"
        } else {
            "fixed"
        };
        [
            minute(*time),
            kind.into(),
            target.to_string(),
            format!("{}..{}", short(after), short(commit)),
        ]
    };
    table::write(
        out,
        ["SEEN", "WHAT", "TEST", "WITHIN"],
        transitions.iter().map(row),
    )
}

pub fn transitions_json(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    write_json(out, &json!({"version": 1, "transitions": transitions}))
}
