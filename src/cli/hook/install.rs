//! `imagelint hook install` and `imagelint hook uninstall`

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::regex;
use crate::cli::output;
use crate::host::git;

const MARK: &str = "# Made by `imagelint hook install`; `imagelint hook uninstall` removes it.";

/// git gives the refs only once, so they are kept for Git LFS. Its own hook, if there was one, is `pre-push.lfs`.
const BODY: &str = r#"refs=$(cat)
printf '%s\n' "$refs" | "$program" hook run "$@" || exit
if [ -x "$0.lfs" ]; then
    printf '%s\n' "$refs" | "$0.lfs" "$@"
elif [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] && command -v git-lfs >/dev/null; then
    printf '%s\n' "$refs" | git lfs pre-push "$@"
fi
"#;

const SHARING: &str = r#"to run both, start it with `refs=$(cat); echo "$refs" | imagelint hook run "$@" || exit`, and pipe `echo "$refs"` into whatever else in it reads the refs"#;

enum Owner {
    Nobody,
    Imagelint,
    GitLfs,
    Other,
}

fn hook_file() -> Result<PathBuf> {
    let folder =
        git(&["rev-parse", "--git-path", "hooks"]).context("run this inside a git repository")?;
    Ok(Path::new(String::from_utf8(folder)?.trim_end_matches('\n')).join("pre-push"))
}

fn owner(hook: &Path) -> Owner {
    let of_lfs =
        regex!(r#"\A#!/bin/sh\n(command -v git-lfs [^\n]*\n)?git lfs pre-push "\$@"\n*\z"#);
    match fs::read_to_string(hook) {
        _ if hook.symlink_metadata().is_err() => Owner::Nobody,
        Ok(text) if text.contains(MARK) => Owner::Imagelint,
        Ok(text) if of_lfs.is_match(&text) => Owner::GitLfs,
        _ => Owner::Other,
    }
}

fn script() -> Result<String> {
    // Editors and git clients often run hooks with a shorter PATH than a shell has.
    let own = std::env::current_exe()?.display().to_string();
    let own = shlex::try_quote(&own)?;
    Ok(format!(
        "#!/bin/sh\n{MARK}\nprogram=$(command -v imagelint) || program={own}\n{BODY}"
    ))
}

pub fn install() -> Result<()> {
    let hook = hook_file()?;
    let name = hook.display();
    let script = script()?;
    match owner(&hook) {
        Owner::Other => bail!("{name} is someone else's hook, so it was left alone; {SHARING}"),
        Owner::GitLfs => fs::rename(&hook, hook.with_extension("lfs"))
            .with_context(|| format!("cannot move {name}"))?,
        Owner::Nobody | Owner::Imagelint => {}
    }
    if let Some(folder) = hook.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    output::write(&hook, &script)?;
    fs::set_permissions(&hook, PermissionsExt::from_mode(0o755))?;
    let shared = if hook.with_extension("lfs").exists() {
        ", which also runs Git LFS's hook"
    } else {
        ""
    };
    output::print(&format!("installed {name}{shared}\n"))
}

pub fn uninstall() -> Result<()> {
    let hook = hook_file()?;
    let name = hook.display();
    match owner(&hook) {
        Owner::Nobody => output::print("no hook is installed\n"),
        Owner::GitLfs | Owner::Other => {
            bail!("{name} was not made by imagelint, so it was left alone")
        }
        Owner::Imagelint => {
            let of_lfs = hook.with_extension("lfs");
            let removed = if of_lfs.exists() {
                fs::rename(of_lfs, &hook)
            } else {
                fs::remove_file(&hook)
            };
            removed.with_context(|| format!("cannot remove {name}"))?;
            output::print(&format!("removed {name}\n"))
        }
    }
}
