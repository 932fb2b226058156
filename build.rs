fn main() {
    // `rules/` is embedded, and cargo cannot see that by itself.
    println!("cargo::rerun-if-changed=rules");
}
