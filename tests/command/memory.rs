//! What a job takes of the host's memory, against its plan and against the size of its work.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::support::{Folder, card};

const MIB: u64 = 1 << 20;
const ON_CPU: &str = "--device cpu --threads 2";

/// The most memory that a command which must succeed has had resident.
fn peak(folder: &Folder, arguments: &str) -> u64 {
    peak_of(folder.command(arguments))
}

fn peak_of(mut command: Command) -> u64 {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut kib = 0;
    loop {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        kib = line.map_or(kib, |line| line.trim_end_matches("kB").trim().parse().unwrap());
        if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success() && kib > 0, "{command:?}: {status}");
            return kib << 10;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn within(folder: &Folder, mib: u64, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    command.env("KILN_HOST_MIB", mib.to_string());
    command
}

#[track_caller]
fn assert_no_room(mut command: Command, words: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    let is_clear = said.contains("the host has no room") && said.contains(words);
    assert!(output.status.code() == Some(5) && is_clear, "{command:?}: {said}");
}

/// The card, with a graph of noise as `height.json`.
fn with_card_and_graph() -> Folder {
    let folder = Folder::with_card();
    let nodes = json!({"bumps": {"type": "noise", "vector": "@uv", "scale": 300, "octaves": 1}});
    folder
        .write("height.json", json!({"version": 1, "output": "bumps", "nodes": nodes}).to_string());
    folder
}

#[test]
fn the_planned_peak_is_the_measured_one_or_a_little_more() {
    let folder = Folder::with_card();
    for job in [
        "render card.gltf --size 2048 -o out.png",
        "render card.gltf --size 1200 --pass combined,albedo,depth -o {pass}.png",
        "bake card.gltf --object Card --size 2048 --pass albedo,uv -o {pass}.png",
    ] {
        let job = format!("{job} --samples 1 --bounces 0 {ON_CPU}");
        let plan = folder.run(&format!("{job} --dry-run --json")).json();
        let planned = plan["host"]["peak_bytes"].as_u64().unwrap();
        let measured = peak(&folder, &job);
        assert!(
            (measured..measured * 5 / 4 + 16 * MIB).contains(&planned),
            "{job}: {measured} {plan}"
        );
    }
}

#[test]
fn each_command_is_refused_a_little_below_its_peak_and_runs_a_little_above() {
    let folder = with_card_and_graph();
    let bake = format!("bake card.gltf --object Card --size 2048 --pass uv --samples 1 {ON_CPU}");
    folder.run(&format!("{bake} --part 0/1 -o 0.part"));
    for job in [
        format!("{bake} --memory-limit 4MiB -o out.png"),
        "merge 0.part -o out.png".into(),
        format!("eval height.json --size 2048 -o out.png {ON_CPU}"),
        format!(
            "displace card.gltf --object Card --shader height.json --subdivide 9 -o out.glb {ON_CPU}"
        ),
    ] {
        let mib = peak(&folder, &job) / MIB;
        assert_no_room(within(&folder, mib * 9 / 10, &job), "KILN_HOST_MIB leaves");
        peak_of(within(&folder, mib * 5 / 4 + 24, &job));
    }
}

#[test]
fn the_cpu_takes_smaller_tiles_where_the_host_is_short() {
    let folder = Folder::with_card();
    let job =
        format!("render card.gltf --size 2048 --samples 1 --bounces 0 {ON_CPU} -o out.exr --stats");
    let mib = peak(&folder, &format!("{job} free.json")) / MIB - 16;
    assert!(peak_of(within(&folder, mib, &format!("{job} short.json"))) < mib * MIB);
    let [free, short] = ["free.json", "short.json"].map(|name| folder.json(name));
    assert!(free["tiles"] == 1 && short["tiles"] != 1 && free["digest"] == short["digest"]);
}

#[test]
fn a_dry_run_and_a_part_hold_no_more_than_their_share() {
    let folder = Folder::with_card();
    // The list of this bake's texels has 128 MiB, and the sums of the render 1 GiB.
    let bake = "bake card.gltf --object Card --pass uv --size 4096";
    for job in [bake, "render card.gltf --size 8192"] {
        for share in ["--dry-run", "--part 0/4096", "--part 77/4096"] {
            let bytes = peak(&folder, &format!("{job} {share} --samples 1 {ON_CPU} -o out.exr"));
            assert!(bytes < 64 * MIB, "{job} {share}: {bytes}");
        }
    }
}

#[test]
fn high_to_low_takes_memory_by_its_objects_and_not_by_their_pairs() {
    let folder = Folder::with_card();
    let count = 5000;
    for (file, name) in [("low.gltf", "card_low"), ("high.gltf", "card_high")] {
        let mut scene = card();
        scene["materials"] = json!([{}]);
        let node = |index: u32| json!({"name": name, "mesh": 0, "translation": [3 * index, 0, 0]});
        scene["nodes"] = (0..count).map(node).collect();
        scene["scenes"][0]["nodes"] = (0..count).collect();
        folder.write(file, scene.to_string());
    }
    let job =
        "bake low.gltf --high high.gltf --cage-extrusion 0.1 --pass normal --size 8 -o out.exr";
    for names in ["", "--match-names"] {
        // A word for each pair would be 190 MiB.
        let bytes = peak(&folder, &format!("{job} {names} {ON_CPU}"));
        assert!(bytes < 96 * MIB, "{names}: {bytes}");
    }
}

#[test]
fn a_bvh_that_does_not_fit_is_refused_while_it_is_built() {
    let folder = with_card_and_graph();
    folder.run(&format!(
        "displace card.gltf --object Card --shader height.json --subdivide 9 -o fine.glb {ON_CPU}"
    ));
    let job = format!("render fine.glb --size 1 --samples 1 -o out.exr {ON_CPU}");
    let mib = peak(&folder, &job) / MIB;
    assert_no_room(within(&folder, mib * 3 / 4, &job), "KILN_HOST_MIB leaves");
}

/// The exit code and the standard error of a command under a limit of its address space.
fn limited(folder: &Folder, mib: u64, arguments: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -v {}; exec \"$0\" {arguments}", mib << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(folder.command("").get_program());
    let output = shell.current_dir(folder.path("")).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn under_any_limit_of_addresses_a_job_ends_or_is_refused() {
    let folder = with_card_and_graph();
    for job in [
        "displace card.gltf --object Card --shader height.json --subdivide 9 -o out.glb",
        "bake card.gltf --object Card --size 1500 --pass uv -o out.png",
    ] {
        let results = (5..=15).map(|step| limited(&folder, 20 * step, &format!("{job} {ON_CPU}")));
        let results: Vec<_> = results.collect();
        let mut codes: Vec<_> = results.iter().map(|(code, _)| *code).collect();
        codes.sort_unstable();
        codes.dedup();
        assert_eq!(codes, [Some(0), Some(5)], "{job}: {results:?}");
    }
}

#[test]
fn threads_that_cannot_be_started_are_an_error() {
    let folder = with_card_and_graph();
    for job in ["render card.gltf --size 4", "eval height.json --size 4"] {
        for mib in [90, 1000] {
            let job = format!("{job} --device cpu --threads 4096 -o out.exr");
            let (code, said) = limited(&folder, mib, &job);
            let is_clear = said.lines().count() == 1 && said.contains("ask for fewer");
            assert!(code == Some(4) && is_clear, "{job} in {mib} MiB: {said}");
        }
    }
}
