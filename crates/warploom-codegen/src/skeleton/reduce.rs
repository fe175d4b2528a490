//! The skeleton that folds a kernel's results into one value, in a single launch.

use super::writer::Writer;
use super::{Generated, Kernel, reducer};
use crate::{Program, Scalar, Type};

/// How blocks combine their totals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    /// The last block folds the stored totals of all, in order.
    Ordered,
    /// Each joins its own to a shared word, by compare-and-swap. Only a plain number of 4 or 8 bytes can be.
    Atomic,
    /// The same where joining is addition, which the hardware does.
    AtomicSum,
}

/// Where the result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// To a slot of pinned memory, with a ticket.
    Host,
    /// To its own place in device memory, unless the stream has a fault.
    Device,
}

/// A reducer's functions, and how they are used.
#[derive(Clone, Copy, Debug)]
pub struct Reduction<'a> {
    /// `() -> Accumulator`.
    pub identity: &'a Program,
    /// `(value, position) -> Accumulator`.
    pub lift: &'a Program,
    /// `(Accumulator, Accumulator) -> Accumulator`.
    pub join: &'a Program,
    /// `(Accumulator) -> Output`.
    pub finish: &'a Program,
    /// How blocks combine.
    pub merging: Merging,
    /// Where the result goes.
    pub destination: Destination,
}

/// Writes it. Its fields are three 64-bit words: the address of room for each block's accumulator (rounded up to 4
/// bytes), the result's address, and the ticket.
pub fn reduce(kernel: &Kernel<'_>, reduction: &Reduction<'_>) -> Generated {
    let Reduction { identity, lift, join, finish, merging, destination } = *reduction;
    let mut writer = Writer::new(kernel, "u32* partials;\n    void* result;\n    u64 ticket;");
    let reducer = reducer::declare(&mut writer, kernel, [identity, lift, join, finish]);

    let atomic =
        merging != Merging::Ordered && matches!(identity.result, Type::Scalar(scalar) if Scalar::size(scalar) >= 4);
    let pattern = format!(
        "{reducer}constexpr bool ATOMIC = {atomic}, ADDS = {adds}, TO_HOST = {to_host};\n\n{}",
        include_str!("reduce.hpp"),
        adds = merging == Merging::AtomicSum,
        to_host = destination == Destination::Host,
    );
    writer.finish("_reduce", &pattern)
}
