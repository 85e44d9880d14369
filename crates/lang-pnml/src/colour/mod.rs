//! The sorts and terms of symmetric nets (ISO/IEC 15909-2).

mod declarations;
mod read;

pub use declarations::Declarations;

use quod_model::net::Tokens;
use std::sync::Arc;

/// A value of a sort, as its position there. The first part of a tuple is the most significant.
pub type Colour = u64;

/// Colours with their numbers, in any order and with repeats.
pub type Bag = Vec<(Colour, Tokens)>;

/// A finite set of colours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Named constants, under the id of their declaration.
    Enumeration(Arc<(String, Vec<String>)>),
    /// The first and the last integer.
    Range(i64, i64),
    /// False and true.
    Bool,
    /// Tuples. The plain token is the tuple of nothing.
    Product(Arc<[Sort]>),
}

impl Sort {
    pub fn dot() -> Self {
        Self::Product(Arc::from([]))
    }

    /// The number of colours, or `u64::MAX` if it is no less.
    pub fn size(&self) -> u64 {
        match self {
            Self::Enumeration(named) => named.1.len() as u64,
            Self::Range(first, last) => last.abs_diff(*first).saturating_add(1),
            Self::Bool => 2,
            Self::Product(parts) => parts.iter().map(Self::size).fold(1, u64::saturating_mul),
        }
    }

    /// How many sorts it is made of, itself included.
    fn extent(&self) -> usize {
        let Self::Product(parts) = self else { return 1 };
        1 + parts.iter().map(Self::extent).sum::<usize>()
    }

    /// The sorts that are no products, in order. Tools nest tuples freely, so only these count.
    fn leaves(&self) -> Vec<&Self> {
        let Self::Product(parts) = self else { return vec![self] };
        parts.iter().flat_map(Self::leaves).collect()
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self == other || self.leaves() == other.leaves()
    }

    /// `colour` as the user writes it, with commas between the parts of a tuple.
    pub fn show(&self, mut colour: Colour) -> String {
        match self {
            Self::Enumeration(named) => named.1[colour as usize].clone(),
            Self::Range(first, _) => first.wrapping_add_unsigned(colour).to_string(),
            Self::Bool => (colour == 1).to_string(),
            Self::Product(_) => {
                let mut shown = Vec::new();
                for part in self.leaves().into_iter().rev() {
                    shown.insert(0, part.show(colour % part.size()));
                    colour /= part.size();
                }
                shown.join(",")
            }
        }
    }
}

/// A term whose value is one colour. A truth value is 0 or 1.
#[derive(Clone, Debug)]
pub enum Single {
    Constant(Colour),
    Variable(usize),
    /// The operand plus a step, modulo a size.
    Shifted(Box<Single>, u64, u64),
    /// Parts, each with the size of its sort.
    Tuple(Vec<(Single, u64)>),
    /// The entry of a table that the operand selects.
    Lookup(Box<Single>, Arc<[Colour]>),
    Equal(Box<[Single; 2]>),
    Less(Box<[Single; 2]>),
    Not(Box<Single>),
    And(Vec<Single>),
}

impl Single {
    pub fn value(&self, binding: &[Colour]) -> Colour {
        match self {
            Self::Constant(colour) => *colour,
            Self::Variable(variable) => binding[*variable],
            Self::Shifted(operand, step, size) => (operand.value(binding) + step) % size,
            Self::Tuple(parts) => {
                parts.iter().fold(0, |high, (part, size)| high * size + part.value(binding))
            }
            Self::Lookup(operand, table) => table[operand.value(binding) as usize],
            Self::Equal(sides) => (sides[0].value(binding) == sides[1].value(binding)).into(),
            Self::Less(sides) => (sides[0].value(binding) < sides[1].value(binding)).into(),
            Self::Not(operand) => 1 - operand.value(binding),
            Self::And(parts) => parts.iter().all(|part| part.value(binding) == 1).into(),
        }
    }

    /// Adds the variables that it reads to `out`.
    pub fn variables(&self, out: &mut Vec<usize>) {
        match self {
            Self::Constant(_) => {}
            Self::Variable(variable) => out.push(*variable),
            Self::Shifted(operand, ..) | Self::Lookup(operand, _) | Self::Not(operand) => {
                operand.variables(out)
            }
            Self::Tuple(parts) => parts.iter().for_each(|(part, _)| part.variables(out)),
            Self::Equal(sides) | Self::Less(sides) => {
                sides.iter().for_each(|side| side.variables(out))
            }
            Self::And(parts) => parts.iter().for_each(|part| part.variables(out)),
        }
    }

    /// The conditions that together make this one.
    pub fn conjuncts(&self) -> Vec<&Self> {
        let Self::And(parts) = self else { return vec![self] };
        parts.iter().flat_map(Self::conjuncts).collect()
    }
}

/// A term whose value is a multiset of colours.
#[derive(Clone, Debug)]
pub enum Multiset {
    One(Single),
    /// Each colour of a sort of this size, once.
    All(u64),
    Times(Tokens, Box<Multiset>),
    Sum(Vec<Multiset>),
    /// No number falls below 0.
    Difference(Box<[Multiset; 2]>),
    /// Every tuple of the parts' colours. Each part has the size of its sort.
    Product(Vec<(Multiset, u64)>),
}

/// The most entries of one multiset.
const LARGEST_BAG: usize = 1 << 26;

impl Multiset {
    /// So many plain tokens.
    pub fn dots(count: Tokens) -> Self {
        Self::Times(count, Box::new(Self::One(Single::Constant(0))))
    }

    /// Adds its value, `times` times, to `out`. `None` if that is too large.
    pub fn add_to(&self, binding: &[Colour], times: Tokens, out: &mut Bag) -> Option<()> {
        match self {
            Self::One(single) => out.push((single.value(binding), times)),
            Self::All(size) if *size > LARGEST_BAG as u64 => return None,
            Self::All(size) => out.extend((0..*size).map(|colour| (colour, times))),
            Self::Times(factor, inner) => {
                inner.add_to(binding, times.checked_mul(*factor)?, out)?
            }
            Self::Sum(parts) => {
                parts.iter().try_for_each(|part| part.add_to(binding, times, out))?
            }
            Self::Difference(sides) => {
                let mut both = Bag::new();
                sides[0].add_to(binding, times, &mut both)?;
                sides[1].add_to(binding, times.checked_neg()?, &mut both)?;
                both.sort_unstable();
                for same in both.chunk_by(|one, other| one.0 == other.0) {
                    let left = same.iter().try_fold(0, |sum, entry| entry.1.checked_add(sum))?;
                    out.extend((left.signum() == times.signum()).then_some((same[0].0, left)));
                }
            }
            Self::Product(parts) => {
                let mut tuples = vec![(0, times)];
                for (part, size) in parts {
                    let (mut own, shorter) = (Bag::new(), std::mem::take(&mut tuples));
                    part.add_to(binding, 1, &mut own)?;
                    (own.len().checked_mul(shorter.len())? <= LARGEST_BAG).then_some(())?;
                    for (high, count) in shorter {
                        for &(low, factor) in &own {
                            tuples.push((high * size + low, count.checked_mul(factor)?));
                        }
                    }
                }
                out.extend(tuples);
            }
        }
        (out.len() <= LARGEST_BAG).then_some(())
    }

    /// How many tokens it stands for, if that is the same under every binding.
    pub fn cardinality(&self) -> Option<Tokens> {
        match self {
            Self::One(_) => Some(1),
            Self::All(size) => (*size).try_into().ok(),
            Self::Times(factor, inner) => inner.cardinality()?.checked_mul(*factor),
            Self::Sum(parts) => {
                parts.iter().try_fold(0, |sum, part| part.cardinality()?.checked_add(sum))
            }
            Self::Product(parts) => {
                parts.iter().try_fold(1, |all, (part, _)| part.cardinality()?.checked_mul(all))
            }
            Self::Difference(sides) => match &**sides {
                [Self::All(size), Self::One(_)] => (size - 1).try_into().ok(),
                _ => None,
            },
        }
    }

    /// Adds the variables that it reads to `out`.
    pub fn variables(&self, out: &mut Vec<usize>) {
        match self {
            Self::One(single) => single.variables(out),
            Self::All(_) => {}
            Self::Times(_, inner) => inner.variables(out),
            Self::Sum(parts) => parts.iter().for_each(|part| part.variables(out)),
            Self::Difference(sides) => sides.iter().for_each(|side| side.variables(out)),
            Self::Product(parts) => parts.iter().for_each(|(part, _)| part.variables(out)),
        }
    }
}
