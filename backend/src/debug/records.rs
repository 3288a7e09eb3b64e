//! Debug nodes as typed records. A field that is missing or malformed is zero, empty or `None`.

use gimli::DwTag;
use xllc_ir::metadata::{Metadata, MetadataId, MetadataKind, Operand};
use xllc_ir::{Global, GlobalId, Module};

use super::lines::DebugLevel;
use super::spelling::{Flags, Traits, flags, number};

/// No chain of scopes or of types is followed further, since a file can make one endless.
pub const LONGEST_CHAIN: usize = 1000;

type Link = Option<MetadataId>;

/// The kinds of node share most fields, so one record serves them all, and its tag tells them apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record<'m> {
    /// 0 for a node that makes no entry, such as a change of file within a scope.
    pub(super) tag: u16,
    pub name: &'m [u8],
    pub linkage_name: &'m [u8],
    pub scope: Link,
    pub file: Link,
    pub line: u32,
    /// The type of a variable or a function, or the one that a type is made from.
    pub ty: Link,
    /// In bits, like the next two.
    pub size: u64,
    pub align: u64,
    pub offset: u64,
    pub(super) flags: Flags,
    pub(super) traits: Traits,
    /// Members, enumerators, dimensions, the types of a signature, or a subprogram's variables.
    pub elements: Link,
    pub template_parameters: Link,
    /// What a definition declares, what an import names, or the member that picks a variant.
    pub declaration: Link,
    /// The class that holds the virtual table.
    pub containing_type: Link,
    /// A constant's value, a variant's selector, or the class of a pointer to a member.
    pub value: Option<&'m Operand>,
    pub is_unsigned: bool,
    /// A parameter's position from 1, a virtual function's slot, a basic type's encoding or a calling convention.
    pub number: u32,
    /// A dimension's count, lower and upper bounds, and stride.
    pub bounds: [Option<&'m Operand>; 4],
    pub unit: Link,
    /// Where a function's body opens.
    pub scope_line: u32,
}

/// Up to any zero byte, which DWARF cannot hold.
fn text(operand: &Operand) -> &[u8] {
    operand.as_bytes().unwrap_or_default().split(|&byte| byte == 0).next().unwrap_or_default()
}

fn usual_tag(kind: &str) -> DwTag {
    match kind {
        "DIBasicType" => gimli::DW_TAG_base_type,
        "DIStringType" => gimli::DW_TAG_string_type,
        "DISubroutineType" => gimli::DW_TAG_subroutine_type,
        "DISubrange" | "DISubrangeType" => gimli::DW_TAG_subrange_type,
        "DIEnumerator" => gimli::DW_TAG_enumerator,
        "DISubprogram" => gimli::DW_TAG_subprogram,
        "DILexicalBlock" => gimli::DW_TAG_lexical_block,
        "DINamespace" => gimli::DW_TAG_namespace,
        "DIModule" => gimli::DW_TAG_module,
        "DITemplateTypeParameter" => gimli::DW_TAG_template_type_parameter,
        "DITemplateValueParameter" => gimli::DW_TAG_template_value_parameter,
        "DIGlobalVariable" | "DILocalVariable" => gimli::DW_TAG_variable,
        _ => gimli::DW_TAG_null,
    }
}

impl<'m> Record<'m> {
    pub fn of(metadata: &'m Metadata, id: MetadataId) -> Self {
        let node = metadata.node(id);
        let mut this = Self { tag: usual_tag(node.specialised().unwrap_or_default()).0, ..Self::default() };
        for (name, operand) in node.field_names.iter().zip(&node.operands) {
            let (link, unsigned) = (operand.as_node(), || number(operand).unwrap_or(0) as u64);
            let mut set_trait = |one| this.traits.set(one, unsigned() != 0);
            match &**name {
                "isLocal" => set_trait(Traits::LocalToUnit),
                "isDefinition" => set_trait(Traits::Definition),
                "spFlags" => this.traits = flags(operand, "DISPFlag"),
                "flags" => this.flags = flags(operand, "DIFlag"),
                "exportSymbols" => this.flags.set(Flags::ExportSymbols, unsigned() != 0),
                "tag" if unsigned() != 0 => this.tag = unsigned() as u16,
                "name" => this.name = text(operand),
                "linkageName" => this.linkage_name = text(operand),
                "scope" => this.scope = link,
                "file" => this.file = link,
                "line" => this.line = unsigned() as u32,
                "type" | "baseType" => this.ty = link,
                "size" => this.size = unsigned(),
                "align" => this.align = unsigned(),
                "offset" => this.offset = unsigned(),
                "elements" | "types" | "retainedNodes" => this.elements = link,
                "templateParams" => this.template_parameters = link,
                "declaration" | "entity" | "discriminator" => this.declaration = link,
                "containingType" | "vtableHolder" => this.containing_type = link,
                "value" | "extraData" => this.value = Some(operand),
                "isUnsigned" => this.is_unsigned = unsigned() != 0,
                "arg" | "virtualIndex" | "encoding" | "cc" => this.number = unsigned() as u32,
                "count" => this.bounds[0] = Some(operand),
                "lowerBound" => this.bounds[1] = Some(operand),
                "upperBound" => this.bounds[2] = Some(operand),
                "stride" => this.bounds[3] = Some(operand),
                "unit" => this.unit = link,
                "scopeLine" => this.scope_line = unsigned() as u32,
                _ => {}
            }
        }
        if this.tag() == gimli::DW_TAG_variable && this.number > 0 {
            this.tag = gimli::DW_TAG_formal_parameter.0;
        }
        this
    }

    pub(super) fn tag(&self) -> DwTag {
        DwTag(self.tag)
    }

    pub(super) fn is_variable(&self) -> bool {
        matches!(self.tag(), gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter)
    }

    /// The record of a type and those of the types that it is made from, in turn.
    pub(super) fn chain_of_types(metadata: &'m Metadata, ty: Link) -> impl Iterator<Item = Self> {
        let record = |id| Self::of(metadata, id);
        std::iter::successors(ty.map(record), move |each| each.ty.map(record)).take(LONGEST_CHAIN)
    }
}

/// The nodes of a list, with `None` for each null.
pub fn list(metadata: &Metadata, list: Link) -> impl Iterator<Item = Link> {
    list.into_iter().flat_map(|id| &metadata.node(id).operands).map(Operand::as_node)
}

/// The block or the subprogram that a scope stands for, where it only changes the file.
pub fn proper_scope(metadata: &Metadata, scope: MetadataId) -> MetadataId {
    let outer = |&id: &MetadataId| {
        let node = Some(metadata.node(id)).filter(|node| node.specialised() == Some("DILexicalBlockFile"))?;
        node.field("scope")?.as_node()
    };
    std::iter::successors(Some(scope), outer).take(LONGEST_CHAIN).last().unwrap_or(scope)
}

/// A function's subprogram, or the pairs of a variable and an expression that describe a global.
pub fn attached(global: &Global) -> impl Iterator<Item = MetadataId> {
    global.attachments.iter().filter(|each| each.0 == MetadataKind::DBG).map(|each| each.1)
}

pub fn subprogram(module: &Module, function: GlobalId) -> Link {
    attached(&module.globals[function]).next()
}

/// The variable and the expression of a `DIGlobalVariableExpression`.
pub fn described_global(metadata: &Metadata, pair: MetadataId) -> Option<(MetadataId, MetadataId)> {
    let link = |name| metadata.node(pair).field(name)?.as_node();
    link("var").zip(link("expr"))
}

/// The directory and the name of a `DIFile`.
pub fn file(metadata: &Metadata, id: MetadataId) -> [&[u8]; 2] {
    ["directory", "filename"].map(|name| metadata.node(id).field(name).map_or(&[][..], text))
}

pub struct UnitRecord<'m> {
    pub id: MetadataId,
    pub level: DebugLevel,
    pub language: u16,
    pub producer: &'m [u8],
    pub file: Link,
    pub name: &'m [u8],
    pub directory: &'m [u8],
    pub globals: Link,
    /// Enumerations, types and imports that are described though nothing may use them.
    pub retained: [Link; 3],
}

impl<'m> UnitRecord<'m> {
    pub fn of(metadata: &'m Metadata, id: MetadataId) -> Self {
        let node = metadata.node(id);
        let (link, unsigned) = (|name| node.field(name)?.as_node(), |name| number(node.field(name)?));
        let level = match unsigned("emissionKind") {
            Some(1) => DebugLevel::Full,
            Some(2) => DebugLevel::Lines,
            Some(3) => DebugLevel::Directives,
            _ => DebugLevel::None,
        };
        let [directory, name] = link("file").map(|id| file(metadata, id)).unwrap_or_default();
        Self {
            id,
            level,
            language: unsigned("language").unwrap_or(0) as u16,
            producer: node.field("producer").map_or(&[][..], text),
            file: link("file"),
            name,
            directory,
            globals: link("globals"),
            retained: ["enums", "retainedTypes", "imports"].map(link),
        }
    }
}

pub fn units(metadata: &Metadata) -> impl Iterator<Item = UnitRecord<'_>> {
    metadata.named("llvm.dbg.cu").iter().map(|&id| UnitRecord::of(metadata, id))
}
