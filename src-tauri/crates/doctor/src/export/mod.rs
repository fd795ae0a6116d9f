//! Writes chats out: as a directory that any OpenClaw runs on or imports, or as Markdown.

mod markdown;
mod transcript;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{SessionKey, file_id, file_time};
use creel_store::{Ending, Reader, Row, RowFilter, Store, StoreError, Transcript};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tempfile::{NamedTempFile, TempPath};
use ts_rs::TS;

use self::transcript::{Portion, write_transcript};
use crate::compare::{same_bytes, same_folder};
use crate::error::{DoctorError, Result, at};
use crate::import::Doctor;
use crate::source::layout::{INDEX_NAME, expand};
use crate::upkeep::staging_in;

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    pub to: String,
    pub sessions: Vec<String>,
    pub files: Vec<String>,
    pub bytes: u64,
}

/// Files that are written in full before any takes its name, so that a clash changes nothing.
struct Batch {
    staging: tempfile::TempDir,
    files: Vec<(TempPath, PathBuf)>,
}

impl Batch {
    fn add(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&mut dyn Write) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut out = BufWriter::with_capacity(256 << 10, NamedTempFile::new_in(self.staging.path())?);
        write(&mut out)?;
        let file = out.into_inner().map_err(|error| error.into_error())?;
        file.as_file().sync_all()?;
        self.files.push((file.into_temp_path(), path));
        Ok(())
    }

    /// A file that is already there with the same bytes is the work of an interrupted export.
    fn finish(self, mut exported: Exported) -> Result<Exported> {
        if let Some((_, taken)) = self.files.iter().find(|(ours, path)| path.exists() && !same_bytes(ours, path)) {
            return Err(DoctorError::Exists(taken.clone()));
        }
        let mut folders = HashSet::default();
        for (ours, path) in self.files {
            exported.bytes += ours.metadata().map_err(at(&path))?.len();
            exported.files.push(path.display().to_string());
            let folder = path.parent().unwrap_or(&path).to_owned();
            private::create_dir(&folder).map_err(at(&folder))?;
            if !path.exists() {
                ours.persist_noclobber(&path).map_err(|failure| at(&path)(failure.error))?;
            }
            folders.insert(folder);
        }
        folders.iter().try_for_each(|folder| private::sync_dir(folder).map_err(at(folder)))?;
        Ok(exported)
    }
}

impl Doctor<'_> {
    fn store_with(&self, key: &SessionKey) -> Result<(std::sync::Arc<Store>, Row)> {
        let store = self.stores.get(key.agent())?;
        let row = store.as_ref().map(|store| store.read(|reader| reader.row(key))).transpose()?.flatten();
        store.zip(row).ok_or_else(|| DoctorError::NoSession(key.to_string()))
    }

    /// Every chat if `keys` is empty.
    pub fn export(&self, to: &str, keys: &[SessionKey]) -> Result<Exported> {
        let to = expand(to);
        if same_folder(&to, self.stores.state_dir()) {
            return Err(DoctorError::Exists(to));
        }
        keys.iter().try_for_each(|key| self.store_with(key).map(drop))?;
        let mut batch = Batch { staging: staging_in(&to)?, files: Vec::new() };
        let mut exported = Exported { to: to.display().to_string(), ..Default::default() };
        for agent in self.stores.agents() {
            let folder = to.join("agents").join(agent.as_str()).join("sessions");
            self.stores.get_or_create(&agent)?.read(|reader| {
                let mut rows = reader.rows(RowFilter::default(), usize::MAX)?;
                rows.retain(|row| keys.is_empty() || keys.contains(&row.key));
                exported.sessions.extend(rows.iter().map(|row| row.key.to_string()));
                export_agent(reader, &rows, keys.is_empty(), &folder, &mut batch)
            })?;
        }
        batch.finish(exported)
    }

    /// `to` is the file if it ends in `.md`, and otherwise its folder.
    pub fn export_markdown(&self, to: &str, key: &SessionKey) -> Result<Exported> {
        let ((store, row), to) = (self.store_with(key)?, expand(to));
        let title = row.listing.label.as_ref().or(row.outline.title.as_ref()).map_or(key.rest(), String::as_str);
        let name: String =
            key.as_str().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(120).collect();
        let path = if to.extension().is_some_and(|extension| extension == "md") { to } else { to.join(name + ".md") };
        let mut batch = Batch { staging: staging_in(path.parent().unwrap_or(&path))?, files: Vec::new() };
        store.read(|reader| batch.add(path.clone(), |out| markdown::write(reader, &row, title, out)))?;
        batch.finish(Exported { to: path.display().to_string(), sessions: vec![key.to_string()], ..Default::default() })
    }
}

fn export_agent(
    reader: Reader,
    rows: &[Row],
    everything: bool,
    folder: &Path,
    batch: &mut Batch,
) -> Result<(), StoreError> {
    let mut wanted = if everything { reader.transcript_ids()? } else { Vec::new() };
    let mut index = Map::new();
    for row in rows {
        let family = reader.sessions_of_key(&row.key)?;
        let mut entry = reader.entry(&row.key)?.unwrap_or_default();
        // It named a place on another machine, or a row in another database.
        entry.0.retain(|name, value| name != "sessionFile" && !value.is_null());
        entry.set("sessionId", file_id(&row.session_id));
        entry.set("updatedAt", row.updated_at);
        if family.len() > 1 {
            let ids = family.iter().rev().map(|&id| Ok(file_id(&reader.transcript(id)?.session_id)));
            entry.set("usageFamilySessionIds", ids.collect::<Result<Vec<_>, StoreError>>()?);
        }
        index.insert(row.key.to_string(), entry.0.into());
        wanted.extend(family);
    }
    wanted.sort();
    wanted.dedup();
    for id in wanted {
        export_transcript(reader, &reader.transcript(id)?, folder, batch)?;
    }
    // Last, so that an index never names a file that is not there yet.
    if !index.is_empty() {
        batch.add(folder.join(INDEX_NAME), |out| Ok(writeln!(out, "{:#}", Value::from(index))?))?;
    }
    Ok(())
}

fn export_transcript(
    reader: Reader,
    transcript: &Transcript,
    folder: &Path,
    batch: &mut Batch,
) -> Result<(), StoreError> {
    let (id, nodes) = (file_id(&transcript.session_id), reader.nodes(transcript.id)?);
    let ending = transcript.ending.filter(|_| !transcript.current).unwrap_or(Ending::Reset);
    for portion in Portion::of(transcript, &nodes) {
        let name = match portion.is_live {
            true => format!("{id}.jsonl"),
            false => format!("{id}.jsonl.{}.{}", ending.as_str(), file_time(portion.ended_at)),
        };
        batch.add(folder.join(name), |out| write_transcript(reader, transcript.id, &id, &nodes, &portion, out))?;
    }
    Ok(())
}
