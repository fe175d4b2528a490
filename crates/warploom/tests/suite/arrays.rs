//! Arrays and their views: rearranging, copying between layouts and devices, and what is refused.

use warploom::prelude::*;
use warploom::{Error, PinnedMemory, Result, UnpooledMemory};
use warploom_testkit::on_every_device;

use crate::assert_fails;
use crate::launches::increment;

fn counting<const N: usize>(shape: [usize; N], stream: &Stream) -> Result<Array<u16, N>> {
    Array::from_slice(&(0..shape.iter().product::<usize>() as u16).collect::<Vec<_>>(), stream)?.reshaped(shape)
}

on_every_device! {
    fn memory_outside_the_pool_can_be_adopted(stream: &Stream) -> Result<()> {
        let device = stream.device();
        if device.is_cpu() {
            assert_fails(UnpooledMemory::new(8, device), &["for a GPU", "cpu"]);
            assert_fails(PinnedMemory::new(8, device), &["for a GPU", "cpu"]);
            return Ok(());
        }
        assert!(matches!(UnpooledMemory::new(usize::MAX / 2, device), Err(Error::OutOfMemory { .. } | Error::Driver(_))));
        let (unpooled, pinned) = (UnpooledMemory::new(12, device)?, PinnedMemory::new(12, device)?);
        // SAFETY: each has room for three numbers and outlives its array, and the host reads once the device is idle.
        unsafe {
            let adopt = |address: *mut u8| Array::<u32>::from_raw(address.cast(), [3], [1], stream);
            let (mut x, mut y) = (adopt(unpooled.address())?, adopt(pinned.on_device())?);
            x.fill(6, stream)?;
            increment(&mut x).run(stream)?;
            y.copy_from(&x, stream)?;
            stream.synchronize()?;
            assert_eq!(pinned.on_host().cast::<[u32; 3]>().read(), [7; 3]);
        }
        Ok(())
    }

    fn views_rearrange_without_copying(stream: &Stream) -> Result<()> {
        let x = counting([2, 3, 2], stream)?;
        assert_eq!(x.slice((1.., ..=1, ..))?.to_vec(stream)?, [6, 7, 8, 9]);
        assert_eq!(x.view().permuted([2, 0, 1])?.to_vec(stream)?, [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11]);
        assert_eq!(x.view().stepped(1, -2)?.indexed::<2>(2, 1)?.to_vec(stream)?, [5, 1, 11, 7]);
        assert_eq!(x.view().reshaped(12)?.strided(9, [2, 2], [-6, 0])?.to_vec(stream)?, [9, 9, 3, 3]);
        assert_eq!(x.at([1, 2, 0])?.broadcast::<1>(0, 3)?.to_vec(stream)?, [10; 3]);
        assert_eq!(x.slice([2..2, 0..3, 0..2])?.to_vec(stream)?, []);
        Ok(())
    }

    fn disjoint_parts_are_used_in_one_launch(stream: &Stream) -> Result<()> {
        let mut x = counting([2, 4], stream)?;
        let (mut ghost, interior) = x.view_mut().split_at(1, 1)?;
        ghost.copy_from(interior.slice((.., 2..))?, stream)?;
        assert_eq!(x.to_vec(stream)?, [3, 1, 2, 3, 7, 5, 6, 7]);
        Ok(())
    }

    fn copies_cross_layouts_and_devices(stream: &Stream) -> Result<()> {
        let cpu = Device::cpu().stream()?;
        let other = warploom_testkit::device("emulated32").map_or(Ok(cpu.clone()), |device| device.stream())?;
        let expected = counting([5, 7], &cpu)?.to_vec(&cpu)?;
        for (from, to) in [(stream, &cpu), (&cpu, stream), (&other, stream)] {
            let (rows, mut columns) = (counting([5, 7], from)?, Array::zeros_in([5, 7], Order::ColumnMajor, from)?);
            columns.copy_from(&rows, from)?;
            for source in [&rows, &columns] {
                let mut padded = Array::filled([5, 9], 99, to)?;
                padded.slice_mut((.., 1..8))?.copy_from(source, stream)?;
                assert_eq!(padded.slice((.., 1..8))?.to_vec(stream)?, expected);
                assert_eq!(padded.view().stepped(1, 8)?.to_vec(to)?, [99; 10]);
                let copy = source.to_array(to)?;
                assert_eq!((copy.strides(), copy.device()), (source.strides(), to.device()));
                assert_eq!(copy.to_vec(to)?, expected);
            }
        }
        Ok(())
    }

    fn memory_is_lent_and_adopted(stream: &Stream) -> Result<()> {
        let mut x = counting([6], stream)?;
        // SAFETY: the handle is a live stream of this device, and the elements are those of `x`, which outlives them.
        let (adopted_stream, mut odd) = unsafe {
            let adopted = Stream::from_raw(stream.device(), stream.as_raw())?;
            let odd = Array::from_raw(x.as_raw_mut(stream)?.wrapping_add(5), [3], [-2], &adopted)?;
            (adopted, odd)
        };
        increment(&mut odd).over(0..2).run(&adopted_stream)?;
        drop((odd, adopted_stream));
        assert_eq!(x.to_vec(stream)?, [0, 1, 2, 4, 4, 6]);
        // SAFETY: it is refused before anything is read.
        assert_fails(unsafe { Array::<f64>::from_raw(std::ptr::null_mut(), [1], [1], stream) }, &["0x0", "f64"]);

        let (memory, first) = (warploom::Foreign::new(stream), x.as_raw_mut(stream)?);
        // SAFETY: the elements are those of `x`, and each view is the only one in use.
        unsafe {
            increment(memory.view_mut(first, [2], [1])?).run(stream)?;
            assert_eq!(memory.view(first, [2, 2], [0, 1])?.to_vec(stream)?, [1, 2, 1, 2]);
            assert_fails(memory.view_mut(first, [2], [0]), &["share an element"]);
        }
        Ok(())
    }

    fn elements_of_kilobytes_can_be_zeroed_and_filled(stream: &Stream) -> Result<()> {
        let page: [u32; 1500] = std::array::from_fn(|at| at as u32);
        let (filled, mut zeros) = (Array::filled([2, 2], page, stream)?, Array::zeros(3, stream)?);
        zeros.slice_mut(1..)?.fill(page, stream)?;
        assert!(filled.to_vec(stream)? == [page; 4] && zeros.to_vec(stream)? == [[0; 1500], page, page]);
        Ok(())
    }

    fn running_out_of_memory_is_an_error_and_the_device_lives(stream: &Stream) -> Result<()> {
        for length in [1 << 50, usize::MAX / 2] {
            assert!(matches!(Array::<f64>::zeros(length, stream), Err(Error::OutOfMemory { .. })));
        }
        assert_fails(Array::<u8, 3>::zeros([1 << 40, 0, 1 << 40], stream), &["more elements"]);
        let wide = Scalar::new(1u64, stream)?;
        assert_fails(wide.view().broadcast::<1>(0, 1 << 55)?.to_vec(stream), &["out of memory"]);
        assert_eq!(Array::<f64>::zeros(2, stream)?.to_vec(stream)?, [0.0; 2]);
        Ok(())
    }

    fn only_contiguous_host_memory_is_a_slice(stream: &Stream) -> Result<()> {
        let mut x = counting([2, 2], stream)?;
        if stream.device().is_cpu() {
            x.as_mut_slice()?[1] = 9;
            assert_eq!(x.as_slice()?, [0, 9, 2, 3]);
            assert_fails(x.view().transposed().as_slice(), &["strides [1, 2]"]);
        } else {
            assert_fails(x.as_slice(), &["not a host slice"]);
        }
        Ok(())
    }
}

#[test]
fn impossible_views_are_refused() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let (mut x, mut flat) = (counting([3, 4], &stream)?, counting([12], &stream)?);
    assert_fails(x.slice([0..3, 2..5]), &["2..5", "[3, 4]"]);
    assert_fails(x.slice((..=usize::MAX, ..)), &["[3, 4]"]);
    assert_fails(x.at([3, 0]), &["[3, 0]", "[3, 4]"]);
    assert_fails(x.view().stepped(0, 0), &["zero"]);
    assert_fails(x.view().reversed(2), &["no axis 2"]);
    assert_fails(x.view().permuted([1, 1]), &["[1, 1]"]);
    assert_fails(x.view().reshaped([5, 2]), &["[3, 4]", "[5, 2]"]);
    assert_fails(x.view().transposed().reshaped(12), &["without a copy"]);
    assert_fails(x.view_mut().split_at(0, 4), &["[3, 4]"]);
    assert_fails(x.copy_from(counting([4, 3], &stream)?.view(), &stream), &["[4, 3]", "[3, 4]"]);
    assert_fails(x.copy_from_slice(&[1, 2], &stream), &["[2]", "[3, 4]"]);
    assert_fails(flat.view().strided(1, [4], [4]), &["outside 12 elements"]);
    assert_fails(flat.view().strided(0, [2, 2], [isize::MAX, isize::MIN]), &["outside 12 elements"]);
    assert_fails(flat.view_mut().strided(0, [2], [0]), &["share an element"]);
    assert_fails(flat.view_mut().strided(0, [3, 3], [2, 1]), &["share an element"]);
    assert_eq!(flat.view_mut().strided(0, [2, 3], [3, 2])?.to_vec(&stream)?, [0, 2, 4, 3, 5, 7]);
    Ok(())
}
