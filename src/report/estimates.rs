//! Formats shares and estimates for the cells of tables.

use super::page::NO_VALUE;
use crate::replay::metrics::Estimate;

/// Formats a share as a percentage, such as "12.5%". One that rounds to zero has no minus sign.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share).replace("-0.0%", "0.0%")
}

/// Formats an estimate's value with `show`, and leaves its interval out.
pub fn plain(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match estimate {
        Some(estimate) => show(estimate.value),
        None => NO_VALUE.into(),
    }
}

/// Formats an estimate with the wider side of its interval, such as "91.0% ± 4.2%".
pub fn with_margin(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    if let Some(Estimate { value, interval }) = estimate
        && let Some([low, high]) = interval
    {
        let margin = (value - low).max(high - value);
        return format!("{} ±{:>5}", show(value), show(margin));
    }
    plain(estimate, show)
}
