//! Whether a reply is one that the model allows, by ioco with quiescence.

use kindred_formats::suite::{Step, Value};

use crate::adapter::{Breakage, Observed, Reply};
use crate::event::Event;
use crate::notation::{from_value, to_value};
use crate::solver::Solver;
use crate::term::Term;
use crate::tracker::Tracker;

/// What was wrong with a reply.
#[derive(Clone, Debug)]
pub enum Complaint {
    Output(Box<Step>),
    Silence,
    Refusal,
    /// It took an input that a negative test says it must refuse.
    Acceptance,
    /// With what the system reported, and each state that the model can be in.
    Bridge {
        observed: String,
        states: Vec<String>,
    },
    Broken(Breakage),
}

impl Complaint {
    pub fn kind(&self) -> &'static str {
        match self {
            Complaint::Output(_) => "output",
            Complaint::Silence => "silence",
            Complaint::Refusal => "refusal",
            Complaint::Acceptance => "acceptance",
            Complaint::Bridge { .. } => "bridge",
            Complaint::Broken(Breakage::Closed(_) | Breakage::Error(_)) => "crash",
            Complaint::Broken(Breakage::Hung(_)) => "hang",
            Complaint::Broken(Breakage::Flood) => "flood",
            Complaint::Broken(Breakage::Garbage(_)) => "garbage",
        }
    }

    pub fn observed(&self) -> String {
        match self {
            Complaint::Output(step) => step.to_string(),
            Complaint::Silence => "no output".into(),
            Complaint::Refusal => "a refusal of the input".into(),
            Complaint::Acceptance => "no refusal".into(),
            Complaint::Bridge { observed, .. } => observed.clone(),
            Complaint::Broken(breakage) => breakage.to_string(),
        }
    }

    /// What the model allowed instead. `tracker` is as the complaint left it.
    pub fn expected(&self, tracker: &Tracker, solver: &mut Solver) -> Vec<String> {
        match self {
            Complaint::Bridge { states, .. } => states.iter().map(|state| format!("the bridge of {state}")).collect(),
            Complaint::Acceptance => vec!["a refusal".into()],
            _ => {
                let may_rest = tracker.clone().rest(solver);
                tracker.expected(solver).into_iter().chain(may_rest.then(|| "no output".into())).collect()
            }
        }
    }
}

fn bridge_complaint(tracker: &Tracker, solver: &Solver, observed: &Observed) -> Complaint {
    let (system, model) = (solver.system, solver.system.model);
    let states = tracker.situations().take(4).map(|situation| {
        let state = &situation.state;
        let places = state.places.iter().zip(&model.processes).map(|(&at, it)| model[it.machine][at].names.join(" "));
        let values = state
            .values
            .iter()
            .zip(&system.slots)
            .map(|(value, slot)| (value, &model[slot.1]))
            .filter(|it| !it.1.scratch && it.1.elements() == 1);
        let values = Vec::from_iter(
            values.map(|(value, it)| format!("{} = {}", it.element_name(0), to_value(model, value, it.ty))),
        );
        format!(
            "{}{}{}",
            Vec::from_iter(places).join(", "),
            if values.is_empty() { "" } else { ", with " },
            values.join(", ")
        )
    });
    let observed = Vec::from_iter(observed.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ");
    Complaint::Bridge { observed, states: states.collect() }
}

/// Gives the output, or none once the system is idle.
pub fn judge(tracker: &mut Tracker, solver: &mut Solver, reply: &Reply) -> Result<Option<Event>, Complaint> {
    follow(tracker, solver, reply).inspect_err(|_| {
        let seen =
            if let Reply::Output(step) = reply { Event::directed(solver.system.model, step, true) } else { None };
        tracker.allow_for_faults(solver, seen.as_ref());
    })
}

fn follow(tracker: &mut Tracker, solver: &mut Solver, reply: &Reply) -> Result<Option<Event>, Complaint> {
    let model = solver.system.model;
    match reply {
        Reply::Output(step) => {
            let event = Event::directed(model, step, true).filter(|it| tracker.follow(solver, it));
            event.map(Some).ok_or_else(|| Complaint::Output(Box::new(step.clone())))
        }
        Reply::Idle(_) if !tracker.rest(solver) => Err(Complaint::Silence),
        Reply::Idle(observed) => {
            let value = |(name, ty): &(String, _)| {
                let value = observed.get(name).map(|raw| serde_json::from_str::<Value>(raw.get()).ok());
                value.map_or(Term::Unknown, |value| {
                    value.and_then(|it| from_value(model, &it, *ty)).unwrap_or(Term::Undefined)
                })
            };
            let values: Vec<Term> = model.observations.iter().map(value).collect();
            if tracker.observe(solver, &values) { Ok(None) } else { Err(bridge_complaint(tracker, solver, observed)) }
        }
        Reply::Refused => Err(Complaint::Refusal),
        Reply::Broken(breakage) => Err(Complaint::Broken(breakage.clone())),
    }
}
