//! Small driver-API programs. The arguments name them, and they run in that order.

#[macro_use]
mod cuda;
mod modules;
mod rules;
mod waste;

use std::{env, process, thread, time::Duration};

fn main() {
    let add = cuda::Add::load();
    for name in env::args().skip(1) {
        match name.as_str() {
            "ordering" => rules::ordering(add),
            "held-stream" => rules::held_stream(add),
            "capture" => rules::capture(add),
            "reuse" => rules::allocations(add),
            "copies" => waste::copies(add),
            "allocations" => waste::allocations(add),
            "lookup" => waste::lookup(add),
            "tidy" => waste::tidy(add),
            "variables" => modules::variables(),
            "library" => modules::library(Some(70)),
            "library-without-ptx" => modules::library(None),
            "library-with-other-ptx" => modules::library(Some(52)),
            "streams" => modules::streams(),
            "overrun" => modules::overrun(),
            "unfinished" => modules::unfinished(),
            "versions" => println!(
                "{:?}",
                ["cuCtxSynchronize", "cuCtxSynchronize_v2"].map(|name| cuda::function(name) != 0)
            ),
            "sleep" => thread::sleep(Duration::from_secs(1)),
            "abort" => process::abort(),
            "fork" => fork(),
            other => panic!("there is no program {other}"),
        }
    }
}

/// The child runs the remaining programs, and then the parent does. Only the stand-in driver survives that.
fn fork() {
    // SAFETY: there is one thread.
    unsafe {
        if libc::fork() != 0 {
            libc::wait(std::ptr::null_mut());
        }
    }
}
