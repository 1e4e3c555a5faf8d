//! Long lists and large values.

use crate::support::*;

fn page(start: u64, limit: u32) -> Option<Page> {
    Some(Page { start, limit })
}

#[tokio::test]
async fn members_come_a_thousand_at_a_time_in_the_order_of_declaration() -> Test {
    let declared: Vec<_> = (0..12_000).rev().map(|number| format!("v{number}")).collect();
    let program = Program::vba([Def::module("Big").with(declared.iter().map(|name| long(name)))]).await?;
    let list = |page| ListMembersRequest { parent: Some("Big".into()), page, ..Default::default() };

    let first = program.call(list(None)).await?;
    assert_eq!(names(&first.members), declared[..1000]);
    assert_eq!(names(&program.call(list(page(first.next, 2))).await?.members), declared[1000..1002]);
    assert_eq!(program.call(list(page(0, u32::MAX))).await?.members.len(), 10_000);
    assert_eq!(names(&program.members("Big").await?), declared);
    Ok(())
}

#[tokio::test]
async fn a_large_array_comes_partial_and_its_elements_in_pages() -> Test {
    let program =
        Program::vba([Def::module("Big").with([public("row", longs("1", "2500")), public("any", "Variant")])]).await?;
    program.set("row(2500)", 7).await?;
    let partial = program.get("row").await?;
    assert!(partial.partial);
    program.set("any", partial).await.refused(Reason::BadRequest);

    let list = |page| ListVariablesRequest { place: Some("row".into()), page, ..Default::default() };
    let last = program.call(list(page(2499, 10))).await?;
    assert_eq!((last.variables.len(), last.named, last.indexed, last.next), (1, 0, 2500, 0));
    assert_eq!((last.variables[0].name.as_str(), &last.variables[0].value), ("(2500)", &Some(7.into())));
    assert_eq!(program.call(list(page(u64::MAX, 10))).await?.variables, []);
    assert_eq!(program.variables("row").await?.len(), 2500);

    let element = Place { path: Vec::from_iter(last.variables[0].step.clone()), .."row".into() };
    assert_eq!(program.get(element).await?, 7.into());
    Ok(())
}

#[tokio::test]
async fn a_string_beyond_grpcs_usual_limit_is_partial_in_a_list_and_whole_by_itself() -> Test {
    let program = Program::vba([Def::module("Big").with([public("text", "String")])]).await?;
    let text = Value::from("é".repeat(3 << 20));
    program.set("text", text.clone()).await?;
    assert!(program.variables(Place::scope("Big")).await?[0].value.as_ref().is_some_and(|value| value.partial));
    assert!(program.get("text").await? == text);
    Ok(())
}

#[tokio::test]
async fn small_pages_of_frames_objects_and_sessions_add_up_to_the_whole() -> Test {
    let program = Program::vba([probe(), Def::module("Desk").with([Def::sub("Work")])]).await?;
    let client = program.daemon.client().await;
    let (mut frames, mut objects, mut sessions) = (Vec::new(), Vec::new(), vec![program.key().to_owned()]);
    for _ in 0..7 {
        frames.insert(0, program.push(Call::to("Desk.Work")).await?);
        objects.push(program.create("Probe").await?.object);
        sessions.insert(0, client.create_session("", Preset::Vba).await?.key().to_owned());
    }
    let page = page(0, 3);
    assert_eq!(program.call(ListFramesRequest { page, ..Default::default() }).await?.frames.len(), 3);

    let listed = program.all(ListFramesRequest { page, ..Default::default() }).await?;
    assert_eq!(Vec::from_iter(listed.iter().map(|frame| frame.id)), frames);
    let listed = program.all(ListObjectsRequest { page, ..Default::default() }).await?;
    assert_eq!(Vec::from_iter(listed.iter().map(|object| object.id)), objects);
    let listed = client.all(ListSessionsRequest { page }).await?;
    assert_eq!(Vec::from_iter(listed.into_iter().map(|session| session.id)), sessions);
    Ok(())
}
