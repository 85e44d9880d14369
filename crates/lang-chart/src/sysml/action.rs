//! The actions of states and transitions.

use super::syntax::{self, is_name, path, skip};
use super::{Builder, MAX_NESTING};
use crate::chart::{Action, Block, Constant, Expression, Payload};
use crate::expression::unquoted;
use quod_base::{Diagnostic, OrderedSet, Tokens};

/// Where an action stands.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub node: usize,
    pub element: usize,
    pub reception: Option<usize>,
    pub depth: usize,
}

impl<'a> Builder<'a, '_> {
    /// Reads one action, without the semicolon after it.
    pub(super) fn action(
        &mut self,
        tokens: &mut Tokens<'a>,
        context: Context,
    ) -> Result<Block, Diagnostic> {
        let (first, inner) = (tokens.peek(), Context { depth: context.depth + 1, ..context });
        if context.depth > MAX_NESTING {
            return Err(self.error(
                first,
                format!("actions are nested more than {MAX_NESTING} deep, or perform themselves"),
            ));
        }
        tokens.accept("perform");
        let (is_declared, mut used) = (tokens.accept("action"), None);
        if is_name(tokens.peek()) && !["assign", "send", "if", "then"].contains(&tokens.peek().text)
        {
            if ["accept", "while", "for", "loop", "fork", "join", "decide", "merge", "terminate"]
                .contains(&tokens.peek().text)
            {
                return Err(self.error(
                    tokens.peek(),
                    format!("`{}` is not supported in an action", tokens.peek().text),
                ));
            }
            used = Some(path(tokens)?).filter(|_| !is_declared);
        }
        while [":", ":>", ":>>", "::>"].into_iter().any(|symbol| tokens.accept(symbol)) {
            used = Some(path(tokens)?);
        }
        match tokens.peek().text {
            "assign" => return self.assign(tokens, context),
            "send" => return self.send(tokens, context),
            "if" => {
                tokens.take();
                let mut branches =
                    vec![(self.value(tokens, context)?, self.action(tokens, inner)?)];
                if tokens.accept("else") {
                    branches.push((
                        Expression::Constant(Constant::Truth(true)),
                        self.action(tokens, inner)?,
                    ));
                }
                return Ok(vec![Action::If(branches)]);
            }
            _ => {}
        }
        let (mut block, mut has_parameters) = (Block::new(), false);
        if tokens.accept("{") {
            has_parameters = self.statements(tokens, inner, &mut block)?;
        }
        // An action that the file does not define, or defines without steps, changes nothing here.
        let after = tokens.position;
        let node = used.as_ref().and_then(|path| self.lookup(context.node, path));
        let (chain, owner) = match node {
            Some(node) => {
                (self.nodes[node].chain.clone(), self.nodes[node].parent.unwrap_or(context.node))
            }
            None => (
                used.map(|path| self.model.chain_at(&path, context.element)).unwrap_or_default(),
                context.node,
            ),
        };
        for (element, body) in
            chain.into_iter().filter_map(|one| Some((one, self.model.elements[one].body?)))
        {
            if self.has_effects(element) {
                tokens.position = body;
                has_parameters |= self.statements(
                    tokens,
                    Context { node: owner, element, reception: None, ..inner },
                    &mut block,
                )?;
            }
        }
        if has_parameters && !block.is_empty() {
            return Err(self.error(
                first,
                "an action that assigns or sends may have no parameters or attributes",
            ));
        }
        tokens.position = after;
        Ok(block)
    }

    /// Whether an action, or one that it uses, assigns or sends.
    pub(super) fn has_effects(&self, action: usize) -> bool {
        let (elements, mut used, mut visited) =
            (&self.model.elements, OrderedSet::from_iter([action]), 0);
        while let Some(&own) = used.get_index(visited) {
            used.extend(
                elements[own]
                    .members
                    .iter()
                    .flat_map(|&member| self.model.chain(member))
                    .filter(|&one| elements[one].keyword == "action" || elements[one].acts),
            );
            visited += 1;
        }
        used.iter().any(|&one| elements[one].acts)
    }

    /// Reads statements up to `}` and runs them in their order. Whether there are declarations.
    fn statements(
        &mut self,
        tokens: &mut Tokens<'a>,
        context: Context,
        block: &mut Block,
    ) -> Result<bool, Diagnostic> {
        let mut has_declarations = false;
        loop {
            syntax::skip_documentation(tokens, self.source.text()?);
            let (first, second) = (tokens.peek(), tokens.ahead(1));
            match (first.text, second.text, tokens.ahead(2).text) {
                ("}", ..) => return tokens.expect("}").map(|_| has_declarations),
                (";", ..) => tokens.position += 1,
                ("first", "start", ";") | ("then", "done", ";") => tokens.position += 3,
                ("in" | "out" | "inout" | "attribute" | "ref" | "item", ..) => {
                    has_declarations = true;
                    while !tokens.accept(";") {
                        skip(tokens)?;
                        if tokens.previous().text == "}" {
                            break;
                        }
                    }
                }
                ("then", "action" | "assign" | "send" | "if" | "perform", _) => {
                    tokens.position += 1
                }
                ("action" | "assign" | "send" | "if" | "perform", ..) => {
                    block.extend(self.action(tokens, context)?)
                }
                _ => {
                    return Err(self
                        .error(first, format!("`{}` is not supported in an action", first.text)));
                }
            }
        }
    }

    fn assign(&mut self, tokens: &mut Tokens<'a>, context: Context) -> Result<Block, Diagnostic> {
        let (first, target) = (tokens.take(), path(tokens)?);
        let attribute = self
            .lookup(context.node, &target)
            .map(|node| self.attribute(tokens, node))
            .transpose()?;
        let Some(Expression::Variable(variable)) = attribute else {
            return Err(self.error(
                first,
                format!("`{}` is no attribute that can be assigned", target.join(".")),
            ));
        };
        tokens.expect(":=")?;
        self.assigned.insert(variable);
        Ok(vec![Action::Assign(Some(variable), self.value(tokens, context)?, first.span)])
    }

    fn send(&mut self, tokens: &mut Tokens<'a>, context: Context) -> Result<Block, Diagnostic> {
        let (first, _, mut signal) = (tokens.take(), tokens.accept("new"), path(tokens)?);
        let arguments = (tokens.peek().text == "(").then_some(tokens.position + 1);
        if arguments.is_some() {
            skip(tokens)?;
        }
        let via = tokens.accept("via").then(|| self.place(tokens, context.node)).transpose()?;
        let to = tokens.accept("to").then(|| self.place(tokens, context.node)).transpose()?;
        let receivers: Vec<usize> = match (to, via) {
            (Some(to), _) if self.is_port(to) => self.reached_from(to).into_iter().collect(),
            (Some(to), _) => vec![to],
            (None, Some(via)) => self.reached_from(via).into_iter().skip(1).collect(),
            (None, None) => return Err(tokens.expected("`via` or `to`")),
        };
        let (after, mut payload) = (tokens.position, Payload::default());
        let accepted = context.reception.filter(|&one| {
            signal.len() == 1 && self.receptions[one].payload.as_ref() == signal.first()
        });
        if let Some(reception) = accepted {
            signal.clone_from(&self.receptions[reception].signal);
        }
        let chain = self.model.chain_at(&signal, context.element);
        let kind = chain
            .iter()
            .rev()
            .map(|&one| &self.model.elements[one])
            .find(|one| one.is_definition)
            .and_then(|one| one.name.as_ref());
        let features = self.model.features(&chain);
        let mut names = features.iter().filter_map(|one| self.model.last(one).called());
        if let Some(reception) = accepted {
            if self.model.subtypes(&signal, context.element).len() > 1 {
                return Err(self.error(first, "a signal whose type has subtypes cannot be sent on"));
            }
            for name in names {
                payload.members.extend(
                    self.payload(reception, &[name.into()]).ok().map(|value| (name.into(), value)),
                );
            }
        } else if let Some(start) =
            arguments.filter(|_| receivers.iter().any(|&one| self.is_inside(one)))
        {
            tokens.position = start;
            while !tokens.accept(")") {
                let given = (tokens.ahead(1).text == "=")
                    .then(|| (unquoted(tokens.take()), tokens.take()).0);
                let name = given.or_else(|| names.next().map(Into::into)).ok_or_else(|| {
                    self.error(tokens.peek(), "the signal has no attribute for this")
                })?;
                payload.members.push((name.into(), self.value(tokens, context)?));
                if !tokens.accept(",") && tokens.peek().text != ")" {
                    return Err(tokens.expected("`,` or `)`"));
                }
            }
        }
        tokens.position = after;
        let events: Vec<String> = receivers
            .into_iter()
            .map(|place| self.event(kind.unwrap_or(&signal[signal.len() - 1]), place))
            .collect();
        self.produced.extend(events.iter().cloned());
        Ok(events
            .into_iter()
            .map(|event| Action::Raise(event.into(), payload.clone(), first.span))
            .collect())
    }

    /// Whether a port or a part belongs to a part with a machine.
    fn is_inside(&self, place: usize) -> bool {
        let part = self.owners(place).find(|&one| !self.is_port(one)).unwrap_or(0);
        self.nodes[part].state.is_some()
            || self.nodes[part].children.values().any(|&child| self.nodes[child].state.is_some())
    }
}
