//! `copycost calibrate`: measures a machine, and saves its profile.

mod accesses;
mod bench;
mod copies;
mod host;
mod text;

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use copycost_common::{
    Backend, DeviceList, Devices, Machine, Measurement, Memory, Profile, Survey, print, term,
};
use indicatif::{ProgressBar, ProgressFinish};
use nvml_wrapper::Nvml;

use crate::fit::joint;
use bench::Bench;
use text::Shown;

const MOST_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Args {
    /// The card to measure, and after it a peer [default: 0, and the first card that it can reach]
    #[arg(long, value_name = "LIST")]
    devices: Option<DeviceList>,

    /// Save the profile here [default: where the other commands look for it]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print the profile as one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let devices = Devices::open(&self.devices.clone().map_or_else(usual_devices, Ok)?)?;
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
            Memory::new(Backend::Peer, &devices)?;
        }
        let destination = Profile::destination(self.output.as_deref())?;

        let (mut profile, machine) = (Profile::bundled(), Machine::with(card));
        let room = MOST_BYTES
            .min(machine.device_bytes / 4)
            .min(machine.host_bytes / 8);
        profile.measurements = measure(&devices, 1 << room.ilog2())?;
        profile.model.costs.retain(|name, _| !term::is_shared(name));
        profile
            .model
            .costs
            .extend(joint::calibrated_costs(&machine, &profile.measurements));
        profile.work_borrowed_from = Some(profile.machine.to_string());
        profile.link = machine.pci_address.as_deref().and_then(link);
        profile.numa_node = machine.pci_address.as_deref().and_then(numa_node);
        profile.machine = machine;
        profile.save(&destination)?;
        print(&Shown(&profile), self.json)
    }
}

fn usual_devices() -> Result<DeviceList> {
    let peer = Survey::take()?.peers[0]
        .first()
        .map(|peer| format!(",{peer}"));
    Ok(format!("0{}", peer.unwrap_or_default()).parse()?)
}

fn measure(devices: &Devices, most_bytes: usize) -> Result<Vec<Measurement>> {
    let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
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
    accesses::measure(&mut bench, Backend::Copy, "device")?;
    host::cpu(&mut bench)?;
    Ok(bench.measurements)
}

/// The most that the card and its slot can both do.
fn link(pci_address: &str) -> Option<String> {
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
    fn every_measurement_moves_the_right_bytes_and_every_shared_term_is_in_one() {
        let devices = Devices::simulated(2, "multiprocessors=1").unwrap();
        let mut measurements = measure(&devices, 1 << 14).unwrap();
        // Only a large buffer is far, or past the caches.
        let enlarged = |one: &Measurement| {
            Measurement::new(&one.what, one.size << 16, one.count, 1 << 30, one.seconds)
        };
        let far = |one: &Measurement| {
            Measurement::new(&one.what, one.size, one.count, 1 << 30, one.seconds)
        };
        measurements.extend(
            measurements
                .clone()
                .iter()
                .flat_map(|one| [enlarged(one), far(one)]),
        );
        let costs =
            joint::calibrated_costs(&Machine::with(devices.gpus()[0].card()), &measurements);
        let mut shared = [&term::EVENTS[..], &term::BYTES].concat();
        shared.sort_unstable();
        assert_eq!(costs.keys().collect::<Vec<_>>(), shared);
    }
}
