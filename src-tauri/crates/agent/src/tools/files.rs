use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use serde_json::Value;

use super::{ToolResult, Workspace, memory, text};

/// One call returns no more than this. The rest is reached by `offset`.
const PAGE_BYTES: usize = 1 << 20;
const MAX_EDITED_BYTES: u64 = 16 << 20;

struct Place {
    dir: Dir,
    path: PathBuf,
}

impl Place {
    fn of(workspace: &Workspace, arguments: &Value) -> ToolResult<Self> {
        let named = Path::new(text(arguments, &["path", "file_path"])?);
        let within = named.strip_prefix(workspace.root()).unwrap_or(named);
        let path = within.components().filter(|step| *step != Component::CurDir).collect::<PathBuf>();
        Ok(Self { dir: workspace.open()?, path: if path.as_os_str().is_empty() { ".".into() } else { path } })
    }

    fn failed(&self, error: io::Error) -> String {
        // The sandbox's own refusal carries no code of the system's.
        let is_outside = error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none();
        let cause = if is_outside { "it is outside the workspace".into() } else { error.to_string() };
        format!("{}: {cause}.", self.path.display())
    }

    /// Opening a pipe or a device could wait for ever.
    fn open(&self) -> io::Result<cap_std::fs::File> {
        if self.dir.metadata(&self.path)?.is_file() {
            self.dir.open(&self.path)
        } else {
            Err(io::Error::other("it is not a file"))
        }
    }

    /// Whole or not at all, and through a link rather than over it.
    fn replace(&self, content: &str) -> io::Result<()> {
        self.path
            .parent()
            .filter(|parent| *parent != Path::new(""))
            .map(|parent| self.dir.create_dir_all(parent))
            .transpose()?;
        let target = match self.dir.canonicalize(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.path.clone(),
            found => found?,
        };
        let scratch = target.with_file_name(format!(".creel-{}", creel_session::new_id()));
        let write = || {
            let mut file = self.dir.create(&scratch)?;
            self.dir.metadata(&target).ok().map(|old| file.set_permissions(old.permissions())).transpose()?;
            file.write_all(content.as_bytes()).and_then(|()| file.sync_all())?;
            self.dir.rename(&scratch, &self.dir, &target)
        };
        write().inspect_err(|_| _ = self.dir.remove_file(&scratch))
    }

    fn is_daily_note(&self) -> bool {
        let real = self.dir.canonicalize(&self.path).unwrap_or_default();
        let is_dated = real
            .file_stem()
            .and_then(|stem| stem.to_str())
            .is_some_and(|stem| stem.len() == 10 && stem.split('-').all(|part| part.parse::<u16>().is_ok()));
        is_dated && real.parent() == Some(Path::new(memory::FOLDER))
    }
}

pub(super) fn read(workspace: &Workspace, arguments: &Value) -> ToolResult {
    let place = Place::of(workspace, arguments)?;
    let first = arguments["offset"].as_u64().unwrap_or(1).max(1);
    let read = || {
        if place.dir.metadata(&place.path)?.is_dir() {
            let name = |entry: cap_std::fs::DirEntry| {
                entry.file_name().to_string_lossy().into_owned()
                    + if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" }
            };
            let mut names: Vec<_> = place.dir.read_dir(&place.path)?.flatten().map(name).take(10_000).collect();
            names.sort();
            return Ok(names.join("\n"));
        }
        let (mut lines, mut page) = (BufReader::new(place.open()?), Vec::new());
        (1..first).try_for_each(|_| lines.skip_until(b'\n').map(|read| (read > 0).then_some(())).ok().flatten());
        let mut next = first;
        while next - first < arguments["limit"].as_u64().filter(|&limit| limit > 0).unwrap_or(u64::MAX)
            && lines.by_ref().take((PAGE_BYTES - page.len()) as u64).read_until(b'\n', &mut page)? > 0
        {
            next += 1;
        }
        if page.contains(&0) {
            return Err(io::Error::other("it is not a text file"));
        }
        let more = if lines.fill_buf()?.is_empty() {
            String::new()
        } else if !page.ends_with(b"\n") {
            format!("\n[Line {} is cut off here; the next line's offset is {next}.]", next - 1)
        } else {
            format!("\n[The file goes on; the next offset is {next}.]")
        };
        Ok(String::from_utf8_lossy(&page).trim_start_matches('\u{feff}').to_owned() + &more)
    };
    read().map_err(|error| place.failed(error))
}

pub(super) fn write(workspace: &Workspace, arguments: &Value, saved: &mut Option<Value>) -> ToolResult {
    let (place, content) = (Place::of(workspace, arguments)?, text(arguments, &["content"])?);
    if place.is_daily_note() {
        return memory::append_to(&place.dir, &place.path, content, saved);
    }
    place.replace(content).map_err(|error| place.failed(error))?;
    Ok(format!("Wrote {} bytes to {}.", content.len(), place.path.display()))
}

pub(super) fn edit(workspace: &Workspace, arguments: &Value) -> ToolResult {
    let place = Place::of(workspace, arguments)?;
    let (old, new) = (text(arguments, &["oldText", "old_string"])?, text(arguments, &["newText", "new_string"])?);
    if place.is_daily_note() && !new.contains(old) {
        return Err("A day's notes only grow. Use memory_append to add a correction.".into());
    }
    let mut content = String::new();
    place
        .open()
        .and_then(|file| file.take(MAX_EDITED_BYTES).read_to_string(&mut content))
        .map_err(|error| place.failed(error))?;
    if content.len() as u64 == MAX_EDITED_BYTES {
        return Err("The file is over 16 MB, which is too large to edit.".into());
    }
    // A model writes line feeds whatever the file has.
    let respell = |text: &str| {
        if content.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() }
    };
    let (old, new) = if content.contains(old) && old.contains('\n') {
        (old.into(), new.into())
    } else {
        (respell(old), respell(new))
    };
    match content.matches(&old).take(2).count() {
        1 => place.replace(&content.replacen(&old, &new, 1)).map_err(|error| place.failed(error))?,
        0 => return Err("oldText is not in the file. Read the file, and copy the text exactly.".into()),
        _ => return Err("oldText occurs more than once. Include more of the text around it.".into()),
    }
    Ok(format!("Edited {}.", place.path.display()))
}

#[cfg(test)]
mod tests {
    use creel_session::{AgentId, SessionKey};
    use serde_json::json;

    use super::*;

    fn workspace(state: &Path) -> Workspace {
        Workspace::of(&SessionKey::parse("main", &AgentId::default()).unwrap(), &Default::default(), state)
    }

    #[test]
    fn no_path_leads_out_of_the_workspace() {
        let state = tempfile::tempdir().unwrap();
        let (workspace, secret) = (workspace(state.path()), state.path().join("secret"));
        std::fs::write(&secret, "kept").unwrap();
        workspace.open().unwrap();
        let mut paths = vec![json!("../secret"), json!(secret), json!(workspace.root().join("../secret"))];
        #[cfg(unix)]
        paths.extend(std::os::unix::fs::symlink(&secret, workspace.root().join("link")).map(|()| json!("link")));
        for path in paths {
            assert!(read(&workspace, &json!({"path": path})).unwrap_err().contains("outside"), "{path}");
            assert!(write(&workspace, &json!({"path": path, "content": "lost"}), &mut None).is_err(), "{path}");
        }
        assert_eq!(std::fs::read_to_string(secret).unwrap(), "kept");
    }

    #[test]
    fn an_edit_needs_one_match_and_keeps_the_line_ends() {
        let state = tempfile::tempdir().unwrap();
        let workspace = workspace(state.path());
        write(&workspace, &json!({"path": "a/b.txt", "content": "one\r\ntwo\r\ntwo\r\n"}), &mut None).unwrap();
        assert!(edit(&workspace, &json!({"path": "a/b.txt", "oldText": "two", "newText": "2"})).is_err());
        edit(&workspace, &json!({"path": "./a/b.txt", "oldText": "one\ntwo", "newText": "1\n2"})).unwrap();
        assert_eq!(read(&workspace, &json!({"path": "a/b.txt", "offset": 2})).unwrap(), "2\r\ntwo\r\n");
    }
}
