//! Tells how a solve went.

use serde_json::json;
use warploom_solve::{Attempt, Outcome, Stop, Survey};

use super::Arguments;
use crate::report::Report;

pub fn describe(attempts: &[Attempt], outcome: Outcome, report: &mut Report) {
    let mut entries = Vec::new();
    for (index, Attempt { method, preconditioner, outcome, .. }) in attempts.iter().enumerate() {
        let result = outcome.as_ref().map_or_else(ToString::to_string, ToString::to_string);
        let label = if index + 1 == attempts.len() { "solver" } else { "tried" };
        report.fact(label, format_args!("{method} with {preconditioner}: {result}"));
        entries.push(
            json!({"method": method.to_string(), "preconditioner": preconditioner.to_string(), "result": result}),
        );
        report.field("method", method.to_string());
        report.field("preconditioner", preconditioner.to_string());
    }
    report.field("attempts", entries);
    report.field("converged", outcome.converged());
    report.field("iterations", outcome.iterations);
    report.field("residual", outcome.residual);
}

/// Why there was no convergence, and what might help.
pub fn explain(outcome: Outcome, survey: &Survey, arguments: &Arguments) -> String {
    let advice = match (outcome.stop, survey.empty_row, survey.zero_diagonals) {
        (_, Some(row), _) => format!("Row {} is all zero, so the matrix is singular", row + 1),
        (Stop::IterationLimit, ..) => "Raise --max-iterations".into(),
        (Stop::Rounding, ..) if outcome.residual < 1e-4 => "Loosen --tol".into(),
        _ if arguments.is_forced() => "Without --method and --preconditioner, others are tried".into(),
        (.., 0) => "The matrix may be singular or too ill-conditioned for these methods; try a direct solver".into(),
        (.., zeros) => format!(
            "The diagonal has {zeros} zeros, which these preconditioners cannot pivot around; try a direct solver"
        ),
    };
    let unwritten =
        arguments.output.as_ref().map_or(String::new(), |path| format!(" {} was not written.", path.display()));
    format!("no convergence to {:e}: {outcome}. {advice}.{unwritten}", arguments.tol)
}
