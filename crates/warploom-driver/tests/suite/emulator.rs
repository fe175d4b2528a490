//! What the emulated device catches that a GPU would let pass, or hang on.

use warploom_driver::emulated::{self, Options};
use warploom_driver::{Command, Error, Launch, Source};

use crate::bench::{Bench, kernel, launch};

/// Runs case `n` of a kernel with 64 bytes of scratch, `b` eight zeros, and gives the error's text.
fn failure(bench: &Bench, text: &str, shape: [u32; 2], n: u64) -> String {
    let arguments = [0, bench.upload(&[0_i32; 8]), n];
    let launch = Launch { scratch_bytes: 64, ..launch(&bench.compile(text), shape, &arguments) };
    bench.submit(Command::Launch(launch)).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn undefined_behaviour_and_stray_writes_are_errors() {
    let cases = [
        ("b[0] = 0x7fffffff + (b[1] + 1);", "signed overflow"),
        ("b[0] = 1 / b[1];", "a division by zero"),
        ("b[0] = 1u << (b[1] + 32);", "a shift out of range"),
        ("b[0] = i32(1e20f + b[1]);", "does not fit"),
        ("{ i32 local[2] = {}; b[0] = local[b[1] + 3]; }", "an index outside"),
        ("b[0] = *a;", "null or misaligned"),
        ("b[0] = *(i32*)((u8*)b + b[1] + 1);", "null or misaligned"),
        ("wl::atomic_add((u64*)(b + 1), 1);", "null or misaligned"),
        ("b[8] = 1;", "past the end of an allocation of 32 bytes"),
        ("b[-1] = 1;", "before the start of an allocation"),
        ("wl::scratch()[64] = 1;", "past the end of its scratch"),
    ];
    let lines = cases.iter().enumerate().map(|(n, (code, _))| format!("if (n == {n} && i == 70) {code}\n"));
    let text = kernel("i32", &format!("wl::barrier();\n{}wl::barrier();", lines.collect::<String>()));
    let Some(bench) = Bench::emulated(Options::new(32, 2)) else { return };
    for (n, (code, words)) in (0..).zip(cases) {
        let error = failure(&bench, &text, [3, 64], n);
        assert!(error.contains(words) && error.contains("kernel `test`"), "{code} gave {error:?}");
        assert_eq!(failure(&bench, &text, [3, 64], 99), "", "the next launch works");
    }
    assert!(failure(&bench, &text, [3, 64], 0).contains("block 1: undefined behaviour in thread 6 at line 6"));
}

#[test]
fn waits_that_hardware_may_never_end_are_errors() {
    let text = kernel(
        "i32",
        "u32 t = wl::thread();
        if (n == 0 && t == 0) { wl::atomic_add(b, 1); while (wl::load_relaxed(b) < 3) wl::pause(); }
        if (n == 1) { while (wl::load_acquire(b) != i32(t)) wl::pause(); wl::store_release(b, t + 1); }
        if (n == 2) { while (wl::atomic_exchange(b, 1)) wl::pause(); b[1]++; wl::store_release(b, 0); }
        if (n == 3) { if (t < 5) wl::barrier();
            else wl::ballot(true); }
        if (n == 4) { if (t < 5) wl::shuffle(t, 0);
            else wl::shuffle(t, 1); }
        if (n == 5) { if (t < 5) wl::barrier();
            else wl::barrier(); }
        if (n == 6) for (bool done = false; wl::ballot(!done); wl::pause())
            if (!done && wl::load_acquire(b) == i32(t)) { wl::store_release(b, t + 1); done = true; }",
    );
    let [Some(nvidia), Some(amd)] = [Options::new(32, 2), Options::new(64, 3)].map(Bench::emulated) else { return };
    assert!(failure(&nvidia, &text, [3, 32], 0).contains("deadlock, with 1 blocks yet to start"));
    assert_eq!(failure(&amd, &text, [3, 32], 0), "");
    for n in [1, 2] {
        assert_eq!(failure(&nvidia, &text, [1, 32], n), "");
        let error = failure(&amd, &text, [1, 32], n);
        assert!(error.contains("deadlock") && error.contains("cannot write until its wave stops spinning"), "{error}");
    }
    for bench in [nvidia, amd] {
        (3..6).for_each(|n| assert!(failure(&bench, &text, [1, 32], n).contains("a wave diverged"), "case {n}"));
        assert_eq!(failure(&bench, &text, [1, 128], 6), "", "a wave-uniform loop is no deadlock");
    }
}

#[test]
fn fresh_memory_of_every_kind_is_nan() {
    let text = kernel(
        "f32",
        "WL_SHARED f32 x; b[2 * i] = x; b[2 * i + 1] = *(f32*)wl::scratch(); x = *(f32*)wl::scratch() = 0;",
    );
    let Some(bench) = Bench::emulated(Options::new(32, 1)) else { return };
    let out = bench.allocate(24).unwrap();
    let arguments = [0, out, 0];
    bench
        .submit(Command::Launch(Launch { scratch_bytes: 4, ..launch(&bench.compile(&text), [2, 1], &arguments) }))
        .unwrap();
    assert!(bench.download::<f32>(out, 6).iter().all(|value| value.is_nan()));
}

#[test]
fn tiny_limits_are_enforced() {
    let mut options = Options::new(32, 2);
    (options.limits.max_grid, options.memory_bytes) = (3, 1000);
    let Some(bench) = Bench::emulated(options) else { return };
    let held = bench.allocate(600).unwrap();
    assert_eq!(
        bench.allocate(401),
        Err(Error::OutOfMemory { requested_bytes: 401, free_bytes: 400, total_bytes: 1000 })
    );
    let arguments = [0, held, 1];
    let legal = launch(&bench.compile(&kernel("u64", "b[i] += n;")), [3, 1], &arguments);
    let refusals = [
        (Command::Launch(Launch { grid: 4, ..legal }), "4 blocks is outside 1..=3"),
        (Command::Launch(Launch { arguments: &[0; 16], ..legal }), "16 bytes of arguments"),
        (Command::Launch(Launch { scratch_bytes: 1 << 20, ..legal }), "bytes of scratch"),
        (Command::Fill { to: held + 500, value: 0, bytes: 101 }, "overrun an allocation of 600"),
        (Command::Copy { to: held, from: held + 8, bytes: 9 }, "overlap"),
    ];
    for (command, words) in refusals {
        let error = bench.submit(command).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    bench.submit(Command::Launch(legal)).unwrap();
    assert!(matches!(emulated::open(Options::new(48, 1)), Err(Error::Invalid(_))));
}

#[test]
fn a_large_launch_is_rebuilt_with_optimisation_and_stays_checked() {
    let text = kernel("i32", "WL_SHARED i32 last; last = i; if (i % (1 << 20) == 7) b[i >> 20] = last * i32(n);");
    let Some(bench) = Bench::emulated(Options::new(32, 2)) else { return };
    assert_eq!(bench.run(&text, [1 << 13, 256], &[0_i32; 2], &[0; 2]).unwrap(), [14, (2 << 20) + 14]);
    assert!(failure(&bench, &text, [1, 8], 1 << 30).contains("signed overflow"));
}

#[test]
fn shared_variables_keep_their_alignment_and_the_rules_of_a_gpu() {
    let Some(bench) = Bench::emulated(Options::new(32, 2)) else { return };
    let aligned = kernel("u64", "alignas(128) WL_SHARED u64 x; x = i; wl::barrier(); b[i] = x + u64(&x) % 128;");
    assert_eq!(bench.run(&aligned, [3, 1], &[], &[9_u64; 3]).unwrap(), [0, 1, 2]);
    for (declaration, words) in [("x[1] = {5}", "initial value"), ("x[7000]", "too much")] {
        let text = kernel("u64", &format!("WL_SHARED u64 {declaration}; b[i] = x[n];"));
        let error = bench.driver.compile(&Source::new(&text, "test")).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
