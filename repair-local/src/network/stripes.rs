//! Products in 8 bits where candle has no tiles for them, as on x86 without VNNI.
//!
//! rten multiplies whole numbers only. So weights and inputs are cut into groups that each have a scale, and the
//! groups' products are scaled and added up here.

use std::mem::MaybeUninit;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Quantize};

use super::matrix::Matrix;
use super::threads::share;
use crate::Failure;

/// So many numbers of a row share one scale.
const GROUP: usize = 128;
/// rten would hand a product of more outputs or inputs than these to threads of its own.
const STRIPE: usize = 128;
const MOST_INPUTS: usize = 64;
/// Without VNNI, two products are added in 16 bits. That leaves 7 for an input, which has a zero of its own instead.
const INPUT_STEPS: f32 = 127.0;

type Executor = GemmExecutor<u8, i8, i32>;

pub(super) struct Stripes {
    /// For each stripe of outputs, its groups.
    stripes: Vec<Vec<Group<PackedBMatrix<i8>>>>,
    outputs: usize,
}

struct Group<T> {
    numbers: T,
    /// One for each row.
    scales: Vec<f32>,
}

impl Stripes {
    pub(super) fn new(matrix: &Matrix) -> Result<Self, Failure> {
        let executor = Executor::new();
        let mut stripes = Vec::new();
        for stripe in matrix.stripes(STRIPE) {
            let weights = Array2::from_shape_vec((stripe.rows, stripe.columns), stripe.to_floats()?)?;
            let groups = weights.axis_chunks_iter(Axis(1), GROUP);
            stripes.push(groups.map(|group| Group::of_weights(group, &executor)).collect());
        }
        Ok(Self { stripes, outputs: matrix.rows })
    }

    pub(super) fn apply(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let executor = Executor::new();
        let groups_of = |inputs: ArrayView2<f32>| -> Vec<_> {
            inputs.axis_chunks_iter(Axis(1), GROUP).map(|group| Group::of_inputs(group, &executor)).collect()
        };
        let batches: Vec<_> = inputs.axis_chunks_iter(Axis(0), MOST_INPUTS).map(groups_of).collect();
        let mut outputs = Array2::zeros((inputs.nrows(), self.outputs));
        share(self.stripes.iter().zip(outputs.axis_chunks_iter_mut(Axis(1), STRIPE)), |(stripe, mut outputs)| {
            for (batch, outputs) in batches.iter().zip(outputs.axis_chunks_iter_mut(Axis(0), MOST_INPUTS)) {
                multiply(batch, stripe, outputs, &executor);
            }
        });
        outputs
    }
}

fn multiply(
    inputs: &[Group<PackedAMatrix<u8>>],
    weights: &[Group<PackedBMatrix<i8>>],
    mut outputs: ArrayViewMut2<f32>,
    executor: &Executor,
) {
    let (count, width) = outputs.dim();
    let mut products = vec![0; outputs.len()];
    let mut sums = vec![0.0; outputs.len()];
    for (inputs, weights) in inputs.iter().zip(weights) {
        let (left, right) = (GemmInputA::Packed(&inputs.numbers), GemmInputB::Packed(&weights.numbers));
        executor.gemm(&mut products, left, right, GemmOptions::default()).expect("groups of one size");
        for ((sums, products), input_scale) in sums.chunks_mut(width).zip(products.chunks(width)).zip(&inputs.scales) {
            for ((sum, product), weight_scale) in sums.iter_mut().zip(products).zip(&weights.scales) {
                *sum += *product as f32 * weight_scale * input_scale;
            }
        }
    }
    outputs.assign(&ArrayView2::from_shape((count, width), &sums).expect("as many numbers"));
}

impl Group<PackedBMatrix<i8>> {
    fn of_weights(rows: ArrayView2<f32>, executor: &Executor) -> Self {
        const MIDDLE: u8 = 128;
        let (bytes, scales, _) = quantize(rows, |least, most| (most.max(-least) / f32::from(i8::MAX), MIDDLE));
        let signed: Vec<_> = bytes.into_iter().map(|byte| byte.wrapping_sub(MIDDLE).cast_signed()).collect();
        let columns = NdTensorView::from_data([rows.nrows(), rows.ncols()], &signed[..]).transposed();
        Self { numbers: executor.prepack_b(columns), scales }
    }
}

impl Group<PackedAMatrix<u8>> {
    fn of_inputs(rows: ArrayView2<f32>, executor: &Executor) -> Self {
        let (bytes, scales, zeros) = quantize(rows, |least, most| {
            let scale = (most - least) / INPUT_STEPS;
            (scale, (-least / scale).round() as u8)
        });
        let rows = NdTensorView::from_data([rows.nrows(), rows.ncols()], &bytes[..]);
        let numbers = executor.prepack_a_quantized(rows, QuantParams { zero_point: &zeros });
        Self { numbers: numbers.expect("a zero for each row"), scales }
    }
}

/// The bytes, and each row's scale and zero. `choose` gives those from the row's range, which includes 0.
fn quantize(rows: ArrayView2<f32>, choose: impl Fn(f32, f32) -> (f32, u8)) -> (Vec<u8>, Vec<f32>, Vec<u8>) {
    let mut bytes = Vec::with_capacity(rows.len());
    let mut scales = Vec::new();
    let mut zeros = Vec::new();
    let mut room = [MaybeUninit::uninit(); GROUP];
    for row in rows.rows() {
        let row = row.as_slice().expect("arrays are built row by row");
        let (least, most) = MinMax::new(row).dispatch();
        let (scale, zero) = choose(least.min(0.0), most.max(0.0));
        let inverse = scale.max(f32::MIN_POSITIVE).recip();
        bytes.extend_from_slice(Quantize::new(row, &mut room[..row.len()], inverse, zero).dispatch());
        scales.push(scale);
        zeros.push(zero);
    }
    (bytes, scales, zeros)
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::GgmlDType;

    use super::super::assert_within_two_percent;
    use super::*;

    fn assert_near_the_exact_product(weights: &Array2<f32>, inputs: &Array2<f32>) {
        let bytes = weights.iter().flat_map(|weight| weight.to_le_bytes()).collect();
        let matrix = Matrix { format: GgmlDType::F32, rows: weights.nrows(), columns: weights.ncols(), bytes };
        assert_within_two_percent(&Stripes::new(&matrix).unwrap().apply(inputs.view()), &inputs.dot(&weights.t()));
    }

    #[test]
    fn sizes_that_fill_no_stripe_or_group_give_the_product() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut array = |shape| Array2::from_shape_simple_fn(shape, || random.f32() - 0.5);
        let weights = array((STRIPE + 7, GROUP + 32));
        for count in [1, MOST_INPUTS + 3] {
            assert_near_the_exact_product(&weights, &array((count, GROUP + 32)));
        }
    }

    #[test]
    fn the_largest_numbers_do_not_overflow_and_zeros_stay_zeros() {
        let rows = |values: &[f32]| Array2::from_shape_fn((values.len(), GROUP), |(row, _)| values[row]);
        assert_near_the_exact_product(&rows(&[1.0, -1.0, 0.0]), &rows(&[1e4, -1e4, 0.0]));
    }
}
