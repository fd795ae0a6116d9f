//! Keeps mirroring the OpenClaw folder that the settings name.

use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_doctor::Doctor;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::time::{sleep, timeout};

use crate::gateway::Gateway;
use crate::protocol::{Following, GatewayEvent};

/// One turn is a burst of writes, and a commit shows only just after its last one.
const SETTLE: Duration = Duration::from_millis(150);
/// Network drives and folders that do not exist yet send no events.
const LOOK_ANYWAY: Duration = Duration::from_secs(15);

/// Runs until the gateway closes.
pub(crate) async fn follow(gateway: Arc<Gateway>) {
    let mut watcher = None;
    loop {
        let Some(from) = gateway.settings.current().creel.follow.clone() else {
            (*gateway.follow.lock(), watcher) = (None, None);
            gateway.follow_due.notified().await;
            continue;
        };
        // The new watch starts before the old one ends and before the copy, so no change is missed.
        let (watched, owner) = (from.clone(), gateway.clone());
        let fresh = gateway.blocking(move |_| Ok(watch(&watched, owner))).await;
        drop(std::mem::replace(&mut watcher, fresh.ok().flatten()));

        let began = Instant::now();
        mirror(&gateway, from).await;
        // A source that never rests gets at most half of a core.
        sleep(began.elapsed().min(LOOK_ANYWAY)).await;
        _ = timeout(LOOK_ANYWAY, gateway.follow_due.notified()).await;
        sleep(SETTLE).await;
    }
}

fn watch(from: &str, gateway: Arc<Gateway>) -> Option<RecommendedWatcher> {
    let on_change = move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            gateway.follow_due.notify_one();
        }
    };
    let mut watcher = notify::recommended_watcher(on_change).ok()?;
    for folder in creel_doctor::watched_folders(from) {
        _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
    }
    Some(watcher)
}

async fn mirror(gateway: &Arc<Gateway>, from: String) {
    let source = from.clone();
    let copied = gateway.run_job(move |doctor: &Doctor| doctor.copy(&source), false).await;
    let totals = copied.as_ref().map(|report| report.totals.clone()).unwrap_or_default();
    let has_news = totals.imported_transcript_events + totals.imported_entries + totals.updated_entries > 0;
    let (now, problem) = (gateway.clock.now(), copied.err().map(|error| error.message));

    let mut following = gateway.follow.lock();
    let is_other_news = following.as_ref().is_none_or(|known| (&known.from, &known.problem) != (&from, &problem));
    let checked_at = if problem.is_none() { Some(now) } else { following.as_ref().and_then(|known| known.checked_at) };
    *following = Some(Following { from, checked_at, problem });
    if has_news || is_other_news {
        gateway.emit(GatewayEvent::list_again("follow", now));
    }
}
