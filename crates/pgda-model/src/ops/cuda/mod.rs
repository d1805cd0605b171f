//! The operations on CUDA kernels and cuBLAS, each with its own gradient.

mod frozen;
mod gpu;
mod sights;

use std::sync::{Arc, Mutex, PoisonError};

use candle_core::{DType, Device, Result, Shape, Tensor};
use pgda_kernels::{Heads, Passes, Rows, Visibility};

use self::frozen::Frozen;
use self::gpu::{Argument, Gpu, THREADS};
pub(crate) use self::gpu::{free_memory, open};
use self::sights::{Lists, Sights};
use super::{Applied, Mask, Matrix, Ops, Target, fixed, upload};

pub(crate) struct Cuda {
    gpu: Arc<Gpu>,
    /// Those of the latest pass, which all its layers share.
    sights: Mutex<Option<Arc<Sights>>>,
}

impl Cuda {
    pub(crate) fn new(device: Device, frozen: DType) -> Result<Self> {
        Ok(Self { gpu: Arc::new(Gpu::new(device, frozen)?), sights: Mutex::default() })
    }

    fn sights(&self, visibility: &Arc<Visibility>) -> Result<Arc<Sights>> {
        let mut latest = self.sights.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &*latest {
            Some(sights) if Arc::ptr_eq(&sights.visibility, visibility) => sights.clone(),
            _ => latest.insert(Arc::new(Sights::upload(visibility, self.device())?)).clone(),
        })
    }
}

impl Gpu {
    /// The tensor of `shape` that `kernel` writes to its first parameter, in so many blocks.
    fn make(
        &self,
        kernel: &str,
        shape: impl Into<Shape>,
        blocks: (usize, usize),
        arguments: &[&dyn Argument],
    ) -> Result<Tensor> {
        let output = self.room(shape)?;
        self.launch(kernel, blocks, &[&[&output as &dyn Argument], arguments].concat())?;
        Ok(output)
    }

    /// The same, with a block for each row.
    fn by_rows(&self, kernel: &str, shape: (usize, usize), arguments: &[&dyn Argument]) -> Result<Tensor> {
        self.make(kernel, shape, (shape.0, 1), arguments)
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Tensor> {
        self.by_rows("log_softmax", logits.dims2()?, &[logits, &logits.dim(1)?])
    }
}

impl Ops for Cuda {
    fn device(&self) -> &Device {
        &self.gpu.device
    }

    fn matrix(&self, weights: Rows, _: Passes) -> Result<Box<dyn Matrix>> {
        Ok(Box::new(Frozen { gpu: self.gpu.clone(), weights: upload(weights, self.gpu.frozen, self.device())? }))
    }

    fn add(&self, input: &Tensor, other: &Tensor) -> Result<Tensor> {
        let shape = input.dims2()?;
        let stride = if other.shape() == input.shape() { shape.1 } else { 0 };
        self.gpu.by_rows("add", shape, &[input, other, &shape.1, &stride])
    }

    fn rms_norm(&self, input: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Applied> {
        let (gpu, input, gain, shape) = (self.gpu.clone(), input.clone(), gain.clone(), input.dims2()?);
        fixed(gpu.by_rows("rms_norm", shape, &[&input, &gain, &shape.1, &epsilon])?, move |gradient| {
            gpu.by_rows("rms_norm_backward", shape, &[&input, &gain, gradient, &shape.1, &epsilon])
        })
    }

    fn rotate(&self, projections: &Tensor, heads: Heads, cos: &Tensor, sin: &Tensor) -> Result<Applied> {
        let (gpu, cos, sin) = (self.gpu.clone(), cos.clone(), sin.clone());
        let (rotated, half) = (heads.query_width() + heads.key_width(), heads.size / 2);
        let turn = move |x: &Tensor, direction: f32| {
            gpu.by_rows("rotate", x.dims2()?, &[x, &cos, &sin, &heads.width(), &rotated, &half, &direction])
        };
        fixed(turn(projections, 1.0)?, move |gradient| turn(gradient, -1.0))
    }

    fn attention(
        &self,
        projections: &Tensor,
        cache: Option<&Tensor>,
        heads: Heads,
        visibility: &Arc<Visibility>,
    ) -> Result<Applied> {
        let (gpu, x, sights) = (self.gpu.clone(), projections.clone(), self.sights(visibility)?);
        let (Heads { queries, groups, size }, rows) = (heads, visibility.rows());
        let (Lists { starts, items }, cached) = (&sights.seen, cache.map_or(Ok(0), |cache| cache.dim(0))?);
        let each_sight = queries * items.elem_count();
        let output = gpu.make(
            "attention",
            (rows, heads.query_width()),
            (rows, queries),
            &[
                &gpu.room(each_sight)?,
                &x,
                cache.unwrap_or(&x),
                starts,
                items,
                &groups,
                &size,
                &cached,
                &heads.cache_width(),
            ],
        )?;
        fixed(output, move |gradient| {
            let (weights, for_scores) = (gpu.room(each_sight)?, gpu.room(each_sight)?);
            let (Lists { starts, items }, watchers) = (&sights.seen, sights.watchers()?);
            let output = gpu.make(
                "attention_for_queries",
                x.shape(),
                (rows, queries),
                &[&weights, &for_scores, &x, gradient, starts, items, &groups, &size],
            )?;
            gpu.launch(
                "attention_for_entries",
                (rows, 2 * groups),
                &[&output, &weights, &for_scores, &x, gradient, &watchers.starts, &watchers.items, &queries, &size],
            )?;
            Ok(output)
        })
    }

    fn swiglu(&self, input: &Tensor) -> Result<Applied> {
        let (gpu, input, rows, width) = (self.gpu.clone(), input.clone(), input.dim(0)?, input.dim(1)? / 2);
        fixed(gpu.by_rows("swiglu", (rows, width), &[&input, &width])?, move |gradient| {
            gpu.by_rows("swiglu_backward", input.dims2()?, &[&input, gradient, &width])
        })
    }

    fn mask(&self, Mask { rng, threshold, kept }: Mask, shape: &Shape) -> Result<Tensor> {
        const WORDS_A_THREAD: usize = 16;
        let (count, seed, stream) = (shape.elem_count(), rng.get_seed(), rng.get_stream() as usize);
        let [a, b, c, d] = [0, 1, 2, 3].map(|part| usize::from_le_bytes(seed.as_chunks().0[part]));
        let blocks = (count.div_ceil(WORDS_A_THREAD * THREADS), 1);
        self.gpu.make("mask", shape, blocks, &[&count, &a, &b, &c, &d, &stream, &(threshold as usize), &kept])
    }

    fn log_softmax(&self, logits: &Tensor) -> Result<Vec<f32>> {
        let mut log_probs = vec![0.0; logits.elem_count()];
        self.gpu.download(&self.gpu.log_softmax(logits)?, &mut log_probs)?;
        Ok(log_probs)
    }

    fn cross_entropy(&self, logits: &Tensor, targets: &[Target]) -> Result<Applied> {
        let (gpu, shape, count) = (self.gpu.clone(), logits.dims2()?, targets.len());
        let targets = targets.iter().flat_map(|&(row, token, weight)| [row as u32, token as u32, weight.to_bits()]);
        let (targets, log_probs) = (Tensor::from_iter(targets, self.device())?, gpu.log_softmax(logits)?);
        fixed(gpu.make("cross_entropy", (), (1, 1), &[&log_probs, &targets, &count, &shape.1])?, move |factor| {
            gpu.by_rows("cross_entropy_backward", shape, &[&log_probs, &targets, factor, &count, &shape.1])
        })
    }
}
