//! Random statements.

use super::Construct;
use super::program::{Channel, Writer};

/// What a statement stands inside.
#[derive(Clone, Copy, Default)]
struct Within {
    depth: usize,
    can_break: bool,
    in_atomic: bool,
    in_d_step: bool,
    /// Nothing before it in its option or block is a step, so it shares its location with others.
    is_first: bool,
}

impl Within {
    fn inner(self) -> Self {
        Self { depth: self.depth + 1, is_first: true, ..self }
    }

    fn line(self) -> String {
        format!("\n{}", "   ".repeat(self.depth + 1))
    }
}

impl Writer<'_> {
    pub fn body(&mut self) -> String {
        let (top, repeats) = (Within::default(), self.chance(50));
        let within = if repeats { top.inner() } else { top };
        let mut statements = vec![if repeats { self.basic(within) } else { self.statement(top) }];
        while self.budget > 0 {
            statements.push(self.statement(Within { is_first: false, ..within }));
        }
        let statements = statements.join(&format!(";{}", within.line()));
        match repeats {
            true => format!("   {}do\n   :: {statements}\n   od", self.label()),
            false => format!("   {statements}"),
        }
    }

    /// Perhaps a new label, with its colon.
    fn label(&mut self) -> String {
        let prefix = if self.wants(Construct::Marks, 25) {
            self.pick(&["end", "end", "progress", "progress", "accept"])
        } else if self.wants(Construct::Goto, 20) || self.wants(Construct::Remote, 15) {
            "L"
        } else {
            return String::new();
        };
        self.labels.push(format!("{prefix}{}", self.labels.len()));
        format!("{}: ", self.labels[self.labels.len() - 1])
    }

    fn sequence(&mut self, within: Within) -> String {
        let mut text = self.statement(within);
        while self.budget > 0 && self.chance(if within.in_atomic || within.in_d_step { 65 } else { 40 }) {
            text += &format!(";{}{}", within.line(), self.statement(Within { is_first: false, ..within }));
        }
        text
    }

    fn statement(&mut self, within: Within) -> String {
        let (may_nest, is_plain) = (within.depth < 3 && self.budget > 1, !within.is_first && !within.in_d_step);
        let kind = self.rng.u8(..if may_nest { 20 } else { 10 });
        if kind == 19 && is_plain && self.has(Construct::Unless) {
            let (main, escape) = (self.sequence(within.inner()), self.basic(within.inner()));
            let escape = if self.chance(70) { format!("{} -> {escape}", self.condition()) } else { escape };
            return format!("{{ {main} }} unless {{ {escape} }}");
        }
        let label = if is_plain { self.label() } else { String::new() };
        label
            + &match kind {
                10..=12 => self.choice(false, within),
                13 => self.choice(true, within),
                14 | 15 if self.has(Construct::Atomic) && !within.in_d_step => {
                    format!("atomic {{ {} }}", self.sequence(Within { in_atomic: true, ..within.inner() }))
                }
                16 if self.has(Construct::DStep) && !within.in_d_step => {
                    let inside = Within { in_d_step: true, can_break: false, ..within.inner() };
                    format!("d_step {{ {} }}", self.sequence(inside))
                }
                17 if is_plain && self.has(Construct::Data) => match self.rng.bool() {
                    true => format!("for (m : 0 .. 1) {{ {} = m }}", self.pick(&["a[m]", "x", "l"])),
                    false => format!("select ({} : 0 .. {})", self.pick(&["x", "l"]), self.pick(&["2", "y"])),
                },
                18 if is_plain && self.has(Construct::Unless) => format!("{{ {} }}", self.sequence(within.inner())),
                _ => self.basic(within),
            }
    }

    fn choice(&mut self, repeats: bool, within: Within) -> String {
        let inside = Within { can_break: within.can_break || repeats, ..within.inner() };
        let must_not_block = within.in_d_step && !self.has(Construct::Faults);
        if repeats && (must_not_block || self.chance(20)) {
            self.budget -= 1;
            let counter = self.pick(&["l", "m", "x"]);
            let stop = if within.is_first { format!("{counter} >= 2") } else { "else".to_owned() };
            return format!("do :: {counter} < 2 -> {counter}++ :: {stop} -> break od");
        }
        let (has_guards, mut options) = (!self.features.is_empty() && self.chance(60), Vec::new());
        for _ in 0..self.rng.u8(1..=2) + u8::from(self.budget > 4 && self.chance(30)) {
            let is_guarded = has_guards && !self.wants(Construct::FeatureValues, 20);
            let guard = if is_guarded { format!("{} -> ", self.feature_guard()) } else { String::new() };
            options.push(guard + &self.sequence(inside) + &self.jump(inside));
        }
        // Spin refuses a location with two.
        if !within.is_first && (must_not_block || self.wants(Construct::Else, 60) || has_guards && self.chance(70)) {
            let option = format!("else -> {}{}", self.basic(Within { is_first: false, ..inside }), self.jump(inside));
            options.insert(self.rng.usize(..=options.len()), option);
        }
        if repeats && self.chance(60) {
            options.push(if self.rng.bool() { "break".to_owned() } else { format!("{} -> break", self.condition()) });
        }
        let (line, [open, close]) = (within.line(), if repeats { ["do", "od"] } else { ["if", "fi"] });
        format!("{open}{line}:: {}{line}{close}", options.join(&format!("{line}:: ")))
    }

    /// Perhaps a jump to end an option.
    fn jump(&mut self, within: Within) -> String {
        if within.can_break && self.chance(30) {
            "; break".to_owned()
        } else if !within.in_d_step && !self.labels.is_empty() && self.wants(Construct::Goto, 25) {
            format!("; goto {}", self.pick(&self.labels.clone()))
        } else {
            String::new()
        }
    }

    fn basic(&mut self, within: Within) -> String {
        self.budget = self.budget.saturating_sub(1);
        let may_block = !within.in_d_step || within.is_first || self.wants(Construct::Faults, 50);
        let is_active = self.process < Some(self.active);
        let statement = match self.rng.u8(..24) {
            0..=2 if may_block => Some(self.condition()),
            3..=9 if may_block => self.communication(within),
            10 if may_block && self.has(Construct::Timeout) => Some("timeout".to_owned()),
            11 | 12 if self.has(Construct::Assertions) => {
                Some(format!("assert({} || {})", self.condition(), self.condition()))
            }
            13 | 14 if self.has(Construct::Run) && is_active && !within.in_d_step => {
                let priority = if self.wants(Construct::Priorities, 50) { " priority 2" } else { "" };
                let (value, process) = (self.value(), self.active);
                let run = format!("run p{process}(given, {value}){priority}");
                Some(format!("atomic {{ _nr_pr <= {} -> {run} }}", self.active))
            }
            // The channel of a process can be used after its end only by way of a fault.
            15 if self.has(Construct::Run) && self.has(Construct::Faults) && may_block => {
                Some(if is_active { "post?given" } else { "post!own" }.to_owned())
            }
            16 if self.has(Construct::Priorities) => Some(format!("set_priority(_pid, {})", self.rng.u8(1..=2))),
            17 | 18 if self.knobs.favours_reductions => Some(format!("unread = {}", self.value())),
            19 if !within.is_first => Some(self.pick(&["skip", "skip; skip", "printf(\"%d\\n\", x)"]).to_owned()),
            _ => None,
        };
        statement.unwrap_or_else(|| format!("{} = {}", self.variable(), self.value()))
    }

    fn communication(&mut self, within: Within) -> Option<String> {
        let usable = self.channels.iter().filter(|channel| channel.is_buffered || !within.in_d_step);
        let Channel { name, is_buffered, fields, ends } = self.rng.choice(usable.collect::<Vec<_>>())?.clone();
        let sends = match ends {
            Some((sender, _)) if self.process == Some(sender) => true,
            Some((_, receiver)) if self.process == Some(receiver) => false,
            Some(_) => return None,
            None => self.chance(55),
        };
        let mut is_extra = || is_buffered && self.wants(Construct::ChannelExtras, 35);
        let (is_doubled, keeps) = (is_extra(), is_extra());
        let field = |_| match (sends, self.rng.u8(..6)) {
            (true, 0..=2) => self.value(),
            (true, _) | (false, 0) => self.rng.u8(..2).to_string(),
            (false, 1) => format!("eval({})", self.variable()),
            (false, 2) => "_".to_owned(),
            (false, _) => self.variable(),
        };
        let (fields, operator) = ((0..fields).map(field).collect::<Vec<_>>().join(","), if sends { "!" } else { "?" });
        let fields = if keeps && !sends { format!("<{fields}>") } else { fields };
        Some(format!("{name}{}{fields}", operator.repeat(1 + usize::from(is_doubled))))
    }
}
