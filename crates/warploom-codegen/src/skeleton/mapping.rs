//! How a launch's points are numbered and dealt to threads.

/// A thinner band would be mostly edges.
const BAND_TILES: usize = 8;

/// The part of a launch's plan that is compiled in.
///
/// The axes, taken in `order`, fall into groups, within each of which points are numbered straight through. A block
/// covers one [`Tile`] of those groups at a time, and the grid strides through the tiles. A thread takes `width`
/// neighbours as one pack, and `items` packs of each tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// How many axes; at least one.
    pub rank: usize,
    /// The axes, fastest first.
    pub order: [u8; 6],
    /// Whether point numbers, coordinates and element offsets all fit 31 bits.
    pub narrow: bool,
    /// Points in a pack. More than one only at rank 1.
    pub width: usize,
    /// Whether there may be points before and after the whole packs.
    pub edges: bool,
    /// Packs that a thread loads before it computes any.
    pub items: usize,
    /// The largest block.
    pub max_threads: u32,
    /// Whether every block is that large.
    pub exact_threads: bool,
    /// What a block covers. Unless it is flat, its threads and points are `max_threads` and `items`.
    pub tile: Tile,
}

/// Neighbouring axes that are numbered as one, and a tile's extent along them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// How many axes; at least one.
    pub axes: u8,
    /// The block's threads along it.
    pub threads: u16,
    /// Each thread's points along it, which are `threads` apart.
    pub points: u8,
}

/// The points that a block covers at a time. Its threads are numbered with the first group fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    count: u8,
    groups: [Group; 6],
    /// The groups, in the order in which tiles follow each other along them.
    pub(super) outer: [u8; 6],
    /// A group that is cut into bands, and the most points of it and all faster groups that one band has.
    ///
    /// All tiles of one band come before any of the next, so what neighbouring tiles share is still in the cache.
    pub band: Option<(u8, u32)>,
    /// Whether a thread whose points all exist gets a copy of the code that does not test them.
    pub unguarded: bool,
    /// How many blocks the compiler should leave registers for on a multiprocessor; zero for its own choice.
    pub min_blocks: u16,
}

impl Tile {
    /// All axes as one group, for blocks of any size.
    pub const FLAT: Self = Self {
        count: 0,
        groups: [Group { axes: 0, threads: 1, points: 1 }; 6],
        outer: [0, 1, 2, 3, 4, 5],
        band: None,
        unguarded: false,
        min_blocks: 0,
    };

    /// A tile of up to six groups, which together have all axes.
    pub fn new(groups: impl IntoIterator<Item = Group>) -> Self {
        let mut tile = Self::FLAT;
        for group in groups {
            tile.groups[usize::from(tile.count)] = group;
            tile.count += 1;
        }
        tile
    }

    /// Whether it is [`Tile::FLAT`] in shape.
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.count == 0
    }

    /// Its groups, unless it is flat.
    #[inline]
    pub fn groups(&self) -> &[Group] {
        &self.groups[..self.count.into()]
    }

    /// The block's threads.
    pub fn threads(&self) -> u32 {
        self.groups().iter().map(|group| u32::from(group.threads)).product()
    }

    /// Each thread's points.
    pub fn points(&self) -> usize {
        self.groups().iter().map(|group| usize::from(group.points)).product()
    }

    /// Makes tiles follow each other along the groups in the order of a key, given the first axis of each.
    pub fn order_groups<Key: Ord>(&mut self, key: impl Fn(usize) -> Key) {
        let groups = self.groups;
        let first_axis = |number: u8| groups[..number.into()].iter().map(|group| usize::from(group.axes)).sum();
        self.outer[..self.count.into()].sort_by_key(|&number| key(first_axis(number)));
    }

    /// How each group of a box is cut, given the box's extents in the mapping's order.
    ///
    /// The tiles start `lead` places before the first group does. That needs a thread to have one point along it.
    pub fn spans<'a>(&'a self, mut extents: &'a [usize], mut lead: usize) -> impl Iterator<Item = Span> + 'a {
        let mut faster = 1usize;
        self.groups().iter().zip(0..).map(move |(group, number)| {
            let own = extents.split_off(..group.axes.into()).expect("the groups have the box's axes");
            let (points, tile) =
                (own.iter().product::<usize>(), usize::from(group.threads) * usize::from(group.points));
            let tiles = (points + std::mem::take(&mut lead)).div_ceil(tile);
            faster *= points;
            let band = self.band.filter(|band| band.0 == number);
            let bands = band.map_or(1, |(_, most)| faster.div_ceil(most as usize).min(tiles.div_ceil(BAND_TILES)));
            let in_band = tiles.div_ceil(bands);
            Span { points, tiles: tiles.next_multiple_of(in_band), in_band }
        })
    }
}

/// One group of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// How many points it has.
    pub points: usize,
    /// How many tiles cover it.
    pub tiles: usize,
    in_band: usize,
}

impl Span {
    /// The axis that its tiles make, within one band.
    pub fn axis(self, narrow: bool) -> Axis {
        Axis::new(0, self.in_band as u64, narrow)
    }
}

/// One axis as a kernel is given it, with the numbers that turn a division by its extent into a product and a shift.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axis {
    lower: i64,
    extent: u64,
    multiplier: u64,
    shift: u64,
}

impl Axis {
    /// An axis whose extent is not zero. Dividends are below 2^31 if `narrow`, and otherwise below 2^63.
    #[inline]
    pub fn new(lower: i64, extent: u64, narrow: bool) -> Self {
        let rounded = extent.next_power_of_two();
        let excess = u128::from(rounded - extent) << if narrow { 32 } else { 64 };
        let multiplier = if excess == 0 { 0 } else { (excess / u128::from(extent)) as u64 + 1 };
        Self { lower, extent, multiplier, shift: rounded.ilog2().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn a_product_and_a_shift_divide_exactly() {
        for (narrow, bits) in [(true, 32), (false, 64)] {
            let top = (1u64 << (bits - 1)) - 1;
            for extent in (1..300).chain([65_535, 70_001, top / 2, top / 2 + 2, top / 3]) {
                let axis = Axis::new(0, extent, narrow);
                for number in [0, 1, extent - 1, extent, top, top / extent * extent, top / extent * extent - 1] {
                    let high = ((u128::from(number) * u128::from(axis.multiplier)) >> bits) as u64;
                    assert_eq!((high + number) >> axis.shift, number / extent, "{number} / {extent}");
                }
            }
        }
    }
}
