//! Conditional constants.

use crate::support::*;

fn flag(name: &str, value: &str) -> Def {
    Def::conditional_constant(name).equal_to(value)
}

async fn read(program: &Program, name: &str, from: &str) -> Test<String> {
    let value = program.bind(name, from, Context::Conditional).await?.value.ok_or("the constant has no value")?;
    Ok(Literal(&value).to_string())
}

#[tokio::test]
async fn a_modules_constant_hides_the_projects_and_neither_is_a_value() -> Test {
    let desk = Def::module("Desk").with([flag("TRACE", "1"), constant("PLAIN", "1")]);
    let program = Program::vba([flag("TRACE", "0"), desk, Def::module("Rates")]).await?;
    assert_eq!(read(&program, "TRACE", "Desk").await?, "1");
    assert_eq!(read(&program, "TRACE", "Rates").await?, "0");
    assert_eq!(program.value("TRACE", "Desk").await?, "Unbound");
    assert_eq!(program.resolve("PLAIN", "Desk", Context::Conditional).await?.outcome(), Outcome::Unbound);
    Ok(())
}

#[tokio::test]
async fn a_constant_in_a_dead_branch_counts_and_must_be_unique() -> Test {
    let program = Program::empty(Preset::Vba).await?;
    let load = |source: &str| {
        program.daemon.write("depot/Desk.bas", source);
        program.daemon.run(&["load", "depot", "--session", "test"])
    };
    load("#If False Then\n#Const FAST = 1\n#End If\n").success();
    assert_eq!(read(&program, "FAST", "Desk").await?, "1");

    program.define_in("Desk", flag("FAST", "2")).await.refused(Reason::AlreadyDefined);
    let repeated = load("#If False Then\n#Const FAST = 1\n#Else\n#Const FAST = 2\n#End If\n").exits(1);
    assert_mentions(repeated.stderr, "Desk.bas:4:");
    Ok(())
}

#[tokio::test]
async fn the_command_line_beats_the_project_which_beats_the_built_ins() -> Test {
    let program = Program::with_projects([
        library("VBA", [flag("Win32", "1"), flag("Win64", "1")]),
        Def::project("Depot").with([flag("Win64", "0"), flag("LEVEL", "0"), Def::module("Desk")]),
    ])
    .await?;
    program.define(flag("LEVEL", "2")).await?;
    assert_eq!(read(&program, "Win32", "Desk").await?, "1");
    assert_eq!(read(&program, "Win64", "Desk").await?, "0");
    assert_eq!(read(&program, "LEVEL", "Desk").await?, "2");
    Ok(())
}
