//! The runtime's and the debugger's streams, message by message, with no helper between.

use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use crate::support::{
    attach_response::Event, debug_service_client::DebugServiceClient, run_request::Kind as Says,
    run_response::Kind as Hears, words::pack, *,
};

struct Wire {
    session: Session,
    first_id: u64,
    requests: mpsc::UnboundedSender<RunRequest>,
    responses: Streaming<RunResponse>,
}

impl Wire {
    /// Joins a new dynamic session, and reads up to the first `Armed`.
    async fn open(client: &Client, mirror: bool) -> Test<Self> {
        let (requests, stream) = mpsc::unbounded_channel();
        let profile = Some(Profile { preset: Preset::Dynamic.into(), ..Default::default() });
        let target = Some(hello::Target::Create(CreateSessionRequest { profile, ..Default::default() }));
        let runtime = Some(stillframe_client::proto::Runtime { captures: true, ..Default::default() });
        requests.send(RunRequest::from(Says::Hello(Hello { target, mirror, runtime, ..Default::default() })))?;
        let mut stub = DebugServiceClient::new(client.transport());
        let mut responses = stub.run(UnboundedReceiverStream::new(stream)).await?.into_inner();
        let Some(Hears::Welcome(welcome)) = responses.message().await?.and_then(|it| it.kind) else {
            panic!("no welcome")
        };
        let mut wire =
            Self { session: client.session(welcome.session), first_id: welcome.first_id, requests, responses };
        assert!(!wire.armed().await?.attached);
        Ok(wire)
    }

    fn say(&self, request: impl Into<RunRequest>) -> Test {
        Ok(self.requests.send(request.into())?)
    }

    async fn hear(&mut self) -> Test<Hears> {
        Ok(self.responses.message().await?.and_then(|response| response.kind).expect("the stream ended"))
    }

    async fn armed(&mut self) -> Test<Armed> {
        let Hears::Armed(armed) = self.hear().await? else { panic!("not armed") };
        Ok(armed)
    }

    async fn batch(&mut self, batch: StreamBatch) -> Test<Hears> {
        self.say(StreamBatch { acknowledge: true, ..batch })?;
        self.hear().await
    }

    /// The module `m` has the first id, and its function `f`, on lines 2 to 5, the second.
    fn module(&self) -> Operation {
        let lines = |line, end_line| Range { line, end_line, ..Default::default() };
        let function = Def { id: self.first_id + 1, range: Some(lines(2, 5)), ..Def::function("f") };
        let source =
            Source { path: "/m.toy".into(), text: String::new(), statements: [1, 4, 7].map(|it| lines(it, it)).into() };
        let module = Some(Box::new(ModuleHeader { source: Some(source), ..Default::default() }));
        let definition = Some(Def { id: self.first_id, module, ..Def::module("m").with([function]) });
        ReplaceModuleRequest { definition, ..Default::default() }.into()
    }

    /// Defines the module, and pushes a frame of `f` that has the third id.
    fn start(&self) -> StreamBatch {
        let words = pack([Opcode::Operation as i64, Opcode::Push as i64, 2, 1, -(self.first_id as i64)]);
        StreamBatch { sequence: 1, operations: vec![self.module()], words, ..Default::default() }
    }

    async fn attach(&self, client: &Client) -> Test<(u64, Streaming<AttachResponse>)> {
        let request = AttachRequest { session: self.session.key().into(), wait: false };
        let mut events = DebugServiceClient::new(client.transport()).attach(request).await?.into_inner();
        let Some(Event::Attached(attached)) = events.message().await?.and_then(|it| it.event) else {
            panic!("not attached")
        };
        Ok((attached.debugger, events))
    }
}

async fn next<T>(events: &mut Streaming<AttachResponse>, pick: impl Fn(Event) -> Option<T>) -> Test<T> {
    loop {
        if let Some(found) = events.message().await?.expect("the stream ended").event.and_then(&pick) {
            return Ok(found);
        }
    }
}

#[tokio::test]
async fn packed_operations_do_what_their_full_forms_do() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, false).await?;
    let mut batch = wire.start();
    batch.words.extend(pack([Opcode::Advance as i64, 2, 4, 9]));
    batch.words.extend(pack([Opcode::Store as i64, 2, 0, Packing::Integer as i64, -7]));
    batch.words.extend(pack([Opcode::Store as i64, 0, 1, Packing::Value as i64, 0]));
    (batch.names, batch.values) = (vec!["count".into(), "title".into()], vec!["text".into()]);
    assert!(matches!(wire.batch(batch).await?, Hears::Applied(Applied { sequence: 1, .. })));

    let frame = wire.first_id + 2;
    let location =
        wire.session.call(GetFrameRequest { frame, ..Default::default() }).await?.frame.and_then(|it| it.location);
    assert_eq!(location.map(|at| (at.line, at.column)), Some((4, 9)));
    assert_eq!(wire.session.get(Place::frame(frame).expression("count")).await?, (-7_i64).into());
    assert_eq!(wire.session.get("m.title").await?, "text".into());

    // A name is sent once, and lasts for the stream.
    let words = pack([Opcode::Pop as i64, 2, Opcode::Store as i64, 0, 1, Packing::Integer as i64, 5]);
    wire.batch(StreamBatch { sequence: 2, words, ..Default::default() }).await?;
    assert_eq!((wire.session.describe().await?.frames, wire.session.get("m.title").await?), (0, 5_i64.into()));
    Ok(())
}

/// Stores each packed value in the variable of the module `m` whose name has its index.
fn stores(values: &[(Packing, i64)]) -> Vec<u8> {
    pack((0..).zip(values).flat_map(|(name, &(packing, word))| [Opcode::Store as i64, 0, name, packing as i64, word]))
}

#[tokio::test]
async fn a_batch_can_use_again_only_the_texts_and_values_that_it_has_taken() -> Test {
    use Packing::{Opaque, SameText, SameValue, Text, Value};
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, false).await?;
    wire.batch(StreamBatch { names: ["a", "b", "c", "d", "e"].map(String::from).into(), ..wire.start() }).await?;
    let batch = |sequence, values: &[_]| StreamBatch {
        sequence,
        words: stores(values),
        texts: vec!["first".into(), "second".into()],
        values: vec![1.5.into()],
        ..Default::default()
    };
    wire.batch(batch(2, &[(Opaque, 0), (Text, 0), (Value, 0), (SameText, 1), (SameValue, 0)])).await?;
    assert_eq!((wire.session.get("m.d").await?, wire.session.get("m.e").await?), ("second".into(), 1.5.into()));

    let broken: [&[_]; 6] = [
        &[(SameText, 1)],
        &[(SameValue, 0)],
        &[(Text, 0), (SameText, 1)],
        &[(Text, 0), (SameText, -1)],
        &[(Opaque, 0), (SameText, 0)],
        &[(Value, 0), (SameValue, 1)],
    ];
    for values in broken {
        let Hears::Rejected(rejected) = wire.batch(batch(3, values)).await? else { panic!("{values:?} was accepted") };
        assert_eq!((rejected.reason(), rejected.operation), (Reason::BadRequest, Some(values.len() as u32 - 1)));
    }
    Ok(())
}

#[tokio::test]
async fn a_text_that_is_used_again_as_a_secret_is_withheld_wherever_its_batch_stored_it() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let mut batch = wire.start();
    batch.words.extend(stores(&[(Packing::Text, 0), (Packing::SameText, 0), (Packing::SameText, 0)]));
    (batch.names, batch.texts) = (["typed", "password", "copy"].map(String::from).into(), vec!["tr0ub4dor".into()]);
    wire.batch(batch).await?;
    for place in ["m.typed", "m.password", "m.copy"] {
        assert_eq!(wire.session.get(place).await?.kind, Some(value::Kind::Marker(Marker::Withheld.into())), "{place}");
    }
    Ok(())
}

#[tokio::test]
async fn a_text_that_looked_plain_is_withheld_once_its_batch_shows_it_to_hold_a_secret() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let mut batch = wire.start();
    batch.words.extend(stores(&[(Packing::Value, 0), (Packing::Text, 0), (Packing::SameValue, 0), (Packing::Text, 0)]));
    batch.names = ["line", "password", "copy", "other"].map(String::from).into();
    (batch.values, batch.texts) = (vec!["typed tr0ub4dor".into()], vec!["tr0ub4dor".into(), "plain".into()]);
    wire.batch(batch).await?;
    for place in ["m.line", "m.password", "m.copy"] {
        assert_eq!(wire.session.get(place).await?.kind, Some(value::Kind::Marker(Marker::Withheld.into())), "{place}");
    }
    assert_eq!(wire.session.get("m.other").await?.kind, Some(value::Kind::Text("plain".into())));
    Ok(())
}

#[tokio::test]
async fn broken_words_reject_the_batch_and_those_after_it_until_the_mirror_starts_afresh() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let broken: [&[i64]; 7] = [&[0], &[99], &[i64::MIN], &[2, 2], &[2, 2, -1, 0], &[5, 2, 0], &[6, i64::MAX, 0, 0]];
    for words in broken {
        let mut batch = wire.start();
        batch.words.extend(pack(words.iter().copied()));
        let Hears::Rejected(rejected) = wire.batch(batch).await? else { panic!("{words:?} was accepted") };
        assert_eq!((rejected.operation, wire.session.describe().await?.symbols), (Some(2), 0), "{words:?}");
    }
    let Hears::Rejected(later) = wire.batch(StreamBatch { sequence: 2, ..wire.start() }).await? else {
        panic!("accepted")
    };
    assert_eq!(later.reason(), Reason::OutOfSequence);

    wire.batch(StreamBatch { sequence: 3, afresh: true, ..wire.start() }).await?;
    let session = wire.session.describe().await?;
    assert_eq!((session.frames, session.gaps), (1, vec![session.revision]));
    Ok(())
}

#[tokio::test]
async fn a_breakpoint_is_armed_before_its_module_is_acknowledged_and_verified_only_by_the_runtime() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let mut wire = Wire::open(&client, true).await?;
    let (debugger, mut events) = wire.attach(&client).await?;
    assert!(wire.armed().await?.attached);

    let breakpoints = [3, 5].map(|line| WantedBreakpoint { line, ..Default::default() }).into();
    let session = wire.session.clone();
    let set =
        session.call(SetBreakpointsRequest { debugger, file: "/m.toy".into(), breakpoints, ..Default::default() });
    let (set, wanted) = tokio::join!(set, async {
        let armed = wire.armed().await?;
        wire.say(Says::Armed(ArmedAck { version: armed.version, ..Default::default() })).map(|()| armed.wanted)
    });
    assert_eq!(wanted?, ["/m.toy"]);
    assert!(set?.breakpoints.iter().all(|breakpoint| breakpoint.state() == BreakpointState::Pending));

    let Hears::Armed(armed) = wire.batch(wire.start()).await? else { panic!("acknowledged before it was armed") };
    let lines: Vec<_> = armed.breakpoints.iter().filter_map(|breakpoint| Some(breakpoint.statement?.line)).collect();
    // Line 5 has no statement, and the one on line 7 belongs to the module.
    assert_eq!((lines, armed.wanted), (vec![4], vec![]));
    let state = |event| if let Event::Breakpoint(breakpoint) = event { Some(breakpoint.state()) } else { None };
    assert_eq!(
        [next(&mut events, state).await?, next(&mut events, state).await?],
        [BreakpointState::Pending, BreakpointState::Failed]
    );

    wire.say(Says::Armed(ArmedAck { version: armed.version, ..Default::default() }))?;
    assert_eq!(next(&mut events, state).await?, BreakpointState::Verified);
    Ok(())
}

#[tokio::test]
async fn what_a_runtime_did_not_send_reads_as_not_captured() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let list = wire.first_id;
    let create =
        CreateObjectRequest { id: list, kind: ObjectKind::Sketch.into(), length: Some(4), ..Default::default() };
    let capture = |start, text: &str| {
        let items = Some(Glimpses { texts: vec![text.into()], ..Default::default() });
        CaptureRequest { place: Some(Place::object(list)), items, start, ..Default::default() }.into()
    };
    let operations = vec![create.into(), capture(0, "old"), capture(2, "new")];
    wire.batch(StreamBatch { sequence: 1, operations, ..Default::default() }).await?;

    let items = wire.session.variables(Place::object(list)).await?;
    let shown: Vec<_> =
        items.into_iter().map(|it| format!("{} {}", it.name, Literal(&it.value.unwrap_or_default()))).collect();
    assert_eq!(shown, ["[0] <not captured>", "[1] <not captured>", "[2] new", "[3] <not captured>"]);
    Ok(())
}

#[tokio::test]
async fn a_debugger_that_stops_reading_holds_up_no_one_and_is_then_told_where_things_stand() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let (_, mut events) = wire.attach(&daemon.client().await).await?;
    wire.armed().await?;

    // Far more than the backlog and HTTP/2's buffers hold together.
    let output = stillframe_client::proto::Output { text: "x".repeat(8_000), ..Default::default() };
    (0..3_000).try_for_each(|_| wire.say(Says::Output(output.clone())))?;
    wire.say(Says::Stopped(Stopped::default()))?;
    assert!(matches!(wire.batch(wire.start()).await?, Hears::Applied(_)));

    let status =
        next(&mut events, |event| if let Event::Attached(again) = event { again.status } else { None }).await?;
    assert_eq!((status.phase(), status.stop_number), (Phase::Stopped, 1));
    Ok(())
}

#[tokio::test]
async fn an_onlooker_hears_of_a_stop_but_does_not_hold_the_program_there() -> Test {
    let daemon = Daemon::start();
    let mut wire = Wire::open(&daemon.client().await, true).await?;
    let token = daemon.run(&["token", "--read-only"]).success();
    let (_, mut events) =
        wire.attach(&Client::connect_to(Target::new(daemon.address(), Some(token.trim()))).await?).await?;

    wire.say(Says::Stopped(Stopped::default()))?;
    assert!(matches!(wire.hear().await?, Hears::Resume(_)));
    let phase = |event| if let Event::Status(status) = event { Some(status.phase()) } else { None };
    assert_eq!([next(&mut events, phase).await?, next(&mut events, phase).await?], [Phase::Stopped, Phase::Running]);
    Ok(())
}

#[tokio::test]
async fn closing_a_session_ends_both_streams() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let mut wire = Wire::open(&client, true).await?;
    let (_, mut events) = wire.attach(&client).await?;
    wire.armed().await?;

    wire.session.call(CloseSessionRequest::default()).await?;
    assert_eq!(events.message().await?, None);
    assert_mentions(wire.responses.message().await.expect_err("the runtime is told why").message(), "closed");
    Ok(())
}
