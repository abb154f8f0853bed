//! Random choices.

use fastrand::Rng;

/// Returns true once in `count` times.
pub fn one_in(random: &mut Rng, count: u32) -> bool {
    random.u32(..count) == 0
}

/// Picks an item of a list that is not empty.
pub fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())].clone()
}
