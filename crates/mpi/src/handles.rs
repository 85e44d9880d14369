//! The objects that one rank's handles stand for.

use crate::interface::Sort;

/// Objects by position. A position is used again once its object is freed, so that a loop can come back
/// to a state.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Table<T> {
    null: i32,
    /// How many are predefined.
    fixed: usize,
    slots: Vec<Option<T>>,
}

impl<T> Table<T> {
    pub fn new(sort: Sort, predefined: impl IntoIterator<Item = T>) -> Self {
        let slots: Vec<Option<T>> = predefined.into_iter().map(Some).collect();
        Self { null: sort.null(), fixed: slots.len(), slots }
    }

    /// Adds an object, and gives its position.
    pub fn add(&mut self, object: T) -> usize {
        let free = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[free] = Some(object);
        free
    }

    pub fn remove(&mut self, position: usize) -> T {
        let object = self.slots[position].take().expect("a live object");
        while self.slots.pop_if(|last| last.is_none()).is_some() {}
        object
    }

    pub fn handle(&self, position: usize) -> i32 {
        self.null + 1 + position as i32
    }

    /// The position of a live object, or what is wrong with its handle.
    pub fn find(&self, handle: i32) -> Result<usize, &'static str> {
        match usize::try_from(i64::from(handle) - i64::from(self.null)) {
            Ok(0) => Err("is the null handle"),
            Ok(next) if self.slots.get(next - 1).is_some_and(Option::is_some) => Ok(next - 1),
            Ok(..0x100_0000) => Err("has been freed"),
            _ => Err("is no handle of that kind"),
        }
    }

    pub fn is_predefined(&self, position: usize) -> bool {
        position < self.fixed
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.slots
            .iter()
            .enumerate()
            .filter_map(|(position, slot)| Some((position, slot.as_ref()?)))
    }
}

impl<T> std::ops::Index<usize> for Table<T> {
    type Output = T;

    fn index(&self, position: usize) -> &T {
        self.slots[position].as_ref().expect("a live object")
    }
}

impl<T> std::ops::IndexMut<usize> for Table<T> {
    fn index_mut(&mut self, position: usize) -> &mut T {
        self.slots[position].as_mut().expect("a live object")
    }
}
