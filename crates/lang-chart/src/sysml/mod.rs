//! State machines in SysML v2's textual notation, also in parts that are connected.
//!
//! The machines of a system become the regions of one parallel state. A signal becomes an event
//! for each port that it reaches, with that port in its name.

mod action;
mod behaviour;
mod model;
mod names;
mod signals;
mod syntax;

use crate::chart::{Action, Chart, Expression, Kind, Operator, StateId};
use crate::expression::{Condition, tokens};
use model::{Chain, Model};
use quod_base::{Diagnostic, OrderedMap, OrderedSet, Source, Span, Token, Tokens};
use quod_model::Logic;
use signals::Reception;

const MAX_NESTING: usize = 64;
const MOST_NODES: usize = 100_000;

/// An instance of a feature.
struct Node {
    /// The names from the system down.
    path: String,
    parent: Option<usize>,
    chain: Chain,
    children: OrderedMap<String, usize>,
    state: Option<StateId>,
    /// What an attribute stands for, once it has been used.
    value: Option<Expression>,
}

/// Makes the chart of one system.
struct Builder<'a, 'b> {
    model: &'b Model<'a>,
    source: &'a Source,
    chart: Chart,
    /// The first is the system.
    nodes: Vec<Node>,
    /// Pairs of nodes such that a signal at the first goes on to the second.
    links: Vec<(usize, usize)>,
    receptions: Vec<Reception>,
    /// The events that the machines send to each other.
    produced: OrderedSet<String>,
    assigned: OrderedSet<usize>,
    /// The transitions without a trigger.
    completions: Vec<usize>,
    /// States, each with what starts a timer and what stops it.
    timers: Vec<(StateId, Action, Action)>,
    /// Attributes that are used as times.
    constants: Vec<(usize, Token<'a>)>,
    depth: usize,
}

/// Reads the systems of a file: the one called `entry`, or else each that is no part of another.
pub fn read_sysml(source: &Source, entry: Option<&str>) -> Result<Vec<Chart>, Diagnostic> {
    let mut tokens = tokens(source)?;
    let model = Model::new(syntax::outline(&mut tokens, source.text()?)?);
    let (mut used, mut systems) = (OrderedSet::default(), Vec::new());
    for (number, element) in model.elements.iter().enumerate() {
        let is_free = element.is_definition || model.elements[element.parent].keyword == "package";
        let (chain, mut own) = (model.chain(number), OrderedSet::default());
        if is_free
            && ["part", "state"].contains(&element.keyword)
            && element.name.is_some()
            && model.components(&chain, &mut own)
        {
            used.extend(own.into_iter().chain(chain).filter(|&one| one != number));
            systems.push(number);
        }
    }
    let (name, cases) = (
        |&system: &usize| model.elements[system].name.clone().unwrap_or_default(),
        cases(&model, &mut tokens),
    );
    let known = systems.iter().map(name).collect::<Vec<_>>().join(", ");
    systems.retain(|system| match entry {
        Some(entry) => name(system) == entry,
        None if cases.is_empty() => !used.contains(system),
        None => cases.iter().any(|case| case.system == *system),
    });
    if systems.is_empty() {
        let missing = entry
            .filter(|_| !known.is_empty())
            .map(|entry| format!("there is no system `{entry}`; the file has {known}"));
        return Err(Diagnostic::about(
            source.name(),
            missing.unwrap_or("the file has no state machine".into()),
        ));
    }
    let build = |system: usize| {
        let root = Node {
            path: String::new(),
            parent: None,
            chain: model.chain(system),
            children: OrderedMap::default(),
            state: None,
            value: None,
        };
        let chart = Chart { name: name(&system), is_unordered: true, ..Chart::default() };
        let (links, receptions, produced, assigned, completions, timers, constants) =
            Default::default();
        let builder = Builder {
            model: &model,
            source,
            chart,
            nodes: vec![root],
            links,
            receptions,
            produced,
            assigned,
            completions,
            timers,
            constants,
            depth: 0,
        };
        builder.build(&mut tokens, cases.iter().filter(|case| case.system == system))
    };
    systems.into_iter().map(build).collect()
}

/// A verification case whose requirement is `eventually(...)` or `mustAlways(...)`.
struct Case {
    name: String,
    system: usize,
    subject: String,
    position: usize,
}

fn cases(model: &Model<'_>, tokens: &mut Tokens<'_>) -> Vec<Case> {
    let case = |constraint: &syntax::Element<'_>| {
        tokens.position = constraint.body.filter(|_| constraint.keyword == "constraint")?;
        ["eventually", "mustAlways"].contains(&tokens.peek().text).then_some(())?;
        let mut owners = model.owners(constraint.parent);
        let owner =
            &model.elements[owners.find(|&one| model.elements[one].keyword == "verification")?];
        let &subject =
            owner.members.iter().find(|&&one| model.elements[one].keyword == "subject")?;
        let system = model.find(model.elements[subject].bases.first()?, subject)?;
        Some(Case {
            name: owner.name.clone()?,
            system,
            subject: model.elements[subject].name.clone()?,
            position: tokens.position,
        })
    };
    model.elements.iter().filter_map(case).collect()
}

impl<'a> Builder<'a, '_> {
    fn error(&self, token: Token<'_>, message: impl Into<String>) -> Diagnostic {
        self.source.error(token.span.offset, message)
    }

    fn build<'c>(
        mut self,
        tokens: &mut Tokens<'a>,
        cases: impl Iterator<Item = &'c Case>,
    ) -> Result<Chart, Diagnostic> {
        self.chart.add_state(0, String::new(), Kind::Plain, Span::default());
        self.chart.states[0].initial.0 =
            vec![self.chart.add_state(0, String::new(), Kind::Parallel, Span::default())];
        self.instantiate(0, 1, 0)?;
        let components = self.nodes.len();
        (0..components).try_for_each(|node| self.connect(node))?;
        for node in 0..components {
            self.define(tokens, node)?;
        }
        self.wait_for_completions();
        for (state, start, stop) in std::mem::take(&mut self.timers) {
            self.chart.states[state].on_entry.push(vec![start]);
            self.chart.states[state].on_exit.push(vec![stop]);
        }
        for &(attribute, token) in &self.constants {
            if matches!(self.nodes[attribute].value, Some(Expression::Variable(one)) if self.assigned.contains(&one))
            {
                return Err(self.error(token, "a time may not be assigned"));
            }
        }
        for case in cases {
            self.nodes[0].children.insert(case.subject.clone(), 0);
            tokens.position = case.position;
            let (first, formula) =
                (tokens.peek(), self.parse(tokens, 0, None, |parser| parser.formula())?);
            self.chart.properties.push((
                case.name.clone(),
                formula.classify(false).map_err(|why| self.error(first, why))?,
            ));
        }
        (0..components).for_each(|node| self.add_assertions(tokens, node));
        self.listen();
        for (number, variable) in self.chart.variables.iter_mut().enumerate() {
            variable.is_input =
                matches!(variable.initial, Expression::Any(_)) && !self.assigned.contains(&number);
        }
        Ok(self.chart)
    }

    /// Makes the parts and states below `node`. Its states go below the state `above`.
    fn instantiate(
        &mut self,
        node: usize,
        mut above: StateId,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let (model, chain) = (self.model, self.nodes[node].chain.clone());
        let own = model.last(&chain);
        if depth > MAX_NESTING || self.nodes.len() > MOST_NODES {
            return Err(self.error(
                own.token,
                format!(
                    "a system may be {MAX_NESTING} deep and have {MOST_NODES} parts and states"
                ),
            ));
        }
        if model.keyword(&chain) == "state" {
            let kind = if chain.iter().any(|&one| model.elements[one].is_parallel) {
                Kind::Parallel
            } else {
                Kind::Plain
            };
            let name = if node == 0 { &self.chart.name } else { &self.nodes[node].path };
            above = self.chart.add_state(above, name.clone(), kind, own.token.span);
            self.nodes[node].state = Some(above);
        }
        for feature in
            model.features(&chain).into_iter().filter(|feature| model.is_component(feature))
        {
            let (element, is_part) = (model.last(&feature), model.keyword(&feature) == "part");
            if is_part && !model.components(&feature, &mut OrderedSet::default()) {
                continue;
            } else if feature.iter().any(|&one| model.elements[one].is_many) {
                return Err(self.error(
                    element.token,
                    "a part with a state machine must have the multiplicity 1",
                ));
            }
            let name = element
                .called()
                .map_or_else(|| format!("state of line {}", element.token.span.line), Into::into);
            let child = self.add_node(Some(node), name, feature);
            self.instantiate(child, if is_part { 1 } else { above }, depth + 1)?;
        }
        Ok(())
    }

    /// An asserted constraint is an invariant; that of a state holds while the state is active.
    fn add_assertions(&mut self, tokens: &mut Tokens<'a>, node: usize) {
        for feature in self.model.features(&self.nodes[node].chain) {
            let element = self.model.last(&feature);
            // Attributes that no machine uses may still be what a property asks about.
            if let Some(name) = element
                .called()
                .filter(|_| element.value.is_some() && element.keyword == "attribute")
            {
                _ = self.child(node, name).map(|attribute| self.attribute(tokens, attribute));
            }
            if !element.has("assert") {
                continue;
            }
            let (span, own) = (element.token.span, &self.nodes[node].path);
            let name =
                element.name.as_ref().map_or(format!("constraint of line {}", span.line), |name| {
                    names::joined(own, name)
                });
            let body = element
                .body
                .filter(|_| element.keyword == "constraint" && element.bases.is_empty());
            let condition = body
                .ok_or_else(|| {
                    self.error(
                        element.token,
                        "only a constraint with an expression of its own is read",
                    )
                })
                .and_then(|body| {
                    tokens.position = body;
                    syntax::skip_documentation(tokens, self.source.text()?);
                    let condition = self.parse(tokens, node, None, |parser| parser.value())?;
                    tokens.expect("}").map(|_| condition)
                });
            match condition {
                Err(why) => self.chart.warnings.push(format!(
                    "line {}: `{name}` is not checked: {}",
                    span.line,
                    why.message()
                )),
                Ok(condition) => {
                    let is_out = self.nodes[node].state.map(|state| {
                        Expression::Apply(Operator::Not, vec![Expression::In(state)], span)
                    });
                    let holds = is_out.map_or(condition.clone(), |is_out| {
                        Expression::Apply(Operator::Or, vec![is_out, condition], span)
                    });
                    self.chart.properties.push((
                        name,
                        quod_model::Classified::Branching(
                            Logic::Atom(Condition(holds)).under("AG"),
                        ),
                    ));
                }
            }
        }
    }
}
