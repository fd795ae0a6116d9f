//! What takes room on the disk.

use std::path::Path;
use std::sync::Arc;

use creel_doctor::ARCHIVE_DIR;
use creel_store::{RowFilter, Store};

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

/// Links are not followed.
fn bytes_under(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(folder) if folder.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| bytes_under(&entry.path())).sum()
        }
        file => file.map_or(0, |file| file.len()),
    }
}

pub async fn usage(gateway: Arc<Gateway>, params: UsageParams) -> Result<DiskUsage> {
    let read = move |gateway: &Gateway| {
        let of_store = |store: &Arc<Store>| agent_usage(gateway, store, params.limit.unwrap_or(12));
        let agents = gateway.stores_of(None)?.iter().map(of_store).collect::<Result<Vec<_>>>()?;
        let backup_bytes = bytes_under(&gateway.stores.state_dir().join("backups"));
        Ok(DiskUsage {
            total_bytes: backup_bytes + agents.iter().map(|agent| agent.total_bytes).sum::<u64>(),
            backup_bytes,
            agents,
            max_disk_bytes: gateway.settings.current().session.maintenance.budget().map(|(max, _)| max),
        })
    };
    gateway.blocking(read).await
}

fn agent_usage(gateway: &Gateway, store: &Store, limit: usize) -> Result<AgentUsage> {
    let (mut rows, sizes, weights) = store
        .read(|reader| Ok((reader.rows(RowFilter::default(), usize::MAX)?, reader.chat_sizes()?, reader.weights()?)))?;
    let size = |row: &creel_store::Row| sizes.get(&row.key).copied().unwrap_or(0);
    rows.sort_by_key(|row| std::cmp::Reverse(size(row)));
    let views = RowViews::new(gateway);
    let largest = rows.iter().take(limit).map(|row| ChatUsage {
        key: row.key.to_string(),
        title: views.title(&row.key, Some(&row.listing), &row.outline),
        bytes: size(row),
    });

    let (files, folder) = (store.sizes()?, store.archive_folder());
    let (stored, archived) = weights
        .values()
        .fold((0, 0), |(stored, archived), weight| (stored + weight.stored, archived + weight.archived));
    let chat_bytes = rows.iter().map(size).sum::<u64>().min(stored);
    let original_bytes = bytes_under(&folder.with_file_name(ARCHIVE_DIR));
    // Pages that are still only in the log are counted where they belong.
    let database =
        (files.db_bytes + files.wal_bytes + bytes_under(&store.path().with_extension("sqlite-shm"))).max(stored);
    let index_bytes = store.used_bytes()?.clamp(stored, database) - stored;
    let known = database + archived + original_bytes;
    let total_bytes = bytes_under(folder.parent().unwrap_or(&folder)).max(known);
    Ok(AgentUsage {
        agent_id: store.agent().to_string(),
        total_bytes,
        chat_bytes,
        index_bytes,
        slack_bytes: database - stored - index_bytes,
        archive_bytes: archived + stored - chat_bytes,
        original_bytes,
        other_bytes: total_bytes - known,
        chats: rows.len(),
        largest: largest.collect(),
    })
}
