//! A queue with two ends, for the paths that every task takes. Unlike those of a `VecDeque`, its
//! methods are inlined without link-time optimisation, which would add a quarter to a build.

use std::ops::{Index, IndexMut};

#[derive(Clone, Debug)]
pub struct Ring<T> {
    /// Its length is zero or a power of two, and a place is taken modulo that.
    slots: Vec<T>,
    front: usize,
    len: usize,
}

impl<T> Default for Ring<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), front: 0, len: 0 }
    }
}

impl<T: Copy> Ring<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<T> {
        (place < self.len).then(|| self[place])
    }

    #[inline(always)]
    pub fn push_back(&mut self, value: T) {
        let place = self.len;
        self.lengthen(value);
        self[place] = value;
    }

    #[inline(always)]
    pub fn push_front(&mut self, value: T) {
        self.lengthen(value);
        self.front = self.front.wrapping_sub(1);
        self[0] = value;
    }

    #[inline(always)]
    pub fn pop_front(&mut self) -> Option<T> {
        let value = self.get(0)?;
        (self.front, self.len) = (self.front.wrapping_add(1), self.len - 1);
        Some(value)
    }

    #[inline(always)]
    pub fn pop_back(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self[self.len])
    }

    /// Takes time in proportion to `place`.
    pub fn remove(&mut self, place: usize) -> Option<T> {
        let value = self.get(place)?;
        (0..place).rev().for_each(|place| self[place + 1] = self[place]);
        self.pop_front();
        Some(value)
    }

    #[inline(always)]
    fn lengthen(&mut self, filler: T) {
        if self.len == self.slots.len() {
            self.grow(filler);
        }
        self.len += 1;
    }

    /// With the slots repeated, each place finds its value under the new modulus too.
    #[cold]
    fn grow(&mut self, filler: T) {
        match self.len {
            0 => self.slots.push(filler),
            _ => self.slots.extend_from_within(..),
        }
    }
}

/// Counts from the front. The caller sees to it that the place is in use.
impl<T> Index<usize> for Ring<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, place: usize) -> &T {
        &self.slots[self.front.wrapping_add(place) & self.slots.len().wrapping_sub(1)]
    }
}

impl<T> IndexMut<usize> for Ring<T> {
    #[inline(always)]
    fn index_mut(&mut self, place: usize) -> &mut T {
        let slot = self.front.wrapping_add(place) & self.slots.len().wrapping_sub(1);
        &mut self.slots[slot]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_queue() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..50 {
            let (mut ring, mut standard) = (Ring::default(), VecDeque::new());
            for value in 0..400 {
                match random.random_range(0..7) {
                    0 | 1 => _ = (ring.push_back(value), standard.push_back(value)),
                    2 | 3 => _ = (ring.push_front(value), standard.push_front(value)),
                    4 => assert_eq!(ring.pop_front(), standard.pop_front()),
                    5 => assert_eq!(ring.pop_back(), standard.pop_back()),
                    _ => assert_eq!(ring.remove(value % 5), standard.remove(value % 5)),
                }
            }
            assert!((0..).map_while(|place| ring.get(place)).eq(standard));
        }
    }
}
