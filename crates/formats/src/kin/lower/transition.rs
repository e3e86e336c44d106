//! Transitions as edges.

use kindred_model::{
    Action, ActionId, ActionKind, BinaryOp, Edge, Effect, Expr, ExprKind, Initial, Label, LocationId, MachineId,
    Notation, Parameter, Pattern, Placement, Selection, Type, VariableId, contenders,
};
use kindred_source::Span;

use super::scalar::Scalar;
use super::term::{Shape, Term};
use super::{Lowered, Lowerer, Meaning, check_count, echo};
use crate::kin::error;
use crate::kin::syntax::{self, Name, Node, NodeKind, Transition, Trigger};
use crate::updates::in_sequence;

fn parameter(edge: &mut Edge, name: &str, ty: Type, span: Span) -> Scalar {
    edge.parameters.push(Parameter::new(name, ty));
    Scalar::leaf(ExprKind::Parameter(edge.parameters.len() - 1), ty, span)
}

fn condition(expr: Expr) -> Scalar {
    match expr.as_constant() {
        Some(value) => Scalar::truth(value != 0, expr.span),
        None => Scalar::of_type(expr, Type::BOOLEAN, 1),
    }
}

fn size(expr: &Expr) -> usize {
    let mut size = 0;
    expr.walk(&mut |_| size += 1);
    size
}

/// A search does not evaluate what is only shown. This effect lets it see the faults, and cannot otherwise fail.
pub(super) fn evaluation(shown: &Expr) -> Option<Effect> {
    shown.may_fault().then(|| Effect::Assert(Expr::binary(BinaryOp::Equal, shown.clone(), shown.clone())))
}

impl Lowerer {
    /// With a kind, the action must be of it.
    pub(super) fn action(&self, name: &Name, kind: Option<ActionKind>) -> Lowered<ActionId> {
        let words = |kind| match kind {
            ActionKind::Input => ("input", "on"),
            ActionKind::Output => ("output", "emit"),
            ActionKind::Plain => ("action", "do"),
        };
        let (text, noun) = (&name.text, words(kind.unwrap_or(ActionKind::Plain)).0);
        let Some(id) = self.actions.get(text) else {
            let help = match self.find(text) {
                Some((Meaning::Value(Term::Stored(_)), _)) => "for a channel, write `send` or `receive`".into(),
                _ => format!("declare it: `{noun} {text}`"),
            };
            let error = error(name.span, format!("there is no {noun} `{text}`"), "not declared", help);
            return Err(error.suggest(text, self.actions.keys().map(String::as_str)));
        };
        let action = &self.model[id.ok_or_else(echo)?];
        if kind.is_some_and(|kind| kind != action.kind) {
            let (actual, verb) = words(action.kind);
            let error = error(
                name.span,
                format!("`{text}` is an {actual}"),
                format!("expected an {noun}"),
                format!("write `{verb} {text}`"),
            );
            return Err(error.label(action.span, "declared here"));
        }
        id.ok_or_else(echo)
    }

    fn is_input(&self, edge: &Edge) -> bool {
        edge.label.as_ref().is_some_and(|label| self.model[label.action].kind == ActionKind::Input)
    }

    /// `ignoring` has the inputs that change nothing unless a transition takes them.
    pub(super) fn transitions(
        &mut self,
        machine: MachineId,
        source: LocationId,
        transitions: &[Transition],
        ignoring: Option<(&[ActionId], Span)>,
    ) -> Vec<Edge> {
        let mut edges = Vec::new();
        for transition in transitions {
            let target = transition.target.as_ref().map_or(Ok(source), |name| self.state(machine, name));
            let target = self.noted(target).unwrap_or(source);
            let mut edge = Edge { control: transition.control, ..Edge::skip(target, transition.span) };
            let lowered = self.scoped(|this| this.transition(transition, &mut edge, &edges));
            edge.effects.extend(self.release_spares(edge.span));
            self.noted(lowered);
            edges.push(edge);
        }
        let (inputs, span) = ignoring.unwrap_or_default();
        let (written, own) = (edges.len(), Vec::from_iter((0..edges.len()).filter(|&it| !self.is_input(&edges[it]))));
        for &action in inputs {
            let mut edge = Edge { yields_to: own.clone(), ..Edge::skip(source, span) };
            let parameters = self.model[action].parameters.iter();
            let arguments = parameters.map(|(name, ty)| parameter(&mut edge, name, *ty, span).expr).collect();
            edge.label = Some(Label { action, arguments });
            let restricted = self.leave_to(&edges, 0..written, &mut edge);
            if self.noted(restricted).is_some() && edge.guard.as_ref().and_then(Expr::as_constant) != Some(0) {
                edges.push(edge);
            }
        }
        let spent = self.spend_on_rivals(&edges);
        self.noted(spent);
        edges
    }

    /// Testing an edge tests its rivals, and theirs in turn.
    fn spend_on_rivals(&self, edges: &[Edge]) -> Lowered<()> {
        let mut tests: Vec<usize> = Vec::new();
        for edge in edges {
            let own = contenders(edges, &edge.yields_to).filter(|(_, own)| !own.is_empty());
            let indirect: usize = own.map(|(rival, _)| tests[rival]).sum();
            self.spend(indirect, edge.span)?;
            tests.push(edge.yields_to.len() + indirect);
        }
        Ok(())
    }

    /// Makes an input edge refuse the values that one of these takes.
    fn leave_to(&self, edges: &[Edge], rivals: impl IntoIterator<Item = usize>, edge: &mut Edge) -> Lowered<()> {
        let Some(label) = &edge.label else { return Ok(()) };
        let mut takers = Vec::new();
        for (position, rival) in rivals.into_iter().map(|position| (position, &edges[position])) {
            let Some(theirs) = rival.label.as_ref().filter(|theirs| theirs.action == label.action) else { continue };
            let (mut given, mut tests) = (vec![None; rival.parameters.len()], Vec::new());
            for (wanted, ours) in theirs.arguments.iter().zip(&label.arguments) {
                match wanted.kind {
                    ExprKind::Parameter(position)
                        if given[position].is_none() && rival.parameters[position].name.is_empty() =>
                    {
                        given[position] = Some(ours);
                    }
                    _ => tests.push((wanted.clone(), Some(ours))),
                }
            }
            let given: Vec<&Expr> = given.into_iter().collect::<Option<_>>().ok_or_else(|| {
                let message = "`else` and `ignore others` cannot tell which values a transition with `for` takes";
                let help = "let it store the input, and choose in the next state";
                error(edge.span, message, "this needs to know", help).label(rival.span, "this has `for`")
            })?;
            // Its guard says what it takes only where it does not yield.
            if rival.yields_to.iter().any(|it| edge.yields_to.binary_search(it).is_err()) {
                let tests_value = |guard: &Expr| guard.contains(|kind| matches!(kind, ExprKind::Parameter(_)));
                if !tests.is_empty() || rival.guard.as_ref().is_some_and(tests_value) {
                    let message = "`else` and `ignore others` cannot tell which values a transition takes if it yields";
                    let help = "replace its `else(…)` by a guard";
                    let error = error(edge.span, message, "this needs to know", help);
                    return Err(error.label(rival.span, "this takes only some values, and yields to another action"));
                }
                edge.yields_to.insert(edge.yields_to.partition_point(|&it| it < position), position);
                continue;
            }
            let mut conditions = Vec::new();
            for (mut test, ours) in tests.into_iter().chain(rival.guard.clone().map(|guard| (guard, None))) {
                test.rewrite(&mut |expr| {
                    if let ExprKind::Parameter(position) = expr.kind {
                        *expr = given[position].clone();
                    }
                });
                self.spend(size(&test), edge.span)?;
                conditions.push(condition(match ours {
                    Some(ours) => Expr::binary(BinaryOp::Equal, ours.clone(), test),
                    None => test,
                }));
            }
            takers.push(Scalar::junction(BinaryOp::And, conditions, edge.span));
        }
        let mut guard = Scalar::junction(BinaryOp::Or, takers, edge.span).not();
        if let Some(own) = edge.guard.take() {
            guard = guard.test(BinaryOp::And, condition(own));
        }
        edge.guard = (guard.value() != Some(1)).then_some(guard.expr);
        Ok(())
    }

    fn transition(&mut self, transition: &Transition, edge: &mut Edge, earlier: &[Edge]) -> Lowered<()> {
        for choice in &transition.choices {
            let ty = self.scalar_type(&choice.ty)?;
            self.bind(&choice.name, Term::Scalar(parameter(edge, &choice.name.text, ty, choice.name.span)))?;
        }
        // What is received is not known before the step, so a weight or cost cannot use it.
        let early = matches!(transition.trigger, Trigger::Receive(..))
            .then(|| self.weigh(transition, edge, earlier.len()))
            .transpose()?;
        self.trigger(transition, edge)?;
        let possible = early.map_or_else(|| self.weigh(transition, edge, earlier.len()), Ok)?;
        let earlier = &earlier[..edge.chance.as_ref().map_or(earlier.len(), |chance| chance.command)];
        if let Some((name, nodes)) = &transition.seen_as {
            self.perform(ActionKind::Plain, name, nodes, edge)?;
        }
        let guard = transition.guard.as_ref().map(|node| self.boolean(node));
        edge.guard = guard.and_then(|guard| self.noted(guard)).map(|guard| guard.expr);
        edge.guard = edge.guard.take().into_iter().chain(possible).reduce(|a, b| Expr::binary(BinaryOp::And, a, b));
        edge.effects.extend(self.statements(&transition.body));
        match &transition.rivals {
            None => {}
            Some(_) if earlier.is_empty() => {
                let help = "put it after the transitions that it yields to";
                return Err(error(edge.span, "`else` follows nothing", "this is the state's first transition", help));
            }
            Some(numbers) if numbers.is_empty() && self.is_input(edge) => {
                self.leave_to(earlier, 0..earlier.len(), edge)?
            }
            Some(numbers) if numbers.is_empty() => {
                edge.yields_to = (0..earlier.len()).filter(|&rival| !self.is_input(&earlier[rival])).collect();
                self.spend(earlier.len(), edge.span)?;
                edge.yields_to.iter().try_for_each(|&rival| self.check_yielding(edge, &earlier[rival]))?;
            }
            Some(numbers) => {
                for node in numbers {
                    let number =
                        self.constant(node, 1..=earlier.len() as i128, "the number of an earlier transition")?;
                    edge.yields_to.push(number as usize - 1);
                }
                edge.yields_to.sort_unstable();
                edge.yields_to.dedup();
                let input = edge.label.as_ref().filter(|_| self.is_input(edge)).map(|label| label.action);
                let takes_same =
                    |rival: &mut usize| earlier[*rival].label.as_ref().is_some_and(|it| Some(it.action) == input);
                let same = Vec::from_iter(edge.yields_to.extract_if(.., takes_same));
                if !same.is_empty() {
                    self.leave_to(earlier, same, edge)?;
                }
            }
        }
        Ok(())
    }

    /// The channel, if the edge receives from one with no buffer.
    fn awaited_rendezvous(&self, edge: &Edge) -> Option<VariableId> {
        let Action::Receive { channel: Expr { kind: ExprKind::Read(place), .. }, .. } = &edge.action else {
            return None;
        };
        let Initial::Channels(ty) = self.model[place.variable].initial else { return None };
        (self.model[ty].capacity == 0).then_some(place.variable)
    }

    /// Such a receive is a part of the sender's step, so it has rivals only among the takers of the same message.
    fn check_yielding(&self, edge: &Edge, rival: &Edge) -> Lowered<()> {
        if self.awaited_rendezvous(edge) == self.awaited_rendezvous(rival) {
            return Ok(());
        }
        let message = "`else` cannot choose between a `receive` with no buffer and another kind of transition";
        let help = "give the channel a `buffer`, write the condition as a guard, or use `when timeout`";
        Err(error(edge.span, message, "this would not yield", help).label(rival.span, "to this"))
    }

    fn trigger(&mut self, transition: &Transition, edge: &mut Edge) -> Lowered<()> {
        match &transition.trigger {
            Trigger::Silent => {}
            Trigger::Exit => edge.action = Action::Exit,
            Trigger::Join(port) => edge.action = Action::Join(self.port(port)?),
            Trigger::On(name, patterns) => self.input(name, patterns, edge)?,
            Trigger::Perform(kind, name, nodes) => self.perform(*kind, name, nodes, edge)?,
            Trigger::Send(channel, nodes) => {
                let (channel, shapes) = self.channel_for(channel, nodes.len())?;
                let mut values = Vec::new();
                for (node, shape) in nodes.iter().zip(shapes) {
                    values.extend(self.field_values(node, shape.as_ref())?);
                }
                edge.action = Action::Send { channel, values, placement: Placement::Tail };
            }
            Trigger::Receive(channel, written) => {
                let (channel, shapes) = self.channel_for(channel, written.len())?;
                let mut patterns = Vec::new();
                for (pattern, shape) in written.iter().zip(shapes) {
                    patterns.extend(self.received(pattern, shape.as_ref(), transition.guard.as_ref(), edge)?);
                }
                edge.action = Action::Receive { channel, patterns, selection: Selection::Head, keeps_message: false };
            }
        }
        Ok(())
    }

    fn perform(&mut self, kind: ActionKind, name: &Name, nodes: &[Node], edge: &mut Edge) -> Lowered<()> {
        let action = self.action(name, Some(kind))?;
        let types: Vec<Type> = self.model[action].parameters.iter().map(|it| it.1).collect();
        check_count(&name.text, types.len(), nodes.len(), name.span)?;
        let mut arguments = Vec::new();
        for (node, ty) in nodes.iter().zip(types) {
            let argument = self.argument(node, ty)?.fitted(ty).expr;
            edge.effects.extend(evaluation(&argument).filter(|_| ty.sort().is_none()));
            arguments.push(argument);
        }
        edge.label = Some(Label { action, arguments });
        Ok(())
    }

    fn argument(&mut self, node: &Node, ty: Type) -> Lowered<Scalar> {
        let term = self.term(node)?;
        Ok(self.matched(term, &Shape::Scalar(ty), node.span)?.remove(0))
    }

    /// The name that a plain pattern gives to the value. With none, the pattern is a constant.
    fn new_name(&mut self, node: &Node) -> Lowered<Option<Name>> {
        let is_known = |name: &str| self.find(name).is_some() || self.features.contains_key(name);
        if let NodeKind::Name(text) = &node.kind
            && !is_known(text)
            && text != "self"
        {
            return Ok(Some(Name { text: text.clone(), span: node.span }));
        }
        let (term, is_place) = (self.term(node)?, !matches!(node.kind, NodeKind::Binary(..) | NodeKind::Call(..)));
        if is_place && matches!(term, Term::Stored(_)) {
            let help = "write `into x` to store the value in it, `== x` to take only its value, or use a new name";
            return Err(error(node.span, "this is a variable", "is it to be set, or compared?", help));
        }
        Ok(None)
    }

    fn input(&mut self, name: &Name, patterns: &[syntax::Pattern], edge: &mut Edge) -> Lowered<()> {
        let action = self.action(name, Some(ActionKind::Input))?;
        let types: Vec<Type> = self.model[action].parameters.iter().map(|it| it.1).collect();
        check_count(&name.text, types.len(), patterns.len(), name.span)?;
        let (mut arguments, mut stores) = (Vec::new(), Vec::new());
        for (pattern, ty) in patterns.iter().zip(types) {
            let name = if let syntax::Pattern::Plain(node) = pattern { self.new_name(node)? } else { None };
            // A parameter that stands for an input's value has no name of its own.
            let value = match (pattern, &name) {
                (syntax::Pattern::Plain(node) | syntax::Pattern::Equal(node), None) => self.argument(node, ty)?,
                _ => parameter(edge, "", ty, name.as_ref().map_or(edge.span, |name| name.span)),
            };
            if let syntax::Pattern::Into(node) = pattern {
                stores.extend(self.assignments(node, Term::Scalar(value.clone()), node.span)?);
            }
            name.map_or(Ok(()), |name| self.bind(&name, Term::Scalar(value.clone())))?;
            arguments.push(value.fitted(ty).expr);
        }
        edge.effects.extend(in_sequence(stores, &mut |ty| self.spare(ty, edge.span)));
        edge.label = Some(Label { action, arguments });
        Ok(())
    }

    /// The channel, and the shape of each field if that is known.
    fn channel_for(&mut self, node: &Node, fields: usize) -> Lowered<(Expr, Vec<Option<Shape>>)> {
        if let NodeKind::Name(name) = &node.kind
            && self.find(name).is_none()
        {
            let help = match self.actions.contains_key(name) {
                true => "for an input or an output, write `on` or `emit`".into(),
                false => format!("declare it: `channel {name}`"),
            };
            return Err(self.unknown("channel", name, node.span, &help));
        }
        let shapes = match self.term(node)? {
            Term::Stored(ref stored) if let Shape::Channel(shapes) = &stored.shape => {
                check_count("this channel", shapes.len(), fields, node.span)?;
                shapes.iter().cloned().map(Some).collect()
            }
            _ => vec![None; fields],
        };
        Ok((self.of_kind(node, Notation::Channel)?.expr, shapes))
    }

    fn field_values(&mut self, node: &Node, shape: Option<&Shape>) -> Lowered<Vec<Expr>> {
        let term = self.term(node)?;
        let scalars = shape
            .map_or_else(|| Ok(term.clone().scalars(node.span)), |it| self.matched(term.clone(), it, node.span))?;
        Ok(scalars.into_iter().map(|scalar| scalar.expr).collect())
    }

    fn received(
        &mut self,
        pattern: &syntax::Pattern,
        shape: Option<&Shape>,
        guard: Option<&Node>,
        edge: &mut Edge,
    ) -> Lowered<Vec<Pattern>> {
        let name = if let syntax::Pattern::Plain(node) = pattern { self.new_name(node)? } else { None };
        let mut patterns = Vec::new();
        match (pattern, name) {
            (syntax::Pattern::Ignore, _) => patterns.resize(shape.map_or(1, Shape::size), Pattern::Ignore),
            (syntax::Pattern::Into(node), _) => {
                let target = self.assignable(node)?;
                if let Some(shape) = shape {
                    let message = shape.assembled(&mut |ty| Scalar::leaf(ExprKind::Parameter(0), ty, node.span));
                    if self.matched(message, &target.shape, node.span)?.len() != shape.size() {
                        return Err(self.mismatch("one variable", &Term::Stored(target), node.span));
                    }
                }
                patterns.extend(target.places(node.span).into_iter().map(|(place, _)| Pattern::Store(place)));
            }
            (syntax::Pattern::Plain(node) | syntax::Pattern::Equal(node), None) => {
                patterns.extend(self.field_values(node, shape)?.into_iter().map(Pattern::Match));
            }
            (_, Some(name)) => {
                // A guard is tested before anything is stored, so one that needs the value is tried with each.
                let is_tested = guard.is_some_and(|guard| guard.mentions(&name.text));
                let value = shape.unwrap_or(&Shape::Scalar(Type::INT)).assembled(&mut |ty| {
                    if is_tested {
                        let value = parameter(edge, &name.text, ty, name.span);
                        patterns.push(Pattern::Match(value.expr.clone()));
                        return value;
                    }
                    let holder = self.spare(ty, name.span);
                    patterns.push(Pattern::Store(holder.clone()));
                    Scalar::leaf(ExprKind::Read(holder), ty, name.span)
                });
                self.bind(&name, value)?;
            }
        }
        Ok(patterns)
    }
}
