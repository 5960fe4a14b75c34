//! The machine that trials are taken on.

use std::time::Instant;

use anyhow::Result;
use copycost_common::{Devices, Gpu, Machine, Summary};
use serde::Serialize;

use crate::kernels;

/// As trial files and `compare --json` name it.
#[derive(Clone, Serialize)]
pub struct Venue {
    pub gpu: String,
    pub cuda: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub host_bytes: u64,
    /// The paper's α: launching an empty kernel and waiting for it.
    pub launch_seconds: Option<f64>,
    #[serde(skip)]
    pub machine: Machine,
}

impl Venue {
    pub fn describe(devices: &Devices) -> Result<Self> {
        let gpu = &devices.gpus()[0];
        let (machine, is_real) = (Machine::with(gpu.card()), !devices.are_simulated());
        Ok(Self {
            gpu: devices.to_string(),
            cuda: is_real.then(|| machine.cuda.clone()),
            cpu: machine.cpu.clone(),
            threads: machine.threads,
            host_bytes: machine.host_bytes,
            launch_seconds: is_real.then(|| launch_seconds(gpu)).transpose()?,
            machine,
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
