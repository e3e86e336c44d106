//! The page of `check`: the properties, the features that matter to them, and their traces.

mod picking;
mod viewer;

use kindred_drawing::{Tone, cut};
use kindred_report::check::{CheckReport, PropertyReport, Verdict};
use kindred_report::trace::{EndingReport, TraceReport};
use kindred_report::{Products, Subject};
use maud::{Markup, html};
use serde_json::json;

use crate::Sheet;
use crate::sheet::{Case, Outcome, Tile, more, plain, section};
use picking::{choices, features};
use viewer::details;

const MOST_PROPERTIES: usize = 500;
const MOST_FLOW_STEPS: usize = 100;

fn judged(result: &PropertyReport) -> (Outcome, &'static str) {
    match result.verdict {
        Verdict::Holds if result.values.is_some() => (Outcome::Passed, "computed"),
        Verdict::Holds => (Outcome::Passed, "holds"),
        Verdict::Violated => (Outcome::Failed, "violated"),
        Verdict::Inconclusive => (Outcome::Undecided, "inconclusive"),
    }
}

fn chip(result: &PropertyReport, word: &str) -> Markup {
    html! { span class={ "chip " (judged(result).0.tone().class()) } { (word) } }
}

fn number(products: &Products) -> Option<f64> {
    products.count.as_ref()?.parse().ok().filter(|count: &f64| count.is_finite())
}

fn traces(result: &PropertyReport) -> impl Iterator<Item = &TraceReport> {
    result.traces.iter().chain(&result.witnesses)
}

fn case(report: &CheckReport, result: &PropertyReport) -> Case {
    let (outcome, word) = judged(result);
    let message = match (&result.reason, &result.values) {
        _ if outcome == Outcome::Failed => format!("{word}{}", report.scope(&result.violating)),
        (Some(reason), _) => format!("{word}, because {reason}"),
        (_, Some(values)) => values.to_string(),
        _ => word.into(),
    };
    let message = message + if result.estimate.is_some() { " (an estimate from random runs)" } else { "" };
    let steps = result.traces.first().map_or(&[][..], |trace| &trace.steps);
    let last = steps[steps.len().saturating_sub(MOST_FLOW_STEPS)..].iter().filter(|step| step.delay.is_none());
    let flow = Vec::from_iter(last.flat_map(|step| &*step.moves).map(|it| it.place.clone()));
    let place = match result.traces.first().map(|trace| &trace.ending) {
        Some(EndingReport::Problem { place, .. }) => Some(place),
        ending => ending.and_then(|it| it.blocked().first()).map(|it| &it.place).or(flow.last()),
    };
    let shard = report.shard.iter().map(|it| format!("{}: ", it.shard));
    let name =
        shard.chain(result.design.iter().map(|design| format!("{design}: "))).chain([result.name.clone()]).collect();
    Case {
        rule: "property",
        name,
        outcome,
        message,
        detail: plain(|out| report.write_result(out, result)),
        place: place.cloned(),
        flow,
    }
}

fn summary(report: &CheckReport) -> Markup {
    let total = report.products.as_ref().and_then(|count| count.parse::<f64>().ok()).unwrap_or(f64::NAN);
    html! {
        table.properties {
            thead { tr { th { "Property" } th { "Verdict" } th { "Result" } th.picked { "Picked" } } }
            @for (position, result) in report.results.iter().enumerate().take(MOST_PROPERTIES) {
                tr data-property=(position) {
                    td { button { span.ordinal { (position + 1) } code { (cut(&result.name, 300)) } } }
                    td { (chip(result, judged(result).1)) }
                    td {
                        @if result.verdict == Verdict::Violated && report.is_family() {
                            @if let Some(share) = number(&result.violating).map(|count| count / total).filter(|it| it.is_finite()) {
                                span.meter { span style={ "width:" (format!("{:.1}", 100.0 * share)) "%" } {} }
                            }
                            @if result.reason.is_some() { "at least " }
                            (report.share(&result.violating))
                            @if result.violating.expression.as_deref() != Some("true") { ": " code.expression { (result.violating) } }
                        }
                        @if let Some(values) = &result.values { strong { (values) } }
                        @else if result.verdict == Verdict::Holds && report.is_family() { span.note { "for all products" } }
                        @if result.estimate.is_some() { p.note { "An estimate from random runs" } }
                        @if let Some(reason) = &result.reason { p.note { "Undecided" (report.scope(&result.undecided)) ", because " (reason) } }
                        @for warning in &result.warnings { p.note { "Warning" (report.scope(&warning.products)) ": " (warning.message) " (" (warning.place) ")" } }
                    }
                    td.picked {}
                }
            }
        }
        (more(MOST_PROPERTIES, report.results.len()))
    }
}

fn marked_elements(report: &CheckReport) -> Markup {
    let answer = |result: &PropertyReport| match result.verdict {
        Verdict::Holds => "✓".into(),
        Verdict::Violated => format!("✗{}", report.scope(&result.violating).trim_start_matches(',')),
        Verdict::Inconclusive => "?".to_owned(),
    };
    html! {
        table {
            thead { tr { th { "Element" } th { "Reachable" } th { "Live" } } }
            @for it in report.marked.iter().take(MOST_PROPERTIES) {
                tr { td { code { (it.block) "." (it.text) } " " (it.kind) } td { (answer(&it.occurrence.reachable)) } td { (answer(&it.occurrence.live)) } }
            }
        }
        (more(MOST_PROPERTIES, report.marked.len()))
    }
}

impl Sheet {
    pub fn of_check(subject: &Subject, report: &CheckReport) -> Self {
        let mut sheet = Sheet::new("Check", &report.model, |out| report.write_text(out));
        let heading = sheet.text.lines().next().unwrap_or_default();
        sheet.about =
            heading.strip_prefix(&report.model).unwrap_or(heading).trim_start_matches([':', ',', ' ']).to_owned();
        sheet.cases = report.results.iter().map(|result| case(report, result)).collect();
        for word in ["violated", "inconclusive", "holds", "computed"] {
            let own = Vec::from_iter(report.results.iter().map(judged).filter(|it| it.1 == word));
            let caption = if word == "holds" && own.len() > 1 { "hold" } else { word };
            sheet.tiles.extend(own.first().map(|first| Tile::new(own.len(), caption, first.0.tone())));
        }
        let results = &report.results[..report.results.len().min(MOST_PROPERTIES)];
        let states = results.iter().map(|result| result.states).max().filter(|&states| states > 0);
        sheet.tiles.extend(states.map(|states| Tile::new(states, "states", Tone::Plain)));
        sheet.sections.push(section("Properties", summary(report)));
        sheet.sections.extend((!report.marked.is_empty()).then(|| section("Marked elements", marked_elements(report))));
        let (choices, mut culprits) =
            (report.is_family().then(|| choices(subject.space, results)).flatten(), Vec::new());
        if report.is_family() {
            let (section, found) = features(subject, results, choices.is_some());
            sheet.sections.push(section);
            culprits = found;
        }
        let (details, stories, lines) = details(subject, report, results);
        sheet.sections.push(details);
        let start = |(process, it): (usize, &kindred_model::Process)| json!({ "process": process, "machine": it.machine.index(), "edge": "", "state": subject.model[it.machine].start.index() });
        let starts = Vec::from_iter(subject.model.processes.iter().enumerate().map(start));
        sheet.data = Some(
            json!({ "choices": choices, "culprits": culprits, "stories": stories, "lines": lines, "starts": starts }),
        );
        sheet
    }
}
