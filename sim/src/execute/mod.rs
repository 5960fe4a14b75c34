//! Runs a launch.

use crate::error::{Result, bail};
use crate::link::Link;
use crate::{Kernel, Launch};

pub struct Job {
    pub kernel: Kernel,
    pub launch: Launch,
    pub parameters: Vec<u8>,
    pub resident_blocks: u32,
    pub module_address: u64,
    pub grid_workspace: u64,
}

pub struct Scheduler;

impl Scheduler {
    pub fn new(_seed: u64) -> Self {
        Self
    }

    pub fn run(&mut self, _job: &Job, _link: Link) -> Result<()> {
        bail!(LAUNCH_FAILED, "the simulator has no instructions yet")
    }
}
