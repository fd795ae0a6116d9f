use std::path::Path;

use creel_gateway::{ApiError, Connection, Listen};

use super::Result;
use crate::output::print_json;

pub async fn serve(state_dir: &Path, listen: Listen) -> Result {
    creel_gateway::log_to_stderr();
    let gateway = Connection::serve(state_dir, listen).await?;
    gateway.stay_until_stopped().await;
    gateway.close().await;
    Ok(())
}

pub async fn call(door: &Connection, method: &str, params: &str) -> Result {
    let params =
        serde_json::from_str(params).map_err(|error| ApiError::invalid(format!("--params is not JSON: {error}.")))?;
    print_json(&door.call_json(method, params).await?);
    door.settle().await;
    Ok(())
}
