//! A run as a schedule of source lines, with what has gone wrong at its end.

use crate::code::{FAILURE, Program, Slot};
use crate::run::{OBJECT, Pending, View, decimal};
use crate::{Setting, Space, Watch};
use quod_base::{Budget, Map, Source, Stopped};
use quod_model::Route;
use quod_story::{Exchange, Kind, Role, Row, Story};

struct Teller<'a> {
    program: &'a Program,
    story: Story,
    /// The row of the last write to each variable, until another thread has read that.
    writes: Map<usize, usize>,
}

/// A read or a write of a field or an element.
struct Access {
    /// The field with its class, or the element with its array.
    what: String,
    /// The object, unless the field is static, and the name in it.
    variable: (String, String),
    /// Whether `variable` stands for one place only.
    is_certain: bool,
    value: String,
    writes: bool,
}

/// Replays `route`, and tells it.
pub fn tell(setting: &Setting, route: &Route, budget: &Budget) -> Result<Story, Stopped> {
    let mut space = Space::new(setting, budget);
    let path = route
        .replay(&mut space)?
        .ok_or_else(|| Stopped::Failed("a run cannot be replayed".into()))?;
    let mut teller =
        Teller { program: &setting.program, story: Story::default(), writes: Map::default() };
    for (name, text) in &setting.program.sources {
        teller.story.file(&Source::new(name, text.as_str()));
    }
    teller.story.home = (setting.program.given_sources > 0).then_some(0);
    for (words, step) in path.states.iter().zip(&path.moves[1..]) {
        let (state, thread) = (space.decode(words), step.actors[0] as usize);
        let (view, pending) = (space.view(&state), space.view(&state).pending_of(thread));
        let choice = if pending.outcomes() > 1 {
            format!(" (outcome {} of {})", step.choice + 1, pending.outcomes())
        } else {
            String::new()
        };
        if pending != Pending::Local {
            teller.row(view, Role::Step, thread, doing(view, thread, pending) + &choice);
            access(view, thread, pending).into_iter().for_each(|access| teller.note(access));
        }
    }
    let state = space.decode(path.states.last().expect("a run has a state"));
    let view = space.view(&state);
    match setting.watch {
        Watch::Failures => teller.failure(view, state.globals.slots()[FAILURE]),
        Watch::Races => {
            teller.story.heading("now nothing orders these two accesses:");
            space
                .race(&state)
                .into_iter()
                .flatten()
                .for_each(|thread| teller.last_row(view, thread));
        }
        Watch::Nothing => {
            teller.story.heading("now no thread can move:");
            let mut threads = Vec::from_iter(view.threads().map(|(thread, _)| thread));
            // A thread that only joins another is not the cause.
            threads.sort_by_key(|&thread| {
                view.place(state.threads[thread].slots()).1.is_some_and(|own| own.name == "join")
            });
            threads.into_iter().for_each(|thread| teller.last_row(view, thread));
        }
    }
    Ok(teller.story)
}

impl Teller<'_> {
    fn add(&mut self, role: Role, place: Option<u32>, remark: String) -> &mut Row {
        let place = place.map(|place| self.program.line(place));
        let place = place.map(|(file, line)| self.story.place(&Source::new(file, ""), line));
        self.story.add(role, place, remark)
    }

    /// Notes what the last row reads or writes. A value that passes between threads is a message.
    fn note(&mut self, Access { variable: (scope, name), is_certain, value, writes, .. }: Access) {
        let (variable, last) =
            (self.story.variable(&scope, &name, Kind::Data), self.story.rows.len() - 1);
        let rows = &mut self.story.rows;
        match self.writes.get(&variable) {
            _ if writes && is_certain => _ = self.writes.insert(variable, last),
            Some(&id) if rows[id].actor != rows[last].actor => {
                rows[id].exchange = Some(Exchange::Send { id, label: format!("{name} = {value}") });
                rows[last].exchange = Some(Exchange::Receive { id });
                self.writes.remove(&variable);
            }
            _ => {}
        }
        self.story.set(variable, value);
    }

    fn blame(&mut self, place: Option<u32>) {
        self.story.line = self.story.line.or(place.map(|place| self.program.line(place).1));
    }

    fn row(&mut self, view: View<'_>, role: Role, thread: usize, what: String) {
        let stack = view.state.threads[thread].slots();
        let name = name(view, stack[OBJECT]);
        let actor = self.story.actor(&name);
        self.add(role, view.place(stack).0, format!("{name} {what}")).actor = Some(actor);
    }

    fn last_row(&mut self, view: View<'_>, thread: usize) {
        self.row(view, Role::Fault, thread, doing(view, thread, view.pending_of(thread)));
        self.blame(view.place(view.state.threads[thread].slots()).0);
    }

    fn failure(&mut self, view: View<'_>, exception: Slot) {
        let field = |name: &str| view.object(exception)[self.program.slot("java/Throwable", name)];
        let place = Some(field("place") as u32).filter(|&place| place != u32::MAX);
        let message = Some(field("message"))
            .filter(|&own| own != 0)
            .map(|own| format!(": {}", view.text(own).replace(char::is_control, " ")));
        let what = match view.class(exception).simple_name() {
            class if class == "AssertionError" => "the assertion fails".into(),
            class => format!("nothing catches this {class}"),
        };
        self.add(Role::Fault, place, what + &message.unwrap_or_default());
        self.blame(place);
    }
}

fn name(view: View<'_>, thread: Slot) -> String {
    match ["name", "number"]
        .map(|field| view.object(thread)[view.program.slot("java/Thread", field)])
    {
        [0, number] => format!("Thread-{number}"),
        [name, _] => view.text(name).replace(char::is_control, " "),
    }
}

/// An object, by the static field that holds it if there is one.
fn object(view: View<'_>, reference: Slot) -> String {
    let (class, globals) = (view.class(reference), view.state.globals.slots());
    let holder = view.program.fields.iter().find(|field| {
        field.is_static
            && globals[field.slot] == reference
            && !view.program.classes[field.class as usize].is_model()
    });
    match holder {
        Some(field) => field.name.clone(),
        None if class.name == "java/Class" => format!(
            "{}.class",
            view.program.classes[view.object(reference)[1] as usize].simple_name()
        ),
        None => format!(
            "{} {}",
            if class.simple_name().starts_with(['a', 'A', 'E', 'I', 'O']) { "an" } else { "a" },
            class.simple_name()
        ),
    }
}

fn value(view: View<'_>, of: &str, slots: &[Slot]) -> String {
    let wide = || slots[0] << 32 | slots[1];
    match of {
        "Z" => (slots[0] != 0).to_string(),
        "J" => (wide() as i64).to_string(),
        "F" => decimal(&format!("{:e}", f32::from_bits(slots[0] as u32))),
        "D" => decimal(&format!("{:e}", f64::from_bits(wide()))),
        "B" | "C" | "S" | "I" => (slots[0] as i32).to_string(),
        _ if slots[0] == 0 => "null".into(),
        _ => format!("({})", view.class(slots[0]).simple_name()),
    }
}

fn access(view: View<'_>, thread: usize, pending: Pending) -> Option<Access> {
    let Pending::Access { object: holder, slot, field, writes, .. } = pending else { return None };
    let (program, stack) = (view.program, view.state.threads[thread].slots());
    let (what, name, of, slot) = match field.map(|own| &program.fields[own as usize]) {
        Some(field) => {
            let class = program.classes[field.class as usize].simple_name();
            let what = format!("{class}.{}", field.name);
            let name = if holder == 0 { &what } else { &field.name }.clone();
            (what, name, &field.descriptor, slot)
        }
        None => {
            let (of, _) = view.class(holder).element.as_ref().expect("an array");
            let what = format!("element {slot} of {}", object(view, holder));
            (what, format!("[{slot}]"), of, 1 + slot * view.element_width(holder))
        }
    };
    let stored = if holder == 0 { view.state.globals.slots() } else { view.object(holder) };
    let slots = if writes {
        &stack[stack.len() - usize::from(crate::classfile::width(of))..]
    } else {
        &stored[slot..]
    };
    // Objects have no lasting numbers, so only a static field tells them apart.
    let scope = if holder == 0 { String::new() } else { object(view, holder) };
    let is_certain = !scope.contains(' ');
    let scope = if is_certain { scope } else { format!("{scope}, as last used") };
    Some(Access {
        what,
        variable: (scope, name),
        is_certain,
        value: value(view, of, slots),
        writes,
    })
}

fn doing(view: View<'_>, thread: usize, pending: Pending) -> String {
    let (program, stack) = (view.program, view.state.threads[thread].slots());
    let called = view
        .place(stack)
        .1
        .map(|own| format!("{}.{}", program.classes[own.class as usize].simple_name(), own.name));
    let other = |thread: usize| name(view, view.state.threads[thread].slots()[OBJECT]);
    match (pending, called) {
        (_, called)
            if let Some(Access { what, value, writes, .. }) = access(view, thread, pending) =>
        {
            let inside = called.map(|called| format!(", in {called}")).unwrap_or_default();
            format!("{} {what} = {value}{inside}", if writes { "writes" } else { "reads" })
        }
        (Pending::Lock(lock), None) => format!("locks {}", object(view, lock)),
        (Pending::Lock(lock), Some(called)) if called == "Object.wait" => {
            format!("wakes and locks {}", object(view, lock))
        }
        (Pending::HeldUp { object: 0, by }, _) => {
            format!("waits for {} to initialise a class", other(by))
        }
        (Pending::HeldUp { object: lock, by }, _) => {
            format!("waits to lock {}, which {} holds", object(view, lock), other(by))
        }
        (Pending::Unnotified(lock), _) => {
            format!("waits for a notification on {}", object(view, lock))
        }
        (Pending::Gated(gate), called) => match view.object(gate)[view.setting.owner] {
            0 => format!("waits in {}", called.unwrap_or_default()),
            owner => format!("waits in {} for {}", called.unwrap_or_default(), name(view, owner)),
        },
        (_, Some(called)) if called == "Thread.live" || called == "Model.start" => "goes on".into(),
        (_, Some(called)) => format!("calls {called}"),
        (_, None) => "initialises a class".into(),
    }
}
