//! Where signals go.

use super::Builder;
use super::syntax::Path;
use crate::chart::{Constant, Domain, Field, Stimulus, Trigger};
use quod_base::{Diagnostic, OrderedMap, OrderedSet};

/// The `accept` of a signal.
pub struct Reception {
    pub transition: usize,
    pub part: usize,
    pub port: Option<usize>,
    /// The signal's type, as seen from this element.
    pub signal: Path,
    pub element: usize,
    /// The name that the transition has for the signal, and what it reads of it.
    pub payload: Option<String>,
    pub reads: Vec<(Field, Domain)>,
}

impl Builder<'_, '_> {
    /// The port or part that a path leads to, without the names of what flows there.
    pub(super) fn endpoint(&mut self, from: usize, path: &[String]) -> Option<usize> {
        let mut node = self.first_of(from, &path[0])?;
        for name in &path[1..] {
            let child = self.child(node, name);
            let is_place = |child: &usize| {
                ["port", "part"].contains(&self.model.keyword(&self.nodes[*child].chain))
            };
            let Some(child) = child.filter(is_place) else { break };
            node = child;
        }
        Some(node)
    }

    pub(super) fn connect(&mut self, node: usize) -> Result<(), Diagnostic> {
        for feature in self.model.features(&self.nodes[node].chain) {
            let (element, mut ends) = (self.model.last(&feature), Vec::new());
            let inner = element
                .members
                .iter()
                .map(|&one| &self.model.elements[one])
                .filter(|one| one.has("end"));
            for path in element.ends.iter().chain(inner.filter_map(|end| end.bases.last())) {
                let missing = format!("there is no port or part `{}`", path.join("."));
                ends.push(
                    self.endpoint(node, path).ok_or_else(|| self.error(element.token, missing))?,
                );
            }
            let is_data = |&end: &usize| self.model.keyword(&self.nodes[end].chain) == "attribute";
            if element.keyword.starts_with("bind")
                && (ends.iter().any(is_data)
                    || ends.iter().any(|&end| self.model.keyword(&self.nodes[end].chain) == "part")
                        && element.ends.iter().any(|path| path.len() > 1))
            {
                let message = format!(
                    "line {}: a binding of attributes is not followed; write the value with `=`",
                    element.token.span.line
                );
                self.chart.warnings.push(message);
                continue;
            }
            for (position, &one) in ends.iter().enumerate() {
                let others = ends.iter().skip(if element.keyword == "flow" { position } else { 0 });
                self.links.extend(others.map(|&other| (one, other)));
            }
        }
        Ok(())
    }

    /// `start` and all that connections lead to from there.
    pub(super) fn reached_from(&mut self, start: usize) -> OrderedSet<usize> {
        self.reached_within(start, &[])
    }

    /// The same, on the way from the nodes in `open`. A port may be connected to one inside itself.
    fn reached_within(&mut self, start: usize, open: &[usize]) -> OrderedSet<usize> {
        let open = &[open, &[start]].concat();
        let (mut reached, mut visited) = (OrderedSet::from_iter([start]), 0);
        while let Some(&node) = reached.get_index(visited) {
            reached.extend(self.links.iter().filter(|link| link.0 == node).map(|link| link.1));
            // Connected ports also connect the ports of one name inside them.
            if let Some(outer) = self.nodes[node]
                .parent
                .filter(|&outer| self.is_port(outer) && !open.contains(&outer))
            {
                let name = self.nodes[node].path.rsplit('.').next().unwrap_or_default().to_owned();
                reached.extend(
                    self.reached_within(outer, open)
                        .into_iter()
                        .filter_map(|other| self.child(other, &name)),
                );
            }
            visited += 1;
        }
        reached
    }

    pub(super) fn is_port(&self, node: usize) -> bool {
        self.model.keyword(&self.nodes[node].chain) == "port"
    }

    /// The event of a signal's arrival at a port or a part.
    pub(super) fn event(&self, signal: &str, place: usize) -> String {
        match &self.nodes[place].path {
            path if path.is_empty() => signal.into(),
            path => format!("{signal} {} {path}", if self.is_port(place) { "via" } else { "to" }),
        }
    }

    /// Gives each `accept` its triggers. What no machine sends to it, and what can come in through a
    /// port of the system, is the environment's.
    pub(super) fn listen(&mut self) {
        let all: Vec<usize> = (0..self.nodes.len()).collect();
        let boundary =
            all.iter().filter(|&&one| self.nodes[one].parent == Some(0) && self.is_port(one));
        let boundary: Vec<usize> = boundary.copied().collect();
        let open: OrderedSet<usize> = boundary
            .into_iter()
            .flat_map(|port| self.reached_from(port).into_iter().skip(1))
            .collect();
        let mut stimuli: OrderedMap<String, OrderedMap<Field, Domain>> = OrderedMap::default();
        let receptions = std::mem::take(&mut self.receptions);
        for reception in &receptions {
            let own_ports = all
                .iter()
                .copied()
                .filter(|&one| self.is_port(one) && self.nodes[one].parent == Some(reception.part));
            let places: Vec<usize> = reception.port.map_or_else(
                || [reception.part].into_iter().chain(own_ports).collect(),
                |port| vec![port],
            );
            let (signals, mut names) =
                (self.model.subtypes(&reception.signal, reception.element), Vec::new());
            for signal in &signals {
                names.extend(places.iter().map(|&place| (self.event(signal, place), place)));
            }
            let is_produced = names.iter().any(|(name, _)| self.produced.contains(name));
            let foreign = names
                .iter()
                .filter(|(_, place)| open.contains(place) || !is_produced && *place == places[0]);
            foreign.for_each(|(name, _)| _ = stimuli.entry(name.clone()).or_default());
            self.chart.transitions[reception.transition].triggers =
                names.into_iter().map(|(name, _)| Trigger::Exactly(name.into())).collect();
        }
        for (name, data) in &mut stimuli {
            let hears = |one: &&Reception| {
                self.chart.transitions[one.transition]
                    .triggers
                    .iter()
                    .any(|trigger| trigger.matches(name))
            };
            data.extend(receptions.iter().filter(hears).flat_map(|one| one.reads.iter().cloned()));
            data.entry(Field::Data)
                .or_insert(Domain { constants: vec![Constant::Object], integers: None });
        }
        let stimuli = stimuli
            .into_iter()
            .map(|(name, data)| Stimulus { name: name.into(), data: data.into_iter().collect() });
        self.chart.stimuli = stimuli.collect();
    }
}
