//! BLAS level 1. These are the package's public functions, so their comments are Python's docstrings.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warploom::Result;
use warploom::prelude::*;
use warploom_blas as blas;

use crate::call::Access::{self, Read, Write};
use crate::call::Call;
use crate::dlpack::Tensor;
use crate::layout::Layout;
use crate::number::{to_python, with_float, with_type};

type Object<'py> = Bound<'py, PyAny>;

/// As `with_float`, with `$factor` as the type in which `$coefficient` multiplies. A real one stays real.
macro_rules! with_coefficient {
    ($tensor:expr, $coefficient:ident, $alias:ident, $factor:ident => $body:expr) => {{
        $tensor.kind.admit(stringify!($coefficient), $coefficient)?;
        with_float!($tensor, $alias => if $coefficient.im == 0.0 {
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
    Ok((call, x))
}

fn pair<'py>(x: &Object<'py>, y: &Object<'py>, accesses: [Access; 2]) -> PyResult<(Call<'py>, Tensor, Tensor)> {
    let (call, [mut x, mut y]) = Call::open([("x", x, accesses[0]), ("y", y, accesses[1])])?;
    y.check_like(&x)?;
    Layout::align([&mut x.layout, &mut y.layout]);
    Ok((call, x, y))
}

fn update<T: Number>(
    call: &Call,
    [x, y]: [&Tensor; 2],
    work: impl FnOnce(&Array<T>, &mut Array<T>, &Stream) -> Result<()> + Send,
) -> PyResult<()> {
    call.run(|stream| {
        let (x, mut y) = (x.input(Some(y), stream)?, y.output(&[], stream)?);
        work(&x, &mut y.vector, stream)?;
        y.store(stream)
    })
}

fn update_both<T: Number>(
    call: &Call,
    [x, y]: [&Tensor; 2],
    work: impl FnOnce(&mut Array<T>, &mut Array<T>, &Stream) -> Result<()> + Send,
) -> PyResult<()> {
    call.run(|stream| {
        let (mut x, mut y) = (x.output(&[y], stream)?, y.output(&[x], stream)?);
        work(&mut x.vector, &mut y.vector, stream)?;
        x.store(stream)?;
        y.store(stream)
    })
}

/// Multiplies `x` by `alpha` in place, and returns `x`.
#[pyfunction]
pub fn scal<'py>(alpha: c64, x: Object<'py>) -> PyResult<Object<'py>> {
    let (call, tensor) = single(&x, Write)?;
    with_coefficient!(tensor, alpha, T, A => call.run(|stream| {
        let mut x = tensor.output::<T>(&[], stream)?;
        blas::scal::<T, A>(alpha.convert::<A>(), &mut x.vector, stream)?;
        x.store(stream)
    }))?;
    Ok(x)
}

/// Adds `alpha * x` to `y` in place, and returns `y`.
#[pyfunction]
pub fn axpy<'py>(alpha: c64, x: Object<'py>, y: Object<'py>) -> PyResult<Object<'py>> {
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
    with_float!(to, T => update::<T>(&call, [&from, &to], |x, y, stream| y.copy_from(x, stream)))?;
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
pub fn rot<'py>(x: Object<'py>, y: Object<'py>, c: f64, s: c64) -> PyResult<(Object<'py>, Object<'py>)> {
    let (call, first, second) = pair(&x, &y, [Write; 2])?;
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

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident($($vector:ident),+) = $open:expr;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        pub fn $name<'py>($($vector: Object<'py>),+) -> PyResult<Py<PyAny>> {
            let (call, $($vector),+) = $open?;
            let first = [$(&$vector),+][0];
            with_float!(first, T => {
                to_python(call.py, call.run(|stream| blas::$name::<T>($(&$vector.input::<T>(None, stream)?,)+ stream))?)
            })
        }
    )*};
}

reductions! {
    /// Returns the sum of `x * y`.
    dot(x, y) = pair(&x, &y, [Read; 2]);
    /// Returns the sum of `conj(x) * y`.
    dotc(x, y) = pair(&x, &y, [Read; 2]);
    /// Returns the Euclidean norm, which overflows or underflows only if the result does.
    nrm2(x) = single(&x, Read);
    /// Returns the sum of `abs(x.real) + abs(x.imag)`.
    asum(x) = single(&x, Read);
}

macro_rules! searches {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        pub fn $name(x: Object) -> PyResult<usize> {
            let (call, [x]) = Call::open([("x", &x, Read)])?;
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
