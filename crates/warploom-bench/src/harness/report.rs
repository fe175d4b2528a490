//! Prints rows as a table or as lines of JSON, and each group's geometric means.

use std::io::Write;

use serde_json::{Value, json};
use warploom::Device;

use super::case::{Peer, Row};

pub(super) struct Report {
    device: Device,
    json: bool,
    /// The speed of a large copy in this run, counting bytes read and written.
    ceiling_gbs: f64,
    pub group: &'static str,
}

impl Report {
    pub fn new(device: &Device, ceiling_gbs: f64, json: bool) -> Self {
        let report = Self { device: device.clone(), json, ceiling_gbs, group: "" };
        report.remark(&format!("{device} ({}); ceiling: a copy at {ceiling_gbs:.0} GB/s", device.name()));
        report
    }

    pub fn row(&self, row: &Row, is_first: bool) {
        if self.json {
            return print(&self.object(row).to_string());
        }
        if is_first {
            let columns = format!("{:>10} {:>10} {:>7} {:>7}", "us", "least", "GB/s", "ceiling");
            print(&format!("\n{:<40} {columns}  peers: us, and how many times as long", self.group));
        }
        print(self.line(row).trim_end());
    }

    pub fn close_group(&self, rows: &[Row]) {
        let rows: Vec<_> = rows.iter().filter(|row| row.in_means).collect();
        let mut ratios: Vec<(String, Vec<f64>)> = Vec::new();
        for (row, peer) in rows.iter().flat_map(|row| row.peers.iter().map(move |peer| (row, peer))) {
            let (label, ratio) = (label(peer), peer.time.median / row.time.median);
            match ratios.iter_mut().find(|known| known.0 == label) {
                Some(known) => known.1.push(ratio),
                None => ratios.push((label, vec![ratio])),
            }
        }
        let shares = rows.iter().filter(|row| row.bytes > 0).map(|row| speed(row) / self.ceiling_gbs).collect();
        ratios.push(("the ceiling".into(), shares));
        for (label, ratios) in ratios.iter().filter(|(_, ratios)| ratios.len() > 1) {
            let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            let (least, count) = (ratios.iter().copied().fold(f64::INFINITY, f64::min), ratios.len());
            self.remark(&format!("{}: mean {mean:.2}x, least {least:.2}x {label} over {count} cases", self.group));
        }
    }

    /// Text that must not come between lines of JSON.
    fn remark(&self, text: &str) {
        if self.json { eprintln!("{text}") } else { print(text) }
    }

    fn object(&self, row: &Row) -> Value {
        let (first, others) = (row.peers.first(), row.peers.iter().skip(1));
        let other = |peer: &Peer| json!({"peer": peer.name, "peer_us": peer.time.median, "peer_stated": peer.stated});
        let mut object = json!({
            "group": self.group,
            "case": row.name,
            "device": self.device.to_string(),
            "us": row.time.median,
            "least_us": row.time.least,
            "bytes": row.bytes,
            "ceiling_gbs": self.ceiling_gbs,
            "peer": first.map(|peer| &peer.name),
            "peer_us": first.map(|peer| peer.time.median),
            "peer_least_us": first.map(|peer| peer.time.least),
            "peer_stated": first.map(|peer| peer.stated),
            "others": others.map(other).collect::<Vec<_>>(),
            "in_means": row.in_means,
        });
        for (name, value) in &row.notes {
            object[name] = value.clone();
        }
        object
    }

    fn line(&self, row: &Row) -> String {
        let speeds = match row.bytes {
            0 => String::new(),
            _ => format!("{:>7.0} {:>6.1}%", speed(row), 100.0 * speed(row) / self.ceiling_gbs),
        };
        let ratio = |peer: &Peer| peer.time.median / row.time.median;
        let peers =
            row.peers.iter().map(|peer| format!("{} {} {:.2}x", label(peer), figure(peer.time.median), ratio(peer)));
        let remarks: Vec<_> = peers.chain(row.notes.iter().map(|(name, value)| format!("{name} {value}"))).collect();
        let (median, least) = (figure(row.time.median), figure(row.time.least));
        format!("{:<40} {median:>10} {least:>10} {speeds:<15}  {}", row.name, remarks.join("; "))
    }
}

fn label(peer: &Peer) -> String {
    if peer.stated { format!("{} (stated)", peer.name) } else { peer.name.clone() }
}

fn speed(row: &Row) -> f64 {
    row.bytes as f64 / row.time.median / 1e3
}

/// At least three digits.
fn figure(microseconds: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&step| microseconds < step).count();
    format!("{microseconds:.decimals$}")
}

/// Once nobody reads the output, as under `head`, there is no reason to go on.
fn print(line: &str) {
    if writeln!(std::io::stdout(), "{line}").is_err() {
        std::process::exit(1);
    }
}
