//! The trained networks, against Intel's own library. These are ignored unless `KILN_OIDN` names it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use device_api::Device;
use kiln::{BakePass, Denoise, DenoiseSettings, Picture, RenderPass};
use oidn_oracle::{self as oidn, Filter};

use crate::models::{changed, job};
use crate::{Cases, bakes, cases, settings};

pub const CASES: Cases = cases![
    each_network_agrees_with_intels_library,
    a_render_and_a_bake_are_denoised_as_intel_would,
    the_networks_clean_every_pass_with_rays,
    the_networks_keep_charts_apart,
];

fn weights() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("weights");
        std::fs::create_dir_all(&folder).unwrap();
        oidn::copy_weights(&oidn::folder().unwrap(), &folder);
        folder
    });
    &FOLDER
}

#[track_caller]
fn assert_agrees(found: &Picture, filter: Filter) {
    let (wanted, _) = filter.run(&oidn::folder().unwrap(), 1);
    assert!(crate::error(found.pixels(), filter.inputs[0]) > 0.005, "it must change the picture");
    for (found, wanted) in found.pixels().iter().zip(wanted) {
        let is_near = |i: usize| (found[i] - wanted[i]).abs() <= 1e-4 * wanted[i].max(1.0);
        assert!((0..3).all(is_near), "{found:?} is not {wanted:?}");
    }
}

fn noisy(device: &dyn Device, denoise: Option<Denoise>, scene: &kiln::Scene) -> Vec<Picture> {
    let mut settings = settings([83, 50], 4);
    settings.passes = vec![RenderPass::Combined, RenderPass::Albedo, RenderPass::Normal];
    (settings.denoise, settings.weights) = (denoise, Some(weights().into()));
    kiln::render(device, scene, &settings, &mut ()).unwrap().pictures
}

fn each_network_agrees_with_intels_library(device: &dyn Device) {
    let pictures = noisy(device, None, &kiln::example_scene());
    let all = Vec::from_iter(pictures.iter().map(Picture::pixels));
    for (method, inputs, kind) in [
        (Denoise::Neural, 3, c"RT"),
        (Denoise::NeuralSmall, 3, c"RT"),
        (Denoise::Neural, 1, c"RT"),
        (Denoise::Neural, 1, c"RTLightmap"),
    ] {
        let settings = changed(DenoiseSettings::default(), |it| {
            (it.method, it.is_lightmap) = (method, kind != c"RT");
            it.weights = Some(weights().into());
        });
        let guides = (inputs == 3).then_some([&pictures[1], &pictures[2]]);
        let found = kiln::denoise(device, &pictures[0], guides, &settings, &mut ()).unwrap();
        let is_fast = method == Denoise::NeuralSmall;
        let filter =
            Filter { kind, switch: c"hdr", is_fast, size: [83, 50], inputs: &all[..inputs] };
        assert_agrees(&found.pictures[0], filter);
    }
}

/// With no mirror, the guides are the passes. A chart that fills its map has no border to mirror.
fn a_render_and_a_bake_are_denoised_as_intel_would(device: &dyn Device) {
    let mut scene = kiln::example_scene();
    scene.materials.iter_mut().for_each(|material| material.metallic = 0.0);
    let pictures = noisy(device, None, &scene);
    let inputs = &Vec::from_iter(pictures.iter().map(Picture::pixels));
    let filter = Filter { kind: c"RT", switch: c"hdr", is_fast: false, size: [83, 50], inputs };
    assert_agrees(&noisy(device, Some(Denoise::Neural), &scene)[0], filter);

    let mut job = job(&["Floor"], &[BakePass::Diffuse], [83, 50], 4);
    let bake = |job: &_| crate::models::bake(device, &bakes::yard(), job).pictures.remove(0);
    let lightmap = bake(&job);
    (job.denoise, job.weights) = (Some(Denoise::Neural), Some(weights().into()));
    assert_agrees(
        &bake(&job),
        Filter { kind: c"RTLightmap", inputs: &[lightmap.pixels()], ..filter },
    );
}

fn the_networks_clean_every_pass_with_rays(device: &dyn Device) {
    bakes::cleans_every_pass_with_rays(device, (Denoise::Neural, Some(weights())));
}

fn the_networks_keep_charts_apart(device: &dyn Device) {
    bakes::keeps_charts_apart(device, (Denoise::Neural, Some(weights())));
}
