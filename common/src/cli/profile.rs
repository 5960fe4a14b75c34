//! `--profile`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::profile::Profile;

/// The flag that names a profile.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct ProfileArgs {
    /// The machine's profile [default: the one that `calibrate` saved, or else the bundled one]
    #[arg(long, value_name = "FILE", global = true)]
    profile: Option<PathBuf>,
}

impl ProfileArgs {
    /// The file that was named, if one was.
    pub fn path(&self) -> Option<&Path> {
        self.profile.as_deref()
    }

    /// The profile that it stands for.
    pub fn load(&self) -> Result<Profile> {
        let saved = || Profile::usual_path().ok().filter(|path| path.exists());
        self.profile
            .clone()
            .or_else(saved)
            .map_or_else(|| Ok(Profile::bundled()), |path| Profile::read(&path))
    }
}
