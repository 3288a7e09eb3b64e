//! Lays a recorded stream out as sections, symbols and relocations.

mod tables;

use rustc_hash::FxHashMap;

use crate::eh_frame::Frame;
use crate::recording::{Item, Recording, Versioned};
use crate::{
    Binding, ElfTarget, Expr, Files, Group, Label, LocalLabel, Location, Section, SectionKind, SymbolKind,
    Visibility,
};

/// An object is built in memory, so no section may hold more.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Undefined,
    Section(usize),
    Absolute,
    Common,
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    pub name: Label<'a>,
    pub home: Home,
    pub value: u64,
    pub size: u64,
    pub binding: Binding,
    pub visibility: Visibility,
    pub kind: Option<SymbolKind>,
    pub is_referenced: bool,
    pub is_odd: bool,
}

impl<'a> Symbol<'a> {
    /// What a pointer to it holds.
    pub fn address(&self) -> u64 {
        let is_code = matches!(self.kind, Some(SymbolKind::Function | SymbolKind::IndirectFunction));
        self.value | u64::from(self.is_odd && is_code)
    }

    fn undefined(name: Label<'a>) -> Self {
        let (binding, visibility) = Default::default();
        Self {
            name,
            home: Home::Undefined,
            value: 0,
            size: 0,
            binding,
            visibility,
            kind: None,
            is_referenced: false,
            is_odd: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Referent {
    Symbol(usize),
    Section(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: u32,
    pub to: Referent,
    pub addend: i64,
}

pub struct Contents {
    pub section: Section,
    /// Empty in a section of zeros.
    pub data: Vec<u8>,
    pub size: u64,
    pub align: u64,
    pub relocations: Vec<Relocation>,
    /// The symbol that names its group.
    pub signature: Option<usize>,
    /// The symbol whose section it goes with.
    pub linked_to: Option<usize>,
}

/// The name, the group and the instance.
type SectionKey = (Vec<u8>, Option<Group>, Option<u32>);

#[derive(Default)]
pub struct Object<'a> {
    pub file: Option<&'a [u8]>,
    pub sections: Vec<Contents>,
    pub symbols: Vec<Symbol<'a>>,
    by_name: FxHashMap<Label<'a>, usize>,
    by_section: FxHashMap<SectionKey, usize>,
    current: usize,
    nop: Option<&'static [u8]>,
}

/// A field whose value waits for all labels: `plus - minus + addend`, where `minus` may be the field itself.
struct Fixup {
    /// The relocation for a distance, if not the usual one.
    kind: Option<u32>,
    section: usize,
    offset: u64,
    size: u64,
    plus: Option<usize>,
    minus: Option<(Home, u64)>,
    addend: i64,
}

/// A symbol whose size or value waits for all labels.
struct Equation<'a> {
    name: Label<'a>,
    value: Expr<'a>,
    is_size: bool,
}

/// What can be settled only when every section has its contents.
#[derive(Default)]
struct Deferred<'a> {
    /// Each without its symbols, which the expression names.
    fields: Vec<(Fixup, Expr<'a>)>,
    equations: Vec<Equation<'a>>,
    frames: Vec<Frame<'a>>,
    /// Those that have not ended, each with its section.
    open_frames: Vec<(usize, Frame<'a>)>,
    versions: Vec<(Label<'a>, &'a Versioned)>,
    locations: Vec<(usize, u64, Location)>,
    files: Option<&'a Files>,
    frames_are_for_debuggers: bool,
}

/// For each of the functions' labels, the number of its section and its offset there.
pub type Places = FxHashMap<LocalLabel, (usize, u64)>;

pub fn places<'a>(
    target: &ElfTarget,
    recordings: impl Iterator<Item = &'a Recording>,
) -> Result<Places, String> {
    let (mut object, mut deferred) = (Object::default(), Deferred::default());
    object.switch_to(&Section::usual(SectionKind::Code));
    for recording in recordings {
        object.replay(target, recording, &mut deferred)?;
    }
    let place = |symbol: &Symbol| match (symbol.name, symbol.home) {
        (Label::Local(label), Home::Section(section)) => Some((label, (section, symbol.value))),
        _ => None,
    };
    Ok(object.symbols.iter().filter_map(place).collect())
}

impl<'a> Deferred<'a> {
    /// A function without unwind tables has none, whatever its inline assembly says.
    fn open_frame(&mut self, section: usize) -> Option<&mut Frame<'a>> {
        self.open_frames.iter_mut().rfind(|each| each.0 == section).map(|each| &mut each.1)
    }
}

pub fn lay_out<'a>(target: &ElfTarget, recordings: &'a [Recording]) -> Result<Object<'a>, String> {
    let (mut object, mut deferred) = (Object::default(), Deferred::default());
    object.switch_to(&Section::usual(SectionKind::Code));
    for recording in recordings {
        object.replay(target, recording, &mut deferred)?;
    }
    if !deferred.open_frames.is_empty() {
        return Err("a `.cfi_startproc` has no `.cfi_endproc`".to_owned());
    }
    object.settle_symbols(deferred.equations)?;
    if let Some(files) = deferred.files {
        object.add_lines(target, files, deferred.locations)?;
    }
    let mut fixups = match deferred.frames_are_for_debuggers {
        true => object.add_debug_frames(target, &deferred.frames),
        false => object.add_frames(target, &deferred.frames),
    };
    for (fixup, value) in deferred.fields {
        let minus = value.minus.map(|name| object.place(name));
        fixups.push(Fixup { plus: value.plus.map(|name| object.symbol(name)), minus, ..fixup });
    }
    fixups.into_iter().try_for_each(|fixup| object.apply(target, fixup))?;
    deferred.versions.into_iter().for_each(|(name, versioned)| object.add_version(name, versioned));
    let is_lost =
        |symbol: &&Symbol| symbol.is_referenced && symbol.home == Home::Undefined && symbol.name.is_private();
    if let Some(symbol) = object.symbols.iter().find(is_lost) {
        return Err(format!("the label `{}` is not defined", symbol.name));
    }
    for contents in &mut object.sections {
        contents.relocations.sort_by_key(|relocation| relocation.offset);
        if let Some(store_addend) = target.store_addend {
            contents.relocations.iter().for_each(|each| {
                store_addend(each.kind, &mut contents.data[each.offset as usize..], each.addend)
            });
        }
    }
    Ok(object)
}

impl<'a> Object<'a> {
    fn replay(
        &mut self,
        target: &ElfTarget,
        recording: &'a Recording,
        deferred: &mut Deferred<'a>,
    ) -> Result<(), String> {
        let mut data = &recording.data[..];
        for item in &recording.items {
            let (section, here) = (self.current, self.sections[self.current].size);
            match *item {
                Item::File(ref name) => self.file = Some(name),
                Item::Section(ref section) => self.enter(section),
                Item::Align(bytes) => self.align(target, bytes)?,
                Item::Label(name) => {
                    let symbol = self.named(recording.label(name));
                    if symbol.home != Home::Undefined {
                        return Err(format!("the symbol `{}` is defined twice", symbol.name));
                    }
                    (symbol.home, symbol.value) = (Home::Section(section), here);
                }
                Item::Marker(name) => _ = self.anonymous(name),
                Item::Padding(nop) => self.nop = Some(nop),
                Item::Odd(name) => self.named(recording.label(name)).is_odd = true,
                Item::Bind(name, binding, visibility) => {
                    let symbol = self.named(recording.label(name));
                    // Assembly text states the two apart.
                    symbol.binding = symbol.binding.max(binding);
                    symbol.visibility = symbol.visibility.max(visibility);
                }
                Item::Kind(name, kind) => self.named(recording.label(name)).kind = Some(kind),
                Item::Common(name, size, align) => {
                    let symbol = self.named(recording.label(name));
                    (symbol.home, symbol.value, symbol.size) = (Home::Common, align, size);
                }
                Item::Size(name, sum) | Item::Assign(name, sum) => deferred.equations.push(Equation {
                    name: recording.label(name),
                    value: recording.expression(sum),
                    is_size: matches!(item, Item::Size(..)),
                }),
                Item::Zeros(count) => self.fill(count, &[0])?,
                Item::Bytes(count) => self.push(data.split_off(..count).expect("recorded bytes")),
                Item::Value(size, sum, kind) => {
                    let (size, value) = (size.into(), recording.expression(sum));
                    let fixup = Fixup {
                        kind,
                        section,
                        offset: here,
                        size,
                        plus: None,
                        minus: None,
                        addend: value.offset,
                    };
                    deferred.fields.push((fixup, value));
                    self.fill(size, &[0])?;
                }
                Item::Relocation(ahead, kind, name, addend) => {
                    let (offset, to) = (here + u64::from(ahead), self.reference(recording.label(name)));
                    self.sections[section].relocations.push(Relocation { offset, kind, to, addend });
                }
                Item::Version(name, ref versioned) => {
                    deferred.versions.push((recording.label(name), versioned))
                }
                Item::FrameStart => deferred
                    .open_frames
                    .push((section, Frame::new(&target.frames, self.anonymous(".Lframe"), here))),
                Item::FramePointer(which, encoding, name) => {
                    if let Some(frame) = deferred.open_frame(section) {
                        frame.point_at(which, (encoding, recording.label(name)));
                    }
                }
                Item::Frame(step) => deferred
                    .open_frame(section)
                    .into_iter()
                    .for_each(|frame| frame.add(&target.frames, step, here)),
                Item::FrameEnd => {
                    let last = deferred.open_frames.iter().rposition(|each| each.0 == section);
                    let (_, mut frame) =
                        deferred.open_frames.remove(last.ok_or("a `.cfi_endproc` has no `.cfi_startproc`")?);
                    frame.reached = here;
                    deferred.frames.push(frame);
                }
                Item::Location(location) => deferred.locations.push((section, here, location)),
                Item::Files(ref files) => deferred.files = Some(files),
                Item::FramesForDebuggers => deferred.frames_are_for_debuggers = true,
            }
        }
        Ok(())
    }

    fn add_version(&mut self, name: Label<'a>, versioned: &'a Versioned) {
        let symbol = self.named(name);
        if symbol.home == Home::Undefined {
            symbol.name = Label::Named(&versioned.if_undefined);
        } else if versioned.keeps_name {
            let twin = Symbol { name: Label::Named(&versioned.if_defined), is_referenced: false, ..*symbol };
            self.symbols.push(twin);
        } else {
            symbol.name = Label::Named(&versioned.if_defined);
        }
    }

    /// Switches to a section that may name symbols.
    fn enter(&mut self, section: &'a Section) {
        self.switch_to(section);
        let signature = section.group.as_ref().map(|group| self.symbol(Label::Named(&group.signature)));
        let linked_to = section.linked_to.as_deref().filter(|name| !name.is_empty());
        self.sections[self.current].linked_to = linked_to.map(|name| self.symbol(Label::Named(name)));
        self.sections[self.current].signature = signature;
    }

    fn switch_to(&mut self, section: &Section) {
        self.current = *self
            .by_section
            .entry((section.name.clone(), section.group.clone(), section.instance))
            .or_insert_with(|| {
                self.sections.push(Contents {
                    section: section.clone(),
                    data: Vec::new(),
                    size: 0,
                    align: 1,
                    relocations: Vec::new(),
                    signature: None,
                    linked_to: None,
                });
                self.sections.len() - 1
            });
    }

    fn symbol(&mut self, name: Label<'a>) -> usize {
        *self.by_name.entry(name).or_insert_with(|| {
            self.symbols.push(Symbol::undefined(name));
            self.symbols.len() - 1
        })
    }

    fn named(&mut self, name: Label<'a>) -> &mut Symbol<'a> {
        let index = self.symbol(name);
        &mut self.symbols[index]
    }

    fn place(&mut self, name: Label<'a>) -> (Home, u64) {
        let symbol = self.named(name);
        (symbol.home, symbol.value)
    }

    fn reference(&mut self, name: Label<'a>) -> Referent {
        let index = self.symbol(name);
        self.symbols[index].is_referenced = true;
        Referent::Symbol(index)
    }

    /// A local symbol here, which no name finds.
    fn anonymous(&mut self, name: &'a str) -> usize {
        self.symbols.push(Symbol {
            home: Home::Section(self.current),
            value: self.sections[self.current].size,
            ..Symbol::undefined(name.into())
        });
        self.symbols.len() - 1
    }

    fn push(&mut self, bytes: &[u8]) {
        let contents = &mut self.sections[self.current];
        contents.data.extend_from_slice(bytes);
        contents.size += bytes.len() as u64;
    }

    fn fill(&mut self, count: u64, pattern: &[u8]) -> Result<(), String> {
        let contents = &mut self.sections[self.current];
        contents.size = contents.size.saturating_add(count);
        if contents.section.kind.holds_only_zeros() {
            return Ok(());
        }
        if contents.size > MOST_BYTES {
            return Err(format!(
                "the section `{}` is larger than 1 GiB: use -filetype=asm",
                contents.section.name.escape_ascii()
            ));
        }
        let at = contents.data.len();
        contents.data.extend((at..at + count as usize).map(|offset| pattern[offset % pattern.len()]));
        Ok(())
    }

    fn align(&mut self, target: &ElfTarget, bytes: u64) -> Result<(), String> {
        let contents = &mut self.sections[self.current];
        contents.align = contents.align.max(bytes);
        let pattern =
            if contents.section.kind == SectionKind::Code { self.nop.unwrap_or(target.nop) } else { &[0] };
        let count = contents.size.wrapping_neg() % bytes;
        self.fill(count, pattern)
    }

    fn evaluate(&mut self, sum: Expr<'a>) -> Option<(Home, u64)> {
        let [plus, minus] =
            [sum.plus, sum.minus].map(|name| name.map_or((Home::Absolute, 0), |name| self.place(name)));
        let home = if plus.0 == minus.0 {
            Some(Home::Absolute)
        } else {
            (minus.0 == Home::Absolute).then_some(plus.0)
        };
        home.filter(|_| plus.0 != Home::Undefined)
            .map(|home| (home, plus.1.wrapping_sub(minus.1).wrapping_add_signed(sum.offset)))
    }

    /// An alias may name a later one, so those that cannot be settled yet get another turn.
    fn settle_symbols(&mut self, mut waiting: Vec<Equation<'a>>) -> Result<(), String> {
        while let Some(&Equation { name: first, .. }) = waiting.first() {
            let before = waiting.len();
            waiting.retain(|equation| {
                let Some((home, value)) = self.evaluate(equation.value) else { return true };
                let origin =
                    equation.value.plus.filter(|_| home != Home::Absolute).map(|name| *self.named(name));
                let symbol = self.named(equation.name);
                if equation.is_size {
                    symbol.size = value;
                } else {
                    (symbol.home, symbol.value) = (home, value);
                    if let Some(origin) = origin.filter(|origin| origin.is_odd) {
                        (symbol.is_odd, symbol.kind) = (true, symbol.kind.or(origin.kind));
                    }
                }
                false
            });
            waiting.reverse();
            if waiting.len() == before {
                return Err(format!("`{first}` depends on a symbol that is not defined"));
            }
        }
        Ok(())
    }

    fn apply(&mut self, target: &ElfTarget, fixup: Fixup) -> Result<(), String> {
        let Fixup { kind: own_kind, section, offset, size, plus, minus, mut addend } = fixup;
        let impossible = || "no relocation of this target can compute an initialiser's value".to_owned();
        let plus = plus.ok_or_else(impossible)?;
        let (Symbol { name, home, binding, .. }, value) = (self.symbols[plus], self.symbols[plus].address());
        let kind = match minus {
            Some((other, start)) if other == home && home != Home::Undefined && binding != Binding::Weak => {
                let distance = value.wrapping_sub(start).wrapping_add_signed(addend).to_le_bytes();
                self.sections[section].data[offset as usize..][..size as usize]
                    .copy_from_slice(&distance[..size as usize]);
                return Ok(());
            }
            Some((other, start)) if other == Home::Section(section) => {
                addend = addend.wrapping_add(offset.wrapping_sub(start) as i64);
                own_kind.or(target.relative[size.ilog2() as usize])
            }
            Some(_) => None,
            None => target.absolute[size.ilog2() as usize],
        };
        let to = match home {
            // In a section whose entries merge, only the offset from its start tells which entry is meant.
            Home::Section(index)
                if let kind = self.sections[index].section.kind
                    && name.is_private()
                    && (kind.entry_size().is_none() || kind == SectionKind::Comment) =>
            {
                addend = addend.wrapping_add(value as i64);
                Referent::Section(index)
            }
            _ => self.reference(name),
        };
        self.sections[section].relocations.push(Relocation {
            offset,
            kind: kind.ok_or_else(impossible)?,
            to,
            addend,
        });
        Ok(())
    }
}
