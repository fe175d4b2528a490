//! A kernel's loops on the CPU: one for each instruction set, kind of stride and manner.

use std::fmt;
use std::ops::Range;

use super::walk::{last_axis, walk};
use crate::launch::{Body, Space};
use crate::parameter::{FromPoint, Parameter, hint};

/// Runs a range of a space's points, given the launch's argument bytes.
pub(super) type Loop<Total> = unsafe fn(&[u8], &Space, Range<usize>) -> Total;

/// What a pattern does with the results of the calls in one piece of a launch. Its methods are always inlined.
pub(crate) trait Consumer<T> {
    type Total;

    fn new() -> Self;

    /// Makes `call` once with each step below `length`. Step zero is the point numbered `position`.
    fn run(&mut self, position: usize, length: usize, call: impl Fn(usize) -> T);

    fn total(self) -> Self::Total;
}

/// The widest instruction set that this CPU has.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) enum Simd {
    Baseline,
    Avx2,
    Avx512,
}

impl Simd {
    #[inline]
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            static FOUND: std::sync::LazyLock<Simd> = std::sync::LazyLock::new(|| {
                let avx2 = has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt");
                let avx512 = avx2 && has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq");
                [Simd::Baseline, Simd::Avx2, Simd::Avx512][usize::from(avx2) + usize::from(avx512)]
            });
            *FOUND
        }
        #[cfg(not(target_arch = "x86_64"))]
        Self::Baseline
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad([std::env::consts::ARCH, "AVX2", "AVX-512"][*self as usize])
    }
}

/// What a loop may leave out or do besides.
#[derive(Clone, Copy)]
pub(super) enum Manner {
    Checked,
    Proven,
    /// Proven, and its rows fit a stage.
    Staged,
}

/// Loops at unit stride, by [`Manner`] and then by [`Simd`].
type UnitLoops<Total> = [[Loop<Total>; 3]; 3];

/// All of one kernel's loops for one pattern. Being a constant, it brings in only the code that it points to.
pub(crate) struct Loops<Total> {
    strided: Loop<Total>,
    /// For when the kernel's last axis is the fastest.
    last: UnitLoops<Total>,
    /// The same for its first axis, if its index has several.
    first: Option<UnitLoops<Total>>,
    last_axis: usize,
}

impl<Total> Loops<Total> {
    pub const fn of<B: Body, P: Parameter, C: Consumer<B::Output, Total = Total>>() -> Self {
        Self {
            strided: baseline::<B, P, C, 0, 0>,
            last: Self::unit::<B, P, C, { hint::LAST_UNIT }>(),
            first: if B::Index::RANK > 1 && P::RANK == 0 {
                Some(Self::unit::<B, P, C, { hint::FIRST_UNIT }>())
            } else {
                None
            },
            last_axis: last_axis::<B, P>(),
        }
    }

    const fn unit<B: Body, P: Parameter, C: Consumer<B::Output, Total = Total>, const UNIT: u8>() -> UnitLoops<Total> {
        if !P::CHECKS {
            return [Self::for_each_simd::<B, P, C, UNIT, 0, true>(); 3];
        }
        // Checks that remain keep a loop from gaining by the widest vectors.
        let checked = Self::for_each_simd::<B, P, C, UNIT, 0, false>();
        let proven = Self::for_each_simd::<B, P, C, UNIT, { hint::PROVEN }, true>();
        // A stage cuts runs short, which would change the order of a reduction.
        let stages = P::STAGEABLE == 1 && B::Index::RANK > 0 && size_of::<B::Output>() == 0;
        [
            checked,
            proven,
            if stages { Self::for_each_simd::<B, P, C, UNIT, { hint::PROVEN | hint::STAGED }, true>() } else { proven },
        ]
    }

    const fn for_each_simd<
        B: Body,
        P: Parameter,
        C: Consumer<B::Output, Total = Total>,
        const UNIT: u8,
        const MORE: u8,
        const WIDEST: bool,
    >() -> [Loop<Total>; 3] {
        #[cfg(target_arch = "x86_64")]
        return [
            baseline::<B, P, C, 0, 0>,
            avx2::<B, P, C, UNIT, MORE>,
            if WIDEST { avx512::<B, P, C, UNIT, MORE> } else { avx2::<B, P, C, UNIT, MORE> },
        ];
        #[cfg(not(target_arch = "x86_64"))]
        return [baseline::<B, P, C, UNIT, MORE>; 3];
    }

    /// What views must have for there to be a unit-stride loop along an axis; zero if there is none.
    #[inline]
    pub(super) fn hint_along(&self, axis: usize) -> u8 {
        match axis {
            _ if axis == self.last_axis => hint::LAST_UNIT,
            0 if self.first.is_some() => hint::FIRST_UNIT,
            _ => 0,
        }
    }

    #[inline]
    pub(super) fn select(&self, hint: u8, manner: Manner) -> Loop<Total> {
        match (hint, &self.first) {
            (hint::LAST_UNIT, _) => self.last[manner as usize][Simd::detect() as usize],
            (hint::FIRST_UNIT, Some(first)) => first[manner as usize][Simd::detect() as usize],
            _ => self.strided,
        }
    }
}

macro_rules! compiled_for {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        unsafe fn $name<B: Body, P: Parameter, C: Consumer<B::Output>, const UNIT: u8, const MORE: u8>(
            bytes: &[u8],
            space: &Space,
            range: Range<usize>,
        ) -> C::Total {
            // SAFETY: the terms are the same.
            unsafe { walk::<B, P, C, UNIT, MORE>(bytes, space, range) }
        }
    };
}

compiled_for!(baseline);
compiled_for!(
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt")]
    avx2
);
compiled_for!(
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,avx512f,avx512vl,avx512bw,avx512dq")]
    avx512
);
