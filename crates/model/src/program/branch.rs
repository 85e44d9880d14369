//! Conditions at the forks and joins of a block. Guards that plainly exclude one another need no
//! input to choose among them, and branches that cover all cases leave no condition behind.

use quod_base::{OrderedSet, Set};
use quod_term::{NumberOp, Op, Term, Terms};

/// With more branches than this, comparing each pair would take too long.
const MAX_COMPARED: usize = 512;

/// `formula`, with `a <= b` spelled `!(b < a)` so that opposites are easy to see.
fn normal(terms: &mut Terms, formula: Term) -> Term {
    let positive = terms.op(formula) != Op::Not;
    let atom = terms.signed(formula, positive);
    let (Op::Number(NumberOp::LessEqual), &[left, right]) = (terms.op(atom), terms.arguments(atom))
    else {
        return formula;
    };
    let greater = terms.apply(NumberOp::Less, &[right, left]);
    terms.signed(greater, !positive)
}

/// What a guard plainly says.
struct Facts {
    conjuncts: Set<Term>,
    /// Conjunctions that are false.
    denied: Vec<Vec<Term>>,
    /// Terms with the constants that they equal.
    values: Vec<(Term, Term)>,
}

impl Facts {
    fn of(terms: &mut Terms, guard: Term) -> Self {
        let mut facts = Self { conjuncts: Set::default(), denied: Vec::new(), values: Vec::new() };
        for conjunct in terms.conjuncts(guard) {
            facts.conjuncts.insert(normal(terms, conjunct));
            let opposite = terms.not(conjunct);
            let parts = terms.conjuncts(opposite);
            facts.denied.push(parts.into_iter().map(|part| normal(terms, part)).collect());
            if let (Op::Equal, &[left, right]) = (terms.op(conjunct), terms.arguments(conjunct)) {
                let sides = [(left, right), (right, left)].into_iter();
                facts.values.extend(sides.filter(|&(_, value)| terms.value(value).is_some()));
            }
        }
        facts
    }

    fn refutes(&self, other: &Self) -> bool {
        let clashes = |&(term, value): &(Term, Term)| {
            other.values.iter().any(|&(same, rival)| same == term && rival != value)
        };
        self.denied.iter().any(|parts| parts.iter().all(|part| other.conjuncts.contains(part)))
            || self.values.iter().any(clashes)
    }
}

/// For each of the `guards` of a fork, the condition under which its branch is taken. At most one
/// holds, and the inputs can select any branch whose guard holds. `input` gives a branch's own.
pub(super) fn fork(
    terms: &mut Terms,
    guards: &[Term],
    mut input: impl FnMut(&mut Terms, usize) -> Term,
) -> Vec<Term> {
    if guards.len() == 1 {
        return guards.to_vec();
    }
    let compared = guards.len() <= MAX_COMPARED;
    let facts: Vec<Facts> = guards.iter().map(|&guard| Facts::of(terms, guard)).collect();
    let overlap = |one: usize, other: usize| {
        !compared || !(facts[one].refutes(&facts[other]) || facts[other].refutes(&facts[one]))
    };
    let (mut taken, mut any_taken) = (Vec::new(), Term::FALSE);
    for (branch, &guard) in guards.iter().enumerate() {
        let contested = (branch + 1..guards.len()).any(|later| overlap(branch, later));
        let wanted = if contested { input(terms, branch) } else { Term::TRUE };
        let lost = if compared {
            terms.or((0..branch).filter(|&rival| overlap(rival, branch)).map(|rival| taken[rival]))
        } else {
            any_taken
        };
        let free = terms.not(lost);
        taken.push(terms.and([guard, wanted, free]));
        any_taken = terms.or([any_taken, taken[branch]]);
    }
    taken
}

/// The disjunction of the `conditions` of the branches that meet at a join.
pub(super) fn join(terms: &mut Terms, conditions: &[Term]) -> Term {
    let cases: OrderedSet<Term> = conditions.iter().map(|&case| normal(terms, case)).collect();
    let complete = cases.iter().any(|&case| {
        let opposite = terms.not(case);
        cases.contains(&opposite)
            || terms.op(opposite) == Op::Or
                && terms.arguments(opposite).iter().all(|part| cases.contains(part))
    });
    if complete { Term::TRUE } else { terms.or(conditions.iter().copied()) }
}
