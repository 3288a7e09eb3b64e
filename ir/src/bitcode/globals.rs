//! The records of variables, functions, aliases and comdats.

use super::constants::Unfolder;
use super::encodings::{address_space, alignment, at_most, linkage};
use super::stream::{Fields, pick};
use super::{Index, malformed};
use crate::intrinsic::Intrinsic;
use crate::{
    AttributeSetId, CallingConvention, Comdat, ComdatId, ComdatKind, Constant, Function, Global, GlobalKind,
    Linkage, Module, Result, ThreadLocalModel, UnnamedAddr, Variable, Visibility,
};

pub const VARIABLE: u32 = 7;
pub const FUNCTION: u32 = 8;
pub const COMDAT: u32 = 12;
pub const ALIAS: u32 = 14;
pub const IFUNC: u32 = 18;

const CODE_MODELS: &[&str] = &["tiny", "small", "kernel", "medium", "large"];
/// Among a variable's flags for sanitizers.
const MEMORY_TAG: u64 = 4;

/// What the records of globals refer to by number.
#[derive(Default)]
pub struct Names<'a> {
    pub strings: &'a [u8],
    pub sections: Vec<Box<[u8]>>,
    pub collectors: Vec<Box<str>>,
}

/// The constants of a global, by their numbers plus one. They may name any global, so they are made last.
#[derive(Clone, Copy, Default)]
pub struct Links {
    /// An initialiser, an aliasee or a personality.
    main: u64,
    prefix: u64,
    prologue: u64,
}

pub struct GlobalReader<'a> {
    pub names: &'a Names<'a>,
    pub module: &'a Module,
    pub index: &'a Index,
}

impl GlobalReader<'_> {
    fn name(&self, fields: &mut Fields) -> Result<&[u8]> {
        let (start, length) = (fields.next()? as usize, fields.next()? as usize);
        let name = self.names.strings.get(start..).and_then(|rest| rest.get(..length));
        let name = name.ok_or_else(|| malformed("a name lies outside the table of strings"))?;
        self.index.allowance.spend_bytes(name.len()).map(|()| name)
    }

    /// A copy of the entry that counts from 1; none for 0.
    fn string<T: ?Sized>(&self, table: &[Box<T>], number: u64, what: &str) -> Result<Option<Box<T>>>
    where
        Box<T>: Clone,
    {
        let Some(index) = number.checked_sub(1) else { return Ok(None) };
        let string = pick(table, index, what)?;
        self.index.allowance.spend_bytes(size_of_val(&**string)).map(|()| Some(string.clone()))
    }

    fn partition(&self, global: &mut Global, fields: &mut Fields) -> Result<()> {
        let name = if fields.is_empty() { b"" } else { self.name(fields)? };
        if !name.is_empty() {
            global.properties.push(("partition", String::from_utf8_lossy(name).into()));
        }
        Ok(())
    }

    fn comdat_id(&self, number: u64) -> Result<Option<ComdatId>> {
        if number > self.module.comdats.len() as u64 {
            return Err(super::unknown("comdat", number));
        }
        Ok(number.checked_sub(1).map(|index| ComdatId::from_u32(index as u32)))
    }

    pub fn comdat(&self, mut fields: Fields) -> Result<Comdat> {
        let name = self.name(&mut fields)?.into();
        Ok(Comdat { name, kind: *pick(ComdatKind::ALL, fields.next()?.wrapping_sub(1), "kind of comdat")? })
    }

    pub fn global(&self, code: u32, mut fields: Fields) -> Result<(Global, Links)> {
        let name = self.name(&mut fields)?;
        let ty = *fields.pick(&self.index.types, "type")?;
        let mut global = Global::new(name, ty, GlobalKind::Variable(Variable::default()));
        let links = match code {
            VARIABLE => self.variable(&mut global, fields)?,
            FUNCTION => self.function(&mut global, fields)?,
            _ => {
                let links = alias(&mut global, code, &mut fields)?;
                self.partition(&mut global, &mut fields).map(|()| links)?
            }
        };
        let hidden = global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        global.dso_local |= hidden || global.linkage.is_local();
        Ok((global, links))
    }

    fn variable(&self, global: &mut Global, mut fields: Fields) -> Result<Links> {
        let flags = fields.next()?;
        if flags & 2 == 0 {
            return Err(malformed("a variable does not give the type of its value"));
        }
        global.address_space = address_space(flags >> 2)?;
        let main = fields.next()?;
        global.linkage = linkage(fields.next()?)?;
        global.align = alignment(fields.next()?)?;
        global.section = self.string(&self.names.sections, fields.next()?, "section")?;
        global.visibility = visibility(fields.or_zero())?;
        global.thread_local = thread_local(fields.or_zero())?;
        global.unnamed_addr = unnamed_addr(fields.or_zero())?;
        let (externally_initialized, _dll) = (fields.or_zero() != 0, fields.or_zero());
        global.comdat = self.comdat_id(fields.or_zero())?;
        let attributes = pick(&self.index.attribute_lists, fields.or_zero(), "attribute list")?.function;
        global.dso_local = fields.or_zero() != 0;
        self.partition(global, &mut fields)?;
        if fields.or_zero() & MEMORY_TAG != 0 {
            global.properties.push(("sanitize_memtag", Box::default()));
        }
        if let Some(model) = fields.or_zero().checked_sub(1) {
            global.properties.push(("code_model", (*pick(CODE_MODELS, model, "code model")?).into()));
        }
        let constant = flags & 1 != 0;
        global.kind = GlobalKind::Variable(Variable {
            initializer: None,
            constant,
            externally_initialized,
            attributes,
        });
        Ok(Links { main, ..Links::default() })
    }

    fn function(&self, global: &mut Global, mut fields: Fields) -> Result<Links> {
        let (types, mut function) = (&self.module.types, Function::default());
        let signature = types
            .as_function(global.value_type)
            .ok_or_else(|| malformed("a function has no function type"))?;
        function.convention = CallingConvention(at_most(fields.next()?, 1023, "calling convention")? as u16);
        function.defined = fields.next()? == 0;
        global.linkage = linkage(fields.next()?)?;
        let attributes = fields.pick(&self.index.attribute_lists, "attribute list")?;
        // A body makes a value of each parameter.
        self.index.allowance.spend(2 * signature.params.len() + attributes.params.len() / 8)?;
        function.attributes = attributes.clone();
        function.attributes.params.resize(signature.params.len(), AttributeSetId::default());
        global.align = alignment(fields.next()?)?;
        global.section = self.string(&self.names.sections, fields.next()?, "section")?;
        global.visibility = visibility(fields.next()?)?;
        function.gc = self.string(&self.names.collectors, fields.or_zero(), "garbage collector")?;
        global.unnamed_addr = unnamed_addr(fields.or_zero())?;
        let (prologue, _dll) = (fields.or_zero(), fields.or_zero());
        global.comdat = self.comdat_id(fields.or_zero())?;
        let (prefix, main) = (fields.or_zero(), fields.or_zero());
        global.dso_local = fields.or_zero() != 0;
        global.address_space =
            fields.optional().map_or(Ok(self.module.layout.program_space), address_space)?;
        self.partition(global, &mut fields)?;
        let preferred = alignment(fields.or_zero())?;
        global.align = global.align.max(preferred);
        if let Some(position) = Intrinsic::obsolete_parameter(&global.name, signature.params.len()) {
            let mut params = signature.params.to_vec();
            params.remove(position);
            function.attributes.params.remove(position);
            global.value_type = types.function(signature.result, &params, signature.variadic);
        }
        global.kind = GlobalKind::Function(function.into());
        Ok(Links { main, prefix, prologue })
    }
}

fn alias(global: &mut Global, code: u32, fields: &mut Fields) -> Result<Links> {
    global.address_space = address_space(fields.next()?)?;
    let main = fields.next()?.saturating_add(1);
    global.linkage = linkage(fields.next()?)?;
    global.visibility = visibility(fields.or_zero())?;
    let unlinked = Constant::zero(global.pointer_type());
    if code == ALIAS {
        let _dll = fields.or_zero();
        global.thread_local = thread_local(fields.or_zero())?;
        global.unnamed_addr = unnamed_addr(fields.or_zero())?;
        global.kind = GlobalKind::Alias(unlinked);
    } else {
        global.kind = GlobalKind::IFunc(unlinked);
    }
    global.dso_local = fields.or_zero() != 0;
    Ok(Links { main, ..Links::default() })
}

fn visibility(number: u64) -> Result<Visibility> {
    pick(Visibility::ALL, number, "visibility").copied()
}

fn thread_local(number: u64) -> Result<Option<ThreadLocalModel>> {
    number
        .checked_sub(1)
        .map(|index| pick(ThreadLocalModel::ALL, index, "thread-local model").copied())
        .transpose()
}

fn unnamed_addr(number: u64) -> Result<UnnamedAddr> {
    pick(&[UnnamedAddr::None, UnnamedAddr::Global, UnnamedAddr::Local], number, "kind of address").copied()
}

impl Links {
    /// The global's kind, with its constants; `None` if it has none.
    pub fn resolve(self, global: &Global, unfolder: &Unfolder) -> Result<Option<GlobalKind>> {
        let constant = |link: u64| link.checked_sub(1).map(|number| unfolder.constant(number)).transpose();
        let (main, prefix, prologue) =
            (constant(self.main)?, constant(self.prefix)?, constant(self.prologue)?);
        Ok(Some(match (&global.kind, main) {
            (_, None) if prefix.is_none() && prologue.is_none() => return Ok(None),
            (GlobalKind::Function(function), personality) => GlobalKind::Function(
                Function { personality, prefix, prologue, ..(**function).clone() }.into(),
            ),
            (GlobalKind::Variable(variable), initializer) => {
                GlobalKind::Variable(Variable { initializer, ..variable.clone() })
            }
            (GlobalKind::Alias(_), Some(target)) if target.ty == global.pointer_type() => {
                GlobalKind::Alias(target)
            }
            (GlobalKind::IFunc(_), Some(target)) if target.ty.is_ptr() => GlobalKind::IFunc(target),
            _ => return Err(malformed("an alias must be of a pointer")),
        }))
    }
}
