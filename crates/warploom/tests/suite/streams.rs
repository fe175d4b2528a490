//! Devices are chosen by name; streams order their arrays, across each other and across host threads.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::launches::increment;
use crate::reductions::value;
use crate::{assert_fails, output_of};

/// The length of an array and the number of rounds: enough to catch a race on a real GPU, and quick elsewhere.
fn effort(stream: &Stream) -> (usize, usize) {
    let real = !stream.device().is_cpu() && !warploom_testkit::is_slow(stream);
    if real { (1 << 22, 200) } else { (5000, 12) }
}

fn on_threads(count: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count)
            .map(|number| {
                scope.spawn({
                    let work = &work;
                    move || work(number)
                })
            })
            .collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })
}

on_every_device! {
    fn memory_is_not_reused_under_another_stream(stream: &Stream) -> Result<()> {
        let (second, (length, rounds)) = (stream.device().stream()?, effort(stream));
        let threes = vec![3u32; length];
        for _ in 0..rounds {
            let x = Array::from_slice(&threes, stream)?;
            let sum = value(&x).reduce(Sum, &second)?;
            drop(x);
            let _sevens = Array::filled(length, 7u32, stream)?;
            assert_eq!(sum.get()?, 3 * length as u32);
        }
        Ok(())
    }

    fn threads_share_a_streams_scratch(stream: &Stream) -> Result<()> {
        let (_, rounds) = effort(stream);
        on_threads(8, |number| {
            let x = Array::filled(5000, number + 1, stream)?;
            for round in 0..rounds {
                let launch = value(&x).policy(BlockReduce::new(64, 1 + (round % 5) as u64));
                assert_eq!(launch.reduce(Sum, stream)?.get()?, 5000 * (number + 1));
            }
            Ok(())
        })
    }

    fn threads_with_their_own_streams_share_an_array(stream: &Stream) -> Result<()> {
        let (length, rounds) = effort(stream);
        let mut x = Array::<u32>::zeros(2 * length, stream)?;
        let (left, right) = x.view_mut().split_at(0, length)?;
        let halves = [left, right].map(std::sync::Mutex::new);
        on_threads(2, |number| {
            let (own, mut half) = (stream.device().stream()?, halves[number].lock().unwrap());
            (0..rounds).try_for_each(|_| increment(&mut *half).run(&own))
        })?;
        on_threads(4, |_| {
            assert_eq!(value(&x).reduce(Sum, &stream.device().stream()?)?.get()? as usize, 2 * length * rounds);
            Ok(())
        })
    }

    fn a_list_follows_its_vectors_between_streams(stream: &Stream) -> Result<()> {
        let (second, (length, _)) = (stream.device().stream()?, effort(stream));
        let mut vectors = [Array::<u32>::zeros(length, stream)?, Array::filled(length, 5, &second)?];
        let mut list = ArrayListMut::new(&mut vectors, stream)?;
        for stream in [stream, stream, &second, stream] {
            increment(&mut list).run(stream)?;
        }
        assert_eq!(value(&vectors[1]).reduce(Min, &second)?.get()?, 9);
        Ok(())
    }

    fn events_mark_and_time_work(stream: &Stream) -> Result<()> {
        let (mut x, start) = (Array::<u32>::zeros(100_000, stream)?, stream.event()?);
        increment(&mut x).run(stream)?;
        let end = stream.event()?;
        Device::cpu().stream()?.wait_for(&end)?;
        assert!(end.is_done()? && start.since(&end)?.is_zero() && end.since(&start).is_ok());
        Ok(())
    }
}

#[test]
fn devices_are_chosen_by_name() {
    assert_eq!("cpu".parse::<Device>().unwrap(), Device::cpu());
    for name in ["gpu", "cuda:", "cuda:-1", "cpu:0", ""] {
        assert_fails(name.parse::<Device>(), &[&format!("{name:?}"), "cuda:N"]);
    }
    assert_fails("cuda:99".parse::<Device>(), &["cuda"]);
    if let Some(device) = warploom_testkit::device("emulated64") {
        assert_eq!(device.to_string().parse::<Device>().unwrap(), device);
    }
}

#[test]
fn a_survey_covers_every_platform_and_its_names_select() {
    let findings = Device::survey();
    for platform in ["cpu", "cuda", "hip"] {
        assert!(findings.iter().any(|finding| finding.name.starts_with(platform)), "{findings:?}");
    }
    for finding in findings {
        assert_eq!(finding.name.parse::<Device>().ok(), finding.device.ok());
    }
}

/// Even a panic that is caught would end a program built with `panic = "abort"`.
#[test]
fn a_missing_driver_raises_no_panic() {
    let Some((_, complaints)) = output_of(|| {
        for name in ["cuda:99", "hip:99"] {
            assert_fails(name.parse::<Device>(), &[&name[..3]]);
        }
        let stream = Device::cpu().stream()?;
        assert_eq!(value(&Array::filled(3, 2, &stream)?).reduce(Sum, &stream)?.get()?, 6);
        Ok(())
    }) else {
        return;
    };
    assert!(!complaints.contains("panicked"), "{complaints}");
}
