//! From a document to a place/transition net: one place for each colour that occurs, and one
//! transition for each binding that its guard allows.

use crate::colour::{Bag, Colour, Multiset, Single};
use crate::document::{Document, Transition};
use quod_base::{Budget, OrderedSet, Stopped};
use quod_model::net::{self, Arcs, Net, merged};
use std::ops::Range;

/// The most arcs and transitions of an unfolded net.
const LARGEST_NET: usize = 60_000_000;

/// A place/transition net, and where its parts come from.
#[derive(Default)]
pub struct Unfolded {
    /// The net.
    pub net: Net,
    /// The document's place and the colour of each place.
    places: OrderedSet<(usize, Colour)>,
    /// For each place of the document, its places.
    pub(crate) instances: Vec<Vec<usize>>,
    /// For each transition of the document, its transitions and its variables.
    pub(crate) bindings: Vec<(Range<usize>, Vec<usize>)>,
    /// For each transition, the colours of those variables.
    colours: Vec<Box<[Colour]>>,
    size: usize,
}

fn too_large() -> Stopped {
    Stopped::Declined("the unfolded net is too large".into())
}

impl Transition {
    /// Its variables, in an order that lets each part of the guard be tested early, and for each
    /// number of them the parts that need just those.
    fn plan(&self) -> (Vec<usize>, Vec<Vec<&Single>>) {
        let read = |part: &Single| {
            let mut variables = Vec::new();
            part.variables(&mut variables);
            variables
        };
        let mut parts: Vec<&Single> = self.guard.iter().flat_map(Single::conjuncts).collect();
        parts.sort_by_cached_key(|part| read(part).len());
        let mut all: Vec<usize> = parts.iter().flat_map(|part| read(part)).collect();
        let arcs = self.takes.iter().chain(&self.gives).chain(&self.inhibitors);
        arcs.for_each(|(_, inscription)| inscription.variables(&mut all));
        let order = OrderedSet::from_iter(all);
        let mut tests = vec![Vec::new(); order.len() + 1];
        for part in parts {
            let last = read(part).iter().filter_map(|one| order.get_index_of(one)).max();
            tests[last.map_or(0, |last| last + 1)].push(part);
        }
        (order.into_iter().collect(), tests)
    }
}

impl Document {
    /// The place/transition net with the same behaviour.
    pub fn unfold(&self, budget: &Budget) -> Result<Unfolded, Stopped> {
        let mut out =
            Unfolded { instances: vec![Vec::new(); self.places.len()], ..Default::default() };
        for (number, place) in self.places.values().enumerate() {
            budget.poll()?;
            if place.sort.size() == 1 {
                out.place(number, 0);
            }
            for (place, tokens) in out.arcs(&[(number, place.initial.clone())], &[])? {
                out.net.initial[place] = tokens;
            }
        }
        let (mut binding, mut work) = (vec![0; self.variables.len()], 0_u32);
        for transition in self.transitions.values() {
            let ((order, tests), first) = (transition.plan(), out.net.transitions.len());
            // The first `bound` variables of the order have their colours.
            let mut bound = 0;
            loop {
                work = work.wrapping_add(1);
                if work.is_multiple_of(1024) {
                    budget.poll()?;
                }
                if tests[bound].iter().all(|test| test.value(&binding) == 1) {
                    if let Some(&next) = order.get(bound) {
                        (binding[next], bound) = (0, bound + 1);
                        continue;
                    }
                    out.add(transition, &binding)?;
                    out.colours.push(order.iter().map(|&variable| binding[variable]).collect());
                }
                let has_more = |&one: &usize| binding[one] + 1 < self.variables[one].1.size();
                let Some(last) = order[..bound].iter().rposition(has_more) else { break };
                (binding[order[last]], bound) = (binding[order[last]] + 1, last + 1);
            }
            out.bindings.push((first..out.net.transitions.len(), order));
        }
        let unit =
            |unit: &Vec<usize>| unit.iter().flat_map(|&one| out.instances[one].clone()).collect();
        out.net.units = self.units.iter().map(unit).collect();
        Ok(out)
    }

    /// The net without its colours and guards, which can do all that this one can. `None` if the
    /// number of tokens that an arc moves depends on them.
    pub fn skeleton(&self) -> Option<Unfolded> {
        let arcs = |arcs: &[(usize, Multiset)]| {
            let counted = arcs.iter().map(|(place, moved)| Some((*place, moved.cardinality()?)));
            merged(counted.collect::<Option<_>>()?)
        };
        let mut out = Unfolded::default();
        for (number, place) in self.places.values().enumerate() {
            out.instances.push(vec![number]);
            out.net.initial.push(place.initial.cardinality()?);
        }
        for transition in self.transitions.values() {
            let (takes, gives) = (arcs(&transition.takes)?, arcs(&transition.gives)?);
            out.net.transitions.push(net::Transition { takes, gives, inhibitors: Vec::new() });
        }
        Some(out)
    }
}

impl Unfolded {
    fn place(&mut self, declared: usize, colour: Colour) -> usize {
        let (place, is_new) = self.places.insert_full((declared, colour));
        if is_new {
            self.instances[declared].push(place);
            self.net.initial.push(0);
        }
        place
    }

    fn arcs(&mut self, arcs: &[(usize, Multiset)], binding: &[Colour]) -> Result<Arcs, Stopped> {
        let (mut unfolded, mut bag) = (Arcs::with_capacity(arcs.len()), Bag::new());
        for (place, inscription) in arcs {
            inscription.add_to(binding, 1, &mut bag).ok_or_else(too_large)?;
            self.size += bag.len();
            unfolded
                .extend(bag.drain(..).map(|(colour, count)| (self.place(*place, colour), count)));
        }
        merged(unfolded).filter(|_| self.size <= LARGEST_NET).ok_or_else(too_large)
    }

    fn add(&mut self, transition: &Transition, binding: &[Colour]) -> Result<(), Stopped> {
        self.size += 4;
        let mut inhibitors = Arcs::new();
        for arc in &transition.inhibitors {
            inhibitors.extend(self.arcs(std::slice::from_ref(arc), binding)?);
        }
        // Of two limits on one place, the lower decides.
        inhibitors.sort_unstable();
        inhibitors.dedup_by_key(|arc| arc.0);
        let takes = self.arcs(&transition.takes, binding)?;
        let gives = self.arcs(&transition.gives, binding)?;
        self.net.transitions.push(net::Transition { takes, gives, inhibitors });
        Ok(())
    }

    /// The document's transition of which `transition` is a binding.
    fn declared(&self, transition: usize) -> usize {
        self.bindings.partition_point(|(range, _)| range.end <= transition)
    }

    /// A place's id, and its colour in parentheses.
    pub fn place_name(&self, document: &Document, place: usize) -> String {
        let (declared, colour) = self.places[place];
        let (id, declared) = document.places.get_index(declared).expect("this net's document");
        match declared.sort.show(colour) {
            colour if colour.is_empty() => id.clone(),
            colour => format!("{id}({colour})"),
        }
    }

    /// A transition's id, and its binding in parentheses.
    pub fn transition_name(&self, document: &Document, transition: usize) -> String {
        let declared = self.declared(transition);
        let (id, _) = document.transitions.get_index(declared).expect("this net's document");
        let mut pairs: Vec<_> =
            self.bindings[declared].1.iter().zip(&self.colours[transition]).collect();
        pairs.sort_unstable();
        let show = |(&variable, &colour): (&usize, &Colour)| {
            let (name, sort) = &document.variables[variable];
            format!("{name}={}", sort.show(colour))
        };
        let shown: Vec<String> = pairs.into_iter().map(show).collect();
        if shown.is_empty() { id.clone() } else { format!("{id}({})", shown.join(", ")) }
    }

    /// Where the file draws a place.
    pub fn place_position(&self, document: &Document, place: usize) -> Option<[f64; 2]> {
        document.places[self.places[place].0].position
    }

    /// Where the file draws a transition.
    pub fn transition_position(&self, document: &Document, transition: usize) -> Option<[f64; 2]> {
        let declared = self.declared(transition);
        document.transitions[declared].position
    }

    /// The name that the file gives to the transition, if that is not its id.
    pub fn transition_label<'a>(
        &self,
        document: &'a Document,
        transition: usize,
    ) -> Option<&'a str> {
        let declared = self.declared(transition);
        let (id, declared) = document.transitions.get_index(declared)?;
        declared.name.as_deref().filter(|name| name != id && !name.is_empty())
    }
}
