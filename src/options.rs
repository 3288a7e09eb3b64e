//! The public description of a compilation.

use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::PassControls;

use crate::overrides::Overrides;

/// How hard to optimise. The levels above `O0` run the same passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only the passes without which the code would be wrong.
    O0,
    /// `-O1`
    O1,
    /// `-O2`
    #[default]
    O2,
    /// `-O3`
    O3,
}

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Assembly text, or PTX.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// A code object that HIP or HSA can load, with no linker. Only for `amdgcn-amd-amdhsa`.
    SharedObject,
}

/// How code finds the addresses of globals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// They are known when the program is linked.
    #[default]
    Static,
    /// Position-independent code.
    Pic,
}

/// What to compile for, and how. The defaults are `llc`'s: the module's triple or else the host's,
/// `-O2`, assembly.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) triple: Option<String>,
    pub(crate) architecture: Option<String>,
    pub(crate) cpu: String,
    pub(crate) features: String,
    pub(crate) threads: usize,
    pub(crate) file_name: String,
    pub(crate) parallelizes: bool,
    pub(crate) offloads: bool,
    pub(crate) links: bool,
    pub(crate) code: CodeOptions,
    pub(crate) controls: PassControls,
    pub(crate) overrides: Overrides,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            triple: None,
            architecture: None,
            cpu: String::new(),
            features: String::new(),
            threads: 0,
            file_name: "<input>".to_owned(),
            parallelizes: false,
            offloads: false,
            links: false,
            code: CodeOptions { optimize: true, ..CodeOptions::default() },
            controls: PassControls { verify: cfg!(debug_assertions), ..PassControls::default() },
            overrides: Overrides::default(),
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Overrides the module's triple.
    #[must_use]
    pub fn triple(self, triple: impl Into<String>) -> Self {
        Self { triple: Some(triple.into()), ..self }
    }

    /// The processor, such as `sm_80`, `gfx900` or `hexagonv67`.
    #[must_use]
    pub fn cpu(self, cpu: impl Into<String>) -> Self {
        Self { cpu: cpu.into(), ..self }
    }

    /// As for `-mattr`: `"+ptx80,-other"`.
    #[must_use]
    pub fn features(self, features: impl Into<String>) -> Self {
        Self { features: features.into(), ..self }
    }

    /// As for `-O`.
    #[must_use]
    pub fn opt_level(mut self, level: OptLevel) -> Self {
        self.code.optimize = level != OptLevel::O0;
        self
    }

    /// As for `-filetype`.
    #[must_use]
    pub fn file_type(mut self, file_type: FileType) -> Self {
        self.links = file_type == FileType::SharedObject;
        self.code.file_type = match file_type {
            FileType::Assembly => xllc_backend::options::FileType::Assembly,
            FileType::Object | FileType::SharedObject => xllc_backend::options::FileType::Object,
        };
        self
    }

    /// As for `-relocation-model`.
    #[must_use]
    pub fn relocation_model(mut self, model: RelocationModel) -> Self {
        self.code.position_independent = model == RelocationModel::Pic;
        self
    }

    /// Whether each function gets a section of its own, for the linker to drop if it is unused.
    #[must_use]
    pub fn function_sections(mut self, separate: bool) -> Self {
        self.code.function_sections = separate;
        self
    }

    /// The same for each variable.
    #[must_use]
    pub fn data_sections(mut self, separate: bool) -> Self {
        self.code.data_sections = separate;
        self
    }

    /// Whether every function keeps a frame pointer, as profilers like, whatever its attributes say.
    #[must_use]
    pub fn frame_pointers(mut self, keep: bool) -> Self {
        self.code.keep_frame_pointer = keep;
        self
    }

    /// The most threads to compile functions on; 0, the default, is one for each core. The output is the
    /// same for any number.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Runs loops whose trips are independent on threads. The program must then be linked with libgomp.
    #[must_use]
    pub fn parallelize(self, parallelizes: bool) -> Self {
        Self { parallelizes, ..self }
    }

    /// Runs loops whose trips are independent on an NVIDIA GPU, if the program finds one.
    #[must_use]
    pub fn offload(self, offloads: bool) -> Self {
        Self { offloads, ..self }
    }

    /// What errors call the input.
    #[must_use]
    pub fn file_name(self, name: impl Into<String>) -> Self {
        Self { file_name: name.into(), ..self }
    }
}
