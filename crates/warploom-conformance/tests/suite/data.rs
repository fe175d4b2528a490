//! Structs, enums, arrays, slices, references and constants.

use warploom::prelude::*;

const WEIGHTS: [[f64; 3]; 2] = [[0.1, 1.0 / 3.0, -2.5e-310], [1e300, -0.0, 7.0]];
const WITH_INFINITY: [f32; 3] = [1.5, f32::NEG_INFINITY, f32::NAN];
const PRIMES: &[u16] = &[2, 3, 5, 7, 11];
const MIXED: [(u8, i64, bool); 2] = [(1, i64::MIN, true), (255, -1, false)];
const MAYBE: Option<u8> = Some(4);
static SQUARES: [u32; 4] = [0, 1, 4, 9];

agree! { constants:
    fn run(s: Sample) -> (f64, f32, u16, (u8, i64, bool), u32, u64, f32, usize, u8) {
        const LOCAL: u32 = 3 * 14;
        let wide = 3_000_000_000 as u64 + (-1i8 as u64 >> 60);
        let sizes = const { size_of::<(u8, f64)>() } + PRIMES.len() + cfg!(target_pointer_width = "64") as usize;
        let weight = WEIGHTS[s.n % 2][s.n % 3] * std::f64::consts::PI;
        let byte = MAYBE.map_or(0, |value| value + b'a');
        (weight, WITH_INFINITY[s.n % 3], PRIMES[s.n / 2], MIXED[s.n & 1], SQUARES[s.n % 4] + LOCAL, wide, 0.1 as f32, sizes, byte)
    }
}

agree! { structs_and_enums:
    #[helper] #[derive(Clone, Copy, PartialEq)] enum Wall { None, Slip = -3, Inflow = 300 }
    #[helper] #[derive(Clone, Copy, PartialEq)] struct Metres(f64);
    #[helper] #[derive(Clone, Copy, PartialEq)] struct Nothing;
    #[helper] #[derive(Clone, Copy, PartialEq)]
    struct Cell { wall: Wall, depth: Metres, int: [u8; 3], class: (bool, i16), nothing: Nothing, größe: u8, r#type: u8 }
    #[helper] impl Cell {
        const DRY: Cell = Cell { wall: Wall::None, depth: Metres(0.0), int: [1, 2, 3], class: (true, -9), nothing: Nothing, größe: 5, r#type: 6 };
        fn flood(&mut self, by: f64) { self.depth.0 += by; self.int[1] += 1; }
        fn with(mut self, wall: Wall) -> Self { self.wall = wall; self }
    }
    fn run(s: Sample) -> (i32, f64, [u8; 3], bool, i16, u8) {
        let wall = [Wall::None, Wall::Slip, Wall::Inflow][s.n % 3];
        let mut cells = [Cell::DRY, Cell { depth: Metres(s.y), ..Cell::DRY }.with(wall)];
        cells[s.n / 5].flood(s.x);
        let Cell { depth: Metres(depth), class: (_, class), .. } = &mut cells[1];
        *depth *= 2.0;
        *class += match wall { Wall::None => 1, Wall::Slip | Wall::Inflow => 2 };
        let [dry, last @ Cell { größe, r#type, .. }] = cells;
        (last.wall as i32, last.depth.0, last.int, dry == Cell::DRY && wall != Wall::Slip, last.class.1, größe * r#type)
    }
}

agree! { slices_and_references:
    #[helper] fn total(values: &[i32]) -> i32 {
        match values {
            [] => -1,
            [only] => *only,
            [first, .., last] => first * 100 + last + values[1..].iter().sum::<i32>(),
        }
    }
    #[helper] fn larger<'a>(a: &'a mut i32, b: &'a mut i32) -> &'a mut i32 { if *a > *b { a } else { b } }
    #[helper] fn fallback(wanted: bool) -> &'static [i32] { if wanted { return &[4, 5, 6]; } &[7] }
    #[helper] struct Window<'a> { values: &'a mut [i32], start: usize }
    #[helper] impl Window<'_> { fn bump(&mut self) { self.values[self.start] += 1000; } }
    fn run(s: Sample) -> ([i32; 10], [i32; 6], bool) {
        let mut all: [i32; 10] = std::array::from_fn(|i| s.k * i as i32 - 7);
        let (front, back) = all.split_at_mut(s.n);
        if let Some(first) = front.get_mut(0) { std::mem::swap(first, &mut back[0]); }
        back.swap(0, back.len() - 1);
        Window { values: back, start: 0 }.bump();
        let (mut a, mut b) = (s.k, 3);
        *larger(&mut a, &mut b) -= 50;
        let twice = &&all;
        let ref third = twice[2];
        let long: [usize; 40] = std::array::from_fn(|i| i * s.n);
        let scratch = &mut [0; 4][..];
        scratch[s.n % 4] = long[s.n * 4] as i32;
        scratch[2..].copy_from_slice(&all[..=1]);
        let sums = [total(&all[..s.n]), total(fallback(s.x > 0.0)), a * b, *third, total(scratch), *all.last().unwrap()];
        (all, sums, [a, b] == [s.k, -47] || (s.n, Some(a)) == (3, Some(s.k)))
    }
}

#[device]
#[derive(Clone, Copy)]
struct Reordered(u8, f64, u16);

#[device]
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Aligned(u8, f64, u16);

#[kernel]
fn unpack(before: u8, plain: Reordered, aligned: Aligned, after: u32, out: &mut [f64; 8]) {
    let (Reordered(a, b, c), Aligned(d, e, f)) = (plain, aligned);
    *out = [before as f64, a as f64, b, c as f64, d as f64, e, f as f64, after as f64];
}

/// The macro's own `t` and the caller's are different variables.
macro_rules! hygienic {
    ($t:ident, $value:expr) => {
        #[kernel]
        fn hygienic($t: i32, out: &mut i32) {
            let t = 100;
            *out = t + $value;
        }
    };
}

hygienic!(t, t * 2);

warploom_testkit::on_every_device! {
    fn struct_arguments_keep_rustcs_layout(stream: &Stream) -> warploom::Result<()> {
        let mut out = Array::zeros(1, stream)?;
        unpack(3, Reordered(1, 2.5, 7), Aligned(1, 2.5, 7), 9, &mut out).run(stream)?;
        assert_eq!(out.to_vec(stream)?, [[3.0, 1.0, 2.5, 7.0, 1.0, 2.5, 7.0, 9.0]]);
        Ok(())
    }

    fn macro_hygiene_holds(stream: &Stream) -> warploom::Result<()> {
        let mut out = Array::zeros(1, stream)?;
        hygienic(4, &mut out).run(stream)?;
        assert_eq!(out.to_vec(stream)?, [108]);
        Ok(())
    }
}
