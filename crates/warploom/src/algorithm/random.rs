//! Counter-based random numbers: Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).

use crate::Result;
use crate::prelude::*;

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// A seed's 2^64 sequences of random numbers. It has no state, so a kernel takes it by value.
///
/// A call that picks its sequence by its index draws the same numbers under every policy. Integers and uniform floats
/// are the same on every device too. It is not for secrets.
///
/// ```
/// use warploom::Philox;
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn hits_disc(#[index] throw: u64, philox: Philox) -> bool {
///     let mut draws = philox.sequence(throw);
///     let (x, y) = (draws.uniform::<f32>(), draws.uniform::<f32>());
///     x * x + y * y < 1.0
/// }
///
/// let stream = Device::best()?.stream()?;
/// let hits = hits_disc(Philox::new(7)).over(40_000).reduce(Count, &stream)?.get()?;
/// assert!((hits as f64 / 10_000.0 - std::f64::consts::PI).abs() < 0.05);
/// # Ok::<(), warploom::Error>(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox {
    seed: u64,
}

#[device]
impl Philox {
    /// The generator whose key is the low and then the high half of `seed`.
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }

    /// The start of one sequence. Its number is the high half of the counter, and the low half counts its blocks.
    #[inline(always)]
    pub fn sequence(self, number: u64) -> Draws {
        Draws { philox: self, sequence: number, next_block: 0, words: [0; 4], unused: 0 }
    }

    /// The 128 bits that belong to a counter.
    #[inline(always)]
    pub fn block(self, counter: [u32; 4]) -> [u32; 4] {
        let (mut words, mut key) = (counter, [self.seed as u32, (self.seed >> 32) as u32]);
        #[unroll]
        for _ in 0..10 {
            let (first, second) = (MULTIPLIERS[0] * words[0] as u64, MULTIPLIERS[1] * words[2] as u64);
            let mixed = [(second >> 32) as u32 ^ words[1] ^ key[0], (first >> 32) as u32 ^ words[3] ^ key[1]];
            words = [mixed[0], second as u32, mixed[1], first as u32];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        words
    }
}

/// A place in one of [`Philox`]'s sequences. An array of them carries on from one launch to the next.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Draws {
    philox: Philox,
    sequence: u64,
    next_block: u64,
    /// The unused words come first.
    words: [u32; 4],
    unused: u32,
}

#[device]
impl Draws {
    /// The next 32 bits.
    #[inline(always)]
    pub fn next_u32(&mut self) -> u32 {
        if self.unused == 0 {
            let (low, high) = (self.next_block, self.sequence);
            self.words = self.philox.block([low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32]);
            self.next_block = low.wrapping_add(1);
            self.unused = 4;
        }
        // Shifting the words, rather than indexing them, keeps them in registers.
        let [word, second, third, fourth] = self.words;
        self.words = [second, third, fourth, 0];
        self.unused -= 1;
        word
    }

    /// The next 64 bits, the low half first.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        self.next_u32() as u64 | (self.next_u32() as u64) << 32
    }

    /// An integer from 0 up to but not including `bound`, with no bias. A bound of zero is a fault.
    #[inline(always)]
    #[track_caller]
    pub fn below(&mut self, bound: u64) -> u64 {
        assert!(bound > 0, "no random integer is below 0");
        let mask = u64::MAX >> ((bound - 1) | 1).leading_zeros();
        loop {
            let candidate = self.next_u64() & mask;
            if candidate < bound {
                return candidate;
            }
        }
    }

    /// A float from 0 up to but not including 1, on the finest even grid that its type holds.
    #[inline(always)]
    pub fn uniform<T: Real>(&mut self) -> T {
        if const { size_of::<T>() == 8 } {
            return T::from_f64((self.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0));
        }
        let (single, spacing) = ((self.next_u32() >> 8) as f32 * (f32::EPSILON / 2.0), T::EPSILON.to_f32() / 2.0);
        T::from_f32(if const { size_of::<T>() == 4 } { single } else { (single / spacing).floor() * spacing })
    }

    /// A normal float with mean 0 and variance 1, by Box and Muller's transform. Its last bits depend on the device's
    /// logarithm and cosine.
    #[inline(always)]
    pub fn normal<T: Real>(&mut self) -> T {
        if const { size_of::<T>() == 8 } {
            return T::from_f64(box_muller(1.0 - self.uniform::<f64>(), self.uniform()));
        }
        // All 32 bits count near zero, where the tails come from.
        T::from_f32(box_muller((self.next_u32() as f32 + 0.5) / 4_294_967_296.0, self.uniform()))
    }
}

#[device]
#[inline(always)]
fn box_muller<T: Real>(above_zero: T, turn: T) -> T {
    (T::from_f64(-2.0) * above_zero.ln()).sqrt() * (T::from_f64(std::f64::consts::TAU) * turn).cos()
}

#[kernel]
fn fill_random<T: Real, const N: usize, const NORMAL: bool>(
    #[index] index: [usize; N],
    x: &mut T,
    shape: [usize; N],
    philox: Philox,
) {
    let mut position = 0;
    #[unroll]
    for axis in 0..N {
        position = position * shape[axis] + index[axis];
    }
    let mut draws = philox.sequence(position as u64);
    *x = if NORMAL { draws.normal() } else { draws.uniform() };
}

impl Philox {
    /// Sets the element at each row-major position to the first [`uniform`](Draws::uniform) draw of the sequence with
    /// that number, whatever the array's layout.
    pub fn fill_uniform<'a, T: Real, const N: usize>(
        self,
        array: impl Into<ArrayViewMut<'a, T, N>>,
        stream: &Stream,
    ) -> Result<()> {
        self.fill::<T, N, false>(array.into(), stream)
    }

    /// As [`fill_uniform`](Self::fill_uniform), with [`normal`](Draws::normal) draws.
    pub fn fill_normal<'a, T: Real, const N: usize>(
        self,
        array: impl Into<ArrayViewMut<'a, T, N>>,
        stream: &Stream,
    ) -> Result<()> {
        self.fill::<T, N, true>(array.into(), stream)
    }

    fn fill<T: Real, const N: usize, const NORMAL: bool>(
        self,
        array: ArrayViewMut<T, N>,
        stream: &Stream,
    ) -> Result<()> {
        let shape = array.shape();
        fill_random::<T, N, NORMAL>(array, shape, self).run(stream)
    }
}
