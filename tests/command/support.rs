//! Runs the command in a folder of its own, and reads what it wrote.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use exr::prelude::{Vec2, read_first_rgba_layer_from_file};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A temporary folder that commands run in.
pub struct Folder(TempDir);

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// RGBA pixels, top row first.
#[derive(Debug, PartialEq)]
pub struct Pixels<T> {
    pub size: [usize; 2],
    pub values: Vec<[T; 4]>,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds [`card`] as `card.gltf`.
    pub fn with_card() -> Self {
        let folder = Self::new();
        folder.write("card.gltf", card().to_string());
        let corners = [[-1f32, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
        let uvs = [[0f32, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]];
        let floats = [corners.as_flattened(), uvs.as_flattened()].concat();
        folder.write("card.bin", bytemuck::cast_slice::<_, u8>(&floats));
        folder
    }

    /// A folder that holds copies of the files in this folder of the repository.
    pub fn with_copies_of(source: &str) -> Self {
        let folder = Self::new();
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        for entry in fs::read_dir(repository.join(source)).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    /// Writes [`card`] with a change, under a name.
    pub fn write_card(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut scene = card();
        change(&mut scene);
        self.write(name, scene.to_string());
    }

    /// Writes a graph of no nodes.
    pub fn write_graph(&self, name: &str, output: Value) {
        self.write(name, json!({ "version": 1, "output": output }).to_string());
    }

    /// Writes a grey PNG.
    pub fn write_png(&self, name: &str) {
        let file = fs::File::create(self.path(name)).unwrap();
        let mut writer = png::Encoder::new(file, 1, 1).write_header().unwrap();
        writer.write_image_data(&[128]).unwrap();
    }

    /// The command with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let binary = env::var_os("KILN_BINARY").unwrap_or(env!("CARGO_BIN_EXE_kiln").into());
        let mut command = Command::new(std::path::absolute(binary).unwrap());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a command that must end with this code.
    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Printed {
        let output = self.command(arguments).output().expect("KILN_BINARY must name the command");
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "kiln {arguments}\n{stdout}{stderr}");
        Printed { stdout, stderr }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        self.exits(0, arguments)
    }

    /// Runs a command that must end with this code, print one line that holds all of these words,
    /// and change no file.
    #[track_caller]
    pub fn refuses(&self, code: i32, arguments: &str, words: &[&str]) {
        let before = self.files();
        let Printed { stdout, stderr } = self.exits(code, arguments);
        let one_line = stdout.is_empty() && stderr.lines().count() == 1;
        let clear = stderr.starts_with("error: ") && words.iter().all(|word| stderr.contains(word));
        assert!(one_line && clear, "kiln {arguments} must say {words:?}, not\n{stdout}{stderr}");
        assert!(before == self.files(), "kiln {arguments} changed a file");
    }

    /// The `--device` of each device here. With `KILN_REQUIRE_GPU=1` one must be a GPU.
    pub fn devices(&self) -> Vec<String> {
        let listed = self.run("devices --json").json();
        let id = |device: &Value| device["id"].as_str().unwrap().to_owned();
        let ids: Vec<_> = listed["devices"].as_array().unwrap().iter().map(id).collect();
        let required = env::var_os("KILN_REQUIRE_GPU").is_some_and(|value| value == "1");
        assert!(!required || ids.len() > 1, "there is no GPU: {listed}");
        ids
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn exr(&self, name: &str) -> Pixels<f32> {
        let image = read_first_rgba_layer_from_file(
            self.path(name),
            |size, _| Pixels { size: [size.0, size.1], values: vec![[0.0; 4]; size.area()] },
            |pixels, Vec2(x, y), rgba: (f32, f32, f32, f32)| {
                pixels.values[y * pixels.size[0] + x] = rgba.into();
            },
        );
        image.unwrap().layer_data.channel_data.pixels
    }

    /// The codes of an RGBA PNG of 8 or 16 bits.
    pub fn png(&self, name: &str) -> Pixels<u16> {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(self.read(name))).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        assert_eq!(frame.color_type, png::ColorType::Rgba);
        let code = |bytes: &[u8]| bytes.iter().fold(0, |code, &byte| code << 8 | u16::from(byte));
        let codes: Vec<u16> = bytes.chunks(frame.bit_depth as usize / 8).map(code).collect();
        let size = [frame.width as usize, frame.height as usize];
        Pixels { size, values: codes.as_chunks().0.to_vec() }
    }

    /// Each entry of the folder, and its contents if it is a file.
    fn files(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).ok())).collect();
        files.sort();
        files
    }
}

impl Printed {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl<T: Copy> Pixels<T> {
    pub fn at(&self, x: usize, y: usize) -> [T; 4] {
        self.values[y * self.size[0] + x]
    }
}

/// What [`card`] emits.
pub const CARD_RADIANCE: [f32; 3] = [0.5, 0.25, 0.125];

/// A black, glowing square from −1 to 1 that faces +Z, named `Card`, and a copy that is out of view.
/// It fills the upper left quarter of the first camera's view, and all of the second's.
pub fn card() -> Value {
    let view = |half: f32| json!({ "type": "orthographic", "orthographic": { "xmag": half, "ymag": half, "znear": 0.1, "zfar": 9 } });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1, 2, 3] }],
        "nodes": [
            { "name": "Card", "mesh": 0 },
            { "name": "Copy", "mesh": 0, "translation": [10, 0, -2] },
            { "name": "Corner", "camera": 0, "translation": [1, -1, 3] },
            { "name": "Close", "camera": 1, "translation": [0, 0, 2] },
        ],
        "cameras": [view(2.0), view(0.5)],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "mode": 5, "material": 0 }] }],
        "materials": [{
            "emissiveFactor": CARD_RADIANCE,
            "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0 },
            "extensions": { "KHR_materials_specular": { "specularFactor": 0 } },
        }],
        "extensionsUsed": ["KHR_materials_specular"],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
        "buffers": [{ "uri": "card.bin", "byteLength": 80 }],
    })
}
