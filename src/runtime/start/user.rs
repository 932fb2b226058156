//! The user that a container runs as.

use crate::image::{FileTree, Identity};

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub identity: Identity,
    pub home: String,
}

impl User {
    pub fn root() -> Self {
        Self { name: "root".into(), identity: Identity::default(), home: "/root".into() }
    }

    /// Reads `USER[:GROUP]`, by name or number. `None` for a name that the image does not have.
    pub fn find(spec: &str, files: &FileTree<'_>) -> Option<Self> {
        let table = |file| {
            files
                .text(file)
                .unwrap_or_default()
                .lines()
                .map(|line| line.split(':').collect::<Vec<_>>())
                .filter(|row| row.len() >= 4)
        };
        let (user, group) = spec.split_once(':').unwrap_or((spec, ""));
        let user = if user.is_empty() { "0" } else { user };
        let account = table("/etc/passwd").find(|row| row[0] == user || row[2] == user);
        let uid = account.as_ref().map_or(if user == "root" { "0" } else { user }, |row| row[2]).parse().ok()?;
        let groups = match (group, &account) {
            ("", Some(account)) => {
                let joined = table("/etc/group")
                    .filter(|row| row[3].split(',').any(|member| member == account[0]))
                    .map(|row| row[2]);
                joined.chain([account[3]]).filter_map(|gid| gid.parse().ok()).collect()
            }
            ("", None) | ("root", _) => vec![0],
            (group, _) => {
                vec![table("/etc/group").find(|row| row[0] == group).map_or(group, |row| row[2]).parse().ok()?]
            }
        };
        let home = account.as_ref().and_then(|row| row.get(5).copied()).unwrap_or(if uid == 0 { "/root" } else { "/" });
        Some(Self {
            name: account.as_ref().map_or(user, |row| row[0]).into(),
            identity: Identity { uid, groups },
            home: home.into(),
        })
    }
}
