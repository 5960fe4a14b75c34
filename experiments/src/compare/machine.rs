//! The machine that trials are taken on.

use anyhow::Result;
use copycost_common::{Devices, Machine};
use copycost_model::calibrate::launch_seconds;
use serde::Serialize;

/// What trial files and `compare --json` say of it.
#[derive(Clone, Serialize)]
pub struct MachineInfo {
    pub gpu: String,
    pub cuda: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub host_bytes: u64,
    /// The paper's α: launching an empty kernel and waiting for it.
    pub launch_seconds: Option<f64>,
    #[serde(skip)]
    pub details: Machine,
}

impl MachineInfo {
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
            details: machine,
        })
    }
}
