//! How fast each format loads, from a file in the page cache to the finished graph, on one thread.
//!
//! The clock is the process's CPU time, the kernel's share included, so that a busy machine shows
//! the same figures. Other generators can be named as arguments.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use copycost_graph::{Commands, GraphArgs};
use cpu_time::ProcessTime;

const SPECS: [&str; 2] = ["rmat:18", "grid:1400"];
const EXTENSIONS: [&str; 7] = ["gr", "mtx", "graph", "txt", "csv", "gr.gz", "egr"];
const RUNS: usize = 5;

#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    commands: Commands,
}

fn main() -> Result<()> {
    (rayon::ThreadPoolBuilder::new().num_threads(1))
        .use_current_thread()
        .build_global()?;
    let mut specs: Vec<_> = std::env::args().filter(|word| word.contains(':')).collect();
    if specs.is_empty() {
        specs = SPECS.map(String::from).into();
    }
    for spec in specs {
        for extension in EXTENSIONS {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join(format!("input.{extension}"));
            let command = [
                "graph",
                "generate",
                &spec,
                path.to_str().expect("a plain name"),
            ];
            match Cli::parse_from(command).commands.run() {
                Ok(()) => report(&format!("{spec} as .{extension}"), &path)?,
                Err(error) => println!("{error:#}"),
            }
        }
    }
    Ok(())
}

fn report(name: &str, path: &Path) -> Result<()> {
    let mut times = [Duration::ZERO; RUNS];
    let mut arcs = 0;
    for time in &mut times {
        let start = ProcessTime::now();
        let graph = GraphArgs::file(path).load()?;
        (*time, arcs) = (start.elapsed(), graph.arcs());
    }
    times.sort();
    let per_microsecond = |amount: u64| amount as f64 / times[RUNS / 2].as_secs_f64() / 1e6;
    println!(
        "{name:24}{:5.0} MB/s of file{:7.1} million arcs/s",
        per_microsecond(path.metadata()?.len()),
        per_microsecond(arcs)
    );
    Ok(())
}
