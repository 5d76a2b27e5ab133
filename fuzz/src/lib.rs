//! What each fuzz target does with its input. Any error is a right answer; a panic, an abort or a hang
//! is a fault. An input that is accepted is also used, since a parser's checks are what make that safe.
#![forbid(unsafe_code)]

mod mutate;
mod seal;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kiln::scene::graph::{Graph, Shader};
use kiln::scene::{GlbEdits, ImportOptions};
use kiln::{
    BakePass, BakeSettings, Device, DeviceSpec, Environment, EvalSettings, MergeSettings,
    RenderPass, RenderSettings, Result, Runner, Scene, Texels,
};
use tempfile::TempDir;

pub use self::mutate::mutate_json;

/// The folders of the repository that hold the seeds, and the files that those refer to.
const SOURCES: [&str; 6] = [
    "examples/graphs",
    "fuzz/seeds",
    "kiln-core/src/parity/pinned",
    "scene/tests/graph",
    "tests/command/stored",
    "tests/command/stored/scenes",
];

/// A scene with more triangles is only loaded, since tracing it would starve the parser of runs.
const MOST_TRACED_TRIANGLES: u64 = 500;

static CPU: LazyLock<Box<dyn Device>> = LazyLock::new(|| DeviceSpec::Cpu.open(Some(1)).unwrap());

/// The files in the source folders whose names have one of these endings.
pub fn seeds(endings: &[&str]) -> Vec<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let entries = SOURCES.iter().flat_map(|it| fs::read_dir(repository.join(it)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| endings.iter().any(|it| path.to_string_lossy().ends_with(it))).collect()
}

thread_local! {
    /// Where inputs are written, beside the buffers and images that seeds name.
    static FOLDER: TempDir = {
        let folder = tempfile::tempdir().unwrap();
        for path in seeds(&[".bin", ".png", ".jpg", "card.gltf", ".1.part"]) {
            fs::copy(&path, folder.path().join(path.file_name().unwrap())).unwrap();
        }
        fs::copy(folder.path().join("checks.png"), folder.path().join("photo 100%.png")).unwrap();
        folder
    };
}

fn path(name: &str) -> PathBuf {
    FOLDER.with(|folder| folder.path().join(name))
}

fn write_input(bytes: &[u8]) -> PathBuf {
    let path = path("input");
    fs::write(&path, bytes).unwrap();
    path
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// Loads a scene of any format, renders it, and writes it back with a map attached.
pub fn gltf(bytes: &[u8]) -> Result<()> {
    let input = write_input(bytes);
    let scene = Scene::load(&input)?;
    if scene.triangle_count() > MOST_TRACED_TRIANGLES {
        return Ok(());
    }
    let mut edits = GlbEdits::new(&scene);
    let has_uvs = |&instance: &usize| {
        let mesh = &scene.meshes[scene.instances[instance].mesh];
        mesh.primitives.iter().all(|primitive| !primitive.uvs[0].is_empty())
    };
    let first = Vec::from_iter((0..scene.instances.len()).filter(has_uvs).take(1));
    edits.attach_occlusion(&first, fs::read(path("checks.png")).unwrap(), 0);
    let written = edits.apply(&input, &ImportOptions::default());

    let mut settings = RenderSettings::default();
    settings.size = [2, 2];
    settings.tracing.samples = 1;
    kiln::render(&**CPU, &scene, &settings, &mut ())?;
    Scene::load(write_input(&written?)).expect("Kiln reads what it wrote");
    Ok(())
}

/// Loads a shader graph, writes it and reads that again, and evaluates it.
pub fn graph(bytes: &[u8]) -> Result<()> {
    let shader = Shader::new(Graph::load(write_input(bytes))?)?;
    let written = shader.graph().to_json().expect("a graph that compiles can be written");
    let reread = Graph::from_json(&written).expect("Kiln reads what it wrote");
    assert_eq!(reread.to_json().unwrap(), written);

    let mut settings = EvalSettings::default();
    settings.size = [1, 1];
    kiln::evaluate(&**CPU, &shader, &settings, &mut ()).map(drop)
}

/// Resumes the render or the bake of `tests/command/stored` from a checkpoint.
pub fn checkpoint(bytes: &[u8]) -> Result<()> {
    static CARD: LazyLock<Scene> = LazyLock::new(|| {
        let mut scene = Scene::load(path("card.gltf")).unwrap();
        scene.environment = Environment::Color([0.0, 0.0, 1.0]);
        scene
    });
    let mut runner = Runner::new([&**CPU]);
    runner.checkpoint = Some(write_input(&seal::seal(bytes)));
    if contains(bytes, "\"bake\"") {
        let mut settings = BakeSettings::default();
        settings.passes = vec![BakePass::Emit, BakePass::Position];
        settings.size = [8, 8];
        settings.margin = 1;
        settings.texels = Texels::Centre;
        settings.samples = Some(3);
        runner.bake(&CARD, &settings, &mut ()).map(drop)
    } else {
        let mut settings = RenderSettings::default();
        settings.passes = vec![RenderPass::Combined, RenderPass::Normal];
        settings.size = [4, 4];
        settings.tracing.samples = 3;
        runner.render(&CARD, &settings, &mut ()).map(drop)
    }
}

/// Merges a part: alone, or with the stored second half if it is the first of two.
pub fn part(bytes: &[u8]) -> Result<()> {
    let mut parts = vec![write_input(&seal::seal(bytes))];
    if contains(bytes, "\"part\":[0,2]") {
        parts.push(path(if contains(bytes, "\"bake\"") { "bake.1.part" } else { "render.1.part" }));
    }
    let mut settings = MergeSettings::default();
    settings.mask = true;
    kiln::merge(&parts, &settings).map(drop)
}
