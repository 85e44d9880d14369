//! Integer variables as words of a fixed width. That is exact if no run stores a value that needs
//! more bits, which is a question of safety on the new system. Traces stay what they are.

use quod_base::{Map, Stopped};
use quod_model::{Claim, Claims, CtlNode, Node, System};
use quod_term::{BitsOp, NumberOp, Op, Sort, Term, Terms, Value};

/// The widest value that an expression may have.
const MAX_WIDTH: u32 = 512;

struct Narrower<'a> {
    terms: &'a mut Terms,
    /// Each integer term becomes a word in two's complement that is wide enough for it.
    images: Map<Term, Term>,
}

pub(super) fn has_integers(system: &System, terms: &Terms) -> bool {
    system.variables.iter().any(|variable| terms.sort(variable.term) == Sort::Int)
}

/// `model` with variables of `width` bits, and the moments at which they are too narrow.
pub(super) fn narrowed(
    model: &Claims,
    width: u32,
    terms: &mut Terms,
) -> Result<(Claims, Term), Stopped> {
    let (mut system, mut claims) = (System::clone(&model.system), model.claims.clone());
    let mut narrower = Narrower { terms, images: Map::default() };
    for variable in system.variables.iter().filter(|variable| variable.initial.is_some()) {
        if narrower.terms.sort(variable.term) == Sort::Int {
            let name = narrower.terms.name(variable.term).to_owned();
            narrower.images.insert(variable.term, narrower.terms.variable(name, Sort::Bits(width)));
        }
    }
    let roots = system.roots().into_iter().chain(claims.iter().flat_map(Claim::roots));
    for term in narrower.terms.subterms_until(roots, |term| narrower.images.contains_key(&term)) {
        let image = narrower.translate(term)?;
        narrower.images.insert(term, image);
    }
    let mut overflows = Vec::new();
    for variable in &mut system.variables {
        let fits =
            variable.initial.as_mut().map(|initial| narrower.store(&mut variable.term, initial));
        overflows.extend(fits.filter(|&fits| fits != Term::TRUE).map(|_| Term::TRUE));
    }
    for action in &mut system.actions {
        action.guard = narrower.images[&action.guard];
        let fits: Vec<Term> = action
            .updates
            .iter_mut()
            .map(|(variable, value)| narrower.store(variable, value))
            .collect();
        let fits = narrower.terms.and(fits);
        let is_safe = narrower.terms.implies(action.guard, fits);
        overflows.push(narrower.terms.not(is_safe));
    }
    let mut formulas: Vec<&mut Term> =
        [&mut system.init, &mut system.constraints, &mut system.fairness]
            .into_iter()
            .flatten()
            .collect();
    for claim in &mut claims {
        match claim {
            Claim::Never(bad) => formulas.push(bad),
            Claim::Justice(conditions) => formulas.extend(conditions),
            Claim::Temporal(formula) => {
                formulas.push(&mut formula.observed);
                formulas.extend(formula.nodes.iter_mut().filter_map(|node| {
                    if let Node::Atom(atom) = node { Some(atom) } else { None }
                }));
            }
            Claim::Branching(formula) => {
                formulas.extend(formula.nodes.iter_mut().filter_map(|node| {
                    if let CtlNode::Atom(atom) = node { Some(atom) } else { None }
                }))
            }
            Claim::Satisfiable(_) | Claim::Unsupported(_) => {}
        }
    }
    formulas.into_iter().for_each(|formula| *formula = narrower.images[formula]);
    // A first value that is cut could break a condition, and so leave no moment to overflow at.
    if overflows.contains(&Term::TRUE) {
        (system.init, system.constraints) = Default::default();
    }
    Ok((Claims { system: system.into(), claims }, narrower.terms.or(overflows)))
}

impl Narrower<'_> {
    fn width(&self, word: Term) -> u32 {
        self.terms.sort(word).bit_count().expect("a word") as u32
    }

    /// Translates an assignment, and gives the condition under which that loses nothing.
    fn store(&mut self, variable: &mut Term, value: &mut Term) -> Term {
        let is_integer = self.terms.sort(*variable) == Sort::Int;
        (*variable, *value) = (self.images[variable], self.images[value]);
        if !is_integer {
            return Term::TRUE;
        }
        let (exact, kept) = (*value, self.width(*variable));
        *value = self.terms.resize(exact, kept, true);
        let back = self.terms.resize(*value, self.width(exact), true);
        if self.width(exact) <= kept { Term::TRUE } else { self.terms.equal(back, exact) }
    }

    fn translate(&mut self, term: Term) -> Result<Term, Stopped> {
        let written = self.terms.arguments(term).to_vec();
        let is_integer = |term: Term| self.terms.sort(term) == Sort::Int;
        if !is_integer(term) && !written.iter().any(|&argument| is_integer(argument)) {
            return Ok(self.terms.map_arguments(term, |argument| self.images[&argument]));
        }
        let words = written.iter().filter(|&&argument| is_integer(argument));
        let widths: Vec<u32> = words.map(|argument| self.width(self.images[argument])).collect();
        let (op, widest) = (self.terms.op(term), widths.iter().copied().max().unwrap_or(0));
        let divides = |terms: &Terms| {
            terms.value(written[1]).is_some_and(|divisor| *divisor.as_int() > 0.into())
        };
        let width = match op {
            Op::Constant(_) if let Some(Value::Int(number)) = self.terms.value(term).cloned() => {
                let fits =
                    |&width: &u32| Value::bits(width, number.clone()).as_bits().signed() == number;
                let width = (1..=MAX_WIDTH).find(fits).ok_or_else(too_wide)?;
                return Ok(self.terms.bits(width, number));
            }
            Op::Equal | Op::Ite | Op::Number(NumberOp::Less | NumberOp::LessEqual) => widest,
            Op::Number(NumberOp::Add) => widest + widths.len().next_power_of_two().ilog2(),
            Op::Number(NumberOp::Multiply) => widths.iter().sum(),
            Op::Number(NumberOp::Divide | NumberOp::Modulo) if divides(self.terms) => widest + 1,
            Op::Variable(_) => {
                return Err(Stopped::Declined(format!(
                    "`{}` can be any integer",
                    self.terms.name(term)
                )));
            }
            _ => {
                return Err(Stopped::Declined(
                    "diagrams take only sums, products and division by constants of integers"
                        .into(),
                ));
            }
        };
        if width > MAX_WIDTH {
            return Err(too_wide());
        }
        let mut parts: Vec<Term> = written.iter().map(|argument| self.images[argument]).collect();
        for part in parts.iter_mut().skip(usize::from(op == Op::Ite)) {
            *part = self.terms.resize(*part, width, true);
        }
        let terms = &mut *self.terms;
        Ok(match op {
            Op::Number(NumberOp::Less) => terms.apply(BitsOp::SignedLess, &parts),
            Op::Number(NumberOp::LessEqual) => {
                let is_greater = terms.apply(BitsOp::SignedLess, &[parts[1], parts[0]]);
                terms.not(is_greater)
            }
            Op::Number(NumberOp::Modulo) => terms.apply(BitsOp::SignedModulo, &parts),
            Op::Number(NumberOp::Divide) => {
                let rest = terms.apply(BitsOp::SignedModulo, &parts);
                let multiple = terms.apply(BitsOp::Subtract, &[parts[0], rest]);
                terms.apply(BitsOp::SignedDivide, &[multiple, parts[1]])
            }
            Op::Number(op) => {
                let op = if op == NumberOp::Add { BitsOp::Add } else { BitsOp::Multiply };
                parts
                    .into_iter()
                    .reduce(|left, right| terms.apply(op, &[left, right]))
                    .expect("an operand")
            }
            op => terms.apply(op, &parts),
        })
    }
}

fn too_wide() -> Stopped {
    Stopped::Declined(format!("an integer may need more than {MAX_WIDTH} bits"))
}
