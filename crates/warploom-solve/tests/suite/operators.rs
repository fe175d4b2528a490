//! Users' own operators: one that cannot be recorded, and one whose rows are split among ranks.

use std::sync::{Arc, Barrier, Mutex};

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Control, Identity, Jacobi, Method, Operator, Preconditioner};
use warploom_sparse::BlockMatrix;

use crate::methods::{METHODS, system_for};
use crate::oracle::{Host, random_vector, vectors};

/// The matrix's own kernels, but called afresh for every iteration.
struct Unrecorded<'a>(&'a BlockMatrix<f64>);

impl Operator<f64> for Unrecorded<'_> {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn apply(&mut self, x: ArrayView<f64>, y: ArrayViewMut<f64>, stream: &Stream) -> Result<()> {
        assert!(!stream.is_recording());
        self.0.apply(x, y, stream)
    }

    fn apply_and_dot(
        &mut self,
        x: ArrayView<f64>,
        y: ArrayViewMut<f64>,
        w: ArrayView<f64>,
        dot: ArrayViewMut<f64, 0>,
        stream: &Stream,
    ) -> Result<()> {
        self.0.apply_and_dot(x, y, w, dot, stream)
    }
}

warploom_testkit::on_every_device! {
    fn the_inverse_of_a_diagonal_operator_solves_it_in_one_step(stream: &Stream) -> Result<()> {
        let a = Host::<f64>::dense([[2.0, 0.0], [0.0, 8.0]]).upload(stream)?;
        let (b, mut x) = vectors(&[2.0, 4.0], stream)?;
        let inverse = Jacobi::from_weights(Array::from_slice(&[0.5, 0.125], stream)?);
        let outcome = Method::Cg.solve(Unrecorded(&a), inverse, &b, &mut x, &Control::default(), stream)?.or_error()?;
        let x = x.to_vec(stream)?;
        assert!(outcome.iterations == 1 && (x[0] - 1.0).abs() + (x[1] - 0.5).abs() < 1e-14, "{x:?}");
        Ok(())
    }

    fn replayed_batches_give_the_bits_of_single_steps(stream: &Stream) -> Result<()> {
        for method in METHODS {
            let a = system_for::<f64>(method, 45).upload(stream)?;
            let (b, mut x) = vectors(&random_vector(45, 6), stream)?;
            let (mut y, seen) = (x.to_array(stream)?, Arc::new(Mutex::new(Vec::new())));
            let log = seen.clone();
            let control = Control::default().on_progress(move |progress| log.lock().unwrap().push(progress));
            let replayed = method.solve(&a, Identity, &b, &mut x, &control, stream)?.or_error()?;
            let stepped = method.solve(Unrecorded(&a), Identity, &b, &mut y, &control, stream)?;
            assert_eq!((replayed.iterations, x.to_vec(stream)?), (stepped.iterations, y.to_vec(stream)?), "{method}");
            let seen = seen.lock().unwrap();
            assert_eq!(seen[..replayed.iterations], seen[replayed.iterations..], "{method}");
        }
        Ok(())
    }
}

/// Where threads that stand for ranks exchange their parts.
struct World {
    parts: Mutex<Vec<Vec<f64>>>,
    barrier: Barrier,
}

struct Rank<'a> {
    number: usize,
    rows: Host<f64>,
    world: &'a World,
}

impl Rank<'_> {
    fn gather(&self, own: Vec<f64>) -> Vec<Vec<f64>> {
        self.world.parts.lock().unwrap()[self.number] = own;
        self.world.barrier.wait();
        let all = self.world.parts.lock().unwrap().clone();
        self.world.barrier.wait();
        all
    }
}

impl Operator<f64> for Rank<'_> {
    fn size(&self) -> usize {
        self.rows.0.len()
    }

    fn apply(&mut self, x: ArrayView<f64>, mut y: ArrayViewMut<f64>, stream: &Stream) -> Result<()> {
        y.copy_from_slice(&self.rows.times(&self.gather(x.to_vec(stream)?).concat()), stream)
    }

    fn sum_across(&mut self, mut sums: ArrayViewMut<f64>, stream: &Stream) -> Result<()> {
        let parts = self.gather(sums.to_vec(stream)?);
        let totals: Vec<f64> = (0..sums.len()).map(|index| parts.iter().map(|part| part[index]).sum()).collect();
        sums.copy_from_slice(&totals, stream)
    }
}

/// The identity, unknown to the methods.
struct Copying;

impl Preconditioner<f64> for Copying {
    fn apply(&mut self, r: ArrayView<f64>, mut z: ArrayViewMut<f64>, stream: &Stream) -> Result<()> {
        z.copy_from(r, stream)
    }
}

#[test]
fn ranks_that_share_only_the_hook_solve_as_one() -> Result<()> {
    // The second rank owns nothing.
    let (ends, control) = ([0, 17, 17, 45], Control::default());
    for method in METHODS {
        let (host, b) = (system_for::<f64>(method, 45), random_vector(45, 7));
        let world = World { parts: Mutex::new(vec![Vec::new(); 3]), barrier: Barrier::new(3) };
        let run = |number: usize| -> Result<(usize, Vec<f64>)> {
            let (stream, own) = (Device::cpu().stream()?, ends[number]..ends[number + 1]);
            let rank = Rank { number, rows: Host(host.0[own.clone()].to_vec()), world: &world };
            let (b, mut x) = vectors(&b[own], &stream)?;
            Ok((method.solve(rank, Copying, &b, &mut x, &control, &stream)?.or_error()?.iterations, x.to_vec(&stream)?))
        };
        let (counts, parts): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
            [0, 1, 2]
                .map(|number| scope.spawn(move || run(number)))
                .into_iter()
                .map(|rank| rank.join().unwrap())
                .collect::<Result<_>>()
        })?;
        assert!(host.residual(&b, &parts.concat()) <= 1e-8, "{method}");

        let stream = Device::cpu().stream()?;
        let (a, (b, mut x)) = (host.upload(&stream)?, vectors(&b, &stream)?);
        assert_eq!(counts, [method.solve(&a, Identity, &b, &mut x, &control, &stream)?.iterations; 3], "{method}");
    }
    Ok(())
}
