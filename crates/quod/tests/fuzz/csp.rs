//! Random CSP processes. Finite ones are compared with the denotational stable-failures model of
//! Roscoe's books; recursive ones with copies of themselves that no network or compression sees into.

use crate::run::seeds;
use fastrand::Rng;
use quod::{Format, Options, Source, Task, Verdict};
use std::collections::BTreeSet;

const NAMES: [&str; 3] = ["a", "b", "c"];
/// Events are bits of a mask.
const TICK: u8 = 8;

type Trace = Vec<u8>;

#[derive(Clone, Default)]
struct Meaning {
    traces: BTreeSet<Trace>,
    failures: BTreeSet<(Trace, u8)>,
}

fn ends(trace: &Trace) -> bool {
    trace.last() == Some(&TICK)
}

/// The interleavings of two traces that agree on `shared`.
fn merges(left: &[u8], right: &[u8], shared: u8) -> Vec<Trace> {
    let after = |event: u8, left, right| {
        merges(left, right, shared).into_iter().map(move |rest| [&[event][..], &rest].concat())
    };
    let mut all = Vec::from_iter((left.is_empty() && right.is_empty()).then(Vec::new));
    match (left.first(), right.first()) {
        (Some(&own), Some(&other)) if own == other && own & shared != 0 => {
            all.extend(after(own, &left[1..], &right[1..]))
        }
        (own, other) => {
            all.extend(
                own.filter(|&own| own & shared == 0)
                    .into_iter()
                    .flat_map(|&own| after(own, &left[1..], right)),
            );
            all.extend(
                other
                    .filter(|&other| other & shared == 0)
                    .into_iter()
                    .flat_map(|&other| after(other, left, &right[1..])),
            );
        }
    }
    all
}

impl Meaning {
    /// With the failures that termination brings, and all lesser refusals.
    fn new(
        traces: impl IntoIterator<Item = Trace>,
        failures: impl IntoIterator<Item = (Trace, u8)>,
    ) -> Self {
        let traces = BTreeSet::from_iter(traces);
        let ended = traces
            .iter()
            .filter(|trace| ends(trace))
            .flat_map(|trace| [(trace.clone(), 15), (trace[..trace.len() - 1].to_vec(), 7)]);
        let lesser = |(trace, most): (Trace, u8)| {
            (0..16).filter(move |set| set & !most == 0).map(move |set| (trace.clone(), set))
        };
        Self { failures: failures.into_iter().chain(ended).flat_map(lesser).collect(), traces }
    }

    fn prefixed(&self, start: &[u8]) -> Self {
        let failures =
            self.failures.iter().map(|(trace, set)| ([start, trace].concat(), *set)).collect();
        Self { traces: self.traces.iter().map(|trace| [start, trace].concat()).collect(), failures }
    }

    fn or(&self, other: &Self) -> Self {
        Self::new(&self.traces | &other.traces, &self.failures | &other.failures)
    }

    fn keeping(mut self, failure: impl Fn(&(Trace, u8)) -> bool) -> Self {
        self.failures.retain(failure);
        Self::new(self.traces, self.failures)
    }

    fn then(&self, other: &Self) -> Self {
        let running =
            self.failures.iter().filter(|(trace, set)| !ends(trace) && set & TICK != 0).cloned();
        let first = Self::new(self.traces.iter().filter(|trace| !ends(trace)).cloned(), running);
        self.traces
            .iter()
            .filter(|trace| ends(trace))
            .fold(first, |all, trace| all.or(&other.prefixed(&trace[..trace.len() - 1])))
    }

    fn parallel(&self, other: &Self, shared: u8) -> Self {
        let (shared, mut both) = (shared | TICK, Self::default());
        for (left, right) in
            self.traces.iter().flat_map(|left| other.traces.iter().map(move |right| (left, right)))
        {
            let refusals = |side: &Self, trace: &Trace| {
                Vec::from_iter((0..16).filter(|&set| side.failures.contains(&(trace.clone(), set))))
            };
            for trace in merges(left, right, shared) {
                let theirs = refusals(other, right);
                for own in refusals(self, left) {
                    both.failures.extend(
                        theirs
                            .iter()
                            .filter(|&other| (own ^ other) & !shared == 0)
                            .map(|other| (trace.clone(), own | other)),
                    );
                }
                both.traces.insert(trace);
            }
        }
        Self::new(both.traces, both.failures)
    }

    fn hide(&self, hidden: u8) -> Self {
        let seen = |trace: &Trace| {
            Vec::from_iter(trace.iter().copied().filter(|event| event & hidden == 0))
        };
        let stable = self.failures.iter().filter(|(_, set)| set & hidden == hidden);
        Self::new(self.traces.iter().map(seen), stable.map(|(trace, set)| (seen(trace), *set)))
    }

    /// `a` becomes `b`.
    fn rename(&self) -> Self {
        let image = |trace: &Trace| Vec::from_iter(trace.iter().map(|&event| event.max(2)));
        let refusal = |set: u8| set & !3 | 1 | if set & 3 == 3 { 2 } else { 0 };
        Self::new(
            self.traces.iter().map(image),
            self.failures.iter().map(|(trace, set)| (image(trace), refusal(*set))),
        )
    }
}

fn set(mask: u8) -> String {
    format!(
        "{{{}}}",
        Vec::from_iter((0..3).filter(|bit| mask >> bit & 1 == 1).map(|bit| NAMES[bit])).join(", ")
    )
}

/// A process that never diverges and has finitely many traces.
fn finite(random: &mut Rng, depth: usize) -> (String, Meaning) {
    let stop = Meaning::new([vec![]], [(vec![], 15)]);
    if depth == 0 {
        let (text, rest) = if random.u8(..3) == 0 {
            ("SKIP", Meaning::new([vec![], vec![TICK]], []))
        } else {
            ("STOP", stop)
        };
        let Some(event) = Some(random.usize(..4)).filter(|&event| event < 3) else {
            return (text.into(), rest);
        };
        return (
            format!("({} -> {text})", NAMES[event]),
            rest.prefixed(&[1 << event]).or(&Meaning::new([vec![]], [(vec![], 15 - (1 << event))])),
        );
    }
    let (mask, lesser) = (random.u8(..8), random.usize(..depth));
    let ((left, own), (right, other)) = (finite(random, depth - 1), finite(random, lesser));
    let both_refuse = |failure: &(Trace, u8)| {
        !failure.0.is_empty() || own.failures.contains(failure) && other.failures.contains(failure)
    };
    let (text, meaning) = match random.u8(..8) {
        0 => (format!("{left} |~| {right}"), own.or(&other)),
        1 | 2 => (format!("{left} [] {right}"), own.or(&other).keeping(both_refuse)),
        3 => (
            format!("{left} [> {right}"),
            own.clone().keeping(|(trace, _)| !trace.is_empty()).or(&other),
        ),
        4 => (format!("{left} ; {right}"), own.then(&other)),
        5 => (format!("{left} [| {} |] {right}", set(mask)), own.parallel(&other, mask)),
        6 => (format!("{left} \\ {}", set(mask)), own.hide(mask)),
        _ => (format!("{left} [[ a <- b ]]"), own.rename()),
    };
    (format!("({text})"), meaning)
}

/// For each assertion of `script`, whether it holds.
fn verdicts(script: &str) -> Vec<bool> {
    let source = Source::new("a.csp", format!("channel a, b, c\n{script}"));
    let answers =
        Task::load(source, Format::Csp, &[]).unwrap().check(&Options::default(), &mut ()).unwrap();
    assert!(
        answers.iter().all(|answer| answer.verdict != Verdict::Unknown),
        "{script}\n{answers:?}"
    );
    answers.iter().map(|answer| answer.verdict == Verdict::Holds).collect()
}

#[test]
fn finite_processes_have_their_denotational_meaning() {
    let mut holding = [0; 4];
    for seed in seeds(1500) {
        let random = &mut Rng::with_seed(seed);
        let ((specification, allowed), (implementation, own)) =
            (finite(random, 3), finite(random, 1 + seed as usize % 3));
        let has_traces = own.traces.is_subset(&allowed.traces);
        let may_do = |trace: &Trace, set: u8| own.traces.contains(&[&trace[..], &[set]].concat());
        let expected = [
            has_traces,
            has_traces && own.failures.is_subset(&allowed.failures),
            !own.failures.iter().any(|(trace, set)| *set == 15 && !ends(trace)),
            !own.failures.iter().any(|(trace, set)| may_do(trace, *set)),
        ];
        let script = format!(
            "S = {specification}\nP = {implementation}\nassert S [T= P\nassert S [FD= P\nassert P :[deadlock free]\nassert P :[deterministic]"
        );
        assert_eq!(verdicts(&script), expected, "seed {seed}:\n{script}");
        holding.iter_mut().zip(expected).for_each(|(count, holds)| *count += u64::from(holds));
    }
    assert!(holding.iter().all(|&count| count > seeds(1500).end / 20), "{holding:?}");
}

fn sequential(random: &mut Rng, depth: usize) -> String {
    let mut part = || sequential(&mut random.fork(), depth.saturating_sub(1));
    let (left, right) = if depth == 0 { Default::default() } else { (part(), part()) };
    match (depth, random.usize(..9)) {
        (0, 0) => "SKIP".into(),
        (0, 1) => "STOP".into(),
        (0, event) => format!("{} -> Q{}", NAMES[event % 3], random.u8(..3)),
        (_, operator) => format!("({left} {} {right})", ["[]", "[]", "|~|", "[>"][operator % 4]),
    }
}

fn network(random: &mut Rng, depth: usize) -> String {
    let [own, other] = [0; 2].map(|_| set(random.u8(..8)));
    let mut part = || network(&mut random.fork(), depth.saturating_sub(1));
    let (left, right) = if depth == 0 { Default::default() } else { (part(), part()) };
    match random.u8(..6) {
        _ if depth == 0 => format!("Q{}", random.u8(..3)),
        0 => format!("({left} [| {own} |] {right})"),
        1 => format!("({left} [ {own} || {other} ] {right})"),
        2 => format!("({left} [ a <-> b ] {right})"),
        3 => format!("({left} [[ a <- b, a <- c ]])"),
        _ => format!("({left} \\ {own})"),
    }
}

/// `P /\ STOP` is `P` as one leaf, and `prioritise` with no levels changes nothing either.
#[test]
fn networks_and_compressions_keep_the_meaning_in_every_model() {
    for seed in seeds(300) {
        let random = &mut Rng::with_seed(seed);
        let mut script: String = (0..3)
            .map(|number| {
                format!("Q{number} = {}\n", sequential(random, 1 + usize::from(number == 0)))
            })
            .collect();
        script += &format!(
            "S = {}\nP = {}\n",
            network(random, 1),
            network(random, 1 + seed as usize % 2)
        );
        let relations = ["[T=", "[F=", "[FD=", "[V=", "[VD=", "[R=", "[RD="];
        let copies = ["P /\\ STOP", "sbisim(P)", "prioritise(P, <>)"];
        for process in ["P"].into_iter().chain(copies) {
            script.extend(relations.map(|relation| format!("assert S {relation} {process}\n")));
            script.extend(
                ["deadlock free [F]", "divergence free", "deterministic [F]"]
                    .map(|kind| format!("assert {process} :[{kind}]\n")),
            );
            script += &format!("assert P [VD= {process}\nassert {process} [VD= P\n");
        }
        let found = verdicts(&script);
        let (plain, others) = found.split_at(12);
        assert!(
            plain[10] && others.chunks(12).all(|own| own == plain),
            "seed {seed}: {found:?}\n{script}"
        );
        // Each model tells more than the one before it.
        assert!(
            plain[0] >= plain[1]
                && plain[1] >= plain[3]
                && plain[3] >= plain[5]
                && plain[2] >= plain[4]
                && plain[4] >= plain[6],
            "seed {seed}"
        );
    }
}
