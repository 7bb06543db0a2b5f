//! Weights from safetensors files, read and quantized a few rows at a time, so that no file is in memory whole.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};

use super::{Precision, damaged, name_of};
use crate::Failure;
use crate::network::{Family, Matrix, Weights};

const ROWS_AT_A_TIME: usize = 256;
/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

/// A layer's parts, by their names in GGUF and here.
const PARTS: [(&str, &str); 12] = [
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("attn_output", "self_attn.o_proj"),
    ("post_attention_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
    ("post_ffw_norm", "post_feedforward_layernorm"),
];

pub(super) struct Safetensors<'a> {
    tensors: HashMap<String, Place<'a>>,
    family: Family,
    precision: Precision,
}

struct Place<'a> {
    path: &'a Path,
    start: u64,
    info: TensorInfo,
}

impl<'a> Safetensors<'a> {
    pub(super) fn open(paths: &'a [PathBuf], family: Family, precision: Precision) -> Result<Self, Failure> {
        let mut tensors = HashMap::new();
        for path in paths {
            let (data_start, header) = read_header(path)?;
            for (name, info) in header.tensors() {
                let start = data_start + info.data_offsets.0 as u64;
                // A model that also reads pictures nests the one that reads text.
                let name = name.replace("language_model.", "");
                let name = name.strip_prefix("model.").unwrap_or(&name);
                tensors.insert(name.to_owned(), Place { path, start, info: info.clone() });
            }
        }
        Ok(Self { tensors, family, precision })
    }

    fn own_name(&self, name: &str) -> Option<String> {
        match name.split('.').collect::<Vec<_>>()[..] {
            ["token_embd", kind] => Some(format!("embed_tokens.{kind}")),
            ["output_norm", kind] => Some(format!("norm.{kind}")),
            ["output", kind] => Some(format!("lm_head.{kind}")),
            ["blk", layer, part, kind] => {
                let part = match part {
                    "ffn_norm" if self.family == Family::Gemma3 => "pre_feedforward_layernorm",
                    "ffn_norm" => "post_attention_layernorm",
                    _ => PARTS.iter().find(|(known, _)| *known == part)?.1,
                };
                Some(format!("layers.{layer}.{part}.{kind}"))
            }
            _ => None,
        }
    }
}

impl Weights for Safetensors<'_> {
    fn find(&mut self, name: &str) -> Result<Option<Matrix>, Failure> {
        let Some(place) = self.own_name(name).and_then(|name| self.tensors.get(&name)) else { return Ok(None) };
        let (rows, columns) = match place.info.shape[..] {
            [columns] => (1, columns),
            [rows, columns] => (rows, columns),
            _ => return Err(damaged(place.path, format!("{name} is no matrix"))),
        };
        let stored = DType::try_from(place.info.dtype).ok();
        let Some(stored @ (DType::F32 | DType::F16 | DType::BF16)) = stored else {
            let kind = place.info.dtype;
            return Err(format!("its weights are {kind}; choose the unquantized model, or a GGUF file").into());
        };
        let is_quantized =
            self.precision == Precision::EightBits && rows > 1 && columns.is_multiple_of(GgmlDType::Q8_0.block_size());
        let format = if is_quantized { GgmlDType::Q8_0 } else { GgmlDType::F32 };
        let is_stored_less_one = self.family == Family::Gemma3 && name.ends_with("norm.weight");

        let mut file = File::open(place.path)?;
        file.seek(SeekFrom::Start(place.start))?;
        let mut bytes = Vec::with_capacity(rows * columns / format.block_size() * format.type_size());
        for first in (0..rows).step_by(ROWS_AT_A_TIME) {
            let count = ROWS_AT_A_TIME.min(rows - first);
            let mut raw = vec![0; count * columns * stored.size_in_bytes()];
            file.read_exact(&mut raw)?;
            let mut floats =
                Tensor::from_raw_buffer(&raw, stored, &[count, columns], &Device::Cpu)?.to_dtype(DType::F32)?;
            if is_stored_less_one {
                floats = (floats + 1.0)?;
            }
            bytes.extend_from_slice(&QTensor::quantize(&floats, format)?.data()?);
        }
        Ok(Some(Matrix { format, rows, columns, bytes }))
    }
}

/// Where the data starts, and what it holds. The safetensors crate does this only for a file that is in memory.
fn read_header(path: &Path) -> Result<(u64, Metadata), Failure> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length).map_err(|error| damaged(path, error))?;
    let length = u64::from_le_bytes(length);
    if length > LONGEST_HEADER {
        let advice = "if it is a Git LFS pointer, run git lfs pull";
        return Err(format!("{} is not a safetensors file; {advice}", name_of(path)).into());
    }
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header).map_err(|error| damaged(path, error))?;
    let header: Metadata = serde_json::from_slice(&header).map_err(|error| damaged(path, error))?;
    let data_start = 8 + length;
    let size = file.metadata()?.len();
    let expected = data_start.saturating_add(header.data_len() as u64);
    if size < expected {
        return Err(damaged(path, format!("it has {size} of {expected} bytes")));
    }
    Ok((data_start, header))
}
