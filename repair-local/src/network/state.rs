//! What a network remembers of the tokens that it has read.

use std::ops::Range;
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::Array2;

use super::Architecture;

const PAGE_TOKENS: usize = 16;

/// The keys and values of a run of tokens. A clone shares its pages, and copies one only to write to it.
#[derive(Clone)]
pub(crate) struct State {
    tokens: Vec<u32>,
    /// By layer, head, token and number. A layer's heads of keys come before those of values.
    pages: Vec<Arc<[f16]>>,
    layers: usize,
    heads: usize,
    head_width: usize,
}

impl State {
    pub(crate) fn new(architecture: &Architecture) -> Self {
        Self {
            tokens: Vec::new(),
            pages: Vec::new(),
            layers: architecture.layers.len(),
            heads: 2 * architecture.key_heads,
            head_width: architecture.head_width,
        }
    }

    pub(crate) fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub(crate) fn truncate(&mut self, tokens: usize) {
        self.tokens.truncate(tokens);
        self.pages.truncate(self.tokens.len().div_ceil(PAGE_TOKENS));
    }

    pub(crate) fn truncate_to_pages(&mut self, pages: usize) {
        self.truncate(pages * PAGE_TOKENS);
    }

    /// The address and the size in bytes of each page.
    pub(crate) fn pages(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pages.iter().map(|page| (page.as_ptr().addr(), size_of_val(&**page)))
    }

    /// Makes room for tokens, whose keys and values follow layer by layer.
    pub(super) fn extend(&mut self, tokens: &[u32]) {
        self.tokens.extend(tokens);
        let page_size = self.start_of(self.layers, 0);
        let blank = || std::iter::repeat_n(f16::ZERO, page_size).collect();
        self.pages.resize_with(self.tokens.len().div_ceil(PAGE_TOKENS), blank);
    }

    pub(super) fn write(&mut self, layer: usize, position: usize, keys_and_values: &[f32]) {
        for (head, numbers) in keys_and_values.chunks(self.head_width).enumerate() {
            let start = self.start_of(layer, head) + position % PAGE_TOKENS * self.head_width;
            let page = Arc::make_mut(&mut self.pages[position / PAGE_TOKENS]);
            page[start..start + numbers.len()].convert_from_f32_slice(numbers);
        }
    }

    /// One head's keys and values, with a row for each position.
    pub(super) fn read(&self, layer: usize, head: usize, positions: Range<usize>) -> [Array2<f32>; 2] {
        [head, head + self.heads / 2].map(|head| {
            let mut rows = Array2::zeros((positions.len(), self.head_width));
            let mut rest = rows.as_slice_mut().unwrap_or_default();
            let mut position = positions.start;
            while !rest.is_empty() {
                let offset = position % PAGE_TOKENS;
                let count = (PAGE_TOKENS - offset).min(positions.end - position);
                let start = self.start_of(layer, head) + offset * self.head_width;
                let (run, after) = rest.split_at_mut(count * self.head_width);
                self.pages[position / PAGE_TOKENS][start..start + run.len()].convert_to_f32_slice(run);
                rest = after;
                position += count;
            }
            rows
        })
    }

    fn start_of(&self, layer: usize, head: usize) -> usize {
        (layer * self.heads + head) * PAGE_TOKENS * self.head_width
    }
}
