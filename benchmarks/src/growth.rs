//! How a render's cost grows at ten times one of its sizes.

use anyhow::Result;

use crate::hall::Hall;
use crate::{Bench, paths, table};

pub fn run(bench: &Bench) -> Result<()> {
    let Hall { triangles, instances, lights } = bench.hall;
    let with = |hall| Bench { hall, ..*bench };
    let jobs = [
        ("Nothing", with(bench.hall)),
        ("Triangles", with(Hall { triangles: 10 * triangles, ..bench.hall })),
        ("Instances", with(Hall { instances: 10 * instances, ..bench.hall })),
        ("Lights", with(Hall { lights: 10 * lights, ..bench.hall })),
        ("Pixels", Bench { side: (10 * bench.side * bench.side).isqrt(), ..*bench }),
        ("Samples", Bench { samples: 10 * bench.samples, ..*bench }),
    ];
    table::start("Growth", &["Times ten", "Tracing, ms", "The rest, ms", "Device memory, MiB"]);
    for (name, job) in jobs {
        let stats = paths::render(&job, &job.hall.scene(), &paths::settings(&job))?;
        let rest = stats.seconds - stats.tracing_seconds;
        let mebibytes = stats.planned_bytes as f64 / f64::from(1 << 20);
        table::row(name, &[stats.tracing_seconds * 1e3, rest * 1e3, mebibytes]);
    }
    Ok(())
}
