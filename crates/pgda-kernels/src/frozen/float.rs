//! Exact products, on rten-gemm's prepacked kernels.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::{Matrix, MatrixLayout};

use super::{Passes, Product, Products};

pub(super) fn products(weights: &[f32], inputs: usize, passes: Passes) -> Products {
    let matrix = Matrix::from_data([weights.len() / inputs, inputs], weights);
    let pack = |matrix: Matrix| -> Box<dyn Product> {
        let packed = GemmExecutor::<f32>::new().prepack_b(matrix);
        Box::new(Packed { depth: matrix.rows(), columns: matrix.cols(), packed })
    };
    (pack(matrix.transposed()), (passes == Passes::Both).then(|| pack(matrix)))
}

struct Packed {
    depth: usize,
    columns: usize,
    packed: PackedBMatrix<f32>,
}

impl Product for Packed {
    fn multiply(&self, input: &[f32]) -> Vec<f32> {
        let rows = input.len() / self.depth;
        let mut output = vec![0.0; rows * self.columns];
        let input = GemmInputA::Unpacked(Matrix::from_data([rows, self.depth], input));
        GemmExecutor::<f32>::new()
            .gemm(&mut output, input, GemmInputB::Packed(&self.packed), GemmOptions::default())
            .expect("the shapes agree by construction");
        output
    }
}
