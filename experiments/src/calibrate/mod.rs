//! `copycost calibrate`: measures a machine, and saves its profile.

mod text;

use std::path::PathBuf;

use anyhow::Result;
use copycost_common::{DeviceList, Devices, Profile, Topology, print};
use copycost_model::calibrate::Calibration;
use indicatif::{ProgressBar, ProgressFinish};

use crate::Text;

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
        let calibration = Calibration::on(&devices)?;
        let destination = Profile::destination(self.output.as_deref())?;

        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let profile = calibration.run(&move |what| progress.set_message(what.to_owned()))?;
        profile.save(&destination)?;
        print(&Text(&profile), self.json)
    }
}

fn usual_devices() -> Result<DeviceList> {
    let peer = Topology::query()?.peers[0]
        .first()
        .map(|peer| format!(",{peer}"));
    Ok(format!("0{}", peer.unwrap_or_default()).parse()?)
}
