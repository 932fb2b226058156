//! A container's user that nothing in the build makes. The engine refuses to start it.

use super::surroundings::{commands, says};
use crate::analysis::Analysis;
use crate::base::{Doubt, regex};
use crate::install::{Contents, PythonHome};

/// A system package may make a user too, so this is a doubt.
pub fn never_made(analysis: &Analysis<'_>, contents: &Contents) -> Option<Doubt> {
    let image = analysis.container.image;
    let user = analysis.container.config.user.split(':').next()?;
    // A number needs no account. The others are Debian's own, and that of Ubuntu 24.04.
    let needs_account = regex!(r"^[a-z_][\w.-]*$").is_match(user)
        && !regex!("^(root|daemon|bin|sys|games|mail|proxy|www-data|backup|nobody|ubuntu)$")
            .is_match(user);
    // Only these bases are known to have no more users than those.
    let is_plain_base = PythonHome::of_base(&contents.base.name) != PythonHome::Unknown;
    if !needs_account || !is_plain_base {
        return None;
    }

    let makes_users =
        regex!(r"\b(useradd|adduser|usermod|newusers|sysusers)\b|/etc/passwd| /etc/?$");
    let may_be_made = image
        .steps()
        .any(|(_, step)| makes_users.is_match(&step.text))
        || commands(image).any(|command| says(command, makes_users));
    (!may_be_made).then(|| {
        Doubt::new(
            user,
            format!("the container runs as {user}, and nothing is seen to make that user"),
            "make it with useradd, give its number, or lint the built image",
        )
    })
}
