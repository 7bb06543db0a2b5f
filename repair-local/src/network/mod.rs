//! The arithmetic of a model: one pass reads any number of tokens for each of several sequences.
//!
//! candle's own models take one sequence and give the odds after its last token, which rules out batches and guesses.

mod architecture;
mod attention;
mod layer;
mod linear;
mod matrix;
mod norm;
mod rotation;
mod state;
mod stripes;
mod threads;
mod tiling;

use std::ops::Range;

use candle_core::Device;
use ndarray::{Array2, Axis};

pub(super) use self::architecture::{Architecture, Family, Pairing, Sight};
use self::layer::Layer;
use self::linear::Linear;
pub(super) use self::matrix::{Matrix, Weights};
use self::norm::Norm;
use self::rotation::Rotation;
pub(super) use self::state::State;
use super::Failure;

pub(super) struct Network {
    pub(super) architecture: Architecture,
    embeddings: Matrix,
    layers: Vec<Layer>,
    before_output: Norm,
    output: Linear,
}

/// One sequence's share of a pass.
pub(super) struct Feed<'a> {
    pub(super) state: &'a mut State,
    pub(super) tokens: Vec<u32>,
    /// For how many of the last tokens the logits of the next one are wanted.
    pub(super) outputs: usize,
}

impl Feed<'_> {
    /// Once the state has room for the tokens.
    fn positions(&self) -> Range<usize> {
        let end = self.state.tokens().len();
        end - self.tokens.len()..end
    }
}

impl Network {
    pub(super) fn load(architecture: Architecture, weights: &mut dyn Weights) -> Result<Self, Failure> {
        let architecture = architecture.checked()?;
        let width = architecture.width;
        let device = device();
        let embeddings = weights.get("token_embd.weight")?;
        let tokens = embeddings.rows;
        let embeddings = embeddings.sized("token_embd", tokens, width)?;
        let output = weights.find("output.weight")?.unwrap_or_else(|| embeddings.clone());
        let output = Linear::new(vec![output.sized("output", tokens, width)?], &device)?;
        let before_output = weights.get("output_norm.weight")?.sized("output_norm", 1, width)?;
        let before_output = Norm::new(before_output.to_floats()?, architecture.epsilon);
        let layers = (0..architecture.layers.len())
            .map(|index| Layer::load(index, &architecture, weights, &device))
            .collect::<Result<_, _>>()?;
        Ok(Self { architecture, embeddings, layers, before_output, output })
    }

    pub(super) fn vocabulary_size(&self) -> usize {
        self.embeddings.rows
    }

    /// A row of logits for each output of each feed. After an error, the states are of no use.
    pub(super) fn pass(&self, feeds: &mut [Feed]) -> Result<Array2<f32>, Failure> {
        let architecture = &self.architecture;
        let mut stream = self.embed(feeds)?;
        let mut positions = Vec::new();
        let mut wanted = Vec::new();
        for feed in feeds.iter_mut() {
            feed.state.extend(&feed.tokens);
            positions.extend(feed.positions());
            wanted.extend(positions.len() - feed.outputs..positions.len());
        }
        let mut rotation = Rotation::new(&[], architecture.pairing, &positions);
        for (index, (layer, sight)) in self.layers.iter().zip(&architecture.layers).enumerate() {
            if rotation.frequencies != sight.frequencies {
                rotation = Rotation::new(&sight.frequencies, architecture.pairing, &positions);
            }
            let mut drawn = layer.look_back(architecture, &rotation, feeds, stream.view())?;
            // No later layer reads the other tokens.
            if index + 1 == self.layers.len() {
                if wanted.is_empty() {
                    return Ok(Array2::zeros((0, self.vocabulary_size())));
                }
                drawn = drawn.select(Axis(0), &wanted);
                stream = stream.select(Axis(0), &wanted);
            }
            layer.update(architecture.family, drawn.view(), &mut stream)?;
        }
        self.output.apply(self.before_output.of(stream.view()).view())
    }

    fn embed(&self, feeds: &[Feed]) -> Result<Array2<f32>, Failure> {
        let width = self.architecture.width;
        let mut numbers = Vec::new();
        for token in feeds.iter().flat_map(|feed| &feed.tokens) {
            numbers.extend(self.embeddings.row(*token as usize)?);
        }
        let mut stream = Array2::from_shape_vec((numbers.len() / width, width), numbers)?;
        if self.architecture.family == Family::Gemma3 {
            stream *= (width as f32).sqrt();
        }
        Ok(stream)
    }
}

/// Without candle's feature for it, or without the hardware, opening a GPU fails.
fn device() -> Device {
    Device::new_cuda(0).or_else(|_| Device::new_metal(0)).unwrap_or(Device::Cpu)
}

/// Row by row, since each input has a scale of its own.
#[cfg(test)]
fn assert_within_two_percent(product: &Array2<f32>, exact: &Array2<f32>) {
    let errors = product - exact;
    for (errors, exact) in errors.rows().into_iter().zip(exact.rows()) {
        assert!(errors.dot(&errors).sqrt() <= 0.02 * exact.dot(&exact).sqrt(), "{errors} beside {exact}");
    }
}
