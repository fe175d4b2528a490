//! One run of a subcommand: its stream, its timed stages, and the line that shows progress on a terminal.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use warploom::{Device, Error, Number, Stream};
use warploom_formats::{self as formats, Field, Matrix, Symmetry};
use warploom_solve::Stage;
use warploom_sparse::BlockMatrix;

use crate::report::{Report, readable_time};

/// Refuses what could never name a device. One that is only missing is bad input, not bad usage.
pub fn device_name(name: &str) -> Result<String, Error> {
    // Parsing would open the platform's first GPU, which may be another rank's.
    if matches!(name, "cuda" | "hip") {
        return Ok(name.into());
    }
    match name.parse::<Device>() {
        Err(error @ Error::Invalid(_)) => Err(error),
        _ => Ok(name.into()),
    }
}

/// The bytes of a matrix's arrays.
pub fn bytes_of<T: Number>(a: &BlockMatrix<T>) -> u64 {
    a.product_bytes() as u64
}

pub struct Session {
    pub stream: Stream,
    pub report: Report,
    pub stages: Vec<Stage>,
    /// Drawn on standard error, and only if that is a terminal.
    pub progress: ProgressBar,
}

impl Session {
    pub fn open(device: Option<&str>) -> Result<Self> {
        Self::on(device.map_or_else(Device::best, str::parse)?.stream()?)
    }

    pub fn on(stream: Stream) -> Result<Self> {
        let (device, mut report) = (stream.device(), Report::default());
        report.fact("device", format_args!("{device} ({})", device.name()));
        report.field("device", device.to_string());
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")?;
        let progress = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        if !progress.is_hidden() {
            progress.enable_steady_tick(Duration::from_millis(100));
        }
        Ok(Self { stream, report, stages: Vec::new(), progress })
    }

    /// Shows and times `work`, which gives its result and the bytes that it moved.
    pub fn stage<R>(&mut self, name: &str, work: impl FnOnce(&Stream) -> Result<(R, u64)>) -> Result<R> {
        self.progress.set_message(name.to_owned());
        // No stage repeats another's arrays, so keeping their memory would only raise the peak.
        Device::cpu().trim()?;
        Stage::measure(&mut self.stages, name, &self.stream, || work(&self.stream))
    }

    pub fn read(&mut self, path: &Path) -> Result<Matrix> {
        self.stage("read", |_| Ok((formats::read(path)?, file_size(path))))
    }

    /// Reads the subcommand's main input, and describes it.
    pub fn read_input(&mut self, path: &Path) -> Result<Matrix> {
        let matrix = self.read(path)?;
        self.describe_input(path, matrix.shape(), matrix.field(), matrix.symmetry());
        Ok(matrix)
    }

    pub fn describe_input(&mut self, path: &Path, [rows, columns]: [usize; 2], field: Field, symmetry: Symmetry) {
        self.report.fact("input", format_args!("{}: {rows} x {columns}, {field} {symmetry}", path.display()));
        self.report.field("input", path.to_string_lossy());
        self.report.field("shape", [rows, columns]);
    }

    /// Sorts the matrix of the file at `path` into rows, or keeps its blocks, and puts it on the device.
    pub fn upload<T: Number + formats::Value>(&mut self, matrix: Matrix, path: &Path) -> Result<BlockMatrix<T>> {
        self.stage("sort and upload", move |stream| {
            let name = || path.display().to_string();
            let rows = matrix.to_blocks().with_context(name)?;
            // Three copies at once would set the command's peak of memory.
            drop(matrix);
            let a = BlockMatrix::from_compressed(rows, stream).with_context(name)?;
            let bytes = bytes_of(&a);
            Ok((a, bytes))
        })
    }

    /// Writes the matrix that `download` fetches.
    pub fn write(&mut self, path: &Path, download: impl FnOnce(&Stream) -> Result<Matrix>) -> Result<()> {
        self.stage("write", |stream| Ok((formats::write(path, &download(stream)?)?, file_size(path))))?;
        self.report.fact("output", path.display());
        self.report.field("output", path.to_string_lossy());
        Ok(())
    }

    /// The report, with the table of stages at its end.
    pub fn finish(self) -> Report {
        let Self { mut report, stages, .. } = self;
        report.line(format_args!("\n{:<24} {:>10} {:>9}", "stage", "time", "GB/s"));
        for stage in &stages {
            let bandwidth = stage.gigabytes_per_second().map_or(String::new(), |bandwidth| format!("{bandwidth:.2}"));
            report.line(format_args!("{:<24} {:>10} {bandwidth:>9}", stage.name, readable_time(stage.time)));
        }
        let describe = |stage: &Stage| {
            let (seconds, bandwidth) = (stage.time.as_secs_f64(), stage.gigabytes_per_second());
            json!({"name": stage.name, "seconds": seconds, "gbs": bandwidth})
        };
        report.field("stages", stages.iter().map(describe).collect::<Value>());
        report
    }
}

/// Zero for a pipe.
pub fn file_size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}
