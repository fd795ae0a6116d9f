use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use creel_config::{Settings, WorkspaceAccess, private, read_text};
use creel_models::ToolSpec;
use creel_session::{Kind, SessionKey, id_hash};
use serde_json::{Value, json};

use super::ToolResult;

/// Who a run answers, as far as that decides what it may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sender {
    /// The owner, in whichever chat. The key says whether it is theirs alone.
    #[default]
    Operator,
    /// The owner, through a channel, in a chat that nobody else writes in.
    OwnerAlone,
    Other,
}

/// The folders of one chat, and what it may do there.
#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
    /// Holds the `memory` folder when others write in the chat. It is outside the workspace, so that
    /// their notes reach no other chat.
    pub(super) apart: PathBuf,
    access: WorkspaceAccess,
    is_owners: bool,
    has_shell: bool,
    can_spawn: bool,
}

impl Workspace {
    pub fn of(key: &SessionKey, settings: &Settings, state_dir: &Path) -> Self {
        let (agents, agent) = (&settings.agents, key.agent().as_str());
        let is_default = agents.default_id().eq_ignore_ascii_case(agent);
        let own = agents.get(agent).and_then(|agent| agent.workspace.as_deref());
        let root = match own
            .or(agents.defaults.workspace.as_deref().filter(|_| is_default))
            .filter(|path| !path.trim().is_empty())
        {
            Some(path) => state_dir.join(creel_config::expand(path)),
            None => state_dir.join(if is_default { "workspace".into() } else { format!("workspace-{agent}") }),
        };
        Self {
            root,
            apart: state_dir.join("agents").join(agent).join("notes").join(format!("{:016x}", id_hash(key.as_str()))),
            access: agents.workspace_access(agent),
            is_owners: key.is_owners(),
            has_shell: true,
            can_spawn: key.kind() != Kind::Subagent,
        }
    }

    /// `elevated_level` is the chat's own setting.
    pub fn for_run(self, sender: Sender, elevated_level: Option<&str>) -> Self {
        let is_owners = sender == Sender::OwnerAlone || (sender == Sender::Operator && self.is_owners);
        Self { is_owners, has_shell: elevated_level != Some("off"), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The chat is the owner's alone.
    pub fn is_owners(&self) -> bool {
        self.is_owners
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.access == WorkspaceAccess::Rw
    }

    pub(crate) fn allows_shell(&self) -> bool {
        self.is_writable() && self.is_owners && self.has_shell
    }

    pub(crate) fn instructions(&self) -> String {
        read_text(&self.root.join("AGENTS.md")).unwrap_or_default()
    }

    pub(crate) fn checklist(&self) -> Option<String> {
        read_text(&self.root.join("HEARTBEAT.md")).ok()
    }

    /// No path opened through it can lead outside, whether by `..` or by a link.
    pub(super) fn open(&self) -> ToolResult<Dir> {
        open(&self.root)
    }

    pub(super) fn open_notes(&self) -> ToolResult<Dir> {
        open(if self.is_owners { &self.root } else { &self.apart })
    }

    pub(crate) fn tools(&self, with_history: bool) -> Vec<ToolSpec> {
        let tool = |name: &str, description: &str, required: &[&str], numbers: &[&str]| {
            let typed = |kind: &'static str| move |name: &&str| (name.to_string(), json!({"type": kind}));
            let properties: Value =
                required.iter().map(typed("string")).chain(numbers.iter().map(typed("integer"))).collect();
            ToolSpec {
                name: name.into(),
                description: description.into(),
                parameters: json!({"type": "object", "properties": properties, "required": required}),
            }
        };
        let (reads, writes) = (self.access != WorkspaceAccess::None, self.is_writable());
        let all = [
            (
                reads && self.is_owners,
                tool(
                    "read",
                    "Read a workspace file or list a folder. offset and limit count lines.",
                    &["path"],
                    &["offset", "limit"],
                ),
            ),
            (writes && self.is_owners, tool("write", "Create or replace a workspace file.", &["path", "content"], &[])),
            (
                writes && self.is_owners,
                tool(
                    "edit",
                    "Replace the one occurrence of oldText in a workspace file.",
                    &["path", "oldText", "newText"],
                    &[],
                ),
            ),
            (
                self.allows_shell(),
                tool(
                    "exec",
                    "Run a shell command in the workspace, if the user approves. timeout is in seconds.",
                    &["command"],
                    &["timeout"],
                ),
            ),
            (writes, tool("memory_append", "Save a lasting note.", &["text"], &[])),
            (reads, tool("memory_search", "Search saved notes.", &["query"], &[])),
            (
                reads && with_history,
                tool("history_search", "Search this chat's earlier messages that you no longer see.", &["query"], &[]),
            ),
            (
                reads && with_history,
                tool(
                    "history_fetch",
                    "Read an earlier message by its id. offset counts characters.",
                    &["id"],
                    &["offset"],
                ),
            ),
            (reads && self.is_owners && self.can_spawn, spawn_tool()),
        ];
        all.into_iter().filter_map(|(is_offered, tool)| is_offered.then_some(tool)).collect()
    }
}

fn spawn_tool() -> ToolSpec {
    let text = || json!({"type": "string"});
    let context = json!({"type": "string", "enum": ["isolated", "fork"]});
    let properties = json!({"task": text(), "label": text(), "context": context, "model": text(), "lightContext": {"type": "boolean"}});
    ToolSpec {
        name: "sessions_spawn".into(),
        description:
            "Give a task to a background subagent, whose answer comes later. With context fork it sees this chat."
                .into(),
        parameters: json!({"type": "object", "properties": properties, "required": ["task"]}),
    }
}

fn open(folder: &Path) -> ToolResult<Dir> {
    let opened = private::create_dir(folder).and_then(|()| Dir::open_ambient_dir(folder, ambient_authority()));
    opened.map_err(|error| format!("The workspace cannot be opened: {error}."))
}
