//! The state shared by the readers of types, constants, attributes and metadata.

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Name};
use crate::limits::MAX_NESTING;
use crate::metadata::MetadataKind;
use crate::{
    Attribute, AttributeSetId, BlockAddressId, CallingConvention, ComdatId, Diagnostic, Flags, GlobalId,
    Module, Op, Result, Type,
};

/// The labels of a function whose address is taken, each with the offset of its first use.
type AddressedLabels = FxHashMap<Box<[u8]>, (BlockAddressId, u32)>;

/// The names that only the text has.
#[derive(Debug, Default)]
pub(super) struct Symbols {
    pub types: FxHashMap<Box<[u8]>, Type>,
    pub numbered_globals: FxHashMap<u32, GlobalId>,
    pub comdats: FxHashMap<Box<[u8]>, ComdatId>,
    pub attribute_groups: FxHashMap<u64, Vec<Attribute>>,
    pub block_addresses: FxHashMap<GlobalId, AddressedLabels>,
}

impl Symbols {
    #[inline]
    pub fn global(&self, module: &Module, name: &Name) -> Option<GlobalId> {
        match name {
            Name::Number(number) => self.numbered_globals.get(number).copied(),
            Name::Text(text) => module.global_named(text),
        }
    }
}

/// A use of a global as a pointer of some type, and its offset.
pub(super) type GlobalUse = (GlobalId, Type, u32);

/// The caches are keyed by source text, and spare a thread the locks of the module's tables.
pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    pub module: &'a Module,
    pub symbols: &'a Symbols,
    pub depth: u32,
    pub compounds: FxHashMap<&'a [u8], Type>,
    pub attribute_runs: FxHashMap<&'a [u8], AttributeSetId>,
    pub metadata_kinds: FxHashMap<&'a [u8], MetadataKind>,
    /// While the globals are being read their address spaces are unknown, so uses are checked later.
    pub unchecked_globals: Option<Vec<GlobalUse>>,
    /// Whether the caller turns constant expressions that LLVM no longer has into instructions.
    pub expands_expressions: bool,
}

impl<'a> std::ops::Deref for Parser<'a> {
    type Target = Lexer<'a>;

    #[inline(always)]
    fn deref(&self) -> &Lexer<'a> {
        &self.lexer
    }
}

impl<'a> std::ops::DerefMut for Parser<'a> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Lexer<'a> {
        &mut self.lexer
    }
}

pub(super) fn check_global_use(module: &Module, (id, ty, offset): GlobalUse) -> Result<()> {
    let global = &module.globals[id];
    if global.pointer_type() == ty {
        return Ok(());
    }
    let (name, actual, wanted) =
        (super::excerpt(&global.name), global.pointer_type(), module.types.spell(ty));
    Err(Diagnostic::at(offset, format!("`@{name}` has type `{actual}`, but `{wanted}` is expected")))
}

impl<'a> Parser<'a> {
    pub fn new(module: &'a Module, symbols: &'a Symbols, lexer: Lexer<'a>) -> Self {
        Self {
            lexer,
            module,
            symbols,
            depth: 0,
            compounds: FxHashMap::default(),
            attribute_runs: FxHashMap::default(),
            metadata_kinds: FxHashMap::default(),
            unchecked_globals: None,
            expands_expressions: false,
        }
    }

    /// Every recursion of the parser goes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn finish_entity(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("a top-level entity")) }
    }

    #[inline]
    pub fn global(&mut self) -> Result<GlobalId> {
        let start = self.offset();
        let name = self.name_after(b'@')?;
        self.symbols.global(self.module, &name).ok_or_else(|| self.undefined(start, "value"))
    }

    /// A global that is used as a value of type `ty`.
    #[inline]
    pub fn global_of_type(&mut self, ty: Type) -> Result<GlobalId> {
        let start = self.offset();
        let id = self.global()?;
        match &mut self.unchecked_globals {
            Some(uses) => uses.push((id, ty, start)),
            None => check_global_use(self.module, (id, ty, start))?,
        }
        Ok(id)
    }

    #[cold]
    pub fn undefined(&self, start: u32, what: &str) -> Box<Diagnostic> {
        Diagnostic::at(start, format!("use of undefined {what} `{}`", self.token_at(start)))
    }

    /// The number after `align`, in bytes.
    #[inline]
    pub fn alignment(&mut self) -> Result<u64> {
        let start = self.offset();
        match self.number()? {
            align if align.is_power_of_two() && align <= 1 << 32 => Ok(align),
            _ => Err(Diagnostic::at(start, "an alignment must be a power of two, at most 2^32")),
        }
    }

    #[inline]
    pub fn calling_convention(&mut self) -> Result<CallingConvention> {
        if self.eat_word("cc") {
            return Ok(CallingConvention(self.number_up_to(1023, "calling convention")? as u16));
        }
        Ok(self.keyword(CallingConvention::from_name).unwrap_or_default())
    }

    /// The flags that follow the keyword of `op`.
    #[inline]
    pub fn flags(&mut self, op: Op) -> Flags {
        if self.may_be_at_flag() { self.written_flags(op) } else { Flags::empty() }
    }

    /// Tells flags from most types and predicates by two letters.
    #[inline(always)]
    fn may_be_at_flag(&self) -> bool {
        matches!(
            self.rest(),
            [b'n' | b'a' | b'c' | b'r', ..]
                | [b'i', b'n', ..]
                | [b'e', b'x', ..]
                | [b'd', b'i', ..]
                | [b's' | b'f', b'a', ..]
        )
    }

    fn written_flags(&mut self, op: Op) -> Flags {
        let (allowed, mut flags) = (op.allowed_flags(), Flags::empty());
        while self.may_be_at_flag() {
            let word = self.word();
            let flag = match word {
                b"nuw" => Flags::NUW,
                b"nsw" if op != Op::Gep => Flags::NSW,
                b"nusw" if op == Op::Gep => Flags::NSW,
                b"inbounds" => Flags::INBOUNDS,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NNEG,
                b"samesign" => Flags::SAMESIGN,
                b"nnan" => Flags::NNAN,
                b"ninf" => Flags::NINF,
                b"nsz" => Flags::NSZ,
                b"arcp" => Flags::ARCP,
                b"contract" => Flags::CONTRACT,
                b"afn" => Flags::AFN,
                b"reassoc" => Flags::REASSOC,
                b"fast" => Flags::FAST,
                _ => break,
            };
            // Since LLVM 23 a conversion to a float may have them. They change nothing.
            let is_idle = matches!(op, Op::SiToFp | Op::UiToFp) && Flags::FAST.contains(flag);
            if !allowed.contains(flag) && !is_idle {
                break;
            }
            flags |= flag & allowed;
            self.advance(word.len());
        }
        flags
    }
}
