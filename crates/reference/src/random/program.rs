//! The top level of a random model: declarations, proctypes, claims and monitors.

use fastrand::Rng;

use super::{Construct, Knobs};

#[derive(Clone)]
pub struct Channel {
    pub name: String,
    pub is_buffered: bool,
    pub fields: usize,
    /// The only proctypes that send and receive, when there is such a rule.
    pub ends: Option<(usize, usize)>,
}

pub struct Writer<'a> {
    pub rng: Rng,
    pub knobs: &'a Knobs,
    pub features: &'a [String],
    constructs: Vec<Construct>,
    pub channels: Vec<Channel>,
    /// How many proctypes are active. The one after them is started by `run`.
    pub active: usize,
    /// The proctype being written, or `None` in a property.
    pub process: Option<usize>,
    /// How many more statements it should get.
    pub budget: usize,
    /// Its labels so far.
    pub labels: Vec<String>,
    /// Conditions on the labels and locals of the proctypes that are finished.
    pub remote: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(mut rng: Rng, knobs: &'a Knobs, features: &'a [String]) -> Self {
        // These change so much that they would hide the rest.
        let is_rare = |construct| matches!(construct, Construct::Priorities | Construct::Provided | Construct::Faults);
        let constructs = knobs.constructs.iter().copied().filter(|&c| rng.u8(..100) < if is_rare(c) { 20 } else { 55 });
        let (constructs, active) = (constructs.collect(), rng.usize(knobs.processes.min(2)..=knobs.processes));
        let (channels, labels, remote) = Default::default();
        Self { rng, knobs, features, constructs, channels, active, process: None, budget: 0, labels, remote }
    }

    pub fn has(&self, construct: Construct) -> bool {
        self.constructs.contains(&construct) && (construct != Construct::FeatureValues || !self.features.is_empty())
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn wants(&mut self, construct: Construct, percent: u8) -> bool {
        self.has(construct) && self.chance(percent)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// The text and the atoms.
    pub fn program(mut self) -> (String, Vec<String>) {
        let mut text = self.declarations();
        if self.has(Construct::Run) {
            text += &self.proctype(self.active);
        }
        for process in 0..self.active {
            text += &self.proctype(process);
        }
        self.process = None;
        let atoms: Vec<String> = (0..4).map(|_| self.atom()).collect();
        if self.has(Construct::Never) {
            text += &self.claim(&atoms);
        }
        if self.has(Construct::Monitor) && !self.channels.is_empty() {
            text += &self.monitor();
        }
        (text, atoms)
    }

    fn declarations(&mut self) -> String {
        let mut text = String::new();
        if !self.features.is_empty() {
            text += &format!("typedef features {{ bool {} }}\nfeatures f;\n", self.features.join("; bool "));
        }
        text += &format!("byte x = {}, y;\nbit z;\n", self.initial_value());
        if self.knobs.favours_reductions {
            text += "byte unread;\n";
        }
        if self.has(Construct::Data) {
            text += &format!("typedef pair {{ byte u = {}; bit v }}\npair r[2];\nbyte a[2];\n", self.initial_value());
        }
        let mut capacities = Vec::new();
        if self.has(Construct::Buffered) || self.knobs.favours_reductions {
            capacities.extend([2, 1].into_iter().take(self.rng.usize(1..=2)));
        }
        if self.has(Construct::Rendezvous) {
            capacities.push(0);
        }
        for capacity in capacities {
            let (name, fields) = (format!("c{capacity}"), if self.chance(25) { 2 } else { 1 });
            text += &format!("chan {name} = [{capacity}] of {{ {} }};\n", ["byte", "bit"][..fields].join(", "));
            let sender = self.rng.usize(..self.active);
            let ends = Some((sender, (sender + 1) % self.active)).filter(|_| self.knobs.favours_reductions);
            self.channels.push(Channel { name, is_buffered: capacity > 0, fields, ends });
        }
        if self.has(Construct::Run) {
            text += "chan post = [1] of { chan };\nchan spare = [1] of { byte };\n";
            self.channels.push(Channel { name: "spare".to_owned(), is_buffered: true, fields: 1, ends: None });
        }
        text
    }

    fn initial_value(&mut self) -> String {
        if self.wants(Construct::FeatureValues, 40) { self.feature() } else { self.rng.u8(..2).to_string() }
    }

    fn proctype(&mut self, process: usize) -> String {
        (self.process, self.labels) = (Some(process), Vec::new());
        let (is_active, shared) = (process < self.active, self.channels.len());
        self.budget = if is_active { self.knobs.statements } else { self.knobs.statements / 2 };
        let mut text = match is_active {
            true => format!("\nactive proctype p{process}()"),
            false => format!("\nproctype p{process}(chan given; byte l)"),
        };
        if is_active && self.wants(Construct::Priorities, 50) {
            text += " priority 2";
        }
        if self.wants(Construct::Provided, 50) {
            text += &format!(" provided ({} != 2)", self.pick(&["x", "y"]));
        }
        text += " {\n";
        text += &match is_active {
            true => format!("  byte l = {}, m;\n", self.initial_value()),
            false => "  byte m = l;\n  chan own = [1] of { byte };\n".to_owned(),
        };
        if is_active && self.has(Construct::Run) {
            text += "  chan given = spare;\n";
        }
        for name in
            ["given", "own"].into_iter().take(if self.has(Construct::Run) { 2 - usize::from(is_active) } else { 0 })
        {
            self.channels.push(Channel { name: name.to_owned(), is_buffered: true, fields: 1, ends: None });
        }
        text += &self.body();
        self.channels.truncate(shared);
        if self.has(Construct::Remote) {
            let name =
                if is_active && self.rng.bool() { format!("p{process}[{process}]") } else { format!("p{process}") };
            self.remote.extend(self.labels.iter().map(|label| format!("{name}@{label}")));
            self.remote.extend(is_active.then(|| format!("p{process}[{process}]:l == 1")));
        }
        text + "\n}\n"
    }

    fn claim(&mut self, atoms: &[String]) -> String {
        let [a, b] = [(); 2].map(|()| format!("({})", self.pick(atoms)));
        let body = match self.rng.u8(..6) {
            0 => format!("do :: {a} && {b} -> break :: else od"),
            1 => format!("do :: true :: {a} -> break od;\naccept: do :: {b} od"),
            2 => format!("do :: atomic {{ {a} -> assert({b}) }} :: !{a} od"),
            3 => format!("again: do :: {a} -> goto accept :: true od;\naccept: if :: {b} -> goto again fi"),
            4 => format!("do :: {a} -> {b} :: !{a} od"),
            _ => format!("do :: !{a} :: {a} -> break od; {b}; !{b}"),
        };
        format!("\nnever {{\n  {body}\n}}\n")
    }

    fn monitor(&mut self) -> String {
        let channel = self.pick(&self.channels.clone());
        let (name, rest) = (&channel.name, if channel.fields == 2 { ",0" } else { "" });
        let [a, b] = [(); 2].map(|()| format!("{name}{}{}{rest}", self.pick(&["!", "?"]), self.rng.u8(..2)));
        let any = format!("{name}?{}", ["_", "_"][..channel.fields].join(","));
        match self.rng.u8(..4) {
            3 => format!("\ntrace {{ accept: do :: {name}!0{rest} :: {name}!1{rest}; end: {any} od }}\n"),
            0 => format!("\ntrace {{ end: do :: {a}; end2: {b} od }}\n"),
            1 => format!("\ntrace {{ end: do :: {name}!0{rest} :: {name}!1{rest}; end2: {any} od }}\n"),
            _ => format!("\nnotrace {{ {a}; {b} }}\n"),
        }
    }
}
