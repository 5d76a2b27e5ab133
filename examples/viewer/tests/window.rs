//! Drives the viewer's window under Xvfb with xdotool, and reads the screen.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

const SIDE: usize = 96;

/// A square of side 1 at the origin, which glows red, and a camera 3 away from it. It fills a third of the view.
const SCENE: &str = r#"{
    "asset": { "version": "2.0" },
    "scenes": [{ "nodes": [0, 1] }],
    "nodes": [{ "name": "Square", "mesh": 0 }, { "camera": 0, "translation": [0, 0, 3] }],
    "cameras": [{ "type": "perspective", "perspective": { "yfov": 0.9273, "znear": 0.1 } }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }],
    "materials": [{ "emissiveFactor": [1, 0, 0], "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 1] } }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" }],
    "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
    "buffers": [{ "uri": "square.bin", "byteLength": 48 }]
}"#;

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Screen {
    display: String,
    file: PathBuf,
}

impl Screen {
    fn xdotool(&self, arguments: &str) -> String {
        let mut command = Command::new("xdotool");
        let output = command.args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool is installed").stdout).unwrap()
    }

    /// The first and the last column with red in it, and the same for the rows.
    fn red_box(&self) -> Option<[usize; 4]> {
        // The file ends with the pixels, as blue, green, red and a spare byte.
        let bytes = fs::read(&self.file).unwrap();
        let pixels = bytes[bytes.len() - 4 * SIDE * SIDE..].chunks(4).enumerate();
        let red = pixels.filter(|(_, it)| it[2] > 200 && it[1] < 100).map(|(index, _)| index);
        let (columns, rows) = (red.clone().map(|i| i % SIDE), red.map(|i| i / SIDE));
        Some([columns.clone().min()?, columns.max()?, rows.clone().min()?, rows.max()?])
    }

    #[track_caller]
    fn await_title(&self, title: &str) {
        wait(|| self.xdotool("search --name samples getwindowname"), |it| it.starts_with(title));
    }

    #[track_caller]
    fn await_box(&self, wanted: [usize; 4]) {
        let is_near = |found: [usize; 4]| (0..4).all(|i| found[i].abs_diff(wanted[i]) <= 1);
        wait(|| self.red_box(), |found| found.is_some_and(is_near));
    }
}

#[track_caller]
fn wait<T: std::fmt::Debug>(look: impl Fn() -> T, is_there: impl Fn(&T) -> bool) {
    for _ in 0..1200 {
        if is_there(&look()) {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("it stays at {:?}", look());
}

#[test]
fn the_mouse_picks_moves_and_orbits() {
    let folder = TempDir::new().unwrap();
    let corners = [-0.5f32, -0.5, 0.0, 0.5, -0.5, 0.0, -0.5, 0.5, 0.0, 0.5, 0.5, 0.0];
    fs::write(folder.path().join("square.bin"), corners.map(f32::to_le_bytes).concat()).unwrap();
    fs::write(folder.path().join("square.gltf"), SCENE).unwrap();

    let mut xvfb = Command::new("Xvfb");
    xvfb.args(["-displayfd", "1", "-noreset", "-screen", "0", &format!("{SIDE}x{SIDE}x24")]);
    xvfb.arg("-fbdir").arg(folder.path()).stdout(Stdio::piped());
    let mut xvfb = Killed(xvfb.spawn().expect("Xvfb is installed"));
    let number = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let screen = Screen { display: format!(":{number}"), file: folder.path().join("Xvfb_screen0") };
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_viewer"));
    viewer.args(["square.gltf", &format!("{SIDE}x{SIDE}"), "2"]).current_dir(&folder);
    let _viewer = Killed(viewer.env("DISPLAY", &screen.display).spawn().unwrap());
    screen.await_title("Kiln: 2 samples");
    screen.await_box([32, 63, 32, 63]);

    screen.xdotool("mousemove 5 5 mousedown 1");
    screen.await_title("The sky");
    // The viewer looks at the buttons once in a frame.
    screen.xdotool("mouseup 1 sleep 0.5 mousemove 40 40 mousedown 1");
    screen.await_title("Square");
    screen.xdotool("mousemove 40 20");
    screen.await_box([32, 63, 12, 43]);
    screen.xdotool("mousemove 40 40");
    screen.await_box([32, 63, 32, 63]);

    // After a turn of 0.54, the edges are at 96 × 0.5 cos / (3 ∓ 0.5 sin) from the middle.
    screen.xdotool("mouseup 1 sleep 0.5 mousemove 2 40 sleep 0.5 mousedown 3 mousemove 92 40");
    screen.await_box([33, 60, 31, 65]);

    screen.xdotool("mouseup 3 search --name samples windowsize 48 48");
    screen.await_box([17, 29, 15, 32]);
}
