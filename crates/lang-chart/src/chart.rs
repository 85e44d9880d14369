//! A statechart, whichever notation it came in.

use crate::expression::Condition;
use quod_base::Span;
use quod_model::Classified;
use std::rc::Rc;

/// A position in [`Chart::states`], which is in document order. The root is 0.
pub(crate) type StateId = usize;

/// A value that needs no arithmetic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Undefined,
    Null,
    NotANumber,
    Truth(bool),
    Number(i64),
    Text(Rc<str>),
    /// `_event`, or data with fields. Only the fields of `_event.data` can be read.
    Object,
    /// A string made from a number that is not constant. It can only be logged.
    Unspelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Not,
    Negate,
    ToNumber,
    TypeOf,
    Absolute,
    /// These two give one of their operands.
    And,
    Or,
    Equal,
    Identical,
    Less,
    LessEqual,
    Add,
    Subtract,
    Multiply,
    Remainder,
    /// `Math.floor(a / b)`.
    FloorDivide,
    /// Only inside `Math.floor`.
    Divide,
    Minimum,
    Maximum,
    Conditional,
}

/// A part of an event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Name,
    Type,
    SendId,
    Origin,
    OriginType,
    Data,
    /// A field of the data.
    Member(Rc<str>),
}

/// The values that the environment may choose from.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    pub constants: Vec<Constant>,
    pub integers: Option<Integers>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integers {
    All,
    From(i64),
}

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Constant(Constant),
    Variable(usize),
    In(StateId),
    /// `_event`, or a part of it.
    Event(Option<Field>),
    /// Whether the chart waits for an external event. Only properties have it.
    Stable,
    /// Throws an error, as a name that is not declared does.
    Failure,
    /// Any value of the domain, as the first value of a variable.
    Any(Domain),
    Apply(Operator, Vec<Expression>, Span),
}

impl Expression {
    pub fn text(text: &str) -> Self {
        Self::Constant(Constant::Text(text.into()))
    }

    /// Shows `visit` itself and all its parts.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        if let Self::Apply(_, operands, _) = self {
            operands.iter().for_each(|operand| operand.walk(visit));
        }
    }
}

/// The data of an event.
#[derive(Clone, Debug, Default)]
pub(crate) struct Payload {
    pub content: Option<Expression>,
    pub members: Vec<(Rc<str>, Expression)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Send {
    pub event: Expression,
    pub target: Option<Expression>,
    pub processor: Option<Expression>,
    pub delay: Option<Expression>,
    pub id: Option<Rc<str>>,
    pub payload: Payload,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Raise(Rc<str>, Payload, Span),
    Send(Box<Send>),
    Cancel(Expression),
    /// Without a variable, the location is not valid.
    Assign(Option<usize>, Expression, Span),
    Log(Expression),
    /// The first branch whose condition holds.
    If(Vec<(Expression, Block)>),
}

/// Actions, of which the first that fails is the last.
pub(crate) type Block = Vec<Action>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Atomic or compound.
    #[default]
    Plain,
    Parallel,
    Final,
    History {
        is_deep: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub name: String,
    pub span: Span,
    pub kind: Kind,
    pub parent: StateId,
    /// Without history states.
    pub children: Vec<StateId>,
    pub histories: Vec<StateId>,
    /// The default targets of a compound or history state, and the actions on the way there.
    pub initial: (Vec<StateId>, Block),
    pub on_entry: Vec<Block>,
    pub on_exit: Vec<Block>,
    pub transitions: Vec<usize>,
    pub done_data: Payload,
}

#[derive(Clone, Debug)]
pub(crate) enum Trigger {
    Exactly(Rc<str>),
    /// This name, or a longer one that has it before a dot. The empty one matches all.
    Prefix(Rc<str>),
}

impl Trigger {
    pub fn matches(&self, event: &str) -> bool {
        match self {
            Self::Exactly(name) => event == &name[..],
            Self::Prefix(start) => {
                let rest = event.strip_prefix(&start[..]);
                start.is_empty()
                    || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Transition {
    pub source: StateId,
    pub triggers: Vec<Trigger>,
    pub condition: Option<Expression>,
    pub targets: Vec<StateId>,
    pub is_internal: bool,
    pub block: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub initial: Expression,
    /// It gets its value when this state is first entered.
    pub owner: StateId,
    /// Whether the environment may change it between macrosteps, within its initial domain.
    pub is_input: bool,
    pub span: Span,
}

/// An event that the environment may send.
#[derive(Clone, Debug)]
pub(crate) struct Stimulus {
    pub name: Rc<str>,
    pub data: Vec<(Field, Domain)>,
}

/// A statechart with its environment.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// What results call it.
    pub name: String,
    /// The properties that its file states.
    pub properties: Vec<(String, Classified<Condition>)>,
    /// What the user should know of its file.
    pub warnings: Vec<String>,
    pub(crate) states: Vec<State>,
    pub(crate) transitions: Vec<Transition>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) stimuli: Vec<Stimulus>,
    /// As in SysML: there is no order among the transitions of a state or among timers, and an
    /// event is seen only by the transitions that it triggers.
    pub(crate) is_unordered: bool,
}

impl Chart {
    /// Takes away the environment's events.
    pub fn close(&mut self) {
        self.stimuli.clear();
        self.variables.iter_mut().for_each(|variable| variable.is_input = false);
    }

    /// Adds a state after all others. The first is the root.
    pub(crate) fn add_state(
        &mut self,
        parent: StateId,
        name: String,
        kind: Kind,
        span: Span,
    ) -> StateId {
        let state = self.states.len();
        self.states.push(State { name, span, kind, parent, ..State::default() });
        match kind {
            _ if state == 0 => {}
            Kind::History { .. } => self.states[parent].histories.push(state),
            _ => self.states[parent].children.push(state),
        }
        state
    }

    pub(crate) fn add_transition(&mut self, transition: Transition) {
        self.states[transition.source].transitions.push(self.transitions.len());
        self.transitions.push(transition);
    }

    /// The states above `state`, nearest first.
    pub(crate) fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> + '_ {
        std::iter::successors(Some(state), |&one| (one != 0).then(|| self.states[one].parent))
            .skip(1)
    }

    pub(crate) fn is_below(&self, state: StateId, ancestor: StateId) -> bool {
        self.ancestors(state).any(|above| above == ancestor)
    }

    pub(crate) fn is_history(&self, state: StateId) -> bool {
        matches!(self.states[state].kind, Kind::History { .. })
    }

    pub(crate) fn is_atomic(&self, state: StateId) -> bool {
        self.states[state].children.is_empty() && !self.is_history(state)
    }

    pub(crate) fn is_compound(&self, state: StateId) -> bool {
        self.states[state].kind == Kind::Plain && !self.states[state].children.is_empty()
    }

    /// Whether two states can be active together, neither inside the other.
    pub(crate) fn are_orthogonal(&self, one: StateId, other: StateId) -> bool {
        let common = self.ancestors(one).find(|&above| self.is_below(other, above));
        let is_nested = one == other || self.is_below(one, other) || self.is_below(other, one);
        !is_nested && common.is_some_and(|common| self.states[common].kind == Kind::Parallel)
    }

    /// The states whose activity a history state records.
    pub(crate) fn recorded(&self, history: StateId) -> Vec<StateId> {
        let State { kind, parent, .. } = self.states[history];
        let is_leaf = |&state: &StateId| self.is_atomic(state) && self.is_below(state, parent);
        match kind {
            Kind::History { is_deep: true } => (0..self.states.len()).filter(is_leaf).collect(),
            _ => self.states[parent].children.clone(),
        }
    }

    /// All actions, also those inside others.
    pub(crate) fn actions(&self) -> Vec<&Action> {
        let own = self.states.iter().flat_map(|state| {
            state.on_entry.iter().chain(&state.on_exit).chain([&state.initial.1])
        });
        let mut all: Vec<&Action> =
            own.chain(self.transitions.iter().map(|one| &one.block)).flatten().collect();
        let mut visited = 0;
        while let Some(&action) = all.get(visited) {
            if let Action::If(branches) = action {
                all.extend(branches.iter().flat_map(|(_, block)| block));
            }
            visited += 1;
        }
        all
    }

    /// All expressions that are no part of another.
    pub(crate) fn expressions(&self) -> Vec<&Expression> {
        let mut all: Vec<&Expression> =
            self.variables.iter().map(|variable| &variable.initial).collect();
        all.extend(self.transitions.iter().filter_map(|transition| transition.condition.as_ref()));
        let mut payloads: Vec<&Payload> =
            self.states.iter().map(|state| &state.done_data).collect();
        for action in self.actions() {
            match action {
                Action::Raise(_, payload, _) => payloads.push(payload),
                Action::Send(send) => {
                    all.extend(
                        [&send.target, &send.processor, &send.delay]
                            .into_iter()
                            .flatten()
                            .chain([&send.event]),
                    );
                    payloads.push(&send.payload);
                }
                Action::Cancel(value) | Action::Assign(_, value, _) | Action::Log(value) => {
                    all.push(value)
                }
                Action::If(branches) => all.extend(branches.iter().map(|(condition, _)| condition)),
            }
        }
        for Payload { content, members } in payloads {
            all.extend(content.iter().chain(members.iter().map(|(_, value)| value)));
        }
        all
    }
}
