//! AdamW over one flat list of weights.

use rayon::prelude::*;

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Fixed, so that sums are made in one order on any number of threads.
const CHUNK: usize = 16 * 1024;

/// The weights and their moments.
pub(crate) struct AdamW {
    pub weights: Vec<f32>,
    pub first: Vec<f32>,
    pub second: Vec<f32>,
}

impl AdamW {
    pub(crate) fn new(weights: Vec<f32>) -> Self {
        Self { first: vec![0.0; weights.len()], second: vec![0.0; weights.len()], weights }
    }

    /// Takes step number `step`, counted from one, along `gradient` times `factor`.
    pub(crate) fn step(&mut self, step: usize, gradient: &[f32], factor: f32, rate: f32, weight_decay: f32) {
        let unbias = |decay: f32| (1.0 - decay.powf(step as f32)).recip();
        let (stride, unbias_second) = (rate * unbias(FIRST_DECAY), unbias(SECOND_DECAY));
        let moments = self.first.par_chunks_mut(CHUNK).zip(self.second.par_chunks_mut(CHUNK));
        let chunks = self.weights.par_chunks_mut(CHUNK).zip(gradient.par_chunks(CHUNK)).zip(moments);
        chunks.for_each(|((weights, gradient), (first, second))| {
            for ((weight, gradient), (first, second)) in
                weights.iter_mut().zip(gradient).zip(first.iter_mut().zip(second))
            {
                let gradient = gradient * factor;
                *first = FIRST_DECAY * *first + (1.0 - FIRST_DECAY) * gradient;
                *second = SECOND_DECAY * *second + (1.0 - SECOND_DECAY) * gradient * gradient;
                *weight = *weight * (1.0 - rate * weight_decay)
                    - stride * *first / ((*second * unbias_second).sqrt() + EPSILON);
            }
        });
    }
}

/// The Euclidean length of `values`.
pub(crate) fn length(values: &[f32]) -> f32 {
    let squares: Vec<f32> = values.par_chunks(CHUNK).map(|chunk| chunk.iter().map(|x| x * x).sum()).collect();
    squares.iter().sum::<f32>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_gradient_moves_each_weight_by_the_rate() {
        let mut optimizer = AdamW::new(vec![1.0, 1.0]);
        for step in 1..=3 {
            optimizer.step(step, &[100.0, -0.01], 0.5, 0.1, 0.0);
        }
        assert!((optimizer.weights[0] - 0.7).abs() < 1e-4 && (optimizer.weights[1] - 1.3).abs() < 1e-4);
    }

    #[test]
    fn decay_does_not_pass_through_the_moments() {
        let mut optimizer = AdamW::new(vec![2.0]);
        optimizer.step(1, &[0.0], 1.0, 0.5, 0.5);
        assert_eq!(optimizer.weights, [1.5]);
    }
}
