//! Checks newly mapped objects' versions and symbols against the copies that won.

use super::{Fault, Libc, Loader, Problem, Process};
use crate::base::path;
use crate::scan::PageFault;
use crate::scan::{Elf, Import};
use crate::target::PageSize;

/// From this glibc on, `dlopen` no longer makes the stack executable.
const STRICT_STACK: u32 = 41;

impl<'a> Loader<'a> {
    /// The problems of the objects from `first` on, which see the global objects and those in `local`.
    pub(super) fn bind(
        &self,
        process: &Process<'a>,
        first: usize,
        local: &[usize],
        at_run_time: bool,
    ) -> Vec<Problem<'a>> {
        let mut scope: Vec<usize> = process
            .global
            .iter()
            .chain(local.iter().filter(|index| !process.global.contains(index)))
            .copied()
            .collect();
        // With a library missing, its symbols would be reported a second time.
        let is_whole = scope
            .iter()
            .all(|index| !process.objects[*index].incomplete);
        let wants_stack = |index: &usize| {
            process.objects[*index]
                .elf()
                .is_some_and(|elf| elf.executable_stack)
        };
        let refuses_stack = at_run_time
            && matches!(self.libc, Libc::Glibc(STRICT_STACK..))
            && !(0..first).any(|index| wants_stack(&index));

        let mut problems = Vec::new();
        for object in first..process.objects.len() {
            let Some(elf) = process.objects[object].elf() else {
                continue;
            };
            let mut faults = self.missing_versions(process, elf);
            if is_whole && faults.is_empty() {
                let is_lazy = !at_run_time && !elf.bind_now && self.libc != Libc::Musl;
                let needed_now = elf
                    .symbols
                    .imports()
                    .filter(|import| !(is_lazy && import.is_function));
                let undefined: Vec<_> = needed_now
                    .filter(|import| !self.is_defined(process, &mut scope, import))
                    .collect();
                if !undefined.is_empty() {
                    faults.push(Fault::Undefined(undefined));
                }
            }
            if self.injection.page_size == Some(PageSize::Large)
                && elf.page_fault == Some(PageFault::Misaligned)
            {
                faults.push(Fault::Unmappable);
            }
            if refuses_stack && elf.executable_stack {
                faults.push(Fault::ExecutableStack);
            }
            problems.extend(faults.into_iter().map(|fault| Problem {
                object,
                fault,
                by_name: false,
            }));
        }
        problems
    }

    /// Any definition will do, and a file takes most of its symbols from a few objects. So each that has one moves to the front.
    fn is_defined(&self, process: &Process<'a>, scope: &mut [usize], import: &Import<'a>) -> bool {
        let mut objects = scope.iter();
        let found = objects.position(|index| self.provides(process, *index, import));
        if let Some(place) = found {
            scope[..=place].rotate_right(1);
        }
        found.is_some()
    }

    fn missing_versions(&self, process: &Process<'a>, elf: &'a Elf) -> Vec<Fault<'a>> {
        if self.libc == Libc::Musl {
            return Vec::new();
        }
        let missing = |(library, version): (&str, &'a str)| {
            let index = process.find(library, self.libc)?;
            (!process.objects[index]
                .elf()?
                .symbols
                .accepts_version(version))
            .then_some(Fault::Version(index, version))
        };
        elf.symbols.needed_versions().filter_map(missing).collect()
    }

    fn provides(&self, process: &Process<'a>, index: usize, import: &Import<'a>) -> bool {
        let object = &process.objects[index];
        // What cannot be looked into may have nearly any symbol, but a system's library has none of a GPU package's.
        let is_of_gpu_package = || self.data.is_gpu_symbol(import.name);
        match object.elf().filter(|elf| !elf.is_stand_in) {
            Some(elf) if self.libc == Libc::Musl => {
                elf.symbols.provides(&Import::new(import.name, None, false))
            }
            Some(elf) => elf.symbols.provides(import),
            // Neither the host's driver nor a Python that was not found can be looked into.
            None if index == 0 => {
                import.name.trim_start_matches('_').starts_with("Py")
                    || (import.version.is_some() && !is_of_gpu_package())
            }
            None => match self
                .data
                .libraries
                .symbol_prefixes
                .get(path::library_stem(object.name()))
            {
                Some(prefixes) => prefixes.matches(import.name),
                None => self.data.is_nvidia_library(object.name()) || !is_of_gpu_package(),
            },
        }
    }
}
