//! GMRES' small problem: the `y` that brings `H y` nearest to the first unit vector, as `H` grows by columns.

use warploom::prelude::*;

/// An upper Hessenberg matrix, turned into a triangle by plane rotations.
pub(super) struct LeastSquares<T> {
    triangle: Vec<Vec<T>>,
    /// For each column, the unit vector that its rotation turns onto the first axis.
    rotations: Vec<[T; 2]>,
    /// The rotated target. Its last element is the residual.
    target: Vec<T>,
}

fn rotate<T: Field>([cosine, sine]: [T; 2], pair: &mut [T]) {
    (pair[0], pair[1]) = (cosine.conj() * pair[0] + sine.conj() * pair[1], cosine * pair[1] - sine * pair[0]);
}

impl<T: Field> LeastSquares<T> {
    pub fn new() -> Self {
        Self { triangle: Vec::new(), rotations: Vec::new(), target: vec![T::ONE] }
    }

    pub fn columns(&self) -> usize {
        self.triangle.len()
    }

    /// Adds a column, given down to the diagonal, with `below` under that. Returns the squared residual, or nothing
    /// if the column is not finite or depends on the earlier ones.
    pub fn add_column(&mut self, mut column: Vec<T>, below: T::Real) -> Option<T::Real> {
        let last = self.columns();
        let largest = column.iter().fold(below, |largest, value| largest.greater(value.l1_norm()));
        for (row, &rotation) in self.rotations.iter().enumerate() {
            rotate(rotation, &mut column[row..]);
        }
        let length = column[last].norm().hypot(below);
        let is_independent = length > T::Real::EPSILON * largest && length < T::Real::INFINITY;
        if !is_independent {
            return None;
        }
        let rotation = [column[last].unscale(length), T::from_real(below / length)];
        column[last] = T::from_real(length);
        self.target.push(T::ZERO);
        rotate(rotation, &mut self.target[last..]);
        self.rotations.push(rotation);
        self.triangle.push(column);
        Some(self.target[last + 1].norm_sqr())
    }

    /// The solution that uses only the first `count` columns.
    pub fn solve(&self, count: usize) -> Vec<T> {
        let mut y = self.target[..count].to_vec();
        for (index, column) in self.triangle[..count].iter().enumerate().rev() {
            let amount = y[index].unscale(column[index].re());
            y[..index].iter_mut().zip(column).for_each(|(y, &entry)| *y -= amount * entry);
            y[index] = amount;
        }
        y
    }
}
