//! Lexicographic linear ranking functions, guessed from sample steps and corrected by counterexamples.
//!
//! Each round finds a function that no remaining step raises, and removes the steps that lower it
//! (Alias, Darte, Feautrier and Gonnord). If none is bounded, one that every step lowers starts a new
//! *phase*: in the end it is very small, and only such steps remain (Bradley, Manna and Sipma).

use quod_base::{Budget, OrderedMap, Stopped};
use quod_model::{ChainStep, Chains, Context, Engine, Horn, Outcome, Ranking, Solution};
use quod_smt::{Solver, Valuation};
use quod_term::{IBig, Linear, NumberOp, Op, Sort, Term, Terms};
use std::time::Duration;

const MOST_ROUNDS: usize = 10;
/// The samples that one search for a function may add.
const MOST_SAMPLES: usize = 60;
/// A function counts as bounded if it stays above minus two to this power.
const FLOOR: usize = 72;
/// The most that the constants of a function may differ from zero before it is raised.
const WIDEST_OFFSET: i32 = 32;
/// A phase lasts until its function is below minus this.
const PHASE_END: i32 = 1 << 12;

/// The time for one search for a function.
const TURN: Duration = Duration::from_secs(2);
/// What is looked for, in this order: with the heaviest weight, and with or without minima as features.
const ATTEMPTS: [(Aim, i32, bool); 6] = [
    (Aim::All, 1, false),
    (Aim::Some, 1, false),
    (Aim::Some, 2, false),
    (Aim::All, 1, true),
    (Aim::Phase, 2, false),
    (Aim::Some, 16, false),
];

/// Proves chains finite, with the invariants that the inner engine finds.
pub struct Rank<E>(pub E);

/// What a function must do on the remaining steps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// Fall in all, with a bound.
    All,
    /// Rise in none, and have a bound where it falls.
    Some,
    /// Fall in all.
    Phase,
}

/// One step: for its start and its end, the predicate and the values of its features.
type Sample = [(usize, Vec<IBig>); 2];

/// A term over its parameters for each predicate.
type Function = OrderedMap<usize, Term>;

struct Search<'a> {
    horn: &'a Horn,
    terms: &'a mut Terms,
    budget: Budget,
    checker: Box<dyn Solver>,
    guesser: Box<dyn Solver>,
    /// Their conditions shrink to the steps that remain.
    links: Vec<ChainStep>,
    /// For each predicate, the terms that a function weighs, each with the variable for its weight.
    /// The first is the constant 1.
    features: OrderedMap<usize, Vec<(Term, Term)>>,
    samples: Vec<Sample>,
}

impl<E: Engine<Horn>> Engine<Chains> for Rank<E> {
    fn run(&mut self, chains: &Chains, context: &mut Context) -> Result<Outcome<Chains>, Stopped> {
        let invariants = match self.0.run(&chains.0, context)? {
            Outcome::Holds(Solution::Model(model)) => model,
            Outcome::Violated(derivation) => return Ok(Outcome::Violated(derivation)),
            _ => return Ok(Outcome::Unknown("there are no invariants to rank with".into())),
        };
        let mut ranks = vec![Vec::new(); chains.0.predicates.len()];
        for links in chains.cycles(&invariants, &mut context.terms) {
            let [checker, guesser] = [(); 2].map(|()| context.solver.start(&context.terms, &[]));
            let (terms, budget) = (&mut context.terms, context.budget.clone());
            let (features, samples) = Default::default();
            let mut search = Search {
                horn: &chains.0,
                terms,
                budget,
                checker: checker?,
                guesser: guesser?,
                links,
                features,
                samples,
            };
            let Some(functions) = search.rank()? else {
                return Ok(Outcome::Unknown("no ranking function was found".into()));
            };
            functions
                .into_iter()
                .flatten()
                .for_each(|(predicate, rank)| ranks[predicate].push(rank));
        }
        Ok(Outcome::Holds(Ranking { invariants, ranks }))
    }
}

impl Search<'_> {
    fn rank(&mut self) -> Result<Option<Vec<Function>>, Stopped> {
        let mut functions = Vec::new();
        while functions.len() < MOST_ROUNDS {
            self.choose_features(false);
            if !self.sample(|_, _| Term::TRUE)? {
                return Ok(Some(functions));
            }
            let mut found = None;
            for (aim, weight, extremes) in ATTEMPTS {
                self.choose_features(extremes);
                let whole = self.budget.clone();
                self.budget = whole.within(TURN);
                let function = self.find(aim, weight);
                self.budget = whole;
                self.budget.poll()?;
                found = match function {
                    Err(Stopped::Timeout) => None,
                    function => function?.map(|function| (aim, function)),
                };
                if found.is_some() {
                    break;
                }
            }
            let Some((aim, function)) = found else { return Ok(None) };
            functions.push(self.remove(aim, function)?);
            self.samples.clear();
        }
        Ok(None)
    }

    /// The parameters, the array elements that the steps read, and with `extremes` the least of two.
    fn choose_features(&mut self, extremes: bool) {
        let before = std::mem::take(&mut self.features);
        for link in &self.links {
            let ((predicate, arguments), terms) = (&link.ends[0], &mut *self.terms);
            let parameters = &self.horn.predicates[*predicate].parameters;
            let (one, zero) = (terms.int(1), terms.int(0));
            let mut own = vec![one];
            own.extend(parameters.iter().filter_map(|&parameter| match terms.sort(parameter) {
                Sort::Bool => Some(terms.ite(parameter, one, zero)),
                sort => (sort == Sort::Int).then_some(parameter),
            }));
            let numbers = own[1..].to_vec();
            let mut naming = quod_term::Substitution::new(
                arguments.iter().copied().zip(parameters.iter().copied()),
            );
            let reads = terms
                .subterms([link.condition])
                .into_iter()
                .filter(|&term| terms.op(term) == Op::Select && terms.sort(term) == Sort::Int);
            let reads: Vec<Term> = reads
                .filter(|&read| {
                    terms.variables([read]).iter().all(|variable| arguments.contains(variable))
                })
                .take(8)
                .collect();
            own.extend(reads.into_iter().map(|read| naming.apply(terms, read)));
            for (position, &first) in
                numbers.iter().enumerate().filter(|_| extremes && numbers.len() <= 4)
            {
                for &second in &numbers[..position] {
                    let less = terms.apply(NumberOp::Less, &[first, second]);
                    own.push(terms.ite(less, first, second));
                }
            }
            let known = self.features.entry(*predicate).or_default();
            for feature in own {
                if known.iter().all(|old| old.0 != feature) {
                    known.push((feature, terms.variable("weight", Sort::Int)));
                }
            }
        }
        if !before.values().map(Vec::len).eq(self.features.values().map(Vec::len)) {
            self.samples.clear();
        }
    }

    fn at_ends(&mut self, link: usize, function: &Function) -> [Term; 2] {
        self.links[link].ends.each_ref().map(|(predicate, arguments)| {
            self.horn.predicates[*predicate].instance(self.terms, function[predicate], arguments)
        })
    }

    /// Adds a remaining step of some link that satisfies the formula for that link, if there is one.
    fn sample(
        &mut self,
        mut formula: impl FnMut(&mut Self, usize) -> Term,
    ) -> Result<bool, Stopped> {
        for link in 0..self.links.len() {
            let query = [self.links[link].condition, formula(self, link)];
            if !self.checker.check(self.terms, &query, &self.budget)? {
                continue;
            }
            let ends = self.links[link].ends.each_ref().map(|(predicate, arguments)| {
                let instance = |feature: &(Term, Term)| {
                    self.horn.predicates[*predicate].instance(self.terms, feature.0, arguments)
                };
                (*predicate, self.features[predicate].iter().map(instance).collect::<Vec<_>>())
            });
            let mut model = Valuation::read(
                &mut *self.checker,
                self.terms,
                &[&ends[0].1[..], &ends[1].1].concat(),
            )?;
            let values = |features: Vec<Term>, model: &mut Valuation| {
                features
                    .into_iter()
                    .map(|feature| model.value(self.terms, feature).as_int().clone())
                    .collect()
            };
            let sample =
                ends.map(|(predicate, features)| (predicate, values(features, &mut model)));
            self.samples.push(sample);
            return Ok(true);
        }
        Ok(false)
    }

    /// What `aim` demands of a step with these values before and after it, and when it is progress.
    fn demands(&mut self, aim: Aim, [before, after]: [Term; 2]) -> (Term, Term) {
        let terms = &mut *self.terms;
        let floor = terms.int(if aim == Aim::Phase {
            IBig::from(-PHASE_END)
        } else {
            -(IBig::ONE << FLOOR)
        });
        let (falls, is_above) = (
            terms.apply(NumberOp::Less, &[after, before]),
            terms.apply(NumberOp::LessEqual, &[floor, before]),
        );
        let (progress, level) = (terms.and([falls, is_above]), terms.equal(before, after));
        (
            if aim == Aim::Phase {
                falls
            } else if aim == Aim::All {
                progress
            } else {
                terms.or([progress, level])
            },
            progress,
        )
    }

    /// A function that meets `aim`, with weights up to `heaviest`.
    fn find(&mut self, aim: Aim, heaviest: i32) -> Result<Option<Function>, Stopped> {
        let mut explored = Vec::new();
        for _ in 0..MOST_SAMPLES {
            let guess = if self.samples.is_empty() { None } else { self.guess(aim, heaviest)? };
            let grows = match guess {
                Some(function) => {
                    let breaks = |this: &mut Self, link| {
                        let ends = this.at_ends(link, &function);
                        let demand = this.demands(aim, ends).0;
                        this.terms.not(demand)
                    };
                    // A step that no change of constants mends says more than one that just fails.
                    let soars = |this: &mut Self, link| {
                        let ([before, after], margin) =
                            (this.at_ends(link, &function), this.terms.int(8 * WIDEST_OFFSET));
                        let raised = this.terms.apply(NumberOp::Add, &[before, margin]);
                        this.terms.apply(NumberOp::Less, &[raised, after])
                    };
                    if !self.sample(soars)? && !self.sample(breaks)? {
                        return Ok(Some(function));
                    }
                    true
                }
                // The samples may all be steps that only a later round can remove, so others are tried.
                None if aim == Aim::Some || self.samples.is_empty() => {
                    self.explore(&mut explored)?
                }
                None => false,
            };
            if !grows {
                break;
            }
        }
        Ok(None)
    }

    /// Adds a step of a link, or one that changes a parameter, unless that has been `explored`.
    fn explore(&mut self, explored: &mut Vec<(usize, usize)>) -> Result<bool, Stopped> {
        for link in 0..self.links.len() {
            let [(from, before), (to, after)] = self.links[link].ends.clone();
            let changes: Vec<Term> = before
                .iter()
                .zip(&after)
                .filter(|_| from == to)
                .map(|(&old, &new)| self.terms.different(old, new))
                .collect();
            for (position, change) in [Term::TRUE].into_iter().chain(changes).enumerate() {
                if !explored.contains(&(link, position)) {
                    explored.push((link, position));
                    if self.sample(|_, other| if other == link { change } else { Term::FALSE })? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Weights that meet `aim` on the samples, with progress in as many as is easy.
    fn guess(&mut self, aim: Aim, heaviest: i32) -> Result<Option<Function>, Stopped> {
        let (mut query, mut progresses, mut sparse) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &(_, weight)) in
            self.features.values().flat_map(|features| features.iter().enumerate())
        {
            let limit = if position == 0 { IBig::from(WIDEST_OFFSET) } else { heaviest.into() };
            let (least, greatest, zero) =
                (self.terms.int(-&limit), self.terms.int(limit), self.terms.int(0));
            query.extend(
                [[least, weight], [weight, greatest]]
                    .map(|sides| self.terms.apply(NumberOp::LessEqual, &sides)),
            );
            sparse.push(self.terms.equal(weight, zero));
        }
        for sample in self.samples.clone() {
            let ends = sample.map(|(predicate, values)| {
                let mut parts: Vec<_> = self.features[&predicate]
                    .iter()
                    .zip(values)
                    .filter(|pair| !pair.1.is_zero())
                    .map(|(feature, value)| (feature.1, value.into()))
                    .collect();
                parts.sort_unstable_by_key(|part| part.0);
                Linear { parts, ..Linear::default() }.term(self.terms, Sort::Int)
            });
            let (demand, progress) = self.demands(aim, ends);
            query.push(demand);
            progresses.push(progress);
        }
        query.push(self.terms.or(progresses.iter().copied()));
        // Wishes are given up, the last first, until the rest can be met.
        let (required, mut wishes) = (self.terms.and(query), [progresses, sparse].concat());
        while !self.guesser.check(self.terms, &[&[required], &wishes[..]].concat(), &self.budget)? {
            let core = self.guesser.core()?;
            let Some(last) =
                wishes.iter().rposition(|wish| *wish != required && core.contains(wish))
            else {
                return Ok(None);
            };
            wishes.remove(last);
        }
        let mut function = Function::default();
        for (&predicate, features) in &self.features {
            let mut sum = Linear::default();
            for &(feature, weight) in features {
                sum = sum.plus(
                    &self.guesser.value(self.terms, weight)?.to_rational(),
                    &Linear::of(self.terms, feature),
                );
            }
            function.insert(predicate, sum.term(self.terms, Sort::Int));
        }
        Ok(Some(function))
    }

    /// Removes the steps that `function` accounts for. Gives it raised so that it is not negative there.
    fn remove(&mut self, aim: Aim, function: Function) -> Result<Function, Stopped> {
        let mut lift = IBig::from(if aim == Aim::Phase { PHASE_END } else { 0 });
        loop {
            let is_below = |this: &mut Self, link| {
                let ([before, after], floor) =
                    (this.at_ends(link, &function), this.terms.int(-&lift));
                let parts = [[after, before], [before, floor]]
                    .map(|sides| this.terms.apply(NumberOp::Less, &sides));
                this.terms.and(parts)
            };
            if aim == Aim::Phase || !self.sample(is_below)? {
                break;
            }
            lift = if lift.is_zero() { 16.into() } else { (&lift * &lift).min(IBig::ONE << FLOOR) };
        }
        let (lift, zero) = (self.terms.int(lift), self.terms.int(0));
        let raise = |(predicate, rank)| {
            let sum = self.terms.apply(NumberOp::Add, &[rank, lift]);
            (predicate, self.terms.simplify_root(sum))
        };
        let function: Function = function.into_iter().map(raise).collect();
        for link in 0..self.links.len() {
            let [before, after] = self.at_ends(link, &function);
            let remains = if aim == Aim::Phase {
                self.terms.apply(NumberOp::Less, &[before, zero])
            } else {
                self.terms.equal(before, after)
            };
            self.links[link].condition = self.terms.and([self.links[link].condition, remains]);
        }
        Ok(function)
    }
}
