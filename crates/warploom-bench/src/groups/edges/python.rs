//! Group `python`: the installed package, in a process that is told through a pipe what to time.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use warploom_sparse::{BlockMatrix, BlockShape};

use super::operands::{Operands, TOLERANCE};
use super::{Interface, compare, matrix_orders, vector_lengths};
use crate::groups::reblock::CASES;
use crate::peers::{python, scipy};
use crate::prelude::*;

const LEVEL1: &[&str] = &["scal", "axpy", "copy", "swap", "rot", "dot", "nrm2", "iamax", "batched scal"];
const SPARSE: &[&str] = &["reblock", "refresh", "product", "check and product", "solve"];

struct Python {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Python {
    fn start() -> Result<Self> {
        let mut child =
            python::command(include_str!("serve.py")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { replies: BufReader::new(child.stdout.take().context("Python has no output")?), child })
    }

    /// Calls the method of `serve.py` that the request begins with. It may read a matrix that follows.
    fn ask(&mut self, request: Value, matrix: Option<&BlockMatrix<f64>>) -> Result<Value> {
        let (input, mut reply) = (self.child.stdin.as_mut().context("Python has no input")?, String::new());
        input.write_all(format!("{request}\n").as_bytes())?;
        matrix.map_or(Ok(()), |matrix| scipy::send(matrix, input))?;
        ensure!(self.replies.read_line(&mut reply)? > 0, "Python ended");
        Ok(serde_json::from_str(&reply)?)
    }

    fn number(&mut self, request: Value) -> Result<f64> {
        self.ask(request, None)?.as_f64().context("Python gave no number")
    }

    fn run_all(&mut self, bench: &Bench, library: &str, jobs: &[&str], operands: &mut Operands) -> Result<()> {
        let length = operands.x.len();
        self.ask(json!(["load", library, length, operands.periods, TOLERANCE]), None)?;
        for job in jobs {
            bench.case(format!("{library}: {job}, {length}"), |case| {
                compare(bench, case, job, operands, self)?;
                let peer: Option<(String, f64)> = serde_json::from_value(self.ask(json!(["time_peer", job]), None)?)?;
                peer.inspect(|(name, seconds)| case.peer_us(name, seconds * 1e6));
                Ok(())
            });
        }
        Ok(())
    }
}

impl Drop for Python {
    /// Waiting closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

impl Interface for Python {
    fn digest(&mut self, job: &str, _: &mut Operands) -> Result<f64> {
        self.number(json!(["digest", job]))
    }

    fn time(&mut self, job: &str, calls: usize, _: &mut Operands) -> Result<f64> {
        self.number(json!(["time", job, calls]))
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let greeting = json!(["open", bench.stream().device().to_string()]);
    let started = Python::start().and_then(|mut python| Ok((python.ask(greeting, None)?, python)));
    let Ok((libraries, mut python)) = started else {
        bench.skip("`python3` cannot import `warploom`; WARPLOOM_PYTHON can name another Python");
        return Ok(());
    };
    let libraries: Vec<String> = serde_json::from_value(libraries)?;
    for length in vector_lengths(bench) {
        let mut operands = Operands::vectors(length, bench)?;
        libraries.iter().try_for_each(|library| python.run_all(bench, library, LEVEL1, &mut operands))?;
    }
    for order in matrix_orders(bench) {
        let (mut operands, cpu) = (Operands::with_matrix(order, bench)?, Device::cpu().stream()?);
        let (system, file) = (operands.system.as_mut().context("no matrix")?, tempfile::NamedTempFile::new()?);
        python
            .ask(json!(["receive", bench.is_cpu().then(|| file.path().to_str())]), Some(&system.a.to_device(&cpu)?))?;
        system.file = Some(file);
        for library in libraries.iter().filter(|library| *library != "cupy") {
            let files: &[&str] = if library == "numpy" { &["mmread"] } else { &[] };
            python.run_all(bench, library, &[SPARSE, files].concat(), &mut operands)?;
        }
    }
    if bench.is_cpu() { beside_tobsr(bench, &mut python) } else { Ok(()) }
}

/// The cases of group `reblock`, with empty rows added so that the new blocks divide the shape.
fn beside_tobsr(bench: &Bench, python: &mut Python) -> Result<()> {
    for (family, from, to, _) in CASES {
        let (from, to): (BlockShape, BlockShape) = (from.parse()?, to.parse()?);
        bench.case(format!("scipy: {}, {from} to {to}", family.name(bench)), |case| {
            let mut rows = family.rows(bench);
            rows.offsets.resize((rows.offsets.len() - 1).next_multiple_of(to.area()) + 1, rows.columns.len() as i32);
            let reply = python.ask(json!(["time_tobsr", to.rows(), to.columns()]), Some(&rows.matrix(from, bench)?))?;
            let (ours, theirs, bytes): (f64, f64, usize) = serde_json::from_value(reply)?;
            case.bytes(bytes);
            case.own_us(ours * 1e6);
            case.peer_us("SciPy", theirs * 1e6);
            Ok(())
        });
    }
    Ok(())
}
