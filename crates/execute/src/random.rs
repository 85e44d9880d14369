//! Runs with random inputs. A program without inputs has one run, so that run also proves.

use quod_base::{Budget, Map, Stopped};
use quod_code::{
    Code, End, Ending, Fault, Faults, Garbage, Instruction, Kind, Machine, Operand, Operation,
    Oracle, Origin, Question, Run, Site, Treatment, Turn,
};
use quod_model::{Context, Engine, Outcome};

/// The steps of the shortest runs. Runs that are 4 times as long are 4 times as rare.
const FUEL: u64 = 1 << 12;

/// The steps between the states that a run with threads can go back to, and how many of those it keeps.
const STRETCH: u64 = 128;
const MOST_UNDONE: usize = 8;

/// Tries random inputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct RandomRuns;

/// How one instruction chooses during one run. Loops often go on, or end, only for inputs of one sort.
#[derive(Clone, Copy)]
enum Habit {
    Always(u128),
    /// From 0 up to below this.
    Below(u32),
    /// Zero, or not, once in this many times.
    Rarely(bool, u32),
    Anything,
}

struct Chooser<'a> {
    question: &'a Question,
    random: fastrand::Rng,
    /// The integers that the program mentions.
    mentioned: Vec<i128>,
    habits: Map<Site, Habit>,
    /// The share of habits, out of 16, that make small numbers in this run.
    modesty: u32,
    run: Run,
    /// Whether any choice of this run has mattered.
    has_chosen: bool,
    /// Whether every habit is to choose the same always.
    is_steady: bool,
    /// How threads take turns in this run: the longest turn, and the seed of their priorities if they
    /// have any.
    turns: (u64, Option<u64>),
    /// Whether a run with threads has ever been cut short by an assumption.
    persists: bool,
}

impl<'a> Chooser<'a> {
    fn new(question: &'a Question, seed: u64) -> Self {
        let (random, mentioned, habits) =
            (fastrand::Rng::with_seed(seed), mentioned(&question.code), Map::default());
        Self {
            question,
            random,
            mentioned,
            habits,
            modesty: 16,
            run: Run::default(),
            has_chosen: false,
            is_steady: false,
            turns: (8, None),
            persists: false,
        }
    }

    fn restart(&mut self) {
        self.habits.clear();
        self.turns = (1 << self.random.u32(1..10), self.random.bool().then(|| self.random.u64(..)));
        (self.run, self.has_chosen, self.modesty) =
            (Run::default(), false, [16, 12, 8, 0][self.random.usize(..4)]);
    }

    /// Runs on, and goes back a little whenever an assumption fails. With many threads, few runs would
    /// pass them all at the first try.
    fn persist(&mut self, machine: &mut Machine<'_>, mut fuel: u64) -> Option<End> {
        let (mut earlier, mut tries) = (Vec::new(), 0);
        while fuel > 0 {
            earlier.drain(..earlier.len().saturating_sub(MOST_UNDONE));
            earlier.extend(
                self.persists
                    .then(|| (machine.clone(), self.run.choices.len(), self.run.schedule.len())),
            );
            let mut stretch = if self.persists { fuel.min(STRETCH) } else { fuel };
            fuel -= stretch;
            match machine.run(self, &mut stretch) {
                Some(End::Stopped(Ending::Abort | Ending::Discard))
                    if self.persists && tries < 64 =>
                {
                    earlier.truncate(earlier.len().saturating_sub(tries / 8).max(1));
                    let (before, choices, turns) = earlier.pop().expect("an earlier state");
                    self.run.choices.truncate(choices);
                    self.run.schedule.truncate(turns);
                    self.habits.clear();
                    (*machine, tries) = (before, tries + 1);
                }
                end @ Some(_) => {
                    self.persists |=
                        matches!(end, Some(End::Stopped(Ending::Abort | Ending::Discard)));
                    return end;
                }
                None => {}
            }
        }
        None
    }

    /// The value of `kind` that random bits stand for.
    fn fitted(&self, bits: u128, kind: Kind) -> u128 {
        let short = Kind::signed(self.question.code.address_kind().bits());
        (if kind == Kind::Pointer { short.extend(bits) as u128 } else { bits }) & kind.mask()
    }

    fn anything(&mut self, kind: Kind) -> u128 {
        let random = &mut self.random;
        let number = match random.u32(..16) {
            0..4 => random.i128(-2..6),
            4..6 => random.i128(-10..130),
            6..10 => self.mentioned[random.usize(..self.mentioned.len())]
                .wrapping_add([0, 0, 1, -1][random.usize(..4)]),
            10..12 => random.i128(..) >> random.u32(128 - kind.bits()..128),
            12 => (1i128 << random.u32(..kind.bits())).wrapping_sub(random.i128(0..2)),
            13 => (1i128 << (kind.bits() - 1)).wrapping_add(random.i128(-2..2)),
            _ => return random.u128(..),
        };
        self.numeric(number, kind)
    }

    /// For a float, the number is at times scaled down, so that fractions occur.
    fn numeric(&mut self, number: i128, kind: Kind) -> u128 {
        let Kind::Float(_) = kind else { return number as u128 };
        let float = |number: i128| {
            Operation::Convert(kind).apply(Kind::signed(32), [number as u32 as u128, 0, 0]).0
        };
        let divisor = [1, 1, 10, self.random.i128(1..1000)][self.random.usize(..4)];
        Operation::Divide.apply(kind, [float(number), float(divisor), 0]).0
    }
}

impl Oracle for Chooser<'_> {
    fn choose(&mut self, site: Site, kind: Kind, _: Origin) -> u128 {
        let habit = self.habits.get(&site).copied().unwrap_or_else(|| {
            match (self.random.u32(..16) < self.modesty, self.random.u32(..8)) {
                (true, choice) if choice < 2 || self.is_steady => {
                    Habit::Always(self.random.u128(..4))
                }
                (true, 2) => Habit::Rarely(self.random.bool(), 1 << self.random.u32(2..8)),
                (true, _) => Habit::Below([2, 2, 3, 4, 7, 12][self.random.usize(..6)]),
                (false, choice) if choice < 3 || self.is_steady => {
                    Habit::Always(self.anything(kind))
                }
                (false, _) => Habit::Anything,
            }
        });
        self.habits.insert(site, habit);
        let bits = match habit {
            Habit::Always(bits) => bits,
            Habit::Anything => self.anything(kind),
            Habit::Below(limit) => {
                let number = self.random.i128(0..limit.into());
                self.numeric(number, kind)
            }
            Habit::Rarely(zero, period) => u128::from((self.random.u32(..period) == 0) != zero),
        };
        let bits = self.fitted(bits, kind);
        self.has_chosen = true;
        self.run.choices.push(bits);
        bits
    }

    /// Many faults need one thread to be held up for long, and priorities that seldom change do that.
    fn turn(&mut self, ready: &[u32]) -> Option<Turn> {
        let (longest, priorities) = &mut self.turns;
        let thread = match priorities {
            Some(seed) => {
                *seed += u64::from(self.random.u32(..8) == 0);
                *ready.iter().max_by_key(|&&thread| {
                    fastrand::Rng::with_seed(*seed ^ u64::from(thread) << 32).u32(..)
                })?
            }
            None => ready[self.random.usize(..ready.len())],
        };
        self.has_chosen = true;
        Some(*self.run.schedule.push_mut(Turn { thread, ticks: self.random.u64(1..=*longest) }))
    }

    fn garbage(&mut self, object: u32, offset: u64) -> u8 {
        let random = &mut self.random;
        let garbage = self.run.garbage.entry(object).or_insert_with(|| {
            let pattern = match random.u32(..4) {
                0 => vec![[0, 0xff][random.usize(..2)]],
                1 => random.i32(-8..40).to_le_bytes().into(),
                2 => (0..16).flat_map(|_| random.u32(..4).to_le_bytes()).collect(),
                _ => (0..61).map(|_| random.u8(..)).collect(),
            };
            Garbage { pattern, ..Garbage::default() }
        });
        self.has_chosen = true;
        garbage.pattern[(offset % garbage.pattern.len() as u64) as usize]
    }
}

fn mentioned(code: &Code) -> Vec<i128> {
    let numbers = code.constants.iter().filter(|constant| matches!(constant.0, Kind::Int { .. }));
    numbers.map(|&(kind, bits)| kind.extend(bits)).chain([0]).collect()
}

impl Engine<Question> for RandomRuns {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let (mut chooser, start) = (Chooser::new(question, context.seed), Machine::new(question));
        for number in 1u64.. {
            let (mut machine, mut left) = (
                start.clone(),
                (FUEL + question.code.constants.len() as u64 * 64)
                    << (number.trailing_zeros() / 2 * 2),
            );
            let end = loop {
                let mut fuel = if chooser.has_chosen { left.min(1 << 18) } else { 1 << 12 };
                left -= if chooser.has_chosen { fuel } else { 0 };
                let end = match question.flow.has_threads {
                    true => chooser.persist(&mut machine, fuel),
                    false => machine.run(&mut chooser, &mut fuel),
                };
                context.budget.poll()?;
                if end.is_some() || left == 0 {
                    break end;
                }
            };
            match end {
                Some(end) if end.refutes(question) => return Ok(Outcome::Violated(chooser.run)),
                Some(End::TooDeep | End::Fault(Fault::Overflow, _)) if !chooser.has_chosen => break,
                Some(end) if !chooser.has_chosen => {
                    let ends = !matches!(end, End::Stopped(Ending::Discard | Ending::Abort));
                    let trusted = [
                        Some("the program's only run"),
                        machine.uses_addresses().then_some(crate::ONE_LAYOUT),
                    ];
                    return Ok(Outcome::Holds(crate::exhausted(
                        trusted.into_iter().flatten().map(String::from).collect(),
                        ends,
                    )));
                }
                _ => context.progress(format_args!("{number} runs")),
            }
            chooser.restart();
        }
        Ok(Outcome::Unknown("the program's only run overflows or nests its calls too deep".into()))
    }
}

/// Long runs in which each instruction always chooses the same.
pub struct SteadyRuns<'a> {
    chooser: Chooser<'a>,
    tried: usize,
}

impl<'a> SteadyRuns<'a> {
    /// The search for such runs of a program.
    pub fn new(question: &'a Question, seed: u64) -> Self {
        Self { chooser: Chooser { is_steady: true, ..Chooser::new(question, seed) }, tried: 0 }
    }

    /// The start of a long run, and the question whether the program with its choices can ever end.
    pub fn next(&mut self, budget: &Budget) -> Result<Option<(Run, Question)>, Stopped> {
        let question = self.chooser.question;
        while self.tried < 2000 {
            self.tried += 1;
            self.chooser.restart();
            budget.poll()?;
            if Machine::new(question).run(&mut self.chooser, &mut (1 << 16)).is_some() {
                continue;
            }
            self.tried += if self.chooser.has_chosen { 100 } else { 2000 };
            let mut code = Code::clone(&question.code);
            for (site, instruction) in question.code.instructions() {
                code.procedures[site.procedure as usize].instructions[site.position as usize] =
                    match (instruction, self.chooser.habits.get(&site)) {
                        (&Instruction::Havoc { target, .. }, Some(&Habit::Always(bits))) => {
                            let kind = code.kind(site.procedure, target);
                            code.constants.push((kind, self.chooser.fitted(bits, kind)));
                            let operands = [Operand::Constant(code.constants.len() as u32 - 1); 3];
                            Instruction::Compute {
                                target,
                                operation: Operation::Copy,
                                kind,
                                checked: false,
                                operands,
                            }
                        }
                        (Instruction::Fail(fault), _)
                            if question.treatment(*fault) == Treatment::Ignored =>
                        {
                            continue;
                        }
                        (Instruction::Stop(_), _) => Instruction::Stop(Ending::Forbidden),
                        _ => continue,
                    };
            }
            use Fault::*;
            let ends = Faults::of([
                Overflow,
                DivisionByZero,
                InvalidAccess,
                InvalidFree,
                Undefined,
                Unmodelled,
            ]);
            return Ok(Some((
                std::mem::take(&mut self.chooser.run),
                Question::new(code.into(), ends, false),
            )));
        }
        Ok(None)
    }
}
