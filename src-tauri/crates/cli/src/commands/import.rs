use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, Method, methods};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Result, absolute, report};
use crate::args::Import;
use crate::output::{Output, note};

pub async fn run(door: &Connection, args: Import, output: Output) -> Result {
    if args.unfollow {
        let settings = door.call::<methods::ImportFollow>(FollowParams { from: None }).await?;
        output.result(&settings, |_| "Creel no longer follows OpenClaw. What it copied stays.".into());
        return Ok(());
    }
    let from = args.from.map(absolute);
    let report = match from.clone() {
        None => with_progress::<methods::ImportSamples>(door, Empty {}).await,
        Some(from) if args.dry_run => with_progress::<methods::ImportPreview>(door, ImportParams { from }).await,
        Some(from) => with_progress::<methods::ImportRun>(door, ImportParams { from }).await,
    }?;
    output.result(&report, |report| report::in_words(report, args.dry_run));
    if let Some(from) = from.clone().filter(|_| !args.settings.is_empty()) {
        take_settings(door, from, &args.settings, args.dry_run).await?;
    }
    if args.follow {
        door.call::<methods::ImportFollow>(FollowParams { from }).await?;
        note("Following it whenever a gateway or the app is running, until `creel import --unfollow`.");
        door.stay_until_stopped().await;
    }
    Ok(())
}

async fn take_settings(door: &Connection, from: String, names: &[String], dry_run: bool) -> Result {
    let groups: Vec<SettingsGroupId> = serde_json::from_value(serde_json::json!(names)).map_err(ApiError::invalid)?;
    for group in door.call::<methods::ImportOfferSettings>(ImportParams { from: from.clone() }).await?.groups {
        let verdict = match (groups.contains(&group.id), dry_run) {
            (true, true) => "would be taken where Creel has no value of its own",
            (true, false) => "taken where Creel has no value of its own",
            (false, _) => "left",
        };
        note(&format!("{}, {verdict}:\n  {}", group.title, group.values.join("\n  ")));
    }
    if !dry_run {
        let taken = door.call::<methods::ImportTakeSettings>(TakeSettingsParams { from, groups }).await?;
        if taken.model.is_some_and(|model| model.key_source == KeySource::Memory) {
            note(
                "There is no system keychain, so the API key was not saved. Give it with `creel models connect --key-env`.",
            );
        }
    }
    Ok(())
}

/// Draws a bar on a terminal, and turns Ctrl+C into an orderly cancel.
pub async fn with_progress<M: Method>(door: &Connection, params: M::Params) -> Result<M::Result> {
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {decimal_bytes}/{decimal_total_bytes}");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let (mut events, mut job) = (door.events(), std::pin::pin!(door.call::<M>(params)));
    let result = loop {
        tokio::select! {
            result = &mut job => break result,
            Some(event) = events.next() => if let GatewayEvent::ImportProgress(progress) = *event {
                draw(&bar, progress);
            },
            _ = tokio::signal::ctrl_c() => drop(door.call::<methods::ImportCancel>(Empty {}).await),
        }
    };
    bar.finish_and_clear();
    result
}

fn draw(bar: &ProgressBar, progress: ImportProgress) {
    bar.set_length(progress.total_bytes);
    bar.set_position(progress.done_bytes);
    bar.set_message(match progress.stage {
        ImportStage::Reading => "Importing",
        ImportStage::Verifying => "Verifying",
        ImportStage::Archiving => "Archiving",
        ImportStage::Done => "Done",
    });
}
