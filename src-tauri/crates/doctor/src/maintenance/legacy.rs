//! Cleaning an offline `sessions.json` and the files beside it.

use std::path::PathBuf;

use creel_config::private;
use creel_session::{Entry, SessionKey};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::folder::{files_in, pack, packed_size, references, remove};
use super::plan::{Chat, Inventory, Planner, Remains, Step, Subject};
use super::{CleanupAction, StoreCleanup, Upkeep};
use crate::error::{DoctorError, Result, at};
use crate::import::Doctor;
use crate::liveness::running_openclaw;
use crate::source::layout::{agent_of, expand};
use crate::source::read_index;

struct LegacyStore {
    index: PathBuf,
    /// In the order of the inventory's chats: each row's text in the index, and its entry.
    rows: Vec<(String, Entry)>,
    /// Each file that rows refer to, and those rows.
    files: Vec<(PathBuf, Vec<usize>)>,
}

impl Doctor<'_> {
    pub fn clean_legacy(&self, index: &str, upkeep: &Upkeep) -> Result<StoreCleanup> {
        let (store, inventory) = LegacyStore::open(expand(index), upkeep)?;
        let now = self.clock.now();
        let (steps, disk_budget) = Planner::plan(&inventory, upkeep.settings, upkeep.occasion, now);
        if upkeep.acts() && !steps.is_empty() {
            if let Some(process) = store.index.ancestors().skip(1).take(4).find_map(running_openclaw) {
                return Err(DoctorError::Running(process));
            }
            store.carry_out(&inventory, &steps, now)?;
        }
        let title = |step: &Step| match step.subject {
            Subject::Chat(at) => store.rows[at].1.text("label").map(str::to_owned),
            Subject::Relic(_) => None,
        };
        let (agent_id, store_path) = (agent_of(&store.index).to_string(), store.index.display().to_string());
        Ok(StoreCleanup { agent_id, store_path, disk_budget, ..upkeep.report(&inventory, &steps, title) })
    }
}

impl LegacyStore {
    fn open(index: PathBuf, upkeep: &Upkeep) -> Result<(Self, Inventory)> {
        let (mut keys, mut rows, mut issues, mut is_odd) = (Vec::new(), Vec::new(), Vec::new(), false);
        read_index(&index, &mut issues, |key, json, _| match serde_json::from_str(json) {
            Ok(entry) => {
                keys.push(key.to_owned());
                rows.push((format!("{}:{json}", Value::from(key)), entry));
            }
            Err(_) => is_odd = true,
        });
        // Writing it again would lose what could not be read.
        if is_odd || !issues.is_empty() {
            return Err(DoctorError::NoIndex(index));
        }

        let (agent, mut owners) = (agent_of(&index), HashMap::<String, Vec<usize>>::default());
        let mut inventory = Inventory::default();
        for (at, (text, entry)) in rows.iter().enumerate() {
            references(entry).for_each(|name| owners.entry(name).or_default().push(at));
            inventory.chats.push(Chat {
                key: SessionKey::within(&agent, &keys[at]),
                session_id: entry.session_id().unwrap_or_default().into(),
                // Without a time, nothing says that it is old.
                changed_at: entry.updated_at().unwrap_or(i64::MAX),
                is_held: entry.time("pinnedAt").is_some(),
                bytes: text.len() as u64 + 1,
                packed: 0,
            });
        }

        let (mut files, has_budget) = (Vec::new(), upkeep.settings.session.maintenance.budget().is_some());
        for file in files_in(index.parent().unwrap_or(&index), |_| false) {
            inventory.scanned_files += 1;
            let own: Vec<_> = file.names().iter().filter_map(|name| owners.get(*name)).flatten().copied().collect();
            let Some(&newest) =
                own.iter().max_by_key(|&&at| inventory.chats[at].changed_at).filter(|_| file.is_loose())
            else {
                file.add_to(&mut inventory);
                continue;
            };
            inventory.chats[newest].bytes += file.bytes;
            inventory.chats[newest].packed += if has_budget { packed_size(&file.path)? } else { 0 };
            files.push((file.path, own));
        }
        // Each row's share of the index is counted with its chat.
        inventory.other_bytes =
            inventory.other_bytes.saturating_sub(rows.iter().map(|(text, _)| text.len() as u64 + 1).sum());
        Ok((Self { index, rows, files }, inventory))
    }

    /// Archives first, then the index, and only then does any file go.
    fn carry_out(&self, inventory: &Inventory, steps: &[Step], now: i64) -> Result<()> {
        let chats = |action| {
            let of_action = steps.iter().filter(|step| step.action == action);
            of_action.filter_map(|step| if let Subject::Chat(at) = step.subject { Some(at) } else { None }).collect()
        };
        let (removed, destroyed): (HashSet<_>, HashSet<_>) =
            (chats(CleanupAction::Remove), chats(CleanupAction::Destroy));
        let mut unused = Vec::new();
        for (path, owners) in self.files.iter().filter(|(_, owners)| owners.iter().all(|at| removed.contains(at))) {
            if !owners.iter().all(|at| destroyed.contains(at)) {
                pack(path, "deleted", now)?;
            }
            unused.push(path);
        }
        for step in steps {
            let Subject::Relic(at) = step.subject else { continue };
            let (Remains::Archive(path) | Remains::Stray(path)) = &inventory.relics[at].remains else { continue };
            if step.action == CleanupAction::Archive {
                pack(path, "deleted", now)?;
            }
            unused.push(path);
        }

        if !removed.is_empty() {
            let kept = self.rows.iter().enumerate().filter(|(at, _)| !removed.contains(at));
            let kept: Vec<_> = kept.map(|(_, (text, _))| text.as_str()).collect();
            private::write(&self.index, format!("{{{}}}", kept.join(",")).as_bytes()).map_err(at(&self.index))?;
        }
        unused.into_iter().try_for_each(|path| remove(path))
    }
}
