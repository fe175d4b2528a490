//! The default mapping of a box gives what a serial loop does, whatever it makes of the kernel.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

/// The side of a cube that is large enough to be surveyed and tiled.
pub fn side_of_large_box(stream: &Stream, rank: u32) -> usize {
    let points = 40_000.max(2500 * stream.device().limits().multiprocessors as usize);
    (1..).find(|side: &usize| side.pow(rank) >= points).expect("there is one")
}

fn number([i, j, k]: [usize; 3]) -> i32 {
    ((i * 7919 + j * 104_729 + k * 31) % 1009) as i32
}

/// The values of `number`, with the axes laid out in memory from `layout[0]`, the slowest, to the fastest.
fn laid_out(shape: [usize; 3], layout: [usize; 3], stream: &Stream) -> Result<Array<i32, 3>> {
    let back = [0, 1, 2].map(|axis| layout.iter().position(|&other| other == axis).expect("it is a permutation"));
    Array::from_fn(layout.map(|axis| shape[axis]), |index| number(back.map(|place| index[place])), stream)?
        .permuted(back)
}

fn serial(shape: [usize; 3], element: impl FnMut([usize; 3]) -> i32) -> Result<Vec<i32>> {
    let cpu = Device::cpu().stream()?;
    Array::from_fn(shape, element, &cpu)?.to_vec(&cpu)
}

#[kernel]
fn differences(#[index] [i, j, k]: [usize; 3], out: &mut i32, u: View<i32, 3>) -> i32 {
    *out = u[[i + 1, j, k]] - 2 * u[[i, j - 1, k]] + 3 * u[[i, j, k + 1]];
    *out
}

/// Only with `way` 0 is the index used for nothing but addresses.
#[kernel]
fn triple(#[index] [i, j, k]: [usize; 3], out: &mut i32, u: View<i32, 3>, #[constant] way: u8) {
    *out = match way {
        0 => 3 * u[[i, j, k]],
        1 => 3 * u[[i, j, k]] + j as i32,
        2 if j == 1 => 0,
        2 => 3 * u[[i, j, k]],
        _ => 3 * u[[i, j / 2, k]],
    };
}

#[kernel]
fn element(#[index] index: [usize; 3], u: View<i32, 3>) -> i32 {
    u[index]
}

/// Reads some of its own fields, writes some, and leaves the rest.
#[kernel]
fn mix_fields(#[index] [i, j]: [usize; 2], mut fields: Row<i32>, u: View<i32, 3>) {
    for field in 1..fields.len() - 1 {
        fields[field] = fields[field - 1] - u[[i, j, field]];
    }
}

on_every_device! {
    fn a_cell_owns_its_fields_in_either_layout(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 2) + 1;
        for (fields, layout) in [(8, [2, 0, 1]), (9, [2, 1, 0]), (8, [0, 1, 2]), (3, [2, 0, 1])] {
            let shape = [n, n, fields];
            let (u, mut own) = (laid_out(shape, layout, stream)?, laid_out(shape, layout, stream)?);
            assert!(mix_fields(&mut own, &u).is_proven_in_bounds(stream)?);
            mix_fields(&mut own, &u).over([0..n, 1..n]).run(stream)?;
            let mut running = 0;
            let expected = serial(shape, |index @ [_, j, field]| {
                running = if j == 0 || field == 0 || field == fields - 1 { number(index) } else { running - number(index) };
                running
            })?;
            assert!(own.to_vec(stream)? == expected, "{fields} fields, {layout:?}");
        }
        Ok(())
    }

    fn a_stencil_writes_and_sums_its_interior(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 3);
        for (shape, layout) in [([n / 3 + 2, n + 2, 131], [0, 1, 2]), ([5, 2 * n * n / 9, 4 * n], [2, 1, 0]), ([4, 1100, 256], [0, 1, 2])] {
            let (u, mut out) = (laid_out(shape, layout, stream)?, laid_out(shape, layout, stream)?);
            let interior = shape.map(|extent| 1..extent - 1);
            let mut sum = 0;
            let expected = serial(shape, |index @ [i, j, k]| {
                if !(0..3).all(|axis| interior[axis].contains(&index[axis])) {
                    return number(index);
                }
                let value = number([i + 1, j, k]) - 2 * number([i, j - 1, k]) + 3 * number([i, j, k + 1]);
                sum += value;
                value
            })?;
            assert_eq!(differences(&mut out, &u).over(interior.clone()).reduce(Sum, stream)?.get()?, sum);
            assert!(out.to_vec(stream)? == expected, "{shape:?}");
        }
        Ok(())
    }

    fn axes_are_merged_only_where_the_kernel_cannot_tell(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 3);
        let shape = [n + 2, n, n + 1];
        for (layout, columns) in [([0, 1, 2], n + 1), ([2, 1, 0], n + 1), ([0, 1, 2], n + 3)] {
            let u = laid_out([n + 2, n, columns], layout, stream)?;
            for way in 0..if layout[0] == 0 && columns == n + 1 { 4 } else { 1 } {
                let mut out = laid_out(shape, layout, stream)?;
                triple(&mut out, &u, way).over([1..n + 1, 0..n, 0..n + 1]).run(stream)?;
                let expected = serial(shape, |index @ [i, j, k]| match way {
                    _ if i == 0 || i == n + 1 => number(index),
                    1 => 3 * number(index) + j as i32,
                    2 if j == 1 => 0,
                    3 => 3 * number([i, j / 2, k]),
                    _ => 3 * number(index),
                })?;
                assert!(out.to_vec(stream)? == expected, "way {way}, {layout:?}, {columns} columns");
            }
        }
        Ok(())
    }

    fn axes_are_merged_at_any_even_spacing(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 3);
        let count = n * n * n;
        let numbers = Array::from_fn(2 * count, |[i]| i as i32, stream)?;
        for (first, step, position) in [(0, 2, count - 1), (count - 1, -1, 0), (7, 0, 0)] {
            let spaced = numbers.view().strided(first, [count], [step])?;
            let column = numbers.view().strided(first, [count, 1, 1], [step; 3])?;
            let expected = warploom::Extreme { value: (first as isize + step * position as isize) as i32, position };
            for u in [spaced.reshaped([n; 3])?, column] {
                assert_eq!(element(u).over(u.shape()).reduce(MaxAt, stream)?.get()?, expected, "{u:?}");
            }
        }
        Ok(())
    }

    fn copies_turn_any_layout_into_any_other(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 3);
        for shape in [[n + 2, n, n + 6], [3, n * n / 3, n], [n, n * n / 3, 3]] {
            let expected = serial(shape, number)?;
            for (from, to) in [([0, 1, 2], [2, 1, 0]), ([1, 2, 0], [0, 1, 2]), ([0, 1, 2], [1, 2, 0]), ([0, 2, 1], [0, 1, 2])] {
                let mut copy = laid_out(shape, to, stream)?;
                copy.fill(-1, stream)?;
                copy.copy_from(&laid_out(shape, from, stream)?, stream)?;
                assert!(copy.to_vec(stream)? == expected, "{shape:?} from {from:?} to {to:?}");
            }
        }
        Ok(())
    }

    fn a_location_is_a_row_major_position_under_any_mapping(stream: &Stream) -> Result<()> {
        let n = side_of_large_box(stream, 3);
        for layout in [[0, 1, 2], [2, 1, 0]] {
            let mut u = laid_out([n, n + 1, n + 2], layout, stream)?;
            u.at_mut([n - 2, 5, 7])?.fill(5000, stream)?;
            let expected = warploom::Extreme { value: 5000, position: ((n - 2) * (n + 1) + 5) * (n + 2) + 7 };
            let launch = || element(&u).over(u.shape());
            assert_eq!(launch().reduce(MaxAt, stream)?.get()?, expected);
            let tiles = Tiling::new([4, 8, 8]).points_per_thread([2, 1, 2]).inner(Order::ColumnMajor);
            assert_eq!(launch().policy(tiles).reduce(MaxAt, stream)?.get()?, expected);
        }
        Ok(())
    }
}
