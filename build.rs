//! Links `xllc` at a fixed address. Relocating its tables would otherwise take a tenth of a short compilation.

fn main() {
    let is = |key: &str, wanted: &str| std::env::var(key).is_ok_and(|value| value == wanted);
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bin=xllc=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
