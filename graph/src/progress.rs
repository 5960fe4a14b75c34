//! A bar on standard error, which shows only on a terminal and leaves nothing behind.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(crate) fn bar(verb: &str, path: &Path, length: u64) -> ProgressBar {
    let name = path.file_name().unwrap_or(path.as_os_str());
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {eta:>4}");
    ProgressBar::new(length)
        .with_style(style.expect("a valid template"))
        .with_prefix(format!("{verb} {}", name.display()))
        .with_finish(ProgressFinish::AndClear)
}
