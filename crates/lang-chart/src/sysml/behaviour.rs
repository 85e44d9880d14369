//! The transitions of a state.

use super::action::Context;
use super::signals::Reception;
use super::syntax::{Path, path};
use super::{Builder, MAX_NESTING};
use crate::chart::{
    Action, Block, Expression, Kind, Operator, Payload, Send, StateId, Transition, Trigger,
};
use crate::expression::unquoted;
use quod_base::{Diagnostic, Span, Token, TokenKind, Tokens};

/// Members of a state that say nothing about what it does.
const PASSIVE: [&str; 16] = [
    "",
    "state",
    "attribute",
    "part",
    "item",
    "port",
    "enum",
    "action",
    "constraint",
    "requirement",
    "import",
    "metadata",
    "@",
    "alias",
    "event",
    "occurrence",
];
const PARTS_OF_TRANSITION: [&str; 5] = ["first", "accept", "if", "do", "then"];

fn both(one: Option<Expression>, other: Expression, span: Span) -> Option<Expression> {
    Some(one.map_or(other.clone(), |one| Expression::Apply(Operator::And, vec![one, other], span)))
}

impl<'a> Builder<'a, '_> {
    pub(super) fn define(
        &mut self,
        tokens: &mut Tokens<'a>,
        node: usize,
    ) -> Result<(), Diagnostic> {
        let model = self.model;
        let Some(state) = self.nodes[node].state else {
            return self.refuse_performed_actions(node);
        };
        let (mut activity, mut untriggered) = (Block::new(), Vec::new());
        for owner in self.nodes[node].chain.clone() {
            // What a transition without a source starts from: a state, or else the entry.
            let (mut previous, mut entry_name) = (None, None);
            for &member in &model.elements[owner].members {
                let (element, context) = (
                    &model.elements[member],
                    Context { node, element: member, reception: None, depth: 0 },
                );
                tokens.position = element.start;
                match element.keyword {
                    _ if element.is_definition => {}
                    "entry" | "do" | "exit" => {
                        let (kind, name) = (
                            tokens.take().text,
                            (tokens.peek().text == "action").then(|| tokens.ahead(1)),
                        );
                        let (block, own) =
                            (self.action(tokens, context)?, &mut self.chart.states[state]);
                        match kind {
                            "entry" => {
                                (own.on_entry, previous, entry_name) =
                                    (vec![block], None, name.map(unquoted))
                            }
                            "exit" => own.on_exit = vec![block],
                            _ => activity = block,
                        }
                    }
                    keyword
                        if element.has("then")
                            || ["transition", "accept", "first", "if", "succession"]
                                .contains(&keyword) =>
                    {
                        untriggered.extend(self.transition(
                            tokens,
                            context,
                            (state, previous),
                            entry_name.as_deref(),
                        )?);
                    }
                    keyword if PASSIVE.contains(&keyword) && !element.has("perform") => {}
                    keyword => {
                        return Err(self.error(
                            element.token,
                            format!("`{keyword}` is not supported in a state"),
                        ));
                    }
                }
                if let Some(name) = element
                    .called()
                    .filter(|_| element.keyword == "state" && !element.is_definition)
                {
                    previous = self.state(node, &[name.into()]).ok();
                }
            }
        }
        self.chart.states[state].on_entry.push(activity);
        if self.chart.is_compound(state) && self.chart.states[state].initial.0.is_empty() {
            let name = format!("{} (no substate)", self.chart.states[state].name);
            self.chart.states[state].initial.0 =
                vec![self.chart.add_state(state, name, Kind::Plain, Span::default())];
        }
        self.completions.extend(untriggered);
        Ok(())
    }

    /// A transition without a trigger waits until its source is done, if that can be.
    pub(super) fn wait_for_completions(&mut self) {
        for number in std::mem::take(&mut self.completions) {
            let (states, transition) = (&self.chart.states, &mut self.chart.transitions[number]);
            let regions = if states[transition.source].kind == Kind::Parallel {
                &states[transition.source].children[..]
            } else {
                &[transition.source]
            };
            for &done in regions
                .iter()
                .flat_map(|&region| &states[region].children)
                .filter(|&&child| states[child].kind == Kind::Final)
            {
                transition.condition =
                    both(transition.condition.take(), Expression::In(done), transition.span);
            }
        }
    }

    /// A part's own actions would run beside its machines.
    fn refuse_performed_actions(&self, node: usize) -> Result<(), Diagnostic> {
        let features = self.model.features(&self.nodes[node].chain);
        let mut performed =
            features.iter().filter(|feature| self.model.last(feature).has("perform"));
        let Some(action) =
            performed.find(|feature| feature.iter().any(|&one| self.has_effects(one)))
        else {
            return Ok(());
        };
        let message = "a part may assign and send only in its state machines, not in an action that it performs";
        Err(self.error(self.model.last(action).token, message))
    }

    /// Reads a transition that `owner` holds. Gives its number if it has no trigger.
    fn transition(
        &mut self,
        tokens: &mut Tokens<'a>,
        mut context: Context,
        (owner, previous): (StateId, Option<StateId>),
        entry_name: Option<&str>,
    ) -> Result<Option<usize>, Diagnostic> {
        let first = tokens.peek();
        if self.chart.states[owner].kind == Kind::Parallel {
            return Err(
                self.error(first, "a parallel state may not have transitions between its regions")
            );
        }
        let is_named = tokens.accept("transition") || tokens.accept("succession");
        let mut source = (is_named && !PARTS_OF_TRANSITION.contains(&tokens.peek().text))
            .then(|| path(tokens))
            .transpose()?;
        if tokens.accept("first") {
            source = Some(path(tokens)?);
        }
        let source = match source {
            Some(path) if path == ["start"] || entry_name.is_some_and(|name| path == [name]) => {
                None
            }
            Some(path) => Some(self.inner_state(context.node, &path, first)?),
            None => previous,
        };
        let mut transition = Transition {
            source: source.unwrap_or(owner),
            span: first.span,
            ..Transition::default()
        };
        if source.is_none() && tokens.accept(";") {
            return Ok(None);
        } else if source.is_none() && ["accept", "if"].contains(&tokens.peek().text) {
            return Err(self.error(
                tokens.peek(),
                "the transition to the first state may have no trigger and no guard",
            ));
        }
        let has_trigger = tokens.accept("accept");
        if has_trigger {
            context.reception = self.trigger(tokens, context, &mut transition)?;
        }
        if tokens.accept("if") {
            transition.condition =
                both(transition.condition, self.value(tokens, context)?, first.span);
        }
        if tokens.accept("do") {
            transition.block = self.action(tokens, context)?;
            tokens.accept(";");
        }
        tokens.expect("then")?;
        tokens.accept("state");
        let (token, target) = (tokens.peek(), path(tokens)?);
        transition.targets = vec![match self.inner_state(context.node, &target, token) {
            Err(_) if target == ["done"] => {
                let known = self.chart.states[owner]
                    .children
                    .iter()
                    .copied()
                    .find(|&child| self.chart.states[child].kind == Kind::Final);
                let name = format!("{}.done", self.chart.states[owner].name);
                known.unwrap_or_else(|| self.chart.add_state(owner, name, Kind::Final, token.span))
            }
            found => found?,
        }];
        if source.is_some() {
            self.chart.add_transition(transition);
            return Ok((!has_trigger).then_some(self.chart.transitions.len() - 1));
        } else if !self.chart.is_below(transition.targets[0], owner) {
            return Err(self.error(token, "the first state must be inside this one"));
        }
        self.chart.states[owner].initial = (transition.targets, transition.block);
        Ok(None)
    }

    /// A state inside the machine that `node` belongs to.
    fn inner_state(
        &mut self,
        node: usize,
        path: &Path,
        at: Token<'_>,
    ) -> Result<StateId, Diagnostic> {
        let (state, own) = (
            self.state(node, path).map_err(|why| self.error(at, why))?,
            self.nodes[node].state.unwrap_or(0),
        );
        let is_shared = |above: StateId| {
            above > 1
                && self.chart.is_compound(above)
                && (above == own || self.chart.is_below(own, above))
        };
        let outside = || {
            self.error(
                at,
                format!("`{}` is not inside a state that this transition is in", path.join(".")),
            )
        };
        self.chart.ancestors(state).any(is_shared).then_some(state).ok_or_else(outside)
    }

    pub(super) fn value(
        &mut self,
        tokens: &mut Tokens<'a>,
        context: Context,
    ) -> Result<Expression, Diagnostic> {
        self.parse(tokens, context.node, context.reception, |parser| parser.value())
    }

    /// Reads what follows `accept`. Gives the reception, if it is one of a signal.
    fn trigger(
        &mut self,
        tokens: &mut Tokens<'a>,
        context: Context,
        transition: &mut Transition,
    ) -> Result<Option<usize>, Diagnostic> {
        let first = tokens.peek();
        if tokens.accept("when") {
            transition.condition = Some(self.value(tokens, context)?);
        } else if tokens.accept("after") {
            let (time, source) = (
                self.duration(tokens, context.node, 0)?,
                &mut self.chart.states[transition.source],
            );
            let name = format!("timeout({time} ms in {})", source.name);
            if self.produced.insert(name.clone()) {
                let (event, delay, id) = (
                    Expression::text(&name),
                    Some(Expression::text(&format!("{time}ms"))),
                    Some(name.as_str().into()),
                );
                let send = Send {
                    event: event.clone(),
                    target: None,
                    processor: None,
                    delay,
                    id,
                    payload: Payload::default(),
                    span: first.span,
                };
                self.timers.push((
                    transition.source,
                    Action::Send(Box::new(send)),
                    Action::Cancel(event),
                ));
            }
            transition.triggers = vec![Trigger::Exactly(name.into())];
        } else if first.text == "at" {
            return Err(self.error(first, "`accept at` is not supported; `accept after` is"));
        } else {
            let payload = (tokens.ahead(1).text == ":").then(|| unquoted(tokens.take()));
            tokens.accept(":");
            let signal = path(tokens)?;
            let port =
                tokens.accept("via").then(|| self.place(tokens, context.node)).transpose()?;
            let (transition, part) = (self.chart.transitions.len(), self.part_of(context.node));
            self.receptions.push(Reception {
                transition,
                part,
                port,
                signal,
                element: context.element,
                payload,
                reads: Vec::new(),
            });
            return Ok(Some(self.receptions.len() - 1));
        }
        Ok(None)
    }

    pub(super) fn place(
        &mut self,
        tokens: &mut Tokens<'a>,
        node: usize,
    ) -> Result<usize, Diagnostic> {
        let (token, path) = (tokens.peek(), path(tokens)?);
        let found = self.endpoint(node, &path).map(|found| {
            if self.nodes[found].state.is_some() { self.part_of(found) } else { found }
        });
        found.ok_or_else(|| {
            self.error(token, format!("there is no port or part `{}`", path.join(".")))
        })
    }

    /// A number with a unit, or an attribute that is one, in milliseconds.
    pub(super) fn duration(
        &mut self,
        tokens: &mut Tokens<'a>,
        node: usize,
        depth: usize,
    ) -> Result<i64, Diagnostic> {
        let first = tokens.peek();
        let refuse = |this: &Self| {
            this.error(first, "expected a constant time such as `5 [s]`, in whole milliseconds")
        };
        let number = if first.kind == TokenKind::Number {
            tokens.take().text
        } else {
            let attribute = self
                .lookup(node, &path(tokens)?)
                .filter(|_| depth < MAX_NESTING)
                .ok_or_else(|| refuse(self))?;
            let value = self.nodes[attribute]
                .chain
                .iter()
                .rev()
                .find_map(|&one| self.model.elements[one].value);
            let after =
                std::mem::replace(&mut tokens.position, value.ok_or_else(|| refuse(self))?.0);
            self.constants.push((attribute, first));
            if tokens.peek().kind != TokenKind::Number || tokens.ahead(1).text != ";" {
                let time =
                    self.duration(tokens, self.nodes[attribute].parent.unwrap_or(0), depth + 1)?;
                tokens.expect(";")?;
                tokens.position = after;
                return Ok(time);
            }
            let number = tokens.peek().text;
            tokens.position = after;
            number
        };
        tokens.expect("[").map_err(|_| refuse(self))?;
        let unit = match path(tokens)?.last().map(String::as_str) {
            Some("ms" | "millisecond") => 1.0,
            Some("s" | "second") => 1e3,
            Some("min" | "minute") => 6e4,
            Some("h" | "hour") => 3.6e6,
            Some("d" | "day") => 8.64e7,
            _ => return Err(refuse(self)),
        };
        tokens.expect("]")?;
        let time = number.parse::<f64>().map_or(0.0, |number| number * unit);
        ((1.0..1e15).contains(&time) && (time - time.round()).abs() < 1e-6)
            .then_some(time.round() as i64)
            .ok_or_else(|| refuse(self))
    }
}
