//! Converts between path scores and the path costs that the graph search adds up.
//!
//! A test's path score is the most that any changed file gives it: the file's weight, times
//! [`DECAY`] for each edge after the first. A cost is the logarithm of a score, so that the product
//! becomes a sum and the highest score a shortest path. A score ranks tests, and is no probability.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::affected::Costs;

/// What each edge multiplies a score by.
///
/// Memon et al. (2017) found few breakages more than ten edges away. This leaves a tenth there.
pub const DECAY: f64 = 0.77;

/// Returns the cost that multiplies a score by `factor`.
pub fn cost_of_factor(factor: f64) -> u64 {
    (factor.log(DECAY) * Costs::EDGE as f64).round() as u64
}

/// Returns the score of a test whose cheapest path has this cost.
pub fn score(cost: u64) -> f64 {
    // A milestone asks millions of times about a few thousand costs, so the bits of each answer
    // are kept. No score is zero, so zero means that it is not yet known.
    static MEMO: [AtomicU64; 1 << 16] = [const { AtomicU64::new(0) }; 1 << 16];
    let Some(slot) = MEMO.get(cost as usize) else {
        return compute_score(cost);
    };
    let mut bits = slot.load(Relaxed);
    if bits == 0 {
        bits = compute_score(cost).to_bits();
        slot.store(bits, Relaxed);
    }
    f64::from_bits(bits)
}

fn compute_score(cost: u64) -> f64 {
    let edges = cost as f64 / Costs::EDGE as f64;
    rounded(DECAY.powf(edges - 1.0))
}

/// Returns a score as it is shown: above 0, at most 1, and to three significant digits.
pub fn rounded(score: f64) -> f64 {
    let score = score.clamp(1e-15, 1.0);
    let scale = 10_f64.powi(2 - score.log10().floor() as i32);
    (score * scale).round() / scale
}
