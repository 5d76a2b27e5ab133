//! What an import ignored or repaired, collected from any thread.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

/// Warnings by kind, sorted so that their order does not depend on the threads.
#[derive(Default)]
pub(crate) struct Warnings(Mutex<BTreeMap<&'static str, BTreeSet<String>>>);

impl Warnings {
    pub fn add(&self, what: &'static str, element: String) {
        let mut kinds = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kinds.entry(what).or_default().insert(element);
    }

    /// A line for each kind, however many elements it concerns.
    pub fn into_lines(self) -> Vec<String> {
        const SHOWN: usize = 12;
        let line = |(what, elements): (&str, BTreeSet<String>)| {
            let shown = Vec::from_iter(elements.iter().take(SHOWN).map(String::as_str)).join(", ");
            match elements.len().saturating_sub(SHOWN) {
                0 => format!("{what}: {shown}"),
                rest => format!("{what}: {shown} and {rest} more"),
            }
        };
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().map(line).collect()
    }
}
