//! A process's file of events. It is written through a shared mapping, so a crash or a `SIGKILL` loses nothing,
//! and an event costs no system call. Zero bytes pad it.

use std::{fs::OpenOptions, os::fd::AsRawFd, path::PathBuf};

use copycost_recording::Event;
use memmap2::{MmapMut, MmapOptions};

const WINDOW_BYTES: usize = 256 << 10;
/// [`Event::Truncated`]. Every window keeps room for it.
const TRUNCATED: &[u8] = b"\"truncated\"\n";

pub struct Log {
    path: PathBuf,
    /// The file's last part, or `None` when nothing more can be written.
    window: Option<MmapMut>,
    windows: usize,
    used: usize,
    line: Vec<u8>,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        let mut log = Self {
            path,
            window: None,
            windows: 0,
            used: 0,
            line: Vec::new(),
        };
        log.window = log.grow();
        log
    }

    pub fn write(&mut self, event: &Event) {
        self.line.clear();
        let is_whole = serde_json::to_writer(&mut self.line, event).is_ok();
        self.line.push(b'\n');
        let needed = self.line.len() + TRUNCATED.len();
        if self.window.is_none() || !is_whole || needed > WINDOW_BYTES {
            return;
        }
        if self.used + needed > WINDOW_BYTES {
            let Some(next) = self.grow() else {
                return self.truncate();
            };
            (self.window, self.used) = (Some(next), 0);
        }
        if let Some(window) = &mut self.window {
            window[self.used..][..self.line.len()].copy_from_slice(&self.line);
            self.used += self.line.len();
        }
    }

    /// Ends the file, with a mark that the process went on.
    pub fn truncate(&mut self) {
        if let Some(mut window) = self.window.take() {
            window[self.used..][..TRUNCATED.len()].copy_from_slice(TRUNCATED);
        }
    }

    fn grow(&mut self) -> Option<MmapMut> {
        let offset = self.windows * WINDOW_BYTES;
        let mut options = OpenOptions::new();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .open(&self.path)
            .ok()?;
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: writes only `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        // Passing that limit would kill the program with SIGXFSZ.
        ((offset + WINDOW_BYTES) as u64 <= limit.rlim_cur).then_some(())?;
        // SAFETY: the file is open, and nobody else writes or shortens it. Its blocks are reserved first,
        // since a full disk would otherwise raise SIGBUS.
        let window = unsafe {
            (libc::posix_fallocate(file.as_raw_fd(), offset as _, WINDOW_BYTES as _) == 0)
                .then_some(())?;
            MmapOptions::new()
                .offset(offset as u64)
                .len(WINDOW_BYTES)
                .map_mut(&file)
                .ok()?
        };
        self.windows += 1;
        Some(window)
    }
}
