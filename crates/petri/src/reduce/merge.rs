//! Merging places among which tokens can be spread at will, for counting (Berthomieu, Le Botlan and
//! Dal Zilio, 2018). The markings of the first net are then all the ways to spread them.

use super::{Aim, Draft, Image};
use quod_model::net::{Arcs, Tokens, Transition, merged};

/// For each vertex, one that stands for its strongly connected component.
fn components(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut successors, mut leaders) = (vec![Vec::new(); count], vec![0; count]);
    edges.iter().for_each(|&(from, to)| successors[from].push(to));
    quod_base::visit_components(
        count,
        |vertex| successors[vertex].iter().copied(),
        |members| members.iter().for_each(|&member| leaders[member] = members[0]),
    );
    leaders
}

impl Draft {
    /// Merges cycles of plain moves, or else places that only one plain move fills.
    pub(super) fn merge_places(&mut self) -> bool {
        if self.aim != Aim::Count {
            return false;
        }
        let net = &self.net.net;
        let plain = |one: &Transition| match (&one.takes[..], &one.gives[..], &one.inhibitors[..]) {
            (&[(from, 1)], &[(to, 1)], [])
                if self.welcomes_tokens(from) && self.welcomes_tokens(to) =>
            {
                Some((from, to))
            }
            _ => None,
        };
        let moves: Vec<(usize, usize)> = net.transitions.iter().filter_map(plain).collect();
        let mut leaders = components(net.initial.len(), &moves);
        let is_alone = |leaders: &[usize]| leaders.iter().enumerate().all(|(one, &own)| one == own);
        if is_alone(&leaders) {
            let (mut givers, mut is_touched) = (vec![0; leaders.len()], vec![false; leaders.len()]);
            net.transitions.iter().flat_map(|one| &one.gives).for_each(|arc| givers[arc.0] += 1);
            for (from, to) in moves {
                if givers[to] == 1 && net.initial[to] == 0 && !is_touched[from] && !is_touched[to] {
                    (leaders[to], is_touched[from], is_touched[to]) = (from, true, true);
                }
            }
        }
        !is_alone(&leaders) && self.merge(&leaders).is_some()
    }

    fn merge(&mut self, leaders: &[usize]) -> Option<()> {
        let moved = |arcs: &Arcs| merged(arcs.iter().map(|arc| (leaders[arc.0], arc.1)).collect());
        let moved = |Transition { takes, gives, inhibitors }: &Transition| {
            let inhibitors = inhibitors.clone();
            Some(Transition { takes: moved(takes)?, gives: moved(gives)?, inhibitors })
        };
        let transitions = self.net.net.transitions.iter().map(moved).collect::<Option<_>>()?;
        let mut initial: Vec<Tokens> = vec![0; leaders.len()];
        for (&leader, &tokens) in leaders.iter().zip(&self.net.net.initial) {
            initial[leader] = initial[leader].checked_add(tokens)?;
        }
        for (place, &leader) in leaders.iter().enumerate().filter(|&(one, &own)| one != own) {
            self.widths[leader] += self.widths[place];
            self.origin.images[place] = Image::Constant(0);
        }
        self.edit(|net, _| (net.initial, net.transitions) = (initial, transitions));
        Some(())
    }
}
