//! Bakes ambient occlusion with progress, cancels on the way, and goes on from a checkpoint.

use std::ops::ControlFlow;

use kiln::{BakePass, BakeSettings, Error, ImageFile, Progress, Runner};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let scene = kiln::example_scene();
    let mut settings = BakeSettings::default();
    settings.objects = vec!["Vase".into()];
    settings.passes = vec![BakePass::AmbientOcclusion];
    settings.size = [128, 128];
    settings.samples = Some(64);
    let mut runner = Runner::new([&*device]);
    runner.checkpoint = Some("vase-ao.checkpoint".into());

    let show = |Progress { done, total, .. }| println!("{done} of {total} samples");
    let mut impatient = |progress: Progress| {
        show(progress);
        if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let baked = match runner.bake(&scene, &settings, &mut impatient) {
        Err(Error::Cancelled) => {
            println!("cancelled; going on from the checkpoint");
            runner.bake(&scene, &settings, &mut |progress| {
                show(progress);
                ControlFlow::Continue(())
            })?
        }
        // A fast device is done before it first reports any progress.
        finished => finished?,
    };
    ImageFile::new("vase-ao.png")?.write(&baked.pictures[0], &Default::default())?;
    std::fs::remove_file("vase-ao.checkpoint")?;

    let unbroken = kiln::bake(&*device, &scene, &settings, &mut ())?;
    assert_eq!(baked.stats.digest, unbroken.stats.digest);
    println!("wrote vase-ao.png, with the bits of a bake that nothing stopped");
    Ok(())
}
