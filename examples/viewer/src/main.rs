//! `cargo run --release -- [SCENE.glb] [WIDTHxHEIGHT] [SAMPLES]` opens a window on a scene.
//!
//! The default scene is `builtin:example`.
//! The left button picks an object and drags it. The right button orbits, and the wheel zooms.
#![forbid(unsafe_code)]

mod view;

use std::env::args;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use kiln::scene::glam::{DAffine3, DVec2, DVec3, Vec2};
use kiln::scene::{Handle, Instance};
use kiln::{Environment, PixelFormat, RayQueries, RenderPass, RenderSettings, Renderer, Scene};
use minifb::{Key, MouseButton, MouseMode, Window, WindowOptions};

const BUDGET: Duration = Duration::from_millis(16);

/// An object that the left button holds.
struct Grip {
    instance: Handle<Instance>,
    /// Where it was, and the point of it that was under the mouse.
    transform: DAffine3,
    point: DVec3,
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut settings = RenderSettings::default();
    let size = args().nth(2).unwrap_or("960x540".into());
    let (width, height) = size.split_once('x').ok_or("give the size as WIDTHxHEIGHT")?;
    settings.size = [width.parse()?, height.parse()?];
    settings.tracing.samples = args().nth(3).map_or(Ok(1024), |samples| samples.parse())?;
    let scene = load(args().nth(1).filter(|path| path != "builtin:example"))?;
    let pivot = scene.bounds().map_or(DVec3::ZERO, |bounds| bounds.min.midpoint(bounds.max));
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let mut renderer = Renderer::new(&*device, &scene, &settings)?;

    let options = WindowOptions { resize: true, ..WindowOptions::default() };
    let mut window = Window::new("Kiln", width.parse()?, height.parse()?, options)?;
    let mut last = DVec2::ZERO;
    let mut was_down = false;
    let mut grip = None;
    let mut picked = String::from("Kiln");
    while window.is_open() && !window.is_key_down(Key::Escape) {
        let size = <[usize; 2]>::from(window.get_size()).map(|side| side.max(1) as u32);
        renderer.resize(size)?;
        let mouse = window.get_mouse_pos(MouseMode::Clamp).map_or(last, |at| Vec2::from(at).into());
        let movement = mouse - std::mem::replace(&mut last, mouse);
        let wheel = window.get_scroll_wheel().map_or(0.0, |(_, up)| up.into());
        let swing = if window.get_mouse_down(MouseButton::Right) { movement } else { DVec2::ZERO };
        if swing != DVec2::ZERO || wheel != 0.0 {
            renderer.set_camera(&view::orbit(renderer.camera(), pivot, swing, wheel))?;
        }

        let ray = view::ray(renderer.camera(), size, mouse);
        let is_down = window.get_mouse_down(MouseButton::Left);
        if is_down && !was_down {
            (picked, grip) = pick(&mut renderer, ray)?;
        } else if let Some(grip) = grip.as_ref().filter(|_| is_down && movement != DVec2::ZERO) {
            let shift = view::at_depth_of(renderer.camera(), ray, grip.point) - grip.point;
            let moved = DAffine3::from_translation(shift) * grip.transform;
            renderer.edit(|edit| edit.set_transform(grip.instance, moved))?;
        }
        was_down = is_down;

        let done = renderer.frame(BUDGET)?.progress.done;
        show(&mut window, &renderer)?;
        window.set_title(&format!("{picked}: {} samples", done / u64::from(size[0] * size[1])));
    }
    Ok(())
}

/// A file gets a white sky, since glTF has none.
fn load(path: Option<String>) -> kiln::Result<Scene> {
    let mut scene = path.as_ref().map_or_else(|| Ok(kiln::example_scene()), Scene::load)?;
    if path.is_some() {
        scene.environment = Environment::Color([1.0; 3]);
    }
    scene.dynamic = true;
    Ok(scene)
}

/// The name of what a ray meets, and a grip on it. The query uses the renderer's own scene.
fn pick(renderer: &mut Renderer, ray: kiln::Ray) -> kiln::Result<(String, Option<Grip>)> {
    let Some(hit) = RayQueries::of(renderer.scene()).closest_hits(&[ray])?[0] else {
        return Ok(("The sky".into(), None));
    };
    renderer.edit(|edit| {
        let instance = edit.handle::<Instance>(hit.instance as usize)?;
        let Instance { name, transform, .. } = edit.get(instance)?.clone();
        Ok((name, Some(Grip { instance, transform, point: view::along(ray, hit.t.into()) })))
    })
}

fn show(window: &mut Window, renderer: &Renderer) -> Result<(), Box<dyn Error>> {
    let display = kiln::Display::default();
    let bytes = renderer.film().pixels(RenderPass::Combined, PixelFormat::BYTE, Some(&display))?;
    let pixels = bytes.as_chunks().0.iter().map(|&[r, g, b, _]| u32::from_be_bytes([0, r, g, b]));
    let [width, height] = renderer.settings().size.map(|side| side as usize);
    Ok(window.update_with_buffer(&Vec::from_iter(pixels), width, height)?)
}
