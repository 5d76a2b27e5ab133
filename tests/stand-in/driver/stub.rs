//! A toolkit's stub of the driver, which it installs as `libcuda.so` for programs to link to.

#[unsafe(no_mangle)]
#[allow(non_snake_case)]
extern "C" fn cuInit(_flags: u32) -> u32 {
    34
}
