//! Mends the lengths and checksums of a checkpoint or a part, so that a mutation reaches what they guard.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

/// The magic number and the version. The header's length follows.
const FIXED_BYTES: usize = 12;
const PREFIX_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 8;
/// Sums are not padded past this.
const MOST_SUM_BYTES: u64 = 1 << 20;

/// The file with right checksums, and with as many bytes as its header says. Bytes that hold no
/// header stay as they are, so that the checks of the lengths themselves are reached too.
pub(crate) fn seal(file: &[u8]) -> Vec<u8> {
    try_seal(file).unwrap_or_else(|| file.into())
}

fn try_seal(file: &[u8]) -> Option<Vec<u8>> {
    let rest = file.get(PREFIX_BYTES..)?;
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<Value>();
    let mut header = values.next()?.ok()?;
    let body = values.byte_offset() + CHECKSUM_BYTES..rest.len().checked_sub(CHECKSUM_BYTES)?;
    let mut body = rest.get(body)?.to_vec();

    if let Some(sums) = sum_bytes(&header).filter(|&bytes| bytes <= MOST_SUM_BYTES) {
        let sums = sums as usize;
        match header["finishing_bytes"].as_u64() {
            Some(0) => body.resize(sums, 0),
            Some(..=MOST_SUM_BYTES) => {
                body.resize(body.len().max(sums), 0);
                header["finishing_bytes"] = (body.len() - sums).into();
            }
            _ => {}
        }
    }
    let json = header.to_string();
    let length = (json.len() as u32).to_le_bytes();
    let head = [&file[..FIXED_BYTES], &length, json.as_bytes()].concat();
    Some([&head, &xxh3_64(&head).to_le_bytes()[..], &body, &xxh3_64(&body).to_le_bytes()].concat())
}

/// The bytes of the sums that a header describes, by the format in `docs/jobs.md`.
fn sum_bytes(header: &Value) -> Option<u64> {
    let mut bytes = 0u64;
    for layer in header["layers"].as_array()? {
        for run in layer["runs"].as_array()?.iter().filter(|run| run[2] != 0) {
            let items = run[1].as_u64()?.checked_sub(run[0].as_u64()?)?;
            let planes = items.checked_mul(layer["planes"].as_u64()?)?;
            bytes = bytes.checked_add(planes.checked_mul(16)?)?;
        }
    }
    Some(bytes)
}
