//! Kernels whose source has changed since their PTX was built.

use conformance_kernels::PTX;
use conformance_kernels::launch::COPY;
use device_api::{Device, KernelSet, Result};
use device_cuda::CudaDevice;
use kernel_std::{Input, Kernel, Output, Plain, Ptx, kernel};

/// Declares a module with a kernel that has the name and the layout of the built `SAMPLE`.
macro_rules! sample {
    ($module:ident, $width:ident $height:ident, $x:ident $y:ident, $points:ident: $output:ty) => {
        mod $module {
            use kernel_std::math::Vec4;

            use super::*;

            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct Vec2 {
                $x: f32,
                $y: f32,
            }

            kernel_std::arguments! {
                #[allow(dead_code)]
                pub struct TextureArg => Texture {
                    texels: Input<Vec4>,
                    $width: u32,
                    $height: u32,
                    filter: Plain<u32>,
                    wrap: Plain<[u16; 2]>,
                }
            }

            kernel! {
                pub static SAMPLE = |grid, texture: TextureArg, $points: Input<Vec2>, samples: $output| {
                    let _ = (grid, texture, $points, samples);
                };
            }
        }
    };
}

sample!(unchanged, width height, x y, points: Output<Vec4>);
sample!(swapped_arguments, height width, x y, points: Output<Vec4>);
sample!(swapped_data, width height, y x, points: Output<Vec4>);
sample!(other_parameter, width height, x y, normals: Output<Vec4>);
sample!(other_layout, width height, x y, points: Output<u32>);

kernel! {
    static UNBUILT = |grid, visits: Output<u32>| {
        grid.for_each(|i| visits.set(i, 1));
    };
}

fn edited(edit: impl FnOnce(String) -> String) -> Ptx {
    let gzip = ptx_text::compress(&edit(ptx_text::decompress(PTX.gzip()).unwrap())).unwrap();
    // SAFETY: nothing of it is launched.
    unsafe { Ptx::from_gzip(gzip.leak()) }
}

/// A set in which the PTX of the built `SAMPLE` stands for an older source of this kernel.
fn as_if_built_from<A>(kernel: &'static Kernel<A>) -> KernelSet {
    let built = conformance_kernels::toolbox::SAMPLE.raw().path();
    KernelSet::new(edited(|text| text.replace(built, kernel.raw().path()))).with(&COPY).with(kernel)
}

fn load<const N: usize>(sets: [KernelSet; N]) -> [Result<()>; N] {
    let device = CudaDevice::new(0).unwrap();
    sets.map(|set| device.load(&set).map(drop))
}

pub fn bad_kernels() -> [Result<()>; 8] {
    // SAFETY: it holds no entry.
    let cut_short = unsafe { Ptx::from_gzip(&PTX.gzip()[..100]) };
    load([
        as_if_built_from(&other_layout::SAMPLE),
        as_if_built_from(&swapped_arguments::SAMPLE),
        as_if_built_from(&other_parameter::SAMPLE),
        as_if_built_from(&swapped_data::SAMPLE),
        KernelSet::new(PTX).with(&COPY).with(&unchanged::SAMPLE),
        KernelSet::new(PTX).with(&COPY).with(&UNBUILT),
        KernelSet::new(Ptx::NONE).with(&COPY),
        KernelSet::new(cut_short).with(&COPY),
    ])
}

/// A kernel that has not changed, and PTX with only the marks that release 0.1.0 wrote.
pub fn good_kernels() -> [Result<()>; 2] {
    let is_new = |line: &&str| {
        ["path", "names", "struct"].iter().any(|it| line.starts_with(&format!("// kiln {it}")))
    };
    let released = edited(|text| text.split_inclusive('\n').filter(|line| !is_new(line)).collect());
    load([as_if_built_from(&unchanged::SAMPLE), KernelSet::new(released).with(&COPY)])
}
