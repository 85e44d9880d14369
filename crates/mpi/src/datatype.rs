//! Datatypes, and the buffers that they describe.

use crate::call::{Call, Done, Trouble, misuse};
use crate::interface::{Basic, DATATYPES, ORDER_C, UNDEFINED};
use quod_code::Kind;
use std::fmt;
use std::rc::Rc;

/// How many separate blocks a datatype or a buffer may have.
const MOST_BLOCKS: usize = 1 << 20;

/// One of the predefined types that are no pairs, as a position in [`DATATYPES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Element(usize);

impl Element {
    fn named(name: &str) -> Self {
        Self(DATATYPES.iter().position(|own| own.0 == name).expect("a predefined type"))
    }

    pub fn basic(self) -> Basic {
        DATATYPES[self.0].1
    }

    pub fn layout(self, pointer_size: u64) -> (u64, Option<Kind>) {
        self.basic().layout(pointer_size)
    }
}

/// The types of the values of a message, as runs of equal ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature(pub Vec<(Element, u64)>);

impl Signature {
    fn push(&mut self, element: Element, count: u64) {
        match self.0.last_mut() {
            Some(last) if last.0 == element => last.1 += count,
            _ => self.0.push((element, count)),
        }
    }

    /// Whether a message like this fits a receive like `whole`.
    pub fn starts(&self, whole: &Self) -> bool {
        let Some((last, before)) = self.0.split_last() else { return true };
        whole.0.starts_with(before)
            && whole.0.get(before.len()).is_some_and(|own| own.0 == last.0 && own.1 >= last.1)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self
            .0
            .iter()
            .take(4)
            .map(|(element, count)| format!("{count} MPI_{}", DATATYPES[element.0].0));
        let runs: Vec<String> = runs.chain((self.0.len() > 4).then(|| "...".into())).collect();
        out.write_str(&if runs.is_empty() { "nothing".into() } else { runs.join(", ") })
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Datatype {
    /// Each with its distance from the start, its type, the size of that, and how many values it has.
    blocks: Vec<(i64, Element, u64, u64)>,
    /// The lower and the upper bound.
    bounds: Option<(i64, i64)>,
    /// Whether the program has set those.
    is_resized: bool,
    is_committed: bool,
}

/// The memory of a message.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Buffer {
    /// The parameter that gives it.
    pub name: &'static str,
    pub address: u128,
    /// Each with its distance from the address, and its size.
    pub blocks: Vec<(i64, u64)>,
    pub signature: Signature,
}

impl Datatype {
    pub fn predefined(pointer_size: u64) -> Vec<Rc<Self>> {
        let single = |name| {
            let (element, size) =
                (Element::named(name), Element::named(name).layout(pointer_size).0);
            Self {
                blocks: vec![(0, element, size, 1)],
                bounds: Some((0, size as i64)),
                ..Self::default()
            }
        };
        let one = |&(name, basic): &(&'static str, Basic)| {
            let mut own = match basic {
                Basic::Same(name) | Basic::Pair(name, _) => single(name),
                _ => single(name),
            };
            if let Basic::Pair(_, second) = basic {
                let (second, start) = (single(second), own.extent().max(single(second).extent()));
                own.add(&second, start, 1).ok().expect("two blocks");
                own.align(pointer_size);
            }
            Rc::new(Self { is_committed: true, ..own })
        };
        DATATYPES.iter().map(one).collect()
    }

    pub fn extent(&self) -> i64 {
        self.bounds.map_or(0, |(lower, upper)| upper - lower)
    }

    fn size(&self) -> u64 {
        self.blocks.iter().map(|block| block.2 * block.3).sum()
    }

    /// Adds `count` values of `other`, one after the other from `start`.
    fn add(&mut self, other: &Self, start: i64, count: u64) -> Done {
        let (Some((lower, upper)), 1..) = (other.bounds, count) else { return Ok(()) };
        let too_large =
            || Trouble::Unmodelled("a datatype of more than a million blocks or 2^48 bytes".into());
        let span = other
            .extent()
            .checked_mul(count as i64 - 1)
            .filter(|span| span.abs().max(start.abs()) < 1 << 48);
        let span = span.ok_or_else(too_large)?;
        let (lower, upper) = (start + lower + span.min(0), start + upper + span.max(0));
        self.bounds =
            Some(self.bounds.map_or((lower, upper), |own| (own.0.min(lower), own.1.max(upper))));
        self.is_resized |= other.is_resized;
        let is_dense = other.blocks.len() == 1 && other.size() as i64 == other.extent();
        let (copies, factor) = if is_dense { (1, count) } else { (count, 1) };
        if (self.blocks.len() as u64).saturating_add(copies * other.blocks.len().max(1) as u64)
            > MOST_BLOCKS as u64
        {
            return Err(too_large());
        }
        for copy in 0..copies as i64 {
            for &(distance, element, size, values) in &other.blocks {
                let at = start + copy * other.extent() + distance;
                match self.blocks.last_mut() {
                    Some(last) if last.1 == element && last.0 + (last.2 * last.3) as i64 == at => {
                        last.3 += values * factor
                    }
                    _ => self.blocks.push((at, element, size, values * factor)),
                }
            }
        }
        Ok(())
    }

    /// Pads the end as a compiler pads a struct.
    fn align(&mut self, pointer_size: u64) {
        let widest = self.blocks.iter().map(|block| block.2.min(pointer_size)).max().unwrap_or(1);
        let extent = (self.extent() as u64).next_multiple_of(widest) as i64;
        self.bounds =
            self.bounds.map(|own| if self.is_resized { own } else { (own.0, own.0 + extent) });
    }
}

impl Call<'_> {
    fn datatype(&mut self, name: &str, index: usize) -> Done<Rc<Datatype>> {
        let position = self.find(name, index, |rank| &rank.datatypes)?;
        Ok(self.rank().datatypes[position].clone())
    }

    /// `count` values in the buffer called `name`, after the first `skipped`.
    pub fn buffer(
        &mut self,
        name: &'static str,
        of_type: &str,
        skipped: i64,
        count: u64,
    ) -> Done<Buffer> {
        let (own, mut whole) = (self.datatype(of_type, 0)?, Datatype::default());
        if !own.is_committed {
            return misuse(format!("`{of_type}` has not been committed"));
        }
        whole.add(&own, skipped.saturating_mul(own.extent()), count)?;
        let mut signature = Signature::default();
        whole.blocks.iter().for_each(|block| signature.push(block.1, block.3));
        let blocks = whole.blocks.iter().map(|block| (block.0, block.2 * block.3)).collect();
        Ok(Buffer {
            name,
            address: if count > 0 { self.bits(name)? } else { 0 },
            blocks,
            signature,
        })
    }

    /// `MPI_Get_count` and `MPI_Get_elements`.
    pub fn count_values(&mut self) -> Done {
        let (own, Ok(size)) =
            (self.datatype("datatype", 0)?, u64::try_from(self.number("status", 3)?))
        else {
            return Err(Trouble::Unmodelled("the count of a message of more than 2 GB".into()));
        };
        let (whole, mut rest) =
            (size.checked_div(own.size()).unwrap_or(0), size.checked_rem(own.size()).unwrap_or(0));
        let mut count = whole;
        if self.name() == "Get_elements" {
            count = 0;
            for &(_, _, size, values) in &own.blocks {
                let taken = values.min(rest / size);
                (count, rest) = (count + whole * values + taken, rest - taken * size);
            }
        }
        self.set("count", if rest == 0 { count as i64 } else { UNDEFINED.into() })
    }

    /// The functions whose names start with `MPI_Type_`.
    pub fn on_datatypes(&mut self) -> Done {
        let mut new = Datatype::default();
        match self.name() {
            "Type_free" => return self.free("datatype", |rank| &mut rank.datatypes),
            "Type_commit" => {
                let position = self.find("datatype", 0, |rank| &rank.datatypes)?;
                Rc::make_mut(&mut self.rank_mut().datatypes[position]).is_committed = true;
                return Ok(());
            }
            "Type_size" => {
                return self.datatype("datatype", 0).and_then(|own| self.set("size", own.size()));
            }
            "Type_get_extent" => {
                let own = self.datatype("datatype", 0)?;
                self.set("lb", own.bounds.map_or(0, |bounds| bounds.0))?;
                return self.set("extent", own.extent());
            }
            "Type_dup" => new = Datatype::clone(&*self.datatype("oldtype", 0)?),
            "Type_contiguous" => {
                new.add(&*self.datatype("oldtype", 0)?, 0, self.count("count")?)?
            }
            "Type_create_resized" => {
                let (lower, blocks) =
                    (self.number("lb", 0)?, self.datatype("oldtype", 0)?.blocks.clone());
                let bounds = Some((lower, lower.saturating_add(self.number("extent", 0)?)));
                new = Datatype { blocks, bounds, is_resized: true, is_committed: false };
            }
            "Type_create_subarray" => new = self.subarray()?,
            name => {
                let is_in_bytes = name.contains("_h") || name.ends_with("struct");
                for block in 0..self.count("count")? as usize {
                    let old = self.datatype(
                        self.either(&["oldtype", "array_of_types"]),
                        if self.has("oldtype") { 0 } else { block },
                    )?;
                    let start = match self.has("stride") {
                        true => self.number("stride", 0)?.saturating_mul(block as i64),
                        false => self.number("array_of_displacements", block)?,
                    };
                    let length = self
                        .count_at(self.either(&["blocklength", "array_of_blocklengths"]), block)?;
                    new.add(
                        &old,
                        start.saturating_mul(if is_in_bytes { 1 } else { old.extent() }),
                        length,
                    )?;
                }
                if name.ends_with("struct") {
                    new.align(self.code().pointer_size);
                }
            }
        }
        self.make("newtype", |rank| &mut rank.datatypes, Rc::new(new))
    }

    fn subarray(&mut self) -> Done<Datatype> {
        let (mut inner, count) =
            (Datatype::clone(&*self.datatype("oldtype", 0)?), self.count("ndims")? as usize);
        let is_reversed = self.integer("order")? == ORDER_C;
        for step in 0..count {
            let axis = if is_reversed { count - 1 - step } else { step };
            let [size, part, start] = ["array_of_sizes", "array_of_subsizes", "array_of_starts"]
                .map(|name| self.count_at(name, axis));
            let (size, part, start, mut outer) = (size?, part?, start?, Datatype::default());
            if start + part > size {
                return misuse("the part does not lie within the array");
            }
            outer.add(&inner, inner.extent().saturating_mul(start as i64), part)?;
            inner = Datatype {
                bounds: Some((0, inner.extent().saturating_mul(size as i64))),
                is_resized: true,
                ..outer
            };
        }
        Ok(Datatype { is_committed: false, ..inner })
    }
}
