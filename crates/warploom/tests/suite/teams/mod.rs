//! Teams: their safe phases, the unsafe layer under those, and what goes wrong.

mod faults;
mod phases;
mod threads;
