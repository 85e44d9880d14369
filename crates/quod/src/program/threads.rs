//! What threads do to each other in a run, in words.

use super::place_in;
use super::story::Teller;
use quod_base::Map;
use quod_code::{Code, End, Fault, Instruction, Kind, Machine, Obstacle, Oracle, Site, pointer};
use quod_story::{Exchange, Role, Story};

/// How many waiting threads are named.
const MOST_NAMED: usize = 20;

pub(super) fn name(thread: u32) -> String {
    if thread == 0 { "main".into() } else { format!("thread {thread}") }
}

#[derive(Clone, Copy)]
pub(super) enum Deed {
    Starts(u32),
    /// A thread, and the function that it runs.
    Begins(u32, u32),
    Ends(u32),
    Joins(u32),
    /// The function of the library with this number has synchronised.
    Synchronises(u32),
}

impl Deed {
    pub fn words(self, teller: &Teller<'_>) -> String {
        match self {
            Self::Starts(thread) => format!("starts {}", name(thread)),
            Self::Begins(_, function) => {
                format!("begins in {}", teller.code.procedures[function as usize].name)
            }
            Self::Ends(_) => "ends".into(),
            Self::Joins(thread) => format!("has joined {}", name(thread)),
            Self::Synchronises(function) => teller.code.procedures[function as usize].name.clone(),
        }
    }

    pub fn exchange(self) -> Option<Exchange> {
        let id = |thread: u32| 2 * thread as usize;
        Some(match self {
            Self::Starts(thread) => Exchange::Send { id: id(thread), label: "start".into() },
            Self::Begins(thread, _) => Exchange::Receive { id: id(thread) },
            Self::Ends(thread) => Exchange::Send { id: id(thread) + 1, label: "end".into() },
            Self::Joins(thread) => Exchange::Receive { id: id(thread) + 1 },
            Self::Synchronises(_) => return None,
        })
    }
}

/// Follows a run.
#[derive(Default)]
pub(super) struct Watcher {
    /// Where each thread has last been in the user's source.
    places: Map<u32, Site>,
    /// The thread that has last passed a wait on each word.
    holders: Map<u128, u32>,
}

impl Watcher {
    /// What the instruction at `site` has done with `address`, and where to show that.
    pub fn deed(
        &mut self,
        machine: &Machine<'_>,
        code: &Code,
        site: Site,
        shown: Site,
        address: Option<u128>,
    ) -> Option<(Deed, Site)> {
        let (thread, is_shown) = (machine.thread(), |site: Site| !code.is_hidden(site));
        if is_shown(shown) && code.place(shown).line > 0 {
            self.places.insert(thread, shown);
        }
        let deed = match *code.instruction(site) {
            Instruction::Spawn { target, .. } => Deed::Starts(machine.get(target) as u32),
            Instruction::Finish => Deed::Ends(thread),
            Instruction::Join(joined) => Deed::Joins(machine.get(joined) as u32),
            Instruction::Atomic(_) if site != shown => {
                self.holders.extend(address.map(|address| (address, thread)));
                let Instruction::Call { callee, .. } = *code.instruction(shown) else {
                    return None;
                };
                Some(Deed::Synchronises(callee))
                    .filter(|_| !code.procedures[callee as usize].name.ends_with("_create"))?
            }
            Instruction::Call { callee, .. }
                if thread > 0 && !self.places.contains_key(&thread) =>
            {
                let own = &code.procedures[callee as usize];
                let position =
                    own.places.iter().position(|place| place.line > 0).filter(|_| !own.hidden)?;
                self.places.insert(thread, Site { procedure: callee, position: position as u32 });
                Deed::Begins(thread, callee)
            }
            _ => return None,
        };
        Some((deed, *self.places.get(&thread)?))
    }
}

/// Adds the end of a run to `story`, if that is a race or a deadlock.
pub(super) fn tell_end(
    teller: &Teller<'_>,
    watcher: &Watcher,
    machine: &mut Machine<'_>,
    oracle: &mut impl Oracle,
    end: Option<End>,
    story: &mut Story,
) -> bool {
    let (code, mut rows) = (teller.code, Vec::new());
    match (end, machine.race()) {
        (Some(End::Fault(Fault::Race, _)), Some(race)) => {
            let both = [
                (race.thread, race.site, race.access.writes),
                (machine.thread(), machine.visible_site(), race.later_writes),
            ];
            story.heading("nothing orders these two accesses:");
            rows.extend(both.map(|(thread, site, writes)| {
                let place =
                    teller.value(Kind::Pointer, pointer(race.access.object, race.access.start));
                let text = code
                    .remark(site)
                    .map_or(format!("the memory at {place}"), |text| format!("`{text}`"));
                (thread, site, format!("{} {text}", if writes { "writes" } else { "reads" }))
            }));
        }
        (Some(End::Fault(Fault::Deadlock, _)), _) => {
            story.heading("now no thread can move:");
            rows.extend(machine.waiting(oracle).into_iter().take(MOST_NAMED).map(
                |(thread, site, obstacle)| {
                    let called = match *code.instruction(site) {
                        Instruction::Call { callee, .. } => {
                            code.procedures[callee as usize].name.as_str()
                        }
                        _ => "",
                    };
                    let text = match obstacle {
                        Obstacle::Thread(other) => format!("waits for {} to end", name(other)),
                        Obstacle::Word(address) => match watcher
                            .holders
                            .get(&address)
                            .filter(|_| called.contains("lock") || called.contains("cond"))
                        {
                            Some(&holder) => format!(
                                "waits in {called} for {}, which {} has locked",
                                teller.value(Kind::Pointer, address),
                                name(holder)
                            ),
                            None => format!("waits in {called}"),
                        },
                    };
                    (thread, site, text)
                },
            ));
        }
        _ => return false,
    }
    for (thread, site, text) in rows {
        let (place, actor) = (place_in(story, code, code.place(site)), story.actor(&name(thread)));
        story.add(Role::Fault, Some(place), format!("{} {text}", name(thread))).actor = Some(actor);
    }
    true
}
