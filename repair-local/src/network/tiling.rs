//! Keeps one copy of a matrix, where candle would keep two.
//!
//! For some formats and processors, candle copies a matrix into tiles at its first product, and reads only those from
//! then on. It does not say when, so this storage watches whether its rows are still asked for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use candle_core::quantized::{GgmlDType, QMatMul, QStorage, QTensor, QuantizedType};
use candle_core::{CpuStorage, DType, Device, Module, Result, Tensor};
use half::f16;

/// candle picks a kernel by the number of inputs: one, a few, or enough for a processor's matrix unit.
const TRIALS: [usize; 3] = [1, 5, 32];

/// The product, and whether it runs on tiles for any number of inputs.
pub(super) fn product(rows: Box<dyn QuantizedType>, shape: (usize, usize)) -> Result<(QMatMul, bool)> {
    let format = rows.dtype();
    let watched = Watched(Arc::new(Shared { rows: RwLock::new(rows), was_multiplied: AtomicBool::new(false) }));
    let shared = Arc::clone(&watched.0);
    let product = QMatMul::from_qtensor(QTensor::new(QStorage::Cpu(Box::new(watched)), shape)?)?;
    if !matches!(product, QMatMul::QTensor(_)) {
        return Ok((product, false));
    }
    for inputs in TRIALS {
        product.forward(&Tensor::zeros((inputs, shape.1), DType::F32, &Device::Cpu)?)?;
        if shared.was_multiplied.load(Ordering::Relaxed) {
            return Ok((product, false));
        }
    }
    *shared.rows.write().unwrap_or_else(PoisonError::into_inner) = format.cpu_zeros(0);
    Ok((product, true))
}

struct Shared {
    rows: RwLock<Box<dyn QuantizedType>>,
    was_multiplied: AtomicBool,
}

struct Watched(Arc<Shared>);

impl Watched {
    fn rows(&self) -> RwLockReadGuard<'_, Box<dyn QuantizedType>> {
        self.0.rows.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl QuantizedType for Watched {
    fn matmul_t(&self, sizes: (usize, usize, usize), inputs: &[f32], outputs: &mut [f32]) -> Result<()> {
        self.0.was_multiplied.store(true, Ordering::Relaxed);
        self.rows().matmul_t(sizes, inputs, outputs)
    }

    fn matmul_t_f16(&self, sizes: (usize, usize, usize), inputs: &[f16], outputs: &mut [f16]) -> Result<()> {
        self.rows().matmul_t_f16(sizes, inputs, outputs)
    }

    fn dtype(&self) -> GgmlDType {
        self.rows().dtype()
    }

    fn embedding(&self, ids: &[u32], rows: usize, columns: usize) -> Result<CpuStorage> {
        self.rows().embedding(ids, rows, columns)
    }

    fn dequantize(&self, count: usize) -> Result<CpuStorage> {
        self.rows().dequantize(count)
    }

    fn storage_size_in_bytes(&self) -> usize {
        self.rows().storage_size_in_bytes()
    }

    fn as_ptr(&self) -> *const u8 {
        self.rows().as_ptr()
    }

    fn block_size(&self) -> usize {
        self.rows().block_size()
    }

    fn size(&self) -> usize {
        self.rows().size()
    }

    fn from_float(&mut self, _: &[f32]) {
        unreachable!("a tensor in a product is never written");
    }

    fn from_float_imatrix(&mut self, _: &[f32], _: &[f32], _: usize) {
        unreachable!("a tensor in a product is never written");
    }
}
