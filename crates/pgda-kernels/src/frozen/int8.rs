//! Products of 8-bit weights with 16-bit inputs, on AVX2.
//!
//! Without VNNI, the 16-bit multiply-add is as fast as the 8-bit one and cannot saturate. Sixteen bits
//! also keep a row's small values beside the few huge ones that language models have.

use std::arch::x86_64::*;

use rayon::prelude::*;

use super::{Passes, Product, Products, Rows};
use crate::lanes::{max_of, nearest, sum_of, vectorized};
use crate::rows::row;

/// A tile of 6 by 16 sums fills twelve of the sixteen vector registers.
const TILE_ROWS: usize = 6;
const TILE_COLUMNS: usize = 16;
/// Rows that share one pass over the weights, few enough to stay in the second-level cache.
const BLOCK_ROWS: usize = 8 * TILE_ROWS;
/// An input this wide is the gradient of a softmax over a vocabulary, nearly all of which rounds to zero.
const SPARSE_DEPTH: usize = 16 * 1024;
const WEIGHT_LIMIT: f32 = 127.0;

/// Two consecutive weights for each column of a tile.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Step([[i8; 2]; TILE_COLUMNS]);

pub(super) fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
}

pub(super) fn products(rows: Rows, passes: Passes) -> Products {
    let (Rows { inputs, outputs, .. }, pairs) = (rows, rows.inputs.div_ceil(2));
    let (mut steps, mut scales) = (empty_panels(outputs, inputs), vec![0.0; outputs]);
    let panels = steps.par_chunks_mut(pairs).zip(scales.par_chunks_mut(TILE_COLUMNS)).enumerate();
    panels.for_each(|(panel, (steps, scales))| {
        let (mut row, mut rounded) = (vec![0.0; inputs], vec![[0; 2]; pairs]);
        for (column, scale) in scales.iter_mut().enumerate() {
            (rows.read)(panel * TILE_COLUMNS + column, &mut row);
            *scale = vectorized(
                #[inline(always)]
                || round_weights(&row, rounded.as_flattened_mut()),
            );
            steps.iter_mut().zip(&rounded).for_each(|(step, &pair)| step.0[column] = pair);
        }
    });
    // The backward pass uses the same rounded weights, so it is the gradient of the forward one.
    let backward = (passes == Passes::Both).then(|| -> Box<dyn Product> {
        let steps = transposed(&steps, inputs, outputs);
        Box::new(Packed { steps, input_scales: scales.clone(), output_scales: vec![1.0; inputs] })
    });
    (Box::new(Packed { steps, input_scales: vec![1.0; inputs], output_scales: scales }), backward)
}

/// Rounds a row of weights, and returns the value of one unit.
#[inline(always)]
fn round_weights(row: &[f32], rounded: &mut [i8]) -> f32 {
    let unit = (max_of(row, f32::abs) / WEIGHT_LIMIT).max(f32::MIN_POSITIVE);
    let factor = unit.recip();
    for (rounded, weight) in rounded.iter_mut().zip(row) {
        *rounded = nearest(weight * factor) as i8;
    }
    unit
}

/// Panels of one tile's columns each, so with some to spare.
fn empty_panels(columns: usize, depth: usize) -> Vec<Step> {
    vec![Step([[0; 2]; TILE_COLUMNS]); columns.div_ceil(TILE_COLUMNS) * depth.div_ceil(2)]
}

/// The panels that have a column for each input, from those that have one for each output.
fn transposed(forward: &[Step], inputs: usize, outputs: usize) -> Vec<Step> {
    let mut steps = empty_panels(inputs, outputs);
    steps.par_chunks_mut(outputs.div_ceil(2)).enumerate().for_each(|(panel, steps)| {
        for (output, step) in (0..).step_by(2).zip(steps) {
            let (sources, column) = (row(forward, inputs.div_ceil(2), output / TILE_COLUMNS), output % TILE_COLUMNS);
            for (slots, source) in step.0.as_chunks_mut().0.iter_mut().zip(&sources[panel * TILE_COLUMNS / 2..]) {
                let ([a, b], [c, d]) = (source.0[column], source.0[column + 1]);
                *slots = [[a, c], [b, d]];
            }
        }
    });
    steps
}

struct Packed {
    steps: Vec<Step>,
    input_scales: Vec<f32>,
    output_scales: Vec<f32>,
}

/// Rows of inputs in 16 bits, with the value of one unit in each.
struct Block {
    pairs: Vec<[i16; 2]>,
    units: Vec<f32>,
    /// The places of the pairs, if those that are zero in every row are left out.
    kept: Option<Vec<usize>>,
}

impl Block {
    fn without_zeros(self) -> Self {
        let rows = || self.pairs.chunks(self.pairs.len() / self.units.len());
        let mut used = vec![0; self.pairs.len() / self.units.len()];
        for row in rows() {
            used.iter_mut().zip(row).for_each(|(used, [a, b])| *used |= a | b);
        }
        let kept: Vec<usize> = (0..used.len()).filter(|&place| place == 0 || used[place] != 0).collect();
        let pairs = rows().flat_map(|row| kept.iter().map(|&place| row[place])).collect();
        Self { pairs, units: self.units, kept: Some(kept) }
    }
}

impl Product for Packed {
    fn multiply(&self, input: &[f32]) -> Vec<f32> {
        let (depth, columns) = (self.input_scales.len(), self.output_scales.len());
        let mut output = vec![0.0; input.len() / depth * columns];
        // Fewer rows have more zeros in common.
        let (is_sparse, rows) = if depth < SPARSE_DEPTH { (false, BLOCK_ROWS) } else { (true, 2 * TILE_ROWS) };
        let blocks = output.par_chunks_mut(rows * columns).zip(input.par_chunks(rows * depth));
        blocks.for_each(|(output, input)| {
            let block = vectorized(
                #[inline(always)]
                || self.round_inputs(input),
            );
            let block = if is_sparse { block.without_zeros() } else { block };
            self.multiply_block(&block, 0, output.chunks_mut(columns).collect());
        });
        output
    }
}

impl Packed {
    fn pairs(&self) -> usize {
        self.input_scales.len().div_ceil(2)
    }

    #[inline(always)]
    fn round_inputs(&self, input: &[f32]) -> Block {
        let depth = self.input_scales.len();
        let mut pairs = vec![[0; 2]; input.len() / depth * self.pairs()];
        let mut units = Vec::with_capacity(BLOCK_ROWS);
        let mut scaled = vec![0.0; depth];
        // Rounding at most doubles a value, and adds at most a half to it.
        let total_limit = i32::MAX as f32 / WEIGHT_LIMIT * 0.999;
        let total_limit = (total_limit - depth as f32 / 2.0).max(total_limit / 2.0);
        for (row, pairs) in input.chunks_exact(depth).zip(pairs.chunks_exact_mut(self.pairs())) {
            for ((scaled, value), scale) in scaled.iter_mut().zip(row).zip(&self.input_scales) {
                *scaled = value * scale;
            }
            // Each value must fit 16 bits, and no sum of products may overflow 32.
            let total = sum_of(&scaled, f32::abs);
            let unit = (max_of(&scaled, f32::abs) / 32_766.0).max(total / total_limit).max(f32::MIN_POSITIVE);
            let factor = unit.recip();
            for (rounded, value) in pairs.as_flattened_mut().iter_mut().zip(&scaled) {
                *rounded = nearest(value * factor) as i16;
            }
            units.push(if total.is_finite() { unit } else { f32::NAN });
        }
        Block { pairs, units, kept: None }
    }

    /// Fills `rows`, which are the output's columns from `first` on, halving the work among threads.
    fn multiply_block(&self, block: &Block, first: usize, mut rows: Vec<&mut [f32]>) {
        const WEIGHTS_PER_TASK: usize = 128 * 1024;
        let panels = rows[0].len().div_ceil(TILE_COLUMNS);
        if panels > 1 && rows[0].len() * self.input_scales.len() > WEIGHTS_PER_TASK {
            let middle = panels / 2 * TILE_COLUMNS;
            let (left, right) = rows.into_iter().map(|row| row.split_at_mut(middle)).unzip();
            rayon::join(
                || self.multiply_block(block, first, left),
                || self.multiply_block(block, first + middle, right),
            );
        } else {
            // SAFETY: a `Packed` is only made where `is_supported`.
            unsafe { self.multiply_panels(block, first, &mut rows) }
        }
    }

    #[target_feature(enable = "avx2")]
    fn multiply_panels(&self, block: &Block, first: usize, rows: &mut [&mut [f32]]) {
        let (pairs, width, mut gathered) = (block.pairs.len() / block.units.len(), rows[0].len(), Vec::new());
        for start in (0..width).step_by(TILE_COLUMNS) {
            let mut panel = &self.steps[(first + start) / TILE_COLUMNS * self.pairs()..][..self.pairs()];
            if let Some(kept) = &block.kept {
                gathered.clear();
                gathered.extend(kept.iter().map(|&place| panel[place]));
                panel = &gathered;
            }
            let scales = &self.output_scales[first + start..][..TILE_COLUMNS.min(width - start)];
            let inputs = block.pairs.chunks(TILE_ROWS * pairs).zip(block.units.chunks(TILE_ROWS));
            for (rows, (inputs, units)) in rows.chunks_mut(TILE_ROWS).zip(inputs) {
                let mut sums = [[0; TILE_COLUMNS]; TILE_ROWS];
                match rows.len() {
                    1 => tile::<1>(inputs, panel, &mut sums),
                    2 => tile::<2>(inputs, panel, &mut sums),
                    3 => tile::<3>(inputs, panel, &mut sums),
                    4 => tile::<4>(inputs, panel, &mut sums),
                    5 => tile::<5>(inputs, panel, &mut sums),
                    _ => tile::<TILE_ROWS>(inputs, panel, &mut sums),
                }
                for ((row, sums), unit) in rows.iter_mut().zip(&sums).zip(units) {
                    for ((output, &sum), scale) in row[start..].iter_mut().zip(sums).zip(scales) {
                        *output = sum as f32 * unit * scale;
                    }
                }
            }
        }
    }
}

/// The integer sums of `ROWS` rows of inputs with one panel of weights.
#[target_feature(enable = "avx2")]
#[inline(never)]
fn tile<const ROWS: usize>(inputs: &[[i16; 2]], panel: &[Step], sums: &mut [[i32; TILE_COLUMNS]; TILE_ROWS]) {
    assert_eq!(inputs.len(), ROWS * panel.len());
    let mut registers = [[_mm256_setzero_si256(); 2]; ROWS];
    for (at, step) in panel.iter().enumerate() {
        let weights = std::ptr::from_ref(step).cast::<__m128i>();
        // The next weights come from main memory, and the CPU's own prefetching stops at each page.
        _mm_prefetch::<_MM_HINT_T0>(weights.wrapping_byte_add(2048).cast());
        // SAFETY: a step is two aligned vectors of 16 bytes.
        let (low, high) = unsafe { (_mm256_cvtepi8_epi16(*weights), _mm256_cvtepi8_epi16(*weights.add(1))) };
        for (row, [left, right]) in registers.iter_mut().enumerate() {
            // SAFETY: the assertion above bounds the index, and a pair is four bytes.
            let pair = unsafe { inputs.as_ptr().add(row * panel.len() + at).cast::<i32>().read_unaligned() };
            let pair = _mm256_set1_epi32(pair);
            *left = _mm256_add_epi32(*left, _mm256_madd_epi16(pair, low));
            *right = _mm256_add_epi32(*right, _mm256_madd_epi16(pair, high));
        }
    }
    for (sums, registers) in sums.iter_mut().zip(registers) {
        // SAFETY: both types are sixteen 32-bit integers.
        *sums = unsafe { std::mem::transmute::<[__m256i; 2], [i32; TILE_COLUMNS]>(registers) };
    }
}
