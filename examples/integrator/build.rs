//! Compiles the kernels for the GPU.

fn main() {
    kernel_builder::build("kernels");
}
