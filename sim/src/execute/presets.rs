//! Fills a new warp's constants and special registers.

use super::{Job, coordinates};
use crate::program::Preset;
use crate::registers::{Lanes, WARP};

pub fn value(preset: Preset, job: &Job, block: u64, warp: usize) -> Lanes {
    let launch = &job.launch;
    let uniform = match preset {
        Preset::Lane => return std::array::from_fn(|lane| lane as u64),
        Preset::ThreadIndex(axis) => {
            return std::array::from_fn(|lane| {
                coordinates((warp * WARP + lane) as u64, launch.threads)[axis]
            });
        }
        Preset::LaneMask(chosen) => {
            let [below, at, above] = chosen.map(u64::from);
            return std::array::from_fn(|lane| {
                (below * ((1 << lane) - 1)) | at << lane | (above * (!1 << lane))
            });
        }
        Preset::Constant(bits) => bits,
        Preset::Carry | Preset::Clock => 0,
        Preset::Warp => warp as u64,
        Preset::BlockIndex(axis) => coordinates(block, launch.blocks)[axis],
        Preset::BlockSize(axis) => launch.threads[axis].into(),
        Preset::GridSize(axis) => launch.blocks[axis].into(),
        Preset::DynamicSharedStart => job.kernel.program().shared_bytes,
        Preset::DynamicSharedBytes => launch.shared_bytes.into(),
        Preset::ModuleAddress => job.module_address,
        Preset::GridWorkspace(half) => job.grid_workspace >> (32 * half),
    };
    [uniform; WARP]
}
