//! The hash index of a map. `zyn/collections/map.zyn` owns the entries.
//!
//! A live entry's hash has its top bit set. So one result says either where a key is or, when negative,
//! which hash its new entry needs. Bytecode can change entries behind the index, so every position from
//! the index is checked: such a map gives wrong answers or panics, and nothing worse.

use zyn_plugin::generic::{K, V};
use zyn_plugin::{Map, OutOfMemory, Stop, Str, export};

use crate::hashing::{hash_str, hash_word};

const ABSENT: i64 = -1;
/// The hash of a removed entry.
const REMOVED: u64 = 0;

#[inline]
fn live(hash: i64) -> u64 {
    (hash | i64::MIN) as u64
}

/// The slots of all entries, and how many each has.
#[derive(Clone, Copy)]
struct Words<'m>(&'m [u64], usize);

impl<'m> Words<'m> {
    #[inline]
    fn of(entries: &'m zyn_plugin::runtime::Array) -> Words<'m> {
        Words(entries.words(), entries.element_slots().len())
    }

    #[inline]
    fn hash(self, position: u32) -> u64 {
        self.0.get(position as usize * self.1).copied().unwrap_or(REMOVED)
    }
}

/// The hash of a key, and the position of its entry.
type Probe = (u64, Option<u32>);

#[inline(always)]
fn probe_word(map: &Map<K, V>, key: i64) -> Probe {
    let hash = live(hash_word(0, key));
    (hash, map.find(hash, 1, key as u64))
}

#[inline(always)]
fn probe_str(map: &Map<K, V>, key: &Str) -> Probe {
    let hash = live(hash_str(0, key));
    (hash, map.find_str(hash, key))
}

#[inline(always)]
fn found_or_claimed(map: &mut Map<K, V>, (hash, position): Probe) -> Result<i64, OutOfMemory> {
    position.map_or_else(|| claim(map, hash), |position| Ok(position.into()))
}

/// Indexes the entry that the caller is about to push.
#[inline(never)]
fn claim(map: &mut Map<K, V>, hash: u64) -> Result<i64, OutOfMemory> {
    let (entries, index) = map.entries_and_index();
    let (words, position) = (Words::of(entries), entries.len().try_into().map_err(|_| OutOfMemory)?);
    index.try_reserve(1, |&position| words.hash(position)).map_err(|_| OutOfMemory)?;
    index.insert_unique(hash, position, |&position| words.hash(position));
    Ok(hash as i64)
}

#[export(pure)]
fn map_find_word(map: &Map<K, V>, key: i64) -> i64 {
    probe_word(map, key).1.map_or(ABSENT, i64::from)
}

#[export(pure)]
fn map_find_str(map: &Map<K, V>, key: &Str) -> i64 {
    probe_str(map, key).1.map_or(ABSENT, i64::from)
}

#[export(pure)]
fn map_claim_word(map: &mut Map<K, V>, key: i64) -> Result<i64, OutOfMemory> {
    found_or_claimed(map, probe_word(map, key))
}

#[export(pure)]
fn map_claim_str(map: &mut Map<K, V>, key: &Str) -> Result<i64, OutOfMemory> {
    found_or_claimed(map, probe_str(map, key))
}

/// The state that the compiler leaves may be a user's own hash, which still needs mixing.
fn finished(state: i64) -> u64 {
    live(hash_word(0, state))
}

#[export(pure)]
fn map_first_candidate(map: &Map<K, V>, state: i64) -> i64 {
    let hash = finished(state);
    map.find(hash, 0, hash).map_or(ABSENT, i64::from)
}

#[export(pure)]
fn map_candidates(map: &Map<K, V>, state: i64) -> Vec<i64> {
    map.positions(finished(state)).map(|position| position as i64).collect()
}

#[export(pure)]
fn map_claim_hashed(map: &mut Map<K, V>, state: i64) -> Result<i64, OutOfMemory> {
    claim(map, finished(state))
}

/// Forgets an entry that the caller has zeroed. Once most entries are removed ones it closes the gaps,
/// which those removals have paid for.
#[export(pure)]
fn map_unlink(map: &mut Map<K, V>, hash: i64, position: i64) -> Result<(), Stop> {
    let (entries, index) = map.entries_and_index();
    if let Ok(found) = index.find_entry(hash as u64, |&known| i64::from(known) == position) {
        found.remove();
    }
    if entries.len() > 2 * index.len() + 8 { compact(map) } else { Ok(()) }
}

#[inline(never)]
fn compact(map: &mut Map<K, V>) -> Result<(), Stop> {
    let len = map.entries().len();
    let mut kept = 0;
    for position in 0..len {
        if Words::of(map.entries()).hash(position as u32) != REMOVED {
            map.swap_entries(kept, position)?;
            kept += 1;
        }
    }
    map.truncate_entries(kept);
    let (_, index) = map.entries_and_index();
    index.clear();
    // Clearing takes time in proportion to the capacity, so that must follow the map down.
    index.shrink_to(len, |_| REMOVED);
    (0..kept).try_for_each(|position| map.link(position))
}

/// The number of entries.
#[export(on = "Map", pure)]
pub fn len(this: &Map<K, V>) -> i64 {
    this.index().len() as i64
}

/// Removes every entry.
#[export(on = "Map", pure)]
pub fn clear(this: &mut Map<K, V>) {
    this.truncate_entries(0);
    *this.entries_and_index().1 = Default::default();
}
