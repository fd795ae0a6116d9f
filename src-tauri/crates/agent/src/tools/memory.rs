//! Lasting notes: `memory/YYYY-MM-DD.md`, which only ever grows, and `MEMORY.md`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use creel_session::text::headline;
use creel_store::fold;
use serde_json::{Value, json};

use super::{ToolResult, Workspace};

pub(super) const FOLDER: &str = "memory";
const RESULTS: usize = 12;

pub(super) fn append(workspace: &Workspace, today: &str, note: &str, saved: &mut Option<Value>) -> ToolResult {
    append_to(&workspace.open_notes()?, &Path::new(FOLDER).join(format!("{today}.md")), note, saved)
}

/// `saved` gets the `file` and the `text` that was added.
pub(super) fn append_to(dir: &Dir, path: &Path, note: &str, saved: &mut Option<Value>) -> ToolResult {
    let mut append = || -> io::Result<()> {
        dir.create_dir_all(FOLDER)?;
        // A model that means to add often writes the whole file again.
        let earlier = dir.read_to_string(path).unwrap_or_default();
        let new = note
            .trim()
            .strip_prefix(earlier.trim())
            .filter(|rest| rest.is_empty() || rest.starts_with(['\r', '\n']))
            .unwrap_or(note)
            .trim();
        let gap = if earlier.is_empty() || earlier.ends_with('\n') { "" } else { "\n" };
        let mut file = dir.open_with(path, OpenOptions::new().create(true).append(true))?;
        if new.is_empty() {
            Ok(())
        } else {
            *saved = Some(json!({"file": path.file_name().and_then(|name| name.to_str()), "text": new}));
            file.write_all(format!("{gap}{new}\n").as_bytes()).and_then(|()| file.sync_all())
        }
    };
    append()
        .map(|()| format!("Added to {}.", path.display()))
        .map_err(|error| format!("The note was not saved: {error}."))
}

impl Workspace {
    /// Takes out notes that `append_to` saved. With `everything`, the chat's own folder of notes goes too.
    pub fn forget_notes(&self, notes: &[Value], everything: bool) -> io::Result<()> {
        for note in notes {
            let Some((name, text)) = note["file"].as_str().zip(note["text"].as_str()) else { continue };
            // The workspace may have been another when the note was saved.
            let (name, then) = (
                Path::new(name).file_name().unwrap_or_default(),
                note["workspace"].as_str().map_or(self.root(), Path::new),
            );
            for path in [&*self.apart, then, self.root()].map(|folder| folder.join(FOLDER).join(name)) {
                // An editor may have changed the line endings since.
                let content = format!("\n{}\n", std::fs::read_to_string(&path).unwrap_or_default());
                let spellings = [format!("\n{text}\n"), format!("\n{}\r\n", text.replace('\n', "\r\n"))];
                if let Some((before, after)) = spellings.iter().find_map(|lines| content.rsplit_once(lines.as_str())) {
                    let rest = format!("{before}\n{}", after.strip_suffix('\n').unwrap_or(after));
                    creel_config::private::write(&path, &rest.as_bytes()[1..])?;
                    break;
                }
            }
        }
        if everything && self.apart.exists() { std::fs::remove_dir_all(&self.apart) } else { Ok(()) }
    }
}

/// The lines with the most of the query's words, the newest first.
pub(super) fn search(workspace: &Workspace, query: &str) -> ToolResult {
    let (dir, query) = (workspace.open_notes()?, fold(query));
    let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).collect();
    let daily =
        dir.read_dir(FOLDER).into_iter().flatten().flatten().map(|entry| Path::new(FOLDER).join(entry.file_name()));
    let mut files: Vec<PathBuf> = daily.filter(|path| path.extension().is_some_and(|kind| kind == "md")).collect();
    files.sort();
    let mut found = Vec::new();
    for path in files.into_iter().chain(["MEMORY.md".into()]).filter(|path| dir.is_file(path)) {
        for line in String::from_utf8_lossy(&dir.read(&path).unwrap_or_default()).lines() {
            let folded = fold(line);
            let score: usize = words.iter().filter(|word| folded.contains(**word)).map(|word| word.len()).sum();
            found.extend((score > 0).then(|| (score, format!("{}: {}", path.display(), headline(line, 400)))));
        }
    }
    found.sort_by_key(|(score, _)| *score);
    let best: Vec<_> = found.into_iter().rev().take(RESULTS).map(|(_, line)| line).collect();
    Ok(if best.is_empty() { "No note has any of those words.".into() } else { best.join("\n") })
}
