//! Words the output of `tapsel results`.
//!
//! Flakes and transitions each come as a table for people, and as versioned JSON for programs.

use std::io::{Result, Write};

use serde_json::json;

use super::json::write_json;
use super::table;
use super::text::{count, minute, number, short};
use crate::results::{Flake, Transition, TransitionKind};
use crate::store::Counts;

/// Says what an import did to the store.
pub fn imported(counts: Counts) -> String {
    let mut text = format!("added {}", count(counts.added as usize, "result"));
    if counts.read > counts.added {
        let repeats = number((counts.read - counts.added) as usize);
        text += &format!(", and left out {repeats} that the store had");
    }
    if counts.moved > 0 {
        let runs = count(counts.moved as usize, "run");
        text += &format!("\nmoved {runs} to the commit that was named");
    }
    if counts.mended > 0 {
        let results = count(counts.mended as usize, "result");
        text += &format!("\nreplaced {results} from a file that was cut short");
    }
    text
}

pub fn flakes_table(out: &mut impl Write, flakes: &[Flake]) -> Result<()> {
    let header = ["TEST", ">RATE", ">FLAKED", ">RAN", "LAST FLAKED"];
    table::write(out, header, flakes.iter().map(flake_row))
}

fn flake_row(flake: &Flake) -> [String; 5] {
    [
        flake.target.to_string(),
        format!("{:.1}%", flake.rate * 100.0),
        flake.flaked.to_string(),
        flake.ran.to_string(),
        format!("{} at {}", minute(flake.time), short(flake.commit)),
    ]
}

pub fn flakes_json(out: &mut impl Write, flakes: &[Flake]) -> Result<()> {
    write_json(out, &json!({"version": 1, "flakes": flakes}))
}

pub fn transitions_table(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    let header = ["SEEN", "WHAT", "TEST", "WITHIN"];
    table::write(out, header, transitions.iter().map(transition_row))
}

fn transition_row(transition: &Transition) -> [String; 4] {
    let what = match transition.kind {
        TransitionKind::Breakage => "broke",
        TransitionKind::Fix => "fixed",
    };
    [
        minute(transition.time),
        what.into(),
        transition.target.to_string(),
        format!("{}..{}", short(transition.after), short(transition.commit)),
    ]
}

pub fn transitions_json(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    write_json(out, &json!({"version": 1, "transitions": transitions}))
}
