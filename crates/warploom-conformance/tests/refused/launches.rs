use warploom::prelude::*;

#[kernel]
fn two_indices(#[index] i: usize, #[index] j: usize) {}

#[kernel]
fn named_lifetime<'a>(x: &'a mut f64) {}

#[kernel]
fn value(x: &f64) -> f64 {
    *x
}

fn reduces_into_what_it_reads(x: &mut Array<f64>, stream: &Stream) -> warploom::Result<()> {
    value(x.view()).reduce_into(Sum, x.at_mut(0)?, stream)
}

fn lists_a_vector_twice(x: &mut Array<f64>, stream: &Stream) -> warploom::Result<()> {
    ArrayListMut::new([x.view_mut(), x.view_mut()], stream).map(drop)
}

fn drops_a_listed_vector(x: Array<f64>, stream: &Stream) -> warploom::Result<f64> {
    let list = ArrayList::new([&x], stream)?;
    drop(x);
    value(&list).reduce(Sum, stream)?.get()
}

/// # Safety
///
/// The launch has one index.
#[kernel]
unsafe fn collide(out: Scatter<f64>) {
    unsafe { out.write([0], 1.0) }
}

fn forgets_unsafe(x: &mut Array<f64>, stream: &Stream) -> warploom::Result<()> {
    collide(x).over(2).run(stream)
}

fn main() {}
