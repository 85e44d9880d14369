//! Models as `define-fun`s, and derivations as lists of steps.

use crate::write::applied;
use quod_base::{Diagnostic, Map, Source};
use quod_model::{Application, Clause, Derivation, Horn, Interpretation, Outcome, Solution};
use quod_term::smtlib::{
    Expression, Expressions, Opaque, Printer, Reader, TextError, quote, value_text,
};
use quod_term::{Sort, Substitution, Term, Terms};

/// One `define-fun` for each predicate, one a line, each after those that it uses.
pub fn model_text(horn: &Horn, model: &Interpretation, terms: &Terms) -> String {
    let mut text = String::new();
    for (predicate, &definition) in horn.predicates.iter().zip(&model.definitions) {
        let Some(formula) = definition else { continue };
        let mut printer = Printer::default();
        let parameters = printer.binders(terms, &predicate.parameters);
        let mut body = printer.term(terms, formula);
        if let Some(index) = model.index.filter(|index| terms.variables([formula]).contains(index))
        {
            body = format!("(forall {} {body})", printer.binders(terms, &[index]));
        }
        text += &format!("(define-fun {} {parameters} Bool {body})\n", quote(&predicate.name));
    }
    let sources = horn.sources();
    for predicate in
        horn.acyclic_order(|predicate| model.definitions[predicate].is_none()).unwrap_or_default()
    {
        text += &(by_its_clauses(horn, predicate, &sources[predicate], terms) + "\n");
    }
    text
}

/// The definition that says that one of the predicate's clauses derives it.
fn by_its_clauses(horn: &Horn, predicate: usize, sources: &[usize], terms: &Terms) -> String {
    let (own, mut printer) = (&horn.predicates[predicate], Printer::default());
    let clauses = || sources.iter().map(|&source| &horn.clauses[source]);
    for used in clauses().flat_map(|clause| &clause.premises) {
        printer.fresh(&horn.predicates[used.predicate].name);
    }
    let parameters = printer.binders(terms, &own.parameters);
    let way = |clause: &Clause| {
        let mut parts = vec![printer.term(terms, clause.constraint)];
        for (&parameter, &argument) in
            own.parameters.iter().zip(clause.head.iter().flat_map(|head| &head.arguments))
        {
            parts.push(format!(
                "(= {} {})",
                printer.term(terms, parameter),
                printer.term(terms, argument)
            ));
        }
        for Application { predicate, arguments } in &clause.premises {
            let arguments = arguments.iter().map(|&argument| printer.term(terms, argument));
            parts.push(applied(&quote(&horn.predicates[*predicate].name), arguments));
        }
        let (body, variables) = (junction("and", parts), terms.variables(clause.roots()));
        if variables.is_empty() {
            body
        } else {
            format!("(exists {} {body})", printer.binders(terms, &variables))
        }
    };
    format!(
        "(define-fun {} {parameters} Bool {})",
        quote(&own.name),
        junction("or", clauses().map(way).collect())
    )
}

fn junction(name: &str, mut parts: Vec<String>) -> String {
    match parts.len() {
        0 => (name == "and").to_string(),
        1 => parts.remove(0),
        _ => applied(name, parts.into_iter()),
    }
}

/// The variables of a clause by their symbols, which differ even where names do not.
fn symbols(clause: &Clause, terms: &Terms) -> Vec<(Term, String)> {
    let mut printer = Printer::default();
    terms
        .variables(clause.roots())
        .into_iter()
        .map(|variable| (variable, printer.symbol(terms, variable).into()))
        .collect()
}

/// One `step` a line, with the fact that it derives as a comment. Clauses count from 1.
pub fn derivation_text(
    horn: &Horn,
    derivation: &Derivation,
    terms: &Terms,
) -> Result<String, String> {
    let facts = derivation.replay(horn, terms)?;
    let (mut text, mut names) = (String::new(), Map::default());
    for (number, (inference, arguments)) in derivation.0.iter().zip(&facts.arguments).enumerate() {
        let clause = &horn.clauses[inference.clause];
        let names: &Map<Term, String> = names
            .entry(inference.clause)
            .or_insert_with(|| symbols(clause, terms).into_iter().collect());
        let premises: String =
            inference.premises.iter().map(|premise| format!(" {premise}")).collect();
        let values = inference.values.iter().filter_map(|(variable, value)| {
            Some(format!(" ({} {})", names.get(variable)?, value_text(value)))
        });
        let name = clause.target().map_or("false".into(), |target| {
            quote(&horn.predicates[target].name).replace(['\n', '\r'], " ")
        });
        text += &format!(
            "(step {number} (clause {}) (premises{premises}) (values{})) ; {}\n",
            inference.clause + 1,
            values.collect::<String>(),
            applied(&name, arguments.iter().map(value_text))
        );
    }
    Ok(text)
}

/// Reads a model or a derivation. A model may be wrapped as solvers print it.
pub fn read_witness(
    horn: &Horn,
    source: &Source,
    terms: &mut Terms,
) -> Result<Outcome<Horn>, Diagnostic> {
    let located = |error: TextError| source.error(error.offset, error.message);
    let all = Expressions::parse(source.text()?).map_err(located)?;
    let mut entries: Vec<Expression> =
        all.roots().filter(|root| !matches!(root.text(), "sat" | "unsat")).collect();
    if let [wrapper] = entries[..]
        && wrapper.is_list()
        && matches!(wrapper.head(), "" | "model")
    {
        entries = wrapper.items().filter(|item| item.text() != "model").collect();
    }
    if entries.first().is_some_and(|first| first.head() == "step") {
        return read_derivation(horn, &entries, terms).map(Outcome::Violated).map_err(located);
    }
    read_model(horn, &entries, terms)
        .map(|model| Outcome::Holds(Solution::Model(model)))
        .map_err(located)
}

fn read_derivation(
    horn: &Horn,
    entries: &[Expression<'_>],
    terms: &mut Terms,
) -> Result<Derivation, TextError> {
    const FORM: &str = "`(step N (clause N) (premises N ...) (values (name value) ...))`";
    let number = |text: Expression| {
        text.text().parse::<usize>().map_err(|_| text.error("expected a number"))
    };
    let (mut derivation, mut reader, mut names) =
        (Derivation::default(), Reader::default(), Map::default());
    for (position, entry) in entries.iter().enumerate() {
        let [_, own, clause, premises, values] = entry.exactly(FORM)?;
        if [*entry, clause, premises, values].map(Expression::head)
            != ["step", "clause", "premises", "values"]
        {
            return Err(entry.error(format!("expected {FORM}")));
        }
        if number(own)? != position {
            return Err(own.error(format!("expected step {position}")));
        }
        let index = number(clause.exactly::<2>(FORM)?[1])?.wrapping_sub(1);
        let used =
            horn.clauses.get(index).ok_or_else(|| clause.error("there is no such clause"))?;
        let names: &Map<String, Term> = names.entry(index).or_insert_with(|| {
            symbols(used, terms)
                .into_iter()
                .map(|(variable, symbol)| (symbol.trim_matches('|').into(), variable))
                .collect()
        });
        let mut pairs = Vec::new();
        for pair in values.items().skip(1) {
            let [name, value] = pair.exactly("`(name value)`")?;
            let variable = *names
                .get(name.symbol()?)
                .ok_or_else(|| name.error("the clause has no such variable"))?;
            pairs.push((variable, reader.value(terms, value, terms.sort(variable))?));
        }
        derivation.infer(
            index,
            premises.items().skip(1).map(number).collect::<Result<_, _>>()?,
            pairs,
        );
    }
    Ok(derivation)
}

fn read_model(
    horn: &Horn,
    entries: &[Expression<'_>],
    terms: &mut Terms,
) -> Result<Interpretation, TextError> {
    let numbers: Map<&str, usize> =
        horn.predicates.iter().map(|predicate| predicate.name.as_str()).zip(0..).collect();
    let (mut reader, sources) = (Reader::default(), horn.sources());
    let (mut definitions, mut index) = (vec![None; horn.predicates.len()], None);
    for &entry in entries {
        let name = entry.items().nth(1).filter(|_| entry.head() == "define-fun");
        let name = name.ok_or_else(|| entry.error("expected `define-fun` or `step`"))?.symbol()?;
        let Some(&number) = numbers.get(name) else {
            reader.define_function(terms, entry)?;
            continue;
        };
        let wanted = &horn.predicates[number].parameters;
        let sorts = |terms: &Terms, list: &[Term]| {
            list.iter().map(|&term| terms.sort(term)).collect::<Vec<_>>()
        };
        if definitions[number].is_some() {
            return Err(entry.error(format!("`{name}` is defined twice")));
        }
        if entry
            .text()
            .split_whitespace()
            .eq(by_its_clauses(horn, number, &sources[number], terms).split_whitespace())
        {
            reader.declare_function(name, number, sorts(terms, wanted), Sort::Bool);
            definitions[number] = Some(None);
            continue;
        }
        let (parameters, mut body) = reader.define_function(terms, entry)?;
        if sorts(terms, &parameters) != sorts(terms, wanted) || terms.sort(body) != Sort::Bool {
            return Err(entry.error(format!("`{name}` is declared with other sorts")));
        }
        let mut renaming = Substitution::new(parameters.into_iter().zip(wanted.iter().copied()));
        if let Some(Opaque::Quantifier { universal: true, variables, body: inner }) =
            reader.opaque.get(&body)
            && let [bound] = variables[..]
            && index.is_none_or(|index| terms.sort(index) == terms.sort(bound))
        {
            renaming.insert(bound, *index.get_or_insert(bound));
            body = *inner;
        }
        if terms.variables([body]).iter().any(|variable| reader.opaque.contains_key(variable)) {
            return Err(entry.error(
                "quantifiers are supported only as one outermost `forall` of one variable",
            ));
        }
        definitions[number] = Some(Some(renaming.apply(terms, body)));
    }
    let defined = |(definition, predicate): (Option<Option<Term>>, &quod_model::Predicate)| {
        definition.ok_or_else(|| TextError {
            offset: 0,
            message: format!("the model does not define `{}`", predicate.name),
        })
    };
    Ok(Interpretation {
        definitions: definitions
            .into_iter()
            .zip(&horn.predicates)
            .map(defined)
            .collect::<Result<_, _>>()?,
        index,
    })
}
