use serde::{Deserialize, Serialize};

/// A box on a page. Its edges are fractions of the page as it is shown, measured from the top left corner.
///
/// It serializes as `{"page": 1, "box": [left, top, right, bottom]}`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub(crate) page: u32,
    #[serde(rename = "box")]
    pub(crate) edges: [f64; 4],
}

impl Place {
    /// The page's number, from 1.
    pub fn page(&self) -> u32 {
        self.page
    }

    /// The left edge.
    pub fn left(&self) -> f64 {
        self.edges[0]
    }

    /// The top edge.
    pub fn top(&self) -> f64 {
        self.edges[1]
    }

    /// The right edge.
    pub fn right(&self) -> f64 {
        self.edges[2]
    }

    /// The bottom edge.
    pub fn bottom(&self) -> f64 {
        self.edges[3]
    }
}
