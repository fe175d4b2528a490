//! Selection: its order, its count and its limits.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;

#[kernel]
fn is_below(x: &u32, limit: u32) -> bool {
    *x < limit
}

on_every_device! {
    fn values_and_positions_keep_their_order(stream: &Stream) -> Result<()> {
        let mut random = Random::new(4);
        for (count, limit) in [(0, 50), (1, 100), (300, 0), (300, 100), (20_001, 30)] {
            let values: Vec<_> = (0..count).map(|_| random.below(100) as u32).collect();
            let x = Array::from_slice(&values, stream)?;
            let (positions, mut kept): (Vec<u32>, Vec<u32>) = (0..).zip(values).filter(|pair| pair.1 < limit).unzip();
            let mut out = Array::filled(kept.len() + 1, 777, stream)?;
            assert_eq!(is_below(&x, limit).select(&x, &mut out, stream)?.get()?, kept.len());
            kept.push(777);
            assert_eq!(out.to_vec(stream)?, kept);
            let mut exact = out.slice_mut(0..positions.len())?;
            assert_eq!(is_below(&x, limit).select_positions(&mut exact, stream)?.get()?, positions.len());
            assert_eq!(exact.to_vec(stream)?, positions);
        }
        Ok(())
    }

    fn a_recorded_selection_follows_its_inputs(stream: &Stream) -> Result<()> {
        let (x, mut limit) = (Array::from_slice(&[5, 1, 9, 3], stream)?, Scalar::new(4, stream)?);
        let (mut out, mut count) = (Array::zeros(4, stream)?, Scalar::new(0, stream)?);
        let recording = stream.record(|stream| is_below(&x, &limit).select_into(&x, &mut out, &mut count, stream))?;
        limit.fill(6, stream)?;
        recording.replay()?;
        assert_eq!((out.to_vec(stream)?, count.get(stream)?), (vec![5, 1, 3, 0], 3));
        Ok(())
    }

    fn what_does_not_fit_is_an_error(stream: &Stream) -> Result<()> {
        let (x, mut out) = (Array::filled(300, 1, stream)?, Array::zeros(299, stream)?);
        let overfull = is_below(&x, 2).select(&x, &mut out, stream).and_then(|count| count.get());
        assert_fails(overfull, &["more was selected than the 299"]);
        assert_fails(is_below(&x, 2).over(7).select(&x, &mut out, stream), &["300 values", "7 points"]);
        let mut bytes = Array::<u8>::zeros(300, stream)?;
        assert_fails(is_below(&x, 2).select_positions(&mut bytes, stream), &["`u8` cannot number 300 points"]);
        Ok(())
    }
}
