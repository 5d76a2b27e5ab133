//! The host's memory.

use crate::Result;

/// Fails unless the host would grant this many bytes now. It goes before work that takes them in
/// ordinary vectors, whose failure would abort the process.
pub(crate) fn check_room(bytes: u64) -> Result<()> {
    std::hint::black_box(zeroed::<u8>(usize::try_from(bytes).unwrap_or(usize::MAX))).map(drop)
}

/// Zeros that take no memory until they are written.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| scene::Error::OutOfMemory { place: Default::default(), bytes }.into())
}
