//! Products of one vector with rows that lie anywhere, which is all of attention's arithmetic.

use pulp::{Arch, Simd, WithSimd};

/// Sets each of `products` to the dot product of `vector` with the next of `rows`, times `scale`.
pub(crate) fn dots<'a>(products: &mut [f32], scale: f32, vector: &[f32], rows: impl Iterator<Item = &'a [f32]>) {
    struct Dots<'b, R>(&'b mut [f32], f32, &'b [f32], R);

    impl<'a, R: Iterator<Item = &'a [f32]>> WithSimd for Dots<'_, R> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(products, scale, vector, rows) = self;
            let pairs = S::as_simd_f32s(vector).0.as_chunks::<2>().0;
            let done = pairs.len() * 2 * size_of::<S::f32s>() / size_of::<f32>();
            for (product, row) in products.iter_mut().zip(rows) {
                let mut sums = [simd.splat_f32s(0.0); 2];
                for (a, b) in pairs.iter().zip(S::as_simd_f32s(&row[..done]).0.as_chunks::<2>().0) {
                    sums = [simd.mul_add_e_f32s(a[0], b[0], sums[0]), simd.mul_add_e_f32s(a[1], b[1], sums[1])];
                }
                let mut sum = simd.reduce_sum_f32s(simd.add_f32s(sums[0], sums[1]));
                for at in done..vector.len() {
                    sum += vector[at] * row[at];
                }
                *product = sum * scale;
            }
        }
    }
    Arch::new().dispatch(Dots(products, scale, vector, rows));
}

/// Adds to `target` each of `terms`, a factor times a row. The sums stay in registers meanwhile.
pub(crate) fn add_rows<'a>(target: &mut [f32], terms: impl Iterator<Item = (f32, &'a [f32])> + Clone) {
    const REGISTERS: usize = 8;
    struct AddRows<'b, T>(&'b mut [f32], T);

    impl<'a, T: Iterator<Item = (f32, &'a [f32])> + Clone> WithSimd for AddRows<'_, T> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let (Self(target, terms), mut done) = (self, 0);
            let width = REGISTERS * size_of::<S::f32s>() / size_of::<f32>();
            for stretch in S::as_mut_simd_f32s(target).0.as_chunks_mut::<REGISTERS>().0 {
                let mut sums = *stretch;
                for (factor, row) in terms.clone() {
                    let (factor, row) = (simd.splat_f32s(factor), S::as_simd_f32s(&row[done..done + width]).0);
                    for register in 0..REGISTERS {
                        sums[register] = simd.mul_add_e_f32s(factor, row[register], sums[register]);
                    }
                }
                (*stretch, done) = (sums, done + width);
            }
            if done < target.len() {
                for (factor, row) in terms {
                    target[done..].iter_mut().zip(&row[done..]).for_each(|(sum, value)| *sum += factor * value);
                }
            }
        }
    }
    Arch::new().dispatch(AddRows(target, terms));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_that_fill_no_register_are_whole_too() {
        for width in [4, 64, 150] {
            let rows: Vec<Vec<f32>> = (1..4).map(|row| (0..width).map(|at| (row * at % 7) as f32).collect()).collect();
            let (mut products, mut sums) = ([0.0; 3], vec![1.0; width]);
            dots(&mut products, 2.0, &rows[0], rows.iter().map(Vec::as_slice));
            add_rows(&mut sums, rows.iter().map(|row| (2.0, &row[..])));
            assert_eq!(products[2], (0..width).map(|at| 2.0 * rows[0][at] * rows[2][at]).sum::<f32>());
            assert!((0..width).all(|at| sums[at] == 1.0 + rows.iter().map(|row| 2.0 * row[at]).sum::<f32>()));
        }
    }
}
