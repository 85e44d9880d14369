//! Reading terms, and checking their sorts.

use super::declarations::{integer, within_limits};
use super::{Colour, Declarations, Multiset, Single, Sort};
use crate::tokens;
use quod_base::{Diagnostic, Element};

type Sorted<T> = Result<(T, Sort), Diagnostic>;

/// The operands of an operator, without their `<subterm>`s.
fn subterms(element: Element<'_>) -> Result<Vec<Element<'_>>, Diagnostic> {
    let inner = |child| match Element::name(child) {
        "subterm" => child.operands().map(|[operand]| operand),
        _ => Ok(child),
    };
    element.children().map(inner).collect()
}

fn exactly<const N: usize>(element: Element<'_>) -> Result<[Element<'_>; N], Diagnostic> {
    let wrong = |_| element.error(format!("<{}> takes {N} operand(s)", element.name()));
    subterms(element)?.try_into().map_err(wrong)
}

fn expect<T>(
    element: Element<'_>,
    (term, sort): (T, Sort),
    wanted: &Sort,
) -> Result<T, Diagnostic> {
    let wrong = || element.error("this term does not have the sort that is needed here");
    sort.agrees_with(wanted).then_some(term).ok_or_else(wrong)
}

fn not(operand: Single) -> Single {
    Single::Not(Box::new(operand))
}

impl Declarations<'_> {
    /// A guard.
    pub fn condition(&self, element: Element<'_>) -> Result<Single, Diagnostic> {
        expect(element, self.single(element)?, &Sort::Bool)
    }

    /// An inscription or a marking of a place of `sort`.
    pub fn inscription(&self, element: Element<'_>, sort: &Sort) -> Result<Multiset, Diagnostic> {
        expect(element, self.multiset(element)?, sort)
    }

    pub(super) fn constant(&self, element: Element<'_>, sort: &Sort) -> Result<Colour, Diagnostic> {
        match expect(element, self.single(element)?, sort)? {
            Single::Constant(colour) => Ok(colour),
            _ => Err(element.error("expected a constant")),
        }
    }

    fn multiset(&self, element: Element<'_>) -> Sorted<Multiset> {
        let operands = subterms(element)?;
        Ok(match (element.name(), &operands[..]) {
            ("all" | "empty", &[sort]) => {
                let (sort, nothing) = (self.sort(sort)?, Multiset::Sum(Vec::new()));
                (if element.name() == "all" { Multiset::All(sort.size()) } else { nothing }, sort)
            }
            ("numberof" | "scalarproduct", [first, rest @ ..])
                if first.name() == "numberconstant" && !rest.is_empty() =>
            {
                let count = tokens(first.expect_attribute("value")?.trim());
                let (sum, sort) = self.sum(rest)?;
                (Multiset::Times(count.map_err(|why| first.error(why))?, Box::new(sum)), sort)
            }
            ("numberof" | "add", [_, ..]) => self.sum(&operands)?,
            ("subtract", [first, rest @ ..]) if !rest.is_empty() => {
                let (whole, sort) = self.multiset(*first)?;
                let removed = expect(rest[0], self.sum(rest)?, &sort)?;
                (Multiset::Difference(Box::new([whole, removed])), sort)
            }
            ("all" | "empty" | "numberof" | "scalarproduct" | "add" | "subtract", _) => {
                return Err(element.error(format!("<{}> has the wrong operands", element.name())));
            }
            ("tuple", _) => {
                let parts = operands.iter().map(|&part| self.multiset(part));
                let (parts, sort) = tuple(element, parts)?;
                let single = |(part, size): &(Multiset, u64)| match part {
                    Multiset::One(single) => Some((single.clone(), *size)),
                    _ => None,
                };
                match parts.iter().map(single).collect() {
                    Some(singles) => (Multiset::One(Single::Tuple(singles)), sort),
                    None => (Multiset::Product(parts), sort),
                }
            }
            // On an arc, a part of a partition stands for all its colours.
            ("useroperator", _)
                if let Some(id) = element.attribute("declaration")
                    && let Some(partition) = self.parts.get(id) =>
            {
                let ((_, divided, table), part) =
                    (&self.partitions[partition], self.constants[id].1);
                let members = (0..).zip(&table[..]).filter(|&(_, &own)| own == part);
                let members = members.map(|(colour, _)| Multiset::One(Single::Constant(colour)));
                (Multiset::Sum(members.collect()), divided.clone())
            }
            _ => {
                let (single, sort) = self.single(element)?;
                (Multiset::One(single), sort)
            }
        })
    }

    /// The sum of one or more terms.
    fn sum(&self, operands: &[Element<'_>]) -> Sorted<Multiset> {
        let (first, sort) = self.multiset(operands[0])?;
        let mut parts = vec![first];
        for &operand in &operands[1..] {
            parts.push(self.inscription(operand, &sort)?);
        }
        Ok((if parts.len() == 1 { parts.remove(0) } else { Multiset::Sum(parts) }, sort))
    }

    fn single(&self, element: Element<'_>) -> Sorted<Single> {
        let missing = |what: &str, id: &str| element.error(format!("there is no {what} `{id}`"));
        Ok(match element.name() {
            "variable" => {
                let id = element.expect_attribute("refvariable")?;
                let found = self.variables.get_full(id).ok_or_else(|| missing("variable", id))?;
                (Single::Variable(found.0), found.2.1.clone())
            }
            "useroperator" => {
                let id = element.expect_attribute("declaration")?;
                let (sort, colour) = self.constants.get(id).ok_or_else(|| missing("colour", id))?;
                (Single::Constant(*colour), sort.clone())
            }
            "dotconstant" => (Single::Constant(0), Sort::dot()),
            "booleanconstant" => match element.expect_attribute("value")? {
                "true" | "1" => (Single::Constant(1), Sort::Bool),
                "false" | "0" => (Single::Constant(0), Sort::Bool),
                other => return Err(missing("truth value", other)),
            },
            "finiteintrangeconstant" => {
                let ([range], value) = (element.operands()?, integer(element, "value")?);
                match self.sort(range)? {
                    sort @ Sort::Range(first, last) if (first..=last).contains(&value) => {
                        (Single::Constant(value.abs_diff(first)), sort)
                    }
                    _ => return Err(element.error(format!("{value} is not in its range"))),
                }
            }
            name @ ("successor" | "predecessor") => {
                let (operand, sort) = self.single(exactly::<1>(element)?[0])?;
                let step = if name == "successor" { 1 } else { sort.size() - 1 };
                (Single::Shifted(Box::new(operand), step, sort.size()), sort)
            }
            "tuple" => {
                let parts = subterms(element)?.into_iter().map(|part| self.single(part));
                let (parts, sort) = tuple(element, parts)?;
                (Single::Tuple(parts), sort)
            }
            "partitionelementof" => {
                let (id, [operand]) =
                    (element.expect_attribute("refpartition")?, exactly(element)?);
                let (sort, divided, table) =
                    self.partitions.get(id).ok_or_else(|| missing("partition", id))?;
                let operand = expect(operand, self.single(operand)?, divided)?;
                (Single::Lookup(Box::new(operand), table.clone()), sort.clone())
            }
            _ => (self.test(element)?, Sort::Bool),
        })
    }

    fn test(&self, element: Element<'_>) -> Result<Single, Diagnostic> {
        let conditions = || {
            subterms(element)?
                .into_iter()
                .map(|part| self.condition(part))
                .collect::<Result<_, _>>()
        };
        let sides = |swapped: bool| {
            let [left, right] = exactly(element)?;
            let (left, sort) = self.single(left)?;
            let right = expect(right, self.single(right)?, &sort)?;
            Ok(Box::new(if swapped { [right, left] } else { [left, right] }))
        };
        Ok(match element.name() {
            "and" => Single::And(conditions()?),
            "or" => not(Single::And(Vec::into_iter(conditions()?).map(not).collect())),
            "not" => not(self.condition(exactly::<1>(element)?[0])?),
            "imply" => {
                let [premise, conclusion] = exactly(element)?;
                not(Single::And(vec![self.condition(premise)?, not(self.condition(conclusion)?)]))
            }
            "equality" => Single::Equal(sides(false)?),
            "inequality" => not(Single::Equal(sides(false)?)),
            "lessthan" | "ltp" => Single::Less(sides(false)?),
            "greaterthan" | "gtp" => Single::Less(sides(true)?),
            "lessthanorequal" => not(Single::Less(sides(true)?)),
            "greaterthanorequal" => not(Single::Less(sides(false)?)),
            _ => return Err(element.unsupported()),
        })
    }
}

/// The parts of a tuple with their sizes, and its sort.
fn tuple<T>(element: Element<'_>, parts: impl Iterator<Item = Sorted<T>>) -> Sorted<Vec<(T, u64)>> {
    let parts: Vec<(T, Sort)> = parts.collect::<Result<_, _>>()?;
    let sort = Sort::Product(parts.iter().map(|part| part.1.clone()).collect());
    let parts = parts.into_iter().map(|(part, sort)| (part, sort.size())).collect();
    Ok((parts, within_limits(sort, element)?))
}
