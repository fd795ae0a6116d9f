//! Pages of a history, by our cursors, out of OpenClaw's pages by offset.

use std::ops::Range;

use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::mirror::{Mirror, Page};
use super::{OpenClaw, completed, text};
use crate::error::{ApiError, Result};
use crate::protocol::*;

const DEFAULT_LIMIT: u32 = 200;
const MAX_LIMIT: usize = 1000;
/// The most that OpenClaw allows. By default it cuts long messages short.
const MAX_CHARS: usize = 500_000;
const MIRRORS: usize = 4;

impl OpenClaw {
    async fn ask_history(&self, key: &str, cursor: Value) -> Result<Value> {
        self.ask("chat.history", completed(&cursor, json!({"sessionKey": key, "maxChars": MAX_CHARS}))).await
    }

    async fn page(&self, key: &str, offset: usize, limit: usize) -> Result<Page> {
        Ok(Page::of(&self.ask_history(key, json!({"offset": offset, "limit": limit})).await?, offset))
    }

    /// Reads back until `is_enough`, or the start.
    async fn read_back(&self, mirror: &mut Mirror, step: usize, is_enough: impl Fn(&Mirror) -> bool) -> Result<()> {
        while let Some(offset) = mirror.held.next_offset.filter(|_| !is_enough(mirror)) {
            mirror.extend(self.page(&mirror.key, offset, step.clamp(2, MAX_LIMIT)).await?);
        }
        Ok(())
    }

    /// Brings the chat's mirror up to date with `answer`, the newest page, and makes it the last.
    async fn follow(&self, mirrors: &mut Vec<Mirror>, key: &str, answer: &Value) -> Result<()> {
        let (session_id, mut tail) = (text(&answer["sessionId"]), Page::of(answer, 0));
        let known = mirrors.iter().position(|mirror| mirror.key == key).map(|at| mirrors.remove(at));
        let mirror = match known.filter(|mirror| mirror.session_id == session_id) {
            Some(mut mirror) => {
                while let Some(offset) = tail.next_offset.filter(|_| !mirror.reaches(&tail)) {
                    tail.prepend(self.page(key, offset, MAX_LIMIT).await?);
                }
                mirror.renew(tail);
                mirror
            }
            None => Mirror::new(key.into(), session_id.into(), tail),
        };
        mirrors.drain(..mirrors.len().saturating_sub(MIRRORS - 1));
        mirrors.push(mirror);
        Ok(())
    }

    /// Which of the mirror's messages `params` asks for. `None` if it names one that is not in this history.
    async fn locate(&self, mirror: &mut Mirror, params: &HistoryParams, limit: usize) -> Result<Option<Range<usize>>> {
        let index =
            |mirror: &Mirror, seq: u32| (seq as usize).saturating_sub(mirror.first_seq).min(mirror.held.messages.len());
        let start = if let Some(id) = &params.message_id {
            self.read_back(mirror, MAX_LIMIT, |mirror| mirror.position(id).is_some_and(|at| at >= limit / 2)).await?;
            let Some(at) = mirror.position(id) else { return Ok(None) };
            at.saturating_sub(limit / 2)
        } else if let Some(seq) = params.after_seq.filter(|_| params.before_seq.is_none()) {
            self.read_back(mirror, MAX_LIMIT, |mirror| seq > 0 && mirror.first_seq <= seq as usize).await?;
            index(mirror, seq.saturating_add(1))
        } else {
            let end = |mirror: &Mirror| match params.before_seq {
                Some(seq) => index(mirror, seq),
                None => mirror.held.messages.len().saturating_sub(params.offset.unwrap_or(0) as usize),
            };
            self.read_back(mirror, limit + 1, |mirror| end(mirror) >= limit).await?;
            return Ok(Some(end(mirror).saturating_sub(limit)..end(mirror)));
        };
        Ok(Some(start..mirror.held.messages.len().min(start + limit)))
    }

    pub(super) async fn history(&self, params: HistoryParams) -> Result<History> {
        let key = self.key(&params.session_key)?.to_string();
        let limit = (params.limit.unwrap_or(DEFAULT_LIMIT) as usize).clamp(1, MAX_LIMIT);
        let mut mirrors = self.mirrors.lock().await;
        let (answer, described) = tokio::try_join!(
            self.ask_history(&key, json!({"limit": limit})),
            self.describe(KeyParams { key: key.clone() })
        )?;
        self.follow(&mut mirrors, &key, &answer).await?;
        let mirror = mirrors.last_mut().expect("`follow` adds one");
        let total_messages = (mirror.first_seq + mirror.held.messages.len() - 1) as u32;
        let has_active_run = answer["sessionInfo"]["hasActiveRun"] == true;
        let session_info =
            described.session.map(|row| SessionRow { message_count: total_messages, has_active_run, ..row });
        let history = History { session_key: key.clone(), session_info, ..Default::default() };

        let is_current = params.session_id.as_ref().is_none_or(|id| *id == mirror.session_id);
        let found = if is_current { self.locate(mirror, &params, limit).await? } else { None };
        let Some(range) = found else { return self.earlier(history, params, is_current).await };
        let held = &mut mirror.held;
        let (in_flight_run, queued) = self.runs.lock().observe(&key, &answer["inFlightRun"], &mut held.messages);
        let has_more = range.start > 0 || held.next_offset.is_some();
        Ok(History {
            session_id: answer["sessionId"].as_str().map(str::to_owned),
            has_more,
            has_newer: range.end < held.messages.len(),
            next_offset: has_more.then_some((held.messages.len() - range.start) as u32),
            total_messages,
            in_flight_run,
            queued,
            messages: numbered(&held.messages[range.clone()], mirror.first_seq + range.start)?,
            ..history
        })
    }

    /// Of a session that has ended, OpenClaw gives only the stretch around one message.
    async fn earlier(&self, history: History, params: HistoryParams, is_reset: bool) -> Result<History> {
        let HistoryParams { session_id, message_id, .. } = params;
        let answer = match &message_id {
            Some(id) => {
                let around = json!({"sessionId": session_id, "messageId": id, "limit": MAX_LIMIT});
                self.ask_history(&history.session_key, around).await?
            }
            None => Value::Null,
        };
        let messages = numbered(&Page::of(&answer, 0).messages, 1)?;
        if messages.is_empty() {
            let software = self.host.software();
            return Err(ApiError::invalid(format!(
                "{software} opens an earlier session only at a search hit. Search for its words."
            )));
        }
        let whereabouts = if is_reset { Whereabouts::Reset } else { Whereabouts::Earlier };
        Ok(History { session_id, total_messages: messages.len() as u32, messages, whereabouts, ..history })
    }
}

fn numbered(messages: &[Value], first_seq: usize) -> Result<Vec<HistoryMessage>> {
    let each = messages.iter().cloned().zip(first_seq..).map(|(mut message, seq)| {
        let time = message["timestamp"].as_i64().unwrap_or(0);
        message["__openclaw"] = completed(&message["__openclaw"], json!({"recordTimestampMs": time}));
        message["__openclaw"]["seq"] = seq.into();
        Ok(HistoryMessage(to_raw_value(&message)?))
    });
    each.collect()
}
