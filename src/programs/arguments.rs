//! LLVM's conventions for a command line: one or two dashes, `=` or a space, and response files.

use std::ffi::OsString;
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
}

pub struct Flag<S> {
    pub name: &'static str,
    pub action: Action<S>,
    pub help: &'static str,
}

/// Applies the flags, and returns the other words.
pub fn parse<S>(words: Vec<OsString>, flags: &[Flag<S>], settings: &mut S) -> Result<Vec<PathBuf>, Failure> {
    let mut words = expand_response_files(words)?.into_iter();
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
        let mut value = || {
            given
                .map(OsString::from)
                .or_else(|| words.next())
                .ok_or(failure(format!("-{name} needs a value")))
        };
        match (&flag.action, given) {
            (Action::Switch(set), None | Some("true" | "1")) => set(settings, true),
            (Action::Switch(set), Some("false" | "0")) => set(settings, false),
            (Action::Switch(_), Some(other)) => {
                return Err(failure(format!("-{name} is `true` or `false`, not `{other}`")));
            }
            (Action::Optional(_, set), _) => set(settings, given),
            (Action::Path(set), _) => set(settings, value()?.into()),
            (Action::Value(_, set), _) => {
                let value = value()?.to_string_lossy().into_owned();
                set(settings, &value)
                    .map_err(|expected| failure(format!("-{name} takes {expected}, not `{value}`")))?;
            }
        }
    }
    Ok(files)
}

pub fn help<S>(usage: &str, flags: &[Flag<S>]) -> String {
    let line = |flag: &Flag<S>| {
        let spelling = match flag.action {
            Action::Switch(_) => format!("-{}", flag.name),
            Action::Value(word, _) => format!("-{}={word}", flag.name),
            Action::Optional(word, _) => format!("-{}[={word}]", flag.name),
            Action::Path(_) => format!("-{} FILE", flag.name),
        };
        format!("  {spelling:<36} {}\n", flag.help)
    };
    format!("USAGE: {usage}\n\nOPTIONS:\n{}", flags.iter().map(line).collect::<String>())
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
        let text =
            std::fs::read_to_string(path).map_err(|error| failure(format!("cannot read {path}: {error}")))?;
        pending
            .extend(split_words(text.trim_start_matches('\u{feff}')).into_iter().rev().map(OsString::from));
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
