//! Every intrinsic of the C++ dialect, against what Rust computes.

use half::{bf16, f16};
use warploom_driver::{Command, Launch, Source};

use crate::bench::{Bench, kernel, launch};

/// Bit patterns that are spread over the whole range.
fn scrambled(count: u64) -> impl Iterator<Item = u64> {
    (0..count).map(|i| (i.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ i << 23).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (i % 3))
}

#[test]
fn shuffles_and_ballots_span_the_wave() {
    let text = kernel(
        "u64",
        "T* out = b + 5 * i;
        out[0] = wl::shuffle(i, 5 + wl::wave_width());
        out[1] = wl::shuffle_down(i, 3);
        out[2] = wl::shuffle_up(i, 3);
        out[3] = wl::shuffle_xor(i, wl::wave_width() / 2);
        out[4] = wl::ballot(i % 3 == 0);",
    );
    for bench in Bench::all() {
        let width = u64::from(bench.wave_width());
        let expected = (0..256).flat_map(|i| {
            let (first, lane) = (i - i % width, i % width);
            let votes = (0..width).filter(|lane| (first + lane) % 3 == 0).map(|lane| 1 << lane).sum();
            [
                first + 5,
                if lane + 3 < width { i + 3 } else { i },
                if lane >= 3 { i - 3 } else { i },
                i ^ (width / 2),
                votes,
            ]
        });
        let found = bench.run(&text, [2, 128], &[], &[0_u64; 5 * 256]).unwrap();
        assert_eq!(found, expected.collect::<Vec<_>>(), "{}", bench.name());
    }
}

#[test]
fn each_block_has_its_own_shared_memory_and_all_the_scratch() {
    let text = kernel(
        "u32",
        "WL_SHARED u32 fixed[100];
        u32* last = (u32*)wl::scratch() + n / 4 - 100;
        u32 t = wl::thread();
        fixed[t] = i;
        last[t] = 1000 * i;
        wl::barrier();
        u32 sum = fixed[99 - t] + last[(t + 1) % 100] + u32(u64(wl::scratch()) % 16);
        b[i] = sum + wl::barrier_any(i == 250) + wl::blocks();",
    );
    let expected: Vec<u32> = (0..700)
        .map(|i| {
            let (first, t) = (i - i % 100, i % 100);
            first + 99 - t + 1000 * (first + (t + 1) % 100) + u32::from(first == 200) + 7
        })
        .collect();
    for bench in Bench::all() {
        let (kernel, out) = (bench.compile(&text), bench.upload(&[0_u32; 700]));
        assert!(kernel.resources.shared_bytes >= 400 && kernel.max_scratch_bytes > 48 << 10, "{kernel:?}");
        assert_eq!(kernel.max_threads, 256);
        let scratch_bytes = kernel.max_scratch_bytes;
        let arguments = [0, out, scratch_bytes.into()];
        bench.submit(Command::Launch(Launch { scratch_bytes, ..launch(&kernel, [7, 100], &arguments) })).unwrap();
        assert_eq!(bench.download::<u32>(out, 700), expected, "{}", bench.name());
    }
}

#[test]
fn integer_atomics_combine_every_thread() {
    let body = "T value = T(i) * 3 - 100;
        wl::atomic_add(b, value); wl::atomic_min(b + 1, value); wl::atomic_max(b + 2, value);
        wl::atomic_and(b + 3, value | 0x50); wl::atomic_or(b + 4, value & 0x1f0); wl::atomic_xor(b + 5, value);
        wl::atomic_add(b + 7, wl::atomic_exchange(b + 6, 1));
        T seen = wl::load_relaxed(b + 8), was;
        do { was = seen; seen = wl::atomic_compare_exchange(b + 8, was, was + 2); } while (seen != was);
        if (i == 0) { wl::store_relaxed(b + 9, 9); wl::store_release(b + 10, wl::load_acquire(b + 9) + 1); }";
    macro_rules! check {
        ($bench:ident, $($type:ident)*) => {$({
            let values = || (0..300 as $type).map(|i| (i * 3).wrapping_sub(100));
            let (sum, mixed) = (values().fold(0, $type::wrapping_add), values().fold(0, |a, b| a ^ b));
            let (low, high) = (values().min().unwrap(), values().max().unwrap());
            let start = [0, $type::MAX, $type::MIN, !0, 0, 0, 0, 0, 0, 0, 0];
            let found = $bench.run(&kernel(stringify!($type), body), [3, 100], &[], &start).unwrap();
            assert_eq!(found, [sum, low, high, 0x50, 0x1f0, mixed, 1, 299, 600, 9, 10], "{}", $bench.name());
        })*};
    }
    for bench in Bench::all() {
        check!(bench, u32 i32 u64 i64);
    }
}

#[test]
fn float_atomics_add() {
    let text = kernel("f64", "wl::atomic_add(b, 0.5); wl::atomic_add((f32*)(b + 1), 0.25f);");
    for bench in Bench::all() {
        let found = bench.run(&text, [4, 100], &[], &[0.0_f64; 2]).unwrap();
        assert_eq!((found[0], bytemuck::cast::<_, [f32; 2]>(found[1])[0]), (200.0, 100.0), "{}", bench.name());
    }
}

#[test]
fn bit_intrinsics_match_rust() {
    let text = kernel(
        "u64",
        "u64 x = a[i], y = a[n - 1 - i]; T* out = b + 8 * i;
        out[0] = wl::count_ones(x); out[1] = wl::leading_zeros(x); out[2] = wl::reverse_bits(x);
        out[3] = wl::multiply_high(x, y); out[4] = wl::count_ones(u32(x)); out[5] = wl::leading_zeros(u32(x));
        out[6] = wl::reverse_bits(u32(x)); out[7] = wl::multiply_high(u32(x), u32(y));",
    );
    let values: Vec<_> = scrambled(256).collect();
    let expected = values.iter().zip(values.iter().rev()).flat_map(|(&x, &y)| {
        let (low, high) = (x as u32, ((u128::from(x) * u128::from(y)) >> 64) as u64);
        let narrow = [low.count_ones(), low.leading_zeros(), low.reverse_bits()].map(u64::from);
        let wide = [x.count_ones().into(), x.leading_zeros().into(), x.reverse_bits(), high];
        wide.into_iter().chain(narrow).chain([(u64::from(low) * u64::from(y as u32)) >> 32])
    });
    let expected: Vec<_> = expected.collect();
    for bench in Bench::all() {
        assert_eq!(bench.run(&text, [1, 256], &values, &[0; 8 * 256]).unwrap(), expected, "{}", bench.name());
    }
}

fn assert_same_floats(found: &[f32], expected: &[f32], device: &str) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
        assert!(same, "{device}: value {at} is {found:e}, not {expected:e}");
    }
}

#[test]
fn half_precision_rounds_to_nearest_even() {
    let text = kernel(
        "f32",
        "b[3 * i] = wl::f16_to_f32(u16(i));
        b[3 * i + 1] = wl::f16_to_f32(wl::f32_to_f16(a[i]));
        b[3 * i + 2] = wl::bit_cast<f32>(u32(wl::f32_to_bf16(a[i])) << 16);",
    );
    // Every f16 and its neighbour's midpoint, one bit to each side of that, and then all kinds of value.
    let midpoints = (0..=u16::MAX).map(|bits| {
        let [low, high] = [bits, bits.wrapping_add(1)].map(|bits| f16::from_bits(bits).to_f32());
        (if high.is_infinite() { 65520_f32.copysign(low) } else { (low + high) / 2.0 }).to_bits()
    });
    let near = midpoints.flat_map(|bits| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)]);
    let others = (0..).zip(scrambled(1 << 16)).map(|(i, bits)| if i % 2 == 0 { bits as u32 } else { i << 16 | 0x8000 });
    let values: Vec<_> = near.chain(others).map(f32::from_bits).collect();
    let expected = values.iter().enumerate().flat_map(|(i, &value)| {
        [f16::from_bits(i as u16).to_f32(), f16::from_f32(value).to_f32(), bf16::from_f32(value).to_f32()]
    });
    let expected: Vec<_> = expected.collect();
    for bench in Bench::all() {
        let found = bench.run(&text, [1024, 256], &values, &vec![0.0; expected.len()]).unwrap();
        assert_same_floats(&found, &expected, bench.name());
    }
}

#[test]
fn arithmetic_is_rounded_as_written_and_keeps_denormals() {
    let text = kernel(
        "f32",
        "f32 x = a[i], y = a[n - 1 - i]; T* out = b + 5 * i;
        out[0] = x * y + x; out[1] = x / y; out[2] = sqrtf(x); out[3] = fmaf(x, y, x); out[4] = x * 1e-30f * 1e-10f;",
    );
    let values: Vec<_> = scrambled(1024).map(|bits| f32::from_bits(bits as u32 & 0x81FF_FFFF | 0x3E00_0000)).collect();
    let pairs = values.iter().zip(values.iter().rev());
    let expected = pairs.flat_map(|(&x, &y)| [x * y + x, x / y, x.sqrt(), x.mul_add(y, x), x * 1e-30 * 1e-10]);
    let expected: Vec<_> = expected.collect();
    assert!(expected.chunks(5).any(|row| row[0] != row[3]) && expected.iter().any(|value| value.is_subnormal()));
    for bench in Bench::all() {
        assert_same_floats(&bench.run(&text, [4, 256], &values, &[0.0; 5 * 1024]).unwrap(), &expected, bench.name());
    }
}

#[test]
fn tables_cold_functions_and_math_work_under_a_name_that_the_math_library_has() {
    let text = "struct Arguments { f64* a; f64* b; u64 n; };
        WL_CONSTANT f64 table[2] = {1.0, 2.0};
        WL_COLD f64 slow(f64 x) { return exp(x) + atan2(x, 3.0) + cbrtf(8.0f); }
        WL_KERNEL(exp, Arguments, 32, 1) {
            u64 started = wl::clock();
            f64 sum = 0;
            WL_UNROLL for (u32 k = 0; k < 2; k++) sum += slow(table[k + wl::thread()]);
            arguments.b[0] = wl::clock() >= started ? sum : 0;
        }";
    let expected: f64 = [1.0_f64, 2.0].iter().map(|x| x.exp() + x.atan2(3.0) + 2.0).sum();
    for bench in Bench::all() {
        let kernel = bench.driver.compile(&Source { text, entry: "exp", contract: true }).unwrap();
        let out = bench.upload(&[0.0_f64]);
        bench.submit(Command::Launch(launch(&kernel, [1, 1], &[0, out, 0]))).unwrap();
        assert!((bench.download::<f64>(out, 1)[0] - expected).abs() < 1e-5, "{}", bench.name());
    }
}

#[test]
fn a_block_may_wait_for_one_with_an_earlier_ticket() {
    let text = kernel(
        "u32",
        "WL_SHARED u32 ticket;
        if (wl::thread() == 0) ticket = wl::atomic_add(b, 1);
        wl::barrier();
        u32 before = 1;
        if (ticket > 0) while (wl::barrier_any((before = wl::load_acquire(b + ticket)) == 0)) wl::pause();
        if (wl::thread() == 0) wl::store_release(b + ticket + 1, before + ticket);",
    );
    let expected: Vec<u32> = [40].into_iter().chain((0..40).map(|ticket| 1 + ticket * (ticket + 1) / 2)).collect();
    for bench in Bench::all() {
        assert_eq!(bench.run(&text, [40, 96], &[], &[0_u32; 41]).unwrap(), expected, "{}", bench.name());
    }
}
