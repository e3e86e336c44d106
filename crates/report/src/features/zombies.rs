//! Zombies, each with the selection that exposes it and the two chains of inference that collide.

use std::io::{self, Write};

use kindred_products::{Inference, Origin, Zombie, Zombies};
use serde_json::json;

use super::FeatureReport;
use crate::{BAD, GOOD, HEADING, UNSURE, counted, write_json};

impl FeatureReport<'_> {
    /// `origins` has one entry for each clause that was searched.
    pub fn zombies_text(self, out: &mut dyn Write, zombies: &Zombies, origins: &[Origin]) -> io::Result<()> {
        for zombie in &zombies.found {
            let name = self.list([zombie.feature]);
            let when = match &zombie.selection[..] {
                [] => "from the start".to_owned(),
                selection => format!("after selecting {}", self.list(selection.iter().copied())),
            };
            writeln!(out, "{HEADING}{name}{HEADING:#} is offered {when}, but selecting it fails.")?;
            for (title, chain) in ["On one hand", "On the other"].into_iter().zip(&zombie.chains) {
                writeln!(out, "  {title}")?;
                let width = chain.iter().map(|step| self.shown(step.lit).chars().count()).max().unwrap_or(0);
                for step in chain {
                    let reason = step.clause.map_or("selected".to_owned(), |it| self.premise(origins[it]).to_string());
                    writeln!(out, "    {:width$}  {reason}", self.shown(step.lit))?;
                }
            }
            writeln!(out)?;
        }
        let found = counted(zombies.found.len(), "zombie");
        match (zombies.stopped, zombies.found.is_empty()) {
            (None, true) => writeln!(out, "{GOOD}No zombies{GOOD:#}: no selection of features leads to a conflict."),
            (None, false) => writeln!(out, "{BAD}{found}{BAD:#}, and no other feature is one."),
            (Some(limit), _) => {
                let undecided = counted(zombies.undecided.len(), "feature");
                writeln!(out, "{found} so far. {UNSURE}{undecided} undecided{UNSURE:#}, because {limit}:")?;
                writeln!(out, "  {}", self.list(zombies.undecided.iter().copied()))
            }
        }
    }

    pub fn zombies_json(self, out: &mut dyn Write, zombies: &Zombies, origins: &[Origin]) -> io::Result<()> {
        let step = |step: &Inference| {
            let rule = step.clause.map(|clause| self.premise(origins[clause]));
            json!({ "feature": self.name(step.lit.var()), "selected": step.lit.is_positive(), "rule": rule })
        };
        let zombie = |zombie: &Zombie| {
            json!({
                "feature": self.name(zombie.feature),
                "selection": self.names(zombie.selection.iter().copied()),
                "chains": zombie.chains.each_ref().map(|chain| chain.iter().map(step).collect::<Vec<_>>()),
            })
        };
        let body = json!({
            "complete": zombies.undecided.is_empty(),
            "zombies": zombies.found.iter().map(zombie).collect::<Vec<_>>(),
            "undecided": self.names(zombies.undecided.iter().copied()),
            "stopped": zombies.stopped.map(|limit| limit.to_string()),
        });
        write_json(out, &body)
    }
}
