//! What carries out a request, and what a context engine may expect of it.

use creel_config::Runtime;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Runner {
    pub id: &'static str,
    pub label: &'static str,
    /// Under the names that an engine's `hostRequirements` use.
    pub capabilities: &'static [&'static str],
}

const CAPABILITIES: &[&str] = &[
    "bootstrap",
    "after-turn",
    "maintain",
    "assemble-before-prompt",
    "compact",
    "runtime-llm-complete",
    "thread-bootstrap-projection",
];

impl Runner {
    pub const CLI: Self = Self { id: "cli", label: "CLI back end", capabilities: CAPABILITIES.split_at(3).0 };
    pub const EMBEDDED: Self =
        Self { id: "embedded", label: "Embedded runner", capabilities: CAPABILITIES.split_at(6).0 };
    pub const CODEX: Self = Self { id: "codex", label: "Codex", capabilities: CAPABILITIES };

    pub fn of(runtime: &Runtime) -> Self {
        match runtime {
            Runtime::Embedded => Self::EMBEDDED,
            Runtime::Codex => Self::CODEX,
            Runtime::Cli(_) => Self::CLI,
        }
    }

    pub fn offers(self, capability: &str) -> bool {
        self.capabilities.contains(&capability)
    }
}

/// How an engine wants its context put into a runner's own thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Projection {
    pub engine: String,
    /// Once, when the thread starts. Otherwise with each turn.
    pub thread_bootstrap: bool,
    pub epoch: Option<String>,
    pub fingerprint: Option<String>,
}
