//! Addresses, the token, health and reflection.

use std::{fs, net::TcpListener};

use tonic::transport::Channel;

use crate::support::*;

#[tokio::test]
async fn no_auth_needs_no_token() -> Test {
    let daemon = Daemon::start_with(&["--no-auth"]);
    Client::connect_to(Target::new(daemon.address(), None)).await?.create_session("open", Preset::Vba).await?;
    assert_eq!(daemon.run(&["sessions", "--json"]).json()[0]["name"], "open");
    Ok(())
}

#[cfg(unix)]
#[test]
fn the_token_is_random_and_only_its_owner_can_read_it() -> Test {
    use std::os::unix::fs::PermissionsExt;

    let daemons = [Daemon::start(), Daemon::start()];
    let [one, other] = daemons.each_ref().map(|daemon| daemon.home().token_file());
    assert_eq!(fs::metadata(&one)?.permissions().mode() & 0o777, 0o600);
    assert_ne!(fs::read(one)?, fs::read(other)?);
    Ok(())
}

#[cfg(unix)]
#[tokio::test]
async fn a_unix_socket_serves_its_owner() -> Test {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::default();
    let socket = sandbox.path().join("daemon.sock");
    let address = format!("unix:{}", socket.display());
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(["--listen", &address]));

    assert_eq!(daemon.address(), address);
    assert_eq!(fs::metadata(socket)?.permissions().mode() & 0o077, 0);
    daemon.client().await.create_session("local", Preset::Vba).await?;
    assert_eq!(daemon.run(&["sessions", "--json"]).json()[0]["name"], "local");
    Ok(())
}

#[test]
fn beyond_loopback_needs_plaintext_and_a_token_and_is_refused_before_binding() -> Test {
    // The port is taken, so a daemon that tried to bind it first would fail in another way.
    let taken = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("0.0.0.0:{}", taken.local_addr()?.port());
    let sandbox = Sandbox::default();
    assert_mentions(sandbox.run(&["serve", "--listen", &address]).exits(2).stderr, "--plaintext");
    let open = sandbox.run(&["serve", "--listen", &address, "--plaintext", "--no-auth"]);
    assert_mentions(open.exits(2).stderr, "--no-auth");
    assert!(!sandbox.home().address_file().exists());
    Ok(())
}

macro_rules! reflection_test {
    ($name:ident, $version:ident) => {
        #[tokio::test]
        async fn $name() -> Test {
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
                server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
            };

            let daemon = Daemon::start();
            let channel = Channel::from_shared(format!("http://{}", daemon.address()))?.connect().await?;
            let questions = [
                MessageRequest::ListServices(String::new()),
                MessageRequest::FileContainingSymbol("stillframe.v1.ResolveRequest".into()),
            ];
            let requests =
                questions.map(|it| ServerReflectionRequest { host: String::new(), message_request: Some(it) });
            let mut stub = ServerReflectionClient::new(channel);
            let mut replies = stub.server_reflection_info(tokio_stream::iter(requests)).await?.into_inner();

            let list = replies.message().await?.and_then(|reply| reply.message_response);
            let Some(MessageResponse::ListServicesResponse(list)) = list else { panic!("{list:?}") };
            for service in ["SessionService", "SymbolService", "FrameService", "HeapService"] {
                assert!(list.service.iter().any(|it| it.name == format!("stillframe.v1.{service}")), "{list:?}");
            }
            let file = replies.message().await?.and_then(|reply| reply.message_response);
            let Some(MessageResponse::FileDescriptorResponse(file)) = file else { panic!("{file:?}") };
            assert_mentions(String::from_utf8_lossy(&file.file_descriptor_proto[0]), "resolution.proto");
            Ok(())
        }
    };
}
reflection_test!(reflection_v1_describes_the_services_without_a_token, v1);
reflection_test!(reflection_v1alpha_describes_the_services_without_a_token, v1alpha);

#[tokio::test]
async fn a_request_that_is_not_grpc_is_refused_in_the_terms_of_http() -> Test {
    let daemon = Daemon::start();
    let socket = tokio::net::TcpStream::connect(daemon.address().trim_start_matches("http://")).await?;
    let (mut requests, connection) = h2::client::handshake(socket).await?;
    tokio::spawn(connection);
    let request = tonic::codegen::http::Request::get("http://localhost/grpc.health.v1.Health/Check").body(())?;
    assert_eq!(requests.send_request(request, true)?.0.await?.status(), 415);
    Ok(())
}
