//! Standard input, kept so that every run of the program reads the same bytes.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    os::{fd::AsFd, unix::fs::FileExt, unix::fs::FileTypeExt},
    process::Stdio,
    thread,
};

pub enum Input {
    /// A file and where to start in it: the input itself, or a nameless copy of what has come down a pipe.
    Replayed(File, u64),
    /// A terminal or another device. Reruns get nothing.
    Live,
}

impl Input {
    /// Also gives the first run's input.
    pub fn open() -> io::Result<(Self, Stdio)> {
        let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let kind = input.metadata()?.file_type();
        if kind.is_file() {
            let position = input.stream_position()?;
            return Ok((Self::Replayed(input, position), Stdio::inherit()));
        }
        if !kind.is_fifo() && !kind.is_socket() {
            return Ok((Self::Live, Stdio::inherit()));
        }
        let (copy, (reader, mut writer)) = (tempfile::tempfile()?, io::pipe()?);
        let kept = copy.try_clone()?;
        // It ends with the input or with the program, and may outlive the session if the input stays open and silent.
        thread::spawn(move || {
            let (mut buffer, mut length) = ([0; 1 << 16], 0);
            while let Ok(count @ 1..) = input.read(&mut buffer) {
                // A full disk must not cost the first run its input. A rerun that then differs is left out.
                _ = copy.write_all_at(&buffer[..count], length);
                length += count as u64;
                if writer.write_all(&buffer[..count]).is_err() {
                    break;
                }
            }
        });
        Ok((Self::Replayed(kept, 0), reader.into()))
    }

    pub fn again(&mut self) -> io::Result<Stdio> {
        let Self::Replayed(file, position) = self else {
            return Ok(Stdio::null());
        };
        file.seek(SeekFrom::Start(*position))?;
        Ok(file.try_clone()?.into())
    }
}
