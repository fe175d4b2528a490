//! Pictures of where a matrix has entries: as text, and as a PNG file.

use anyhow::Result;
use warploom_sparse::Pattern;

/// How many stored blocks touch each cell of a grid that is laid over the matrix.
pub struct Density {
    height: usize,
    width: usize,
    counts: Vec<u32>,
}

impl Density {
    /// The longer side of a picture in text, where a character has 4 x 2 dots.
    pub const DOTS: usize = 80;
    /// The longer side of a picture in a file.
    pub const PIXELS: usize = 800;

    /// `offsets` and `columns` are the pattern's arrays, from zero. A cell is whole entries, or an entry whole cells.
    pub fn new(pattern: &Pattern, offsets: &[i32], columns: &[i32], longest_side: usize) -> Self {
        let (shape, block) = (pattern.shape(), pattern.block());
        let longest = shape[0].max(shape[1]).max(1);
        let (cells, entries) =
            if longest < longest_side { (longest_side / longest, 1) } else { (1, longest.div_ceil(longest_side)) };
        let [height, width] = shape.map(|extent| (extent * cells).div_ceil(entries).max(1));
        let cover = |index: usize, size: usize, limit: usize| {
            index * size * cells / entries..((index + 1) * size * cells).div_ceil(entries).min(limit)
        };
        let mut counts = vec![0u32; height * width];
        for (row, ends) in offsets.windows(2).enumerate() {
            for y in cover(row, block.rows(), height) {
                for &column in &columns[ends[0] as usize..ends[1] as usize] {
                    counts[y * width..][cover(column as usize, block.columns(), width)]
                        .iter_mut()
                        .for_each(|count| *count += 1);
                }
            }
        }
        Self { height, width, counts }
    }

    /// Braille characters in a frame.
    pub fn to_text(&self) -> String {
        /// The row and column of each bit of a Braille character.
        const DOTS: [[usize; 2]; 8] = [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1], [3, 0], [3, 1]];
        let is_set = |y: usize, x: usize| y < self.height && x < self.width && self.counts[y * self.width + x] > 0;
        let character = |y: usize, x: usize| {
            let bits =
                DOTS.iter().enumerate().map(|(bit, [down, right])| u32::from(is_set(y + down, x + right)) << bit);
            char::from_u32(0x2800 + bits.sum::<u32>()).unwrap_or(' ')
        };
        let line = |y| format!("│{}│\n", (0..self.width).step_by(2).map(|x| character(y, x)).collect::<String>());
        let (edge, lines) =
            ("─".repeat(self.width.div_ceil(2)), (0..self.height).step_by(4).map(line).collect::<String>());
        format!("┌{edge}┐\n{lines}└{edge}┘")
    }

    /// White where there is nothing, and from grey to black with the logarithm of the count.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let fullest = f64::from(self.counts.iter().copied().max().unwrap_or(0)).ln_1p();
        let shade =
            |&count: &u32| if count == 0 { 255 } else { (190.0 * (1.0 - f64::from(count).ln_1p() / fullest)) as u8 };
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32).write_header()?;
        writer.write_image_data(&self.counts.iter().map(shade).collect::<Vec<u8>>())?;
        writer.finish()?;
        Ok(bytes)
    }
}
