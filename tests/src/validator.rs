//! Khronos' glTF validator, which `.ci/run` installs from npm.
//!
//! A test that needs it shows as ignored without it. With `KILN_REQUIRE_VALIDATOR=1` it fails instead.

use std::env;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::Trial;

const PACKAGE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../target/gltf-validator/node_modules/gltf-validator");

/// Prints each error and warning. It loads no other file, so a GLB that refers to one fails.
const SCRIPT: &str = r#"
const options = { externalResourceFunction: () => Promise.reject("not self-contained") };
const bytes = new Uint8Array(require("fs").readFileSync(0));
require(process.argv[1]).validateBytes(bytes, options).then(report => {
    for (const { severity, code, pointer, message } of report.issues.messages)
        if (severity < 2) console.log(`${code} at ${pointer}: ${message}`);
});"#;

/// A test that calls [`complaints`].
pub fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    let required = env::var_os("KILN_REQUIRE_VALIDATOR").is_some_and(|value| value == "1");
    let run = move || {
        test();
        Ok(())
    };
    Trial::test(format!("validator::{name}"), run)
        .with_ignored_flag(!required && !Path::new(PACKAGE).is_dir())
}

/// The validator's errors and warnings about a GLB, a line each. Panics if it cannot run.
pub fn complaints(glb: &[u8]) -> Vec<String> {
    let mut node = Command::new("node");
    node.args(["--eval", SCRIPT, PACKAGE]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = node.spawn().expect("Node.js runs");
    child.stdin.take().expect("it is piped").write_all(glb).expect("the validator reads");
    let output = child.wait_with_output().expect("the validator ends");
    assert!(output.status.success(), "the validator failed; `.ci/run` installs it");
    String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
}
