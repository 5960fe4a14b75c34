//! The devices that races are run on: those asked for, or simulated stand-ins.

use anyhow::Result;
use copycost_common::{Backend, Bytes, DeviceList, Devices, Error, Split, note};

use super::venue::Venue;

#[derive(Clone)]
pub struct Track {
    /// Whether the devices are simulated only because there is no GPU.
    pub is_stand_in: bool,
    /// Whether stand-ins are left idle, for a caller that wants only times.
    pub wants_times: bool,
    devices: Devices,
    /// Where one simulated card stands in, these two do for `peer`.
    stand_in_peers: Option<Devices>,
    pub venue: Venue,
}

impl Track {
    pub fn open(
        list: Option<&DeviceList>,
        split: Option<&Split>,
        budget: Option<Bytes>,
        wants_times: bool,
    ) -> Result<Self> {
        let (devices, stand_in_peers) = match Devices::choose(list, split) {
            Err(why @ Error::NoGpu(_)) if list.is_none() => {
                if !wants_times {
                    note!("{why}; simulating one");
                }
                let cards = split.and_then(Split::devices).unwrap_or(1);
                let simulate = |cards| Devices::open(&vec!["sim"; cards].join(",").parse()?);
                (
                    simulate(cards)?.with_split(split)?,
                    Some(simulate(2)?).filter(|_| cards == 1),
                )
            }
            opened => (opened?, None),
        };
        for devices in [&devices].into_iter().chain(&stand_in_peers) {
            devices.limit_memory(budget);
        }
        Ok(Self {
            is_stand_in: list.is_none() && devices.are_simulated(),
            venue: Venue::describe(&devices)?,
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
