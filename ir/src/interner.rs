//! An append-only table that threads share. Reading an entry takes no lock.
//!
//! Indices depend on which thread came first, so nothing may be ordered by them.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(crate) struct Interner<Key, Entry> {
    entries: boxcar::Vec<Entry>,
    indices: RwLock<FxHashMap<Key, u32>>,
}

impl<Key, Entry> Default for Interner<Key, Entry> {
    fn default() -> Self {
        Self { entries: boxcar::Vec::new(), indices: RwLock::default() }
    }
}

impl<Key: Hash + Eq, Entry> Interner<Key, Entry> {
    pub fn intern(&self, key: Key, entry: impl FnOnce(&Key) -> Entry) -> u32 {
        if let Some(&index) = self.indices.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return index;
        }
        let mut indices = self.indices.write().unwrap_or_else(PoisonError::into_inner);
        *indices.entry(key).or_insert_with_key(|key| self.entries.push(entry(key)) as u32)
    }

    /// The same, without making a key that is known already.
    pub fn intern_borrowed<'a, Borrowed>(&self, key: &'a Borrowed, entry: impl FnOnce(&Key) -> Entry) -> u32
    where
        Borrowed: Hash + Eq + ?Sized,
        Key: Borrow<Borrowed> + From<&'a Borrowed>,
    {
        let known = self.indices.read().unwrap_or_else(PoisonError::into_inner).get(key).copied();
        known.unwrap_or_else(|| self.intern(key.into(), entry))
    }

    /// Adds an entry that equals no other.
    pub fn push_distinct(&self, entry: Entry) -> u32 {
        self.entries.push(entry) as u32
    }

    pub fn get(&self, index: u32) -> &Entry {
        &self.entries[index as usize]
    }
}
