//! The scripts in `examples/slurm`, with a mock `sbatch`. `.ci/slurm` runs them on a real Slurm.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use crate::support::Folder;

/// Logs its options, and refuses a call that matches the pattern in `REFUSE`.
const SBATCH: &str = r#"#!/usr/bin/env bash
[[ -n $REFUSE && $* == $REFUSE ]] && echo 'sbatch: error: refused' >&2 && exit 1
[[ $1 == --test-only ]] && exit
all=$*
echo "${CUDA_VISIBLE_DEVICES+leaked }${all%%.sbatch*}" >>calls
echo "$(wc -l <calls)$CLUSTER"
"#;

fn script(folder: &Folder, name: &str, arguments: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg(format!("{}/../examples/slurm/{name}", env!("CARGO_MANIFEST_DIR")));
    command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    command.env("KILN", folder.command("").get_program());
    for name in ["CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_GPUS_ON_NODE"] {
        command.env_remove(name);
    }
    command
}

/// What `submit` did, and the options of each job that it queued, but for its log.
fn submit(options: &str, variables: &[(&str, &str)]) -> (Output, Vec<String>) {
    let folder = Folder::new();
    folder.write("calls", "");
    folder.write("sbatch.txt", SBATCH);
    // Another process writes the program: a test that forked while this one had it open would lock it.
    let copy = Command::new("cp").args(["sbatch.txt", "sbatch"].map(|it| folder.path(it))).status();
    assert!(copy.unwrap().success());
    fs::set_permissions(folder.path("sbatch"), Permissions::from_mode(0o755)).unwrap();

    let arguments = format!("4 work {options} -- render a.glb -- -o a.exr");
    let path = format!("{}:{}", folder.path("").display(), env::var("PATH").unwrap());
    let mut command = script(&folder, "submit", &arguments);
    let output = command.env("PATH", path).envs(variables.iter().copied()).output().unwrap();
    let options = |call: &str| {
        let words = call.split(' ').filter(|word| !word.contains('/') && *word != "--parsable");
        words.collect::<Vec<_>>().join(" ")
    };
    (output, String::from_utf8(folder.read("calls")).unwrap().lines().map(options).collect())
}

#[test]
fn the_merge_gets_the_options_but_those_for_gpus_and_the_array() {
    let shared = "--account=lab -p all --qos high --time=30";
    for own in [
        "--gpus=1",
        "--gpus 1 --mem-per-gpu 8G",
        "-G1 --gres gpu:1",
        "-G 1 --gpus-per-task=1 --array=0-3%2 -d afterok:9",
    ] {
        let (output, jobs) = submit(&format!("{own} {shared}"), &[("CUDA_VISIBLE_DEVICES", "0")]);
        assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"1 2\n"[..]), "{output:?}");
        let array = format!("--array=0-3 {own} {shared}");
        assert_eq!(jobs, [array, format!("{shared} --dependency=afterok:1")]);
    }
}

#[test]
fn the_merge_has_its_own_options_last_and_follows_the_array_to_its_cluster() {
    let variables = [("CLUSTER", ";west"), ("KILN_MERGE_SBATCH", "-p cpu --mem=4G")];
    let (output, jobs) = submit("-M east,west -p gpu", &variables);
    assert_eq!(output.stdout, b"1 2\n");
    let merge = "-M east,west -p gpu -p cpu --mem=4G --clusters=west --dependency=afterok:1";
    assert_eq!(jobs[1], merge);
}

#[test]
fn a_merge_that_slurm_would_refuse_queues_nothing() {
    let (output, jobs) = submit("", &[("REFUSE", "*merge.sbatch*")]);
    assert_eq!((output.status.code(), jobs.len()), (Some(1), 0));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("sbatch: error") && said.contains("nothing was submitted"), "{said}");
}

#[test]
fn a_merge_that_is_refused_late_leaves_the_id_of_the_array() {
    let (output, jobs) = submit("", &[("REFUSE", "*afterok*")]);
    assert_eq!((output.status.code(), &*output.stdout, jobs.len()), (Some(1), &b"1\n"[..], 1));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("job 1") && said.contains("work -o a.exr"), "{said}");
}

#[test]
fn a_task_whose_gpu_does_not_work_fails_unless_the_job_names_the_cpu() {
    let folder = Folder::with_card();
    let driver = cuda_stand_in::StandIn::absent().unwrap();
    let exit_code = |allotted: Option<(&str, &str)>, flags: &str| {
        let job = format!("2 . render card.gltf {flags} --size 4 --samples 1");
        let mut task = script(&folder, "part.sbatch", &job);
        driver.prepare(task.env("SLURM_ARRAY_TASK_ID", "0").envs(allotted), "").unwrap();
        task.output().unwrap().status.code()
    };
    let gpus =
        [("SLURM_JOB_GPUS", "3"), ("SLURM_GPUS_ON_NODE", "1"), ("CUDA_VISIBLE_DEVICES", "0")];
    for gpu in gpus {
        for flags in ["", "--device auto", "--device=auto"] {
            assert_eq!(exit_code(Some(gpu), flags), Some(4), "{gpu:?} {flags}");
        }
    }
    assert!(!folder.path("0.part").exists());
    assert_eq!(exit_code(Some(gpus[0]), "--device cpu"), Some(0));
    assert_eq!(exit_code(Some(("CUDA_VISIBLE_DEVICES", "NoDevFiles")), ""), Some(0));
    assert_eq!(exit_code(None, ""), Some(0));
    assert!(folder.path("0.part").exists());
}
