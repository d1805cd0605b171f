//! The CPU kernels as candle operations, each with its own gradient.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use candle_core::{CpuStorage, CustomOp1, CustomOp3, Device, Error, Layout, Result, Shape, Storage, Tensor};
use pgda_kernels::{self as kernels, FrozenMatrix, Heads, LowRank, Passes, Visibility};

use super::{Matrix, Ops, Target, Update};

pub(super) struct Fused(pub kernels::Precision);

fn slice<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: "fused kernel" })?;
    Ok(&storage.as_slice()?[start..end])
}

/// Lends the values of `tensors` to `read`, without copying those that are contiguous.
fn with_values<const N: usize, T>(tensors: [&Tensor; N], read: impl FnOnce([&[f32]; N]) -> T) -> Result<T> {
    let tensors = tensors.iter().map(|tensor| tensor.contiguous()).collect::<Result<Vec<_>>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let mut values = [&[][..]; N];
    for (values, (storage, layout)) in values.iter_mut().zip(&guards) {
        let Storage::Cpu(storage) = &**storage else { candle_core::bail!("fused kernels run on the CPU only") };
        *values = slice(storage, layout)?;
    }
    Ok(read(values))
}

fn shaped_like(values: Vec<f32>, tensor: &Tensor) -> Result<Tensor> {
    Tensor::from_vec(values, tensor.shape(), &Device::Cpu)
}

/// An operation with one differentiable input. `backward` takes that input and the output's gradient.
struct Unary<F, B> {
    shape: Shape,
    forward: F,
    backward: B,
}

impl<F: Fn(&[f32]) -> Result<Vec<f32>>, B: Fn(&[f32], &[f32]) -> Result<Vec<f32>>> CustomOp1 for Unary<F, B> {
    fn name(&self) -> &'static str {
        "fused kernel"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32((self.forward)(slice(storage, layout)?)?), self.shape.clone()))
    }

    fn bwd(&self, input: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let values = with_values([input, gradient], |[input, gradient]| (self.backward)(input, gradient))??;
        shaped_like(values, input).map(Some)
    }
}

fn unary(
    input: &Tensor,
    shape: impl Into<Shape>,
    forward: impl Fn(&[f32]) -> Result<Vec<f32>> + Send + Sync + 'static,
    backward: impl Fn(&[f32], &[f32]) -> Result<Vec<f32>> + Send + Sync + 'static,
) -> Result<Tensor> {
    input.contiguous()?.apply_op1(Unary { shape: shape.into(), forward, backward })
}

fn frozen_backward(matrix: &FrozenMatrix, gradient: &[f32]) -> Result<Vec<f32>> {
    matrix.backward(gradient).ok_or_else(|| Error::msg("the model was not loaded for training: use Passes::Both"))
}

impl Matrix for Arc<FrozenMatrix> {
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Tensor> {
        let matrix = self.clone();
        let Some(Update { down, up, parts, scale, keep }) = update else {
            let (shape, same) = ((input.dim(0)?, matrix.outputs()), matrix.clone());
            return unary(
                input,
                shape,
                move |input| Ok(matrix.forward(input)),
                move |_, gradient| frozen_backward(&same, gradient),
            );
        };
        let keep = keep.map(|keep| keep.flatten_all()?.to_vec1()).transpose()?;
        input.contiguous()?.apply_op3(&down, &up, Adapted { matrix, parts, scale, keep, narrow: OnceLock::new() })
    }
}

/// A frozen product with a LoRA update, over the input and the two low-rank matrices.
struct Adapted {
    matrix: Arc<FrozenMatrix>,
    parts: Vec<Range<usize>>,
    scale: f32,
    keep: Option<Vec<f32>>,
    narrow: OnceLock<Vec<f32>>,
}

impl Adapted {
    fn low_rank<'a>(&'a self, down: &'a [f32], up: &'a [f32]) -> LowRank<'a> {
        let (inputs, outputs) = (self.matrix.inputs(), self.matrix.outputs());
        LowRank { down, up, parts: &self.parts, inputs, outputs, scale: self.scale, keep: self.keep.as_deref() }
    }
}

impl CustomOp3 for Adapted {
    fn name(&self) -> &'static str {
        "adapted product"
    }

    fn cpu_fwd(
        &self,
        s1: &CpuStorage,
        l1: &Layout,
        s2: &CpuStorage,
        l2: &Layout,
        s3: &CpuStorage,
        l3: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (input, down, up) = (slice(s1, l1)?, slice(s2, l2)?, slice(s3, l3)?);
        let mut output = self.matrix.forward(input);
        self.narrow.get_or_init(|| self.low_rank(down, up).forward(input, &mut output));
        Ok((CpuStorage::F32(output), (l1.dims()[0], self.matrix.outputs()).into()))
    }

    fn bwd(
        &self,
        input: &Tensor,
        down: &Tensor,
        up: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let narrow = self.narrow.get().ok_or_else(|| Error::msg("a backward pass before the forward one"))?;
        // Nothing below the lowest adapted layer learns, so its input needs no gradient.
        let needs_input = input.track_op();
        let (for_input, gradients) = with_values([input, down, up, gradient], |[input, down, up, gradient]| {
            let mut for_input = needs_input.then(|| frozen_backward(&self.matrix, gradient)).transpose()?;
            let gradients = self.low_rank(down, up).backward(input, narrow, gradient, for_input.as_deref_mut());
            Ok::<_, Error>((for_input, gradients))
        })??;
        let for_input = for_input.map(|values| shaped_like(values, input)).transpose()?;
        Ok((for_input, Some(shaped_like(gradients.down, down)?), Some(shaped_like(gradients.up, up)?)))
    }
}

impl Ops for Fused {
    fn matrix(&self, weights: Vec<f32>, inputs: usize, passes: Passes) -> Result<Box<dyn Matrix>> {
        Ok(Box::new(Arc::new(FrozenMatrix::new(&weights, inputs, self.0, passes))))
    }

    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor> {
        let (gain, same) = (gain.clone(), gain.clone());
        unary(
            input,
            input.shape(),
            move |input| with_values([&gain], |[gain]| kernels::rms_norm(input, gain, epsilon)),
            move |input, gradient| {
                with_values([&same], |[gain]| kernels::rms_norm_backward(input, gain, epsilon, gradient))
            },
        )
    }

    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Tensor> {
        let turn = move |values: &[f32], cos: &Tensor, sin: &Tensor| {
            with_values([cos, sin], |[cos, sin]| kernels::rotate(values, heads, cos, sin))
        };
        let (angles, same) = ((cos.clone(), sin.clone()), (cos.clone(), sin.clone()));
        unary(
            projections,
            projections.shape(),
            move |projections| turn(projections, &angles.0, &angles.1),
            move |_, gradient| turn(gradient, &same.0, &same.1.neg()?),
        )
    }

    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Tensor> {
        let (is_cached, cache) = (cache.is_some(), cache.cloned());
        let (visibility, same) = (visibility.clone(), visibility.clone());
        unary(
            projections,
            (visibility.rows(), heads.query_width()),
            move |projections| match &cache {
                Some(cache) => {
                    with_values([cache], |[cache]| kernels::attention(projections, cache, heads, &visibility))
                }
                None => Ok(kernels::attention(projections, &[], heads, &visibility)),
            },
            move |projections, gradient| {
                if is_cached {
                    candle_core::bail!("attention over a cache has no gradient");
                }
                Ok(kernels::attention_backward(projections, heads, &same, gradient))
            },
        )
    }

    fn swiglu(&self, input: &Tensor) -> Result<Tensor> {
        let width = input.dim(1)? / 2;
        unary(
            input,
            (input.dim(0)?, width),
            move |input| Ok(kernels::swiglu(input, width)),
            move |input, gradient| Ok(kernels::swiglu_backward(input, width, gradient)),
        )
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>> {
        let width = logits.dim(1)?;
        with_values([logits], |[logits]| kernels::log_softmax(logits, width))
    }

    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Tensor> {
        let width = logits.dim(1)?;
        let log_probs = self.log_softmax(logits)?;
        let loss = targets
            .iter()
            .map(|&(row, token, weight)| -f64::from(weight * log_probs[row * width + token]))
            .sum::<f64>();
        let targets = targets.to_vec();
        unary(
            logits,
            (),
            move |_| Ok(vec![loss as f32]),
            move |_, gradient| {
                let scaled: Vec<Target> =
                    targets.iter().map(|&(row, token, weight)| (row, token, weight * gradient[0])).collect();
                Ok(kernels::softmax_backward(&log_probs, width, &scaled))
            },
        )
    }
}
