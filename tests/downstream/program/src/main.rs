fn main() {
    assert_eq!(cudarc::driver::sys::CUDA_VERSION, 12080);
    assert_eq!(squares::squares(5).unwrap(), [1, 4, 9, 16, 25]);
}
