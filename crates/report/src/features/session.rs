//! What happens in a configuration session.

use std::io::{self, Write};

use dashu_int::UBig;
use kindred_products::{Lit, Reason, Var};
use kindred_source::Limit;
use serde_json::{Value, json};

use super::{FeatureReport, LONGEST_NAME, Premise};
use crate::{BAD, HEADING, UNSURE, counted, printable, write_json};

/// Where a session stands.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Each is a conjunction: one literal for a feature, several for a value.
    pub choices: Vec<Vec<Lit>>,
    /// The features that are chosen or forced.
    pub decided: Vec<Lit>,
    pub open: Vec<Var>,
    pub remaining: Result<UBig, Limit>,
    /// Those of `decided` that plain propagation leaves open.
    pub missed: Vec<Lit>,
}

/// The outcome of one command.
#[derive(Clone, Debug)]
pub enum Event {
    Started,
    /// `missed` are the new ones that plain propagation leaves open.
    Chosen {
        choice: Vec<Lit>,
        forced: Vec<Lit>,
        missed: Vec<Lit>,
    },
    Refused {
        choice: Vec<Lit>,
        because: Vec<Reason>,
    },
    Undone(Option<Vec<Lit>>),
    Explained {
        fact: Lit,
        because: Vec<Reason>,
    },
    IsOpen(Var),
    Status,
    Completed(Vec<bool>),
}

impl FeatureReport<'_> {
    /// `now` is the state after the event.
    pub fn event_text(self, out: &mut dyn Write, event: &Event, now: &Snapshot) -> io::Result<()> {
        let standing = match &now.remaining {
            Ok(count) => format!("{}, {} open", counted(count, "product"), counted(now.open.len(), "feature")),
            Err(_) => format!("an unknown number of products, {} open", counted(now.open.len(), "feature")),
        };
        let reasons = |out: &mut dyn Write, because: &[Reason]| {
            self.reasons(because, now).iter().try_for_each(|premise| writeln!(out, "  {premise}"))
        };
        match event {
            Event::Started => {
                writeln!(out, "{standing}")?;
                self.missed_text(out, &now.missed)
            }
            Event::Chosen { choice, forced, missed } => {
                writeln!(out, "{HEADING}{}{HEADING:#}: {standing}", self.choice(choice))?;
                self.lits_text(out, ["also selected", "also deselected"], forced)?;
                self.missed_text(out, missed)
            }
            Event::Refused { choice, because } => {
                writeln!(out, "{BAD}cannot {}{BAD:#}, because", self.choice(choice))?;
                reasons(out, because)
            }
            Event::Undone(None) => writeln!(out, "nothing to undo"),
            Event::Undone(Some(choice)) => {
                writeln!(out, "{HEADING}undo {}{HEADING:#}: {standing}", self.choice(choice))
            }
            Event::Explained { fact, because } => {
                let state = if fact.is_positive() { "selected" } else { "deselected" };
                writeln!(out, "{} is {state}, because", self.list([fact.var()]))?;
                reasons(out, because)
            }
            Event::IsOpen(feature) => writeln!(out, "{} is open", self.list([*feature])),
            Event::Status => {
                writeln!(out, "{standing}")?;
                now.choices.iter().try_for_each(|choice| writeln!(out, "  choice: {}", self.choice(choice)))?;
                self.lits_text(out, ["selected", "deselected"], &now.decided)?;
                self.vars_text(out, "open", now.open.clone())?;
                self.missed_text(out, &now.missed)
            }
            Event::Completed(product) => self.products_text(out, &vec![product.clone()]),
        }
    }

    pub fn event_json(self, event: &Event, now: &Snapshot) -> Value {
        let mut body = match event {
            Event::Started => json!({ "event": "started", "missed": self.lits_json(&now.missed) }),
            Event::Chosen { choice, forced, missed } => {
                let (forced, missed) = (self.lits_json(forced), self.lits_json(missed));
                json!({ "event": "chosen", "choice": self.choice(choice), "forced": forced, "missed": missed })
            }
            Event::Refused { choice, because } => {
                json!({ "event": "refused", "choice": self.choice(choice), "because": self.reasons(because, now) })
            }
            Event::Undone(choice) => json!({ "event": "undone", "choice": choice.as_ref().map(|it| self.choice(it)) }),
            Event::Explained { fact, because } => {
                let (feature, because) = (self.name(fact.var()), self.reasons(because, now));
                json!({ "event": "explained", "feature": feature, "selected": fact.is_positive(), "because": because })
            }
            Event::IsOpen(feature) => json!({ "event": "explained", "feature": self.name(*feature), "selected": null }),
            Event::Status => json!({ "event": "status", "decided": self.lits_json(&now.decided) }),
            Event::Completed(product) => {
                let features = self.names(self.selected(product));
                json!({ "event": "completed", "product": features, "values": self.values_json(product) })
            }
        };
        body["products"] = now.remaining.as_ref().ok().map(UBig::to_string).into();
        body
    }

    /// `events` come from [`FeatureReport::event_json`].
    pub fn session_json(self, out: &mut dyn Write, events: &[Value], end: &Snapshot) -> io::Result<()> {
        let body = json!({
            "products": end.remaining.as_ref().ok().map(UBig::to_string),
            "choices": end.choices.iter().map(|choice| self.choice(choice)).collect::<Vec<_>>(),
            "selected": self.names(with_value(&end.decided, true)),
            "deselected": self.names(with_value(&end.decided, false)),
            "open": self.names(end.open.iter().copied()),
            "missed": self.lits_json(&end.missed),
            "events": events,
        });
        write_json(out, &body)
    }

    /// The command that makes a choice.
    fn choice(self, choice: &[Lit]) -> String {
        let Some(value) = choice.iter().find_map(|lit| self.model.value_of(lit.var())) else {
            let verb = if choice.iter().all(|lit| lit.is_positive()) { "select" } else { "deselect" };
            return format!("{verb} {}", self.list(choice.iter().map(|lit| lit.var())));
        };
        let mut values = vec![false; self.model.var_count()];
        choice.iter().for_each(|lit| values[lit.var().index()] = lit.is_positive());
        printable(&format!("set {} = {}", value.name, value.text(&values).unwrap_or_default()), LONGEST_NAME)
    }

    fn reasons(self, because: &[Reason], now: &Snapshot) -> Vec<Premise> {
        let premise = |reason: &Reason| match *reason {
            Reason::Rule(origin) => self.premise(origin),
            Reason::Choice(at) => {
                Premise { text: format!("you chose to {}", self.choice(&now.choices[at])), file: None, line: None }
            }
        };
        because.iter().map(premise).collect()
    }

    fn missed_text(self, out: &mut dyn Write, missed: &[Lit]) -> io::Result<()> {
        let titles = ["select", "deselect"].map(|verb| format!("{UNSURE}plain propagation fails to {verb}{UNSURE:#}"));
        self.lits_text(out, [&titles[0], &titles[1]], missed)
    }

    fn lits_text(self, out: &mut dyn Write, [positive, negative]: [&str; 2], lits: &[Lit]) -> io::Result<()> {
        self.vars_text(out, positive, with_value(lits, true))?;
        self.vars_text(out, negative, with_value(lits, false))
    }

    fn vars_text(self, out: &mut dyn Write, title: &str, vars: Vec<Var>) -> io::Result<()> {
        if vars.is_empty() { Ok(()) } else { writeln!(out, "  {title}: {}", self.list(vars)) }
    }

    fn lits_json(self, lits: &[Lit]) -> Value {
        json!({ "selected": self.names(with_value(lits, true)), "deselected": self.names(with_value(lits, false)) })
    }
}

fn with_value(lits: &[Lit], value: bool) -> Vec<Var> {
    lits.iter().filter(|lit| lit.is_positive() == value).map(|lit| lit.var()).collect()
}
