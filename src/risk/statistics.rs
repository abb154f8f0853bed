//! Small formulas that several parts of the risk model share.

/// The quantile of the normal distribution that bounds a two-sided interval of 95%.
pub const Z_95: f64 = 1.96;

/// Returns Wilson's interval of 95% for the proportion `successes / trials`, the lower end first.
///
/// Unlike the usual normal interval, it stays within 0 to 1 and is not empty when all or none of
/// the trials succeed.
pub fn wilson(successes: f64, trials: f64) -> [f64; 2] {
    let centre = successes + Z_95 * Z_95 / 2.0;
    let margin = Z_95 * (successes * (1.0 - successes / trials) + Z_95 * Z_95 / 4.0).sqrt();
    let scale = trials + Z_95 * Z_95;
    [(centre - margin) / scale, (centre + margin) / scale]
}

/// Multiplies an exponentially decayed sum by its decay factor, for one step.
///
/// A tiny sum becomes zero, since arithmetic on subnormal floats is slow.
pub fn decay(sum: f32, factor: f32) -> f32 {
    if sum < 1e-6 { 0.0 } else { sum * factor }
}

/// Returns the weight of something that is `age` steps old, if weights halve every `half_life`.
pub fn weight_at_age(age: usize, half_life: f64) -> f64 {
    0.5_f64.powf(age as f64 / half_life)
}

/// Returns `ln(1 + value)`.
///
/// It is quicker than [`f32::ln_1p`], whose precision for tiny values is not needed. Most features
/// of most tests are zero, so that case skips the logarithm.
pub fn ln_1p(value: f32) -> f32 {
    if value == 0.0 {
        0.0
    } else {
        (1.0 + value).ln()
    }
}
