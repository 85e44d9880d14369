//! Random occam programs, and a plain interpreter for them that takes every step by itself.

use fastrand::Rng;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub const VARIABLES: usize = 6;
pub const CHANNELS: usize = 3;

/// Values are from 0 to 2. A test holds if a variable differs from a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Process {
    Stop,
    /// The first variable becomes the second plus one.
    Assign(usize, usize),
    Output(usize, usize),
    Sequence(Vec<Rc<Process>>),
    Parallel(Vec<Rc<Process>>),
    If(Test, Rc<Process>, Rc<Process>),
    While(Test, Rc<Process>),
    Alt(Vec<Guard>),
}

pub type Test = (usize, u8);
/// A test, the channel and the variable unless it is `SKIP`, and the process.
pub type Guard = (Option<Test>, Option<(usize, usize)>, Rc<Process>);

/// The variables, the inputs and the outputs that a process may use.
type Share = [Vec<usize>; 3];

fn split(share: &Share, parts: usize, random: &mut Rng) -> Vec<Share> {
    let mut shares = vec![Share::default(); parts];
    for (kind, items) in share.iter().enumerate() {
        for (position, &item) in items.iter().enumerate() {
            // Channel ends go to different parts, and each part has a variable.
            let owner = if kind == 0 && position < parts {
                position
            } else if kind == 0 {
                random.usize(..parts)
            } else {
                (item + kind) % parts
            };
            shares[owner][kind].push(item);
        }
    }
    shares
}

fn process(share: &Share, depth: usize, nests: bool, random: &mut Rng) -> Rc<Process> {
    let variable = |random: &mut Rng| share[0][random.usize(..share[0].len())];
    let test = |random: &mut Rng| (variable(random), random.u8(..3));
    let part = |random: &mut Rng| process(share, depth - 1, nests, random);
    let input =
        |random: &mut Rng| random.choice(&share[1]).map(|&channel| (channel, variable(random)));
    Rc::new(match random.usize(if depth == 0 { 0..24 } else { 16..40 }) {
        0..2 => Process::Stop,
        2..12 => Process::Assign(variable(random), variable(random)),
        12..18 if !share[2].is_empty() => {
            Process::Output(share[2][random.usize(..share[2].len())], variable(random))
        }
        12..24 => Process::Alt(vec![(None, input(random), Process::Sequence(Vec::new()).into())]),
        24..28 if nests && share[0].len() > 1 => Process::Parallel(
            split(share, 2, random)
                .iter()
                .map(|own| process(own, depth - 1, nests, random))
                .collect(),
        ),
        24..31 => Process::Sequence(vec![part(random), part(random)]),
        31..33 => Process::If(test(random), part(random), part(random)),
        33..36 => Process::While(test(random), part(random)),
        _ => Process::Alt(
            (0..2)
                .map(|guard| {
                    (
                        (random.u8(..3) == 0).then(|| test(random)),
                        input(random).filter(|_| guard == 0 || random.bool()),
                        part(random),
                    )
                })
                .collect(),
        ),
    })
}

/// Two or three parallel processes. Only if the program `nests` do they hold a `PAR`, or does
/// anything follow them.
pub fn generate(seed: u64, nests: bool) -> Rc<Process> {
    let random = &mut Rng::with_seed(seed);
    let all = [VARIABLES, CHANNELS, CHANNELS].map(|count| (0..count).collect());
    let shares = split(&all, random.usize(2..4), random);
    let mut parts = shares.iter().map(|own| process(own, 3, nests, random)).collect();
    if nests {
        let after = process(&[all[0].clone(), Vec::new(), Vec::new()], 2, false, random);
        parts = vec![Process::Parallel(parts).into(), after];
        return Process::Sequence(parts).into();
    }
    Process::Parallel(parts).into()
}

impl Process {
    fn write(&self, depth: usize, text: &mut String) {
        let line = |text: &mut String, depth: usize, line: String| {
            *text += &format!("{}{line}\n", "  ".repeat(depth))
        };
        let shown = |(variable, value): &Test| format!("v{variable} <> {value}");
        let (head, parts): (String, Vec<(Option<String>, &Self)>) = match self {
            Self::Stop => ("STOP".into(), Vec::new()),
            Self::Assign(target, source) => {
                (format!("v{target} := (v{source} + 1) \\ 3"), Vec::new())
            }
            Self::Output(channel, source) => (format!("c{channel} ! v{source}"), Vec::new()),
            Self::Sequence(parts) => {
                ("SEQ".into(), parts.iter().map(|part| (None, &**part)).collect())
            }
            Self::Parallel(parts) => {
                ("PAR".into(), parts.iter().map(|part| (None, &**part)).collect())
            }
            Self::If(test, then, otherwise) => {
                ("IF".into(), vec![(Some(shown(test)), then), (Some("TRUE".into()), otherwise)])
            }
            Self::While(test, body) => (format!("WHILE {}", shown(test)), vec![(None, body)]),
            Self::Alt(guards) => {
                let guards = guards.iter().map(|(test, input, body)| {
                    let input = input.map_or("SKIP".into(), |(channel, target)| {
                        format!("c{channel} ? v{target}")
                    });
                    (
                        Some(format!("({}) & {input}", test.as_ref().map_or("TRUE".into(), shown))),
                        &**body,
                    )
                });
                ("ALT".into(), guards.collect())
            }
        };
        line(text, depth, head);
        for (guard, part) in parts {
            guard.iter().for_each(|guard| line(text, depth + 1, guard.clone()));
            part.write(depth + 1 + usize::from(guard.is_some()), text);
        }
    }

    pub fn text(&self) -> String {
        let mut text = "PROC main ()\n".to_owned();
        (0..VARIABLES).for_each(|own| text += &format!("  INITIAL INT v{own} IS 0:\n"));
        (0..CHANNELS).for_each(|own| text += &format!("  CHAN INT c{own}:\n"));
        self.write(1, &mut text);
        text + ":\n"
    }

    fn has_ended(&self) -> bool {
        matches!(self, Self::Sequence(parts) | Self::Parallel(parts) if parts.iter().all(|part| part.has_ended()))
    }

    fn has_stopped(&self) -> bool {
        match self {
            Self::Sequence(parts) => {
                parts.iter().find(|part| !part.has_ended()).is_some_and(|part| part.has_stopped())
            }
            Self::Parallel(parts) => parts.iter().any(|part| part.has_stopped()),
            other => *other == Self::Stop,
        }
    }

    fn steps(self: &Rc<Self>, store: Store) -> Vec<(Label, Rc<Self>)> {
        let (holds, done) =
            (|test: &Test| store[test.0] != test.1, Rc::new(Self::Sequence(Vec::new())));
        match &**self {
            Self::Stop => Vec::new(),
            Self::Assign(target, source) => {
                vec![(Label::Sets(*target, (store[*source] + 1) % 3), done)]
            }
            Self::Output(channel, source) => vec![(Label::Sends(*channel, store[*source]), done)],
            Self::If(test, then, otherwise) => {
                vec![(Label::Nothing, if holds(test) { then } else { otherwise }.clone())]
            }
            Self::While(test, body) if holds(test) => {
                vec![(Label::Nothing, Self::Sequence(vec![body.clone(), self.clone()]).into())]
            }
            Self::While(..) => vec![(Label::Nothing, done)],
            Self::Alt(guards) => (guards.iter().filter(|guard| guard.0.as_ref().is_none_or(holds)))
                .map(|(_, input, body)| {
                    (
                        input.map_or(Label::Nothing, |(channel, target)| {
                            Label::Takes(channel, target)
                        }),
                        body.clone(),
                    )
                })
                .collect(),
            Self::Sequence(parts) => match &parts[..] {
                [first, rest] if first.has_ended() => {
                    if rest.has_ended() {
                        Vec::new()
                    } else {
                        vec![(Label::Nothing, rest.clone())]
                    }
                }
                [first, rest] => first
                    .steps(store)
                    .into_iter()
                    .map(|(label, next)| (label, Self::Sequence(vec![next, rest.clone()]).into()))
                    .collect(),
                _ => Vec::new(),
            },
            Self::Parallel(parts) => {
                let own = parts.iter().enumerate().flat_map(|(position, part)| {
                    part.steps(store).into_iter().map(move |step| (position, step))
                });
                let (own, mut steps) = (Vec::from_iter(own), Vec::new());
                for (position, (label, next)) in &own {
                    let mut parts = parts.clone();
                    parts[*position] = next.clone();
                    steps.push((*label, Self::Parallel(parts.clone()).into()));
                    for (other, (theirs, next)) in own.iter().filter(|other| other.0 != *position) {
                        if let (Label::Sends(channel, value), Label::Takes(wanted, target)) =
                            (*label, *theirs)
                            && channel == wanted
                        {
                            let mut parts = parts.clone();
                            parts[*other] = next.clone();
                            steps.push((Label::Sets(target, value), Self::Parallel(parts).into()));
                        }
                    }
                }
                steps
            }
        }
    }

    /// Whether each of [`PROPERTIES`] holds.
    pub fn verdicts(self: &Rc<Self>) -> [bool; 5] {
        let mut states = vec![(self.clone(), Store::default())];
        let (mut numbers, mut edges) =
            (HashMap::from([(states[0].clone(), 0)]), Vec::<Vec<usize>>::new());
        while let Some((process, store)) = states.get(edges.len()).cloned() {
            let targets = process.steps(store).into_iter().filter_map(|(label, next)| {
                let mut store = store;
                match label {
                    Label::Sets(variable, value) => store[variable] = value,
                    Label::Nothing => {}
                    Label::Sends(..) | Label::Takes(..) => return None,
                }
                Some(*numbers.entry((next, store)).or_insert_with_key(|state| {
                    states.push(state.clone());
                    states.len() - 1
                }))
            });
            edges.push(targets.collect());
        }
        let all_come_to = |is_in: &dyn Fn(usize, &HashSet<usize>) -> bool| {
            let (mut set, mut size) = (HashSet::new(), usize::MAX);
            while std::mem::replace(&mut size, set.len()) != size {
                (0..states.len())
                    .rev()
                    .for_each(|state| set.extend(is_in(state, &set).then_some(state)));
            }
            size == states.len()
        };
        [
            states
                .iter()
                .zip(&edges)
                .all(|(state, edges)| !edges.is_empty() || state.0.has_ended()),
            !states.iter().any(|state| state.0.has_stopped()),
            all_come_to(&|state, set| {
                states[state].0.has_ended() || edges[state].iter().any(|next| set.contains(next))
            }),
            all_come_to(&|state, set| edges[state].iter().all(|next| set.contains(next))),
            states.iter().all(|state| state.1[0] + state.1[1] != 1 + state.1[2]),
        ]
    }
}

pub const PROPERTIES: [&str; 5] = [
    "deadlock-free",
    "error-free",
    "can-terminate",
    "livelock-free",
    "always (v0 + v1) <> (1 + v2)",
];

type Store = [u8; VARIABLES];

#[derive(Clone, Copy)]
enum Label {
    Nothing,
    Sets(usize, u8),
    Sends(usize, u8),
    Takes(usize, usize),
}
