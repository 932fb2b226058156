//! A container's user that nothing in the build makes. The engine refuses to start it.

use super::surroundings::{commands, says};
use crate::analysis::Analysis;
use crate::base::{Doubt, regex, without_group};
use crate::install::Contents;

/// A system package may make a user too, so this is a doubt.
pub fn never_made(analysis: &Analysis<'_>, contents: &Contents) -> Option<Doubt> {
    let image = analysis.container.image;
    let user = without_group(&analysis.container.config.user);
    // Only of such a base are all the users known.
    let base = analysis.container.data.plain_base(&contents.base.name)?;
    // A number needs no account.
    if !regex!(r"^[a-z_][\w.-]*$").is_match(user) || base.users.matches(user) {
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
