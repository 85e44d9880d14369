//! Witness circuits, the proofs that Certifaiger checks (Froleyks, Yu, Preiner, Biere and Heljanko,
//! "Introducing Certificates to the Hardware Model Checking Competition").
//!
//! A witness circuit behaves as the model does on the latches and inputs that the two share, and has
//! a stronger property that is inductive.

use crate::file::Use;
use crate::lower::lower;
use crate::parse::parse;
use crate::write::{Content, write};
use quod_base::{Diagnostic, Map, Set, Source, Stopped};
use quod_model::{Claim, Design, Invariant, Safety, System, Variable};
use quod_term::{Sort, Substitution, Term, Terms};

/// The witness circuit for `invariant`, which proves `model`, a circuit that [`crate::read`] gave.
pub fn write_certificate(
    model: &Safety,
    invariant: &Invariant,
    terms: &mut Terms,
    binary: bool,
) -> Result<Vec<u8>, Stopped> {
    let mut system = System { fairness: Vec::new(), ..System::clone(&model.system) };
    let safe = terms.not(model.bad);
    let good = terms.and(invariant.conjuncts.iter().copied().chain([safe]));
    let mut claims = add_history(&mut system, good, invariant.depth.saturating_sub(1), terms);
    claims.push(good);
    let claim = terms.and(claims);
    write(
        &Content { system: &system, bad: &[terms.not(claim)], justice: &[], named: false },
        terms,
        binary,
    )
}

/// Makes induction over `length + 1` moments ordinary induction, by remembering the last `length`
/// moments in new latches. Gives the claims that what is remembered is a good run, and that it
/// starts in an initial state unless it is full.
fn add_history(system: &mut System, good: Term, length: usize, terms: &mut Terms) -> Vec<Term> {
    let (updates, initial) = (system.actions[0].updates.clone(), system.initial_condition(terms));
    let legal = terms.and(system.constraints.iter().copied().chain([good]));
    let leaves: Vec<Term> =
        system.inputs.iter().copied().chain(updates.iter().map(|&(latch, _)| latch)).collect();
    let (mut later, mut later_exists, mut claims) =
        (Substitution::default(), Term::TRUE, Vec::new());
    for _ in 0..length {
        let mut remember = |terms: &mut Terms, value: Term| {
            let term = terms.variable("", Sort::Bool);
            system.variables.push(Variable { term, initial: Some(Term::FALSE) });
            system.actions[0].updates.push((term, value));
            term
        };
        let exists = remember(terms, later_exists);
        let mut earlier = Substitution::new(
            leaves.iter().map(|&leaf| (leaf, remember(terms, later.get(leaf).unwrap_or(leaf)))),
        );
        let mut leads_on = vec![later_exists, earlier.apply(terms, legal)];
        for &(latch, next) in &updates {
            let value = earlier.apply(terms, next);
            leads_on.push(terms.equal(later.get(latch).unwrap_or(latch), value));
        }
        let (leads_on, is_initial) = (terms.and(leads_on), later.apply(terms, initial));
        let starts_here = terms.implies(later_exists, is_initial);
        claims.push(terms.ite(exists, leads_on, starts_here));
        (later, later_exists) = (earlier, exists);
    }
    claims
}

/// Reads a witness circuit for `design`, which came from `model`. What the two share is the same term.
///
/// Symbols `= LITERAL`, or a comment `MAPPING n` with `n` pairs of literals, say what is shared.
/// Without them it is the first inputs and the first latches.
pub fn read_certificate(
    witness: &Source,
    model: &Source,
    design: &Design,
    terms: &mut Terms,
) -> Result<Safety, Diagnostic> {
    let (theirs, ours) = (parse(witness)?, parse(model)?);
    let leaves = |file: &crate::file::File| {
        [('i', file.inputs.clone()), ('l', file.latches.iter().map(|latch| latch.state).collect())]
    };
    let refuse = |message: &str| Diagnostic::about(witness.name(), message);
    let number =
        |word: &str| word.trim().parse::<u32>().map_err(|_| refuse("a mapping must hold literals"));
    let mut pairs: Vec<(u32, u32)> = Vec::new();
    if let Some((_, mapping)) = theirs.comment.split_once("MAPPING ") {
        let mut next = {
            let mut words = mapping.split_whitespace();
            move || number(words.next().unwrap_or_default())
        };
        pairs = (0..next()?).map(|_| Ok((next()?, next()?))).collect::<Result<_, _>>()?;
    }
    for (section, places) in leaves(&theirs) {
        for (position, place) in places.iter().enumerate() {
            if let Some(target) =
                theirs.symbols.get(&(section, position)).and_then(|name| name.strip_prefix('='))
            {
                pairs.push((place.literal, number(target)?));
            }
        }
    }
    if pairs.is_empty() {
        let sections = leaves(&theirs).into_iter().zip(leaves(&ours));
        pairs = sections
            .flat_map(|(theirs, ours)| theirs.1.into_iter().zip(ours.1))
            .map(|(theirs, ours)| (theirs.literal, ours.literal))
            .collect();
    }

    let literals =
        leaves(&ours).into_iter().flat_map(|(_, places)| places).map(|place: Use| place.literal);
    let system = &design.system;
    let mut unused: Map<u32, Term> = literals
        .zip(system.inputs.iter().copied().chain(system.variables.iter().map(|latch| latch.term)))
        .collect();
    let own: Set<u32> = leaves(&theirs)
        .into_iter()
        .flat_map(|(_, places)| places)
        .map(|place| place.literal)
        .collect();
    let shared = pairs
        .into_iter()
        .map(|(from, to)| Some((from, unused.remove(&to).filter(|_| own.contains(&from))?)));
    let shared = shared.collect::<Option<_>>().ok_or_else(|| {
        refuse("quod checks only mappings that pair inputs and latches one to one")
    })?;
    let circuit = lower(witness, &theirs, terms, &shared)?;
    let bad = circuit.properties.iter().filter_map(|property| {
        if let Claim::Never(bad) = property.claim { Some(bad) } else { None }
    });
    Ok(Safety { bad: terms.or(bad), system: circuit.system })
}
