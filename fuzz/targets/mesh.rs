//! [`fuzz::gltf`] from seeds in OBJ, PLY, STL and FBX, which have no JSON to mutate.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(fuzz::gltf(bytes)));
