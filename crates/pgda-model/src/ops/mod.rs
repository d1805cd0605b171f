//! The operations that models are written in. Activations are matrices with a row for each token.
//!
//! Each operation exists three times: [`fused`] on CPU kernels, `cuda` on NVIDIA's GPUs, and [`plain`], the standard
//! for both, which also runs on Apple's. It is composed of those operations of candle's that keep their gradients:
//! candle's fused norms, softmax and rotation drop them silently.

#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod fused;
mod plain;

use std::ops::Range;
use std::sync::Arc;

use candle_core::{DType, Device, Result, Shape, Tensor};
use pgda_kernels::{Heads, Passes, Rows, Visibility};
use rand::RngCore;
use rand_chacha::ChaCha8Rng;

pub(crate) use self::fused::Fused;
pub(crate) use self::plain::{Plain, composed};
use crate::weights::Weights;

/// A LoRA update to some of a projection's outputs; see [`pgda_kernels::LowRank`].
pub(crate) struct Update {
    pub down: Tensor,
    pub up: Tensor,
    pub parts: Vec<Range<usize>>,
    pub scale: f32,
    /// Dropout's factor for each element of the input.
    pub keep: Option<Tensor>,
    /// Where `down` and then `up` lie among the adapter's weights.
    pub place: Range<usize>,
}

/// Dropout's factors: zero where the next number of `rng` is below `threshold`, or else `kept`.
pub(crate) struct Mask {
    pub rng: ChaCha8Rng,
    pub threshold: u32,
    pub kept: f32,
}

/// A row of logits, the token that should follow there, and the weight of that in the loss.
pub(crate) type Target = (usize, usize, f32);

/// Takes the gradient for an operation's output and returns that for its input. On the way it fills
/// its own stretch of the second argument, the gradient for all of the adapter's weights, which starts as zeros.
pub(crate) type Pullback = Box<dyn FnOnce(&Tensor, &mut [f32]) -> Result<Tensor>>;

/// An operation's output, and the way back through it.
pub(crate) struct Applied {
    pub output: Tensor,
    pub pullback: Pullback,
}

/// An operation with no weights of the adapter's in it.
fn fixed(output: Tensor, pullback: impl FnOnce(&Tensor) -> Result<Tensor> + 'static) -> Result<Applied> {
    Ok(Applied { output, pullback: Box::new(|gradient, _| pullback(gradient)) })
}

/// The weights are rounded first, so that the device never holds more than their final size.
fn upload(weights: Rows, dtype: DType, device: &Device) -> Result<Tensor> {
    let shape = (weights.outputs, weights.inputs);
    Tensor::from_vec(weights.to_vec(), shape, &Device::Cpu)?.to_dtype(dtype)?.to_device(device)
}

pub(crate) trait Matrix: Send + Sync {
    /// `input · weightsᵀ`, plus the update.
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Applied>;
}

pub(crate) trait Ops: Send + Sync {
    /// Where all tensors that the operations take must be.
    fn device(&self) -> &Device;
    fn matrix(&self, weights: Rows, passes: Passes) -> Result<Box<dyn Matrix>>;
    /// `other` is a matrix of the same shape, or one row for all.
    fn add(&self, input: &Tensor, other: &Tensor) -> Result<Tensor>;
    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Applied>;
    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Applied>;
    /// `cache` has a row of keys and values for each earlier token. With one, there is no way back.
    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Applied>;
    fn swiglu(&self, input: &Tensor) -> Result<Applied>;
    fn mask(&self, Mask { mut rng, threshold, kept }: Mask, shape: &Shape) -> Result<Tensor> {
        let factors = (0..shape.elem_count()).map(|_| if rng.next_u32() < threshold { 0.0 } else { kept });
        Tensor::from_vec(factors.collect(), shape, self.device())
    }
    /// All rows' log-probabilities.
    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>>;
    /// The weighted sum of the targets' negative log-probabilities.
    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Applied>;
}

/// Frozen linear layers that read the same input, run as one product with their outputs side by side.
pub(crate) struct Projection {
    ops: Arc<dyn Ops>,
    matrix: Box<dyn Matrix>,
    bias: Option<Tensor>,
}

impl Projection {
    /// Loads `layers`, each a name without `.weight` and a number of outputs.
    pub(crate) fn load(
        ops: &Arc<dyn Ops>,
        weights: &Weights,
        layers: &[(String, usize)],
        inputs: usize,
        passes: Passes,
    ) -> crate::Result<Self> {
        let has_bias = layers.iter().any(|(name, _)| weights.contains(&format!("{name}.bias")));
        let (mut parts, mut total, mut bias) = (Vec::new(), 0, Vec::new());
        for (name, outputs) in layers {
            parts.push((total, weights.values(&format!("{name}.weight"), &[*outputs, inputs])?));
            total += outputs;
            if has_bias {
                bias.extend(weights.to_vec(&format!("{name}.bias"), &[*outputs])?);
            }
        }
        let bias = has_bias.then(|| Tensor::new(bias, ops.device())).transpose()?;
        let read = |output: usize, row: &mut [f32]| {
            let (first, values) = &parts[parts.partition_point(|(first, _)| *first <= output) - 1];
            values.read((output - first) * inputs, row);
        };
        Ok(Self { ops: ops.clone(), matrix: ops.matrix(Rows { inputs, outputs: total, read: &read }, passes)?, bias })
    }

    pub(crate) fn forward(&self, input: &Tensor, update: Option<Update>) -> Result<Applied> {
        let mut applied = self.matrix.multiply(input, update)?;
        if let Some(bias) = &self.bias {
            applied.output = self.ops.add(&applied.output, bias)?;
        }
        Ok(applied)
    }
}
