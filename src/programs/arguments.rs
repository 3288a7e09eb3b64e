//! LLVM's conventions for a command line: one or two dashes, `=` or a space, and response files.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::{Failure, failure};
use crate::registry::suggestion;

const MOST_RESPONSE_FILES: usize = 1000;

/// What a flag does to the settings `S`.
pub enum Action<S> {
    /// Takes no value, or `=true` or `=false`.
    Switch(fn(&mut S, bool)),
    /// Takes a value, shown in the help by this word.
    Value(&'static str, fn(&mut S, &str) -> Result<(), String>),
    /// Takes a value only after `=`.
    Optional(&'static str, fn(&mut S, Option<&str>)),
    Path(fn(&mut S, PathBuf)),
    AcceptedSwitch,
    /// Does nothing with one of these values, or with any if there are none.
    AcceptedValue(&'static [&'static str]),
    /// With the reason. It may still be turned off.
    Refused(&'static str),
}

pub struct Flag<S> {
    pub name: &'static str,
    pub action: Action<S>,
    pub help: &'static str,
}

/// Applies the flags, and returns the other words.
pub fn parse<S>(words: Vec<OsString>, flags: &[Flag<S>], settings: &mut S) -> Result<Vec<PathBuf>, Failure> {
    apply_all(expand_response_files(words)?, flags, settings)
}

/// The same without response files.
pub fn apply_all<S>(
    words: Vec<OsString>,
    flags: &[Flag<S>],
    settings: &mut S,
) -> Result<Vec<PathBuf>, Failure> {
    let mut words = words.into_iter();
    let mut files = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--" {
            files.extend(words.by_ref().map(PathBuf::from));
            break;
        }
        let Some(text) = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|rest| !rest.is_empty())
        else {
            files.push(word.into());
            continue;
        };
        let (name, given) = match text.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if text.len() > 1 && text.starts_with('O') => ("O", Some(&text[1..])),
            None => (text, None),
        };
        let Some(flag) = flags.iter().find(|flag| flag.name == name) else {
            let hint = suggestion(name, flags.iter().map(|flag| flag.name));
            return Err(failure(format!("unknown flag `-{name}`{hint}; -help lists the flags")));
        };
        // A path need not be UTF-8, so the value is cut from the word itself.
        let value = || match given {
            Some(_) if !word.as_encoded_bytes().contains(&b'=') => given.map(OsString::from),
            Some(_) => Some(after_equals(&word)),
            None => words.next(),
        };
        apply(flag, given, value, settings)?;
    }
    Ok(files)
}

#[cfg(unix)]
fn after_equals(word: &OsStr) -> OsString {
    use std::os::unix::ffi::OsStrExt;
    OsStr::from_bytes(word.as_bytes().splitn(2, |&byte| byte == b'=').last().unwrap_or_default()).into()
}

#[cfg(not(unix))]
fn after_equals(word: &OsStr) -> OsString {
    word.to_string_lossy().splitn(2, '=').last().unwrap_or_default().into()
}

/// `given` is the value in the flag's own word; `value` takes that, or else the next word.
fn apply<S>(
    Flag { name, action, .. }: &Flag<S>,
    given: Option<&str>,
    value: impl FnOnce() -> Option<OsString>,
    settings: &mut S,
) -> Result<(), Failure> {
    let value = || value().ok_or_else(|| failure(format!("-{name} needs a value")));
    let wrong = |expected: &str, value: &str| failure(format!("-{name} takes {expected}, not `{value}`"));
    let is_on = match given {
        None | Some("true" | "True" | "TRUE" | "1") => Ok(true),
        Some("false" | "False" | "FALSE" | "0") => Ok(false),
        Some(other) => Err(wrong("`true` or `false`", other)),
    };
    match action {
        Action::Switch(set) => set(settings, is_on?),
        Action::Optional(_, set) => set(settings, given),
        Action::Path(set) => set(settings, value()?.into()),
        Action::Value(_, set) => {
            let value = value()?.to_string_lossy().into_owned();
            set(settings, &value).map_err(|expected| wrong(&expected, &value))?;
        }
        Action::AcceptedSwitch => drop(is_on?),
        Action::AcceptedValue(values) => {
            let value = value()?.to_string_lossy().into_owned();
            if !values.is_empty() && !values.contains(&&*value) {
                return Err(failure(format!("-{name}={value} is not supported, only {}", values.join(", "))));
            }
        }
        Action::Refused(_) if is_on == Ok(false) => {}
        Action::Refused(reason) => return Err(failure(format!("-{name} is not supported: {reason}"))),
    }
    Ok(())
}

pub fn help<S>(usage: &str, flags: &[Flag<S>]) -> String {
    let (mut text, mut accepted, mut refused) =
        (format!("USAGE: {usage}\n\nOPTIONS:\n"), Vec::new(), Vec::new());
    for Flag { name, action, help } in flags {
        let mut line = |spelling: String| text += &format!("  {spelling:<36} {help}\n");
        match action {
            Action::Switch(_) => line(format!("-{name}")),
            Action::Value(word, _) => line(format!("-{name}={word}")),
            Action::Optional(word, _) => line(format!("-{name}[={word}]")),
            Action::Path(_) => line(format!("-{name}=FILE")),
            Action::AcceptedSwitch | Action::AcceptedValue([]) => accepted.push(format!("-{name}")),
            Action::AcceptedValue(values) => accepted.push(format!("-{name}={}", values.join("|"))),
            Action::Refused(_) => refused.push(format!("-{name}")),
        }
    }
    for (title, mut words) in [("ACCEPTED, WITHOUT EFFECT", accepted), ("REFUSED", refused)] {
        words.sort();
        if !words.is_empty() {
            text += &format!("\n{title}:\n");
            words.chunks(3).for_each(|row| text += &format!("  {}\n", row.join(" ")));
        }
    }
    text
}

fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    pending.reverse();
    let (mut words, mut files_read) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let Some(path) = word.to_str().and_then(|text| text.strip_prefix('@')) else {
            words.push(word);
            continue;
        };
        files_read += 1;
        if files_read > MOST_RESPONSE_FILES {
            return Err(failure(format!("the response file {path} includes itself")));
        }
        let bytes = std::fs::read(path).map_err(|error| failure(format!("cannot read {path}: {error}")))?;
        let text = String::from_utf8(crate::source::decode(&bytes).into_owned())
            .map_err(|_| failure(format!("the response file {path} is not UTF-8")))?;
        pending.extend(split_words(&text).into_iter().rev().map(OsString::from));
    }
    Ok(words)
}

/// As a shell does, with quotes and backslashes.
fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.get_or_insert_default().extend(letters.next()),
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(letter), Some(word.unwrap_or_default())),
            _ if quote.is_none() && letter.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    words
}
