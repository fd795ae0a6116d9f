use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{LogParams, LogTail};

const USUAL_BYTES: u64 = 250_000;
const MAX_BYTES: u64 = 1_000_000;

pub async fn tail(gateway: Arc<Gateway>, params: LogParams) -> Result<LogTail> {
    let path = crate::log::path_in(gateway.stores.state_dir());
    let read = move || -> std::io::Result<LogTail> {
        let size = path.metadata().map_or(0, |file| file.len());
        let reset = params.cursor.is_some_and(|cursor| cursor > size);
        let wanted = params.cursor.filter(|_| !reset).unwrap_or(0);
        let start = wanted.max(size.saturating_sub(params.max_bytes.unwrap_or(USUAL_BYTES).clamp(1, MAX_BYTES)));
        let mut bytes = Vec::new();
        if start < size {
            let mut file = std::fs::File::open(&path)?;
            file.seek(SeekFrom::Start(start))?;
            file.take(size - start).read_to_end(&mut bytes)?;
        }
        // A line that is still being written is left for the next call.
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
        let mut lines: Vec<_> =
            String::from_utf8_lossy(&bytes).lines().skip(usize::from(start > wanted)).map(str::to_owned).collect();
        let left_out = lines.drain(..lines.len().saturating_sub(params.limit.unwrap_or(500))).count();
        let truncated = left_out > 0 || start > wanted;
        Ok(LogTail {
            file: path.display().to_string(),
            cursor: start + bytes.len() as u64,
            size,
            lines,
            truncated,
            reset,
        })
    };
    gateway
        .blocking(move |_| read().map_err(|error| ApiError::unavailable(format!("The log cannot be read: {error}."))))
        .await
}
