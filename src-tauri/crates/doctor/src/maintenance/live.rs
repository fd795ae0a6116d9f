//! Cleaning one of Creel's own stores.

use std::collections::BTreeMap;
use std::path::Path;

use creel_session::{AgentId, Entry, SessionKey};
use creel_store::{Past, Reader, Row, RowFilter, Store, StoreError, TranscriptId};
use foldhash::{HashMap, HashSet};

use super::folder::{files_in, pack, references, remove};
use super::plan::{Chat, Inventory, Occasion, Planner, Relic, Remains, Step, Subject};
use super::{CleanupAction, CleanupReason, StoreCleanup, Upkeep};
use crate::error::{DoctorError, Result};
use crate::import::Doctor;
use crate::liveness::running_openclaw;
use crate::source::files::FileRole;
use crate::source::layout::INDEX_NAME;
use crate::source::{file_name, read_index};

impl Doctor<'_> {
    pub fn clean(&self, agent: &AgentId, upkeep: &Upkeep) -> Result<StoreCleanup> {
        let (agent_id, store_path) = (agent.to_string(), self.stores.path_of(agent).display().to_string());
        let Some(store) = self.stores.get(agent)? else {
            return Ok(StoreCleanup { agent_id, store_path, ..upkeep.report(&Inventory::default(), &[], |_| None) });
        };
        let limits = &upkeep.settings.session.maintenance;
        let may_destroy = limits.budget().is_some() || limits.archive_retention().is_some();
        let (rows, mut inventory, archives) = store.read(|reader| {
            let rows = reader.rows(RowFilter::default(), usize::MAX)?;
            let inventory = take_stock(reader, &rows, upkeep, may_destroy)?;
            let archives =
                (may_destroy || upkeep.occasion == Occasion::Asked).then(|| reader.archive_names()).transpose()?;
            Ok((rows, inventory, archives))
        })?;
        if let Some(own) = archives {
            self.add_files(&store.archive_folder(), &own.into_iter().collect(), &rows, &mut inventory);
        }

        let (mut steps, disk_budget) = Planner::plan(&inventory, upkeep.settings, upkeep.occasion, self.clock.now());
        let titles = store.read(|reader| describe(reader, &rows, &inventory, &mut steps))?;
        if upkeep.acts() {
            store.finish_destroying()?;
            self.carry_out(&store, &rows, &inventory, &mut steps, upkeep)?;
        }
        let report = upkeep.report(&inventory, &steps, |step| titles.get(&step.subject).cloned());
        Ok(StoreCleanup { agent_id, store_path, disk_budget, ..report })
    }

    fn add_files(&self, folder: &Path, own: &HashSet<String>, rows: &[Row], inventory: &mut Inventory) {
        let files = files_in(folder, |name| own.contains(name));
        inventory.scanned_files = files.len();
        let mut referenced: HashSet<String> = HashSet::default();
        if files.iter().any(|file| file.is_loose()) {
            referenced.extend(rows.iter().map(|row| row.session_id.clone()));
            read_index(&folder.join(INDEX_NAME), &mut Vec::new(), |_, entry, _| {
                referenced.extend(references(&serde_json::from_str::<Entry>(entry).unwrap_or_default()));
            });
        }
        let is_openclaws = files.len() > 1 && running_openclaw(self.stores.state_dir()).is_some();
        for file in files {
            match is_openclaws || (file.is_loose() && file.names().iter().any(|name| referenced.contains(*name))) {
                true => inventory.other_bytes += file.bytes,
                false => file.add_to(inventory),
            }
        }
    }

    /// Leaves in `steps` those that were taken: a chat that has come to life meanwhile is spared.
    fn carry_out(
        &self,
        store: &Store,
        rows: &[Row],
        inventory: &Inventory,
        steps: &mut Vec<Step>,
        upkeep: &Upkeep,
    ) -> Result<()> {
        let key_of = |step: &Step| match step.subject {
            Subject::Chat(at) => Some(&rows[at].key),
            Subject::Relic(at) => match &inventory.relics[at].remains {
                Remains::Sessions { key, is_earlier: true, .. } => Some(key),
                _ => None,
            },
        };
        let mut holds = HashMap::<&SessionKey, _>::default();
        steps.retain(|step| {
            key_of(step).is_none_or(|key| holds.entry(key).or_insert_with(|| (upkeep.hold)(key)).is_some())
        });

        let leaving = steps.iter().filter_map(|step| match (step.action, step.subject) {
            (CleanupAction::Remove, Subject::Chat(at)) => Some((rows[at].clone(), reason_for(step.reason))),
            _ => None,
        });
        let now = self.clock.now();
        let removed = store.remove(&leaving.collect::<Vec<_>>(), now)?;
        let removed: HashSet<_> = removed.iter().map(|removed| &removed.row.key).collect();
        steps.retain(|step| !matches!(step.subject, Subject::Chat(at) if !removed.contains(&rows[at].key)));

        let mut doomed = Vec::new();
        for step in steps.iter().filter(|step| step.action != CleanupAction::Remove) {
            match step.subject {
                Subject::Chat(at) => doomed.push(rows[at].transcript),
                Subject::Relic(at) => match (&inventory.relics[at].remains, step.action) {
                    (Remains::Sessions { transcripts, .. }, _) => doomed.extend(transcripts),
                    (Remains::Stray(path), CleanupAction::Archive) => self.put_away(path, now)?,
                    (Remains::Stray(path) | Remains::Archive(path), _) => remove(path)?,
                },
            }
        }
        if !doomed.is_empty() {
            // One may have been resumed since the plan, or be another chat's as well.
            let unused: HashSet<_> = store.read(|reader| reader.past(None))?.iter().map(|past| past.id).collect();
            doomed.sort_unstable();
            doomed.dedup();
            doomed.retain(|id| unused.contains(id));
            store.destroy(doomed, now)?;
        }
        Ok(())
    }

    /// Its words are imported too, as a removed chat, so that they can be found and restored.
    fn put_away(&self, path: &Path, now: i64) -> Result<()> {
        let archive = pack(path, "unreferenced", now)?;
        remove(path)?;
        match FileRole::of(&file_name(path)).is_conversation().then(|| self.copy(&archive.to_string_lossy())) {
            Some(Err(DoctorError::NoHistory(_) | DoctorError::Unreadable(_))) => Ok(()),
            imported => imported.transpose().map(drop),
        }
    }
}

fn reason_for(reason: CleanupReason) -> &'static str {
    match reason {
        CleanupReason::Cap => "capped",
        CleanupReason::Budget => "budget",
        _ => "pruned",
    }
}

/// Sizes and past sessions cost more to find, and matter only to a limit that destroys.
fn take_stock(reader: Reader, rows: &[Row], upkeep: &Upkeep, may_destroy: bool) -> Result<Inventory, StoreError> {
    let (weights, entry_sizes, past) = match may_destroy {
        true => (reader.weights()?, reader.entry_sizes()?, reader.past(None)?),
        false => Default::default(),
    };
    let weight = |id: TranscriptId| weights.get(&id).copied().unwrap_or_default();
    let mut counted = HashSet::default();
    let chats = rows.iter().map(|row| {
        let own = if counted.insert(row.transcript) { weight(row.transcript) } else { Default::default() };
        Chat {
            key: row.key.clone(),
            session_id: row.session_id.clone(),
            changed_at: row.updated_at.max(row.listing.restored_at.unwrap_or(0)),
            is_held: row.pinned || (upkeep.is_running)(&row.key),
            bytes: own.raw + entry_sizes.get(&row.key).unwrap_or(&0),
            packed: own.stored,
        }
    });
    let mut inventory = Inventory { chats: chats.collect(), ..Default::default() };

    let mut families = BTreeMap::<TranscriptId, Vec<&Past>>::new();
    past.iter().for_each(|past| families.entry(past.removed_with.unwrap_or(past.id)).or_default().push(past));
    for (head, family) in families {
        let head = family.iter().find(|past| past.id == head).unwrap_or(&family[0]);
        let weights = || family.iter().map(|past| weight(past.id));
        let bytes = weights().map(|weight| weight.raw + weight.archived).sum();
        if head.is_unclaimed {
            inventory.other_bytes += bytes;
            continue;
        }
        let (key, session_id, is_earlier) = (head.key.clone(), head.session_id.clone(), head.removed_with.is_none());
        let remains =
            Remains::Sessions { key, session_id, transcripts: family.iter().map(|past| past.id).collect(), is_earlier };
        let packed = weights().map(|weight| weight.stored + weight.archived).sum();
        inventory.relics.push(Relic { remains, since: head.ended_at, bytes, packed });
    }
    Ok(inventory)
}

/// Finds the titles, and the sizes that the plan did not need.
fn describe(
    reader: Reader,
    rows: &[Row],
    inventory: &Inventory,
    steps: &mut [Step],
) -> Result<HashMap<Subject, String>, StoreError> {
    let mut titles = HashMap::default();
    for step in steps {
        let title = match step.subject {
            Subject::Chat(at) => {
                let Row { listing, outline, transcript, .. } = &rows[at];
                if step.bytes == 0 {
                    step.bytes = reader.transcript_bytes(*transcript)?;
                }
                listing.label.clone().or(listing.display_name.clone()).or(outline.title.clone())
            }
            Subject::Relic(at) => match &inventory.relics[at].remains {
                Remains::Sessions { session_id, .. } => match reader.transcript_of_session(session_id)? {
                    Some(found) => reader
                        .listing_at_end(found.id)?
                        .and_then(|named| named.label.or(named.display_name))
                        .or(found.outline.title),
                    None => None,
                },
                _ => None,
            },
        };
        titles.extend(title.map(|title| (step.subject, title)));
    }
    Ok(titles)
}
