//! A stretch of output: sections, symbols and data. Each function fills its own, and they are then joined.
//!
//! A stream prints assembly as it goes, or records the same calls to be laid out as an object at the end.

use crate::frames::{INDIRECT_RELATIVE, Pointer, RELATIVE};
use crate::recording::{Item, Recording, Versioned};
use crate::{Cfi, ElfTarget, FileGap, Files, Label, Places, Section, SourceMark, Text};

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
    pub plus: Option<Label<'a>>,
    pub minus: Option<Label<'a>>,
    pub offset: i64,
}

impl<'a> Expr<'a> {
    pub fn symbol(name: impl Into<Label<'a>>) -> Self {
        Self { plus: Some(name.into()), minus: None, offset: 0 }
    }

    pub fn difference(plus: impl Into<Label<'a>>, minus: impl Into<Label<'a>>) -> Self {
        Self { plus: Some(plus.into()), minus: Some(minus.into()), offset: 0 }
    }
}

const TRAILER_BYTES: usize = 16 << 10;

/// Symbols go by name; one that starts with `.L` stays out of the symbol table unless a relocation needs it.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// In assembly, targets print their instructions here.
    pub text: Text,
    /// `Some` for an object. What came before, and the streams that were appended, are in `earlier`.
    recording: Option<Recording>,
    earlier: Vec<Recording>,
    section: Option<Section>,
    gaps: Vec<FileGap>,
    has_locations: bool,
}

/// Records an item and returns, if the stream is an object's.
macro_rules! record {
    ($stream:ident, |$recording:ident| $item:expr) => {
        if let Some($recording) = &mut $stream.recording {
            let item = $item;
            return $recording.items.push(item);
        }
    };
    ($stream:ident, $item:expr) => {
        record!($stream, |recording| $item)
    };
}

impl Stream {
    pub fn new(is_object: bool) -> Self {
        Self { recording: is_object.then(Recording::default), ..Self::default() }
    }

    pub fn is_object(&self) -> bool {
        self.recording.is_some()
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
        if let Some(last) = other.recording {
            let own = self.recording.replace(last);
            self.earlier.extend(own.into_iter().chain(other.earlier));
        }
        self.section = other.section;
    }

    /// The assembly text.
    pub fn finish(self) -> Vec<u8> {
        self.text.bytes
    }

    /// The assembly text or the object, or why there can be none.
    pub fn finish_for(mut self, target: &ElfTarget) -> Result<Vec<u8>, String> {
        let Some(last) = self.recording else { return Ok(self.text.bytes) };
        self.earlier.push(last);
        crate::elf::write(target, &crate::layout::lay_out(target, &self.earlier)?)
    }

    #[cfg(test)]
    pub(crate) fn first_section(mut self, target: &ElfTarget) -> Vec<u8> {
        self.earlier.extend(self.recording);
        crate::layout::lay_out(target, &self.earlier).unwrap().sections.swap_remove(0).data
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

    pub fn location(&mut self, mark: SourceMark) {
        mark.label.into_iter().for_each(|label| self.label(label));
        let Some(location) = mark.location else { return };
        self.has_locations = true;
        record!(self, Item::Location(location));
        self.gaps.push(location.print(self.text.str("\t.loc ")));
        self.text.str(if location.ends_prologue { " prologue_end\n" } else { "\n" });
    }

    pub fn has_locations(&self) -> bool {
        self.has_locations
    }

    /// Adds the files of all locations so far to `files`, and names them all.
    pub fn name_files(&mut self, mut files: Files, path: impl Fn(u32) -> Vec<u8>) {
        if let Some(last) = &mut self.recording {
            for item in self.earlier.iter_mut().chain([&mut *last]).flat_map(|each| &mut each.items) {
                if let Item::Location(location) = item {
                    location.file = files.number(location.file, &path);
                }
            }
            return last.items.push(Item::Files(files.into()));
        }
        let (code, mut gaps) = (std::mem::take(&mut self.text), std::mem::take(&mut self.gaps));
        gaps.iter().for_each(|gap| _ = files.number(gap.file, &path));
        // AMD's assembler wants its target named before anything else.
        let head = &code.bytes[..gaps.first().map_or(code.bytes.len(), |gap| gap.offset)];
        let start = head.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        self.text.raw(&code.bytes[..start]);
        if let Some([directory, name]) = &files.root {
            self.directive(".file").str("0 ").quoted(directory).byte(b' ').quoted(name).byte(b'\n');
        }
        for (number, path) in files.all() {
            self.directive(".file").uint(number).byte(b' ').quoted(path).byte(b'\n');
        }
        gaps.iter_mut().for_each(|gap| gap.offset -= start);
        files.copy_code(&mut self.text, &code.bytes[start..], &gaps, path);
    }

    /// For an object: where the labels of functions lie so far.
    pub fn places(&self, target: &ElfTarget) -> Result<Option<Places>, String> {
        let recordings = self.recording.as_ref().map(|last| self.earlier.iter().chain([last]));
        recordings.map(|recordings| crate::layout::places(target, recordings)).transpose()
    }

    pub fn switch_to(&mut self, section: &Section) {
        if self.section.as_ref() == Some(section) {
            return;
        }
        self.section = Some(section.clone());
        record!(self, Item::Section(section.clone().into()));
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

    pub fn label<'a>(&mut self, name: impl Into<Label<'a>>) {
        record!(self, |recording| Item::Label(recording.name(name.into())));
        self.text.label(name).str(":\n");
    }

    /// A local symbol that may repeat, such as ARM's `$a`. Assemblers make their own.
    pub fn marker(&mut self, name: &'static str) {
        self.recording.iter_mut().for_each(|recording| recording.items.push(Item::Marker(name)));
    }

    /// In an object: the instruction that pads code from here on, in place of the target's usual one.
    pub fn pad_with(&mut self, nop: &'static [u8]) {
        self.recording.iter_mut().for_each(|recording| recording.items.push(Item::Padding(nop)));
    }

    /// In an object: if the symbol is a function, its address has the lowest bit set, as that of Thumb code has.
    pub fn make_odd(&mut self, name: &[u8]) {
        if let Some(recording) = &mut self.recording {
            let name = recording.name(name.into());
            recording.items.push(Item::Odd(name));
        }
    }

    pub fn bind(&mut self, name: &[u8], binding: Binding, visibility: Visibility) {
        record!(self, |recording| Item::Bind(recording.name(name.into()), binding, visibility));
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
        record!(self, |recording| Item::Kind(recording.name(name.into()), kind));
        let word = match kind {
            SymbolKind::Function => ",%function\n",
            SymbolKind::Object => ",%object\n",
            SymbolKind::IndirectFunction => ",%gnu_indirect_function\n",
            SymbolKind::ThreadLocal | SymbolKind::Special(_) => return,
        };
        self.directive(".type").name(name).str(word);
    }

    pub fn set_size(&mut self, name: &[u8], size: Expr) {
        record!(self, |recording| Item::Size(recording.name(name.into()), recording.sum(size)));
        self.directive(".size").name(name).str(", ");
        self.expression(size);
    }

    /// Defines a symbol as another plus an offset, or as a number.
    pub fn assign(&mut self, name: &[u8], value: Expr) {
        record!(self, |recording| Item::Assign(recording.name(name.into()), recording.sum(value)));
        self.directive(".set").name(name).str(", ");
        self.expression(value);
    }

    /// In an object: gives a symbol a name with `@` and a version.
    pub(crate) fn symbol_version(&mut self, name: &[u8], versioned: Versioned) {
        if let Some(recording) = &mut self.recording {
            let name = recording.name(name.into());
            recording.items.push(Item::Version(name, versioned.into()));
        }
    }

    pub fn common(&mut self, name: &[u8], size: u64, align: u64) {
        record!(self, |recording| Item::Common(recording.name(name.into()), size, align));
        self.directive(".comm").name(name).byte(b',').uint(size).byte(b',').uint(align).byte(b'\n');
    }

    pub fn zeros(&mut self, count: u64) {
        if count > 0 {
            record!(self, Item::Zeros(count));
            self.directive(".zero").uint(count).byte(b'\n');
        }
    }

    /// Data, or encoded instructions.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        match &mut self.recording {
            Some(recording) => recording.push_bytes(bytes),
            None => self.print_bytes(bytes),
        }
    }

    fn print_bytes(&mut self, bytes: &[u8]) {
        // An escape takes four bytes.
        self.text.bytes.reserve(4 * bytes.len());
        for line in bytes.chunks(4096) {
            self.directive(".ascii").quoted(line).byte(b'\n');
        }
    }

    /// In an object: a relocation of the target's type `kind`, for the place `ahead` bytes from here.
    pub fn relocation<'a>(&mut self, ahead: u32, kind: u32, symbol: impl Into<Label<'a>>, addend: i64) {
        if let Some(recording) = &mut self.recording {
            let name = recording.name(symbol.into());
            recording.items.push(Item::Relocation(ahead, kind, name, addend));
        }
    }

    /// A little-endian field of 1, 2, 4 or 8 bytes.
    pub fn value(&mut self, size: u64, value: Expr) {
        if self.is_object() && value.plus.or(value.minus).is_none() {
            return self.bytes(&value.offset.to_le_bytes()[..size as usize]);
        }
        record!(self, |recording| Item::Value(size as u8, recording.sum(value), None));
        self.directive([".byte", ".short", ".long", ".quad"][size.ilog2() as usize]);
        self.expression(value);
    }

    /// Four bytes that hold a difference, in which `plus` stands for its entry in the PLT. `kind` is the relocation.
    pub fn distance_to_stub(&mut self, kind: u32, value: Expr) {
        record!(self, |recording| Item::Value(4, recording.sum(value), Some(kind)));
        let [function, origin] = [value.plus, value.minus].map(|name| name.expect("a difference"));
        self.directive(".long").label(function).str("@PLT-").label(origin).addend(value.offset).byte(b'\n');
    }

    /// A field for a relocation of the target's type `kind`, which assembly asks for by `suffix`.
    pub fn relocated_value(&mut self, size: u64, name: &[u8], (kind, suffix): (u32, &str)) {
        if self.is_object() {
            self.relocation(0, kind, name, 0);
            return self.int(size, 0);
        }
        self.directive(if size == 8 { ".quad" } else { ".long" }).name(name).str(suffix).byte(b'\n');
    }

    pub fn int(&mut self, size: u64, value: u64) {
        self.value(size, Expr { offset: value as i64, ..Expr::default() });
    }

    /// Makes all frames go in `.debug_frame`, which is not loaded.
    pub fn keep_frames_for_debuggers(&mut self) {
        record!(self, Item::FramesForDebuggers);
        self.text.str("\t.cfi_sections\t.debug_frame\n");
    }

    /// Starts a function's entry in `.eh_frame`. `handler` names the word that holds the address of its
    /// personality routine, and its exception table.
    pub fn start_frame(&mut self, handler: Option<(&[u8], &[u8])>) {
        match &mut self.recording {
            Some(recording) => recording.items.push(Item::FrameStart),
            None => _ = self.text.str("\t.cfi_startproc\n"),
        }
        if let Some((personality, table)) = handler {
            self.frame_pointer(Pointer::Personality, INDIRECT_RELATIVE, personality);
            self.frame_pointer(Pointer::Table, RELATIVE, table);
        }
    }

    pub(crate) fn frame_pointer(&mut self, which: Pointer, encoding: u8, name: &[u8]) {
        record!(self, |recording| Item::FramePointer(which, encoding, recording.name(name.into())));
        let directive = if which == Pointer::Table { ".cfi_lsda" } else { ".cfi_personality" };
        self.directive(directive).uint(encoding).str(", ").name(name).byte(b'\n');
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
            Some(name) => self.text.label(name).addend(value.offset),
            None => self.text.int(value.offset),
        };
        if let Some(name) = value.minus {
            self.text.byte(b'-').label(name);
        }
        self.text.byte(b'\n');
    }
}
