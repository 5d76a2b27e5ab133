//! `cargo run --release -- OUT.png [SAMPLES]` renders Kiln's example scene.

use std::env::args;
use std::error::Error;
use std::fs::File;

const SIZE: [u32; 2] = [640, 360];

fn main() -> Result<(), Box<dyn Error>> {
    let path = args().nth(1).ok_or("name the PNG to write")?;
    let samples = args().nth(2).map_or(Ok(64), |samples| samples.parse())?;
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let scene = kiln::example_scene();
    let resident = kiln::ResidentScene::new(&*device, &scene)?;
    let pixels = integrator::render(&*device, &resident, &scene.cameras[0], SIZE, samples)?;

    let channels = pixels.iter().flat_map(|pixel| pixel.to_array());
    let bytes: Vec<_> = channels.map(|linear| (linear.sqrt() * 255.0) as u8).collect();
    let mut png = png::Encoder::new(File::create(path)?, SIZE[0], SIZE[1]);
    png.set_color(png::ColorType::Rgb);
    Ok(png.write_header()?.write_image_data(&bytes)?)
}
