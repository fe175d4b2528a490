//! BLAS level 1. These are the package's public functions, so their comments are Python's docstrings.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warploom::prelude::*;
use warploom::{Foreign, Result};
use warploom_blas::{self as blas, Float, asum as absolute_sum, dot as plain_dot, nrm2 as norm};

use crate::call::Access::{self, Read, Write};
use crate::call::Call;
use crate::dlpack::Tensor;
use crate::layout::Layout;
use crate::number::{Kind, coefficient, to_python, with_float, with_type};
use crate::operand::{Whole, WholeMut};

type Object<'py> = Bound<'py, PyAny>;

/// As `with_float`, with `$factor` as the type in which `$coefficient` multiplies. A real one stays real.
macro_rules! with_coefficient {
    ($tensor:expr, $coefficient:ident, $alias:ident, $factor:ident => $body:expr) => {{
        let $coefficient = coefficient(stringify!($coefficient), &$coefficient)?;
        $tensor.kind.admit(stringify!($coefficient), $coefficient)?;
        with_float!($tensor, $alias => if !<$alias as Field>::IS_COMPLEX || $coefficient.im == 0.0 {
            type $factor = <<$alias as Field>::Wide as Field>::Real;
            $body
        } else {
            type $factor = <$alias as Field>::Wide;
            $body
        })
    }};
}

fn single<'py>(x: &Object<'py>, access: Access) -> PyResult<(Call<'py>, Tensor)> {
    let (call, [mut x]) = Call::open([("x", x, access)])?;
    Layout::align([&mut x.layout]);
    Layout::merge([&mut x.layout]);
    Ok((call.over(x.layout.len()), x))
}

fn pair<'py>(x: &Object<'py>, y: &Object<'py>, accesses: [Access; 2]) -> PyResult<(Call<'py>, Tensor, Tensor)> {
    let (call, [mut x, mut y]) = Call::open([("x", x, accesses[0]), ("y", y, accesses[1])])?;
    y.check_like(&x)?;
    Layout::align([&mut x.layout, &mut y.layout]);
    Layout::merge([&mut x.layout, &mut y.layout]);
    Ok((call.over(x.layout.len()), x, y))
}

fn update<T: Number>(
    call: &Call,
    [x, y]: [&Tensor; 2],
    work: impl FnOnce(Whole<T>, WholeMut<T>, &Stream) -> Result<()> + Send,
) -> PyResult<()> {
    call.run(|stream| {
        let (memory, overlap) = (Foreign::new(stream), x.layout.may_overlap(&y.layout));
        let (x, y) = (x.whole::<T>(&memory)?, y.whole_mut(&memory)?);
        let copy = overlap.then(|| x.to_array(stream)).transpose()?;
        work(copy.as_ref().map_or(x, Array::view), y, stream)
    })
}

fn update_both<T: Number>(
    call: &Call,
    [x, y]: [&Tensor; 2],
    work: impl FnOnce(WholeMut<T>, WholeMut<T>, &Stream) -> Result<()> + Send,
) -> PyResult<()> {
    call.run(|stream| {
        let (memory, overlap) = (Foreign::new(stream), x.layout.may_overlap(&y.layout));
        let (x, mut y) = (x.whole_mut::<T>(&memory)?, y.whole_mut::<T>(&memory)?);
        let mut copy = overlap.then(|| y.to_array(stream)).transpose()?;
        work(x, copy.as_mut().map_or(y.view_mut(), Array::view_mut), stream)?;
        copy.map_or(Ok(()), |copy| y.copy_from(&copy, stream))
    })
}

/// Multiplies `x` by `alpha` in place, and returns `x`.
#[pyfunction]
pub fn scal<'py>(alpha: Object<'py>, x: Object<'py>) -> PyResult<Object<'py>> {
    let (call, tensor) = single(&x, Write)?;
    with_coefficient!(tensor, alpha, T, A => call.run(|stream| {
        blas::scal::<T, A>(alpha.convert::<A>(), tensor.whole_mut::<T>(&Foreign::new(stream))?, stream)
    }))?;
    Ok(x)
}

/// Adds `alpha * x` to `y` in place, and returns `y`.
#[pyfunction]
pub fn axpy<'py>(alpha: Object<'py>, x: Object<'py>, y: Object<'py>) -> PyResult<Object<'py>> {
    let (call, from, to) = pair(&x, &y, [Read, Write])?;
    with_coefficient!(to, alpha, T, A => {
        update::<T>(&call, [&from, &to], |x, y, stream| blas::axpy::<T, A>(alpha.convert::<A>(), x, y, stream))
    })?;
    Ok(y)
}

/// Copies `x` into `y`, and returns `y`.
#[pyfunction]
pub fn copy<'py>(x: Object<'py>, y: Object<'py>) -> PyResult<Object<'py>> {
    let (call, from, to) = pair(&x, &y, [Read, Write])?;
    with_float!(to, T => update::<T>(&call, [&from, &to], |x, y, stream| blas::copy::<T>(x, y, stream)))?;
    Ok(y)
}

/// Exchanges the contents of `x` and `y`, and returns both.
#[pyfunction]
pub fn swap<'py>(x: Object<'py>, y: Object<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
    let (call, first, second) = pair(&x, &y, [Write; 2])?;
    with_float!(first, T => update_both::<T>(&call, [&first, &second], |x, y, stream| blas::swap::<T>(x, y, stream)))?;
    Ok((x, y))
}

/// Sets `x, y = c * x + s * y, c * y - conj(s) * x` in place, and returns both.
#[pyfunction]
pub fn rot<'py>(
    x: Object<'py>,
    y: Object<'py>,
    c: Object<'py>,
    s: Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let (call, first, second) = pair(&x, &y, [Write; 2])?;
    let c = coefficient("c", &c)?;
    Kind::F64.admit("c", c)?;
    with_coefficient!(first, s, T, A => {
        let (c, s) = (c.convert::<<A as Field>::Real>(), s.convert::<A>());
        update_both::<T>(&call, [&first, &second], |x, y, stream| blas::rot::<T, A>(x, y, c, s, stream))
    })?;
    Ok((x, y))
}

/// Applies the modified rotation `param = (flag, h11, h21, h12, h22)` to real `x` and `y` in place, and returns both.
#[pyfunction]
pub fn rotm<'py>(x: Object<'py>, y: Object<'py>, param: [f64; 5]) -> PyResult<(Object<'py>, Object<'py>)> {
    if ![-2.0, -1.0, 0.0, 1.0].contains(&param[0]) {
        return Err(PyValueError::new_err(format!("the flag in `param` is {}, but must be -2, -1, 0 or 1", param[0])));
    }
    let (call, first, second) = pair(&x, &y, [Write; 2])?;
    with_type!(first, T in [F32: f32, F64: f64] => {
        let param = param.map(|entry| entry.convert::<T>());
        update_both::<T>(&call, [&first, &second], |x, y, stream| blas::rotm::<T>(x, y, param, stream))
    })?;
    Ok((x, y))
}

/// Returns `(c, s)` of the rotation that takes `(a, b)` to `(r, 0)`.
#[pyfunction]
pub fn rotg(py: Python, a: c64, b: c64) -> PyResult<(f64, Py<PyAny>)> {
    if a.im == 0.0 && b.im == 0.0 {
        let rotation = blas::rotg(a.re, b.re);
        return Ok((rotation.c, to_python(py, rotation.s)?));
    }
    let rotation = blas::rotg(a, b);
    Ok((rotation.c, to_python(py, rotation.s)?))
}

/// Returns `(d1, d2, x1, param)` after the modified rotation that zeroes the second of `(√d1 x1, √d2 y1)`.
#[pyfunction]
pub fn rotmg(d1: f64, d2: f64, x1: f64, y1: f64) -> (f64, f64, f64, [f64; 5]) {
    let rotation = blas::rotmg(d1, d2, x1, y1);
    (rotation.d1, rotation.d2, rotation.x1, rotation.param)
}

/// Real data needs no second kernel.
fn conjugated_dot<T: Float>(x: Whole<T>, y: Whole<T>, stream: &Stream) -> Result<T> {
    if T::IS_COMPLEX { blas::dotc(x, y, stream) } else { blas::dot(x, y, stream) }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident($($vector:ident),+) = $function:ident of $open:expr;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        pub fn $name<'py>($($vector: Object<'py>),+) -> PyResult<Py<PyAny>> {
            let (call, $($vector),+) = $open?;
            let first = [$(&$vector),+][0];
            with_float!(first, T => {
                to_python(call.py, call.run(|stream| {
                    let memory = Foreign::new(stream);
                    $function::<T>($($vector.whole::<T>(&memory)?,)+ stream)
                })?)
            })
        }
    )*};
}

reductions! {
    /// Returns the sum of `x * y`.
    dot(x, y) = plain_dot of pair(&x, &y, [Read; 2]);
    /// Returns the sum of `conj(x) * y`.
    dotc(x, y) = conjugated_dot of pair(&x, &y, [Read; 2]);
    /// Returns the Euclidean norm, which overflows or underflows only if the result does.
    nrm2(x) = norm of single(&x, Read);
    /// Returns the sum of `abs(x.real) + abs(x.imag)`.
    asum(x) = absolute_sum of single(&x, Read);
}

macro_rules! searches {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        pub fn $name(x: Object) -> PyResult<usize> {
            let (call, [mut x]) = Call::open([("x", &x, Read)])?;
            Layout::merge([&mut x.layout]);
            let call = call.over(x.layout.len());
            let found = with_float!(x, T => call.run(|stream| blas::$name(&x.input::<T>(None, stream)?, stream)))?;
            found.ok_or_else(|| PyValueError::new_err("`x` is empty"))
        }
    )*};
}

searches! {
    /// Returns the flat index of the first NaN, or else of the first greatest `abs(x.real) + abs(x.imag)`.
    iamax;
    /// Returns the flat index of the first NaN, or else of the first least `abs(x.real) + abs(x.imag)`.
    iamin;
}
