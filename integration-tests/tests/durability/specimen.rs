//! Two sessions that between them hold every kind of thing that is stored.

use stillframe_client::{
    Client, Destination, Session,
    proto::{Definition as Def, value::Kind, *},
};

use crate::Test;

pub const NAMES: [&str; 2] = ["typed", "dynamic"];

pub async fn build(client: &Client) -> Test {
    typed(&client.create_session(NAMES[0], Preset::Vba).await?).await?;
    let session = client.create_session(NAMES[1], Preset::Dynamic).await?;
    dynamic(&session).await?;
    linked(&session).await?;
    run_and_exit(client, NAMES[1]).await
}

fn shop(text: &str, locals: &[&str]) -> Def {
    let variable = |name: &str, of: DeclaredType| Def::variable(name).of(of).public();
    let line = Def::record("Line").with([Def::field("code").of(DeclaredType::fixed_string("SIZE")), Def::field("any")]);
    let parameters =
        [Def::parameter("line").of("Line"), Def::parameter("extra").marked(Modifier::Optional).equal_to("SIZE * 2")];
    let locals = locals.iter().map(|name| Def::local(*name).of("Long"));
    let sell = Def::function("Sell")
        .of("Long")
        .with(parameters)
        .with(locals)
        .with([Def::local("calls").marked(Modifier::Static)]);
    let source = Source {
        path: "Shop.bas".into(),
        text: text.into(),
        statements: vec![Range { line: 2, ..Default::default() }],
    };
    let directives = Directives { explicit: true, compare: Compare::Text.into(), base: 1 };
    let module = Some(Box::new(ModuleHeader {
        bases: Vec::new(),
        source: Some(source),
        directives: Some(directives),
        interfaces: Vec::new(),
    }));
    Def { module, ..Def::module("Shop") }.with([
        Def::constant("SIZE").equal_to("1 + 2"),
        Def::constant("BROKEN").equal_to("1 / 0"),
        Def::enumeration("Hue").with([Def::enum_member("Red").equal_to("4"), Def::enum_member("Blue")]),
        line,
        variable("lines", DeclaredType::fixed_array("Line", [("-1", "1")])),
        variable("bag", DeclaredType::dynamic_array("Variant")),
        variable("shade", "Hue".into()),
        variable("sheet", "Excel.Range".into()),
        variable("ear", "Watcher".into()),
        variable("lazy", "Bell".into()).marked(Modifier::AsNew),
        sell,
    ])
}

async fn typed(session: &Session) -> Test {
    let settings = Some(Settings { lifecycle: Some(true), defaults: None });
    session.call(ConfigureSessionRequest { settings, ..Default::default() }).await?;
    session.define(Def { references: vec!["Excel".into()], ..Def::project("Town") }).await?;
    session
        .define(Def::class("Bell").with([
            Def::event("Rang"),
            Def::sub("Class_Initialize"),
            Def::sub("Class_Terminate"),
        ]))
        .await?;
    let heard = Def::variable("heard").of("Bell").public().marked(Modifier::WithEvents);
    session.define(Def::class("Watcher").marked(Modifier::Predeclared).with([heard, Def::sub("heard_Rang")])).await?;
    session.define(shop("first text", &["old"])).await?;

    let bag = [
        Marker::Null.into(),
        Marker::Missing.into(),
        Marker::NotCaptured.into(),
        Kind::Boolean(true).into(),
        Kind::Uint8(255).into(),
        Kind::Int16(-32768).into(),
        Kind::Int32(i32::MIN).into(),
        Kind::Int64(i64::MAX).into(),
        Kind::Float32(-0.5).into(),
        Kind::Float64(f64::NAN).into(),
        Kind::Currency(-125_000).into(),
        Kind::Date(43_832.5).into(),
        Kind::Text("größe 世界\n".into()).into(),
        Kind::Decimal("-12.50".into()).into(),
        Kind::BigInteger("123456789012345678901234567890".into()).into(),
        Kind::Binary(vec![0, 255]).into(),
        Kind::ErrorCode(2042).into(),
        Kind::Symbol("Shop".into()).into(),
        Kind::Opaque(Opaque { type_name: "Socket".into(), text: "<socket>".into() }).into(),
    ];
    session.set("bag", Array { elements: bag.into(), ..Default::default() }).await?;
    session.set("lines(0).code", "abcdef").await?;
    session.set("shade", Place::from("Blue")).await?;

    let bell = session.call(InstantiateRequest { place: Some("lazy".into()), ..Default::default() }).await?.object;
    session.set("ear", Value::object(session.create("Watcher").await?.object)).await?;
    session.set("ear.heard", Value::object(bell)).await?;
    let dying = session.create("Bell").await?.object;
    session.call(ConfirmRequest { object: dying, ..Default::default() }).await?;
    session.set("lines(1).any", Value::object(dying)).await?;
    session.set("lines(1).any", Marker::Nothing).await?;

    let stale = session.push(Call::to("Shop.Sell").pass(Place::from("lines(0)"))).await?;
    session.set(Place::frame(stale).expression("old"), 7).await?;
    session.set(Place::frame(stale).expression("calls"), 1).await?;
    let location = Some(Range { line: 2, column: 5, ..Default::default() });
    session.call(AdvanceFrameRequest { location, ..Default::default() }).await?;
    let replace = ReplaceModuleRequest { definition: Some(shop("second text", &["new"])), ..Default::default() };
    let call = Some(push_frame_request::Frame::Call(Call::to("Shop.Sell").pass(Place::from("lines(1)"))));
    session.apply([replace.into(), PushFrameRequest { frame: call, ..Default::default() }.into()]).await?;
    Ok(())
}

async fn dynamic(session: &Session) -> Test {
    session
        .define(Def::module("main").with([Def::function("outer").with([Def::function("inner")]), Def::class("Node")]))
        .await?;
    let create = async |kind: ObjectKind, symbol: Option<&str>| {
        let request = CreateObjectRequest {
            kind: kind.into(),
            symbol: symbol.map(Into::into),
            hold: true,
            length: Some(3),
            ..Default::default()
        };
        session.call(request).await.map(|created| created.object)
    };
    let (list, map) = (create(ObjectKind::List, None).await?, create(ObjectKind::Map, None).await?);
    let (node, sketch) =
        (create(ObjectKind::Instance, Some("main.Node")).await?, create(ObjectKind::Sketch, None).await?);
    let environment = create(ObjectKind::Environment, Some("main.outer")).await?;

    session
        .call(SpliceListRequest {
            object: list,
            items: vec![1.into(), Value::object(list), 3.into()],
            ..Default::default()
        })
        .await?;
    session.call(DeleteValueRequest { place: Some(Place::object(list).index([0])), ..Default::default() }).await?;
    for key in [Value::from("b"), 1.into(), Value::object(node)] {
        session.set(Place::object(map).key(key), Value::object(list)).await?;
    }
    session.call(DeleteValueRequest { place: Some(Place::object(map).key(1)), ..Default::default() }).await?;
    session.set(Place::object(environment).member("count"), 2).await?;
    let context = Some(callable::Context::Receiver(ObjectRef { id: node, ..Default::default() }));
    session
        .set(
            Place::object(node).member("step"),
            Callable {
                shown: Some(Opaque { type_name: "method".into(), text: "<step>".into() }),
                procedure: Some("main.outer.inner".into()),
                environment,
                context,
            },
        )
        .await?;
    let items = Some(Glimpses { texts: vec!["'x'".into()], type_names: vec!["str".into()], ..Default::default() });
    session.call(CaptureRequest { place: Some(Place::object(sketch)), items, start: 1, ..Default::default() }).await?;

    let stack = session.call(CreateStackRequest { name: "worker".into(), ..Default::default() }).await?.stack;
    let frame = session.push(Call { stack, environment, ..Call::to("main.outer.inner") }).await?;
    session.set(Place::frame(frame).member("table"), Value::object(map)).await?;
    session.set(Place::scope("main").member("gone"), Value::object(node)).await?;
    session.call(DestroyObjectRequest { object: create(ObjectKind::List, None).await?, ..Default::default() }).await?;
    Ok(())
}

async fn linked(session: &Session) -> Test {
    let content = |kind: ContentKind, data: &str| {
        let (uses, type_uses) = (vec!["outer".into()], vec!["Node".into()]);
        Content { kind: kind.into(), data: data.into(), uses, type_uses }
    };
    let method = |name, kind| Def { content: Some(content(kind, "as written")), ..Def::function(name) };
    let module = Some(ModuleHeader { bases: vec!["main.Node".into()], ..Default::default() }.into());
    let methods = [method("lazy", ContentKind::Stub), method("done", ContentKind::Source)];
    session.define_in("main", Def { module, ..Def::class("Leaf").with(methods) }).await?;
    session.set_content("main.Leaf.done", content(ContentKind::Code, "compiled")).await?;
    for value in ["1", "outer"] {
        session.set(Place::scope("main").expression("Leaf.hook"), Place::scope("main").expression(value)).await?;
    }
    session.call(ComposeClassRequest { symbol: Some("main.Leaf".into()), ..Default::default() }).await?;
    session.rescope([("main.outer", Destination::Global)], false).await?;
    let annotation = Some(Annotation { kind: AnnotationKind::Filize.into(), data: vec![7.into()] });
    session.call(AnnotateRequest { symbol: Some("outer".into()), annotation, ..Default::default() }).await?;
    Ok(())
}

async fn run_and_exit(client: &Client, session: &str) -> Test {
    let runtime =
        Some(Runtime { language: "toy".into(), receiver_name: "this".into(), records: true, ..Default::default() });
    let hello = Hello { target: Some(hello::Target::Session(session.into())), runtime, ..Default::default() };
    let says = [run_request::Kind::Hello(hello), run_request::Kind::Exited(Exited { code: 3, cause: "a slip".into() })];
    let requests = tokio_stream::iter(says.map(|kind| RunRequest { batch: None, kind: Some(kind) }));
    let mut responses =
        debug_service_client::DebugServiceClient::new(client.transport()).run(requests).await?.into_inner();
    while responses.message().await?.is_some() {}
    Ok(())
}
