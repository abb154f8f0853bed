//! A histogram of distances, which are counts of edges from a changed file to a test.

use serde::Serialize;

/// The count at each distance, starting with distance 1.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DistanceHistogram(Vec<u64>);

impl DistanceHistogram {
    /// Counts one more at this distance. Zero counts as 1.
    pub fn add(&mut self, distance: u32) {
        let distance = distance.max(1) as usize;
        if self.0.len() < distance {
            self.0.resize(distance, 0);
        }
        self.0[distance - 1] += 1;
    }

    /// Returns the greatest distance that was added, or 0 if none was.
    pub fn max_distance(&self) -> u32 {
        self.0.len() as u32
    }

    /// Returns the count at a distance, which must be 1 or more.
    pub fn count_at(&self, distance: u32) -> u64 {
        self.0.get(distance as usize - 1).copied().unwrap_or(0)
    }

    /// Returns the count over all distances.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Returns the least distance within which this share of the total lies.
    pub fn quantile(&self, share: f64) -> Option<u32> {
        let wanted = share * self.total() as f64;
        let mut within = 0;
        for distance in 1..=self.max_distance() {
            within += self.count_at(distance);
            if within as f64 >= wanted {
                return Some(distance);
            }
        }
        None
    }
}
