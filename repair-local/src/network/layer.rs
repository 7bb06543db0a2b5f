//! One layer of a network: attention, then a gated product.

use candle_core::Device;
use ndarray::{Array2, ArrayView2, Axis};
use rten_simd::SimdUnaryOp;
use rten_vecmath::{ApproxGelu, Silu};

use super::attention::attend;
use super::linear::Linear;
use super::norm::Norm;
use super::rotation::Rotation;
use super::{Architecture, Family, Feed, Matrix, Weights};
use crate::Failure;

pub(super) struct Layer {
    index: usize,
    before_attention: Norm,
    queries_keys_values: Linear,
    query_norm: Option<Norm>,
    key_norm: Option<Norm>,
    attention_output: Linear,
    after_attention: Option<Norm>,
    before_gate: Norm,
    gate_and_up: Linear,
    down: Linear,
    after_down: Option<Norm>,
}

impl Layer {
    pub(super) fn load(
        index: usize,
        architecture: &Architecture,
        weights: &mut dyn Weights,
        device: &Device,
    ) -> Result<Self, Failure> {
        let mut parts = Parts { index, weights, device, epsilon: architecture.epsilon };
        let Architecture { width, head_width, family, .. } = *architecture;
        let query_width = architecture.query_width();
        let key_width = architecture.key_width();
        let down = parts.weights.get(&parts.name("ffn_down", "weight"))?;
        let inner_width = down.columns;
        let norms_heads = matches!(family, Family::Qwen3 | Family::Gemma3);
        let norms_outputs = family == Family::Gemma3;
        Ok(Self {
            index,
            before_attention: parts.norm("attn_norm", width)?,
            queries_keys_values: parts
                .linear(&[("attn_q", query_width), ("attn_k", key_width), ("attn_v", key_width)], width)?,
            query_norm: norms_heads.then(|| parts.norm("attn_q_norm", head_width)).transpose()?,
            key_norm: norms_heads.then(|| parts.norm("attn_k_norm", head_width)).transpose()?,
            attention_output: parts.linear(&[("attn_output", width)], query_width)?,
            after_attention: norms_outputs.then(|| parts.norm("post_attention_norm", width)).transpose()?,
            before_gate: parts.norm("ffn_norm", width)?,
            gate_and_up: parts.linear(&[("ffn_gate", inner_width), ("ffn_up", inner_width)], width)?,
            down: Linear::new(vec![down.sized("ffn_down", width, inner_width)?], device)?
                .with_bias(parts.bias("ffn_down", width)?),
            after_down: norms_outputs.then(|| parts.norm("post_ffw_norm", width)).transpose()?,
        })
    }

    /// Adds the tokens' keys and values to their states, and gives what each token draws from those before it.
    pub(super) fn look_back(
        &self,
        architecture: &Architecture,
        rotation: &Rotation,
        feeds: &mut [Feed],
        stream: ArrayView2<f32>,
    ) -> Result<Array2<f32>, Failure> {
        let query_width = architecture.query_width();
        let mut projected = self.queries_keys_values.apply(self.before_attention.of(stream).view())?;
        let mut rows = rows_mut(&mut projected).enumerate();
        for feed in feeds.iter_mut() {
            for (position, (row, numbers)) in feed.positions().zip(&mut rows) {
                let (queries, keys_and_values) = numbers.split_at_mut(query_width);
                let keys = &mut keys_and_values[..architecture.key_width()];
                for (heads, norm) in [(queries, &self.query_norm), (keys, &self.key_norm)] {
                    for head in heads.chunks_mut(architecture.head_width) {
                        if let Some(norm) = norm {
                            norm.apply(head);
                        }
                        rotation.apply(row, head);
                    }
                }
                feed.state.write(self.index, position, keys_and_values);
            }
        }
        drop(rows);
        Ok(attend(architecture, self.index, feeds, projected.slice_axis(Axis(1), (..query_width).into())))
    }

    /// The rest of the layer, in which each token is on its own.
    pub(super) fn update(
        &self,
        family: Family,
        drawn: ArrayView2<f32>,
        stream: &mut Array2<f32>,
    ) -> Result<(), Failure> {
        add(stream, self.attention_output.apply(drawn)?, self.after_attention.as_ref());
        let mut inner = self.gate_and_up.apply(self.before_gate.of(stream.view()).view())?;
        let inner_width = inner.ncols() / 2;
        for row in rows_mut(&mut inner) {
            let (gate, up) = row.split_at_mut(inner_width);
            match family {
                Family::Gemma3 => ApproxGelu {}.map_mut(gate),
                _ => Silu {}.map_mut(gate),
            }
            for (gate, up) in gate.iter_mut().zip(up) {
                *gate *= *up;
            }
        }
        add(stream, self.down.apply(inner.slice_axis(Axis(1), (..inner_width).into()))?, self.after_down.as_ref());
        Ok(())
    }
}

fn add(stream: &mut Array2<f32>, change: Array2<f32>, norm: Option<&Norm>) {
    match norm {
        Some(norm) => *stream += &norm.of(change.view()),
        None => *stream += &change,
    }
}

pub(super) fn rows_mut(array: &mut Array2<f32>) -> impl Iterator<Item = &mut [f32]> {
    let columns = array.ncols();
    array.as_slice_mut().expect("arrays are built row by row").chunks_mut(columns)
}

/// Loads a layer's weights, each checked against the size that it should have.
struct Parts<'a> {
    index: usize,
    weights: &'a mut dyn Weights,
    device: &'a Device,
    epsilon: f32,
}

impl Parts<'_> {
    fn name(&self, part: &str, kind: &str) -> String {
        format!("blk.{}.{part}.{kind}", self.index)
    }

    fn matrix(&mut self, part: &str, rows: usize, columns: usize) -> Result<Matrix, Failure> {
        self.weights.get(&self.name(part, "weight"))?.sized(part, rows, columns)
    }

    fn bias(&mut self, part: &str, size: usize) -> Result<Option<Vec<f32>>, Failure> {
        let bias = self.weights.find(&self.name(part, "bias"))?;
        bias.map(|bias| bias.sized(part, 1, size)?.to_floats()).transpose()
    }

    fn norm(&mut self, part: &str, size: usize) -> Result<Norm, Failure> {
        Ok(Norm::new(self.matrix(part, 1, size)?.to_floats()?, self.epsilon))
    }

    fn linear(&mut self, parts: &[(&str, usize)], columns: usize) -> Result<Linear, Failure> {
        let mut matrices = Vec::new();
        let mut biases = Vec::new();
        for &(part, rows) in parts {
            matrices.push(self.matrix(part, rows, columns)?);
            biases.extend(self.bias(part, rows)?.unwrap_or_else(|| vec![0.0; rows]));
        }
        let has_bias = biases.iter().any(|bias| *bias != 0.0);
        Ok(Linear::new(matrices, self.device)?.with_bias(has_bias.then_some(biases)))
    }
}
