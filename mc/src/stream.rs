//! A stretch of output: sections, symbols and data. Each function fills its own, and they are then joined.
//!
//! A stream prints assembly as it goes, or records the same calls to be laid out as an object at the end.

use crate::frames::INDIRECT_RELATIVE;
use crate::{Cfi, ElfTarget, FileGap, Files, Location, Section, Text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Object,
    IndirectFunction,
    /// For one that is not defined; assemblers infer it.
    ThreadLocal,
    /// A processor's own ELF symbol type, which its own directive sets in assembly.
    Special(u8),
}

/// `plus - minus + offset`, where either symbol may be absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expr<'a> {
    pub plus: Option<&'a [u8]>,
    pub minus: Option<&'a [u8]>,
    pub offset: i64,
}

impl<'a> Expr<'a> {
    pub fn symbol(name: &'a [u8]) -> Self {
        Self { plus: Some(name), minus: None, offset: 0 }
    }

    pub fn difference(plus: &'a [u8], minus: &'a [u8]) -> Self {
        Self { plus: Some(plus), minus: Some(minus), offset: 0 }
    }
}

const TRAILER_BYTES: usize = 16 << 10;

pub(crate) type Name = Box<[u8]>;

#[derive(Clone, Debug)]
pub(crate) struct Sum {
    pub plus: Option<Name>,
    pub minus: Option<Name>,
    pub offset: i64,
}

impl From<Expr<'_>> for Sum {
    fn from(expr: Expr) -> Self {
        Self { plus: expr.plus.map(Name::from), minus: expr.minus.map(Name::from), offset: expr.offset }
    }
}

/// One recorded call.
#[derive(Clone, Debug)]
pub(crate) enum Item {
    File(Name),
    Section(Section),
    Align(u64),
    Label(Name),
    Marker(&'static str),
    Bind(Name, Binding, Visibility),
    Kind(Name, SymbolKind),
    Size(Name, Sum),
    Assign(Name, Sum),
    Common(Name, u64, u64),
    Zeros(u64),
    Bytes(Vec<u8>),
    /// The size, the value, and the type of its relocation if not the usual one.
    Value(u64, Sum, Option<u32>),
    /// How far into the next bytes, the type, the symbol and the addend.
    Relocation(u32, u32, Name, i64),
    FrameStart(Option<(Name, Name)>),
    Frame(Cfi),
    FrameEnd,
    Location(Location),
    /// The paths of the files that locations name, from 1 on.
    Files(Vec<Vec<u8>>),
}

/// Symbols go by name; one that starts with `.L` stays out of the symbol table unless a relocation needs it.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// In assembly, targets print their instructions here.
    pub text: Text,
    /// `Some` for an object.
    items: Option<Vec<Item>>,
    section: Option<Section>,
    gaps: Vec<FileGap>,
    has_locations: bool,
}

/// Records an item and returns, if the stream is an object's.
macro_rules! record {
    ($stream:ident, $item:expr) => {
        if let Some(items) = &mut $stream.items {
            return items.push($item);
        }
    };
}

impl Stream {
    pub fn new(is_object: bool) -> Self {
        Self { items: is_object.then(Vec::new), ..Self::default() }
    }

    pub fn is_object(&self) -> bool {
        self.items.is_some()
    }

    /// Makes room for streams that are about to be appended, for a few lines around each, and for a short trailer.
    pub fn reserve_for<'a>(&mut self, others: impl Iterator<Item = &'a Stream>) {
        if !self.is_object() {
            self.text
                .bytes
                .reserve(others.map(|other| other.text.bytes.len() + 256).sum::<usize>() + TRAILER_BYTES);
        }
    }

    pub fn append(&mut self, other: Stream) {
        let start = self.text.bytes.len();
        self.gaps.extend(other.gaps.into_iter().map(|gap| FileGap { offset: start + gap.offset, ..gap }));
        self.has_locations |= other.has_locations;
        self.text.raw(&other.text.bytes);
        self.items.iter_mut().zip(other.items).for_each(|(items, more)| items.extend(more));
        self.section = other.section;
    }

    /// The assembly text.
    pub fn finish(self) -> Vec<u8> {
        self.text.bytes
    }

    /// The assembly text or the object, or why there can be none.
    pub fn finish_for(self, target: &ElfTarget) -> Result<Vec<u8>, String> {
        match self.items {
            Some(items) => crate::elf::write(target, &crate::layout::lay_out(target, &items)?),
            None => Ok(self.text.bytes),
        }
    }

    fn directive(&mut self, name: &str) -> &mut Text {
        self.text.byte(b'\t').str(name).byte(b'\t')
    }

    pub fn source_file(&mut self, name: &[u8]) {
        record!(self, Item::File(name.into()));
        self.directive(".file").quoted(name).byte(b'\n');
    }

    /// Text for the assembler, which may leave it in any section. For an object, see [`crate::assembler`].
    pub fn verbatim(&mut self, text: &[u8]) {
        debug_assert!(!self.is_object());
        self.text.raw(text).byte(b'\n');
        self.section = None;
    }

    /// The source of the code from here on.
    pub fn location(&mut self, location: Location) {
        self.has_locations = true;
        record!(self, Item::Location(location));
        self.gaps.push(location.print(&mut self.text));
    }

    /// Numbers and names the files of all locations so far, and says whether there are any.
    pub fn number_files(&mut self, path: impl Fn(u32) -> Vec<u8>) -> bool {
        let mut files = Files::default();
        if !std::mem::take(&mut self.has_locations) {
            return false;
        } else if let Some(items) = &mut self.items {
            for item in items.iter_mut() {
                if let Item::Location(location) = item {
                    location.file = files.number(location.file);
                }
            }
            items.push(Item::Files(files.all().map(|(_, key)| path(key)).collect()));
            return true;
        }
        let (code, gaps) = (std::mem::take(&mut self.text), std::mem::take(&mut self.gaps));
        gaps.iter().for_each(|gap| _ = files.number(gap.file));
        // AMD's assembler wants its target named before anything else.
        let start =
            code.bytes[..gaps[0].offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        self.text.raw(&code.bytes[..start]);
        for (number, key) in files.all() {
            self.directive(".file").uint(number).byte(b' ').quoted(&path(key)).byte(b'\n');
        }
        let gaps: Vec<FileGap> =
            gaps.iter().map(|gap| FileGap { offset: gap.offset - start, ..*gap }).collect();
        files.copy_code(&mut self.text, &code.bytes[start..], &gaps);
        true
    }

    pub fn switch_to(&mut self, section: &Section) {
        if self.section.as_ref() == Some(section) {
            return;
        }
        self.section = Some(section.clone());
        record!(self, Item::Section(section.clone()));
        if section.name == b".text" && section.group.is_none() && section.instance.is_none() {
            self.text.str("\t.text\n");
        } else {
            section.print(self.directive(".section"));
        }
    }

    pub fn align(&mut self, bytes: u64) {
        if bytes > 1 {
            record!(self, Item::Align(bytes));
            self.directive(".p2align").uint(bytes.ilog2()).byte(b'\n');
        }
    }

    pub fn label(&mut self, name: &[u8]) {
        record!(self, Item::Label(name.into()));
        self.text.name(name).str(":\n");
    }

    /// A local symbol that may repeat, such as ARM's `$a`. Assemblers make their own.
    pub fn marker(&mut self, name: &'static str) {
        self.items.iter_mut().for_each(|items| items.push(Item::Marker(name)));
    }

    pub fn bind(&mut self, name: &[u8], binding: Binding, visibility: Visibility) {
        record!(self, Item::Bind(name.into(), binding, visibility));
        let binding = match binding {
            Binding::Local => None,
            Binding::Global => Some(".globl"),
            Binding::Weak => Some(".weak"),
        };
        let visibility = match visibility {
            Visibility::Default => None,
            Visibility::Hidden => Some(".hidden"),
            Visibility::Protected => Some(".protected"),
        };
        for directive in [visibility, binding].into_iter().flatten() {
            self.directive(directive).name(name).byte(b'\n');
        }
    }

    pub fn set_kind(&mut self, name: &[u8], kind: SymbolKind) {
        record!(self, Item::Kind(name.into(), kind));
        let word = match kind {
            SymbolKind::Function => ",%function\n",
            SymbolKind::Object => ",%object\n",
            SymbolKind::IndirectFunction => ",%gnu_indirect_function\n",
            SymbolKind::ThreadLocal | SymbolKind::Special(_) => return,
        };
        self.directive(".type").name(name).str(word);
    }

    pub fn set_size(&mut self, name: &[u8], size: Expr) {
        record!(self, Item::Size(name.into(), size.into()));
        self.directive(".size").name(name).str(", ");
        self.expression(size);
    }

    /// Defines a symbol as another plus an offset, or as a number.
    pub fn assign(&mut self, name: &[u8], value: Expr) {
        record!(self, Item::Assign(name.into(), value.into()));
        self.directive(".set").name(name).str(", ");
        self.expression(value);
    }

    pub fn common(&mut self, name: &[u8], size: u64, align: u64) {
        record!(self, Item::Common(name.into(), size, align));
        self.directive(".comm").name(name).byte(b',').uint(size).byte(b',').uint(align).byte(b'\n');
    }

    pub fn zeros(&mut self, count: u64) {
        if count > 0 {
            record!(self, Item::Zeros(count));
            self.directive(".zero").uint(count).byte(b'\n');
        }
    }

    /// Data, or encoded instructions.
    pub fn bytes(&mut self, bytes: &[u8]) {
        if let Some(Item::Bytes(last)) = self.items.as_mut().and_then(|items| items.last_mut()) {
            return last.extend_from_slice(bytes);
        }
        record!(self, Item::Bytes(bytes.to_vec()));
        // An escape takes four bytes.
        self.text.bytes.reserve(4 * bytes.len());
        for line in bytes.chunks(4096) {
            self.directive(".ascii").quoted(line).byte(b'\n');
        }
    }

    /// In an object: a relocation of the target's type `kind`, for the place `ahead` bytes from here.
    pub fn relocation(&mut self, ahead: u32, kind: u32, symbol: &[u8], addend: i64) {
        self.items
            .iter_mut()
            .for_each(|items| items.push(Item::Relocation(ahead, kind, symbol.into(), addend)));
    }

    /// A little-endian field of 1, 2, 4 or 8 bytes.
    pub fn value(&mut self, size: u64, value: Expr) {
        if self.is_object() && value.plus.or(value.minus).is_none() {
            return self.bytes(&value.offset.to_le_bytes()[..size as usize]);
        }
        record!(self, Item::Value(size, value.into(), None));
        self.directive([".byte", ".short", ".long", ".quad"][size.ilog2() as usize]);
        self.expression(value);
    }

    /// Four bytes that hold a difference, in which `plus` stands for its entry in the PLT. `kind` is the relocation.
    pub fn distance_to_stub(&mut self, kind: u32, value: Expr) {
        record!(self, Item::Value(4, value.into(), Some(kind)));
        let [function, origin] = [value.plus, value.minus].map(|name| name.expect("a difference"));
        self.directive(".long").name(function).str("@PLT-").name(origin).addend(value.offset).byte(b'\n');
    }

    pub fn int(&mut self, size: u64, value: u64) {
        self.value(size, Expr { offset: value as i64, ..Expr::default() });
    }

    /// Starts a function's entry in `.eh_frame`. `handler` names the word that holds the address of its
    /// personality routine, and its exception table.
    pub fn start_frame(&mut self, handler: Option<(&[u8], &[u8])>) {
        record!(
            self,
            Item::FrameStart(handler.map(|(personality, table)| (personality.into(), table.into())))
        );
        self.text.str("\t.cfi_startproc\n");
        if let Some((personality, table)) = handler {
            self.directive(".cfi_personality")
                .uint(INDIRECT_RELATIVE)
                .str(", ")
                .name(personality)
                .byte(b'\n');
            self.directive(".cfi_lsda").uint(crate::frames::RELATIVE).str(", ").name(table).byte(b'\n');
        }
    }

    pub fn frame_step(&mut self, step: Cfi) {
        record!(self, Item::Frame(step));
        step.print(&mut self.text);
    }

    pub fn end_frame(&mut self) {
        record!(self, Item::FrameEnd);
        self.text.str("\t.cfi_endproc\n");
    }

    fn expression(&mut self, value: Expr) {
        match value.plus {
            Some(name) => self.text.name(name).addend(value.offset),
            None => self.text.int(value.offset),
        };
        if let Some(name) = value.minus {
            self.text.byte(b'-').name(name);
        }
        self.text.byte(b'\n');
    }
}
