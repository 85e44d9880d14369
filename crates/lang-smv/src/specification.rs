//! Specifications as claims. An operator of the past becomes a variable that remembers it.

use crate::evaluate::At;
use crate::reader::Reader;
use crate::syntax::{Connective, Id, Item, Logic, Read, Specification};
use crate::value::{Typed, Value};
use quod_base::Map;
use quod_model::{Claim, Ctl, CtlNode, Formula, Node, Paths, Property};
use quod_term::{Sort, Term};

const DEADLOCK_FREE: &str = "deadlock-free";

/// The formula that is being built, and what formulas have added to the model.
#[derive(Default)]
pub(crate) struct Formulas {
    logic: Option<Logic>,
    /// The operators. For LTL they are read without their path quantifiers.
    nodes: Vec<CtlNode>,
    /// Only the paths that satisfy these count.
    premises: Vec<usize>,
    /// Each `COMPASSION`, with its scope first.
    compassion: Vec<(usize, Id, Id)>,
    /// Variables that start false, with their next values.
    pub history: Vec<(Term, Term)>,
    /// Whether an LTL formula reads next values.
    pub reads_next: bool,
    pub warnings: Vec<String>,
}

impl Formulas {
    fn push<'a>(&mut self, node: CtlNode) -> Value<'a> {
        self.nodes.push(node);
        Value::Temporal(self.nodes.len() - 1)
    }

    pub fn not<'a>(&mut self, operand: usize) -> Value<'a> {
        self.push(CtlNode::Not(operand))
    }

    pub fn and<'a>(&mut self, left: usize, right: usize) -> Value<'a> {
        self.push(CtlNode::And(left, right))
    }
}

impl<'a> Reader<'a> {
    /// A property for each specification of the file, and then for each of `asked`.
    pub fn properties(&mut self, asked: &[(String, Specification<'a>)]) -> Read<Vec<Property>> {
        let (mut instances, mut properties) = (Map::<usize, Vec<usize>>::default(), Vec::new());
        for &(scope, item) in &self.statements {
            if let Item::Specification(position) = item {
                instances.entry(*position).or_default().push(scope);
            } else if let &Item::Compassion(asked, granted) = item {
                self.formulas.compassion.push((scope, asked, granted));
            }
        }
        for (position, specification) in self.syntax.specifications.iter().enumerate() {
            let (name, scopes) =
                (format!("spec{}", position + 1), instances.remove(&position).unwrap_or_default());
            if scopes.is_empty() {
                self.formulas
                    .warnings
                    .push(format!("{name} says nothing: its module has no instance"));
            }
            let claim = self.claim(&name, specification, &scopes)?;
            properties.push(Property { name, label: Some(specification.label.clone()), claim });
        }
        for (name, specification) in asked {
            properties.push(Property {
                name: name.clone(),
                label: None,
                claim: self.claim(name, specification, &[0])?,
            });
        }
        Ok(properties)
    }

    pub fn built_in_property(&mut self, name: &str) -> Option<Property> {
        let mut formula = Ctl::new(Paths::Maximal);
        let anything = formula.atom(Term::TRUE);
        let steps = formula.exists_next(anything);
        formula.all_always(steps);
        (name == DEADLOCK_FREE).then(|| Property {
            name: name.into(),
            label: None,
            claim: Claim::Branching(formula),
        })
    }

    /// The claim that `specification` holds in each of `scopes`.
    fn claim(
        &mut self,
        name: &str,
        specification: &Specification<'a>,
        scopes: &[usize],
    ) -> Read<Claim> {
        let Some((logic, formula)) = specification.formula else {
            return Ok(Claim::Unsupported(format!(
                "quod does not check {}",
                specification.keyword.text
            )));
        };
        self.formulas.logic = Some(logic);
        let (mut whole, effects) = self.apart(|reader| {
            let mut whole = Value::truth_of(Term::TRUE);
            for (position, &scope) in scopes.iter().enumerate() {
                let context = specification
                    .context
                    .map(|context| reader.place(context, scope))
                    .transpose()?;
                let part = reader.confined(
                    formula,
                    At::now(context.flatten().unwrap_or(scope)),
                    logic != Logic::Ctl,
                )?;
                reader.node(&part).map_err(|why| reader.error(formula, why))?;
                whole = if position == 0 { part } else { reader.both(&whole, &part) };
            }
            Ok(whole)
        })?;
        self.absorb(&effects, Term::TRUE);
        self.formulas.reads_next |= effects.reads_next && logic == Logic::Ltl;
        for (scope, asked, granted) in self.formulas.compassion.clone() {
            match logic {
                Logic::Ltl => {
                    let [asked, granted] = [
                        self.condition(asked, scope, false)?,
                        self.condition(granted, scope, false)?,
                    ]
                    .map(|condition| self.infinitely_often(condition));
                    let premise = self.implies(&asked, &granted);
                    self.assume(&premise);
                }
                Logic::Ctl => {
                    self.formulas.nodes.clear();
                    return Ok(Claim::Unsupported(
                        "CTL has no meaning under COMPASSION; write an LTLSPEC".into(),
                    ));
                }
                _ => {}
            }
        }
        for premise in std::mem::take(&mut self.formulas.premises) {
            whole = self.implies(&Value::Temporal(premise), &whole);
        }
        let root = self.formula_node(&whole);
        let mut nodes = std::mem::take(&mut self.formulas.nodes);
        nodes.truncate(root + 1);
        Ok(self.finish(name, logic, Ctl { nodes, paths: Paths::Infinite }))
    }

    fn finish(&mut self, name: &str, logic: Logic, formula: Ctl) -> Claim {
        let is_trivial = |node: &CtlNode| matches!(*node, CtlNode::ExistsNext(operand) if formula.nodes[operand] == CtlNode::Atom(Term::TRUE));
        if logic == Logic::Ctl && formula.nodes.iter().any(is_trivial) {
            self.formulas.warnings.push(format!(
                "{name}: `EX TRUE` always holds, because only infinite paths count; to find dead ends, use --property {DEADLOCK_FREE}"
            ));
        }
        // What is simpler for the paths of a model is simpler for one path too.
        let formula = formula.simplified(self.terms);
        let linear = |node: CtlNode| match node {
            CtlNode::Atom(atom) => Node::Atom(atom),
            CtlNode::Not(operand) => Node::Not(operand),
            CtlNode::And(left, right) => Node::And(left, right),
            CtlNode::ExistsNext(operand) => Node::Next(operand),
            CtlNode::ExistsUntil(way, goal) => Node::Until(way, goal),
            CtlNode::ExistsAlways(_) => unreachable!("LTL's G is written with U"),
        };
        match (logic, &formula.nodes[..]) {
            (Logic::Invariant, &[CtlNode::Atom(good)]) => Claim::Never(self.terms.not(good)),
            (Logic::Ctl, _) => Claim::Branching(formula),
            _ => Claim::Temporal(Formula {
                nodes: formula.nodes.into_iter().map(linear).collect(),
                observed: Term::TRUE,
            }),
        }
    }

    /// The node of a truth value or a formula.
    pub fn node(&mut self, value: &Value<'a>) -> Typed<usize> {
        if let Value::Temporal(node) = value {
            return Ok(*node);
        }
        self.formulas.nodes.push(CtlNode::Atom(value.truth(self.terms)?));
        Ok(self.formulas.nodes.len() - 1)
    }

    fn formula_node(&mut self, formula: &Value<'a>) -> usize {
        self.node(formula).expect("a formula")
    }

    fn negation(&mut self, formula: &Value<'a>) -> Value<'a> {
        self.not(formula).expect("a formula")
    }

    fn both(&mut self, left: &Value<'a>, right: &Value<'a>) -> Value<'a> {
        self.connect(Connective::And, left, right).expect("formulas")
    }

    fn either(&mut self, left: &Value<'a>, right: &Value<'a>) -> Value<'a> {
        self.connect(Connective::Or, left, right).expect("formulas")
    }

    fn implies(&mut self, left: &Value<'a>, right: &Value<'a>) -> Value<'a> {
        self.connect(Connective::Implies, left, right).expect("formulas")
    }

    fn assume(&mut self, premise: &Value<'a>) {
        let node = self.formula_node(premise);
        self.formulas.premises.push(node);
    }

    fn infinitely_often(&mut self, condition: Term) -> Value<'a> {
        let later = self.operator("F", None, &[Value::truth_of(condition)]);
        self.operator("G", None, &[later])
    }

    /// Applies a temporal operator, within these first and last steps if it has any.
    pub fn temporal(
        &mut self,
        logic: Logic,
        name: &str,
        steps: Option<(usize, usize)>,
        operands: &[Value<'a>],
    ) -> Typed<Value<'a>> {
        if self.formulas.logic != Some(logic) {
            let (kind, keyword) =
                if logic == Logic::Ctl { ("CTL", "SPEC") } else { ("LTL", "LTLSPEC") };
            return Err(format!("`{name}` is an operator of {kind}, and belongs in a {keyword}"));
        }
        operands.iter().try_for_each(|operand| self.node(operand).map(drop))?;
        Ok(self.operator(name, steps, operands))
    }

    fn operator(
        &mut self,
        name: &str,
        steps: Option<(usize, usize)>,
        operands: &[Value<'a>],
    ) -> Value<'a> {
        let goal = &operands[operands.len() - 1];
        let way =
            &if operands.len() == 2 { operands[0].clone() } else { Value::truth_of(Term::TRUE) };
        let dual = match (name, steps) {
            ("AX", _) => "EX",
            ("AG", _) => "EF",
            ("AF", _) => "EG",
            ("ABG", _) => "EBF",
            ("EBG", _) => "ABF",
            ("G", _) => "F",
            ("H", _) => "O",
            ("V", _) => "U",
            ("T", _) => "S",
            ("Z", _) => "Y",
            (_, Some(steps)) => return self.bounded(name, steps, way, goal),
            _ => return self.primitive(name, way, goal),
        };
        let negated: Vec<Value<'a>> =
            operands.iter().map(|operand| self.negation(operand)).collect();
        let opposite = self.operator(dual, steps, &negated);
        self.negation(&opposite)
    }

    /// That `goal` holds at one of these steps, and `way` at all before that one.
    fn bounded(
        &mut self,
        name: &str,
        (first, last): (usize, usize),
        way: &Value<'a>,
        goal: &Value<'a>,
    ) -> Value<'a> {
        let next = match name {
            "E" | "EBF" => "EX",
            "A" | "ABF" => "AX",
            "F" => "X",
            _ => "Y",
        };
        let mut rest = goal.clone();
        for step in (0..last).rev() {
            rest = self.operator(next, None, &[rest]);
            rest = self.both(way, &rest);
            if step >= first {
                rest = self.either(goal, &rest);
            }
        }
        rest
    }

    fn primitive(&mut self, name: &str, way: &Value<'a>, goal: &Value<'a>) -> Value<'a> {
        if matches!(name, "Y" | "O" | "S") {
            let [way, goal] = [way, goal].map(|operand| self.present(operand));
            let before = self.terms.variable("past", Sort::Bool);
            let lasts = self.terms.and([way, before]);
            let since = self.terms.or([goal, lasts]);
            self.formulas.history.push((before, if name == "Y" { goal } else { since }));
            return Value::truth_of(if name == "Y" { before } else { since });
        }
        let [way, goal] = [way, goal].map(|operand| self.formula_node(operand));
        let mut formula =
            Ctl { nodes: std::mem::take(&mut self.formulas.nodes), paths: Paths::Infinite };
        let node = match name {
            "EX" | "X" => formula.exists_next(goal),
            "EG" => formula.exists_always(goal),
            "A" => formula.all_until(way, goal),
            _ => formula.exists_until(way, goal),
        };
        self.formulas.nodes = formula.nodes;
        Value::Temporal(node)
    }

    /// The truth of `formula` as a term. If it speaks of the future that is a guess, and only the
    /// paths on which the guess is always right count.
    fn present(&mut self, formula: &Value<'a>) -> Term {
        formula.truth(self.terms).unwrap_or_else(|_| {
            let guess = self.terms.variable("future", Sort::Bool);
            self.choices.push(guess);
            let is_right =
                self.connect(Connective::Iff, &Value::truth_of(guess), formula).expect("formulas");
            let premise = self.operator("G", None, &[is_right]);
            self.assume(&premise);
            guess
        })
    }
}
