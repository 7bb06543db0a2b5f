//! Each token's look at those before it, for all the sequences of a pass.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::threads::share;
use super::{Architecture, Feed, State};

/// The most tokens of one task, so that a model with one head of keys still uses every thread.
const TASK_TOKENS: usize = 32;

/// Some tokens of one sequence, and the heads of queries that share one head of keys.
struct Task<'a> {
    state: &'a State,
    head: usize,
    first_position: usize,
    queries: ArrayView2<'a, f32>,
    outputs: ArrayViewMut2<'a, f32>,
}

/// `queries` has a row for each token of the feeds, whose states already hold this layer's keys and values.
pub(super) fn attend(
    architecture: &Architecture,
    layer: usize,
    feeds: &[Feed],
    queries: ArrayView2<f32>,
) -> Array2<f32> {
    let group_width = architecture.query_width() / architecture.key_heads;
    let mut outputs = Array2::zeros(queries.dim());
    let mut tasks = Vec::new();
    for (head, mut rest) in outputs.axis_chunks_iter_mut(Axis(1), group_width).enumerate() {
        let queries = queries.slice_axis_move(Axis(1), (head * group_width..(head + 1) * group_width).into());
        let mut row = 0;
        for feed in feeds {
            for positions in feed.positions().collect::<Vec<_>>().chunks(TASK_TOKENS) {
                let (outputs, after) = rest.split_at(Axis(0), positions.len());
                let queries = queries.slice_axis_move(Axis(0), (row..row + positions.len()).into());
                tasks.push(Task { state: feed.state, head, first_position: positions[0], queries, outputs });
                rest = after;
                row += positions.len();
            }
        }
    }
    share(tasks.into_iter(), |task| task.run(architecture, layer));
    outputs
}

impl Task<'_> {
    fn run(mut self, architecture: &Architecture, layer: usize) {
        let window = architecture.layers[layer].window;
        let group = architecture.heads / architecture.key_heads;
        let tokens = self.queries.nrows();
        let first_seen = |position: usize| (position + 1).saturating_sub(window);
        let seen = first_seen(self.first_position)..self.first_position + tokens;
        let [keys, values] = self.state.read(layer, self.head, seen.clone());

        let queries = &self.queries * architecture.score_scale;
        let queries = queries.to_shape((tokens * group, architecture.head_width)).expect("as many numbers");
        let mut scores = queries.dot(&keys.t());
        for (row, mut scores) in scores.rows_mut().into_iter().enumerate() {
            let position = self.first_position + row / group;
            let scores = scores.as_slice_mut().expect("a product's rows are contiguous");
            let (visible, later) = scores.split_at_mut(position + 1 - seen.start);
            let (earlier, visible) = visible.split_at_mut(first_seen(position) - seen.start);
            earlier.fill(0.0);
            later.fill(0.0);
            Softmax::new_mut(visible).dispatch();
        }
        let mixed = scores.dot(&values);
        let shape = self.outputs.dim();
        self.outputs.assign(&mixed.to_shape(shape).expect("as many numbers"));
    }
}
