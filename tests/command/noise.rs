//! `--noise`, `--denoise`, `--time-limit`, `kiln denoise` and `kiln weights`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::Folder;

const RENDER: &str = "render builtin:example --size 45x26 --bounces 1";

#[test]
fn parts_of_an_adaptive_job_are_denoised_by_their_merge() {
    let folder = Folder::new();
    let bake = "bake builtin:example --object Vase --size 32 --bounces 1 --pass diffuse,samples";
    for job in [&format!("{RENDER} --pass combined,samples"), bake] {
        let job = format!("{job} --samples 40 --noise 0.04 --clamp 5");
        folder.run(&format!("{job} -o noisy-{{pass}}.exr --stats noisy.json"));
        let job = format!("{job} --denoise filter");
        folder.run(&format!("{job} -o whole-{{pass}}.png --stats whole.json"));
        for (index, device) in folder.devices().iter().cycle().take(2).enumerate() {
            folder.run(&format!("{job} -o {index}.part --part {index}/2 --device {device}"));
        }
        folder.run("merge 0.part 1.part -o merged-{pass}.exr --stats merged.json");
        let [noisy, whole, merged] =
            ["noisy", "whole", "merged"].map(|name| folder.json(&format!("{name}.json")));
        assert!(whole["digest"] == merged["digest"] && whole["digest"] != noisy["digest"]);
        assert_eq!(folder.exr("noisy-samples.exr"), folder.exr("merged-samples.exr"));
        assert_eq!(folder.png("whole-samples.png").values.iter().map(|it| it[0]).max(), Some(255));

        let plan = folder.run(&format!("{job} -o {{pass}}.exr --dry-run --json")).json();
        assert_eq!(plan["planned_bytes"], whole["peak_bytes"]);
        assert!(plan["devices"][0]["denoising_bytes"].as_u64().unwrap() > 0);
    }
}

#[test]
fn a_time_limit_says_how_to_repeat_the_run() {
    let folder = Folder::new();
    let said = folder.run(&format!("{RENDER} -o a.exr --time-limit 0.2 --stats a.json")).stderr;
    let samples = &folder.json("a.json")["samples"];
    assert!(said.contains(&format!("--samples {samples} ")), "{said}");
    folder.run(&format!("{RENDER} -o b.exr --samples {samples}"));
    assert_eq!(folder.exr("a.exr"), folder.exr("b.exr"));
    folder.refuses(2, &format!("{RENDER} -o a.part --part 0/2 --time-limit 1"), &["--part"]);
}

#[test]
fn any_picture_is_denoised_and_a_wrong_guide_is_named() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} --samples 2 --pass combined,albedo,normal -o {{pass}}.exr"));
    folder.run("render builtin:example --size 8 --samples 1 -o small.exr");
    folder.write_png("grey.png");
    let denoise = "denoise combined.exr --denoise filter";
    folder.run(&format!("{denoise} -o plain.exr"));
    folder.run(&format!("{denoise} --albedo albedo.exr --normal normal.exr -o guided.exr"));
    let [noisy, plain, guided] =
        ["combined", "plain", "guided"].map(|it| folder.exr(&format!("{it}.exr")));
    assert!(noisy != plain && plain != guided && guided.values.iter().all(|it| it[3] == 1.0));

    for (code, rest, words) in [
        (3, "--albedo small.exr --normal normal.exr -o x.exr", &["albedo is 8x8", "45x26"][..]),
        (3, "--albedo grey.png --normal normal.exr -o x.exr", &["grey.png", "OpenEXR"]),
        (2, "--albedo albedo.exr -o x.exr", &["--normal"]),
        (2, "-o combined.exr", &["both an input and an output"]),
        (5, "-o x.exr --memory-limit 1KiB", &["filter's"]),
    ] {
        folder.refuses(code, &format!("{denoise} {rest}"), words);
    }
}

#[test]
fn bad_values_and_bad_weights_stop_a_job_before_it_traces() {
    let folder = Folder::new();
    let job = format!("{RENDER} -o x.exr --samples 16777216 --env-color 1,1,1");
    folder.refuses(2, &format!("{job} --noise 2"), &["noise", "0 to 1"]);
    folder.refuses(2, &format!("{job} --clamp 0"), &["clamp", "positive"]);
    let neural = format!("{job} --denoise neural --weights .");
    folder.refuses(
        3,
        &neural,
        &["rt_hdr_alb_nrm.tza", "missing", "kiln weights", "--denoise filter"],
    );
    folder.write("rt_hdr_alb_nrm.tza", b"\xd7\x41\x02\x00 and no more");
    folder.refuses(3, &neural, &["damaged", "kiln weights"]);
    folder.write("rt_hdr_alb_nrm.tza", "version https://git-lfs.github.com/spec/v1\n");
    folder.refuses(3, &neural, &["Git LFS"]);

    let mut named = folder.command(&format!("{job} --denoise neural-small"));
    let said = named.env("KILN_WEIGHTS", "elsewhere").output().unwrap().stderr;
    assert!(String::from_utf8(said).unwrap().contains("elsewhere/rt_hdr_alb_nrm_small.tza"));
}

#[test]
fn a_download_with_a_wrong_hash_is_not_kept() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("weights --weights . --from http://{}/x", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(&stream, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nother").unwrap();
    });
    Folder::new().refuses(3, &command, &["/x/rt_hdr_alb_nrm.tza", "SHA-256"]);
}
