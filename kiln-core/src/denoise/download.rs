//! Fetches the networks' weights. Nothing else in Kiln uses the network.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use device_api::{Progress, Relay, Watch};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::weights::WeightsFile;
use crate::{Error, OutputFile, Result};

/// Intel's repository, at the commit of Open Image Denoise 2.5.
const INTEL: &str =
    "https://github.com/RenderKit/oidn-weights/raw/28883d1769d5930e13cf7f1676dd852bd81ed9e7";

const FILES: [WeightsFile; 5] = [
    WeightsFile::GUIDED,
    WeightsFile::GUIDED_SMALL,
    WeightsFile::UNGUIDED,
    WeightsFile::LIGHTMAP,
    WeightsFile::DIRECTIONS,
];

/// Downloads those of the networks' weights that a folder lacks or has damaged, 8 MB in all, and returns how many
/// files that was. They come from Intel's repository, or from a `mirror`: the URL of a folder. Each must have its
/// pinned SHA-256, and appears whole or not at all. Progress counts bytes.
///
/// # Errors
///
/// [`Error::Weights`] if a download fails or is another file, and [`Error::Output`] if one cannot be kept.
pub fn download_weights(
    folder: &Path,
    mirror: Option<&str>,
    watch: &mut dyn Watch,
) -> Result<usize> {
    download(&FILES, folder, mirror.unwrap_or(INTEL), watch)
}

fn download(
    files: &[WeightsFile],
    folder: &Path,
    source: &str,
    watch: &mut dyn Watch,
) -> Result<usize> {
    let missing = Vec::from_iter(files.iter().filter(|file| file.find(folder).is_err()));
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(600)));
    let agent = Agent::from(config.build());
    let total = missing.iter().map(|file| file.bytes).sum();
    let mut relay = Relay::new(watch, Progress::new(0, total));
    let mut done = 0;
    for file in &missing {
        fs::create_dir_all(folder).map_err(|cause| Error::Output { path: folder.into(), cause })?;
        let output = OutputFile::new(folder.join(file.name))?;
        let url = format!("{}/{}", source.trim_end_matches('/'), file.name);
        relay.start_step(done, 0..file.bytes);
        let response = agent.get(&url).call().map_err(ureq::Error::into_io);
        let fetched = response.and_then(|response| {
            file.read(Watched {
                source: response.into_body().into_reader(),
                read: 0,
                watch: &mut relay,
            })
        });
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::Weights(scene::printable(&format!(
                "cannot download {url}: {cause}; try again, or copy the file into {}",
                folder.display()
            )))
        };
        match fetched {
            _ if relay.is_cancelled() => return Err(Error::Cancelled),
            Ok(bytes) if file.is(&bytes) => output.write(|to| to.write_all(&bytes))?,
            Ok(_) => return Err(refuse(&format_args!("its SHA-256 is not {}", file.sha256))),
            Err(cause) => return Err(refuse(&cause)),
        }
        done += file.bytes;
    }
    relay.report_now(done);
    Ok(missing.len())
}

/// Tells a watch how much has been read, and ends early if that cancels.
struct Watched<'a, R> {
    source: R,
    read: u64,
    watch: &'a mut dyn Watch,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.watch.progress(Progress::new(self.read, u64::MAX)).is_break()
            || self.watch.is_cancelled()
        {
            return Ok(0);
        }
        self.source.read(bytes).inspect(|&len| self.read += len as u64)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::ops::ControlFlow;

    use super::*;

    /// Its bytes are `abc`, whose hash is the first example of FIPS 180.
    const FILE: WeightsFile = WeightsFile {
        name: "small.tza",
        bytes: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        ..WeightsFile::GUIDED
    };

    /// The URL of a server on the loopback, which answers by the first folder of a request's path.
    fn server() -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let (status, rest) = match head[0].split('/').nth(1).unwrap() {
                    "good" => ("200 OK", "Content-Length: 3\r\n\r\nabc"),
                    "moved" => {
                        ("302 Found", "Location: /good/small.tza\r\nContent-Length: 0\r\n\r\n")
                    }
                    "circle" => ("302 Found", "Location: /circle/\r\nContent-Length: 0\r\n\r\n"),
                    "cut" => ("200 OK", "Content-Length: 3\r\n\r\nab"),
                    "wrong" => ("200 OK", "Content-Length: 3\r\n\r\nabd"),
                    "long" => ("200 OK", "Content-Length: 5\r\n\r\nabcde"),
                    _ => ("404 Not Found", "Content-Length: 0\r\n\r\n"),
                };
                write!(&stream, "HTTP/1.1 {status}\r\nConnection: close\r\n{rest}").unwrap();
            }
        });
        url
    }

    #[test]
    fn a_download_follows_redirects_mends_a_damaged_file_and_is_not_repeated() {
        let (url, folder) = (server(), tempfile::tempdir().unwrap());
        let folder = folder.path().join("new");
        let mut last = Progress::default();
        let mut get = |path: &str| {
            let mut watch = |progress| {
                last = progress;
                ControlFlow::Continue(())
            };
            download(&[FILE], &folder, &format!("{url}/{path}"), &mut watch).unwrap()
        };
        assert_eq!([get("moved/"), get("absent")], [1, 0]);
        fs::write(folder.join(FILE.name), "ab").unwrap();
        assert_eq!(get("good"), 1);
        assert_eq!(fs::read(folder.join(FILE.name)).unwrap(), b"abc");
        assert_eq!(last, Progress::new(3, 3));
    }

    #[test]
    fn a_bad_download_names_its_cause_and_leaves_no_file() {
        let (url, folder) = (server(), tempfile::tempdir().unwrap());
        let get = |path: &str, watch: &mut dyn Watch| {
            let error = download(&[FILE], folder.path(), &format!("{url}/{path}"), watch);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "{path}");
            error.unwrap_err()
        };
        for (path, cause) in [
            ("cut", "disconnected"),
            ("wrong", "SHA-256"),
            ("long", "SHA-256"),
            ("absent", "404"),
            ("circle", "redirect"),
        ] {
            let error = get(path, &mut ());
            assert!(error.to_string().contains(cause) && error.exit_code() == 3, "{path}: {error}");
        }
        assert!(matches!(get("good", &mut |_| ControlFlow::Break(())), Error::Cancelled));
    }
}
