//! The operators of properties. Their letters can be names too, so only what follows tells them apart.

use kindred_model::{BinaryOp, Extreme};

use super::expression::ORDERINGS;
use super::{Dialect, Parsed, Parser};
use crate::prism::error;
use crate::prism::lexer::Class;
use crate::prism::syntax::{Kind, Name, Node, Operator, Structure, Subject, Sum, Window};

const TEMPORAL: [&str; 6] = ["X", "F", "G", "U", "W", "R"];
/// A threshold has fewer tokens than this.
const LOOKAHEAD: usize = 64;
/// `W` repeats an operand, so each level can double a query.
const MAX_OPERATORS: usize = 12;
const LTL: &str = "a path formula may have only one of X, F, G, U, W and R, outside all parentheses";
const OTHER_PATH: &str = "`E` is supported with X, F and U, and `A` with X, G, W and R, with no bounds";
const OTHER_SUM: &str = "a reward is asked for with `F goal`, `C<=k`, `I=k` or `S`";

fn split(word: &str) -> (&str, Option<Extreme>) {
    let ending = |suffix, extreme| word.strip_suffix(suffix).map(|letter| (letter, Some(extreme)));
    ending("min", Extreme::Infimum).or(ending("max", Extreme::Supremum)).unwrap_or((word, None))
}

impl Parser<'_> {
    pub(super) fn is_at_operator(&self) -> bool {
        self.is_operator(0)
    }

    pub fn has_operator(&self) -> bool {
        self.inside().0.iter().any(|it| self.is_operator(it.0))
    }

    fn is_operator(&self, distance: usize) -> bool {
        let [word, next, after] = [0, 1, 2].map(|more| self.ahead(distance + more).text);
        let is_foreign = matches!(self.dialect, Dialect::Foreign(_));
        match word {
            _ if is_foreign && (next, after) != ("=", "?") && next != "{" && self.is_name(distance) => false,
            "filter" | "multi" | "quantile" => next == "(",
            "A" | "E" => next == "[" && !is_foreign,
            _ if !matches!(split(word).0, "P" | "R" | "S" | "T" | "LRA") => false,
            _ if next == "{" && split(word).0 != "R" => !self.is_name(distance),
            _ if next == "{" || (next, after) == ("=", "?") || matches!(next, "min" | "max") => true,
            _ => {
                let rest = (2..LOOKAHEAD).map(|more| self.ahead(distance + more));
                let mut rest = rest.skip_while(|token| match token.kind {
                    Class::Word => !TEMPORAL.contains(&token.text),
                    kind => kind == Class::Number || ["+", "-", "*", "/", "(", ")", "^"].contains(&token.text),
                });
                ORDERINGS.iter().any(|it| it.0 == next) && rest.next().is_some_and(|token| token.text == "[")
            }
        }
    }

    fn is_temporal(&self, distance: usize) -> bool {
        let word = self.ahead(distance).text;
        TEMPORAL.contains(&word) && !self.is_name(distance) && !self.is_operator(distance)
    }

    fn is_name(&self, distance: usize) -> bool {
        let is_member = (self.position + distance).checked_sub(1).is_some_and(|it| self.tokens[it].text == ".");
        matches!(self.dialect, Dialect::Properties(declares) | Dialect::Foreign(declares) if is_member || declares(self.ahead(distance).text))
    }

    /// The distance of each token up to the bracket that closes the one before, with its depth in parentheses.
    /// What lies in inner square brackets is left out. Also gives the distance of the closing bracket.
    fn inside(&self) -> (Vec<(usize, usize)>, usize) {
        let (mut found, mut round, mut square) = (Vec::new(), 0, 0);
        for distance in 0.. {
            match self.ahead(distance).text {
                "" => return (found, distance),
                "]" | ")" if round + square == 0 => return (found, distance),
                "[" => square += 1,
                "]" => square = usize::saturating_sub(square, 1),
                "(" => round += 1,
                ")" => round = usize::saturating_sub(round, 1),
                _ if square == 0 => found.push((distance, round)),
                _ => {}
            }
        }
        unreachable!("the tokens have an end")
    }

    /// Skips to the closing bracket, and past it.
    fn decline(&mut self, reason: &'static str, close: &str) -> Parsed<Kind> {
        self.position += self.inside().1;
        self.expect(close, "close the bracket").map(|()| Kind::Declined(reason))
    }

    fn state_formula(&mut self) -> Parsed<Node> {
        if !matches!(self.dialect, Dialect::Foreign(_)) || self.is_at_operator() || self.token().kind == Class::Text {
            return self.expression();
        }
        let (start, (inside, close)) = (self.token().span, self.inside());
        let ends = |&(distance, depth): &(usize, usize)| {
            depth == 0 && (self.ahead(distance).text == "," || self.is_temporal(distance))
        };
        let length = inside.iter().find(|it| ends(it)).map_or(close, |it| it.0);
        if length == 0 {
            return Err(self.expected("a condition", "write one here"));
        }
        self.position += length;
        Ok(Node { kind: Kind::Foreign, span: self.since(start) })
    }

    pub(super) fn operator(&mut self) -> Parsed<Kind> {
        if self.operators == MAX_OPERATORS {
            let message = format!("operators are nested more than {MAX_OPERATORS} deep");
            return Err(error(self.token().span, message, "the limit is passed here", "ask in several queries"));
        }
        self.operators += 1;
        self.open_operator().inspect(|_| self.operators -= 1)
    }

    fn open_operator(&mut self) -> Parsed<Kind> {
        let (start, (letter, mut extreme)) = (self.token().span, split(self.advance().text));
        match letter {
            "filter" => return self.filter(),
            "A" | "E" => return self.quantified(letter == "A"),
            "multi" | "quantile" => {
                self.advance();
                return self.decline("quantiles and several objectives at once are not supported", ")");
            }
            _ => {}
        }
        let structure = match letter {
            "R" => self.structure()?,
            _ => Structure::Time,
        };
        if extreme.is_none() && matches!(self.token().text, "min" | "max") {
            extreme = split(self.advance().text).1;
        }
        let threshold = match self.ordering() {
            Some(op) => Some((op, self.sum()?)),
            None => ["=", "?"]
                .iter()
                .try_for_each(|it| self.expect(it, "write `=?`, or a bound such as `>=0.9`"))
                .map(|()| None)?,
        };
        self.expect("[", "write `P=? [ F goal ]`")?;
        let is_wrapped = letter == "P" && self.enter_parentheses();
        if self.is_ltl() {
            return self.decline(LTL, "]");
        }
        let subject = match letter {
            "P" if is_wrapped => self.path().and_then(|path| self.expect(")", "close the bracket").map(|()| path))?,
            "P" => self.path()?,
            "S" | "LRA" => Subject::Share(self.state_formula()?),
            _ => match self.accumulation()? {
                Some(sum) => Subject::Reward(structure, sum),
                None => return self.decline(OTHER_SUM, "]"),
            },
        };
        if self.at(",") {
            return self.decline("a second bound is not supported", "]");
        }
        let filter = self.at("{").then(|| self.braces(threshold.is_some())).transpose()?;
        self.expect("]", "close the bracket")?;
        let kind = Kind::Operator(Operator { extreme, threshold, subject }.into());
        Ok(match filter {
            Some((how, states)) => Kind::Filter(how, [Node { kind, span: self.since(start) }, states].into()),
            None => kind,
        })
    }

    /// Does so if they hold the whole path formula, and nothing else keeps it from being checked.
    fn enter_parentheses(&mut self) -> bool {
        if !self.at("(") || !self.is_ltl() {
            return false;
        }
        self.position += 1;
        let is_whole = self.ahead(self.inside().1 + 1).text == "]" && !self.is_ltl();
        self.position -= usize::from(!is_whole);
        is_whole
    }

    /// Whether the path formula ahead is more than one temporal operator on conditions.
    fn is_ltl(&self) -> bool {
        let temporal: Vec<_> = self.inside().0.into_iter().filter(|it| self.is_temporal(it.0)).collect();
        temporal.len() > 1
            || temporal.iter().any(|&(distance, depth)| {
                depth > 0 || distance > 0 && TEMPORAL[..3].contains(&self.ahead(distance).text)
            })
    }

    /// `E` where a finite run shows it, which then has a probability above 0, and `A` where one refutes it.
    fn quantified(&mut self, is_all: bool) -> Parsed<Kind> {
        let span = self.advance().span;
        if self.is_ltl() {
            return self.decline(LTL, "]");
        }
        let subject = self.path()?;
        if let Subject::Until { window, is_negated, .. } = &subject
            && (*is_negated != is_all || window.from.is_some() || window.to.is_some())
        {
            return self.decline(OTHER_PATH, "]");
        }
        let (op, bound) = if is_all { (BinaryOp::GreaterOrEqual, "1") } else { (BinaryOp::Greater, "0") };
        let threshold = Some((op, Node { kind: Kind::Number(bound.into()), span }));
        let extreme = Some(if is_all { Extreme::Infimum } else { Extreme::Supremum });
        self.expect("]", "close the bracket").map(|()| Kind::Operator(Operator { extreme, threshold, subject }.into()))
    }

    /// The older way to write a filter: `{states}`, and then perhaps `{min}`, `{max}` or both.
    fn braces(&mut self, is_condition: bool) -> Parsed<(Name, Node)> {
        let (span, help) = (self.advance().span, "write `P=? [ F goal {states}{max} ]`");
        let (states, mut ends) = (self.expression()?, [false; 2]);
        self.expect("}", help)?;
        while self.eat("{") {
            let end = ["min", "max"].iter().position(|end| self.eat(end));
            ends[end.ok_or_else(|| self.expected("`min` or `max`", help))?] = true;
            self.expect("}", help)?;
        }
        let how = match ends {
            _ if is_condition => "forall",
            [true, true] => "range",
            [true, false] => "min",
            [false, true] => "max",
            [false, false] => "state",
        };
        Ok((Name { text: how.into(), span }, states))
    }

    fn filter(&mut self) -> Parsed<Kind> {
        let (open, help) = (self.advance(), "write `filter(max, P=? [ F goal ], \"init\")`");
        let how = match self.token().text {
            "+" | "&" | "|" => Ok(self.advance()).map(|it| Name { text: it.text.to_owned(), span: it.span }),
            _ => self.name(),
        }?;
        let property = self.expect(",", help).and_then(|()| self.state_formula())?;
        let states =
            if self.eat(",") { self.state_formula()? } else { Node { kind: Kind::Truth(true), span: open.span } };
        self.expect(")", help).map(|()| Kind::Filter(how, [property, states].into()))
    }

    fn ordering(&mut self) -> Option<BinaryOp> {
        ORDERINGS.iter().find(|(text, _)| self.eat(text)).map(|it| it.1)
    }

    fn structure(&mut self) -> Parsed<Structure> {
        if !self.eat("{") {
            return Ok(Structure::First);
        }
        let given = self.expression()?;
        self.expect("}", "write `R{\"energy\"}`").map(|()| Structure::Given(given))
    }

    fn accumulation(&mut self) -> Parsed<Option<Sum>> {
        let (first, second) = (self.token().text, self.ahead(1).text);
        let (length, sum): (usize, fn(&mut Self) -> Parsed<Sum>) = match (first, second) {
            ("F", "<" | "<=" | ">" | ">=" | "[" | "{" | "^") => return Ok(None),
            ("F", _) => (1, |this| this.state_formula().map(Sum::Until)),
            ("C", "<=") => (2, |this| this.sum().map(Sum::Within)),
            ("I", "=") => (2, |this| this.sum().map(Sum::At)),
            ("S" | "LRA", _) => (1, |_| Ok(Sum::LongRun)),
            ("C", _) => return Ok(None),
            // The reward until a formula of LTL is decided.
            _ if matches!(self.dialect, Dialect::Properties(_)) && first != "]" => return Ok(None),
            _ => return Err(self.expected("`F`, `C`, `I` or `S`", OTHER_SUM)),
        };
        self.position += length;
        sum(self).map(Some)
    }

    fn path(&mut self) -> Parsed<Subject> {
        let first = self.token();
        let is_prefixed = TEMPORAL[..3].contains(&first.text)
            && (self.is_temporal(0) || !self.inside().0.iter().any(|it| self.is_temporal(it.0)));
        let left = if is_prefixed { Node { kind: Kind::Truth(true), span: first.span } } else { self.state_formula()? };
        if !is_prefixed && self.at("]") && matches!(self.dialect, Dialect::Properties(_)) {
            return Ok(Subject::Until {
                stay: Node { kind: Kind::Truth(false), span: left.span },
                goal: left,
                window: Box::default(),
                is_negated: false,
            });
        }
        if !is_prefixed && !TEMPORAL[3..].contains(&self.token().text) {
            return Err(self.expected("`U`", "write `F goal`, `G safe`, `X next` or `safe U goal`"));
        }
        let letter = self.advance().text;
        if letter == "X" {
            return self.state_formula().map(Subject::Next);
        }
        let (window, right) = (Box::new(self.window()?), self.state_formula()?);
        let (stay, goal) = match letter {
            "F" | "U" => (left, right),
            "G" => (left, right.negated()),
            "R" => (left.negated(), right.negated()),
            _ => (right.clone().negated(), Node { span: right.span, kind: Kind::Any(vec![left, right]) }.negated()),
        };
        Ok(Subject::Until { stay, goal, window, is_negated: !matches!(letter, "F" | "U") })
    }

    fn window(&mut self) -> Parsed<Window> {
        let (mut window, help) = (Window::default(), "write `<=10`, `[2,5]` or `^{rew{\"energy\"}<=10}`");
        let is_raised = self.eat("^");
        if is_raised {
            self.expect("{", help)?;
            if self.eat("rew") {
                window.structure = Some(self.structure()?);
            } else if self.eat("steps") {
                window.counts_steps = true;
            } else {
                self.expect("time", help)?;
            }
        } else if self.at("{") {
            window.structure = Some(self.structure()?);
        }
        if self.eat("[") {
            window.from = Some((self.sum()?, false));
            window.to = Some((self.expect(",", help).and_then(|()| self.sum())?, false));
            self.expect("]", help)?;
        } else if self.eat("=") {
            window.from = Some((self.sum()?, false));
            window.to.clone_from(&window.from);
        } else if let Some(op) = self.ordering() {
            let end =
                if matches!(op, BinaryOp::Less | BinaryOp::LessOrEqual) { &mut window.to } else { &mut window.from };
            *end = Some((self.sum()?, matches!(op, BinaryOp::Less | BinaryOp::Greater)));
        } else if is_raised || window.structure.is_some() {
            return Err(self.expected("a bound", help));
        }
        if is_raised {
            self.expect("}", help)?;
        }
        Ok(window)
    }
}
