//! `copycost fit`.

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(&self) -> anyhow::Result<()> {
        anyhow::bail!("fit is not written yet")
    }
}
