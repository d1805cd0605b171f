//! Every operation as a composition of candle's, differentiated by candle.

use std::sync::Arc;

use candle_core::{D, Device, Result, Tensor};
use pgda_kernels::{Heads, Passes, Visibility};

use super::{Matrix, Ops, Target, Update};

pub(super) struct Plain;

impl Matrix for Tensor {
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Tensor> {
        let mut output = input.matmul(&self.t()?)?;
        let Some(Update { down, up, parts, scale, keep }) = update else {
            return Ok(output);
        };
        let dropped = keep.map_or(Ok(input.clone()), |keep| input * keep)?;
        let narrow = (dropped.matmul(&down.t()?)? * f64::from(scale))?;
        let (rank, mut first_row) = (up.dim(1)?, 0);
        for (index, part) in parts.iter().enumerate() {
            let up = up.narrow(0, first_row, part.len())?;
            let change = narrow.narrow(1, index * rank, rank)?.contiguous()?.matmul(&up.t()?)?;
            output = (output + change.pad_with_zeros(1, part.start, self.dim(0)? - part.end)?)?;
            first_row += part.len();
        }
        Ok(output)
    }
}

impl Ops for Plain {
    fn matrix(&self, weights: Vec<f32>, inputs: usize, _: Passes) -> Result<Box<dyn Matrix>> {
        let outputs = weights.len() / inputs;
        Ok(Box::new(Tensor::from_vec(weights, (outputs, inputs), &Device::Cpu)?))
    }

    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor> {
        candle_nn::ops::rms_norm_slow(input, gain, epsilon)
    }

    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Tensor> {
        let (rows, half) = (projections.dim(0)?, heads.size / 2);
        let rotated = heads.query_width() + heads.key_width();
        let by_head = projections.narrow(1, 0, rotated)?.reshape((rows, (), heads.size))?;
        let (x, y) = (by_head.narrow(2, 0, half)?, by_head.narrow(2, half, half)?);
        let (cos, sin) = (cos.unsqueeze(1)?, sin.unsqueeze(1)?);
        let first = (x.broadcast_mul(&cos)? - y.broadcast_mul(&sin)?)?;
        let second = (y.broadcast_mul(&cos)? + x.broadcast_mul(&sin)?)?;
        let values = projections.narrow(1, rotated, heads.key_width())?;
        Tensor::cat(&[Tensor::cat(&[first, second], 2)?.reshape((rows, rotated))?, values], 1)
    }

    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Tensor> {
        let new = projections.narrow(1, heads.query_width(), 2 * heads.key_width())?;
        let entries = cache.map_or(Ok(new.clone()), |cache| Tensor::cat(&[cache, &new], 0))?;
        let (rows, tokens) = (visibility.rows(), entries.dim(0)?);
        let mut mask = vec![f32::NEG_INFINITY; rows * tokens];
        for row in 0..rows {
            for &token in visibility.seen_by(row) {
                mask[row * tokens + token as usize] = 0.0;
            }
        }
        let mask = Tensor::from_vec(mask, (rows, tokens), projections.device())?;

        let by_group = |matrix: Tensor| {
            matrix.reshape((matrix.dim(0)?, heads.groups, (), heads.size))?.permute((1, 2, 0, 3))?.contiguous()
        };
        let queries = by_group(projections.narrow(1, 0, heads.query_width())?)?;
        let keys = by_group(entries.narrow(1, 0, heads.key_width())?)?;
        let values = by_group(entries.narrow(1, heads.key_width(), heads.key_width())?)?;
        let scores = (queries.broadcast_matmul(&keys.t()?)? / (heads.size as f64).sqrt())?;
        let weights = candle_nn::ops::softmax(&scores.broadcast_add(&mask)?, D::Minus1)?;
        weights.broadcast_matmul(&values)?.permute((2, 0, 1, 3))?.reshape((rows, heads.query_width()))
    }

    fn swiglu(&self, input: &Tensor) -> Result<Tensor> {
        let width = input.dim(1)? / 2;
        input.narrow(1, 0, width)?.silu()? * input.narrow(1, width, width)?
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>> {
        candle_nn::ops::log_softmax(logits, 1)?.flatten_all()?.to_vec1()
    }

    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Tensor> {
        let width = logits.dim(1)?;
        let places =
            Tensor::from_iter(targets.iter().map(|&(row, token, _)| (row * width + token) as i64), logits.device())?;
        let weights = Tensor::from_iter(targets.iter().map(|&(.., weight)| -weight), logits.device())?;
        (candle_nn::ops::log_softmax(logits, 1)?.flatten_all()?.index_select(&places, 0)? * weights)?.sum_all()
    }
}
