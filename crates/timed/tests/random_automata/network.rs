//! Random networks of timed automata with two features, and their text for UPPAAL.

use fastrand::Rng;

pub const FEATURES: [&str; 2] = ["F", "G"];
/// The variable `n` has the values below this.
pub const VALUES: i32 = 3;

#[derive(Clone, Copy)]
pub enum Number {
    Constant(i32),
    Variable,
    /// The feature, and the values with and without it.
    Featured(usize, i32, i32),
}

#[derive(Clone, Copy)]
pub enum Test {
    Feature(usize, bool),
    Variable(i32, bool),
    /// A clock, perhaps less another, an operator and a limit. It applies only with the feature, if there is one.
    Clock(usize, Option<usize>, &'static str, Number, Option<usize>),
    At(usize, usize, bool),
}

#[derive(Clone, Copy)]
pub enum Update {
    Count,
    Set(usize, i32),
    /// The clock is reset if the variable has the value.
    ResetIf(usize, i32),
    Copy(usize, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Plain,
    Urgent,
    Broadcast,
}

pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub guard: Vec<Test>,
    /// With whether it sends.
    pub channel: Option<(Channel, bool)>,
    pub updates: Vec<Update>,
}

pub struct Location {
    pub invariant: Vec<Test>,
    pub mark: &'static str,
}

pub struct Process {
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
}

pub struct Network {
    pub clocks: usize,
    pub processes: Vec<Process>,
    /// Whether later processes go before earlier ones.
    pub is_ranked: bool,
    /// Whether no bound is strict, and no step depends on a clock's failing a test.
    pub is_closed: bool,
    has_differences: bool,
}

impl Network {
    pub fn random(rng: &mut Rng) -> Self {
        let (is_closed, is_ranked, has_differences) = (rng.u8(..3) > 0, rng.u8(..5) == 0, rng.u8(..4) == 0);
        let clocks = 2 + usize::from(rng.u8(..5) == 0);
        let mut network = Self { clocks, processes: Vec::new(), is_ranked, is_closed, has_differences };
        network.processes = (0..rng.usize(1..=3)).map(|_| network.process(rng)).collect();
        network.is_closed &= !is_ranked;
        network
    }

    pub fn clock_test(&self, rng: &mut Rng, operators: &[&'static str]) -> Test {
        let operators: Vec<_> = operators.iter().filter(|it| !self.is_closed || it.ends_with('=')).collect();
        let clock = rng.usize(..self.clocks);
        let other = (self.has_differences && rng.u8(..3) == 0).then_some((clock + 1) % self.clocks);
        let limit = match rng.u8(..6) {
            0 => Number::Variable,
            1 | 2 => Number::Featured(rng.usize(..2), rng.i32(0..=3), rng.i32(0..=3)),
            _ => Number::Constant(rng.i32(0..=3)),
        };
        Test::Clock(
            clock,
            other,
            operators[rng.usize(..operators.len())],
            limit,
            (rng.u8(..6) == 0).then(|| rng.usize(..2)),
        )
    }

    fn process(&self, rng: &mut Rng) -> Process {
        let count = rng.usize(2..=3);
        let location = |_| Location {
            invariant: Vec::from_iter((rng.u8(..5) < 3).then(|| self.clock_test(rng, &["<=", "<=", "<"]))),
            mark: ["<urgent/>", "<committed/>"].get(rng.usize(..14)).copied().unwrap_or_default(),
        };
        let locations = (0..count).map(location).collect();
        Process {
            locations,
            edges: (0..count + rng.usize(..4)).map(|edge| self.edge(rng, edge % count, count)).collect(),
        }
    }

    fn edge(&self, rng: &mut Rng, source: usize, count: usize) -> Edge {
        let channels = [Channel::Plain, Channel::Urgent, Channel::Broadcast];
        let channel = channels.get(rng.usize(..9)).map(|&channel| (channel, rng.bool()));
        let can_test_clocks = match channel {
            Some((Channel::Urgent, _)) => false,
            Some((Channel::Broadcast, false)) => !self.is_closed,
            _ => true,
        };
        let test = |_| match rng.u8(..6) {
            0..4 if can_test_clocks => self.clock_test(rng, &["<=", ">=", ">=", "==", "<", ">"]),
            0..5 => Test::Feature(rng.usize(..2), rng.bool()),
            _ => Test::Variable(rng.i32(0..VALUES), rng.bool()),
        };
        let mut guard: Vec<Test> = (0..2).map(test).collect();
        guard.truncate(rng.usize(..=2));
        let update = |_| match (rng.u8(..12), rng.usize(..self.clocks)) {
            (0..3, _) => Update::Count,
            (3, clock) => Update::ResetIf(clock, rng.i32(0..VALUES)),
            (4, clock) if !self.has_differences => Update::Copy(clock, (clock + 1) % self.clocks),
            (kind, clock) => Update::Set(clock, (kind == 5).into()),
        };
        let mut updates: Vec<Update> = (0..2).map(update).collect();
        updates.truncate(rng.usize(..=2));
        Edge {
            source,
            target: if rng.bool() { (source + 1) % count } else { rng.usize(..count) },
            guard,
            channel,
            updates,
        }
    }

    pub fn text(&self) -> String {
        let clocks: Vec<String> = (0..self.clocks).map(|clock| format!("x{clock}")).collect();
        let mut text = format!(
            "<nta><declaration>const bool F = true, G = true; int[0,{VALUES} - 1] n; clock {};\n\
             chan plain; urgent chan hurried; broadcast chan all;</declaration>\n",
            clocks.join(", ")
        );
        let label = |kind: &str, code: String| format!("<label kind=\"{kind}\"><![CDATA[{code}]]></label>");
        for (index, process) in self.processes.iter().enumerate() {
            text += &format!("<template><name>P{index}</name>\n");
            for (id, Location { invariant, mark }) in process.locations.iter().enumerate() {
                let invariant = label("invariant", conjunction(invariant));
                text += &format!("<location id=\"{id}\"><name>L{id}</name>{invariant}{mark}</location>\n");
            }
            text += "<init ref=\"0\"/>\n";
            for Edge { source, target, guard, channel, updates } in &process.edges {
                let channel = channel.map(|(channel, sends)| {
                    format!("{}{}", ["plain", "hurried", "all"][channel as usize], if sends { '!' } else { '?' })
                });
                let updates: Vec<String> = updates.iter().map(Update::text).collect();
                text += &format!("<transition><source ref=\"{source}\"/><target ref=\"{target}\"/>");
                text += &(label("guard", conjunction(guard)) + &label("synchronisation", channel.unwrap_or_default()));
                text += &(label("assignment", updates.join(", ")) + "</transition>\n");
            }
            text += "</template>\n";
        }
        let names: Vec<String> = (0..self.processes.len()).map(|index| format!("P{index}")).collect();
        text + &format!("<system>system {};</system></nta>", names.join(if self.is_ranked { " &lt; " } else { ", " }))
    }
}

pub fn conjunction(tests: &[Test]) -> String {
    tests.iter().map(Test::text).chain(["true".into()]).collect::<Vec<_>>().join(" && ")
}

impl Test {
    fn text(&self) -> String {
        let sign = |is_true: bool| if is_true { "" } else { "!" };
        match *self {
            Test::Feature(feature, has) => format!("{}{}", sign(has), FEATURES[feature]),
            Test::Variable(value, is_equal) => format!("{}(n == {value})", sign(is_equal)),
            Test::At(process, location, is_at) => format!("{}P{process}.L{location}", sign(is_at)),
            Test::Clock(clock, other, operator, limit, feature) => {
                let limit = match limit {
                    Number::Constant(value) => value.to_string(),
                    Number::Variable => "n".into(),
                    Number::Featured(feature, with, without) => format!("({} ? {with} : {without})", FEATURES[feature]),
                };
                let other = other.map_or(String::new(), |other| format!(" - x{other}"));
                format!("({} imply x{clock}{other} {operator} {limit})", feature.map_or("true", |it| FEATURES[it]))
            }
        }
    }
}

impl Update {
    fn text(&self) -> String {
        match self {
            Update::Count => format!("n = (n + 1) % {VALUES}"),
            Update::Set(clock, value) => format!("x{clock} = {value}"),
            Update::ResetIf(clock, value) => format!("n == {value} ? (x{clock} = 0) : 0"),
            Update::Copy(clock, source) => format!("x{clock} = x{source}"),
        }
    }
}
