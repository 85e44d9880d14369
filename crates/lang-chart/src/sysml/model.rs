//! Finding elements by name, and the features that an element has or inherits.

use super::syntax::{Element, Path};
use quod_base::{Map, OrderedSet};
use std::cell::RefCell;

/// The elements that together declare one feature, the most general first.
pub type Chain = Vec<usize>;

pub struct Model<'a> {
    pub elements: Vec<Element<'a>>,
    /// The members of packages. Imports are not followed: whatever the file defines is visible.
    global: Map<String, usize>,
    /// By owner and name.
    members: Map<(usize, String), Vec<usize>>,
    /// The features of the chains that have been asked for one, by name.
    named: RefCell<Map<Chain, Map<String, Chain>>>,
}

impl<'a> Model<'a> {
    pub fn new(elements: Vec<Element<'a>>) -> Self {
        let mut global = Map::default();
        for (number, element) in elements.iter().enumerate().rev() {
            if let Some(name) =
                element.name.as_ref().filter(|_| elements[element.parent].keyword == "package")
            {
                global.insert(name.clone(), number);
            }
        }
        let mut members: Map<_, Vec<usize>> = Map::default();
        for (owner, element) in elements.iter().enumerate() {
            for &member in &element.members {
                if let Some(name) = &elements[member].name {
                    members.entry((owner, name.clone())).or_default().push(member);
                }
            }
        }
        Self { elements, global, members, named: RefCell::default() }
    }

    fn member(&self, owner: usize, name: &str, asker: usize) -> Option<usize> {
        self.members.get(&(owner, name.into()))?.iter().copied().find(|&member| member != asker)
    }

    /// `element` and those around it, from the inside out.
    pub fn owners(&self, element: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(element), |&one| (one != 0).then(|| self.elements[one].parent))
    }

    /// The [chain](Self::chain) of the element that `path` names, or none if the file lacks that.
    pub fn chain_at(&self, path: &[String], from: usize) -> Chain {
        self.find(path, from).map(|one| self.chain(one)).unwrap_or_default()
    }

    /// The element that `path` names, as seen from the element `from`.
    pub fn find(&self, path: &[String], from: usize) -> Option<usize> {
        let near = self.owners(from).skip(1).find_map(|owner| self.member(owner, &path[0], from));
        let first = near.or_else(|| self.global.get(&path[0]).copied())?;
        let exact = path[1..].iter().try_fold(first, |owner, name| self.member(owner, name, from));
        exact.or_else(|| {
            self.global
                .get(path.last()?)
                .copied()
                .filter(|_| self.elements[first].keyword == "package")
        })
    }

    /// `element` and all that it inherits from.
    pub fn chain(&self, element: usize) -> Chain {
        let (mut found, mut visited) = (OrderedSet::from_iter([element]), 0);
        while let Some(&own) = found.get_index(visited) {
            found.extend(self.elements[own].bases.iter().filter_map(|base| self.find(base, own)));
            visited += 1;
        }
        found.into_iter().rev().collect()
    }

    /// The features of `chain`. One that redefines another, or has its name, is merged with it.
    pub fn features(&self, chain: &[usize]) -> Vec<Chain> {
        let (mut features, mut positions) = (Vec::<Chain>::new(), Map::default());
        for &member in chain.iter().flat_map(|&owner| &self.elements[owner].members) {
            let element = &self.elements[member];
            if element.is_definition {
                continue;
            }
            let is_succession = element.has("then") && element.keyword.is_empty();
            let names = [element.redefined.as_deref(), element.called().filter(|_| !is_succession)];
            let position = names
                .iter()
                .flatten()
                .find_map(|name| positions.get(name).copied())
                .unwrap_or(features.len());
            features.resize(features.len().max(position + 1), Chain::new());
            let merged: OrderedSet<usize> = features[position]
                .iter()
                .copied()
                .chain(self.chain(member))
                .filter(|&one| one != member)
                .chain([member])
                .collect();
            features[position] = merged.into_iter().collect();
            positions.extend(names.into_iter().flatten().map(|name| (name, position)));
        }
        features
    }

    /// The first of the features of `chain` that is called `name`.
    pub fn feature(&self, chain: &[usize], name: &str) -> Option<Chain> {
        let by_name = || {
            let mut found = Map::default();
            for feature in
                self.features(chain).iter().rev().filter(|own| !self.last(own).has("then"))
            {
                let usages =
                    feature.iter().map(|&one| &self.elements[one]).filter(|one| !one.is_definition);
                found.extend(
                    usages.filter_map(|one| Some((one.called()?.to_owned(), feature.clone()))),
                );
            }
            found
        };
        self.named.borrow_mut().entry(chain.into()).or_insert_with(by_name).get(name).cloned()
    }

    pub fn last(&self, chain: &[usize]) -> &Element<'a> {
        &self.elements[chain[chain.len() - 1]]
    }

    /// The keyword of a feature, which a redefinition may leave out.
    pub fn keyword(&self, chain: &[usize]) -> &'a str {
        chain
            .iter()
            .rev()
            .map(|&one| self.elements[one].keyword)
            .find(|keyword| !keyword.is_empty())
            .unwrap_or_default()
    }

    /// Whether a feature is a part or a state that its owner is made of, and not a reference to one.
    pub fn is_component(&self, chain: &[usize]) -> bool {
        let is_reference = |&one: &usize| {
            ["ref", "in", "out", "inout"].iter().any(|word| self.elements[one].has(word))
        };
        let own = self.last(chain);
        ["part", "state"].contains(&self.keyword(chain))
            && !chain.iter().any(is_reference)
            && own.value.is_none()
            && !(own.has("then") && own.keyword.is_empty())
    }

    /// The names of the type at `path` and of all that specialise it.
    pub fn subtypes(&self, path: &Path, from: usize) -> Vec<String> {
        let (general, own) = (self.find(path, from), path[path.len() - 1].clone());
        let is_special = |&one: &usize| {
            self.elements[one].is_definition
                && general
                    .is_some_and(|general| one != general && self.chain(one).contains(&general))
        };
        let special = (0..self.elements.len())
            .filter(is_special)
            .filter_map(|one| self.elements[one].name.clone());
        [own].into_iter().chain(special).collect()
    }

    /// Adds to `used` what the components of `chain` are declared by. Whether one of them is a state
    /// inside a state.
    pub fn components(&self, chain: &[usize], used: &mut OrderedSet<usize>) -> bool {
        let (mut pending, mut has_states) = (vec![chain.to_vec()], false);
        while let Some(owner) = pending.pop() {
            for feature in
                self.features(&owner).into_iter().filter(|feature| self.is_component(feature))
            {
                has_states |= self.keyword(&owner) == "state";
                let before = used.len();
                used.extend(&feature);
                pending.extend((used.len() > before).then_some(feature));
            }
        }
        has_states
    }
}
