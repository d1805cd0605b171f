//! Small loops written so that the compiler turns them into vector instructions.
//!
//! Everything here is `#[inline(always)]`: code only gets the CPU's wider instructions when it is
//! inlined into [`vectorized`].

const LANES: usize = 16;

/// Runs `work` compiled for the best instructions of this CPU.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Combines `term(a[i], b[i])` over all `i`, in independent lanes.
#[inline(always)]
fn reduce(a: &[f32], b: &[f32], start: f32, term: impl Fn(f32, f32) -> f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], term(a[lane], b[lane]));
        }
    }
    // Hides the lanes from the optimiser, which otherwise narrows the loop above to fit the sum below.
    let lanes = std::hint::black_box(lanes);
    let eight: [f32; 8] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 8]));
    let four: [f32; 4] = std::array::from_fn(|lane| combine(eight[lane], eight[lane + 4]));
    let mut total = combine(combine(four[0], four[2]), combine(four[1], four[3]));
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total = combine(total, term(a, b));
    }
    total
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, 0.0, |a, b| a * b, |a, b| a + b)
}

/// The sum of `term` over `values`.
#[inline(always)]
pub(crate) fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, values, 0.0, |a, _| term(a), |a, b| a + b)
}

/// The largest `term` over `values`.
#[inline(always)]
pub(crate) fn max_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, values, f32::NEG_INFINITY, |a, _| term(a), larger)
}

/// Adding this to a float below 2^22 in size leaves the nearest integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The nearest integer to `x`, for `|x|` below 2^22. A cast would not vectorise, as it saturates.
#[inline(always)]
pub(crate) fn nearest(x: f32) -> i32 {
    ((x + ROUNDER).to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32)
}

/// `e^x` to within two units in the last place, with `x` clamped to where that is a normal float.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // ln 2 in two parts, the first short enough that its product with the exponent is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let x = x.clamp(-87.0, 88.0);
    let exponent = nearest(x * std::f32::consts::LOG2_E);
    let r = x - exponent as f32 * LN_2_HIGH - exponent as f32 * LN_2_LOW;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    series * f32::from_bits((exponent.wrapping_add(127) as u32) << 23)
}

/// `e^x` for the terms of a softmax. Negligible terms are zero, since the subnormal numbers that
/// they would later become are slow on some CPUs.
#[inline(always)]
pub(crate) fn exp_or_zero(x: f32) -> f32 {
    if x < -50.0 { 0.0 } else { exp(x) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        for step in -8600..8700 {
            let x = step as f32 / 100.0;
            assert!((exp(x) / x.exp() - 1.0).abs() < 3e-7, "exp({x})");
        }
        assert!(exp(f32::NAN).is_nan());
    }

    #[test]
    fn reductions_cover_the_tail() {
        let values: Vec<f32> = (1..=37).map(|n| n as f32).collect();
        assert_eq!(sum_of(&values, |x| x), 703.0);
        assert_eq!(max_of(&values, |x| x), 37.0);
        assert_eq!(dot(&values, &values), 17_575.0);
    }
}
