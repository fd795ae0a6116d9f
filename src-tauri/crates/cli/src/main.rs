//! The `creel` command: a thin door to the method table. It links no GUI library.

mod args;
mod commands;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use creel_gateway::ApiError;

use crate::args::Args;
use crate::output::Output;

fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            Output { json: true }.failure(&ApiError::invalid(error.render()));
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    let output = Output { json: args.json };
    match run(args, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output.failure(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(args: Args, output: Output) -> Result<(), ApiError> {
    if let args::Command::Completions { shell } = args.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Args::command(), "creel", &mut script);
        output::print_raw(&String::from_utf8_lossy(&script));
        return Ok(());
    }
    creel_gateway::serve_pages(creel_web::page);
    let mut runtime = match args.command.is_long_lived() {
        true => tokio::runtime::Builder::new_multi_thread(),
        false => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = runtime.max_blocking_threads(8).enable_all().build().map_err(ApiError::unavailable)?;
    runtime.block_on(commands::run(&creel_gateway::state_dir(args.state_dir)?, args.reach, args.command, output))
}
