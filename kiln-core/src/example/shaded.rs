//! Graphs that use every operation, and the example with every extended material or a low mesh, for `kiln parity`.

use scene::glam::{DAffine3, DVec3};
use scene::graph::{Graph, Shader};
use scene::{Instance, Material, MaterialInput, Mesh, Primitive, Scene, Volume};

use super::{add, example_scene, paint, shapes};

const NODES: &str = r#"{
    "place": { "type": "add", "a": "@object_position", "b": "@position" },
    "turned": { "type": "mapping", "vector": "place", "rotation_degrees": "@uv1", "scale": 3 },
    "cloud": { "type": "noise", "vector": "turned", "octaves": 3 },
    "cells": { "type": "voronoi", "vector": "turned", "feature": "border" },
    "squares": { "type": "checker", "vector": "@uv", "scale": 24 },
    "height": { "type": "mix", "a": "cloud", "b": "cells", "factor": 0.3 },
    "picture": { "type": "image", "file": "ridges", "space": "data" },
    "mapped": { "type": "normal_map", "color": "picture", "strength": 0.3 },
    "normal": { "type": "bump", "height": "height", "distance": 0.01, "normal": "mapped" },
    "across": { "type": "cross", "a": "normal", "b": "@direction" },
    "unit": { "type": "normalize", "value": "across" },
    "angle": { "type": "atan2", "a": "unit", "b": "turned" },
    "wave": { "type": "sine", "value": "angle" },
    "band": { "type": "modulo", "a": "wave", "b": 0.7 },
    "curve": { "type": "power", "a": "band", "b": "cloud" },
    "steps": { "type": "logarithm", "value": "curve" },
    "size": { "type": "length", "value": "steps" },
    "ratio": { "type": "divide", "a": "cells", "b": "size" },
    "part": { "type": "fraction", "value": "ratio" },
    "dark": { "type": "less_than", "a": "part", "b": "squares" },
    "blend": { "type": "combine", "x": "part", "y": "dark", "z": "cloud" },
    "positive": { "type": "absolute", "value": "blend" },
    "bounded": { "type": "clamp", "value": "positive", "low": 0.05, "high": 0.9 },
    "color": { "type": "multiply", "a": "bounded", "b": "@color" }
}"#;

/// The graph whose output is the node `color`, `normal`, `height` or `squares`.
pub(crate) fn shader(output: &str) -> Shader {
    let json = format!(r#"{{ "version": 1, "output": "{output}", "nodes": {NODES} }}"#);
    let mut graph = Graph::from_json(&json).expect("the graph is sound");
    graph.set_image("ridges", paint::ridges());
    Shader::new(graph).expect("the graph is within the limits")
}

fn materials<const N: usize>(scene: &Scene, names: [&str; N]) -> [usize; N] {
    names.map(|name| scene.find_materials(name).expect("the example has it")[0])
}

/// The example scene with glass, a clearcoat and an unlit material.
pub(crate) fn layered() -> Scene {
    let mut scene = example_scene();
    let [vase, bowl, jar, lintel] = materials(&scene, ["Vase", "Bowl", "Jar", "Lintel"]);
    let materials = &mut scene.materials;
    materials[vase].transmission = 1.0;
    materials[vase].base_color = [1.0; 4];
    materials[vase].volume = Some(Volume::new([0.3, 0.7, 0.9], 0.2));
    materials[jar].transmission = 0.7;
    materials[bowl].clearcoat = 1.0;
    materials[lintel].unlit = true;
    scene
}

/// [`layered`], with sheen, anisotropy, iridescence, dispersion and diffuse transmission.
pub(crate) fn with_all_lobes() -> Scene {
    let mut scene = layered();
    let [vase, bowl, terrace, greenware, screen] =
        materials(&scene, ["Vase", "Bowl", "Terrace", "Greenware", "Screen"]);
    let materials = &mut scene.materials;
    materials[vase].dispersion = 2.0;
    materials[vase].iridescence = 0.5;
    materials[bowl].anisotropy = 0.8;
    materials[bowl].anisotropy_rotation = 0.5;
    materials[terrace].sheen_color = [0.8, 0.4, 0.2];
    materials[terrace].sheen_roughness = 0.5;
    materials[greenware].iridescence = 1.0;
    materials[screen].diffuse_transmission = 0.6;
    scene
}

/// [`layered`], with smooth panes and with volumes that overlap, one of them around the camera.
pub(crate) fn glazed(shadows_pass_glass: bool) -> Scene {
    let mut scene = layered();
    let [vase, jar, screen] = materials(&scene, ["Vase", "Jar", "Screen"]);
    for pane in [jar, screen] {
        scene.materials[pane].transmission = 0.9;
        scene.materials[pane].metallic = 0.0;
        scene.materials[pane].roughness = 0.0;
    }
    let mut water = scene.materials[vase].clone();
    water.ior = 1.33;
    water.volume = Some(Volume::new([0.5, 0.8, 0.9], 8.0));
    let eye = scene.cameras[0].transform.translation;
    let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let faces = [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]];
    let pool = Primitive::new(corners, faces, scene.materials.len());
    let place = DAffine3::from_translation(eye) * DAffine3::from_scale(DVec3::splat(eye.length()));
    scene.instances.push(Instance::new("Pool", scene.meshes.len(), place));
    scene.meshes.push(Mesh::new("Pool", [pool]));
    scene.materials.push(water);
    scene.shadows_pass_glass = shadows_pass_glass;
    scene
}

/// The example scene with every lobe, panes, and graphs.
pub(crate) fn scene() -> Scene {
    let mut scene = with_all_lobes();
    let [terrace, screen, fire, jar, greenware] =
        materials(&scene, ["Terrace", "Screen", "Fire", "Jar", "Greenware"]);
    for (material, input, output) in [
        (terrace, MaterialInput::Normal, "normal"),
        (jar, MaterialInput::Normal, "normal"),
        (jar, MaterialInput::BaseColor, "color"),
        (terrace, MaterialInput::Roughness, "height"),
        (greenware, MaterialInput::BaseColor, "color"),
        (screen, MaterialInput::Alpha, "squares"),
        (fire, MaterialInput::Emission, "color"),
        (jar, MaterialInput::Roughness, "squares"),
        (terrace, MaterialInput::SheenColor, "color"),
    ] {
        scene.set_shader(&[material], input, &shader(output)).expect("the types fit");
    }
    scene
}

/// The example with a `Box` of hard edges that cuts through its `Jar`, and has a sixth of the UV square for each side.
pub(crate) fn boxed_jar() -> Scene {
    let mut scene = example_scene();
    let cuboid = shapes::cuboid([0.5, 0.6, 0.5]);
    let corners = cuboid.triangles.as_flattened().iter().map(|&it| cuboid.positions[it as usize]);
    let triangles = Vec::from_iter((0..12).map(|it| [0, 1, 2].map(|corner| 3 * it + corner)));
    let mut sides = Primitive::new(Vec::from_iter(corners), triangles, 0);
    for side in 0..6u8 {
        let square = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]];
        sides.uvs[0].extend(
            square.map(|[u, v]| [f32::from(side % 3 + u) / 3.0, f32::from(side / 3 + v) / 2.0]),
        );
    }
    let jar = scene.instances.iter().find(|it| it.name == "Jar").expect("the example has one");
    let place = jar.transform;
    add(&mut scene, "Box", sides, Material::default(), [place]);
    scene
}
