//! Where a model runs, and in what precision.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use candle_core::DType;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
#[cfg(feature = "cuda")]
use crate::ops::cuda;
use crate::ops::{Fused, Ops, Plain};

/// How a model holds its frozen weights. Adapters and activations are always 32-bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// 8-bit weights: a quarter of the memory, and faster. In their place a GPU uses `Bf16`, and a CPU without AVX2 `F32`.
    #[default]
    Int8,
    /// 16-bit weights, for GPUs. A CPU is slow with them.
    Bf16,
    /// 32-bit weights, which give the results of transformers.
    F32,
    /// 32-bit weights with no fused kernel: slow, and the standard that the kernels are tested against.
    Reference,
}

impl Precision {
    const NAMES: [(Self, &str); 4] =
        [(Self::Int8, "int8"), (Self::Bf16, "bf16"), (Self::F32, "f32"), (Self::Reference, "reference")];
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        found
            .map(|&(precision, _)| precision)
            .ok_or_else(|| Error::Invalid(format!("unknown precision `{text}`: use int8, bf16 or f32")))
    }
}

/// A processor, written `cpu`, `cuda`, `cuda:1` or `metal`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Device {
    /// The CPU.
    #[default]
    Cpu,
    /// The NVIDIA GPU with this number. It needs the feature `cuda`.
    Cuda(usize),
    /// The Apple GPU with this number. It needs the feature `metal`.
    Metal(usize),
}

impl Device {
    pub(crate) fn open(self) -> Result<candle_core::Device> {
        let lacking = |feature| format!("this program was compiled without it; compile it with `--features {feature}`");
        let opened = match self {
            Self::Cpu => Ok(candle_core::Device::Cpu),
            #[cfg(feature = "cuda")]
            Self::Cuda(number) => cuda::open(number).map_err(|cause| cause.to_string()),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda(_) => Err(lacking("cuda")),
            Self::Metal(_) if !cfg!(feature = "metal") => Err(lacking("metal")),
            Self::Metal(number) => candle_core::Device::new_metal(number).map_err(|cause| cause.to_string()),
        };
        opened.map_err(|cause| self.unusable(cause))
    }

    fn unusable(self, cause: impl fmt::Display) -> Error {
        Error::Invalid(format!("the device `{self}` cannot be used: {cause}"))
    }

    /// The bytes that are free for a model there. An Apple GPU shares the CPU's.
    pub fn free_memory(self) -> Result<u64> {
        #[cfg(feature = "cuda")]
        if let Self::Cuda(number) = self {
            return cuda::free_memory(number).map_err(|cause| self.unusable(cause));
        }
        self.open()?;
        if !sysinfo::IS_SUPPORTED_SYSTEM {
            return Ok(u64::MAX);
        }
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        // A container's own count of free memory leaves out cached files, which give way.
        let allowed = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        Ok(system.available_memory().min(allowed.unwrap_or(u64::MAX)))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
            Self::Metal(number) => write!(f, "metal:{number}"),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, number) = text.split_once(':').unwrap_or((text, "0"));
        match (kind.to_lowercase().as_str(), number.parse()) {
            ("cpu", Ok(0)) => Ok(Self::Cpu),
            ("cuda", Ok(number)) => Ok(Self::Cuda(number)),
            ("metal", Ok(number)) => Ok(Self::Metal(number)),
            _ => Err(Error::Invalid(format!("unknown device `{text}`: use cpu, cuda, cuda:1 or metal"))),
        }
    }
}

/// A device and a precision. A [`Precision`] alone converts to one on the CPU.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Backend {
    /// Where the model runs.
    pub device: Device,
    /// How it holds its frozen weights.
    pub precision: Precision,
}

impl From<Precision> for Backend {
    fn from(precision: Precision) -> Self {
        Self { device: Device::Cpu, precision }
    }
}

impl Backend {
    /// The precision of the CPU's kernels, if they are what runs.
    pub(crate) fn kernels(self) -> Option<pgda_kernels::Precision> {
        match (self.device, self.precision) {
            (Device::Cpu, Precision::Int8) => Some(pgda_kernels::Precision::Int8.on_this_cpu()),
            (Device::Cpu, Precision::F32) => Some(pgda_kernels::Precision::F32),
            _ => None,
        }
    }

    /// The type of the frozen weights where the CPU's kernels do not run.
    pub(crate) fn plain_type(self) -> DType {
        if matches!(self.precision, Precision::Int8 | Precision::Bf16) { DType::BF16 } else { DType::F32 }
    }

    pub(crate) fn ops(self) -> Result<Arc<dyn Ops>> {
        Ok(match self.kernels() {
            Some(precision) => Arc::new(Fused(precision)),
            #[cfg(feature = "cuda")]
            None if matches!(self.device, Device::Cuda(_)) && self.precision != Precision::Reference => {
                Arc::new(cuda::Cuda::new(self.device.open()?, self.plain_type())?)
            }
            None => Arc::new(Plain { device: self.device.open()?, frozen: self.plain_type() }),
        })
    }

    /// About the most tokens for one training pass: enough to keep the device busy, and no more, as memory grows with it.
    pub fn tokens_per_pass(self) -> usize {
        if self.device == Device::Cpu { 320 } else { 1024 }
    }
}
