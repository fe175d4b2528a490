//! A recording runs nothing until it is replayed, owns its arrays, and never overlaps other uses of them.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::assert_fails;
use crate::faults::invert;
use crate::launches::increment;
use crate::reductions::value;

#[kernel]
fn add(x: &mut u64, amount: u64) {
    *x += amount;
}

on_every_device! {
    fn a_replay_sees_the_present_contents(stream: &Stream) -> Result<()> {
        let (mut x, mut total) = (Array::filled(5000, 1, stream)?, Scalar::new(0, stream)?);
        let mut first = Array::zeros(2, stream)?;
        let recording = stream.record(|stream| {
            let mut fresh = Array::zeros(5000, stream)?;
            add(&mut fresh, 2).run(stream)?;
            value(&fresh).reduce_into(Sum, &mut total, stream)?;
            add(&mut x, &total).run(stream)?;
            first.copy_from(x.slice(..2)?, stream)
        })?;
        assert_eq!((total.get(stream)?, first.to_vec(stream)?), (0, vec![0, 0]));
        recording.replay()?;
        x.at_mut(1)?.fill(0, &stream.device().stream()?)?;
        drop((x, total));
        let _reused = Array::filled(5000, 77u64, stream)?;
        recording.replay()?;
        assert_eq!(first.to_vec(stream)?, [20_001, 10_000]);
        stream.record(|_| Ok(()))?.replay()
    }

    fn a_fault_in_a_replay_is_returned(stream: &Stream) -> Result<()> {
        let mut x = Array::filled(10, 2000, stream)?;
        let recording = stream.record(|stream| invert(&mut x).run(stream))?;
        let replay = || recording.replay().and_then(|()| stream.synchronize());
        replay()?;
        assert_fails(replay(), &["divided by zero"]);
        x.fill(10, stream)?;
        replay()?;
        assert_eq!(x.to_vec(stream)?, [100; 10]);
        Ok(())
    }

    fn the_host_is_out_of_reach_while_recording(stream: &Stream) -> Result<()> {
        let mut x = Array::<u64>::zeros(2, stream)?;
        let mut escaped = None;
        stream.record(|stream| {
            assert_fails(value(&x).reduce(Sum, stream), &["while recording"]);
            assert_fails(x.to_vec(stream), &["while recording"]);
            assert_fails(x.copy_from_slice(&[1, 2], stream), &["while recording"]);
            assert_fails(stream.synchronize(), &["while recording"]);
            assert_fails(stream.record(|_| Ok(())), &["while recording"]);
            assert!(increment(&mut vec![0u8]).run(stream).is_err());
            escaped = Some(stream.clone());
            Ok(())
        })?;
        assert_fails(increment(&mut x).run(&escaped.unwrap()), &["has ended"]);
        Ok(())
    }

    fn a_recorded_array_is_not_lent_and_can_be_detached(stream: &Stream) -> Result<()> {
        let mut x = Array::<u64>::zeros(2, stream)?;
        let recording = stream.record(|stream| increment(&mut x).run(stream))?;
        assert!(x.is_recorded() && x.as_slice().is_err());
        let x = x.detached(stream)?;
        recording.replay()?;
        assert_eq!((x.is_recorded(), x.to_vec(stream)?), (false, vec![0, 0]));
        Ok(())
    }

    fn replays_and_launches_on_other_threads_take_turns(stream: &Stream) -> Result<()> {
        let mut x = Array::<u64>::zeros(20_000, stream)?;
        let recording = stream.record(|stream| increment(&mut x).run(stream))?;
        let other = stream.device().stream()?;
        std::thread::scope(|scope| {
            let replayers = [(); 2].map(|()| scope.spawn(|| (0..20).try_for_each(|_| recording.replay())));
            for _ in 0..20 {
                add(&mut x, 100).run(&other)?;
                let seen = x.to_vec(&other)?;
                assert!(seen.iter().all(|&count| count == seen[0]), "a read overlapped a replay");
            }
            replayers.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })?;
        assert_eq!(x.to_vec(stream)?, [2040; 20_000]);
        Ok(())
    }
}
