//! The runnable examples give the right answers.

#![allow(dead_code, reason = "their `main` functions are for people")]

#[path = "../../examples/alignment.rs"]
mod alignment;
#[path = "../../examples/heat.rs"]
mod heat;
#[path = "../../examples/histogram.rs"]
mod histogram;
#[path = "../../examples/lattice_boltzmann.rs"]
mod lattice_boltzmann;
#[path = "../../examples/matrix_product/main.rs"]
mod matrix_product;
#[path = "../../examples/shallow_water.rs"]
mod shallow_water;
#[path = "../../examples/tree_reduction.rs"]
mod tree_reduction;

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

on_every_device! {
    fn the_histogram_is_a_bell(stream: &Stream) -> Result<()> {
        let counts = histogram::run(40_000, 6, stream)?;
        assert_eq!(counts.iter().sum::<u32>(), 40_000);
        for (&count, share) in counts.iter().zip([0.02275f64, 0.13591, 0.34134, 0.34134, 0.13591, 0.02275]) {
            let expected = 40_000.0 * share;
            assert!((f64::from(count) - expected).abs() < 4.0 * expected.sqrt(), "{counts:?}");
        }
        Ok(())
    }

    fn the_matrix_product_is_exact_past_the_edges_of_tiles(stream: &Stream) -> Result<()> {
        for shape in [[131, 21, 139], [1, 1, 1], [3, 0, 2]] {
            assert_eq!(matrix_product::run(shape, stream)?.1, 0, "{shape:?}");
        }
        Ok(())
    }
}

on_every_device! {
    fn heat_decays_as_its_slowest_mode_must(stream: &Stream) -> Result<()> {
        let (side, angle) = (14, std::f32::consts::PI / 13.0);
        let mode = |index: [usize; 3]| index.iter().map(|&at| (angle * at as f32).sin()).product::<f32>();
        let start = Array::from_fn([side; 3], mode, stream)?;
        let decay = (1.0 - 6.0 * heat::DIFFUSIVITY * (1.0 - angle.cos())).powi(20);
        for (before, after) in start.to_vec(stream)?.into_iter().zip(heat::advance(start, 20, stream)?.to_vec(stream)?) {
            assert!((after - decay * before).abs() < 1e-5, "{before} became {after}");
        }
        Ok(())
    }

    fn the_picture_of_heat_is_bright_at_a_ball_and_black_at_the_wall(stream: &Stream) -> std::result::Result<(), Box<dyn std::error::Error>> {
        let file = tempfile::NamedTempFile::new()?;
        let (_, hottest) = heat::simulate(20, 2, file.path(), stream)?;
        assert!(hottest > 0.9 && hottest <= 1.0);
        let mut pixels = [0; 3 * 20 * 20];
        png::Decoder::new(std::io::BufReader::new(file)).read_info()?.next_frame(&mut pixels)?;
        let pixels = pixels.as_chunks::<3>().0;
        assert_eq!((pixels[7 * 20 + 6][..2].to_vec(), pixels[0]), (vec![255, 255], [0; 3]));
        Ok(())
    }

    fn shallow_water_keeps_its_mass_and_swings_as_theory_says(stream: &Stream) -> Result<()> {
        let (side, steps, angle) = (32, 40, std::f32::consts::TAU / 32.0);
        // Half a period turns a low wave over, and the flux damps it by a viscosity of (1 - Courant) / 2.
        let swing = -(-0.5 * (1.0 - shallow_water::COURANT) * angle * angle * shallow_water::COURANT * steps as f32).exp();
        for axis in 0..2 {
            let wave = |at: [usize; 2]| 1e-3 * (angle * at[axis] as f32).sin();
            let depths = shallow_water::simulate(side, steps, |at| 1.0 + wave(at), stream)?;
            assert!((depths.iter().map(|&depth| f64::from(depth)).sum::<f64>() - 1024.0).abs() < 1e-3);
            for (number, depth) in depths.into_iter().enumerate() {
                assert!((depth - 1.0 - swing * wave([number / side, number % side])).abs() < 2e-5, "{number}: {depth}");
            }
        }
        Ok(())
    }

    fn the_lattice_keeps_its_mass_and_shows_its_viscosity(stream: &Stream) -> Result<()> {
        let (density, viscosity) = lattice_boltzmann::simulate(14, 16, stream)?;
        assert!((density - 1.0).abs() < 1e-5, "{density}");
        assert!((viscosity / f64::from(lattice_boltzmann::VISCOSITY) - 1.0).abs() < 0.05, "{viscosity}");
        Ok(())
    }
}

on_every_device! {
    fn the_alignment_scores_as_a_plain_table_does(stream: &Stream) -> Result<()> {
        use alignment::{GAP, MATCH, MISMATCH};
        let (first, second) = alignment::relatives(270);
        for (down, across) in [(&first[..], &second[20..]), (&first[..3], &second[..130]), (&first[..0], &second[..2])] {
            let mut row: Vec<_> = (0..=across.len() as i32).map(|gaps| gaps * GAP).collect();
            for a in down {
                let above = row.clone();
                row[0] += GAP;
                for (j, b) in across.iter().enumerate() {
                    row[j + 1] = (above[j] + if a == b { MATCH } else { MISMATCH }).max(above[j + 1].max(row[j]) + GAP);
                }
            }
            assert_eq!(alignment::score(down, across, stream)?, row[across.len()]);
        }
        Ok(())
    }

    fn each_subtree_has_what_lies_under_it(stream: &Stream) -> Result<()> {
        let mut expected: Vec<_> = (0..2000).map(|weight| tree_reduction::Subtree { weight, nodes: 1, height: 0 }).collect();
        for node in (1..2000).rev() {
            let (child, parent) = (expected[node as usize], &mut expected[tree_reduction::parent(node) as usize]);
            (parent.weight, parent.nodes) = (parent.weight + child.weight, parent.nodes + child.nodes);
            parent.height = parent.height.max(child.height + 1);
        }
        let (tree, weights) = (tree_reduction::tree(2000, stream)?, Array::from_fn(2000, |[node]| node as u64, stream)?);
        assert_eq!(tree_reduction::reduce(&tree, &weights, stream)?.to_vec(stream)?, expected);
        Ok(())
    }
}
