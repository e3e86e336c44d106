//! Expressions, from the loosest operator to the tightest.

use kindred_model::{BinaryOp, RealOp};

use super::{Dialect, Parsed, Parser};
use crate::prism::error;
use crate::prism::lexer::Class;
use crate::prism::syntax::{Kind, Name, Node, Rounding};

const FUNCTIONS: [&str; 9] = ["min", "max", "floor", "ceil", "round", "pow", "mod", "log", "func"];
pub(super) const ORDERINGS: [(&str, BinaryOp); 4] =
    [("<", BinaryOp::Less), ("<=", BinaryOp::LessOrEqual), (">", BinaryOp::Greater), (">=", BinaryOp::GreaterOrEqual)];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Node> {
        self.nested(|this| {
            let test = this.implication()?;
            if !this.eat("?") {
                return Ok(test);
            }
            let yes = this.expression()?;
            this.expect(":", "write `condition ? this : that`")?;
            let no = this.expression()?;
            Ok(Node { span: this.since(test.span), kind: Kind::Conditional([test, yes, no].into()) })
        })
    }

    pub(super) fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        let depth = self.depth;
        let node = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        node
    }

    /// Operators of one level, grouped to the left.
    fn chain<Op: Copy>(
        &mut self,
        operators: &[(&str, Op)],
        operand: fn(&mut Self) -> Parsed<Node>,
        join: fn(Op, Box<[Node; 2]>) -> Kind,
    ) -> Parsed<Node> {
        let (start, depth) = (self.token().span, self.depth);
        let mut left = operand(self)?;
        while let Some(&(_, op)) = operators.iter().find(|(text, _)| self.at(text)) {
            self.advance();
            self.deepen()?;
            let right = operand(self)?;
            left = Node { kind: join(op, [left, right].into()), span: self.since(start) };
        }
        self.depth = depth;
        Ok(left)
    }

    fn junction(
        &mut self,
        symbol: &str,
        operand: fn(&mut Self) -> Parsed<Node>,
        join: fn(Vec<Node>) -> Kind,
    ) -> Parsed<Node> {
        let start = self.token().span;
        let mut parts = self.separated(symbol, operand)?;
        Ok(if parts.len() == 1 { parts.remove(0) } else { Node { kind: join(parts), span: self.since(start) } })
    }

    fn implication(&mut self) -> Parsed<Node> {
        let premise = self.equivalence()?;
        if !self.eat("=>") {
            return Ok(premise);
        }
        let conclusion = self.nested(Self::implication)?;
        Ok(Node { span: self.since(premise.span), kind: Kind::Any(vec![premise.negated(), conclusion]) })
    }

    fn equivalence(&mut self) -> Parsed<Node> {
        let disjunction =
            |this: &mut Self| this.junction("|", |this| this.junction("&", Self::negation, Kind::All), Kind::Any);
        // Negating both sides makes sure that they are conditions.
        self.chain(&[("<=>", BinaryOp::Equal)], disjunction, |op, sides| {
            Kind::Compare(op, sides.map(Node::negated).into())
        })
    }

    fn negation(&mut self) -> Parsed<Node> {
        let start = self.token().span;
        if self.eat("!") {
            return self.nested(Self::negation).map(|inner| Node { span: self.since(start), ..inner.negated() });
        }
        let ordering = |this: &mut Self| this.chain(&ORDERINGS, Self::sum, Kind::Compare);
        self.chain(&[("=", BinaryOp::Equal), ("!=", BinaryOp::NotEqual)], ordering, Kind::Compare)
    }

    pub(super) fn sum(&mut self) -> Parsed<Node> {
        let product = |this: &mut Self| {
            this.chain(&[("*", RealOp::Multiply), ("/", RealOp::Divide)], Self::power, Kind::Arithmetic)
        };
        self.chain(&[("+", RealOp::Add), ("-", RealOp::Subtract)], product, Kind::Arithmetic)
    }

    fn power(&mut self) -> Parsed<Node> {
        self.chain(&[("^", RealOp::Power)], Self::signed, Kind::Arithmetic)
    }

    fn signed(&mut self) -> Parsed<Node> {
        let span = self.token().span;
        if !self.eat("-") {
            return self.primary();
        }
        let sides = [Node { kind: Kind::Number("0".into()), span }, self.nested(Self::signed)?];
        Ok(Node { kind: Kind::Arithmetic(RealOp::Subtract, sides.into()), span: self.since(span) })
    }

    fn primary(&mut self) -> Parsed<Node> {
        let (token, is_property) = (self.token(), !matches!(self.dialect, Dialect::Model));
        let kind = match token.kind {
            Class::Number => Kind::Number(self.advance().text.to_owned()),
            Class::Text if is_property => Kind::Label(self.advance().text.trim_matches('"').to_owned()),
            Class::Word if is_property && self.is_at_operator() => self.operator()?,
            Class::Word if matches!(token.text, "true" | "false") => Kind::Truth(self.advance().text == "true"),
            Class::Word if FUNCTIONS.contains(&token.text) && self.ahead(1).text == "(" => self.call()?,
            Class::Word => Kind::Name(self.advance().text.to_owned()),
            _ if self.eat("(") => {
                let inner = self.expression()?;
                self.expect(")", "close the parenthesis")?;
                inner.kind
            }
            _ => return Err(self.expected("an expression", "the operators are + - * / < <= > >= = != ! & | => <=> ?:")),
        };
        Ok(Node { kind, span: self.since(token.span) })
    }

    fn call(&mut self) -> Parsed<Kind> {
        let mut name = self.name()?;
        self.advance();
        if name.text == "func" {
            name = self.name()?;
            self.expect(",", "write `func(min, a, b)`")?;
        }
        let mut arguments = self.separated(",", Self::expression)?;
        self.expect(")", "close the list of arguments")?;
        let Name { text, span } = name;
        let wrong = |count: &str| error(span, format!("`{text}` takes {count}"), "called here", "count the commas");
        let pair = |arguments: Vec<Node>| <Box<[Node; 2]>>::try_from(arguments).map_err(|_| wrong("two arguments"));
        let mut rounded = |how| match arguments.len() {
            1 => Ok(Kind::Round(how, arguments.remove(0).into())),
            _ => Err(wrong("one argument")),
        };
        match text.as_str() {
            "floor" => rounded(Rounding::Down),
            "ceil" => rounded(Rounding::Up),
            "round" => rounded(Rounding::Nearest),
            "mod" => pair(arguments).map(Kind::Modulo),
            "pow" => Ok(Kind::Arithmetic(RealOp::Power, pair(arguments)?)),
            "log" => Ok(Kind::Arithmetic(RealOp::Logarithm, pair(arguments)?)),
            "min" => Ok(balanced(RealOp::Min, arguments).kind),
            "max" => Ok(balanced(RealOp::Max, arguments).kind),
            _ => Err(error(span, format!("there is no function `{text}`"), "called here", FUNCTIONS[..8].join(", "))),
        }
    }
}

fn balanced(op: RealOp, mut nodes: Vec<Node>) -> Node {
    if nodes.len() == 1 {
        return nodes.remove(0);
    }
    let late = nodes.split_off(nodes.len() / 2);
    let sides = [balanced(op, nodes), balanced(op, late)];
    Node { span: sides[0].span.to(sides[1].span), kind: Kind::Arithmetic(op, sides.into()) }
}
