//! Temporal formulas as they are written, before it is known whether they are CTL or LTL.

use crate::{Ctl, Formula, Node, Paths};

/// A formula of CTL* with atoms of type `A`. Readers limit its depth.
#[derive(Clone, Debug)]
pub enum Logic<A> {
    /// A condition on the state.
    Atom(A),
    /// Negation.
    Not(Box<Self>),
    /// Conjunction; true for no operands.
    And(Vec<Self>),
    /// Disjunction; false for no operands.
    Or(Vec<Self>),
    /// `E`: on some path.
    Exists(Box<Self>),
    /// `A`: on all paths.
    All(Box<Self>),
    /// `X`.
    Next(Box<Self>),
    /// `F`.
    Finally(Box<Self>),
    /// `G`.
    Globally(Box<Self>),
    /// `U`.
    Until(Box<[Self; 2]>),
}

/// A formula that is known to belong to one logic.
#[derive(Clone, Debug)]
pub enum Classified<A> {
    /// CTL.
    Branching(Logic<A>),
    /// LTL, without a quantifier.
    Linear(Logic<A>),
}

/// The words that [`Logic::under`] takes.
pub const TEMPORAL_PREFIXES: [&str; 11] =
    ["EX", "EF", "EG", "AX", "AF", "AG", "E", "A", "X", "F", "G"];

impl<A: Clone> Logic<A> {
    /// Its negation.
    #[must_use]
    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Itself after one of [`TEMPORAL_PREFIXES`].
    #[must_use]
    pub fn under(self, prefix: &str) -> Self {
        prefix.chars().rfold(self, |inner, letter| {
            let operator = match letter {
                'E' => Self::Exists,
                'A' => Self::All,
                'X' => Self::Next,
                'F' => Self::Finally,
                'G' => Self::Globally,
                _ => unreachable!("a temporal prefix"),
            };
            operator(Box::new(inner))
        })
    }

    /// The formulas directly below it.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Atom(_) => &[],
            Self::Not(one) | Self::Exists(one) | Self::All(one) => std::slice::from_ref(one),
            Self::Next(one) | Self::Finally(one) | Self::Globally(one) => std::slice::from_ref(one),
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Until(sides) => &sides[..],
        }
    }

    /// Whether it or a part of it passes `test`.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.has(test))
    }

    fn is_temporal(&self) -> bool {
        matches!(self, Self::Next(_) | Self::Finally(_) | Self::Globally(_) | Self::Until(_))
    }

    fn is_quantified(&self) -> bool {
        matches!(self, Self::Exists(_) | Self::All(_))
    }

    /// Whether it speaks of one state only.
    pub fn is_plain(&self) -> bool {
        !self.has(&|part| part.is_temporal() || part.is_quantified())
    }

    fn is_branching(&self) -> bool {
        match self {
            Self::Exists(path) | Self::All(path) if path.is_temporal() => {
                path.operands().iter().all(Self::is_branching)
            }
            _ => !self.is_temporal() && self.operands().iter().all(Self::is_branching),
        }
    }

    /// For `EF a` true and `a`, and for `AG a` false and `a`, if `a` is plain.
    pub fn as_reachability(&self) -> Option<(bool, &Self)> {
        match (self, self.operands().first()?) {
            (Self::Exists(_), Self::Finally(goal)) | (Self::All(_), Self::Globally(goal)) => {
                goal.is_plain().then_some((matches!(self, Self::Exists(_)), goal))
            }
            _ => None,
        }
    }

    /// Tells CTL from LTL. A formula without a quantifier is about all runs. `A X a` is both, and at
    /// a dead end they differ, so `prefer_linear` decides.
    pub fn classify(self, prefer_linear: bool) -> Result<Classified<A>, &'static str> {
        let path = if let Self::All(path) = &self { path } else { &self };
        let is_linear = !path.has(&Self::is_quantified);
        let differs = prefer_linear && is_linear && path.has(&|part| matches!(part, Self::Next(_)));
        match path {
            _ if self.is_branching() && !differs => Ok(Classified::Branching(self)),
            Self::Globally(goal) if goal.is_plain() => {
                Ok(Classified::Branching(path.clone().under("A")))
            }
            _ if is_linear => Ok(Classified::Linear(path.clone())),
            _ => Err("this formula is neither CTL nor LTL"),
        }
    }

    /// A formula of CTL as nodes. `atom` is given each largest plain part.
    pub fn branching<B: From<bool>>(
        &self,
        paths: Paths,
        atom: &mut impl FnMut(&Self) -> B,
    ) -> Ctl<B> {
        let mut formula = Ctl::new(paths);
        self.add_branching(&mut formula, atom);
        formula
    }

    fn add_branching<B: From<bool>>(
        &self,
        ctl: &mut Ctl<B>,
        atom: &mut impl FnMut(&Self) -> B,
    ) -> usize {
        let operator = match self {
            _ if self.is_plain() => return ctl.atom(atom(self)),
            Self::Exists(path) | Self::All(path) if path.is_temporal() => path,
            _ => self,
        };
        let operands: Vec<usize> =
            operator.operands().iter().map(|operand| operand.add_branching(ctl, atom)).collect();
        let (first, rest) = (operands[0], operands[1..].iter());
        match (operator, matches!(self, Self::Exists(_))) {
            (Self::Not(_), _) => ctl.not(first),
            (Self::And(_), _) => rest.fold(first, |left, &right| ctl.and(left, right)),
            (Self::Or(_), _) => rest.fold(first, |left, &right| ctl.or(left, right)),
            (Self::Next(_), true) => ctl.exists_next(first),
            (Self::Next(_), false) => ctl.all_next(first),
            (Self::Finally(_), true) => ctl.exists_eventually(first),
            (Self::Finally(_), false) => ctl.all_eventually(first),
            (Self::Globally(_), true) => ctl.exists_always(first),
            (Self::Globally(_), false) => ctl.all_always(first),
            (Self::Until(_), true) => ctl.exists_until(first, operands[1]),
            (Self::Until(_), false) => ctl.all_until(first, operands[1]),
            // A quantifier before a formula about one state changes nothing.
            (Self::Exists(_) | Self::All(_), _) => first,
            (Self::Atom(_), _) => unreachable!("an atom is plain"),
        }
    }

    /// A formula of LTL as nodes. `atom` is given each largest plain part.
    pub fn linear<B: From<bool>>(&self, atom: &mut impl FnMut(&Self) -> B) -> Formula<B> {
        let mut nodes = Vec::new();
        self.add_linear(&mut nodes, atom);
        Formula { nodes, observed: true.into() }
    }

    fn add_linear<B: From<bool>>(
        &self,
        nodes: &mut Vec<Node<B>>,
        atom: &mut impl FnMut(&Self) -> B,
    ) -> usize {
        let is_plain = self.is_plain();
        let operands = self.operands().iter().filter(|_| !is_plain);
        let mut operands: Vec<usize> = operands.map(|part| part.add_linear(nodes, atom)).collect();
        let mut push = |node| {
            nodes.push(node);
            nodes.len() - 1
        };
        // `Or` and `Globally` are the duals of `And` and `Finally`.
        let is_dual = !is_plain && matches!(self, Self::Or(_) | Self::Globally(_));
        if is_dual {
            operands.iter_mut().for_each(|operand| *operand = push(Node::Not(*operand)));
        }
        let whole = match self {
            _ if is_plain => push(Node::Atom(atom(self))),
            Self::Not(_) => push(Node::Not(operands[0])),
            Self::And(_) | Self::Or(_) => {
                operands[1..].iter().fold(operands[0], |left, &right| push(Node::And(left, right)))
            }
            Self::Next(_) => push(Node::Next(operands[0])),
            Self::Until(_) => push(Node::Until(operands[0], operands[1])),
            Self::Finally(_) | Self::Globally(_) => {
                let anything = push(Node::Atom(true.into()));
                push(Node::Until(anything, operands[0]))
            }
            Self::Atom(_) | Self::Exists(_) | Self::All(_) => unreachable!("a formula of LTL"),
        };
        if is_dual { push(Node::Not(whole)) } else { whole }
    }
}
