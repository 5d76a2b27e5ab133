//! The targets accept their seeds, and get past the checksums. If not, fuzzing would show nothing.

use std::fs;

type Target = fn(&[u8]) -> kiln::Result<()>;

const TARGETS: [(Target, &[&str]); 4] = [
    (fuzz::gltf, &[".glb", ".gltf"]),
    (fuzz::graph, &[".json"]),
    (fuzz::checkpoint, &["bake.checkpoint", "render.checkpoint"]),
    (fuzz::part, &[".0.part"]),
];

#[test]
fn every_seed_is_accepted_and_so_are_some_of_its_mutations() {
    for (target, endings) in TARGETS {
        let seeds = fuzz::seeds(endings);
        assert!(seeds.len() >= 2, "{endings:?}");
        let mut accepted = 0;
        for path in seeds {
            let seed = fs::read(&path).unwrap();
            target(&seed).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            for key in 0..30 {
                let mut bytes = [&seed[..], &[0; 4096]].concat();
                let most = bytes.len();
                let len = fuzz::mutate_json(&mut bytes, seed.len(), most, key);
                accepted += usize::from(len.is_some_and(|len| target(&bytes[..len]).is_ok()));
            }
        }
        assert!(accepted > 0, "{endings:?}");
    }
}

#[test]
fn a_seed_of_each_converted_format_is_accepted() {
    for ending in [".obj", ".ply", ".stl", ".fbx"] {
        fuzz::gltf(&fs::read(&fuzz::seeds(&[ending])[0]).unwrap()).unwrap();
    }
}

#[test]
fn a_changed_header_or_sum_gets_past_the_checksums() {
    for (target, endings) in &TARGETS[2..] {
        for path in fuzz::seeds(endings) {
            let mut bytes = fs::read(&path).unwrap();
            let field = b"\"dropped_samples\":0";
            let start = bytes.windows(field.len()).position(|it| it == field).unwrap();
            bytes[start + field.len() - 1] = b'7';
            let header_bytes = u32::from_le_bytes(bytes[12..16].try_into().unwrap());
            bytes[16 + header_bytes as usize + 8] ^= 1;
            target(&bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
}
