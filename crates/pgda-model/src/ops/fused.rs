//! The operations on CPU kernels, each with its own gradient.

use std::sync::Arc;

use candle_core::{D, Device, Error, Result, Shape, Storage, Tensor};
use pgda_kernels::{self as kernels, FrozenMatrix, Heads, LowRank, Passes, Rows, Visibility};

use super::{Applied, Matrix, Ops, Target, Update, fixed};

pub(crate) struct Fused(pub kernels::Precision);

/// Lends the values of `tensors` to `read`, without copying those that are contiguous.
fn with_values<const N: usize, T>(tensors: [&Tensor; N], read: impl FnOnce([&[f32]; N]) -> T) -> Result<T> {
    let tensors = tensors.iter().map(|tensor| tensor.contiguous()).collect::<Result<Vec<_>>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let mut values = [&[][..]; N];
    for (values, (storage, layout)) in values.iter_mut().zip(&guards) {
        let Storage::Cpu(storage) = &**storage else { candle_core::bail!("fused kernels run on the CPU only") };
        *values = &storage.as_slice()?[layout.start_offset()..][..layout.shape().elem_count()];
    }
    Ok(read(values))
}

/// The tensor of `shape` that `kernel` makes from the values of `tensors`.
fn run<const N: usize>(
    tensors: [&Tensor; N],
    shape: impl Into<Shape>,
    kernel: impl FnOnce([&[f32]; N]) -> Vec<f32>,
) -> Result<Tensor> {
    Tensor::from_vec(with_values(tensors, kernel)?, shape.into(), &Device::Cpu)
}

impl Update {
    /// Lends the kernel's view of the update to `apply`, with the values of `input`.
    fn with_kernel<T>(
        &self,
        matrix: &FrozenMatrix,
        input: &Tensor,
        apply: impl FnOnce(LowRank, &[f32]) -> T,
    ) -> Result<T> {
        let tensors = [input, &self.down, &self.up, self.keep.as_ref().unwrap_or(input)];
        with_values(tensors, |[input, down, up, keep]| {
            let (inputs, outputs, keep) = (matrix.inputs(), matrix.outputs(), self.keep.is_some().then_some(keep));
            apply(LowRank { down, up, parts: &self.parts, inputs, outputs, scale: self.scale, keep }, input)
        })
    }
}

impl Matrix for Arc<FrozenMatrix> {
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Applied> {
        let (matrix, rows) = (self.clone(), input.dim(0)?);
        let mut output = with_values([input], |[input]| matrix.forward(input))?;
        let mut adapted = None;
        if let Some(update) = update {
            let narrow = update.with_kernel(&matrix, input, |kernel, input| kernel.forward(input, &mut output))?;
            adapted = Some((update, input.clone(), narrow));
        }
        let output = Tensor::from_vec(output, (rows, matrix.outputs()), &Device::Cpu)?;
        let pullback = move |gradient: &Tensor, for_weights: &mut [f32]| {
            with_values([gradient], |[gradient]| {
                let untrainable = || Error::msg("the model was not loaded for training: use Passes::Both");
                let mut for_input = matrix.backward(gradient).ok_or_else(untrainable)?;
                if let Some((update, input, narrow)) = adapted {
                    let for_weights = &mut for_weights[update.place.clone()];
                    update.with_kernel(&matrix, &input, |kernel, input| {
                        kernel.backward(input, &narrow, gradient, &mut for_input, for_weights)
                    })?;
                }
                Tensor::from_vec(for_input, (rows, matrix.inputs()), &Device::Cpu)
            })?
        };
        Ok(Applied { output, pullback: Box::new(pullback) })
    }
}

impl Ops for Fused {
    fn device(&self) -> &Device {
        &Device::Cpu
    }

    fn matrix(&self, weights: Rows, passes: Passes) -> Result<Box<dyn Matrix>> {
        Ok(Box::new(Arc::new(FrozenMatrix::from_rows(weights, self.0, passes))))
    }

    fn add(&self, input: &Tensor, other: &Tensor) -> Result<Tensor> {
        let width = input.dim(D::Minus1)?;
        run([input, other], input.shape(), |[input, other]| kernels::add(input, other, width))
    }

    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Applied> {
        let (input, gain) = (input.clone(), gain.clone());
        fixed(run([&input, &gain], input.shape(), |[x, gain]| kernels::rms_norm(x, gain, epsilon))?, move |gradient| {
            run([&input, &gain, gradient], input.shape(), |[x, gain, gradient]| {
                kernels::rms_norm_backward(x, gain, epsilon, gradient)
            })
        })
    }

    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Applied> {
        let turn = move |x: &Tensor, cos: &Tensor, sin: &Tensor| {
            run([x, cos, sin], x.shape(), |[x, cos, sin]| kernels::rotate(x, heads, cos, sin))
        };
        let (cos, sin) = (cos.clone(), sin.clone());
        fixed(turn(projections, &cos, &sin)?, move |gradient| turn(gradient, &cos, &sin.neg()?))
    }

    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Applied> {
        let (x, visibility, shape) =
            (projections.clone(), visibility.clone(), (visibility.rows(), heads.query_width()));
        let output = match cache {
            Some(cache) => run([&x, cache], shape, |[x, cache]| kernels::attention(x, cache, heads, &visibility))?,
            None => run([&x], shape, |[x]| kernels::attention(x, &[], heads, &visibility))?,
        };
        fixed(output, move |gradient| {
            run([&x, gradient], x.shape(), |[x, gradient]| kernels::attention_backward(x, heads, &visibility, gradient))
        })
    }

    fn swiglu(&self, input: &Tensor) -> Result<Applied> {
        let (input, rows, width) = (input.clone(), input.dim(0)?, input.dim(1)? / 2);
        fixed(run([&input], (rows, width), |[x]| kernels::swiglu(x, width))?, move |gradient| {
            run([&input, gradient], input.shape(), |[x, gradient]| kernels::swiglu_backward(x, width, gradient))
        })
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>> {
        let width = logits.dim(1)?;
        with_values([logits], |[logits]| kernels::log_softmax(logits, width))
    }

    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Applied> {
        let ((rows, width), log_probs, mut targets) = (logits.dims2()?, self.log_softmax(logits)?, targets.to_vec());
        let loss: f64 =
            targets.iter().map(|&(row, token, weight)| -f64::from(weight * log_probs[row * width + token])).sum();
        fixed(Tensor::new(loss as f32, &Device::Cpu)?, move |gradient| {
            let factor = gradient.to_scalar::<f32>()?;
            targets.iter_mut().for_each(|(.., weight)| *weight *= factor);
            Tensor::from_vec(kernels::softmax_backward(&log_probs, width, &targets), (rows, width), &Device::Cpu)
        })
    }
}
