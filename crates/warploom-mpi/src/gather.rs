//! Moves an array between rank 0 and the ranks that own its parts, one part at a time.

use warploom::prelude::*;
use warploom::{Result, Zeroable};

use crate::{Region, World};

/// Fills each rank's `own` from the `part` for that rank of the array that rank 0 has.
pub(crate) fn scatter<T: Element + Zeroable, const N: usize>(
    world: &World,
    whole: Option<ArrayView<'_, T, N>>,
    shape: [usize; N],
    part: impl Fn(usize) -> Region<N>,
    mut own: ArrayViewMut<'_, T, N>,
) -> Result<()> {
    let stream = world.stream();
    if !world.is_root() {
        let mut values = vec![T::zeroed(); own.len()];
        world.link.receive(0, &mut values)?;
        return own.copy_from_slice(&values, stream);
    }
    let Some(whole) = whole else { refuse!("rank 0 must have the array to scatter") };
    if whole.shape() != shape {
        refuse!("the array to scatter has shape {:?}, but must have {shape:?}", whole.shape());
    }
    for rank in 1..world.size() {
        world.link.send(rank, &whole.sliced(part(rank))?.to_vec(stream)?)?;
    }
    own.copy_from(whole.sliced(part(0))?, stream)
}

/// The reverse, into an array in rank 0's host memory.
pub(crate) fn gather<T: Element + Zeroable, const N: usize>(
    world: &World,
    shape: [usize; N],
    part: impl Fn(usize) -> Region<N>,
    own: ArrayView<'_, T, N>,
) -> Result<Option<Array<T, N>>> {
    if !world.is_root() {
        return world.link.send(0, &own.to_vec(world.stream())?).map(|()| None);
    }
    let host = Device::cpu().stream()?;
    let mut whole = Array::zeros(shape, &host)?;
    whole.slice_mut(part(0))?.copy_from(own, world.stream())?;
    for rank in 1..world.size() {
        let mut place = whole.slice_mut(part(rank))?;
        place.copy_from_slice(&world.link.trade(&[], &[(rank, place.len())])?[0], &host)?;
    }
    Ok(Some(whole))
}
