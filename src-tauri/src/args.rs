//! The command line of the desktop binary. Everything but the window belongs to `creel`.

use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "Usage: creel-desktop [--state-dir DIR] [--tray]

Opens Creel on the chats in DIR, else in $CREEL_STATE_DIR, else in ~/.creel.
With --tray it starts in the tray, without its window.";

pub const TRAY: &str = "--tray";

#[derive(Debug, PartialEq)]
pub enum Invocation {
    Open { state_dir: Option<PathBuf>, in_tray: bool },
    Help,
}

pub fn parse(mut args: impl Iterator<Item = OsString>) -> Result<Invocation, String> {
    let (mut state_dir, mut in_tray) = (None, false);
    while let Some(arg) = args.next() {
        let value = match arg.to_str() {
            Some("-h" | "--help") => return Ok(Invocation::Help),
            Some(TRAY) => {
                in_tray = true;
                continue;
            }
            Some("--state-dir") => args.next(),
            text => match text.and_then(|text| text.strip_prefix("--state-dir=")) {
                Some(dir) => Some(dir.into()),
                None => return Err(format!("unexpected argument {arg:?}\n\n{USAGE}")),
            },
        };
        let dir = value.filter(|dir| !dir.is_empty());
        state_dir = Some(dir.ok_or("--state-dir needs a folder")?.into());
    }
    Ok(Invocation::Open { state_dir, in_tray })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(args: &[&str]) -> Result<Invocation, String> {
        parse(args.iter().map(OsString::from))
    }

    #[test]
    fn takes_the_state_dir_in_either_spelling() {
        let expected = Ok(Invocation::Open { state_dir: Some("my chats".into()), in_tray: false });
        assert_eq!(parsed(&["--state-dir", "my chats"]), expected);
        assert_eq!(parsed(&["--state-dir=my chats"]), expected);
    }

    #[test]
    fn a_slip_never_falls_back_to_the_default_state() {
        for args in [&["--state-dir"][..], &["--state-dir="], &["--statedir", "x"]] {
            assert!(parsed(args).is_err(), "{args:?}");
        }
    }
}
