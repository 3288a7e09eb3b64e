//! The public description of a compilation.

use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::PassControls;

/// How hard to optimise. The levels above `O0` run the same passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Assembly text, or PTX.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    #[default]
    Static,
    /// Position-independent code.
    Pic,
}

/// What to compile for, and how. The defaults are `llc`'s: the module's triple, `-O2`, assembly.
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
    pub(crate) code: CodeOptions,
    pub(crate) controls: PassControls,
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
            code: CodeOptions { optimize: true, ..CodeOptions::default() },
            controls: PassControls::default(),
        }
    }
}

impl Options {
    pub fn new() -> Self {
        Self::default()
    }

    /// Overrides the module's triple.
    #[must_use]
    pub fn triple(self, triple: impl Into<String>) -> Self {
        Self { triple: Some(triple.into()), ..self }
    }

    #[must_use]
    pub fn cpu(self, cpu: impl Into<String>) -> Self {
        Self { cpu: cpu.into(), ..self }
    }

    /// As for `-mattr`: `"+ptx80,-other"`.
    #[must_use]
    pub fn features(self, features: impl Into<String>) -> Self {
        Self { features: features.into(), ..self }
    }

    #[must_use]
    pub fn opt_level(mut self, level: OptLevel) -> Self {
        self.code.optimize = level != OptLevel::O0;
        self
    }

    #[must_use]
    pub fn file_type(mut self, file_type: FileType) -> Self {
        self.code.file_type = match file_type {
            FileType::Assembly => xllc_backend::options::FileType::Assembly,
            FileType::Object => xllc_backend::options::FileType::Object,
        };
        self
    }

    #[must_use]
    pub fn relocation_model(mut self, model: RelocationModel) -> Self {
        self.code.position_independent = model == RelocationModel::Pic;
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
