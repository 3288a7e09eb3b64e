//! Target triples.
//!
//! LLVM takes parts in any order, empty or with versions, where `target-lexicon` wants them regular. So the parts
//! that it knows are picked out first, and the spelling is kept for the others.

use std::fmt;

use target_lexicon::{BinaryFormat, Environment, OperatingSystem};
use xllc_ir::{Diagnostic, Result};

#[derive(Clone, Debug)]
pub struct Triple {
    spelling: String,
    pub system: OperatingSystem,
    pub environment: Environment,
    format: BinaryFormat,
}

/// A part as `target-lexicon` spells it.
fn regular(part: &str) -> &str {
    let name = part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    match name {
        "win" | "mingw" | "cygwin" | "cygnus" | "uefi" => "windows",
        "macos" | "driverkit" | "bridgeos" => "darwin",
        "gnux" | "muslx" => "gnux32",
        _ => name,
    }
}

impl Triple {
    pub fn new(spelling: &str) -> Self {
        let parts = || spelling.split('-').skip(1).map(regular).filter(|part| *part != "unknown");
        let is_environment = |part: &&str| *part != "none" && part.parse::<Environment>().is_ok();
        // `none` may be the vendor, before a real system.
        let systems = parts().filter(|part| part.parse::<OperatingSystem>().is_ok());
        let system = systems.last().unwrap_or("unknown");
        let environment = parts().find(is_environment).unwrap_or("unknown");
        let parsed = format!("unknown-unknown-{system}-{environment}").parse();
        let parsed = parsed.unwrap_or_else(|_| target_lexicon::Triple::unknown());
        Self {
            spelling: spelling.to_owned(),
            system: parsed.operating_system,
            environment: parsed.environment,
            format: parts().find_map(|part| part.parse().ok()).unwrap_or(parsed.binary_format),
        }
    }

    /// Architecture, vendor, system and environment, as they are spelled.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.spelling.split('-')
    }

    pub fn architecture(&self) -> &str {
        self.parts().next().unwrap_or_default()
    }

    pub fn is_musl(&self) -> bool {
        matches!(self.environment, Environment::Musl | Environment::Musleabi | Environment::Musleabihf)
    }

    pub fn require_elf(&self) -> Result<()> {
        match self.format {
            BinaryFormat::Elf | BinaryFormat::Unknown => Ok(()),
            other => Err(self.refusal(&format!("its objects are {other}, and only ELF is supported"))),
        }
    }

    pub fn refusal(&self, reason: &str) -> Box<Diagnostic> {
        Diagnostic::new(format!("the triple `{self}` is not supported: {reason}"))
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spelling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn irregular_triples_are_understood() {
        for (spelling, system, environment) in [
            ("x86_64--", OperatingSystem::Unknown, Environment::Unknown),
            ("x86_64-linux-gnu", OperatingSystem::Linux, Environment::Gnu),
            ("x86_64-alpine-linux-musl", OperatingSystem::Linux, Environment::Musl),
            ("x86_64-unknown-freebsd14.1", OperatingSystem::Freebsd, Environment::Unknown),
            ("x86_64-pc-linux-muslx32", OperatingSystem::Linux, Environment::Gnux32),
            ("armv7-none-linux-androideabi21", OperatingSystem::Linux, Environment::Androideabi),
            ("armv7a-none-eabihf", OperatingSystem::None_, Environment::Eabihf),
            ("amdgcn-mesa-mesa3d", OperatingSystem::Unknown, Environment::Unknown),
            ("x86_64-pc-windows-elf", OperatingSystem::Windows, Environment::Unknown),
        ] {
            let triple = Triple::new(spelling);
            assert_eq!((triple.system, triple.environment), (system, environment), "{spelling}");
            assert!(triple.require_elf().is_ok(), "{spelling}");
        }
    }

    #[test]
    fn other_object_formats_are_refused() {
        let systems = "apple-tvos apple-macosx14.0.0 apple-macos11 apple-driverkit19 apple-ios17.0-simulator \
                       pc-none-macho pc-win32 w64-mingw32 pc-cygwin unknown-uefi pc-windows-msvc19.33.0 pc-linux-coff";
        for system in systems.split_whitespace() {
            assert!(Triple::new(&format!("x86_64-{system}")).require_elf().is_err(), "{system}");
        }
    }
}
