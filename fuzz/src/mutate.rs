//! Mutations that keep JSON well formed. Most of libFuzzer's own would end in the JSON library.

use fastrand::Rng;
use serde_json::{Value, json};

/// Changes one value of the JSON in the first `len` bytes, and returns their new number, which is at
/// most `most`. It declines one call in three, and leaves those to libFuzzer.
pub fn mutate_json(bytes: &mut [u8], len: usize, most: usize, seed: u32) -> Option<usize> {
    let rng = &mut Rng::with_seed(seed.into());
    if rng.u8(..3) == 0 {
        return None;
    }
    let file = &bytes[..len];
    let is_glb = file.starts_with(b"glTF");
    let start = match file {
        _ if is_glb => 20,
        [b'K', b'I', b'L', b'N', ..] => 16,
        _ => 0,
    };
    let mut values = serde_json::Deserializer::from_slice(file.get(start..)?).into_iter();
    let mut root: Value = values.next()?.ok()?;
    let mut tail = &file[start + values.byte_offset()..];
    mutate(&mut root, rng);

    let mut json = root.to_string().into_bytes();
    let mut head = file[..start].to_vec();
    if is_glb {
        tail = &tail[tail.iter().take(3).take_while(|&&byte| byte == b' ').count()..];
        json.resize(json.len().next_multiple_of(4), b' ');
        let lengths = [start + json.len() + tail.len(), json.len()];
        head[8..16].copy_from_slice(lengths.map(|it| (it as u32).to_le_bytes()).as_flattened());
    }
    let mutated = [&head, &json, tail].concat();
    (mutated.len() <= most).then(|| {
        bytes[..mutated.len()].copy_from_slice(&mutated);
        mutated.len()
    })
}

fn mutate(root: &mut Value, rng: &mut Rng) {
    let mut pointers = Vec::new();
    list_pointers(root, String::new(), &mut pointers);
    let [target, donor] = [(); 2].map(|()| &pointers[rng.usize(..pointers.len())]);
    let donor_key = donor.rsplit('/').next().unwrap_or_default();
    let donor = root.pointer(donor).cloned().unwrap_or_default();
    let Some(target) = root.pointer_mut(target) else { return };
    match (target, rng.u8(..8)) {
        (target, 0) => *target = donor,
        (Value::Number(number), 1..=3) if number.is_u64() => {
            *number = (number.as_i64().unwrap_or(0).saturating_add(rng.i64(-4..=4))).into();
        }
        (target @ Value::Number(_), _) => *target = extreme_number(rng),
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::Array(items), 1..=3) if !items.is_empty() => {
            drop(items.remove(rng.usize(..items.len())))
        }
        (Value::Array(items), _) => items.push(rng.choice(items.iter()).cloned().unwrap_or(donor)),
        (Value::Object(fields), 1..=3) => {
            let key = rng.choice(fields.keys()).cloned().unwrap_or_default();
            fields.remove(&key);
        }
        (Value::Object(fields), _) => drop(fields.insert(donor_key.into(), donor)),
        (target, _) => {
            let keys = pointers.iter().filter_map(|pointer| pointer.rsplit('/').next());
            let key = rng.choice(keys.collect::<Vec<_>>());
            *target = if donor.is_string() { donor } else { json!(key) };
        }
    }
}

/// A number at the edge of some type or range.
fn extreme_number(rng: &mut Rng) -> Value {
    let floats = [0.0, 0.5, 1.0, 1e-45, 1e-20, 1e12, 1e20, 3.4e38, 1e39, 1e-300, 1e308];
    match rng.u8(..4) {
        0 => json!(rng.u8(..8)),
        1 => json!(rng.u32(5120..=5126)),
        2 => json!((u64::MAX >> rng.u32(..64)).wrapping_add(rng.u64(..2))),
        _ => json!(floats[rng.usize(..floats.len())] * if rng.bool() { 1.0 } else { -1.0 }),
    }
}

/// Appends the JSON pointer of a value, and of all the values inside it.
fn list_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        list_pointers(field, format!("{pointer}/{key}"), pointers);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_pointers(item, format!("{pointer}/{index}"), pointers);
    }
    pointers.push(pointer);
}
