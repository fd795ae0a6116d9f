//! What needs the owner's attention, as far as that can be told without reading a whole store.

use std::collections::BTreeMap;
use std::sync::Arc;

use creel_session::SessionKey;
use creel_store::{Reader, Row, RowFilter, StoreError};
use parking_lot::Mutex;

use super::upkeep::{check_imports, check_settings};
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

/// Compactions are looked at in so many of each agent's latest chats, and for so long.
const LATEST_CHATS: usize = 50;
const COMPACTION_MATTERS_MS: i64 = 7 * 86_400_000;

/// Trouble that leaves no record. It is known until the gateway ends.
#[derive(Default)]
pub(crate) struct Witnessed {
    /// By chat: why its last compaction failed.
    compactions: Mutex<BTreeMap<String, String>>,
    /// What the last check-up found in the stores, unless they have been repaired or replaced since.
    pub damage: Mutex<Vec<Finding>>,
}

impl Witnessed {
    pub fn note(&self, operation: &SessionOperation) {
        if let Some(error) = &operation.error_message {
            self.compactions.lock().insert(operation.session_key.clone(), error.clone());
        } else if operation.completed == Some(true) {
            self.compactions.lock().remove(&operation.session_key);
        }
    }
}

fn about(key: Option<&SessionKey>, finding: Finding) -> Concern {
    Concern { finding, session_key: key.map(ToString::to_string) }
}

/// The cause is left out: it is in a plugin's own words, which only a client with full access may read.
fn quarantined(EngineState { selected, active, quarantine, .. }: EngineState) -> Option<Finding> {
    let title = format!("The engine {selected} is quarantined, and chats run on {active}.");
    quarantine
        .map(|_| Finding::trouble("engine", Level::Warning, title, "The Plugins page, or `creel plugins`, says why."))
}

/// Why the summary in force was made without a model, if it was and is recent.
fn missed_summary(reader: Reader, row: &Row, since: i64) -> Result<Option<String>, StoreError> {
    let last = reader.compactions(row.transcript)?.pop().filter(|node| node.time >= since);
    let event = reader.events(row.transcript, last.as_slice())?.pop();
    Ok(event.and_then(|event| event.0["withoutModel"].as_str().map(str::to_owned)))
}

impl Gateway {
    pub(super) async fn attention(self: &Arc<Self>) -> Result<Vec<Concern>> {
        let (engine, of_chats) = (self.engine_state().await, self.chat_findings().await);
        self.blocking(move |gateway| {
            let mut findings = gateway.known_damage()?;
            findings.extend(check_imports(gateway.stores.state_dir()));
            findings.extend(check_settings(gateway));
            findings.extend(quarantined(engine));
            findings.extend(gateway.failed_jobs());

            let mut concerns: Vec<_> = findings.into_iter().map(|finding| about(None, finding)).collect();
            concerns.extend(gateway.failed_compactions()?);
            concerns.extend(of_chats.into_iter().map(|(key, finding)| gateway.in_chat(&key, finding)));
            concerns.retain(|concern| concern.finding.level != Level::Ok);
            concerns.sort_by_key(|concern| concern.finding.level != Level::Error);
            Ok(gateway.waiting().into_iter().chain(concerns).collect())
        })
        .await
    }

    /// What the last check-up found, or else the stores that do not open.
    pub(super) fn known_damage(&self) -> Result<Vec<Finding>> {
        let mut findings = self.witnessed.damage.lock().clone();
        if findings.is_empty() {
            let (failures, remedy) =
                (self.stores.all()?.1, "The Health page, or `creel doctor`, says what can be done.");
            findings.extend(failures.into_iter().map(|error| Finding::trouble("store", Level::Error, error, remedy)));
        }
        Ok(findings)
    }

    fn in_chat(&self, key: &SessionKey, finding: Finding) -> Concern {
        let row = self.row(key).ok().flatten().unwrap_or_else(|| Row::unstarted(key));
        let name = RowViews::new(self).title(key, Some(&row.listing), &row.outline);
        about(Some(key), Finding { title: format!("“{name}”: {}", finding.title), ..finding })
    }

    /// Neither the command nor the device is named, since whoever may read chats may see this.
    fn waiting(&self) -> Vec<Concern> {
        let approval = |approval: Approval| {
            let (title, remedy) = ("A command waits for your approval.", "Allow or deny it in the chat.");
            let key = self.key(&approval.request.session_key).ok()?;
            Some(self.in_chat(&key, Finding::trouble("approval", Level::Warning, title, remedy)))
        };
        let device = self.pending_devices().first().map(|_| {
            let remedy = "Approve or reject it in Settings, or with `creel devices`.";
            about(None, Finding::trouble("device", Level::Warning, "A device asks to connect.", remedy))
        });
        self.approvals.pending().into_iter().filter_map(approval).chain(device).collect()
    }

    /// A job that runs once is paused afterwards, so for it a pause is no sign that the failure was seen.
    fn failed_jobs(&self) -> Vec<Finding> {
        let failure = |Job { name, state, enabled, schedule, .. }: Job| {
            let cause = match state.last_status.filter(|_| enabled || matches!(schedule, Schedule::At { .. }))? {
                JobStatus::Error => state.last_error.unwrap_or_default(),
                JobStatus::Lost => "Creel ended while it ran.".into(),
                _ => return None,
            };
            let times = if state.consecutive_errors > 1 {
                format!(" {} times in a row", state.consecutive_errors)
            } else {
                String::new()
            };
            let remedy = "Run it again, change it or remove it on the Schedules page, or with `creel cron`.";
            Some(Finding::trouble("job", Level::Error, format!("The job “{name}” failed{times}: {cause}"), remedy))
        };
        self.jobs().unwrap_or_default().into_iter().filter_map(|(_, job)| failure(job)).collect()
    }

    fn failed_compactions(&self) -> Result<Vec<Concern>> {
        let (mut concerns, since) = (Vec::new(), self.clock.now() - COMPACTION_MATTERS_MS);
        let failed = self.witnessed.compactions.lock().clone();
        for (key, error) in failed {
            if let Ok(Some(row)) = self.row(&self.key(&key)?) {
                let (title, remedy) =
                    (format!("Its compaction failed: {error}"), "Nothing was lost. Compact it again.");
                concerns.push(self.in_chat(&row.key, Finding::trouble("compaction", Level::Error, title, remedy)));
            }
        }
        for store in self.stores_of(None)? {
            let recent = RowFilter { archived: Some(false), updated_since: Some(since) };
            // A store that cannot be read is for the check-up.
            let rows = store.read(|reader| reader.rows(recent, LATEST_CHATS)).unwrap_or_default();
            for row in rows.iter().filter(|row| row.outline.compactions > 0) {
                let Ok(Some(why)) = store.read(|reader| missed_summary(reader, row, since)) else { continue };
                let title = format!("Its last compaction has no summary from the model: {why}");
                let remedy = "Every message is still stored. Undo it in the context inspector, and compact again.";
                concerns.push(self.in_chat(&row.key, Finding::trouble("compaction", Level::Warning, title, remedy)));
            }
        }
        Ok(concerns)
    }
}
