//! The program that calls two functions with one input.

use super::assumption::Assumption;
use super::{DIFFERENCE, DRIVER};
use quod_code::{Code, Ending, Instruction, Kind, Operand, Operation, Origin, Region};
use quod_lower::{Builder, Callable, Linked, Port, Role};

/// Each element gets instructions of its own.
const MOST_ELEMENTS: u64 = 10_000;

/// A port of each function, which stand for the same values.
pub(super) struct Slot {
    pub ports: [Port; 2],
    /// Where each stands among the ports of its function.
    positions: [usize; 2],
    pub count: u64,
}

impl Slot {
    pub fn is_input(&self) -> bool {
        self.ports.iter().all(|port| port.role != Role::Result)
    }

    fn element(&self, index: u64) -> String {
        let name = &self
            .ports
            .iter()
            .find(|port| port.role != Role::Result)
            .unwrap_or(&self.ports[0])
            .name;
        let name = if self.ports.iter().all(|port| port.role == Role::Result) && !name.contains('.')
        {
            "result"
        } else {
            name
        };
        if self.count == 1 { name.into() } else { format!("{name}[{index}]") }
    }
}

fn describe(kind: Kind) -> String {
    match kind {
        Kind::BOOL => "a truth value".into(),
        Kind::Float(_) => format!("a float of {} bits", kind.bits()),
        _ => format!("an integer of {} bits", kind.bits()),
    }
}

/// Pairs the results, and the parameters, in their order. If their numbers differ, what a function
/// only sets counts among its results.
pub(super) fn pair(sides: &[Callable; 2], names: &[String; 2]) -> Result<Vec<Slot>, String> {
    let order = |results: &[Role]| {
        sides.each_ref().map(|side| -> (Vec<usize>, Vec<usize>) {
            (0..side.ports.len())
                .partition(|&position| results.contains(&side.ports[position].role))
        })
    };
    let orders = [order(&[Role::Result]), order(&[Role::Result, Role::Out])];
    let sizes = |own: &(Vec<usize>, Vec<usize>)| (own.1.len(), own.0.len());
    let Some([first, second]) = orders.iter().find(|own| sizes(&own[0]) == sizes(&own[1])) else {
        let [own, other] = orders[0]
            .each_ref()
            .map(sizes)
            .map(|own| format!("{} parameters and {} results", own.0, own.1));
        return Err(format!("it has {own}, but {} has {other}", names[1]));
    };
    let slot = |(&own, &other): (&usize, &usize)| {
        let ports = [sides[0].ports[own].clone(), sides[1].ports[other].clone()];
        let differ = |own, other| {
            format!("`{}` {own}, but `{}` of {} {other}", ports[0].name, ports[1].name, names[1])
        };
        let [one, two] = ports.each_ref().map(|port| describe(port.kind));
        let count = match (ports[0].count, ports[1].count) {
            _ if one != two => return Err(differ(format!("is {one}"), format!("is {two}"))),
            (Some(one), Some(two)) if one != two => {
                return Err(differ(format!("has {one} elements"), format!("has {two}")));
            }
            (None, None) => {
                return Err(differ("needs a fixed size".into(), "has none either".into()));
            }
            (Some(count), _) | (_, Some(count)) => count,
        };
        if count > MOST_ELEMENTS {
            return Err(format!("`{}` has more than {MOST_ELEMENTS} elements", ports[0].name));
        }
        Ok(Slot { ports, positions: [own, other], count })
    };
    let slots: Vec<Slot> = first
        .0
        .iter()
        .chain(&first.1)
        .zip(second.0.iter().chain(&second.1))
        .map(slot)
        .collect::<Result<_, _>>()?;
    if slots.iter().flat_map(|slot| &slot.ports).all(|port| port.role == Role::In) {
        return Err("neither function gives a result".into());
    }
    Ok(slots)
}

/// How an element of `port` lies in memory.
fn stored(port: &Port) -> Kind {
    if port.kind == Kind::BOOL { Kind::unsigned(8 * port.size as u32) } else { port.kind }
}

/// Calls a function on new objects, each with so many elements and with the values that it is given.
fn call(out: &mut Builder, function: Linked, ports: &[(&Port, u64, &[Operand])]) -> Vec<Operand> {
    let mut arguments = Vec::new();
    for &(port, count, values) in ports {
        let (size, name) =
            (out.constant(Kind::SIZE, (count * port.size).into()), out.text(&port.name));
        let object = out.allocate(size, Region::Scope, false, Some(name));
        for (&value, index) in values.iter().zip(0..) {
            let (kept, address) = (out.temporaries(), out.offset(object, index * port.size));
            let value = out.convert(value, stored(port));
            out.store(address, value, None);
            out.free(kept);
        }
        arguments.extend([object, out.constant(Kind::OFFSET, count.into())]);
    }
    out.call(function.setup, &[], None);
    out.call(function.procedure, &arguments, None);
    arguments.into_iter().step_by(2).collect()
}

fn element(out: &mut Builder, port: &Port, object: Operand, index: u64) -> Operand {
    let address = out.offset(object, index * port.size);
    let value = out.load(stored(port), address, None);
    out.convert(value, port.kind)
}

/// Whether two values have other bits. All NaNs count as one.
fn differ(out: &mut Builder, values: [Operand; 2]) -> Operand {
    let kind = out.kind(values[0]);
    let bits = values
        .map(|value| out.compute(Operation::Reinterpret(Kind::unsigned(kind.bits())), &[value]));
    let differ = out.compute(Operation::NotEqual, &bits);
    let Kind::Float(_) = kind else { return differ };
    let are_numbers = values.map(|value| out.compute(Operation::Equal, &[value, value]));
    let has_number = out.compute(Operation::Or, &are_numbers);
    out.compute(Operation::And, &[differ, has_number])
}

/// The program. Without `sides`, it goes wrong on each input that the assumptions allow.
pub(super) fn build(
    slots: &[Slot],
    assumptions: &[Assumption],
    sides: Option<([Callable; 2], &[String; 2])>,
) -> Code {
    let mut out = Builder::new(8);
    let start = out.declare(DRIVER, false);
    let sides = sides.map(|(sides, names)| (sides.map(|side| out.link(side)), names));
    let conditions: Vec<Linked> =
        assumptions.iter().map(|own| out.link(own.callable.clone())).collect();
    out.place = sides.map_or_else(|| conditions[0].place, |own| own.0[0].place);
    let mut input = |slot: &Slot| -> Vec<Operand> {
        let one = |index| {
            let origin = Origin::Input(out.text(&slot.element(index)));
            out.havoc(slot.ports[0].kind, origin)
        };
        (0..if slot.is_input() { slot.count } else { 0 }).map(one).collect()
    };
    let inputs: Vec<Vec<Operand>> = slots.iter().map(&mut input).collect();
    for (own, condition) in assumptions.iter().zip(conditions) {
        let (result, parameters) = own.callable.ports.split_first().expect("a result");
        let given = parameters
            .iter()
            .zip(&own.slots)
            .map(|(port, &slot)| (port, slots[slot].count, &inputs[slot][..]));
        let objects = call(
            &mut out,
            condition,
            &Vec::from_iter([(result, 1, &[][..])].into_iter().chain(given)),
        );
        let holds = element(&mut out, result, objects[0], 0);
        out.assume(holds);
    }
    let Some((sides, names)) = sides else {
        out.abort(DIFFERENCE, "an input is allowed");
        out.finish(start, 0);
        return out.into_code();
    };
    let objects = [0, 1].map(|side| {
        let mut ports: Vec<_> = slots.iter().zip(&inputs).collect();
        ports.sort_by_key(|own| own.0.positions[side]);
        let ports: Vec<_> = ports
            .iter()
            .map(|(slot, values)| (&slot.ports[side], slot.count, &values[..]))
            .collect();
        out.place = sides[side].place;
        call(&mut out, sides[side], &ports)
    });
    for slot in slots.iter().filter(|slot| slot.ports.iter().any(|port| port.role != Role::In)) {
        for index in 0..slot.count {
            let (kept, [wrong, right], name) =
                (out.temporaries(), [out.label(), out.label()], slot.element(index));
            let values = [0, 1].map(|side| {
                element(&mut out, &slot.ports[side], objects[side][slot.positions[side]], index)
            });
            let is_wrong = differ(&mut out, values);
            out.branch(is_wrong, wrong, right, None);
            out.bind(wrong);
            for side in 0..2 {
                let shown =
                    out.local(slot.ports[side].kind, Some(&format!("{name} of {}", names[side])));
                out.place = sides[side].place;
                out.copy(shown, values[side]);
            }
            out.place = sides[0].place;
            let cause = out.text(&format!("the functions differ in `{name}`"));
            out.emit_with(Instruction::Fail(DIFFERENCE), Some(cause));
            out.emit(Instruction::Stop(Ending::Exit));
            out.bind(right);
            out.free(kept);
        }
    }
    out.emit(Instruction::Stop(Ending::Exit));
    out.finish(start, 0);
    out.into_code()
}
