//! Times 32-bit additions and minima on registers alone: the ceilings for `min-plus` and `all-pairs`.

use std::{hint::black_box, time::Instant};

use anyhow::Result;
use copycost_common::{Backend, DeviceList, Devices, Grid, Kernel, Memory, exit_status};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

static CEILING: Kernel = Kernel::new("ceiling", include_str!("kernels/ceiling.ptx"));

const RUNS: usize = 7;

fn main() -> std::process::ExitCode {
    exit_status(on_cpu().and_then(|()| on_gpu()))
}

/// Prints the best rate of `run`, which returns the add-min pairs that it did.
fn report(hardware: &str, mut run: impl FnMut() -> Result<u64>) -> Result<()> {
    run()?;
    let rate = |_| {
        let start = Instant::now();
        Ok(run()? as f64 / start.elapsed().as_secs_f64() / 1e9)
    };
    let rates: Vec<f64> = (0..RUNS).map(rate).collect::<Result<_>>()?;
    let best = rates.into_iter().fold(0.0, f64::max);
    println!("{hardware}: {best:.0} G add-min pairs/s (best of {RUNS})");
    Ok(())
}

fn on_cpu() -> Result<()> {
    let hardware = format!("cpu, {} threads", rayon::current_num_threads());
    // Short tasks, so that a slow core holds up no other.
    let tasks = (0..256 * rayon::current_num_threads()).into_par_iter();
    let run = tasks.with_max_len(1).map(|_| Arch::new().dispatch(Chains));
    report(&hardware, || Ok(run.clone().sum()))
}

/// As many independent minima as sixteen registers have room for.
struct Chains;

impl WithSimd for Chains {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u64 {
        const CHAINS: usize = 12;
        const TRIPS: usize = 1 << 17;

        let (mut best, first) = black_box(([simd.splat_u32s(1); CHAINS], simd.splat_u32s(1)));
        for _ in 0..TRIPS {
            for chain in 0..CHAINS {
                // Each sum takes in another chain, so that none can be hoisted out of the loop.
                let sum = simd.add_u32s(first, best[(chain + CHAINS / 2) % CHAINS]);
                best[chain] = simd.min_u32s(best[chain], sum);
            }
        }
        black_box(best);
        (TRIPS * CHAINS * S::U32_LANES) as u64
    }
}

fn on_gpu() -> Result<()> {
    const THREADS: u32 = 256;
    const CHAINS: u64 = 64;
    const TRIPS: u32 = 1 << 13;
    const WAVES: u32 = 2;

    let devices = Devices::open(&DeviceList::default())?;
    let (gpu, memory) = (&devices.gpus()[0], Memory::new(Backend::Copy, &devices)?);
    let mut cells = memory.array::<u32>("cells", 2 * THREADS as usize)?;
    let values = cells.host_overwrite(..)?.iter_mut().zip(1_u32..);
    values.for_each(|(cell, index)| *cell = index.pow(3) % 1_000_003);
    let threads = WAVES * gpu.resident_blocks(&CEILING, THREADS)? * THREADS;
    report(&devices.to_string(), || {
        let arguments = (cells.write(gpu, ..)?, TRIPS);
        // SAFETY: the arguments match ceiling.cu, which reaches 16 cells past a block's threads.
        unsafe { gpu.launch(&CEILING, Grid::covering(threads, THREADS), arguments) }?;
        gpu.wait()?;
        Ok(u64::from(threads) * CHAINS * 2 * u64::from(TRIPS))
    })
}
