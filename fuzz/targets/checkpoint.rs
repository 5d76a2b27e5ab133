//! See [`fuzz::checkpoint`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(fuzz::checkpoint(bytes)));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], len: usize, most: usize, seed: u32| {
    fuzz::mutate_json(bytes, len, most, seed)
        .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(bytes, len, most))
});
