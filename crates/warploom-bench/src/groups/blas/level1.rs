//! One case for each routine of level 1, in any type and layout.

use rayon::prelude::*;
use warploom_blas::{self as blas, Float, Scale};

use super::total;
use crate::peers::blas::{ROTATION, Routine, Vendor};
use crate::prelude::*;

/// Where `x` and `y` lie in their arrays.
#[derive(Clone)]
pub struct Layout {
    pub length: usize,
    pub offsets: [usize; 2],
    pub increment: usize,
    /// Ends the case's name.
    pub remark: String,
    pub in_means: bool,
}

pub struct Level1<'a> {
    pub bench: &'a Bench,
    pub vendor: &'a Vendor<'a>,
    pub layout: Layout,
}

/// The first contents of `x` and `y` at an index.
type Before<'a> = &'a (dyn Fn(usize) -> [c64; 2] + Sync);

type Body<'a, T> =
    &'a dyn Fn(&mut Case<'_>, &mut ArrayViewMut<'_, T>, &mut ArrayViewMut<'_, T>, Before<'_>) -> Result<()>;

/// Its magnitude is 1, so that any number of calls keep the data in range.
fn alpha<T: Field>() -> T {
    if T::IS_COMPLEX { c64::new(0.6, 0.8).convert() } else { -T::ONE }
}

fn tolerance<T: Field>() -> f64 {
    4.0 * T::Real::EPSILON.to_f64()
}

/// Checks a sum whose terms are about 1 and cancel.
fn check_sum<T: Field>(got: T, expected: c64, terms: usize) -> Result<()> {
    let size = (terms as f64).sqrt();
    check_close(got.convert::<c64>() / size, expected / size, tolerance::<T>().sqrt() / 10.0)
}

impl Level1<'_> {
    /// `vectors` says how many the routine takes, and `passes` how often an index's worth of them crosses memory.
    fn case<T: Float>(&self, routine: Routine, [vectors, passes]: [usize; 2], body: Body<'_, T>) {
        let (bench, &Layout { length, offsets, increment, ref remark, in_means }) = (self.bench, &self.layout);
        let kind = if T::IS_COMPLEX { format!("c{}", 4 * size_of::<T>()) } else { std::any::type_name::<T>().into() };
        let name = format!("{routine:?} {}{remark}", kind.rsplit(':').next().unwrap_or_default());
        bench.case(name.to_lowercase(), |case| {
            let operand = |which: usize| {
                let length = if which < vectors { length } else { 0 };
                let array = bench.random_array::<T, 1>([offsets[which] + length * increment], which as u64)?;
                anyhow::Ok(array.strided(offsets[which], [length], [increment as isize])?)
            };
            let (mut x, mut y, data) = (operand(0)?, operand(1)?, [0, 1].map(|salt| bench.random_values::<T>(salt)));
            let before = |i: usize| [0, 1].map(|which| data[which](offsets[which] + i * increment).convert());
            let (x, y) = (&mut x.view_mut(), &mut y.view_mut());
            case.bytes(passes * length * size_of::<T>());
            if !in_means {
                case.exclude_from_means();
            }
            body(case, x, y, &before)?;
            self.vendor.time(case, routine, alpha(), [x, y])
        });
    }

    fn check<T: Field>(&self, vector: &ArrayViewMut<'_, T>, expected: impl Fn(usize) -> c64) -> Result<()> {
        check_sample(vector, self.bench.stream(), tolerance::<T>(), |[i]| expected(i).convert())
    }

    pub fn scal<T: Scale<<T as Field>::Wide>>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Scal, [1, 2], &|case, x, _, before| {
            let call = |x: &mut ArrayViewMut<T>| blas::scal::<T, T::Wide>(alpha::<T::Wide>(), x, stream);
            call(x)?;
            self.check(x, |i| alpha::<T>().convert::<c64>() * before(i)[0])?;
            case.time(|| call(x))
        });
    }

    pub fn axpy<T: Scale<<T as Field>::Wide>>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Axpy, [2, 3], &|case, x, y, before| {
            let call = |y: &mut ArrayViewMut<T>| blas::axpy::<T, T::Wide>(alpha::<T::Wide>(), &*x, y, stream);
            call(y)?;
            self.check(y, |i| alpha::<T>().convert::<c64>() * before(i)[0] + before(i)[1])?;
            case.time(|| call(y))
        });
    }

    pub fn copy<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Copy, [2, 2], &|case, x, y, before| {
            blas::copy(&*x, &mut *y, stream)?;
            self.check(y, |i| before(i)[0])?;
            case.time(|| blas::copy(&*x, &mut *y, stream))
        });
    }

    pub fn swap<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Swap, [2, 4], &|case, x, y, before| {
            blas::swap(&mut *x, &mut *y, stream)?;
            self.check(x, |i| before(i)[1])?;
            self.check(y, |i| before(i)[0])?;
            case.time(|| blas::swap(&mut *x, &mut *y, stream))
        });
    }

    pub fn rot<T: Float + Real>(&self) {
        let (stream, [c, s]) = (self.bench.stream(), ROTATION);
        self.case::<T>(Routine::Rot, [2, 4], &|case, x, y, before| {
            let call = |x: &mut ArrayViewMut<T>, y: &mut ArrayViewMut<T>| {
                blas::rot::<T, T>(x, y, T::from_f64(c), T::from_f64(s), stream)
            };
            call(x, y)?;
            self.check(x, |i| c * before(i)[0] + s * before(i)[1])?;
            self.check(y, |i| c * before(i)[1] - s * before(i)[0])?;
            case.time(|| call(x, y))
        });
    }

    pub fn dot<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Dot, [2, 2], &|case, x, y, before| {
            check_sum(blas::dot(&*x, &*y, stream)?, total(x.len(), |i| before(i).into_iter().product()), x.len())?;
            case.time(|| blas::dot(&*x, &*y, stream))
        });
    }

    pub fn nrm2<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Nrm2, [1, 1], &|case, x, _, before| {
            let expected = total(x.len(), |i| before(i)[0].norm_sqr()).sqrt();
            check_close(blas::nrm2(&*x, stream)?.to_f64(), expected, tolerance::<T>().max(1e-11))?;
            case.time(|| blas::nrm2(&*x, stream))
        });
    }

    pub fn asum<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Asum, [1, 1], &|case, x, _, before| {
            let expected = total(x.len(), |i| before(i)[0].l1_norm());
            check_close(blas::asum(&*x, stream)?.to_f64(), expected, tolerance::<T>().max(1e-11))?;
            case.time(|| blas::asum(&*x, stream))
        });
    }

    pub fn iamax<T: Float>(&self) {
        let stream = self.bench.stream();
        self.case::<T>(Routine::Iamax, [1, 1], &|case, x, _, before| {
            let expected = (0..x.len()).into_par_iter().min_by_key(|&i| (!before(i)[0].l1_norm().to_bits(), i));
            let found = blas::iamax(&*x, stream)?;
            ensure!(found == expected, "it found {found:?}, not {expected:?}");
            case.time(|| blas::iamax(&*x, stream))
        });
    }
}
