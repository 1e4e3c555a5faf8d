//! A real VBA project that nobody here wrote: the add-in in the xlwings wheel.

use crate::support::*;

async fn xlwings() -> Test<Program> {
    let folder = in_repository(".tools/xlwings/xlwings/addin");
    assert!(folder.is_dir(), "{} is missing: `integration-tests/run` downloads it", folder.display());
    let daemon = Daemon::start();
    let report = daemon.run(&["load", &folder.to_string_lossy(), "--json"]).exits(0).json();
    assert_eq!((&report["modules"], &report["members"]), (&13.into(), &339.into()));
    Ok(Program { session: daemon.client().await.session("addin"), daemon })
}

#[tokio::test]
async fn the_daemon_holds_all_its_modules_and_members() -> Test {
    let program = xlwings().await?;
    let modules = program.members(SymbolRef::default()).await?;
    let mut members = 0;
    for module in &modules {
        members += program.members(module.id).await?.len();
    }
    assert_eq!((modules.len(), members), (13, 339));
    Ok(())
}

#[tokio::test]
async fn its_names_resolve_across_modules() -> Test {
    let program = xlwings().await?;
    assert_eq!(program.value("FileExists", "Main.RunPython").await?, "Utils.FileExists (ProjectMember)");
    assert_eq!(program.value("pythoncommand", "Main.RunPython").await?, "Main.RunPython.PythonCommand (Local)");
    assert_eq!(program.value("WebHelpers.UrlEncode", "WebRequest").await?, "WebHelpers.UrlEncode (Qualified)");
    assert_eq!(program.value("json_ParseObject", "Main").await?, "Unbound");
    assert_eq!(program.type_named("Dictionary", "WebHelpers").await?, "Dictionary (Project)");
    assert_eq!(program.type_named("Collection", "WebResponse").await?, "VBA.Collection (LibraryModule)");
    assert_eq!(program.get(Place::scope("WebResponse").expression("WebStatusCode.NotFound")).await?, 404.into());
    assert_eq!(program.get(Place::scope("Utils").expression("PROJECT_NAME")).await?, "xlwings".into());
    Ok(())
}

#[tokio::test]
async fn a_frame_of_one_of_its_procedures_is_pushed_and_popped() -> Test {
    let program = xlwings().await?;
    let frame = program.push(Call::to("WebHelpers.Obfuscate").pass("secret")).await?;
    assert_eq!(program.parts(Place::frame(frame)).await?[..2], ["Secure = \"secret\"", "Character = \"*\""]);
    let top = &program.all(ListFramesRequest::default()).await?[0];
    assert!(top.file.ends_with("WebHelpers.bas"), "{top:?}");
    assert_eq!(top.location.map(|at| at.line), Some(593));

    program.set(within(frame, "Obfuscate"), "******").await?;
    assert_eq!(program.pop(frame).await?.result, Some("******".into()));
    Ok(())
}

#[tokio::test]
async fn an_instance_of_one_of_its_classes_is_created_and_destroyed() -> Test {
    let program = xlwings().await?;
    program.configure(Settings { lifecycle: Some(true), ..Default::default() }).await?;
    let CreateObjectResponse { receipt, object } = program.create("WebResponse").await?;
    assert_eq!(receipt.unwrap_or_default().due[0].path, "WebResponse.Class_Initialize");
    program.call(ConfirmRequest { object, ..Default::default() }).await?;

    let status = Place::object(object).member("StatusCode");
    assert_eq!(program.get(status.clone()).await?, 0.into());
    program.set(status.clone(), Place::from("WebStatusCode.Ok")).await?;
    assert_eq!(program.get(status).await?, 200.into());
    program.destroy(object).await?;
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn a_suggested_symbol_is_made_private_and_keeps_its_value() -> Test {
    let program = xlwings().await?;
    let daemon = &program.daemon;
    let suggestions = program.all(SuggestMovesRequest::default()).await?;
    assert_mentions(daemon.run(&["rescope", "--suggest"]).success(), "WebHelpers.EnableLogging ");
    daemon.run(&["set", "EnableLogging", "True"]).success();
    assert_eq!(program.value("EnableLogging", "Main").await?, "WebHelpers.EnableLogging (ProjectMember)");

    daemon.run(&["rescope", "--filize", "WebHelpers.EnableLogging=WebHelpers"]).success();
    assert_eq!(program.value("EnableLogging", "Main").await?, "Unbound");
    assert_eq!(daemon.run(&["get", "EnableLogging", "--from", "WebHelpers"]).success(), "True\n");

    let others = suggestions.iter().filter(|it| it.path != "WebHelpers.EnableLogging");
    let moves = others.map(|it| format!("--filize={}={}", it.path, it.module_path));
    let report = Output::of(daemon.command(&["rescope", "--json"]).args(moves)).exits(0).json();
    assert_eq!(report["moves"].as_array().map(Vec::len), Some(suggestions.len() - 1));
    Ok(())
}

#[tokio::test]
async fn a_move_that_another_module_would_break_is_refused_with_that_users_name() -> Test {
    let program = xlwings().await?;
    let (daemon, before) = (&program.daemon, program.revision().await?);
    assert_mentions(daemon.run(&["uses", "Utils.FileExists"]).success(), "  Main.ExecuteWindows ");
    daemon.run(&["export", "--modules", "old"]).success();
    for files in [&[][..], &["old", "new"]] {
        let refusal = daemon.run(&[&["rescope", "--filize", "Utils.FileExists=Utils"], files].concat()).exits(1);
        assert_mentions(refusal.stderr, "`Main.ExecuteWindows` uses `FileExists` from another file");
    }
    assert_eq!(program.revision().await?, before);
    Ok(())
}
