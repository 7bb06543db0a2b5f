//! The products with a network's weights.

use candle_core::quantized::{GgmlDType, QMatMul, QStorage, QTensor};
use candle_core::{Device, Module, Tensor};
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

use super::matrix::Matrix;
use super::stripes::Stripes;
use super::tiling;
use crate::Failure;

/// On x86, candle tiles only rows of a multiple of this length. Tiles are ten times as fast on many inputs.
const TILED_COLUMNS: usize = 256;
/// From so many inputs on, a matrix without tiles is faster as floats, even with the cost of unpacking it.
const MANY_INPUTS: usize = 32;

/// Several matrices that take the same input, with their outputs side by side.
pub(super) struct Linear {
    multipliers: Vec<Multiplier>,
    bias: Option<Array1<f32>>,
}

enum Multiplier {
    Candle(Product),
    Stripes(Stripes),
}

struct Product {
    weights: QMatMul,
    device: Device,
    columns: usize,
    is_slow_on_many: bool,
}

impl Linear {
    pub(super) fn new(matrices: Vec<Matrix>, device: &Device) -> Result<Self, Failure> {
        let mut stacks: Vec<Matrix> = Vec::new();
        for matrix in matrices {
            match stacks.last_mut() {
                Some(stack) if stack.format == matrix.format => {
                    stack.rows += matrix.rows;
                    stack.bytes.extend(matrix.bytes);
                }
                _ => stacks.push(matrix),
            }
        }
        let multipliers = stacks.into_iter().map(|stack| Multiplier::new(&stack, device)).collect::<Result<_, _>>()?;
        Ok(Self { multipliers, bias: None })
    }

    pub(super) fn with_bias(self, bias: Option<Vec<f32>>) -> Self {
        Self { bias: bias.map(Array1::from), ..self }
    }

    /// One row of output for each row of input.
    pub(super) fn apply(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Failure> {
        let mut outputs = match &self.multipliers[..] {
            [multiplier] => multiplier.apply(inputs)?,
            multipliers => {
                let outputs =
                    multipliers.iter().map(|multiplier| multiplier.apply(inputs)).collect::<Result<Vec<_>, _>>()?;
                let views: Vec<_> = outputs.iter().map(|multiplier| multiplier.view()).collect();
                concatenate(Axis(1), &views)?.as_standard_layout().into_owned()
            }
        };
        if let Some(bias) = &self.bias {
            outputs += bias;
        }
        Ok(outputs)
    }
}

impl Multiplier {
    fn new(matrix: &Matrix, device: &Device) -> Result<Self, Failure> {
        let is_eight_bits = device.is_cpu() && matrix.format == GgmlDType::Q8_0;
        let product = if is_eight_bits && cfg!(target_arch = "x86_64") {
            Product::new(&matrix.widened(TILED_COLUMNS), device)?
        } else {
            Product::new(matrix, device)?
        };
        if is_eight_bits && product.is_slow_on_many {
            return Ok(Self::Stripes(Stripes::new(matrix)?));
        }
        Ok(Self::Candle(product))
    }

    fn apply(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Failure> {
        match self {
            Self::Candle(product) => product.apply(inputs),
            Self::Stripes(stripes) => Ok(stripes.apply(inputs)),
        }
    }
}

impl Product {
    fn new(matrix: &Matrix, device: &Device) -> Result<Self, Failure> {
        let shape = (matrix.rows, matrix.columns);
        let (weights, is_fast) = match matrix.to_storage(device)? {
            QStorage::Cpu(rows) => tiling::product(rows, shape)?,
            storage => (QMatMul::from_qtensor(QTensor::new(storage, shape)?)?, true),
        };
        Ok(Self { weights, device: device.clone(), columns: matrix.columns, is_slow_on_many: !is_fast })
    }

    fn apply(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Failure> {
        let count = inputs.nrows();
        let mut padded = Array2::zeros((count, self.columns));
        padded.slice_axis_mut(Axis(1), (..inputs.ncols()).into()).assign(&inputs);
        let inputs = Tensor::from_vec(padded.into_raw_vec_and_offset().0, (count, self.columns), &self.device)?;
        let outputs = match &self.weights {
            QMatMul::QTensor(weights) if self.is_slow_on_many && count >= MANY_INPUTS => {
                inputs.matmul(&weights.dequantize(&self.device)?.t()?)?
            }
            weights => weights.forward(&inputs)?,
        };
        Ok(Array2::from_shape_vec(outputs.dims2()?, outputs.flatten_all()?.to_vec1()?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::super::assert_within_two_percent;
    use super::*;

    #[test]
    fn a_product_in_eight_bits_is_within_two_percent_of_the_exact_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut array = |shape| Array2::from_shape_simple_fn(shape, || random.f32() - 0.5);
        let rows = 64;
        let columns = TILED_COLUMNS + 32;
        let weights = array((rows, columns));
        let floats = Tensor::from_slice(weights.as_slice().unwrap(), (rows, columns), &Device::Cpu).unwrap();
        let bytes = QTensor::quantize(&floats, GgmlDType::Q8_0).unwrap().data().unwrap().into_owned();
        let matrix = Matrix { format: GgmlDType::Q8_0, rows, columns, bytes };
        let linear = Linear::new(vec![matrix], &Device::Cpu).unwrap();
        for count in [1, 5, MANY_INPUTS + 3] {
            let inputs = array((count, columns));
            assert_within_two_percent(&linear.apply(inputs.view()).unwrap(), &inputs.dot(&weights.t()));
        }
    }
}
