use xllc_ir::metadata::{MetadataId, MetadataKind};

use crate::{SAMPLES, unit};

#[test]
fn specialised_nodes_have_fields() {
    let unit = unit(SAMPLES[3]);
    let (metadata, body) = (&unit.module.metadata, &unit.bodies[0]);
    let location =
        metadata.node(body.attachment(body.first(body.entry()).unwrap(), MetadataKind::DBG).unwrap());
    assert_eq!(
        (location.specialised(), location.field("column").unwrap().as_int()),
        (Some("DILocation"), Some(12))
    );
    let scope = metadata.node(location.field("scope").unwrap().as_node().unwrap());
    assert_eq!((scope.distinct, scope.field("name").unwrap().as_str()), (true, Some("twice")));
    assert_eq!(metadata.module_flag("Debug Info Version").unwrap().as_int(), Some(3));
}

#[test]
fn tuples_give_globals_weights_and_ranges() {
    let module = unit(
        r#"declare void @k() !nvvm.annotations = !{!0} !0 = !{ptr @k, !"kernel", i32 1}
        !1 = !{!"branch_weights", !"expected", i32 2000, i32 1}
        !2 = !{i8 1, i8 3, i8 7, i8 0} !3 = !{i8 -1, i8 2}"#,
    )
    .module;
    let metadata = &module.metadata;
    assert_eq!(
        metadata.node(metadata.named("nvvm.annotations")[0]).operand(0).as_global(),
        module.global_named(b"k")
    );
    assert_eq!(metadata.branch_weights(MetadataId(1)).unwrap()[..], [2000, 1]);
    assert_eq!([2, 3].map(|id| metadata.unsigned_range(MetadataId(id))), [Some((1, 255)), None]);
}

#[test]
fn tbaa_follows_struct_paths() {
    let module = unit(
        r#"!0 = !{!"root"} !1 = !{!"char", !0, i64 0} !2 = !{!"int", !1, i64 0} !3 = !{!"float", !1, i64 0}
        !4 = !{!"inner", !2, i64 0, !2, i64 4} !5 = !{!"outer", !3, i64 0, !4, i64 4}
        !6 = !{!"other root"} !7 = !{!"foreign", !6, i64 0} !8 = !{!"cycle", !8, i64 0}
        !9 = !{!"twin", !1, i64 0} !10 = !{!"twin", !1, i64 0}
        !11 = !{!1, !1, i64 0} !12 = !{!2, !2, i64 0} !13 = !{!3, !3, i64 0}
        !14 = !{!4, !2, i64 0} !15 = !{!4, !2, i64 4} !16 = !{!5, !2, i64 8}
        !17 = !{!7, !7, i64 0} !18 = !{!8, !8, i64 0} !19 = !{!9, !9, i64 0} !20 = !{!10, !10, i64 0}"#,
    )
    .module;
    let may_alias = |a, b| module.metadata.tbaa_may_alias(MetadataId(a), MetadataId(b));
    for (a, b) in [(11, 12), (11, 16), (12, 15), (15, 16), (12, 17), (12, 18), (19, 20), (0, 12)] {
        assert!(may_alias(a, b) && may_alias(b, a), "{a} {b}");
    }
    for (a, b) in [(12, 13), (14, 15), (14, 16), (13, 16)] {
        assert!(!may_alias(a, b) && !may_alias(b, a), "{a} {b}");
    }
}

#[test]
fn an_untidy_field_prints_as_text_that_reads_back() {
    for (node, printed) in
        [("!D(a: 1 ; (why\n)", "!D(a: 1)"), ("!D(a: f(x], y))", "!D()"), ("!D(a: <x)", "!D()")]
    {
        let text = crate::printed(&unit(&format!("!0 = {node}")));
        assert_eq!(text.trim(), format!("!0 = {printed}"));
    }
}
