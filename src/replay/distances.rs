//! A histogram of distances.

use serde::Serialize;

/// How many there are at each distance, from 1.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Distances(pub Vec<u64>);

impl Distances {
    pub fn add(&mut self, distance: u32) {
        let distance = distance.max(1) as usize;
        if self.0.len() < distance {
            self.0.resize(distance, 0);
        }
        self.0[distance - 1] += 1;
    }

    pub fn farthest(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn at(&self, distance: u32) -> u64 {
        self.0.get(distance as usize - 1).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The least distance that holds this share of them.
    pub fn quantile(&self, share: f64) -> Option<u32> {
        let (wanted, mut sum) = (share * self.total() as f64, 0);
        (1..=self.farthest()).find(|distance| {
            sum += self.at(*distance);
            sum as f64 >= wanted
        })
    }
}
