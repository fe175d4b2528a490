//! The vendor's level 1 for a device: cuBLAS, or OpenBLAS.

mod cublas;
mod openblas;

use std::ffi::c_int;
use std::time::Duration;

use warploom::Platform;
use warploom_blas::Float;

use crate::prelude::*;
use cublas::Cublas;
use openblas::OpenBlas;

/// OpenBLAS' threads spin for about this long after a call, and would slow whatever is timed next.
const SPINNING: Duration = Duration::from_millis(120);

#[derive(Clone, Copy, Debug)]
pub enum Routine {
    Scal,
    Axpy,
    Copy,
    Swap,
    Rot,
    Dot,
    Nrm2,
    Asum,
    Iamax,
}

/// One call's arguments. A routine of one vector ignores `y`.
#[derive(Clone, Copy)]
struct Operands<T: Float> {
    length: c_int,
    x: *mut T,
    y: *mut T,
    increment: c_int,
    alpha: T::Wide,
    rotation: [<T::Wide as Field>::Real; 2],
}

/// The cosine and sine that `rot` is timed with.
pub const ROTATION: [f64; 2] = [0.6, 0.8];

/// Makes the same call again, and gives its status.
type Call = Box<dyn FnMut() -> c_int>;

pub struct Vendor<'a> {
    stream: &'a Stream,
    cublas: Option<Cublas>,
    openblas: Option<OpenBlas>,
}

impl<'a> Vendor<'a> {
    /// Loads the library for the stream's device, if it is there.
    pub fn new(stream: &'a Stream) -> Result<Self> {
        let platform = stream.device().properties().map(|gpu| gpu.platform);
        let cublas = if platform == Some(Platform::Cuda) { Cublas::open(stream)? } else { None };
        let openblas = if platform.is_none() { OpenBlas::open()? } else { None };
        Ok(Self { stream, cublas, openblas })
    }

    /// Times a routine as the case's peer, if the library has it. Both vectors are alike in length and increment.
    pub fn time<T: Float>(
        &self,
        case: &mut Case<'_>,
        routine: Routine,
        alpha: T::Wide,
        [x, y]: [&mut ArrayViewMut<'_, T>; 2],
    ) -> Result<()> {
        // The peers count in 32 bits.
        let Ok(length) = x.len().try_into() else { return Ok(()) };
        let operands = Operands::<T> {
            length,
            increment: x.strides()[0].try_into()?,
            x: x.as_raw_mut(self.stream)?,
            y: y.as_raw_mut(self.stream)?,
            alpha,
            rotation: ROTATION.map(Real::from_f64),
        };
        // SAFETY: the operands are those of live vectors, which stay borrowed until the timing has waited for the calls.
        let (name, call) = unsafe {
            match (&self.cublas, &self.openblas) {
                (Some(cublas), _) => ("cuBLAS", Some(cublas.prepare(routine, operands)?)),
                (_, Some(openblas)) => ("OpenBLAS", openblas.prepare(routine, operands)?),
                _ => return Ok(()),
            }
        };
        let Some(mut call) = call else { return Ok(()) };
        case.peer(name, || match call() {
            0 => Ok(()),
            status => bail!("{routine:?} gave status {status}"),
        })?;
        if self.openblas.is_some() {
            std::thread::sleep(SPINNING);
        }
        Ok(())
    }
}

/// Binds the function `$symbol` of `$library` to its arguments. It must be in an `unsafe` block.
macro_rules! bound {
    ($library:expr, $symbol:expr, ($($argument:expr),*) -> $result:ty, $status:expr) => {{
        let function = $library.function::<unsafe extern "C" fn($($crate::peers::blas::inferred!($argument)),*) -> $result>($symbol)?;
        Box::new(move || $status(function($($argument),*))) as Call
    }};
}

macro_rules! inferred {
    ($argument:expr) => {
        _
    };
}

use {bound, inferred};
