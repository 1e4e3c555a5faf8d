//! Who may call what.

use std::fs;

use prost::Message;
use prost_types::{FileDescriptorSet, method_options::IdempotencyLevel};
use tonic::{Code, Request, client::Grpc};

use super::program;
use crate::support::*;

/// Every RPC's path, and whether the contract marks it as one that only reads.
fn rpcs() -> Test<Vec<(String, bool)>> {
    let files = FileDescriptorSet::decode(DESCRIPTORS)?.file;
    let services = files.iter().flat_map(|file| &file.service);
    let rpcs = services.flat_map(|service| service.method.iter().map(move |rpc| (service.name(), rpc)));
    let rpcs = Vec::from_iter(rpcs.map(|(service, rpc)| {
        let level = rpc.options.as_ref().map(|options| options.idempotency_level());
        (format!("/stillframe.v1.{service}/{}", rpc.name()), level == Some(IdempotencyLevel::NoSideEffects))
    }));
    assert!(rpcs.len() > 70, "{rpcs:?}");
    Ok(rpcs)
}

/// Why one empty message to an RPC of any shape is refused at once, if it is.
async fn refusal(client: &Client, path: &str) -> Test<Option<(Code, Reason)>> {
    let (mut grpc, codec) = (Grpc::new(client.transport()), tonic_prost::ProstCodec::<(), ()>::default());
    grpc.ready().await?;
    let error = grpc.streaming(Request::new(tokio_stream::once(())), path.parse()?, codec).await.err().map(Error::from);
    Ok(error.and_then(|error| error.code().zip(error.reason())))
}

async fn connect(daemon: &Daemon, token: Option<&str>) -> Test<Client> {
    Ok(Client::connect_to(Target::new(daemon.address(), token)).await?)
}

async fn onlooker(daemon: &Daemon) -> Test<Client> {
    connect(daemon, Some(daemon.run(&["token", "--read-only"]).success().trim())).await
}

#[tokio::test]
async fn every_rpc_of_the_contract_is_served() -> Test {
    let daemon = Daemon::start();
    let mut grpc = Grpc::new(daemon.client().await.transport());
    let unknown = "/stillframe.v1.SessionService/NoSuchRpc";
    for path in rpcs()?.into_iter().map(|(path, _)| path).chain([unknown.into()]) {
        grpc.ready().await?;
        let (request, codec) = (Request::new(tokio_stream::once(())), tonic_prost::ProstCodec::<(), ()>::default());
        let code = grpc.streaming(request, path.parse()?, codec).await.err().map(|status| status.code());
        assert_eq!(code == Some(Code::Unimplemented), path == unknown, "{path}");
    }
    Ok(())
}

#[tokio::test]
async fn every_rpc_refuses_a_missing_or_wrong_token_but_health_needs_none() -> Test {
    let daemon = Daemon::start();
    let right = fs::read_to_string(daemon.home().token_file())?.trim().to_owned();
    let bad_token = Some((Code::Unauthenticated, Reason::BadToken));
    for token in [None, Some(""), Some(&right[1..]), Some(&format!("{right}0")), Some(&right)] {
        let client = connect(&daemon, token).await?;
        for (path, _) in rpcs()? {
            assert_eq!(refusal(&client, &path).await? == bad_token, token != Some(&right), "{path} with {token:?}");
        }
        assert!(client.health().await?);
    }
    Ok(())
}

#[tokio::test]
async fn the_read_only_token_opens_just_the_rpcs_that_are_marked_as_reads() -> Test {
    let daemon = Daemon::start();
    let client = onlooker(&daemon).await?;
    for (path, is_read) in rpcs()? {
        let is_refused = refusal(&client, &path).await? == Some((Code::PermissionDenied, Reason::ReadOnly));
        assert_eq!(is_refused, !is_read, "{path}");
    }
    Ok(())
}

#[tokio::test]
async fn the_read_only_token_inspects_but_cannot_change_or_evaluate() -> Test {
    let program = program(&[]).await?;
    program.set("text", "seen").await?;
    let (revision, session) = (program.revision().await?, onlooker(&program.daemon).await?.session("test"));
    assert_eq!(session.get("text").await?, "seen".into());
    assert_eq!(session.variables(Place::scope("M")).await?.len(), 2);

    assert_mentions(session.set("text", "changed").await.refused(Reason::ReadOnly), "SetValue needs the full token");
    let attachment = session.client().attach(session.key(), false).await?;
    attachment.evaluate(0, "text", Purpose::Watch).await.refused(Reason::ReadOnly);
    attachment.resume(Motion::Continue, 0).await.refused(Reason::ReadOnly);
    assert_eq!(program.revision().await?, revision);
    Ok(())
}

#[tokio::test]
async fn tokens_come_from_secrets_with_their_line_ends() -> Test {
    let secrets = [("STILLFRAME_TOKEN", "full\n"), ("STILLFRAME_READ_TOKEN", "look\r\n")];
    let daemon = Daemon::start_in(Sandbox::default(), |serve| serve.args(["--listen", "127.0.0.1:0"]).envs(secrets));
    connect(&daemon, Some("full")).await?.create_session("a", Preset::Vba).await?;
    connect(&daemon, Some("look")).await?.create_session("b", Preset::Vba).await.refused(Reason::ReadOnly);
    assert!(!daemon.home().token_file().exists());

    let (sandbox, same) = (Sandbox::default(), secrets.map(|(name, _)| (name, "same")));
    let refused = Output::of(sandbox.command(&["serve", "--listen", "127.0.0.1:0"]).envs(same));
    assert_mentions(refused.exits(2).stderr, "the same as the full one");
    Ok(())
}
