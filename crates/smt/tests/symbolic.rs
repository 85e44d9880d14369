//! The rewriter, SMT-LIB text, projection and Farkas sums, on seeded random formulas.

use fastrand::Rng;
use quod_base::Budget;
use quod_smt::{Solver, SolverChoice, Valuation, farkas, implicant, project};
use quod_term::smtlib::{Expressions, Printer, Reader};
use quod_term::{ArrayValue, BitsOp, NumberOp, Op, RBig, Rewriter, Sort, Term, Terms, Value};

struct Random {
    terms: Terms,
    rng: Rng,
    variables: Vec<Term>,
}

impl Random {
    fn new(seed: u64) -> Self {
        let (mut terms, mut rng) = (Terms::new(), Rng::with_seed(seed));
        let table = Sort::array(Sort::Int, Sort::Int);
        let families = [&[Sort::Int][..], &[Sort::Real], &[Sort::Int, table], &[Sort::Bits(2)]];
        let sorts = [families[rng.usize(..4)].repeat(4), vec![Sort::Bool]].concat();
        let variables = sorts
            .iter()
            .zip(0..)
            .map(|(&sort, number)| terms.variable(format!("v{number}"), sort))
            .collect();
        Self { terms, rng, variables }
    }

    fn value(&mut self, sort: Sort) -> Value {
        let number = self.rng.i32(-3..=3);
        match sort {
            Sort::Bool => Value::Bool(self.rng.bool()),
            Sort::Real => Value::real(RBig::from(number) / RBig::from(2)),
            Sort::Bits(width) => Value::bits(width, number),
            Sort::Array(array) => ArrayValue::new(
                array,
                self.value(Sort::Int),
                [(Value::int(number), self.value(Sort::Int))],
            )
            .into(),
            _ => Value::int(number),
        }
    }

    fn model(&mut self) -> Valuation {
        Valuation::new(
            self.variables
                .clone()
                .into_iter()
                .map(|variable| (variable, self.value(self.terms.sort(variable)))),
        )
    }

    fn term(&mut self, sort: Sort, depth: u32) -> Term {
        if depth == 0 || sort != Sort::Bool && self.rng.u8(..3) == 0 {
            let own: Vec<Term> = self
                .variables
                .iter()
                .copied()
                .filter(|&variable| self.terms.sort(variable) == sort)
                .collect();
            return if self.rng.u8(..4) == 0 {
                self.constant(sort)
            } else {
                own[self.rng.usize(..own.len())]
            };
        }
        let [base, other] = [0, 1].map(|position| self.terms.sort(self.variables[position]));
        let bits = [
            BitsOp::Add,
            BitsOp::Subtract,
            BitsOp::Multiply,
            BitsOp::And,
            BitsOp::Or,
            BitsOp::Xor,
            BitsOp::UnsignedDivide,
            BitsOp::SignedShiftRight,
        ];
        let (op, sorts): (Op, Vec<Sort>) = match (sort, self.rng.u8(..8)) {
            (_, 0) => (Op::Ite, vec![Sort::Bool, sort, sort]),
            (Sort::Bool, 1) => (if self.rng.bool() { Op::And } else { Op::Or }, vec![sort; 2]),
            (Sort::Bool, 2) => (Op::Not, vec![sort]),
            (Sort::Bool, 3 | 4) => (Op::Equal, vec![other; 2]),
            (Sort::Bool, _) if !base.is_number() => (BitsOp::UnsignedLess.into(), vec![base; 2]),
            (Sort::Bool, 5) => (NumberOp::Less.into(), vec![base; 2]),
            (Sort::Bool, _) => (NumberOp::LessEqual.into(), vec![base; 2]),
            (Sort::Array(_), _) => (Op::Store, vec![sort, base, base]),
            (Sort::Bits(_), _) => (bits[self.rng.usize(..bits.len())].into(), vec![sort; 2]),
            (_, 1..=3) if other != base => (Op::Select, vec![other, base]),
            (_, 4) => (NumberOp::Divide.into(), vec![sort]),
            (Sort::Int, 5) => (NumberOp::Modulo.into(), vec![sort]),
            (_, 1 | 6) => (NumberOp::Multiply.into(), vec![sort]),
            _ => (NumberOp::Add.into(), vec![sort; 2]),
        };
        let mut arguments: Vec<Term> =
            sorts.iter().map(|&sort| self.term(sort, depth - 1)).collect();
        if arguments.len() == 1 && op != Op::Not {
            arguments.push(self.constant(sort));
        }
        self.terms.apply(op, &arguments)
    }

    fn constant(&mut self, sort: Sort) -> Term {
        let value = self.value(sort);
        self.terms.constant(value)
    }

    /// Formulas that are true in a model.
    fn satisfied(&mut self, count: usize, depth: u32) -> (Vec<Term>, Valuation) {
        let mut model = self.model();
        let formula = |_| {
            let formula = self.term(Sort::Bool, depth);
            self.terms.signed(formula, model.holds(&self.terms, formula))
        };
        ((0..count).map(formula).collect(), model)
    }

    fn satisfiable(&mut self, formulas: &[Term]) -> bool {
        let mut solver: Box<dyn Solver> = SolverChoice::Z3.start(&self.terms, &[]).unwrap();
        solver.check(&mut self.terms, formulas, &Budget::unlimited()).unwrap()
    }
}

#[test]
fn rewriting_and_printing_keep_values() {
    for seed in 0..3000 {
        let mut random = Random::new(seed);
        let formula = random.term(Sort::Bool, 4);
        let rewritten = Rewriter::default().apply(&mut random.terms, formula);
        let text = Printer::default().term(&random.terms, formula);
        let names: Vec<String> =
            random.variables.iter().map(|&variable| random.terms.name(variable).into()).collect();
        let (parsed, mut reader) = (Expressions::parse(&text).unwrap(), Reader::default());
        names
            .iter()
            .zip(&random.variables)
            .for_each(|(name, &variable)| reader.bind(name, variable));
        let read = reader.term(&mut random.terms, parsed.roots().next().unwrap()).unwrap();
        for _ in 0..16 {
            let mut model = random.model();
            let values = [formula, rewritten, read].map(|term| model.holds(&random.terms, term));
            assert_eq!(values, [values[0]; 3], "seed {seed}: {text}");
        }
    }
}

#[test]
fn every_solution_of_a_projection_extends() {
    for seed in 0..500 {
        let mut random = Random::new(seed);
        let (formulas, mut model) = random.satisfied(4, 3);
        let kept: Vec<Term> =
            random.variables.iter().copied().filter(|_| random.rng.bool()).collect();
        let literals =
            project(&mut random.terms, &mut model, &formulas, &|variable| kept.contains(&variable));
        let cube = random.terms.and(literals);
        assert!(model.holds(&random.terms, cube), "seed {seed}");
        assert!(
            random.terms.variables([cube]).iter().all(|variable| kept.contains(variable)),
            "seed {seed}"
        );
        let mut others: Vec<Valuation> = (0..60).map(|_| random.model()).collect();
        others.retain_mut(|other| other.holds(&random.terms, cube));
        for mut other in others.into_iter().take(2) {
            let mut query = formulas.clone();
            for &variable in &kept {
                let value = random.terms.constant(other.value(&random.terms, variable).clone());
                query.push(random.terms.equal(variable, value));
            }
            assert!(random.satisfiable(&query), "seed {seed}");
        }
    }
}

#[test]
fn farkas_sums_separate_and_exist_for_reals() {
    let mut separated = 0;
    for seed in 0..400 {
        let mut random = Random::new(seed);
        let [own, other] = [(); 2].map(|()| {
            let (formulas, mut model) = random.satisfied(5, 2);
            let mut literals = implicant(&mut random.terms, &mut model, &formulas);
            literals.retain(|&literal| quod_term::Comparison::of(&random.terms, literal).is_some());
            literals
        });
        if let Some(sum) = farkas(&mut random.terms, &own, &other, &Budget::unlimited()).unwrap() {
            let negation = random.terms.not(sum);
            assert!(!random.satisfiable(&[&own[..], &[negation]].concat()), "seed {seed}");
            assert!(!random.satisfiable(&[&other[..], &[sum]].concat()), "seed {seed}");
            separated += 1;
        } else if random.terms.sort(random.variables[0]) == Sort::Real {
            assert!(random.satisfiable(&[own, other].concat()), "seed {seed}");
        }
    }
    assert!(separated > 40);
}
