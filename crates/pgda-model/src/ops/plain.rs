//! Every operation as a composition of candle's, differentiated by candle.

use std::sync::Arc;

use candle_core::{D, DType, Device, Error, Result, Tensor, Var};
use pgda_kernels::{Heads, Passes, Rows, Visibility};

use super::{Applied, Matrix, Ops, Target, Update, upload};

pub(crate) struct Plain {
    pub device: Device,
    /// The type of the frozen weights, and of the products with them.
    pub frozen: DType,
}

fn frozen_product(input: &Tensor, weights: &Tensor) -> Result<Tensor> {
    input.to_dtype(weights.dtype())?.contiguous()?.matmul(weights)?.to_dtype(DType::F32)
}

/// The gradients for `inputs`, given that for the output of `operation`.
fn differentiate<const N: usize>(
    inputs: [&Tensor; N],
    gradient: &Tensor,
    operation: impl Fn(&[Var]) -> Result<Tensor>,
) -> Result<Vec<Tensor>> {
    let variables = inputs.into_iter().map(Var::from_tensor).collect::<Result<Vec<_>>>()?;
    let gradients = (operation(&variables)? * gradient)?.sum_all()?.backward()?;
    let of = |variable: &Var| {
        gradients.get(variable).map(Tensor::detach).ok_or_else(|| Error::msg("an operation dropped its gradient"))
    };
    variables.iter().map(of).collect()
}

/// Applies an operation that is composed of candle's. The way back runs it again, for candle to differentiate.
pub(crate) fn composed(input: &Tensor, operation: impl Fn(&Tensor) -> Result<Tensor> + 'static) -> Result<Applied> {
    let (output, input) = (operation(input)?, input.clone());
    let pullback = move |gradient: &Tensor, _: &mut [f32]| {
        Ok(differentiate([&input], gradient, |inputs| operation(&inputs[0]))?.remove(0))
    };
    Ok(Applied { output, pullback: Box::new(pullback) })
}

impl Update {
    /// What the update adds to all `outputs`, with these matrices in place of its own.
    fn change(&self, input: &Tensor, down: &Tensor, up: &Tensor, outputs: usize) -> Result<Tensor> {
        let dropped = self.keep.as_ref().map_or(Ok(input.clone()), |keep| input * keep)?;
        let narrow = (dropped.matmul(&down.t()?)? * f64::from(self.scale))?;
        let (rank, mut first_row) = (up.dim(1)?, 0);
        let mut total = Tensor::zeros((input.dim(0)?, outputs), input.dtype(), input.device())?;
        for (index, part) in self.parts.iter().enumerate() {
            let up = up.narrow(0, first_row, part.len())?;
            let change = narrow.narrow(1, index * rank, rank)?.contiguous()?.matmul(&up.t()?)?;
            total = (total + change.pad_with_zeros(1, part.start, outputs - part.end)?)?;
            first_row += part.len();
        }
        Ok(total)
    }
}

impl Matrix for Tensor {
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Applied> {
        let (weights, input, outputs) = (self.clone(), input.clone(), self.dim(0)?);
        let mut output = frozen_product(&input, &weights.t()?)?;
        if let Some(update) = &update {
            output = (output + update.change(&input, &update.down, &update.up, outputs)?)?;
        }
        let pullback = move |gradient: &Tensor, for_weights: &mut [f32]| {
            // Written out, since candle would also compute a gradient for the frozen weights.
            let for_input = frozen_product(gradient, &weights)?;
            let Some(update) = update else { return Ok(for_input) };
            let change = |inputs: &[Var]| update.change(&inputs[0], &inputs[1], &inputs[2], outputs);
            let gradients = differentiate([&input, &update.down, &update.up], gradient, change)?;
            let own = Tensor::cat(&[gradients[1].flatten_all()?, gradients[2].flatten_all()?], 0)?.to_vec1::<f32>()?;
            for_weights[update.place].copy_from_slice(&own);
            for_input + &gradients[0]
        };
        Ok(Applied { output, pullback: Box::new(pullback) })
    }
}

impl Ops for Plain {
    fn device(&self) -> &Device {
        &self.device
    }

    fn matrix(&self, weights: Rows, _: Passes) -> Result<Box<dyn Matrix>> {
        Ok(Box::new(upload(weights, self.frozen, &self.device)?))
    }

    fn add(&self, input: &Tensor, other: &Tensor) -> Result<Tensor> {
        input.broadcast_add(other)
    }

    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Applied> {
        let gain = gain.clone();
        composed(input, move |input| candle_nn::ops::rms_norm_slow(input, &gain, epsilon))
    }

    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Applied> {
        let (cos, sin) = (cos.clone(), sin.clone());
        composed(projections, move |projections| rotate(projections, heads, &cos, &sin))
    }

    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Applied> {
        let (cache, visibility) = (cache.cloned(), visibility.clone());
        composed(projections, move |projections| attention(projections, cache.as_ref(), heads, &visibility))
    }

    fn swiglu(&self, input: &Tensor) -> Result<Applied> {
        let width = input.dim(1)? / 2;
        composed(input, move |input| input.narrow(1, 0, width)?.silu()? * input.narrow(1, width, width)?)
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>> {
        candle_nn::ops::log_softmax(logits, 1)?.flatten_all()?.to_vec1()
    }

    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Applied> {
        let width = logits.dim(1)?;
        let places =
            Tensor::from_iter(targets.iter().map(|&(row, token, _)| (row * width + token) as i64), logits.device())?;
        let weights = Tensor::from_iter(targets.iter().map(|&(.., weight)| -weight), logits.device())?;
        composed(logits, move |logits| {
            (candle_nn::ops::log_softmax(logits, 1)?.flatten_all()?.index_select(&places, 0)? * &weights)?.sum_all()
        })
    }
}

fn rotate(projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Tensor> {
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

fn attention(projections: &Tensor, cache: Option<&Tensor>, heads: Heads, visibility: &Visibility) -> Result<Tensor> {
    let new = projections.narrow(1, heads.query_width(), 2 * heads.key_width())?;
    let entries = cache.map_or(Ok(new.clone()), |cache| Tensor::cat(&[&cache.narrow(1, 0, new.dim(1)?)?, &new], 0))?;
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
