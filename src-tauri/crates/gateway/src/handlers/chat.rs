//! Starting and stopping the owner's runs.

use std::sync::Arc;

use creel_agent::{Arrival, Compaction, Renewal};
use creel_session::new_id;

use crate::commands::{COMMANDS, Rights, nothing_to_compact};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::runs::{Manner, Revision, Running};
use crate::submit::{Said, Submission};

pub async fn send(gateway: Arc<Gateway>, params: SendParams) -> Result<RunStarted> {
    let (key, settings) = (gateway.key(&params.session_key)?, gateway.settings.current());
    let run_id = params.idempotency_key.filter(|id| !id.is_empty()).unwrap_or_else(new_id);
    let said = Said::by_person(params.message, params.attachments, Rights::All, &settings.session.reset_triggers)?
        .or_plugin_command(&gateway, Rights::All)
        .await;
    gateway.check_message(&key, &said, true)?;
    let renewal = params
        .session_id
        .map_or_else(|| Renewal::ByPolicy(settings.session.reset_policy(&key, None)), Renewal::OnScreen);
    let arrival = Arrival { renewal, is_from_person: true, fields: Vec::new() };
    let manner = Manner {
        thinking: super::cron::check_choices(&gateway, None, params.thinking.as_deref())?,
        ..Manner::default()
    };
    let running = gateway
        .lanes
        .in_flight(&key)
        .filter(|run| params.queue_mode.as_deref() == Some("interrupt") && run.run_id != run_id);
    running.iter().for_each(|run| _ = gateway.lanes.abort(&key, Some(&run.run_id)));
    let (status, _) =
        gateway.submit(&key, &run_id, Submission { said, arrival, manner, lineage: None })?.stored().await?;
    Ok(RunStarted { run_id, status })
}

pub async fn retry(gateway: Arc<Gateway>, params: SessionKeyParams) -> Result<RunStarted> {
    let key = gateway.key(&params.session_key)?;
    let ticket = gateway.lanes.join_anew(&key)?;
    if ticket.must_wait() {
        return Err(ApiError::invalid("A reply is already on its way in this chat. Wait for it, or press Stop."));
    }
    let row = gateway.existing_row(&key)?;
    gateway.model_config(key.agent(), &row.listing)?;
    let store = gateway.stores.get_or_create(key.agent())?;
    if !store.read(|reader| reader.is_unanswered(row.transcript))? {
        return Err(ApiError::invalid("The last message has its reply, so there is nothing to retry. Send a new one."));
    }
    let run_id = ticket.run.id.clone();
    gateway.run_started(&ticket, "retry", &row);
    gateway.tasks.spawn(Running::new(gateway.clone(), store, ticket, row, Manner::default()).answer());
    Ok(RunStarted { run_id, status: RunStatus::Started })
}

pub async fn abort(gateway: Arc<Gateway>, params: AbortParams) -> Result<Aborted> {
    let run_ids = gateway.lanes.abort(&gateway.key(&params.session_key)?, params.run_id.as_deref());
    Ok(Aborted { ok: true, aborted: !run_ids.is_empty(), run_ids })
}

impl Gateway {
    pub(super) fn keeps_recent(&self, asked: Option<bool>) -> bool {
        asked.unwrap_or(self.settings.current().agents.defaults.compaction.keep_recent_tokens.is_some())
    }

    /// Waits for the chat's earlier runs. A client that goes away meanwhile does not stop it.
    pub(super) async fn in_lane<T: Send + 'static>(
        self: &Arc<Self>,
        key: &str,
        reason: &'static str,
        work: impl Revision<T>,
    ) -> Result<T> {
        let (mut ticket, gateway) = (self.lanes.join_anew(&self.key(key)?)?, self.clone());
        let revise = async move {
            ticket.turn(gateway.patience().stale).await;
            let row = gateway.existing_row(&ticket.key)?;
            let store = gateway.stores.get_or_create(ticket.key.agent())?;
            Running::new(gateway, store, ticket, row, Manner::default()).revise(reason, work).await
        };
        self.tasks.spawn(revise).await?
    }
}

pub async fn compact(gateway: Arc<Gateway>, params: CompactParams) -> Result<Compacted> {
    let (key, keep_recent) = (gateway.key(&params.key)?, gateway.keeps_recent(params.keep_recent));
    let keeps_some = keep_recent || params.max_lines.is_some();
    let result = gateway.in_lane(&params.key, "compact", move |chat, window| {
        Box::pin(
            async move { chat.compact(keep_recent, params.max_lines, params.instructions.as_deref(), window).await },
        )
    });
    let (result, reason) = match result.await? {
        Compaction::Done(result) => (Some(result), None),
        Compaction::Skipped(reason) => (None, reason.or(Some(nothing_to_compact(keeps_some).into()))),
    };
    Ok(Compacted { ok: true, key: key.to_string(), compacted: result.is_some(), reason, result })
}

pub async fn commands(gateway: Arc<Gateway>, _: Empty) -> Result<CommandList> {
    let own = COMMANDS.map(|command| command.map(str::to_owned));
    let mut commands: Vec<_> =
        own.map(|[name, arguments, description]| CommandInfo { name, arguments, description }).into();
    for (plugin, command) in gateway.plugins.commands().await {
        if commands.iter().all(|known| !known.name.eq_ignore_ascii_case(&command.name)) {
            let arguments = if command.accepts_args == Some(true) { "[arguments]" } else { "" }.into();
            let description = command.description.unwrap_or(format!("From the plugin {plugin}"));
            commands.push(CommandInfo { name: command.name, arguments, description });
        }
    }
    Ok(CommandList { commands })
}

pub async fn approvals(gateway: Arc<Gateway>, _: Empty) -> Result<Vec<Approval>> {
    Ok(gateway.approvals.pending())
}

pub async fn resolve(gateway: Arc<Gateway>, params: ResolveParams) -> Result<Done> {
    let was_waiting = gateway.approvals.resolve(&params.id, params.decision);
    was_waiting
        .then_some(Done { ok: true })
        .ok_or_else(|| ApiError::invalid("That command no longer waits: it was answered, stopped or timed out."))
}
