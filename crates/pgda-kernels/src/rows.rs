//! Operations that treat each row of a matrix on its own.

use rayon::prelude::*;

use crate::lanes::{dot, exp, exp_or_zero, max_of, sum_of, vectorized};

/// Less work than this many elements is not worth handing to another thread.
const ELEMENTS_PER_TASK: usize = 16 * 1024;

/// Builds a matrix of `rows` by `width`, each row filled by `fill(index, row)`.
#[inline(always)]
pub(crate) fn map_rows(rows: usize, width: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut output = vec![0.0; rows * width];
    output.par_chunks_mut(width).with_min_len(ELEMENTS_PER_TASK.div_ceil(width)).enumerate().for_each(
        |(index, row)| {
            vectorized(
                #[inline(always)]
                || fill(index, row),
            )
        },
    );
    output
}

/// Row `index` of a matrix that is `width` wide.
#[inline(always)]
pub(crate) fn row<T>(matrix: &[T], width: usize, index: usize) -> &[T] {
    &matrix[index * width..][..width]
}

/// The sum of two matrices that are `width` wide. A shorter `other` is repeated.
pub fn add(input: &[f32], other: &[f32], width: usize) -> Vec<f32> {
    map_rows(
        input.len() / width,
        width,
        #[inline(always)]
        |index, output| {
            let other = row(other, width, index % (other.len() / width));
            for ((output, x), y) in output.iter_mut().zip(row(input, width, index)).zip(other) {
                *output = x + y;
            }
        },
    )
}

#[inline(always)]
fn inverse_rms(x: &[f32], epsilon: f32) -> f32 {
    (dot(x, x) / x.len() as f32 + epsilon).sqrt().recip()
}

/// Scales each row to a root mean square of one, then multiplies it by `gain`.
pub fn rms_norm(input: &[f32], gain: &[f32], epsilon: f32) -> Vec<f32> {
    let width = gain.len();
    map_rows(
        input.len() / width,
        width,
        #[inline(always)]
        |index, output| {
            let x = row(input, width, index);
            let scale = inverse_rms(x, epsilon);
            for ((output, x), gain) in output.iter_mut().zip(x).zip(gain) {
                *output = x * scale * gain;
            }
        },
    )
}

/// The gradient of [`rms_norm`] for its input.
pub fn rms_norm_backward(input: &[f32], gain: &[f32], epsilon: f32, gradient: &[f32]) -> Vec<f32> {
    let width = gain.len();
    map_rows(
        input.len() / width,
        width,
        #[inline(always)]
        |index, output| {
            let x = row(input, width, index);
            let scale = inverse_rms(x, epsilon);
            for ((output, gradient), gain) in output.iter_mut().zip(row(gradient, width, index)).zip(gain) {
                *output = gradient * gain * scale;
            }
            let along_input = dot(output, x) * scale * scale / width as f32;
            for (output, x) in output.iter_mut().zip(x) {
                *output -= along_input * x;
            }
        },
    )
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

/// `silu(gate) * up`, where each input row is `width` gates followed by `width` ups.
pub fn swiglu(input: &[f32], width: usize) -> Vec<f32> {
    map_rows(
        input.len() / (2 * width),
        width,
        #[inline(always)]
        |index, output| {
            let (gates, ups) = row(input, 2 * width, index).split_at(width);
            for ((output, &gate), up) in output.iter_mut().zip(gates).zip(ups) {
                *output = gate * sigmoid(gate) * up;
            }
        },
    )
}

/// The gradient of [`swiglu`] for its input.
pub fn swiglu_backward(input: &[f32], width: usize, gradient: &[f32]) -> Vec<f32> {
    map_rows(
        input.len() / (2 * width),
        2 * width,
        #[inline(always)]
        |index, output| {
            let (gates, ups) = row(input, 2 * width, index).split_at(width);
            let (for_gates, for_ups) = output.split_at_mut(width);
            let inputs = gates.iter().zip(ups).zip(row(gradient, width, index));
            for ((for_gate, for_up), ((&gate, up), gradient)) in for_gates.iter_mut().zip(for_ups).zip(inputs) {
                let open = sigmoid(gate);
                *for_gate = gradient * up * open * (1.0 + gate * (1.0 - open));
                *for_up = gradient * gate * open;
            }
        },
    )
}

/// Turns each row of logits into log-probabilities.
pub fn log_softmax(logits: &[f32], width: usize) -> Vec<f32> {
    map_rows(
        logits.len() / width,
        width,
        #[inline(always)]
        |index, output| {
            let logits = row(logits, width, index);
            let largest = max_of(logits, |x| x);
            for (output, logit) in output.iter_mut().zip(logits) {
                *output = exp_or_zero(logit - largest);
            }
            let log_total = sum_of(output, |x| x).ln();
            for (output, logit) in output.iter_mut().zip(logits) {
                *output = logit - largest - log_total;
            }
        },
    )
}

/// The gradient for the logits of `-Σ weight * log_probs[row][column]`, over `targets` of
/// `(row, column, weight)`. A row may have several targets.
pub fn softmax_backward(log_probs: &[f32], width: usize, targets: &[(usize, usize, f32)]) -> Vec<f32> {
    let mut row_weights = vec![0.0; log_probs.len() / width];
    for &(row, _, weight) in targets {
        row_weights[row] += weight;
    }
    let mut gradient = map_rows(
        row_weights.len(),
        width,
        #[inline(always)]
        |index, output| {
            let weight = row_weights[index];
            for (output, &log_prob) in output.iter_mut().zip(row(log_probs, width, index)) {
                *output = weight * exp_or_zero(log_prob);
            }
        },
    );
    for &(row, column, weight) in targets {
        gradient[row * width + column] -= weight;
    }
    gradient
}
