//! Diagnostics as values.

use xllc_ir::Diagnostic;

/// Why a module was not compiled. It displays as `llc`'s errors do, with the source line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    function: Option<String>,
    position: Option<(usize, usize)>,
    rendered: String,
}

impl Error {
    pub(crate) fn new(diagnostic: &Diagnostic, file_name: &str, source: &[u8]) -> Self {
        Self {
            message: diagnostic.message.clone(),
            function: diagnostic.function.clone(),
            position: diagnostic.position(source),
            rendered: diagnostic.render(file_name, source).trim_end().to_owned(),
        }
    }

    /// For options that make no sense.
    pub(crate) fn misuse(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            function: None,
            position: None,
            rendered: format!("error: {message}"),
        }
    }

    /// What is wrong, without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The function that was being compiled.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The line in the input, from 1.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|(line, _)| line)
    }

    /// The byte within that line, from 1.
    pub fn column(&self) -> Option<usize> {
        self.position.map(|(_, column)| column)
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.rendered)
    }
}

impl std::error::Error for Error {}
