use warploom::prelude::*;

#[kernel]
fn writes_a_view(#[index] i: usize, values: View<f64, 1>) {
    values[i / 2] = 1.0;
}

#[kernel]
fn smooth(#[index] i: usize, next: &mut f64, values: View<f64, 1>) {
    *next = values[i + 1];
}

fn reads_what_it_writes(x: &mut Array<f64>, stream: &Stream) -> warploom::Result<()> {
    smooth(&mut *x, &*x).run(stream)
}

fn main() {}
