//! Finding what each name stands for, and which variables each expression and definition reads.
//!
//! Variables are numbered as they are bound, so those that an expression binds itself are the ones
//! whose numbers were not yet given out when it was entered.

use crate::evaluate::Builtin;
use crate::syntax::{Body, Claim, Collection, Combinator, Definition, Form, Id, Operator, Place};
use crate::syntax::{Read, Script, Symbol};
use quod_base::{Map, deeper};

/// Each level of definitions takes a round to find what they capture.
const MAX_NESTING: usize = 256;

struct Resolver<'a> {
    script: &'a mut Script,
    /// What the script and its modules declare, by whole names.
    globals: Map<Box<str>, Form>,
    /// For each name that a `let` or a pattern binds, its meanings from the outermost on.
    meanings: Map<Box<str>, Vec<Form>>,
    /// The names in the order in which they were given a meaning.
    scope: Vec<Box<str>>,
    symbols: Symbol,
    /// How many definitions are open.
    depth: usize,
    /// Expressions after their operands, and definitions, each with its first own variable.
    expressions: Vec<(Id, Symbol)>,
    definitions: Vec<(usize, Symbol)>,
}

pub(crate) fn resolve(script: &mut Script) -> Read<()> {
    let mut resolver = Resolver {
        script,
        meanings: Map::default(),
        scope: Vec::new(),
        globals: Map::default(),
        symbols: 0,
        depth: 0,
        expressions: Vec::new(),
        definitions: Vec::new(),
    };
    let mut roots = resolver.script.extras.clone();
    for number in 0..resolver.script.tags.len() {
        let tag = &resolver.script.tags[number];
        let (name, place) = (tag.name.clone(), tag.place);
        // Channels that are declared together share their fields.
        if number == 0 || resolver.script.tags[number - 1].fields != tag.fields {
            roots.extend(&tag.fields);
        }
        resolver.script.tags[number].name = resolver.publish(&name, Form::Tag(number), place)?;
    }
    resolver.group(&resolver.script.globals.members.clone(), None)?;
    for assertion in &resolver.script.assertions {
        roots.extend(assertion.slow.into_iter().chain([assertion.subject]));
        if let Claim::Behaves { specification, .. } = assertion.claim {
            roots.extend(specification);
        }
    }
    roots.into_iter().try_for_each(|root| resolver.expression(root))?;
    while resolver.spread_free_variables() {}
    Ok(())
}

impl Resolver<'_> {
    /// Gives `name` a meaning. It must not have got one since the scope had `start` names.
    fn declare(&mut self, name: Box<str>, meaning: Form, start: usize, place: Place) -> Read<()> {
        let known = self.meanings.entry(name.clone()).or_default();
        if !known.is_empty() && self.scope[start..].contains(&name) {
            return Err(self.script.error(place, format!("`{name}` is defined twice")));
        }
        known.push(meaning);
        self.scope.push(name);
        Ok(())
    }

    /// Gives a name a meaning outside every `let`, and returns its whole name.
    fn publish(&mut self, name: &str, meaning: Form, place: Place) -> Read<Box<str>> {
        let whole = self.script.qualify(place, name);
        if self.globals.insert(whole.clone(), meaning).is_some() {
            return Err(self.script.error(place, format!("`{name}` is defined twice")));
        }
        self.script.hide_if_private(place, &whole);
        Ok(whole)
    }

    /// `start` is as for [`Self::declare`], unless the definition is outside every `let`.
    fn define(&mut self, definition: usize, start: Option<usize>) -> Read<()> {
        let Definition { name, place, .. } = &self.script.definitions[definition];
        let (name, place, meaning) = (name.clone(), *place, Form::Defined(definition));
        match start {
            Some(start) => self.declare(name, meaning, start, place)?,
            None => {
                self.script.definitions[definition].name = self.publish(&name, meaning, place)?
            }
        }
        Ok(())
    }

    fn global(&self, name: &str, place: Place) -> Read<Option<Form>> {
        self.script.look_up(place, name, |whole| self.globals.get(whole).cloned())
    }

    fn leave(&mut self, start: usize) {
        for name in self.scope.drain(start..) {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Definitions that may use one another.
    fn group(&mut self, group: &[usize], start: Option<usize>) -> Read<()> {
        for &whole in group {
            let Definition { place, body: Body::Pattern(pattern, _), .. } =
                self.script.definitions[whole]
            else {
                self.define(whole, start)?;
                continue;
            };
            let before = self.scope.len();
            self.pattern(pattern, before)?;
            let bound: Vec<_> = self.scope[before..]
                .iter()
                .map(|name| (name.clone(), self.meanings[name].last().cloned()))
                .collect();
            self.leave(before);
            for (name, meaning) in bound {
                let Some(Form::Local(symbol)) = meaning else {
                    unreachable!("patterns bind variables")
                };
                let part = self.script.definitions.len();
                let body = Body::Part { whole, symbol };
                self.script.definitions.push(Definition {
                    name,
                    place,
                    body,
                    captured: Vec::new(),
                });
                self.definitions.push((part, self.symbols));
                self.define(part, start)?;
            }
        }
        group.iter().try_for_each(|&definition| self.definition(definition))
    }

    fn definition(&mut self, definition: usize) -> Read<()> {
        self.definitions.push((definition, self.symbols));
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("definitions are nested more than {MAX_NESTING} deep");
            return Err(self.script.error(self.script.definitions[definition].place, message));
        }
        let equations: Vec<(Vec<Id>, Id)> = match &self.script.definitions[definition].body {
            Body::Clauses(clauses) => {
                clauses.iter().map(|clause| (clause.groups.concat(), clause.body)).collect()
            }
            body => bodies(body).into_iter().map(|body| (Vec::new(), body)).collect(),
        };
        for (patterns, body) in equations {
            let start = self.scope.len();
            patterns.into_iter().try_for_each(|pattern| self.pattern(pattern, start))?;
            self.expression(body)?;
            self.leave(start);
        }
        self.depth -= 1;
        Ok(())
    }

    fn pattern(&mut self, pattern: Id, start: usize) -> Read<()> {
        let node = &self.script.nodes[pattern];
        let (operands, place) = (node.operands.clone(), node.place);
        self.script.nodes[pattern].form = match node.form.clone() {
            Form::Name(name) if &*name == "_" => Form::Wildcard,
            Form::Name(name) if let Some(tag @ Form::Tag(_)) = self.global(&name, place)? => tag,
            Form::Name(name) if name.contains("::") => {
                return Err(self
                    .script
                    .error(place, format!("`{name}` is no constructor or channel")));
            }
            Form::Name(name) => {
                self.symbols += 1;
                self.declare(name, Form::Local(self.symbols - 1), start, place)?;
                Form::Bind(self.symbols - 1)
            }
            Form::Operator(Operator::Negate)
                if let Form::Integer(size) = self.script.nodes[operands[0]].form =>
            {
                Form::Integer(-size)
            }
            Form::Integer(_) | Form::Truth(_) | Form::Character(_) => return Ok(()),
            form => {
                let is_pattern = match form {
                    Form::Collect(Collection::Sequence, count) => count == operands.len(),
                    Form::Collect(Collection::Set, count) => count == operands.len() && count < 2,
                    other => matches!(
                        other,
                        Form::Tuple
                            | Form::Both
                            | Form::Operator(Operator::Dot | Operator::Concatenate)
                    ),
                };
                if !is_pattern {
                    return Err(self.script.error(place, "this cannot be part of a pattern"));
                }
                return operands
                    .into_iter()
                    .try_for_each(|part| deeper(|| self.pattern(part, start)));
            }
        };
        Ok(())
    }

    /// Generators and conditions. The variables of each are known to those after it.
    fn statements(&mut self, statements: &[Id]) -> Read<()> {
        for &statement in statements {
            if let Some((pattern, source)) = self.script.generator(statement) {
                self.generator(statement, pattern, source)?;
            } else {
                self.expression(statement)?;
            }
        }
        Ok(())
    }

    fn generator(&mut self, whole: Id, pattern: Id, source: Id) -> Read<()> {
        self.expression(source)?;
        self.expressions.push((whole, self.symbols));
        self.pattern(pattern, self.scope.len())
    }

    /// What stands before `->`.
    fn event(&mut self, event: Id) -> Read<()> {
        let (node, first) = (&self.script.nodes[event], self.symbols);
        let (form, &[channel, field]) = (node.form.clone(), &node.operands[..]) else {
            return self.expression(event);
        };
        if !matches!(form, Form::Input { .. } | Form::Output) {
            return self.expression(event);
        }
        deeper(|| self.event(channel))?;
        match (form, &self.script.nodes[field]) {
            (Form::Output, _) => self.expression(field)?,
            (_, node) if node.form == Form::Colon => {
                self.generator(field, node.operands[0], node.operands[1])?
            }
            _ => self.pattern(field, self.scope.len())?,
        }
        self.expressions.push((event, first));
        Ok(())
    }

    fn expression(&mut self, expression: Id) -> Read<()> {
        let (start, first) = (self.scope.len(), self.symbols);
        deeper(|| self.parts(expression, start))?;
        self.leave(start);
        self.expressions.push((expression, first));
        Ok(())
    }

    fn parts(&mut self, expression: Id, start: usize) -> Read<()> {
        let node = &self.script.nodes[expression];
        let (operands, place) = (node.operands.clone(), node.place);
        let mut plain = &operands[..];
        match node.form.clone() {
            Form::Name(name) => {
                let meaning = self.meanings.get(&name).and_then(|known| known.last().cloned());
                let meaning =
                    meaning.map_or_else(|| self.global(&name, place), |own| Ok(Some(own)))?;
                let meaning = meaning.or_else(|| Builtin::named(&name).map(Form::Builtin));
                self.script.nodes[expression].form = meaning
                    .ok_or_else(|| self.script.error(place, format!("`{name}` is not defined")))?;
            }
            Form::Let(group) => self.group(&group, Some(start))?,
            Form::Lambda(function) => {
                self.definition(function)?;
                self.script.nodes[expression].form = Form::Defined(function);
            }
            Form::Collect(_, count) => {
                self.statements(&operands[count..])?;
                plain = &operands[..count];
            }
            Form::Process(Combinator::Prefix) => {
                self.event(operands[0])?;
                plain = &operands[1..];
            }
            Form::Replicated(combinator) => {
                let (outside, body) = combinator.layout();
                operands[..outside].iter().try_for_each(|&operand| self.expression(operand))?;
                self.statements(&operands[body + 1..])?;
                plain = &operands[outside..=body];
            }
            Form::Input { .. } | Form::Output => {
                return Err(self
                    .script
                    .error(place, "a communication needs `->` and a process after it"));
            }
            Form::Arrow | Form::Colon | Form::Both => {
                return Err(self.script.error(place, "this operator cannot be used here"));
            }
            _ => {}
        }
        plain.iter().try_for_each(|&operand| self.expression(operand))
    }

    /// One round towards the fixed point. Says whether a definition has got more to capture.
    fn spread_free_variables(&mut self) -> bool {
        let Script { nodes, definitions, .. } = &mut *self.script;
        let outer = |mut symbols: Vec<Symbol>, first: Symbol| {
            symbols.retain(|&symbol| symbol < first);
            symbols.sort_unstable();
            symbols.dedup();
            symbols
        };
        for &(expression, first) in &self.expressions {
            nodes[expression].free = match &nodes[expression].form {
                Form::Local(symbol) => vec![*symbol],
                Form::Defined(definition) => definitions[*definition].captured.clone(),
                _ => outer(
                    nodes[expression]
                        .operands
                        .iter()
                        .flat_map(|&operand| nodes[operand].free.clone())
                        .collect(),
                    first,
                ),
            };
        }
        let mut has_grown = false;
        for &(definition, first) in self.definitions.iter().rev() {
            let read = match &definitions[definition].body {
                Body::Part { whole, .. } => definitions[*whole].captured.clone(),
                body => outer(
                    bodies(body).into_iter().flat_map(|body| nodes[body].free.clone()).collect(),
                    first,
                ),
            };
            has_grown |= read != definitions[definition].captured;
            definitions[definition].captured = read;
        }
        has_grown
    }
}

fn bodies(body: &Body) -> Vec<Id> {
    match body {
        Body::Clauses(clauses) => clauses.iter().map(|clause| clause.body).collect(),
        Body::Pattern(_, value) => vec![*value],
        Body::Type(parts) => parts.clone(),
        Body::Part { .. } | Body::Datatype(_) | Body::Unsupported(_) => Vec::new(),
    }
}

impl Combinator {
    /// When it is replicated: how many operands cannot see its variables, and where the body is.
    pub(crate) fn layout(self) -> (usize, usize) {
        match self {
            Self::Shared | Self::SharedChoice | Self::Linked => (1, 1),
            Self::Alphabetised => (0, 1),
            _ => (0, 0),
        }
    }
}
