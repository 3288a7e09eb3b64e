//! A module's tables: globals, types, attributes, comdats and metadata.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::interner::Interner;
use crate::metadata::{Attachment, Metadata, Node};
use crate::op::keywords;
use crate::{
    Attribute, AttributeList, AttributeSet, AttributeSetId, Body, Constant, DataLayout, Diagnostic,
    FunctionType, Intrinsic, Origin, Type, Types,
};

/// A function, a variable or an alias, numbered in source order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComdatId(u32);
entity_impl!(ComdatId, "comdat");

/// A block whose address is taken, numbered in source order of the first `blockaddress`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockAddressId(u32);
entity_impl!(BlockAddressId, "blockaddress");

keywords! {
    Linkage {
        External "external", Private "private", Internal "internal", AvailableExternally "available_externally",
        LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr", Common "common",
        Appending "appending", ExternWeak "extern_weak",
    }
}

impl Linkage {
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may pick another module's definition.
    pub const fn is_weak(self) -> bool {
        matches!(
            self,
            Self::LinkOnce | Self::LinkOnceOdr | Self::Weak | Self::WeakOdr | Self::Common | Self::ExternWeak
        )
    }
}

keywords! { Visibility { Default "default", Hidden "hidden", Protected "protected" } }
keywords! { UnnamedAddr { None "", Local "local_unnamed_addr", Global "unnamed_addr" } }
keywords! {
    ThreadLocalModel {
        GeneralDynamic "", LocalDynamic "localdynamic", InitialExec "initialexec", LocalExec "localexec",
    }
}
keywords! {
    ComdatKind {
        Any "any", ExactMatch "exactmatch", Largest "largest", NoDeduplicate "nodeduplicate", SameSize "samesize",
    }
}

/// By LLVM's number for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub u16);

impl CallingConvention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const PTX_KERNEL: Self = Self(71);
    pub const SPIR_KERNEL: Self = Self(76);
    pub const AMDGPU_KERNEL: Self = Self(91);

    /// Whether a host launches such a function on a GPU.
    pub const fn is_kernel(self) -> bool {
        matches!(self, Self::PTX_KERNEL | Self::SPIR_KERNEL | Self::AMDGPU_KERNEL)
    }
}

#[derive(Clone, Debug)]
pub struct Comdat {
    pub name: Box<[u8]>,
    pub kind: ComdatKind,
}

#[derive(Clone, Debug)]
pub struct BlockAddress {
    pub function: GlobalId,
    pub label: Box<[u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// `None` in a declaration.
    pub initializer: Option<Constant>,
    pub constant: bool,
    pub externally_initialized: bool,
    pub attributes: AttributeSetId,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Whether the module has a [`Body`] for it.
    pub defined: bool,
    /// What it is, if its name starts with `llvm.`. The module sets it.
    pub intrinsic: Option<Intrinsic>,
    pub convention: CallingConvention,
    pub attributes: AttributeList,
    pub personality: Option<Constant>,
    pub prefix: Option<Constant>,
    pub prologue: Option<Constant>,
    pub gc: Option<Box<str>>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Box<Function>),
    Alias(Constant),
    IFunc(Constant),
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Without the `@` and unescaped; the digits of an unnamed global.
    pub name: Box<[u8]>,
    /// Whether it is `@7` and not `@"7"`.
    pub unnamed: bool,
    pub kind: GlobalKind,
    /// The type of what lies at the address; a function's is its function type.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub thread_local: Option<ThreadLocalModel>,
    pub align: Option<u64>,
    pub section: Option<Box<[u8]>>,
    pub comdat: Option<ComdatId>,
    pub attachments: Vec<Attachment>,
    /// `partition`, `code_model` and `sanitize_memtag`, with their values.
    pub properties: Vec<(&'static str, Box<str>)>,
    /// Where the source declares it.
    pub offset: u32,
}

impl Global {
    pub fn new(name: &[u8], value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            unnamed: false,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::None,
            thread_local: None,
            align: None,
            section: None,
            comdat: None,
            attachments: Vec::new(),
            properties: Vec::new(),
            offset: Origin::NOWHERE,
        }
    }

    /// The name for a message or a comment, which a control character in it must not end.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        let name = String::from_utf8_lossy(&self.name);
        if name.contains(char::is_control) { name.replace(char::is_control, "?").into() } else { name }
    }

    /// An error at its declaration, which names it.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        let (name, message) = (self.display_name(), message.into());
        if self.as_function().is_none() {
            return Diagnostic::at(self.offset, format!("in `@{name}`: {message}"));
        }
        let mut error = Diagnostic::at(self.offset, message);
        error.function = Some(name.into_owned());
        error
    }

    pub fn attachment<'m>(&self, module: &'m Module, kind: &str) -> Option<&'m Node> {
        let metadata = &module.metadata;
        self.attachments
            .iter()
            .find(|each| metadata.kind_name(each.0) == kind)
            .map(|each| metadata.node(each.1))
    }

    /// What to say of a call, if the function is marked `"dontcall-error"`.
    pub fn forbidding_note<'m>(&self, module: &'m Module) -> Option<&'m str> {
        module.attributes(self.as_function()?.attributes.function).string("dontcall-error")
    }

    pub fn pointer_type(&self) -> Type {
        Type::ptr(self.address_space)
    }

    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.as_function()?.intrinsic
    }

    /// An intrinsic's name after `llvm.`, for a table to look up.
    pub fn intrinsic_stem(&self) -> Option<&str> {
        self.intrinsic().and_then(|_| std::str::from_utf8(self.name.strip_prefix(b"llvm.")?).ok())
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether this module's output defines it.
    pub fn is_defined(&self) -> bool {
        self.linkage != Linkage::AvailableExternally
            && match &self.kind {
                GlobalKind::Variable(variable) => variable.initializer.is_some(),
                GlobalKind::Function(function) => function.defined,
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => true,
            }
    }

    /// Whether its name starts with `llvm.`: an intrinsic, or a list such as `llvm.used`.
    pub fn is_reserved(&self) -> bool {
        self.name.starts_with(b"llvm.")
    }
}

#[derive(Debug)]
pub struct Module {
    pub source_filename: Option<Box<[u8]>>,
    pub triple: String,
    /// Compound types cache their layout, so this is set before any size is asked for.
    pub layout: DataLayout,
    pub assembly: Vec<u8>,
    pub types: Types,
    /// The named structs, in source order.
    pub named_types: Vec<Type>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub comdats: PrimaryMap<ComdatId, Comdat>,
    pub block_addresses: PrimaryMap<BlockAddressId, BlockAddress>,
    pub metadata: Metadata,
    by_name: FxHashMap<Box<[u8]>, GlobalId>,
    /// Each once, however many declarations it has.
    pub(crate) declared_intrinsics: Vec<Intrinsic>,
    attribute_sets: Interner<std::sync::Arc<[Attribute]>, AttributeSet>,
}

/// A module with the bodies of its functions, in source order.
#[derive(Debug, Default)]
pub struct Unit {
    pub module: Module,
    pub bodies: Vec<Body>,
}

impl Default for Module {
    fn default() -> Self {
        let module = Self {
            source_filename: None,
            triple: String::new(),
            layout: DataLayout::default(),
            assembly: Vec::new(),
            types: Types::default(),
            named_types: Vec::new(),
            globals: PrimaryMap::new(),
            comdats: PrimaryMap::new(),
            block_addresses: PrimaryMap::new(),
            metadata: Metadata::default(),
            by_name: FxHashMap::default(),
            declared_intrinsics: Vec::new(),
            attribute_sets: Interner::default(),
        };
        // The default id is the empty set's.
        module.intern_attributes(&[]);
        module
    }
}

impl Module {
    /// `None` if a named global has that name already.
    pub fn add_global(&mut self, mut global: Global) -> Option<GlobalId> {
        if let GlobalKind::Function(function) = &mut global.kind {
            function.intrinsic = crate::intrinsic::identify(&global.name, &mut self.declared_intrinsics);
        }
        if !global.unnamed {
            if self.by_name.contains_key(&global.name) {
                return None;
            }
            self.by_name.insert(global.name.clone(), self.globals.next_key());
        }
        Some(self.globals.push(global))
    }

    pub fn global_named(&self, name: &[u8]) -> Option<GlobalId> {
        self.by_name.get(name).copied()
    }

    pub fn function(&self, id: GlobalId) -> &Function {
        self.globals[id].as_function().expect("a function")
    }

    pub fn signature(&self, id: GlobalId) -> &FunctionType {
        self.types.as_function(self.globals[id].value_type).expect("a function")
    }

    pub fn intern_attributes(&self, list: &[Attribute]) -> AttributeSetId {
        AttributeSetId(self.attribute_sets.intern_borrowed(list, |list| AttributeSet::new(list.clone())))
    }

    #[inline]
    pub fn attributes(&self, id: AttributeSetId) -> &AttributeSet {
        self.attribute_sets.get(id.0)
    }

    pub fn function_attributes(&self, id: GlobalId) -> &AttributeSet {
        self.attributes(self.function(id).attributes.function)
    }

    /// The alignment that a variable's address is known to have, and that its definition gets.
    pub fn global_align(&self, id: GlobalId) -> u64 {
        let global = &self.globals[id];
        global.align.unwrap_or_else(|| match global.kind {
            GlobalKind::Variable(_) if global.is_defined() && !global.linkage.is_weak() => {
                self.preferred_align_of(global.value_type).into()
            }
            GlobalKind::Variable(_) => self.align_of(global.value_type).into(),
            _ => 1,
        })
    }
}
