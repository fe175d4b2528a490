//! Memory, streams, events and graphs, on every device.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use warploom_driver::{Command, Error, Platform, Source, Stream};

use crate::bench::{Bench, kernel, launch};

fn add_n() -> String {
    kernel("u64", "b[i] += n;")
}

#[test]
fn copies_and_fills_touch_exactly_their_range() {
    for bench in Bench::all() {
        for length in [11, 70_001] {
            let mut expected: Vec<u8> = (0..length).map(|i| (i % 251) as u8).collect();
            let at = bench.upload(&expected);
            assert_eq!(at % 256, 0);
            bench.submit(Command::Fill { to: at + 1, value: 200, bytes: 3 }).unwrap();
            bench.submit(Command::Copy { to: at + 7, from: at + 2, bytes: 3 }).unwrap();
            bench.submit(Command::Copy { to: 0, from: 0, bytes: 0 }).unwrap();
            expected[1..4].fill(200);
            expected.copy_within(2..5, 7);
            assert_eq!(bench.download::<u8>(at, length), expected, "{}", bench.name());
        }
        assert_eq!(bench.allocate(0), Ok(0));
    }
}

#[test]
fn an_upload_has_read_its_source_when_it_returns() {
    for bench in Bench::all() {
        let (driver, out) = (&bench.driver, bench.allocate(100 * 8).unwrap());
        let source = driver.allocate_pinned(8).unwrap();
        // SAFETY: the pinned memory holds one u64, and `out` a hundred.
        unsafe {
            for i in 0..100 {
                source.host.cast::<u64>().write(i);
                driver.upload(out + 8 * i, source.host, 8, bench.stream).unwrap();
            }
            driver.free_pinned(source);
        }
        assert_eq!(bench.download::<u64>(out, 100), Vec::from_iter(0..100), "{}", bench.name());
    }
}

#[test]
fn freed_memory_is_reused_but_never_while_its_stream_needs_it() {
    for bench in Bench::all() {
        let (driver, kernel, mut seen) = (&bench.driver, bench.compile(&add_n()), HashSet::new());
        for round in 0..40 {
            let other = Bench::new(driver.clone());
            let result = other.upload(&[0_u64; 384]);
            // SAFETY: the commands stay within the allocations, and `freed` is not used after it is freed.
            unsafe {
                let freed = driver.allocate(3072, other.stream).unwrap();
                other.submit(Command::Fill { to: freed, value: 0, bytes: 3072 }).unwrap();
                other.submit(Command::Launch(launch(&kernel, [3, 128], &[0, freed, round]))).unwrap();
                other.submit(Command::Copy { to: result, from: freed, bytes: 3072 }).unwrap();
                driver.free(freed, other.stream).unwrap();
                let taken = driver.allocate(3072, bench.stream).unwrap();
                bench.submit(Command::Fill { to: taken, value: 255, bytes: 3072 }).unwrap();
                driver.wait_for_stream(bench.stream).unwrap();
                assert_eq!(other.download::<u64>(result, 384), [round; 384], "{}", bench.name());
                assert_eq!(bench.download::<u8>(taken, 3072), [255; 3072], "{}", bench.name());
                driver.free(taken, bench.stream).unwrap();
                seen.extend([freed, taken]);
            }
        }
        // Other tests trim the pool now and then.
        assert!(driver.properties().platform != Platform::Hip || seen.len() < 30, "{} blocks", seen.len());
    }
}

#[test]
fn the_host_can_poll_for_a_result_in_pinned_memory() {
    let text = kernel("u64", "b[1] = n; wl::store_to_host(b, 1);");
    for bench in Bench::all() {
        let pinned = bench.driver.allocate_pinned(16).unwrap();
        // SAFETY: the pinned memory holds two u64s, and is freed after the stream is idle.
        unsafe {
            let [flag, value] = &*pinned.host.cast::<[AtomicU64; 2]>();
            assert_eq!(flag.load(Ordering::Acquire), 0);
            bench.submit(Command::Launch(launch(&bench.compile(&text), [1, 1], &[0, pinned.device, 42]))).unwrap();
            while flag.load(Ordering::Acquire) == 0 && !bench.driver.stream_is_idle(bench.stream).unwrap() {}
            assert_eq!([flag, value].map(|word| word.load(Ordering::Acquire)), [1, 42], "{}", bench.name());
            bench.driver.wait_for_stream(bench.stream).unwrap();
            bench.driver.free_pinned(pinned);
        }
    }
}

#[test]
fn an_event_orders_two_streams_and_times_work() {
    for bench in Bench::all() {
        let (driver, kernel, out) = (&bench.driver, bench.compile(&add_n()), bench.upload(&[0_u64; 4096]));
        let [start, end, untimed] = [true, true, false].map(|timed| driver.create_event(timed).unwrap());
        let mut found = [0_u64; 4096];
        // SAFETY: the handles are live, and the event orders the download after the launches.
        unsafe {
            assert!(driver.event_is_done(untimed).unwrap());
            driver.record_event(start, bench.stream).unwrap();
            (0..50).for_each(|_| bench.submit(Command::Launch(launch(&kernel, [16, 256], &[0, out, 2]))).unwrap());
            driver.record_event(untimed, bench.stream).unwrap();
            driver.record_event(end, bench.stream).unwrap();
            driver.order_after(Stream::NULL, untimed).unwrap();
            driver.download(found.as_mut_ptr().cast(), out, size_of_val(&found), Stream::NULL).unwrap();
            driver.wait_for_event(end).unwrap();
            assert!(driver.event_is_done(end).unwrap());
            assert!(!driver.elapsed(start, end).unwrap().is_zero());
            assert!(driver.elapsed(end, start).unwrap().is_zero());
            assert!(driver.elapsed(start, untimed).is_err());
            [start, end, untimed].into_iter().for_each(|event| driver.destroy_event(event));
        }
        assert_eq!(found, [100; 4096], "{}", bench.name());
    }
}

#[test]
fn a_graph_owns_its_arguments_and_runs_in_order() {
    for bench in Bench::all() {
        let (driver, kernel, out) = (&bench.driver, bench.compile(&add_n()), bench.upload(&[1_u64, 1, 1]));
        let mut arguments = [0, out, 10];
        // SAFETY: the handles are live, and the commands stay within `out`.
        unsafe {
            let graph = driver.create_graph(&[
                Command::Launch(launch(&kernel, [1, 2], &arguments)),
                Command::Copy { to: out + 16, from: out + 8, bytes: 8 },
                Command::Fill { to: out + 8, value: 0, bytes: 8 },
            ]);
            arguments.fill(0);
            std::hint::black_box(&arguments);
            assert_eq!(bench.download::<u64>(out, 3), [1, 1, 1], "making a graph runs nothing");
            let empty = [&[][..], &[Command::Fill { to: 0, value: 0, bytes: 0 }]].map(|it| driver.create_graph(it));
            for graph in empty.into_iter().chain([graph]).map(Result::unwrap) {
                (0..3).for_each(|_| driver.launch_graph(graph, bench.stream).unwrap());
                driver.destroy_graph(graph);
            }
        }
        assert_eq!(bench.download::<u64>(out, 3), [31, 0, 10], "{}", bench.name());
    }
}

#[test]
fn threads_share_a_device_and_compile_a_source_once() {
    let run = || {
        let results = Bench::all().into_iter().map(|bench| {
            assert_eq!(bench.run(&add_n(), [2, 64], &[0_u64; 3], &[4; 128]).unwrap(), [7; 128]);
            bench.driver.synchronize().unwrap();
            bench.compile(&add_n()).function
        });
        results.collect::<Vec<_>>()
    };
    let functions = thread::scope(|scope| [(); 6].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap()));
    assert!(functions.iter().all(|each| *each == functions[0]));
}

#[test]
fn refused_requests_leave_the_device_usable() {
    for bench in Bench::all() {
        let memory_bytes = bench.driver.properties().memory_bytes;
        let held = bench.upload(&[0_u64; 512]);
        for bytes in [usize::MAX, memory_bytes as usize] {
            let error = bench.allocate(bytes).unwrap_err();
            assert!(
                matches!(error, Error::OutOfMemory { requested_bytes, .. } if requested_bytes == bytes as u64),
                "{error}"
            );
        }
        let compile = |text, entry| bench.driver.compile(&Source::new(text, entry)).unwrap_err().to_string();
        let (broken, whole) = (kernel("u64", "b[i] = undeclared;"), add_n());
        assert!(compile(&broken, "test").contains("undeclared"));
        assert!(compile(&whole, "missing").contains("missing"));
        assert!(compile(&whole, "a\"b").contains("not an ASCII identifier"));
        assert!(compile("\0", "test").contains("NUL"));
        for shape in [[1, 512], [0, 1], [1, 0]] {
            assert!(bench.submit(Command::Launch(launch(&bench.compile(&whole), shape, &[0, held, 1]))).is_err());
        }
        assert_eq!(bench.run(&whole, [1, 1], &[0_u64], &[1]).unwrap(), [2], "{}", bench.name());
    }
}
