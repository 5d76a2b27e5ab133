//! What the host may do to a process: redirect its streams and cap its memory.

use std::process::Command;

use serde_json::json;

use crate::support::{Folder, card};

/// Runs a script in which `kiln` is the command, and returns its exit code and standard error.
fn shell(folder: &Folder, script: &str) -> (Option<i32>, String) {
    let script = format!("kiln() {{ \"$0\" \"$@\" --device cpu --threads 1; }}; {script}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(folder.command("").get_program());
    let output = shell.current_dir(folder.path("")).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

const RENDER: &str = "kiln render card.gltf -o out.exr --size 4 --samples 1";

#[test]
fn a_log_that_cannot_be_written_does_not_end_the_job() {
    let folder = Folder::with_card();
    assert_eq!(shell(&folder, &format!("{RENDER} -vvv 2>/dev/full")).0, Some(0));
    assert_eq!(folder.exr("out.exr").size, [4, 4]);
}

#[test]
fn standard_output_as_a_file_is_added_to() {
    let folder = Folder::with_card();
    folder.write("log", "old\n");
    assert_eq!(shell(&folder, &format!("{RENDER} --stats /dev/stdout >>log")).0, Some(0));
    assert!(folder.read("log").starts_with(b"old\n{\n  \"device\": \"cpu\""));
}

#[test]
fn a_job_that_the_host_has_no_room_for_is_exit_5() {
    let folder = Folder::with_card();
    let mut scene = card();
    let strip = json!({"attributes": {"POSITION": 0}, "mode": 5, "material": 0});
    scene["meshes"][0]["primitives"] = vec![strip; 4096].into();
    scene["nodes"] = vec![json!({"mesh": 0}); 4096].into();
    scene["scenes"][0]["nodes"] = (0..4096).collect();
    folder.write("lights.gltf", scene.to_string());
    for job in [
        "bake card.gltf --pass uv --size 16384 --dry-run",
        "bake builtin:example --object Vase --pass uv,id,position,emit,albedo,metallic --size 4096",
        "render card.gltf --size 16384",
        "render lights.gltf --size 4",
    ] {
        let script = format!("ulimit -v 1500000; kiln {job} --samples 1 -o {{pass}}.exr");
        let (code, said) = shell(&folder, &script);
        assert!(code == Some(5) && said.contains("the host has no room"), "{job}: {said}");
    }
}
