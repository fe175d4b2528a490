//! Heat flows through a cube from three hot balls, and a picture of its middle plane is written.
//!
//! `cargo run --release --example heat -- [SIDE] [STEPS] [PICTURE.png]`

use std::error::Error;
use std::path::Path;

use warploom::prelude::*;

/// The share of the difference to each neighbour that flows in a step. Above 1/6 the scheme is unstable.
pub const DIFFUSIVITY: f32 = 0.125;
/// Each ball's centre and radius, in a cube of side 1.
const BALLS: [[f32; 4]; 3] = [[0.5, 0.35, 0.3, 0.16], [0.5, 0.4, 0.72, 0.1], [0.5, 0.72, 0.55, 0.13]];

#[kernel]
fn ignite(#[index] index: [usize; 3], u: &mut f32, side: f32) {
    for ball in BALLS {
        let offset = |axis: usize| index[axis] as f32 / side - ball[axis];
        if (0..3).map(|axis| offset(axis) * offset(axis)).sum::<f32>() < ball[3] * ball[3] {
            *u = 1.0;
        }
    }
}

#[kernel]
fn diffuse(#[index] [i, j, k]: [usize; 3], next: &mut f32, u: View<f32, 3>) {
    let around =
        u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]] + u[[i, j, k - 1]] + u[[i, j, k + 1]];
    *next = u[[i, j, k]] + DIFFUSIVITY * (around - 6.0 * u[[i, j, k]]);
}

#[kernel]
fn heat_and_temperature(u: &f32) -> (f64, f32) {
    (*u as f64, *u)
}

/// From black through red and yellow to white.
#[kernel]
fn paint(pixel: &mut [u8; 3], u: &f32, hottest: f32) {
    *pixel = std::array::from_fn(|channel| (255.0 * (3.0 * *u / hottest - channel as f32)) as u8);
}

/// Advances a cube whose walls stay as they are.
pub fn advance(mut u: Array<f32, 3>, steps: usize, stream: &Stream) -> warploom::Result<Array<f32, 3>> {
    let (mut next, interior) = (u.to_array(stream)?, u.shape().map(|extent| 1..extent.saturating_sub(1)));
    for _ in 0..steps {
        diffuse(&mut next, &u).over(interior.clone()).run(stream)?;
        std::mem::swap(&mut u, &mut next);
    }
    Ok(u)
}

/// Runs the whole example, and gives the heat that is left and the highest temperature.
pub fn simulate(side: usize, steps: usize, picture: &Path, stream: &Stream) -> Result<(f64, f32), Box<dyn Error>> {
    let mut u = Array::zeros([side; 3], stream)?;
    ignite(&mut u, side as f32).run(stream)?;
    let u = advance(u, steps, stream)?;
    let (heat, hottest) = heat_and_temperature(&u).reduce((Sum, Max), stream)?.get()?;

    let mut pixels = Array::zeros([side; 2], stream)?;
    paint(&mut pixels, u.view().indexed::<2>(0, side / 2)?, hottest).run(stream)?;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side.try_into()?, side.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.to_vec(stream)?.as_flattened())?;
    std::fs::write(picture, bytes)?;
    Ok((heat, hottest))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let side = arguments.next().map_or(Ok(192), |side| side.parse())?;
    let steps = arguments.next().map_or(Ok(400), |steps| steps.parse())?;
    let picture = arguments.next().unwrap_or("heat.png".into());
    let device = Device::best()?;
    let (heat, hottest) = simulate(side, steps, picture.as_ref(), &device.stream()?)?;
    println!("{steps} steps of {side}^3 cells on {device}: heat {heat:.1}, hottest {hottest:.3}; wrote {picture}");
    Ok(())
}
