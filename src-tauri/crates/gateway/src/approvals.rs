//! Shell commands that wait for the owner's yes.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::gateway::Gateway;
use crate::protocol::{Approval, ApprovalRequest, Decision, GatewayEvent, ResolveParams};

/// With nobody there, the answer is no.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(crate) struct Approvals(Mutex<Vec<(Approval, oneshot::Sender<Decision>)>>);

impl Approvals {
    pub fn pending(&self) -> Vec<Approval> {
        self.0.lock().iter().map(|(approval, _)| approval.clone()).collect()
    }

    /// Returns whether it was still waiting.
    pub fn resolve(&self, id: &str, decision: Decision) -> bool {
        let answer = self.0.lock().extract_if(.., |(approval, _)| approval.id == id).next();
        answer.is_some_and(|(_, answer)| answer.send(decision).is_ok())
    }
}

/// Tells clients that the question is over, however it ends.
struct Question<'a>(&'a Gateway, ResolveParams);

impl Drop for Question<'_> {
    fn drop(&mut self) {
        self.0.approvals.resolve(&self.1.id, Decision::Deny);
        self.0.emit(GatewayEvent::ApprovalResolved(self.1.clone()));
    }
}

impl Gateway {
    pub(crate) async fn ask_owner(&self, request: ApprovalRequest) -> bool {
        let (id, now) = (creel_session::new_id(), self.clock.now());
        let approval =
            Approval { id: id.clone(), request, created_at_ms: now, expires_at_ms: now + PATIENCE.as_millis() as i64 };
        let (mut question, (answer, answered)) =
            (Question(self, ResolveParams { id, decision: Decision::Deny }), oneshot::channel());
        self.approvals.0.lock().push((approval.clone(), answer));
        self.emit(GatewayEvent::ApprovalRequested(approval));
        if let Ok(Ok(decision)) = tokio::time::timeout(PATIENCE, answered).await {
            question.1.decision = decision;
        }
        question.1.decision == Decision::AllowOnce
    }
}
