//! W3C SCXML 1.0: the states and transitions of a document.

mod content;
mod environment;

use crate::chart::{Chart, Constant, Expression, Kind, StateId, Transition, Trigger, Variable};
use quod_base::{Diagnostic, Element, Map, Source, Span, Xml};

const NAMESPACE: &str = "http://www.w3.org/2005/07/scxml";
pub const PROCESSOR: &str = "http://www.w3.org/TR/scxml/#SCXMLEventProcessor";
const SESSION: &str = "session";
pub const OWN_ADDRESS: &str = "#_scxml_session";
const MAX_NESTING: usize = 64;

struct Reader<'a> {
    chart: Chart,
    /// The element of each state.
    elements: Vec<Element<'a>>,
    ids: Map<&'a str, StateId>,
    line_starts: Vec<usize>,
}

/// The children that belong to SCXML. Editors keep their drawings in other namespaces.
fn parts(element: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    element.children().filter(|child| child.namespace().is_none_or(|own| own == NAMESPACE))
}

/// Refuses an attribute that is not `known`, since it may be a misspelt one.
fn only_attributes(element: Element<'_>, known: &[&str]) -> Result<(), Diagnostic> {
    match element.attribute_names().find(|name| !known.contains(name)) {
        Some(name) => Err(element
            .error(format!("the attribute `{name}` of <{}> is not supported", element.name()))),
        None => Ok(()),
    }
}

/// The position of an attribute's value among `choices`, of which the first is the usual one.
fn one_of(element: Element<'_>, attribute: &str, choices: &[&str]) -> Result<usize, Diagnostic> {
    let value = element.attribute(attribute).unwrap_or(choices[0]);
    let other =
        || element.error(format!("`{attribute}` may be {}, not `{value}`", choices.join(" or ")));
    choices.iter().position(|&choice| choice == value).ok_or_else(other)
}

/// Reads an SCXML document.
pub fn read_scxml(source: &Source) -> Result<Chart, Diagnostic> {
    let xml = Xml::parse(source)?;
    let root = xml.root();
    if root.name() != "scxml" {
        return Err(root.error("expected <scxml>"));
    }
    only_attributes(root, &["initial", "name", "version", "datamodel", "binding"])?;
    one_of(root, "datamodel", &["ecmascript", "null"])?;
    let line_starts =
        [0].into_iter().chain(source.text()?.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut reader =
        Reader { chart: Chart::default(), elements: Vec::new(), ids: Map::default(), line_starts };
    reader.declare(root, 0, Kind::Plain, 0)?;
    if reader.chart.states[0].children.is_empty() {
        return Err(root.error("the chart has no state"));
    }
    let data = reader.declare_data(one_of(root, "binding", &["early", "late"])? == 1)?;
    for (variable, element) in data.into_iter().enumerate() {
        reader.chart.variables[variable].initial =
            reader.value(element, "expr")?.unwrap_or(Expression::Constant(Constant::Undefined));
    }
    (0..reader.elements.len()).try_for_each(|state| reader.define(state))?;
    reader.chart.stimuli = environment::stimuli(&reader.chart);
    Ok(reader.chart)
}

impl<'a> Reader<'a> {
    fn span(&self, element: Element<'_>) -> Span {
        Span {
            offset: element.offset(),
            line: self.line_starts.partition_point(|&start| start <= element.offset()),
        }
    }

    fn declare(
        &mut self,
        element: Element<'a>,
        parent: StateId,
        kind: Kind,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        if depth > MAX_NESTING {
            return Err(element.error(format!("states are nested more than {MAX_NESTING} deep")));
        }
        let (id, span) = (
            element.attribute("id"),
            if depth == 0 { Span::default() } else { self.span(element) },
        );
        let name = id.map_or_else(
            || format!("<{}> of line {}", element.name(), self.span(element).line),
            Into::into,
        );
        let state = self.chart.add_state(parent, name, kind, span);
        self.elements.push(element);
        if let Some(id) = id.filter(|&id| self.ids.insert(id, state).is_some()) {
            return Err(element.error(format!("the id `{id}` is used twice")));
        }
        for child in parts(element) {
            let kind = match (child.name(), kind) {
                ("state", Kind::Plain | Kind::Parallel) => Kind::Plain,
                ("parallel", Kind::Plain | Kind::Parallel) => Kind::Parallel,
                ("final", Kind::Plain) => Kind::Final,
                ("history", Kind::Plain | Kind::Parallel) if depth > 0 => {
                    Kind::History { is_deep: one_of(child, "type", &["shallow", "deep"])? == 1 }
                }
                ("state" | "parallel" | "final" | "history", _) => return Err(child.unsupported()),
                ("script" | "invoke", _) => {
                    return Err(child.error(format!("<{}> is not supported", child.name())));
                }
                _ => continue,
            };
            only_attributes(
                child,
                &[
                    "id",
                    if kind == Kind::Plain {
                        "initial"
                    } else if child.name() == "history" {
                        "type"
                    } else {
                        "id"
                    },
                ],
            )?;
            self.declare(child, state, kind, depth + 1)?;
        }
        Ok(())
    }

    /// Makes the variables, and gives their elements.
    fn declare_data(&mut self, is_late: bool) -> Result<Vec<Element<'a>>, Diagnostic> {
        let models = self.elements.iter().enumerate().flat_map(|(state, &element)| {
            parts(element)
                .filter(|child| child.name() == "datamodel")
                .flat_map(parts)
                .map(move |data| (state, data))
        });
        let mut all: Vec<(StateId, Element<'a>)> = models.collect();
        all.sort_by_key(|(_, data)| data.offset());
        for &(state, data) in &all {
            if data.name() != "data" {
                return Err(data.unsupported());
            }
            only_attributes(data, &["id", "expr"])?;
            let (name, span) = (data.expect_attribute("id")?.to_owned(), self.span(data));
            if self.chart.variables.iter().any(|known| known.name == name)
                || content::SYSTEM_VARIABLES.contains(&&name[..])
            {
                return Err(data.error(format!("`{name}` is already declared")));
            }
            let owner = if is_late { state } else { 0 };
            self.chart.variables.push(Variable {
                name,
                initial: Expression::Failure,
                owner,
                is_input: false,
                span,
            });
        }
        Ok(all.into_iter().map(|(_, data)| data).collect())
    }

    /// The states that an attribute lists. They must lie below `within`, and fit together.
    fn targets(
        &self,
        element: Element<'_>,
        attribute: &str,
        within: StateId,
    ) -> Result<Vec<StateId>, Diagnostic> {
        let mut targets: Vec<StateId> = Vec::new();
        for id in element.attribute(attribute).unwrap_or_default().split_whitespace() {
            let &target = self
                .ids
                .get(id)
                .ok_or_else(|| element.error(format!("there is no state `{id}`")))?;
            let stands_for = |state: StateId| {
                if self.chart.is_history(state) { self.chart.states[state].parent } else { state }
            };
            if !self.chart.is_below(target, within) {
                return Err(element
                    .error(format!("`{id}` is not inside `{}`", self.chart.states[within].name)));
            } else if let Some(&other) = targets
                .iter()
                .find(|&&other| !self.chart.are_orthogonal(stands_for(other), stands_for(target)))
            {
                return Err(element.error(format!(
                    "`{}` and `{id}` are not in different regions of a <parallel>",
                    self.chart.states[other].name
                )));
            }
            targets.push(target);
        }
        Ok(targets)
    }

    fn define(&mut self, state: StateId) -> Result<(), Diagnostic> {
        let (element, kind) = (self.elements[state], self.chart.states[state].kind);
        if let Kind::History { .. } = kind {
            return self.define_history(state);
        }
        let mut initial = (self.targets(element, "initial", state)?, Vec::new());
        for child in parts(element) {
            match child.name() {
                "state" | "parallel" | "final" | "history" | "datamodel" => {}
                name @ ("onentry" | "onexit") if state != 0 => {
                    let (block, own) = (self.block(parts(child))?, &mut self.chart.states[state]);
                    if name == "onentry" { &mut own.on_entry } else { &mut own.on_exit }
                        .push(block);
                }
                "transition" if state != 0 && kind != Kind::Final => {
                    self.transition(state, child)?
                }
                "initial"
                    if state != 0 && self.chart.is_compound(state) && initial.0.is_empty() =>
                {
                    initial = self.default_transition(child, state)?;
                }
                "donedata" if kind == Kind::Final => {
                    self.chart.states[state].done_data = self.payload(child)?
                }
                _ => return Err(child.unsupported()),
            }
        }
        if initial.0.is_empty() && self.chart.is_compound(state) {
            initial.0.push(self.chart.states[state].children[0]);
        }
        self.chart.states[state].initial = initial;
        Ok(())
    }

    fn define_history(&mut self, state: StateId) -> Result<(), Diagnostic> {
        let (element, parent) = (self.elements[state], self.chart.states[state].parent);
        let initial = self.default_transition(element, parent)?;
        if initial.0.iter().any(|&target| self.chart.states[parent].histories.contains(&target)) {
            return Err(element.error("a history state may not lead to one of the same parent"));
        }
        self.chart.states[state].initial = initial;
        Ok(())
    }

    fn default_transition(
        &self,
        holder: Element<'_>,
        within: StateId,
    ) -> Result<(Vec<StateId>, crate::chart::Block), Diagnostic> {
        let transition = holder.expect_child("transition")?;
        parts(holder)
            .find(|child| child.offset() != transition.offset())
            .map_or(Ok(()), |other| Err(other.unsupported()))?;
        only_attributes(transition, &["target", "type"])?;
        match self.targets(transition, "target", within)? {
            targets if targets.is_empty() => {
                Err(transition.error("this <transition> needs a target"))
            }
            targets => Ok((targets, self.block(parts(transition))?)),
        }
    }

    fn transition(&mut self, source: StateId, element: Element<'_>) -> Result<(), Diagnostic> {
        only_attributes(element, &["event", "cond", "target", "type"])?;
        let trigger = |descriptor: &str| {
            Trigger::Prefix(descriptor.trim_end_matches('*').trim_end_matches('.').into())
        };
        let transition = Transition {
            source,
            triggers: element
                .attribute("event")
                .unwrap_or_default()
                .split_whitespace()
                .map(trigger)
                .collect(),
            condition: self.attribute(element, "cond")?,
            targets: self.targets(element, "target", 0)?,
            is_internal: one_of(element, "type", &["external", "internal"])? == 1,
            block: self.block(parts(element))?,
            span: self.span(element),
        };
        self.chart.add_transition(transition);
        Ok(())
    }
}
