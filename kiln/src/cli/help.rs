//! The examples that end each `--help`. A test has the parser read them all.

pub const KILN: &str = "\
Examples:
  kiln preview model.glb -o model.png
  kiln render builtin:example -o example.png --size 1280x720
  kiln render scene.glb -o scene.exr --env sky.exr --samples 1024 --device cuda
  kiln bake scene.glb -o ao.png --object Chair --pass ao
  kiln lightmap level.glb -o lit.glb
  kiln render scene.glb -o scene.exr --device cuda:0,cuda:1 --checkpoint scene.checkpoint
  kiln parity

Exit codes: 0 done, 1 a check failed, 2 usage, 3 bad input, 4 device missing or faulted,
5 out of memory, 6 output not written, 130 interrupted.";

pub const DEVICES: &str = "\
Examples:
  kiln devices --json";

pub const INFO: &str = "\
Examples:
  kiln info scene.glb";

pub const PREVIEW: &str = "\
Examples:
  A picture for a shop, and one of each model in a folder
  kiln preview chair.glb -o chair.png
  kiln preview chair.glb table.fbx lamp.obj -o {name}.jpg --size 1200
  With alpha, from a side of your choice
  kiln preview chair.glb -o chair.webp --background none --orbit -40,15
  A turntable that can be resumed, and an animation
  kiln preview chair.glb -o turn-{frame}.png --turntable 48 --checkpoint turn.json
  kiln preview fox.glb -o walk-{frame}.png --frames --animation Walk";

pub const RENDER: &str = "\
Examples:
  Under a sky, and clean with few samples
  kiln render scene.glb -o scene.png --size 1920x1080 --env sky.exr --exposure 1
  kiln render scene.glb -o scene.png --samples 1024 --noise 0.02 --denoise filter
  A camera of your own, with depth of field
  kiln render scene.glb -o close.jpg --orbit 30,15 --look-at 0,1,0 --distance 3 --f-stop 2 --tonemap agx
  For a compositor: alpha, a shadow, and passes as layers
  kiln render scene.glb -o all.exr --background none --shadow-catcher --pass combined,normal,depth --half
  One of four shares of an animation's frames
  kiln render scene.glb -o shot-{frame}.exr --frames 0-239 --part 0/4
  A long job that can be stopped, and a part of one
  kiln render scene.glb -o scene.exr --samples 4096 --checkpoint scene.ckpt --progress json
  kiln render scene.glb -o 0.part --part 0/4 --device cuda:0,cuda:1 --memory-limit 2GiB";

pub const BAKE: &str = "\
Examples:
  A prop in one command: new UVs, a fitted cage, and the whole material in a GLB
  kiln bake low.glb --high high.glb --unwrap --cage-extrusion auto --size 2048 -o prop.glb

  Maps for a texturing tool, with each NAME_low baked from its NAME_high
  kiln bake scene.glb --match-names --cage-extrusion auto --pass normal,ao,curvature,id -o {pass}.png

  A texture set for each material of some objects
  kiln bake scene.glb --object 'Chair*' --pass pbr --size 2048 -o {material}_{pass}.png

  Occlusion, as a map or as vertex colours
  kiln bake scene.glb --object Chair --pass ao --size 2048 -o ao.png
  kiln bake scene.glb --pass ao --vertex-colors -o shaded.glb

  Light, on the second UV set
  kiln bake room.glb --object Room --uv 1 --pass diffuse --env sky.exr -o lightmap.exr";

pub const LIGHTMAP: &str = "\
Examples:
  kiln lightmap level.glb -o lit.glb
  kiln lightmap level.glb -o lit.glb --density 16 --env sky.exr --sun 30,50 --hdr ktx2
  kiln lightmap level.glb -o lit.glb --light indirect --directional --probes 1";

pub const UNWRAP: &str = "\
Examples:
  kiln unwrap level.glb -o unwrapped.glb --density 16 --manifest
  kiln unwrap scan.glb -o unwrapped.glb --separate --size 2048";

pub const EVAL: &str = "\
Examples:
  kiln eval marble.json -o marble.png --size 1024";

pub const DISPLACE: &str = "\
Examples:
  kiln displace scene.glb -o rough.glb --object Ground --height height.png --scale 0.05";

pub const DENOISE: &str = "\
Examples:
  kiln denoise noisy.exr --albedo albedo.exr --normal normal.exr -o clean.exr
  kiln denoise noisy.exr --denoise filter -o clean.png";

pub const WEIGHTS: &str = "\
Examples:
  kiln weights
  kiln weights --weights /shared/kiln-weights";

pub const MERGE: &str = "\
Examples:
  kiln merge 0.part 1.part 2.part 3.part -o scene.exr
  kiln merge 0.part 1.part --scene level.glb -o lit.glb";

pub const PARITY: &str = "\
Examples:
  kiln parity
  kiln parity scene.glb --device cuda:1 --differences differences.png
  kiln parity scene.glb --replay 80,45,3";

pub const COMPLETIONS: &str = "\
Examples:
  kiln completions bash > ~/.local/share/bash-completion/completions/kiln
  kiln completions zsh > ~/.zfunc/_kiln
  kiln completions fish > ~/.config/fish/completions/kiln.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::Cli;

    #[test]
    fn every_command_has_examples_and_they_parse() {
        let kiln = Cli::command();
        for command in kiln.get_subcommands().chain([&kiln]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> =
                help.lines().filter(|line| line.starts_with("  kiln ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let words = example.split_whitespace().take_while(|word| *word != ">");
                Cli::try_parse_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
        }
    }
}
