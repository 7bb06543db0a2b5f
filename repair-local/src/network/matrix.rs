//! Weights as they come from a file, before they are on a device.

use std::borrow::Cow;

use candle_core::Device;
use candle_core::quantized::{GgmlDType, QStorage, QTensor};

use crate::Failure;

/// Where a network's weights come from. They go by their names in GGUF, such as `blk.0.attn_q.weight`.
pub(crate) trait Weights {
    fn find(&mut self, name: &str) -> Result<Option<Matrix>, Failure>;

    fn get(&mut self, name: &str) -> Result<Matrix, Failure> {
        Ok(self.find(name)?.ok_or_else(|| format!("its weights lack {name}; choose a model that writes text"))?)
    }
}

/// Rows of blocks, in one of GGML's formats. A vector is one row.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub(crate) format: GgmlDType,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) bytes: Vec<u8>,
}

impl Matrix {
    pub(super) fn sized(self, name: &str, rows: usize, columns: usize) -> Result<Self, Failure> {
        if (self.rows, self.columns) != (rows, columns) || self.bytes.is_empty() {
            let found = format!("{} by {}", self.rows, self.columns);
            return Err(
                format!("its {name} is {found}, not {rows} by {columns}; its files must be of one model").into()
            );
        }
        Ok(self)
    }

    pub(super) fn to_storage(&self, device: &Device) -> Result<QStorage, Failure> {
        Ok(QStorage::from_data(Cow::Borrowed(&self.bytes), device, self.format)?)
    }

    pub(crate) fn to_floats(&self) -> Result<Vec<f32>, Failure> {
        let tensor = QTensor::new(self.to_storage(&Device::Cpu)?, (self.rows, self.columns))?;
        Ok(tensor.dequantize(&Device::Cpu)?.flatten_all()?.to_vec1()?)
    }

    pub(super) fn row(&self, index: usize) -> Result<Vec<f32>, Failure> {
        let bytes = self.bytes.chunks(self.row_bytes()).nth(index).ok_or("a token is not in the model's vocabulary")?;
        Self { rows: 1, bytes: bytes.to_vec(), ..*self }.to_floats()
    }

    /// In parts of at most so many rows.
    pub(super) fn stripes(&self, rows: usize) -> impl Iterator<Item = Self> {
        let parts = self.bytes.chunks(rows * self.row_bytes());
        parts.map(|bytes| Self { rows: bytes.len() / self.row_bytes(), bytes: bytes.to_vec(), ..*self })
    }

    /// With columns of zeros, up to a multiple of `step`.
    pub(super) fn widened(&self, step: usize) -> Self {
        let mut wide = Self { columns: self.columns.next_multiple_of(step), bytes: Vec::new(), ..*self };
        wide.bytes = vec![0; wide.rows * wide.row_bytes()];
        let row_bytes = wide.row_bytes();
        for (to, from) in wide.bytes.chunks_mut(row_bytes).zip(self.bytes.chunks(self.row_bytes())) {
            to[..from.len()].copy_from_slice(from);
        }
        wide
    }

    fn row_bytes(&self) -> usize {
        self.columns / self.format.block_size() * self.format.type_size()
    }
}
