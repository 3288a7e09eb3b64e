//! The command line's flags, for a program that calls the library.

use std::ffi::OsString;

use super::{Settings, of_llc};
use crate::programs::arguments;
use crate::{Error, Options};

impl Options {
    /// Applies flags of the `xllc` program, such as `-fp-contract=fast`. What they print is in
    /// [`Output::log`](crate::Output::log). Those about files, and `-help`, are refused.
    pub fn flags(self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, Error> {
        let mut settings = Settings { options: self, ..Settings::default() };
        let words = words.into_iter().map(Into::into).collect();
        let others = arguments::apply_all(words, &of_llc(), &mut settings)
            .map_err(|failure| Error::misuse(failure.trim_start_matches("error: ")))?;
        if let Some(word) = others.first() {
            return Err(Error::misuse(&format!("`{}` is not a flag", word.display())));
        }
        let for_the_program = [
            (settings.output.is_some(), "-o"),
            (settings.html.is_some(), "-print-html"),
            (settings.discards_output, "-filetype=null"),
            (settings.help, "-help"),
            (settings.version, "-version"),
        ];
        match for_the_program.iter().find(|(is_given, _)| *is_given) {
            Some((_, flag)) => Err(Error::misuse(&format!("{flag} is only for the `xllc` program"))),
            None => Ok(settings.options),
        }
    }
}
