//! The machine that trials are taken on.

use std::time::Instant;

use anyhow::Result;
use copycost_common::{Devices, Gpu, Summary};
use serde::Serialize;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::kernels;

#[derive(Clone, Serialize)]
pub struct Machine {
    pub gpu: String,
    pub cuda: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub host_bytes: u64,
    /// The cost model's α: launching an empty kernel and waiting for it.
    pub launch_seconds: Option<f64>,
}

impl Machine {
    pub fn describe(devices: &Devices) -> Result<Self> {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::everything());
        let system = System::new_with_specifics(wanted)?;
        let real_gpu = devices.gpus().first().filter(|gpu| !gpu.card().simulated);
        Ok(Self {
            gpu: devices.to_string(),
            cuda: real_gpu
                .map(|gpu| gpu.card().cuda_version)
                .map(|(major, minor)| format!("{major}.{minor}")),
            cpu: system
                .cpus()
                .first()
                .map(|cpu| cpu.brand().trim().to_owned())
                .unwrap_or_default(),
            threads: rayon::current_num_threads(),
            host_bytes: system.total_memory(),
            launch_seconds: real_gpu.map(launch_seconds).transpose()?,
        })
    }
}

fn launch_seconds(gpu: &Gpu) -> Result<f64> {
    const LAUNCHES: usize = 1001;
    let time_one = |_| {
        let start = Instant::now();
        kernels::empty(gpu)?;
        gpu.wait()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let times: Vec<_> = (0..LAUNCHES).map(time_one).collect::<Result<_>>()?;
    // The median ignores the first launch, which loads the kernel.
    Ok(Summary::of(times).expect("there were launches").median)
}
