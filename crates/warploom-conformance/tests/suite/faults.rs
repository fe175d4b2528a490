//! Every device reports a fault in the same words, at the user's line, and goes on working.

use warploom::prelude::*;

/// The line of the first arm below.
const FIRST_ARM: u32 = line!() + 7;

#[kernel]
fn failing(case: u32, zero: i32, values: &[f64], out: &mut f64) {
    let mut local = [1.0, 2.0, 3.0];
    let far = values.len() + 2;
    match case {
        0 => *out = values[far],
        1 => local[far] = 1.0,
        2 => *out = values[1..far][0],
        3 => *out = (7 / zero) as f64,
        4 => *out = ((i32::MIN + zero) % (zero - 1)) as f64,
        5 => *out = 7i32.rem_euclid(zero) as f64,
        6 => assert!(values[0] < 0.0),
        7 => assert!(zero > 0, "{far:03} is not {:.2} or {name:?} {{\"%s\\", &values[1], name = (zero, true)),
        8 => assert_eq!(far, 1, "too {}", "far"),
        9 => *out = *values.get(far).unwrap(),
        10 => unreachable!(),
        11 => *out = [0, 1].map(|i| values[i * far])[1],
        _ => *out = local[case as usize % 3],
    }
}

const MESSAGES: [(&str, u32); 12] = [
    ("read `values` out of bounds at index [6]; its shape is [4]", 27),
    ("wrote `local` out of bounds at index [6]; its shape is [3]", 19),
    ("failed on `values`: the range 1..6 does not fit its length, 4", 27),
    ("divided by zero", 24),
    ("divided the least integer by -1", 40),
    ("divided by zero", 26),
    ("failed: assertion failed: values[0] < 0.0", 14),
    ("failed: 006 is not 1.50 or (0, true) {\"%s\\", 14),
    ("failed: assertion failed: far == 1 (left: 6, right: 1): too far", 14),
    ("failed: called `unwrap` on `None`", 38),
    ("failed: entered unreachable code", 15),
    ("read `values` out of bounds at index [6]; its shape is [4]", 43),
];

#[device]
fn third(values: &[i32]) -> i32 {
    values[2]
}

#[test]
#[should_panic = "out of bounds at index [2]; its shape is [1]"]
fn outside_a_launch_a_fault_is_a_panic() {
    third(&[1]);
}

warploom_testkit::on_every_device! {
    fn faults_name_their_cause_and_place(stream: &Stream) -> warploom::Result<()> {
        let (values, mut out) = (Array::from_slice(&[0.5, 1.5, 2.5, 3.5], stream)?, Array::zeros(100, stream)?);
        for (case, (message, column)) in (0..).zip(MESSAGES) {
            let error = failing(case, 0, &values, &mut out).run(stream).and_then(|()| stream.synchronize()).unwrap_err();
            assert_eq!(error.to_string(), format!("kernel `failing` {message}\n  --> {}:{}:{column}", file!(), FIRST_ARM + case));
            failing(13, 0, &values, &mut out).run(stream)?;
            assert_eq!(out.to_vec(stream)?, [2.0; 100]);
        }
        Ok(())
    }
}
