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

    /// The line and the column (in bytes) that it points at, both from 1.
    pub fn position(&self, source: &[u8]) -> Option<(usize, usize)> {
        let before = source.get(..self.offset? as usize)?;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        Some((memchr::memchr_iter(b'\n', before).count() + 1, before.len() - line_start + 1))
    }

    /// `file:line:column: error: message`, the source line and a caret, each ended by a newline.
    pub fn render(&self, file_name: &str, source: &[u8]) -> String {
        /// The bytes shown on either side of the caret.
        const CONTEXT: usize = 120;
        let Some((offset, (line, column))) = self.offset.zip(self.position(source)) else {
            return format!("{file_name}: error: {self}\n");
        };
        let (before, after) = source.split_at(offset as usize);
        let before = &before[before.len() - (column - 1).min(CONTEXT)..];
        let length = memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        let shown =
            |text: &[u8]| String::from_utf8_lossy(text).replace('\t', " ").replace(char::is_control, "?");
        let dots = |clipped: bool| if clipped { "..." } else { "" };
        let before = format!("{}{}", dots(column - 1 > CONTEXT), shown(before));
        let after = shown(&after[..length.min(CONTEXT)]) + dots(length > CONTEXT);
        let indent = " ".repeat(before.chars().count());
        format!("{file_name}:{line}:{column}: error: {self}\n{before}{after}\n{indent}^\n")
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
