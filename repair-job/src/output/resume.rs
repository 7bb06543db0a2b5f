//! Decides which rows of an earlier run still hold. A row belongs to its document's content and to its spec.

use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use repair_core::Digest;

use super::Format;
use super::earlier::{self, Content};
use crate::error::{Error, Result, Setting};
use crate::input::{Survey, key_in};
use crate::own_files::{Draft, open_to_append, remove_old_drafts};
use crate::row::Row;

pub(crate) struct Resume<'a> {
    schema: Digest,
    spec: Option<Digest>,
    survey: &'a Survey,
    /// By their inputs' keys, the rows that labels give.
    reviewed: &'a HashMap<Digest, Row>,
    /// Is shown each value that still holds, with its input's key.
    on_kept: &'a mut dyn FnMut(Digest, Row),
    kept: HashSet<Digest>,
    changed_documents: usize,
    changed_specs: usize,
    unknown: usize,
    has_set_aside: bool,
}

enum Fate {
    Stays,
    /// It is a failure that will be tried again, or a second row for one input.
    Dropped,
    /// It has been paid for, or may hold a person's work, and so goes to the file of replaced rows.
    SetAside,
}

/// The file that keeps the rows which a later run has replaced.
pub(super) fn replaced_rows_of(out: &Path) -> PathBuf {
    out.with_added_extension("replaced")
}

impl<'a> Resume<'a> {
    pub(crate) fn new(
        schema: Digest,
        spec: Option<Digest>,
        survey: &'a Survey,
        reviewed: &'a HashMap<Digest, Row>,
        on_kept: &'a mut dyn FnMut(Digest, Row),
    ) -> Self {
        let kept = HashSet::new();
        Self {
            schema,
            spec,
            survey,
            reviewed,
            on_kept,
            kept,
            changed_documents: 0,
            changed_specs: 0,
            unknown: 0,
            has_set_aside: false,
        }
    }

    pub(super) fn look(&mut self, path: &Path, format: &mut Format) -> Result<()> {
        for stored in earlier::read(&File::open(path)?, format)? {
            self.fate(stored?.content, format)?;
        }
        Ok(())
    }

    /// Replaces the file, in one step, by one without the rows that are to be done again. Gives it open at its end.
    pub(super) fn rewrite(&mut self, path: &Path, format: &mut Format) -> Result<File> {
        let old = open_to_append(path)?;
        lock(&old)?;
        remove_old_drafts(path)?;
        let stored_rows = earlier::read(&old, format)?;
        let mut draft = Draft::of(path)?;
        lock(draft.writer.get_ref().as_file())?;
        draft.writer.write_all(&format.header()?)?;
        let mut set_aside = tempfile::spooled_tempfile(1 << 20);
        for stored in stored_rows {
            let stored = stored?;
            match self.fate(stored.content, format)? {
                Fate::Stays => draft.writer.write_all(&stored.bytes)?,
                Fate::Dropped => {}
                Fate::SetAside => {
                    self.has_set_aside = true;
                    set_aside.write_all(&stored.bytes)?;
                }
            }
        }
        if self.has_set_aside {
            let mut replaced = open_to_append(&replaced_rows_of(path))?;
            std::io::Seek::rewind(&mut set_aside)?;
            std::io::copy(&mut set_aside, &mut replaced)?;
            replaced.sync_all()?;
        }
        Ok(draft.persist()?)
    }

    fn fate(&mut self, content: Content, format: &mut Format) -> Result<Fate> {
        let (row, added_cells) = match content {
            Content::Row(row, added_cells) => (row, added_cells),
            Content::Last(id) if key_in(self.survey, &id).is_some() => return Ok(Fate::SetAside),
            Content::Addition | Content::Last(_) => return Ok(Fate::Stays),
            Content::Torn => return Ok(Fate::Dropped),
        };
        if row.schema != self.schema {
            return Err(Error::new("it holds the results of another schema").mended_by(Setting::Out));
        }
        let Some(key) = key_in(self.survey, &row.id) else { return Ok(Fate::Stays) };
        if self.kept.contains(&key) {
            return Ok(Fate::SetAside);
        }
        let is_same = |label: &Row| {
            row.reviewed
                && (&label.value, label.source, label.needs_review) == (&row.value, row.source, row.needs_review)
        };
        let fate = match (self.reviewed.get(&key), row.source) {
            _ if !row.is_final() => Fate::Dropped,
            (Some(label), _) if is_same(label) => Fate::Stays,
            (Some(_), _) => Fate::SetAside,
            (None, None) => {
                self.unknown += 1;
                Fate::Stays
            }
            (None, source) if source != self.survey[&key] => {
                self.changed_documents += 1;
                Fate::SetAside
            }
            (None, _) if row.spec != self.spec && !row.reviewed => {
                self.changed_specs += 1;
                Fate::SetAside
            }
            (None, _) => Fate::Stays,
        };
        match (&fate, format) {
            (Fate::Stays, _) => {
                self.kept.insert(key);
                (self.on_kept)(key, *row);
            }
            (_, Format::Table(table)) => table.carry_over(&row.id, added_cells),
            (_, Format::Lines) => {}
        }
        Ok(fate)
    }

    /// What a person should know before the run spends anything.
    pub(crate) fn notices(&self, out: &Path) -> Vec<String> {
        let counts = [
            (self.changed_documents, "rows are redone, since their documents have changed"),
            (self.changed_specs, "rows are redone, since the model, its settings or the profile have changed"),
            (
                self.unknown,
                "rows of an earlier release are kept, though they do not say which content and model they came from",
            ),
        ];
        let counted =
            counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{words}: {count}"));
        let set_aside =
            self.has_set_aside.then(|| format!("the old rows are kept in {}", replaced_rows_of(out).display()));
        counted.chain(set_aside).collect()
    }
}

fn lock(file: &File) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::new("another run is writing to it")),
        // Some network drives have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}
