//! Runs of Petri nets.

use quod_model::net::{Condition, Firing, Net, Question, Run, Tokens};
use quod_model::{Formula, Node};

/// The most firings of a run whose every marking is looked at.
const LONGEST_WORD: Tokens = 1 << 27;

/// Checks that `net` has `run`, and tells whether that settles `question`: whether it reaches the
/// condition, or violates the linear formula. For other questions a run is only an illustration.
pub fn check_run(net: &Net, question: &Question, run: &Run) -> Result<bool, String> {
    let impossible = |position: usize| format!("firing {} is not possible", position + 1);
    let last = net.replay(&run.firings).map_err(impossible)?;
    match run.loop_start {
        Some(start) if start >= run.firings.len() && !net.deadlock().holds(&last) => {
            return Err("the run stops in a marking that is not dead".into());
        }
        Some(start) if start < run.firings.len() => {
            // Extra tokens would do no harm to the firings, but they might to a formula.
            (net.replay(&run.firings[..start]).as_ref() == Ok(&last))
                .then_some(())
                .ok_or("the loop does not return to its first marking")?;
        }
        _ => {}
    }
    match question {
        Question::Reachable(goal) | Question::Never(goal) if goal.holds(&last) => Ok(true),
        Question::Reachable(_) | Question::Never(_) => {
            Err("the last marking does not meet the condition".into())
        }
        Question::Linear(formula) if violates(net, formula, run)? => Ok(true),
        Question::Linear(_) => Err("the run does not violate the formula".into()),
        Question::Branching(_) | Question::Bound(_) | Question::Count => Ok(false),
    }
}

fn violates(net: &Net, formula: &Formula<Condition>, run: &Run) -> Result<bool, String> {
    let length = |firings: &[Firing]| {
        firings.iter().fold(0, |sum: Tokens, firing| sum.saturating_add(firing.times))
    };
    if length(&run.firings) > LONGEST_WORD {
        return Err(format!("the run has more than {LONGEST_WORD} firings"));
    }
    let (atoms, mut marking) = (formula.atoms(), net.initial.clone());
    let letter = |marking: &[Tokens]| atoms.iter().map(|atom| atom.holds(marking)).collect();
    let mut word: Vec<Vec<bool>> = vec![letter(&marking)];
    for firing in &run.firings {
        for _ in 0..firing.times {
            net.transitions[firing.transition].fire(&mut marking, 1).expect("just replayed");
            word.push(letter(&marking));
        }
    }
    Ok(match run.loop_start {
        None => fails_whatever_follows(formula, &word),
        Some(start) if start >= run.firings.len() => !formula.holds_on(&word, word.len() - 1),
        Some(start) => {
            !formula.holds_on(&word[..word.len() - 1], length(&run.firings[..start]) as usize)
        }
    })
}

/// Evaluates with three values, backwards from a future of which nothing is known.
fn fails_whatever_follows(formula: &Formula<Condition>, word: &[Vec<bool>]) -> bool {
    // False is -1, unknown 0 and true 1.
    let mut later = vec![0_i8; formula.nodes.len()];
    for letter in word.iter().rev() {
        let (mut now, mut atoms) = (Vec::<i8>::new(), letter.iter());
        for (position, node) in formula.nodes.iter().enumerate() {
            now.push(match *node {
                Node::Atom(_) => 2 * i8::from(atoms.next() == Some(&true)) - 1,
                Node::Not(operand) => -now[operand],
                Node::And(left, right) => now[left].min(now[right]),
                Node::Next(operand) => later[operand],
                Node::Until(left, right) => now[right].max(now[left].min(later[position])),
            });
        }
        later = now;
    }
    later.last() == Some(&-1)
}
