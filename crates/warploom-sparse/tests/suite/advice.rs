//! Advice on block shapes, against the matrices that it describes.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Advice, BlockMatrix, BlockShape, Format};
use warploom_testkit::{Random, is_slow, on_every_device};

use crate::oracle::{Host, random_format};

/// A CSR matrix whose entries fill blocks of this size.
fn hiding(rows: usize, columns: usize) -> Result<Host<f64>> {
    let shape = [60 * rows, 90 * columns];
    Ok(Host::random(shape, Format::blocks(rows, columns)?, &mut Random::new(1), |_| 1.0).reblocked(Format::CSR))
}

on_every_device! {
    fn estimates_describe_the_converted_matrix(stream: &Stream) -> Result<()> {
        let mut random = Random::new(2);
        let host = Host::random([41, 50], random_format(2, 3, &mut random), &mut random, |_| 1.0);
        let (a, shapes) = (host.upload::<i32>(stream)?, || Advice::shapes_up_to(7).skip(1).step_by(8));
        // With so few values, the sample is all of them.
        for advice in [Advice::new(&a, shapes(), stream)?, Advice::sampled(&a, shapes(), stream)?] {
            assert!(advice.estimates().iter().map(|estimate| estimate.block).eq(shapes()));
            assert_eq!((advice.current().block, advice.current().fill), (a.block(), 1.0));
            for estimate in advice.estimates() {
                let converted = host.reblocked(estimate.block.into());
                assert_eq!(estimate.block_count, converted.columns.len(), "{estimate:?}");
                assert_eq!(estimate.fill, converted.values.len() as f64 / host.values.len() as f64);
                assert_eq!(estimate.bytes, converted.upload::<i32>(stream)?.product_bytes() + 8 * (41 + 50));
                assert!(advice.best().time <= estimate.time);
            }
        }
        Ok(())
    }

    fn shapes_of_one_height_are_counted_exactly(stream: &Stream) -> Result<()> {
        let host = Host::random([41, 50], Format::blocks(2, 3)?, &mut Random::new(3), |_| 1.0);
        let shapes = Advice::shapes_up_to(5).skip(10);
        for estimate in Advice::new(&host.upload::<i32>(stream)?, shapes, stream)?.estimates() {
            assert_eq!(estimate.block_count, host.reblocked(estimate.block.into()).columns.len(), "{estimate:?}");
        }
        Ok(())
    }

    fn a_sample_finds_hidden_blocks(stream: &Stream) -> Result<()> {
        // A CPU has no loops for 2x5, and does better with narrower blocks.
        for [rows, columns] in [[3, 3], if stream.device().is_cpu() { [2, 3] } else { [2, 5] }].into_iter().take(if is_slow(stream) { 1 } else { 2 }) {
            let host = hiding(rows, columns)?;
            let advice = Advice::sampled(&host.upload::<i32>(stream)?, Advice::shapes_up_to(5), stream)?;
            assert_eq!(advice.best().block, BlockShape::new(rows, columns)?);
            for estimate in advice.estimates().iter().step_by(6) {
                let exact = host.reblocked(estimate.block.into()).columns.len() as f64;
                assert!((estimate.block_count as f64 / exact - 1.0).abs() < 0.05, "{estimate:?}, but {exact} blocks");
            }
        }
        Ok(())
    }

    fn an_empty_matrix_keeps_its_shape(stream: &Stream) -> Result<()> {
        let a = BlockMatrix::<f64>::from_slices([0, 0], Format::CSR, &[0], &[], &[], stream)?;
        for advice in [Advice::new(&a, Advice::squares_up_to(2), stream)?, Advice::sampled(&a, [], stream)?] {
            assert_eq!((advice.best().block, advice.best().block_count, advice.best().fill), (a.block(), 0, 1.0));
        }
        Ok(())
    }
}
