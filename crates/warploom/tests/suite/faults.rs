//! A fault is an error that says where; it sticks, travels with the data, and leaves the device usable.

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_testkit::on_every_device;

use crate::launches::increment;
use crate::reductions::value;
use crate::{assert_fails, output_of, refusal};

const SHIFT_LINE: u32 = line!() + 3;
#[kernel]
fn shift(#[index] [i, j]: [usize; 2], next: &mut f32, u: View<f32, 2>) {
    *next = u[[i + 1, j]];
}

#[kernel]
fn look_back(#[index] i: usize, next: &mut f32, u: &[f32], through_a_variable: bool) {
    *next = if through_a_variable { [i - 1].map(|before| u[before])[0] } else { u[(i - 1) * 2 + 1] };
}

#[kernel]
pub fn invert(x: &mut i32) {
    *x = 1000 / *x;
}

#[kernel]
fn positive(x: &i32) -> i32 {
    assert!(*x > 0, "found {}", *x);
    *x
}

#[kernel]
fn announce(#[index] i: u32) {
    println!("call {i} of many");
}

#[device]
fn endless(n: u32) -> u32 {
    if n == 0 { 0 } else { endless(n - 1) }
}

#[kernel]
fn recursive(x: &mut u32) {
    *x = endless(*x);
}

/// Ones, but for a zero.
fn with_a_zero(position: usize, stream: &Stream) -> Result<Array<i32>> {
    Array::from_fn(100_000, |[i]| i32::from(i != position), stream)
}

on_every_device! {
    fn an_index_out_of_bounds_is_described(stream: &Stream) -> Result<()> {
        let (mut next, u) = (Array::zeros([512, 8], stream)?, Array::zeros([512, 8], stream)?);
        let outcome = shift(&mut next, &u).over([0..512, 7..8]).run(stream).and_then(|()| stream.synchronize());
        let message = refusal(outcome);
        let expected = "kernel `shift` read `u` out of bounds at index [512, 7]; its shape is [512, 8]";
        assert!(message.starts_with(expected) && message.contains(&format!("faults.rs:{SHIFT_LINE}:")), "{message}");
        shift(&mut next, &u).over([511, 8]).run(stream)?;
        stream.synchronize()
    }

    fn a_step_below_zero_is_a_fault_with_its_line_in_any_build(stream: &Stream) -> Result<()> {
        let (mut next, u) = (Array::zeros(2, stream)?, Array::zeros(4, stream)?);
        let mut run = |variable| look_back(&mut next, &u, variable).run(stream).and_then(|()| stream.synchronize());
        let (wrapped, line) = ("read `u` out of bounds at index [-1]; its shape is [4]", format!("faults.rs:{}:", SHIFT_LINE + 5));
        assert_fails(run(false), &[wrapped, &line]);
        let overflows = stream.device().is_cpu() && cfg!(debug_assertions);
        assert_fails(run(true), &[if overflows { "0 - 1 overflows" } else { wrapped }, &line]);
        Ok(())
    }

    fn a_fault_in_a_reduction_is_its_result(stream: &Stream) -> Result<()> {
        for position in [0, 54_321, 99_999] {
            let mut x = with_a_zero(position, stream)?;
            assert_fails(positive(&x).reduce(Sum, stream).and_then(|sum| sum.get()), &["`positive`", "found 0"]);
            let mut untouched = Scalar::new(-1, stream)?;
            assert_fails(positive(&x).reduce_into(Sum, &mut untouched, stream).and_then(|()| stream.synchronize()), &["found 0"]);
            assert_eq!(untouched.get(stream)?, -1);
            increment(&mut x).run(stream)?;
            assert_eq!(positive(&x).reduce(Sum, stream)?.get()?, 199_999);
        }
        Ok(())
    }

    fn later_launches_skip_and_the_next_read_returns_the_fault(stream: &Stream) -> Result<()> {
        let (mut x, mut after) = (with_a_zero(7, stream)?, Array::<u8>::zeros(3, stream)?);
        if let Err(error) = invert(&mut x).run(stream) {
            assert!(stream.device().is_cpu() && matches!(error, Error::Fault(_)));
            return Ok(());
        }
        increment(&mut after).run(stream)?;
        let fresh = Array::filled(2, true, stream)?;
        let (first, second) = (value(&x).reduce(Sum, stream)?, value(&x).reduce(Sum, stream)?);
        assert_fails(after.to_vec(stream), &["`invert` divided by zero"]);
        assert_fails(first.get(), &["divided by zero"]);
        assert_fails(second.get(), &["divided by zero"]);
        assert_eq!(after.to_vec(stream)?, [0; 3]);
        assert_eq!(fresh.to_vec(stream)?, [true; 2], "a new array is initialised even after a fault");
        Ok(())
    }

    fn a_fault_follows_its_array_to_other_streams(stream: &Stream) -> Result<()> {
        let (second, third) = (stream.device().stream()?, stream.device().stream()?);
        let mut x = with_a_zero(7, stream)?;
        let outcome = (|| {
            invert(&mut x).run(stream)?;
            increment(&mut x).run(&second)?;
            value(&x).reduce(Max, &third)?.get()
        })();
        assert_fails(outcome, &["`invert` divided by zero"]);
        for stream in [stream, &second, &third] {
            x.fill(2, stream)?;
            assert_eq!(value(&x).reduce(Max, stream)?.get()?, 2);
        }
        Ok(())
    }

    fn a_fault_is_not_taken_from_the_thread_that_caused_it(stream: &Stream) -> Result<()> {
        let mut x = with_a_zero(7, stream)?;
        let outcome = invert(&mut x).run(stream).and_then(|()| {
            let read_elsewhere = || assert_fails(x.to_vec(&stream.device().stream().unwrap()), &["divided by zero"]);
            std::thread::scope(|scope| drop(scope.spawn(read_elsewhere)));
            increment(&mut x).run(&stream.device().stream()?)?;
            drop(x);
            stream.synchronize()
        });
        assert_fails(outcome, &["divided by zero"]);
        Ok(())
    }

    fn each_thread_that_shares_a_stream_is_told_of_its_fault(stream: &Stream) -> Result<()> {
        for launches_again in [false, true] {
            let (mut x, mut skipped) = (with_a_zero(7, stream)?, Array::<u8>::zeros(3, stream)?);
            let outcome = invert(&mut x).run(stream).and_then(|()| {
                increment(&mut skipped).run(stream)?;
                std::thread::scope(|scope| drop(scope.spawn(|| assert_fails(stream.synchronize(), &["by zero"]))));
                if launches_again { increment(&mut skipped).run(stream) } else { stream.synchronize() }
            });
            assert_fails(outcome, &["`invert` divided by zero"]);
            increment(&mut skipped).run(stream)?;
            assert_eq!(skipped.to_vec(stream)?, [1; 3]);
        }
        Ok(())
    }

    fn a_fault_that_another_thread_clears_still_follows_its_array(stream: &Stream) -> Result<()> {
        let other = stream.device().stream()?;
        for moves_first in [false, true] {
            let (mut x, mut skipped) = (with_a_zero(7, stream)?, Array::<u32>::zeros(3, stream)?);
            let outcome = invert(&mut x).run(stream).and_then(|()| {
                increment(&mut skipped).run(stream)?;
                if moves_first {
                    increment(&mut skipped).run(&other)?;
                }
                std::thread::scope(|scope| drop(scope.spawn(|| assert_fails(stream.synchronize(), &["by zero"]))));
                value(&skipped).reduce(Sum, &other)?.get()
            });
            assert_fails(outcome, &["`invert` divided by zero"]);
            // The first stream may have the same to tell.
            drop(stream.synchronize());
        }
        Ok(())
    }

    fn a_fault_follows_an_event(stream: &Stream) -> Result<()> {
        let (other, mut x) = (stream.device().stream()?, with_a_zero(7, stream)?);
        let outcome = invert(&mut x).run(stream).and_then(|()| other.wait_for(&stream.event()?));
        assert_fails(outcome.and_then(|()| other.synchronize()), &["divided by zero"]);
        Ok(())
    }

    fn recursion_is_refused_at_the_first_launch(stream: &Stream) -> Result<()> {
        let error = recursive(&mut Array::zeros(1, stream)?).run(stream).unwrap_err();
        assert!(matches!(&error, Error::Language(message) if message.contains("endless")), "{error}");
        Ok(())
    }

    fn prints_appear_by_the_next_wait(stream: &Stream) -> Result<()> {
        let Some((printed, _)) = output_of(|| {
            announce().over(0..3).run(stream)?;
            stream.synchronize()?;
            announce().over(3..4).run(stream)?;
            stream.synchronize()
        }) else {
            return Ok(());
        };
        assert!((0..4).all(|i| printed.matches(&format!("call {i} of many\n")).count() == 1), "{printed}");
        Ok(())
    }

    fn a_fault_that_nobody_reads_is_printed(stream: &Stream) -> Result<()> {
        let Some((_, complaints)) = output_of(|| {
            let stream = stream.device().stream()?;
            // The CPU has handed the fault over already, so there it is for the caller to show.
            invert(&mut with_a_zero(7, &stream)?).run(&stream).unwrap_or_else(|error| eprintln!("{error}"));
            Ok(())
        }) else {
            return Ok(());
        };
        assert_eq!(complaints.matches("`invert` divided by zero").count(), 1, "{complaints}");
        Ok(())
    }
}
