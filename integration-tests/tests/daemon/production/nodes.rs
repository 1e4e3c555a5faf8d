//! A daemon that is one of several. `integration-tests/deploy` puts them behind the proxy.

use crate::support::*;

#[tokio::test]
async fn an_id_names_its_node_and_another_node_says_so() -> Test {
    let (east, west, alone) =
        (Daemon::start_with(&["--node", "east"]), Daemon::start_with(&["--node", "west"]), Daemon::start());
    let client = east.client().await;
    let id = client.create_session("east/shop", Preset::Vba).await?.describe().await?.id;
    let uuid = id.strip_prefix("east/").ok_or("the id lacks its node")?;
    for key in [&id, uuid, "shop", "east/shop"] {
        assert_eq!(client.session(key).describe().await?.id, id);
    }
    assert_mentions(
        west.client().await.session(&id).describe().await.refused(Reason::WrongNode),
        "stillframe-node: east",
    );
    assert_mentions(alone.client().await.session(&id).describe().await.refused(Reason::WrongNode), "no --node");
    client.create_session("west/shop", Preset::Vba).await.refused(Reason::WrongNode);
    client.create_session("east/a/b", Preset::Vba).await.refused(Reason::BadRequest);
    Ok(())
}

#[tokio::test]
async fn an_import_to_a_node_keeps_its_name_and_a_renamed_node_keeps_its_sessions() -> Test {
    let (east, mut west) = (super::program(&["--node", "east"]).await?, Daemon::start_with(&["--node", "west"]));
    east.set("text", "moved").await?;
    let file = west.path().join("test.stillframe");
    east.daemon.run(&["export", &file.to_string_lossy()]).success();
    west.run(&["import", "test.stillframe", "--session", "west/"]).success();

    west.restart(&["--node", "north"]);
    let session = west.client().await.session("north/test");
    assert_eq!(session.get("text").await?, "moved".into());
    assert!(session.describe().await?.id.starts_with("north/"));
    Ok(())
}

#[tokio::test]
async fn a_node_has_a_name_that_a_header_can_carry() -> Test {
    assert_mentions(Sandbox::default().run(&["serve", "--node", "a b"]).exits(2).stderr, "letters, digits");
    let mut target = Target::from_home(&Sandbox::default().home())?;
    target.node = Some("a\r\nb".into());
    assert!(matches!(Client::connect_to(target).await, Err(Error::BadNode(_))));
    Ok(())
}
