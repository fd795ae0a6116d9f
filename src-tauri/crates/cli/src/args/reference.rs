//! Writes docs/commands.md from the arguments themselves, and fails when that page is stale.

use clap::{Arg, Command, CommandFactory};

use super::Args;

const HEAD: &str = "# Commands

Every command and option of `creel`, generated from its help. [The command line](cli.md) explains output and exit codes.
";

/// Help text is plain, and must stay so in a table of Markdown.
fn prose(help: Option<impl ToString>) -> String {
    let help = help.map(|help| help.to_string()).unwrap_or_default().replace('\n', " ").replace('|', "\\|");
    let parts = help.split('`').enumerate();
    let escaped = parts.map(|(at, part)| if at % 2 == 0 { part.replace('<', "&lt;") } else { part.into() });
    escaped.collect::<Vec<_>>().join("`")
}

/// `None` for a positional argument with nothing to add to the heading.
fn row(arg: &Arg) -> Option<String> {
    let short = arg.get_short().filter(|_| arg.get_long().is_some()).map(|short| format!("-{short}, "));
    let mut meaning = vec![prose(arg.get_help())];
    if arg.get_action().takes_values() {
        let choices: Vec<_> = arg.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        meaning.extend((!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))));
        meaning.extend(arg.get_default_values().iter().map(|value| format!("Default: `{}`", value.display())));
    }
    meaning.extend(arg.get_env().map(|name| format!("Also `{}`", name.display())));
    meaning.retain(|part| !part.is_empty());
    let name = format!("{}{arg}", short.unwrap_or_default()).replace('|', "\\|");
    (!arg.is_positional() || !meaning.is_empty()).then(|| format!("| `{name}` | {} |\n", meaning.join(". ")))
}

fn write(command: &Command, path: &str, page: &mut String) {
    let depth = path.matches(' ').count();
    let level = "#".repeat(depth.clamp(1, 2) + 1);
    let operands: String = command.get_positionals().map(|arg| format!(" {arg}")).collect();
    *page += &format!("\n{level} `{path}{operands}`\n\n{}\n", prose(command.get_about()));
    let is_own = |arg: &&Arg| (depth == 0 || !arg.is_global_set()) && !arg.is_hide_set() && arg.get_id() != "help";
    let rows: String = command.get_arguments().filter(is_own).filter_map(row).collect();
    if !rows.is_empty() {
        *page += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help") {
        write(inner, &format!("{path} {}", inner.get_name()), page);
    }
}

#[test]
fn the_command_reference_is_current() {
    let (mut command, mut page) = (Args::command(), HEAD.to_owned());
    command.build();
    write(&command, "creel", &mut page);
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/commands.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run this test with UPDATE_GENERATED=1");
}
