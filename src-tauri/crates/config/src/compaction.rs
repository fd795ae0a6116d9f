//! The settings under `agents.defaults.compaction` and `agents.defaults.contextPruning`.

use serde::{Deserialize, Serialize};

use crate::duration::Retention;
use crate::size::Size;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CompactionMode {
    #[default]
    Default,
    Safeguard,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum IdentifierPolicy {
    #[default]
    Strict,
    Off,
    Custom,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Compaction {
    pub enabled: bool,
    pub mode: CompactionMode,
    /// A plugin's summariser.
    pub provider: Option<String>,
    pub reserve_tokens: u64,
    pub reserve_tokens_floor: u64,
    /// Whether the user set it also decides what a manual compaction keeps.
    pub keep_recent_tokens: Option<u64>,
    /// Of silence, not in all.
    pub timeout_seconds: u64,
    pub custom_instructions: Option<String>,
    pub recent_turns_preserve: usize,
    pub identifier_policy: IdentifierPolicy,
    pub identifier_instructions: Option<String>,
    pub quality_guard: QualityGuard,
    pub mid_turn_precheck: Switch,
    pub post_compaction_sections: Vec<String>,
    pub max_active_transcript_bytes: Size,
    pub truncate_after_compaction: bool,
    pub memory_flush: MemoryFlush,
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            enabled: true,
            mode: CompactionMode::Default,
            provider: None,
            reserve_tokens: 16_384,
            reserve_tokens_floor: 20_000,
            keep_recent_tokens: None,
            timeout_seconds: 180,
            custom_instructions: None,
            recent_turns_preserve: 3,
            identifier_policy: IdentifierPolicy::Strict,
            identifier_instructions: None,
            quality_guard: QualityGuard::default(),
            mid_turn_precheck: Switch::default(),
            post_compaction_sections: Vec::new(),
            max_active_transcript_bytes: Size(0),
            truncate_after_compaction: false,
            memory_flush: MemoryFlush::default(),
        }
    }
}

impl Compaction {
    pub fn provider(&self) -> Option<&str> {
        self.provider.as_deref().map(str::trim).filter(|id| !id.is_empty())
    }

    pub fn keep_recent(&self) -> u64 {
        self.keep_recent_tokens.unwrap_or(20_000)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switch {
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct QualityGuard {
    pub enabled: bool,
    pub max_retries: u32,
}

impl Default for QualityGuard {
    fn default() -> Self {
        Self { enabled: true, max_retries: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryFlush {
    pub enabled: bool,
    pub soft_threshold_tokens: u64,
    pub force_flush_transcript_bytes: Size,
    pub model: Option<String>,
    pub prompt: Option<String>,
    pub system_prompt: Option<String>,
}

impl Default for MemoryFlush {
    fn default() -> Self {
        let (model, prompt, system_prompt) = Default::default();
        Self {
            enabled: true,
            soft_threshold_tokens: 4000,
            force_flush_transcript_bytes: Size(2 << 20),
            model,
            prompt,
            system_prompt,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PruningMode {
    #[default]
    Off,
    CacheTtl,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pruning {
    pub mode: PruningMode,
    pub ttl: Retention,
    pub keep_last_assistants: usize,
    pub soft_trim_ratio: f64,
    pub hard_clear_ratio: f64,
    pub min_prunable_tool_chars: usize,
    pub soft_trim: SoftTrim,
    pub hard_clear: HardClear,
    pub tools: ToolFilter,
}

impl Default for Pruning {
    fn default() -> Self {
        Self {
            mode: PruningMode::Off,
            ttl: Retention::Millis(300_000),
            keep_last_assistants: 3,
            soft_trim_ratio: 0.3,
            hard_clear_ratio: 0.5,
            min_prunable_tool_chars: 50_000,
            soft_trim: SoftTrim::default(),
            hard_clear: HardClear::default(),
            tools: ToolFilter::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SoftTrim {
    pub max_chars: usize,
    pub head_chars: usize,
    pub tail_chars: usize,
}

impl Default for SoftTrim {
    fn default() -> Self {
        Self { max_chars: 4000, head_chars: 1500, tail_chars: 1500 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HardClear {
    pub enabled: bool,
    pub placeholder: String,
}

impl Default for HardClear {
    fn default() -> Self {
        Self { enabled: true, placeholder: "[This old tool result was cleared.]".into() }
    }
}

/// Names in which `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolFilter {
    #[serde(alias = "include")]
    allow: Vec<String>,
    #[serde(alias = "exclude")]
    deny: Vec<String>,
}

impl ToolFilter {
    pub fn admits(&self, name: &str) -> bool {
        fn matches(pattern: &str, name: &str) -> bool {
            let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
            name.strip_prefix(start)
                .is_some_and(|name| (0..=name.len()).any(|at| name.get(at..).is_some_and(|end| matches(rest, end))))
        }
        let is_in =
            |patterns: &[String]| patterns.iter().any(|pattern| matches(&pattern.to_lowercase(), &name.to_lowercase()));
        (self.allow.is_empty() || is_in(&self.allow)) && !is_in(&self.deny)
    }
}
