//! Names the library `libcuda.so.1`, and makes it depend on the real driver under another name.
//! The loader then finds in the real driver every symbol that this library lacks.

use std::{env, fs, path::PathBuf, process::Command};

/// The same as `copycost_recording::DRIVER_LINK`.
const DRIVER_LINK: &str = "libcopycost-driver.so";

fn main() {
    let variable = |name| env::var(name).expect("Cargo sets it");
    let folder = PathBuf::from(variable("OUT_DIR"));
    let (source, placeholder) = (folder.join("empty.rs"), folder.join(DRIVER_LINK));
    fs::write(&source, "").expect("the build folder is writable");

    // The linker needs a library of that name, but nothing in it.
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&placeholder);
    rustc.args(["--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.arg(format!("-Clink-arg=-Wl,-soname,{DRIVER_LINK}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc runs").success());

    // `nodelete`, since the program may close the driver while it holds our function pointers.
    let flags = "-Wl,-soname,libcuda.so.1,-rpath,$ORIGIN,-Bsymbolic,-z,nodelete,--no-as-needed";
    println!("cargo::rustc-cdylib-link-arg={flags}");
    println!("cargo::rustc-cdylib-link-arg={}", placeholder.display());
    println!("cargo::rerun-if-changed=build.rs");
}
