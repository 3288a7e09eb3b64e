//! The one kind of failure: a message that says what was refused, and where.

use std::fmt;

/// A refusal of the code or of the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<str>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into().into())
    }

    /// Puts the place where the error arose before its message.
    #[cold]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self::new(format!("{place}: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

macro_rules! error {
    ($($message:tt)*) => { $crate::Error::new(format!($($message)*)) };
}

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}

pub(crate) use {error, refuse};
