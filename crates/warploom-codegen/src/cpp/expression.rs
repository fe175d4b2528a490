//! Spells Rust's scalar operations in C++, which has undefined behaviour where Rust wraps, masks or saturates.

use crate::{Binary, Scalar, Unary};

/// A scalar with exactly these bits.
pub(super) fn literal(scalar: Scalar, bits: u64) -> String {
    let value = scalar.value(bits);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if f32::from_bits(bits as u32).is_finite() => float(f32::from_bits(bits as u32).into(), "f"),
        Scalar::F64 if f64::from_bits(bits).is_finite() => float(f64::from_bits(bits), ""),
        Scalar::F32 => format!("wl::bit_cast<f32>(u32({bits:#x}))"),
        Scalar::F64 => format!("wl::bit_cast<f64>(u64({bits:#x}))"),
        Scalar::U32 => format!("{value}u"),
        Scalar::U64 => format!("u64({value}u)"),
        Scalar::I32 if value >= 0 => value.to_string(),
        Scalar::I64 if value == i64::MIN.into() => "i64(-9223372036854775807 - 1)".into(),
        _ => format!("{}({value})", scalar.name()),
    }
}

/// Decimal where that is exact, else hexadecimal, so that no compiler has to round.
fn float(value: f64, suffix: &str) -> String {
    let magnitude = value.abs();
    let text = if magnitude < 1e6 && (magnitude * 1024.0).fract() == 0.0 {
        let digits = format!("{magnitude:.10}");
        let digits = digits.trim_end_matches('0');
        format!("{digits}{}{suffix}", if digits.ends_with('.') { "0" } else { "" })
    } else {
        let (exponent, fraction) = ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() & ((1 << 52) - 1));
        format!("0x{}.{fraction:013x}p{}{suffix} /* {magnitude:e} */", exponent.min(1), exponent.max(1) - 1023)
    };
    if value.is_sign_negative() { format!("(-{text})") } else { text }
}

/// The unsigned type that arithmetic on `scalar` is done in: C++ would promote a narrower one to `int`.
fn wide(scalar: Scalar) -> Scalar {
    Scalar::integer(scalar.size().max(4), false)
}

fn convert(from: Scalar, to: Scalar, value: &str) -> String {
    if from == to { value.into() } else { format!("{}({value})", to.name()) }
}

pub(super) fn unary(operator: Unary, scalar: Scalar, operand: &str) -> String {
    match operator {
        Unary::Not if scalar == Scalar::Bool => format!("!{operand}"),
        Unary::Neg if scalar.is_float() => format!("-{operand}"),
        Unary::Not => format!("{}(~{operand})", scalar.name()),
        Unary::Neg => binary(Binary::Sub, scalar, "0", operand),
    }
}

/// `scalar` is the type of `left`.
pub(super) fn binary(operator: Binary, scalar: Scalar, left: &str, right: &str) -> String {
    let symbol =
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="][operator as usize];
    let plain = format!("{left} {symbol} {right}");
    let widen = |operand| convert(scalar, wide(scalar), operand);
    let count = || format!("(u32({right}) & {})", scalar.bits() - 1);
    match operator {
        Binary::Rem if scalar.is_float() => math("fmod", scalar, &[left.into(), right.into()]),
        _ if scalar.is_float() || operator.compares() => plain,
        Binary::Add | Binary::Sub | Binary::Mul => {
            convert(wide(scalar), scalar, &format!("{} {symbol} {}", widen(left), widen(right)))
        }
        Binary::Shl => convert(wide(scalar), scalar, &format!("{} << {}", widen(left), count())),
        Binary::Shr => format!("{}({left} >> {})", scalar.name(), count()),
        _ if scalar.size() < 4 => format!("{}({plain})", scalar.name()),
        _ => plain,
    }
}

pub(super) fn cast(from: Scalar, to: Scalar, value: &str) -> String {
    if !from.is_float() || to.is_float() {
        return convert(from, to, value);
    }
    let (least, greatest) = to.limits();
    let suffix = if from == Scalar::F32 { "f" } else { "" };
    format!(
        "wl::saturate<{}>({value}, {least}.0{suffix}, {}.0{suffix}, {}, {})",
        to.name(),
        greatest + 1,
        literal(to, to.wrap(least)),
        literal(to, to.wrap(greatest))
    )
}

pub(super) fn math(name: &str, scalar: Scalar, arguments: &[String]) -> String {
    format!("::{name}{}({})", if scalar == Scalar::F32 { "f" } else { "" }, arguments.join(", "))
}
