//! The form of every target's table of intrinsics, and what a module's declarations are by it.
//!
//! A row has all that is known of an intrinsic. Each declaration is looked up once, when the module is planned. It then
//! has the row's effects as its attributes, whatever the file says, and its uniformity, so that shared passes need no
//! table. A call finds its row by the number of its callee.

use cranelift_entity::SecondaryMap;
pub use xllc_ir::intrinsic::Spread;
use xllc_ir::intrinsic::{pattern, signature};
use xllc_ir::{Attribute, Body, FunctionType, GlobalId, GlobalKind, Intrinsic, Module, Op, Result, Value};

use crate::pipeline::FunctionContext;
use crate::subtarget::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// Pure, but it may set a status flag, so it does not run where the program would not have run it.
    SetsFlags,
    /// Its result depends on which threads run it together.
    AcrossLanes,
    Reads,
    Ordered,
    /// Ordered, and depends on which threads run it together.
    Convergent,
}

impl Effect {
    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Pure => &["nounwind", "willreturn", "speculatable", "readnone"],
            Self::SetsFlags => &["nounwind", "willreturn", "readnone"],
            Self::AcrossLanes => &["nounwind", "willreturn", "convergent", "readnone"],
            Self::Reads => &["nounwind", "willreturn", "readonly"],
            Self::Ordered => &["nounwind"],
            Self::Convergent => &["nounwind", "convergent"],
        }
    }
}

/// `A` is what the target does with a call. `S` is a `String` in a row that was made for one declaration.
#[derive(Clone, Copy, Debug)]
pub struct Row<A, S = &'static str> {
    /// A [pattern], from after the table's prefix.
    pub name: &'static str,
    /// A [signature]. Of several rows with one name, a declaration gets the first that it fits.
    pub signature: S,
    pub effect: Effect,
    pub spread: Spread,
    pub needs: Features,
    pub action: A,
}

pub const fn row<A, S>(name: &'static str, signature: S, effect: Effect, action: A) -> Row<A, S> {
    Row { name, signature, effect, spread: Spread::AsOperands, needs: Features::NONE, action }
}

impl<A, S> Row<A, S> {
    pub const fn needing(mut self, features: Features) -> Self {
        self.needs = features;
        self
    }

    pub const fn spreading(mut self, spread: Spread) -> Self {
        self.spread = spread;
        self
    }
}

/// A declaration's row.
#[derive(Clone, Debug)]
pub struct Resolved<A> {
    pub action: A,
    pub effect: Effect,
    needs: Features,
    /// Bit `n` says that argument `n` must be a constant.
    constants: u64,
    /// The signature that it should have had.
    mismatch: Option<Box<str>>,
}

/// What the declarations of one module are to a target.
#[derive(Debug)]
pub struct Intrinsics<A: Clone>(SecondaryMap<GlobalId, Option<Box<Resolved<A>>>>);

impl<A: Clone> Intrinsics<A> {
    /// Each table comes with what its names start with after `llvm.`. One may have rows for generic intrinsics.
    pub fn from_tables(module: &mut Module, tables: &[(&str, &[Row<A>])]) -> Self {
        Self::new(module, |name, _| {
            let candidates =
                tables.iter().filter_map(|(prefix, rows)| Some((name.strip_prefix(prefix)?, rows)));
            let named = candidates
                .flat_map(|(name, rows)| rows.iter().filter(|row| pattern::is_match(row.name, name)));
            named.cloned().collect()
        })
    }

    /// For a target that makes its rows as they are needed. `rows_named` gets a name after `llvm.`.
    pub fn new<S: AsRef<str>>(
        module: &mut Module,
        rows_named: impl Fn(&str, &FunctionType) -> Vec<Row<A, S>>,
    ) -> Self {
        let mut all = SecondaryMap::new();
        for id in module.globals.keys() {
            let Some(name) = module.globals[id].intrinsic_stem() else { continue };
            let mut rows = rows_named(name, module.signature(id));
            if rows.is_empty() {
                continue;
            }
            let fitting = rows
                .iter()
                .position(|row| signature::fits(module, row.signature.as_ref(), module.signature(id)));
            let Row { signature, effect, spread, needs, action, .. } = rows.swap_remove(fitting.unwrap_or(0));
            if fitting.is_some() {
                describe(module, id, effect, spread);
            }
            let (constants, mismatch) = (
                signature::constant_arguments(signature.as_ref()),
                fitting.is_none().then(|| signature.as_ref().into()),
            );
            all[id] = Some(Box::new(Resolved { action, effect, needs, constants, mismatch }));
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The row of a declaration, even if a call would be refused.
    #[inline]
    pub fn declared(&self, id: GlobalId) -> Option<&Resolved<A>> {
        self.0[id].as_deref()
    }

    /// The row of what an instruction calls, even if the call would be refused.
    #[inline]
    pub fn called(&self, body: &Body, value: Value) -> Option<&Resolved<A>> {
        self.declared(body.op(value).is_call().then(|| body.callee(value))??)
    }

    /// The same, or an error if the types, the constants or the function's features are not the row's.
    pub fn checked(&self, context: &FunctionContext, call: Value) -> Result<Option<&Resolved<A>>> {
        let Some(row) = self.called(&context.body, call) else { return Ok(None) };
        match row.fault(context, call) {
            None => Ok(Some(row)),
            Some(fault) => Err(context.body.error(call, fault)),
        }
    }
}

fn describe(module: &mut Module, id: GlobalId, effect: Effect, spread: Spread) {
    let words: Vec<Attribute> = effect.attributes().iter().map(|&word| Attribute::Word(word)).collect();
    let set = module.intern_attributes(&words);
    if let GlobalKind::Function(function) = &mut module.globals[id].kind {
        function.attributes.function = set;
        if function.intrinsic == Some(Intrinsic::Unknown) {
            function.intrinsic = Some(Intrinsic::Target(spread));
        }
    }
}

impl<A> Resolved<A> {
    fn fault(&self, context: &FunctionContext, call: Value) -> Option<String> {
        let body = &context.body;
        let name = || body.intrinsic_name(context.module, call).unwrap_or_default();
        if let Some((results, arguments)) = self.mismatch.as_ref().and_then(|wanted| wanted.split_once(':')) {
            return Some(format!(
                "`{}` is not supported with these types: it takes ({arguments}) and gives ({results})",
                name()
            ));
        }
        if !context.features().has(self.needs) {
            return Some(format!("the intrinsic `{}` is not supported {}", name(), self.lack(context)));
        }
        // One of a narrow type comes as its legal part.
        let is_constant =
            |value: Value| body.op(body.matches(value, Op::Pack).map_or(value, |[part]| part)) == Op::Const;
        let is_variable =
            |&(argument, index): &(Value, u32)| self.constants >> index & 1 != 0 && !is_constant(argument);
        let (_, index) = body.arguments(call).zip(0..u64::BITS).find(is_variable)?;
        Some(format!("argument {} of `{}` must be a constant", index + 1, name()))
    }

    /// Which feature is missing, or else which processor would do.
    #[cold]
    fn lack(&self, context: &FunctionContext) -> String {
        let table = context.shared.target.spec().table;
        let able = table.processors.iter().find(|each| table.with_implied(each.features).has(self.needs));
        let remedy = able.map_or(String::new(), |processor| format!(": -mcpu={} has it", processor.names[0]));
        match table.names(self.needs.without(context.features())).next() {
            Some(feature) => format!("without `+{feature}`{remedy}"),
            None => format!("by this processor{remedy}"),
        }
    }
}
