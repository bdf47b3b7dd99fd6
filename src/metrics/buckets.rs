//! A quick way into a [`Histogram`]. Recording there takes a tenth of the time of a simple run, so
//! values are first counted here, in buckets that are the same as its own.

use hdrhistogram::Histogram;

/// Three significant digits take eleven bits.
const DIGITS: u8 = 3;
const BITS: u32 = 11;
const CHUNK: usize = 64;

#[derive(Default)]
pub struct Buckets(Vec<u32>);

impl Buckets {
    #[inline(always)]
    pub fn add(&mut self, value: u64) {
        let shift = (value | 1 << (BITS - 1)).ilog2() + 1 - BITS;
        let index = ((shift as usize) << (BITS - 1)) + (value >> shift) as usize;
        match self.0.get_mut(index) {
            Some(count) => *count += 1,
            None => self.grow_to(index),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own += other);
    }

    pub fn histogram(&self) -> Histogram<u32> {
        let mut histogram = Histogram::new(DIGITS).expect("three digits is a valid precision");
        // Most buckets are empty, which is quicker to see for many at once. Going from the top lets
        // the histogram grow only once.
        let in_use =
            |(_, counts): &(usize, &[u32])| counts.iter().fold(0, |any, count| any | count) > 0;
        let chunks = self.0.chunks(CHUNK).enumerate().rev().filter(in_use);
        let buckets = chunks.flat_map(|(chunk, counts)| (chunk * CHUNK..).zip(counts));
        for (index, count) in buckets.filter(|(_, count)| **count > 0) {
            let shift = (index >> (BITS - 1)).saturating_sub(1);
            let lowest = ((index - (shift << (BITS - 1))) as u64) << shift;
            histogram.record_n(lowest, *count).expect("the histogram grows as needed");
        }
        histogram
    }

    #[cold]
    fn grow_to(&mut self, index: usize) {
        self.0.resize(index, 0);
        self.0.push(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_histogram_that_recording_each_value_would() {
        let (mut buckets, mut direct) =
            (Buckets::default(), Histogram::<u32>::new(DIGITS).unwrap());
        let around = |power: u64| [power - 1, power, power + 1, power + power / 3];
        for value in (0..62).flat_map(|bits| around(1 << bits)) {
            buckets.add(value);
            direct.record(value).unwrap();
        }
        assert_eq!(buckets.histogram(), direct);
    }
}
