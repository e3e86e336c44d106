//! Random machines with data, beside a plain interpreter that tries every value.
//!
//! The guards keep all numbers below `SIZE`, though the types do not say so, so the interpreter sees all there is.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use fastrand::Rng;
use kindred::live::{Standing, Target, Testing, Verdict};
use kindred::{Budget, Family, Opening, Sources};
use serde_json::{Value, json};

const SIZE: i64 = 4;
const NAMES: [&str; 3] = ["x", "y", "p"];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Trigger {
    Input(usize),
    Output(usize),
    Silent,
}

/// One of `NAMES` or none, plus a number.
#[derive(Clone, Copy)]
struct Sum(usize, i64);

#[derive(Clone)]
struct Switch {
    source: usize,
    trigger: Trigger,
    needs_feature: bool,
    tests: Vec<(Sum, &'static str, Sum)>,
    update: Option<(usize, Sum)>,
    target: usize,
}

type State = (usize, [i64; 2]);

impl Sum {
    fn random(rng: &mut Rng) -> Self {
        Sum(rng.usize(..4), rng.i64(0..SIZE) * i64::from(rng.bool()))
    }

    fn text(self) -> String {
        format!("({} + {})", NAMES.get(self.0).unwrap_or(&"0"), self.1)
    }

    fn value(self, [x, y]: [i64; 2], p: i64) -> i64 {
        [x, y, p, 0][self.0] + self.1
    }
}

impl Switch {
    fn random(rng: &mut Rng, source: usize, states: usize) -> Self {
        let trigger = match rng.u8(..8) {
            0 => Trigger::Silent,
            1..3 => Trigger::Output(rng.usize(..2)),
            _ => Trigger::Input(rng.usize(..2)),
        };
        // Only inputs lead back, so a system always comes to rest.
        let target =
            if matches!(trigger, Trigger::Input(_)) { rng.usize(..=states) } else { rng.usize(source + 1..=states) };
        let test = |rng: &mut Rng| (Sum::random(rng), ["==", "!=", "<", "<="][rng.usize(..4)], Sum::random(rng));
        let tests = (0..rng.usize(..3)).map(|_| test(rng)).collect();
        let update = rng.bool().then(|| (rng.usize(..2), Sum::random(rng)));
        Self { source, trigger, needs_feature: rng.u8(..6) == 0, tests, update, target }
    }

    fn text(&self) -> String {
        let mut text = match self.trigger {
            Trigger::Input(gate) => format!("on i{gate}(p)"),
            Trigger::Output(gate) => format!("for p in int emit o{gate}(p)"),
            Trigger::Silent => "for p in int step".into(),
        };
        text += &format!(" if 0 <= p && p < {SIZE}{}", if self.needs_feature { " && F" } else { "" });
        self.tests.iter().for_each(|(left, op, right)| text += &format!(" && {} {op} {}", left.text(), right.text()));
        self.update.iter().for_each(|(to, sum)| text += &format!(" {{ {} = {} % {SIZE} }}", NAMES[*to], sum.text()));
        format!("{text} -> S{}", self.target)
    }

    fn take(&self, (place, mut values): State, p: i64) -> Option<State> {
        let holds = |&(left, op, right): &(Sum, &str, Sum)| {
            let order = left.value(values, p).cmp(&right.value(values, p));
            [("==", order.is_eq()), ("!=", order.is_ne()), ("<", order.is_lt()), ("<=", order.is_le())]
                .contains(&(op, true))
        };
        (place == self.source && (0..SIZE).contains(&p) && self.tests.iter().all(holds)).then_some(())?;
        self.update.into_iter().for_each(|(to, sum)| values[to] = sum.value(values, p) % SIZE);
        Some((self.target, values))
    }
}

#[derive(Clone)]
struct Machine(Vec<Switch>, bool);

impl Machine {
    /// The last state has only inputs.
    fn random(rng: &mut Rng) -> Self {
        let (states, mut switches) = (rng.usize(1..5), Vec::new());
        for source in 0..states {
            switches.extend(Vec::from_iter((0..rng.usize(1..5)).map(|_| Switch::random(rng, source, states))));
        }
        switches.push(Switch { source: states, trigger: Trigger::Input(0), ..Switch::random(rng, 0, states) });
        Self(switches, rng.bool())
    }

    fn family(&self, sources: &mut Sources) -> (Family, String) {
        let mut text = "features F\ninput i0(p: int), i1(p: int)\noutput o0(p: int), o1(p: int)\n".to_owned();
        text += "machine M {\nvar x: int\nvar y: int\n";
        for state in self.0.chunk_by(|a, b| a.source == b.source) {
            let switches = Vec::from_iter(state.iter().map(Switch::text)).join("\n  ");
            text += &format!("state S{} {{\n  {switches}\n}}\n", state[0].source);
        }
        text += "}";
        let file = sources.add("random.kin", &text);
        let mut family = Family::parse(sources, file, &Opening::default()).expect(&text);
        family.select(sources, if self.1 { "F" } else { "!F" }).unwrap();
        (family, text)
    }

    /// Each as its switch's position, its trigger, its value and its target.
    fn steps(&self, state: State) -> Vec<(usize, Trigger, i64, State)> {
        let switches = self.0.iter().enumerate().filter(|it| self.1 || !it.1.needs_feature);
        switches
            .flat_map(|(at, it)| (0..SIZE).filter_map(move |p| Some((at, it.trigger, p, it.take(state, p)?))))
            .collect()
    }

    fn closure(&self, mut states: BTreeSet<State>, follows: impl Fn(Trigger) -> bool) -> BTreeSet<State> {
        let mut waiting = Vec::from_iter(states.iter().copied());
        while let Some(state) = waiting.pop() {
            waiting.extend(self.steps(state).iter().filter(|it| follows(it.1) && states.insert(it.3)).map(|it| it.3));
        }
        states
    }

    fn reachable(&self) -> BTreeSet<usize> {
        let states = self.closure([State::default()].into(), |_| true);
        states.into_iter().flat_map(|state| self.steps(state)).map(|step| step.0).collect()
    }

    /// An event that is none is quiescence. An input that no state takes must not be sent.
    fn allows(&self, trace: &[Option<(Trigger, i64)>]) -> bool {
        let mut states = BTreeSet::from([State::default()]);
        for event in trace {
            states = self.closure(states, |it| it == Trigger::Silent);
            let Some(event) = *event else {
                states.retain(|&state| self.steps(state).iter().all(|it| matches!(it.1, Trigger::Input(_))));
                continue;
            };
            let steps = Vec::from_iter(states.iter().flat_map(|&state| self.steps(state)));
            let next: BTreeSet<State> = steps.iter().filter(|it| (it.1, it.2) == event).map(|it| it.3).collect();
            assert!(states.is_empty() || !next.is_empty() || !matches!(event.0, Trigger::Input(_)), "{trace:?}");
            states = next;
        }
        !states.is_empty()
    }

    /// Plays one connection, and gives each trace from a reset.
    fn play(&self, listener: &TcpListener, rng: &mut Rng) -> Vec<Vec<Option<(Trigger, i64)>>> {
        let (socket, mut state, mut traces) = (listener.accept().unwrap().0, State::default(), Vec::<Vec<_>>::new());
        for line in BufReader::new(&socket).lines().map_while(Result::ok) {
            let (message, mut reply): (Value, _) = (serde_json::from_str(&line).unwrap(), String::new());
            if let Some(name) = message["input"].as_str() {
                let event = (Trigger::Input(name[1..].parse().unwrap()), message["args"][0].as_i64().unwrap());
                let steps = Vec::from_iter(self.steps(state).into_iter().filter(|it| (it.1, it.2) == event));
                traces.last_mut().unwrap().push(Some(event));
                state = rng.choice(steps).map_or(state, |it| it.3);
            } else {
                state = State::default();
                traces.push(Vec::new());
            }
            let own =
                |state| Vec::from_iter(self.steps(state).into_iter().filter(|it| !matches!(it.1, Trigger::Input(_))));
            while let Some((_, trigger, p, target)) = rng.choice(own(state)) {
                if let Trigger::Output(gate) = trigger {
                    reply += &format!("{}\n", json!({"output": format!("o{gate}"), "args": [p]}));
                    traces.last_mut().unwrap().push(Some((trigger, p)));
                }
                state = target;
            }
            traces.last_mut().unwrap().push(None);
            (&socket).write_all(format!("{reply}{{\"idle\": true}}\n").as_bytes()).ok();
        }
        traces
    }
}

fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("KINDRED_SEEDS").ok();
    let ends = given.as_deref().and_then(|it| it.split_once(".."));
    ends.map_or(0..150, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
}

#[test]
fn purposes_cover_exactly_the_switches_that_can_be_reached() {
    let (mut dead, mut proved) = (0, 0);
    for seed in seeds() {
        let machine = Machine::random(&mut Rng::with_seed(seed));
        let ((family, text), reachable) = (machine.family(&mut Sources::default()), machine.reachable());
        let purposes = family.purposes(Testing { seed, ..Testing::default() }, &Budget::default()).unwrap();
        for (switch, &standing) in purposes.standings.iter().enumerate() {
            assert_eq!(
                standing == Standing::Covered,
                reachable.contains(&switch),
                "seed {seed}, switch {switch}\n{text}"
            );
            dead += usize::from(standing != Standing::Covered);
            proved += usize::from(standing == Standing::Unreachable);
        }
    }
    assert!(10 * proved >= 9 * dead, "only {proved} of {dead} are proved unreachable");
}

#[test]
fn a_system_fails_exactly_if_it_shows_a_trace_that_the_model_has_not() {
    let mut verdicts = [0; 2];
    // In the last, a silent step's guard ties its choice to a value that is not known.
    for seed in seeds().chain([786]) {
        let rng = &mut Rng::with_seed(seed);
        let model = Machine::random(rng);
        let (mut system, changed) = (model.clone(), rng.usize(..model.0.len()));
        let Switch { source, .. } = model.0[changed];
        if let Some(last) = model.0.last().filter(|last| last.source > source && seed % 4 > 0) {
            system.0[changed] = Switch::random(rng, source, last.source);
        }
        let ((family, text), budget) = (model.family(&mut Sources::default()), Budget::default());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = Some(listener.local_addr().unwrap().to_string());
        let player = std::thread::spawn(move || system.play(&listener, &mut Rng::with_seed(seed)));
        let (target, testing) = (
            Target { command: None, address, ..Target::command("") },
            Testing { seed, most_steps: Some(150), program: None },
        );
        let tested = family.test(&family.deployed(&budget).unwrap(), &target, None, testing, &budget).unwrap();

        let mut traces = player.join().unwrap();
        if tested.steps == 150 && matches!(tested.verdict, Verdict::Pass) {
            // The last replies lie past the bound.
            let last = traces.last_mut().unwrap();
            last.truncate(
                last.iter().rposition(|it| matches!(it, Some((Trigger::Input(_), _)))).map_or(0, |at| at + 1),
            );
        }
        let conforms = traces.iter().all(|trace| model.allows(trace));
        match tested.verdict {
            Verdict::Pass => assert!(conforms, "seed {seed}\n{text}\n{traces:?}"),
            Verdict::Fail(..) => assert!(!conforms, "seed {seed}\n{text}\n{:?}", tested.verdict),
            Verdict::Inconclusive(why) => panic!("seed {seed}\n{text}\n{why:?}"),
        }
        let reachable = model.reachable();
        for (switch, &standing) in tested.standings.iter().enumerate().filter(|it| *it.1 != Standing::Missed) {
            assert_eq!(
                standing == Standing::Covered,
                reachable.contains(&switch),
                "seed {seed}, switch {switch}\n{text}"
            );
        }
        verdicts[usize::from(conforms)] += 1;
    }
    assert!(verdicts.iter().all(|&count| 20 * count >= seeds().count() - 1), "{verdicts:?}");
}
