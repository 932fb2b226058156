fn main() -> std::process::ExitCode {
    imagelint::main()
}
