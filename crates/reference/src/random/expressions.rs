//! Random values and conditions.

use super::Construct;
use super::program::{Channel, Writer};

impl Writer<'_> {
    pub fn feature(&mut self) -> String {
        format!("f.{}", self.pick(self.features))
    }

    pub fn feature_guard(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| format!("{}{}", self.pick(&["", "", "!"]), self.feature()));
        match self.rng.u8(..6) {
            0 => format!("{a} && {b}"),
            1 => format!("{a} || {b}"),
            _ => a,
        }
    }

    fn may_fault(&mut self, percent: u8) -> bool {
        self.process.is_some() && self.wants(Construct::Faults, percent)
    }

    pub fn variable(&mut self) -> String {
        let local_share = if self.knobs.favours_reductions { 75 } else { 25 };
        if self.process.is_some() && self.chance(local_share) {
            return self.pick(&["l", "m"]).to_owned();
        }
        if !self.wants(Construct::Data, 30) {
            return self.pick(&["x", "x", "y", "y", "z"]).to_owned();
        }
        let index = if self.may_fault(40) { self.pick(&["x", "l"]) } else { self.pick(&["0", "1", "z", "y % 2"]) };
        self.pick(&["a[#]", "a[#]", "r[#].u", "r[#].v"]).replace('#', index)
    }

    /// From 0 to 2.
    pub fn value(&mut self) -> String {
        let variable = self.variable();
        match self.rng.u8(..12) {
            0 | 1 if self.has(Construct::FeatureValues) => format!("({variable} + {}) % 3", self.feature()),
            2 if self.may_fault(100) => format!("2 / {variable}"),
            3 => format!("({} -> {variable} : {})", self.comparison(), self.rng.u8(..3)),
            4 => variable,
            5..=7 => format!("({variable} + 1) % 3"),
            _ => self.rng.u8(..3).to_string(),
        }
    }

    fn comparison(&mut self) -> String {
        let right = if self.chance(20) { self.variable() } else { self.rng.u8(..3).to_string() };
        format!("{} {} {right}", self.variable(), self.pick(&["==", "!=", "!=", "<=", ">="]))
    }

    pub fn condition(&mut self) -> String {
        let buffered: Vec<Channel> = self.channels.iter().filter(|channel| channel.is_buffered).cloned().collect();
        match self.rng.u8(..14) {
            0 => format!("{} {} {}", self.comparison(), self.pick(&["&&", "||"]), self.comparison()),
            1 | 2 if self.has(Construct::FeatureValues) => {
                format!("({}) {} {}", self.feature_guard(), self.pick(&["&&", "||"]), self.comparison())
            }
            3 if !buffered.is_empty() => {
                let name = self.pick(&buffered).name;
                self.pick(&["len(#) == 0", "len(#) > 0", "len(#) < 2"]).replace('#', &name)
            }
            4 if !buffered.is_empty() && self.has(Construct::ChannelExtras) => {
                let Channel { name, fields, .. } = self.pick(&buffered);
                format!("{name}{}[{}{}]", self.pick(&["?", "??"]), self.rng.u8(..2), ",_".repeat(fields - 1))
            }
            5 if !self.remote.is_empty() => self.pick(&self.remote.clone()),
            6 if self.wants(Construct::Remote, 30) => self.pick(&["_last == 1", "_nr_pr < 3"]).to_owned(),
            _ => self.comparison(),
        }
    }

    /// A condition for a property.
    pub fn atom(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 if !self.remote.is_empty() => self.pick(&self.remote.clone()),
            2 if self.wants(Construct::Remote, 50) => self.pick(&["enabled(0)", "pc_value(0) > 3"]).to_owned(),
            3 if self.has(Construct::FeatureValues) => self.feature(),
            // A formula that is read later cannot make the reference track `_last`.
            _ => std::iter::repeat_with(|| self.condition()).find(|atom| !atom.contains("_last")).unwrap_or_default(),
        }
    }
}
