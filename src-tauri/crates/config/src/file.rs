//! `creel.json`: loading, saving and following it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use notify::{RecursiveMode, Watcher};
use parking_lot::{Mutex, RwLock};

use crate::edit::Editor;
use crate::error::ConfigError;
use crate::private;
use crate::settings::Settings;

const OWN_NAME: &str = "creel.json";
const OPENCLAW_NAME: &str = "openclaw.json";
/// An editor's save is several changes in a row, the first of which may empty the file.
const SETTLE: Duration = Duration::from_millis(60);

/// Expands `~`, and drops the quotes that file managers put around a copied path.
pub fn expand(typed: &str) -> PathBuf {
    let path = Path::new(typed.trim().trim_matches('"'));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// A text file as people save it: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)?;
    DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}

pub fn read_settings(path: &Path) -> Result<Settings, ConfigError> {
    parse(path, &text_or_empty(path)?)
}

/// `None` unless it is an object.
pub fn parse_json5(text: &str) -> Option<serde_json::Value> {
    crate::from_json5(text).ok().filter(serde_json::Value::is_object)
}

/// Any JSON5 value, or what is wrong with the text.
pub fn parse_value(text: &str) -> Result<serde_json::Value, String> {
    crate::from_json5(text).map_err(|error| format!("This is not valid JSON: {error}."))
}

fn text_or_empty(path: &Path) -> Result<String, ConfigError> {
    match read_text(path) {
        Ok(text) if !text.trim().is_empty() => Ok(text),
        Err(error) if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Err(ConfigError::File { path: path.into(), cause: error.to_string() })
        }
        _ => Ok("{}\n".into()),
    }
}

/// To JavaScript, `8192.0` and `8e3` are whole numbers. Lines keep their places, for errors to name.
fn with_plain_whole_numbers(text: &str) -> String {
    let (mut scanner, mut plain, mut copied) = (Scanner::new(text, &ScannerOptions::default()), String::new(), 0);
    while let Ok(Some(token)) = scanner.scan() {
        if let Token::Number(written) = token
            && written.contains(['.', 'e', 'E'])
            && let Some(whole) = written.parse::<f64>().ok().filter(|number| *number == *number as i64 as f64)
        {
            plain.extend([&text[copied..scanner.token_start()], (whole as i64).to_string().as_str()]);
            copied = scanner.token_end();
        }
    }
    plain + &text[copied..]
}

fn parse(path: &Path, text: &str) -> Result<Settings, ConfigError> {
    crate::from_json5(&with_plain_whole_numbers(text)).map_err(|error| {
        let line = error.position().map_or(text.lines().count(), |position| position.line + 1);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        // A misplaced string could be a key, so it is not repeated.
        let cause = match cause.split_once("string \"").zip(cause.rsplit_once('"')) {
            Some(((before, _), (_, after))) => format!("{before}text{after}"),
            None => cause.into(),
        };
        let plain = [
            ("u64", "a whole number"),
            ("u32", "a whole number"),
            ("usize", "a whole number"),
            ("u16", "a port number"),
            ("f64", "a number"),
            ("opening bracket", "a list in [ ]"),
            ("opening brace", "an object in { }"),
            ("a string", "text"),
            ("string", "text"),
            ("a boolean", "true or false"),
        ];
        let cause = plain.into_iter().fold(cause, |cause, (rust, words)| {
            cause.replace(&format!("expected {rust}"), &format!("expected {words}"))
        });
        ConfigError::Syntax { path: path.into(), line, cause }
    })
}

#[derive(Default, PartialEq)]
struct Loaded {
    last_good: Arc<Settings>,
    problem: Option<ConfigError>,
}

pub struct SettingsFile {
    dir: PathBuf,
    loaded: RwLock<Loaded>,
    /// Held from reading the file until what was read is in force.
    turn: Mutex<()>,
}

/// Follows the file for as long as it is kept.
pub struct Watch {
    _watcher: notify::RecommendedWatcher,
}

impl SettingsFile {
    pub fn open(state_dir: &Path) -> Self {
        let file = Self { dir: state_dir.into(), loaded: RwLock::default(), turn: Mutex::default() };
        file.reload();
        file
    }

    /// Where changes are saved.
    pub fn path(&self) -> PathBuf {
        self.dir.join(OWN_NAME)
    }

    fn source(&self) -> PathBuf {
        Some(self.path()).filter(|own| own.exists()).unwrap_or_else(|| self.dir.join(OPENCLAW_NAME))
    }

    /// The last settings that were valid.
    pub fn current(&self) -> Arc<Settings> {
        self.loaded.read().last_good.clone()
    }

    /// Every key in the file, used or not.
    pub fn written(&self) -> Result<serde_json::Value, ConfigError> {
        let (source, text) = (self.source(), text_or_empty(&self.source())?);
        parse(&source, &text).map(|_| parse_json5(&text).unwrap_or_default())
    }

    /// Why the file as it is now cannot be used.
    pub fn problem(&self) -> Option<ConfigError> {
        self.loaded.read().problem.clone()
    }

    /// Returns whether anything changed.
    fn reload(&self) -> bool {
        let _turn = self.turn.lock();
        let fresh = match read_settings(&self.source()) {
            Ok(settings) => Loaded { last_good: settings.into(), problem: None },
            Err(problem) => Loaded { last_good: self.current(), problem: Some(problem) },
        };
        let changed = *self.loaded.read() != fresh;
        if let Some(problem) = fresh.problem.as_ref().filter(|_| changed) {
            tracing::warn!("{problem}");
        }
        fresh.last_good.obsolete_keys().iter().filter(|_| changed).for_each(|key| tracing::warn!("{}", key.hint()));
        *self.loaded.write() = fresh;
        changed
    }

    fn edited(&self, edit: impl FnOnce(&Editor)) -> Result<(String, Settings), ConfigError> {
        let source = self.source();
        let text = text_or_empty(&source)?;
        parse(&source, &text)?;
        let edited = Editor::apply(&text, edit).map_err(|error| ConfigError::Syntax {
            path: source.clone(),
            line: error.line_display(),
            cause: error.kind().to_string(),
        })?;
        let settings = parse(&source, &edited).map_err(|error| match error {
            ConfigError::Syntax { cause, .. } => {
                let traced = serde_path_to_error::deserialize::<_, Settings>(
                    parse_json5(&with_plain_whole_numbers(&edited)).unwrap_or_default(),
                );
                ConfigError::Value {
                    key: traced.err().map(|error| error.path().to_string()).unwrap_or_default(),
                    cause,
                }
            }
            other => other,
        })?;
        Ok((edited, settings))
    }

    /// What `edit` would make of the settings.
    pub fn rehearse(&self, edit: impl FnOnce(&Editor)) -> Result<Settings, ConfigError> {
        Ok(self.edited(edit)?.1)
    }

    /// Saves a change. A file that is broken is left for its author to mend.
    pub fn edit(&self, edit: impl FnOnce(&Editor)) -> Result<(), ConfigError> {
        let _turn = self.turn.lock();
        let ((edited, settings), path) = (self.edited(edit)?, self.path());
        private::write(&path, edited.as_bytes())
            .map_err(|error| ConfigError::File { path, cause: error.to_string() })?;
        *self.loaded.write() = Loaded { last_good: settings.into(), problem: None };
        Ok(())
    }

    /// Applies edits made by hand, and calls `changed` after each.
    pub fn watch(self: &Arc<Self>, changed: impl Fn() + Send + 'static) -> notify::Result<Watch> {
        let (touched, touches) = mpsc::channel();
        let target = self.source().canonicalize().ok();
        let linked = target.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_ours = |path: &PathBuf| {
                path.ends_with(OWN_NAME) || path.ends_with(OPENCLAW_NAME) || Some(path) == linked.as_ref()
            };
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_ours)) {
                _ = touched.send(());
            }
        })?;
        // Folders are watched, because editors replace the file instead of writing to it.
        watcher.watch(&self.dir, RecursiveMode::NonRecursive)?;
        if let Some(folder) = target.as_deref().and_then(Path::parent).filter(|_| self.source().is_symlink()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        let file = self.clone();
        file.reload();
        std::thread::spawn(move || {
            while touches.recv().is_ok() {
                while touches.recv_timeout(SETTLE).is_ok() {}
                if file.reload() {
                    changed();
                }
            }
        });
        Ok(Watch { _watcher: watcher })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITTEN: &str = "\u{feff}{\r\n  // mine\r\n  theirs: [1,],\r\n  gateway: { port: 1 },\r\n}";

    #[test]
    fn the_first_change_saves_a_copy_with_its_comments() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(OPENCLAW_NAME), WRITTEN).unwrap();
        let file = SettingsFile::open(dir.path());
        assert_eq!(file.current().gateway.port, Some(1));

        file.edit(|root| root.at(&["gateway"]).set("port", 2)).unwrap();
        assert_eq!(file.current().gateway.port, Some(2));
        assert_eq!(read_text(&file.path()).unwrap(), WRITTEN[3..].replace("port: 1", "port: 2"));
        assert_eq!(std::fs::read_to_string(dir.path().join(OPENCLAW_NAME)).unwrap(), WRITTEN);
    }

    #[test]
    fn a_broken_edit_keeps_the_last_good_settings_and_names_the_line() {
        let dir = tempfile::tempdir().unwrap();
        let file = SettingsFile::open(dir.path());
        file.edit(|root| root.at(&["gateway"]).set("port", 7)).unwrap();
        for broken in ["{\n a: 1,\n b: 2 c: 3\n}", "{\n\n models: {providers: {local: 'sk-secret'}}\n}"] {
            std::fs::write(file.path(), broken).unwrap();
            file.reload();
            let problem = file.problem().unwrap().to_string();
            assert!(problem.contains("line 3") && !problem.contains("sk-secret"), "{problem}");
            assert_eq!(file.current().gateway.port, Some(7));
            assert!(file.edit(|root| root.set("a", 2)).is_err());
            assert_eq!(std::fs::read_to_string(file.path()).unwrap(), broken);
        }
    }
}
