//! Products with weights that never change, laid out once for the CPU.

mod float;
#[cfg(target_arch = "x86_64")]
mod int8;

/// How frozen weights are held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// Exactly.
    F32,
    /// Rounded to 8 bits with a scale for each output, and multiplied with 16-bit inputs.
    /// That needs AVX2; other CPUs use [`Precision::F32`] in its place.
    Int8,
}

impl Precision {
    /// The precision that a matrix gets here when it asks for this one.
    pub fn on_this_cpu(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if int8::is_supported() {
            return self;
        }
        Self::F32
    }
}

/// The products that a matrix is prepared for. Each takes its own copy of the weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passes {
    /// Only [`FrozenMatrix::forward`].
    Forward,
    /// [`FrozenMatrix::backward`] too.
    Both,
}

/// One direction of the product, for any number of rows.
trait Product: Send + Sync {
    fn multiply(&self, input: &[f32]) -> Vec<f32>;
}

type Products = (Box<dyn Product>, Option<Box<dyn Product>>);

/// Weights that are read a row at a time, so that a large matrix need never be whole in `f32`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// The width of a row.
    pub inputs: usize,
    /// The number of rows.
    pub outputs: usize,
    /// Fills the slice with the row of this number.
    pub read: &'a (dyn Fn(usize, &mut [f32]) + Sync),
}

impl Rows<'_> {
    /// All rows, one after another.
    pub fn to_vec(self) -> Vec<f32> {
        let mut weights = vec![0.0; self.inputs * self.outputs];
        weights.chunks_mut(self.inputs).enumerate().for_each(|(output, row)| (self.read)(output, row));
        weights
    }
}

/// The weights of a linear layer that is not trained.
pub struct FrozenMatrix {
    inputs: usize,
    outputs: usize,
    forward: Box<dyn Product>,
    backward: Option<Box<dyn Product>>,
}

impl FrozenMatrix {
    /// Lays out `weights`, which hold a row of `inputs` values for each output.
    pub fn new(weights: &[f32], inputs: usize, precision: Precision, passes: Passes) -> Self {
        assert!(inputs > 0 && weights.len().is_multiple_of(inputs));
        let read = |output, row: &mut [f32]| row.copy_from_slice(crate::rows::row(weights, inputs, output));
        Self::from_rows(Rows { inputs, outputs: weights.len() / inputs, read: &read }, precision, passes)
    }

    /// Lays out weights that have a row for each output.
    pub fn from_rows(rows: Rows, precision: Precision, passes: Passes) -> Self {
        let Rows { inputs, outputs, .. } = rows;
        assert!(inputs > 0 && outputs > 0);
        let (forward, backward) = match precision.on_this_cpu() {
            #[cfg(target_arch = "x86_64")]
            Precision::Int8 => int8::products(rows, passes),
            _ => float::products(&rows.to_vec(), inputs, passes),
        };
        Self { inputs, outputs, forward, backward }
    }

    /// The width of an input row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The width of an output row.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// `input · weightsᵀ`
    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        assert!(input.len().is_multiple_of(self.inputs));
        self.forward.multiply(input)
    }

    /// `gradient · weights`, the gradient for the input. `None` unless made with [`Passes::Both`].
    pub fn backward(&self, gradient: &[f32]) -> Option<Vec<f32>> {
        assert!(gradient.len().is_multiple_of(self.outputs));
        Some(self.backward.as_ref()?.multiply(gradient))
    }
}
