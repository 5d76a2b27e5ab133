//! Checkpoints and parts of format version 1, which every later release must read.
//!
//! The card glows and reflects nothing, so the right pictures depend on no random number.

mod scenes;

use xxhash_rust::xxh3::xxh3_64;

use crate::support::Folder;

struct Stored {
    /// The files were made by this with `--samples 2`, and `--checkpoint` or `--part I/2`.
    job: &'static str,
    passes: [&'static str; 2],
    checkpoint: &'static [u8],
    parts: [&'static [u8]; 2],
}

const STORED: [Stored; 2] = [
    Stored {
        job: "render card.gltf --size 4 --pass combined,normal --env-color 0,0,1",
        passes: ["combined", "normal"],
        checkpoint: include_bytes!("render.checkpoint"),
        parts: [include_bytes!("render.0.part"), include_bytes!("render.1.part")],
    },
    Stored {
        job: "bake card.gltf --size 8 --pass emit,position --margin 1 --texels centre --env-color 0,0,1",
        passes: ["emit", "position"],
        checkpoint: include_bytes!("bake.checkpoint"),
        parts: [include_bytes!("bake.0.part"), include_bytes!("bake.1.part")],
    },
];

impl Stored {
    /// A folder with the files, and the pictures and figures of a plain run of three samples.
    fn folder(&self) -> Folder {
        let folder = Folder::new();
        folder.write("card.gltf", include_bytes!("card.gltf"));
        folder.write("checkpoint", self.checkpoint);
        folder.write("0.part", self.parts[0]);
        folder.write("1.part", self.parts[1]);
        folder.run(&format!("{} --samples 3 -o plain.{{pass}}.exr --stats plain.json", self.job));
        folder
    }

    /// Runs a command that must give the plain run's pictures, and returns what it said.
    #[track_caller]
    fn gives_the_pictures(&self, folder: &Folder, command: &str) -> String {
        let printed = folder.run(&format!("{command} -o out.{{pass}}.exr --stats out.json"));
        for pass in self.passes {
            let [plain, out] =
                ["plain", "out"].map(|name| folder.exr(&format!("{name}.{pass}.exr")));
            let pairs = plain.values.as_flattened().iter().zip(out.values.as_flattened());
            let error = pairs.map(|(plain, out)| (plain - out).abs()).sum::<f32>();
            assert!(plain.size == out.size && error < 1e-4, "{pass}: {out:?} is not {plain:?}");
            assert!(plain.values.iter().any(|pixel| *pixel != plain.values[0]));
        }
        printed.stderr
    }

    fn resumed(&self) -> String {
        format!("{} --samples 3 --checkpoint checkpoint", self.job)
    }
}

#[test]
fn checkpoints_of_version_1_resume() {
    for stored in STORED {
        let folder = stored.folder();
        stored.gives_the_pictures(&folder, &stored.resumed());
        let traced = |name| folder.json(name)["devices"][0]["samples"].as_u64().unwrap();
        assert!((1..=traced("plain.json") / 3).contains(&traced("out.json")));
    }
}

#[test]
fn parts_of_version_1_merge() {
    for stored in STORED {
        stored.gives_the_pictures(&stored.folder(), "merge 0.part 1.part");
    }
}

/// The same file, as numerics that no release has would have written it.
fn with_other_numerics(file: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    let field = br#"{"numerics":[1]"#;
    assert!(file[16..].starts_with(field));
    file[16 + field.len() - 2] = b'0';
    let end = 16 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    let checksum = xxh3_64(&file[..end]).to_le_bytes();
    file[end..end + 8].copy_from_slice(&checksum);
    file
}

#[test]
fn files_of_other_numerics_give_the_right_pictures_and_a_warning() {
    for stored in STORED {
        let folder = stored.folder();
        folder.write("checkpoint", with_other_numerics(stored.checkpoint));
        folder.write("1.part", with_other_numerics(stored.parts[1]));
        // The checkpoint that the first run leaves still has those samples.
        for command in [&stored.resumed(), &stored.resumed(), "merge 0.part 1.part"] {
            let said = stored.gives_the_pictures(&folder, command);
            assert!(said.contains("samples of numerics version 0"), "{said}");
        }
    }
}
