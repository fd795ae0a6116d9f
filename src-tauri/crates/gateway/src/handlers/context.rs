//! What the model sees of a chat, how that has changed, and pins.

use std::sync::Arc;

use creel_agent::{AgentError, MAX_PINS, Trouble, pin_room, pinned, set_pinned};
use creel_config::Settings;
use creel_context::recall::Block;
use creel_session::text::{grouped, headline};
use creel_session::{Event, EventKind, Node, SessionKey, drop_undone, tokens};
use creel_store::{Bill, Reader, Row, RowFilter, StoreError};

use super::spending::cost_of;
use crate::commands::{Rights, window_of};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::onlooker::Onlooker;
use crate::protocol::*;
use crate::rows::RowViews;
use crate::submit::Said;

const TIMELINE_POINTS: usize = 500;
const RECALLED_TURNS: usize = 20;
/// How much of the branch is searched for points or turns.
const LOOKED_AT_EVENTS: usize = 4000;
/// The doctor looks at so many of each agent's latest chats.
const CHECKED_CHATS: usize = 5;

fn finding(Trouble { id, title, remedy }: Trouble) -> Finding {
    Finding { id: id.into(), level: Level::Warning, title, remedy: Some(remedy), fixable: false }
}

impl Gateway {
    /// Reads the chat with this key. For a wrong key, the error names those that may have been meant.
    pub(super) async fn read_chat<T: Send + 'static>(
        self: &Arc<Self>,
        key: &str,
        read: impl FnOnce(Reader, Row) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T> {
        let key = self.key(key)?;
        self.blocking(move |gateway| {
            let store = gateway.stores.get(key.agent())?;
            let found =
                store.map(|store| store.read(|reader| reader.row(&key)?.map(|row| read(reader, row)).transpose()));
            found.transpose()?.flatten().ok_or_else(|| gateway.wrong_key(&key))
        })
        .await
    }

    fn wrong_key(&self, key: &SessionKey) -> ApiError {
        let wanted = key.rest().rsplit(':').next().unwrap_or_default().to_lowercase();
        let stores = self.stores_of(None).unwrap_or_default();
        let rows = stores
            .iter()
            .flat_map(|store| store.read(|reader| reader.rows(RowFilter::default(), usize::MAX)).unwrap_or_default());
        let similar: Vec<_> = rows
            .filter(|row| row.key.rest().to_lowercase().contains(&wanted))
            .take(3)
            .map(|row| row.key.to_string())
            .collect();
        let hint = if similar.is_empty() { String::new() } else { format!(" Did you mean {}?", similar.join(" or ")) };
        let place = self.stores.state_dir().display();
        ApiError::invalid(format!(
            "{}{hint} This gateway's chats are in {place}; /status in a chat shows its key.",
            AgentError::NoSession(key.clone())
        ))
    }

    /// Trouble with the chats that were used last. What several share is told of the first.
    pub(super) async fn chat_findings(&self) -> Vec<(SessionKey, Finding)> {
        let mut findings: Vec<(_, Finding)> = Vec::new();
        for store in self.stores_of(None).unwrap_or_default() {
            for row in store.read(|reader| reader.rows(RowFilter::default(), CHECKED_CHATS)).unwrap_or_default() {
                let (key, onlooker) = (row.key.clone(), Onlooker::new(self, store.clone(), row));
                // A store that cannot be read has a finding of its own.
                for trouble in onlooker.chat().troubles(&onlooker.model).await.unwrap_or_default() {
                    if !findings.iter().any(|(_, known)| known.title == trouble.title) {
                        findings.push((key.clone(), finding(trouble)));
                    }
                }
            }
        }
        findings
    }
}

fn quotes(block: Block) -> Vec<RecalledQuote> {
    let quotes = block.quotes.into_iter().map(|quote| RecalledQuote {
        text: block.text.get(quote.span).unwrap_or_default().into(),
        session_id: quote.session_id,
        message_id: quote.message_id,
        role: quote.role,
        timestamp: quote.timestamp,
    });
    quotes.collect()
}

pub async fn preview(gateway: Arc<Gateway>, params: ContextParams) -> Result<ContextPreview> {
    let (key, message) = (gateway.key(&params.session_key)?, params.message.filter(|text| !text.trim().is_empty()));
    let triggers = &gateway.settings.current().session.reset_triggers;
    let said = Said::by_person(message.clone().unwrap_or_default(), None, Rights::All, triggers)?;
    if !said.is_plain() {
        return Err(ApiError::invalid("That is a command, which the model is not sent. Preview a message instead."));
    }
    gateway.known_agent(Some(key.agent().as_str())).map_err(|_| gateway.wrong_key(&key))?;
    let row = match gateway.row(&key)? {
        Some(row) => row,
        None if message.is_some() || key == gateway.key("main")? => Row::unstarted(&key),
        None => return Err(gateway.wrong_key(&key)),
    };
    let onlooker = Onlooker::new(&gateway, gateway.stores.get_or_create(key.agent())?, row).with_plugins().await;
    let chat = creel_agent::Chat { toolboxes: gateway.toolboxes(&onlooker.plugins), ..onlooker.chat() };
    let preview = chat.preview(&onlooker.model, message.as_deref(), params.token_budget).await?;
    Ok(ContextPreview {
        session_key: key.to_string(),
        engine: chat.engine().info().id.into(),
        system_prompt: preview.system_prompt,
        messages: preview.messages,
        tools: preview.tools,
        estimated_tokens: preview.estimated_tokens,
        parts: preview.parts,
        context_tokens: onlooker.model.window.tokens,
        threshold: preview.threshold,
        compacts_first: preview.compacts_first,
        reset_due: preview.reset_due.map(str::to_owned),
        largest: preview.largest,
        pins: preview.pins,
        recalled: preview.recalled.map(quotes).unwrap_or_default(),
        findings: preview.troubles.into_iter().map(finding).collect(),
    })
}

fn usage_of(reply: &Event, settings: &Settings) -> UsageSum {
    let bill = Bill::of(reply);
    let ([input, output, cache_read, cache_write], cost) = (bill.counts, cost_of(&bill, settings));
    UsageSum { prompt: input + cache_read + cache_write, cache_read, cache_write, output, cost }
}

pub async fn timeline(gateway: Arc<Gateway>, params: SessionKeyParams) -> Result<Timeline> {
    let settings = gateway.settings.current();
    let read = move |reader: Reader, row: Row| {
        let mut nodes = reader.branch_up_to(row.transcript, u32::MAX, LOOKED_AT_EVENTS)?;
        let is_cut_short = nodes.len() == LOOKED_AT_EVENTS;
        drop_undone(&mut nodes, |node| *node);
        nodes.retain(|node| node.reported_tokens.is_some() || node.kind == EventKind::Compaction);
        let older = nodes.drain(..nodes.len().saturating_sub(TIMELINE_POINTS)).count();
        let mut timeline = Timeline { has_more: is_cut_short || older > 0, ..Timeline::default() };
        for (node, event) in nodes.iter().zip(reader.events(row.transcript, &nodes)?) {
            let usage = node.reported_tokens.map(|_| usage_of(&event, &settings));
            let tokens = match node.reported_tokens.map(u64::from).or(event.0["tokensAfter"].as_u64()) {
                Some(tokens) => tokens,
                None => reader.context_size_at(row.transcript, node.seq)?.tokens,
            };
            let total = &mut timeline.total;
            if let Some(usage) = usage {
                (total.prompt, total.output) = (total.prompt + usage.prompt, total.output + usage.output);
                (total.cache_read, total.cache_write) =
                    (total.cache_read + usage.cache_read, total.cache_write + usage.cache_write);
                total.cost = total.cost.into_iter().chain(usage.cost).reduce(|sum, cost| sum + cost);
            }
            let message_id = event.id_at(node.seq);
            timeline.points.push(TimelinePoint {
                message_id,
                timestamp: node.time,
                tokens,
                is_compaction: usage.is_none(),
                usage,
            });
        }
        Ok(timeline)
    };
    gateway.read_chat(&params.session_key, read).await
}

/// `turn` runs from a message of the user's up to the next.
fn recalled_for(reader: Reader, row: &Row, turn: &[Node]) -> Result<Option<RecalledTurn>, StoreError> {
    let hidden: Vec<_> = turn.iter().copied().filter(|node| node.kind == EventKind::Note && !node.shown).collect();
    let Some(block) = reader.events(row.transcript, &hidden)?.iter().find_map(Block::stored_in) else {
        return Ok(None);
    };
    let asked = reader.events(row.transcript, &turn[..1])?.remove(0);
    let reply = turn.iter().rfind(|node| node.kind == EventKind::Assistant && node.tokens > 0);
    Ok(Some(RecalledTurn {
        message_id: asked.id_at(turn[0].seq),
        headline: headline(&asked.text(), 120),
        reply_id: reader.id_at(row.transcript, reply.map(|reply| reply.seq))?,
        timestamp: turn[0].time,
        tokens: tokens::estimate(&block.text),
        quotes: quotes(block),
    }))
}

pub async fn recalled(gateway: Arc<Gateway>, params: RecalledParams) -> Result<RecalledTurns> {
    let read = move |reader: Reader, row: Row| {
        let wanted = params.message_id.map(|id| reader.node_of(row.transcript, &id)).transpose()?;
        let last = wanted.flatten().map_or(u32::MAX, |node| node.seq + LOOKED_AT_EVENTS as u32 / 2);
        let nodes = reader.branch_up_to(row.transcript, last, LOOKED_AT_EVENTS)?;
        let turns = nodes.chunk_by(|_, next| next.kind != EventKind::User || next.tokens == 0).rev();
        let turns =
            turns.filter(|turn| wanted.is_none_or(|wanted| wanted.is_some_and(|wanted| turn.contains(&wanted))));
        let found = turns.filter_map(|turn| recalled_for(reader, &row, turn).transpose());
        Ok(RecalledTurns { turns: found.take(RECALLED_TURNS).collect::<Result<_, _>>()? })
    };
    gateway.read_chat(&params.session_key, read).await
}

pub async fn pin(gateway: Arc<Gateway>, params: PinParams) -> Result<Pins> {
    let row = gateway.read_chat(&params.session_key, |_, row| Ok(row)).await?;
    let (store, key) = (gateway.stores.get_or_create(row.key.agent())?, row.key.clone());
    let room = pin_room(window_of(&RowViews::new(&gateway).view(row)).tokens);
    let refused = |why: String| Ok(Err(ApiError::invalid(why)));
    let changed = store.write(move |writer| {
        let Some(row) = writer.row(&key)? else { return refused(AgentError::NoSession(key).to_string()) };
        let mut pins = pinned(**writer, &row, &writer.entry(&key)?.unwrap_or_default())?;
        pins.retain(|said| said.id != params.message_id);
        if params.pinned {
            let found = writer.reach(&key, row.transcript, None)?.find(None, &params.message_id)?;
            let is_quotable = |event: &Event| event.tokens() > 0 && !event.kind().is_checkpoint() && !event.text().trim().is_empty();
            let Some(said) = found.filter(|said| is_quotable(&said.event)) else {
                return refused("Only a message with text, on this chat's current branch, can be pinned. `creel sessions history KEY --json` gives the ids.".into());
            };
            pins.insert(pins.partition_point(|other| other.at < said.at), said);
            let size: u64 = pins.iter().map(|said| tokens::estimate(&said.event.text())).sum();
            if size > room || pins.len() > MAX_PINS {
                let (count, size, room) = (pins.len(), grouped(size), grouped(room));
                return refused(format!("That would make {count} pins of {size} tokens, and this chat may have {MAX_PINS} of {room}. Unpin another, or say the essentials in a short message and pin that."));
            }
        }
        Ok(Ok((writer.update_entry(&row, |entry| set_pinned(entry, &pins))?, pins)))
    });
    let (row, pins) = changed.await??;
    gateway.row_changed("pin", &row);
    Ok(Pins { pins: pins.into_iter().map(|said| MessageBrief::of_event(&said.id, said.event)).collect() })
}
