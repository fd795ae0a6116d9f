//! What Codex asks in the middle of a turn.

use std::path::Path;

use creel_models::Turn;
use serde_json::{Value, json};

/// `changes` are those of the file change that is asked about. Without a turn that has a shell, all is refused.
pub(super) async fn answer(
    method: &str,
    params: &Value,
    changes: &Value,
    turn: Option<&Turn<'_>>,
) -> Result<Value, String> {
    let approves = async |action: Option<String>| match turn.filter(|turn| turn.has_shell).zip(action) {
        Some((turn, action)) => turn.host.approve(&action, params["cwd"].as_str().map_or(turn.folder, Path::new)).await,
        None => false,
    };
    let verdict = |is_approved| if is_approved { "accept" } else { "decline" };
    Ok(match method {
        "item/commandExecution/requestApproval" => json!({"decision": verdict(approves(command(params)).await)}),
        "item/fileChange/requestApproval" => json!({"decision": verdict(approves(patch(changes)).await)}),
        "item/permissions/requestApproval" => {
            let is_approved = approves(Some(format!("Allow for this turn: {}", params["permissions"]))).await;
            json!({"permissions": if is_approved { params["permissions"].clone() } else { json!({}) }, "scope": "turn"})
        }
        "mcpServer/elicitation/request" => {
            // Creel can give a yes or a no, and cannot fill in a form.
            let is_plain = params["requestedSchema"]["properties"].as_object().is_some_and(|fields| fields.is_empty());
            let question = params["message"].as_str().filter(|_| is_plain).map(str::to_owned);
            json!({"action": verdict(approves(question).await), "content": {}})
        }
        "item/tool/requestUserInput" => json!({"answers": {}}),
        _ => return Err(format!("Creel does not answer {method}.")),
    })
}

fn command(params: &Value) -> Option<String> {
    let host = params["networkApprovalContext"]["host"].as_str().map(|host| format!("# Connects to {host}"));
    let wider = Some(&params["additionalPermissions"]).filter(|wider| !wider.is_null());
    let lines = [params["command"].as_str().map(str::to_owned), host, wider.map(|wider| format!("# With {wider}"))];
    Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

fn patch(changes: &Value) -> Option<String> {
    let describe = |change: &Value| {
        let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
        let moved = change["kind"]["move_path"].as_str().map(|to| format!(", and move it to {to}")).unwrap_or_default();
        format!("# {} {}{moved}\n{}", text(&change["kind"]["type"]), text(&change["path"]), text(&change["diff"]))
    };
    Some(format!("apply_patch\n{}", changes.as_array()?.iter().map(describe).collect::<Vec<_>>().join("\n")))
}
