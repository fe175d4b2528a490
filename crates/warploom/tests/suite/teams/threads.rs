//! The unsafe layer, on whatever wave width the device has.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

/// It has padding, and is no whole number of words.
type Odd = (u8, [u16; 2], bool);

#[device]
fn odd(id: usize) -> Odd {
    (id as u8, [id as u16 + 1000, 7], id % 3 == 0)
}

/// What one thread learnt.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Seen {
    place: [usize; 4],
    shuffled: [Odd; 4],
    ballot: u64,
    votes: [bool; 2],
    sums: [usize; 6],
    broadcast: f64,
}

#[kernel]
fn meet(#[index] mut team: Team, seen: Tile<Seen>) {
    // SAFETY: all threads make the same calls, and each writes its own element.
    unsafe {
        team.threads(|thread| {
            let (id, count, width) = (thread.id(), thread.count(), thread.wave_width());
            let (own, near) = (odd(id), 3 % width);
            let (wave_before, wave_total) = thread.wave_scan(Sum, id);
            let (before, total) = thread.scan(Sum, id);
            *seen.address([id]) = Seen {
                place: [count, width, thread.wave(), thread.lane()],
                shuffled: [
                    thread.shuffle(own, near),
                    thread.shuffle_up(own, near),
                    thread.shuffle_down(own, near),
                    thread.shuffle_xor(own, near),
                ],
                ballot: thread.ballot(id % 3 == 0),
                votes: [thread.barrier_any(id + 1 == count), thread.barrier_any(false)],
                sums: [thread.wave_reduce(Sum, id, 4), wave_before, wave_total, before, total, thread.reduce(Max, id)],
                broadcast: thread.broadcast(id as f64 + 0.5, count / 2),
            };
        });
    }
}

fn expected(id: usize, count: usize, width: usize) -> Seen {
    let (first, lane, near, group) = (id / width * width, id % width, 3 % width, 4.min(width));
    let (up, down) = (if lane >= near { id - near } else { id }, if lane + near < width { id + near } else { id });
    let (grouped, waved) = (id / group * group..(id / group + 1) * group, first..first + width);
    Seen {
        place: [count, width, id / width, lane],
        shuffled: [first + near, up, down, id ^ near].map(odd),
        ballot: waved.clone().filter(|id| id % 3 == 0).map(|id| 1u64 << (id - first)).sum(),
        votes: [true, false],
        sums: [grouped.sum(), (first..id).sum(), waved.sum(), (0..id).sum(), (0..count).sum(), count - 1],
        broadcast: (count / 2) as f64 + 0.5,
    }
}

on_every_device! {
    fn threads_meet_in_waves_and_teams(stream: &Stream) -> Result<()> {
        let width = stream.device().limits().wave_width as usize;
        let count = if stream.device().is_cpu() { 1 } else { 150usize.next_multiple_of(width) };
        let mut seen = Array::filled(2 * count, Seen::default(), stream)?;
        meet(seen.tiles(count)).team_size(150).run(stream)?;
        for (number, seen) in seen.to_vec(stream)?.into_iter().enumerate() {
            assert_eq!(seen, expected(number % count, count, width));
        }
        Ok(())
    }
}
