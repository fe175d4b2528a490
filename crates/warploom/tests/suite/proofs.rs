//! A bounds proof is never wrong, and succeeds for the usual ways of staying inside an array.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;

const OPERATIONS: usize = 30;
const STEPS: usize = 5;

/// An operation, the register that it writes, and the two that it reads.
type Step = [u8; 4];

/// Runs a little program, so that one kernel stands for many.
#[device]
fn compute<T: Integer>(index: [i64; 2], steps: [Step; STEPS], constants: [T; 2]) -> T {
    let mut registers = [T::from_u64(index[0] as u64), T::from_u64(index[1] as u64), constants[0], constants[1]];
    for [operation, target, left, right] in steps {
        let (a, b, old) = (registers[left as usize], registers[right as usize], registers[target as usize]);
        let can_divide = b != T::ZERO && (a != T::LOWEST || b != !T::ZERO);
        registers[target as usize] = match operation {
            0 => a.wrapping_add(b),
            1 => a.wrapping_sub(b),
            2 => a.wrapping_mul(b),
            3 => a.checked_div(b).unwrap_or(old),
            4 if can_divide => a % b,
            5 if can_divide => a.rem_euclid(b),
            6 => a & b,
            7 => a | b,
            8 => a ^ b,
            9 => a.wrapping_shl(b.to_u64() as u32),
            10 => a.wrapping_shr(b.to_u64() as u32),
            11 => a.lesser(b),
            12 => a.greater(b),
            13 => a.saturating_add(b),
            14 => a.saturating_sub(b),
            15 => !a.abs(),
            16 => T::from_u64(a.to_u64() as i8 as u64),
            17 => T::from_u64(a.to_u64() as u8 as u64),
            18 if a == b => old.wrapping_neg(),
            19 if a < b && old != a => a,
            20 if a >= b || old <= b => b,
            21 => T::from_u64(((a > b) ^ (old < b)) as u64),
            22 => registers[a.to_usize() % 4],
            23 => {
                registers[a.to_usize() % 4] = b;
                registers[left as usize]
            }
            24 => (0..b.to_usize() % 5).fold(a, |sum, _| sum.wrapping_add(old)),
            25 => count_up(a, b, old),
            26 => {
                let (mut first, mut second) = (old, a);
                *(if a < b { &mut first } else { &mut second }) = b;
                first
            }
            27 => [T::ONE, b, T::HIGHEST][a.to_usize() % 3],
            28 => T::from_u64(SHIFTS[a.to_usize() % 3][b.to_usize() % 2] as u64),
            _ => a.wrapping_sub(T::ONE),
        };
    }
    registers[steps[STEPS - 1][1] as usize]
}

const SHIFTS: [[isize; 2]; 3] = [[0, 1], [-1, 0], [1, -1]];

/// A loop whose values take several passes to reach its result.
#[device]
fn count_up<T: Integer>(mut from: T, to: T, mut first: T) -> T {
    let (mut second, mut third) = (first, first);
    for _ in 0..40 {
        if from >= to {
            break;
        }
        (first, second, third) = (second, third, from);
        from += T::ONE;
    }
    first
}

/// Goes out of bounds exactly where the program gives `target`.
#[kernel]
fn probe<T: Integer>(#[index] index: [i64; 2], #[constant] program: ([Step; STEPS], [T; 3]), empty: View<u8>) {
    let (steps, [first, second, target]) = program;
    if compute(index, steps, [first, second]) == target {
        let _ = empty[0];
    }
}

/// How many of the programs were shown not to give a value that none of their points gives.
fn try_programs<T: Integer>(seed: u64, programs: usize) -> Result<usize> {
    let (stream, mut random, mut proven) = (Device::cpu().stream()?, Random::new(seed), 0);
    let empty = Array::<u8>::zeros(0, &stream)?;
    for _ in 0..programs {
        let near_an_edge = |random: &mut Random| {
            let edges = [0, 0, 0, 3, 127, 256, T::HIGHEST.to_u64(), T::LOWEST.to_u64()];
            edges[random.below(edges.len())].wrapping_add(random.below(9) as u64).wrapping_sub(5)
        };
        let ranges = [(); 2]
            .map(|()| (near_an_edge(&mut random) as i64).min(i64::MAX - 9))
            .map(|start| start..start + 1 + random.below(8) as i64);
        let constants = [(); 2].map(|()| T::from_u64(near_an_edge(&mut random)));
        let steps = [(); STEPS].map(|()| [OPERATIONS, 4, 4, 4].map(|choices| random.below(choices) as u8));
        let points = ranges[0].clone().flat_map(|i| ranges[1].clone().map(move |j| [i, j]));
        let mut values: Vec<T> = points.map(|point| compute(point, steps, constants)).collect();
        values.sort();
        let proves = |target| {
            probe((steps, [constants[0], constants[1], target]), &empty)
                .over(ranges.clone())
                .is_proven_in_bounds(&stream)
        };
        let target = [values[0], values[values.len() - 1], values[random.below(values.len())]][random.below(3)];
        assert!(!proves(target)?, "{steps:?} with {constants:?} gives {target} in {ranges:?}");
        let beyond = values[values.len() - 1].wrapping_add(T::ONE);
        if proves(beyond)? {
            assert!(beyond != values[0], "{steps:?} with {constants:?} gives {beyond} in {ranges:?}");
            proven += 1;
        }
    }
    Ok(proven)
}

#[test]
fn random_programs_are_never_proven_to_miss_a_value_that_they_give() -> Result<()> {
    let programs = std::env::var("WARPLOOM_TEST_PROGRAMS").map_or(400, |count| count.parse().expect("it is a number"));
    let tries =
        [try_programs::<u8>, try_programs::<i8>, try_programs::<i32>, try_programs::<usize>, try_programs::<i64>];
    for (seed, try_programs) in tries.into_iter().enumerate() {
        let proven = try_programs(seed as u64, programs)?;
        assert!(proven > programs / 4, "only {proven} of {programs} were proven");
    }
    Ok(())
}

/// Each way reads a neighbour or two; `slack` moves it towards an edge.
#[kernel]
fn reach(#[index] [i, j]: [usize; 2], sum: &mut f32, u: View<f32, 2>, #[constant] way: u8, slack: usize) {
    let [rows, columns] = u.shape();
    let n = rows + slack;
    match way {
        0 => *sum = u[[(i + n - 1) % n, (j + 1) % columns]] + u[[(i + 1) % n, j]],
        1 => *sum = u[[if i == 0 { n - 1 } else { i - 1 }, if j + 1 == columns { 0 } else { j + 1 }]],
        2 => *sum = u[[(i + 1).min(n - 1), j.saturating_sub(1)]],
        3 if i > 0 && i + 1 < n && j > 0 => *sum = u[[i + 1, j - 1]] + u[[i - 1, j]],
        4 => {
            for [down, across] in SHIFTS {
                *sum += u[[
                    (i as isize + down).rem_euclid(n as isize) as usize,
                    (j as isize + across).max(0) as usize % columns,
                ]];
            }
        }
        5 => *sum = (0..n).map(|row| u[[row, j]]).sum(),
        6 => {
            for row in i.saturating_sub(1)..(i + 2).min(n) {
                *sum += u[[row, j]];
            }
        }
        7 => {
            let mut row = i;
            while row < n {
                *sum += u[[row, j]];
                row += 7;
            }
        }
        8 if i.wrapping_sub(1) < n - 2 => *sum = u[[i - 1, j]] + u[[i + 1, j]],
        9 => *sum = u[[(u[[i, j]] as usize).min(n - 1), j]],
        _ => {}
    }
}

#[test]
fn the_usual_ways_of_staying_inside_are_proven_and_their_slips_are_not() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let (u, mut sums) = (Array::filled([20, 30], 1e9, &stream)?, Array::zeros([20, 30], &stream)?);
    for way in 0..10 {
        assert!(reach(&mut sums, &u, way, 0).is_proven_in_bounds(&stream)?, "way {way}");
        assert!(!reach(&mut sums, &u, way, 1).is_proven_in_bounds(&stream)?, "way {way}");
        reach(&mut sums, &u, way, 0).run(&stream)?;
        assert_fails(reach(&mut sums, &u, way, 1).run(&stream), &["`u` out of bounds"]);
    }
    Ok(())
}

#[device(intrinsic)]
fn peek(u: View<f32>) -> f32 {
    u[1 << 40]
}

#[kernel]
fn hide(#[index] i: usize, out: &mut f32, u: View<f32>) {
    *out = u[i] + peek(u);
}

#[kernel]
fn stray_on_cpu(#[index] i: usize, out: &mut f32, u: View<f32>) {
    *out = if warploom::lang::on_gpu() { u[i] } else { u[i + 1] };
}

#[test]
fn code_that_only_a_cpu_runs_keeps_its_checks() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let (u, mut out) = (Array::zeros(1 << 16, &stream)?, Array::zeros(1 << 16, &stream)?);
    assert_fails(stray_on_cpu(&mut out, &u).run(&stream), &["out of bounds"]);
    assert_fails(hide(&mut out, &u).run(&stream), &["out of bounds"]);
    Ok(())
}

#[kernel]
fn shift(#[index] [i, j]: [usize; 2], out: &mut u32, u: View<u32, 2>, by: usize) {
    *out = u[[i, j + by]];
}

on_every_device! {
    fn a_proof_holds_only_for_the_shapes_and_values_that_it_was_made_for(stream: &Stream) -> Result<()> {
        let n = crate::boxes::side_of_large_box(stream, 2);
        let u = Array::from_fn([n, n + 2], |[i, j]| (i * 1000 + j) as u32, stream)?;
        let mut out = Array::zeros([n, n], stream)?;
        let mut run = |u: ArrayView<u32, 2>, by: usize| shift(&mut out, u, by).run(stream).and_then(|()| out.at([n - 1, n - 1])?.get(stream));
        for _ in 0..2 {
            assert_eq!(run(u.view(), 2)? as usize, (n - 1) * 1000 + n + 1);
            assert_fails(run(u.view(), 3), &["`u` out of bounds"]);
            assert_fails(run(u.slice([0..n, 0..n + 1])?, 2), &["`u` out of bounds"]);
        }
        // What is on the device can change between launches, so it proves nothing.
        let by = Scalar::new(2, stream)?;
        assert!(shift(&mut out, &u, 2).is_proven_in_bounds(stream)?);
        assert!(!shift(&mut out, &u, &by).is_proven_in_bounds(stream)?);
        Ok(())
    }
}
