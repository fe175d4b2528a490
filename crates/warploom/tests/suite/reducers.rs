//! The supplied reducers: their values, identities and ties.

use warploom::prelude::*;
use warploom::{Extreme, Result};
use warploom_testkit::on_every_device;

use crate::reductions::value;

#[kernel]
fn six_ways(x: &u32) -> (u32, u32, u32, bool, bool, bool) {
    (*x, *x, *x, *x > 16, *x == 16, *x % 3 == 0)
}

#[kernel]
fn four_ways(x: &f64) -> ((f64, f64), f64, f64) {
    ((*x, *x), *x, *x)
}

on_every_device! {
    fn bits_and_truths_fold_together(stream: &Stream) -> Result<()> {
        let reducers = (BitAnd, BitOr, BitXor, All, Any, Count);
        let values: Vec<u32> = (0..5003).map(|i| i << 5 | 16).collect();
        let x = Array::from_slice(&values, stream)?;
        for (range, all, any) in [(0..5003, false, true), (1..5003, true, false), (0..0, true, false)] {
            let part = &values[range.clone()];
            let fold = |start, join: fn(u32, u32) -> u32| part.iter().copied().fold(start, join);
            let thirds = part.iter().filter(|&x| x % 3 == 0).count();
            let expected = (fold(!0, |a, b| a & b), fold(0, |a, b| a | b), fold(0, |a, b| a ^ b), all, any, thirds);
            assert_eq!(six_ways(&x).over(range).reduce(reducers, stream)?.get()?, expected);
        }
        Ok(())
    }

    fn tuples_nest_and_have_identities(stream: &Stream) -> Result<()> {
        let reducers = ((MinAt, MaxAt), Product, Max);
        let at = |value, position| Extreme { value, position };
        let x = Array::from_slice(&[-8.0, -3.0, -8.0, -3.0], stream)?;
        assert_eq!(four_ways(&x).reduce(reducers, stream)?.get()?, ((at(-8.0, 0), at(-3.0, 1)), 576.0, -3.0));
        let nothing = four_ways(&x).over(0..0).reduce(reducers, stream)?.get()?;
        let (most, least) = (f64::INFINITY, f64::NEG_INFINITY);
        assert_eq!(nothing, ((at(most, usize::MAX), at(least, usize::MAX)), 1.0, least));
        assert_eq!(nothing.0.0.index([4]), None);
        Ok(())
    }

    fn ties_go_to_the_first_and_nan_wins(stream: &Stream) -> Result<()> {
        let mut x = Array::filled(100_000, f32::INFINITY, stream)?;
        let policies = [stream.clone(), BlockReduce::new(64, 3).on(stream)?, BlockReduceAtomic::new(128, 7).on(stream)?];
        for stream in &policies {
            assert_eq!(value(&x).reduce(MinAt, stream)?.get()?, Extreme { value: f32::INFINITY, position: 0 });
        }
        x.copy_from(&Array::from_fn(100_000, |[i]| if i % 9973 == 5000 { f32::NAN } else { -(i as f32) }, stream)?, stream)?;
        for stream in &policies {
            let found = value(&x).reduce(MinAt, stream)?.get()?;
            assert!(found.value.is_nan() && found.position == 5000, "{found:?}");
        }
        Ok(())
    }

    fn a_location_in_a_box_is_the_same_in_either_layout(stream: &Stream) -> Result<()> {
        let rows = Array::from_fn([37, 53], |index| i32::from(index == [20, 3] || index == [7, 40]), stream)?;
        let mut columns = Array::zeros_in([37, 53], Order::ColumnMajor, stream)?;
        columns.copy_from(&rows, stream)?;
        for x in [&rows, &columns] {
            assert_eq!(value(x).reduce(MaxAt, stream)?.get()?.index(x.shape()), Some([7, 40]));
            assert_eq!(value(x).over([10..30, 1..50]).reduce(MaxAt, stream)?.get()?.index([20, 49]), Some([10, 2]));
        }
        Ok(())
    }
}
