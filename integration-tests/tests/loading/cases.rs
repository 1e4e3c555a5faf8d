//! Small projects, and what their names mean.

use super::*;

#[test]
fn one_public_name_in_two_modules() {
    let ping = "Public Sub Ping(): End Sub";
    let shop = Shop::loaded(&[("North.bas", ping), ("South.bas", ping), ("Caller.bas", "Sub Go(): Ping: End Sub")]);
    assert_eq!(shop.resolve("Ping", "Caller.Go", "value"), "ambiguous");
    assert_eq!(shop.resolve("North.Ping", "Caller.Go", "value"), "sub North.Ping");
    assert_eq!(shop.resolve("Ping", "North", "value"), "sub North.Ping");
}

#[test]
fn a_procedure_named_like_its_module() {
    let tally = "Public Sub Tally(): End Sub\nSub Again(): Call Tally: End Sub";
    let shop = Shop::loaded(&[("Tally.bas", tally), ("Other.bas", "")]);
    assert_eq!(shop.resolve("Tally", "Tally.Again", "value"), "sub Tally.Tally");
    assert_eq!(shop.resolve("Tally", "Other", "value"), "module Tally");
    assert_eq!(shop.resolve("Tally.Tally", "Other", "value"), "sub Tally.Tally");
}

#[test]
fn a_public_enum_in_a_class_is_visible_to_the_project() {
    let lamp = "Public Enum Glow\nFaint\nBright\nEnd Enum\nPublic Watts As Long";
    let shop = Shop::loaded(&[("Lamp.cls", lamp), ("Room.cls", "Public Level As Glow")]);
    assert_eq!(shop.resolve("Glow", "Room", "type"), "enum Lamp.Glow");
    assert_eq!(shop.json(0, &["resolve", "Bright", "--from", "Room"])["symbol"]["value"], "1");
    assert_eq!(shop.resolve("Watts", "Room", "value"), "unbound");
}

#[test]
fn one_declaration_in_each_if_branch() {
    let source = "#If Mac Then\nPrivate h As Long\nFunction Peek(a)\n\
                  #Else\nPrivate h As String\nFunction Peek(a, b)\n#End If\nEnd Function";
    let shop = Shop::loaded(&[("M.bas", source)]);
    assert_eq!(shop.names(&["members", "M"]), ["h", "Peek"]);
    assert_eq!(shop.json(0, &["members", "M"])[0]["type"], "String");
    assert_eq!(shop.names(&["members", "M.Peek"]), ["a", "b"]);
}

#[test]
fn predefined_constants_are_one_and_ordinary_constants_are_invisible_to_if() {
    let source = "Const Verbose = True\n#If Not Win64 Then\nPublic narrow\n#End If\n\
                  #If Verbose Then\nPublic chatty\n#End If";
    assert_eq!(Shop::loaded(&[("M.bas", source)]).names(&["members", "M"]), ["Verbose", "narrow"]);
}

#[test]
fn a_public_field_of_an_interface_needs_accessors() {
    let crate_class = "\nImplements ISized\nPrivate Property Get ISized_Size() As Long: End Property";
    let problems = Shop::with(&[("ISized.cls", "Public Size As Long"), ("Crate.cls", crate_class)]).problems();
    assert_starts(&problems, &["Crate.cls:2:1: "]);
    assert!(problems[0].contains("Let") && problems[0].contains("ISized_Size"), "{problems:?}");
}

#[test]
fn names_outside_ascii() {
    let shop = Shop::with(&[]);
    let shift_jis = b"Attribute VB_Name = \"Report_Year End\"\r\nPublic Sub \x8f\x57\x8c\x76(): End Sub\r\n";
    shop.0.write("shop/Report.bas", shift_jis);
    shop.load(&[]);
    assert_eq!(shop.names(&["modules"]), ["Report_Year End"]);
    assert_eq!(shop.names(&["members", "Report_Year End"]), ["集計"]);
}
