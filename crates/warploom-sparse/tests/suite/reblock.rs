//! Re-blocking in one call, in two steps and by a plan, against rocSPARSE's examples and a serial oracle.

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_sparse::{Base, BlockMatrix, Format, Pattern, ReblockPlan, Reblocking, SparseIndex};
use warploom_testkit::{Random, on_every_device};

use crate::oracle::{Host, random_format};

fn host(shape: [usize; 2], format: Format, row_offsets: &[usize], columns: &[usize], values: &[u8]) -> Host<f64> {
    let values = values.iter().map(|&value| value.into()).collect();
    Host { shape, format, row_offsets: row_offsets.to_vec(), columns: columns.to_vec(), values }
}

fn numbered(position: usize) -> f64 {
    position as f64 + 1.0
}

fn assert_reblocks<T: Number, I: SparseIndex>(source: &Host<T>, format: Format, stream: &Stream) -> Result<()> {
    let result = Host::download(&source.upload::<I>(stream)?.reblock(format, stream)?, stream)?;
    assert!(result == source.reblocked(format), "{:?} in {:?} to {format:?}", source.shape, source.format);
    Ok(())
}

/// Random matrices of up to `longest` rows and columns, for each source block and target block in `shapes`.
fn assert_reblocks_random<T: Number, I: SparseIndex>(
    shapes: impl IntoIterator<Item = [usize; 4]>,
    longest: usize,
    value: impl Fn(usize) -> T,
    stream: &Stream,
) -> Result<()> {
    let random = &mut Random::new(longest as u64);
    for [from_rows, from_columns, rows, columns] in shapes {
        let (shape, from) =
            ([0; 2].map(|_| longest - random.below(longest / 2)), random_format(from_rows, from_columns, random));
        let source = Host::random(shape, from, random, &value);
        assert_reblocks::<T, I>(&source, random_format(rows, columns, random), stream)?;
    }
    Ok(())
}

fn random_shapes(count: usize, longest: usize) -> impl Iterator<Item = [usize; 4]> {
    let mut random = Random::new(count as u64);
    (0..count).map(move |_| [0; 4].map(|_| 1 + random.below(longest)))
}

on_every_device! {
    fn the_worked_examples_of_rocsparse_match(stream: &Stream) -> Result<()> {
        let by_column =
            |rows, columns| Format::blocks(rows, columns).map(|format| format.with_layout(Order::ColumnMajor));
        let spread = [
            [1, 2, 0, 3, 4, 0, 5, 6, 0, 0, 0, 7],
            [0, 0, 9, 0, 0, 11, 0, 0, 0, 0, 0, 0],
            [0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0],
            [10, 0, 0, 12, 0, 0, 0, 0, 0, 0, 0, 0],
        ];
        let examples = [
            (
                host([2, 6], Format::blocks(1, 2)?, &[0, 2, 3], &[0, 2, 0], &[1, 2, 3, 4, 5, 6]),
                host([2, 6], Format::blocks(2, 2)?, &[0, 2], &[0, 2], &[1, 2, 5, 6, 3, 4, 0, 0]),
            ),
            (
                host([4, 6], by_column(2, 3)?.with_base(Base::One), &[1, 2, 3], &[1, 2], &Vec::from_iter(1..=12)),
                host([4, 6], by_column(3, 4)?, &[0, 2, 4], &[0, 1, 0, 1], spread.as_flattened()),
            ),
            (
                host([4, 4], Format::blocks(2, 2)?, &[0, 0, 1], &[1], &[7, 0, 0, 0]),
                host(
                    [4, 4],
                    Format::blocks(1, 3)?.with_base(Base::One),
                    &[1, 1, 1, 3, 5],
                    &[1, 2, 1, 2],
                    &[0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0],
                ),
            ),
        ];
        for (source, expected) in examples {
            let result = source.upload::<i32>(stream)?.reblock(expected.format, stream)?;
            assert_eq!(Host::download(&result, stream)?, expected);
            assert_eq!(source.reblocked(expected.format), expected, "the oracle agrees too");
        }
        Ok(())
    }

    fn random_shapes_match_the_oracle(stream: &Stream) -> Result<()> {
        assert_reblocks_random::<_, i32>(random_shapes(40, 7), 70, numbered, stream)
    }

    fn every_shape_to_17x17_fills_exactly_its_arrays(stream: &Stream) -> Result<()> {
        let shapes = (0..17 * 17).map(|n| [1 + n / 17, 1 + n % 17]);
        let there_and_back =
            shapes.map(
                |[rows, columns]| if (rows + columns) % 3 == 0 { [rows, columns, 2, 3] } else { [3, 2, rows, columns] },
            );
        assert_reblocks_random::<_, i32>(there_and_back, 24, numbered, stream)
    }

    fn large_blocks_match_the_oracle(stream: &Stream) -> Result<()> {
        let shapes = [[1, 1, 40, 40], [40, 40, 1, 1], [3, 2, 70, 65], [64, 64, 40, 40], [50, 1, 1, 50], [1, 300, 9, 2]];
        assert_reblocks_random::<_, i32>(shapes, 150, numbered, stream)?;
        assert_reblocks_random::<_, i32>([[2, 2, 20_000, 1], [1, 17_000, 2, 3], [1, 2, 1, 16_384]], 6, numbered, stream)
    }

    fn tall_blocks_become_wide_ones_with_no_record_for_each_value(stream: &Stream) -> Result<()> {
        let shapes = [[4, 1, 1, 4], [5, 1, 1, 5], [9, 1, 2, 9], [11, 2, 2, 13], [40, 1, 3, 40]];
        assert_reblocks_random::<_, i32>(shapes, 150, numbered, stream)?;
        let source = Host::random([400, 400], Format::blocks(40, 1)?, &mut Random::new(4), numbered);
        let (matrix, format) = (source.upload::<i32>(stream)?, Format::blocks(1, 40)?);
        let plan = ReblockPlan::new(matrix.pattern(), format, stream)?;
        assert_eq!(plan.extra_bytes(), 12 * source.columns.len());
        assert!(Host::download(&plan.apply(&matrix, stream)?, stream)? == source.reblocked(format));
        Ok(())
    }

    fn other_types_match_the_oracle(stream: &Stream) -> Result<()> {
        assert_reblocks_random::<_, i64>(random_shapes(3, 5), 50, |n| c64::new(numbered(n), -1.0), stream)?;
        assert_reblocks_random::<_, u32>(random_shapes(4, 5), 90, |n| bf16::from_bits(1 + n as u16), stream)
    }

    fn long_rows_and_runs_of_empty_ones_match_the_oracle(stream: &Stream) -> Result<()> {
        let lengths = [vec![3000, 1, 2500], vec![0; 700], vec![2, 0, 900], vec![0; 50]].concat();
        let columns: Vec<_> = lengths.iter().flat_map(|&length| (0..length).map(move |n| n * 5000 / length)).collect();
        let row_offsets = (0..=lengths.len()).map(|row| lengths[..row].iter().sum()).collect();
        let values = (0..columns.len()).map(numbered).collect();
        let source = Host { shape: [lengths.len(), 5000], format: Format::CSR, row_offsets, columns, values };
        assert_reblocks::<_, i32>(&source, Format::blocks(3, 2)?, stream)
    }

    fn columns_past_32_bits_are_kept_or_refused(stream: &Stream) -> Result<()> {
        let last = i32::MAX as usize;
        let source =
            host([2, 2 * last + 1], Format::blocks(1, 2)?, &[0, 2, 3], &[5, last, last - 1], &[1, 2, 3, 4, 5, 6]);
        assert_reblocks::<_, i32>(&source, Format::blocks(2, 3)?, stream)?;
        let error = source.upload::<i32>(stream)?.reblock(Format::CSR, stream).unwrap_err();
        assert!(error.to_string().contains("use 64-bit indices"), "{error}");
        Ok(())
    }

    fn a_count_past_the_index_type_asks_for_64_bits(stream: &Stream) -> Result<()> {
        let (side, block) = (16_384, Format::blocks(16_384, 16_384)?.block);
        let pattern =
            Pattern::from_slices([side, 16 * side], block, Base::Zero, &[0, 16], &Vec::from_iter(0..16), stream)?;
        let error = ReblockPlan::<i32>::new(&pattern, Format::CSR, stream).err().unwrap();
        assert_eq!(error.to_string(), "4294967296 blocks are too many for `i32`; use 64-bit indices");
        Ok(())
    }

    fn empty_matrices_give_offsets_of_their_base(stream: &Stream) -> Result<()> {
        for (shape, offsets) in [([0, 0], &[0][..]), ([0, 4], &[0]), ([4, 0], &[0; 3]), ([4, 4], &[0; 3])] {
            let format = Format::blocks(3, 1)?.with_base(Base::One);
            let result =
                host(shape, Format::blocks(2, 2)?, offsets, &[], &[]).upload::<i32>(stream)?.reblock(format, stream)?;
            assert_eq!(
                Host::download(&result, stream)?,
                host(shape, format, &vec![1; shape[0].div_ceil(3) + 1], &[], &[])
            );
        }
        Ok(())
    }

    fn two_steps_fill_the_callers_arrays_and_no_more(stream: &Stream) -> Result<()> {
        let random = &mut Random::new(2);
        for (height, rows, columns, on_device) in [(3, 2, 5, false), (3, 4, 2, true), (3, 50, 50, true), (6, 1, 18, true)] {
            let source = Host::random([61, 47], random_format(height, 3, random), random, numbered);
            let (matrix, format) = (source.upload::<i32>(stream)?, random_format(rows, columns, random));
            let expected = source.reblocked(format);
            let (count, mut offsets) = (expected.columns.len(), Array::zeros(expected.row_offsets.len(), stream)?);
            let (step, counted) = if on_device {
                let mut counted = Scalar::new(-1, stream)?;
                let step = Reblocking::count_on_device(matrix.pattern(), format, &mut offsets, &mut counted, stream)?;
                (step, counted.get(stream)? as usize)
            } else {
                Reblocking::count(matrix.pattern(), format, &mut offsets, stream)?
            };
            assert_eq!(counted, count);
            let mut indices = Array::filled(count + 3, -1, stream)?;
            let mut values = Array::filled(expected.values.len() + 5000, -1.0, stream)?;

            let short = step.fill(&matrix, indices.slice_mut(0..count - 1)?, &mut values, stream);
            let error = short.and_then(|()| stream.synchronize()).unwrap_err();
            assert!(error.to_string().contains(&format!("has {count} blocks, but there is room for")), "{error}");
            assert!(values.to_vec(stream)?.iter().all(|&value| value == -1.0));

            step.fill(&matrix, &mut indices, &mut values, stream)?;
            let narrow = |indices: &[usize]| indices.iter().map(|&index| index as i32).collect::<Vec<_>>();
            assert_eq!(offsets.to_vec(stream)?, narrow(&expected.row_offsets));
            assert_eq!(indices.to_vec(stream)?, [narrow(&expected.columns), vec![-1; 3]].concat());
            assert_eq!(values.to_vec(stream)?, [expected.values, vec![-1.0; 5000]].concat());
        }
        Ok(())
    }

    fn a_count_that_a_fault_skipped_fills_nothing(stream: &Stream) -> Result<()> {
        #[kernel]
        fn fail(x: &i32) {
            assert!(*x > 0, "on purpose");
        }
        let matrix = BlockMatrix::from_slices([2, 2], Format::CSR, &[0, 1, 2], &[0, 1], &[1.0, 2.0], stream)?;
        let (mut offsets, mut count) = (Array::zeros(2, stream)?, Scalar::new(-1, stream)?);
        if fail(&count).run(stream).is_err() {
            assert!(stream.device().is_cpu(), "only the CPU reports at once, and it skips nothing");
            return Ok(());
        }
        let step = Reblocking::count_on_device(matrix.pattern(), Format::blocks(2, 2)?, &mut offsets, &mut count, stream)?;
        assert!(stream.synchronize().is_err());
        step.fill(&matrix, &mut Array::zeros(1, stream)?, &mut Array::zeros(4, stream)?, stream)?;
        let error = stream.synchronize().unwrap_err();
        assert!(error.to_string().contains("the count was skipped"), "{error}");
        Ok(())
    }

    fn a_recorded_refresh_takes_new_values(stream: &Stream) -> Result<()> {
        let random = &mut Random::new(3);
        let mut source = Host::random([80, 90], random_format(2, 3, random), random, numbered);
        let (mut matrix, format) = (source.upload::<i32>(stream)?, random_format(4, 4, random));
        let plan = ReblockPlan::new(matrix.pattern(), format, stream)?;
        let mut target = plan.apply(&matrix, stream)?;
        let refresh = stream.record(|stream| plan.refresh(&matrix, &mut target, stream))?;
        source.values.reverse();
        matrix.values_mut().copy_from_slice(&source.values, stream)?;
        target.values_mut().fill(f64::NAN, stream)?;
        refresh.replay()?;
        assert_eq!(Host::download(&target, stream)?, source.reblocked(format));
        assert!(plan.extra_bytes() <= 32 * source.columns.len());
        Ok(())
    }

    fn public_matrices_match_the_oracle(stream: &Stream) -> Result<()> {
        let small = ["ash219.mtx", "lp_e226.mtx", "nos4.mtx", "plskz362.mtx", "steam1.mtx"];
        for path in small.into_iter().filter_map(warploom_testkit::matrix) {
            let csr = BlockMatrix::<f64>::from_file_matrix(&warploom_formats::read(&path).unwrap(), stream)?;
            let mut source = Host::download(&csr, stream)?;
            for format in [Format::blocks(4, 4)?, Format::blocks(3, 7)?, Format::CSR] {
                assert_reblocks::<_, i32>(&source, format, stream)?;
                source = source.reblocked(format);
            }
        }
        Ok(())
    }
}

#[test]
fn a_plan_refuses_other_patterns_and_lengths() -> Result<()> {
    let stream = &Device::cpu().stream()?;
    let source = host([2, 2], Format::CSR, &[0, 1, 2], &[0, 1], &[1, 2]);
    let (matrix, mut other) = (source.upload::<i32>(stream)?, source.upload::<i32>(stream)?);
    let plan = ReblockPlan::new(matrix.pattern(), Format::blocks(2, 2)?, stream)?;
    let message = |error: Error| error.to_string();
    assert!(message(plan.apply(&other, stream).unwrap_err()).contains("the source has Pattern(2 x 2, 2 blocks of 1x1"));
    assert!(message(plan.refresh(&matrix, &mut other, stream).unwrap_err()).contains("not the plan's own"));
    let recorded = stream.record(|stream| matrix.reblock(Format::CSR, stream).map(drop));
    assert!(message(recorded.err().unwrap()).contains("record its `refresh`"));
    let refresh =
        |source: &[f64], target: &mut [f64]| plan.refresh_values(source, target, [Order::RowMajor; 2], stream);
    assert!(message(refresh(&[1.0], &mut [0.0; 4]).unwrap_err()).contains("has 2 values, but 1 were given"));
    assert!(message(refresh(&[1.0; 2], &mut [0.0; 3]).unwrap_err()).contains("has 4 values, but there is room for 3"));
    Ok(())
}
