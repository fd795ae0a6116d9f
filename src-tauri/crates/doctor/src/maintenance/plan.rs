//! Decides what a cleanup does. It changes nothing, so a dry run and a real one cannot disagree.

use std::path::PathBuf;

use creel_config::{Retention, Settings};
use creel_session::text::size;
use creel_session::{Kind, SessionKey};
use creel_store::TranscriptId;
use foldhash::HashMap;

use super::report::{CleanupAction, CleanupReason, DiskBudget};

const USUAL_AGE: Retention = Retention::hours(30 * 24);
const PROBE_AGE: Retention = Retention::hours(24);
/// Where a limit cannot be met anyway, a chat that was used within this long is not given up for it.
const IN_USE: Retention = Retention::hours(24);
const USUAL_MAX_ENTRIES: usize = 5000;

/// Sizes are as the budget counts them.
pub(super) struct Chat {
    pub key: SessionKey,
    pub session_id: String,
    pub changed_at: i64,
    /// Pinned or running.
    pub is_held: bool,
    pub bytes: u64,
    /// What it would take as an archive.
    pub packed: u64,
}

pub(super) enum Remains {
    /// A removed chat, or an earlier session of a listed one.
    Sessions {
        key: SessionKey,
        session_id: String,
        transcripts: Vec<TranscriptId>,
        is_earlier: bool,
    },
    Archive(PathBuf),
    /// A transcript, checkpoint or trajectory that no chat refers to.
    Stray(PathBuf),
}

/// Something that is kept but not in use.
pub(super) struct Relic {
    pub remains: Remains,
    pub since: i64,
    pub bytes: u64,
    /// What it would take if its chat were removed.
    pub packed: u64,
}

#[derive(Default)]
pub(super) struct Inventory {
    pub chats: Vec<Chat>,
    pub relics: Vec<Relic>,
    /// Of what is neither.
    pub other_bytes: u64,
    pub scanned_files: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Chat(usize),
    Relic(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub action: CleanupAction,
    pub reason: CleanupReason,
    pub subject: Subject,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The cap waits for a batch, and stray files are left.
    Write,
    Asked,
}

pub(super) struct Planner<'a> {
    inventory: &'a Inventory,
    settings: &'a Settings,
    now: i64,
    steps: Vec<Step>,
    /// The chats that are still listed and not held, oldest first.
    open: Vec<usize>,
    /// The relics that are still there and not a held chat's, oldest first.
    relics: Vec<usize>,
    /// By key: the earlier sessions among the relics.
    earlier: HashMap<&'a SessionKey, Vec<usize>>,
    relic_bytes: Vec<u64>,
    occasion: Occasion,
    listed: usize,
    total: u64,
}

impl<'a> Planner<'a> {
    pub fn plan(
        inventory: &'a Inventory,
        settings: &'a Settings,
        occasion: Occasion,
        now: i64,
    ) -> (Vec<Step>, Option<DiskBudget>) {
        let mut planner = Self::new(inventory, settings, occasion, now);
        let before = planner.total;
        planner.apply_ages_and_cap();

        let retention = settings.session.maintenance.archive_retention().unwrap_or(Retention::ForEver);
        let is_stray = |relic: &Relic| matches!(relic.remains, Remains::Stray(_));
        planner.take_relics(CleanupAction::Destroy, CleanupReason::Retention, |relic, _| {
            !is_stray(relic) && retention.is_over(now.saturating_sub(relic.since))
        });
        let budget = settings.session.maintenance.budget().map(|limits| planner.apply_budget(before, limits));
        let age = settings.session.maintenance.prune_after().unwrap_or(USUAL_AGE);
        planner.take_relics(CleanupAction::Archive, CleanupReason::Unreferenced, |relic, _| {
            occasion == Occasion::Asked && is_stray(relic) && age.is_over(now.saturating_sub(relic.since))
        });
        (planner.steps, budget)
    }

    fn new(inventory: &'a Inventory, settings: &'a Settings, occasion: Occasion, now: i64) -> Self {
        let Inventory { chats, relics, other_bytes, .. } = inventory;
        let mut open: Vec<_> = (0..chats.len()).filter(|&at| !chats[at].is_held).collect();
        open.sort_by_key(|&at| (chats[at].changed_at, &chats[at].key));
        let mut earlier = HashMap::<_, Vec<_>>::default();
        for (at, relic) in relics.iter().enumerate() {
            if let Remains::Sessions { key, is_earlier: true, .. } = &relic.remains {
                earlier.entry(key).or_default().push(at);
            }
        }
        let held = chats.iter().filter(|chat| chat.is_held).filter_map(|chat| earlier.get(&chat.key));
        let held: foldhash::HashSet<_> = held.flatten().collect();
        let mut by_age: Vec<_> = (0..relics.len()).filter(|at| !held.contains(at)).collect();
        by_age.sort_by_key(|&at| relics[at].since);
        let relic_bytes: Vec<_> = relics.iter().map(|relic| relic.bytes).collect();
        let total = other_bytes + chats.iter().map(|chat| chat.bytes).sum::<u64>() + relic_bytes.iter().sum::<u64>();
        Self {
            inventory,
            settings,
            now,
            steps: Vec::new(),
            open,
            relics: by_age,
            earlier,
            relic_bytes,
            occasion,
            listed: chats.len(),
            total,
        }
    }

    /// A limit that the user did not set covers only sessions that no person started.
    fn is_covered(&self, chat: &Chat, is_set: bool) -> bool {
        let is_protected =
            chat.key.kind() == Kind::Group || chat.key.is_thread() || self.settings.session.is_main(&chat.key);
        chat.key.is_synthetic() || (is_set && !is_protected)
    }

    fn covered(&self, is_set: bool) -> impl Iterator<Item = &Chat> {
        self.open.iter().map(|&at| &self.inventory.chats[at]).filter(move |chat| self.is_covered(chat, is_set))
    }

    /// A write never costs the chat that was just used its place, nor any in use for a limit that is out of reach.
    fn spared(&self, is_out_of_reach: bool) -> impl Fn(&Chat) -> bool + use<> {
        let (now, is_write) = (self.now, self.occasion == Occasion::Write);
        let newest = self.inventory.chats.iter().max_by_key(|chat| chat.changed_at).map(|chat| chat.key.clone());
        move |chat| {
            is_write
                && !IN_USE.is_over(now.saturating_sub(chat.changed_at))
                && (is_out_of_reach || Some(&chat.key) == newest.as_ref())
        }
    }

    fn apply_ages_and_cap(&mut self) {
        let (settings, now) = (self.settings, self.now);
        let limits = &settings.session.maintenance;
        let max = limits.max_entries.filter(|&max| max > 0).unwrap_or(USUAL_MAX_ENTRIES);
        let batch = if self.occasion == Occasion::Asked || max <= 49 { 1 } else { max.div_ceil(10).max(25) };
        let is_crowded = self.listed >= max.saturating_add(batch);
        let is_past = |limit: Retention, chat: &Chat| limit.is_over(now.saturating_sub(chat.changed_at));

        self.remove(CleanupReason::Probe, |chat, _| is_crowded && chat.key.is_probe() && is_past(PROBE_AGE, chat));
        self.remove(CleanupReason::CronRun, |chat, _| {
            chat.key.cron_run().is_some() && is_past(settings.cron.session_retention, chat)
        });
        self.remove(CleanupReason::Age, |chat, planner| {
            chat.key.cron_run().is_none()
                && planner.is_covered(chat, limits.prune_after().is_some())
                && is_past(limits.prune_after().unwrap_or(USUAL_AGE), chat)
        });
        let is_spared = self.spared(self.listed - self.covered(limits.max_entries.is_some()).count() >= max);
        self.remove(CleanupReason::Cap, |chat, planner| {
            is_crowded
                && !is_spared(chat)
                && planner.listed > max
                && planner.is_covered(chat, limits.max_entries.is_some())
        });
    }

    fn apply_budget(&mut self, before: u64, (max, high_water): (u64, u64)) -> DiskBudget {
        let (first_step, is_over) = (self.steps.len(), self.total > max);
        let must_free = |planner: &Self| is_over && planner.total > high_water;
        self.take_relics(CleanupAction::Destroy, CleanupReason::Budget, |_, planner| must_free(planner));
        let is_spared = self.spared(self.total - self.covered(true).map(|chat| chat.bytes).sum::<u64>() > high_water);
        self.remove(CleanupReason::Budget, |chat, planner| {
            must_free(planner) && !is_spared(chat) && planner.is_covered(chat, true)
        });
        for step in self.steps.clone().into_iter().filter(|step| step.action == CleanupAction::Remove) {
            if let (Subject::Chat(at), true) = (step.subject, must_free(self)) {
                let bytes = self.inventory.chats[at].packed;
                self.total -= bytes;
                self.steps.push(Step { action: CleanupAction::Destroy, reason: CleanupReason::Budget, bytes, ..step });
            }
        }
        // What was destroyed may have made room for the newest of them to stay.
        while let Some(last) = self.steps[first_step..].iter().rposition(|step| step.action == CleanupAction::Remove)
            && let subject @ Subject::Chat(at) = self.steps[first_step + last].subject
            && let Chat { bytes, packed, .. } = self.inventory.chats[at]
            && self.steps.last().is_some_and(|step| step.action == CleanupAction::Destroy && step.subject != subject)
            && self.total + bytes - packed <= high_water
        {
            self.total = self.total + bytes - packed;
            self.steps.remove(first_step + last);
        }

        let count = |is_it: fn(&Step) -> bool| self.steps[first_step..].iter().filter(|step| is_it(step)).count();
        let stuck = format!(
            "Main, group, thread, pinned and running chats keep the store at {}, over its budget of {}. Delete or unpin some, or raise session.maintenance.maxDiskBytes.",
            size(self.total),
            size(max)
        );
        DiskBudget {
            total_bytes_before: before,
            total_bytes_after: self.total,
            removed_files: count(|step| step.action == CleanupAction::Destroy),
            removed_entries: count(|step| step.action == CleanupAction::Remove),
            freed_bytes: before.saturating_sub(self.total),
            max_bytes: max,
            high_water_bytes: high_water,
            over_budget: before > max,
            warning: (self.total > max).then_some(stuck),
        }
    }

    fn remove(&mut self, reason: CleanupReason, is_due: impl Fn(&Chat, &Self) -> bool) {
        for at in std::mem::take(&mut self.open) {
            let chat = &self.inventory.chats[at];
            if !is_due(chat, self) {
                self.open.push(at);
                continue;
            }
            (self.listed, self.total) = (self.listed - 1, self.total + chat.packed - chat.bytes);
            for &earlier in self.earlier.get(&chat.key).into_iter().flatten() {
                let packed = self.inventory.relics[earlier].packed.min(self.relic_bytes[earlier]);
                self.total -= std::mem::replace(&mut self.relic_bytes[earlier], packed) - packed;
            }
            self.steps.push(Step {
                action: CleanupAction::Remove,
                reason,
                subject: Subject::Chat(at),
                bytes: chat.bytes,
            });
        }
    }

    fn take_relics(&mut self, action: CleanupAction, reason: CleanupReason, is_due: impl Fn(&Relic, &Self) -> bool) {
        for at in std::mem::take(&mut self.relics) {
            if is_due(&self.inventory.relics[at], self) {
                let bytes = std::mem::take(&mut self.relic_bytes[at]);
                self.total -= bytes;
                self.steps.push(Step { action, reason, subject: Subject::Relic(at), bytes });
            } else {
                self.relics.push(at);
            }
        }
    }
}
