//! Reductions with one result for each vector of a batch.

use warploom::Result;
use warploom::prelude::*;
use warploom_blas::*;
use warploom_testkit::assert_refused;

use crate::data::operand;

/// Says that it is one vector of 5000 elements.
#[derive(Clone, Copy)]
struct Boastful<'a>(ArrayView<'a, f64, 2>);

macro_rules! pass_on {
    ($($parameter:ty),*) => {$(
        #[allow(refining_impl_trait)]
        impl Arg<$parameter> for Boastful<'_> {
            fn binding(self) -> impl Binding<$parameter> {
                Arg::<$parameter>::binding(self.0)
            }
        }
    )*};
}

pass_on!(fn(&f64), fn(ViewList<f64>));

impl Batch<f64> for Boastful<'_> {
    fn count_and_length(&self) -> [usize; 2] {
        [1, 5000]
    }
}

warploom_testkit::on_every_device! {
    fn each_row_gets_its_own_result(stream: &Stream) -> Result<()> {
        for (count, length) in [(0, 5), (3, 0), (700, 7), (40, 300), (2, 1024), (3, 9_300)] {
            let pitch = length + 2;
            let ((host_x, x), (host_y, y)) = (operand::<f64>(count * pitch, 1, stream), operand::<f64>(length, 2, stream));
            let (xs, ys) = (x.view().strided(0, [count, length], [pitch as isize, 1])?, y.view().broadcast::<2>(0, count)?);
            let rows = || (0..count).map(|row| &host_x[row * pitch..][..length]);

            let mut results = Array::filled(count, f64::NAN, stream)?;
            dot_batched(xs, ys, &mut results, stream)?;
            let expected: Vec<f64> = rows().map(|row| row.iter().zip(&host_y).map(|(x, y)| x * y).sum()).collect();
            assert_eq!(results.to_vec(stream)?, expected, "{count} of {length}");

            let mut found = Array::filled(count, OneBased(-1_i64), stream)?;
            iamax_batched(xs, &mut found, stream)?;
            let first = |row: &[f64]| (0..length).min_by_key(|&i| !row[i].abs().to_bits()).map_or(0, |i| i as i64 + 1);
            assert_eq!(found.to_vec(stream)?, rows().map(first).map(OneBased).collect::<Vec<_>>());
        }
        Ok(())
    }

    fn lists_are_reduced_and_replayed(stream: &Stream) -> Result<()> {
        let (hosts, arrays): (Vec<_>, Vec<_>) = (0..5).map(|seed| operand::<c32>(90, seed, stream)).unzip();
        let list = ArrayList::new(arrays.iter().map(|array| array.view().stepped(0, -3).unwrap()), stream)?;
        let (mut norms, mut squares) = (Array::<f32, 2>::zeros([5, 2], stream)?, Array::<c32>::zeros(5, stream)?);
        let recording = stream.record(|stream| {
            nrm2_batched(&list, norms.view_mut().indexed::<1>(1, 0)?, stream)?;
            asum_batched(&list, norms.view_mut().indexed::<1>(1, 1)?, stream)?;
            dotc_batched(&list, &list, &mut squares, stream)
        })?;
        recording.replay()?;
        let (norms, squares) = (norms.to_vec(stream)?, squares.to_vec(stream)?);
        for (number, host) in hosts.iter().enumerate() {
            let elements = || host.iter().rev().step_by(3);
            let square: f32 = elements().map(|x| x.norm_sqr()).sum();
            assert_eq!(squares[number], c32::new(square, 0.0));
            assert_eq!(norms[2 * number..][..2], [square.sqrt(), elements().map(|x| x.l1_norm()).sum()]);
        }
        Ok(())
    }

    fn a_batch_that_misstates_its_length_is_not_overrun(stream: &Stream) -> Result<()> {
        let (long, short) = (Array::filled([1, 5000], 1.0, stream)?, Array::filled([1, 3], 1.0, stream)?);
        let mut results = Array::zeros(1, stream)?;
        let outcome = dot_batched(&long, Boastful(short.view()), &mut results, stream);
        assert_refused(outcome.and_then(|()| stream.synchronize()), "not as long");
        dot_batched(Boastful(short.view()), Boastful(short.view()), &mut results, stream)?;
        assert_eq!(results.to_vec(stream)?, [3.0]);
        Ok(())
    }

    fn unlike_batches_are_refused(stream: &Stream) -> Result<()> {
        let (x, mut results) = (Array::<f64, 2>::zeros([3, 4], stream)?, Array::<f64>::zeros(4, stream)?);
        let refused = dot_batched(&x, x.view().transposed(), &mut results, stream);
        assert_refused(refused, "`y` has shape [4, 3], but `x` has shape [3, 4]");
        assert_refused(dot_batched(&x, &x, &mut results, stream), "`results` has 4 entries, but there are 3 vectors");
        Ok(())
    }
}
