//! Shares and estimates as text.

use crate::replay::metrics::Estimate;

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share).replace("-0.0%", "0.0%")
}

pub fn plain(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    estimate.map_or("-".into(), |estimate| show(estimate.value))
}

pub fn with_margin(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match estimate {
        Some(Estimate {
            value,
            interval: Some([low, high]),
        }) => {
            format!(
                "{} ±{:>5}",
                show(value),
                show((value - low).max(high - value))
            )
        }
        _ => plain(estimate, show),
    }
}
