//! One random function: mixed integer and float expressions, casts and control flow. It cannot fault.

use fastrand::Rng;

/// The types, in the order of a sample's `first` and `second` tuples.
const TYPES: [&str; 11] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "f32", "f64"];

struct Generator {
    rng: Rng,
    /// How many loops enclose the code being written.
    loops: usize,
}

pub fn function(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), loops: 0 };
    let mut text = String::from("fn run(s: Sample) -> (Numbers, Numbers, [i32; 4]) {\n");
    text += &format!("let {} = s.first;\nlet {} = s.second;\n", variables("mut a"), variables("mut b"));
    text += "let mut table = [1, -2, 3, -4];\n";
    for _ in 0..24 {
        text += &generator.statement(2);
    }
    text + &result() + "\n}\n"
}

fn variables(prefix: &str) -> String {
    format!("({})", TYPES.map(|ty| format!("{prefix}_{ty}")).join(", "))
}

fn result() -> String {
    format!("({}, {}, table)", variables("a"), variables("b"))
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn variable(&mut self, ty: &str) -> String {
        format!("{}_{ty}", self.pick(&["a", "b"]))
    }

    fn block(&mut self, depth: u32) -> String {
        format!("{{\n{}}}", (0..self.rng.usize(1..4)).map(|_| self.statement(depth - 1)).collect::<String>())
    }

    fn body(&mut self, depth: u32) -> String {
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        body
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.pick(&TYPES);
        let target = self.variable(ty);
        match self.rng.u32(..if depth > 0 { 16 } else { 10 }) {
            0..=3 => format!("{target} = {};\n", self.value(ty, 3)),
            4..=6 => format!("{target} {}= {};\n", self.pick(&["+", "-", "*"]), self.value(ty, 2)),
            7 => format!("table[{} & 3] ^= {};\n", self.value("usize", 1), self.value("i32", 2)),
            8 if self.loops > 0 => format!("if {} {{ {}; }}\n", self.condition(1), self.pick(&["break", "continue"])),
            8 => format!("if {} % 32 == 5 {{ return {}; }}\n", self.variable("u32"), result()),
            9 => format!("(a_{ty}, b_{ty}) = (b_{ty}, {});\n", self.value(ty, 2)),
            10 | 11 => format!("if {} {} else {}\n", self.condition(2), self.block(depth), self.block(depth)),
            12 => format!("for i in 0..{} & 3 {{ a_u8 ^= i; {} }}\n", self.value("u8", 1), self.body(depth)),
            13 => {
                format!("for i in (-1..={} % 4).rev() {{ b_i16 += i; {} }}\n", self.value("i16", 1), self.body(depth))
            }
            14 => format!(
                "{{ let mut n = 0; while n < 3 && {} {{ n += 1; {} }} }}\n",
                self.condition(1),
                self.body(depth)
            ),
            _ => format!("{{ let mut {target} = {}; {} }}\n", self.value(ty, 2), self.block(depth)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.pick(&TYPES);
        match self.rng.u32(..if depth > 1 { 5 } else { 3 }) {
            0..=2 => {
                let operator = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
                format!("({} {operator} {})", self.value(ty, depth), self.value(ty, depth - 1))
            }
            3 => format!("!{}", self.condition(depth - 1)),
            _ => format!("({} {} {})", self.condition(1), self.pick(&["&&", "||", "^", "&"]), self.condition(1)),
        }
    }

    fn literal(&mut self, ty: &str) -> String {
        match (self.rng.u32(..4), ty.starts_with('f')) {
            (0, false) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            (0, true) => format!("{ty}::{}", self.pick(&["MAX", "MIN_POSITIVE", "EPSILON", "INFINITY"])),
            (_, false) => format!("{}{ty}", self.rng.u8(..128)),
            (_, true) => format!("{}e{}{ty}", self.rng.f64(), self.rng.i32(-3..12)),
        }
    }

    fn value(&mut self, ty: &str, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u32(..4) == 0 { self.literal(ty) } else { self.variable(ty) };
        }
        let other = self.pick(&TYPES);
        let mut operand = || self.value(ty, depth - 1);
        let (a, b) = (operand(), operand());
        match self.rng.u32(..16) {
            0..=3 => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
            4..=6 => format!("({} as {ty})", self.value(other, depth - 1)),
            7 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(1)),
            8 => format!(
                "(match {} {{ 0..=40 | 200 => {a}, n if n & 1 == 0 => n as {ty}, _ => {b} }})",
                self.variable("u8")
            ),
            // The operands' order matters here.
            9 => format!("({0} - {{ {0} = {a}; {b} }})", self.variable(ty)),
            _ if ty.starts_with('f') => self.float(ty, &a, &b),
            _ => self.integer(ty, &a, &b),
        }
    }

    fn float(&mut self, ty: &str, a: &str, b: &str) -> String {
        match self.rng.u32(..6) {
            0 | 1 => format!("({a} {} {b})", self.pick(&["/", "/", "%"])),
            2 => format!("(-{a})"),
            3 => format!("{a}.mul_add({b}, {})", self.variable(ty)),
            // Adding zero drops the sign of a zero, which the standard functions may take from either operand.
            4 => format!("({a}.{}({b}) + 0.0)", self.pick(&["min", "max"])),
            _ => format!(
                "{a}.{}()",
                self.pick(&["abs", "sqrt", "floor", "ceil", "round", "trunc", "fract", "round_ties_even"])
            ),
        }
    }

    fn integer(&mut self, ty: &str, a: &str, b: &str) -> String {
        match self.rng.u32(..10) {
            0 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            1 => format!("({a} {} {})", self.pick(&["<<", ">>"]), {
                let count = self.pick(&TYPES[..9]);
                self.variable(count)
            }),
            2 => format!("({a} {} (({b} & 63) + 1))", self.pick(&["/", "%"])),
            3 => format!("({}{a})", if ty.starts_with('i') { self.pick(&["-", "!"]) } else { "!" }),
            4 => format!("{a}.checked_{}({b}).unwrap_or(7)", self.pick(&["add", "sub", "mul", "div"])),
            5 => {
                format!("{a}.{}({b})", self.pick(&["min", "max", "saturating_add", "saturating_sub", "saturating_mul"]))
            }
            6 => format!(
                "({a}.{}() as {ty})",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros", "reverse_bits"])
            ),
            7 => format!("{a}.{}({})", self.pick(&["rotate_left", "rotate_right", "pow"]), self.variable("u32")),
            8 => format!("{a}.{}(({b} & 63) + 1)", self.pick(&["rem_euclid", "div_euclid"])),
            _ => format!("({a}.abs_diff({b}) as {ty} ^ table[{} % 4] as {ty})", self.variable("usize")),
        }
    }
}
