//! Input that would overflow the stack or the memory of a careless daemon.

use crate::support::*;

#[tokio::test]
async fn a_long_chain_of_objects_is_built_explained_and_released() -> Test {
    // Far deeper than any recursion could go, and still quick in a debug build.
    const LENGTH: u64 = 100_000;
    const BATCH: u64 = 10_000;

    let link = Def::class("Link").with([public("next", "Link")]);
    let program = Program::vba([link, Def::module("Chain").with([public("head", "Link")])]).await?;
    let class = program.symbol("Link").await?.id;
    let GrantWriterResponse { writer, first_id, .. } = program.call(GrantWriterRequest::default()).await?;
    let append = |id: u64| {
        let holder = if id == first_id { "head".into() } else { Place::object(id - 1).member("next") };
        let create = CreateObjectRequest { symbol: Some(class.into()), id, ..Default::default() };
        [create.into(), store(holder, Value::object(id))]
    };
    for sequence in 1..=LENGTH / BATCH {
        let start = first_id + (sequence - 1) * BATCH;
        let operations = (start..start + BATCH).flat_map(append).collect();
        program.call(ApplyRequest { operations, writer, sequence, ..Default::default() }).await?;
    }
    assert_eq!(program.object_count().await?, LENGTH);

    let why = program.call(ExplainObjectRequest { object: first_id + LENGTH - 1, ..Default::default() }).await?;
    assert_eq!((why.reachable, why.links), (true, LENGTH));
    assert!(why.path.starts_with("Chain.head.next") && why.path.len() < 1_000, "{}", why.path);

    program.set("head", Marker::Nothing).await?;
    assert_eq!(program.object_count().await?, 0);
    Ok(())
}

#[tokio::test]
async fn a_constant_that_refers_to_itself_is_a_diagnostic_until_it_is_mended() -> Test {
    let constants = [constant("ME_AGAIN", "ME_AGAIN + 1"), constant("PING", "PONG"), constant("PONG", "PING")];
    let program = Program::vba([Def::module("M").with(constants)]).await?;
    let circular = ["M.ME_AGAIN", "M.PING", "M.PONG"].map(|symbol| (symbol, Reason::Circular));
    assert_eq!(faults(&program.diagnostics().await?), circular);

    program.redefine("M", constant("PONG", "4")).await?;
    assert_eq!(program.show("PING").await?, "4");
    assert_eq!(faults(&program.diagnostics().await?), circular[..1]);
    Ok(())
}

#[tokio::test]
async fn a_record_that_contains_itself_is_a_diagnostic() -> Test {
    let knot = Def::record("Knot").with([Def::field("inner").of("Knot")]);
    let program = Program::vba([Def::module("M").with([knot, public("tangle", "Knot"), long("n")])]).await?;
    let diagnostics = program.diagnostics().await?;
    assert!(diagnostics.iter().any(|it| it.reason() == Reason::Circular && it.path.starts_with("M.Knot")));
    assert_eq!(program.parts(Place::scope("M")).await?[1], "n = 0");
    Ok(())
}

#[tokio::test]
async fn a_long_chain_of_constants_is_worked_out() -> Test {
    let constants = (0..20_000).map(|index| constant(&format!("C{index}"), &format!("C{} + 1", index + 1)));
    let program = Program::vba([Def::module("M").with(constants).with([constant("C20000", "0")])]).await?;
    assert_eq!(program.show("C0").await?, "20000");
    Ok(())
}

#[tokio::test]
async fn an_array_of_two_billion_elements_takes_only_what_is_stored_in_it() -> Test {
    let program = Program::vba([Def::module("M").with([Def::variable("a").of(longs("", "2000000000"))])]).await?;
    program.set("M.a(2000000000)", 7).await?;
    assert_eq!([program.get("M.a(2000000000)").await?, program.get("M.a(1999999999)").await?], [7.into(), 0.into()]);
    assert!(program.get("M.a").await?.partial);
    let page = program.call(ListVariablesRequest { place: Some("M.a".into()), ..Default::default() }).await?;
    assert_eq!(page.indexed, 2_000_000_001);
    assert!(program.describe().await?.bytes < 1 << 20);
    Ok(())
}

#[tokio::test]
async fn a_very_deep_expression_is_refused() -> Test {
    let program = Program::vba([]).await?;
    let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let error = program.get(deep.as_str()).await.expect_err("no evaluator goes that deep");
    assert!(matches!(error.reason(), Some(Reason::Syntax | Reason::LimitExceeded)), "{error}");
    assert_eq!(program.show("(1)").await?, "1");
    Ok(())
}

#[tokio::test]
async fn a_session_past_its_limits_is_refused_and_stays_whole() -> Test {
    let daemon = Daemon::start_with(&["--max-session-bytes", "1000000", "--max-stack-depth", "3"]);
    let program = Program::on(daemon, Preset::Vba).await?;
    program.define(Def::module("M").with([public("text", "String"), Def::sub("Dive")])).await?;
    program.set("M.text", "small").await?;

    program.set("M.text", "x".repeat(2_000_000)).await.refused(Reason::LimitExceeded);
    assert_eq!(program.get("M.text").await?, "small".into());
    let overflow = program.apply(vec![push(Call::to("M.Dive")); 4]).await.refused(Reason::StackOverflow);
    assert_eq!(overflow.operation(), Some(3));
    Ok(())
}

#[tokio::test]
async fn an_expression_at_any_depth_is_answered_or_refused() -> Test {
    let program = Program::vba([Def::module("M").with([Def::variable("a").of(longs("", "3")).public()])]).await?;
    for (open, close) in [("a(", ")"), ("a(0 + ", ")"), ("Abs(a(", "))"), ("-(", ")")] {
        let mut deepest = 0;
        for depth in (1..).map(|step| step * 4) {
            match program.get(format!("{}0{}", open.repeat(depth), close.repeat(depth)).as_str()).await {
                Ok(value) => assert_eq!(Literal(&value).to_string(), "0"),
                Err(error) => {
                    assert!(matches!(error.reason(), Some(Reason::Syntax | Reason::LimitExceeded)), "{error}");
                    break;
                }
            }
            deepest = depth;
        }
        assert!(deepest >= 8, "{open} nests only {deepest} deep");
    }
    Ok(())
}

#[tokio::test]
async fn a_value_cannot_be_nested_without_end() -> Test {
    let program = Program::vba([Def::module("M").with([public("v", "Variant")])]).await?;
    program.set("v", Array { elements: vec![Value::default()], ..Default::default() }).await?;
    for _ in 1..24 {
        program.set("v(0)", Place::from("v")).await?;
    }
    program.set("v(0)", Place::from("v")).await.refused(Reason::LimitExceeded);
    assert!(!program.get("v").await?.partial);
    Ok(())
}

#[tokio::test]
async fn a_small_request_cannot_ask_for_endless_memory() -> Test {
    let daemon = Daemon::start_with(&["--max-session-bytes", "10000000"]);
    let program = Program::on(daemon, Preset::Vba).await?;
    let wide = DeclaredType { array: true, ..DeclaredType::fixed_string("65526") };
    program.define(Def::module("M").with([public("text", "String"), Def::variable("wide").of(wide).public()])).await?;
    program.set("text", "x".repeat(1_000_000)).await?;
    let revision = program.describe().await?.revision;

    let read = GetValueRequest { place: Some("text".into()), ..Default::default() };
    program.apply(vec![read.into(); 100_000]).await.refused(Reason::LimitExceeded);
    program.apply(vec![store("text", Place::from("text & \"\"")); 100_000]).await.refused(Reason::LimitExceeded);
    let padded = Array { elements: vec!["x".into(); 100_000], ..Default::default() };
    program.set("wide", padded).await.refused(Reason::LimitExceeded);

    let seed = constant("SEED", &format!("\"{}\"", "x".repeat(60_000)));
    let copies = (0..10_000).map(|index| constant(&format!("C{index}"), "SEED & SEED"));
    program.define(Def::module("Copies").with([seed]).with(copies)).await.refused(Reason::LimitExceeded);
    assert_eq!(program.describe().await?.revision, revision);
    Ok(())
}

#[tokio::test]
async fn a_receipt_says_which_of_its_lists_was_cut_short() -> Test {
    let program = Program::vba([Def::module("M")]).await?;
    let replace = async |count, type_name| {
        let module = Def::module("M").with((0..count).map(|number| public(&format!("v{number}"), type_name)));
        let receipt = program.replace_module(module).await?.receipt.unwrap_or_default();
        let Receipt { changes, changes_truncated, diagnostics, diagnostics_truncated, .. } = receipt;
        Ok::<_, stillframe_client::Error>([
            (changes.len(), changes_truncated),
            (diagnostics.len(), diagnostics_truncated),
        ])
    };
    assert_eq!(replace(1_001, "Unknown").await?, [(1_001, false), (1_000, true)]);
    assert_eq!(replace(10_001, "Long").await?, [(10_000, true), (0, false)]);
    Ok(())
}
