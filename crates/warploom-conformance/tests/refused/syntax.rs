use warploom::prelude::*;

#[kernel]
fn allocates(x: &mut f64) {
    *x = vec![1.0][0];
}

#[kernel]
fn text(x: &mut usize) {
    *x = "four".len();
}

#[kernel]
fn inferred_cast(x: &mut f64, n: u32) {
    *x = n as _;
}

#[kernel]
fn conditional(x: &mut f64) {
    #[cfg(unix)]
    let _y = 1.0;
    *x = 0.0;
}

#[device]
enum Shape {
    Point,
    Circle(f64),
}

#[device]
#[repr(C, packed)]
struct Packed(u8, f64);

#[device(builtin = Cast)]
fn lies(x: u32) -> u64 {
    u64::from(x) + 1
}

fn main() {}
