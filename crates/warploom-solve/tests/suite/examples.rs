//! The runnable example gives the right answer.

#![allow(dead_code, reason = "its `main` is for people")]

#[path = "../../examples/finite_elements.rs"]
mod finite_elements;

use warploom::Stream;

warploom_testkit::on_every_device! {
    fn newton_converges_quickly_to_the_known_surface(stream: &Stream) -> Result<(), Box<dyn std::error::Error>> {
        let (norms, error) = finite_elements::run(4, stream)?;
        assert!(norms.len() <= 8 && norms[norms.len() - 1] < 1e-10 * norms[0], "{norms:?}");
        assert!(error < 0.1, "{error}");
        if !warploom_testkit::is_slow(stream) {
            let (_, finer) = finite_elements::run(8, stream)?;
            assert!(finer < error / 2.5, "{error} fell only to {finer}");
        }
        Ok(())
    }
}
