//! Solves -div(grad u / sqrt(1 + |grad u|^2)) + u = f in a cube by Newton's method, on linear tetrahedra.
//!
//! No flux crosses the walls. `f` is made so that the answer is known.
//!
//! `cargo run --release -p warploom-solve --example finite_elements`

use std::error::Error;
use std::f64::consts::PI;

use warploom::prelude::*;
use warploom_solve::{Control, Options, Solver};
use warploom_sparse::{Base, BlockMatrix, BlockShape, Pattern};

type Vector = [f64; 3];

/// The answer is this times cos(πx).
const HEIGHT: f64 = 0.3;

#[device]
fn source([x, ..]: Vector) -> f64 {
    let (u, slope) = (HEIGHT * (PI * x).cos(), HEIGHT * PI * (PI * x).sin());
    u + PI * PI * u / (1.0 + slope * slope).powf(1.5)
}

#[device]
fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[device]
fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The gradients of a tetrahedron's four shape functions, and its volume.
#[device]
fn shape(corners: [Vector; 4]) -> ([Vector; 4], f64) {
    let [a, b, c] = [1, 2, 3].map(|corner| -> Vector { std::array::from_fn(|k| corners[corner][k] - corners[0][k]) });
    let determinant = dot(a, cross(b, c));
    let [p, q, r] = [cross(b, c), cross(c, a), cross(a, b)].map(|normal| normal.map(|part| part / determinant));
    ([std::array::from_fn(|k| -p[k] - q[k] - r[k]), p, q, r], determinant.abs() / 6.0)
}

/// Adds one element's share of the residual and of its Jacobian. `slots` say where its 4 x 4 entries go.
#[kernel]
fn assemble(
    nodes: &[u32; 4],
    slots: &[i32; 16],
    points: &[Vector],
    u: &[f64],
    residual: Accumulate<f64>,
    jacobian: Accumulate<f64>,
) {
    let (corners, values) = (nodes.map(|node| points[node as usize]), nodes.map(|node| u[node as usize]));
    let (gradients, volume) = shape(corners);
    let mut slope = [0.0; 3];
    for a in 0..4 {
        for k in 0..3 {
            slope[k] += values[a] * gradients[a][k];
        }
    }
    let (weight, along) = (1.0 / (1.0 + dot(slope, slope)).sqrt(), gradients.map(|gradient| dot(gradient, slope)));
    for a in 0..4 {
        residual.add(nodes[a] as usize, volume * (weight * along[a] + 0.25 * (values[a] - source(corners[a]))));
        for b in 0..4 {
            let stiffness = weight * (dot(gradients[a], gradients[b]) - weight * weight * along[a] * along[b]);
            jacobian.add(slots[4 * a + b] as usize, volume * (stiffness + if a == b { 0.25 } else { 0.0 }));
        }
    }
}

#[kernel]
fn error(u: &f64, point: &Vector) -> f64 {
    (u - HEIGHT * (PI * point[0]).cos()).abs()
}

/// The nodes of six tetrahedra for each cube of a grid.
fn tetrahedra(cubes: usize) -> Vec<[u32; 4]> {
    let (row, plane) = (cubes + 1, (cubes + 1).pow(2));
    let paths = [[1, row], [1, plane], [row, 1], [row, plane], [plane, 1], [plane, row]];
    let firsts = (0..cubes.pow(3)).map(|cube| cube / cubes / cubes * plane + cube / cubes % cubes * row + cube % cubes);
    firsts
        .flat_map(|first| paths.map(|[a, b]| [0, a, a + b, 1 + row + plane].map(|step| (first + step) as u32)))
        .collect()
}

/// The residual's norm before each of Newton's steps, and the largest error at a node after the last.
pub fn run(cubes: usize, stream: &Stream) -> Result<(Vec<f64>, f64), Box<dyn Error>> {
    let (side, elements) = (cubes + 1, tetrahedra(cubes));
    let place =
        |[node]: [usize; 1]| [node / side / side, node / side % side, node % side].map(|at| at as f64 / cubes as f64);
    let (points, nodes) = (Array::from_fn(side.pow(3), place, stream)?, Array::from_slice(&elements, stream)?);

    let (size, pairs) = (points.len(), 16 * elements.len());
    let rows = Array::from_fn(pairs, |[k]| elements[k / 16][k % 16 / 4] as i32, stream)?;
    let columns = Array::from_fn(pairs, |[k]| elements[k / 16][k % 4] as i32, stream)?;
    let (pattern, slots) = Pattern::from_pairs([size; 2], BlockShape::SCALAR, Base::Zero, &rows, &columns, stream)?;
    let slots = slots.reshaped([elements.len(), 16])?.grouped::<16, 1>()?;
    let mut jacobian = BlockMatrix::zeros(pattern, Order::RowMajor, stream)?;

    let (mut u, mut solver, mut norms) = (Array::zeros(size, stream)?, None::<Solver<f64>>, Vec::new());
    for _ in 0..20 {
        let (mut residual, mut step) = (Array::zeros(size, stream)?, Array::zeros(size, stream)?);
        jacobian.values_mut().fill(0.0, stream)?;
        assemble(&nodes, &slots, &points, &u, &mut residual, jacobian.values_mut()).run(stream)?;
        let norm = warploom_blas::nrm2(&residual, stream)?;
        norms.push(norm);
        if norm < 1e-10 * norms[0] {
            break;
        }
        let solver = match &mut solver {
            Some(solver) => solver.refresh(&jacobian, stream).map(|()| solver)?,
            None => solver.insert(Solver::new(&jacobian, Options::default(), stream)?),
        };
        solver.solve(&residual, &mut step, &Control::default().tolerance(1e-6), stream)?.or_error()?;
        warploom_blas::axpy(-1.0, &step, &mut u, stream)?;
    }
    Ok((norms, error(&u, &points).reduce(Max, stream)?.get()?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let stream = Device::best()?.stream()?;
    let (norms, error) = run(40, &stream)?;
    norms.iter().enumerate().for_each(|(step, norm)| println!("step {step}: residual {norm:.2e}"));
    println!("largest error on {}: {error:.2e}", stream.device());
    Ok(())
}
