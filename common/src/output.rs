//! The file that `--output` names, written whole or not at all.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf, is_separator},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A path that is known to be writable.
pub struct Output(PathBuf);

impl Output {
    /// Refuses, before any work is done, a path that cannot or must not be written.
    pub fn check(path: &Path, input: Option<&Path>) -> Result<Self> {
        // A link's target is what gets replaced.
        let output = Self(path.canonicalize().unwrap_or_else(|_| path.into()));
        let check = || {
            // Renaming onto a folder fails, and onto a device or a pipe would replace it.
            let names_folder = path.to_string_lossy().ends_with(is_separator);
            ensure!(
                path.is_file() || !(path.exists() || names_folder),
                "it is not an ordinary file"
            );
            let input = input.and_then(|input| input.canonicalize().ok());
            ensure!(input.as_ref() != Some(&output.0), "it is the input");
            output.draft()
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(output)
    }

    /// Replaces the file with what `contents` writes, unless that fails.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let write = || -> Result<_> {
            let mut draft = BufWriter::new(self.draft()?);
            contents(&mut draft)?;
            Ok(draft
                .into_inner()?
                .persist(&self.0)
                .map_err(|failure| failure.error)?)
        };
        write()
            .map(drop)
            .with_context(|| format!("cannot write {}", self.0.display()))
    }

    /// A file beside it that vanishes unless it is renamed.
    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.0.parent().unwrap_or(&self.0);
        // `make_in` leaves the permissions those of any new file.
        Ok(tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?)
    }
}
