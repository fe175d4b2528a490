//! Runs cases: picks them, gives them data, and gathers what they measure.

mod case;
mod ceiling;
mod check;
mod random;
mod report;
mod timing;

use std::cell::{Cell, RefCell};

use anyhow::{Result, ensure};
use warploom::prelude::*;

pub use case::Case;
pub use check::{check_all_close, check_close, check_sample};
pub use random::Random;
pub use timing::median;

use crate::Options;
use crate::groups::Group;
use case::Row;
use report::Report;

/// The card on which all stated figures were measured.
const STATED_CARD: &str = "H100 80GB HBM3";

/// One run on one device.
pub struct Bench {
    stream: Stream,
    filters: Vec<String>,
    seed: u64,
    rounds: u32,
    quick: bool,
    report: Report,
    /// Of the current group.
    rows: RefCell<Vec<Row>>,
    started: Cell<usize>,
    failed: Cell<usize>,
}

impl Bench {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let device = options.device.as_deref().map_or_else(Device::best, str::parse)?;
        let stream = device.stream()?;
        let quick = options.quick || device.to_string().starts_with("emulated");
        let ceiling = if options.no_ceiling { f64::NAN } else { ceiling::measure(&stream, quick)? };
        let report = Report::new(&device, ceiling, options.json);
        let (filters, seed, rounds) = (options.cases.clone(), options.seed, options.rounds);
        Ok(Self {
            stream,
            filters,
            seed,
            rounds,
            quick,
            report,
            rows: RefCell::default(),
            started: 0.into(),
            failed: 0.into(),
        })
    }

    pub(crate) fn run_group(&mut self, name: &'static str, group: Group) {
        self.report.group = name;
        if let Err(error) = group(self) {
            self.fail("its set-up", &error);
        }
        self.report.close_group(&self.rows.take());
    }

    pub(crate) fn verdict(&self) -> Result<()> {
        ensure!(self.failed.get() == 0, "{} of the cases failed", self.failed.get());
        ensure!(self.started.get() > 0 || self.filters.is_empty(), "no case's name contains any of {:?}", self.filters);
        Ok(())
    }

    /// Where all cases run.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    pub fn is_cpu(&self) -> bool {
        self.stream.device().is_cpu()
    }

    /// Whether the run only checks that everything works.
    pub fn is_quick(&self) -> bool {
        self.quick
    }

    /// The size that suits this run.
    pub fn size<T>(&self, gpu: T, cpu: T, quick: T) -> T {
        match (self.quick, self.is_cpu()) {
            (true, _) => quick,
            (false, true) => cpu,
            (false, false) => gpu,
        }
    }

    /// Whether a case of this name would run.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// Runs a case, unless it is filtered out, and prints its row. A failure is reported, and the run goes on.
    pub fn case(&self, name: impl AsRef<str>, mut body: impl FnMut(&mut Case<'_>) -> Result<()>) {
        let name = name.as_ref();
        if !self.wants(name) {
            return;
        }
        self.started.update(|count| count + 1);
        let mut round = || {
            let mut case = Case::new(self, name);
            let (outcome, settled) = (body(&mut case), self.stream.synchronize());
            outcome.and(settled.map_err(Into::into)).and_then(|()| case.finish())
        };
        match round().and_then(|first| (1..self.rounds).try_fold(first, |best, _| Ok(best.or_faster(&round()?)))) {
            Ok(row) => {
                self.report.row(&row, self.rows.borrow().is_empty());
                self.rows.borrow_mut().push(row);
            }
            Err(error) => self.fail(name, &error),
        }
    }

    /// Says that a case or a peer is left out.
    pub fn skip(&self, reason: impl AsRef<str>) {
        eprintln!("{}: skipped: {}", self.report.group, reason.as_ref());
    }

    fn fail(&self, what: &str, error: &anyhow::Error) {
        self.failed.update(|count| count + 1);
        eprintln!("{}: FAILED {what}: {error:#}", self.report.group);
    }

    fn has_stated_figures(&self) -> bool {
        !self.quick && self.stream.device().name().contains(STATED_CARD)
    }
}
