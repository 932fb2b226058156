//! Layers stacked into one image: its files, history and packages.

mod declared;
mod file;
mod packages;
mod requirement;
mod stack;
mod tree;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

pub use file::File;
pub use packages::Package;
pub use tree::{FileTree, Identity, Lookup};

use self::tree::NodeId;
use crate::build::{Instruction, Reach};
use crate::data::Data;
use crate::scan::Manager;
use crate::source::{Platform, RunConfig};

/// Where something came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub path: Option<String>,
    /// Counted from 0.
    pub layer: Option<usize>,
    /// An index into the image's instructions.
    pub instruction: Option<usize>,
    /// The word of that instruction that matters.
    pub word: Option<String>,
}

impl Origin {
    pub fn instruction(index: usize, word: &str) -> Self {
        Self { instruction: Some(index), word: Some(word.into()), ..Self::default() }
    }
}

/// What is known of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Layers,
    /// Its configuration and history only.
    History,
    /// It is not built yet. With `base_known`, the instructions account for all that matters in it.
    Dockerfile {
        base_known: bool,
    },
}

pub struct Image<'a> {
    pub basis: Basis,
    pub platform: Platform,
    pub config: &'a RunConfig,
    pub instructions: Vec<Instruction>,
    /// `None` if no layer was read. The packages are then those that the instructions ask for.
    pub files: Option<&'a FileTree<'a>>,
    pub packages: Vec<Package<'a>>,
    owners: OnceCell<FxHashMap<NodeId, usize>>,
}

impl<'a> Image<'a> {
    pub fn new(
        basis: Basis,
        platform: Platform,
        config: &'a RunConfig,
        instructions: Vec<Instruction>,
        files: Option<&'a FileTree<'a>>,
        data: &Data,
    ) -> Self {
        let packages = files.map_or_else(|| declared::packages(&instructions, data), packages::installed);
        Self { basis, platform, config, instructions, files, packages, owners: OnceCell::new() }
    }

    /// The instructions whose effects are all in the image, each with its index.
    pub fn steps(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.instructions.iter().enumerate().filter(|(_, instruction)| instruction.reach == Reach::All)
    }

    /// Every package that an instruction asks for, in order.
    pub fn requested(&self) -> Vec<Package<'a>> {
        declared::requests(&self.instructions)
    }

    /// Whether a package is there only because the base image's name implies it.
    pub fn is_implied(&self, package: &Package<'_>) -> bool {
        package.origin.instruction.is_some_and(|index| self.instructions[index].is_implied)
    }

    /// The last instruction that set a variable.
    pub fn origin_of_variable(&self, name: &str) -> Origin {
        self.steps()
            .filter(|(_, it)| it.sets(name))
            .last()
            .map(|(index, _)| Origin::instruction(index, name))
            .unwrap_or_default()
    }

    /// The last instruction with one of these keywords.
    pub fn origin_of_keyword(&self, keywords: &[&str]) -> Origin {
        Origin {
            instruction: self
                .steps()
                .filter(|(_, it)| keywords.contains(&it.keyword.as_str()))
                .last()
                .map(|(index, _)| index),
            ..Origin::default()
        }
    }

    pub fn system_packages(&self) -> impl Iterator<Item = &Package<'a>> {
        self.packages.iter().filter(|package| package.is_system())
    }

    /// The package that installed a library or a program.
    pub fn owner(&self, file: File<'a>) -> Option<&Package<'a>> {
        let owners = self.owners.get_or_init(|| {
            let mut claims: Vec<_> = self.packages.iter().enumerate().collect();
            // Later claims win: pip's over conda's, and a later layer's over an earlier one's.
            claims.sort_by_key(|(_, package)| (std::cmp::Reverse(package.manager), package.origin.layer));
            let owned = claims
                .into_iter()
                .flat_map(|(index, package)| package.intact_files().map(move |file| (file.id, index)));
            owned.collect()
        });
        owners.get(&file.id).map(|index| &self.packages[*index])
    }

    /// The conda package that a Python distribution was installed as.
    pub fn conda_twin(&self, package: &Package<'a>) -> Option<&Package<'a>> {
        self.owner(package.metadata?).filter(|owner| owner.manager == Manager::Conda)
    }
}
