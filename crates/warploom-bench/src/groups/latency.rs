//! What a call costs when there is almost nothing to do, and what the very first one costs.

use std::process::Command;
use std::time::Instant;

use warploom_blas::{axpy, dot, nrm2, scal};

use crate::peers::blas::{Routine, Vendor};
use crate::prelude::*;

const REPLAYED_CALLS: usize = 100;
/// Set for a copy of this program that is only to time its first launch.
const FIRST_LAUNCH: &str = "WARPLOOM_BENCH_FIRST_LAUNCH";

pub fn run(bench: &Bench) -> Result<()> {
    if std::env::var_os(FIRST_LAUNCH).is_some() {
        bench.case("first launch", |case| time_first_launch(bench, case));
        return Ok(());
    }
    let vendor = Vendor::new(bench.stream())?;
    let odd = bench.random("odd length").odd(3..4096);
    for length in if bench.is_cpu() { [16, 1024, odd] } else { [1024, 16, odd] } {
        short_calls(bench, &vendor, length)?;
    }
    if !bench.is_cpu() {
        let cache = tempfile::tempdir()?;
        bench.case("first launch, cold", |case| {
            let cold = || first_launch(bench, tempfile::tempdir()?.path());
            case.own_us(median(vec![cold()?, cold()?, cold()?]));
            case.stated_us("CubeCL", 59_000.0);
            Ok(())
        });
        bench.case("first launch, from the disk cache", |case| {
            first_launch(bench, cache.path())?;
            case.own_us(first_launch(bench, cache.path())?);
            Ok(())
        });
    }
    Ok(())
}

fn short_calls(bench: &Bench, vendor: &Vendor<'_>, length: usize) -> Result<()> {
    let stream = bench.stream();
    let [host_x, host_y] = [0, 1].map(|salt| (0..length).map(bench.random_values::<f64>(salt)).collect::<Vec<_>>());
    let case = |name: &str, routine: Option<Routine>, stated: &[(&str, f64)], body: &Body<'_>| {
        bench.case(format!("{name}, {length} f64"), |case| {
            let (mut x, mut y) = (Array::from_slice(&host_x, stream)?, Array::from_slice(&host_y, stream)?);
            body(case, &mut x, &mut y)?;
            if let Some(routine) = routine {
                vendor.time(case, routine, -1.0, [&mut x.view_mut(), &mut y.view_mut()])?;
            }
            match length {
                1024 => stated.iter().for_each(|&(peer, microseconds)| case.stated_us(peer, microseconds)),
                16 => {}
                _ => case.exclude_from_means(),
            }
            Ok(())
        });
    };
    let negated: Vec<_> = host_x.iter().map(|x| -x).collect();

    case("scal", Some(Routine::Scal), &[("SUNDIALS", 4.1), ("Kokkos", 4.5), ("CubeCL", 5.0)], &|case, x, _| {
        scal(-1.0, &mut *x, stream)?;
        check_all_close(&x.to_vec(stream)?, &negated, 0.0)?;
        case.time(|| scal(-1.0, &mut *x, stream))
    });
    case("scal replayed", None, &[("plain CUDA", 1.0)], &|case, x, _| {
        let coefficient = |call| if call == 0 { -1.0 } else { [2.0, 0.5][call % 2] };
        let recording = stream
            .record(|stream| (0..=REPLAYED_CALLS).try_for_each(|call| scal(coefficient(call), &mut *x, stream)))?;
        recording.replay()?;
        check_all_close(&x.to_vec(stream)?, &negated, 0.0)?;
        case.time_calls(REPLAYED_CALLS + 1, || recording.replay())
    });
    case("axpy", Some(Routine::Axpy), &[], &|case, x, y| {
        axpy(-1.0, &*x, &mut *y, stream)?;
        check_sample(&*y, stream, 0.0, |[i]| host_y[i] - host_x[i])?;
        case.time(|| axpy(-1.0, &*x, &mut *y, stream))
    });
    case("dot to the host", Some(Routine::Dot), &[("SUNDIALS", 20.6), ("Kokkos", 15.9)], &|case, x, y| {
        check_close(dot(&*x, &*y, stream)?, host_x.iter().zip(&host_y).map(|(x, y)| x * y).sum(), 1e-12)?;
        case.time(|| dot(&*x, &*y, stream))
    });
    case("nrm2 to the host", Some(Routine::Nrm2), &[], &|case, x, _| {
        check_close(nrm2(&*x, stream)?, host_x.iter().map(|x| x * x).sum::<f64>().sqrt(), 1e-12)?;
        case.time(|| nrm2(&*x, stream))
    });
    Ok(())
}

type Body<'a> = dyn Fn(&mut Case<'_>, &mut Array<f64>, &mut Array<f64>) -> Result<()> + 'a;

/// The microseconds that a new process, with this cache, takes for its first launch.
fn first_launch(bench: &Bench, cache: &std::path::Path) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args(["latency", "--json", "--no-ceiling", "--device", &bench.stream().device().to_string()])
        .envs([(FIRST_LAUNCH, "1".as_ref()), ("WARPLOOM_CACHE_DIR", cache.as_os_str())])
        .env("CUDA_CACHE_DISABLE", "1")
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<serde_json::Value>(&output.stdout)?["us"].as_f64().context("the row has no time")
}

fn time_first_launch(bench: &Bench, case: &mut Case<'_>) -> Result<()> {
    let stream = bench.stream();
    let mut x = Array::from_slice(&[1.0; 1024], stream)?;
    stream.synchronize()?;
    let start = Instant::now();
    scal(2.0, &mut x, stream)?;
    stream.synchronize()?;
    case.own_us(start.elapsed().as_secs_f64() * 1e6);
    check_all_close(&x.to_vec(stream)?, &[2.0; 1024], 0.0)
}
