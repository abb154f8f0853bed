//! The flags that pick which stored results a subcommand reads.
//!
//! `export`, `flakes` and `transitions` share them.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::cli::context::Context;
use crate::error::Result;
use crate::results::canonical_target;
use crate::store::{Query, Store};

#[derive(clap::Args)]
pub struct ResultFilter {
    /// Only results since a date, or as recent as this, such as 2025-01-31 or 30d
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<Timestamp>,
    /// Only this test's results
    #[arg(long, value_name = "LABEL")]
    target: Option<String>,
}

impl ResultFilter {
    /// Opens the store, and calls `read` with the query that the flags make.
    ///
    /// A store that does not exist is not created. It has no results, so the answer is the default.
    pub fn query<T: Default>(
        &self,
        context: &Context,
        read: impl FnOnce(&Store, &Query) -> Result<T>,
    ) -> Result<T> {
        let Some(store) = Store::open_existing(&context.store()?, Store::LONG_WAIT)? else {
            return Ok(T::default());
        };
        let _span = tracing::info_span!("read results").entered();
        let target = self
            .target
            .as_deref()
            .map(|name| canonical_target(name).into_owned());
        let query = Query {
            since: self.since,
            targets: target.as_ref().map(std::slice::from_ref),
            ..Query::default()
        };
        read(&store, &query)
    }
}

/// Parses a point in time: an instant, a date or time in UTC, or an age.
pub fn parse_when(text: &str) -> Result<Timestamp, &'static str> {
    if let Ok(instant) = text.parse() {
        return Ok(instant);
    }
    if let Ok(local) = text.parse::<DateTime>()
        && let Ok(instant) = TimeZone::UTC.to_timestamp(local)
    {
        return Ok(instant);
    }
    // Days and months have a length only in a calendar.
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    if let Ok(age) = text.parse::<Span>()
        && let Ok(then) = now.checked_sub(age.abs())
    {
        return Ok(then.timestamp());
    }
    Err("write a date like 2025-01-31, or an age like 30d")
}
