//! Products with frozen weights, and LoRA updates added to them in place.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::gpu::Gpu;
use crate::ops::{Applied, Matrix, Update};

#[derive(Clone)]
pub(super) struct Frozen {
    pub gpu: Arc<Gpu>,
    pub weights: Tensor,
}

/// An update that has been applied.
struct Adapted {
    update: Update,
    /// The input, after dropout.
    input: Tensor,
    /// `scale · input · downᵀ`.
    narrow: Tensor,
}

impl Update {
    /// For each part, its columns of `wide` and of `narrow`, and its rows of `up`.
    fn by_part(&self, wide: &Tensor, narrow: &Tensor, up: &Tensor) -> Result<Vec<[Tensor; 3]>> {
        let (rank, mut next_row) = (up.dim(1)?, 0);
        let parts = self.parts.iter().enumerate().map(|(index, part)| {
            let up = up.narrow(0, next_row, part.len())?;
            next_row += part.len();
            Ok([wide.narrow(1, part.start, part.len())?, narrow.narrow(1, index * rank, rank)?, up])
        });
        parts.collect()
    }

    fn add_to(self, gpu: &Gpu, output: &Tensor, input: &Tensor) -> Result<Adapted> {
        let input = self.keep.as_ref().map_or(Ok(input.clone()), |keep| input * keep)?;
        let narrow = gpu.room((input.dim(0)?, self.down.dim(0)?))?;
        gpu.product(&narrow, 0.0, self.scale, &input, &self.down.t()?)?;
        for [output, narrow, up] in self.by_part(output, &narrow, &self.up)? {
            gpu.product(&output, 1.0, 1.0, &narrow, &up.t()?)?;
        }
        Ok(Adapted { update: self, input, narrow })
    }
}

impl Adapted {
    /// The update's share of the gradient for the input, and the gradient for `down` and `up`.
    fn pull_back(&self, gpu: &Gpu, gradient: &Tensor) -> Result<(Tensor, Tensor)> {
        let Self { update, input, narrow } = self;
        let Update { down, up, .. } = update;
        let (own, for_narrow) = (gpu.room(update.place.len())?, gpu.room(narrow.shape())?);
        let for_down = own.narrow(0, 0, down.elem_count())?.reshape(down.shape())?;
        let for_up = own.narrow(0, down.elem_count(), up.elem_count())?.reshape(up.shape())?;
        for [gradient, for_narrow, up] in update.by_part(gradient, &for_narrow, up)? {
            gpu.product(&for_narrow, 0.0, update.scale, &gradient, &up)?;
        }
        for [gradient, narrow, for_up] in update.by_part(gradient, narrow, &for_up)? {
            gpu.product(&for_up, 0.0, 1.0, &gradient.t()?, &narrow)?;
        }
        gpu.product(&for_down, 0.0, 1.0, &for_narrow.t()?, input)?;
        let for_input = gpu.room(input.shape())?;
        gpu.product(&for_input, 0.0, 1.0, &for_narrow, down)?;
        Ok((update.keep.as_ref().map_or(Ok(for_input.clone()), |keep| for_input * keep)?, own))
    }
}

impl Matrix for Frozen {
    fn multiply(&self, input: &Tensor, update: Option<Update>) -> Result<Applied> {
        let (Self { gpu, weights }, shape) = (self.clone(), input.dims2()?);
        let output = gpu.room((shape.0, weights.dim(0)?))?;
        gpu.product(&output, 0.0, 1.0, &input.to_dtype(gpu.frozen)?, &weights.t()?)?;
        let adapted = update.map(|update| update.add_to(&gpu, &output, input)).transpose()?;
        let pullback = move |gradient: &Tensor, for_weights: &mut [f32]| {
            let (kept, for_input) = match adapted {
                Some(adapted) => {
                    let (for_input, own) = adapted.pull_back(&gpu, gradient)?;
                    gpu.download(&own, &mut for_weights[adapted.update.place])?;
                    (1.0, for_input)
                }
                None => (0.0, gpu.room(shape)?),
            };
            gpu.product(&for_input, kept, 1.0, &gradient.to_dtype(gpu.frozen)?, &weights)?;
            Ok(for_input)
        };
        Ok(Applied { output, pullback: Box::new(pullback) })
    }
}
