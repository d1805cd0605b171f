//! Intervals by resampling.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const RESAMPLES: usize = 2000;

/// The 95% percentile interval of the mean over `runs`, each of which has one value for every question.
/// Runs and questions are both resampled, so the noise of the seeds is in it too.
pub(crate) fn interval(runs: &[Vec<f64>]) -> [f64; 2] {
    let Some(questions) = runs.first().map(Vec::len).filter(|&count| count > 0) else { return [0.0; 2] };
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut resample = || {
        let drawn: Vec<&Vec<f64>> = runs.iter().map(|_| &runs[rng.random_range(0..runs.len())]).collect();
        let places = (0..questions).map(|_| rng.random_range(0..questions));
        places.map(|place| drawn.iter().map(|run| run[place]).sum::<f64>()).sum::<f64>()
            / (questions * runs.len()) as f64
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
    means.sort_by(f64::total_cmp);
    [means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]]
}

#[test]
fn the_interval_of_a_share_is_the_binomial_one() {
    let [low, high] = interval(&[(0..400).map(|place| f64::from(place % 5 > 0)).collect()]);
    let half_width = 1.96 * f64::sqrt(0.8 * 0.2 / 400.0);
    assert!((low - (0.8 - half_width)).abs() < 0.006 && (high - (0.8 + half_width)).abs() < 0.006, "{low} {high}");
    assert_eq!(interval(&[vec![0.0; 9], vec![1.0; 9]]), [0.0, 1.0]);
}
