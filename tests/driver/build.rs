//! Gives the library the real driver's name, and binds its calls to its own functions as the real driver does.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so.1,-Bsymbolic");
}
