use creel_gateway::protocol::{Overview, OverviewParams, Spent};
use creel_gateway::{Connection, methods};
use creel_session::text::grouped;

use super::Result;
use super::sessions::meter;
use crate::output::{Output, counted, table};

pub async fn show(door: &Connection, days: u16, output: Output) -> Result {
    output.result(&door.call::<methods::Overview>(OverviewParams { days: Some(days) }).await?, words);
    Ok(())
}

fn cost(spent: &Spent) -> String {
    let dollars =
        format!("${:.*}", if spent.total_cost > 0.0 && spent.total_cost < 0.1 { 4 } else { 2 }, spent.total_cost);
    match spent.missing_cost_entries {
        0 => dollars,
        missing if missing == spent.replies => "cost unknown".into(),
        _ => format!("at least {dollars}"),
    }
}

fn line(name: String, spent: &Spent) -> [String; 3] {
    [format!("  {name}"), format!("{:>15} tokens", grouped(spent.total_tokens)), cost(spent)]
}

fn words(Overview { attention, fullest, near_limit, start_date, end_date, totals, aggregates }: &Overview) -> String {
    let mut text = String::from(if attention.is_empty() { "Nothing needs attention.\n" } else { "Needs attention\n" });
    for finding in attention.iter().map(|concern| &concern.finding) {
        text += &format!("  {}\n    {}\n", finding.title, finding.remedy.as_deref().unwrap_or_default());
    }
    text += &format!("\n{} near the limit\n", counted(*near_limit, "chat"));
    text += &table(&fullest.iter().map(|row| [format!("  {}", meter(row)), row.title.clone()]).collect::<Vec<_>>());

    let blank = <[String; 3]>::default;
    let days = aggregates.daily.iter().map(|day| line(day.date.clone(), &day.totals));
    let models = aggregates.by_model.iter().map(|of| line(format!("{}/{}", of.provider, of.model), &of.totals));
    let lines: Vec<_> = days.chain([blank()]).chain(models).chain([line("In all".into(), totals)]).collect();
    format!("{text}\nReplies from {start_date} to {end_date}\n{}", table(&lines))
}
