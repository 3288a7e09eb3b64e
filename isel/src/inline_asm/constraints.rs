//! Reads a string of constraints.

use xllc_ir::{Body, Module, Type, Value};

/// One entry of a constraint string.
#[derive(Clone, Copy)]
pub(super) struct Entry<'t> {
    pub is_output: bool,
    pub is_early: bool,
    /// The call passes the address of the value.
    pub is_indirect: bool,
    /// A label of `asm goto`, for which the call has no argument.
    pub is_label: bool,
    pub codes: &'t str,
}

fn all(constraints: &str) -> impl Iterator<Item = &str> + Clone {
    constraints.split(',').filter(|each| !each.is_empty())
}

/// Those that the text can name, in the order of their numbers.
pub(super) fn entries(constraints: &str) -> impl Iterator<Item = Entry<'_>> + Clone {
    all(constraints).filter(|each| !each.starts_with('~')).map(Entry::parse)
}

/// The names of the clobbers, without their braces.
pub(super) fn clobbers(constraints: &str) -> impl Iterator<Item = &str> {
    all(constraints).filter_map(|each| each.strip_prefix("~{")?.strip_suffix('}'))
}

/// The types of the results of a call of inline assembly.
pub(super) fn result_types(module: &Module, ty: Type, constraints: &str) -> Vec<Type> {
    match entries(constraints).filter(|each| each.is_result()).count() {
        0 => Vec::new(),
        1 => vec![ty],
        _ => module.types.as_struct(ty).map_or(Vec::new(), |each| each.fields.to_vec()),
    }
}

/// The type of each operand that the text of a call can name. That of a label is `void`.
pub fn operand_types(module: &Module, body: &Body, call: Value) -> Vec<Type> {
    let constraints = &body.as_inline_asm(body.operand(call, 0)).expect("inline assembly").constraints;
    let mut results = result_types(module, body.ty(call), constraints).into_iter();
    let mut arguments = body.arguments(call).map(|each| body.ty(each));
    let next = |entry: Entry| match () {
        () if entry.is_label => None,
        () if entry.is_result() => results.next(),
        () => arguments.next(),
    };
    entries(constraints).map(next).map(|ty| ty.unwrap_or(Type::VOID)).collect()
}

pub(super) fn is_memory(code: &str) -> bool {
    matches!(code, "m" | "o" | "V" | "Q" | "<" | ">") || code.len() == 2 && code.starts_with('U')
}

/// On all targets, these letters stand for constants.
pub(super) fn is_constant(code: &str) -> bool {
    matches!(code.as_bytes(), [b'I'..=b'P' | b'i' | b'n' | b's' | b'e' | b'j' | b'E' | b'F' | b'Z'])
}

impl<'t> Entry<'t> {
    fn parse(text: &'t str) -> Self {
        let codes = text.trim_start_matches(['=', '&', '*', '%', '!']);
        let has = |mark: char| text[..text.len() - codes.len()].contains(mark);
        Self { is_output: has('='), is_early: has('&'), is_indirect: has('*'), is_label: has('!'), codes }
    }

    pub fn spelling(self) -> String {
        let marks =
            [(self.is_output, "="), (self.is_indirect, "*"), (self.is_early, "&"), (self.is_label, "!")];
        marks.into_iter().filter(|each| each.0).map(|each| each.1).chain([self.codes]).collect()
    }

    /// Whether it is a result of the call.
    pub fn is_result(self) -> bool {
        self.is_output && !self.is_indirect
    }

    /// The output whose place it shares.
    pub fn tied_to(self) -> Option<usize> {
        self.codes.parse().ok()
    }

    /// One of the alternatives that `|` sets apart. An entry that has fewer repeats its last.
    pub fn alternative(self, index: usize) -> Self {
        let own = Self::parse(self.codes.split('|').take(index + 1).last().unwrap_or_default());
        Self { codes: own.codes, is_early: self.is_early || own.is_early, ..self }
    }

    /// The choices that it leaves: letters, `^xy`, or names in braces.
    pub fn choices(self) -> impl Iterator<Item = &'t str> {
        let mut rest = self.codes;
        std::iter::from_fn(move || {
            let length = match rest.chars().next()? {
                '{' => rest.find('}')? + 1,
                '^' => 3,
                letter => letter.len_utf8(),
            };
            let code;
            (code, rest) = rest.split_at_checked(length)?;
            Some(code.trim_start_matches('^'))
        })
    }

    pub fn admits_memory(self) -> bool {
        self.choices().any(|code| is_memory(code) || matches!(code, "g" | "X"))
    }

    #[cold]
    pub fn misfit(self, ty: Type) -> String {
        format!("the constraint `{}` does not take this operand of type `{ty}`", self.codes)
    }
}
