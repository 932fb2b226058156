//! Small text files that decide how a container starts.

use std::io::Read;

use anyhow::Result;

use super::{Content, read_start};
use crate::base::{path, redact_script};

const MAX_TEXT: u64 = 128 << 10;
/// The kernel reads no more of a `#!` line.
const MAX_SHEBANG: usize = 256;

pub fn is_always_kept(file: &str) -> bool {
    let name = path::name(file);
    matches!(name, "pyvenv.cfg" | "direct_url.json" | ".bashrc" | ".profile" | ".bash_profile")
        || matches!(
            file,
            "/etc/passwd"
                | "/etc/group"
                | "/etc/profile"
                | "/etc/bash.bashrc"
                | "/etc/os-release"
                | "/usr/lib/os-release"
        )
        || ["/etc/ld.so.", "/etc/ld-musl-", "/etc/apt/sources.list"].iter().any(|start| file.starts_with(start))
        || [".pth", ".sh", "pyenv/version"].iter().any(|end| file.ends_with(end))
}

pub fn scan(body: impl Read, size: u64, is_script: bool) -> Result<Content> {
    let bytes = read_start(body, MAX_TEXT)?;
    let line_end = memchr::memchr(b'\n', &bytes).map_or(bytes.len(), |at| at + 1).min(MAX_SHEBANG);
    let is_shell = || String::from_utf8_lossy(&bytes[..line_end]).split_whitespace().any(|word| word.ends_with("sh"));
    // Model weights are also named `.pth`.
    let whole = size <= MAX_TEXT && !bytes.contains(&0) && (!is_script || is_shell());
    let kept = if whole { bytes.len() } else { line_end * usize::from(is_script) };
    Ok(Content::Text { text: redact_script(&String::from_utf8_lossy(&bytes[..kept])), whole })
}
