//! Parses and checks the entries of one chunk.

use num_complex::Complex64;

use super::cursor::Cursor;
use super::header::Header;
use crate::error::{fail, quoted};
use crate::matrix::values::Number;
use crate::{Field, Result, Symmetry};

/// A value as an entry line spells it.
pub(super) trait Parse: Number {
    fn parse(cursor: &mut Cursor<'_>, field: Field) -> Result<Self>;
}

impl Parse for i64 {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>, _: Field) -> Result<Self> {
        cursor.integer("value")
    }
}

impl Parse for f64 {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>, field: Field) -> Result<Self> {
        if field == Field::Pattern { Ok(1.0) } else { cursor.real("value") }
    }
}

impl Parse for Complex64 {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>, _: Field) -> Result<Self> {
        Ok(Self::new(cursor.real("real part")?, cursor.real("imaginary part")?))
    }
}

/// What has been seen up to some point of the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub(super) line: u64,
    pub(super) count: u64,
    /// The first lines with an entry below the diagonal, and above it.
    triangle_lines: [Option<u64>; 2],
}

impl Progress {
    pub(super) fn at_line(line: u64) -> Self {
        Self { line, ..Self::default() }
    }

    /// Adds a chunk that was parsed from [`Self::default`], unless it contradicts what came before.
    pub(super) fn then(self, chunk: Self, header: &Header) -> Option<Self> {
        let first_line =
            |side: usize| self.triangle_lines[side].or(chunk.triangle_lines[side].map(|at| self.line + at));
        let triangle_lines = [first_line(0), first_line(1)];
        let sum = Self { line: self.line + chunk.line, count: self.count + chunk.count, triangle_lines };
        let is_sound = header.banner.symmetry == Symmetry::General || sum.triangle_count() < 2;
        (is_sound && sum.count <= header.count).then_some(sum)
    }

    /// How many sides of the diagonal have entries.
    pub(super) fn triangle_count(&self) -> usize {
        self.triangle_lines.iter().flatten().count()
    }
}

/// Parsed entries, counted from 0 and moved to the lower triangle. A dense file has only values.
#[derive(Default)]
pub(super) struct Entries<T> {
    pub(super) rows: Vec<u32>,
    pub(super) columns: Vec<u32>,
    pub(super) values: Vec<T>,
}

impl<T: Parse> Entries<T> {
    /// Replaces these entries with those of `chunk`, which comes after `progress`.
    pub(super) fn parse(&mut self, chunk: &[u8], header: &Header, mut progress: Progress) -> Result<Progress> {
        self.rows.clear();
        self.columns.clear();
        self.values.clear();
        let mut cursor = Cursor::new(chunk, progress.line)?;
        while cursor.find_word() {
            progress.line = cursor.line;
            self.parse_line(&mut cursor, header, &mut progress).map_err(|error| error.at_line(cursor.line))?;
            cursor.next_line();
        }
        Ok(Progress { line: cursor.line, ..progress })
    }

    #[inline(always)]
    fn parse_line(&mut self, cursor: &mut Cursor<'_>, header: &Header, progress: &mut Progress) -> Result<()> {
        let (field, symmetry) = (header.banner.field, header.banner.symmetry);
        if progress.count == header.count {
            fail!(
                "more entries than the {} that line {} declares, starting with {}",
                header.count,
                header.size_line,
                quoted(cursor.rest_of_line())
            );
        }
        progress.count += 1;
        if header.banner.is_dense {
            let value = T::parse(cursor, field)?;
            symmetry.check_value(false, value)?;
            self.values.push(value);
        } else {
            let mut row = index(cursor, header.shape[0], "row index")?;
            let mut column = index(cursor, header.shape[1], "column index")?;
            let mut value = T::parse(cursor, field)?;
            if row != column && (symmetry != Symmetry::General || header.is_inferred) {
                note_triangle(progress, row < column, symmetry)?;
            }
            symmetry.check_value(row == column, value)?;
            if symmetry != Symmetry::General && row < column {
                (row, column, value) = (column, row, symmetry.mirror(value));
            }
            self.rows.push(row);
            self.columns.push(column);
            self.values.push(value);
        }
        if cursor.has_word() {
            let extra = quoted(cursor.rest_of_line());
            match field {
                Field::Pattern => fail!("a `pattern` file has no values, but this entry has {extra}"),
                _ => fail!("{extra} is left over after a whole {field} entry"),
            }
        }
        Ok(())
    }

    /// Adds `more`, whose lines have been read; room is never made for more than `declared` entries.
    pub(super) fn append(&mut self, more: &[&Self], declared: u64) -> Result<()> {
        let rows = || extend(&mut self.rows, more.iter().map(|part| &part.rows[..]), declared);
        let columns = || extend(&mut self.columns, more.iter().map(|part| &part.columns[..]), declared);
        let values = || extend(&mut self.values, more.iter().map(|part| &part.values[..]), declared);
        let (values, (rows, columns)) = rayon::join(values, || rayon::join(rows, columns));
        values.and(rows).and(columns)
    }
}

fn extend<'a, T: Copy + 'a>(all: &mut Vec<T>, parts: impl Iterator<Item = &'a [T]>, declared: u64) -> Result<()> {
    for part in parts {
        let needed = all.len() + part.len();
        if needed > all.capacity() {
            all.try_reserve_exact(declared.min(2 * needed as u64) as usize - all.len())?;
        }
        all.extend_from_slice(part);
    }
    Ok(())
}

#[inline(always)]
fn index(cursor: &mut Cursor<'_>, extent: usize, what: &str) -> Result<u32> {
    match cursor.integer(what)? {
        index if (1..=extent as i64).contains(&index) => Ok((index - 1) as u32),
        0 => fail!("the {what} is 0, but Matrix Market counts from 1"),
        index => fail!("the {what} {index} is out of range: the size line allows 1 to {extent}"),
    }
}

#[inline(always)]
fn note_triangle(progress: &mut Progress, is_above: bool, symmetry: Symmetry) -> Result<()> {
    progress.triangle_lines[usize::from(is_above)].get_or_insert(progress.line);
    match progress.triangle_lines {
        [Some(below), Some(above)] if symmetry != Symmetry::General => fail!(
            "a {symmetry} file stores one triangle, but this has both: line {below} is below the diagonal and line \
             {above} above it; if it holds the whole matrix, declare it `general`"
        ),
        _ => Ok(()),
    }
}
