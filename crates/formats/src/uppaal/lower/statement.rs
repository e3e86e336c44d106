//! Statements, and calls, which are inlined.

use kindred_model::{BinaryOp, Expr, ExprKind, Place};
use kindred_source::Span;

use super::data::{Class, Store};
use super::{Entity, Frame, Kind, Lowered, Lowerer, Reference, binary, not, real};
use crate::uppaal::flow::Flow;
use crate::uppaal::syntax::{Binding, Declaration, Parameter, Statement, Term, TermKind};
use crate::uppaal::{error, pure};

/// A longer `for (i : T)` stays a loop.
const MOST_UNROLLED: usize = 32;
const MOST_NESTED_CALLS: usize = 64;

/// What is passed for a parameter.
pub enum Argument {
    Alias(Reference),
    Values(Vec<Expr>),
}

fn always_returns(statement: &Statement) -> bool {
    match statement {
        Statement::Return(..) => true,
        Statement::Block(statements) => statements.iter().any(always_returns),
        Statement::If(_, yes, no) => always_returns(yes) && always_returns(no),
        Statement::Loop { body, .. } if may_jump(body, false) => false,
        Statement::Loop { test: None | Some(Term { kind: TermKind::Number(1), .. }), .. } => true,
        Statement::Loop { tests_first: false, body, .. } => always_returns(body) && !may_jump(body, true),
        _ => false,
    }
}

/// Whether it has a `break`, or else a `continue`, of the loop around it.
fn may_jump(statement: &Statement, continues: bool) -> bool {
    match statement {
        Statement::Break(_) => !continues,
        Statement::Continue(_) => continues,
        Statement::Block(statements) => statements.iter().any(|inner| may_jump(inner, continues)),
        Statement::If(_, yes, no) => may_jump(yes, continues) || may_jump(no, continues),
        _ => false,
    }
}

impl Lowerer {
    /// The parameters are declared one by one in a new scope, and their arguments lowered in the scope `outer`.
    pub fn pass(&mut self, parameters: &[Parameter], arguments: &[Term], outer: usize, span: Span) -> Lowered<()> {
        if parameters.len() != arguments.len() {
            let message = format!("this gives {} arguments for {} parameters", arguments.len(), parameters.len());
            return Err(error(span, message, "give one for each"));
        }
        for (parameter, term) in parameters.iter().zip(arguments) {
            let kind = self.declared_kind(&parameter.ty, &parameter.declarator)?;
            let own = std::mem::replace(&mut self.scope, outer);
            let argument = self.argument(parameter, &kind, term);
            self.scope = own;
            self.bind(parameter, kind, argument?)?;
        }
        Ok(())
    }

    fn argument(&mut self, parameter: &Parameter, kind: &Kind, term: &Term) -> Lowered<Argument> {
        let is_alias = parameter.is_reference || matches!(kind, Kind::Clock | Kind::Channel { .. });
        if !is_alias {
            return self.contents(kind, term).map(Argument::Values);
        }
        let reference = self.reference(term)?;
        if !reference.kind.is_like(kind) || reference.is_constant && !parameter.ty.is_constant {
            return Err(error(
                term.span,
                "this cannot be passed by reference here",
                "pass a variable of the parameter's type",
            ));
        }
        let is_fixed = reference.indices.iter().all(|(index, _)| !index.contains(|it| matches!(it, ExprKind::Read(_))));
        if self.frames.is_empty() && !is_fixed {
            return Err(error(term.span, "a process must be given a fixed element", "use a constant index"));
        }
        let is_constant = parameter.ty.is_constant;
        let reference = self.frozen_reference(Reference { is_constant, ..reference })?;
        if !self.frames.is_empty() {
            self.discard(reference.position(term.span))?;
        }
        Ok(Argument::Alias(reference))
    }

    pub fn bind(&mut self, parameter: &Parameter, kind: Kind, argument: Argument) -> Lowered<()> {
        match argument {
            Argument::Alias(reference) => self.define(&parameter.declarator.name, Entity::Value(reference)),
            Argument::Values(values) => {
                self.declare_value(&parameter.declarator.name, kind, &parameter.ty, Some(values))
            }
        }
    }

    pub fn call(&mut self, callee: &Term, arguments: &[Term], span: Span) -> Lowered<Reference> {
        if let (TermKind::Name(name), [argument]) = (&callee.kind, arguments)
            && matches!(name.as_str(), "abs" | "assert")
            && self.find(name).is_none()
        {
            let value = self.value(argument)?;
            if name == "abs" {
                return Ok(Reference::constant(self.absolute(value)));
            }
            self.code.push(Flow::Assert(value));
            return Ok(Reference::empty(Kind::Void));
        }
        if matches!(&callee.kind, TermKind::Name(name) if self.find(name).is_none() && real::is_function(name)) {
            return arguments.iter().try_for_each(|term| self.unobserved(term)).map(|()| Reference::empty(Kind::Real));
        }
        let Entity::Function(function, home) = self.entity(callee)? else {
            return Err(error(callee.span, "this is no function", "remove the brackets"));
        };
        let (outer, first, end) = (self.scope, self.temporaries.len(), self.label());
        let is_active =
            |frame: &Frame| frame.function.as_ref().is_some_and(|own| std::sync::Arc::ptr_eq(own, &function));
        if self.frames.iter().any(is_active) || self.frames.len() > MOST_NESTED_CALLS {
            return Err(error(span, format!("`{}` calls itself", function.name.text), "write a loop instead"));
        }
        let depth = self.frames.len();
        let inlined = self.captured(|this| {
            this.inside(home, false, |this| {
                let position = this.scopes[home].names.get_index_of(&function.name.text);
                this.scopes[this.scope].earlier = position.map(|position| position + 1);
                // The function is not yet active while its arguments are worked out.
                this.frames.push(Frame { function: None, result: None, end, loops: Vec::new() });
                this.pass(&function.parameters, arguments, outer, span)?;
                let kind = Some(this.kind(&function.result)?).filter(|kind| *kind != Kind::Void);
                if kind.is_some() && !always_returns(&function.body) {
                    let message = format!("`{}` can end without a result", function.name.text);
                    return Err(error(function.name.span, message, "end it with `return`"));
                }
                let result =
                    kind.map(|kind| this.allocate(&function.name, kind, Class::Temporary, None)).transpose()?;
                this.frames[depth] =
                    Frame { function: Some(function.clone()), result: result.clone(), end, loops: Vec::new() };
                let body = this.captured(|this| this.statement(&function.body))?.1;
                this.code.push(Flow::Labelled(end, body));
                Ok(result)
            })
        });
        self.frames.truncate(depth);
        let (result, code) = inlined?;
        let own = &self.temporaries[first..];
        let stays_code = Flow::any(&code, &mut |flow| match flow {
            Flow::Assign(place, _) => !own.contains(&place.variable),
            Flow::Assert(_) => true,
            Flow::Loop(..) => self.condition_depth.is_none(),
            _ => false,
        });
        let result = result.unwrap_or(Reference::empty(Kind::Void));
        let scalars = result.clone().scalars(span);
        let is_expression = match result.kind {
            Kind::Number(_) => true,
            // No expression would be left to show the faults of its integers.
            Kind::Real => !self.can_run_statements(),
            // Each field repeats the call, which is worth it only where no statement may run.
            Kind::Struct(_) => !self.can_run_statements() && scalars.iter().all(|scalar| scalar.indices.is_empty()),
            _ => false,
        };
        if stays_code || !is_expression {
            self.code.extend(code);
            return Ok(result);
        }
        let mut stores = Vec::new();
        for scalar in scalars {
            let own = &self.temporaries[first..];
            let value = pure::expression(&self.model, (&code, &scalar.read(span)?), own, &mut self.counter)?;
            let mut size = code.len();
            value.walk(&mut |_| size += 1);
            self.spend(size, span)?;
            stores.push(Store::Constant(value));
        }
        self.spare.extend(self.temporaries.drain(first..));
        Ok(Reference { stores, is_constant: true, ..result })
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("statements are inside a function or an update")
    }

    fn labelled(&mut self, label: u32, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let body = self.captured(lower)?.1;
        self.code.push(Flow::Labelled(label, body));
        Ok(())
    }

    /// One round of a loop, which `break` leaves by the label `exit`.
    fn round(&mut self, body: &Statement, exit: u32) -> Lowered<()> {
        let next = self.label();
        self.frame().loops.push((exit, next));
        self.labelled(next, |this| this.statement(body))?;
        self.frame().loops.pop();
        Ok(())
    }

    fn repeat(&mut self, span: Span, lower: impl FnOnce(&mut Self, u32) -> Lowered<()>) -> Lowered<()> {
        let exit = self.label();
        let body = self.captured(|this| lower(this, exit))?.1;
        self.code.push(Flow::Labelled(exit, vec![Flow::Loop(body, span)]));
        Ok(())
    }

    fn leave_if(&mut self, test: Expr, label: u32) -> Lowered<()> {
        let leave = |this: &mut Self| {
            this.code.push(Flow::Leave(label));
            Ok(())
        };
        self.branch(test, leave, |_| Ok(()))
    }

    fn each(&mut self, binding: &Binding, body: &Statement) -> Lowered<()> {
        let (values, span) = (self.values(&binding.ty)?, binding.name.span);
        if values.size_hint().0 <= MOST_UNROLLED {
            let exit = self.label();
            return self.labelled(exit, |this| this.for_each(binding, |this| this.round(body, exit)).map(drop));
        }
        self.inside(self.scope, false, |this| {
            let (kind, constant) = (this.kind(&binding.ty)?, |value| Expr::constant(value, span));
            let counter =
                this.allocate(&binding.name, kind, Class::Temporary, Some(vec![constant(*values.start())]))?;
            this.define(&binding.name, Entity::Value(Reference { is_constant: true, ..counter.clone() }))?;
            this.repeat(span, |this, exit| {
                this.round(body, exit)?;
                this.leave_if(binary(BinaryOp::Equal, counter.read(span)?, constant(*values.end())), exit)?;
                this.store(&counter, binary(BinaryOp::Add, counter.read(span)?, constant(1)), span)
            })
        })
    }

    fn statement(&mut self, statement: &Statement) -> Lowered<()> {
        match statement {
            Statement::Declare(declaration @ (Declaration::Variables(_) | Declaration::Types(_))) => {
                self.declare(declaration)
            }
            Statement::Declare(_) => {
                let span = self.frame().function.as_ref().map(|function| function.name.span).unwrap_or_default();
                Err(error(span, "a function can only declare variables and types", "move the rest out of it"))
            }
            Statement::Terms(terms) => terms.iter().try_for_each(|term| self.run(term)),
            Statement::Block(statements) => {
                self.inside(self.scope, false, |this| statements.iter().try_for_each(|inner| this.statement(inner)))
            }
            Statement::If(test, yes, no) => {
                let test = self.value(test)?;
                self.branch(test, |this| this.statement(yes), |this| this.statement(no))
            }
            Statement::Loop { test, tests_first, step, body, span } => self.repeat(*span, |this, exit| {
                let test = |this: &mut Self, is_due: bool| {
                    test.iter()
                        .filter(|_| is_due)
                        .try_for_each(|test| this.value(test).and_then(|it| this.leave_if(not(it), exit)))
                };
                test(this, *tests_first)?;
                this.round(body, exit)?;
                step.iter().try_for_each(|term| this.run(term))?;
                test(this, !tests_first)
            }),
            Statement::Each(binding, body) => self.each(binding, body),
            Statement::Return(value, span) => {
                match (self.frame().result.clone(), value) {
                    (Some(result), Some(term)) => {
                        let values = self.contents(&result.kind, term)?;
                        for (scalar, value) in result.scalars(*span).iter().zip(values) {
                            self.code.extend(scalar.place(*span).map(|place| Flow::Assign(place, value)));
                        }
                    }
                    (None, None) => {}
                    _ => {
                        return Err(error(
                            *span,
                            "this does not fit the function's result",
                            "return a value unless it is `void`",
                        ));
                    }
                }
                let end = self.frame().end;
                self.leave_if(Expr::constant(1, *span), end)
            }
            Statement::Break(span) | Statement::Continue(span) => {
                let outside = || error(*span, "this is outside any loop", "remove it");
                let (exit, next) = *self.frame().loops.last().ok_or_else(outside)?;
                self.leave_if(
                    Expr::constant(1, *span),
                    if matches!(statement, Statement::Break(_)) { exit } else { next },
                )
            }
        }
    }

    /// The code of an edge's update, which leaves all temporaries at 0.
    pub fn update(&mut self, terms: &[&Term], statements: &[Statement], span: Span) -> Lowered<Vec<Flow>> {
        self.frames.push(Frame { function: None, result: None, end: 0, loops: Vec::new() });
        let lowered = self.captured(|this| {
            terms.iter().try_for_each(|term| this.run(term))?;
            this.inside(this.scope, false, |this| statements.iter().try_for_each(|it| this.statement(it)))
        });
        self.frames.pop();
        let mut code = lowered?.1;
        for variable in std::mem::take(&mut self.temporaries) {
            let lengths: Vec<u32> = self.model[variable].dimensions().collect();
            for element in 0..self.model[variable].elements() as u32 {
                let index = |at: usize| {
                    Expr::constant((element / lengths[at + 1..].iter().product::<u32>() % lengths[at]) as i32, span)
                };
                let place = Place { variable, indices: (0..lengths.len()).map(index).collect(), span };
                code.push(Flow::Assign(place, Expr::constant(0, span)));
            }
            self.spare.push(variable);
        }
        Ok(code)
    }

    /// The number of the channel that a reference names.
    pub fn channel_number(reference: &Reference, span: Span) -> Lowered<Expr> {
        match (&reference.kind, reference.stores.first()) {
            (Kind::Channel { .. }, Some(&Store::Channels(first))) => {
                Ok(binary(BinaryOp::Add, Expr::constant(first as i32, span), reference.position(span)))
            }
            _ => Err(error(span, "this is no channel", "name one channel")),
        }
    }
}
