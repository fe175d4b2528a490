use warploom::prelude::*;

fn helper(x: f64) -> f64 {
    x
}

#[kernel]
fn calls_a_function(x: &mut f64) {
    *x = helper(*x);
}

#[device]
#[derive(Clone, Copy)]
struct Metres(f64);

impl Metres {
    fn feet(self) -> f64 {
        self.0 * 3.28
    }
}

impl std::ops::Add for Metres {
    type Output = Metres;

    fn add(self, other: Metres) -> Metres {
        Metres(self.0 + other.0)
    }
}

#[kernel]
fn calls_a_method(x: &mut f64, length: Metres) {
    *x = length.feet();
}

#[kernel]
fn uses_an_operator(x: &mut Metres) {
    *x = *x + *x;
}

#[device]
trait Area: Sized {
    fn area(self) -> f64 {
        0.0
    }
}

impl Area for Metres {
    fn area(self) -> f64 {
        self.0
    }
}

#[device]
fn takes_a_vector(values: &Vec<f64>) {
    let _copy = (values, 1);
}

fn main() {}
