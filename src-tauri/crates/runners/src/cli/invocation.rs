//! The arguments and the input of one run. Each text is one argument, and no shell reads it.

use std::io;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use creel_config::{CliBackend, CliInput, ImageMode, SessionMode, SystemPromptWhen};
use serde_json::json;
use tempfile::TempDir;

const PROMPT: &str = "{prompt}";
const SESSION: &str = "{sessionId}";
/// Two of these fit the shortest limit on a command line, which is Windows's.
const LONGEST_ARGUMENT: usize = 15_000;

#[derive(Clone, Copy)]
pub(super) enum Session<'a> {
    None,
    New(&'a str),
    Resumed(&'a str),
}

pub(super) struct Asking<'a> {
    pub prompt: String,
    pub session: Session<'a>,
    pub system_prompt: &'a str,
    pub has_new_instructions: bool,
    pub model: &'a str,
    /// The type and the base64 of each.
    pub images: &'a [(&'a str, &'a str)],
}

pub(super) struct Invocation {
    pub args: Vec<String>,
    pub input: String,
    /// Holds the pictures and the system prompt until the run is over.
    pub files: TempDir,
}

pub(super) fn names_sessions(backend: &CliBackend) -> bool {
    backend.session_arg.is_some() || !backend.session_args.is_empty()
}

pub(super) fn resumes(backend: &CliBackend) -> bool {
    backend.session_mode != SessionMode::None && (names_sessions(backend) || backend.resume_args.is_some())
}

/// Text that starts with a dash would be read as an option.
fn operand(text: &str) -> String {
    if text.starts_with('-') { format!(" {text}") } else { text.into() }
}

impl Invocation {
    pub fn new(backend: &CliBackend, asking: &Asking, program: &Path) -> io::Result<Self> {
        // Windows gives a batch file's arguments to cmd.exe.
        let is_batch =
            program.extension().is_some_and(|end| end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat"));
        let fits = |text: &str| !is_batch && text.len() <= LONGEST_ARGUMENT && !text.contains('\0');
        let mut files = tempfile::Builder::new();
        #[cfg(unix)]
        files.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let files = files.prefix("creel-").tempdir()?;
        let save = |name: &str, bytes: &[u8]| {
            let path = files.path().join(name);
            std::fs::write(&path, bytes).map(|()| path.display().to_string())
        };

        let (id, is_resumed) = match asking.session {
            Session::None => ("", false),
            Session::New(id) => (id, false),
            Session::Resumed(id) => (id, true),
        };
        let resume_args = backend.resume_args.as_ref().filter(|_| is_resumed);
        let mut args = resume_args.unwrap_or(&backend.args).clone();
        if !id.is_empty() && !args.iter().any(|arg| arg.contains(SESSION)) {
            match &backend.session_arg {
                Some(flag) if backend.session_args.is_empty() => args.extend([flag.clone(), SESSION.into()]),
                _ => args.extend(backend.session_args.iter().cloned()),
            }
        }
        let mut more = Vec::new();
        more.extend(backend.model_arg.iter().flat_map(|flag| [flag.clone(), operand(asking.model)]));

        let (mut prompt, system_prompt) = (asking.prompt.clone(), asking.system_prompt);
        let is_due = !is_resumed || asking.has_new_instructions;
        let when = backend.system_prompt_when;
        if when == SystemPromptWhen::Always || (when == SystemPromptWhen::First && is_due) {
            let file = || save("system.md", system_prompt.as_bytes());
            if let Some(flag) = &backend.system_prompt_file_arg {
                more.extend([flag.clone(), file()?]);
            } else if let Some(key) = &backend.system_prompt_file_config_key {
                let flag = backend.system_prompt_file_config_arg.as_deref().unwrap_or("-c");
                more.extend([flag.into(), format!("{key}={}", json!(file()?))]);
            } else if let Some(flag) = backend.system_prompt_arg.as_ref().filter(|_| fits(system_prompt)) {
                more.extend([flag.clone(), operand(system_prompt)]);
            } else {
                prompt = format!("{system_prompt}\n\n{prompt}");
            }
        }

        let mut images = Vec::new();
        for (at, (kind, data)) in asking.images.iter().enumerate() {
            let ending = ["png", "gif", "webp"].into_iter().find(|ending| kind.ends_with(ending)).unwrap_or("jpg");
            images
                .push(save(&format!("image-{at}.{ending}"), &BASE64_STANDARD.decode(data).map_err(io::Error::other)?)?);
        }
        match backend.image_arg.as_deref() {
            _ if images.is_empty() => {}
            mark @ (None | Some("@")) => {
                prompt.extend(images.iter().map(|path| format!("\n{}{path}", mark.unwrap_or(""))))
            }
            Some(flag) if backend.image_mode == ImageMode::List => more.extend([flag.into(), images.join(",")]),
            Some(flag) => more.extend(images.into_iter().flat_map(|path| [flag.into(), path])),
        }

        let is_argument = backend.input == CliInput::Arg
            && fits(&prompt)
            && backend.max_prompt_arg_chars.is_none_or(|most| prompt.chars().count() <= most);
        let (argument, input) = if is_argument { (operand(&prompt), String::new()) } else { (String::new(), prompt) };
        if is_argument && !args.iter().any(|arg| arg.contains(PROMPT)) {
            more.push(argument.clone());
        }
        let filled = args.iter().map(|arg| arg.replace(SESSION, id).replace(PROMPT, &argument));
        Ok(Self { args: filled.chain(more).collect(), input, files })
    }
}
