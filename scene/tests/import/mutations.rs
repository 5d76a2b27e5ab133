//! Damaged files give a valid scene or one printable line, and never a panic.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make this a longer search.

use std::sync::LazyLock;

use exr::prelude::Encoding;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::environments::{self, RGBA, TILED, exr, radiance};
use crate::fixture::*;
use crate::{animation, compression, geometry, materials, nodes, variants};

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

static SCENES: LazyLock<[Gltf; 10]> = LazyLock::new(|| {
    [
        geometry::sparse(),
        geometry::morphed(),
        geometry::skinned(),
        compression::meshopt("TRIANGLES"),
        compression::draco(),
        nodes::cameras_and_lights(),
        materials::every_factor(),
        materials::layered(),
        Gltf::textured(&jpeg()),
        Gltf::textured(&webp(&[[1, 2, 3, 4], [9, 8, 7, 6]])),
    ]
});

static SKIES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let scanlines = exr(&RGBA, false, Encoding::SMALL_LOSSLESS);
    [scanlines, exr(&RGBA, true, TILED), radiance("RADIANCE", "-Y 1 +X 8")]
});

fn pointers(json: &Value, here: String, all: &mut Vec<String>) {
    match json {
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(i, v)| pointers(v, format!("{here}/{i}"), all));
        }
        Value::Object(map) => map.iter().for_each(|(k, v)| pointers(v, format!("{here}/{k}"), all)),
        _ => {}
    }
    all.push(here);
}

fn replacement() -> impl Strategy<Value = Value> {
    let odd = json!([
        -1,
        0.5,
        255,
        5121,
        5125,
        5126,
        1e17,
        4e9,
        1e38,
        -1e300,
        1e-300,
        u64::MAX,
        null,
        true,
        [],
        {},
        [0],
        "",
        "\n",
        "SCALAR",
        "VEC4",
        "MAT4",
        "INDICES",
        "COLOR",
    ]);
    prop_oneof![(0..8).prop_map(Value::from), prop::sample::select(odd.as_array().unwrap().clone())]
}

fn byte_edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0x7f), Just(0xff)];
    prop::collection::vec((any::<Index>(), byte), 1..5)
}

fn edit(bytes: &mut [u8], edits: &[(Index, u8)]) {
    edits.iter().for_each(|(at, byte)| *at.get_mut(bytes) = *byte);
}

fn assert_one_line(text: &str) {
    assert!(!text.is_empty() && !text.contains(char::is_control), "{text:?}");
}

fn check(bytes: &[u8]) {
    check_loaded(load(bytes));
}

fn check_loaded(loaded: Result<scene::Scene, scene::Error>) {
    match loaded {
        Err(error) => assert_one_line(&error.to_string()),
        Ok(scene) => {
            scene.warnings.iter().for_each(|line| assert_one_line(line));
            let bounds = scene.bounds();
            assert_eq!(bounds.is_some(), scene.triangle_count() > 0);
            assert!(
                bounds.is_none_or(|b| b.min.as_vec3().is_finite() && b.max.as_vec3().is_finite())
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn changed_json(
        which: Index,
        edits in prop::collection::vec((any::<Index>(), replacement()), 1..3),
    ) {
        let mut file = which.get(&*SCENES).clone();
        for (at, value) in edits {
            let mut all = Vec::new();
            pointers(&file.json, String::new(), &mut all);
            *file.json.pointer_mut(at.get(&all).as_str()).unwrap() = value;
        }
        check(&file.glb());
    }

    #[test]
    fn changed_animations_and_variants(
        at: Index,
        value in replacement(),
        edits in byte_edits(),
        time in -1f64..4.0,
    ) {
        for mut file in [animation::everything(), variants::shoes()] {
            let mut all = Vec::new();
            pointers(&file.json, String::new(), &mut all);
            *file.json.pointer_mut(at.get(&all).as_str()).unwrap() = value.clone();
            edit(&mut file.binary, &edits);
            check_loaded(file.load_with(|options| {
                options.time = Some(time);
                options.variant = file.json.get("extensions").map(|_| "1".into());
            }));
        }
    }

    #[test]
    fn changed_buffers(which: Index, edits in byte_edits()) {
        let mut file = which.get(&*SCENES).clone();
        edit(&mut file.binary, &edits);
        check(&file.glb());
    }

    #[test]
    fn changed_containers(which: Index, edits in byte_edits()) {
        let mut bytes = which.get(&*SCENES).glb();
        edit(&mut bytes, &edits);
        check(&bytes);
    }

    #[test]
    fn changed_skies(which: Index, edits in byte_edits()) {
        let mut bytes = which.get(&*SKIES).clone();
        edit(&mut bytes, &edits);
        match environments::load(&bytes) {
            Err(error) => assert_one_line(&error.to_string()),
            Ok((texels, _)) => {
                prop_assert!(texels.as_flattened().iter().all(|v| v.is_finite() && *v >= 0.0));
            }
        }
    }
}
