//! One thing that happens in a run.

use serde::Serialize;

/// A position in one of a story's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// Which file.
    pub file: usize,
    /// Counted from 1.
    pub line: usize,
    /// In bytes, counted from 1; 0 stands for the whole line.
    pub column: usize,
}

/// What a row is to its run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase", tag = "role")]
pub enum Role {
    /// It starts a step.
    #[default]
    Step,
    /// It goes on with the step before, as the receiver of a message does.
    Detail,
    /// It says what has gone wrong, or who waits for ever.
    Fault,
    /// It is a remark on the run.
    Heading,
    /// It says that the rest of the run repeats for ever.
    Loop,
    /// It stands for rows that are left out.
    Gap {
        /// How many of them start a step.
        steps: usize,
        /// How many they are.
        lines: usize,
    },
}

/// How a row's actor deals with others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase", tag = "kind")]
#[allow(missing_docs)]
pub enum Exchange {
    /// A message leaves. No other message of the run has its `id`.
    Send { id: usize, label: String },
    /// The message with this `id` arrives.
    Receive { id: usize },
    /// A message goes to the environment.
    Output { label: String },
    /// A message comes from the environment.
    Input { label: String },
    /// The actor and `others` step together, as at a shared event or a barrier.
    Meet { others: Vec<usize>, label: String },
}

/// One line of a run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    /// What it is to the run.
    #[serde(flatten)]
    pub role: Role,
    /// Where it happens. A large step passes several places.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// The statement, where that is less than the whole line.
    #[serde(skip)]
    pub excerpt: Option<String>,
    /// Who does it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<usize>,
    /// How far it is indented, as by the calls that it is inside.
    #[serde(skip_serializing_if = "is_zero")]
    pub depth: usize,
    /// What happens, in words.
    pub remark: String,
    /// Variables with their new values. One without a value has left its scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<(usize, Option<String>)>,
    /// The message that it sends or receives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<Exchange>,
    /// The edges of the diagram that it follows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<usize>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Row {
    /// A row that stands for `lines` rows, of which `steps` start a step.
    pub fn gap(steps: usize, lines: usize) -> Self {
        Self { role: Role::Gap { steps, lines }, ..Self::default() }
    }

    /// How many steps it counts as.
    pub fn steps(&self) -> usize {
        match self.role {
            Role::Step => 1,
            Role::Gap { steps, .. } => steps,
            _ => 0,
        }
    }
}
