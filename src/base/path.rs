//! Paths inside an image. They always use `/`, whatever the host does.

/// An absolute path with `.`, `..` and doubled slashes removed. `..` never leaves the root.
pub fn clean(path: &str) -> String {
    let mut cleaned = String::with_capacity(path.len() + 1);
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => cleaned.truncate(cleaned.rfind('/').unwrap_or(0)),
            name => cleaned.extend(["/", name]),
        }
    }
    if cleaned.is_empty() {
        "/".into()
    } else {
        cleaned
    }
}

/// The names in a path, in order.
pub fn names(path: &str) -> impl Iterator<Item = &str> {
    super::pieces(path, b'/').filter(|name| !name.is_empty())
}

/// `path` as seen from `dir`. `..` stays, because a link may come before it.
pub fn join(dir: &str, path: &str) -> String {
    if path.starts_with('/') {
        path.to_owned()
    } else {
        format!("{}/{path}", dir.trim_end_matches('/'))
    }
}

/// This is asked of every file several times, and `str::rfind` is slower.
fn last_slash(path: &str) -> Option<usize> {
    memchr::memrchr(b'/', path.as_bytes())
}

pub fn parent(path: &str) -> &str {
    match last_slash(path) {
        Some(0) | None => "/",
        Some(slash) => &path[..slash],
    }
}

pub fn name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

/// What is left of `path` below `dir`, if it lies there.
pub fn below<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// A path as a reader knows it: from its Python package's folder on.
pub fn in_package(path: &str) -> &str {
    path.rsplit_once("-packages/")
        .map_or(path, |(_, inside)| inside)
}

/// Whether a file name is that of a shared library: `libx.so`, `libx.so.1`.
pub fn is_library(name: &str) -> bool {
    name.ends_with(".so") || name.contains(".so.")
}

/// `libcudart` for `libcudart.so.12`, and for a wheel's renamed `libcudart-1b201d85.so.10.1`.
pub fn library_stem(soname: &str) -> &str {
    let stem = soname.split(".so").next().unwrap_or(soname);
    match stem.rsplit_once('-') {
        Some((plain, hash)) if hash.len() == 8 && hash.bytes().all(|b| b.is_ascii_hexdigit()) => {
            plain
        }
        _ => stem,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_never_leaves_the_root() {
        for (path, cleaned) in [
            ("./a//b/./c/", "/a/b/c"),
            ("../../etc/passwd", "/etc/passwd"),
            ("a/..", "/"),
            ("", "/"),
        ] {
            assert_eq!(clean(path), cleaned);
        }
    }

    #[test]
    fn below_matches_whole_components() {
        assert_eq!(below("/usr/lib/x", "/usr/lib"), Some("x"));
        assert_eq!(below("/usr/lib64/x", "/usr/lib"), None);
    }
}
