//! The latencies of the tasks that have completed since the timeline's previous row.

/// Buckets of this many bits give percentiles to 0.4%, and are few enough to read at every row.
const BITS: u32 = 8;

/// All times are in nanoseconds.
pub struct Recent {
    counts: Vec<u32>,
    sum: u128,
    shortest: u64,
    longest: u64,
}

/// In seconds.
#[derive(Clone, Copy)]
pub struct RowLatencies {
    pub mean: f32,
    pub p50: f32,
    pub p95: f32,
    pub p99: f32,
}

impl Default for Recent {
    fn default() -> Self {
        Self { counts: vec![0; bucket(u64::MAX) + 1], sum: 0, shortest: u64::MAX, longest: 0 }
    }
}

impl Recent {
    #[inline(always)]
    pub fn add(&mut self, latency: u64) {
        self.counts[bucket(latency)] += 1;
        self.sum += u128::from(latency);
        (self.shortest, self.longest) = (self.shortest.min(latency), self.longest.max(latency));
    }

    /// Sums up the `tasks` that have been added, and forgets them.
    pub fn take(&mut self, tasks: u64) -> Option<RowLatencies> {
        if tasks == 0 {
            return None;
        }
        let (shortest, longest) = (self.shortest, self.longest);
        let (mut place, mut above) = (bucket(longest) + 1, 0);
        // From the top, since the high percentiles are the nearest to it.
        let [p99, p95, p50] = [99, 95, 50].map(|percent| {
            while above <= tasks - (tasks * percent).div_ceil(100) {
                place -= 1;
                above += u64::from(self.counts[place]);
            }
            (middle(place).clamp(shortest, longest) as f64 / 1e9) as f32
        });
        let mean = (std::mem::take(&mut self.sum) as f64 / 1e9 / tasks as f64) as f32;
        self.counts[bucket(shortest)..=bucket(longest)].fill(0);
        (self.shortest, self.longest) = (u64::MAX, 0);
        Some(RowLatencies { mean, p50, p95, p99 })
    }
}

#[inline(always)]
fn bucket(value: u64) -> usize {
    let shift = (value | 1 << (BITS - 1)).ilog2() + 1 - BITS;
    ((shift as usize) << (BITS - 1)) + (value >> shift) as usize
}

fn middle(bucket: usize) -> u64 {
    let shift = (bucket >> (BITS - 1)).saturating_sub(1);
    (((bucket - (shift << (BITS - 1))) as u64) << shift) + (1 << shift) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_the_percentiles_of_its_own_tasks() {
        let mut recent = Recent::default();
        for unit in [1_000_000_000, 1_000] {
            (1..=200).for_each(|rank| recent.add(rank * unit));
            let row = recent.take(200).unwrap();
            for (found, rank) in
                [(row.mean, 100.5), (row.p50, 100.0), (row.p95, 190.0), (row.p99, 198.0)]
            {
                assert!(
                    (found * 1e9 / unit as f32 / rank - 1.0).abs() < 0.004,
                    "{found} for {rank}"
                );
            }
        }
        assert!(recent.take(0).is_none());
    }
}
