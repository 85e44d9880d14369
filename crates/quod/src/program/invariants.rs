//! What a proof says of each loop, as expressions that C and its kin read.

use super::place_in;
use crate::render::Infix;
use quod_base::OrderedMap;
use quod_code::{Code, Proof, Site};
use quod_model::{Design, Notation};
use quod_story::{Fact, Story};
use quod_term::{NumberOp, Op, Substitution, Term, Terms};

pub(crate) struct LoopFact {
    pub site: Site,
    /// Over unbounded integers; `None` if nothing can be said.
    pub invariant: Option<String>,
    pub rankings: Vec<String>,
}

/// The text of `term`, if it is short and needs nothing that C lacks. `spell` writes a variable.
fn expression(terms: &mut Terms, term: Term, spell: &impl Fn(&str) -> String) -> Option<String> {
    let mut spelling = Substitution::default();
    for below in terms.subterms([term]) {
        let image = match terms.op(below) {
            Op::Variable(_) => terms.variable(spell(terms.name(below)), terms.sort(below)),
            // C's remainder has the sign of the dividend.
            Op::Number(NumberOp::Modulo) => {
                let (rest, divisor) = (
                    terms.map_arguments(below, |part| spelling.get(part).expect("an argument")),
                    terms.arguments(below)[1],
                );
                let raised =
                    terms.apply(NumberOp::Add, &[rest, terms.value(divisor).map(|_| divisor)?]);
                terms.apply(NumberOp::Modulo, &[raised, divisor])
            }
            Op::Ite | Op::Number(NumberOp::Divide) | Op::Select | Op::Store | Op::Fill => {
                return None;
            }
            _ => terms.map_arguments(below, |part| spelling.get(part).expect("an argument")),
        };
        spelling.insert(below, image);
    }
    let (design, term) = (Design::default(), spelling.get(term)?);
    Some(Infix::new(&design, terms, &[term]).show(term, &Notation::Plain))
        .filter(|text| !text.ends_with("..."))
}

/// The facts about the user's loops and recursive functions, joined over the contexts of each.
pub(crate) fn loop_facts(
    code: &Code,
    proof: &Proof,
    terms: &Terms,
    spell: impl Fn(&str) -> String,
) -> Vec<LoopFact> {
    let (mut terms, mut sites) =
        (terms.clone(), OrderedMap::<Site, (Vec<String>, Vec<String>)>::default());
    for fact in proof.facts.iter().filter(|fact| !code.is_hidden(fact.site)) {
        let (cases, rankings) = sites.entry(fact.site).or_default();
        let parts = terms.conjuncts(fact.invariant).into_iter().filter_map(|part| {
            let text = expression(&mut terms, part, &spell)?;
            Some(if text.contains("||") {
                format!("({text})")
            } else if part == Term::FALSE {
                "0".into()
            } else {
                text
            })
        });
        let case = parts.collect::<Vec<_>>().join(" && ");
        cases.extend(Some(case).filter(|case| !cases.contains(case)));
        let ranks: Option<Vec<String>> =
            fact.ranking.iter().map(|&rank| expression(&mut terms, rank, &spell)).collect();
        rankings.extend(
            ranks
                .map(|ranks| ranks.join(", then "))
                .filter(|text| !text.is_empty() && !rankings.contains(text)),
        );
    }
    sites.sort_by_key(|&site, _| code.place(site));
    let fact = |(site, (cases, rankings)): (Site, (Vec<String>, _))| LoopFact {
        site,
        invariant: cases.iter().all(|case| !case.is_empty()).then(|| cases.join(" || ")),
        rankings,
    };
    sites.into_iter().map(fact).collect()
}

/// Adds the facts of `proof` to `story`, each invariant after `label`.
pub(super) fn tell(code: &Code, proof: &Proof, terms: &Terms, label: &str, story: &mut Story) {
    for fact in loop_facts(code, proof, terms, str::to_owned) {
        let place = Some(place_in(story, code, code.place(fact.site)));
        let invariants = fact.invariant.iter().map(|invariant| format!("{label} {invariant}"));
        let rankings = fact.rankings.iter().map(|ranking| format!("ranked by {ranking}"));
        story.facts.extend(invariants.chain(rankings).map(|text| Fact { place, text }));
    }
}
