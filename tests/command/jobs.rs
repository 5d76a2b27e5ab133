//! Memory limits, signals, checkpoints, parts and several devices.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::Folder;

/// Jobs whose samples all differ.
const JOBS: &[&str] = &[
    "render builtin:example --size 40x30 --bounces 1",
    "bake builtin:example --size 32 --bounces 1 --object Vase --pass diffuse",
];

impl Folder {
    #[track_caller]
    fn stats(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} -o out.exr --stats stats.json"));
        self.json("stats.json")
    }
}

#[test]
fn the_version_names_the_numerics() {
    let numerics = format!("(numerics version {})\n", kiln::NUMERICS_VERSION);
    assert!(Folder::new().run("--version").stdout.ends_with(&numerics));
}

#[test]
fn a_sky_graph_and_checkpoints_leave_the_plan_as_it_is() {
    let folder = Folder::with_card();
    folder.write("sky.json", r#"{"version": 1, "output": 0.5, "nodes": {}}"#);
    let job = "render card.gltf --size 32 --samples 512 --env sky.json --device cpu";
    folder.refuses(5, &format!("{job} --memory-limit 1KiB -o out.exr"), &["needs at least"]);
    let stats = folder.stats(&format!(
        "{job} --memory-limit 1GiB --checkpoint saved --checkpoint-interval 0.001"
    ));
    assert_eq!((&stats["peak_bytes"], &stats["tiles"]), (&stats["planned_bytes"], &1.into()));
}

#[test]
fn a_dry_run_prints_the_plan_that_a_run_then_takes() {
    for job in JOBS {
        let folder = Folder::new();
        let job = format!("{job} --samples 1 --device cpu");
        let plan = folder.run(&format!("{job} -o out.exr --dry-run --json")).json();
        let figure = |name: &str| plan["devices"][0][name].as_u64().unwrap();
        let parts = ["fixed_bytes", "scene_bytes", "tile_bytes"].map(figure).iter().sum::<u64>();
        assert_eq!(plan["planned_bytes"], parts + figure("paths") * figure("bytes_per_path"));
        let table = folder.run(&format!("{job} -o out.exr --dry-run")).stdout;
        let total = table.lines().find(|line| line.contains("total")).unwrap();
        assert!(total.contains(&plan["planned_bytes"].to_string()), "{table}");
        assert!(!folder.path("out.exr").exists());
        assert_eq!(folder.stats(&job)["peak_bytes"], plan["planned_bytes"]);
        let words = ["1024 are available", "scene "];
        folder.refuses(5, &format!("{job} -o out.exr --memory-limit 1KiB"), &words);
    }
}

#[test]
fn full_hd_runs_in_16_mib() {
    let folder = Folder::with_card();
    let job = "render card.gltf --size 1920x1080 --samples 1 --bounces 0";
    let digest = folder.stats(job)["digest"].clone();
    for device in folder.devices() {
        let stats = folder.stats(&format!("{job} --memory-limit 16MiB --device {device}"));
        assert!(stats["digest"] == digest && stats["planned_bytes"] == stats["peak_bytes"]);
        assert!(
            stats["peak_bytes"].as_u64() <= Some(16 << 20) && stats["tiles"].as_u64() > Some(1)
        );
    }
}

#[test]
fn bad_flags_of_a_job_are_refused_before_the_work() {
    let folder = Folder::with_card();
    for (flags, word) in [
        ("--memory-limit 16MB", "MiB"),
        ("--memory-limit 99999999999GiB", "MiB"),
        ("--part 3/3", "0 to 2"),
        ("--part 1", "I/N"),
        ("--device cpu,cpu", "twice"),
        ("--checkpoint ./out.exr", "one file"),
        ("--checkpoint a --stats a", "one file"),
        ("--checkpoint-interval 1", "--checkpoint"),
        ("--part 0/2 --exposure 1", "kiln merge"),
        ("--json", "--dry-run"),
    ] {
        folder.refuses(2, &format!("render card.gltf -o out.exr {flags}"), &[word]);
    }
    folder.refuses(4, "render card.gltf -o out.exr --device cpu,cuda:99", &["CUDA"]);
    folder.refuses(6, "render card.gltf -o out.exr --checkpoint absent/a", &["absent/a"]);
    folder.refuses(6, "render card.gltf -o absent/a --part 0/2", &["absent/a"]);
    // Not even root can make a file there.
    #[cfg(target_os = "linux")]
    folder.refuses(6, "render card.gltf -o /proc/out.exr", &["/proc/out.exr"]);
}

/// Starts a job that would take hours, and signals it once it is under way. Returns its exit code,
/// and the first and the last progress that it printed.
#[cfg(unix)]
fn interrupt(folder: &Folder, job: &str, signal: &str) -> (Option<i32>, [Value; 2]) {
    let mut command = folder.command(&format!("{job} --samples 1000000 --progress json -o no.exr"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut lines = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let first = lines.next().unwrap();
    let second = lines.next().unwrap();
    while signal == "KILL" && !folder.path("saved").exists() {
        lines.next().unwrap();
    }
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let last = lines.last().unwrap_or(second);
    (child.wait().unwrap().code(), [first, last])
}

#[test]
#[cfg(unix)]
fn a_signal_leaves_a_checkpoint_that_the_job_goes_on_from() {
    for job in JOBS {
        let folder = Folder::new();
        let job = format!("{job} --device cpu --threads 1");
        let saving = format!("{job} --checkpoint saved");
        let killed = interrupt(&folder, &format!("{saving} --checkpoint-interval 0.1"), "KILL");
        let interrupted = interrupt(&folder, &saving, "INT");
        let terminated = interrupt(&folder, &saving, "TERM");
        assert_eq!([killed.0, interrupted.0, terminated.0], [None, Some(130), Some(130)]);
        assert!(interrupted.1[0]["done"].as_u64() > Some(0) && !folder.path("no.exr").exists());
        assert_eq!(terminated.1[0]["done"], interrupted.1[1]["done"]);

        let [done, total] = ["done", "total"].map(|name| terminated.1[1][name].as_u64().unwrap());
        let samples = format!("--samples {}", done * 1_000_000 / total + 2);
        let plain = folder.stats(&format!("{job} {samples}"));
        let resumed = folder.stats(&format!("{saving} {samples}"));
        assert_eq!(resumed["digest"], plain["digest"]);
        let traced = |stats: &Value| stats["devices"][0]["samples"].as_u64().unwrap();
        assert_eq!(traced(&resumed), traced(&plain) - done);
        let other = format!("{saving} {samples} --seed 1 -o out.exr");
        folder.refuses(3, &other, &["checkpoint saved", "seed 0, not 1"]);
    }
}

#[test]
fn parts_merge_to_the_files_of_a_plain_run() {
    for job in JOBS {
        let folder = Folder::new();
        let job = format!("{job} --samples 2");
        folder.run(&format!("{job} -o plain.png --png-bits 16 --stats plain.json"));
        folder.run(&format!("{job} -o 0.part --part 0/2"));
        folder.run(&format!("{job} -o 1.part --part 1/2"));
        folder.run("merge 1.part 0.part -o merged.png --png-bits 16");
        assert_eq!(folder.read("merged.png"), folder.read("plain.png"));
        assert_eq!(
            folder.stats("merge 0.part 1.part")["digest"],
            folder.json("plain.json")["digest"]
        );
        folder.refuses(3, "merge 1.part -o out.exr", &["0/2 is missing"]);
        folder.refuses(6, "merge 0.part 1.part -o absent/out.exr", &["absent/out.exr"]);
    }
}

#[test]
fn a_merge_writes_every_kind_of_file_that_a_bake_does() {
    let folder = Folder::with_card();
    let job = "bake card.gltf --object Card --pass ao --samples 2 --env-color 1,1,1";
    for (flags, part, merge, output, files) in [
        ("--size 16", "", "--scene card.gltf", "out.glb", &["out.glb"][..]),
        ("--vertex-colors", "", "--scene card.gltf", "out.glb", &["out.glb"]),
        ("--size 16", "--udim", "", "{udim}.exr", &["1001.exr"]),
        ("--size 16", "", "", "a.exr --report b.json --mask c.png", &["a.exr", "b.json", "c.png"]),
    ] {
        let take = |name: &&str| (folder.read(name), fs::remove_file(folder.path(name)).unwrap());
        folder.run(&format!("{job} {flags} -o {output}"));
        let plain: Vec<_> = files.iter().map(take).collect();
        for index in 0..2 {
            folder.run(&format!("{job} {flags} {part} --part {index}/2 -o {index}.part"));
        }
        folder.run(&format!("merge 0.part 1.part {merge} -o {output}"));
        assert!(files.iter().map(take).eq(plain), "{flags} to {output}");
    }
    folder.refuses(2, "merge 0.part 1.part -o out.glb", &["--scene"]);
    folder.write("card.bin", [&(-2f32).to_le_bytes(), &folder.read("card.bin")[4..]].concat());
    folder.refuses(2, "merge 0.part 1.part -o out.glb --scene card.gltf", &["scene"]);
}

#[test]
fn a_checkpoint_serves_whatever_only_finishing_reads() {
    let bake = "bake builtin:example --object Vase --size 32 --samples 2 --pass bent-normal,id";
    let render = "render builtin:example --size 8 --samples 2";
    for (job, first, second, other) in [
        (bake, "--margin 0", "--margin 3 --green down --id object", ("--seed 1", "seed")),
        (render, "--pass albedo", "--pass depth,combined", ("--pass combined", "passes albedo")),
    ] {
        let folder = Folder::new();
        let stats = |flags: &str| {
            folder.run(&format!("{job} {flags} -o {{pass}}.exr --stats stats.json"));
            folder.json("stats.json")
        };
        let before = stats(&format!("{first} --checkpoint saved"));
        let resumed = stats(&format!("{second} --checkpoint saved"));
        assert!(resumed["devices"][0]["samples"] == 0 && resumed["digest"] != before["digest"]);
        assert_eq!(resumed["digest"], stats(second)["digest"]);
        let refused = format!("{job} {} --checkpoint saved -o {{pass}}.exr", other.0);
        folder.refuses(3, &refused, &[other.1]);
    }
}

#[test]
fn a_checkpoint_knows_its_graphs_and_its_sky() {
    let folder = Folder::with_card();
    let graph = |level| folder.write("a.json", format!(r#"{{ "version": 1, "output": {level} }}"#));
    for flag in ["--env a.json", "--env-color 1,1,1 --shader emission=a.json"] {
        let job = format!("render card.gltf --size 4 -o out.exr --checkpoint saved {flag}");
        graph(0.5);
        folder.run(&format!("{job} --samples 1"));
        folder.run(&format!("{job} --samples 2"));
        folder.refuses(3, &format!("{job} --env-strength 2"), &["another scene or sky"]);
        graph(0.25);
        folder.refuses(3, &job, &["another scene or sky"]);
        fs::remove_file(folder.path("saved")).unwrap();
    }
}

/// A limit on the size of files fails a write as a full disk does, and needs no disk of its own.
#[test]
#[cfg(unix)]
fn a_full_disk_is_exit_6_and_the_old_files_survive() {
    let folder = Folder::new();
    let job = format!("{} --device cpu -o out.exr", JOBS[0]);
    folder.run(&format!("{job} --samples 1 --checkpoint saved"));
    let files = || ["out.exr", "saved"].map(|name| folder.read(name));
    let before = files();
    for (flags, name) in
        [("", "out.exr"), ("--part 0/2", "out.exr"), ("--checkpoint saved", "saved")]
    {
        let kiln = folder.command(&format!("{job} --samples 2 {flags}"));
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -f 4; exec \"$@\"", "sh"]).arg(kiln.get_program());
        let output = shell.args(kiln.get_args()).current_dir(folder.path("")).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(&format!("error: cannot write {name}")), "{stderr}");
        assert!(output.status.code() == Some(6) && files() == before);
        assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
    }
}

#[test]
fn a_task_takes_the_cores_that_slurm_allotted() {
    let folder = Folder::with_card();
    for variable in ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"] {
        let mut command = folder.command("render card.gltf -o out.exr --device cpu --dry-run");
        let output = command.env_remove("SLURM_CPUS_PER_TASK").env(variable, "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(", 1 thread)"), "{output:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_signal_is_exit_130_for_a_command_with_no_checkpoint_too() {
    let folder = Folder::new();
    folder.write("uv.json", r#"{"version": 1, "output": "@uv"}"#);
    let mut command = folder.command("eval uv.json -o no.exr --samples 1000000 --device cpu -vvv");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    log.next().unwrap().unwrap();
    let kill = format!("kill -TERM {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!folder.path("no.exr").exists());
}

#[test]
fn host_memory_lets_a_scene_pass_the_limit_and_says_what_lies_where() {
    let folder = Folder::new();
    for device in folder.devices() {
        let job =
            format!("render builtin:example --size 16x9 --samples 2 --device {device} -o a.exr");
        folder.run(&format!("{job} --stats whole.json"));
        let job = format!("{job} --memory-limit 300KiB");
        folder.refuses(5, &job, &["--host-memory"]);
        folder.refuses(5, &format!("{job} --host-memory 1KiB"), &["needs at least"]);

        let job = format!("{job} --host-memory 1GiB");
        let plan = folder.run(&format!("{job} --dry-run")).stdout;
        assert!(plan.lines().any(|it| it.contains("on host") && it.contains("scene vertices")));
        let said = folder.run(&format!("{job} --stats spilled.json")).stderr;
        assert!(said.contains("lie in the host's memory"), "{said}");
        let [whole, spilled] = ["whole.json", "spilled.json"].map(|name| folder.json(name));
        assert_eq!(whole["digest"], spilled["digest"]);
        let planned = folder.run(&format!("{job} --dry-run --json")).json();
        assert_eq!(planned["devices"][0]["on_host"], spilled["devices"][0]["on_host"]);
        assert_ne!(whole["devices"][0]["on_host"], spilled["devices"][0]["on_host"]);
    }
}
