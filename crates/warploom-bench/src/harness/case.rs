//! What one case measures.

use anyhow::{Context, Error, Result};
use serde_json::Value;

use super::Bench;
use super::timing::{self, Clock, Time};

/// Another implementation's time for a case.
pub(super) struct Peer {
    pub name: String,
    pub time: Time,
    /// Whether it is a published figure, and not of this run.
    pub stated: bool,
}

/// A finished case.
pub(super) struct Row {
    pub name: String,
    pub time: Time,
    pub bytes: usize,
    pub peers: Vec<Peer>,
    pub notes: Vec<(String, Value)>,
    pub in_means: bool,
}

impl Row {
    /// Takes each time from whichever of two runs of a case had the better median.
    pub fn or_faster(mut self, other: &Self) -> Self {
        let peers = self.peers.iter_mut().zip(&other.peers).map(|(own, other)| (&mut own.time, other.time));
        for (own, other) in peers.chain([(&mut self.time, other.time)]) {
            *own = if other.median < own.median { other } else { *own };
        }
        self
    }
}

/// A case that is running. It checks its result, and then times itself and its peers.
pub struct Case<'a> {
    bench: &'a Bench,
    name: &'a str,
    time: Option<Time>,
    bytes: usize,
    peers: Vec<Peer>,
    notes: Vec<(String, Value)>,
    in_means: bool,
}

impl<'a> Case<'a> {
    pub(super) fn new(bench: &'a Bench, name: &'a str) -> Self {
        Self { bench, name, time: None, bytes: 0, peers: Vec::new(), notes: Vec::new(), in_means: true }
    }

    pub(super) fn finish(self) -> Result<Row> {
        let Self { name, time, bytes, peers, notes, in_means, .. } = self;
        Ok(Row { name: name.into(), time: time.context("it timed nothing")?, bytes, peers, notes, in_means })
    }

    /// Sets the least that the job must read and write.
    pub fn bytes(&mut self, bytes: usize) {
        self.bytes = bytes;
    }

    /// Times Warploom by the device's clock.
    pub fn time<T, E: Into<Error>>(&mut self, work: impl FnMut() -> Result<T, E>) -> Result<()> {
        self.time = Some(self.measure(Clock::Device, work)?);
        Ok(())
    }

    /// As [`time`](Self::time), for work that is itself a number of calls.
    pub fn time_calls<T, E: Into<Error>>(&mut self, calls: usize, work: impl FnMut() -> Result<T, E>) -> Result<()> {
        let Time { median, least } = self.measure(Clock::Device, work)?;
        self.time = Some(Time { median: median / calls as f64, least: least / calls as f64 });
        Ok(())
    }

    /// Times Warploom by the host's clock, up to when the device has finished.
    pub fn time_on_host<T, E: Into<Error>>(&mut self, work: impl FnMut() -> Result<T, E>) -> Result<()> {
        self.time = Some(self.measure(Clock::Host, work)?);
        Ok(())
    }

    /// Gives Warploom's time, which the case has measured in its own way.
    pub fn own_us(&mut self, microseconds: f64) {
        self.time = Some(Time::single(microseconds));
    }

    /// Times a peer that works on the run's stream. The first peer is the one that targets refer to.
    pub fn peer<T, E: Into<Error>>(&mut self, name: &str, work: impl FnMut() -> Result<T, E>) -> Result<()> {
        self.time_peer(name, Clock::Device, work)
    }

    /// Times a peer by the host's clock.
    pub fn peer_on_host<T, E: Into<Error>>(&mut self, name: &str, work: impl FnMut() -> Result<T, E>) -> Result<()> {
        self.time_peer(name, Clock::Host, work)
    }

    /// Gives a peer's time, which the case has measured in its own way.
    pub fn peer_us(&mut self, name: &str, microseconds: f64) {
        self.peers.push(Peer { name: name.into(), time: Time::single(microseconds), stated: false });
    }

    /// Gives a peer's published time. It is used only on the card that it was measured on.
    pub fn stated_us(&mut self, name: &str, microseconds: f64) {
        if self.bench.has_stated_figures() {
            self.peers.push(Peer { name: name.into(), time: Time::single(microseconds), stated: true });
        }
    }

    /// As [`stated_us`](Self::stated_us), from a speed. The case's bytes must have been set.
    pub fn stated_gbs(&mut self, name: &str, gigabytes_per_second: f64) {
        assert!(self.bytes > 0, "a speed gives a time only once the bytes are set");
        self.stated_us(name, self.bytes as f64 / gigabytes_per_second / 1e3);
    }

    /// Adds a field to the row.
    pub fn note(&mut self, name: &str, value: impl Into<Value>) {
        self.notes.push((name.into(), value.into()));
    }

    /// Keeps the row out of its group's means.
    pub fn exclude_from_means(&mut self) {
        self.in_means = false;
    }

    fn time_peer<T, E: Into<Error>>(
        &mut self,
        name: &str,
        clock: Clock,
        work: impl FnMut() -> Result<T, E>,
    ) -> Result<()> {
        let time = self.measure(clock, work).with_context(|| format!("in {name}"))?;
        self.peers.push(Peer { name: name.into(), time, stated: false });
        Ok(())
    }

    fn measure<T, E: Into<Error>>(&self, clock: Clock, work: impl FnMut() -> Result<T, E>) -> Result<Time> {
        timing::measure(&self.bench.stream, clock, self.bench.quick, work)
    }
}
