//! Random runs of linear clauses. They find derivations that are too long for any solver, as long
//! as few choices matter.

use fastrand::Rng;
use quod_base::{Map, Stopped};
use quod_model::{Clause, Context, Derivation, Engine, Horn, Outcome};
use quod_smt::{Solver, Valuation};
use quod_term::{Evaluator, Sort, Term, Terms, Value};

/// The most values that one run may hold.
const MOST_VALUES: usize = 1 << 23;
/// What a call of the solver costs, in evaluated steps.
const SOLVER_COST: usize = 200;

/// Random simulation. It proves nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulate {
    /// No run starts once about this many steps have been taken in all.
    pub bound: Option<usize>,
}

struct Compiled {
    position: usize,
    /// The clause, with the parameters as the arguments of its premise.
    clause: Clause,
    /// Its other variables.
    locals: Vec<Term>,
    renamed: Map<Term, Term>,
    evaluator: Evaluator,
}

struct Walk<'a> {
    horn: &'a Horn,
    context: &'a mut Context,
    /// The clauses by the predicate of their premise, queries first.
    clauses: Map<Option<usize>, Vec<Compiled>>,
    solver: Box<dyn Solver>,
    rng: Rng,
    /// Whether the run could have gone another way.
    chose: bool,
    cost: usize,
}

impl Engine<Horn> for Simulate {
    fn run(&mut self, horn: &Horn, context: &mut Context) -> Result<Outcome<Horn>, Stopped> {
        let (terms, mut clauses) = (&mut context.terms, Map::<_, Vec<Compiled>>::default());
        for (position, given) in
            horn.clauses.iter().enumerate().filter(|(_, clause)| clause.premises.len() <= 1)
        {
            let from = given.premises.first().map(|premise| premise.predicate);
            let parameters = from.map_or(&[][..], |from| &horn.predicates[from].parameters);
            let (clause, renamed) = given.with_premise_variables(terms, parameters);
            let evaluator = Evaluator::new(terms, clause.roots());
            let locals = evaluator
                .variables()
                .iter()
                .copied()
                .filter(|variable| !parameters.contains(variable))
                .collect();
            clauses.entry(from).or_default().push(Compiled {
                position,
                clause,
                locals,
                renamed,
                evaluator,
            });
        }
        let (solver, rng) =
            (context.solver.start_incremental(terms, &horn.roots())?, Rng::with_seed(context.seed));
        let mut walk = Walk { horn, context, clauses, solver, rng, chose: false, cost: 0 };
        // Runs of each length get the same share of the time.
        let mut spent = 0;
        for round in 1usize.. {
            if let Some(derivation) = walk.run(2000 << (2 * round.trailing_zeros()).min(20))? {
                return Ok(Outcome::Violated(derivation));
            }
            spent += walk.cost + 1;
            if !walk.chose || self.bound.is_some_and(|bound| spent >= bound) {
                break;
            }
        }
        Ok(Outcome::Unknown("no simulated run reaches a query".into()))
    }
}

fn random_value(rng: &mut Rng, sort: Sort) -> Value {
    let size = 1i64 << (rng.u32(..4) * rng.u32(..5));
    let number = rng.i64(-size / 2..=size);
    match sort {
        Sort::Bool => Value::Bool(rng.bool()),
        Sort::Int => Value::int(number),
        Sort::Real => Value::real(number),
        Sort::Bits(width) => {
            Value::bits(width, if rng.u8(..4) == 0 { rng.i64(..) } else { number })
        }
        _ => Value::zero(sort),
    }
}

impl Compiled {
    fn applies(&mut self, terms: &Terms, values: &[(Term, Value)]) -> bool {
        self.evaluator.assign(terms, values);
        self.evaluator.get(self.clause.constraint).is_true()
    }
}

impl Walk<'_> {
    fn run(&mut self, limit: usize) -> Result<Option<Derivation>, Stopped> {
        let (mut derivation, mut from, mut state, mut size) =
            (Derivation::default(), None, Vec::new(), 0);
        self.cost = 0;
        while size < MOST_VALUES && (self.cost < limit || !self.chose) {
            self.context.budget.poll()?;
            let Some((chosen, locals)) = self.choose(from, &state)? else { break };
            let compiled = &self.clauses[&from][chosen];
            let carried = compiled
                .renamed
                .iter()
                .map(|(&old, &new)| (old, compiled.evaluator.get(new).clone()));
            let values: Vec<(Term, Value)> = carried.chain(locals).collect();
            size += 1 + values.iter().map(|(_, value)| weight(value)).sum::<usize>();
            derivation.infer(
                compiled.position,
                derivation.0.len().checked_sub(1).into_iter().collect(),
                values,
            );
            let Some(head) = &compiled.clause.head else { return Ok(Some(derivation)) };
            let values =
                head.arguments.iter().map(|&argument| compiled.evaluator.get(argument).clone());
            state = self.horn.predicates[head.predicate]
                .parameters
                .iter()
                .copied()
                .zip(values)
                .collect();
            from = Some(head.predicate);
        }
        Ok(None)
    }

    /// A clause that applies, a query if possible, and values of its locals. Its evaluator has run on them.
    fn choose(
        &mut self,
        from: Option<usize>,
        state: &[(Term, Value)],
    ) -> Result<Option<Choice>, Stopped> {
        let (terms, clauses) = (&mut self.context.terms, self.clauses.entry(from).or_default());
        let mut enabled = Vec::new();
        for (number, compiled) in clauses.iter_mut().enumerate() {
            self.cost += 1 + compiled.locals.len() / 4;
            self.chose |= !compiled.locals.is_empty();
            let locals: Vec<_> = compiled
                .locals
                .iter()
                .map(|&local| (local, random_value(&mut self.rng, terms.sort(local))))
                .collect();
            if compiled.applies(terms, &[state, &locals].concat()) {
                if compiled.clause.head.is_none() {
                    return Ok(Some((number, locals)));
                }
                enabled.push((number, locals));
            }
        }
        self.chose |= enabled.len() > 1;
        if let Some(choice) = self.rng.choice(enabled) {
            return Ok(Some(choice));
        }
        let mut open: Vec<usize> =
            (0..clauses.len()).filter(|&number| !clauses[number].locals.is_empty()).collect();
        self.rng.shuffle(&mut open);
        for number in open {
            self.cost += SOLVER_COST;
            let (compiled, mut known) = (&mut clauses[number], quod_term::Rewriter::default());
            state.iter().for_each(|(parameter, value)| {
                known.replace(*parameter, terms.constant(value.clone()))
            });
            let constraint = known.apply(terms, compiled.clause.constraint);
            self.solver.push()?;
            self.solver.assert(terms, constraint)?;
            let solved = self.solver.check(terms, &[], &self.context.budget)?;
            let model = solved
                .then(|| Valuation::read(&mut *self.solver, terms, &[constraint]))
                .transpose()?;
            self.solver.pop()?;
            let Some(mut model) = model else { continue };
            let bound = terms.variables([constraint]);
            let mut value = |local| {
                if bound.contains(&local) {
                    model.value(terms, local).clone()
                } else {
                    random_value(&mut self.rng, terms.sort(local))
                }
            };
            let locals: Vec<_> =
                compiled.locals.iter().map(|&local| (local, value(local))).collect();
            if compiled.applies(terms, &[state, &locals].concat()) {
                return Ok(Some((number, locals)));
            }
        }
        Ok(None)
    }
}

type Choice = (usize, Vec<(Term, Value)>);

/// Roughly the memory of a value. Its square counts for numbers, so that a run whose numbers explode ends.
fn weight(value: &Value) -> usize {
    let words = |number: &quod_term::IBig| number.as_sign_words().1.len().max(1).pow(2);
    match value {
        Value::Int(number) => words(number),
        Value::Real(number) => {
            words(number.numerator()) + number.denominator().as_words().len().pow(2)
        }
        Value::Array(array) => 1 + 2 * array.entries().count(),
        _ => 1,
    }
}
