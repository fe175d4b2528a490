//! Each kind of parameter reaches the kernel intact.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::assert_fails;

#[kernel]
fn scale<T: Number>(x: &mut T, alpha: T) {
    *x *= alpha;
}

#[kernel]
fn multiply(x: &mut f32, alpha: &f32) {
    *x *= *alpha;
}

#[kernel]
fn deal(hands: [&mut u16; 2], cards: [&u16; 3]) {
    let [first, second] = hands;
    (*first, *second) = (*cards[0] + *cards[2], *second + *cards[1]);
}

#[kernel]
fn gather<T: Element>(to: &mut T, at: &u32, from: &[T]) {
    *to = from[*at as usize];
}

#[kernel]
fn remainder(#[index] i: u32, x: &mut u32, #[constant] divisor: u32) {
    *x = i % divisor;
}

#[kernel]
fn count_up(#[index] i: usize, mut row: Row<usize>) {
    for j in 0..row.len() {
        row[j] = 10 * i + j;
    }
}

#[kernel]
fn swap_ends(row: &mut [usize]) {
    let last = row.len() - 1;
    (row[0], row[last]) = (row[last], row[0]);
}

#[kernel]
fn trace(mut block: ViewMut<i32, 2>, sum: &mut i32) {
    *sum = block[[0, 0]] + block[[1, 1]];
    block[[0, 1]] = -1;
}

/// # Safety
///
/// No two places are the same.
#[kernel]
unsafe fn scatter(value: &i16, place: &usize, to: Scatter<i16>) {
    // SAFETY: the caller's promise.
    unsafe { to.write([*place], *value) };
}

#[kernel]
fn column_sums(#[index] i: usize, sum: &mut f32, vectors: ViewList<f32>) {
    for vector in 0..vectors.shape()[0] {
        *sum += vectors[[vector, i]] + vectors.view(vector)[0];
    }
}

#[derive(Argument)]
#[device]
struct Polynomial<'a, T> {
    coefficients: &'a [T],
    shift: T,
    #[constant]
    degree: usize,
}

#[derive(Argument)]
#[device]
struct Evaluation<'a, T> {
    polynomial: Polynomial<'a, T>,
    x: &'a T,
    y: &'a mut T,
}

#[kernel]
fn evaluate<T: Number>(job: Evaluation<T>) {
    let mut y = T::ZERO;
    for power in 0..job.polynomial.degree + 1 {
        y = y * *job.x + job.polynomial.coefficients[power];
    }
    *job.y = y + job.polynomial.shift;
}

struct Quadratic(Array<i64>);

#[allow(refining_impl_trait)]
impl Arg<fn(Polynomial<i64>)> for &Quadratic {
    fn binding(self) -> impl Binding<fn(Polynomial<i64>)> {
        Arg::<fn(Polynomial<i64>)>::binding(PolynomialArgs { coefficients: &self.0, shift: 1000, degree: 2 })
    }
}

macro_rules! mixed {
    ($($(#[$attribute:meta])* $name:ident, $kernel:ident;)*) => {$(
        #[device]
        #[derive(Clone, Copy)]
        $(#[$attribute])*
        struct $name {
            small: u8,
            real: f64,
            middle: u16,
        }

        #[kernel]
        fn $kernel(all: &mut [f64; 5], before: u8, mixed: $name, after: u32) {
            *all = [before as f64, mixed.small as f64, mixed.real, mixed.middle as f64, after as f64];
        }
    )*};
}

mixed! {
    Plain, spread_plain;
    #[repr(C)] Foreign, spread_foreign;
    #[repr(align(16))] Aligned, spread_aligned;
}

#[kernel]
fn first_of_many(x: &mut u64, many: [u64; 500]) {
    *x = many[0];
}

on_every_device! {
    fn a_value_comes_from_the_host_or_the_device(stream: &Stream) -> Result<()> {
        let mut x = Array::from_slice(&[1.0, -2.0], stream)?;
        scale(&mut x, 2.0).run(stream)?;
        scale(&mut x, &Scalar::new(3.0, stream)?).run(stream)?;
        scale(&mut x, Array::from_slice(&[0.0, 5.0], stream)?.at(1)?).run(stream)?;
        scale(&mut x, Constant(-0.5)).run(stream)?;
        assert_eq!(x.to_vec(stream)?, [-15.0, 30.0]);
        Ok(())
    }

    fn an_array_of_views_gives_an_array_of_elements(stream: &Stream) -> Result<()> {
        let cards = Array::from_fn([3, 21], |[row, i]| (100 * row + i) as u16, stream)?;
        let rows = [0, 1, 2].map(|row| cards.view().indexed::<1>(0, row).unwrap());
        let (mut first, mut second) = (Array::zeros(21, stream)?, Array::filled(21, 7, stream)?);
        deal([first.view_mut(), second.view_mut()], rows).run(stream)?;
        assert_eq!((first.to_vec(stream)?, second.to_vec(stream)?), (0..21).map(|i| (200 + 2 * i, 107 + i)).unzip());
        assert_fails(deal([first.view_mut(), second.slice_mut(1..)?], rows).run(stream), &["`hands[1]`", "[20]"]);
        Ok(())
    }

    fn structs_keep_their_layout(stream: &Stream) -> Result<()> {
        let mut all = Array::<[f64; 5]>::zeros(3, stream)?;
        spread_plain(all.at_mut(0)?, 3, Plain { small: 1, real: 2.5, middle: 7 }, 9).run(stream)?;
        spread_foreign(all.at_mut(1)?, 3, Constant(Foreign { small: 1, real: 2.5, middle: 7 }), 9).run(stream)?;
        spread_aligned(all.at_mut(2)?, 3, Aligned { small: 1, real: 2.5, middle: 7 }, 9).run(stream)?;
        assert_eq!(all.to_vec(stream)?, [[3.0, 1.0, 2.5, 7.0, 9.0]; 3]);
        assert_fails(first_of_many(&mut Scalar::new(0, stream)?, [0; 500]).run(stream), &["`many`", "3584 bytes"]);
        Ok(())
    }

    fn a_slice_is_read_anywhere_and_must_be_contiguous(stream: &Stream) -> Result<()> {
        let (from, at) = (Array::from_slice(&[5i8, 6, 7, 8], stream)?, Array::from_slice(&[3, 0, 1], stream)?);
        let mut to = Array::zeros(3, stream)?;
        gather(&mut to, &at, &from).run(stream)?;
        assert_eq!(to.to_vec(stream)?, [8, 5, 6]);
        assert_fails(gather(&mut to, &at, from.view().reversed(0)?).run(stream), &["`from`", "stride"]);
        Ok(())
    }

    fn constants_are_baked_in_up_to_a_cap(stream: &Stream) -> Result<()> {
        let mut x = Array::zeros(50, stream)?;
        // One emulated width is enough to pay for all the compilations.
        let divisors = if stream.device().limits().wave_width == 64 { 1..3 } else { 1..36 };
        let mut sources = std::collections::HashSet::new();
        for divisor in divisors.clone() {
            remainder(&mut x, divisor).run(stream)?;
            assert_eq!(x.to_vec(stream)?, (0..50).map(|i| i % divisor).collect::<Vec<_>>());
            sources.extend(remainder(&mut x, divisor).report(stream).map(|report| report.source));
        }
        assert_eq!(sources.len(), if stream.device().is_cpu() { 0 } else { divisors.len().min(33) });
        Ok(())
    }

    fn each_call_owns_its_trailing_axes(stream: &Stream) -> Result<()> {
        let mut rows = Array::zeros_in([3, 2], Order::ColumnMajor, stream)?;
        count_up(&mut rows).run(stream)?;
        assert_eq!(rows.to_vec(stream)?, [0, 1, 10, 11, 20, 21]);
        assert_fails(swap_ends(&mut rows).run(stream), &["`row`", "stride"]);
        swap_ends(rows.view_mut().transposed()).over(1..2).run(stream)?;
        assert_eq!(rows.to_vec(stream)?, [0, 21, 10, 11, 20, 1]);
        count_up(&mut Array::zeros([4, 0], stream)?).run(stream)?;

        let mut blocks = Array::from_fn([2, 3, 2, 2], |[a, b, i, j]| (100 * a + 10 * b + i + j) as i32, stream)?;
        let mut sums = Array::zeros([2, 3], stream)?;
        trace(&mut blocks, &mut sums).run(stream)?;
        assert_eq!(sums.to_vec(stream)?, [2, 22, 42, 202, 222, 242]);
        assert_eq!(blocks.to_vec(stream)?[20..], [120, -1, 121, 122]);
        Ok(())
    }

    fn a_scatter_is_bounds_checked(stream: &Stream) -> Result<()> {
        let (values, mut to) = (Array::from_slice(&[7, 8], stream)?, Array::zeros(3, stream)?);
        let mut send = |places: &[usize]| {
            // SAFETY: the places differ.
            unsafe { scatter(&values, &Array::from_slice(places, stream)?, &mut to).run(stream) }?;
            to.to_vec(stream)
        };
        assert_eq!(send(&[2, 0])?, [8, 0, 7]);
        assert_fails(send(&[1, 3]), &["kernel `scatter`", "index [3]", "shape is [3]", "parameters.rs"]);
        Ok(())
    }

    fn structs_of_parameters_nest_and_libraries_delegate(stream: &Stream) -> Result<()> {
        let quadratic = Quadratic(Array::from_slice(&[1, 2, 3], stream)?);
        let (x, mut y) = (Array::from_slice(&[0, 1, 10], stream)?, Array::zeros(3, stream)?);
        evaluate(EvaluationArgs { polynomial: &quadratic, x: &x, y: &mut y }).run(stream)?;
        assert_eq!(y.to_vec(stream)?, [1003, 1006, 1123]);
        let short = EvaluationArgs { polynomial: &quadratic, x: x.slice(1..)?, y: &mut y };
        assert_fails(evaluate(short).run(stream), &["`job.y` has shape [3]", "`job.x` has shape [2]"]);
        Ok(())
    }

    fn a_list_is_a_batch_with_one_factor_a_vector(stream: &Stream) -> Result<()> {
        let mut vectors = [(); 3].map(|()| Array::from_fn(5, |[i]| i as f32, stream).unwrap());
        let factors = Array::from_slice(&[1.0, 10.0, 100.0], stream)?;
        multiply(&mut ArrayListMut::new(&mut vectors, stream)?, factors.view().broadcast::<2>(1, 5)?).run(stream)?;
        multiply(&mut ArrayListMut::new(&mut vectors, stream)?, &Scalar::new(2.0, stream)?).over([1..3, 4..5]).run(stream)?;
        assert_eq!(vectors[1].to_vec(stream)?, [0.0, 10.0, 20.0, 30.0, 80.0]);

        let uneven = ArrayList::new([vectors[0].view(), vectors[2].view().reversed(0)?], stream)?;
        let mut sums = Array::zeros(5, stream)?;
        column_sums(&mut sums, &uneven).run(stream)?;
        assert_eq!(sums.to_vec(stream)?, [1600.0, 1101.0, 1002.0, 903.0, 804.0]);
        assert_fails(ArrayList::new([vectors[0].view(), vectors[1].slice(1..)?], stream), &["vector 1", "length 4", "length 5"]);
        Ok(())
    }

    fn a_table_of_foreign_addresses_is_a_list(stream: &Stream) -> Result<()> {
        let mut memory = Array::filled(12, 1.0f32, stream)?;
        let first = memory.as_raw_mut(stream)?.expose_provenance();
        let table = Array::from_slice(&[first + 6 * 4, first], stream)?;
        // SAFETY: the vectors are elements 11, 9, 7 and 5, 3, 1 of `memory`, which outlives the work.
        let mut list = unsafe { ArrayListMut::<f32>::from_raw(table.as_raw(stream)?.cast(), 2, 5, 3, -2, stream) }?;
        scale(&mut list, 3.0).run(stream)?;
        assert_eq!(memory.to_vec(stream)?, [1.0, 3.0].repeat(6));
        Ok(())
    }
}

#[test]
fn a_row_that_is_the_whole_array_is_explained() -> Result<()> {
    #[kernel]
    fn mark(#[index] i: usize, all: &mut [u8]) {
        all[i] = 1;
    }

    let stream = Device::cpu().stream()?;
    let mut x = Array::<u8>::zeros(4, &stream)?;
    assert_fails(mark(&mut x).run(&stream), &["`all` is one call's own row", "`&mut T`"]);
    assert_fails(mark(&mut x).over(4).run(&stream), &["`all` is one call's own row"]);
    Ok(())
}
