//! The `_ex` routines, whose types are chosen at run time, in rocBLAS' argument order.

use std::ffi::c_void;

use warploom::{bf16, c32, c64, f16};

use self::Datatype::{Bf16, C32, C64, F16, F32, F64};
use super::{Extent, Input, Output, reductions, updates};
use crate::handle::Handle;
use crate::status::{Result, fail};

/// A type of number.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datatype {
    /// IEEE half precision.
    F16 = 150,
    /// float.
    F32 = 151,
    /// double.
    F64 = 152,
    /// Complex float.
    C32 = 154,
    /// Complex double.
    C64 = 155,
    /// bfloat16.
    Bf16 = 168,
}

/// Calls the instance of `$function` for the mix of types.
macro_rules! dispatch {
    ($types:expr => $module:ident::$function:ident $arguments:tt; $($mix:pat => <$($ty:ty),+>,)+) => {
        match $types {
            // SAFETY: the crate's contract.
            $($mix => unsafe { $module::$function::<$($ty),+> $arguments },)+
            other => fail!(NotImplemented, "there is no routine for the types {other:?}"),
        }
    };
}

fn common(x_type: Datatype, y_type: Datatype) -> Result<Datatype> {
    if x_type != y_type {
        fail!(NotImplemented, "`x_type` is {x_type:?}, but `y_type` is {y_type:?}");
    }
    Ok(x_type)
}

/// scal for any type. 16-bit data is computed in float and rounded once, and `alpha` may be a float.
#[cfg_attr(false, export)]
pub unsafe fn scal_ex(
    handle: &Handle,
    extent: Extent,
    alpha: *const c_void,
    alpha_type: Datatype,
    x: Output<c_void>,
    x_type: Datatype,
    execution_type: Datatype,
) -> Result {
    dispatch! {
        (alpha_type, x_type, execution_type) => updates::scal(handle, extent, alpha.cast(), x.cast());
        (F16, F16, F16 | F32) => <f16, f16>,
        (F32, F16, F32) => <f16, f32>,
        (Bf16, Bf16, F32) => <bf16, bf16>,
        (F32, Bf16, F32) => <bf16, f32>,
        (F32, F32, F32) => <f32, f32>,
        (F64, F64, F64) => <f64, f64>,
        (C32, C32, C32) => <c32, c32>,
        (C64, C64, C64) => <c64, c64>,
        (F32, C32, C32) => <c32, f32>,
        (F64, C64, C64) => <c64, f64>,
    }
}

/// axpy for any type. 16-bit data is computed in float and rounded once, and `alpha` may be a float.
#[cfg_attr(false, export)]
pub unsafe fn axpy_ex(
    handle: &Handle,
    extent: Extent,
    alpha: *const c_void,
    alpha_type: Datatype,
    x: Input<c_void>,
    x_type: Datatype,
    y: Output<c_void>,
    y_type: Datatype,
    execution_type: Datatype,
) -> Result {
    dispatch! {
        (alpha_type, common(x_type, y_type)?, execution_type)
            => updates::axpy(handle, extent, alpha.cast(), x.cast(), y.cast());
        (F16, F16, F16 | F32) => <f16, f16>,
        (F32, F16, F32) => <f16, f32>,
        (Bf16, Bf16, F32) => <bf16, bf16>,
        (F32, Bf16, F32) => <bf16, f32>,
        (F32, F32, F32) => <f32, f32>,
        (F64, F64, F64) => <f64, f64>,
        (C32, C32, C32) => <c32, c32>,
        (C64, C64, C64) => <c64, c64>,
    }
}

/// rot for any type. `c` is real.
#[cfg_attr(false, export)]
pub unsafe fn rot_ex(
    handle: &Handle,
    extent: Extent,
    x: Output<c_void>,
    x_type: Datatype,
    y: Output<c_void>,
    y_type: Datatype,
    c: *const c_void,
    s: *const c_void,
    cs_type: Datatype,
    execution_type: Datatype,
) -> Result {
    dispatch! {
        (common(x_type, y_type)?, cs_type, execution_type)
            => updates::rot(handle, extent, x.cast(), y.cast(), c.cast(), s.cast());
        (F16, F16, F32) => <f16, f16>,
        (Bf16, Bf16, F32) => <bf16, bf16>,
        (F32, F32, F32) => <f32, f32>,
        (F64, F64, F64) => <f64, f64>,
        (C32, C32, C32) => <c32, c32>,
        (C64, C64, C64) => <c64, c64>,
        (C32, F32, C32) => <c32, f32>,
        (C64, F64, C64) => <c64, f64>,
    }
}

/// dot for any type, without conjugation. Float data may be summed in double.
#[cfg_attr(false, export)]
pub unsafe fn dot_ex(
    handle: &Handle,
    extent: Extent,
    x: Input<c_void>,
    x_type: Datatype,
    y: Input<c_void>,
    y_type: Datatype,
    result: *mut c_void,
    result_type: Datatype,
    execution_type: Datatype,
) -> Result {
    let types = (common(x_type, y_type)?, result_type, execution_type);
    if types == (F32, F64, F64) {
        // SAFETY: the crate's contract.
        return unsafe { reductions::dot_wide(handle, extent, x.cast(), y.cast(), result.cast()) };
    }
    dispatch! {
        types => reductions::dot(handle, extent, x.cast(), y.cast(), result.cast());
        (F16, F16, F16 | F32) => <f16>,
        (Bf16, Bf16, F32) => <bf16>,
        (F32, F32, F32) => <f32>,
        (F64, F64, F64) => <f64>,
        (C32, C32, C32) => <c32>,
        (C64, C64, C64) => <c64>,
    }
}

/// As dot_ex, with x conjugated.
#[cfg_attr(false, export)]
pub unsafe fn dotc_ex(
    handle: &Handle,
    extent: Extent,
    x: Input<c_void>,
    x_type: Datatype,
    y: Input<c_void>,
    y_type: Datatype,
    result: *mut c_void,
    result_type: Datatype,
    execution_type: Datatype,
) -> Result {
    if !matches!(x_type, C32 | C64) {
        // SAFETY: the crate's contract.
        return unsafe { dot_ex(handle, extent, x, x_type, y, y_type, result, result_type, execution_type) };
    }
    dispatch! {
        (common(x_type, y_type)?, result_type, execution_type)
            => reductions::dotc(handle, extent, x.cast(), y.cast(), result.cast());
        (C32, C32, C32) => <c32>,
        (C64, C64, C64) => <c64>,
    }
}

/// nrm2 for any type.
#[cfg_attr(false, export)]
pub unsafe fn nrm2_ex(
    handle: &Handle,
    extent: Extent,
    x: Input<c_void>,
    x_type: Datatype,
    result: *mut c_void,
    result_type: Datatype,
    execution_type: Datatype,
) -> Result {
    dispatch! {
        (x_type, result_type, execution_type) => reductions::nrm2(handle, extent, x.cast(), result.cast());
        (F16, F16, F32) => <f16>,
        (Bf16, Bf16, F32) => <bf16>,
        (F32, F32, F32) => <f32>,
        (F64, F64, F64) => <f64>,
        (C32, F32, F32) => <c32>,
        (C64, F64, F64) => <c64>,
    }
}
