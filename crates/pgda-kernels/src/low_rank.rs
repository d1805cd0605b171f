//! The low-rank update of LoRA, for several modules that read one input.

use std::borrow::Cow;
use std::ops::Range;

/// `output[.., part] += scale * input · downᵀ · upᵀ`, with a `down` and an `up` for each part.
#[derive(Debug, Clone, Copy)]
pub struct LowRank<'a> {
    /// Every part's A matrix (`rank` by `inputs`), one after the other.
    pub down: &'a [f32],
    /// Every part's B matrix (its width by `rank`), one after the other.
    pub up: &'a [f32],
    /// The output columns that each part updates.
    pub parts: &'a [Range<usize>],
    /// The width of an input row.
    pub inputs: usize,
    /// The width of an output row.
    pub outputs: usize,
    /// The factor on the update.
    pub scale: f32,
    /// Dropout: a factor for each element of the input.
    pub keep: Option<&'a [f32]>,
}

impl LowRank<'_> {
    fn all_ranks(&self) -> usize {
        self.down.len() / self.inputs
    }

    fn rank(&self) -> usize {
        self.all_ranks() / self.parts.len()
    }

    fn dropped<'b>(&self, values: &'b [f32]) -> Cow<'b, [f32]> {
        match self.keep {
            Some(keep) => values.iter().zip(keep).map(|(value, keep)| value * keep).collect(),
            None => values.into(),
        }
    }

    /// For each part: its output columns, its columns of the narrow matrix, and its stretch of `up`.
    fn layout(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>, Range<usize>)> {
        let rank = self.rank();
        let mut end = 0;
        self.parts.iter().enumerate().map(move |(index, part)| {
            let start = end;
            end += part.len() * rank;
            (part.clone(), index * rank..(index + 1) * rank, start..end)
        })
    }

    /// Adds the update to `output`, and returns the narrow matrix in its middle for [`Self::backward`].
    pub fn forward(&self, input: &[f32], output: &mut [f32]) -> Vec<f32> {
        let (rows, ranks) = (input.len() / self.inputs, self.all_ranks());
        let mut narrow = vec![0.0; rows * ranks];
        let down = View::new(self.down, self.inputs);
        add_product(&mut narrow, ranks, self.scale, View::new(&self.dropped(input), self.inputs), down.transposed());
        for (columns, own_ranks, stretch) in self.layout() {
            let up = View::new(&self.up[stretch], self.rank());
            let narrow = View::new(&narrow, ranks).columns(own_ranks);
            add_product(&mut output[columns.start..], self.outputs, 1.0, narrow, up.transposed());
        }
        narrow
    }

    /// Adds to the gradients: to `for_input`, and to `for_weights`, which is laid out as `down` and then `up`.
    pub fn backward(
        &self,
        input: &[f32],
        narrow: &[f32],
        gradient: &[f32],
        for_input: &mut [f32],
        for_weights: &mut [f32],
    ) {
        let (rank, ranks) = (self.rank(), self.all_ranks());
        let mut for_narrow = vec![0.0; narrow.len()];
        let (for_down, for_up) = for_weights.split_at_mut(self.down.len());
        for (columns, own_ranks, stretch) in self.layout() {
            let gradient = View::new(gradient, self.outputs).columns(columns);
            let up = View::new(&self.up[stretch.clone()], rank);
            add_product(&mut for_narrow[own_ranks.start..], ranks, self.scale, gradient, up);
            let narrow = View::new(narrow, ranks).columns(own_ranks);
            add_product(&mut for_up[stretch], rank, 1.0, gradient.transposed(), narrow);
        }
        let for_narrow = View::new(&for_narrow, ranks);
        add_product(for_down, self.inputs, 1.0, for_narrow.transposed(), View::new(&self.dropped(input), self.inputs));
        let down = View::new(self.down, self.inputs);
        match self.keep {
            None => add_product(for_input, self.inputs, 1.0, for_narrow, down),
            Some(keep) => {
                let mut for_dropped = vec![0.0; for_input.len()];
                add_product(&mut for_dropped, self.inputs, 1.0, for_narrow, down);
                for ((for_input, for_dropped), keep) in for_input.iter_mut().zip(for_dropped).zip(keep) {
                    *for_input += for_dropped * keep;
                }
            }
        }
    }
}

/// A strided matrix, every element of which lies within `data`.
#[derive(Clone, Copy)]
struct View<'a> {
    data: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> View<'a> {
    fn new(data: &'a [f32], columns: usize) -> Self {
        Self { data, rows: data.len() / columns, columns, row_stride: columns, column_stride: 1 }
    }

    fn columns(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.columns);
        Self { data: &self.data[range.start * self.column_stride..], columns: range.len(), ..self }
    }

    fn transposed(self) -> Self {
        Self {
            data: self.data,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }
}

/// `target += scale * left · right`, where the rows of `target` are `stride` apart.
fn add_product(target: &mut [f32], stride: usize, scale: f32, left: View, right: View) {
    assert!(left.columns == right.rows && right.columns <= stride);
    assert!(left.rows > 0 && (left.rows - 1) * stride + right.columns <= target.len());
    // SAFETY: views lie within their data, and the assertions keep the product within `target`.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            target.as_mut_ptr(),
            1,
            stride as isize,
            true,
            left.data.as_ptr(),
            left.column_stride as isize,
            left.row_stride as isize,
            right.data.as_ptr(),
            right.column_stride as isize,
            right.row_stride as isize,
            1.0,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
