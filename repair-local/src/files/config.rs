//! A network's architecture, as `config.json` states it.

use serde::Deserialize;

use crate::Failure;
use crate::network::{Architecture, Family, Pairing, Sight};

#[derive(Deserialize)]
pub(super) struct Config {
    model_type: String,
    eos_token_id: Option<Ends>,
    /// Of a model that also reads pictures.
    text_config: Option<Sizes>,
    #[serde(flatten)]
    sizes: Sizes,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Ends {
    One(u32),
    Several(Vec<u32>),
}

#[derive(Deserialize)]
struct Sizes {
    hidden_size: Option<usize>,
    num_hidden_layers: Option<u16>,
    num_attention_heads: Option<usize>,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: Option<usize>,
    rms_norm_eps: Option<f32>,
    query_pre_attn_scalar: Option<f32>,
    rope_theta: Option<f32>,
    rope_local_base_freq: Option<f32>,
    rope_scaling: Option<Rope>,
    /// Newer files have this in place of the three above.
    rope_parameters: Option<Rope>,
    sliding_window: Option<usize>,
    sliding_window_pattern: Option<usize>,
    layer_types: Option<Vec<String>>,
    no_rope_layers: Option<Vec<u8>>,
}

#[derive(Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    #[serde(rename = "type")]
    older_type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
    full_attention: Option<Box<Rope>>,
    sliding_attention: Option<Box<Rope>>,
}

impl Config {
    pub(super) fn end_tokens(&self) -> Vec<u32> {
        match &self.eos_token_id {
            Some(Ends::One(token)) => vec![*token],
            Some(Ends::Several(tokens)) => tokens.clone(),
            None => Vec::new(),
        }
    }

    pub(super) fn architecture(&self) -> Result<Architecture, Failure> {
        let family = Family::named(&self.model_type)?;
        let sizes = self.text_config.as_ref().unwrap_or(&self.sizes);
        // Gemma's files leave out what equals its defaults.
        let is_gemma = family == Family::Gemma3;
        let for_gemma = |default: usize| is_gemma.then_some(default);
        let missing = |key| format!("its config.json has no {key}; download it again");
        let width = sizes.hidden_size.ok_or_else(|| missing("hidden_size"))?;
        let layers = sizes.num_hidden_layers.ok_or_else(|| missing("num_hidden_layers"))?;
        let heads = sizes.num_attention_heads.or(for_gemma(8)).ok_or_else(|| missing("num_attention_heads"))?;
        let head_width = sizes.head_dim.or(for_gemma(256)).unwrap_or(width / heads.max(1));
        let sight = |layer| sizes.sight(family, layer, head_width);
        Ok(Architecture {
            family,
            width,
            heads,
            key_heads: sizes.num_key_value_heads.or(for_gemma(4)).unwrap_or(heads),
            head_width,
            context: sizes.max_position_embeddings.or(for_gemma(131_072)).unwrap_or(2048),
            epsilon: sizes.rms_norm_eps.unwrap_or(1e-6),
            score_scale: sizes.query_pre_attn_scalar.unwrap_or(head_width as f32).sqrt().recip(),
            pairing: Pairing::Halves,
            layers: (0..usize::from(layers)).map(sight).collect::<Result<_, _>>()?,
        })
    }
}

impl Sizes {
    fn sight(&self, family: Family, layer: usize, head_width: usize) -> Result<Sight, Failure> {
        let has_positions = match &self.no_rope_layers {
            Some(flags) => flags.get(layer) != Some(&0),
            None => family.has_positions(layer),
        };
        let is_sliding = match &self.layer_types {
            Some(types) => types.get(layer).is_some_and(|kind| kind == "sliding_attention"),
            None => family.is_sliding(layer, self.sliding_window_pattern),
        };
        let plain = Rope::default();
        let rope = self.rope_parameters.as_ref().or(self.rope_scaling.as_ref()).unwrap_or(&plain);
        let sight = match family {
            _ if !has_positions => Sight::BLIND_TO_POSITION,
            Family::Gemma3 if is_sliding => {
                let rope = rope.sliding_attention.as_deref().unwrap_or(&plain);
                rope.sight(self.rope_local_base_freq.unwrap_or(1e4), head_width)?
            }
            Family::Gemma3 => {
                rope.full_attention.as_deref().unwrap_or(rope).sight(self.rope_theta.unwrap_or(1e6), head_width)?
            }
            _ => rope.sight(self.rope_theta.unwrap_or(1e4), head_width)?,
        };
        Ok(if is_sliding { sight.within(self.sliding_window.unwrap_or(4096)) } else { sight })
    }
}

impl Rope {
    fn sight(&self, base: f32, head_width: usize) -> Result<Sight, Failure> {
        let sight = Sight::rotary(self.rope_theta.unwrap_or(base), head_width);
        let factor = self.factor.unwrap_or(1.0);
        match self.rope_type.as_deref().or(self.older_type.as_deref()) {
            None | Some("default") => Ok(sight),
            Some("linear") => Ok(sight.slowed(|_, _| factor)),
            // Long waves are slowed, short ones are not, and those between are blended.
            Some("llama3") => Ok(sight.slowed(|_, wavelength| {
                let low = self.low_freq_factor.unwrap_or(1.0);
                let high = self.high_freq_factor.unwrap_or(4.0);
                let turns = self.original_max_position_embeddings.unwrap_or(8192.0) / wavelength;
                let unslowed = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                (unslowed + (1.0 - unslowed) / factor).recip()
            })),
            Some(other) => Err(super::unknown_scaling(other)),
        }
    }
}
