//! The tools that install packages.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Installer {
    Pip,
    /// `uv pip`.
    Uv,
    /// uv with a project and its lock file.
    UvProject,
    Poetry,
    Pixi,
    Conda,
    Apt,
    Dnf,
}

impl Installer {
    pub fn is_for_system(self) -> bool {
        matches!(self, Self::Apt | Self::Dnf)
    }

    /// Whether a lock file, which only the tool itself should write, decides the releases.
    pub fn keeps_lock(self) -> bool {
        matches!(self, Self::UvProject | Self::Poetry | Self::Pixi)
    }

    pub fn add_command(self) -> &'static str {
        match self {
            Self::Pip => "pip install",
            Self::Uv => "uv pip install",
            Self::UvProject => "uv add",
            Self::Poetry => "poetry add",
            Self::Pixi => "pixi add --pypi",
            Self::Conda => "conda install -y",
            Self::Apt => "apt-get install -y",
            Self::Dnf => "dnf install -y",
        }
    }

    pub fn remove_command(self) -> &'static str {
        match self {
            Self::Pip => "pip uninstall -y",
            Self::Uv => "uv pip uninstall",
            Self::UvProject => "uv remove",
            Self::Poetry => "poetry remove",
            Self::Pixi => "pixi remove --pypi",
            Self::Conda => "conda remove -y",
            Self::Apt => "apt-get purge -y",
            Self::Dnf => "dnf remove -y",
        }
    }
}
