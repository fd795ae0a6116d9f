use std::io;

use tokio::process::{Child, Command};

/// A child and all that it starts, which end when this is dropped.
pub struct Group(Option<u32>);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(CREATE_NO_WINDOW);
        let child = command.kill_on_drop(true).spawn()?;
        let group = Self(child.id());
        Ok((child, group))
    }

    /// Lets what the child has left in the background go on.
    pub fn release(mut self) {
        self.0 = None;
    }
}

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
        #[cfg(windows)]
        if let Some(id) = self.0 {
            use std::os::windows::process::CommandExt;
            let mut kill = std::process::Command::new("taskkill");
            _ = kill.args(["/F", "/T", "/PID", &id.to_string()]).creation_flags(CREATE_NO_WINDOW).output();
        }
    }
}
