//! Runs and nets as people read them.

use crate::convert::dot::{graph as dot_graph, quoted};
use quod_base::{Map, OrderedSet};
use quod_lang_pnml::{Document, Unfolded};
use quod_model::net::{Net, Run, Transition};
use quod_story::{Diagram, Edge, Kind, Layout, Node, Role, Row, Shape, Story};

/// How many places of a marking are listed.
const SHOWN_PLACES: usize = 40;
/// A net with more places and transitions than this is drawn only around the end of a run.
const DRAWN: usize = 160;

fn places_of(transition: &Transition) -> impl Iterator<Item = usize> {
    transition.takes.iter().chain(&transition.gives).chain(&transition.inhibitors).map(|arc| arc.0)
}

/// The places and the transitions to draw.
fn drawn(net: &Net, run: &Run) -> [OrderedSet<usize>; 2] {
    if net.initial.len() + net.transitions.len() <= DRAWN {
        return [net.initial.len(), net.transitions.len()].map(|count| (0..count).collect());
    }
    let [mut places, mut transitions] = [OrderedSet::default(), OrderedSet::default()];
    for firing in run.firings.iter().rev().take(Story::KEPT) {
        let own = OrderedSet::from_iter(places_of(&net.transitions[firing.transition]));
        if places.len() + own.difference(&places).count() + transitions.len() >= DRAWN {
            break;
        }
        places.extend(own);
        transitions.insert(firing.transition);
    }
    places.sort();
    transitions.sort();
    [places, transitions]
}

/// A story about the places of a net, which become its variables when they are first needed.
struct Teller<'a> {
    document: &'a Document,
    unfolded: &'a Unfolded,
    story: Story,
    variables: Map<usize, usize>,
}

impl Teller<'_> {
    fn variable(&mut self, place: usize) -> usize {
        *self.variables.entry(place).or_insert_with(|| {
            let name = self.unfolded.place_name(self.document, place);
            let variable = self.story.variable("", &name, Kind::Data);
            self.story.initialise(variable, self.unfolded.net.initial[place].to_string());
            variable
        })
    }

    /// Gives the story its diagram, and gives the edges of each transition in that.
    fn draw(&mut self, run: &Run) -> Map<usize, Vec<usize>> {
        let (document, unfolded, net) = (self.document, self.unfolded, &self.unfolded.net);
        let ([places, transitions], mut edges) = (drawn(net, run), Map::default());
        let is_partial = transitions.len() < net.transitions.len();
        let mut diagram = Diagram { is_partial, ..Diagram::default() };
        // The colours of a place would all be drawn in one spot.
        let has_positions = !document.is_coloured();
        for &place in &places {
            diagram.nodes.push(Node {
                variable: Some(self.variable(place)),
                position: unfolded.place_position(document, place).filter(|_| has_positions),
                ..Node::new(unfolded.place_name(document, place), Shape::Place)
            });
        }
        for &number in &transitions {
            let (own, first) = (diagram.nodes.len(), diagram.edges.len());
            diagram.nodes.push(Node {
                position: unfolded.transition_position(document, number).filter(|_| has_positions),
                ..Node::new(unfolded.transition_name(document, number), Shape::Transition)
            });
            let Transition { takes, gives, inhibitors } = &net.transitions[number];
            for (arcs, is_input, inhibits) in
                [(takes, true, false), (gives, false, false), (inhibitors, true, true)]
            {
                diagram.edges.extend(arcs.iter().map(|&(place, weight)| {
                    let place = places.get_index_of(&place).expect("it is drawn");
                    let (from, to) = if is_input { (place, own) } else { (own, place) };
                    let label = if weight > 1 { weight.to_string() } else { String::new() };
                    Edge { from, to, label, inhibits }
                }));
            }
            edges.insert(number, Vec::from_iter(first..diagram.edges.len()));
        }
        self.story.diagram = (!diagram.nodes.is_empty()).then_some(diagram);
        edges
    }
}

/// The firings, and the marking that they end in. A net that was not unfolded has no firings.
pub(super) fn run(document: &Document, unfolded: Option<&Unfolded>, run: &Run) -> Story {
    let mut story = Story::new(Layout::Firings);
    let Some(unfolded) = unfolded else {
        story.heading("in the initial marking");
        return story;
    };
    let mut teller = Teller { document, unfolded, story, variables: Map::default() };
    let (edges, net, count) = (teller.draw(run), &unfolded.net, run.firings.len());
    let (mut marking, mut touched) = (net.initial.clone(), OrderedSet::default());
    for (position, firing) in run.firings.iter().enumerate() {
        let transition = &net.transitions[firing.transition];
        transition.fire(&mut marking, firing.times).expect("the run has been checked");
        touched.extend(places_of(transition));
        if run.loop_start == Some(position) {
            teller.story.add(Role::Loop, None, "the loop starts here");
        }
        if position >= Story::KEPT && position + Story::KEPT < count {
            match teller.story.rows.last_mut() {
                Some(gap @ Row { role: Role::Gap { .. }, .. }) => {
                    *gap = Row::gap(gap.steps() + 1, gap.steps() + 1)
                }
                _ => teller.story.rows.push(Row::gap(1, 1)),
            }
            continue;
        }
        let name = unfolded.transition_name(document, firing.transition);
        let label = unfolded.transition_label(document, firing.transition);
        let label = label.map(|label| format!(" \"{label}\"")).unwrap_or_default();
        let times =
            if firing.times > 1 { format!(", {} times", firing.times) } else { String::new() };
        teller.story.add(Role::Step, None, format!("fire {name}{label}{times}")).edges =
            edges.get(&firing.transition).cloned().unwrap_or_default();
        for place in touched.drain(..) {
            let variable = teller.variable(place);
            teller.story.set(variable, marking[place].to_string());
        }
    }
    let marked = (0..marking.len()).filter(|&place| marking[place] > 0);
    let show = |place| format!("{} = {}", unfolded.place_name(document, place), marking[place]);
    let mut shown: Vec<String> = marked.clone().take(SHOWN_PLACES).map(show).collect();
    shown.extend((marked.count() > SHOWN_PLACES).then(|| "...".into()));
    shown.extend(shown.is_empty().then(|| "no tokens".into()));
    let is_dead = !net.transitions.iter().any(|one| one.is_enabled(&marking));
    let kind = if is_dead {
        "dead"
    } else if count == 0 {
        "initial"
    } else {
        "final"
    };
    teller.story.heading(format!("{kind} marking: {}", shown.join(", ")));
    teller.story
}

/// The unfolded net for Graphviz.
pub(super) fn graph(document: &Document, unfolded: &Unfolded) -> String {
    let mut lines = Vec::new();
    for (place, &tokens) in unfolded.net.initial.iter().enumerate() {
        let tokens = if tokens > 0 { format!("\n{tokens}") } else { String::new() };
        lines.push(format!(
            "p{place} [label={}]",
            quoted(&(unfolded.place_name(document, place) + &tokens))
        ));
    }
    for (number, transition) in unfolded.net.transitions.iter().enumerate() {
        lines.push(format!(
            "t{number} [shape=box, label={}]",
            quoted(&unfolded.transition_name(document, number))
        ));
        let kinds = [
            (&transition.takes, "dir=forward"),
            (&transition.gives, "dir=back"),
            (&transition.inhibitors, "arrowhead=odot"),
        ];
        for (arcs, look) in kinds {
            for &(place, weight) in arcs {
                let label = if weight > 1 { format!(", label={weight}") } else { String::new() };
                lines.push(format!("p{place} -> t{number} [{look}{label}]"));
            }
        }
    }
    dot_graph(lines)
}
