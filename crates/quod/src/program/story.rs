//! A run, told in the user's source.

use super::place_in;
use super::scopes::Scopes;
use super::threads::{self, Deed};
use quod_base::Map;
use quod_code::{
    Code, End, Instruction, Kind, Machine, Operand, Operation, Origin, Question, Region, Run, Site,
    split_pointer,
};
use quod_story::{Layout, Role, Row, Story};
use quod_term::FloatSort;
use std::collections::VecDeque;

/// What the scope of an object's cells starts with.
const MEMORY: &str = "in ";
/// The steps that are told of a run that goes on without repeating.
const ENDLESS_STEPS: u64 = 1 << 12;

/// A value that the program has asked for.
pub(crate) struct Input {
    /// In the user's source.
    pub site: Site,
    /// The value as people read it.
    pub shown: String,
    pub name: String,
    pub kind: Kind,
    pub bits: u128,
}

pub(crate) struct Told {
    pub story: Story,
    pub inputs: Vec<Input>,
    /// The instruction in the user's source that has gone wrong.
    pub blamed: Site,
}

/// An instruction that is worth telling, with its value and the depth of calls.
struct Event {
    site: Site,
    shown_at: Site,
    bits: u128,
    depth: usize,
    /// Where a store writes.
    address: u128,
    /// The values of a call's parameters.
    arguments: Option<Vec<u128>>,
    thread: u32,
    /// What happens, if it is something that only threads do.
    deed: Option<Deed>,
}

pub(super) fn fuel(run: &Run) -> u64 {
    if run.recurrence.is_some() { ENDLESS_STEPS } else { u64::MAX }
}

pub(super) fn blamed(machine: &Machine<'_>, end: Option<End>) -> Site {
    match end {
        Some(End::Fault(_, site)) if site != machine.site() => site,
        _ => machine.visible_site(),
    }
}

pub(super) struct Teller<'a> {
    pub code: &'a Code,
    /// Where each object comes from.
    origins: Map<u32, Site>,
    /// By thread.
    scopes: Map<u32, Scopes>,
    has_threads: bool,
}

impl Teller<'_> {
    fn object(&self, number: u32) -> String {
        if let Some(own) = self.code.statics.get(number as usize - 1) {
            return self.code.text(own.name).into();
        }
        let Some(&site) = self.origins.get(&number) else { return "a block".into() };
        match (self.code.instruction(site), self.code.remark(site)) {
            (Instruction::Allocate { region: Region::Scope, .. }, name) => {
                name.unwrap_or("a temporary").into()
            }
            _ => format!(
                "block {} from line {}",
                number as usize - self.code.statics.len(),
                self.code.place(site).line
            ),
        }
    }

    pub fn value(&self, kind: Kind, bits: u128) -> String {
        match (kind, split_pointer(bits)) {
            (Kind::Pointer, (0, 0)) => "NULL".into(),
            (Kind::Pointer, (0, address)) => {
                format!("{:#x}", u128::from(address) & self.code.address_kind().mask())
            }
            (Kind::Pointer, (object, 0)) => format!("&({})", self.object(object)),
            (Kind::Pointer, (object, offset)) => {
                format!("&({}) {:+} bytes", self.object(object), offset as i64)
            }
            (Kind::Real(_), _) => quod_code::real_number(bits).to_string(),
            (Kind::Float(FloatSort::SINGLE), _) => {
                format!("{:?} ({bits:#010x})", f32::from_bits(bits as u32))
            }
            (Kind::Float(_), _) => {
                let double =
                    Operation::Convert(Kind::Float(FloatSort::DOUBLE)).apply(kind, [bits; 3]).0;
                format!("{:?} ({bits:#018x})", f64::from_bits(double as u64))
            }
            _ if kind.is_signed() => kind.extend(bits).to_string(),
            _ => bits.to_string(),
        }
    }

    fn event(&self, &Event { site, bits, ref arguments, .. }: &Event) -> String {
        let (code, instruction) = (self.code, self.code.instruction(site));
        let target = instruction.target().and_then(|target| code.register(site.procedure, target));
        let (name, remark) = (
            target.and_then(|target| target.name).map(|name| code.text(name)),
            code.remark(site).unwrap_or_default(),
        );
        let value = || self.value(target.expect("a result").kind, bits);
        match (instruction, name) {
            (&Instruction::Call { callee, .. }, _) if let Some(arguments) = arguments => {
                let shown = self.parameters(callee, arguments);
                let shown: Vec<_> =
                    shown.map(|(name, value)| format!("{name} = {value}")).collect();
                format!("call {}({})", code.procedures[callee as usize].name, shown.join(", "))
            }
            (Instruction::Load { .. }, None) => format!("{remark} is {}", value()),
            (Instruction::Branch { .. }, _) => format!("{remark} is {}", bits != 0),
            (Instruction::Store { kind, .. }, _) => {
                format!("{remark} = {}", self.value(*kind, bits))
            }
            (Instruction::Release { .. }, _) => {
                format!("{} is freed", self.value(Kind::Pointer, bits))
            }
            (Instruction::Havoc { origin: Origin::Input(input), .. }, Some(name)) => {
                format!("{name} = {}, from {}", value(), code.text(*input))
            }
            (Instruction::Havoc { origin: Origin::Input(input), .. }, None) => {
                format!("{} gives {}", code.text(*input), value())
            }
            (Instruction::Havoc { .. }, name) => format!(
                "{} is uninitialised, and happens to be {}",
                name.unwrap_or("a value"),
                value()
            ),
            (_, name) => format!("{} = {}", name.unwrap_or("the result"), value()),
        }
    }

    /// The parameters of `callee` that have names, with their values.
    fn parameters(&self, callee: u32, arguments: &[u128]) -> impl Iterator<Item = (&str, String)> {
        let registers = &self.code.procedures[callee as usize].registers;
        registers.iter().zip(arguments).filter_map(|(register, &bits)| {
            Some((self.code.text(register.name?), self.value(register.kind, bits)))
        })
    }

    /// The object and the name of what the store at `site` writes. `a[i]` becomes `a[3]`.
    fn stored(&self, site: Site, kind: Kind, address: u128) -> (String, String) {
        let ((object, offset), text) = (split_pointer(address), self.code.remark(site));
        let (text, name) = (text.unwrap_or_default(), self.object(object));

        let rest = text.strip_prefix(&name).unwrap_or("*");
        let is_element = rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1);
        let field = text.rsplit_once("->").map_or(text.rsplit_once('.'), Some).map(|own| own.1);
        let is_plain =
            |text: &str| text.chars().all(|own| own.is_alphanumeric() || "_.".contains(own));
        let cell = match field.filter(|field| is_plain(field)) {
            _ if is_plain(rest) => text.into(),
            _ if is_element => format!("{name}[{}]", offset / self.code.size_of(kind)),
            Some(field) => format!("{field} at byte {offset}"),
            None => format!("byte {offset}"),
        };
        (name, cell)
    }

    /// Notes in the last row of `story` the variables that `event` sets.
    fn note(&mut self, event: &Event, story: &mut Story) {
        let (code, &Event { site, shown_at, bits, depth, .. }) = (self.code, event);
        let mut scopes = self.scopes.remove(&event.thread).unwrap_or_default();
        let prefix = if self.has_threads {
            format!("{}: ", threads::name(event.thread))
        } else {
            String::new()
        };
        scopes.keep(depth + 1, story);
        let mut set_outside = |scope: &str, name: &str, value: String| {
            let variable = story.variable(scope, name, quod_story::Kind::Data);
            story.set(variable, value);
        };
        match (code.instruction(site), &event.arguments) {
            (&Instruction::Call { callee, .. }, Some(arguments)) => {
                for (name, value) in self.parameters(callee, arguments) {
                    scopes.set(
                        &format!("{prefix}{}", code.procedures[callee as usize].name),
                        depth + 1,
                        name,
                        value,
                        story,
                    );
                }
            }
            (&Instruction::Store { kind, .. }, _) => {
                let (object, cell) = self.stored(site, kind, event.address);
                set_outside(&format!("{MEMORY}{object}"), &cell, self.value(kind, bits));
            }
            (instruction, _) => {
                let target = instruction.target().filter(|_| site == shown_at);
                let register = target.and_then(|target| code.register(site.procedure, target));
                if let Some((name, kind)) = register.and_then(|own| Some((own.name?, own.kind))) {
                    let (name, value) = (code.text(name), self.value(kind, bits));
                    let procedure =
                        &format!("{prefix}{}", code.procedures[site.procedure as usize].name);
                    match target {
                        Some(Operand::Global(_)) => {
                            set_outside(prefix.trim_end_matches(": "), name, value)
                        }
                        _ => scopes.set(procedure, depth, name, value, story),
                    }
                }
            }
        }
        self.scopes.insert(event.thread, scopes);
    }

    fn row(&mut self, event: &Event, story: &mut Story) {
        let place = place_in(story, self.code, self.code.place(event.shown_at));
        let actor = self.has_threads.then(|| story.actor(&threads::name(event.thread)));
        let row = story.add(
            Role::Step,
            Some(place),
            event.deed.map_or_else(|| self.event(event), |deed| deed.words(self)),
        );
        (row.depth, row.actor, row.exchange) =
            (event.depth, actor, event.deed.and_then(Deed::exchange));
        if event.deed.is_none() {
            self.note(event, story);
        }
    }

    /// What more can be said of the operands of a failed instruction.
    fn details(&self, machine: &Machine<'_>) -> String {
        match *self.code.instruction(machine.site()) {
            Instruction::Compute { operation, kind: kind @ Kind::Int { .. }, operands, .. }
                if operation.arity() == 2 =>
            {
                format!(
                    " (the operands are {} and {})",
                    self.value(kind, machine.get(operands[0])),
                    self.value(kind, machine.get(operands[1]))
                )
            }
            Instruction::Load { address, .. }
            | Instruction::Store { address, .. }
            | Instruction::Release { address, .. } => {
                let (pointer, object) = (
                    self.value(Kind::Pointer, machine.get(address)),
                    split_pointer(machine.get(address)).0,
                );
                match machine.object(object) {
                    Some((size, ..)) => format!(" ({pointer}; the object has {size} bytes)"),
                    None if object == 0 => format!(" ({pointer})"),
                    None => format!(" ({pointer}; the object's life is over)"),
                }
            }
            _ => String::new(),
        }
    }
}

/// Replays a run that has been checked.
pub(crate) fn tell(question: &Question, run: &Run) -> Told {
    let (code, mut machine, mut oracle) = (&*question.code, Machine::new(question), run.oracle());
    let (mut teller, mut inputs, mut left_out) = (
        Teller {
            code,
            origins: Map::default(),
            scopes: Map::default(),
            has_threads: question.flow.has_threads,
        },
        Vec::new(),
        0,
    );
    // The start and the end of the run, and the latest writes among the events between them.
    let (mut first, mut last) = (Vec::new(), VecDeque::new());
    let mut lasting: Map<(Site, usize), (usize, Event)> = Map::default();
    let mut watcher = threads::Watcher::default();
    let end = (0..fuel(run)).find_map(|_| {
        if let Err(end) = machine.schedule(&mut oracle) {
            return Some(end);
        }
        let (before, thread, was_at) = (machine.site(), machine.thread(), machine.visible_site());
        let waited_on = code.instruction(before).touches(code).next().map(|own| machine.get(own.0));
        if let Err(end) = machine.step(&mut oracle) {
            return Some(end);
        }
        let deed = teller
            .has_threads
            .then(|| watcher.deed(&machine, code, before, was_at, waited_on))
            .flatten();
        let is_return = matches!(code.instruction(before), Instruction::Return(_));
        let site = if is_return {
            Site { position: machine.site().position - 1, ..machine.site() }
        } else {
            before
        };
        let (instruction, mut arguments) = (code.instruction(site), None);
        let is_input = matches!(instruction, Instruction::Havoc { origin: Origin::Input(_), .. });
        let shown_at = match deed {
            Some((_, at)) => at,
            None if is_input && machine.visible_site() != machine.site() => machine.visible_site(),
            None => site,
        };
        let is_named = instruction
            .target()
            .and_then(|target| code.register(site.procedure, target)?.name)
            .is_some();
        let bits = match *instruction {
            _ if deed.is_some() => 0,
            // What a thread reads of the statics tells how the others have come between.
            Instruction::Load { target, .. } if teller.has_threads && !is_named => {
                let object = split_pointer(waited_on?).0 as usize;
                code.remark(site)
                    .filter(|_| object <= code.statics.len())
                    .map(|_| machine.get(target))?
            }
            Instruction::Havoc { target, origin: Origin::Input(name) } => {
                inputs.push(Input {
                    site: shown_at,
                    shown: teller.value(code.kind(site.procedure, target), machine.get(target)),
                    name: code.text(name).into(),
                    kind: code.kind(site.procedure, target),
                    bits: machine.get(target),
                });
                machine.get(target)
            }
            Instruction::Allocate { target, .. } => {
                let object = split_pointer(machine.get(target)).0;
                teller.origins.insert(object, machine.object(object)?.2);
                is_named.then(|| machine.get(target))?
            }
            Instruction::Call { callee, .. } if !is_return => {
                let callee = Some(&code.procedures[callee as usize]).filter(|own| !own.hidden)?;
                let parameters = (0..callee.parameters as u32).map(Operand::Local);
                arguments = Some(parameters.map(|own| machine.get(own)).collect());
                0
            }
            Instruction::Havoc { .. } if !question.flow.needed(site) => return None,
            Instruction::Branch { condition: value, .. } | Instruction::Store { value, .. } => {
                code.remark(site).map(|_| machine.get(value))?
            }
            Instruction::Release { address, region: Region::Heap } => machine.get(address),
            _ => machine.get(instruction.target().filter(|_| is_named)?),
        };
        if code.is_hidden(site) && !is_input && deed.is_none() || code.place(shown_at).line == 0 {
            return None;
        }
        let visible = machine.callers().take(64).filter(|&call| !code.is_hidden(call)).count();
        let depth = visible.saturating_sub(usize::from(arguments.is_some() || shown_at != site));
        let address = match *instruction {
            Instruction::Store { address, .. } => machine.get(address),
            _ => 0,
        };
        let event = Event {
            site,
            shown_at,
            bits,
            depth,
            address,
            arguments,
            thread,
            deed: deed.map(|own| own.0),
        };
        if first.len() < Story::KEPT {
            first.push(event);
        } else {
            last.push_back(event);
        }
        if let Some(event) = (last.len() > Story::KEPT).then(|| last.pop_front()).flatten() {
            left_out += 1;
            lasting.insert((event.site, event.depth), (left_out, event));
        }
        None
    });
    let (blamed, mut story) = (blamed(&machine, end), Story::new(Layout::Calls));
    let place = place_in(&mut story, code, code.place(blamed));
    story.home = Some(place.file);
    first.iter().for_each(|event| teller.row(event, &mut story));
    if left_out > 0 {
        story.rows.push(Row::gap(left_out, left_out));
        // Only the last event of each statement is known, which is too little to know the memory.
        let cells = story.variables.keys().enumerate().filter(|(_, key)| key.0.starts_with(MEMORY));
        Vec::from_iter(cells.map(|cell| cell.0)).into_iter().for_each(|cell| story.set(cell, None));
        let mut lasting = Vec::from_iter(lasting.into_values().filter(|own| own.1.address == 0));
        lasting.sort_unstable_by_key(|own| own.0);
        lasting.iter().for_each(|(_, event)| teller.note(event, &mut story));
    }
    last.iter().for_each(|event| teller.row(event, &mut story));
    let message = match end {
        Some(End::Fault(fault, site)) if site == machine.site() => {
            code.cause(fault, site) + &teller.details(&machine)
        }
        Some(End::Fault(fault, site)) => code.cause(fault, site),
        Some(_) => "the run comes back here in the same state, and so goes on for ever".into(),
        None => "the run never ends".into(),
    };
    if !threads::tell_end(&teller, &watcher, &mut machine, &mut oracle, end, &mut story) {
        let actor = teller.has_threads.then(|| story.actor(&threads::name(machine.thread())));
        story.add(Role::Fault, Some(place), message).actor = actor;
    }
    Told { story, inputs, blamed }
}
