//! What the commands do when there is no daemon, or they are called wrongly.

use std::{io, net::TcpListener};

use super::*;

/// An address at which nothing listens.
fn closed_address() -> Test<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string())
}

#[test]
fn with_no_daemon_a_command_says_where_it_looked_and_how_to_start_one() -> Test {
    let (sandbox, address) = (Sandbox::default(), closed_address()?);
    for command in [&["health"][..], &["sessions"], &["get", "x"], &["load", &ledger_folder()]] {
        let output = Output::of(sandbox.command(command).env("STILLFRAME_ADDR", &address)).exits(1);
        for part in [&address, "STILLFRAME_ADDR", "stillframe serve"] {
            assert_mentions(&output.stderr, part);
        }
        assert_eq!(output.stdout, "");
    }
    assert_mentions(sandbox.run(&["token"]).exits(1).stderr, "stillframe serve");
    Ok(())
}

#[test]
fn an_address_file_that_is_stale_or_spoilt_is_named() -> Test {
    let sandbox = Sandbox::default();
    for address in [closed_address()?.as_str(), "not an address"] {
        let file = sandbox.write("home/address", address);
        assert_mentions(sandbox.run(&["health"]).exits(1).stderr, &file.to_string_lossy());
    }
    Ok(())
}

#[test]
fn a_usage_error_exits_with_2() {
    let daemon = Daemon::start();
    for arguments in [
        &[][..],
        &["frobnicate"],
        &["get"],
        &["get", "x", "--form", "M"],
        &["resolve", "x", "--context", "other"],
        &["load", ".", "--define", "NAME"],
        &["completions", "teletype"],
    ] {
        assert_eq!(daemon.run(arguments).exits(2).stdout, "", "{arguments:?}");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Sandbox::default().run(&["completions", shell]).success();
        assert_mentions(&script, "resolve");
        assert!(!script.contains("\\u00"), "the {shell} script was mangled");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() -> Test {
    let (reader, writer) = io::pipe()?;
    drop(reader);
    let output = Output::of(Sandbox::default().command(&["completions", "bash"]).stdout(writer));
    assert_eq!(output.exits(0).stderr, "");
    Ok(())
}

#[tokio::test]
async fn a_programs_text_reaches_the_terminal_with_no_control_characters() -> Test {
    const NASTY: &str = "a\u{1b}[2J\u{9b}\r\nb";

    let program = Program::dynamic([Def::function("run")]).await?;
    let frame = program.push(Call::to("app.run")).await?;
    program.set(Place::frame(frame).member("text"), NASTY).await?;
    program.set(Place::frame(frame).member("host"), Opaque { type_name: NASTY.into(), text: NASTY.into() }).await?;
    program.call(CreateStackRequest { name: NASTY.into(), ..Default::default() }).await?;

    for (arguments, lines) in [(&["stack"][..], 6), (&["stack", "--json"], 2), (&["members", NASTY], 2)] {
        let Output { stdout, stderr, .. } = program.daemon.run(arguments);
        let text = stdout + &stderr;
        assert_eq!(text.chars().filter(|c| c.is_control()).collect::<String>(), "\n".repeat(lines), "{text}");
    }
    assert_eq!(program.daemon.run(&["stack", "--json"]).json()[1]["name"], NASTY);
    Ok(())
}
