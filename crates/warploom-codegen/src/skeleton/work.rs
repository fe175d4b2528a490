//! Estimates what one call of a kernel costs, to decide how far to unroll it and when threads pay.

use crate::Program;
use crate::ir::{Statement, Value};

/// What a call of the math library counts as.
const MATH: usize = 16;
/// Past this, a call is as good as unbounded.
const MOST: usize = 1 << 14;

/// About how many operations a call makes; unknown if that is very many, or if a loop's length is not a constant.
pub fn work(program: &Program) -> Option<usize> {
    of_all(&program.body)
}

fn of_all(body: &[Statement]) -> Option<usize> {
    body.iter().map(of_one).sum::<Option<usize>>().filter(|&work| work <= MOST)
}

fn of_one(statement: &Statement) -> Option<usize> {
    match statement {
        Statement::Let(_, Value::Math(..)) | Statement::Print { .. } => Some(MATH),
        Statement::Let(_, Value::Binary(..) | Value::Unary(..) | Value::Offset(..) | Value::Intrinsic { .. }) => {
            Some(1)
        }
        Statement::If(_, then, otherwise) => Some(1 + of_all(then)? + of_all(otherwise)?),
        Statement::Block(_, body) => of_all(body),
        Statement::Count { start, end, body, .. } => {
            let trips = usize::try_from((end.as_integer()? - start.as_integer()?).max(0)).ok()?;
            Some(trips.min(MOST + 1) * of_all(body)?.max(1))
        }
        Statement::Loop { .. } => None,
        _ => Some(0),
    }
}
