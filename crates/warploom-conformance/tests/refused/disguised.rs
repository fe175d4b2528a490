#![allow(non_snake_case, non_upper_case_globals)]

use warploom::prelude::*;

const limit: u32 = 3;

#[kernel]
fn matches_a_lower_case_constant(x: &mut u32) {
    *x = match *x {
        limit => 0,
        _ => 1,
    };
}

fn Twice(x: u32) -> u32 {
    2 * x
}

#[kernel]
fn calls_a_capitalised_function(x: &mut u32) {
    *x = Twice(*x);
}

fn main() {}
