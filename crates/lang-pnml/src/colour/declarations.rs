//! The sorts, constants and variables that a coloured net declares.

use super::{Colour, Sort};
use quod_base::{Diagnostic, Element, Map, OrderedMap};
use std::sync::Arc;

/// Limits on one sort: its colours, and the sorts that it is made of.
const MOST_COLOURS: u64 = 1 << 62;
const LARGEST_EXTENT: usize = 256;
const LARGEST_PARTITIONED: u64 = 1 << 24;

/// Declarations by their ids.
#[derive(Default)]
pub struct Declarations<'a> {
    sorts: Map<&'a str, Sort>,
    pub(super) constants: Map<&'a str, (Sort, Colour)>,
    /// With their names.
    pub variables: OrderedMap<&'a str, (String, Sort)>,
    /// The sort of a partition's parts, the sort that it divides, and the part of each colour.
    pub(super) partitions: Map<&'a str, (Sort, Sort, Arc<[Colour]>)>,
    /// For the id of a part, the id of its partition.
    pub(super) parts: Map<&'a str, &'a str>,
}

fn name_of(element: Element<'_>) -> Result<String, Diagnostic> {
    Ok(element.attribute("name").map_or_else(|| element.expect_attribute("id"), Ok)?.to_owned())
}

impl<'a> Declarations<'a> {
    /// Reads the children of `<declarations>` elements, which may come in any order.
    pub fn read(mut waiting: Vec<Element<'a>>) -> Result<Self, Diagnostic> {
        let mut all = Self::default();
        while !waiting.is_empty() {
            let (before, mut first_error) = (waiting.len(), None);
            waiting.retain(|&element| {
                all.declare(element).map_err(|error| first_error.get_or_insert(error)).is_err()
            });
            if let Some(error) = first_error.filter(|_| waiting.len() == before) {
                return Err(error);
            }
        }
        Ok(all)
    }

    fn declare(&mut self, element: Element<'a>) -> Result<(), Diagnostic> {
        let id = element.expect_attribute("id")?;
        let is_new = match element.name() {
            "namedsort" => {
                let [definition] = element.operands()?;
                let sort = match definition.name() {
                    "cyclicenumeration" | "finiteenumeration" => {
                        self.enumeration(id, definition, definition.children().collect())?
                    }
                    _ => self.sort(definition)?,
                };
                self.sorts.insert(id, sort).is_none()
            }
            "variabledecl" => {
                let [sort] = element.operands()?;
                self.variables.insert(id, (name_of(element)?, self.sort(sort)?)).is_none()
            }
            "partition" => self.partition(id, element)?,
            _ => return Err(element.unsupported()),
        };
        is_new.then_some(()).ok_or_else(|| element.error(format!("`{id}` is declared twice")))
    }

    fn enumeration(
        &mut self,
        id: &str,
        whole: Element<'a>,
        members: Vec<Element<'a>>,
    ) -> Result<Sort, Diagnostic> {
        let names = members.iter().map(|&member| name_of(member)).collect::<Result<Vec<_>, _>>()?;
        if names.is_empty() {
            return Err(whole.error(format!("`{id}` has no colour")));
        }
        let sort = Sort::Enumeration(Arc::new((id.to_owned(), names)));
        for (colour, member) in (0..).zip(members) {
            let (id, constant) = (member.expect_attribute("id")?, (sort.clone(), colour));
            if *self.constants.entry(id).or_insert_with(|| constant.clone()) != constant {
                return Err(member.error(format!("`{id}` is declared twice")));
            }
        }
        Ok(sort)
    }

    fn partition(&mut self, id: &'a str, element: Element<'a>) -> Result<bool, Diagnostic> {
        let (parts, sorts): (Vec<_>, Vec<_>) =
            element.children().partition(|child| child.name() == "partitionelement");
        let [divided] = sorts[..] else { return Err(element.error("expected one sort to divide")) };
        let divided = self.sort(divided)?;
        if divided.size() > LARGEST_PARTITIONED {
            return Err(element.error("this sort has too many colours for a partition"));
        }
        let mut table = vec![None; divided.size() as usize];
        for (number, part) in (0..).zip(&parts) {
            self.parts.insert(part.expect_attribute("id")?, id);
            for member in part.children() {
                table[self.constant(member, &divided)? as usize] = Some(number);
            }
        }
        let table: Option<Arc<[Colour]>> = table.into_iter().collect();
        let table = table.ok_or_else(|| element.error("this partition leaves a colour out"))?;
        let sort = self.enumeration(id, element, parts)?;
        self.partitions.insert(id, (sort.clone(), divided, table));
        Ok(self.sorts.insert(id, sort).is_none())
    }

    /// The sort that `element` names or spells out.
    pub fn sort(&self, element: Element<'_>) -> Result<Sort, Diagnostic> {
        let sort = match element.name() {
            "usersort" => {
                let id = element.expect_attribute("declaration")?;
                let missing = || element.error(format!("there is no sort `{id}`"));
                self.sorts.get(id).ok_or_else(missing)?.clone()
            }
            "dot" => Sort::dot(),
            "bool" => Sort::Bool,
            "finiteintrange" => match [integer(element, "start")?, integer(element, "end")?] {
                [first, last] if first <= last => Sort::Range(first, last),
                _ => return Err(element.error("this range is empty")),
            },
            "productsort" => Sort::Product(
                element.children().map(|part| self.sort(part)).collect::<Result<_, _>>()?,
            ),
            _ => return Err(element.unsupported()),
        };
        within_limits(sort, element)
    }
}

pub(super) fn within_limits(sort: Sort, element: Element<'_>) -> Result<Sort, Diagnostic> {
    if sort.extent() > LARGEST_EXTENT || sort.size() > MOST_COLOURS {
        let message = format!("a sort may have at most 2^62 colours and {LARGEST_EXTENT} parts");
        return Err(element.error(message));
    }
    Ok(sort)
}

pub(super) fn integer(element: Element<'_>, attribute: &str) -> Result<i64, Diagnostic> {
    let text = element.expect_attribute(attribute)?;
    text.trim().parse().map_err(|_| element.error(format!("`{text:.40}` is no 64-bit integer")))
}
