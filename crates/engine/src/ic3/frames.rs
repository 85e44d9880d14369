//! The frames: lemmas by the level up to which they are known, and a solver for each level.

use super::transition::Transition;
use quod_sat::{ConeSolver, Lit};
use std::rc::Rc;

/// A set of states, as literals in increasing order.
pub type Cube = Rc<[Lit]>;

/// A cube that no run reaches within its frame's number of steps.
pub struct Lemma {
    pub cube: Cube,
    signature: u64,
    /// A state of the frame with a successor in the cube, as a set of literals. Until a new lemma
    /// excludes that state, there is no point in trying to push this one.
    pub obstacle: Option<Box<[u64]>>,
}

struct Frame {
    lemmas: Vec<Lemma>,
    solver: Option<ConeSolver>,
    /// Lemmas that the solver gets when it is next used.
    pending: Vec<Cube>,
    /// How many lemmas the solver has been given, subsumed ones included.
    given: usize,
    /// Lemmas that have joined this frame since its obstacles were last revised.
    recent: Vec<Cube>,
}

/// Frame 0 is the initial states. Each later frame is its own lemmas and those of all above it.
pub struct Frames {
    frames: Vec<Frame>,
    marks: Vec<bool>,
}

fn signature(cube: &[Lit]) -> u64 {
    cube.iter().fold(0, |signature, literal| signature | 1 << (literal.code() % 64))
}

fn is_subset(small: &[Lit], large: &[Lit]) -> bool {
    let mut rest = large.iter();
    small.iter().all(|literal| rest.find(|&other| other >= literal) == Some(literal))
}

impl Frames {
    pub fn new(transition: &Transition) -> Self {
        let mut frames =
            Self { frames: Vec::new(), marks: vec![false; 2 * transition.origin.len()] };
        frames.extend();
        frames
    }

    /// The highest level.
    pub fn top(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn extend(&mut self) {
        self.frames.push(Frame {
            lemmas: Vec::new(),
            solver: None,
            pending: Vec::new(),
            given: 0,
            recent: Vec::new(),
        });
    }

    /// To be called when the initial states have changed.
    pub fn forget_initial(&mut self) {
        self.frames[0].solver = None;
    }

    /// To be called with the constraints that the transition has gained.
    pub fn constrain(&mut self, constraints: &[Lit]) {
        for frame in self.frames.iter_mut().filter(|_| !constraints.is_empty()) {
            frame.lemmas.iter_mut().for_each(|lemma| lemma.obstacle = None);
            if let Some(solver) = &mut frame.solver {
                constraints.iter().for_each(|&constraint| solver.add_clause([constraint]));
            }
        }
    }

    /// The lemmas that are known up to `level` and no further.
    pub fn lemmas(&mut self, level: usize) -> &mut Vec<Lemma> {
        &mut self.frames[level].lemmas
    }

    /// All lemmas of the frame at `level`.
    pub fn from(&self, level: usize) -> impl Iterator<Item = &Cube> {
        self.frames[level..].iter().flat_map(|frame| &frame.lemmas).map(|lemma| &lemma.cube)
    }

    /// The solver of a frame that has been asked before, with its last answer.
    pub fn last_answer(&self, level: usize) -> &ConeSolver {
        self.frames[level].solver.as_ref().expect("it has been asked")
    }

    /// The solver of a frame, with all its lemmas.
    pub fn solver(&mut self, level: usize, transition: &Transition) -> &mut ConeSolver {
        let mut is_empty = self.frames[level].solver.is_none();
        let Frame { given, pending, .. } = &self.frames[level];
        if !is_empty && !pending.is_empty() {
            let live: usize = self.frames[level..].iter().map(|frame| frame.lemmas.len()).sum();
            is_empty = given + pending.len() > live + live / 2 + 100;
        }
        if is_empty {
            self.frames[level].pending = self.from(level).filter(|_| level > 0).cloned().collect();
        }
        let frame = &mut self.frames[level];
        frame.solver.iter_mut().filter(|_| is_empty).for_each(ConeSolver::forget_added);
        let solver = frame.solver.get_or_insert_with(|| {
            let mut solver = ConeSolver::new(transition.definitions.clone());
            transition
                .initial()
                .filter(|_| level == 0)
                .for_each(|literal| solver.add_clause([literal]));
            transition.constraints.iter().for_each(|&constraint| solver.add_clause([constraint]));
            solver
        });
        frame.given = frame.pending.len() + if is_empty { 0 } else { frame.given };
        frame
            .pending
            .drain(..)
            .for_each(|cube| solver.add_clause(cube.iter().map(|&literal| !literal)));
        solver
    }

    /// The highest of `levels` with a lemma that excludes all of `cube`, and that lemma.
    pub fn subsuming(
        &mut self,
        cube: &[Lit],
        levels: std::ops::RangeInclusive<usize>,
    ) -> Option<(usize, Cube)> {
        let outside = !signature(cube);
        cube.iter().for_each(|literal| self.marks[literal.code()] = true);
        let subsumes = |lemma: &&Lemma| {
            lemma.signature & outside == 0
                && lemma.cube.iter().all(|literal| self.marks[literal.code()])
        };
        let found = levels.rev().find_map(|level| {
            Some((level, self.frames[level].lemmas.iter().find(subsumes)?.cube.clone()))
        });
        cube.iter().for_each(|literal| self.marks[literal.code()] = false);
        found
    }

    /// Adds a lemma to the frames up to `level`, and drops those that it subsumes.
    pub fn add(&mut self, cube: Cube, level: usize) {
        let signature = signature(&cube);
        for frame in self.frames[1..=level].iter_mut().rev() {
            let mut is_known = false;
            frame.lemmas.retain(|lemma| {
                let subsumed = signature & !lemma.signature == 0 && is_subset(&cube, &lemma.cube);
                is_known |= subsumed && lemma.cube.len() == cube.len();
                !subsumed
            });
            if is_known {
                break;
            }
            frame.receive(&cube);
        }
        self.frames[level].lemmas.push(Lemma { cube, signature, obstacle: None });
    }

    /// Forgets the obstacles at `level` that recent lemmas may exclude.
    pub fn revise_obstacles(&mut self, level: usize) {
        let Frame { lemmas, recent, .. } = &mut self.frames[level];
        let has = |state: &[u64], literal: Lit| {
            state
                .get(literal.code() / 64)
                .is_some_and(|word| word >> (literal.code() % 64) & 1 == 1)
        };
        for lemma in lemmas.iter_mut().filter(|_| !recent.is_empty()) {
            lemma.obstacle.take_if(|state| {
                recent.iter().any(|cube| !cube.iter().any(|&literal| has(state, !literal)))
            });
        }
        recent.clear();
    }

    /// Keeps the state in the last model of the solver at `level` as the obstacle of a lemma there.
    pub fn note_obstacle(&mut self, level: usize, position: usize, transition: &Transition) {
        let mut state: Vec<u64> = Vec::new();
        for literal in
            self.last_answer(level).model().filter(|&literal| transition.is_state(literal))
        {
            state.resize(state.len().max(literal.code() / 64 + 1), 0);
            state[literal.code() / 64] |= 1 << (literal.code() % 64);
        }
        self.frames[level].lemmas[position].obstacle = Some(state.into());
    }
}

impl Frame {
    fn receive(&mut self, cube: &Cube) {
        self.pending.extend(self.solver.is_some().then(|| cube.clone()));
        self.recent.push(cube.clone());
    }
}
