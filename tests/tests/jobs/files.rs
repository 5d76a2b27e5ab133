//! The format of checkpoints and parts, read here from its description alone.

use std::fs;

use fastrand::Rng;
use kiln::{Error, Progress};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::sample::{EachStep, Sample, assert_refused, cpu, merged, runner, traced};
use crate::{Cases, cases};

pub const CASES: Cases<fn(&Sample)> = cases![
    any_change_of_bytes_is_refused_and_the_file_is_kept,
    a_changed_file_with_right_checksums_gives_a_result_or_an_error,
    a_later_format_is_refused_by_its_version,
    a_job_goes_on_past_four_billion_samples,
];

/// Flips a bit, or puts in, takes out, replaces or cuts off some bytes.
pub fn mutate(random: &mut Rng, bytes: &mut Vec<u8>, alphabet: &[u8]) {
    let at = random.usize(..bytes.len());
    let byte = *random.choice(alphabet).unwrap();
    match random.u8(..6) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes.insert(at, byte),
        2 => _ = bytes.remove(at),
        3 => bytes.truncate(at),
        4 => bytes[at..].iter_mut().take(4).for_each(|old| *old = byte),
        _ => bytes[at] = byte,
    }
}

#[derive(Clone)]
struct Stored {
    magic: Vec<u8>,
    version: u32,
    header: Value,
    /// The sums, and what finishing needs.
    body: Vec<u8>,
}

impl Stored {
    fn new(bytes: &[u8]) -> Self {
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let end = 16 + word(12) as usize;
        let header = serde_json::from_slice(&bytes[16..end]).unwrap();
        let body = bytes[end + 8..bytes.len() - 8].to_vec();
        Self { magic: bytes[..8].to_vec(), version: word(8), header, body }
    }

    fn bytes(&self) -> Vec<u8> {
        let json = self.header.to_string().into_bytes();
        let words = [self.version, json.len() as u32].map(u32::to_le_bytes);
        let head = [&self.magic, words.as_flattened(), &json].concat();
        let checked = |bytes: &[u8]| [bytes, &xxh3_64(bytes).to_le_bytes()].concat();
        [checked(&head), checked(&self.body)].concat()
    }
}

/// Hands over the bytes of a checkpoint and then of a part, with a way to try others in their place.
fn with_each_file(sample: &Sample, test: impl Fn(&[u8], &dyn Fn(&[u8]) -> kiln::Result<String>)) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let sample = sample.clone().with_size([6, 9]).with_samples(1);
    let path = folder.path().join("checkpoint");
    let resume = || sample.run(&runner(&*device, None, Some(&path)), &mut ());
    resume().unwrap();
    let parts = sample.parts(1, folder.path());
    let merge = || merged(&parts);
    for (path, read) in [(&path, &resume as &dyn Fn() -> _), (&parts[0], &merge)] {
        test(&fs::read(path).unwrap(), &|bytes| {
            fs::write(path, bytes).unwrap();
            let result = read().map(|stats| stats.digest);
            assert!(result.is_ok() || fs::read(path).unwrap() == bytes);
            result
        });
    }
}

fn any_change_of_bytes_is_refused_and_the_file_is_kept(sample: &Sample) {
    with_each_file(sample, |sound, read| {
        let mut random = Rng::with_seed(5);
        for _ in 0..400 {
            let mut bytes = sound.to_vec();
            mutate(&mut random, &mut bytes, b"\0\xff\x7f019\"{");
            assert!(bytes == sound || matches!(read(&bytes), Err(Error::Stored(_))));
        }
        assert_refused(read(&[]), 3, &["is empty"]);
        assert_refused(read(b"{ \"asset\": {} }"), 3, &["is not a Kiln"]);
        assert_refused(read(&sound[..sound.len() - 1]), 3, &["cut short"]);
        assert_refused(read(&[sound, b"\n"].concat()), 3, &["past its end"]);
    });
}

fn numbers<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| numbers(item, found)),
        Value::Object(fields) => fields.values_mut().for_each(|field| numbers(field, found)),
        Value::Number(_) => found.push(value),
        _ => {}
    }
}

fn a_changed_file_with_right_checksums_gives_a_result_or_an_error(sample: &Sample) {
    with_each_file(sample, |sound, read| {
        let stored = Stored::new(sound);
        let mut random = Rng::with_seed(6);
        let mut refused = 0;
        assert_eq!(read(&stored.bytes()).unwrap(), read(sound).unwrap());
        let finishing = stored.header["finishing_bytes"].as_u64().unwrap() as usize;
        for _ in 0..600 {
            let mut changed = stored.clone();
            if finishing > 0 && random.u8(..3) > 0 {
                let mut tail = changed.body.split_off(stored.body.len() - finishing);
                mutate(&mut random, &mut tail, b"\0\x01\xff\x7f019");
                changed.header["finishing_bytes"] = json!(tail.len());
                changed.body.extend(tail);
            } else {
                let mut found = Vec::new();
                numbers(&mut changed.header, &mut found);
                let odd = [0, 1, 2, 17, 1 << 16, 1 << 31, u32::MAX.into(), 1 << 32, u64::MAX];
                *random.choice(found).unwrap() = json!(random.choice(odd));
            }
            if let Err(error) = read(&changed.bytes()) {
                assert!(matches!(error, Error::Stored(_)), "{error}");
                refused += 1;
            }
        }
        assert!(refused > 150, "only {refused} were refused");
    });
}

fn a_later_format_is_refused_by_its_version(sample: &Sample) {
    with_each_file(sample, |sound, read| {
        let later = Stored { version: 99, ..Stored::new(sound) };
        assert_refused(read(&later.bytes()), 3, &["format version 99"]);
    });
}

/// The checkpoint of one sample is made to say that it lacks only the last.
fn a_job_goes_on_past_four_billion_samples(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let most = kiln::limits::SAMPLES;
    let path = folder.path().join("checkpoint");
    let runner = runner(&*device, None, Some(&path));
    let one = traced(&sample.clone().with_samples(1).run(&runner, &mut ()).unwrap());
    let mut stored = Stored::new(&fs::read(&path).unwrap());
    for layer in stored.header["layers"].as_array_mut().unwrap() {
        layer["samples"] = json!(most);
        layer["runs"][0][2] = json!(most - 1);
    }
    fs::write(&path, stored.bytes()).unwrap();

    let mut seen = Vec::new();
    let mut record = EachStep(|progress: Progress| {
        seen.push(progress.done);
        true
    });
    let stats = sample.clone().with_samples(most).run(&runner, &mut record).unwrap();
    let all = one * u64::from(most);
    assert!(all - one > 1 << 32 && traced(&stats) == one);
    assert_eq!([seen[0], seen[seen.len() - 1]], [all - one, all]);
}
