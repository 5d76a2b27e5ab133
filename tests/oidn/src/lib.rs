//! Intel Open Image Denoise, as an oracle, as a peer, and as a source of its own weights.
//!
//! `KILN_OIDN` names a folder whose `lib` has its libraries, such as conda-forge's `openimagedenoise=2.5.1`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, ptr};

use libloading::{Library, Symbol};
use sha2::{Digest, Sha256};

type Handle = *mut c_void;

/// The name, the length and the start of the SHA-256 of each file that Kiln reads.
const FILES: [(&str, usize, &str); 5] = [
    ("rt_hdr_alb_nrm.tza", 1_841_160, "e586ef2f"),
    ("rt_hdr_alb_nrm_small.tza", 641_480, "980ea307"),
    ("rt_hdr.tza", 1_830_792, "a097e8fe"),
    ("rtlightmap_hdr.tza", 1_830_792, "5f9757cb"),
    ("rtlightmap_dir.tza", 1_830_792, "3fa8be25"),
];

/// The folder of the libraries, if `KILN_OIDN` is set.
pub fn folder() -> Option<PathBuf> {
    env::var_os("KILN_OIDN").map(|prefix| Path::new(&prefix).join("lib"))
}

/// Copies the weights that are built into the libraries of a folder to another, as `kiln weights` would leave them.
///
/// # Panics
///
/// If one is not there.
pub fn copy_weights(libraries: &Path, to: &Path) {
    let core = fs::read_dir(libraries).unwrap().map(|entry| entry.unwrap().path());
    let core = core.into_iter().find(|path| path.to_string_lossy().contains("Denoise_core.so."));
    let core = fs::read(core.expect("the folder has the core library")).unwrap();
    let starts =
        Vec::from_iter((0..core.len()).filter(|&at| core[at..].starts_with(b"\xd7\x41\x02\x00")));
    for (name, len, hash) in FILES {
        let mut archives = starts.iter().filter_map(|&start| core.get(start..start + len));
        let archive =
            archives.find(|bytes| format!("{:x}", Sha256::digest(bytes)).starts_with(hash));
        fs::write(to.join(name), archive.expect(name)).unwrap();
    }
}

/// What Intel's library is to do.
#[derive(Clone, Copy, Debug)]
pub struct Filter<'a> {
    /// `RT` or `RTLightmap`.
    pub kind: &'a CStr,
    /// The switch that is on: `hdr` or `directional`.
    pub switch: &'a CStr,
    /// Whether it takes the small network.
    pub is_fast: bool,
    /// The picture's width and height.
    pub size: [u32; 2],
    /// The colour, and then any albedo and normal.
    pub inputs: &'a [&'a [[f32; 4]]],
}

impl Filter<'_> {
    /// Runs it this many times on the CPU. Returns the picture, with alpha 0, and the seconds of each run.
    ///
    /// # Panics
    ///
    /// If the library is not in the folder, or reports an error.
    pub fn run(&self, libraries: &Path, times: usize) -> (Vec<[f32; 4]>, Vec<f64>) {
        const CPU: c_int = 1;
        const FLOAT3: c_int = 3;
        let [width, height] = self.size.map(|side| side as usize);
        assert!(self.inputs.iter().all(|input| input.len() == width * height));
        let mut output = vec![[0.0; 4]; width * height];
        // SAFETY: the signatures are those of `oidn.h`. Every image has its size, and outlives the filter, which
        // writes only the output. The library stays loaded, since its threads outlive its device.
        unsafe {
            let library = Library::new(libraries.join("libOpenImageDenoise.so.2")).unwrap();
            let library = Box::leak(Box::new(library));
            macro_rules! call {
                ($name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
                    let function: Symbol<unsafe extern "C" fn($($type),*) $(-> $result)?> =
                        library.get(stringify!($name)).unwrap();
                    function($($argument),*)
                }};
            }
            let device = call!(oidnNewDevice(CPU => c_int) -> Handle);
            call!(oidnCommitDevice(device => Handle));
            let filter = call!(oidnNewFilter(device => Handle, self.kind.as_ptr() => *const c_char) -> Handle);
            let inputs = self.inputs.iter().map(|input| input.as_ptr().cast_mut());
            let images = [output.as_mut_ptr()].into_iter().chain(inputs);
            for (name, image) in [c"output", c"color", c"albedo", c"normal"].into_iter().zip(images)
            {
                call!(oidnSetSharedFilterImage(
                    filter => Handle, name.as_ptr() => *const c_char, image => *mut [f32; 4], FLOAT3 => c_int,
                    width => usize, height => usize, 0 => usize, 16 => usize, 0 => usize
                ));
            }
            call!(oidnSetFilterBool(filter => Handle, self.switch.as_ptr() => *const c_char, true => bool));
            let quality = if self.is_fast { 4 } else { 5 };
            call!(oidnSetFilterInt(filter => Handle, c"quality".as_ptr() => *const c_char, quality => c_int));
            call!(oidnCommitFilter(filter => Handle));
            let run = |_| {
                let start = std::time::Instant::now();
                call!(oidnExecuteFilter(filter => Handle));
                start.elapsed().as_secs_f64()
            };
            let seconds = (0..times).map(run).collect();
            let mut message = ptr::null();
            let error = call!(oidnGetDeviceError(device => Handle, &mut message => *mut *const c_char) -> c_int);
            assert!(error == 0, "{:?}", CStr::from_ptr(message));
            call!(oidnReleaseFilter(filter => Handle));
            call!(oidnReleaseDevice(device => Handle));
            (output, seconds)
        }
    }
}
