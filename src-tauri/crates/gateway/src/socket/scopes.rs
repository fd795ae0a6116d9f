//! What each method and event asks of a connection. Whatever is not listed here needs `operator.admin`.

use serde_json::Value;

use crate::commands::needs_admin;
use crate::error::{ApiError, Cause, ErrorCode, Result};
use crate::protocol::GatewayEvent;

pub(crate) const READ: &str = "operator.read";
pub(crate) const WRITE: &str = "operator.write";
pub(crate) const ADMIN: &str = "operator.admin";
const APPROVALS: &str = "operator.approvals";
const PAIRING: &str = "operator.pairing";
pub(super) const ALL: [&str; 5] = [ADMIN, READ, WRITE, APPROVALS, PAIRING];

const READS: &str = "health status overview agents.list models.list runners.list commands.list question.list plugin.approval.list agent.wait \
    chat.history chat.find sessions.list sessions.subscribe sessions.unsubscribe sessions.messages.subscribe sessions.messages.unsubscribe \
    sessions.describe sessions.resolve sessions.search sessions.preview sessions.usage sessions.earlier sessions.removed \
    sessions.branches.list sessions.compaction.list sessions.compaction.get storage.usage cron.list cron.status cron.preview \
    cron.runs settings.get settings.fields config.get context.preview context.timeline context.recalled compaction.list \
    embeddings.status";
const WRITES: &str = "chat.send chat.retry chat.abort chat.inject chat.inbound agent wake sessions.create sessions.patch \
    sessions.compact sessions.reset sessions.resume sessions.fork sessions.rewind sessions.branches.switch \
    sessions.compaction.branch sessions.compaction.restore context.pin compaction.preview compaction.apply compaction.edit \
    compaction.undo";

pub(super) fn allows(held: &[String], wanted: &str) -> bool {
    held.iter().any(|scope| scope == wanted || scope == ADMIN || (scope == WRITE && wanted == READ))
}

/// The scopes that both allow.
pub(crate) fn common(some: &[String], others: &[String]) -> Vec<String> {
    let is_named = |scope: &&str| some.iter().chain(others).any(|named| named == scope);
    ALL.into_iter()
        .filter(is_named)
        .filter(|scope| allows(some, scope) && allows(others, scope))
        .map(str::to_owned)
        .collect()
}

fn scope_of(method: &str, params: &Value) -> &'static str {
    let is_in = |names: &str| names.split_whitespace().any(|name| name == method);
    // Either would let commands run with nobody's approval.
    let elevates = params.get("elevatedLevel").is_some()
        || ["message", "text"].iter().any(|field| params[field].as_str().is_some_and(needs_admin));
    match method {
        _ if is_in(READS) => READ,
        // Parameters may also be given by position, where nothing has a name to look for.
        _ if is_in(WRITES) && !elevates && !params.is_array() => WRITE,
        _ if method.starts_with("exec.approval.") => APPROVALS,
        "device.pair.list" | "device.pair.reject" => PAIRING,
        _ => ADMIN,
    }
}

pub(super) fn check(held: &[String], method: &str, params: &Value) -> Result<()> {
    let wanted = scope_of(method, params);
    if allows(held, wanted) || !crate::table::NAMES.contains(&method) {
        return Ok(());
    }
    let mut refusal = ApiError {
        code: ErrorCode::Forbidden,
        ..ApiError::invalid(format!("missing scope: {wanted}")).because(Cause::MissingScope)
    };
    refusal.details.iter_mut().for_each(|details| details.missing_scope = Some(wanted.into()));
    Err(refusal)
}

/// The methods that are refused whatever their parameters.
pub(super) fn forbidden(held: &[String]) -> Vec<&'static str> {
    crate::table::NAMES.iter().copied().filter(|method| !allows(held, scope_of(method, &Value::Null))).collect()
}

pub(super) fn may_see(held: &[String], event: &GatewayEvent) -> bool {
    let wanted = match event {
        GatewayEvent::ApprovalRequested(_) | GatewayEvent::ApprovalResolved(_) => APPROVALS,
        GatewayEvent::PairingRequested(_) | GatewayEvent::PairingResolved(_) => PAIRING,
        _ => READ,
    };
    allows(held, wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_method_that_writes_is_open_to_a_reader() {
        assert_eq!(READS.split_whitespace().find(|name| crate::table::writes(name)), None);
    }
}
