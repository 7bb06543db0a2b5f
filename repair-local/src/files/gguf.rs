//! A model in llama.cpp's format: one file with the sizes, the tokenizer, the chat template and the weights.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use candle_core::Device;
use candle_core::quantized::gguf_file::{Content, Value};

use super::{damaged, gguf_tokenizer, name_of, unknown_scaling};
use crate::Failure;
use crate::network::{Architecture, Family, Matrix, Network, Pairing, Sight, Weights};
use crate::template::Chat;
use crate::vocabulary::Vocabulary;

pub(super) fn load(path: &Path) -> Result<(Network, Vocabulary), Failure> {
    let mut file = Gguf::open(path)?;
    let metadata = Metadata(std::mem::take(&mut file.content.metadata));
    if metadata.number("split.count").is_some_and(|parts| parts > 1) {
        return Err("it is one part of a split file; join the parts with llama-gguf-split --merge".into());
    }
    let slowing = file.find("rope_freqs.weight")?.map(|factors| factors.to_floats()).transpose()?;
    let architecture = metadata.architecture(&slowing.unwrap_or_default())?;
    let tokenizer = gguf_tokenizer::build(&metadata)?;
    let id = |kind: &str| u32::try_from(metadata.number(&format!("tokenizer.ggml.{kind}_token_id"))?).ok();
    let token = |kind: &str| tokenizer.id_to_token(id(kind)?);
    let chat = Chat::new(metadata.text("tokenizer.chat_template").map(str::to_owned), token("bos"), token("eos"))?;
    let end_tokens = ["eos", "eot"].into_iter().filter_map(id).collect();
    drop(metadata);
    let network = Network::load(architecture, &mut file)?;
    let vocabulary = Vocabulary::new(tokenizer, &chat, end_tokens, network.vocabulary_size())?;
    Ok((network, vocabulary))
}

struct Gguf<'a> {
    path: &'a Path,
    reader: BufReader<File>,
    content: Content,
}

impl<'a> Gguf<'a> {
    fn open(path: &'a Path) -> Result<Self, Failure> {
        let file = File::open(path).map_err(|error| format!("{}: {error}; check the path", path.display()))?;
        let mut reader = BufReader::new(file);
        let mut magic = [0; 4];
        if reader.read_exact(&mut magic).is_err() || magic != *b"GGUF" {
            return Err(format!("{} is not a GGUF file; for safetensors, name their folder", name_of(path)).into());
        }
        reader.rewind()?;
        let content = Content::read(&mut reader).map_err(|error| {
            if error.to_string().contains("unknown dtype") {
                return "its kind of quantization is not supported; choose Q8_0, or one of Q4_K to Q8_0".into();
            }
            damaged(path, error)
        })?;
        Ok(Self { path, reader, content })
    }
}

impl Weights for Gguf<'_> {
    fn find(&mut self, name: &str) -> Result<Option<Matrix>, Failure> {
        let Some(info) = self.content.tensor_infos.get(name) else { return Ok(None) };
        let (rows, columns) = match *info.shape.dims() {
            [columns] => (1, columns),
            [rows, columns] => (rows, columns),
            _ => return Err(damaged(self.path, format!("{name} is no matrix"))),
        };
        let tensor = info.read(&mut self.reader, self.content.tensor_data_offset, &Device::Cpu);
        let bytes = tensor.map_err(|error| damaged(self.path, error))?.data()?.into_owned();
        Ok(Some(Matrix { format: info.ggml_dtype, rows, columns, bytes }))
    }
}

pub(super) struct Metadata(HashMap<String, Value>);

impl Metadata {
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        Some(self.0.get(key)?.to_string().ok()?)
    }

    /// Empty if the key is absent.
    pub(super) fn list(&self, key: &str) -> &[Value] {
        self.0.get(key).and_then(|value| value.to_vec().ok()).map_or(&[], Vec::as_slice)
    }

    fn number(&self, key: &str) -> Option<usize> {
        match self.0.get(key)? {
            Value::I32(number) => usize::try_from(*number).ok(),
            value => usize::try_from(value.to_u64().ok()?).ok(),
        }
    }

    fn float(&self, key: &str) -> Option<f32> {
        self.0.get(key)?.to_f32().ok()
    }

    /// `slowing` has a factor for each frequency, where the file stretches its context that way.
    fn architecture(&self, slowing: &[f32]) -> Result<Architecture, Failure> {
        let name = self.text("general.architecture").unwrap_or("not stated");
        let family = Family::named(name)?;
        let number = |key: &str| self.number(&format!("{name}.{key}"));
        let float = |key: &str| self.float(&format!("{name}.{key}"));
        let required = |key: &str| number(key).ok_or_else(|| format!("it has no {name}.{key}; download it again"));
        let width = required("embedding_length")?;
        let heads = required("attention.head_count")?;
        let layers = usize::from(u16::try_from(required("block_count")?)?);
        let head_width = number("attention.key_length").unwrap_or(width / heads.max(1));

        let stretch = match self.text(&format!("{name}.rope.scaling.type")) {
            None | Some("none") => 1.0,
            Some("linear") => float("rope.scaling.factor").unwrap_or(1.0),
            Some(other) => return Err(unknown_scaling(other)),
        };
        let full = Sight::rotary(float("rope.freq_base").unwrap_or(1e4), head_width)
            .slowed(|pair, _| stretch * slowing.get(pair).unwrap_or(&1.0));
        let sight = |layer: usize| match number("attention.sliding_window") {
            Some(window) if family.is_sliding(layer, number("attention.sliding_window_pattern")) => {
                Sight::rotary(float("rope.freq_base_swa").unwrap_or(1e4), head_width).within(window)
            }
            _ if family.has_positions(layer) => full.clone(),
            _ => Sight::BLIND_TO_POSITION,
        };
        // The format has no key for it, and only the largest Gemma 3, of 62 layers, departs from the head's width.
        let score_width = if family == Family::Gemma3 && layers == 62 { width / heads.max(1) } else { head_width };
        Ok(Architecture {
            family,
            width,
            heads,
            key_heads: number("attention.head_count_kv").unwrap_or(heads),
            head_width,
            context: required("context_length")?,
            epsilon: float("attention.layer_norm_rms_epsilon").unwrap_or(1e-6),
            score_scale: (score_width as f32).sqrt().recip(),
            pairing: match family {
                Family::Llama | Family::SmolLm3 => Pairing::Neighbours,
                Family::Qwen2 | Family::Qwen3 | Family::Gemma3 => Pairing::Halves,
            },
            layers: (0..layers).map(sight).collect(),
        })
    }
}
