//! Puts the injected library where a program's loader finds it before the real driver.

use std::{
    env,
    ffi::{CStr, CString, OsStr, OsString},
    fs, mem,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, anyhow, ensure};
use copycost_libcuda::Driver;
use copycost_recording::{DRIVER_LINK, PLAN_VARIABLE, Plan, Remedies};
use object::Object;

const LIBRARY: &[u8] = include_bytes!(env!("INJECTED_LIBRARY"));
const LIBRARY_NAME: &str = "libcuda.so.1";
const THREADS_VARIABLE: &str = "COPYCOST_STAGING_THREADS";
const MOST_THREADS: usize = 64;

/// The injected library, installed and known to load.
pub struct Injection {
    /// The real driver.
    pub(crate) driver: Driver,
    pub(crate) remedies: Remedies,
    folder: PathBuf,
    search_path: OsString,
}

impl Injection {
    /// Finds the real driver as the program would, and installs the library in the user's cache folder.
    pub fn prepare() -> Result<Self> {
        let staging_threads = env::var(THREADS_VARIABLE).ok().map(|threads| {
            let threads = threads
                .parse()
                .ok()
                .filter(|&threads| threads <= MOST_THREADS);
            threads.with_context(|| {
                format!("{THREADS_VARIABLE} must be a number from 0 to {MOST_THREADS}")
            })
        });
        let remedies = Remedies {
            staging_threads: staging_threads.transpose()?,
        };
        let found = open(Path::new(LIBRARY_NAME)).context("there is no NVIDIA driver")?;
        // Inside another copycost, the first `libcuda.so.1` is that one's. It does not export this function.
        let real = file_of(found.symbol(c"cuDriverGetVersion"))
            .context("libcuda.so.1 is not a CUDA driver")?;
        let real = real.canonicalize()?;

        let cache = dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME")?;
        let driver = open(&real)?;
        let library = library_for(&driver)?;
        let [of_library, of_path] = [&library, real.as_os_str().as_bytes()].map(crc32fast::hash);
        let folder = cache.join(format!("copycost/{of_library:08x}-{of_path:08x}"));
        let unusable = || {
            format!(
                "cannot use {}; set XDG_CACHE_HOME to another folder",
                folder.display()
            )
        };
        install(&folder, &library, &real).with_context(unusable)?;
        // A library that the loader finds but cannot load, as on a `noexec` mount, would stop the program.
        open(&folder.join(LIBRARY_NAME)).with_context(unusable)?;

        let mut search_path = OsString::from(&folder);
        ensure!(
            !search_path
                .as_bytes()
                .iter()
                .any(|byte| b":;$".contains(byte)),
            unusable()
        );
        if let Some(rest) = env::var_os("LD_LIBRARY_PATH").filter(|rest| !rest.is_empty()) {
            search_path.extend([OsStr::new(":"), &rest]);
        }
        Ok(Self {
            driver,
            remedies,
            folder,
            search_path,
        })
    }

    pub(crate) fn apply(&self, command: &mut Command, plan: &Plan) {
        const ESCAPE_WATCH: &str = "CUDA_INJECTION64_PATH";
        command.env("LD_LIBRARY_PATH", &self.search_path);
        command.env(
            PLAN_VARIABLE,
            serde_json::to_string(plan).unwrap_or_default(),
        );
        if plan.recording.is_some() && env::var_os(ESCAPE_WATCH).is_none() {
            command.env(ESCAPE_WATCH, self.folder.join(LIBRARY_NAME));
        }
    }
}

/// The library, with the functions that this driver lacks renamed. Programs such as Numba choose a function's
/// version by whether its symbol exists, so they must not find ours.
fn library_for(driver: &Driver) -> Result<Vec<u8>> {
    // The parser needs aligned bytes, which an allocation is and an embedded file is not.
    let (mut library, mut lacking) = (LIBRARY.to_vec(), Vec::new());
    for export in object::File::parse(&*library)?.exports()? {
        let name = export.name();
        if name.starts_with(b"cu") && driver.symbol(&CString::new(name)?) == 0 {
            lacking.push(name.as_ptr().addr() - library.as_ptr().addr());
        }
    }
    lacking.into_iter().for_each(|name| library[name] = b'_');
    Ok(library)
}

/// The folder appears whole or not at all, since many ranks may start at once.
fn install(folder: &Path, library: &[u8], real: &Path) -> Result<()> {
    let is_installed = || fs::read(folder.join(LIBRARY_NAME)).is_ok_and(|bytes| bytes == library);
    if is_installed() {
        return Ok(());
    }
    let parent = folder.parent().context("it has no parent")?;
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    fs::write(draft.path().join(LIBRARY_NAME), library)?;
    symlink(LIBRARY_NAME, draft.path().join("libcuda.so"))?;
    symlink(
        real,
        draft.path().join(OsStr::from_bytes(DRIVER_LINK.to_bytes())),
    )?;
    let renamed = fs::rename(draft.path(), folder);
    if is_installed() {
        Ok(())
    } else {
        renamed.context("it is damaged, and can be deleted")
    }
}

fn open(library: &Path) -> Result<Driver> {
    // SAFETY: it is the driver, or our library in front of it. `Rates` keeps its handles live.
    unsafe { Driver::open(&CString::new(library.as_os_str().as_bytes())?) }
        .map_err(|message| anyhow!(message))
}

/// The loaded library that holds an address.
fn file_of(address: usize) -> Option<PathBuf> {
    // SAFETY: `dladdr` takes any address, and on success names a file with a C string.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address as *const _, &mut found) != 0).then_some(())?;
        Some(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}
