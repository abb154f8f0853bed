//! How a replay hands out its plans, for `--decisions`.

use crate::error::Result;
use crate::plan::Plan;
use crate::risk::Build;

/// A callback that receives a build and the plan that was made for it.
pub type PlanSink<'a> = dyn FnMut(&Build, &Plan) -> Result<()> + Send + 'a;
