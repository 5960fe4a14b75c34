//! Measuring a machine: launches, copies, mapped and device accesses, pinning and the CPU's own reads.

mod accesses;
mod bench;
mod copies;
mod host;
mod kernels;

use std::fs;

use anyhow::{Result, ensure};
use copycost_common::{Backend, Card, Devices, Machine, Measurement, Memory, Profile, term};
use nvml_wrapper::Nvml;

use crate::fit::calibrated_costs;
use bench::Bench;
pub use host::launch_seconds;

const MOST_BYTES: u64 = 1 << 30;

/// Devices that can be calibrated: one whole card, and perhaps a peer that it can reach.
pub struct Calibration<'a>(&'a Devices);

impl<'a> Calibration<'a> {
    /// Refuses any other devices, with the reason.
    pub fn on(devices: &'a Devices) -> Result<Self> {
        ensure!(
            !devices.are_simulated(),
            "a simulated GPU keeps no time, so has no profile"
        );
        let card = devices.gpus()[0].card();
        ensure!(
            devices.gpus().len() <= 2 && !devices.share_a_card() && !card.is_slice,
            "a profile is of one whole card, and of its link to one other"
        );
        if devices.gpus().len() > 1 {
            Memory::new(Backend::Peer, devices)?;
        }
        Ok(Self(devices))
    }

    /// Takes about half a minute, and tells `progress` the name of each measurement. The workloads'
    /// own costs are borrowed from the bundled profile.
    pub fn run(&self, progress: &dyn Fn(&str)) -> Result<Profile> {
        let (mut profile, machine) = (Profile::bundled(), Machine::with(self.0.gpus()[0].card()));
        let room = MOST_BYTES
            .min(machine.device_bytes / 4)
            .min(machine.host_bytes / 8);
        profile.measurements = measure(self.0, 1 << room.ilog2(), progress)?;
        profile.model.costs.retain(|name, _| !term::is_shared(name));
        profile
            .model
            .costs
            .extend(calibrated_costs(&machine, &profile.measurements));
        profile.work_borrowed_from = Some(profile.machine.to_string());
        profile.link = link(self.0.gpus()[0].card());
        profile.numa_node = machine.pci_address.as_deref().and_then(numa_node);
        profile.machine = machine;
        Ok(profile)
    }
}

fn measure(
    devices: &Devices,
    most_bytes: usize,
    progress: &dyn Fn(&str),
) -> Result<Vec<Measurement>> {
    let mut bench = Bench {
        devices,
        most_bytes,
        progress,
        measurements: Vec::new(),
    };
    host::launches(&mut bench)?;
    host::handover(&mut bench)?;
    for (backend, names) in copies::NAMES {
        if backend != Backend::Peer || devices.gpus().len() > 1 {
            copies::measure(&mut bench, backend, names)?;
        }
    }
    if bench.gpu().card().maps_host_memory {
        accesses::measure(&mut bench, Backend::ZeroCopy, "mapped")?;
        host::setting_up(&mut bench)?;
    }
    host::setting_up_staging(&mut bench)?;
    accesses::measure(&mut bench, Backend::Copy, "device")?;
    host::cpu(&mut bench)?;
    // Others on the host can take half of the link for a second or two, and never make it quicker.
    let (pinned, names) = copies::NAMES[0];
    copies::measure(&mut bench, pinned, names)?;
    if bench.gpu().card().maps_host_memory {
        accesses::measure(&mut bench, Backend::ZeroCopy, "mapped")?;
    }
    Ok(bench.measurements)
}

/// A card that is not reached over PCIe still reports a PCIe link, which carries none of its data.
fn link(card: &Card) -> Option<String> {
    match (card.integrated, card.uses_host_page_tables) {
        (true, _) => Some("integrated".into()),
        (_, true) => Some("coherent".into()),
        _ => pcie_link(card.pci_address.as_deref()?),
    }
}

/// The most that the card and its slot can both do.
fn pcie_link(pci_address: &str) -> Option<String> {
    let driver = Nvml::init().ok()?;
    let card = driver.device_by_pci_bus_id(pci_address).ok()?;
    Some(format!(
        "PCIe {} ×{}",
        card.max_pcie_link_gen().ok()?,
        card.max_pcie_link_width().ok()?
    ))
}

/// Linux says −1 if it does not know, as in most virtual machines.
fn numa_node(pci_address: &str) -> Option<u32> {
    fs::read_to_string(format!("/sys/bus/pci/devices/{pci_address}/numa_node"))
        .ok()?
        .trim()
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_card_on_pcie_has_a_pcie_link() {
        let mut card = Devices::simulated(1, "").unwrap().gpus()[0].card().clone();
        card.uses_host_page_tables = true;
        assert_eq!(link(&card).unwrap(), "coherent");
        card.integrated = true;
        assert_eq!(link(&card).unwrap(), "integrated");
    }

    #[test]
    fn a_repeated_measurement_keeps_its_shortest_time() {
        let mut bench = Bench {
            devices: &Devices::simulated(1, "").unwrap(),
            most_bytes: 0,
            progress: &|_| (),
            measurements: Vec::new(),
        };
        for (size, seconds) in [(4, 2.0), (8, 3.0), (4, 1.0), (8, 4.0)] {
            bench.keep("copy", size, 1, seconds);
        }
        let times = bench.measurements.iter().map(|one| one.seconds);
        assert_eq!(Vec::from_iter(times), [1.0, 3.0]);
    }

    #[test]
    fn every_measurement_moves_the_right_bytes_and_every_shared_term_is_in_one() {
        let devices = Devices::simulated(2, "multiprocessors=1").unwrap();
        let mut measurements = measure(&devices, 1 << 14, &|_| ()).unwrap();
        // Only a large buffer misses the TLB and the caches.
        let enlarged = |one: &Measurement| {
            Measurement::new(&one.what, one.size << 16, one.count, 1 << 30, one.seconds)
        };
        let scattered = |one: &Measurement| {
            Measurement::new(&one.what, one.size, one.count, 1 << 30, one.seconds)
        };
        measurements.extend(
            measurements
                .clone()
                .iter()
                .flat_map(|one| [enlarged(one), scattered(one)]),
        );
        let costs = calibrated_costs(&Machine::with(devices.gpus()[0].card()), &measurements);
        let mut shared = [term::PER_EVENT, term::PER_BYTE].concat();
        shared.sort_unstable();
        assert_eq!(costs.keys().collect::<Vec<_>>(), shared);
    }
}
