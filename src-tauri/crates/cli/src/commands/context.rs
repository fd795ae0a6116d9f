//! The context inspector in a terminal.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use creel_session::text::grouped;
use creel_session::{Message, Part};

use super::{Result, absolute};
use crate::args::{Change, ContextAction, EmbeddingsAction};
use crate::output::{Output, counted, local_time, note, table};

pub async fn run(door: &Connection, action: ContextAction, output: Output) -> Result {
    let pinned = matches!(action, ContextAction::PinMessage { .. });
    match action {
        ContextAction::Context { key, message, budget, full } => {
            let params = ContextParams { session_key: key, message, token_budget: budget };
            output.result(&door.call::<methods::ContextPreview>(params).await?, |preview| describe(preview, full));
        }
        ContextAction::Timeline { key } => {
            output.result(&door.call::<methods::ContextTimeline>(SessionKeyParams { session_key: key }).await?, chart);
        }
        ContextAction::Recalled { key, message_id } => {
            let recalled =
                door.call::<methods::ContextRecalled>(RecalledParams { session_key: key, message_id }).await?;
            let turn = |turn: &RecalledTurn| {
                format!("{}  {}\n{}", local_time(turn.timestamp), turn.headline, quotes(&turn.quotes))
            };
            output
                .result(&recalled, |recalled| or_else(recalled.turns.iter().rev().map(turn), "Nothing was recalled."));
        }
        ContextAction::PinMessage { key, message_id } | ContextAction::UnpinMessage { key, message_id } => {
            let pins = door.call::<methods::ContextPin>(PinParams { session_key: key, message_id, pinned }).await?;
            output.result(&pins, |pins| or_else(section("Pinned", briefs(&pins.pins)), "No message is pinned."));
        }
        ContextAction::Compactions { key, change: Change { preview: true, .. }, keep_recent, instructions } => {
            let params = DraftParams { session_key: key, instructions, keep_recent: keep_recent.then_some(true) };
            output.result(&door.call::<methods::CompactionPreview>(params).await?, |drafted| match &drafted.draft {
                Some(draft) => {
                    let (before, after) = (grouped(draft.tokens_before), grouped(draft.tokens_after));
                    format!(
                        "It would go from {before} to about {after} tokens. Nothing has changed.\n{}\n{}",
                        cut(&draft.cut),
                        draft.summary
                    )
                }
                None => drafted.reason.clone().unwrap_or_default(),
            });
        }
        ContextAction::Compactions { key, change, .. } => {
            let listed = change_compaction(door, key, change).await?;
            output.result(&listed, |listed| {
                or_else(listed.compactions.iter().rev().map(compaction), "No compaction is in force.")
            });
        }
    }
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    let mut text = String::new();
    let read = if file.as_os_str() == "-" {
        std::io::stdin().read_to_string(&mut text).map(|_| text)
    } else {
        std::fs::read_to_string(file)
    };
    read.map_err(|error| ApiError::invalid(format!("{} cannot be read: {error}.", file.display())))
}

async fn change_compaction(door: &Connection, session_key: String, change: Change) -> Result<Compactions> {
    if let Some(file) = &change.apply {
        let draft = serde_json::from_str::<Drafted>(&read(file)?).ok().and_then(|drafted| drafted.draft);
        let CompactionDraft { basis, summary, without_model, .. } =
            draft.ok_or_else(|| ApiError::invalid("That is not a preview. Save one with --preview --json."))?;
        door.call::<methods::CompactionApply>(ApplyParams { session_key, basis, summary, without_model }).await
    } else if let Some(file) = &change.edit {
        door.call::<methods::CompactionEdit>(EditParams { session_key, id: None, summary: read(file)? }).await
    } else if change.undo {
        door.call::<methods::CompactionUndo>(UndoParams { session_key, id: None }).await
    } else {
        door.call::<methods::CompactionList>(SessionKeyParams { session_key }).await
    }
}

pub async fn embeddings(door: &Connection, action: Option<EmbeddingsAction>, output: Output) -> Result {
    let set = |enabled, model| door.call::<methods::EmbeddingsSet>(EmbeddingsParams { enabled, model });
    let embeddings = match action {
        None => door.call::<methods::EmbeddingsStatus>(Empty {}).await?,
        Some(EmbeddingsAction::Off) => set(false, None).await?,
        Some(EmbeddingsAction::On { model }) => {
            if !output.json {
                note("Getting the model ready. A download can take a few minutes…");
            }
            set(true, model.map(|model| if Path::new(&model).is_dir() { absolute(model) } else { model })).await?
        }
    };
    output.result(&embeddings, |embeddings| match (&embeddings.model, &embeddings.problem) {
        (None, _) => format!("Embeddings are off. `creel embeddings on` downloads {}.", embeddings.default_model),
        (Some(model), None) => format!("Embeddings are on, with {model}."),
        (Some(_), Some(problem)) => {
            format!("{problem} Until `creel embeddings on` succeeds, recall goes by words alone.")
        }
    });
    Ok(())
}

fn or_else(paragraphs: impl IntoIterator<Item = String>, nothing: &str) -> String {
    paragraphs.into_iter().reduce(|all, next| format!("{}\n\n{next}", all.trim_end())).unwrap_or(nothing.into())
}

fn section(heading: &str, lines: String) -> Option<String> {
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

fn briefs(messages: &[MessageBrief]) -> String {
    let row = |brief: &MessageBrief| {
        let who = brief.tool_name.clone().unwrap_or(brief.role.clone());
        [format!("{:>9}", grouped(brief.tokens)), brief.message_id.clone(), who, brief.headline.clone()]
    };
    table(&messages.iter().map(row).collect::<Vec<_>>())
}

fn quotes(quotes: &[RecalledQuote]) -> String {
    quotes
        .iter()
        .map(|quote| format!("  {}  {}\n", local_time(quote.timestamp), quote.text.replace('\n', " ")))
        .collect()
}

fn bar(tokens: u64, of: u64) -> String {
    "█".repeat((tokens * 30).div_ceil(of.max(1)) as usize)
}

fn describe(preview: &ContextPreview, full: bool) -> String {
    let ContextParts {
        system_prompt,
        tools,
        summary,
        ledger,
        pinned,
        recalled,
        user,
        assistant,
        tool_calls,
        tool_results,
    } = preview.parts;
    let parts = [
        ("System prompt", system_prompt),
        ("Tools", tools),
        ("Summary", summary),
        ("Ledger", ledger),
        ("Pinned", pinned),
        ("Recalled", recalled),
        ("User", user),
        ("Assistant", assistant),
        ("Tool calls", tool_calls),
        ("Tool results", tool_results),
    ];
    let row = |(name, tokens): (&str, u64)| {
        [name.into(), format!("{:>9}", grouped(tokens)), bar(tokens, preview.estimated_tokens)]
    };
    let sizes = [preview.estimated_tokens, preview.context_tokens, preview.threshold].map(grouped);
    let next = match &preview.reset_due {
        Some(reason) => format!(
            " Its {reason} reset is due: the next message starts a new session, unless it is typed in the window."
        ),
        None if preview.compacts_first => " The next turn compacts it first.".into(),
        None => String::new(),
    };
    let opening = format!(
        "About {} of {} tokens, on the {} engine. It is compacted at {}.{next}",
        sizes[0], sizes[1], preview.engine, sizes[2]
    );
    let findings = preview
        .findings
        .iter()
        .map(|finding| format!("{} {}\n", finding.title, finding.remedy.as_deref().unwrap_or_default()));
    let sections = [
        section(&opening, table(&parts.into_iter().filter(|part| part.1 > 0).map(row).collect::<Vec<_>>())),
        section("Largest messages", briefs(&preview.largest)),
        section("Pinned", briefs(&preview.pins)),
        section("Recalled for this message", quotes(&preview.recalled)),
        section("Trouble", findings.collect()),
        full.then(|| request(preview)),
    ];
    or_else(sections.into_iter().flatten(), "")
}

fn request(preview: &ContextPreview) -> String {
    let mut text = format!("── system\n{}\n", preview.system_prompt);
    for message in preview.messages.iter().cloned().map(Message) {
        _ = writeln!(text, "── {}", message.0["role"].as_str().unwrap_or_default());
        for part in message.parts() {
            _ = match part {
                Part::Text(words) | Part::Thinking(words) => writeln!(text, "{words}"),
                Part::ToolCall { name, arguments, .. } => writeln!(text, "→ {name} {arguments}"),
                Part::Image { mime_type, .. } => writeln!(text, "[{mime_type}]"),
            };
        }
    }
    text
}

fn usage(usage: &UsageSum) -> String {
    let cost = usage.cost.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    format!("{}% from the cache{cost}", usage.cache_read * 100 / usage.prompt.max(1))
}

fn chart(timeline: &Timeline) -> String {
    let Some(largest) = timeline.points.iter().map(|point| point.tokens).max() else {
        return "No provider has counted a reply in this chat yet.".into();
    };
    let row = |point: &TimelinePoint| {
        let detail = point.usage.as_ref().map_or("compaction".into(), usage);
        [local_time(point.timestamp), format!("{:>9}", grouped(point.tokens)), bar(point.tokens, largest), detail]
    };
    let (total, rows) = (&timeline.total, timeline.points.iter().map(row).collect::<Vec<_>>());
    format!(
        "{}\nIn these: {} tokens read and {} written, {}.",
        table(&rows),
        grouped(total.prompt),
        grouped(total.output),
        usage(total)
    )
}

fn cut(cut: &Cut) -> String {
    let kept = cut
        .first_kept
        .as_ref()
        .map_or("No message is kept.".into(), |kept| format!("Kept from {}: {}", kept.message_id, kept.headline));
    let left = format!(
        "Out of the context: {}, about {} tokens.",
        counted(cut.left_messages as usize, "message"),
        grouped(cut.left_tokens)
    );
    format!("{kept}\n{left}\n{}", briefs(&cut.largest_left))
}

fn compaction(view: &CompactionView) -> String {
    let (reason, force) = (view.reason.as_deref().unwrap_or("imported"), if view.in_force { ", in force" } else { "" });
    let summary = if view.in_force { &view.summary } else { "" };
    format!("{}  {} ({reason}{force})\n{}\n{summary}", local_time(view.timestamp), view.id, cut(&view.cut))
}
