//! Helpers, generics, traits, operators and closures.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

use warploom::prelude::*;

agree! { a_mutable_parameter_is_a_copy:
    #[helper] fn triple(mut a: i32) -> i32 { a *= 3; a }
    fn run(s: Sample) -> (i32, i32) {
        let v = 4;
        (triple(v) + v, triple(s.k) + s.k)
    }
}

agree! { traits_and_generics:
    #[helper] trait Shape: Sized {
        const SIDES: u32;
        type Unit: Copy;
        fn unit() -> Self::Unit;
        fn area(&self) -> f64;
        fn describe(&self) -> f64 { self.area() + Self::SIDES as f64 }
    }
    #[helper] struct Square(f64);
    #[helper] struct Polygon<const N: usize>([f64; N]);
    #[helper] impl Shape for Square {
        const SIDES: u32 = 4;
        type Unit = u8;
        fn unit() -> u8 { 1 }
        fn area(&self) -> f64 { self.0 * self.0 }
    }
    #[helper] impl<const N: usize> Shape for Polygon<N> {
        const SIDES: u32 = N as u32;
        type Unit = f32;
        fn unit() -> f32 { 0.5 }
        fn area(&self) -> f64 { self.0[N - 1] }
        fn describe(&self) -> f64 { -self.area() }
    }
    #[helper] fn both<A: Shape, B>(a: &A, b: B) -> (f64, B::Unit) where B: Shape { (a.describe() * b.describe(), B::unit()) }
    #[helper] fn cube<T: Copy + Mul<Output = T>>(x: T) -> T { x * x * x }
    fn run(s: Sample) -> ((f64, f32), u8, i32, f32) {
        (both(&Square(s.x), Polygon([1.0, 2.0, s.y])), <Square as Shape>::unit(), cube(s.k), cube::<f32>(s.x as f32))
    }
}

agree! { operators:
    #[helper] #[derive(Clone, Copy)] struct Dual<T> { value: T, slope: T }
    #[helper] impl<T: Real> Add for Dual<T> {
        type Output = Self;
        fn add(self, o: Self) -> Self { Dual { value: self.value + o.value, slope: self.slope + o.slope } }
    }
    #[helper] impl<T: Real> Mul for Dual<T> {
        type Output = Self;
        fn mul(self, o: Self) -> Self::Output { Dual { value: self.value * o.value, slope: self.value * o.slope + self.slope * o.value } }
    }
    #[helper] impl Mul<&Dual<f64>> for f64 {
        type Output = Dual<f64>;
        fn mul(self, o: &Dual<f64>) -> Dual<f64> { Dual { value: self * o.value, slope: self * o.slope } }
    }
    #[helper] impl<T: Real> Neg for Dual<T> {
        type Output = Self;
        fn neg(self) -> Self { Dual { value: -self.value, slope: -self.slope } }
    }
    #[helper] impl<T: Real> AddAssign for Dual<T> { fn add_assign(&mut self, o: Self) { *self = *self + o; } }
    #[helper] impl PartialEq for Dual<f64> { fn eq(&self, o: &Self) -> bool { self.value == o.value } }
    #[helper] impl PartialOrd for Dual<f64> {
        fn partial_cmp(&self, o: &Self) -> Option<Ordering> { self.value.partial_cmp(&o.value) }
    }
    #[helper] trait Double { fn double(&mut self); }
    #[helper] impl Double for i32 { fn double(&mut self) { *self *= 2; } }
    #[helper] struct Matrix { cells: [i32; 6], writes: i32 }
    #[helper] impl Index<(usize, usize)> for Matrix {
        type Output = i32;
        fn index(&self, (i, j): (usize, usize)) -> &i32 { &self.cells[i * 3 + j] }
    }
    #[helper] impl IndexMut<(usize, usize)> for Matrix {
        fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut i32 { self.writes += 1; &mut self.cells[i * 3 + j] }
    }
    fn run(s: Sample) -> (f64, f64, [bool; 6], [i32; 6], i32) {
        let (x, wild) = (Dual { value: s.x, slope: 1.0 }, Dual { value: s.first.10, slope: 0.0 });
        let mut f = x * x + 3.0 * &x;
        f += -x;
        let mut m = Matrix { cells: [0; 6], writes: 0 };
        m[(s.n % 2, s.n % 3)] = s.k;
        m[(1, 2)] += m[(0, 0)].abs() + 1;
        m[(0, 1)].double();
        let ref mut last = m[(1, 2)];
        *last -= 4;
        (f.value, f.slope, [x < wild, x <= wild, x > wild, x >= wild, &x == &x, x != wild], m.cells, m.writes)
    }
}

agree! { closures:
    #[helper] fn twice<T, F: Fn(T) -> T>(f: F, x: T) -> T { f(f(x)) }
    #[helper] fn each(n: usize, visit: &mut impl FnMut(usize)) { for i in 0..n { visit(i); } }
    #[helper] fn adder(by: i32) -> impl Fn(i32) -> i32 { move |x| x + by }
    #[helper] fn once(f: impl FnOnce() -> i32) -> i32 { f() }
    #[helper] fn bump(total: &mut usize) { *total += 1; }
    fn run(s: Sample) -> (f64, usize, [i32; 5]) {
        let scale = s.y;
        let nested = twice(|a| twice(|b| b * scale + a, a), s.x);
        let mut total = 0;
        each(s.n, &mut |i| { if i == 3 { return; } total += i * i; });
        let borrowed = &mut total;
        let mut count = |_| bump(borrowed);
        each(2, &mut count);
        count(0);
        let mut seed = s.k;
        let mut counter = move || { seed += 1; seed };
        let first = counter();
        let mut copy = counter;
        let (second, again) = (counter(), copy());
        let mut owned = s.k;
        (nested, total, [first + second * 100, again, seed, twice(&adder(s.k), 1), once(move || { owned *= 2; owned })])
    }
}

#[device]
fn even(n: u32) -> bool {
    n == 0 || odd(n - 1)
}

#[device]
fn odd(n: u32) -> bool {
    n != 0 && even(n - 1)
}

#[kernel]
fn recursive(n: u32, out: &mut bool) {
    *out = even(n);
}

mod library {
    #[warploom::device]
    pub fn limit<T: warploom::lang::Ordered>(a: T, b: T) -> T {
        a.min(b)
    }
}

mod hiding {
    use super::library::*;

    fn limit(_: i32, _: i32) -> i32 {
        99
    }

    #[warploom::kernel]
    pub fn hidden(out: &mut i32) {
        *out = limit(*out, 2) + limit(1, 2);
    }

    #[test]
    fn the_plain_function_wins_on_the_host() {
        assert_eq!(limit(1, 2), 99);
    }
}

#[device]
trait Norm: Sized {
    fn size(self) -> i32;
}

#[device]
#[derive(Clone, Copy)]
struct Point;

impl Point {
    fn size(self) -> i32 {
        1
    }
}

#[device]
impl Norm for Point {
    fn size(self) -> i32 {
        2
    }
}

#[kernel]
fn sized(out: &mut i32) {
    *out = Point.size();
}

warploom_testkit::on_every_device! {
    fn recursion_is_refused(stream: &Stream) -> warploom::Result<()> {
        let mut out = Array::from_slice(&[false], stream)?;
        let error = recursive(4, &mut out).run(stream).unwrap_err().to_string();
        assert!(error.contains("`even` calls `odd` calls `even`") && error.contains("functions.rs"), "{error}");
        Ok(())
    }

    fn an_unmarked_function_cannot_hide_a_marked_one(stream: &Stream) -> warploom::Result<()> {
        let error = hiding::hidden(&mut Array::zeros(1, stream)?).run(stream).unwrap_err().to_string();
        assert!(error.contains("hiding::limit` is not marked #[device]"), "{error}");
        Ok(())
    }

    fn every_device_calls_the_marked_method(stream: &Stream) -> warploom::Result<()> {
        let mut out = Array::zeros(1, stream)?;
        sized(&mut out).run(stream)?;
        assert_eq!((out.to_vec(stream)?[0], Point.size()), (2, 1));
        Ok(())
    }
}
