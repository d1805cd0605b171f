//! Compiles the CUDA kernels, with the toolkit and for the GPU that candle's are compiled with and for.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    if let Err(cause) = cudaforge::KernelBuilder::new().source_files(["src/ops/cuda/kernels.cu"]).build_ptx() {
        println!("cargo::error={cause}");
    }
}
