//! A token's position, as a rotation of its queries and keys.

use super::architecture::Pairing;

/// The angles for the tokens of one pass, which the layers with the same frequencies share.
pub(super) struct Rotation<'a> {
    pub(super) frequencies: &'a [f32],
    pairing: Pairing,
    /// By token and pair.
    sines_and_cosines: Vec<(f32, f32)>,
}

impl<'a> Rotation<'a> {
    pub(super) fn new(frequencies: &'a [f32], pairing: Pairing, positions: &[usize]) -> Self {
        let angles = |position: usize| frequencies.iter().map(move |frequency| (position as f32 * frequency).sin_cos());
        Self { frequencies, pairing, sines_and_cosines: positions.iter().copied().flat_map(angles).collect() }
    }

    pub(super) fn apply(&self, row: usize, head: &mut [f32]) {
        let pairs = self.frequencies.len();
        let angles = &self.sines_and_cosines[row * pairs..(row + 1) * pairs];
        match self.pairing {
            Pairing::Halves => {
                let (first, second) = head.split_at_mut(pairs);
                for ((x, y), angle) in first.iter_mut().zip(second).zip(angles) {
                    turn(x, y, *angle);
                }
            }
            Pairing::Neighbours => {
                for ([x, y], angle) in head.as_chunks_mut().0.iter_mut().zip(angles) {
                    turn(x, y, *angle);
                }
            }
        }
    }
}

fn turn(x: &mut f32, y: &mut f32, (sine, cosine): (f32, f32)) {
    let turned_x = *x * cosine - *y * sine;
    *y = *x * sine + *y * cosine;
    *x = turned_x;
}
