use std::io::Write;

use creel_session::{Event, EventKind, Part, iso_time};
use creel_store::{Reader, Result, Row};

/// The displayed history. Tool traffic and reasoning are fenced, so they stay text.
pub(super) fn write(reader: Reader, row: &Row, title: &str, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "# {}\n", escaped(title))?;
    let mut nodes = reader.nodes(row.transcript)?.into_iter();
    reader.each_line(row.transcript, 0..row.outline.events, |line| {
        let Some(placed) = nodes.next().filter(|placed| placed.position.is_some_and(|at| at >= row.outline.last_reset))
        else {
            return Ok(());
        };
        let event = Event(serde_json::from_str(line)?);
        let heading = match placed.node.kind {
            EventKind::User => "User",
            EventKind::Assistant => "Assistant",
            EventKind::ToolResult => "Tool result",
            EventKind::Compaction => "Compaction",
            EventKind::Reset => "Reset",
            EventKind::BranchSummary => "Branch summary",
            _ => "Note",
        };
        let time = event.time().map(|time| format!(" · {}", iso_time(time))).unwrap_or_default();
        writeln!(out, "## {heading}{time}\n")?;
        for part in event.parts() {
            let text = match part {
                Part::Text(text) if matches!(placed.node.kind, EventKind::ToolResult | EventKind::Note) => fenced(text),
                Part::Text(text) => text.trim_end().into(),
                Part::Thinking(text) => format!("*Thinking*\n\n{}", fenced(text)),
                Part::ToolCall { name, arguments, .. } => {
                    format!("*Call to {}*\n\n{}", escaped(name), fenced(&format!("{arguments:#}")))
                }
                Part::Image { mime_type, .. } => format!("*An image ({})*", escaped(mime_type)),
            };
            writeln!(out, "{text}\n")?;
        }
        Ok(())
    })
}

/// The fence is longer than any run of backticks inside it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

fn escaped(text: &str) -> String {
    let escape = |c: char| ["\\`*_[]<>#".contains(c).then_some('\\'), Some(if c.is_control() { ' ' } else { c })];
    text.chars().flat_map(escape).flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_close_its_fence() {
        assert_eq!(super::fenced("a\n```\nb"), "````\na\n```\nb\n````");
    }
}
