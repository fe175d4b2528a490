//! Branches, loops, patterns and the order of evaluation.

const LIMIT: i32 = 7;

agree! { branches_and_patterns:
    #[helper] fn classify(k: i32, n: usize) -> i32 {
        match (k, n) {
            (0, _) | (_, 0) => 0,
            (LIMIT, n) => n as i32,
            (small @ -3..3, 1..=4) => small * 100,
            (..=-15, n) if n % 2 == 0 => -1,
            (k, _) if k > LIMIT => return k * k,
            _ => 5,
        }
    }
    #[helper] fn halve(k: i32) -> Option<i32> { (k % 2 == 0).then(|| k / 2) }
    #[helper] fn quarter(k: i32) -> Option<i32> { halve(halve(k)?) }
    fn run(s: Sample) -> [i32; 7] {
        let chained = if let Some(half) = halve(s.k) && half > 0 && let Some(q) = halve(half) { q } else { -1 };
        let late;
        if s.x < 0.0 { late = 1 } else if s.x < 1.0 { late = 2 } else { late = 3 }
        let Some(q) = quarter(s.k) else { return [classify(s.k, s.n), chained, late, 0, 0, 0, 0] };
        let labelled = 'found: {
            if q < 0 { break 'found 10; }
            20
        };
        let sign = match s.x > 0.0 { true => 1, false => -1 };
        [classify(s.k, s.n), chained, late, q, labelled, sign, matches!(q, 1 | 2 | -4..=-2) as i32]
    }
}

agree! { loops:
    fn run(s: Sample) -> [i64; 8] {
        let mut out = [0; 8];
        'outer: for i in 0..s.n {
            for j in (0..=i).rev() {
                if j == 5 { continue 'outer; }
                if i * j > 40 { break 'outer; }
                out[0] = out[0] * 3 + j as i64;
            }
        }
        let mut m = s.n as i64 + 1;
        out[1] = loop {
            if m == 1 { break out[2] * 2; }
            m = if m % 2 == 0 { m / 2 } else { 3 * m + 1 };
            out[2] += 1;
        };
        for k in (s.k..15).step_by(s.n + 1) { out[3] = out[3] * 2 + k as i64; }
        for byte in 250..=u8::MAX { out[4] += i64::from(byte); }
        let mut countdown = Some(s.n);
        while let Some(left) = countdown {
            countdown = left.checked_sub(2);
            out[5] += left as i64;
        }
        let mut end = s.k;
        for mut i in 0..end { end -= 1; i += 1; out[6] += i as i64; }
        out[7] = end as i64;
        out
    }
}

agree! { iterators:
    fn run(s: Sample) -> (f64, usize, [f64; 5], i32, bool, bool, usize) {
        let mut values = [s.x, s.y, 0.25, -s.y, s.x * s.y];
        let weights = [1.0, 2.0, 3.0, 4.0, 5.0];
        for (i, (value, weight)) in values.iter_mut().zip(&weights).enumerate() { *value += weight * i as f64; }
        for value in &mut values[1..3] { *value = -*value; }
        let dot: f64 = values.iter().zip(weights).map(|(a, b)| a * b).sum();
        let folded = (0..s.k).filter(|k| k % 3 != 0).skip(1).take(s.n).fold(0, |total, k| total * 2 + k);
        let position = values.iter().rev().copied().position(|value| value < 0.0).unwrap_or(9);
        let before = [1, 3, 3, 5, 8].partition_point(|&entry| entry < s.n);
        (dot, position, values.map(|v| v + 1.0), folded, values.iter().any(|&v| v > 18.0), (2..=5).contains(&s.n), before)
    }
}

agree! { evaluation_order:
    #[helper] fn next(counter: &mut i32) -> i32 { *counter += 1; *counter }
    #[helper] fn digits(a: i32, b: i32, c: i32) -> i32 { a * 100 + b * 10 + c }
    #[helper] struct Pair { low: i32, high: i32 }
    fn run(s: Sample) -> [i32; 8] {
        let mut c = s.n as i32;
        let arguments = digits(next(&mut c), c, next(&mut c));
        let operands = c - next(&mut c) * 2;
        let pair = Pair { high: next(&mut c), low: next(&mut c) };
        let mut cells = [0; 4];
        cells[next(&mut c) as usize % 4] = next(&mut c);
        cells[next(&mut c) as usize % 4] += next(&mut c);
        cells[cells.len() - 1] += cells[0];
        let skipped = s.k > 0 && next(&mut c) > 0 || next(&mut c) < 0;
        let (mut a, mut b) = (s.k, 1);
        (a, b) = (b, a + b);
        [cells[1], cells[2]] = [cells[2], cells[1]];
        let cells = digits(cells[1], cells[2], cells[3]);
        [arguments, operands, pair.low * 100 + pair.high, cells, skipped as i32, c, a, b]
    }
}

agree! { counted_loops:
    fn run(s: Sample) -> [i64; 8] {
        let mut out = [0; 8];
        for k in (s.k..3).rev() { out[0] = out[0] * 3 + k as i64; }
        for k in (-100i8..s.first.1).rev() { out[1] = out[1] * 3 + k as i64; }
        for k in -1..=1 { out[2] = out[2] * 5 + k; }
        'rows: for i in (0..=3).rev() {
            for j in i..4 {
                if i + j == s.n { continue 'rows; }
                if i * j > s.n + 4 { break 'rows; }
                out[4 + j] = out[4 + j] * 2 + out[i] + 1;
            }
        }
        let mut grid = [[1, 2, 3], [4, 5, 6]];
        grid[s.n % 2][s.n % 3] += grid[s.n / 5][2];
        for i in 0..3 {
            if i == 2 { return out; }
            out[3] = out[3] * 100 + grid[i][0] + grid[i][1] * grid[i][2];
        }
        [0; 8]
    }
}

mod generic_loops {
    use warploom::prelude::*;

    #[kernel]
    fn digits<T: Integer>(out: &mut T, start: T, end: T) {
        for i in start..end {
            *out = *out * end + i;
        }
        for i in (start..end).rev() {
            *out = *out * end + i;
        }
    }

    warploom_testkit::on_every_device! {
        fn count_in_any_integer(stream: &Stream) -> warploom::Result<()> {
            let (mut wide, mut narrow) = (Array::zeros(1, stream)?, Array::zeros(1, stream)?);
            digits(&mut wide, 7u64, 10).run(stream)?;
            digits(&mut narrow, -1i8, 2).run(stream)?;
            assert_eq!((wide.to_vec(stream)?, narrow.to_vec(stream)?), (vec![789_987], vec![-32 + 8 + 4 - 1]));
            Ok(())
        }
    }
}

agree! { searches_and_runs:
    #[helper] fn halve(x: f64) -> f64 { x / 2.0 }
    fn run(s: Sample) -> ([f64; 4], [usize; 4], [i32; 5], bool, i8, i8) {
        let (x, mut k) = ([s.x, -s.y, s.y, 0.5].map(halve), [s.k, 3, s.n as i32, 3, -s.k]);
        let largest = x.iter().copied().map(f64::abs).fold(0.0, f64::max);
        let rises: f64 = x.windows(s.n % 6 + 1).map(|run| run[run.len() - 1] * run[0]).fold(0.0, |a, b| a + b);
        let pairs = x.chunks_exact(s.n % 5 + 1).rev().fold(1.0, |total, run| total * 3.0 + run[run.len() - 1]);
        let joined = x[..s.n % 3].iter().cloned().reduce(f64::min).unwrap_or(9.0);
        let by_size = |&i: &usize, &j: &usize| x[i].abs().total_cmp(&x[j].abs());
        let (last, first) = ((0..4).max_by(by_size).unwrap(), (1..3).min_by(by_size).unwrap());
        let extremes = [*k.iter().max().unwrap() as usize, (2..s.n).min().unwrap_or(0)];
        k[..s.n % 6].reverse();
        let orders = (s.first.9.total_cmp(&s.second.9) as i8, s.first.10.total_cmp(&s.second.10) as i8);
        ([largest, rises, pairs, joined], [last, first, extremes[0], extremes[1]], k, k.contains(&7), orders.0, orders.1)
    }
}
