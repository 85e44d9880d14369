//! The usage rules: what one branch of a `PAR` changes, no other touches, and each end of a channel
//! belongs to one branch. They are what lets each process keep its own copy of the variables.

use crate::code::{Address, Code, Datum, Formula, Location, Node, Op, Use};
use crate::read::{At, Files, Refusal};
use quod_base::{Map, OrderedMap};
use std::ops::Range;

#[derive(Clone)]
struct Access {
    cells: Range<usize>,
    branch: u32,
    writes: bool,
    at: At,
}

/// Checks the rules, and notes who uses each channel and what each branch changes.
pub(super) fn check(code: &mut Code, files: &Files) -> Result<(), Refusal> {
    let mut process = 0;
    for address in 0..code.instructions.len() as Address {
        if let Op::Par(branches, _) = code.op(address) {
            check_channels(code, branches, files)?;
            let accesses = accesses(code, branches, address);
            accesses
                .iter()
                .try_for_each(|(&variable, all)| check_variable(code, variable, all, files))?;
            for (variable, all) in accesses {
                for access in all.into_iter().filter(|access| access.writes) {
                    code.processes[access.branch as usize].writes.push((variable, access.cells));
                }
            }
        }
        // Processes are numbered in the order in which their code starts.
        while code.processes.get(process + 1).is_some_and(|next| next.code.start <= address) {
            process += 1;
        }
        let Some(end) = code.end(address) else { continue };
        let mut user = process as u32;
        while !code.processes[user as usize].code.contains(&address) {
            user = code.processes[user as usize].parent.expect("the program holds all code");
        }
        let side = usize::from(matches!(code.op(address), Op::Output(..)));
        for channel in end.possible.clone() {
            let users = &mut code.channels[channel as usize].users[side];
            users.extend((!users.contains(&user)).then_some(user));
        }
    }
    for channel in &mut code.channels {
        let [inputs, outputs] = &channel.users;
        channel.is_external &=
            inputs.iter().all(|input| outputs.iter().all(|output| input == output));
    }
    Ok(())
}

fn check_channels(code: &Code, branches: &[u32], files: &Files) -> Result<(), Refusal> {
    let mut owners = Map::default();
    for &branch in branches {
        for address in code.processes[branch as usize].code.clone() {
            let is_output = matches!(code.op(address), Op::Output(..));
            for &channel in code.end(address).into_iter().flat_map(|end| &end.possible) {
                let (owner, first) =
                    *owners.entry((channel, is_output)).or_insert((branch, address));
                if owner != branch {
                    let verb = if is_output { "output to" } else { "input from" };
                    return Err(code.at(address).refuse(format!(
                        "parallel processes {verb} `{}`, here and at {}",
                        code.channels[channel as usize],
                        files.place(code.at(first))
                    )));
                }
            }
        }
    }
    Ok(())
}

/// The addresses that so many bytes at `location` may cover.
fn cells(code: &Code, variable: u32, location: &Location, size: &Formula) -> Vec<Range<usize>> {
    let whole = code.variables[variable as usize].cells();
    let Some((offsets, sizes)) = code.values(&location.offset).zip(code.values(size)) else {
        return vec![whole];
    };
    let inside = |offset: i64| whole.start + offset.clamp(0, whole.len() as i64) as usize;
    let size = sizes.last().copied().unwrap_or(0);
    offsets.into_iter().map(|offset| inside(offset)..inside(offset.saturating_add(size))).collect()
}

/// For each variable that is older than the `PAR` at `start` and that a branch changes, all accesses
/// in order. Those of one branch and kind do not touch.
fn accesses(code: &Code, branches: &[u32], start: Address) -> OrderedMap<u32, Vec<Access>> {
    let mut found = OrderedMap::<u32, Vec<Access>>::default();
    let addresses = |&branch: &u32| {
        code.processes[branch as usize].code.clone().map(move |address| (branch, address))
    };
    for writes in [true, false] {
        for (branch, address) in branches.iter().flat_map(addresses) {
            let mut note = |location: &Location, size: &Formula| {
                let is_older =
                    |&variable: &u32| code.variables[variable as usize].scope.start <= start;
                if let Some(variable) = location.variable.filter(is_older)
                    && (writes || found.contains_key(&variable))
                {
                    let access = |cells| Access { cells, branch, writes, at: code.at(address) };
                    found
                        .entry(variable)
                        .or_default()
                        .extend(cells(code, variable, location, size).into_iter().map(access));
                }
            };
            code.op(address).uses(|used| match used {
                Use::Writes(location, size) if writes => note(location, &size),
                _ if writes => {}
                Use::Writes(..) => {}
                Use::Stores(Datum::Block(source, size), _)
                | Use::Sends(Datum::Block(source, size), _) => note(source, size),
                Use::Steers(formula)
                | Use::Stores(Datum::Scalar(_, formula), _)
                | Use::Sends(Datum::Scalar(_, formula), _) => formula.walk(&mut |node| {
                    if let Node::Load(scalar, location) = node {
                        note(location, &Formula::Constant(scalar.size() as i64));
                    }
                }),
            });
        }
    }
    for all in found.values_mut() {
        all.retain(|access| !access.cells.is_empty());
        all.sort_by_key(|access| (access.branch, access.writes, access.cells.start));
        all.dedup_by(|next, kept| {
            let joins = (next.branch, next.writes) == (kept.branch, kept.writes)
                && next.cells.start <= kept.cells.end;
            kept.cells.end =
                if joins { kept.cells.end.max(next.cells.end) } else { kept.cells.end };
            joins
        });
        all.sort_by_key(|access| access.cells.start);
    }
    found
}

fn check_variable(
    code: &Code,
    variable: u32,
    accesses: &[Access],
    files: &Files,
) -> Result<(), Refusal> {
    let (mut readers, mut writers) = (Vec::<&Access>::new(), Vec::<&Access>::new());
    for access in accesses {
        writers.retain(|earlier| earlier.cells.end > access.cells.start);
        if access.writes {
            readers.retain(|earlier| earlier.cells.end > access.cells.start);
        }
        let mut rivals = writers.iter().chain(readers.iter().take_while(|_| access.writes));
        if let Some(&rival) = rivals.find(|rival| rival.branch != access.branch) {
            let (first, second) =
                if rival.branch < access.branch { (rival, access) } else { (access, rival) };
            let name =
                code.variables[variable as usize].declared.as_ref().map_or("", |(name, _)| name);
            let verb = |access: &Access| if access.writes { "changed" } else { "read" };
            return Err(second.at.refuse(format!(
                "`{name}` is {} here and {} in parallel at {}",
                verb(second),
                verb(first),
                files.place(first.at)
            )));
        }
        if access.writes { &mut writers } else { &mut readers }.push(access);
    }
    Ok(())
}
