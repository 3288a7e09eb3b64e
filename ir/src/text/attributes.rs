//! Attributes. The same few runs come again and again, so a run is first skipped and looked up by its text.

use super::parser::Parser;
use crate::denormals::Denormals;
use crate::{Attribute, AttributeSetId, Diagnostic, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Word,
    Int,
    Type,
    /// Free text in parentheses, which only `uwtable` may omit.
    Text,
}

macro_rules! attributes {
    ($($form:ident: $($name:literal)*;)*) => {
        pub(crate) const KEYWORDS: &[&[u8]] = &[$($($name,)*)*];

        #[inline]
        fn lookup(word: &[u8]) -> Option<(&'static str, Form)> {
            const fn text(name: &'static [u8]) -> &'static str {
                match std::str::from_utf8(name) { Ok(text) => text, Err(_) => unreachable!() }
            }
            match word {
                $($($name => Some((const { text($name) }, Form::$form)),)*)*
                _ => None,
            }
        }
    };
}

attributes! {
    Word: b"allocalign" b"allocptr" b"alwaysinline" b"argmemonly" b"builtin" b"cold" b"convergent"
        b"coro_elide_safe" b"coro_only_destroy_when_complete" b"dead_on_unwind"
        b"disable_sanitizer_instrumentation" b"flatten" b"fn_ret_thunk_extern" b"hot" b"hybrid_patchable" b"immarg"
        b"inaccessiblemem_or_argmemonly" b"inaccessiblememonly" b"inlinehint" b"inreg" b"jumptable" b"minsize"
        b"mustprogress" b"naked" b"nest" b"noalias" b"nobuiltin" b"nocallback" b"nocapture" b"nocf_check"
        b"nocreateundeforpoison" b"nodivergencesource" b"noduplicate" b"noext" b"nofree" b"noimplicitfloat"
        b"noinline" b"noipa" b"nomerge" b"nonlazybind" b"nonnull" b"nooutline" b"noprofile" b"norecurse" b"noredzone"
        b"noreturn" b"nosanitize_bounds" b"nosanitize_coverage" b"nosync" b"noundef" b"nounwind"
        b"null_pointer_is_valid" b"optdebug" b"optforfuzzing" b"optnone" b"optsize" b"presplitcoroutine"
        b"readnone" b"readonly" b"returned" b"returns_twice" b"safestack" b"sanitize_address"
        b"sanitize_alloc_token" b"sanitize_hwaddress" b"sanitize_memory" b"sanitize_memtag"
        b"sanitize_numerical_stability" b"sanitize_realtime" b"sanitize_realtime_blocking" b"sanitize_thread"
        b"sanitize_type" b"shadowcallstack" b"signext" b"skipprofile" b"speculatable"
        b"speculative_load_hardening" b"ssp" b"sspreq" b"sspstrong" b"strictfp" b"swiftasync" b"swifterror"
        b"swiftself" b"willreturn" b"writable" b"writeonly" b"zeroext";
    Int: b"align" b"alignstack" b"dereferenceable" b"dereferenceable_or_null";
    Type: b"byref" b"byval" b"elementtype" b"inalloca" b"preallocated" b"sret";
    Text: b"allockind" b"allocsize" b"captures" b"dead_on_return" b"denormal_fpenv" b"initializes" b"memory" b"nofpclass" b"range"
        b"uwtable" b"vscale_range";
}

impl Parser<'_> {
    /// The attributes of a parameter or a result.
    #[inline]
    pub fn value_attributes(&mut self) -> Result<AttributeSetId> {
        if self.peek().is_ascii_lowercase() || self.peek() == b'"' {
            self.attribute_run(false)
        } else {
            Ok(AttributeSetId::default())
        }
    }

    /// With `of_function`, groups may come, and `align` ends the run.
    pub fn attribute_run(&mut self, of_function: bool) -> Result<AttributeSetId> {
        let start = self.offset();
        while self.skip_attribute(of_function)? {}
        let (text, end) = (self.since(start), self.position);
        if text.is_empty() {
            return Ok(AttributeSetId::default());
        }
        if let Some(&known) = self.attribute_runs.get(text) {
            return Ok(known);
        }
        self.position = start as usize;
        let mut list = Vec::new();
        while self.position < end {
            if self.eat(b'#') {
                // Like LLVM, this takes a group that a filter has removed as empty.
                let number = self.number()?;
                list.extend(self.symbols.attribute_groups.get(&number).into_iter().flatten().cloned());
            } else {
                self.attribute(&mut list)?;
            }
        }
        let id = self.module.intern_attributes(&list);
        self.attribute_runs.insert(text, id);
        Ok(id)
    }

    #[inline]
    fn skip_attribute(&mut self, of_function: bool) -> Result<bool> {
        match self.peek() {
            b'#' if of_function && self.byte_at(self.position + 1).is_ascii_digit() => {
                self.position += 1;
                self.number()?;
            }
            b'"' => {
                self.raw_string()?;
                if self.eat(b'=') {
                    self.raw_string()?;
                }
            }
            b'a'..=b'z' => {
                let known = self.keyword(|word| lookup(word).filter(|_| !(of_function && word == b"align")));
                match known {
                    None => return Ok(false),
                    Some((_, Form::Word)) => {}
                    Some(_) if self.peek() == b'(' => drop(self.parenthesised()?),
                    Some((_, Form::Int)) => drop(self.number()?),
                    Some(_) => {}
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn attribute(&mut self, list: &mut Vec<Attribute>) -> Result<()> {
        let start = self.offset();
        match self.written_attribute()? {
            Attribute::Text("denormal_fpenv", text) => {
                let unknown =
                    || Diagnostic::at(start, "expected denormal modes, as in `ieee, float: preservesign`");
                list.extend(Denormals::parse(&text).ok_or_else(unknown)?.attributes());
            }
            attribute => list.push(attribute),
        }
        Ok(())
    }

    fn written_attribute(&mut self) -> Result<Attribute> {
        if self.peek() == b'"' {
            let key = self.text()?;
            return Ok(Attribute::String(key, if self.eat(b'=') { self.text()? } else { Box::default() }));
        }
        let (name, form) = self.keyword(lookup).ok_or_else(|| self.expected("an attribute"))?;
        Ok(match form {
            Form::Word => Attribute::Word(name),
            Form::Text if self.peek() != b'(' && matches!(name, "uwtable" | "dead_on_return") => {
                Attribute::Word(name)
            }
            Form::Text => Attribute::Text(name, String::from_utf8_lossy(self.parenthesised()?).into()),
            Form::Type => {
                self.expect(b'(')?;
                let (start, ty) = (self.offset(), self.ty()?);
                if name != "elementtype" {
                    crate::verify::check_object_type(self.module, ty)
                        .map_err(|message| Diagnostic::at(start, format!("invalid `{name}`: {message}")))?;
                }
                self.expect(b')')?;
                Attribute::Type(name, ty)
            }
            Form::Int => {
                let parenthesised = !self.eat(b'=') && self.eat(b'(');
                let value = if name.starts_with("align") { self.alignment()? } else { self.number()? };
                if parenthesised {
                    self.expect(b')')?;
                }
                Attribute::Int(name, value)
            }
        })
    }
}
