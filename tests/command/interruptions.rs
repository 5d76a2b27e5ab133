//! Readers that stall, hangups, a second run on a checkpoint, and a checkpoint that does not fit.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::Folder;

const JOB: &str = "render card.gltf --size 64 --device cpu --threads 1 --progress json -o out.png";

/// A command that is killed if the test fails first.
struct Running(Child);

impl Running {
    /// Starts a command, and waits for its first line of progress.
    fn tracing(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child)
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn exit_code(mut self) -> Option<i32> {
        wait_until(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The limit only keeps a hang from holding up the suite.
#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it hangs");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn endless(folder: &Folder, flags: &str) -> Command {
    folder.command(&format!("{JOB} --samples 16000000 --checkpoint saved {flags}"))
}

/// The command, run by a shell after a line of its own.
fn after(folder: &Folder, line: &str, kiln: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{line}; exec \"$@\""), "sh"]).arg(kiln.get_program());
    shell.args(kiln.get_args()).current_dir(folder.path(""));
    shell
}

#[test]
fn a_stalled_reader_stops_neither_the_job_nor_a_signal() {
    let folder = Folder::with_card();
    // A pair of sockets is a pipe that can be filled without waiting.
    let (mut full, _reader) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 4096]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let stalled = |mut command: Command| {
        let [stdout, stderr] = [(); 2].map(|()| OwnedFd::from(full.try_clone().unwrap()));
        Running(command.stdout(stdout).stderr(stderr).spawn().unwrap())
    };
    assert_eq!(stalled(folder.command(&format!("{JOB} --samples 4 -vvv"))).exit_code(), Some(0));
    assert_eq!(folder.png("out.png").size, [64, 64]);

    let job = stalled(endless(&folder, "--checkpoint-interval 0.01"));
    wait_until(|| folder.path("saved").exists());
    job.signal("TERM");
    assert_eq!(job.exit_code(), Some(130));
}

#[test]
fn a_hangup_writes_the_checkpoint_unless_it_is_ignored() {
    let folder = Folder::with_card();
    let job = Running::tracing(endless(&folder, ""));
    job.signal("HUP");
    assert!(job.exit_code() == Some(130) && folder.path("saved").exists());

    let folder = Folder::with_card();
    let finite = folder.command(&format!("{JOB} --samples 2048"));
    let job = Running::tracing(after(&folder, "trap '' HUP", &finite));
    job.signal("HUP");
    assert_eq!(job.exit_code(), Some(0));
}

#[test]
fn a_checkpoint_serves_one_run_at_a_time_and_a_killed_run_frees_it() {
    let folder = Folder::with_card();
    std::os::unix::fs::symlink("saved", folder.path("link")).unwrap();
    let first = Running::tracing(endless(&folder, "--checkpoint-interval 1e6"));
    let second =
        "render card.gltf --size 2 --samples 1 --env-color 1,1,1 -o other.exr --checkpoint";
    for name in ["saved", "link"] {
        folder.refuses(6, &format!("{second} {name}"), &[name, "another run"]);
    }
    folder.run(&format!("{second} beside"));
    first.signal("KILL");
    assert_eq!(first.exit_code(), None);
    folder.run(&format!("{second} saved"));
    let mut names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.all(|name| !name.to_string_lossy().starts_with(".kiln")));
}

#[test]
fn a_file_that_does_not_fit_costs_no_other() {
    let folder = Folder::with_card();
    let limited = |arguments: &str| {
        let output = after(&folder, "ulimit -f 32", &folder.command(arguments)).output().unwrap();
        assert_eq!(output.status.code(), Some(6), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    let said = limited(&format!(
        "{JOB} --samples 2 --checkpoint saved --checkpoint-interval 0 --stats s.json"
    ));
    assert!(
        said.contains("the job goes on") && said.contains("error: cannot write saved"),
        "{said}"
    );
    assert!(folder.png("out.png").size == [64, 64] && !folder.path("saved").exists());
    assert!(folder.json("s.json")["checkpoint_error"].is_string());

    let said = limited(
        "bake builtin:example --object Vase --size 128 --samples 1 --pass position,metallic -o {pass}.exr",
    );
    assert!(said.contains("error: cannot write position.exr"), "{said}");
    assert_eq!(folder.exr("metallic.exr").size, [128, 128]);
}
