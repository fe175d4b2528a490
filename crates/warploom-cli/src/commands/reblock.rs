//! `warploom reblock`: converts a matrix to another block shape.

use std::path::PathBuf;

use anyhow::Result;
use warploom::{Number, Order, c64};
use warploom_formats::{self as formats, Field, Matrix};
use warploom_sparse::{BlockMatrix, BlockShape, Format};

use crate::report::Report;
use crate::session::{Session, bytes_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// A matrix: .mtx, .mtx.gz or .npz
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The rows and columns of the new blocks, such as 3x3
    #[arg(long, value_name = "RxC")]
    to: BlockShape,
    /// Take the input as blocks of this shape, zeros included. By default an .npz's own blocks, or else 1x1
    #[arg(long, value_name = "RxC")]
    from: Option<BlockShape>,
    /// The order of a block's values on the device. The file holds the same matrix either way
    #[arg(long, value_enum, default_value = "row")]
    layout: Layout,
    /// Where to write the result: .npz keeps the blocks, padded; .mtx keeps the true shape
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Layout {
    Row,
    Column,
}

pub fn run(arguments: &Arguments, mut session: Session) -> Result<Report> {
    formats::check_output(&arguments.output)?;
    let matrix = session.read_input(&arguments.input)?;
    match matrix.field() {
        Field::Complex => convert::<c64>(matrix, arguments, &mut session),
        Field::Integer => convert::<i64>(matrix, arguments, &mut session),
        Field::Pattern | Field::Real => convert::<f64>(matrix, arguments, &mut session),
    }?;
    Ok(session.finish())
}

fn convert<T: Number + formats::Value>(matrix: Matrix, arguments: &Arguments, session: &mut Session) -> Result<()> {
    let (field, precision) = (matrix.field(), matrix.precision());
    let mut a = session.upload::<T>(matrix, &arguments.input)?;
    let layout = match arguments.layout {
        Layout::Row => Order::RowMajor,
        Layout::Column => Order::ColumnMajor,
    };
    let mut reblock = |a: BlockMatrix<T>, block: BlockShape| {
        session.stage(&format!("reblock to {block}"), |stream| {
            let converted = a.reblock(Format::from(block).with_layout(layout), stream)?;
            let bytes = bytes_of(&a) + bytes_of(&converted);
            Ok((converted, bytes))
        })
    };
    if let Some(from) = arguments.from.filter(|&from| from != a.block()) {
        a = reblock(a, from)?;
    }
    let source = a.pattern().clone();
    let converted = reblock(a, arguments.to)?;

    for (name, pattern) in [("from", &source), ("to", converted.pattern())] {
        let (block, blocks, values) = (pattern.block().to_string(), pattern.block_count(), pattern.value_count());
        session.report.fact(name, format_args!("{blocks} blocks of {block}, {values} values"));
        session.report.field(name, serde_json::json!({"block": block, "blocks": blocks, "values": values}));
    }
    drop(source);
    session.write(&arguments.output, move |stream| Ok(converted.to_file_matrix(stream)?.narrowed_to(field, precision)))
}
