//! `warploom devices`: what was found, why something is unusable, and whether it computes rightly.

use anyhow::Result;
use serde_json::{Value, json};
use warploom::{Device, DriverError, Error, Properties};

use crate::check;
use crate::report::{Report, readable_time};

#[derive(clap::Args)]
pub struct Arguments {
    /// Run every launch pattern on each usable device, and compare the results with serial code on the CPU
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments, only: Option<&str>) -> Result<Report> {
    let (findings, default) = match only {
        Some(name) => {
            let device: Device = name.parse()?;
            (vec![(device.to_string(), device.properties().cloned(), Ok(device.clone()))], Ok(device))
        }
        None => {
            let findings = Device::survey().into_iter().map(|found| (found.name, found.properties, found.device));
            (findings.collect(), Device::best())
        }
    };
    let (mut report, mut entries) = (Report::default(), Vec::new());
    for (name, properties, device) in &findings {
        let mut entry = describe(name, properties.as_ref(), device, &mut report);
        if let (true, Ok(device)) = (arguments.check, device) {
            entry["checks"] = run_checks(device, &mut report);
        }
        entries.push(entry);
    }
    match &default {
        Ok(device) => report.fact("default", device),
        Err(error) => report.fact("default", format_args!("none: {error}")),
    }
    report.field("devices", entries);
    report.field("default", default.ok().map(|device| device.to_string()));
    Ok(report)
}

fn describe(name: &str, properties: Option<&Properties>, device: &Result<Device, Error>, report: &mut Report) -> Value {
    let status = match device {
        Ok(_) => "usable",
        Err(Error::Driver(DriverError::Absent { .. })) => "absent",
        Err(_) => "unusable",
    };
    let mut entry = json!({"name": name, "status": status});
    let mut remarks = Vec::new();
    if let Some(Properties { name, architecture, memory_bytes, limits, .. }) = properties {
        let (gibibytes, units, width) =
            (*memory_bytes as f64 / f64::from(1 << 30), limits.multiprocessors, limits.wave_width);
        remarks.push(format!("{name}, {architecture}, {gibibytes:.1} GiB, {units} multiprocessors, waves of {width}"));
        entry["model"] = name.as_str().into();
        entry["architecture"] = architecture.as_str().into();
        entry["memory_bytes"] = (*memory_bytes).into();
        entry["multiprocessors"] = units.into();
        entry["wave_width"] = width.into();
    }
    match device {
        Ok(device) if device.is_cpu() => {
            remarks.push(device.name());
            entry["model"] = device.name().into();
        }
        Ok(_) => {}
        Err(error) => {
            remarks.push(error.to_string());
            entry["reason"] = error.to_string().into();
        }
    }
    report.fact(name, remarks.join("; "));
    entry
}

fn run_checks(device: &Device, report: &mut Report) -> Value {
    let mut entries = Vec::new();
    for (name, time, result) in check::run_all(device) {
        let failure = result.err().map(|error| format!("{error:#}"));
        let verdict = failure.as_ref().map_or("ok".into(), |cause| format!("FAILED: {cause}"));
        report.line(format_args!("  {name:<26} {:>9}  {verdict}", readable_time(time)));
        if failure.is_some() {
            report.fail(format!("{device} failed the check `{name}`"));
        }
        entries
            .push(json!({"name": name, "passed": failure.is_none(), "seconds": time.as_secs_f64(), "error": failure}));
    }
    entries.into()
}
