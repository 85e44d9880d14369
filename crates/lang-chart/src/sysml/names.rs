//! What a name means in one instance of a part or state.

use super::model::Chain;
use super::signals::Reception;
use super::{Builder, MAX_NESTING, Node};
use crate::chart::{Constant, Domain, Expression, Field, Integers, StateId, Variable};
use crate::expression::{Dialect, Parser, Scope};
use quod_base::{Diagnostic, OrderedMap, Tokens};

pub fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// The place where an expression stands.
struct Place<'a, 'b, 'c> {
    builder: &'c mut Builder<'a, 'b>,
    node: usize,
    /// The signal that the transition around it accepts.
    reception: Option<usize>,
    /// The attributes that it names and that have no meaning yet.
    wanted: Vec<usize>,
}

impl Scope for Place<'_, '_, '_> {
    fn value(&mut self, path: &[String]) -> Result<Expression, String> {
        let builder = &mut *self.builder;
        if let Some(reception) =
            self.reception.filter(|&one| builder.receptions[one].payload.as_ref() == Some(&path[0]))
        {
            return builder.payload(reception, &path[1..]);
        }
        let Some(node) = builder.lookup(self.node, path) else {
            let (model, from) = (builder.model, builder.nodes[self.node].chain[0]);
            let is_literal = model
                .find(path, from)
                .is_some_and(|one| model.elements[model.elements[one].parent].keyword == "enum");
            return is_literal
                .then(|| Expression::text(&path[path.len() - 1]))
                .ok_or(format!("there is no attribute `{}`", path.join(".")));
        };
        self.wanted.extend(builder.nodes[node].value.is_none().then_some(node));
        Ok(builder.nodes[node].value.clone().unwrap_or(Expression::Failure))
    }

    fn state(&mut self, path: &[String]) -> Result<Option<StateId>, String> {
        self.builder.state(self.node, path).map(Some)
    }
}

impl<'a> Builder<'a, '_> {
    pub(super) fn add_node(&mut self, parent: Option<usize>, name: String, chain: Chain) -> usize {
        let (node, path) =
            (self.nodes.len(), joined(parent.map_or("", |parent| &self.nodes[parent].path), &name));
        self.nodes[parent.unwrap_or(0)].children.insert(name, node);
        self.nodes.push(Node {
            path,
            parent,
            chain,
            children: OrderedMap::default(),
            state: None,
            value: None,
        });
        node
    }

    /// `node` and those above it, nearest first.
    pub(super) fn owners(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&one| self.nodes[one].parent)
    }

    /// The feature `name` of `node`. A reference that is bound gives what it is bound to.
    pub(super) fn child(&mut self, node: usize, name: &str) -> Option<usize> {
        if let Some(&known) = self.nodes[node].children.get(name) {
            return Some(known);
        }
        let model = self.model;
        let feature = model.feature(&self.nodes[node].chain, name)?;
        let is_structured =
            feature.iter().any(|&one| ["part", "port"].contains(&model.elements[one].keyword))
                || model.last(&feature).has("in");
        let Some(target) = model.last(&feature).bound_to.as_ref().filter(|_| is_structured) else {
            return Some(self.add_node(Some(node), name.into(), feature));
        };
        let is_outer = target[0] == name || self.nodes[node].state.is_some();
        let from = if is_outer { self.nodes[node].parent? } else { node };
        self.depth += 1;
        let bound = (self.depth < MAX_NESTING).then(|| self.lookup(from, target)).flatten();
        self.depth -= 1;
        bound.inspect(|&bound| _ = self.nodes[node].children.insert(name.into(), bound))
    }

    /// The node of the first name of `path`, as seen from `from`.
    pub(super) fn first_of(&mut self, from: usize, name: &String) -> Option<usize> {
        let owners: Vec<usize> = self.owners(from).collect();
        if name == "this" {
            return Some(self.part_of(from));
        } else if let Some(found) =
            owners.into_iter().chain([0]).find_map(|owner| self.child(owner, name))
        {
            return Some(found);
        }
        let element =
            self.model.find(std::slice::from_ref(name), *self.nodes[from].chain.last()?)?;
        match self.nodes.iter().position(|node| node.chain.contains(&element)) {
            None if !self.model.elements[element].is_definition
                && self.model.elements[element].keyword != "package" =>
            {
                Some(self.add_node(None, name.clone(), self.model.chain(element)))
            }
            known => known.filter(|_| {
                self.model.elements[element].keyword != "enum"
                    && !(self.model.elements[element].is_definition
                        && self.model.elements[element].keyword == "attribute")
            }),
        }
    }

    pub(super) fn lookup(&mut self, from: usize, path: &[String]) -> Option<usize> {
        let is_package = self
            .model
            .find(&path[..1], 0)
            .is_some_and(|one| self.model.elements[one].keyword == "package");
        match self.first_of(from, &path[0]) {
            None if is_package && path.len() > 1 => self.lookup(from, &path[1..]),
            first => path[1..].iter().try_fold(first?, |node, name| self.child(node, name)),
        }
    }

    pub(super) fn state(&mut self, from: usize, path: &[String]) -> Result<StateId, String> {
        self.lookup(from, path)
            .and_then(|node| self.nodes[node].state)
            .ok_or(format!("there is no state `{}`", path.join(".")))
    }

    /// The part whose behaviour `node` belongs to, or else the outermost state.
    pub(super) fn part_of(&self, node: usize) -> usize {
        self.owners(node).find(|&one| self.nodes[one].state.is_none()).unwrap_or(0)
    }

    /// Parses an expression at the present position. The attributes that it names are defined
    /// elsewhere in the file, so it is parsed again once they have been.
    pub(super) fn parse<T>(
        &mut self,
        tokens: &mut Tokens<'a>,
        node: usize,
        reception: Option<usize>,
        read: fn(&mut Parser<'a, '_>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let start = tokens.position;
        let mut place = Place { builder: self, node, reception, wanted: Vec::new() };
        let parsed =
            read(&mut Parser { tokens, scope: &mut place, dialect: Dialect::Sysml, span: None })?;
        if place.wanted.is_empty() {
            return Ok(parsed);
        }
        place
            .wanted
            .into_iter()
            .try_for_each(|attribute| self.attribute(tokens, attribute).map(drop))?;
        tokens.position = start;
        self.parse(tokens, node, reception, read)
    }

    /// An attribute is a variable, unless it is bound to an expression over others.
    pub(super) fn attribute(
        &mut self,
        tokens: &mut Tokens<'a>,
        node: usize,
    ) -> Result<Expression, Diagnostic> {
        let (model, Node { path, parent, chain, value, .. }) = (self.model, &self.nodes[node]);
        if let Some(known) = value {
            return Ok(known.clone());
        }
        let (name, token, position) = (path.clone(), model.last(chain).token, tokens.position);
        let (initial, is_bound) = match chain
            .iter()
            .rev()
            .find_map(|&one| model.elements[one].value)
        {
            _ if chain.iter().any(|&one| model.elements[one].is_many) => {
                return Err(self.error(token, format!("`{name}` must have the multiplicity 1")));
            }
            None => (
                Expression::Any(
                    self.domain(chain)
                        .map_err(|why| self.error(token, format!("`{name}` {why}")))?,
                ),
                false,
            ),
            Some(_) if self.depth > MAX_NESTING => {
                return Err(self.error(token, format!("the value of `{name}` depends on itself")));
            }
            Some((start, is_bound)) => {
                (tokens.position, self.depth) = (start, self.depth + 1);
                let value = self.parse(tokens, parent.unwrap_or(0), None, |parser| parser.value());
                self.depth -= 1;
                if value.is_ok() && ![";", "{"].contains(&tokens.peek().text) {
                    return Err(
                        tokens.expected("`;` (units are supported only after `accept after`)")
                    );
                }
                (value?, is_bound)
            }
        };
        let mut is_derived = false;
        initial.walk(&mut |part| {
            is_derived |= is_bound && matches!(part, Expression::Variable(_) | Expression::In(_))
        });
        let value = if is_derived {
            initial.clone()
        } else {
            Expression::Variable(self.chart.variables.len())
        };
        self.chart.variables.extend((!is_derived).then_some(Variable {
            name,
            initial,
            owner: 0,
            is_input: false,
            span: token.span,
        }));
        (self.nodes[node].value, tokens.position) = (Some(value.clone()), position);
        Ok(value)
    }

    /// The values of the type of a feature.
    fn domain(&self, chain: &[usize]) -> Result<Domain, &'static str> {
        let elements = || chain.iter().map(|&one| &self.model.elements[one]);
        if let Some(enumeration) = elements().find(|one| one.keyword == "enum" && one.is_definition)
        {
            let literals = enumeration
                .members
                .iter()
                .filter_map(|&one| self.model.elements[one].name.as_deref());
            return Ok(Domain {
                constants: literals.map(|name| Constant::Text(name.into())).collect(),
                integers: None,
            });
        }
        let mut types = elements().flat_map(|one| &one.bases);
        types.find_map(|path| scalar(path)).ok_or("has no value, and its type is not Boolean, Integer, Natural, Positive or an enumeration")
    }

    /// A field of the signal that a transition accepts, or the whole of it.
    pub(super) fn payload(
        &mut self,
        reception: usize,
        fields: &[String],
    ) -> Result<Expression, String> {
        let Reception { signal, element, .. } = &self.receptions[reception];
        let chain = self.model.chain_at(signal, *element);
        let (field, domain) = match fields {
            [] => (Field::Data, scalar(signal).ok_or(()).or_else(|()| self.domain(&chain))),
            [name] => {
                let feature = self
                    .model
                    .features(&chain)
                    .into_iter()
                    .find(|one| self.model.last(one).called() == Some(name));
                (
                    Field::Member(name.as_str().into()),
                    self.domain(&feature.ok_or(format!("the signal has no attribute `{name}`"))?),
                )
            }
            _ => return Err("the attributes of a signal may not have attributes".into()),
        };
        self.receptions[reception]
            .reads
            .push((field.clone(), domain.map_err(|why| format!("this {why}"))?));
        Ok(Expression::Event(Some(field)))
    }
}

/// The values of a type from the standard library.
fn scalar(path: &[String]) -> Option<Domain> {
    let integers = match &path.last()?[..] {
        "Boolean" => {
            return Some(Domain {
                constants: [true, false].map(Constant::Truth).to_vec(),
                integers: None,
            });
        }
        "Integer" => Integers::All,
        "Natural" => Integers::From(0),
        "Positive" => Integers::From(1),
        _ => return None,
    };
    Some(Domain { constants: Vec::new(), integers: Some(integers) })
}
