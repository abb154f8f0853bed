//! Parses the durations and shares that settings, flags and policies take.
//!
//! An error is a plain sentence on what to write, because the caller knows which setting or flag to
//! blame.

use jiff::{SignedDuration, Span, SpanRelativeTo};

/// Parses a length of time, such as `90s`, `20m`, `1h30m` or `2 days`.
pub fn duration(text: &str) -> Result<SignedDuration, String> {
    if let Ok(span) = text.trim().to_lowercase().parse::<Span>()
        && let Ok(duration) = span.to_duration(SpanRelativeTo::days_are_24_hours())
        && !duration.is_negative()
    {
        return Ok(duration);
    }
    Err("write a time with its unit, like 90s, 20m or 2h".into())
}

/// Parses a length of time that is more than zero, and returns it in seconds.
pub fn parse_budget(text: &str) -> Result<f64, String> {
    let seconds = duration(text)?.as_secs_f64();
    if seconds <= 0.0 {
        return Err("a budget must be more than nothing".into());
    }
    Ok(seconds)
}

/// Parses a number from 0 to 1, written like `0.95` or `95%`.
pub fn parse_share(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    match share {
        Ok(share) if (0.0..=1.0).contains(&share) => Ok(share),
        _ => Err("write a share from 0 to 1, like 0.95 or 95%".into()),
    }
}

/// Parses a share that is more than zero.
pub fn parse_recall(text: &str) -> Result<f64, String> {
    check_recall(parse_share(text)?)
}

/// Returns the recall if it is above 0 and at most 1.
pub(super) fn check_recall(recall: f64) -> Result<f64, String> {
    if recall > 0.0 && recall <= 1.0 {
        Ok(recall)
    } else {
        Err("it must be above 0 and at most 1, like 0.95".into())
    }
}
