//! Renders as a viewport would: ever more samples, then another view, colour and place.

use kiln::scene::Camera;
use kiln::scene::glam::dvec3;
use kiln::{ImageFile, RenderPass, RenderSettings, Renderer};

fn main() -> kiln::Result<()> {
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let mut scene = kiln::example_scene();
    scene.dynamic = true;
    let mut settings = RenderSettings::default();
    settings.size = [192, 108];
    settings.tracing.samples = 1;
    let mut renderer = Renderer::new(&*device, &scene, &settings)?;

    for more in [1, 2, 4] {
        renderer.add_samples(more)?;
        show(&mut renderer, "progressive.png")?;
    }

    renderer.set_camera(&Camera::looking_at(dvec3(-2.0, 1.5, 3.0), dvec3(0.0, 0.5, 0.0), 0.6))?;
    let vase = scene.find_instances("Vase")?[0];
    let glaze = scene.meshes[scene.instances[vase].mesh].primitives[0].material;
    scene.materials[glaze].base_color = [0.8, 0.1, 0.05, 1.0];
    println!("a new colour uploads {} bytes", renderer.update(&scene)?);
    scene.instances[vase].transform.translation.y += 0.3;
    println!("a move uploads {} bytes", renderer.update(&scene)?);
    show(&mut renderer, "progressive-edited.png")
}

/// A window would take `film().pixels(…)`, which the device converts to bytes.
fn show(renderer: &mut Renderer, path: &str) -> kiln::Result<()> {
    let outcome = renderer.run(&mut ())?;
    println!("{path}: {} samples", outcome.progress.done);
    let picture = renderer.film().picture(RenderPass::Combined)?;
    ImageFile::new(path)?.write(&picture, &Default::default())
}
