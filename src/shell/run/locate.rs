//! Finds files and programs as one shell sees them.

use crate::base::path;
use crate::shell::filesystem::{Disk, LastLink, Resolved};
use crate::shell::text::Piece;
use crate::shell::{Access, Cause, FileKind, Interpreter, Shape, Shell, Text};

/// What bash and dash search when `PATH` is not set.
pub const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The outcome of a search along `PATH`.
#[derive(Default)]
pub struct PathSearch {
    /// The first known match, as `PATH` spells it.
    pub found: Option<String>,
    /// Why there may be another before it, or one although none was found.
    pub doubt: Option<Cause>,
}

impl<'a> Interpreter<'a> {
    pub fn disk<'s>(&self, shell: &'s Shell) -> Disk<'s>
    where
        'a: 's,
    {
        Disk {
            files: self.files,
            overlay: &shell.overlay,
        }
    }

    /// A path from the shell's folder, made absolute.
    pub fn absolute(&self, file: &Text, shell: &Shell) -> Result<String, Cause> {
        let file = file.require()?;
        if file.starts_with('/') {
            Ok(file.into())
        } else {
            Ok(path::join(shell.folder.require()?, file))
        }
    }

    pub fn locate(
        &self,
        file: &Text,
        last_link: LastLink,
        shell: &Shell,
    ) -> Result<Resolved, Cause> {
        if file.is("") {
            return Ok(Resolved {
                path: "/".into(),
                kind: FileKind::Missing,
            });
        }
        Ok(self
            .disk(shell)
            .resolve(&self.absolute(file, shell)?, last_link))
    }

    /// The path with no link in it.
    pub fn real_path(&self, file: &Text, shell: &Shell) -> Result<String, Cause> {
        Ok(self.locate(file, LastLink::Follow, shell)?.path)
    }

    /// Why nothing is known of a file.
    pub fn unseen(&self, file: &str) -> Cause {
        self.cause(format!("looks at {file}, which is known only at run time"))
    }

    /// A file's text; `None` if there is certainly no such file.
    pub fn read_file(&self, file: &Text, shell: &Shell) -> Option<Text> {
        if file.is("/dev/null") {
            return Some(Text::default());
        }
        if file.is("/dev/stdin") {
            return Some(self.input(shell));
        }
        let found = match self.locate(file, LastLink::Follow, shell) {
            Ok(found) => found,
            Err(cause) => return Some(Text::unknown(cause)),
        };
        match found.kind {
            FileKind::Missing | FileKind::Folder => None,
            FileKind::File { is_empty: true } => Some(Text::default()),
            _ => Some(match self.disk(shell).text(&found.path) {
                Some(text) => self.with_secrets_unknown(&text),
                None => Text::unknown(self.cause(format!("reads {file}, whose text is not known"))),
            }),
        }
    }

    /// What is left of standard input.
    pub fn input(&self, shell: &Shell) -> Text {
        shell
            .input
            .clone()
            .unwrap_or_else(|| Text::unknown(self.cause("reads its standard input")))
    }

    /// Text from a script or a file, in which a removed secret is unknown.
    pub fn literal(&self, text: &str) -> Text {
        let Some(marker) = self.files.secret_marker() else {
            return text.into();
        };
        let mut literal = Text::default();
        for (index, part) in text.split(marker).enumerate() {
            if index > 0 {
                literal.push(&Text::shaped(
                    self.cause("uses a value that is secret or known only at run time"),
                    Shape::Word,
                ));
            }
            literal.push_str(part);
        }
        literal
    }

    fn with_secrets_unknown(&self, text: &Text) -> Text {
        text.known()
            .map_or_else(|| text.clone(), |known| self.literal(known))
    }

    /// Text as a tool takes it, with the marker again in place of each unknown word.
    pub fn spelled(&self, text: &Text) -> Result<String, Cause> {
        let mut spelled = String::new();
        for piece in text.pieces() {
            match (piece, self.files.secret_marker()) {
                (Piece::Known(known), _) => spelled.push_str(known),
                (Piece::Unknown(unknown), Some(marker)) if unknown.shape == Shape::Word => {
                    spelled.push_str(marker)
                }
                (Piece::Unknown(unknown), _) => return Err(unknown.cause.clone()),
            }
        }
        Ok(spelled)
    }

    /// Text that is to be run. An unknown piece is taken for a word, unless it stands where a command starts.
    pub fn commands_in(&self, text: &Text) -> Result<String, Cause> {
        let mut commands = String::new();
        for piece in text.pieces() {
            let before = commands.trim_end_matches([' ', '\t']);
            let starts_command = before.is_empty() || before.ends_with(['\n', ';', '&', '|']);
            match (piece, self.files.secret_marker()) {
                (Piece::Known(known), _) => commands.push_str(known),
                (Piece::Unknown(unknown), Some(marker))
                    if unknown.shape == Shape::Word || !starts_command =>
                {
                    commands.push_str(marker);
                }
                (Piece::Unknown(unknown), _) => return Err(unknown.cause.clone()),
            }
        }
        Ok(commands)
    }

    /// Looks for a file as a shell does: along `PATH`, unless the name has a slash.
    pub fn search_path(&self, name: &str, access: Access, shell: &Shell) -> PathSearch {
        let folders = match shell.variables.value("PATH") {
            _ if name.contains('/') => vec![Text::default()],
            Some(list) => list.entries(),
            None => Text::from(DEFAULT_PATH).entries(),
        };
        let mut search = PathSearch::default();
        let mut unseen = None;
        for mut candidate in folders {
            if !candidate.is("") && !candidate.known_end().ends_with('/') {
                candidate.push_str("/");
            }
            candidate.push_str(name);
            match self.locate(&candidate, LastLink::Follow, shell) {
                Err(cause) => search.doubt = search.doubt.or(Some(cause)),
                Ok(file) if file.kind == FileKind::Unknown => {
                    unseen = unseen.or(Some(self.unseen(&file.path)))
                }
                Ok(Resolved {
                    path,
                    kind: FileKind::File { .. },
                }) => {
                    if self.disk(shell).permits(&path, &shell.account, access) {
                        search.found = Some(candidate.to_string());
                        return search;
                    }
                }
                Ok(_) => {}
            }
        }
        search.doubt = search.doubt.or(unseen);
        search
    }
}
