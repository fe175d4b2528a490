//! `warploom inspect`: a matrix's size, symmetry and pattern, and what each block shape would cost.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warploom::c64;
use warploom_formats::{self as formats, Field, Matrix};
use warploom_solve::Survey;
use warploom_sparse::{Advice, BlockMatrix, Estimate};

use crate::pattern_plot::Density;
use crate::report::{Report, readable_time};
use crate::session::{Session, bytes_of};

/// Blocks up to this many rows and columns are considered.
const LARGEST_BLOCK: usize = 8;
/// How many of the fastest shapes the table shows, beside the square ones.
const FASTEST_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// A matrix: .mtx, .mtx.gz or .npz
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Also draw the pattern into this file
    #[arg(long, value_name = "OUT.png")]
    plot: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, mut session: Session) -> Result<Report> {
    if let Some(path) = &arguments.plot {
        let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: a plot's name must end in .png", path.display());
    }
    let matrix = session.read_input(&arguments.input)?;
    session.report.field("field", matrix.field().to_string());
    session.report.field("declared_symmetry", matrix.symmetry().to_string());
    match matrix.field() {
        Field::Complex => inspect::<c64>(matrix, arguments, &mut session),
        _ => inspect::<f64>(matrix, arguments, &mut session),
    }?;
    Ok(session.finish())
}

fn inspect<T: warploom_solve::Value + formats::Value>(
    matrix: Matrix,
    arguments: &Arguments,
    session: &mut Session,
) -> Result<()> {
    let a = session.upload::<T>(matrix, &arguments.input)?;
    let (offsets, columns) =
        (a.pattern().row_offsets().to_vec(&session.stream)?, a.pattern().columns().to_vec(&session.stream)?);
    describe_rows(&a, &offsets, &mut session.report);
    if a.shape()[0] == a.shape()[1] {
        let survey = session.stage("examine", |stream| Ok((Survey::new(&a, stream)?, bytes_of(&a))))?;
        describe_values(&survey, if T::IS_COMPLEX { "hermitian" } else { "symmetric" }, &mut session.report);
    }
    let advice = session
        .stage("count blocks", |stream| Ok((Advice::new(&a, Advice::shapes_up_to(LARGEST_BLOCK), stream)?, 0)))?;

    let density = |longest_side| Density::new(a.pattern(), &offsets, &columns, longest_side);
    if let Some(path) = &arguments.plot {
        session.stage("plot", |_| Ok((formats::write_bytes(path, &density(Density::PIXELS).to_png()?)?, 0)))?;
        session.report.fact("plot", path.display());
        session.report.field("plot", path.to_string_lossy());
    }
    session.report.line(format_args!("\n{}\n", density(Density::DOTS).to_text()));
    session.report.line("");
    describe_advice(&advice, &mut session.report);
    Ok(())
}

fn describe_rows<T: warploom::Number>(a: &BlockMatrix<T>, offsets: &[i32], report: &mut Report) {
    let (pattern, block) = (a.pattern(), a.block());
    let lengths = || offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize * block.columns());
    let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
    let (entries, mean) = (pattern.value_count(), lengths().sum::<usize>() as f64 / pattern.block_rows().max(1) as f64);
    report.fact(
        "entries",
        format_args!("{entries} in blocks of {block}; {shortest} to {longest} a row, {mean:.1} on average"),
    );
    report.field("entries", entries);
    report.field("block", block.to_string());
    report.field("row_length", json!({"least": shortest, "most": longest, "mean": mean}));
}

fn describe_values(survey: &Survey, symmetric: &str, report: &mut Report) {
    let mut remarks = vec![format!("{}{symmetric}", if survey.is_hermitian { "" } else { "not " })];
    remarks.extend(survey.may_be_definite.then(|| "the diagonal has one sign".into()));
    remarks.extend((survey.zero_diagonals > 0).then(|| format!("{} zeros on the diagonal", survey.zero_diagonals)));
    remarks.extend(survey.empty_row.map(|row| format!("row {} is all zero", row + 1)));
    remarks.extend(survey.non_finite_row.map(|row| format!("row {} holds an infinite value or NaN", row + 1)));
    report.fact("values", remarks.join("; "));
    report.field("hermitian", survey.is_hermitian);
    report.field("zero_diagonals", survey.zero_diagonals);
}

fn describe_advice(advice: &Advice, report: &mut Report) {
    let (best, current) = (advice.best(), advice.current());
    let mut by_time: Vec<&Estimate> = advice.estimates().iter().collect();
    by_time.sort_by_key(|estimate| estimate.time);
    report.line(format_args!("{:<7} {:>12} {:>6} {:>10} {:>10}", "block", "blocks", "fill", "MB moved", "product"));
    for (rank, Estimate { block, block_count, fill, bytes, time, .. }) in by_time.into_iter().enumerate() {
        let mark = if *block == best.block {
            "best"
        } else if *block == current.block {
            "as stored"
        } else {
            ""
        };
        if rank < FASTEST_SHOWN || block.rows() == block.columns() || !mark.is_empty() {
            let (block, megabytes, time) = (block.to_string(), *bytes as f64 / 1e6, readable_time(*time));
            report.line(format_args!("{block:<7} {block_count:>12} {fill:>6.2} {megabytes:>10.2} {time:>10}  {mark}"));
        }
    }
    let describe = |Estimate { block, block_count, fill, bytes, time, .. }: &Estimate| {
        let seconds = time.as_secs_f64();
        json!({"block": block.to_string(), "blocks": block_count, "fill": fill, "bytes": bytes, "seconds": seconds})
    };
    report.field("block_shapes", advice.estimates().iter().map(describe).collect::<Value>());
    report.field("best", best.block.to_string());
}
