//! Group `c`: the installed C library, loaded at run time, on the arrays and the stream that Rust uses.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use super::operands::{BATCH_STRIDE, Operands, TOLERANCE};
use super::{Call, Interface, compare, matrix_orders, time, vector_lengths};
use crate::peers::Library;
use crate::prelude::*;

const LEVEL1: &[&str] = &["scal", "axpy", "copy", "swap", "rot", "dot", "nrm2", "iamax", "batched scal", "batched dot"];
/// What `N_Vector`'s inline functions call.
const VECTOR: &[&str] = &["linear sum", "weighted square sum", "linear combination"];
const SPARSE: &[&str] = &["count and fill", "refresh", "product", "check and product", "solve"];

type Object = *mut c_void;

#[derive(Clone, Copy)]
struct C {
    library: Library,
    handle: Object,
    descr: Object,
}

/// Looks up `warploom_$name`, and gives a closure that calls it. Each argument has the type that the header gives it.
macro_rules! bind {
    ($c:ident.$name:ident($($argument:expr),*)) => {{
        let name = concat!("warploom_", stringify!($name));
        // SAFETY: the arguments have the header's types.
        let function = unsafe { $c.library.function::<unsafe extern "C" fn($(bind!(@inferred $argument)),*) -> i32>(name) }?;
        // SAFETY: the operands are as long as the sizes say, and outlive the closure.
        move || $c.check(unsafe { function($($argument),*) })
    }};
    (@inferred $argument:expr) => { _ };
}

/// A place on the host that lasts as long as the program.
fn place<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

fn giving<'a, T: Element>(result: *mut T, number: fn(T) -> f64, call: impl Fn() -> Result<()> + 'a) -> Call<'a> {
    // SAFETY: it is a `place`.
    Box::new(move || call().map(|()| number(unsafe { *result })))
}

fn plain<'a>(call: impl Fn() -> Result<()> + 'a) -> Call<'a> {
    Box::new(move || call().map(|()| 0.0))
}

/// Calls a function when it is dropped.
struct Finally<F: Fn() -> Result<()>>(F);

impl<'a, F: Fn() -> Result<()> + 'a> Finally<F> {
    /// A call that keeps this until it is dropped itself.
    fn after(self, call: impl Fn() -> Result<()> + 'a) -> Call<'a> {
        plain(move || {
            let _kept = &self;
            call()
        })
    }
}

impl<F: Fn() -> Result<()>> Drop for Finally<F> {
    fn drop(&mut self) {
        let _ = self.0();
    }
}

impl C {
    fn open(library: Library, stream: &Stream) -> Result<Self> {
        let (c, name) = (Self { library, handle: null_mut(), descr: null_mut() }, stream.device().to_string());
        let (handle, descr, name) = (place(c.handle), place(c.descr), CString::new(name)?);
        bind!(c.create_handle(handle, name.as_ptr()))()?;
        bind!(c.create_mat_descr(descr))()?;
        // SAFETY: both were just written.
        let c = unsafe { Self { library, handle: *handle, descr: *descr } };
        bind!(c.set_stream(c.handle, stream.as_raw()))().map(|()| c)
    }

    fn check(self, status: i32) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it takes nothing, and gives a C string.
        let message = unsafe {
            CStr::from_ptr(self.library.function::<extern "C" fn() -> *const c_char>("warploom_last_error")?())
        };
        bail!("{}", message.to_string_lossy())
    }

    fn call<'a>(self, job: &str, operands: &'a mut Operands) -> Result<Call<'a>> {
        let (c, h, stream, n) = (self, self.handle, &operands.stream, operands.x.len() as i64);
        let (x, y, w) = (operands.x.as_raw_mut(stream)?, operands.y.as_raw_mut(stream)?, operands.w.as_raw(stream)?);
        let ([minus, cos, sin, result], index) = ([-1.0, 0.6, 0.8, 0.0].map(place::<f64>), place(0_i64));
        let (unit, eight, stride, count) = (1_i64, 8_i64, BATCH_STRIDE as i64, n / BATCH_STRIDE as i64);
        let (halves, terms) = (place([0.5_f64; 5]), place([x.cast_const(), w, x, w, x]));
        bind!(c.set_pointer_mode(h, i32::from(job == "batched dot")))()?;
        Ok(match job {
            "scal" => plain(bind!(c.dscal(h, n, minus, x, unit))),
            "axpy" => plain(bind!(c.daxpy(h, n, minus, x, unit, y, unit))),
            "copy" => plain(bind!(c.dcopy(h, n, x, unit, y, unit))),
            "swap" => plain(bind!(c.dswap(h, n, x, unit, y, unit))),
            "rot" => plain(bind!(c.drot(h, n, x, unit, y, unit, cos, sin))),
            "dot" => giving(result, |sum| sum, bind!(c.ddot(h, n, x, unit, y, unit, result))),
            "nrm2" => giving(result, |norm| norm, bind!(c.dnrm2(h, n, x, unit, result))),
            "iamax" => giving(index, |index| (index - 1) as f64, bind!(c.idamax(h, n, x, unit, index))),
            "batched scal" => plain(bind!(c.dscal_strided_batched(h, eight, minus, x, unit, stride, count))),
            "batched dot" => plain(bind!(c.ddot_strided_batched(h, eight, x, unit, stride, w, unit, stride, count, y))),
            "linear sum" => plain(bind!(c.dvector_linear_sum(h, n, 2_f64, x, 0.5_f64, w, y))),
            "weighted square sum" => {
                giving(result, |sum| sum, bind!(c.dvector_weighted_square_sum(h, n, x, w, result)))
            }
            "linear combination" => plain(bind!(c.dvector_linear_combination(h, n, 5_i32, halves, terms, y))),
            _ => self.sparse_call(job, operands, x, y)?,
        })
    }

    fn sparse_call<'a>(self, job: &str, operands: &'a mut Operands, x: *mut f64, y: *mut f64) -> Result<Call<'a>> {
        let (c, h, d, stream) = (self, self.handle, self.descr, &operands.stream);
        let system = operands.system.as_mut().context("there is no matrix")?;
        let (pattern, val) = (system.a.pattern(), system.a.values().as_raw(stream)?);
        let (m, nnz) = (pattern.block_rows() as i32, pattern.block_count() as i32);
        let (ptr, ind) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
        let (ptr_c, ind_c) = (system.offsets.as_raw_mut(stream)?, system.columns.as_raw_mut(stream)?);
        let (val_c, count, [one, zero]) =
            (system.values.as_raw_mut(stream)?, place(0_i32), [1.0, 0.0].map(place::<f64>));
        let (row, none, side, nothing, [pattern, made]) =
            (0_i32, 111_i32, 2_i32, null_mut::<i32>(), [c.handle; 2].map(place));
        let check = bind!(c.create_pattern(h, pattern, m, m, nnz, d, ptr, ind, 1_i32, 1_i32));
        let forget = bind!(c.destroy_pattern(*pattern));
        Ok(match job {
            "count and fill" => {
                let first = bind!(c.csr2bsr_nnz(h, row, m, m, d, ptr, ind, side, d, ptr_c, count));
                let second = bind!(c.dcsr2bsr(h, row, m, m, d, val, ptr, ind, side, d, val_c, ptr_c, ind_c));
                giving(count, f64::from, move || first().and_then(|()| second()))
            }
            "refresh" => {
                let _pattern = check().map(|()| Finally(forget))?;
                bind!(c.create_plan(h, made, *pattern, d, side, side, count))()?;
                let (plan, refresh) =
                    (Finally(bind!(c.destroy_plan(*made))), bind!(c.drefresh(h, *made, row, val, val_c)));
                plan.after(refresh)
            }
            "product" => {
                let (kept, multiply) =
                    (check().map(|()| Finally(forget))?, bind!(c.dmultiply(h, row, one, *pattern, val, x, zero, y)));
                multiply()?;
                kept.after(multiply)
            }
            "check and product" => {
                plain(bind!(c.dgebsrmv(h, row, none, m, m, nnz, one, d, val, ptr, ind, 1_i32, 1_i32, x, zero, y)))
            }
            "solve" => {
                let (create, destroy) =
                    (bind!(c.dcreate_solver(h, made, row, *pattern, val)), bind!(c.destroy_solver(*made)));
                let clear = bind!(c.dvector_fill(h, i64::from(m), 0_f64, y));
                let solve = bind!(c.dsolve(h, *made, x, y, TOLERANCE, 1000_i32, nothing, nothing));
                plain(move || {
                    [&check as &dyn Fn() -> _, &create, &clear, &solve, &destroy, &forget]
                        .iter()
                        .try_for_each(|step| step())
                })
            }
            _ => bail!("there is no job `{job}`"),
        })
    }
}

impl Interface for C {
    fn digest(&mut self, job: &str, operands: &mut Operands) -> Result<f64> {
        operands.reset()?;
        let result = self.call(job, operands)?()?;
        operands.digest(result)
    }

    fn time(&mut self, job: &str, calls: usize, operands: &mut Operands) -> Result<f64> {
        let stream = operands.stream.clone();
        time(self.call(job, operands)?, calls, &stream)
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let Some(library) = Library::open("the C library", "WARPLOOM_LIBRARY", &["libwarploom.so.0"]) else {
        return Ok(());
    };
    let mut c = C::open(library, bench.stream())?;
    let mut run_all = |jobs: &[&str], mut operands: Operands| {
        for job in jobs {
            bench.case(format!("{job}, {}", operands.x.len()), |case| compare(bench, case, job, &mut operands, &mut c));
        }
    };
    for length in vector_lengths(bench) {
        run_all(&[LEVEL1, VECTOR].concat(), Operands::vectors(length, bench)?);
    }
    for order in matrix_orders(bench) {
        run_all(SPARSE, Operands::with_matrix(order, bench)?);
    }
    // It must not outlive the stream.
    bind!(c.destroy_handle(c.handle))()
}
