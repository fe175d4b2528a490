//! Re-blocking many matrices of one pattern.
//!
//! Python can change a matrix's indices at any time, so a plan keeps its own and compares them at each use.

use pyo3::prelude::*;
use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_sparse::{Format, Pattern, ReblockPlan, SparseIndex};

use crate::call::Access::{Read, Write};
use crate::call::Call;
use crate::dlpack::{Location, Tensor};
use crate::matrix::{Matrix, format_of, load, packed};
use crate::number::{Dtype, Erased, with_index, with_type, with_value};

/// A re-blocking plan, with the pattern that it converts from.
#[pyclass(frozen)]
pub struct Plan {
    typed: Erased,
    index: Dtype,
    location: Location,
    #[pyo3(get)]
    block_count: usize,
}

struct Typed<I: SparseIndex> {
    source: Pattern<I>,
    plan: ReblockPlan<I>,
}

#[kernel]
fn differs<I: SparseIndex>(left: &I, right: &I) -> bool {
    *left != *right
}

fn indices_of<I: SparseIndex>(pattern: &Pattern<I>) -> [ArrayView<'_, I>; 2] {
    [pattern.row_offsets(), pattern.columns()]
}

fn is_same<I: SparseIndex>(given: [ArrayView<I>; 2], kept: &Pattern<I>, stream: &Stream) -> Result<bool> {
    let ([offsets, columns], [kept_offsets, kept_columns]) = (given, indices_of(kept));
    if (offsets.len(), columns.len()) != (kept_offsets.len(), kept_columns.len()) {
        return Ok(false);
    }
    let compare = |given, kept| differs::<I>(given, kept).reduce(Any, stream);
    let (offsets, columns) = (compare(offsets, kept_offsets)?, compare(columns, kept_columns)?);
    Ok(!offsets.get()? & !columns.get()?)
}

fn holds<I: SparseIndex>([offsets, columns, _]: &[Tensor; 3], kept: &Pattern<I>, stream: &Stream) -> Result<bool> {
    is_same([offsets.input::<I>(None, stream)?.view(), columns.input::<I>(None, stream)?.view()], kept, stream)
}

fn other_pattern(name: &str) -> Error {
    Error::invalid(format!("`{name}` does not have the pattern that the plan was made for"))
}

impl<I: SparseIndex> Typed<I> {
    /// Itself, and the number of blocks that it converts to.
    fn erased(source: &Pattern<I>, format: Format, stream: &Stream) -> Result<(Erased, usize)> {
        let [offsets, columns] = indices_of(source).map(|indices| indices.to_array(stream));
        // SAFETY: they are copies of a pattern's arrays, and a copy is never skipped.
        let source = unsafe {
            Pattern::new_unchecked(source.shape(), source.block(), source.base(), offsets?, columns?, stream)
        }?;
        let plan = ReblockPlan::new(&source, format, stream)?;
        let count = plan.pattern().block_count();
        Ok((Box::new(Self { source, plan }), count))
    }

    /// The values of `a` in the order of the source pattern. Indices that equal its own need no other check.
    fn values_of<T: Number>(&self, a: &[Tensor; 3], stream: &Stream) -> Result<Array<T>> {
        if holds(a, &self.source, stream)? {
            return packed(&a[2], true, stream);
        }
        let sorted = load::<T, I>((self.source.shape(), self.source.block().into()), a, true, stream)?;
        let is_planned = is_same(indices_of(sorted.pattern()), &self.source, stream)?;
        if is_planned { Ok(sorted.into_parts().1) } else { Err(other_pattern("a")) }
    }

    fn apply<T: Number>(&self, a: &[Tensor; 3], out: &[Tensor; 3], is_new: bool, stream: &Stream) -> Result<()> {
        let (source, target) = (self.values_of::<T>(a, stream)?, self.plan.pattern());
        if is_new {
            for (tensor, indices) in out.iter().zip(indices_of(target)) {
                let mut output = tensor.output::<I>(&[], stream)?;
                output.vector.copy_from(indices, stream)?;
                output.store(stream)?;
            }
        } else if !holds(out, target, stream)? {
            return Err(other_pattern("out"));
        }
        self.refresh(&source, [&a[2], &out[2]], stream)
    }

    /// `source` holds the values of `given`, and may be its very memory.
    fn refresh<T: Number>(&self, source: &Array<T>, [given, out]: [&Tensor; 2], stream: &Stream) -> Result<()> {
        let mut values = out.output::<T>(&[given], stream)?;
        self.plan.refresh_values(source.view(), values.vector.view_mut(), [Order::RowMajor; 2], stream)?;
        values.store(stream)
    }
}

impl Plan {
    fn typed<I: SparseIndex>(&self) -> &Typed<I> {
        self.typed.downcast_ref().expect("the dtype names the plan's type")
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, a: &Matrix, block: [usize; 2]) -> PyResult<Self> {
        let (call, format) = (Call::resume(py, &a.stream), format_of(block)?);
        let (typed, block_count) = with_value!(a.value, T => with_index!(a.index, I => {
            call.run(|stream| Typed::erased(a.typed::<T, I>().pattern(), format, stream))
        }))?;
        Ok(Self { typed, index: Dtype { name: "the plan's indptr", ..a.index }, location: a.location, block_count })
    }

    /// Converts bare values.
    fn refresh(&self, values: Bound<PyAny>, out: Bound<PyAny>) -> PyResult<()> {
        let (call, [values, out]) = Call::open([("values", &values, Read), ("out", &out, Write)])?;
        values.check_location("the plan", self.location)?;
        out.check_kind(values.name, values.kind)?;
        with_value!(values, T => with_index!(self.index, I => call.run(|stream| {
            self.typed::<I>().refresh(&packed::<T>(&values, true, stream)?, [&values, &out], stream)
        })))
    }

    /// Writes the values of `out`. Its offsets and columns are written if it `is_new`, and otherwise checked.
    fn apply(&self, a: [Bound<PyAny>; 3], out: [Bound<PyAny>; 3], is_new: bool) -> PyResult<()> {
        let access = if is_new { Write } else { Read };
        let (call, [a_offsets, a_columns, a_values, out @ ..]) = Call::open([
            ("a.indptr", &a[0], Read),
            ("a.indices", &a[1], Read),
            ("a", &a[2], Read),
            ("out.indptr", &out[0], access),
            ("out.indices", &out[1], access),
            ("out", &out[2], Write),
        ])?;
        let a = [a_offsets, a_columns, a_values];
        a[2].check_location("the plan", self.location)?;
        out[2].check_kind("a", a[2].kind)?;
        a[..2].iter().chain(&out[..2]).try_for_each(|indices| indices.check_kind(self.index.name, self.index.kind))?;
        with_value!(a[2], T => with_index!(self.index, I => {
            call.run(|stream| self.typed::<I>().apply::<T>(&a, &out, is_new, stream))
        }))
    }
}
