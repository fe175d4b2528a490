//! Seeded mutations of valid files: each is refused with its name, or gives a sound matrix.
//!
//! `WARPLOOM_FUZZ_ROUNDS` sets how many each parser gets.

use fastrand::Rng;
use warploom_formats::{Structure, read};

use crate::fixtures::*;
use crate::{npz, round_trip::CANONICAL};

const WORDS: &str = "0|1|2|3|-1|\n|\r| |%|,|(|)|'|e|D|.|nan|99999|4294967296|9223372036854775807|-9223372036854775808|\
    18446744073709551615|symmetric|skew-symmetric|hermitian|array|pattern|complex|True|>i2|c8|\0\0\0\0\0\0\0\x7f";

fn mutate(random: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        // Half of the changes go near the end, where the data is.
        let earliest = if random.bool() { bytes.len().saturating_sub(40) } else { 0 };
        let start = random.usize(earliest..=bytes.len());
        let word = random.choice(WORDS.split('|').collect::<Vec<_>>()).unwrap().as_bytes();
        let (removed, inserted) = match random.u8(..8) {
            0 => (1, vec![random.u8(..)]),
            1 => (1, vec![random.u8(..5)]),
            2 => (random.usize(..10), vec![]),
            3 => (0, bytes[start..].iter().copied().take(random.usize(..20)).collect()),
            4 => (bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count(), word.to_vec()),
            5 if random.u8(..4) == 0 => (bytes.len(), vec![]),
            _ => (word.len(), word.to_vec()),
        };
        bytes.splice(start..bytes.len().min(start + removed), inserted);
    }
    bytes
}

fn fuzz(name: &str, mut next_file: impl FnMut(&mut Rng) -> Vec<u8>) {
    let rounds = std::env::var("WARPLOOM_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random, mut accepted) = (folder.path().join(name), Rng::with_seed(3), 0);
    for round in 0..rounds {
        std::fs::write(&path, next_file(&mut random)).unwrap();
        match read(&path) {
            Err(error) => assert_eq!((error.path(), error.io_kind()), (Some(&*path), None), "round {round}: {error}"),
            Ok(matrix) if matrix.shape()[0] < 1000 && matrix.to_csr::<num_complex::Complex64>().is_ok() => {
                accepted += 1;
                let stored = entries(&matrix);
                if accepted % 16 == 0 {
                    let back =
                        round_trip(if *matrix.structure() == Structure::Dense { "a.npz" } else { "a.mtx" }, &matrix);
                    // As text, so that NaN equals NaN.
                    assert_eq!(format!("{:?}", entries(&back)), format!("{stored:?}"), "round {round}");
                }
            }
            Ok(_) => {}
        }
        std::fs::remove_file(&path).unwrap();
    }
    assert!(accepted > 0 && accepted < rounds, "{accepted} of {rounds} were accepted");
}

#[test]
fn matrix_market() {
    fuzz("a.mtx", |random| {
        let text = market_text(random.choice(CANONICAL).unwrap());
        mutate(random, text.as_bytes())
    });
}

#[test]
fn containers() {
    let matrix = market(CANONICAL[3]);
    let files = [written("a.mtx.gz", &matrix), written("a.npz", &matrix), npz::samples()[0].bytes()];
    fuzz("a.npz", |random| {
        let file = random.choice(&files).unwrap();
        mutate(random, file)
    });
}

#[test]
fn arrays_inside_a_sound_archive() {
    let samples = npz::samples();
    fuzz("a.npz", |random| {
        let mut archive = random.choice(&samples).unwrap().clone();
        let array = random.choice(archive.0.values_mut()).unwrap();
        *array = mutate(random, array);
        archive.bytes()
    });
}
