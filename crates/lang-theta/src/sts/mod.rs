//! Symbolic transition systems.

mod relation;

use crate::names::{Names, Type, Typed};
use crate::reader::{Dialect, Read, Reader, show};
use quod_base::{Diagnostic, Map, OrderedMap, Source, Token};
use quod_model::{Claim, Design, Enumeration, Notation, Property, System, Variable};
use quod_term::{Term, Terms};
use relation::Relational;
use std::sync::Arc;

/// A `system` declaration. Its text is read again for each list of arguments.
struct Template<'a> {
    parameters: Vec<(Token<'a>, Typed)>,
    position: usize,
}

#[derive(Default)]
struct Specification<'a> {
    /// What is declared outside all systems.
    outer: Relational,
    names: Names,
    templates: Map<&'a str, Template<'a>>,
    /// The systems, each with its scope, by where its text starts and the arguments that led there.
    instances: OrderedMap<(usize, Vec<Term>), (Relational, Names)>,
    /// Each property's name, instance and bad states.
    properties: OrderedMap<&'a str, (usize, Term)>,
}

/// Reads an STS.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Design, Diagnostic> {
    let reader = &mut Reader::new(source, terms, Dialect::Sts)?;
    let mut specification = Specification::default();
    reader.tokens.expect("specification")?;
    reader.name()?;
    for (name, parameter) in parameters(reader)? {
        specification.outer.variables.push(parameter.term);
        reader.declare(name, parameter)?;
    }
    reader.tokens.expect("{")?;
    let declarations = declarations(reader, &mut specification.outer)?;
    specification.names = reader.names.clone();
    loop {
        reader.skip(&declarations);
        match reader.tokens.peek().text {
            "system" => specification.template(reader)?,
            "property" => specification.property(reader)?,
            "}" => break,
            _ => return Err(reader.tokens.expected("`const`, `var`, `system`, `property` or `}`")),
        }
        reader.names = specification.names.clone();
    }
    reader.tokens.take();
    reader.end()?;
    Ok(specification.finish(reader.terms))
}

fn parameters<'a>(reader: &mut Reader<'a>) -> Read<Vec<(Token<'a>, Typed)>> {
    if reader.tokens.accept("(") { reader.list(")", Reader::declaration) } else { Ok(Vec::new()) }
}

/// Reads the variables and constants of a block. A constant without a value is any fixed one.
fn declarations(
    reader: &mut Reader<'_>,
    system: &mut Relational,
) -> Read<OrderedMap<usize, usize>> {
    reader.read_ahead(&["var", "const"], |reader| {
        let is_constant = reader.tokens.take().text == "const";
        let (name, mut value) = reader.declaration()?;
        match (is_constant, reader.tokens.accept(":=")) {
            (true, true) => value.term = reader.typed(&value.type_in(reader.terms))?,
            (false, true) => {
                return reader.fail(name, "give a variable its first value with `initial`");
            }
            (_, false) => system.variables.push(value.term),
        }
        if !is_constant {
            system.primed.insert(value.term, reader.terms.copy(value.term, "'"));
        }
        reader.declare(name, value)
    })
}

impl<'a> Specification<'a> {
    fn template(&mut self, reader: &mut Reader<'a>) -> Read<()> {
        reader.tokens.expect("system")?;
        let (name, parameters) = (reader.name()?, parameters(reader)?);
        reader.tokens.expect(":=")?;
        let template = Template { parameters, position: reader.tokens.position };
        // It is read once as it stands, so that mistakes show even if nothing uses it.
        let unknowns = template.parameters.iter().map(|(_, parameter)| parameter.term).collect();
        self.bind(reader, template.parameters.clone(), unknowns)
            .and_then(|arguments| self.system(reader, arguments))?;
        if self.templates.insert(name.text, template).is_some() {
            return reader.fail(name, format!("`{}` is declared twice", name.text));
        }
        Ok(())
    }

    /// Starts the scope of a template.
    fn bind(
        &self,
        reader: &mut Reader<'a>,
        parameters: Vec<(Token<'a>, Typed)>,
        arguments: Vec<Term>,
    ) -> Read<Vec<Term>> {
        reader.names = self.names.clone();
        reader.names.open_scope();
        for ((name, _), &argument) in parameters.into_iter().zip(&arguments) {
            reader.declare(name, argument.into())?;
        }
        Ok(arguments)
    }

    /// A system, written out or by name. Gives its position among the instances.
    fn system(&mut self, reader: &mut Reader<'a>, arguments: Vec<Term>) -> Read<usize> {
        let key = (reader.tokens.position, arguments);
        if reader.tokens.accept("{") {
            let system = self.definition(reader)?;
            let entry = self.instances.entry(key);
            let instance = entry.index();
            entry.or_insert((system, reader.names.clone()));
            return Ok(instance);
        }
        let name = reader.name()?;
        let Some(template) = self.templates.get(name.text) else {
            return reader.fail(name, format!("no system `{}` is declared before this", name.text));
        };
        let mut types = template
            .parameters
            .iter()
            .map(|(_, parameter)| parameter.type_in(reader.terms))
            .collect::<Vec<Type>>()
            .into_iter();
        let miscount =
            reader.tokens.error(name, format!("`{}` takes {} arguments", name.text, types.len()));
        let mut arguments = Vec::new();
        if reader.tokens.accept("(") {
            arguments =
                reader.list(")", |reader| reader.typed(&types.next().ok_or(miscount.clone())?))?;
        }
        if types.len() > 0 {
            return Err(miscount);
        }
        let arguments = self.bind(reader, template.parameters.clone(), arguments)?;
        reader.tokens.descend()?;
        let resume = std::mem::replace(&mut reader.tokens.position, template.position);
        let instance = self.system(reader, arguments)?;
        reader.tokens.position = resume;
        reader.tokens.ascend();
        Ok(instance)
    }

    fn definition(&self, reader: &mut Reader<'a>) -> Read<Relational> {
        let mut system = self.outer.clone();
        reader.names.open_scope();
        let declarations = declarations(reader, &mut system)?;
        loop {
            reader.skip(&declarations);
            let keyword = reader.tokens.peek().text;
            let conditions = match keyword {
                "initial" => &mut system.initial,
                "invariant" => &mut system.invariants,
                "transition" => &mut system.transitions,
                _ if reader.tokens.accept("}") => return Ok(system),
                _ => {
                    return Err(reader
                        .tokens
                        .expected("`var`, `const`, `initial`, `invariant`, `transition` or `}`"));
                }
            };
            reader.tokens.take();
            reader.primed = (keyword == "transition").then(|| std::mem::take(&mut system.primed));
            conditions.push(reader.condition()?);
            system.primed = reader.primed.take().unwrap_or(system.primed);
        }
    }

    fn property(&mut self, reader: &mut Reader<'a>) -> Read<()> {
        reader.tokens.expect("property")?;
        let name = reader.name()?;
        reader.tokens.expect(":")?;
        let instance = self.system(reader, Vec::new())?;
        reader.names = self.instances[instance].1.clone();
        for text in ["models", "G", "("] {
            reader.tokens.expect(text)?;
        }
        let good = reader.condition()?;
        reader.tokens.expect(")")?;
        if self.properties.insert(name.text, (instance, reader.terms.not(good))).is_some() {
            return reader.fail(name, format!("`{}` is declared twice", name.text));
        }
        Ok(())
    }

    /// A design has one system. If the properties have several, its first state picks one.
    fn finish(self, terms: &mut Terms) -> Design {
        let mut used: OrderedMap<usize, String> = OrderedMap::default();
        for (&name, &(instance, _)) in &self.properties {
            used.entry(instance).or_insert(name.into());
        }
        let names = Arc::new(Enumeration {
            name: "system".into(),
            literals: used.values().cloned().collect(),
        });
        let picked = Typed {
            term: terms.variable("system", names.sort()),
            notation: Notation::Literals(names.clone()),
        };
        let (mut design, mut system) = (Design::default(), System::default());
        let mut active = vec![Term::TRUE];
        if used.len() > 1 {
            show(&mut design, "system", &picked);
            system.variables.push(Variable { term: picked.term, initial: None });
            system.init.push(picked.is_legal(terms));
            let codes: Vec<Term> =
                (0..used.len()).map(|code| terms.constant(names.value(code))).collect();
            active = codes.into_iter().map(|code| terms.equal(picked.term, code)).collect();
        }
        for ((&instance, owner), &active) in used.iter().zip(&active) {
            let known = system.variables.len();
            self.instances[instance].0.add_to(&mut system, active, terms);
            for variable in &system.variables[known..] {
                let is_shared = used.len() == 1 || self.outer.variables.contains(&variable.term);
                if !is_shared {
                    terms.rename(variable.term, format!("{owner}.{}", terms.name(variable.term)));
                }
                show(&mut design, terms.name(variable.term), &variable.term.into());
            }
        }
        for (name, (instance, bad)) in self.properties {
            let bad = terms.and([active[used.get_index_of(&instance).expect("listed")], bad]);
            design.properties.push(Property {
                name: name.into(),
                label: None,
                claim: Claim::Never(bad),
            });
        }
        Design { system: Arc::new(system), ..design }
    }
}
