//! `COMMON`, `EQUIVALENCE` and `DATA`, which bear on variables that the code need not name.

use super::names::Symbol;
use super::{Checked, Checker, unmodelled};
use crate::syntax::{Data, Phrase, Term};
use crate::tree::{Action, Block, Expression, Form, Holding, Storage, Subscript, Type, VariableId};

/// How many rounds the loops of one `DATA` statement may take.
const MOST_ROUNDS: usize = 1 << 20;

impl Checker<'_> {
    /// Lays out and initialises the variables of `scope`, once.
    pub(super) fn open(&mut self, scope: usize) -> Checked<()> {
        if let Some(known) = &self.scopes[scope].opened {
            return known.clone();
        }
        self.scopes[scope].opened = Some(Ok(()));
        let unit = self.scopes[scope].unit;
        let opened = self.within(scope, |this| {
            for (name, members) in &unit.commons {
                let fresh = this.program.blocks.len();
                let block = *this.commons.entry(name).or_insert(fresh);
                this.program.blocks.extend((block == fresh).then(|| Block {
                    name: format!("/{name}/"),
                    is_common: true,
                    is_saved: true,
                    ..Block::default()
                }));
                members.iter().try_fold(0u64, |end, member| {
                    let Symbol::Variable(variable) = this.resolve(scope, member)? else {
                        return this.refuse(unit.names[member].span, "this is no variable");
                    };
                    let entity = &this.program.variable(variable).entity;
                    let offset = end.next_multiple_of(this.program.alignment(entity));
                    Ok(offset + this.share(variable, block, offset as i64)?)
                })?;
            }
            unit.equivalences.iter().try_for_each(|set| this.equivalence(set))?;
            unit.data.iter().try_for_each(|data| this.data(data))
        });
        self.scopes[scope].opened = Some(opened.clone());
        opened
    }

    /// Puts a variable into a block, and gives its size.
    fn share(&mut self, variable: VariableId, block: usize, offset: i64) -> Checked<u64> {
        let own = self.program.variable(variable);
        let Some(size) = self.program.size(&own.entity).filter(|_| own.storage != Storage::Dummy)
        else {
            return unmodelled(format!("the shared storage of `{}`", own.entity.name));
        };
        let (own, place) =
            (&mut self.program.variables[variable.0], &mut self.program.blocks[block]);
        (place.start, place.end) = (place.start.min(offset), place.end.max(offset + size as i64));
        place.is_saved |= own.storage == Storage::Static;
        (own.storage, own.usage.is_aliased) = (Storage::Shared(block, offset), true);
        Ok(size)
    }

    /// The distance in bytes of a constant designator from the start of its variable.
    fn distance(&self, designator: &Expression) -> Checked<i64> {
        let entity = &self.program.variable(designator.root().expect("a variable")).entity;
        let mut distance = 0;
        for part in designator.wholes() {
            match (&part.form, entity.dimensions(), self.program.element_size(entity)) {
                (Form::Variable(_), ..) => {}
                (Form::Substring(_, ends), ..) => {
                    distance +=
                        ends[0].clone().map_or(Ok(1), |first| self.known_integer(first))? - 1
                }
                (Form::Index(_, subscripts), Some(dimensions), Some(size)) => {
                    let mut stride = i128::from(size);
                    for (subscript, (lower, extent)) in subscripts.iter().zip(dimensions) {
                        let Subscript::At(index) = subscript else {
                            return unmodelled("an EQUIVALENCE of a section");
                        };
                        let steps = self.known_integer(index.clone())? - lower;
                        if !(0..extent).contains(&steps) {
                            return self.refuse(index.span, "this subscript is out of bounds");
                        }
                        (distance, stride) =
                            (distance + steps * stride, stride.saturating_mul(extent));
                    }
                }
                _ => return self.refuse(part.span, "this cannot stand in an EQUIVALENCE"),
            }
        }
        Ok(distance.clamp(-(1 << 47), 1 << 47) as i64)
    }

    fn equivalence(&mut self, set: &[Phrase]) -> Checked<()> {
        let mut members = Vec::new();
        for phrase in set {
            let designator = self.designator(phrase)?;
            members.push((designator.root().expect("a variable"), self.distance(&designator)?));
        }
        let position = |this: &Self, (variable, distance): (VariableId, i64)| {
            let Storage::Shared(block, offset) = this.program.variable(variable).storage else {
                return None;
            };
            Some((block, offset + distance))
        };
        let placed = members.iter().filter_map(|&member| position(self, member));
        let anchor = placed.max_by_key(|found| self.program.blocks[found.0].is_common);
        let (block, point) = anchor.unwrap_or_else(|| {
            let name = set.first().map(|first| self.script.quote(first.span)).unwrap_or_default();
            self.program.blocks.push(Block { name, ..Block::default() });
            (self.program.blocks.len() - 1, 0)
        });
        for member in members {
            let Some((old, own)) = position(self, member) else {
                self.share(member.0, block, point - member.1)?;
                continue;
            };
            if old == block && own == point {
                continue;
            } else if old == block || self.program.blocks[old].is_common {
                return self.refuse(set[0].span, "this EQUIVALENCE contradicts another statement");
            }
            self.program.blocks[block].is_saved |= self.program.blocks[old].is_saved;
            for variable in (0..self.program.variables.len()).map(VariableId) {
                if let Some((_, offset)) = position(self, (variable, 0)).filter(|at| at.0 == old) {
                    self.share(variable, block, offset + point - own)?;
                }
            }
        }
        Ok(())
    }

    fn data_targets(
        &mut self,
        phrases: &[Phrase],
        rounds: &mut usize,
        found: &mut Vec<Expression>,
    ) -> Checked<()> {
        for phrase in phrases {
            let Term::Loop(inner, control) = &phrase.term else {
                found.push(self.designator(phrase)?);
                continue;
            };
            let Term::Name(name) = &control.variable.term else { unreachable!("a name") };
            let [first, last, step] =
                self.limits(control, Type::INDEX)?.map(|limit| self.known_integer(limit));
            let (first, step) = (first?, step?);
            for round in 0..(last? - first + step).checked_div(step).unwrap_or(0) {
                *rounds += 1;
                if *rounds > MOST_ROUNDS {
                    let why = format!("the loops of this statement take over {MOST_ROUNDS} rounds");
                    return self.refuse(phrase.span, why);
                }
                let value = Expression::number(first + round * step, Type::INTEGER, phrase.span);
                self.binding(vec![(name.clone(), value)], |this| {
                    this.data_targets(inner, rounds, found)
                })?;
            }
        }
        Ok(())
    }

    fn data(&mut self, data: &Data) -> Checked<()> {
        let (mut targets, mut values) = (Vec::new(), Vec::new());
        self.data_targets(&data.targets, &mut 0, &mut targets)?;
        for (count, value) in data.values.iter().rev() {
            let count = count.as_ref().map(|count| self.expression(count)).transpose()?;
            let count = count.map_or(Ok(1), |count| self.known_integer(count))?;
            let value = self.expression(value)?;
            self.demand_rank(&value, 0)?;
            values.extend((count > 0).then_some((count as u64, value)));
        }
        for target in targets {
            let own = &mut self.program.variables[target.root().expect("a variable").0];
            own.usage.is_assigned = true;
            match own.storage {
                Storage::Shared(block, _) => self.program.blocks[block].is_saved = true,
                Storage::Dummy => return self.refuse(target.span, "a dummy argument has no DATA"),
                _ => own.storage = Storage::Static,
            }
            let is_pointer = self.program.holding(&target) == Some(Holding::Pointer);
            let size = match target.rank {
                _ if is_pointer => 1,
                0 => 1,
                _ => self.known_integer(super::intrinsic::size(target.clone()))? as u64,
            };
            let mut done = 0;
            while let Some((left, value)) = values.last_mut().filter(|_| done < size) {
                let (count, span) = ((size - done).min(*left), value.span);
                let value = self.convert(value.clone(), target.of_type)?;
                let action = match target.rank {
                    _ if is_pointer => Action::Point(target.clone(), value, Vec::new()),
                    0 => Action::Assign(target.clone(), value),
                    _ => Action::Repeat(target.clone(), done, count, value),
                };
                self.initially(action, span);
                (done, *left) = (done + count, *left - count);
                values.pop_if(|last| last.0 == 0);
            }
        }
        Ok(())
    }
}
