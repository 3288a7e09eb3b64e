//! The one error type of the compiler.

/// Why the input cannot be compiled. The front door turns `offset` into a file, line and column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// The byte of the source that it points at.
    pub offset: Option<u32>,
    pub function: Option<String>,
}

/// The error is boxed so that the common, successful path returns in registers.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), offset: None, function: None })
    }

    /// `offset` may be [`Origin::NOWHERE`](crate::Origin::NOWHERE).
    #[cold]
    pub fn at(offset: u32, message: impl Into<String>) -> Box<Self> {
        let offset = (offset != crate::Origin::NOWHERE).then_some(offset);
        Box::new(Self { message: message.into(), offset, function: None })
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.function {
            Some(function) => write!(out, "in function `{function}`: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}
