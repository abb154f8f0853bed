//! `tapsel completions` and `tapsel manual`, which are made from the commands' own definitions.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Arg, Command, CommandFactory};
use itertools::Itertools;

use super::Cli;
use super::context::Context;
use super::terminal::{self, Failure};
use crate::error::{Context as _, ErrorKind};

/// Print a script that completes tapsel's arguments in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tapsel completions bash >~/.local/share/bash-completion/completions/tapsel"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the reference of all commands as Markdown, or write it as man pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel manual --man ~/.local/share/man/man1")]
pub struct Manual {
    /// Write man pages to this folder
    #[arg(long, value_name = "FOLDER")]
    man: Option<PathBuf>,
}

pub fn completions(args: &Completions) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tapsel", &mut script);
    terminal::print(|out| out.write_all(&script), false)
}

pub fn manual(context: &Context, args: &Manual) -> Result<(), Failure> {
    let Some(folder) = args.man.as_ref().map(|folder| context.path(folder)) else {
        return terminal::print(markdown, false);
    };
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
    Ok(written.context(
        ErrorKind::Io,
        format!("cannot write to {}", folder.display()),
    )?)
}

/// The commands that have no others below them.
fn leaves(command: &Command) -> Vec<&Command> {
    let below: Vec<&Command> = command
        .get_subcommands()
        .filter(|it| it.get_name() != "help")
        .flat_map(leaves)
        .collect();
    if below.is_empty() {
        vec![command]
    } else {
        below
    }
}

fn built() -> Command {
    let mut root = Cli::command();
    root.build();
    root
}

fn markdown(out: &mut impl Write) -> io::Result<()> {
    let root = built();
    let name = |command: &Command| command.get_bin_name().unwrap_or_default().to_owned();
    let about = |command: &Command| {
        command
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default()
    };
    writeln!(
        out,
        "# Commands\n\n`tapsel manual` prints this page.\n\n| Command | Job |\n|---|---|"
    )?;
    for command in leaves(&root) {
        writeln!(
            out,
            "| [`{}`](#{}) | {} |",
            name(command),
            name(command).replace(' ', "-"),
            about(command)
        )?;
    }
    writeln!(out, "\n## Options of every command")?;
    arguments(out, root.get_arguments().filter(|it| it.is_global_set()))?;
    for command in leaves(&root) {
        let usage = command.clone().render_usage().to_string();
        writeln!(
            out,
            "\n## {}\n\n```text\n{}\n```",
            name(command),
            usage.trim_start_matches("Usage: ")
        )?;
        arguments(
            out,
            command
                .get_arguments()
                .filter(|it| !it.is_global_set() && it.get_id() != "help"),
        )?;
        let examples = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        writeln!(
            out,
            "\n```text\n{}\n```",
            examples.lines().skip(1).map(str::trim).format("\n")
        )?;
    }
    Ok(())
}

fn arguments<'a>(out: &mut impl Write, arguments: impl Iterator<Item = &'a Arg>) -> io::Result<()> {
    for (index, argument) in arguments.enumerate() {
        if index == 0 {
            writeln!(out, "\n| Argument | Meaning | Variable |\n|---|---|---|")?;
        }
        let takes_value = argument.get_action().takes_values();
        let values = argument
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .join(", ");
        let default = argument
            .get_default_values()
            .iter()
            .map(|value| value.to_string_lossy())
            .join(" ");
        let parts = [
            argument.get_help().map(ToString::to_string),
            (takes_value && !values.is_empty()).then(|| format!("(one of {values})")),
            (takes_value && !default.is_empty()).then(|| format!("[default: {default}]")),
        ];
        let variable = argument
            .get_env()
            .map(|name| format!("`{}`", name.display()))
            .unwrap_or_default();
        let short = argument
            .get_short()
            .zip(argument.get_long())
            .map(|(short, _)| format!("`-{short}`, "))
            .unwrap_or_default();
        let cells = [
            format!("{short}`{argument}`"),
            parts.into_iter().flatten().join(" "),
            variable,
        ];
        writeln!(
            out,
            "| {} |",
            cells
                .iter()
                .map(|cell| cell.replace('|', "\\|"))
                .format(" | ")
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

    #[test]
    fn the_reference_is_up_to_date() {
        let mut page = Vec::new();
        markdown(&mut page).unwrap();
        let is_same = fs::read(Path::new(PROJECT).join("docs/commands.md")).unwrap() == page;
        assert!(is_same, "run `cargo run -- manual >docs/commands.md`");
    }

    #[test]
    fn each_command_has_an_example() {
        for command in leaves(&built()) {
            let name = command.get_bin_name().unwrap();
            assert!(
                command
                    .get_after_help()
                    .is_some_and(|help| help.to_string().contains(name)),
                "{name}"
            );
        }
    }

    /// The reference holds the examples of `--help`, so those are covered too.
    #[test]
    fn each_command_in_the_docs_is_valid() {
        let pages = fs::read_dir(Path::new(PROJECT).join("docs"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
        let call =
            regex::Regex::new(r"(?m)(?:^|\$\()(tapsel [a-z-].*?)(?:  | [>|#<]|\)|$)").unwrap();
        let mut count = 0;
        for page in pages.chain([Path::new(PROJECT).join("README.md")]) {
            let code = fs::read_to_string(&page)
                .unwrap()
                .replace("\\\n", "")
                .split("```")
                .skip(1)
                .step_by(2)
                .join("");
            for line in call
                .captures_iter(&code)
                .map(|found| found[1].to_owned())
                .filter(|it| !it.contains("[OPTIONS]"))
            {
                let parsed = Cli::command().try_get_matches_from(shlex::split(&line).unwrap());
                assert!(
                    parsed.is_ok(),
                    "{}: {line}\n{}",
                    page.display(),
                    parsed.unwrap_err()
                );
                count += 1;
            }
        }
        assert!(count > 50, "only {count} commands were found");
    }
}
