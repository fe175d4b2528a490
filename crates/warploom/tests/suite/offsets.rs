//! Checked offsets, and the rows that they cut.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;

#[kernel]
fn label(#[index] row: usize, values: &mut [u32]) {
    for (step, value) in values.iter_mut().enumerate() {
        *value += (1000 * row + step) as u32;
    }
}

#[kernel]
fn label_in_teams(#[index] mut team: Team, mut values: Tile<u32>) {
    let row = team.index();
    team.each(&mut values, |step, value| *value += (1000 * row + step) as u32);
}

#[kernel]
fn length(values: &[u32], length: &mut usize) {
    *length = values.len();
}

#[kernel]
fn read_spans<I: OffsetInteger>(#[index] row: usize, found: &mut [usize; 4], spans: Spans<I>) {
    let range = spans.range(row);
    *found = [range.start, range.end, spans.start(row + 1), spans.total()];
}

/// Zero-based offsets with empty rows, short ones and one longer than a team.
fn ragged(rows: usize) -> Vec<usize> {
    let mut random = Random::new(7);
    let lengths = (0..rows).map(|row| if row == 5 { 300 } else { random.below(4) });
    [0].into_iter().chain(lengths.scan(0, |end, length| Some(*end + length).inspect(|&next| *end = next))).collect()
}

fn check_rows<I: OffsetInteger>(base: usize, width: usize, stream: &Stream) -> Result<()> {
    let starts = ragged(40);
    let stored: Vec<_> = starts.iter().map(|start| I::from_usize(start + base)).collect();
    let offsets = Offsets::from_slice(&stored, base, stream)?;
    assert_eq!((offsets.rows(), offsets.total(), offsets.base()), (40, starts[40], base));

    let mut values = Array::zeros(width * offsets.total() + 2, stream)?;
    label(offsets.cut(&mut values).blocks(width)).run(stream)?;
    label_in_teams(offsets.cut(&mut values).blocks(width)).team_size(64).run(stream)?;
    let row = |row: usize| (0..width * (starts[row + 1] - starts[row])).map(move |step| 2 * (1000 * row + step) as u32);
    assert_eq!(values.to_vec(stream)?, (0..40).flat_map(row).chain([0, 0]).collect::<Vec<_>>());

    let mut lengths = Array::zeros(40, stream)?;
    length(offsets.cut(&values), &mut lengths).over(3..40).run(stream)?;
    assert!(lengths.to_vec(stream)?.into_iter().eq((0..40).map(|row| if row < 3 {
        0
    } else {
        starts[row + 1] - starts[row]
    })));

    let mut found = Array::zeros(40, stream)?;
    read_spans(&mut found, &offsets).run(stream)?;
    assert!(
        found.to_vec(stream)?.into_iter().eq(starts.windows(2).map(|ends| [ends[0], ends[1], ends[1], starts[40]]))
    );
    assert!(offsets.into_array(stream)?.to_vec(stream)? == stored);
    Ok(())
}

on_every_device! {
    fn rows_are_cut_under_either_base_and_width(stream: &Stream) -> Result<()> {
        check_rows::<i32>(1, 1, stream)?;
        check_rows::<u64>(0, 3, stream)
    }

    fn bad_offsets_are_refused_by_name(stream: &Stream) -> Result<()> {
        let check = |offsets: &[i32], base| Offsets::from_slice(offsets, base, stream);
        assert_fails(check(&[0, 4, 9, 8, 2], 0), &["offset 3 is 8", "before it is 9"]);
        assert_fails(check(&[0, -1], 0), &["offset 1 is -1"]);
        assert_fails(check(&[0, 4], 1), &["first offset is 0", "must be 1"]);
        assert_fails(check(&[2, 4], 2), &["0 or 1, not 2"]);
        assert_fails(check(&[], 0), &["no offsets"]);
        let none = check(&[1], 1)?;
        assert_eq!((none.rows(), none.total()), (0, 0));
        label(none.cut(&mut Array::zeros(0, stream)?)).run(stream)
    }

    fn values_that_do_not_fill_the_rows_are_refused(stream: &Stream) -> Result<()> {
        let (offsets, mut values) = (Offsets::from_slice(&[0, 2, 5], 0, stream)?, Array::zeros(10, stream)?);
        assert_fails(label(offsets.cut(values.slice_mut(..4)?)).run(stream), &["`values` has fewer values"]);
        assert_fails(label(offsets.cut(&mut values).blocks(usize::MAX)).run(stream), &["fewer values"]);
        assert_fails(label(offsets.cut(values.view_mut().stepped(0, 2)?)).run(stream), &["stride must be 1"]);
        assert_fails(label(offsets.cut(&mut values)).over(3).run(stream), &["shape [2]"]);
        assert_eq!(values.to_vec(stream)?, [0; 10]);
        let outcome = read_spans(&mut Array::zeros(3, stream)?, &offsets).run(stream).and_then(|()| stream.synchronize());
        assert_fails(outcome, &["index [2]", "shape is [2]"]);
        Ok(())
    }

    fn a_replay_cannot_change_checked_offsets(stream: &Stream) -> Result<()> {
        let mut array = Array::from_slice(&[0, 2, 5], stream)?;
        let recording = stream.record(|stream| array.fill(99, stream))?;
        let offsets = Offsets::new(array, 0, stream)?;
        recording.replay()?;
        assert_eq!(offsets.view().to_vec(stream)?, [0, 2, 5]);
        Ok(())
    }
}
