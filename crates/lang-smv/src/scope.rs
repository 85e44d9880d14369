//! Instantiating modules into one tree of names, and finding what a name stands for.

use crate::evaluate::At;
use crate::number::{width_for, word_width};
use crate::reader::Reader;
use crate::syntax::{Class, Form, Id, Item, Module, Read, Type, When};
use crate::value::{Domain, Literal};
use quod_base::{Diagnostic, OrderedSet, Token, deeper};
use quod_term::{Sort, Term};

const MAX_ENTRIES: usize = 1 << 20;
const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Name(&'a str),
    Index(i128),
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// An instance.
    Scope,
    /// The start of a name with dots or subscripts, which is not declared itself.
    Prefix,
    /// Its first and last index.
    Array(i128, i128),
    Variable(usize),
    /// An expression, and the instance in which it stands.
    Define(Id, usize),
    /// The same, but it may name an instance or a variable that is assigned to.
    Parameter(Id, usize),
    Running,
}

pub(crate) struct Entry {
    /// With the names of all that hold it.
    pub name: String,
    pub kind: Kind,
    /// The position of the process that it belongs to.
    pub process: usize,
}

/// The right side of an assignment, or one element of it.
#[derive(Clone)]
pub(crate) struct Assignment {
    pub when: When,
    pub target: Id,
    pub value: Id,
    pub scope: usize,
    /// Positions in the arrays, from the outermost on.
    pub path: Vec<usize>,
}

pub(crate) struct Variable<'a> {
    pub entry: usize,
    pub class: Class,
    pub domain: Domain<'a>,
    pub term: Term,
    /// Stands for the value after a step.
    pub next: Term,
    pub assignments: Vec<Assignment>,
}

impl<'a> Reader<'a> {
    fn error_at(&self, token: Token<'_>, message: String) -> Diagnostic {
        self.sources[0].1.error(token.span.offset, message)
    }

    pub fn instantiate_main(&mut self) -> Read<()> {
        let Some(main) = self.syntax.modules.get("main") else {
            return Err(Diagnostic::about(self.sources[0].1.name(), "there is no `MODULE main`"));
        };
        if let Some(&parameter) = main.parameters.first() {
            return Err(self.error_at(parameter, "`main` takes no parameters".into()));
        }
        self.entries.push(Entry { name: String::new(), kind: Kind::Scope, process: 0 });
        self.processes.push(0);
        self.fill(0, &main.items, &mut vec!["main"])?;
        if self.processes.len() > 1 {
            let sort = Sort::Bits(width_for(self.processes.len() as i128 - 1));
            self.selector = Some(self.terms.variable("process", sort));
        }
        // These may name parts of instances that are declared later.
        for (scope, item) in self.statements.clone() {
            if let &Item::Define(target, value) = item {
                self.declare(target, scope, Kind::Define(value, scope))?;
            }
        }
        for (scope, item) in self.statements.clone() {
            if let &Item::Assign(when, target, value) = item {
                let entry = self.place(target, scope)?;
                let entry = entry.ok_or_else(|| {
                    self.error(target, "only a variable, with constant subscripts, can be assigned")
                })?;
                self.assign(entry, Assignment { when, target, value, scope, path: Vec::new() })?;
            }
        }
        Ok(())
    }

    /// Enters the module called `name`. `open` has those that are being instantiated.
    fn enter(
        &self,
        name: Token<'a>,
        count: usize,
        open: &mut Vec<&'a str>,
    ) -> Read<&'a Module<'a>> {
        let text = name.text;
        let why = match self.syntax.modules.get(text) {
            None => format!("there is no module `{text}`"),
            Some(_) if open.contains(&text) => format!("the module `{text}` contains itself"),
            Some(_) if open.len() >= MAX_NESTING => {
                format!("modules are nested more than {MAX_NESTING} deep")
            }
            Some(module) if module.parameters.len() != count => {
                format!("`{text}` has {} parameters, and gets {count}", module.parameters.len())
            }
            Some(module) => {
                open.push(text);
                return Ok(module);
            }
        };
        Err(self.error_at(name, why))
    }

    fn fill(&mut self, scope: usize, items: &'a [Item<'a>], open: &mut Vec<&'a str>) -> Read<()> {
        let is_local = |target: Id| matches!(self.syntax.expressions[target].form, Form::Name);
        // Types may read definitions that come after them.
        for item in items {
            match *item {
                Item::Define(target, value) if is_local(target) => {
                    self.declare(target, scope, Kind::Define(value, scope))?;
                }
                Item::Constant(name) => drop(self.symbols.insert(name.text)),
                Item::Variable(..) | Item::Include(_) => {}
                _ => self.statements.push((scope, item)),
            }
        }
        for item in items {
            match item {
                Item::Variable(class, target, kind) => {
                    let entry = self.declare(*target, scope, Kind::Scope)?;
                    deeper(|| self.create(entry, (*class, *target, scope), kind, open))?;
                }
                Item::Include(name) => {
                    let module = self.enter(*name, 0, open)?;
                    if self.statements.len() > MAX_ENTRIES {
                        return Err(
                            self.error_at(*name, format!("the model has over {MAX_ENTRIES} parts"))
                        );
                    }
                    self.statements.push((scope, item));
                    deeper(|| self.fill(scope, &module.items, open))?;
                    open.pop();
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes `entry` a thing of this type. `site` is its class, its name and the instance of that.
    fn create(
        &mut self,
        entry: usize,
        site: (Class, Id, usize),
        kind: &'a Type<'a>,
        open: &mut Vec<&'a str>,
    ) -> Read<()> {
        let (class, target, scope) = site;
        if self.entries.len() > MAX_ENTRIES {
            return Err(self.error(target, format!("the model has over {MAX_ENTRIES} parts")));
        }
        match kind {
            Type::Array(low, high, element) => {
                let (low, high) = self.bounds(*low, *high, scope)?;
                self.entries[entry].kind = Kind::Array(low, high);
                for index in low..=high {
                    let child = self.add(entry, Key::Index(index), Kind::Scope);
                    self.create(child, site, element, open)?;
                }
            }
            Type::Instance { module, .. } if class != Class::State => {
                return Err(self.error_at(*module, "only `VAR` can declare an instance".into()));
            }
            Type::Instance { module, arguments, is_process } => {
                let module = self.enter(*module, arguments.len(), open)?;
                if *is_process {
                    self.entries[entry].process = self.processes.len();
                    self.processes.push(entry);
                }
                for (name, &argument) in module.parameters.iter().zip(arguments) {
                    if self.children.contains_key(&(entry, Key::Name(name.text))) {
                        return Err(
                            self.error_at(*name, format!("`{}` is declared twice", name.text))
                        );
                    }
                    self.add(entry, Key::Name(name.text), Kind::Parameter(argument, scope));
                }
                self.fill(entry, &module.items, open)?;
                open.pop();
            }
            _ => {
                let domain = self.domain(kind, target, scope)?;
                let term = self.terms.variable(self.entries[entry].name.as_str(), domain.sort());
                let next = if class == Class::State { self.terms.copy(term, "'") } else { term };
                self.entries[entry].kind = Kind::Variable(self.variables.len());
                self.variables.push(Variable {
                    entry,
                    class,
                    domain,
                    term,
                    next,
                    assignments: Vec::new(),
                });
            }
        }
        Ok(())
    }

    pub fn constant(&mut self, expression: Id, scope: usize) -> Read<i128> {
        let value = self.value(expression, At::now(scope))?;
        self.typed(expression, |terms| value.constant(terms))
    }

    pub fn bounds(&mut self, low: Id, high: Id, scope: usize) -> Read<(i128, i128)> {
        let (first, last) = (self.constant(low, scope)?, self.constant(high, scope)?);
        (first <= last)
            .then_some((first, last))
            .ok_or_else(|| self.error(low, format!("the range {first}..{last} is empty")))
    }

    fn word_sort(&mut self, width: Id, scope: usize) -> Read<Sort> {
        word_width(self.constant(width, scope)?)
            .map(Sort::Bits)
            .map_err(|why| self.error(width, why))
    }

    pub fn domain(&mut self, kind: &Type<'a>, site: Id, scope: usize) -> Read<Domain<'a>> {
        Ok(match kind {
            Type::Boolean => Domain::Boolean,
            Type::Range(low, high) => {
                self.bounds(*low, *high, scope).map(|(low, high)| Domain::Range(low, high))?
            }
            Type::Word(width, is_signed) => {
                Domain::Word(self.word_sort(*width, scope)?, *is_signed)
            }
            Type::Memory(width, element) => match self.domain(element, site, scope)? {
                Domain::Word(element, is_signed) => {
                    Domain::Word(Sort::array(self.word_sort(*width, scope)?, element), is_signed)
                }
                _ => return Err(self.error(site, "an array that a word indexes must hold words")),
            },
            Type::Enumeration(members) => self.enumeration(members, site, scope)?,
            Type::Array(..) | Type::Instance { .. } => {
                return Err(self.error(site, "expected a type that is no array or module"));
            }
        })
    }

    fn enumeration(&mut self, members: &[Id], site: Id, scope: usize) -> Read<Domain<'a>> {
        let mut literals = OrderedSet::default();
        for &member in members {
            let written = &self.syntax.expressions[member];
            literals.insert(if let Form::Name = written.form {
                self.symbols.insert(written.token.text);
                Literal::Symbol(written.token.text)
            } else {
                Literal::Integer(self.constant(member, scope)?)
            });
        }
        let integer = |literal: &Literal<'_>| {
            if let Literal::Integer(value) = *literal { Some(value) } else { None }
        };
        let (low, count) = (literals.iter().filter_map(integer).min(), literals.len() as i128);
        Ok(match low {
            _ if count == 0 => return Err(self.error(site, "an enumeration needs a value")),
            Some(low)
                if (low..low + count).all(|value| literals.contains(&Literal::Integer(value))) =>
            {
                Domain::Range(low, low + count - 1)
            }
            _ => Domain::Listed(literals.into_iter().collect()),
        })
    }

    fn add(&mut self, parent: usize, key: Key<'a>, kind: Kind) -> usize {
        let Entry { name: above, process, .. } = &self.entries[parent];
        let name = match key {
            Key::Name(name) if parent == 0 => name.into(),
            Key::Name(name) => format!("{above}.{name}"),
            Key::Index(index) => format!("{above}[{index}]"),
        };
        self.entries.push(Entry { name, kind, process: *process });
        self.children.insert((parent, key), self.entries.len() - 1);
        self.entries.len() - 1
    }

    /// The entry that holds the one that `target` declares, and its key there.
    fn parent(&mut self, target: Id, scope: usize) -> Read<(usize, Key<'a>)> {
        let written = &self.syntax.expressions[target];
        let key = match written.form {
            Form::Name => return Ok((scope, Key::Name(written.token.text))),
            Form::Field => Key::Name(written.token.text),
            Form::Index => Key::Index(self.constant(written.operands[1], scope)?),
            _ => return Err(self.error(target, "expected a name")),
        };
        let (above, name) = deeper(|| self.parent(written.operands[0], scope))?;
        let parent = match self.children.get(&(above, name)) {
            None if name == Key::Name("self") => Some(scope),
            None => Some(self.add(above, name, Kind::Prefix)),
            Some(&entry) => self.behind(entry, target)?,
        };
        parent
            .map(|parent| (parent, key))
            .ok_or_else(|| self.error(written.operands[0], "this is no instance"))
    }

    fn declare(&mut self, target: Id, scope: usize, kind: Kind) -> Read<usize> {
        let (parent, key) = self.parent(target, scope)?;
        match self.children.get(&(parent, key)) {
            // Flattened models have both `a.b.0` and `a.b`.
            Some(&entry)
                if matches!((self.entries[entry].kind, kind), (Kind::Prefix, Kind::Define(..))) =>
            {
                self.entries[entry].kind = kind;
                Ok(entry)
            }
            Some(&entry) => {
                Err(self.error(target, format!("`{}` is declared twice", self.entries[entry].name)))
            }
            None => Ok(self.add(parent, key, kind)),
        }
    }

    /// What `entry` stands for, if it is a parameter that is given a name; or else itself.
    fn behind(&mut self, entry: usize, site: Id) -> Read<Option<usize>> {
        let Kind::Parameter(argument, scope) = self.entries[entry].kind else {
            return Ok(Some(entry));
        };
        if !self.following.insert(entry) {
            return Err(
                self.error(site, format!("`{}` is defined by itself", self.entries[entry].name))
            );
        }
        let place = deeper(|| self.place(argument, scope));
        self.following.remove(&entry);
        Ok(Some(place?.unwrap_or(entry)))
    }

    /// The entry that `expression` names. `None` if it is a constant or is computed.
    pub fn place(&mut self, expression: Id, scope: usize) -> Read<Option<usize>> {
        let written = &self.syntax.expressions[expression];
        let text = written.token.text;
        let (parent, key) = match written.form {
            Form::Name if text == "self" => return Ok(Some(scope)),
            Form::Name => (scope, Key::Name(text)),
            Form::Field => match deeper(|| self.place(written.operands[0], scope))? {
                Some(parent) => (parent, Key::Name(text)),
                None => return Err(self.error(written.operands[0], "this is no instance")),
            },
            Form::Index => {
                let Some(parent) = deeper(|| self.place(written.operands[0], scope))? else {
                    return Ok(None);
                };
                let (index, _) =
                    self.apart(|reader| reader.value(written.operands[1], At::now(scope)))?;
                match (self.entries[parent].kind, index.constant(self.terms)) {
                    (Kind::Scope | Kind::Prefix, Ok(index)) => (parent, Key::Index(index)),
                    (_, Ok(index)) if self.children.contains_key(&(parent, Key::Index(index))) => {
                        (parent, Key::Index(index))
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let is_symbol = matches!(written.form, Form::Name) && self.symbols.contains(text);
        match self.children.get(&(parent, key)) {
            Some(&entry)
                if is_symbol && !matches!(self.entries[entry].kind, Kind::Scope | Kind::Prefix) =>
            {
                Err(self.error(
                    expression,
                    format!("`{text}` is ambiguous: it is also a value of an enumeration"),
                ))
            }
            Some(&entry) => self.behind(entry, expression),
            None if is_symbol => Ok(None),
            None if text == "running" => Ok(Some(self.add(parent, key, Kind::Running))),
            None => {
                let entry = self.add(parent, key, Kind::Scope);
                let hint =
                    if text.contains('-') { "; a subtraction needs spaces around `-`" } else { "" };
                Err(self.error(
                    expression,
                    format!("`{}` is not declared{hint}", self.entries[entry].name),
                ))
            }
        }
    }

    fn assign(&mut self, entry: usize, assignment: Assignment) -> Read<()> {
        let Entry { name, kind, .. } = &self.entries[entry];
        let why = match *kind {
            Kind::Array(low, high) => {
                for (position, index) in (low..=high).enumerate() {
                    let path = [&assignment.path[..], &[position]].concat();
                    self.assign(
                        self.children[&(entry, Key::Index(index))],
                        Assignment { path, ..assignment.clone() },
                    )?;
                }
                return Ok(());
            }
            Kind::Variable(variable) => {
                let process = |assignment: &Assignment| self.entries[assignment.scope].process;
                let clashes = |other: &Assignment| match (other.when, assignment.when) {
                    (When::Next, When::Next) => process(other) == process(&assignment),
                    (When::First, When::Next) | (When::Next, When::First) => false,
                    _ => true,
                };
                let variable = &mut self.variables[variable];
                match variable.class {
                    Class::Input => "is an input",
                    Class::Frozen if assignment.when != When::First => "is frozen",
                    _ if variable.assignments.iter().any(clashes) => "has been assigned already",
                    _ => {
                        variable.assignments.push(assignment);
                        return Ok(());
                    }
                }
            }
            _ => "is no variable",
        };
        Err(self.error(assignment.target, format!("`{name}` cannot be assigned: it {why}")))
    }
}
