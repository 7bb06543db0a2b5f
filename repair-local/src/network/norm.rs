//! Scaling by the root mean square.

use ndarray::{Array2, ArrayView2};
use rten_simd::SimdOp;
use rten_vecmath::SumSquare;

use super::layer::rows_mut;

pub(super) struct Norm {
    weights: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(super) fn new(weights: Vec<f32>, epsilon: f32) -> Self {
        Self { weights, epsilon }
    }

    pub(super) fn apply(&self, numbers: &mut [f32]) {
        let mean_square = SumSquare::new(numbers).dispatch() / numbers.len() as f32;
        let scale = (mean_square + self.epsilon).sqrt().recip();
        for (number, weight) in numbers.iter_mut().zip(&self.weights) {
            *number *= scale * weight;
        }
    }

    pub(super) fn of(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let mut rows = rows.as_standard_layout().into_owned();
        for row in rows_mut(&mut rows) {
            self.apply(row);
        }
        rows
    }
}
