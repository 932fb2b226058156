//! The notation for ELF files: a kind, a path, and options such as `needs=libcudart.so.12`.

use anyhow::{Context, Result, bail};

use crate::support::{Binary, extension};

pub const KINDS: [&str; 4] = ["library", "module", "extension", "program"];
pub const ARM_COMPILER: &str = "aarch64-linux-gnu-gcc";

/// The value of the option `NAME=VALUE`, which is taken off the list.
pub fn take_option(options: &mut Vec<String>, name: &str) -> Option<String> {
    let prefix = format!("{name}=");
    let index = options.iter().position(|one| one.starts_with(&prefix))?;
    Some(options.remove(index)[prefix.len()..].to_owned())
}

pub fn bytes(kind: &str, path: &str, mut options: Vec<String>) -> Result<Vec<u8>> {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let name = take_option(&mut options, "soname").unwrap_or(file_name.into());
    let size = take_option(&mut options, "size");
    let binary = match kind {
        "library" => Binary::library(&name),
        "module" => Binary::module(&name),
        "extension" => extension(&name),
        _ => Binary::program(&name),
    };
    let mut bytes = with_options(binary, options)?.bytes();
    if let Some(size) = size {
        bytes.resize(size.parse()?, 0);
    }
    Ok(bytes)
}

pub fn with_options(mut binary: Binary, mut options: Vec<String>) -> Result<Binary> {
    let compiler = match take_option(&mut options, "cpu").as_deref() {
        None => "gcc",
        Some("arm64") => ARM_COMPILER,
        Some(other) => bail!("`cpu={other}` is not known"),
    };
    let mut needed: Vec<Binary> = Vec::new();
    for option in &options {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        binary = match (name, value.split_once('@')) {
            ("needs", _) => {
                needed.push(Binary::library(value).compiled_by(compiler));
                binary
            }
            ("exports", None) => binary.exports(value),
            ("exports", Some((symbol, version))) => binary.exports_as(symbol, version),
            ("imports", None) => binary.imports(value),
            ("imports", Some((symbol, version))) => {
                // The linker takes a symbol's version from the library that it links against.
                let library = needed
                    .pop()
                    .context("a version needs a `needs` before it")?;
                needed.push(library.exports_as(symbol, version));
                binary.imports(symbol)
            }
            ("kernels", _) => binary.kernels(value),
            ("relocatable", _) => binary.container_in("__nv_relfatbin", value),
            ("bundle", _) => binary.bundle(value),
            ("runpath", _) => binary.runpath(value),
            ("rpath", _) => binary.rpath(value),
            ("text", _) => binary.text(value),
            ("drivers", _) => binary.note(&format!(r#"{{"format": 1, "driver": [{value}]}}"#)),
            ("code", _) => binary.code(value),
            ("flag", _) => binary.flag(value),
            _ => bail!("`{option}` is no option of an ELF file"),
        };
    }
    for library in &needed {
        binary = binary.links(library);
    }
    Ok(binary.compiled_by(compiler))
}
