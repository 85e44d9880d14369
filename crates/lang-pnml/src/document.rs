//! The places, transitions and arcs of a PNML file.

use crate::colour::{Declarations, Multiset, Single, Sort};
use crate::tokens;
use quod_base::{Diagnostic, Element, OrderedMap, Set, Source, Xml};

/// What any element may hold without a change of meaning.
const DECORATIONS: [&str; 3] = ["name", "graphics", "toolspecific"];

pub(crate) struct Place {
    pub name: Option<String>,
    pub position: Option<[f64; 2]>,
    pub sort: Sort,
    pub initial: Multiset,
}

#[derive(Default)]
pub(crate) struct Transition {
    pub name: Option<String>,
    pub position: Option<[f64; 2]>,
    pub guard: Option<Single>,
    pub takes: Vec<(usize, Multiset)>,
    pub gives: Vec<(usize, Multiset)>,
    pub inhibitors: Vec<(usize, Multiset)>,
}

/// A net as its file gives it. Places and transitions are listed by their ids.
#[derive(Default)]
pub struct Document {
    pub(crate) places: OrderedMap<String, Place>,
    pub(crate) transitions: OrderedMap<String, Transition>,
    pub(crate) variables: Vec<(String, Sort)>,
    pub(crate) units: Vec<Vec<usize>>,
}

const MAX_REFERENCES: usize = 512;

/// The elements of all pages.
#[derive(Default)]
struct Contents<'a> {
    /// Places, transitions and references to them.
    nodes: OrderedMap<&'a str, Element<'a>>,
    arcs: Vec<Element<'a>>,
    declarations: Vec<Element<'a>>,
    units: Vec<Element<'a>>,
}

impl<'a> Contents<'a> {
    fn gather(&mut self, page: Element<'a>) -> Result<(), Diagnostic> {
        for child in page.children() {
            match child.name() {
                "page" => self.gather(child)?,
                "place" | "transition" | "referencePlace" | "referenceTransition" => {
                    let id = child.expect_attribute("id")?;
                    if self.nodes.insert(id, child).is_some() {
                        return Err(child.error(format!("the id `{id}` is used twice")));
                    }
                }
                "arc" => self.arcs.push(child),
                "declaration" => {
                    let list = child.expect_child("structure")?.expect_child("declarations")?;
                    self.declarations.extend(list.children());
                }
                "toolspecific" if child.attribute("tool") == Some("nupn") => {
                    let units = child.child("structure").into_iter().flat_map(Element::children);
                    self.units.extend(units.filter_map(|unit| unit.child("places")));
                }
                name if DECORATIONS.contains(&name) => {}
                _ => return Err(child.unsupported()),
            }
        }
        Ok(())
    }

    /// The id of the place or transition at one end of `arc`.
    fn end(&self, arc: Element<'a>, end: &str) -> Result<&'a str, Diagnostic> {
        let (mut from, mut id) = (arc, arc.expect_attribute(end)?);
        for _ in 0..=MAX_REFERENCES {
            let missing = || from.error(format!("there is no place or transition `{id}`"));
            let node = *self.nodes.get(id).ok_or_else(missing)?;
            if matches!(node.name(), "place" | "transition") {
                return Ok(id);
            }
            (from, id) = (node, node.expect_attribute("ref")?);
        }
        Err(from.error(format!(
            "`{id}` refers to itself, or through more than {MAX_REFERENCES} others"
        )))
    }
}

/// Refuses a label whose meaning is not known, such as a capacity or a priority.
fn only_labels(element: Element<'_>, known: &[&str]) -> Result<(), Diagnostic> {
    let mut seen = Set::default();
    for child in element.children().filter(|child| !DECORATIONS.contains(&child.name())) {
        if !known.contains(&child.name()) || !seen.insert(child.name()) {
            return Err(child.unsupported());
        }
    }
    Ok(())
}

fn label_text(label: Element<'_>) -> String {
    label.child("text").or(label.child("value")).unwrap_or(label).text()
}

/// Where the file draws `node`.
fn position(node: Element<'_>) -> Option<[f64; 2]> {
    let position = node.child("graphics")?.child("position")?;
    let along = |axis| position.attribute(axis)?.parse().ok().filter(|own: &f64| own.is_finite());
    Some([along("x")?, along("y")?])
}

fn structure(label: Element<'_>) -> Result<Element<'_>, Diagnostic> {
    Ok(label.expect_child("structure")?.operands::<1>()?[0])
}

/// The tokens that `element` has under one of two labels, plain or coloured, or else `usual`.
fn multiset(
    element: Element<'_>,
    [plain, coloured]: [&str; 2],
    usual: i64,
    sort: &Sort,
    declarations: &Declarations<'_>,
) -> Result<Multiset, Diagnostic> {
    if let Some(label) = element.child(coloured) {
        return declarations.inscription(structure(label)?, sort);
    }
    let count = |label: Element<'_>| tokens(&label_text(label)).map_err(|why| label.error(why));
    match element.child(plain).map_or(Ok(usual), count)? {
        0 => Ok(Multiset::Sum(Vec::new())),
        count if sort.size() == 1 => Ok(Multiset::dots(count)),
        _ => Err(element.error(format!("the place is coloured, so this needs an <{coloured}>"))),
    }
}

impl Document {
    /// Reads a PNML file with one net.
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let xml = Xml::parse(source)?;
        if xml.root().name() != "pnml" {
            return Err(xml.root().error("expected <pnml>"));
        }
        let net = xml.root().expect_child("net")?;
        if let Some(second) = xml.root().children().filter(|child| child.name() == "net").nth(1) {
            return Err(second.error("a file may hold only one net"));
        }
        let (mut contents, mut document) = (Contents::default(), Self::default());
        contents.gather(net)?;
        let declarations = Declarations::read(std::mem::take(&mut contents.declarations))?;
        for (&id, &node) in &contents.nodes {
            document.add_node(id, node, &declarations)?;
        }
        for &arc in &contents.arcs {
            let ends = [contents.end(arc, "source")?, contents.end(arc, "target")?];
            document.add_arc(arc, ends, &declarations)?;
        }
        let members = |unit: &Element<'_>| {
            unit.text()
                .split_whitespace()
                .filter_map(|id| document.places.get_index_of(id))
                .collect()
        };
        let units = contents.units.iter().map(members).collect();
        Ok(Self { units, variables: declarations.variables.into_values().collect(), ..document })
    }

    fn add_node(
        &mut self,
        id: &str,
        node: Element<'_>,
        declarations: &Declarations<'_>,
    ) -> Result<(), Diagnostic> {
        let (name, position) = (node.child("name").map(label_text), position(node));
        match node.name() {
            "place" => {
                let labels = ["initialMarking", "hlinitialMarking"];
                only_labels(node, &[labels[0], labels[1], "type"])?;
                let sort = |label| declarations.sort(structure(label)?);
                let sort = node.child("type").map_or(Ok(Sort::dot()), sort)?;
                let (initial, mut read) = (multiset(node, labels, 0, &sort, declarations)?, vec![]);
                initial.variables(&mut read);
                if !read.is_empty() {
                    return Err(node.error(format!("the marking of `{id}` holds a variable")));
                }
                self.places.insert(id.into(), Place { name, position, sort, initial });
            }
            "transition" => {
                only_labels(node, &["condition"])?;
                let guard = |label| declarations.condition(structure(label)?);
                let guard = node.child("condition").map(guard).transpose()?;
                self.transitions
                    .insert(id.into(), Transition { name, position, guard, ..Default::default() });
            }
            _ => only_labels(node, &[])?,
        }
        Ok(())
    }

    fn add_arc(
        &mut self,
        arc: Element<'_>,
        [source, target]: [&str; 2],
        declarations: &Declarations<'_>,
    ) -> Result<(), Diagnostic> {
        let labels = ["inscription", "hlinscription"];
        only_labels(arc, &[labels[0], labels[1], "type", "arctype"])?;
        let is_input = self.places.contains_key(source);
        let (place, transition) = if is_input { (source, target) } else { (target, source) };
        let (Some((place, _, Place { sort, .. })), Some(transition)) =
            (self.places.get_full(place), self.transitions.get_mut(transition))
        else {
            let both = if is_input { "places" } else { "transitions" };
            return Err(arc.error(format!("`{source}` and `{target}` are both {both}")));
        };
        let entry = (place, multiset(arc, labels, 1, sort, declarations)?);
        let spelled = |label: Element<'_>| label.attribute("value").map(Into::into);
        let label = arc.child("type").or(arc.child("arctype"));
        let kind = label.map(|label| spelled(label).unwrap_or_else(|| label_text(label)));
        match (kind.as_deref().or(arc.attribute("type")).unwrap_or("normal"), is_input) {
            ("normal", true) => transition.takes.push(entry),
            ("normal", false) => transition.gives.push(entry),
            ("inhibitor", true) => transition.inhibitors.push(entry),
            ("read" | "test", true) => {
                transition.takes.push(entry.clone());
                transition.gives.push(entry);
            }
            (kind, _) => {
                let from = if is_input { "a place" } else { "a transition" };
                return Err(arc.error(format!("`{kind}` arcs from {from} are not supported")));
            }
        }
        Ok(())
    }

    /// Whether a place or a variable has more than one colour.
    pub fn is_coloured(&self) -> bool {
        let sorts = self.places.values().map(|place| &place.sort);
        sorts.chain(self.variables.iter().map(|(_, sort)| sort)).any(|sort| sort.size() > 1)
    }

    /// The place with this id, or else the only one with this name.
    pub(crate) fn place(&self, id: &str) -> Result<usize, String> {
        find(&self.places, id, |place| &place.name, "place")
    }

    /// The transition with this id, or else the only one with this name.
    pub(crate) fn transition(&self, id: &str) -> Result<usize, String> {
        find(&self.transitions, id, |transition| &transition.name, "transition")
    }
}

fn find<T>(
    all: &OrderedMap<String, T>,
    wanted: &str,
    name: impl Fn(&T) -> &Option<String>,
    what: &str,
) -> Result<usize, String> {
    all.get_index_of(wanted).map(Ok).unwrap_or_else(|| {
        let mut named = (0..all.len()).filter(|&one| name(&all[one]).as_deref() == Some(wanted));
        match (named.next(), named.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(format!("the net has no {what} `{wanted}`")),
            _ => Err(format!("more than one {what} has the name `{wanted}`; use its id")),
        }
    })
}
