//! The sizes of a network, and what its family does differently from Llama.

use std::f32::consts::TAU;

use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Llama,
    Qwen2,
    Qwen3,
    Gemma3,
    SmolLm3,
}

impl Family {
    /// By the name in `config.json` or in a GGUF file.
    pub(crate) fn named(name: &str) -> Result<Self, Failure> {
        match name {
            "llama" => Ok(Self::Llama),
            "qwen2" => Ok(Self::Qwen2),
            "qwen3" => Ok(Self::Qwen3),
            "gemma3" | "gemma3_text" => Ok(Self::Gemma3),
            "smollm3" => Ok(Self::SmolLm3),
            _ => Err(format!(
                "its architecture is {name}; choose a model of llama, qwen2, qwen3, gemma3 or smollm3, \
                 or run this one in a server"
            )
            .into()),
        }
    }

    /// Whether a layer, counted from 0, knows the positions of tokens.
    pub(crate) fn has_positions(self, layer: usize) -> bool {
        self != Self::SmolLm3 || !(layer + 1).is_multiple_of(4)
    }

    /// Whether a layer sees only the latest tokens. One in each `period` sees all.
    pub(crate) fn is_sliding(self, layer: usize, period: Option<usize>) -> bool {
        self == Self::Gemma3 && !(layer + 1).is_multiple_of(period.unwrap_or(6))
    }
}

#[derive(Debug)]
pub(crate) struct Architecture {
    pub(crate) family: Family,
    pub(crate) width: usize,
    pub(crate) heads: usize,
    pub(crate) key_heads: usize,
    pub(crate) head_width: usize,
    /// The most tokens of a prompt and its reply together.
    pub(crate) context: usize,
    pub(crate) epsilon: f32,
    pub(crate) score_scale: f32,
    pub(crate) pairing: Pairing,
    pub(crate) layers: Vec<Sight>,
}

/// Which two numbers of a head are rotated together.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pairing {
    Halves,
    Neighbours,
}

/// What a layer sees of the tokens before one.
#[derive(Clone, Debug)]
pub(crate) struct Sight {
    /// So many tokens, its own included.
    pub(crate) window: usize,
    /// Radians a position, for each pair of a head. Empty if the layer ignores positions.
    pub(crate) frequencies: Vec<f32>,
}

impl Sight {
    pub(crate) const BLIND_TO_POSITION: Self = Self { window: usize::MAX, frequencies: Vec::new() };

    pub(crate) fn rotary(base: f32, head_width: usize) -> Self {
        let frequency = |pair: usize| base.powf(-2.0 * pair as f32 / head_width as f32);
        Self { window: usize::MAX, frequencies: (0..head_width / 2).map(frequency).collect() }
    }

    pub(crate) fn within(self, window: usize) -> Self {
        Self { window: window.max(1), ..self }
    }

    /// Stretches the context. `factor` is given a pair's index and its wavelength in tokens.
    pub(crate) fn slowed(mut self, factor: impl Fn(usize, f32) -> f32) -> Self {
        for (pair, frequency) in self.frequencies.iter_mut().enumerate() {
            *frequency /= factor(pair, TAU / *frequency);
        }
        self
    }
}

impl Architecture {
    pub(crate) fn checked(self) -> Result<Self, Failure> {
        let sizes = [self.width, self.heads, self.key_heads, self.head_width, self.context, self.layers.len()];
        if sizes.contains(&0) || !self.heads.is_multiple_of(self.key_heads) || !self.head_width.is_multiple_of(2) {
            return Err("the sizes that it states do not fit together; download it again".into());
        }
        Ok(self)
    }

    pub(crate) fn query_width(&self) -> usize {
        self.heads * self.head_width
    }

    pub(crate) fn key_width(&self) -> usize {
        self.key_heads * self.head_width
    }
}
