//! `tapsel completions` and `tapsel manual`.
//!
//! Both are made from clap's definition of the commands, which the caller passes in as `root`. The
//! Markdown form of the manual is `docs/commands.md`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::StyledStr;
use clap::{Arg, Command};
use itertools::Itertools;

use super::context::Context;
use super::terminal::{self, Failure};
use crate::error::{Context as _, ErrorKind};

/// Print a script that completes tapsel's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  tapsel completions bash >~/.local/share/bash-completion/completions/tapsel")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

/// Print the reference of all commands as Markdown, or write it as man pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel manual --man ~/.local/share/man/man1")]
pub struct ManualArgs {
    /// Write man pages to this directory
    #[arg(long, value_name = "DIR")]
    man: Option<PathBuf>,
}

/// Prints the completion script for a shell.
pub fn completions(args: &CompletionsArgs, mut root: Command) -> Result<(), Failure> {
    // clap_complete panics if a write fails, so it does not get standard output itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut root, "tapsel", &mut script);
    terminal::print(|out| out.write_all(&script), false)
}

/// Prints the reference as Markdown, or writes the man pages.
pub fn manual(context: &Context, args: &ManualArgs, root: Command) -> Result<(), Failure> {
    let Some(directory) = &args.man else {
        return terminal::print(|out| write_reference(out, root), false);
    };
    let directory = context.path(directory);
    let doing = format!("cannot write to {}", directory.display());
    fs::create_dir_all(&directory).context(ErrorKind::Io, &doing)?;
    clap_mangen::generate_to(root, &directory).context(ErrorKind::Io, &doing)?;
    Ok(())
}

/// Lists the commands that can be run, which are those with no subcommands.
fn leaf_commands(command: &Command) -> Vec<&Command> {
    let mut leaves = Vec::new();
    for subcommand in command.get_subcommands() {
        if subcommand.get_name() != "help" {
            leaves.extend(leaf_commands(subcommand));
        }
    }
    if leaves.is_empty() {
        leaves.push(command);
    }
    leaves
}

/// Writes the page: an index, the global options, and a section for each command.
fn write_reference(out: &mut impl Write, mut root: Command) -> io::Result<()> {
    // This gives each subcommand its full name and its usage line.
    root.build();
    let commands = leaf_commands(&root);
    writeln!(out, "# Commands\n\n`tapsel manual` prints this page.\n")?;
    writeln!(out, "| Command | Job |\n|---|---|")?;
    for command in &commands {
        let name = command.get_bin_name().unwrap_or_default();
        let anchor = name.replace(' ', "-");
        let about = plain_text(command.get_about());
        writeln!(out, "| [`{name}`](#{anchor}) | {about} |")?;
    }
    writeln!(out, "\n## Options of every command")?;
    let global = root
        .get_arguments()
        .filter(|argument| argument.is_global_set());
    write_arguments(out, &global.collect_vec())?;
    for command in commands {
        write_command(out, command)?;
    }
    Ok(())
}

/// Writes one command's usage, arguments and examples.
fn write_command(out: &mut impl Write, command: &Command) -> io::Result<()> {
    let name = command.get_bin_name().unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ");
    writeln!(out, "\n## {name}\n\n```text\n{usage}\n```")?;

    let own = command
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && argument.get_id() != "help");
    write_arguments(out, &own.collect_vec())?;

    // The first line of this help is its heading, "Examples:".
    let after_help = plain_text(command.get_after_help());
    let examples = after_help.lines().skip(1).map(str::trim).join("\n");
    writeln!(out, "\n```text\n{examples}\n```")
}

/// Writes a table of arguments, unless there are none.
fn write_arguments(out: &mut impl Write, arguments: &[&Arg]) -> io::Result<()> {
    if !arguments.is_empty() {
        writeln!(out, "\n| Argument | Meaning | Variable |\n|---|---|---|")?;
    }
    for argument in arguments {
        let spelling = match (argument.get_short(), argument.get_long()) {
            (Some(short), Some(_)) => format!("`-{short}`, `{argument}`"),
            _ => format!("`{argument}`"),
        };
        let variable = match argument.get_env() {
            Some(name) => format!("`{}`", name.display()),
            None => String::new(),
        };
        let cells = [spelling, meaning(argument), variable].map(|cell| cell.replace('|', "\\|"));
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    Ok(())
}

/// An argument's help, with its possible values and its default.
fn meaning(argument: &Arg) -> String {
    let mut parts = Vec::new();
    if let Some(help) = argument.get_help() {
        parts.push(help.to_string());
    }
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        if !values.is_empty() {
            let mut names = values.iter().map(|value| format!("`{}`", value.get_name()));
            parts.push(format!("(one of {})", names.join(", ")));
        }
        let defaults = argument.get_default_values();
        let default = defaults.iter().map(|value| value.display()).join(" ");
        if !default.is_empty() {
            parts.push(format!("[default: {default}]"));
        }
    }
    parts.join(" ")
}

/// A piece of help without its styles. It is empty if there is none.
fn plain_text(help: Option<&StyledStr>) -> String {
    help.map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use clap::CommandFactory;
    use regex::Regex;

    use super::*;
    use crate::cli::root::Cli;

    fn project_file(path: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
    }

    #[test]
    fn the_reference_is_up_to_date() {
        let mut page = Vec::new();
        write_reference(&mut page, Cli::command()).unwrap();
        let is_same = fs::read(project_file("docs/commands.md")).unwrap() == page;
        assert!(is_same, "run `cargo run -- manual >docs/commands.md`");
    }

    #[test]
    fn each_command_has_an_example() {
        let mut root = Cli::command();
        root.build();
        for command in leaf_commands(&root) {
            let name = command.get_bin_name().unwrap();
            let examples = plain_text(command.get_after_help());
            assert!(examples.contains(name), "{name}");
        }
    }

    /// Finds the calls of tapsel in a page's code blocks, but for the usage lines.
    fn calls_in(page: &Path) -> Vec<String> {
        let text = fs::read_to_string(page).unwrap().replace("\\\n", "");
        let code = text.split("```").skip(1).step_by(2).join("");
        let call = Regex::new(r"(?m)(?:^|\$\()(tapsel [a-z-](?:'[^'\n]*'|.)*?)(?:  | [>|#<]|\)|$)")
            .unwrap();
        call.captures_iter(&code)
            .map(|found| found[1].to_owned())
            .filter(|line| !line.contains("[OPTIONS]"))
            .collect()
    }

    /// The reference holds the examples of `--help`, so those are covered too.
    #[test]
    fn each_command_in_the_docs_is_valid() {
        let mut pages = vec![project_file("README.md")];
        for entry in fs::read_dir(project_file("docs")).unwrap() {
            pages.push(entry.unwrap().path());
        }
        pages.retain(|path| path.extension() == Some("md".as_ref()));
        let mut count = 0;
        for page in pages {
            for line in calls_in(&page) {
                let words = shlex::split(&line).unwrap();
                if let Err(error) = Cli::command().try_get_matches_from(words)
                    && error.use_stderr()
                {
                    panic!("{}: {line}\n{error}", page.display());
                }
                count += 1;
            }
        }
        assert!(count > 50, "only {count} commands were found");
    }
}
