//! The runnable examples give the right answers.

#![allow(dead_code, reason = "their `main` functions are for people")]

#[path = "../../examples/histogram.rs"]
mod histogram;
#[path = "../../examples/matrix_product/main.rs"]
mod matrix_product;

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

on_every_device! {
    fn the_histogram_is_a_bell(stream: &Stream) -> Result<()> {
        let counts = histogram::run(40_000, 6, stream)?;
        assert_eq!(counts.iter().sum::<u32>(), 40_000);
        for (&count, share) in counts.iter().zip([0.02275f64, 0.13591, 0.34134, 0.34134, 0.13591, 0.02275]) {
            let expected = 40_000.0 * share;
            assert!((f64::from(count) - expected).abs() < 4.0 * expected.sqrt(), "{counts:?}");
        }
        Ok(())
    }

    fn the_matrix_product_is_exact_past_the_edges_of_tiles(stream: &Stream) -> Result<()> {
        for shape in [[131, 21, 139], [1, 1, 1], [3, 0, 2]] {
            assert_eq!(matrix_product::run(shape, stream)?.1, 0, "{shape:?}");
        }
        Ok(())
    }
}
