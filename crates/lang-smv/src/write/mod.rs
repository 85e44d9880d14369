//! From a design to one SMV module. Bit-vectors become unsigned words, arrays become one variable
//! for each element, and an input chooses the action.

mod expression;
mod temporal;

use expression::Printer;
use quod_base::{Map, Set};
use quod_model::{Claim, Design, Notation, Paths, System};
use quod_term::{Term, Terms};

/// The text of `design`. Fails, with the reason, on what SMV cannot say.
///
/// In SMV a run that stops does not count for CTL and LTL, just as with [`Paths::Infinite`].
pub fn export(design: &Design, terms: &Terms) -> Result<String, String> {
    let system = &design.system;
    let held = held_inputs(design, terms)?;
    let claims = design.properties.iter().flat_map(|property| property.claim.roots());
    let roots: Vec<Term> = system.roots().into_iter().chain(claims).collect();
    let mut printer = Printer::new(terms);
    let selector = (system.actions.len() > 1).then(|| printer.name("action"));
    let (mut state, mut inputs) = (String::new(), String::new());
    for unknown in system.variables.iter().map(|known| known.term).chain(system.inputs.clone()) {
        let is_input = system.inputs.contains(&unknown) && !held.contains(&unknown);
        let section = if is_input { &mut inputs } else { &mut state };
        *section += &legend(design.notation(unknown));
        *section += &printer.declare(unknown)?;
    }
    if let Some(selector) = &selector {
        for (number, action) in system.actions.iter().enumerate() {
            inputs += &format!("  -- {number}: {}\n", comment(&action.label));
        }
        inputs += &format!("  {selector} : 0..{};\n", system.actions.len() - 1);
    }
    let definitions = printer.define(&roots)?;
    let mut text = "MODULE main\n".to_owned();
    let sections = [
        ("VAR", state),
        ("IVAR", inputs),
        ("DEFINE", definitions),
        ("ASSIGN", assignments(system, selector.as_deref(), &printer)),
    ];
    for (keyword, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        text += &format!("{keyword}\n{body}");
    }
    let mut state_each = |keyword: &str, conditions: &[Term]| {
        text.extend(conditions.iter().map(|&part| format!("{keyword} {}\n", printer.text(part))))
    };
    let on_steps = |constraint: &Term| held.is_empty() && system.reads_inputs(terms, [*constraint]);
    let (steps, states): (Vec<Term>, Vec<Term>) =
        system.constraints.iter().copied().partition(on_steps);
    state_each("INIT", &system.init);
    state_each("INVAR", &states);
    state_each("TRANS", &steps);
    state_each("FAIRNESS", &system.fairness);
    text.extend(system.actions.is_empty().then_some("TRANS FALSE\n"));
    for (number, action) in system.actions.iter().enumerate() {
        if action.guard != Term::TRUE {
            let chosen = selector.as_ref().map(|selector| format!("{selector} = {number} -> "));
            text +=
                &format!("TRANS {}{}\n", chosen.unwrap_or_default(), printer.text(action.guard));
        }
    }
    for property in &design.properties {
        let name = comment(property.label.as_ref().unwrap_or(&property.name));
        let specification = temporal::specification(&property.claim, &printer);
        let specification = specification.map_err(|why| format!("`{name}`: {why}"))?;
        text += &format!("-- {name}\n{specification}\n");
    }
    Ok(text)
}

/// The inputs that must be state, because SMV lets only steps read inputs. CTL would take their
/// choice for part of the state, so it cannot go with them.
fn held_inputs(design: &Design, terms: &Terms) -> Result<Set<Term>, String> {
    let system = &design.system;
    let mut read = system.init.clone();
    read.extend(system.variables.iter().filter_map(|variable| variable.initial));
    let mut branches = false;
    for property in &design.properties {
        match &property.claim {
            Claim::Never(bad) => read.extend(system.constraints.iter().chain([bad])),
            Claim::Branching(formula) => branches |= formula.paths == Paths::Infinite,
            _ => {}
        }
    }
    if !system.reads_inputs(terms, read) {
        Ok(Set::default())
    } else if branches {
        Err("CTL cannot go with an invariant or an initial condition that reads inputs".into())
    } else {
        Ok(system.inputs.iter().copied().collect())
    }
}

fn assignments(system: &System, selector: Option<&str>, printer: &Printer<'_>) -> String {
    let mut updates: Map<Term, Vec<(usize, Term)>> = Map::default();
    for (number, action) in system.actions.iter().enumerate() {
        for &(variable, value) in &action.updates {
            updates.entry(variable).or_default().push((number, value));
        }
    }
    let mut text = String::new();
    for variable in &system.variables {
        let updates = updates.remove(&variable.term).unwrap_or_default();
        for (element, name) in printer.elements(variable.term).iter().enumerate() {
            let value = |term: Term| &printer.elements(term)[element];
            text.extend(
                variable.initial.map(|first| format!("  init({name}) := {};\n", value(first))),
            );
            let mut changes = updates.iter().filter(|&&(_, next)| value(next) != name).peekable();
            let next = match (changes.peek(), selector) {
                (None, _) => name.clone(),
                (Some(&&(_, next)), None) => value(next).clone(),
                (Some(_), Some(selector)) => {
                    let arm = |&(number, next): &(usize, Term)| {
                        format!("    {selector} = {number} : {};\n", value(next))
                    };
                    format!(
                        "case\n{}    TRUE : {name};\n  esac",
                        changes.map(arm).collect::<String>()
                    )
                }
            };
            text += &format!("  next({name}) := {next};\n");
        }
    }
    text
}

/// A comment that says what the values of a word stand for.
fn legend(notation: &Notation) -> String {
    match notation {
        Notation::Literals(names) => {
            let entry =
                |(code, name): (usize, &String)| format!("  -- {code}: {}\n", comment(name));
            names.literals.iter().enumerate().map(entry).collect()
        }
        Notation::Offset(first) if *first != 0 => format!("  -- 0 stands for {first}\n"),
        _ => String::new(),
    }
}

fn comment(text: &str) -> String {
    text.replace(|character: char| !(' '..='~').contains(&character), " ")
}
