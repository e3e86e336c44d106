//! The declarations of a model or of a file of properties.

use kindred_model::MarkovKind;

use super::{Dialect, Parsed, Parser};
use crate::prism::error;
use crate::prism::lexer::Class;
use crate::prism::syntax::{Body, Branch, Command, File, Name, Node, Reward, Sort, Variable};

const ITEMS: [&str; 10] = ["dtmc", "mdp", "ctmc", "const", "formula", "label", "global", "module", "rewards", "init"];
const OTHER_KINDS: [&str; 12] =
    ["pta", "popta", "pomdp", "smg", "ma", "csg", "tptg", "ctmdp", "lts", "idtmc", "imdp", "ipomdp"];

impl Parser<'_> {
    pub fn file(mut self) -> Parsed<File> {
        let mut file = File::default();
        while self.token().kind != Class::End {
            match self.token().text {
                ";" => _ = self.advance(),
                "const" | "rate" | "prob" if self.ahead(1).kind == Class::Word => file.constants.push(self.constant()?),
                "formula" => {
                    self.advance();
                    file.formulas.push((self.name()?, self.definition()?));
                }
                "label" => {
                    self.advance();
                    let name = self.quoted().ok_or_else(|| self.expected("a name", "write `label \"done\" = s=4;`"))?;
                    file.labels.push((name, self.definition()?));
                }
                _ if matches!(self.dialect, Dialect::Model) => self.model_item(&mut file)?,
                _ => file.properties.push(self.property()?),
            }
        }
        Ok(file)
    }

    pub(super) fn property(&mut self) -> Parsed<(Option<Name>, Node)> {
        let name = if self.ahead(1).text == ":" { self.quoted() } else { None };
        self.position += usize::from(name.is_some());
        let node = self.expression()?;
        self.eat(";");
        Ok((name, node))
    }

    fn end(&mut self) -> Parsed<()> {
        self.expect(";", "a declaration or a command ends with a semicolon")
    }

    fn definition(&mut self) -> Parsed<Node> {
        self.expect("=", "give it a value")?;
        let value = self.expression()?;
        self.end().map(|()| value)
    }

    fn constant(&mut self) -> Parsed<(Name, Sort, Option<Node>)> {
        self.eat("const");
        let sort = match self.token().text {
            "int" => Some(Sort::Int),
            "bool" => Some(Sort::Bool),
            "double" | "rate" | "prob" if self.ahead(1).kind == Class::Word => Some(Sort::Double),
            _ => None,
        };
        self.position += usize::from(sort.is_some());
        let name = self.name()?;
        let value = if self.at("=") { Some(self.definition()?) } else { self.end().map(|()| None)? };
        Ok((name, sort.unwrap_or(Sort::Int), value))
    }

    fn model_item(&mut self, file: &mut File) -> Parsed<()> {
        let keyword = self.token();
        let refuse = |message: String, help| Err(error(keyword.span, message, "here", help));
        let kind = match keyword.text {
            "dtmc" | "probabilistic" => Some(MarkovKind::Chain),
            "mdp" | "nondeterministic" => Some(MarkovKind::Decisions),
            "ctmc" | "stochastic" => Some(MarkovKind::Rates),
            other if OTHER_KINDS.contains(&other) => {
                return refuse(
                    format!("a model of type `{other}` cannot be checked"),
                    "the types are dtmc, mdp and ctmc",
                );
            }
            "system" => {
                return refuse("`system … endsystem` is not supported".into(), "rename actions in the modules instead");
            }
            other if !ITEMS.contains(&other) => {
                let help = format!("one starts with {}", ITEMS.join(", "));
                return Err(self.expected("a declaration", &help).suggest(other, ITEMS));
            }
            _ => None,
        };
        self.advance();
        match keyword.text {
            "global" => file.globals.push(self.variable()?),
            "module" => file.modules.push((self.name()?, self.body()?)),
            "rewards" => file.rewards.push((self.quoted(), self.rewards()?)),
            "init" if file.initial.is_some() => return refuse("there is a second `init`".into(), "join them with `&`"),
            "init" => {
                file.initial = Some(self.expression()?);
                self.expect("endinit", "write `init condition endinit`")?;
            }
            _ if file.kind.is_some() => return refuse("the model has a second type".into(), "remove one"),
            _ => file.kind = kind,
        }
        Ok(())
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let (name, help) = (self.name()?, "write `x : [0..9] init 0;` or `b : bool;`");
        self.expect(":", help)?;
        let (sort, mut range) = (if self.eat("bool") { Sort::Bool } else { Sort::Int }, None);
        if sort == Sort::Int && !self.eat("int") {
            let low = self.expect("[", help).and_then(|()| self.expression())?;
            let high = self.expect("..", help).and_then(|()| self.expression())?;
            range = self.expect("]", help).map(|()| Some([low, high]))?;
        }
        let initial = self.eat("init").then(|| self.expression()).transpose()?;
        self.end().map(|()| Variable { name, sort, range, initial })
    }

    fn body(&mut self) -> Parsed<Body> {
        if self.eat("=") {
            let (base, help) = (self.name()?, "write `module B = A [ x=y, go=run ] endmodule`");
            self.expect("[", help)?;
            let pairs =
                self.separated(",", |this| Ok((this.name()?, this.expect("=", help).and_then(|()| this.name())?)))?;
            self.expect("]", help)?;
            return self.expect("endmodule", help).map(|()| Body::Renamed(base, pairs));
        }
        let (mut variables, mut commands) = (Vec::new(), Vec::new());
        while !self.eat("endmodule") {
            match self.token().text {
                "[" => commands.push(self.command()?),
                _ if self.ahead(1).text == ":" => variables.push(self.variable()?),
                _ => return Err(self.expected("a variable, a command or `endmodule`", "a command starts with `[`")),
            }
        }
        Ok(Body::Written(variables, commands))
    }

    /// At the opening bracket.
    fn action(&mut self) -> Parsed<Option<Name>> {
        self.advance();
        let name = (!self.at("]")).then(|| self.name()).transpose()?;
        self.expect("]", "write `[]` or `[action]`").map(|()| name)
    }

    fn command(&mut self) -> Parsed<Command> {
        let start = self.token().span;
        let (action, guard) = (self.action()?, self.expression()?);
        self.expect("->", "write `[] guard -> 0.5 : (x'=1) + 0.5 : (x'=2);`")?;
        let branches = self.separated("+", Self::branch)?;
        self.end().map(|()| Command { action, guard, branches, span: self.since(start) })
    }

    fn branch(&mut self) -> Parsed<Branch> {
        let help = "write `0.5 : (x'=1) & (y'=2)`";
        if self.at("[") {
            return Err(error(
                self.token().span,
                "intervals of probabilities are not supported",
                "here",
                "give one number",
            ));
        }
        let is_bare = self.at("(") && self.ahead(2).text == "'" || self.at("true") && self.ahead(1).text != "?";
        let weight = (!is_bare).then(|| self.expression()).transpose()?;
        if !is_bare {
            self.expect(":", help)?;
        }
        let update = |this: &mut Self| {
            let name = this.expect("(", help).and_then(|()| this.name())?;
            let value =
                this.expect("'", help).and_then(|()| this.expect("=", help)).and_then(|()| this.expression())?;
            this.expect(")", help).map(|()| (name, value))
        };
        Ok(Branch { weight, updates: if self.eat("true") { Vec::new() } else { self.separated("&", update)? } })
    }

    fn rewards(&mut self) -> Parsed<Vec<Reward>> {
        let mut items = Vec::new();
        while !self.eat("endrewards") {
            let (action, guard) = (self.at("[").then(|| self.action()).transpose()?, self.expression()?);
            self.expect(":", "write `guard : reward;`, and `endrewards` after the last")?;
            items.push(Reward { action, guard, value: self.expression()? });
            self.end()?;
        }
        Ok(items)
    }
}
