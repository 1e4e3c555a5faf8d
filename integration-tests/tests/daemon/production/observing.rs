//! The log, the metrics and the probes.

use serde_json::Value as Json;
use tonic::transport::Channel;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use super::module;
use crate::support::*;

const SECRET: &str = "the program's secret";
const FORGERY: &str = "x\"}\u{2028}{\"level\":\"ERROR\",\"message\":\"forged\"}";

/// The most detailed log of a daemon whose clients meant harm, and its tokens.
async fn log(format: &str) -> Test<(String, [String; 2])> {
    let sandbox = Sandbox::default();
    sandbox.write("broken/Line\nBreak.bas", "Dim (");
    let flags = ["--listen", "127.0.0.1:0", "--log-format", format, "--load", "broken"];
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(flags).env("STILLFRAME_LOG", "trace"));
    let client = daemon.client().await;
    client.create_session("a\nERROR forged", Preset::Vba).await.refused(Reason::BadRequest);
    let session = client.create_session(FORGERY, Preset::Vba).await?;
    session.define(module()).await?;
    session.set("text", SECRET).await?;
    assert_mentions(session.get("text + 1").await.refused(Reason::TypeMismatch), SECRET);
    session.call(CloseSessionRequest::default()).await?;
    let tokens = [&["token"][..], &["token", "--read-only"]].map(|command| daemon.run(command).success().trim().into());
    Ok((daemon.log(), tokens))
}

#[tokio::test]
async fn the_log_holds_no_token_and_no_value() -> Test {
    for format in ["text", "json"] {
        let (log, [full, read_only]) = log(format).await?;
        assert_mentions(&log, "SetValue");
        assert!([SECRET, &full, &read_only].iter().all(|secret| !log.contains(secret)), "{log}");
    }
    Ok(())
}

#[tokio::test]
async fn every_line_of_a_json_log_is_the_daemons_own_object() -> Test {
    let lines: Vec<Json> = log("json").await?.0.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    assert!(lines.iter().all(|line| line["timestamp"].is_string() && line["level"] != "ERROR"), "{lines:?}");
    assert!(lines.iter().any(|line| line["message"] == "created a session" && line["name"] == FORGERY));
    assert!(lines.iter().any(|line| line["message"].as_str().is_some_and(|it| it.contains("Line\nBreak.bas:1"))));
    Ok(())
}

#[tokio::test]
async fn metrics_count_calls_and_sessions_and_name_no_session() -> Test {
    let (daemon, monitor) = Monitor::start(&[]);
    let session = daemon.client().await.create_session("private-name", Preset::Vba).await?;
    session.define(module()).await?;
    session.get("text").await?;
    session.get("text").await?;
    session.get("nothing_here").await.refused(Reason::UnboundName);

    let calls = |code| monitor.read(&format!("calls_total{{method=\"GetValue\",code=\"{code}\"}}"));
    assert_eq!([calls("OK"), calls("NOT_FOUND"), monitor.read("call_seconds_count{method=\"GetValue\"}")], [2, 1, 3]);
    assert_eq!([monitor.read("sessions"), monitor.read("connections")], [1, 1]);
    assert!(monitor.read("memory_bytes") >= session.describe().await?.bytes && monitor.read("journal_bytes") > 0);
    let page = monitor.get("/metrics");
    assert!(page.ends_with("# EOF\n") && !page.contains("private-name"), "{page}");
    assert_mentions(monitor.get("/"), "404");
    Ok(())
}

#[tokio::test]
async fn the_monitor_answers_probes_and_no_call_about_a_session() -> Test {
    let (daemon, monitor) = Monitor::start(&[]);
    let mut probe = HealthClient::new(Channel::from_shared(format!("http://{}", monitor.0))?.connect().await?);
    for service in ["", "live"] {
        let reply = probe.check(HealthCheckRequest { service: service.into() }).await?;
        assert_eq!(reply.get_ref().status(), ServingStatus::Serving);
    }
    let client = Client::connect_to(Target::new(&monitor.0, Some(daemon.run(&["token"]).success().trim()))).await?;
    let error = client.call(ListSessionsRequest::default()).await.expect_err("it has no such service");
    assert_eq!(error.code(), Some(tonic::Code::Unimplemented));
    Ok(())
}
