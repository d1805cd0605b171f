//! Fitting a run into memory. No choice made here changes what is learned.

use pgda_model::{Activations, AdapterSettings, Device, Footprint, Passes};

use crate::error::Result;

/// The weights in the adapter and in the optimiser, two moments, the summed gradient, the best epoch's, and a checkpoint's four.
const ADAPTER_COPIES: u64 = 10;
/// More passes than this at a time gain nothing over the threads within each.
const MOST_SIDE_BY_SIDE: usize = 4;

/// How the passes of a step are run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    /// How many run at a time.
    pub side_by_side: usize,
    /// What they keep for the way back.
    pub activations: Activations,
    /// The estimate of the whole run's memory, with the model's.
    pub bytes: u64,
}

impl Plan {
    /// The fastest plan that needs at most `memory` bytes, the model included, where the longest example has so many tokens.
    pub fn within(memory: u64, footprint: &Footprint, adapter: &AdapterSettings, longest: usize) -> Result<Self> {
        let backend = footprint.backend();
        let most = if backend.device == Device::Cpu { rayon::current_num_threads().min(MOST_SIDE_BY_SIDE) } else { 1 };
        let fixed = footprint.weights(Passes::Both) + ADAPTER_COPIES * footprint.adapter(adapter);
        let plan = |side_by_side: usize, activations| {
            let pass = footprint.pass(adapter, backend.tokens_per_pass() + longest, activations);
            Self { side_by_side, activations, bytes: fixed + side_by_side as u64 * pass }
        };
        let leanest = plan(1, Activations::Recomputed);
        let plans = [plan(most, Activations::Kept), plan(1, Activations::Kept), leanest];
        let too_large = pgda_model::Error::Memory { task: "training", needed: leanest.bytes, free: memory };
        Ok(plans.into_iter().find(|plan| plan.bytes <= memory).ok_or(too_large)?)
    }
}
