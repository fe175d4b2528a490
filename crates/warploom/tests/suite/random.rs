//! Random numbers: known answers, sameness everywhere, and their distributions.

use warploom::prelude::*;
use warploom::{Philox, Result};
use warploom_testkit::on_every_device;

use crate::assert_fails;

#[kernel]
fn block(words: &mut [u32; 4], seed: &u64) {
    *words = Philox::new(*seed).block(*words);
}

#[device]
fn draw_each_kind(philox: Philox, sequence: u64, bound: u64) -> (u32, f64, f32, f16, bf16, u64) {
    let mut draws = philox.sequence(sequence);
    (draws.next_u32(), draws.uniform(), draws.uniform(), draws.uniform(), draws.uniform(), draws.below(bound))
}

#[kernel]
fn draw(#[index] i: u64, drawn: &mut (u32, f64, f32, f16, bf16, u64), philox: Philox, bound: u64) {
    *drawn = draw_each_kind(philox, i << 30, bound);
}

/// Kolmogorov and Smirnov's statistic, which a true sample puts over 1.95 once in a thousand.
fn distance(sample: impl IntoIterator<Item = f64>, probability_below: impl Fn(f64) -> f64) -> f64 {
    let mut sample: Vec<_> = sample.into_iter().collect();
    sample.sort_by(f64::total_cmp);
    let count = sample.len() as f64;
    let gaps = sample.iter().enumerate().map(|(rank, &x)| (probability_below(x) - rank as f64 / count).abs());
    gaps.fold(0.0, f64::max) * count.sqrt()
}

/// The normal distribution function, by its Taylor series.
fn normal_below(x: f64) -> f64 {
    let terms = (1..80).scan(x, |term, k| Some(std::mem::replace(term, *term * x * x / f64::from(2 * k + 1))));
    0.5 + terms.sum::<f64>() * (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

#[test]
fn a_sequence_is_its_blocks_in_order() {
    let philox = Philox::new(5);
    let mut draws = philox.sequence(9 << 32 | 8);
    let blocks = [philox.block([0, 0, 8, 9]), philox.block([1, 0, 8, 9])];
    assert_eq!([(); 8].map(|()| draws.next_u32()), blocks.as_flattened());
}

#[test]
fn bounded_integers_and_halves_are_even() {
    let (mut draws, mut counts) = (Philox::new(1).sequence(0), [0; 5]);
    for _ in 0..20_000 {
        counts[draws.below(5) as usize] += 1;
        assert!(draws.uniform::<bf16>() < bf16::ONE && draws.uniform::<f16>() < f16::ONE && draws.below(1) == 0);
    }
    assert!(counts.iter().all(|count| (3_800..4_200).contains(count)), "{counts:?}");
    assert!(distance((0..5_000).map(|_| draws.uniform::<f16>().to_f64()), |x| x) < 1.95);
}

on_every_device! {
    /// The three answers for Philox4x32-10 that its authors publish with Random123.
    fn known_answers(stream: &Stream) -> Result<()> {
        let mut words = Array::from_slice(&[[0; 4], [!0; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]], stream)?;
        block(&mut words, &Array::from_slice(&[0, !0, 0x299f31d0_a4093822], stream)?).run(stream)?;
        let answers = [
            [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
            [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ];
        assert_eq!(words.to_vec(stream)?, answers);
        Ok(())
    }

    fn draws_are_those_of_the_host_under_every_policy(stream: &Stream) -> Result<()> {
        let expected: Vec<_> = (0..700).map(|i| draw_each_kind(Philox::new(3), i << 30, 1_000_003)).collect();
        for stream in [stream, &GridStride::new(48, 5).on(stream)?, &ThreadDirect::new(7).on(stream)?] {
            let mut drawn = Array::zeros(700, stream)?;
            draw(&mut drawn, Philox::new(3), 1_000_003).run(stream)?;
            assert!(drawn.to_vec(stream)? == expected);
            let fault = draw(&mut drawn, Philox::new(3), 0).run(stream).and_then(|()| stream.synchronize());
            assert_fails(fault, &["no random integer is below 0", "suite/random.rs"]);
        }
        Ok(())
    }

    fn fills_follow_positions_and_their_distributions(stream: &Stream) -> Result<()> {
        let philox = Philox::new(11);
        let mut uniform = Array::<f64, 2>::zeros_in([100, 90], Order::ColumnMajor, stream)?;
        philox.fill_uniform(&mut uniform, stream)?;
        let uniform = uniform.to_vec(stream)?;
        assert!((0..9_000).map(|position| philox.sequence(position).uniform::<f64>()).eq(uniform.iter().copied()));
        assert!(distance(uniform, |x| x) < 1.95);

        let (mut double, mut single) = (Array::<f64>::zeros(9_000, stream)?, Array::<f32>::zeros(9_000, stream)?);
        philox.fill_normal(&mut double, stream)?;
        philox.fill_normal(&mut single, stream)?;
        assert!(distance(double.to_vec(stream)?, normal_below) < 1.95);
        assert!(distance(single.to_vec(stream)?.into_iter().map(f64::from), normal_below) < 1.95);
        assert!((double.at(77)?.get(stream)? - philox.sequence(77).normal::<f64>()).abs() < 1e-14);
        Ok(())
    }
}
