//! Horn clauses as SMT-LIB text, in the form of CHC-COMP: a head's arguments are distinct variables.

use quod_model::Horn;
use quod_term::smtlib::Printer;
use quod_term::{Term, Terms};

/// The text of clauses in which no predicate's parameter occurs.
pub fn clauses_text(horn: &Horn, terms: &mut Terms) -> String {
    let (mut text, mut printer) = (String::from("(set-logic HORN)\n"), Printer::default());
    let names: Vec<String> =
        horn.predicates.iter().map(|predicate| printer.fresh(&predicate.name)).collect();
    for (predicate, name) in horn.predicates.iter().zip(&names) {
        let sorts: Vec<String> = predicate
            .parameters
            .iter()
            .map(|&parameter| terms.sort(parameter).to_string())
            .collect();
        text += &format!("(declare-fun {name} ({}) Bool)\n", sorts.join(" "));
    }
    for clause in &horn.clauses {
        let head = clause
            .head
            .as_ref()
            .map(|head| (head, &horn.predicates[head.predicate].parameters[..]));
        let passed =
            head.iter().flat_map(|(head, parameters)| parameters.iter().zip(&head.arguments));
        let equations: Vec<Term> =
            passed.map(|(&parameter, &argument)| terms.equal(parameter, argument)).collect();
        let constraint = terms.and(equations.into_iter().chain([clause.constraint]));
        let variables = terms.variables(
            clause
                .roots()
                .into_iter()
                .chain([constraint])
                .chain(head.iter().flat_map(|head| head.1).copied()),
        );
        let binders = printer.binders(terms, &variables);
        let mut application = |predicate: usize, arguments: &[Term]| {
            applied(
                &names[predicate],
                arguments.iter().map(|&argument| printer.term(terms, argument)),
            )
        };
        let head = head
            .map_or("false".into(), |(head, parameters)| application(head.predicate, parameters));
        let premises: String = clause
            .premises
            .iter()
            .map(|premise| application(premise.predicate, &premise.arguments) + " ")
            .collect();
        let body = printer.term(terms, constraint);
        let body = if premises.is_empty() { body } else { format!("(and {premises}{body})") };
        text += &if variables.is_empty() {
            format!("(assert (=> {body} {head}))\n")
        } else {
            format!("(assert (forall {binders}\n  (=> {body}\n    {head})))\n")
        };
    }
    text + "(check-sat)\n"
}

pub(crate) fn applied(name: &str, arguments: impl Iterator<Item = String>) -> String {
    let arguments: String = arguments.map(|argument| format!(" {argument}")).collect();
    if arguments.is_empty() { name.into() } else { format!("({name}{arguments})") }
}
