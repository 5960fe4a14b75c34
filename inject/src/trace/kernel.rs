//! The traced copy of one of the program's kernels.

use anyhow::{Context, Result, anyhow};
use copycost_libcuda::{self as libcuda, Driver, LaunchConfig, Stream};
use copycost_ptx::copy_kernel;
use copycost_tracer::{PROBE, file::Occupancy};

use super::Images;

const STATIC_SHARED_BYTES: i32 = 1;
const REGISTERS: i32 = 4;
const PTX_VERSION: i32 = 5;
const MOST_DYNAMIC_SHARED_BYTES: i32 = 8;

/// Of a thread.
const MOST_REGISTERS: i32 = 255;

pub struct TracedKernel {
    /// The program's module or library that holds the original.
    pub image: usize,
    original: usize,
    pub module: usize,
    pub function: usize,
    /// The copy's address, the original's, and their size.
    constants: Vec<[usize; 3]>,
    has_read_only_loads: bool,
}

impl TracedKernel {
    /// Fails with the reason why the kernel must run untraced.
    pub fn load(driver: &Driver, images: &Images, launched: usize, name: &str) -> Result<Self> {
        let (image, original) = images
            .find(driver, launched, name)
            .context("it has no PTX")?;
        // PTX for another architecture can be other code, which the program's host side does not expect.
        let architecture =
            driver.get(|driver, value| driver.cuFuncGetAttribute(value, PTX_VERSION, original))?;
        let ptx = (image.ptx.iter())
            .find(|ptx| [0, architecture as u32].contains(&ptx.architecture))
            .with_context(|| {
                format!("it was compiled for compute_{architecture}, and has PTX only for others")
            })?;

        let original_module =
            driver.get(|driver, module| driver.cuFuncGetModule(module, original))?;
        let address_of = |name: &str| Some(driver.variable(original_module, name).ok()?.0 as u64);
        let copy = copy_kernel(&ptx.text()?, name, PROBE, address_of)?;
        let module = (driver.load_ptx(&copy.ptx))
            .map_err(|status| anyhow!("the driver cannot compile it with the probe ({status})"))?;
        let constant = |name: &String| {
            let [own, original] =
                [module, original_module].map(|module| driver.variable(module, name));
            Ok([own?.0, original?.0, own?.1.min(original?.1)])
        };
        Ok(Self {
            image: image.handle,
            original,
            module,
            function: driver.function(module, name)?,
            constants: copy.constants.iter().map(constant).collect::<Result<_>>()?,
            has_read_only_loads: copy.has_read_only_loads,
        })
    }

    /// Gives the copy what the program has set for the original so far.
    pub fn catch_up(&self, driver: &Driver, stream: Stream) -> libcuda::Result {
        let shared_bytes = self.attribute(driver, MOST_DYNAMIC_SHARED_BYTES)?;
        driver.cuFuncSetAttribute(self.function, MOST_DYNAMIC_SHARED_BYTES, shared_bytes)?;
        // SAFETY: both variables have at least so many bytes.
        let copy = |&[to, from, bytes]: &[usize; 3]| unsafe {
            driver.cuMemcpyDtoDAsync_v2(to, from, bytes, stream)
        };
        self.constants.iter().try_for_each(copy)
    }

    /// The original's, since the probe takes registers.
    pub fn occupancy(&self, driver: &Driver, config: &LaunchConfig) -> libcuda::Result<Occupancy> {
        let threads = config.block.into_iter().fold(1, u32::saturating_mul) as i32;
        let blocks = driver.get(|driver, blocks| {
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                blocks,
                self.original,
                threads,
                config.shared_bytes as usize,
            )
        })?;
        Ok(Occupancy {
            blocks_per_multiprocessor: blocks as u32,
            shared_bytes: config
                .shared_bytes
                .saturating_add(self.attribute(driver, STATIC_SHARED_BYTES)? as u32),
            may_repeat_loads: self.has_read_only_loads
                && self.attribute(driver, REGISTERS)? == MOST_REGISTERS,
        })
    }

    fn attribute(&self, driver: &Driver, attribute: i32) -> libcuda::Result<i32> {
        driver.get(|driver, value| driver.cuFuncGetAttribute(value, attribute, self.original))
    }
}
