//! Arithmetic: exact where Rust is, and within a stated distance for the math library.

use warploom::prelude::*;

use crate::agreement::{Sample, samples};

agree! { literals_and_nothing_fused:
    fn run(s: Sample) -> (u64, f64, f32, f64, f32, i32, (f64, f32)) {
        let (a, b) = (s.first.9, s.second.9);
        let k = (s.first.2 % 4096 + 1) as f32;
        let tiny = (5e-324 * s.y, 1e-45 * s.y as f32);
        (0.1f64.to_bits(), 16777217.0 - 16777216.0, a * b + a, s.x * s.y - s.y, 1.00000017881393432617187499, (k / (k + a * 0.0)) as i32, tiny)
    }
}

agree! { float_methods:
    fn run(s: Sample) -> ([f64; 8], [bool; 4], f32) {
        let (a, b) = (s.first.10, s.y);
        let values = [
            a.signum(), a.recip(), b.copysign(s.x), a.clamp(-b, b), a.rem_euclid(b), a.to_radians(), f64::from(s.k).powi(3),
            f64::from_bits(b.to_bits() ^ 1 << 40),
        ];
        (values, [a.is_nan(), a.is_finite(), a.is_infinite(), !a.is_nan() && a.is_sign_negative()], f32::sqrt(s.first.9))
    }
}

agree! { integer_methods:
    fn run(s: Sample) -> ([u64; 7], [u32; 3], [i32; 5], [bool; 3], (u8, bool), (i64, bool)) {
        let (big, step) = (s.first.6, s.n as u64 + 1);
        let wide = [
            big.div_ceil(step), (big >> 2).next_multiple_of(step), (big >> 1).next_power_of_two(), big.isqrt(),
            s.first.7.unsigned_abs(), big.wrapping_neg(), big.clamp(5, 1 << 40),
        ];
        let counts = [(big | 1).ilog2(), s.first.1.count_zeros(), s.first.4.wrapping_shl(s.second.4)];
        let signed = [s.first.5.signum(), s.k.abs(), s.k.div_euclid(-3), s.k.rem_euclid(-3), std::cmp::max(s.k, 2)];
        let flags = [big.is_power_of_two(), big.is_multiple_of(s.n as u64), s.k.is_negative()];
        (wide, counts, signed, flags, s.first.0.overflowing_sub(s.second.0), s.first.7.overflowing_mul(s.second.7))
    }
}

agree! { half_precision:
    #[helper] fn mix<T: Real>(a: T, b: T) -> ([T; 6], [bool; 3]) {
        let mut c = a;
        c *= b;
        c -= a;
        ([a + b, a * b, a / b, a % b, -a, c], [a < b, a == -a, a >= b])
    }
    fn run(s: Sample) -> (([f16; 6], [bool; 3]), ([bf16; 6], [bool; 3]), f32, f16) {
        let (a, b) = (s.first.9, s.second.9);
        let negative_zero = f16::from_f32(-1e-30 * s.y as f32);
        (mix(f16::from_f32(a), f16::from_f32(b)), mix(bf16::from_f32(a), bf16::from_f32(b)), f16::from_bits(s.first.2).to_f32(), negative_zero)
    }
}

agree! { complex:
    fn run(s: Sample) -> ([c64; 14], c32, f64, bool) {
        let (a, b) = (Complex::new(s.x, s.first.10), c64::new(s.y, s.second.10));
        let (mut product, mut quotient) = (a, a);
        product *= b;
        quotient /= b;
        quotient += s.y;
        let all = [a + b, a - b, a * b, a / b, -a, product, quotient, a * s.y, a / s.y - s.x, s.y * a, s.y - a, s.y / a, a.conj(), a.inv()];
        let small = Complex { re: s.first.9, im: 0.5 };
        (all, small * small, a.norm_sqr(), a == b)
    }
}

macro_rules! transcendentals {
    ($name:ident $(, $attribute:ident)?: $ty:ty) => {
        $(#[$attribute])?
        fn $name(x: $ty, y: $ty) -> [$ty; 22] {
            let unit = x / 2.1;
            [
                x.exp(), x.exp2(), x.exp_m1(), y.ln(), y.ln_1p(), y.log2(), y.log10(), y.powf(x), x.cbrt(), x.hypot(y), x.sin(),
                x.cos(), x.tan(), unit.asin(), unit.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(), x.tanh(), x.asinh(),
                (y + 1.0).acosh(),
            ]
        }
    };
}

transcendentals!(plain_double: f64);
transcendentals!(plain_single: f32);
transcendentals!(double, device: f64);
transcendentals!(single, device: f32);

#[kernel]
fn math(s: &Sample, wide: &mut [f64; 22], narrow: &mut [f32; 22], roots: &mut [c64; 2]) {
    *wide = double(s.x, s.y);
    *narrow = single(s.x as f32, s.y as f32);
    let z = c64::new(s.x, s.y - 2.0);
    *roots = [z.sqrt(), z.ln().exp()];
}

warploom_testkit::on_every_device! {
    fn the_math_library_is_within_five_units_of_the_last_place(stream: &Stream) -> warploom::Result<()> {
        let (samples, count) = (samples(), samples().len());
        let (mut wide, mut narrow, mut roots) = (Array::zeros(count, stream)?, Array::zeros(count, stream)?, Array::zeros(count, stream)?);
        math(&Array::from_slice(&samples, stream)?, &mut wide, &mut narrow, &mut roots).run(stream)?;
        let (wide, narrow, roots) = (wide.to_vec(stream)?, narrow.to_vec(stream)?, roots.to_vec(stream)?);
        for (i, s) in samples.iter().enumerate() {
            let (double, single) = (plain_double(s.x, s.y), plain_single(s.x as f32, s.y as f32));
            for f in 0..22 {
                assert!(wide[i][f].to_bits().abs_diff(double[f].to_bits()) <= 5, "f64 function {f} on {s:?}");
                assert!(narrow[i][f].to_bits().abs_diff(single[f].to_bits()) <= 5, "f32 function {f} on {s:?}");
            }
            let z = c64::new(s.x, s.y - 2.0);
            assert!((roots[i][0] - z.sqrt()).norm() < 1e-14 && (roots[i][1] - z).norm() < 1e-14, "{z}");
        }
        Ok(())
    }
}
