//! Sorting: each kind of key and value, stability, and options.

use std::cmp::Reverse;

use warploom::prelude::*;
use warploom::{Result, Sort, SortKey, sort, sort_by_key};
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;

/// A key of the user's own, which sorts by row and then by column.
#[device]
#[derive(Clone, Copy)]
struct Cell {
    column: u8,
    row: u8,
}

// SAFETY: it is arithmetic on the fields.
#[device]
unsafe impl SortKey for Cell {
    type Rank = u16;

    fn rank(self) -> u16 {
        (self.row as u16) << 8 | self.column as u16
    }
}

/// Checks that the values come out as the standard stable sort by `order` puts them.
fn check<K: SortKey, V: Element + PartialEq, O: Ord>(
    options: Sort,
    keys: &[K],
    value: fn(usize) -> V,
    order: impl Fn(K) -> O,
    stream: &Stream,
) -> Result<()> {
    let (mut sorted, mut values) =
        (Array::from_slice(keys, stream)?, Array::from_fn(keys.len(), |[i]| value(i), stream)?);
    options.pairs(&mut sorted, &mut values, stream)?;
    let mut sources: Vec<_> = (0..keys.len()).collect();
    sources.sort_by_key(|&source| order(keys[source]));
    let found = sorted.to_vec(stream)?.into_iter().map(SortKey::rank).zip(values.to_vec(stream)?);
    let expected = sources.into_iter().map(|source| (keys[source].rank(), value(source)));
    assert!(found.eq(expected), "{options:?} of {} `{}`", keys.len(), std::any::type_name::<K>());
    Ok(())
}

fn random_keys<K>(count: usize, key: impl Fn(u64) -> K) -> Vec<K> {
    let mut random = Random::new(count as u64);
    (0..count).map(|_| key(random.next_u64())).collect()
}

#[test]
fn ranks_rise_with_keys() {
    fn rises<K: SortKey>(keys: impl IntoIterator<Item = K>) -> bool {
        keys.into_iter().map(SortKey::rank).is_sorted_by(|low, high| low < high)
    }
    let floats = [-f32::NAN, f32::NEG_INFINITY, -2.0, -1e-6, -0.0, 0.0, 1e-6, 2.0, f32::INFINITY, f32::NAN];
    assert!(rises(floats) && rises(floats.map(f16::from_f32)) && rises(floats.map(bf16::from_f32)));
    assert!(rises([f64::MIN, -1e-320, -0.0, 0.0, 1e-320, f64::MAX, f64::NAN]));
    assert!(rises(i8::MIN..=i8::MAX) && rises(0..=u8::MAX) && rises(i16::MIN..=i16::MAX) && rises(0..=u16::MAX));
    assert!(rises([i32::MIN, -1, 0, i32::MAX]) && rises([i64::MIN, -1, 0, i64::MAX]) && rises([isize::MIN, -1, 0, 1]));
    assert!(rises([0, 1, u32::MAX]) && rises([0, 1, u64::MAX]) && rises([0, 1, usize::MAX]));
}

on_every_device! {
    fn equal_keys_keep_their_order_at_any_length(stream: &Stream) -> Result<()> {
        for count in [0, 1, 2, 33, 4095, 4096, 4097] {
            check(Sort::new(), &random_keys(count, |bits| bits as i32 & !0x70f0_f0f0), |i| i, |key| key, stream)?;
        }
        let many = if stream.device().limits().multiprocessors > 16 { 3_000_001 } else { 110_001 };
        let skewed = random_keys(many, |bits| (bits as i32) << (bits >> 60));
        check(Sort::new().bits(11), &skewed, |i| i, |key| key & 0x7ff, stream)
    }

    fn options_choose_bits_and_direction(stream: &Stream) -> Result<()> {
        let keys = random_keys(5_003, |bits| bits as i32);
        check(Sort::new().bits(0), &keys, |i| i, |_| (), stream)?;
        check(Sort::new().bits(3).descending(), &keys, |i| i, |key| Reverse(key & 7), stream)?;
        check(Sort::new().bits(99).descending(), &keys, |i| i, Reverse, stream)?;
        check(Sort::new().bits(17), &[-1; 5_003], |i| i, |_| (), stream)
    }

    fn keys_and_values_can_be_structs_of_odd_or_large_size(stream: &Stream) -> Result<()> {
        let cells = random_keys(15_001, |bits| Cell { column: bits as u8, row: (bits >> 61) as u8 });
        check(Sort::new(), &cells, |i| [i as u8, 7, (i >> 8) as u8], |cell| (cell.row, cell.column), stream)?;
        let keys = random_keys(3_001, |bits| bits as i32 % 50);
        check(Sort::new(), &keys, |i| (i % 2 == 0, [i as f64; 9]), |key| key, stream)
    }

    fn floats_sort_in_a_strided_view(stream: &Stream) -> Result<()> {
        let mut all = random_keys(2 * 4_500, f64::from_bits);
        all[..12].copy_from_slice([[f64::NAN; 2], [0.0; 2], [-0.0; 2], [-f64::NAN; 2], [f64::INFINITY; 2], [0.0; 2]].as_flattened());
        let mut array = Array::from_slice(&all, stream)?;
        sort(array.view_mut().stepped(0, 2)?, stream)?;
        let mut even: Vec<_> = all.iter().copied().step_by(2).collect();
        even.sort_by(f64::total_cmp);
        all.iter_mut().step_by(2).zip(even).for_each(|(place, key)| *place = key);
        assert!(array.to_vec(stream)?.into_iter().map(f64::to_bits).eq(all.into_iter().map(f64::to_bits)));
        Ok(())
    }

    fn a_sort_can_be_recorded_and_refuses_unequal_lengths(stream: &Stream) -> Result<()> {
        let (mut keys, mut values) = (Array::from_slice(&[3, -1, 2], stream)?, Array::from_slice(&[0usize, 1, 2], stream)?);
        assert_fails(sort_by_key(&mut keys, values.slice_mut(0..2)?, stream), &["2 values by 3 keys"]);
        let recording = stream.record(|stream| sort_by_key(&mut keys, &mut values, stream))?;
        recording.replay()?;
        keys.copy_from_slice(&[9, 8, 7], stream)?;
        recording.replay()?;
        assert_eq!((keys.to_vec(stream)?, values.to_vec(stream)?), (vec![7, 8, 9], vec![0, 2, 1]));
        Ok(())
    }
}
