//! The file that `--output` names, written whole or not at all.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{BufWriter, ErrorKind, Write},
    path::{Path, PathBuf, is_separator},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A draft bears a hash in place of a longer name, so that its own name stays legal.
const MOST_NAME_BYTES_IN_DRAFT: usize = 100;

/// A path that is known to be writable.
pub struct Output(PathBuf);

impl Output {
    /// Refuses, before any work is done, a path that cannot or must not be written. Deletes the
    /// drafts of it that interrupted runs have left.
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
            let lookup_error = path.metadata().err().map(|error| error.kind());
            ensure!(
                lookup_error != Some(ErrorKind::InvalidFilename),
                "its name is too long"
            );
            let input = input.and_then(|input| input.canonicalize().ok());
            ensure!(input.as_ref() != Some(&output.0), "it is the input");
            output.draft()
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        output.sweep();
        Ok(output)
    }

    /// Replaces the file with what `contents` writes, unless that fails. It keeps its permissions.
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
        // The cause need not be the file's: `contents` may run a kernel that fails.
        write()
            .map(drop)
            .with_context(|| format!("{} was not written", self.0.display()))
    }

    /// A file beside it that vanishes unless it is renamed.
    fn draft(&self) -> Result<NamedTempFile> {
        // `make_in` leaves the permissions those of any new file.
        let draft = tempfile::Builder::new()
            .prefix(&self.draft_prefix())
            .make_in(self.folder(), |draft| File::create_new(draft))?;
        if let Ok(replaced) = self.0.metadata() {
            // Some file systems have no permissions to set.
            let _ = draft.as_file().set_permissions(replaced.permissions());
        }
        // The lock ends with the process, so marks the draft as live. Some file systems have none.
        let _ = draft.as_file().try_lock();
        Ok(draft)
    }

    /// A signal gives a draft no chance to vanish, and a trace's can be gigabytes.
    fn sweep(&self) {
        let prefix = self.draft_prefix();
        for entry in self.folder().read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let is_draft = name
                .as_encoded_bytes()
                .starts_with(prefix.as_encoded_bytes());
            if is_draft && !is_live(&entry.path()) {
                // One that stays is only in the way.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn draft_prefix(&self) -> OsString {
        let mut prefix = self.0.file_name().unwrap_or_default().to_owned();
        if prefix.len() > MOST_NAME_BYTES_IN_DRAFT {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&prefix);
            prefix = format!("{hash:016x}").into();
        }
        prefix.push(".copycost-draft-");
        prefix
    }

    fn folder(&self) -> &Path {
        let named = self.0.parent().filter(|folder| *folder != Path::new(""));
        named.unwrap_or(Path::new("."))
    }
}

/// Whether another run is still writing it.
fn is_live(draft: &Path) -> bool {
    File::open(draft)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_drafts_of_the_same_file_are_swept() {
        let folder = tempfile::tempdir().unwrap();
        let output = |name| Output::check(&folder.path().join(name), None).unwrap();
        let abandoned = |name| output(name).draft().unwrap().keep().unwrap().1;
        let (ours, theirs) = (abandoned("a.trace"), abandoned("a.trace.old"));

        output("a.trace");

        assert_eq!((ours.exists(), theirs.exists()), (false, true));
    }

    fn write_whole(path: &Path) -> Result<()> {
        Output::check(path, None)?.write(|file| Ok(file.write_all(b"whole")?))
    }

    #[test]
    #[cfg(unix)]
    fn a_replaced_file_keeps_its_permissions() {
        use std::os::unix::fs::PermissionsExt;
        let file = NamedTempFile::new().unwrap();
        for mode in [0o600, 0o664, 0o440] {
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
            write_whole(file.path()).unwrap();
            assert_eq!(
                fs::metadata(&file).unwrap().permissions().mode() & 0o777,
                mode
            );
        }
    }

    #[test]
    fn the_longest_legal_name_is_written_and_a_longer_one_refused_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = |length| folder.path().join("n".repeat(length));
        write_whole(&path(255)).unwrap();
        assert_eq!(fs::read(path(255)).unwrap(), b"whole");
        assert!(Output::check(&path(256), None).is_err());
    }

    #[test]
    fn a_run_that_starts_meanwhile_spares_the_draft_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.trace");

        let written = Output::check(&path, None).unwrap().write(|file| {
            Output::check(&path, None)?;
            Ok(file.write_all(b"whole")?)
        });

        written.unwrap();
        assert_eq!(fs::read(path).unwrap(), b"whole");
    }
}
