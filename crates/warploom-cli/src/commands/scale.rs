//! `warploom scale`: multiplies the stored values of a file on the device.

use std::path::PathBuf;

use anyhow::Result;
use warploom::{Array, Field, c64};
use warploom_blas::Scale;
use warploom_formats::{self as formats, Matrix, Symmetry};

use crate::report::Report;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// A vector or matrix: .mtx, .mtx.gz, .npz or .npy
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The factor, such as 2.5, -1e-3 or 1+2i
    #[arg(long, value_name = "ALPHA", allow_hyphen_values = true, value_parser = factor)]
    by: c64,
    /// Where to write the result; the extension picks the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

fn factor(text: &str) -> Result<c64, &'static str> {
    let number = text.parse::<f64>().map(c64::from).or_else(|_| text.parse());
    number.map_err(|_| "write a real or complex number, such as 2.5, -1e-3 or 1+2i")
}

pub fn run(&Arguments { ref input, by, ref output }: &Arguments, mut session: Session) -> Result<Report> {
    formats::check_output(output)?;
    let matrix = session.read_input(input)?;
    let scaled = match (matrix.field(), matrix.symmetry()) {
        (_, Symmetry::Hermitian) if by.im != 0.0 => scale::<c64, c64>(matrix.into_general()?, by, &mut session),
        _ if by.im != 0.0 => scale::<c64, c64>(matrix, by, &mut session),
        (formats::Field::Complex, _) => scale::<c64, f64>(matrix, by.re, &mut session),
        _ => scale::<f64, f64>(matrix, by.re, &mut session),
    }?;
    session.write(output, |_| Ok(scaled))?;
    Ok(session.finish())
}

fn scale<T: Scale<A> + formats::Value, A: Field>(matrix: Matrix, alpha: A, session: &mut Session) -> Result<Matrix> {
    let count = matrix.values().len();
    let bytes = (count * size_of::<T>()) as u64;
    session.report.fact("scaled", format_args!("{count} stored values by {alpha}"));
    session.report.field("values", count);
    let mut values = session
        .stage("upload", |stream| Ok((Array::from_slice(&matrix.values().clone().into_vec::<T>()?, stream)?, bytes)))?;
    session.stage("scale", |stream| Ok((warploom_blas::scal::<T, A>(alpha, &mut values, stream)?, 2 * bytes)))?;
    session.stage("download", |stream| Ok((matrix.with_values(values.to_vec(stream)?)?, bytes)))
}
