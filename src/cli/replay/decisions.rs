//! Opens and closes the file of `--decisions` around a replay.

use std::fs::File;
use std::path::Path;

use crate::cli::context::Context;
use crate::error::{Context as _, ErrorKind, Result};
use crate::replay::decisions::PlanSink;
use crate::report::decisions::Writer;

/// Calls `replay` with a sink that writes plans to `path`, or with none if there is no path.
pub fn with_decisions_file<T>(
    context: &Context,
    path: Option<&Path>,
    replay: impl FnOnce(Option<&mut PlanSink>) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else {
        return replay(None);
    };
    let path = context.path(path);
    let message = format!("cannot write {}", path.display());
    let file = File::create(path).context(ErrorKind::Io, &message)?;
    let mut writer = Writer::new(file).context(ErrorKind::Io, &message)?;
    let result = replay(Some(&mut |build, plan| {
        writer.write(build, plan).context(ErrorKind::Io, &message)
    }))?;
    writer.finish().context(ErrorKind::Io, &message)?;
    Ok(result)
}
