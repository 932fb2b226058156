//! Small real ELF files, made by gcc around GPU code that nvcc made.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{project, sh};

#[derive(Clone, Hash)]
pub struct Binary {
    pub name: String,
    compiler: &'static str,
    source: String,
    flags: Vec<String>,
    needs: Vec<Binary>,
    versions: Vec<(String, String)>,
}

impl Binary {
    /// It links to nothing, not even a C library.
    pub fn library(name: &str) -> Self {
        Self::hosted(name, "gcc", "")
            .flag("-shared")
            .flag("-nostdlib")
            .flag(&format!("-Wl,-soname,{name}"))
    }

    pub fn module(name: &str) -> Self {
        Self::library(name).exports("PyInit_module")
    }

    pub fn program(name: &str) -> Self {
        Self::hosted(name, "gcc", "void _start(void) {}\n")
            .flag("-nostdlib")
            .flag("-rdynamic")
            .flag("-pie")
    }

    /// One that really runs on this machine.
    pub fn hosted(name: &str, compiler: &'static str, source: &str) -> Self {
        Self {
            name: name.into(),
            compiler,
            source: source.into(),
            flags: Vec::new(),
            needs: Vec::new(),
            versions: Vec::new(),
        }
    }

    pub fn compiled_by(self, compiler: &'static str) -> Self {
        Self { compiler, ..self }
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.into());
        self
    }

    pub fn code(mut self, code: &str) -> Self {
        self.source += &format!("{code}\n");
        self
    }

    pub fn needs(self, name: &str) -> Self {
        self.links(&Self::library(name))
    }

    pub fn links(mut self, library: &Self) -> Self {
        self.needs.push(library.clone());
        self
    }

    pub fn runpath(self, path: &str) -> Self {
        self.flag(&format!("-Wl,--enable-new-dtags,-rpath,{path}"))
    }

    pub fn rpath(self, path: &str) -> Self {
        self.flag(&format!("-Wl,--disable-new-dtags,-rpath,{path}"))
    }

    pub fn exports(self, symbol: &str) -> Self {
        self.code(&format!("void {symbol}(void) {{}}"))
    }

    pub fn exports_as(mut self, symbol: &str, version: &str) -> Self {
        self.versions.push((version.into(), symbol.into()));
        self.exports(symbol)
    }

    pub fn imports(self, symbol: &str) -> Self {
        self.code(&format!(
            "void {symbol}(void); __attribute__((used)) static void *use_{symbol} = {symbol};"
        ))
    }

    pub fn text(self, text: &str) -> Self {
        let name = self.source.len();
        self.code(&format!(
            "__attribute__((used)) static const char text_{name}[] = \"{text}\";"
        ))
    }

    /// Adds a container from `testdata/kernels`.
    pub fn kernels(self, name: &str) -> Self {
        self.container_in(".nv_fatbin", name)
    }

    /// The same, in another section.
    pub fn container_in(self, section: &str, name: &str) -> Self {
        let file = project().join(format!("testdata/kernels/{name}.fatbin"));
        self.code(&format!(
            r#"__asm__(".pushsection {section},\"a\"\n.balign 8\n.incbin \"{}\"\n.popsection");"#,
            file.display()
        ))
    }

    /// Adds an offload bundle from `testdata/kernels/amd`.
    pub fn bundle(self, name: &str) -> Self {
        let file = project().join(format!("testdata/kernels/amd/{name}.hipfb"));
        self.code(&format!(
            r#"__asm__(".pushsection .hip_fatbin,\"a\"\n.balign 4096\n.incbin \"{}\"\n.popsection");"#,
            file.display()
        ))
    }

    pub fn note(self, json: &str) -> Self {
        let size = json.len() + 1;
        let json = json.replace('"', "\\\\\\\"");
        let note = format!(
            r#".long 19, {size}, 0\n.asciz \"NVIDIA Corporation\"\n.balign 4\n.asciz \"{json}\"\n.balign 4"#
        );
        self.code(&format!(
            r#"__asm__(".pushsection .note.cuda.fwd_compatibility,\"a\",@note\n.balign 4\n{note}\n.popsection");"#
        ))
    }

    /// Compiles it, unless an earlier test has.
    pub fn build(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let built =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{:016x}.elf", hasher.finish()));
        if built.exists() {
            return built;
        }
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(scratch.path().join("a.c"), &self.source).unwrap();
        let mut gcc = Command::new(self.compiler);
        gcc.current_dir(&scratch).args([
            "-fPIC",
            "-fno-builtin",
            "-o",
            "out",
            "a.c",
            "-Wl,--no-as-needed,--unresolved-symbols=ignore-all",
        ]);
        if !self.versions.is_empty() {
            let script: String = self
                .versions
                .iter()
                .map(|(version, symbol)| format!("{version} {{ global: {symbol}; }};\n"))
                .collect();
            fs::write(scratch.path().join("versions"), script).unwrap();
            gcc.arg("-Wl,--version-script,versions");
        }
        sh(gcc
            .args(&self.flags)
            .args(self.needs.iter().map(Self::build)));
        fs::rename(scratch.path().join("out"), &built).unwrap();
        built
    }

    pub fn bytes(&self) -> Vec<u8> {
        fs::read(self.build()).unwrap()
    }
}
