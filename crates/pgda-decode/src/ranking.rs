//! A vocabulary in order of likelihood, without sorting all of it.

/// The tokens that are possible, likeliest first, with their log-probabilities. Callers seldom want
/// more than a few, so each band of likelihood is sorted only when it is reached.
pub(crate) fn likeliest_first(log_probs: &[f32]) -> impl Iterator<Item = (u32, f32)> {
    const BANDS: [f32; 7] = [f32::INFINITY, -7.0, -11.0, -14.0, -18.0, -24.0, f32::NEG_INFINITY];
    BANDS.windows(2).flat_map(move |band| {
        let tokens = (0..).zip(log_probs.iter().copied());
        let mut tokens: Vec<(u32, f32)> =
            tokens.filter(|&(_, log_prob)| log_prob > band[1] && log_prob <= band[0]).collect();
        tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
        tokens
    })
}
