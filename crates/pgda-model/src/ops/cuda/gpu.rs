//! An NVIDIA GPU: its memory, and calls of our kernels and of cuBLAS.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use candle_core::cuda::cudarc::cublas::{self, CudaBlas, sys as blas};
use candle_core::cuda::cudarc::driver::result::{device::get_default_mem_pool, mem_pool};
use candle_core::cuda::cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use candle_core::cuda::cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DevicePtr, LaunchConfig, PushKernelArg,
};
use candle_core::cuda::{CudaStorageSlice, WrapErr};
use candle_core::{DType, Device, Result, Shape, Storage, Tensor, bail};

const KERNELS: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
/// As in `kernels.cu`.
pub(super) const THREADS: usize = 256;

/// Opens the GPU with one stream for all threads. candle's default gives each thread its own, so
/// that one may read what another has not yet written.
pub(crate) fn open(number: usize) -> Result<Device> {
    let device = Device::new_cuda_with_stream(number)?;
    let stream = device.as_cuda_device()?.cuda_stream();
    let (context, mut all) = (stream.context(), u64::MAX);
    // SAFETY: one stream orders all work without events, and the threshold is a 64-bit number.
    unsafe {
        context.disable_event_tracking();
        // Or else the pool hands its memory back to the driver at each wait.
        if context.has_async_alloc() {
            let pool = get_default_mem_pool(context.cu_device()).w()?;
            mem_pool::set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut all).cast()).w()?;
        }
    }
    Ok(device)
}

/// The free bytes, with those that this process holds only for later use.
pub(crate) fn free_memory(number: usize) -> Result<u64> {
    let context = CudaContext::new(number).w()?;
    context.synchronize().w()?;
    if context.has_async_alloc() {
        // SAFETY: the context keeps its device open.
        unsafe { mem_pool::trim_to(get_default_mem_pool(context.cu_device()).w()?, 0).w()? }
    }
    Ok(context.mem_get_info().w()?.0 as u64)
}

/// What a kernel takes. A parameter of four bytes reads the low half.
pub(super) trait Argument {
    fn bits(&self) -> Result<u64>;
}

impl Argument for usize {
    fn bits(&self) -> Result<u64> {
        Ok(*self as u64)
    }
}

impl Argument for f32 {
    fn bits(&self) -> Result<u64> {
        Ok(self.to_bits().into())
    }
}

impl Argument for Tensor {
    fn bits(&self) -> Result<u64> {
        if self.is_contiguous() { address(self) } else { bail!("a kernel takes only contiguous tensors") }
    }
}

fn address(tensor: &Tensor) -> Result<u64> {
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cuda(storage) = &*storage else { bail!("the tensor is not on the GPU") };
    let start = match &storage.slice {
        CudaStorageSlice::F32(values) => values.device_ptr(values.stream()).0,
        CudaStorageSlice::BF16(values) => values.device_ptr(values.stream()).0,
        CudaStorageSlice::U32(values) => values.device_ptr(values.stream()).0,
        _ => bail!("no kernel takes {:?}", tensor.dtype()),
    };
    Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
}

/// A matrix's transpose as cuBLAS sees it, which counts by columns.
fn for_cublas(matrix: &Tensor) -> Result<(blas::cublasOperation_t, u64, blas::cudaDataType, i32)> {
    let (operation, stride) = match *matrix.stride() {
        [rows, 1] if rows >= matrix.dim(1)? => (blas::cublasOperation_t::CUBLAS_OP_N, rows),
        [1, columns] => (blas::cublasOperation_t::CUBLAS_OP_T, columns),
        _ => bail!("a product takes only stretches of rows or of columns"),
    };
    let is_halved = matrix.dtype() == DType::BF16;
    let kind = if is_halved { blas::cudaDataType::CUDA_R_16BF } else { blas::cudaDataType::CUDA_R_32F };
    Ok((operation, address(matrix)?, kind, stride.try_into()?))
}

pub(super) struct Gpu {
    pub device: Device,
    /// The type of the frozen weights. Unless it is `F32`, products of 32-bit matrices are rounded to TF32.
    pub frozen: DType,
    stream: Arc<CudaStream>,
    kernels: HashMap<&'static str, CudaFunction>,
    /// A product may be several launches that share the handle's workspace.
    blas: Mutex<Arc<CudaBlas>>,
}

impl Gpu {
    pub(super) fn new(device: Device, frozen: DType) -> Result<Self> {
        let cuda = device.as_cuda_device()?;
        let (stream, blas) = (cuda.cuda_stream(), Mutex::new(cuda.cublas_handle()));
        let module = stream.context().load_module(KERNELS.into()).w()?;
        let names = KERNELS.split(".entry ").skip(1).filter_map(|entry| entry.split('(').next());
        let kernels = names.map(|name| Ok((name, module.load_function(name).w()?))).collect::<Result<_>>()?;
        Ok(Self { device, frozen, stream, kernels, blas })
    }

    /// 32-bit room for a kernel or a product to fill.
    pub(super) fn room(&self, shape: impl Into<Shape>) -> Result<Tensor> {
        // SAFETY: any bits are a number, and each caller has them written before they are read.
        unsafe { Tensor::empty(shape, DType::F32, &self.device) }
    }

    /// Runs a kernel of `kernels.cu` in so many blocks.
    pub(super) fn launch(
        &self,
        kernel: &str,
        (rows, heads): (usize, usize),
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let arguments = arguments.iter().map(|argument| argument.bits()).collect::<Result<Vec<_>>>()?;
        let mut launch = self.stream.launch_builder(&self.kernels[kernel]);
        for argument in &arguments {
            launch.arg(argument);
        }
        let (grid_dim, block_dim) = ((rows.try_into()?, heads.try_into()?, 1), (THREADS as u32, 1, 1));
        // SAFETY: the callers, all in this module's parent, pass each kernel its parameters and their true sizes.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }.w().map(drop)
    }

    /// `output = scale · left · right + kept · output`, in place. Each may be a part of a larger matrix.
    pub(super) fn product(&self, output: &Tensor, kept: f32, scale: f32, left: &Tensor, right: &Tensor) -> Result<()> {
        let ((rows, inner), columns) = (left.dims2()?, right.dim(1)?);
        if right.dim(0)? != inner || output.dims2()? != (rows, columns) {
            bail!("{left:?} times {right:?} is not {output:?}")
        }
        let (a, b, c) = (for_cublas(right)?, for_cublas(left)?, for_cublas(output)?);
        let compute = match (self.frozen, left.dtype()) {
            (DType::BF16, DType::F32) => blas::cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_TF32,
            _ => blas::cublasComputeType_t::CUBLAS_COMPUTE_32F,
        };
        let handle = self.blas.lock().unwrap_or_else(PoisonError::into_inner);
        self.stream.context().bind_to_thread().w()?;
        // SAFETY: the sizes and strides are the tensors' own, and agree.
        #[rustfmt::skip]
        let done = unsafe {
            cublas::result::gemm_ex(
                *handle.handle(), a.0, b.0, columns.try_into()?, rows.try_into()?, inner.try_into()?,
                (&raw const scale).cast(), a.1 as _, a.2, a.3, b.1 as _, b.2, b.3,
                (&raw const kept).cast(), c.1 as _, c.2, c.3,
                compute, blas::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        };
        done.w()
    }

    /// Copies all of a tensor that [`Self::room`] made.
    pub(super) fn download(&self, tensor: &Tensor, values: &mut [f32]) -> Result<()> {
        let Storage::Cuda(storage) = &*tensor.storage_and_layout().0 else { bail!("the tensor is not on the GPU") };
        self.stream.memcpy_dtoh(storage.as_cuda_slice::<f32>()?, values).w()
    }
}
