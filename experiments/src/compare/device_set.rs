//! The devices that a comparison runs on: those asked for, or simulated stand-ins.

use anyhow::Result;
use copycost_common::{Backend, Bytes, DeviceList, Devices, Split};

use super::machine::MachineInfo;

#[derive(Clone)]
pub struct DeviceSet {
    /// Whether the devices are simulated only because there is no GPU.
    pub is_stand_in: bool,
    /// Whether stand-ins are left idle, for a caller that wants only times.
    pub wants_times: bool,
    devices: Devices,
    /// Where one simulated card stands in, these two do for `peer`.
    stand_in_peers: Option<Devices>,
    pub machine: MachineInfo,
}

impl DeviceSet {
    pub fn open(
        list: Option<&DeviceList>,
        split: Option<&Split>,
        budget: Option<Bytes>,
        wants_times: bool,
    ) -> Result<Self> {
        let devices = Devices::choose_or_simulate(list, split, wants_times)?;
        let is_stand_in = list.is_none() && devices.are_simulated();
        let stand_in_peers = (is_stand_in && devices.gpus().len() == 1)
            .then(|| Devices::open(&DeviceList::simulated(2)?))
            .transpose()?;
        for devices in [&devices].into_iter().chain(&stand_in_peers) {
            devices.limit_memory(budget);
        }
        Ok(Self {
            is_stand_in,
            machine: MachineInfo::describe(&devices)?,
            wants_times,
            devices,
            stand_in_peers,
        })
    }

    pub fn with_split(&self, split: &Split) -> Result<Self> {
        Ok(Self {
            devices: self.devices.clone().with_split(Some(split))?,
            ..self.clone()
        })
    }

    /// Whether `backend` runs on other devices than the rest do.
    pub fn sets_apart(&self, backend: Backend) -> bool {
        backend == Backend::Peer && self.stand_in_peers.is_some()
    }

    pub fn devices_for(&self, backend: Backend) -> &Devices {
        self.stand_in_peers
            .as_ref()
            .filter(|_| backend == Backend::Peer)
            .unwrap_or(&self.devices)
    }
}
