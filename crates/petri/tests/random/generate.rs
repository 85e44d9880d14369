//! Random nets and questions. Most transitions are simple, so that reductions apply.

use fastrand::Rng;
use quod_model::net::{Arcs, Condition, Net, Sum, Transition, merged};
use quod_model::{Ctl, Formula, Node, Paths};

pub fn net(random: &mut Rng) -> Net {
    let places = random.usize(2..11);
    let initial = (0..places).map(|_| [0, 0, 0, 0, 1, 1, 2, 3][random.usize(..8)]).collect();
    let (heavy, inhibiting) = (random.u8(..3) == 0, random.u8(..3) == 0);
    let arcs = |count: usize, random: &mut Rng| -> Arcs {
        let weight =
            |random: &mut Rng| if heavy && random.u8(..4) == 0 { random.i64(2..4) } else { 1 };
        merged((0..count).map(|_| (random.usize(..places), weight(random))).collect()).unwrap()
    };
    let mut net = Net { initial, ..Net::default() };
    for _ in 0..random.usize(1..13) {
        let (takes, gives) =
            [(1, 1), (1, 1), (1, 1), (1, 1), (1, 2), (2, 1), (2, 2), (1, 0), (2, 1), (0, 0)]
                [random.usize(..10)];
        let inhibitors = arcs(usize::from(inhibiting && random.u8(..3) == 0), random);
        let mut transition =
            Transition { takes: arcs(takes, random), gives: arcs(gives, random), inhibitors };
        if random.u8(..8) == 0 {
            let read = arcs(1, random);
            transition.takes = merged([transition.takes, read.clone()].concat()).unwrap();
            transition.gives = merged([transition.gives, read].concat()).unwrap();
        }
        net.transitions.push(transition);
    }
    if random.u8(..4) == 0 {
        let twin = random.usize(..places);
        net.initial.push(net.initial[twin] + random.i64(0..2));
        for arcs in net.transitions.iter_mut().flat_map(|one| [&mut one.takes, &mut one.gives]) {
            arcs.extend(arcs.iter().find(|arc| arc.0 == twin).map(|arc| (places, arc.1)));
        }
    }
    net.units =
        (0..random.usize(..3)).map(|_| (0..3).map(|_| random.usize(..places)).collect()).collect();
    net
}

pub fn sum(net: &Net, random: &mut Rng) -> Sum {
    let summands = (0..random.usize(1..3))
        .map(|_| (random.usize(..net.initial.len()), [1, 1, -1, 2][random.usize(..4)]));
    Sum(merged(summands.collect()).unwrap())
}

pub fn condition(net: &Net, depth: usize, random: &mut Rng) -> Condition {
    let condition = match random.usize(..3 + depth) {
        0 | 1 => Condition::at_most(sum(net, random), random.i128(0..3)),
        2 => net.transitions[random.usize(..net.transitions.len())].enabling(),
        _ => Condition::all([(); 2].map(|()| condition(net, depth - 1, random))),
    };
    condition.signed(random.bool())
}

pub fn branching(net: &Net, random: &mut Rng) -> Ctl<Condition> {
    let mut formula = Ctl::new(Paths::Maximal);
    let mut operands: Vec<usize> =
        (0..3).map(|_| formula.atom(condition(net, 1, random))).collect();
    for _ in 0..random.usize(1..6) {
        let (last, any) = (operands[operands.len() - 1], operands[random.usize(..operands.len())]);
        let (left, right) = if random.bool() { (last, any) } else { (any, last) };
        operands.push(match random.u8(..11) {
            0 => formula.not(last),
            1 => formula.and(left, right),
            2 => formula.or(left, right),
            3 => formula.exists_next(last),
            4 => formula.all_next(last),
            5 => formula.exists_eventually(last),
            6 => formula.all_eventually(last),
            7 => formula.exists_always(last),
            8 => formula.all_always(last),
            9 => formula.exists_until(left, right),
            _ => formula.all_until(left, right),
        });
    }
    formula
}

pub fn linear(net: &Net, random: &mut Rng) -> Formula<Condition> {
    let atoms = [true.into(), condition(net, 1, random), condition(net, 1, random)];
    let mut nodes = atoms.map(Node::Atom).to_vec();
    for _ in 0..random.usize(1..5) {
        let (last, any) = (nodes.len() - 1, random.usize(..nodes.len()));
        nodes.push(match random.u8(..6) {
            0 => Node::And(any, last),
            1 => Node::Next(last),
            2 => Node::Until(any, last),
            3 => Node::Until(last, any),
            _ => Node::Until(0, last),
        });
        nodes.extend(random.bool().then_some(Node::Not(nodes.len() - 1)));
    }
    Formula { nodes, observed: true.into() }
}
