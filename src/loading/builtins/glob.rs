//! `glob` and `subpackages`.

use crate::loading::files;
use crate::loading::targets::PackageState;
use crate::pattern::Glob;
use crate::starlark::{Args, ErrorKind, OptionalArg, Provenance, Result, Thread, Value, bail};

/// Carries out `glob(...)`.
pub fn glob(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    match glob_known_patterns(PackageState::of(thread)?, args) {
        // Unknown patterns may find any file of the package, which unknown text stands for.
        Err(error) if error.kind() == ErrorKind::Unknown => {
            let provenance = Provenance::of("glob", args.values())?.without_text();
            Ok(provenance.with_unknown_text(true).into_unknown("list"))
        }
        outcome => outcome,
    }
}

fn glob_known_patterns(state: &PackageState, args: &Args) -> Result<Value> {
    let ([], [include, exclude, exclude_directories, allow_empty]) = args.bind(
        [],
        ["include", "exclude", "exclude_directories", "allow_empty"],
    )?;
    let include = patterns(include)?;
    let package = &state.files;
    let repos = &state.context.repos;
    let directories = match exclude_directories {
        Some(flag) if !flag.truth()? => &package.directories[..],
        _ => &[],
    };
    let lists = [&package.files, directories];
    let paths = files::glob(&lists, &include, &patterns(exclude)?)?;
    let found = Value::list(paths.iter().map(|path| as_label(path)).collect());

    // A file of a subpackage is found only by the runs of Bazel that delete that package.
    let depends_on_run = !repos.optional_packages.is_empty()
        && paths.iter().any(|path| package.is_in_subpackage(path));
    let mut submodules = Vec::new();
    for submodule in &package.absent_submodules {
        let enters = |pattern: &String| Glob::new(pattern).may_enter(submodule);
        if include.iter().any(enters) {
            submodules.push(format!(":{submodule}"));
        }
    }
    if depends_on_run || !submodules.is_empty() {
        let operands = [&found, &Value::strings(submodules)];
        return Ok(Provenance::of("glob", operands)?.into_unknown("list"));
    }

    let must_match = match allow_empty.unless_none() {
        Some(flag) => matches!(flag.truth(), Ok(false)),
        None => repos.globs_must_match,
    };
    if must_match && paths.is_empty() {
        bail!("this glob matches nothing, and allow_empty is not True");
    }
    Ok(found)
}

/// Spells a path as `glob` returns it. As a label, one that starts with `@` would mean a
/// repository.
fn as_label(path: &str) -> Value {
    if path.starts_with('@') {
        Value::string(format!(":{path}"))
    } else {
        Value::string(path)
    }
}

/// Carries out `subpackages(...)`.
pub fn subpackages(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([include], [exclude, _]) = args.bind(["include"], ["exclude", "allow_empty"])?;
    let all = &PackageState::of(thread)?.files.subpackages;
    let found = files::glob(&[all], &include.texts()?, &patterns(exclude)?)?;
    Ok(Value::strings(found.iter().map(|path| path.as_bytes())))
}

fn patterns(list: Option<&Value>) -> Result<Vec<String>> {
    list.unless_none().map_or(Ok(Vec::new()), Value::texts)
}
