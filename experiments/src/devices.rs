//! `copycost devices`.

use std::io::{self, Write};

use anyhow::Result;
use copycost_common::{Bytes, Card, Topology, joined, table};
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    /// Having no GPU is an answer, not a failure.
    pub fn run(&self) -> Result<()> {
        let report = match (Topology::query(), self.json) {
            (Ok(topology), true) => format!(
                "{:#}",
                json!({ "cards": topology.cards, "peers": topology.peers, "reason": null })
            ),
            (Err(why), true) => format!(
                "{:#}",
                json!({ "cards": [], "peers": [], "reason": why.to_string() })
            ),
            (Ok(topology), false) => describe(&topology),
            (Err(why), false) => format!(
                "{why}\nWorkloads run on --backend cpu, or on a simulated GPU with --devices sim."
            ),
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }
}

fn describe(topology: &Topology) -> String {
    let yes_or_no = |fact| if fact { "yes" } else { "no" }.to_owned();
    let row = |(card, peers): (&Card, &Vec<u32>)| {
        [
            format!("{}  {}", card.ordinal, card.name),
            Bytes::from(card.memory_bytes).to_string(),
            card.multiprocessors.to_string(),
            format!(
                "{}.{}",
                card.compute_capability.0, card.compute_capability.1
            ),
            format!("{}.{}", card.cuda_version.0, card.cuda_version.1),
            yes_or_no(card.maps_host_memory),
            yes_or_no(card.integrated),
            if peers.is_empty() {
                "none".into()
            } else {
                joined(peers, ",")
            },
        ]
    };
    let header = [
        "device",
        "memory",
        "SMs",
        "capability",
        "CUDA",
        "maps host memory",
        "integrated",
        "reaches peers",
    ];
    table(&header, topology.cards.iter().zip(&topology.peers).map(row))
}
