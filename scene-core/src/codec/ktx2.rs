//! KTX2 textures of `KHR_texture_basisu`: ETC1S, and UASTC with or without Zstandard. Only the largest
//! mipmap is read.

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};

use super::opened::{Opened, damaged};
use crate::error::{Error, Result};

const REMEDY: &str = "encode one 2D picture as ETC1S or UASTC";

/// The header and the first entry of the level index.
const HEADER_BYTES: usize = 104;
const ZSTANDARD: u32 = 2;
/// The colour models and the channel types of the data format descriptor.
const ETC1S: u8 = 163;
const UASTC: u8 = 166;
const ETC1S_GGG: u8 = 4;
const UASTC_RRRG: u8 = 5;

/// Checks every size that the transcoder would trust.
pub(super) fn open(encoded: &[u8]) -> Result<Opened<'_>> {
    let header = encoded.get(..HEADER_BYTES).ok_or_else(|| damaged("it has no whole header"))?;
    let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| header[at + i]));
    let long = |at: usize| u64::from(word(at)) | u64::from(word(at + 4)) << 32;
    let range = |offset: u64, len: u64| {
        let end = usize::try_from(offset.checked_add(len)?).ok()?;
        encoded.get(offset as usize..end)
    };
    let [vk_format, width, height, depth, layers, faces, supercompression] =
        [12, 20, 24, 28, 32, 36, 44].map(word);
    let (Some(descriptor), Some(_global_data), Some(_level)) = (
        range(word(48).into(), word(52).into()).filter(|descriptor| descriptor.len() >= 44),
        range(long(64), long(72)),
        range(long(80), long(88)),
    ) else {
        return Err(damaged("a part of the KTX2 lies past its end"));
    };
    let model = descriptor[12];
    if vk_format != 0 || ![ETC1S, UASTC].contains(&model) {
        return Err(Error::unsupported("this kind of KTX2", REMEDY));
    }
    if depth > 0 || layers > 1 || faces != 1 {
        return Err(Error::unsupported("a KTX2 volume, array or cube map", REMEDY));
    }
    let blocks = u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
    if supercompression == ZSTANDARD && Some(long(96)) != blocks.checked_mul(16) {
        return Err(damaged("its size does not match its data"));
    }

    let channel = |sample: usize| descriptor.get(31 + 16 * sample).map(|kind| kind & 15);
    let has_green_in_alpha = match model {
        ETC1S => channel(1) == Some(ETC1S_GGG),
        _ => channel(0) == Some(UASTC_RRRG),
    };
    let decode = move |samples: &mut [u8]| {
        transcode(encoded, samples)?;
        if has_green_in_alpha {
            for texel in samples.as_chunks_mut().0 {
                *texel = [texel[0], texel[3], 0, u8::MAX];
            }
        }
        Ok(())
    };
    Ok(Opened { width, height, channels: 4, sixteen_bits: false, decode: Box::new(decode) })
}

fn transcode(encoded: &[u8], samples: &mut [u8]) -> Result<()> {
    let transcoded = catch_quietly(panic::AssertUnwindSafe(|| {
        let transcoder = Transcoder::new(encoded).ok()?;
        if !matches!(transcoder.source_format(), SourceFormat::Etc1s | SourceFormat::UastcLdr) {
            return None;
        }
        transcoder.transcode_into(0, TargetFormat::Rgba32, DecodeFlags::NONE, samples).ok()
    }));
    transcoded.flatten().map(drop).ok_or_else(|| damaged("its Basis Universal data is not valid"))
}

/// The transcoder indexes out of bounds on some damaged files. That panic is caught, and the process's
/// panic hook is wrapped so that it prints nothing for it. Any other panic reaches the hook as before.
fn catch_quietly<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    thread_local! {
        static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    }
    static WRAP_HOOK: Once = Once::new();

    // Where a panic ends the process, its message is all that the user gets.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        WRAP_HOOK.call_once(|| {
            let hook = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !IS_CATCHING.get() {
                    hook(info);
                }
            }));
        });
    }
    IS_CATCHING.set(true);
    let result = panic::catch_unwind(work);
    IS_CATCHING.set(false);
    result.ok()
}
