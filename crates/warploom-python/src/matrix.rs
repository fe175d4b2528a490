//! A checked sparse matrix made of Python's arrays: its products, and its conversion to other blocks.

use pyo3::prelude::*;
use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_sparse::{BlockMatrix, Format, Pattern, Reblocking, SparseIndex};

use crate::call::Access::{Read, Write};
use crate::call::{Call, exception};
use crate::dlpack::{Location, Tensor};
use crate::number::{Dtype, Erased, coefficient, with_index, with_type, with_value};

type Object<'py> = Bound<'py, PyAny>;

/// Compressed rows of blocks, whose values go row by row.
#[pyclass(frozen)]
pub struct Matrix {
    matrix: Erased,
    pub index: Dtype,
    pub value: Dtype,
    pub location: Location,
    pub stream: Stream,
    /// The arrays that it may use in place.
    borrowed: Vec<Tensor>,
}

/// Row-major blocks, counted from 0.
pub fn format_of([rows, columns]: [usize; 2]) -> PyResult<Format> {
    Format::blocks(rows, columns).map_err(exception)
}

pub fn packed<T: Number>(tensor: &Tensor, borrows: bool, stream: &Stream) -> Result<Array<T>> {
    let is_packed = tensor.layout.as_vector().is_some_and(|axis| axis.stride == 1);
    if borrows && is_packed { tensor.input(None, stream) } else { tensor.copied(stream) }
}

/// Checks the arrays, and sorts and sums a copy of them if need be.
pub fn load<T: Number, I: SparseIndex>(
    (shape, format): ([usize; 2], Format),
    [offsets, columns, values]: &[Tensor; 3],
    borrows: bool,
    stream: &Stream,
) -> Result<BlockMatrix<T, I>> {
    let indices = |tensor| packed::<I>(tensor, borrows, stream);
    let values = packed::<T>(values, borrows, stream)?;
    match Pattern::new(shape, format.block, format.base, indices(offsets)?, indices(columns)?, stream) {
        // Columns that are out of order or repeat are mended; whatever else is wrong is refused again.
        Err(Error::Invalid(_)) => {
            BlockMatrix::from_unsorted(shape, format, &indices(offsets)?, &indices(columns)?, &values, stream)
        }
        pattern => BlockMatrix::new(pattern?, format.layout, values),
    }
}

impl Matrix {
    /// The types are those of `value` and `index`.
    pub fn typed<T: Number, I: SparseIndex>(&self) -> &BlockMatrix<T, I> {
        self.matrix.downcast_ref().expect("the dtypes name the matrix's type")
    }

    /// The arrays that a result must not overwrite while the matrix is read.
    fn borrowed(&self) -> Vec<&Tensor> {
        self.borrowed.iter().collect()
    }

    /// Refuses an array that is not on the matrix's device, or not of the dtype `wanted`.
    fn check_partner(&self, tensor: &Tensor, wanted: Dtype) -> PyResult<()> {
        tensor.check_location("a", self.location)?;
        tensor.check_kind(wanted.name, wanted.kind)
    }

    fn reblock_as<T: Number, I: SparseIndex>(&self, format: Format, offsets: &Object, rest: &Object) -> PyResult<()> {
        let (a, (call, [offsets])) = (self.typed::<T, I>(), Call::open([("offsets", offsets, Write)])?);
        self.check_partner(&offsets, self.index)?;
        let (step, count) = call.run(|stream| {
            let mut offsets = offsets.output::<I>(&self.borrowed(), stream)?;
            let counted = Reblocking::count(a.pattern(), format, &mut offsets.vector, stream)?;
            offsets.store(stream).map(|()| counted)
        })?;
        let (columns, values): (Object, Object) = rest.call1((count,))?.extract()?;
        let (call, [columns, values]) = Call::open([("columns", &columns, Write), ("values", &values, Write)])?;
        self.check_partner(&columns, self.index)?;
        self.check_partner(&values, self.value)?;
        call.run(|stream| {
            let (mut columns, mut values) = (columns.output::<I>(&[], stream)?, values.output::<T>(&[], stream)?);
            step.fill(a, &mut columns.vector, &mut values.vector, stream)?;
            columns.store(stream)?;
            values.store(stream)
        })
    }
}

#[pymethods]
impl Matrix {
    /// One that `borrows` its arrays trusts them after checking them once, so it must not outlive a Python call.
    #[new]
    fn new(shape: [usize; 2], block: [usize; 2], arrays: [Object; 3], borrows: bool) -> PyResult<Self> {
        let (format, [offsets, columns, values]) = (format_of(block)?, &arrays);
        let (call, tensors) =
            Call::open([("a.indptr", offsets, Read), ("a.indices", columns, Read), ("a", values, Read)])?;
        let [index, _, value] = tensors.each_ref().map(|tensor| Dtype { name: tensor.name, kind: tensor.kind });
        tensors[1].check_kind(index.name, index.kind)?;
        let matrix = with_value!(value, T => with_index!(index, I => {
            call.run(|stream| Ok(Box::new(load::<T, I>((shape, format), &tensors, borrows, stream)?) as Erased))
        }))?;
        let (location, borrowed) = (tensors[0].location, if borrows { tensors.into() } else { Vec::new() });
        Ok(Self { matrix, index, value, location, stream: call.stream, borrowed })
    }

    /// Sets `out = alpha * a @ x + beta * out`.
    fn multiply(&self, alpha: Object, x: Object, beta: Object, out: Object) -> PyResult<()> {
        let (alpha, beta) = (coefficient("alpha", &alpha)?, coefficient("beta", &beta)?);
        let (call, [x, y]) = Call::open([("x", &x, Read), ("out", &out, Write)])?;
        [&x, &y].into_iter().try_for_each(|vector| self.check_partner(vector, self.value))?;
        self.value.kind.admit("alpha", alpha)?;
        self.value.kind.admit("beta", beta)?;
        with_value!(self.value, T => with_index!(self.index, I => call.run(|stream| {
            let (x, mut y) = (x.input::<T>(Some(&y), stream)?, y.output::<T>(&self.borrowed(), stream)?);
            self.typed::<T, I>().multiply(alpha.convert::<T>(), &x, beta.convert::<T>(), &mut y.vector, stream)?;
            y.store(stream)
        })))
    }

    /// Fills `offsets`, and then the new arrays for columns and values that `rest` gives for the number of blocks.
    fn reblock(&self, block: [usize; 2], offsets: Object, rest: Object) -> PyResult<()> {
        let format = format_of(block)?;
        with_value!(self.value, T => with_index!(self.index, I => self.reblock_as::<T, I>(format, &offsets, &rest)))
    }
}
