//! The packed products against the three loops that define them.

use pgda_kernels::{FrozenMatrix, Passes, Precision};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random(length: usize, rng: &mut ChaCha8Rng) -> Vec<f32> {
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn naive(input: &[f32], depth: usize, columns: usize, weight: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let cell = |row: &[f32], column| row.iter().enumerate().map(|(at, x)| x * weight(column, at)).sum();
    input.chunks(depth).flat_map(|row| (0..columns).map(move |column| cell(row, column))).collect()
}

fn relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|x| x * x).sum::<f32>()).sqrt()
}

#[test]
fn both_passes_match_the_definition_at_awkward_sizes() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (rows, inputs, outputs) in [(1, 7, 3), (2, 64, 16), (3, 9, 40), (4, 5, 17), (11, 33, 50), (55, 301, 613)] {
        let weights = random(inputs * outputs, &mut rng);
        let (input, gradient) = (random(rows * inputs, &mut rng), random(rows * outputs, &mut rng));
        let forward = naive(&input, inputs, outputs, |column, at| weights[column * inputs + at]);
        let backward = naive(&gradient, outputs, inputs, |column, at| weights[at * inputs + column]);
        for (precision, tolerance) in [(Precision::F32, 1e-5), (Precision::Int8, 1e-2)] {
            let matrix = FrozenMatrix::new(&weights, inputs, precision, Passes::Both);
            assert!(relative_error(&matrix.forward(&input), &forward) < tolerance);
            assert!(relative_error(&matrix.backward(&gradient).unwrap(), &backward) < tolerance);
        }
    }
}

#[test]
fn the_largest_sums_do_not_overflow() {
    let depth = 50_000;
    let matrix = FrozenMatrix::new(&vec![1.0; depth], depth, Precision::Int8, Passes::Forward);
    assert!(relative_error(&matrix.forward(&vec![-3.0; depth]), &[-150_000.0]) < 2e-3);
}

#[test]
fn small_inputs_survive_beside_a_huge_one() {
    let matrix = FrozenMatrix::new(&[0.0, 1.0], 2, Precision::Int8, Passes::Forward);
    assert!(relative_error(&matrix.forward(&[500.0, 1.0]), &[1.0]) < 1e-2);
}

#[test]
fn zeros_stay_zero_and_nan_stays_nan() {
    let matrix = FrozenMatrix::new(&[1.0, 2.0, 0.0, 0.0], 2, Precision::Int8, Passes::Forward);
    assert_eq!(matrix.forward(&[0.0, 0.0]), [0.0, 0.0]);
    assert!(matrix.forward(&[f32::NAN, 1.0])[0].is_nan());
    assert!(matrix.backward(&[1.0, 1.0]).is_none());
}

#[test]
fn a_wide_gradient_that_is_mostly_zero_gives_the_same_product() {
    let (mut rng, (rows, inputs, outputs)) = (ChaCha8Rng::seed_from_u64(2), (15, 20, 20_001));
    let weights = random(inputs * outputs, &mut rng);
    let mut gradient = vec![0.0; rows * outputs];
    for _ in 0..200 {
        gradient[rng.random_range(0..(rows - 1) * outputs)] = rng.random_range(-1.0..1.0);
    }
    let expected = naive(&gradient, outputs, inputs, |column, at| weights[at * inputs + column]);
    let matrix = FrozenMatrix::new(&weights, inputs, Precision::Int8, Passes::Both);
    assert!(relative_error(&matrix.backward(&gradient).unwrap(), &expected) < 1e-2);
}
