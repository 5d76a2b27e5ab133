//! The limit on the memory that one file may take once it is decoded.

use std::sync::{Mutex, PoisonError};

use crate::error::Result;
use crate::limits;

/// The bytes that the scene will take. Each stage charges its share before it allocates.
#[derive(Default)]
pub(crate) struct Budget(Mutex<u64>);

impl Budget {
    pub fn charge(&self, count: usize, bytes_each: usize) -> Result<()> {
        let mut total = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total = total.saturating_add((count as u64).saturating_mul(bytes_each as u64));
        limits::check(*total, limits::DECODED_BYTES, "decoded bytes")
    }
}
