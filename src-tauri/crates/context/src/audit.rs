//! Safeguard mode's check of a summary.

pub(crate) const HEADINGS: [&str; 5] =
    ["## Decisions", "## Open TODOs", "## Constraints/Rules", "## Pending user asks", "## Exact identifiers"];
const REQUEST_WORDS: usize = 12;
const STOP_WORDS: &str = "an and are as at be but by can do for from how in is it me my of on or please so that the this to was we what with you your";

/// What is wrong with `summary`, in words for the model that wrote it.
pub(crate) fn faults(summary: &str, identifiers: &[&str], latest_request: &str) -> Vec<String> {
    let missing = |wanted: &[&str], is_there: &dyn Fn(&str) -> bool| {
        wanted.iter().copied().filter(|item| !is_there(item)).collect::<Vec<_>>().join(", ")
    };
    let headings = missing(&HEADINGS, &|heading| summary.lines().any(|line| line.trim() == heading));
    let names = missing(identifiers, &|name| summary.contains(name));
    let found = [
        (!headings.is_empty()).then(|| format!("These headings must each stand on a line of their own: {headings}.")),
        (!names.is_empty()).then(|| format!("These identifiers must appear exactly: {names}.")),
        (!reflects(summary, latest_request)).then(|| "It must say what the user last asked for.".into()),
    ];
    found.into_iter().flatten().collect()
}

fn reflects(summary: &str, request: &str) -> bool {
    let (summary, request, mut words) = (summary.to_lowercase(), request.to_lowercase(), Vec::new());
    for word in request.split(|c: char| !c.is_alphanumeric()) {
        // A script without spaces makes whole clauses one word, which no summary repeats.
        let is_telling = word.chars().count() > 1
            && word.len() < 3 * word.chars().count()
            && !STOP_WORDS.split(' ').any(|stop| stop == word);
        if is_telling && words.len() < REQUEST_WORDS && !words.contains(&word) {
            words.push(word);
        }
    }
    words.iter().filter(|word| summary.contains(**word)).count() >= if words.len() < 3 { words.len().min(1) } else { 2 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_needs_its_headings_its_identifiers_and_the_last_request() {
        let good = format!("{}\nBook the ferry, order 123456.", HEADINGS.join("\n"));
        assert!(faults(&good, &["123456"], "Please book the Friday ferry").is_empty());
        assert_eq!(faults(&good, &["654321"], "Water the fig tree").len(), 2);
        assert_eq!(faults("Book the ferry. ## Decisions", &[], "ferry").len(), 1);
    }
}
