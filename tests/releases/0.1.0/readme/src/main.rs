use kiln::{DeviceSpec, Mode, RenderSettings};

fn main() -> kiln::Result<()> {
    let scene = kiln::example_scene(); // or kiln::Scene::load("scene.glb")?
    let mut settings = RenderSettings::default();
    (settings.size, settings.tracing.samples) = ([64, 36], 4);

    let best = DeviceSpec::Auto.open(None)?;
    let first = kiln::render(&*best, &scene, &settings, &mut |progress: kiln::Progress| {
        eprintln!("{} of {} samples", progress.done, progress.total);
        std::ops::ControlFlow::Continue(()) // Break cancels
    })?;

    let cpu = DeviceSpec::Cpu.open(None)?;
    settings.tracing.mode = Some(Mode::Split);
    let second = kiln::render(&*cpu, &scene, &settings, &mut ())?;
    assert_eq!(first.stats.digest, second.stats.digest);
    kiln::ImageFile::new("example.png")?.write(&first.pictures[0], &Default::default())
}
