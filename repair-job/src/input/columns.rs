//! Which column of a file of rows holds the text, and which the id.

use crate::error::{Error, Result, Setting};

#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub(super) text: String,
    /// `None` if the rows are numbered.
    pub(super) id: Option<String>,
}

impl Default for Columns {
    fn default() -> Self {
        Self { text: "text".into(), id: Some("id".into()) }
    }
}

impl Columns {
    /// The positions of the id and of the text among `names`.
    pub(super) fn find(&self, names: &[&str]) -> Result<(Option<usize>, usize)> {
        let text = position(names, &self.text, Setting::Column)?;
        let id = self.id.as_ref().map(|id| position(names, id, Setting::IdColumn)).transpose()?;
        Ok((id, text))
    }
}

pub(super) fn is_named(name: &str, wanted: &str) -> bool {
    name == wanted || name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

fn position(names: &[&str], wanted: &str, setting: Setting) -> Result<usize> {
    let mut positions: Vec<_> = (0..names.len()).filter(|position| is_named(names[*position], wanted)).collect();
    if positions.len() > 1 {
        positions.retain(|position| names[*position] == wanted);
        if positions.len() != 1 {
            return Err(Error::new(format_args!("there is more than one column {wanted:?}")));
        }
    }
    positions.pop().ok_or_else(|| {
        let shown: Vec<String> = names.iter().take(20).map(|name| name.chars().take(40).collect()).collect();
        Error::new(format_args!("there is no column {wanted:?} among {shown:?}")).mended_by(setting)
    })
}
