//! Random graphs and formulas, and explicit search for the answer. It shares nothing with the
//! product's translation: it guesses the truth of every subformula, and looks for a fair cycle.

use fastrand::Rng;

/// A set of a graph's states, as bits.
pub type States = u8;

pub struct Graph {
    pub initial: States,
    pub successors: Vec<States>,
    pub fairness: Vec<States>,
}

/// Operators in an order in which operands come first. The last is the whole formula.
pub struct Formula(Vec<(&'static str, usize, usize)>);

pub fn members(states: States) -> impl Iterator<Item = usize> {
    (0..8).filter(move |state| states >> state & 1 == 1)
}

impl Graph {
    pub fn random(random: &mut Rng, fair: bool) -> Self {
        let size = random.usize(2..6);
        let mut some = |most: usize| (0..most).fold(0, |set, _| set | 1 << random.usize(..size));
        let mut graph = Self {
            initial: some(2),
            successors: (0..size).map(|state| some(1 + state % 2)).collect(),
            fairness: (0..size % 3).filter(|_| fair).map(|_| some(3)).collect(),
        };
        if random.u8(..4) == 0 {
            graph.successors[0] = 0;
        }
        graph
    }
}

impl Formula {
    pub fn random(random: &mut Rng) -> Self {
        let operators = ["!", "F", "G", "G", "F", "X", "&&", "||", "->", "<->", "U", "W", "R", "M"];
        let mut nodes: Vec<_> = (0..2).map(|_| ("atom", random.usize(..32), 0)).collect();
        for _ in 0..random.usize(1..5) {
            let mut operands = [nodes.len() - 1, random.usize(..nodes.len())];
            let operator = operators[random.usize(..operators.len())];
            if !"!FGX".contains(operator) {
                random.shuffle(&mut operands);
            }
            nodes.push((operator, operands[0], operands[1]));
        }
        Self(nodes)
    }

    /// The text, with `atom` spelling each set of states.
    pub fn text(&self, atom: impl Fn(States) -> String) -> String {
        let mut texts: Vec<String> = Vec::new();
        for &(operator, left, right) in &self.0 {
            texts.push(match operator {
                "atom" => format!("({})", atom(left as States)),
                "!" | "F" | "G" | "X" => format!("({operator} {})", texts[left]),
                _ => format!("({} {operator} {})", texts[left], texts[right]),
            });
        }
        texts.pop().unwrap()
    }

    /// Whether `now` can be the truth of the nodes in `state`, if `next` is their truth after it.
    fn is_consistent(&self, state: usize, now: usize, next: usize) -> bool {
        let bit = |truths: usize, node: usize| truths >> node & 1 == 1;
        self.0.iter().enumerate().all(|(node, &(operator, left, right))| {
            let (a, b, later) = (bit(now, left), bit(now, right), bit(next, node));
            bit(now, node)
                == match operator {
                    "atom" => bit(left, state),
                    "!" => !a,
                    "&&" => a && b,
                    "||" => a || b,
                    "->" => !a || b,
                    "<->" => a == b,
                    "X" => bit(next, left),
                    "F" => a || later,
                    "G" => a && later,
                    "U" | "W" => b || a && later,
                    _ => b && (a || later),
                }
        })
    }

    /// Whether `node` is not putting off what it must come to.
    fn is_settled(&self, node: usize, truths: usize) -> bool {
        let (operator, left, right) = self.0[node];
        let [own, a, b] = [node, left, right].map(|node| truths >> node & 1 == 1);
        match operator {
            "F" => !own || a,
            "U" => !own || b,
            "M" => !own || a && b,
            "G" => own || !a,
            "W" => own || !a && !b,
            "R" => own || !b,
            _ => true,
        }
    }

    pub fn holds_on(&self, graph: &Graph) -> bool {
        let width = self.0.len();
        let split = |node: usize| (node >> width, node & ((1 << width) - 1));
        let count = graph.successors.len() << width;
        let is_edge = |from: usize, to: usize| {
            let ((state, now), (after, next)) = (split(from), split(to));
            graph.successors[state] >> after & 1 == 1 && self.is_consistent(state, now, next)
        };
        let before: Vec<Vec<usize>> =
            (0..count).map(|to| (0..count).filter(|&from| is_edge(from, to)).collect()).collect();
        let is_goal = |goal: usize, (state, truths): (usize, usize)| match goal.checked_sub(width) {
            None => self.is_settled(goal, truths),
            Some(condition) => graph.fairness[condition] >> state & 1 == 1,
        };
        // Emerson and Lei: keep the nodes from which each goal can be reached again.
        let mut alive = vec![true; count];
        for goal in (0..count).flat_map(|_| 0..width + graph.fairness.len()) {
            let mut pending: Vec<usize> =
                (0..count).filter(|&node| alive[node] && is_goal(goal, split(node))).collect();
            let mut reaches = vec![false; count];
            while let Some(node) = pending.pop() {
                pending.extend(
                    before[node].iter().filter(|&&from| {
                        alive[from] && !std::mem::replace(&mut reaches[from], true)
                    }),
                );
            }
            alive = reaches;
        }
        !(0..count)
            .filter(|&node| alive[node])
            .map(split)
            .any(|(state, truths)| graph.initial >> state & 1 == 1 && truths >> (width - 1) == 0)
    }
}
