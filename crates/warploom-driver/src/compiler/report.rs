//! Reads a kernel's registers, spills and shared memory from its compiler's log.

use crate::Resources;

/// Reads what `--ptxas-options=-v` logs.
pub(super) fn from_ptxas(log: &str, symbol: &str) -> Option<Resources> {
    let section = log.split("Compiling entry function '").find(|section| section.starts_with(&format!("{symbol}'")))?;
    let (_, section) = section.split_once(&format!("Function properties for {symbol}"))?;
    let before = |unit: &str| section.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
    let local_bytes = before(" bytes stack frame").unwrap_or(0);
    Some(Resources {
        registers: before(" registers")?,
        // The log adds up the stores, and several can go to one place.
        spill_bytes: before(" bytes spill stores").unwrap_or(0).min(local_bytes),
        local_bytes,
        shared_bytes: before(" bytes smem").unwrap_or(0),
    })
}

/// Reads what `-Rpass-analysis=kernel-resource-usage` logs.
pub(super) fn from_llvm(log: &str, symbol: &str) -> Option<Resources> {
    let section = log.split("Function Name: ").find(|section| section.split_whitespace().next() == Some(symbol))?;
    let after = |label: &str| section.split_once(label)?.1.split_whitespace().next()?.parse::<u32>().ok();
    let local_bytes = after("ScratchSize [bytes/lane]:").unwrap_or(0);
    Some(Resources {
        registers: after(" VGPRs:")? + after(" AGPRs:").unwrap_or(0),
        // A spill to another kind of register is logged too, but takes no memory.
        spill_bytes: (4 * after("VGPRs Spill:").unwrap_or(0)).min(local_bytes),
        local_bytes,
        shared_bytes: after("LDS Size [bytes/block]:").unwrap_or(0),
    })
}
