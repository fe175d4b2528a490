//! A compiled kernel is never taken for another, in this process or the next.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::output_of;

/// One kernel before and after its helper is edited. All names, lines and columns are the same.
macro_rules! versions {
    ($($version:ident: $factor:literal),*) => {$(
        mod $version {
            use warploom::prelude::*;

            #[device]
            fn helper(x: u32) -> u32 {
                $factor * x
            }

            #[kernel]
            pub fn term(x: &u32) -> u32 {
                helper(*x)
            }
        }
    )*};
}

versions!(before: 2, after: 3);

fn sum_in_turn(stream: &Stream) -> Result<()> {
    let x = Array::filled(1000, 1, stream)?;
    for threads in [64, 256, 64] {
        assert_eq!(before::term(&x).policy(BlockReduce::new(threads, 0)).reduce(Sum, stream)?.get()?, 2000);
    }
    assert_eq!(after::term(&x).policy(BlockReduce::new(64, 0)).reduce(Sum, stream)?.get()?, 3000);
    Ok(())
}

on_every_device! {
    fn another_block_size_or_helper_is_not_mistaken(stream: &Stream) -> Result<()> {
        // The other process leaves its kernels on the disk for this one.
        output_of(|| sum_in_turn(stream));
        sum_in_turn(stream)
    }
}
