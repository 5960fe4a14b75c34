//! Reading and writing a recording, a line at a time.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::{Line, Recording};

const FORMAT: &str = "copycost recording";
const VERSION: u32 = 1;
const MOST_LINE_BYTES: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    command: Vec<String>,
}

/// A recording in memory and its file, which grow together.
pub struct Writer {
    pub recording: Recording,
    file: BufWriter<File>,
}

impl Writer {
    pub fn create(path: &Path, command: Vec<String>) -> Result<Self> {
        let recording = Recording {
            command: command.clone(),
            ..Recording::default()
        };
        let mut writer = Self {
            recording,
            file: BufWriter::new(File::create(path)?),
        };
        writer.write(&Header {
            format: FORMAT.into(),
            version: VERSION,
            command,
        })?;
        Ok(writer)
    }

    pub fn add(&mut self, line: Line) -> Result<()> {
        match &line {
            Line::Event(event) => self.write(event)?,
            other => self.write(other)?,
        }
        self.recording.add(line)
    }

    pub fn finish(mut self) -> Result<Recording> {
        self.add(Line::End)?;
        self.file.flush()?;
        Ok(self.recording)
    }

    fn write(&mut self, line: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.file, line)?;
        Ok(writeln!(self.file)?)
    }
}

impl Recording {
    /// Whether a file begins as a recording does.
    pub fn is_one(path: &Path) -> bool {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(FORMAT)
    }

    /// A file that was cut off gives what it has.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            File::open(path)?;
            ensure!(
                Self::is_one(path),
                "it is not a recording; to record a program, put `--` before it"
            );
            let mut recording = None::<Self>;
            for_each_line(path, |line| {
                let Some(recording) = &mut recording else {
                    let Header {
                        version, command, ..
                    } = serde_json::from_slice(line)?;
                    ensure!(
                        version == VERSION,
                        "it has version {version}, and this copycost reads version {VERSION}"
                    );
                    recording = Some(Self {
                        command,
                        ..Self::default()
                    });
                    return Ok(());
                };
                let event = serde_json::from_slice(line).map(Line::Event);
                let line = event.or_else(|_| serde_json::from_slice(line));
                recording.add(line.map_err(|_| anyhow!("it is damaged"))?)
            })?;
            recording
                .filter(|recording| !recording.runs.is_empty())
                .context("it holds no run")
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Skips blank lines, the zeros that pad a process's file, and a last line that was cut off.
pub fn for_each_line(path: &Path, mut handle: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
    for number in 1u64.. {
        line.clear();
        let length = file
            .by_ref()
            .take(MOST_LINE_BYTES)
            .read_until(b'\n', &mut line)?;
        ensure!(
            (length as u64) < MOST_LINE_BYTES,
            "line {number} is over 4 MiB long"
        );
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let text = text[text.iter().take_while(|&&byte| byte == 0).count()..].trim_ascii();
        let is_last = !line.ends_with(b"\n");
        let is_whole = !is_last || serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
        if is_whole && !text.is_empty() {
            handle(text).with_context(|| format!("line {number}"))?;
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
