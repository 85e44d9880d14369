//! Properties over the places and transitions of a document.

use quod_model::net::Arcs;

/// The names of the properties that any net has.
pub const GLOBAL_PROPERTIES: [&str; 6] =
    ["deadlock-free", "one-safe", "states", "quasi-live", "live", "stable-marking"];

/// A formula of CTL*. A place or a transition stands for all its colours.
#[derive(Clone, Debug)]
pub(crate) enum Logic {
    /// Places with factors add up to at most this.
    AtMost(Arcs, i128),
    /// One of these transitions is enabled.
    Fireable(Vec<usize>),
    Deadlock,
    Not(Box<Logic>),
    And(Vec<Logic>),
    Or(Vec<Logic>),
    /// On some path, or on all.
    Quantified {
        exists: bool,
        path: Box<Logic>,
    },
    Next(Box<Logic>),
    Finally(Box<Logic>),
    Globally(Box<Logic>),
    Until(Box<[Logic; 2]>),
}

/// What a property asks.
#[derive(Clone, Debug)]
pub(crate) enum Asked {
    /// A formula of CTL.
    Branching(Logic),
    /// A formula of LTL.
    Linear(Logic),
    Bound(Arcs),
    /// One of [`GLOBAL_PROPERTIES`].
    Global(&'static str),
}

/// A named property.
#[derive(Clone, Debug)]
pub struct Property {
    /// What results call it.
    pub name: String,
    pub(crate) asked: Asked,
}

impl Property {
    /// The one of [`GLOBAL_PROPERTIES`] with this name.
    pub fn global(name: &str) -> Option<Self> {
        let known = GLOBAL_PROPERTIES.iter().find(|&&known| known == name)?;
        Some(Self { name: name.into(), asked: Asked::Global(known) })
    }

    /// Whether it asks only if some numbers of tokens can be reached, whatever their colours.
    pub fn is_about_totals(&self) -> bool {
        match &self.asked {
            Asked::Global(name) => *name == "one-safe",
            Asked::Branching(formula) => formula.as_reachability().is_some_and(|(_, goal)| {
                !goal.has(&|part| matches!(part, Logic::Fireable(_) | Logic::Deadlock))
            }),
            Asked::Linear(_) | Asked::Bound(_) => false,
        }
    }
}

impl Logic {
    pub fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn quantified(exists: bool, path: Self) -> Self {
        Self::Quantified { exists, path: Box::new(path) }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::AtMost(..) | Self::Fireable(_) | Self::Deadlock => &[],
            Self::Not(one) | Self::Next(one) | Self::Finally(one) | Self::Globally(one) => {
                std::slice::from_ref(one)
            }
            Self::Quantified { path, .. } => std::slice::from_ref(path),
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Until(sides) => &sides[..],
        }
    }

    fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.has(test))
    }

    fn is_temporal(&self) -> bool {
        matches!(self, Self::Next(_) | Self::Finally(_) | Self::Globally(_) | Self::Until(_))
    }

    /// Whether it speaks of one marking only.
    pub fn is_plain(&self) -> bool {
        !self.has(&|part| part.is_temporal() || matches!(part, Self::Quantified { .. }))
    }

    fn is_branching(&self) -> bool {
        match self {
            Self::Quantified { path, .. } if path.is_temporal() => {
                path.operands().iter().all(Self::is_branching)
            }
            _ => !self.is_temporal() && self.operands().iter().all(Self::is_branching),
        }
    }

    /// For `EF a` true and `a`, and for `AG a` false and `a`, if `a` is plain.
    pub fn as_reachability(&self) -> Option<(bool, &Self)> {
        let Self::Quantified { exists, path } = self else { return None };
        match (exists, &**path) {
            (true, Self::Finally(goal)) | (false, Self::Globally(goal)) if goal.is_plain() => {
                Some((*exists, goal))
            }
            _ => None,
        }
    }

    /// Tells CTL from LTL. `A X a` is both, and at a dead marking they differ, so `prefer_linear`
    /// decides. A formula without a quantifier is about all runs.
    pub fn classify(self, prefer_linear: bool) -> Result<Asked, &'static str> {
        let path = match &self {
            Self::Quantified { exists: false, path } => path,
            other => other,
        };
        let is_linear = !path.has(&|part| matches!(part, Self::Quantified { .. }));
        let differs = prefer_linear && is_linear && path.has(&|part| matches!(part, Self::Next(_)));
        match path {
            _ if self.is_branching() && !differs => Ok(Asked::Branching(self)),
            Self::Globally(goal) if goal.is_plain() => {
                Ok(Asked::Branching(Self::quantified(false, path.clone())))
            }
            _ if is_linear => Ok(Asked::Linear(path.clone())),
            _ => Err("this formula is neither CTL nor LTL"),
        }
    }
}
