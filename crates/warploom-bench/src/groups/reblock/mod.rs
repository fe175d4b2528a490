//! Groups `reblock` and `refresh`: conversion between block shapes, whole and with only new values.

mod verify;

use std::time::Instant;

use warploom_sparse::{BlockMatrix, BlockShape, Pattern, ReblockPlan};

use crate::patterns::Family::{self, PowerLaw, Stencil, Uniform};
use crate::patterns::Rows;
use crate::peers::cusparse::Cusparse;
use crate::peers::cusparse::convert::Conversion;
use crate::peers::scipy;
use crate::prelude::*;

/// Each case's pattern, its two block shapes, and the microseconds that rocSPARSE's kernel took on an H100.
pub const CASES: [(Family, &str, &str, Option<f64>); 16] = [
    (Stencil(64), "3x3", "1x1", Some(7358.0)),
    (Stencil(64), "3x3", "2x2", Some(4811.0)),
    (Stencil(64), "3x3", "4x4", Some(2446.0)),
    (Stencil(64), "3x3", "6x6", Some(2549.0)),
    (Stencil(64), "3x3", "2x5", Some(4143.0)),
    (Stencil(64), "3x3", "16x16", Some(4135.0)),
    (Stencil(64), "3x3", "40x40", None),
    (Stencil(64), "4x4", "2x2", Some(5083.0)),
    (Stencil(64), "4x4", "8x8", Some(3119.0)),
    (Stencil(100), "1x1", "3x3", Some(3033.0)),
    (Stencil(100), "1x1", "4x4", Some(3220.0)),
    (Uniform, "2x2", "3x3", Some(2944.0)),
    (Uniform, "2x2", "4x4", Some(2099.0)),
    (PowerLaw, "2x2", "3x3", Some(50_724.0)),
    (PowerLaw, "2x2", "4x4", Some(39_311.0)),
    (PowerLaw, "1x1", "2x2", Some(28_237.0)),
];

/// Times a whole conversion: allocation, count and fill.
pub fn run(bench: &Bench) -> Result<()> {
    Group { bench, refreshes: false, rows: None }.run()
}

/// Times the pass that a plan makes for new values.
pub fn run_refresh(bench: &Bench) -> Result<()> {
    Group { bench, refreshes: true, rows: None }.run()
}

struct Group<'a> {
    bench: &'a Bench,
    refreshes: bool,
    /// The last pattern, which the next case may share.
    rows: Option<(Family, Rows)>,
}

fn index_bytes(pattern: &Pattern) -> usize {
    size_of::<i32>() * (pattern.row_offsets().len() + pattern.block_count())
}

fn megabytes(bytes: usize) -> f64 {
    (bytes as f64 / 1e5).round() / 10.0
}

/// Times a conversion into fresh pages, as a program's first is. The warm calls reuse the memory of the one before.
fn first_call_us<T: Field>(source: &BlockMatrix<T>, to: BlockShape, stream: &Stream) -> Result<u64> {
    stream.device().trim()?;
    let start = Instant::now();
    let _target = source.reblock(to.into(), stream)?;
    Ok(start.elapsed().as_micros() as u64)
}

impl Group<'_> {
    fn run(mut self) -> Result<()> {
        let (bench, refreshes, cusparse) = (self.bench, self.refreshes, Cusparse::open(self.bench)?);
        for (family, from, to, rocsparse) in CASES {
            self.case::<f64>("", family, [from.parse()?, to.parse()?], |case, source, target| {
                if let Some(cusparse) = &cusparse {
                    beside_cusparse(case, cusparse, [source, target], refreshes, bench.stream())?;
                }
                if bench.is_cpu() && !refreshes {
                    scipy::time_tobsr(source, target, bench)?.inspect(|&time| case.peer_us("SciPy", time));
                }
                rocsparse.filter(|_| !refreshes).inspect(|&time| case.stated_us("rocSPARSE", time));
                Ok(())
            });
        }
        let mut random = bench.random("odd block shapes");
        for family in [PowerLaw, Uniform, Stencil(64)] {
            let mut block = |longest| BlockShape::new(1 + random.below(longest), 1 + random.below(longest));
            self.side_case::<f64>("odd, ", family, [block(4)?, block(9)?]);
        }
        self.side_case::<f64>("tall to wide, ", Stencil(40), ["40x1".parse()?, "1x40".parse()?]);
        self.side_case::<f64>("tall to wide, ", PowerLaw, ["4x1".parse()?, "1x4".parse()?]);
        let usual = ["3x3".parse()?, "4x4".parse()?];
        self.side_case::<f16>("f16, ", Stencil(64), usual);
        self.side_case::<f32>("f32, ", Stencil(64), usual);
        self.side_case::<c64>("c64, ", Stencil(64), usual);
        self.side_case::<f32>("f32, ", Stencil(64), ["3x3".parse()?, "64x64".parse()?]);
        if bench.size(true, false, false) {
            self.side_case::<f16>("over 2^31 f16, ", Stencil(64), ["18x18".parse()?, "12x12".parse()?]);
        }
        Ok(())
    }

    fn side_case<T: Field>(&mut self, prefix: &str, family: Family, blocks: [BlockShape; 2]) {
        self.case::<T>(prefix, family, blocks, |case, _, _| {
            case.exclude_from_means();
            Ok(())
        });
    }

    /// Checks and times a conversion, and then lets `compare` set peers beside it.
    fn case<T: Field>(
        &mut self,
        prefix: &str,
        family: Family,
        [from, to]: [BlockShape; 2],
        compare: impl Fn(&mut Case, &BlockMatrix<T>, &BlockMatrix<T>) -> Result<()>,
    ) {
        let (bench, stream) = (self.bench, self.bench.stream());
        bench.case(format!("{prefix}{}, {from} to {to}", family.name(bench)), |case| {
            self.rows.take_if(|rows| rows.0 != family);
            let source = self.rows.get_or_insert_with(|| (family, family.rows(bench))).1.matrix::<T>(from, bench)?;
            let target = convert(case, &source, to, self.refreshes, stream)?;
            compare(case, &source, &target)
        });
    }
}

/// Checks and times a conversion, or a refresh of its result, and gives that.
pub fn convert<T: Field>(
    case: &mut Case,
    source: &BlockMatrix<T>,
    to: BlockShape,
    refreshes: bool,
    stream: &Stream,
) -> Result<BlockMatrix<T>> {
    let plan = ReblockPlan::new(source.pattern(), to.into(), stream)?;
    let mut target = source.reblock(to.into(), stream)?;
    let value_bytes = size_of::<T>() * (source.values().len() + target.values().len());
    if refreshes {
        target = plan.apply(source, stream)?;
        target.values_mut().fill(T::ONE, stream)?;
        plan.refresh(source, &mut target, stream)?;
    }
    verify::same_entries(source, &target, stream)?;
    if refreshes {
        case.bytes(value_bytes);
        case.time(|| plan.refresh(source, &mut target, stream))?;
    } else {
        case.bytes(value_bytes + index_bytes(source.pattern()) + index_bytes(target.pattern()));
        case.time(|| source.reblock(to.into(), stream))?;
        if stream.device().is_cpu() {
            case.note("first_us", first_call_us(source, to, stream)?);
        }
    }
    case.note("extra_mb", megabytes(plan.extra_bytes()));
    Ok(target)
}

fn beside_cusparse(
    case: &mut Case,
    cusparse: &Cusparse,
    [source, target]: [&BlockMatrix<f64>; 2],
    refreshes: bool,
    stream: &Stream,
) -> Result<()> {
    let mut theirs = Conversion::new(cusparse, source, target.block(), stream)?;
    verify::same_array("row offsets", target.pattern().row_offsets(), &theirs.row_offsets, stream)?;
    verify::same_array("columns", target.pattern().columns(), &theirs.columns, stream)?;
    verify::same_array("values", target.values(), &theirs.values, stream)?;
    case.note("peer_extra_mb", megabytes(theirs.buffer.len()));
    case.peer("cuSPARSE", || if refreshes { theirs.fill() } else { theirs.count().and_then(|_| theirs.fill()) })
}
