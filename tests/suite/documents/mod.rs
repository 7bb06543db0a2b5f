//! Long inputs, cut replies, partial values and screens.

mod continuing;
mod parts;
mod size;
mod watching;
