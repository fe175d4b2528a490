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
use crate::matrix::{Matrix, format_of};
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

fn check_same<I: SparseIndex>(name: &str, given: [ArrayView<I>; 2], kept: &Pattern<I>, stream: &Stream) -> Result<()> {
    for (given, kept) in given.into_iter().zip(indices_of(kept)) {
        if given.len() != kept.len() || differs::<I>(given, kept).reduce(Any, stream)?.get()? {
            return Err(Error::invalid(format!("`{name}` does not have the pattern that the plan was made for")));
        }
    }
    Ok(())
}

impl<I: SparseIndex> Typed<I> {
    /// Itself, and the number of blocks that it converts to.
    fn erased(source: &Pattern<I>, format: Format, stream: &Stream) -> Result<(Erased, usize)> {
        let [offsets, columns] = indices_of(source).map(|indices| indices.to_array(stream));
        let source = Pattern::new(source.shape(), source.block(), source.base(), offsets?, columns?, stream)?;
        let plan = ReblockPlan::new(&source, format, stream)?;
        let count = plan.pattern().block_count();
        Ok((Box::new(Self { source, plan }), count))
    }

    fn apply<T: Number>(&self, a: &Matrix, out: &[Tensor; 3], is_new: bool, stream: &Stream) -> Result<()> {
        let (source, target, [offsets, columns, values]) = (a.typed::<T, I>(), self.plan.pattern(), out);
        if (source.shape(), source.block()) != (self.source.shape(), self.source.block()) {
            return Err(Error::invalid(format!(
                "`a` has {:?}, but the plan is for {:?}",
                source.pattern(),
                self.source
            )));
        }
        check_same("a", indices_of(source.pattern()), &self.source, stream)?;
        if is_new {
            for (tensor, indices) in [offsets, columns].into_iter().zip(indices_of(target)) {
                let mut output = tensor.output::<I>(&[], stream)?;
                output.vector.copy_from(indices, stream)?;
                output.store(stream)?;
            }
        } else {
            let (offsets, columns) = (offsets.input::<I>(None, stream)?, columns.input::<I>(None, stream)?);
            check_same("out", [offsets.view(), columns.view()], target, stream)?;
        }
        let mut values = values.output::<T>(&a.borrowed(), stream)?;
        self.plan.refresh_values(source.values(), &mut values.vector, [Order::RowMajor; 2], stream)?;
        values.store(stream)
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

    /// Writes the values of `out`. Its offsets and columns are written if it `is_new`, and otherwise checked.
    fn apply(&self, a: &Matrix, out: [Bound<PyAny>; 3], is_new: bool) -> PyResult<()> {
        let ([offsets, columns, values], access) = (&out, if is_new { Write } else { Read });
        let (call, out) =
            Call::open([("out.indptr", offsets, access), ("out.indices", columns, access), ("out", values, Write)])?;
        out[2].check_location("the plan", self.location)?;
        a.check_partner(&out[2], a.value)?;
        for indices in &out[..2] {
            a.check_partner(indices, a.index)?;
            a.check_partner(indices, self.index)?;
        }
        with_value!(a.value, T => with_index!(self.index, I => {
            let typed = self.typed.downcast_ref::<Typed<I>>().expect("the dtype names the plan's type");
            call.run(|stream| typed.apply::<T>(a, &out, is_new, stream))
        }))
    }
}
