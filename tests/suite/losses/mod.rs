//! Nothing is dropped or bent in silence: by case, and by seeded properties over a family of types.

mod around;
mod cases;
mod damage;
mod family;
mod properties;
