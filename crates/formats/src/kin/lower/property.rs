//! Properties. The temporal parser reads the formula, and hands each atom back.

use kindred_model::{Expr, ExprKind, Property};
use kindred_source::{Sources, Span};

use super::term::Term;
use super::{Lowered, Lowerer, Meaning, Setting};
use crate::kin::{error, lexer, parse, syntax};
use crate::prism;
use crate::temporal::{Conditions, Logic, is_query, parse_query, parse_requirement};

impl Conditions for Lowerer {
    fn condition(&mut self, sources: &mut Sources, span: Span) -> Lowered<Expr> {
        self.setting = Setting::Property;
        let condition = self.boolean(&parse::expression(sources.text(span), span)?);
        condition.map(|condition| condition.expr)
    }

    fn quantity(&mut self, sources: &mut Sources, span: Span) -> Lowered<Expr> {
        self.setting = Setting::Property;
        self.number(&parse::expression(sources.text(span), span)?).map(|number| number.expr)
    }
}

impl Lowerer {
    /// A formula is CTL if it has a path quantifier.
    fn logic(&self, sources: &Sources, formula: Span) -> Lowered<Logic> {
        let tokens = lexer::tokens(sources.text(formula), formula)?;
        let quantifies = |pair: &[lexer::Token]| {
            let (word, opens) = (pair[0].text, matches!(pair[1].text, "[" | "("));
            let is_quantifier =
                ["AG", "AF", "AX", "EG", "EF", "EX"].contains(&word) || opens && matches!(word, "A" | "E");
            // A feature has no elements and no arguments.
            is_quantifier && self.find(word).is_none_or(|(meaning, _)| opens && matches!(meaning, Meaning::Feature))
        };
        Ok(if tokens.windows(2).any(quantifies) { Logic::Ctl } else { Logic::Ltl })
    }

    pub(super) fn property(&mut self, sources: &mut Sources, property: &syntax::Property) -> Lowered<()> {
        let Some(index) = &property.index else {
            return self.add_property(sources, property, property.name.text.clone());
        };
        for value in self.values(&index.ty)? {
            let Term::Scalar(scalar) = &value else { continue };
            let shown = self.model.show(scalar.expr.as_constant().unwrap_or(0), scalar.ty());
            self.scoped(|this| {
                this.bind(&index.name, value)?;
                this.add_property(sources, property, format!("{}[{shown}]", property.name.text))
            })?;
        }
        Ok(())
    }

    fn add_property(&mut self, sources: &mut Sources, property: &syntax::Property, name: String) -> Lowered<()> {
        self.spend(self.model.properties.len(), property.name.span)?;
        if name == "safety" || self.model.properties.iter().any(|earlier| earlier.name == name) {
            let message = format!("there is a property `{name}` already");
            return Err(error(property.name.span, message, "declared again", "rename it"));
        }
        let scope = property.scope.as_ref().map(|node| self.boolean(node)).transpose()?.map(|scope| scope.expr);
        let is_of_state = |kind: &ExprKind| {
            !matches!(
                kind,
                ExprKind::Feature(_)
                    | ExprKind::Constant(_)
                    | ExprKind::Unary(..)
                    | ExprKind::Binary(..)
                    | ExprKind::Conditional(..)
            )
        };
        if let Some(scope) = scope.as_ref().filter(|scope| scope.contains(is_of_state)) {
            let help = "put conditions on the state into the formula";
            return Err(error(scope.span, "`for` picks products", "this is no condition on features", help));
        }
        let logic = self.logic(sources, property.formula)?;
        let requirement = match prism::hosted_query(sources, property.formula, self)? {
            Some(query) => query,
            None if is_query(sources.text(property.formula)) => parse_query(sources, property.formula, self)?,
            None => parse_requirement(sources, property.formula, logic, self)?,
        };
        self.model.properties.push(Property { scope, ..Property::new(name, requirement) });
        Ok(())
    }
}
