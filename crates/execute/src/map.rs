//! A map that is free to copy, and that finds the differences between copies without looking at
//! what they share: a big-endian Patricia tree (Okasaki and Gill).

use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone)]
enum Node<T> {
    Leaf(u64, T),
    /// The common bits above the one that tells the children apart, and that bit.
    Fork(u64, u64, [Rc<Node<T>>; 2]),
}

#[derive(Clone)]
pub(crate) struct SharedMap<T>(Option<Rc<Node<T>>>);

impl<T> Default for SharedMap<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone> Node<T> {
    /// The least and greatest key that can lie below.
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf(key, _) => (key, key),
            Self::Fork(prefix, bit, _) => (prefix, prefix | bit | (bit - 1)),
        }
    }

    fn visit<'a>(&'a self, keys: &RangeInclusive<u64>, visit: &mut impl FnMut(u64, &'a T)) {
        let (least, greatest) = self.span();
        match self {
            _ if greatest < *keys.start() || least > *keys.end() => {}
            Self::Leaf(key, value) => visit(*key, value),
            Self::Fork(_, _, children) => {
                children.iter().for_each(|child| child.visit(keys, visit))
            }
        }
    }

    fn insert(node: &mut Rc<Self>, key: u64, value: T) {
        let (least, greatest) = node.span();
        if !(least..=greatest).contains(&key) {
            let (bit, leaf) = (1 << (least ^ key).ilog2(), Rc::new(Self::Leaf(key, value)));
            let children = if key & bit == 0 { [leaf, node.clone()] } else { [node.clone(), leaf] };
            return *node = Rc::new(Self::Fork(key & !(bit | (bit - 1)), bit, children));
        }
        match Rc::make_mut(node) {
            Self::Leaf(_, old) => *old = value,
            Self::Fork(_, bit, children) => {
                Self::insert(&mut children[usize::from(key & *bit != 0)], key, value)
            }
        }
    }

    /// Removes a key that is present below a fork.
    fn remove(node: &mut Rc<Self>, key: u64) {
        let Self::Fork(_, bit, children) = Rc::make_mut(node) else { unreachable!("a fork") };
        let side = usize::from(key & *bit != 0);
        match *children[side] {
            Self::Leaf(..) => *node = children[1 - side].clone(),
            Self::Fork(..) => Self::remove(&mut children[side], key),
        }
    }

    fn differences(one: &Rc<Self>, other: &Rc<Self>, keys: &mut Vec<u64>) {
        let (own, theirs) = (one.span(), other.span());
        match (&**one, &**other) {
            _ if Rc::ptr_eq(one, other) => {}
            _ if own.1 - own.0 < theirs.1 - theirs.0 => Self::differences(other, one, keys),
            (Self::Fork(_, _, left), Self::Fork(_, _, right)) if own == theirs => {
                left.iter()
                    .zip(right)
                    .for_each(|(left, right)| Self::differences(left, right, keys));
            }
            (Self::Fork(_, bit, children), _) if (own.0..=own.1).contains(&theirs.0) => {
                let side = usize::from(theirs.0 & bit != 0);
                Self::differences(&children[side], other, keys);
                children[1 - side].visit(&(0..=u64::MAX), &mut |key, _| keys.push(key));
            }
            _ if own == theirs => keys.push(own.0),
            _ => [one, other]
                .iter()
                .for_each(|node| node.visit(&(0..=u64::MAX), &mut |key, _| keys.push(key))),
        }
    }
}

impl<T: Clone> SharedMap<T> {
    pub fn get(&self, key: u64) -> Option<&T> {
        let mut node = self.0.as_deref()?;
        loop {
            match node {
                Node::Leaf(own, value) => return (*own == key).then_some(value),
                Node::Fork(_, bit, children) => node = &children[usize::from(key & bit != 0)],
            }
        }
    }

    /// The value of a key that is present.
    pub fn edit(&mut self, key: u64) -> &mut T {
        let mut node = self.0.as_mut().expect("a present key");
        loop {
            match Rc::make_mut(node) {
                Node::Leaf(_, value) => return value,
                Node::Fork(_, bit, children) => node = &mut children[usize::from(key & *bit != 0)],
            }
        }
    }

    pub fn insert(&mut self, key: u64, value: T) {
        match &mut self.0 {
            Some(root) => Node::insert(root, key, value),
            None => self.0 = Some(Rc::new(Node::Leaf(key, value))),
        }
    }

    pub fn remove(&mut self, key: u64) {
        match (self.get(key).is_some(), &mut self.0) {
            (true, Some(root)) if matches!(**root, Node::Fork(..)) => Node::remove(root, key),
            (true, root) => *root = None,
            (false, _) => {}
        }
    }

    /// The entries with these keys, in order.
    pub fn range(&self, keys: RangeInclusive<u64>) -> Vec<(u64, &T)> {
        let mut found = Vec::new();
        self.0
            .iter()
            .for_each(|root| root.visit(&keys, &mut |key, value| found.push((key, value))));
        found
    }

    pub fn entries(&self) -> Vec<(u64, &T)> {
        self.range(0..=u64::MAX)
    }

    /// The keys whose entries the two maps do not share. Their values may still be equal.
    pub fn differences(&self, other: &Self) -> Vec<u64> {
        let mut keys = Vec::new();
        match (&self.0, &other.0) {
            (Some(one), Some(other)) => Node::differences(one, other, &mut keys),
            _ => {
                keys.extend(self.entries().into_iter().chain(other.entries()).map(|entry| entry.0))
            }
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn copies_behave_as_maps_and_show_all_their_differences() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut copies = [(); 2].map(|()| (SharedMap::default(), BTreeMap::new()));
        for step in 0..5000u32 {
            let (key, (map, plain)) =
                (random.u64(..40) << (random.u32(..3) * 29), &mut copies[random.usize(..2)]);
            match random.u32(..20) {
                0 => copies[0] = copies[1].clone(),
                1..8 => _ = (map.remove(key), plain.remove(&key)),
                _ => _ = (map.insert(key, step), plain.insert(key, step)),
            }
            let [(one, first), (other, second)] = &copies;
            assert!(one.entries().into_iter().eq(first.iter().map(|(key, value)| (*key, value))));
            let found = one.differences(other);
            assert!(
                first
                    .keys()
                    .chain(second.keys())
                    .all(|key| first.get(key) == second.get(key) || found.contains(key))
            );
        }
    }
}
