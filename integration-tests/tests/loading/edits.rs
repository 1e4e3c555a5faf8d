//! Any sequence of edits ends in the same resolutions as loading the last text afresh.

use fastrand::Rng;
use stillframe_client::{
    Session,
    proto::{
        Context, ListMembersRequest, Operation, ResolveRequest, Symbol, SymbolKind, SymbolRef, operation_result::Kind,
    },
};

use super::*;

const MODULES: [&str; 4] = ["North", "South", "East", "West"];
/// So few that they collide, hide each other and come back as another kind of thing.
const NAMES: [&str; 7] = ["a", "B", "c", "Shape", "size", "Hue", "North"];
const EDITS: usize = 24;

#[tokio::test]
async fn any_edits_end_as_a_fresh_load_does() {
    let mut compared = 0;
    for seed in 0..3 {
        let (mut rng, shop) = (Rng::with_seed(seed), Shop::loaded(&[("Fixed.bas", "Sub Go(): End Sub")]));
        let client = shop.0.client().await;
        for step in 0..EDITS {
            (0..rng.usize(1..3)).for_each(|_| edit(&shop, &mut rng));
            let edited = shop.0.run(&["load", "shop", "--json"]).json();
            // By design, a file with a new fault leaves its module as it was.
            let problems = edited["problems"].to_string();
            if problems.contains("last good definition") || problems.contains("expected") {
                continue;
            }
            let name = format!("fresh{step}");
            let fresh = shop.0.run(&["load", "shop", "--json", "--ephemeral", "--session", &name]).json();
            // Also by design, a declaration that cannot be worked out keeps the type that it last had.
            let describe = if problems == "[]" { with_type } else { without_type };
            let left = meanings(&client.session("shop"), describe).await;
            let right = meanings(&client.session(name), describe).await;
            assert_eq!(left.iter().zip(&right).find(|(left, right)| left != right), None, "seed {seed}, step {step}");
            assert_eq!(left.len(), right.len(), "seed {seed}, step {step}");
            for key in ["problems", "outside_names"] {
                assert_eq!(edited[key], fresh[key], "seed {seed}, step {step}");
            }
            compared += 1;
        }
    }
    assert!(compared >= EDITS, "only {compared} loads were compared");
}

/// Rewrites, breaks or deletes one module, which may become a class.
fn edit(shop: &Shop, rng: &mut Rng) {
    let module = rng.choice(MODULES).unwrap();
    for extension in ["bas", "cls"] {
        // At most one of them exists.
        let _ = fs::remove_file(shop.0.path().join(format!("shop/{module}.{extension}")));
    }
    let mut names = NAMES;
    rng.shuffle(&mut names);
    let members: String = names[..rng.usize(..5)].iter().map(|name| member(name, rng)).collect();
    match rng.u8(..20) {
        0 => shop.write(&format!("{module}.bas"), "Sub"),
        1..4 => {}
        4..6 => shop.write(&format!("{module}.cls"), &format!("Attribute VB_PredeclaredId = True\n{members}")),
        6..8 => shop.write(&format!("{module}.cls"), &members),
        8 => shop.write(&format!("{module}.bas"), &format!("Option Private Module\n{members}")),
        _ => shop.write(&format!("{module}.bas"), &members),
    }
}

fn member(name: &str, rng: &mut Rng) -> String {
    let access = rng.choice(["Public", "Public", "Private"]).unwrap();
    let name = if rng.bool() { name.to_uppercase() } else { name.into() };
    let other = rng.choice(NAMES).unwrap();
    let declared = rng.choice(["Long", "String", "Shape", "Hue", "South", "East.Shape"]).unwrap();
    match rng.u8(..9) {
        0 | 1 => format!("{access} {name} As {declared}\n"),
        2 => format!("{access} Const {name} = {}\n", rng.u8(1..9)),
        3 => format!("{access} Const {name} = {other} + 1\n"),
        4 => format!("Private {name}(size) As {declared}\n"),
        5 => format!("{access} Type {name}\n{other} As Long\nEnd Type\n"),
        6 => format!("{access} Enum {name}\n{other}_ = 2\n{other}\nEnd Enum\n"),
        7 => format!("{access} Property Get {name}() As {declared}\nEnd Property\n"),
        _ => format!("{access} Sub {name}()\nStatic {other} As {declared}\nEnd Sub\n"),
    }
}

/// What each name, plain and qualified, means in each context from each module and each Sub.
async fn meanings(session: &Session, describe: fn(&Symbol) -> String) -> Vec<String> {
    let mut scopes = session.all(ListMembersRequest::default()).await.unwrap();
    for module in scopes.clone() {
        scopes.extend(session.members(module.id).await.unwrap());
    }
    scopes.sort_by(|a, b| a.address.cmp(&b.address));
    let mut lines: Vec<_> = scopes.iter().map(describe).collect();

    let plain = || NAMES.into_iter().chain(MODULES).map(String::from);
    let qualified =
        || ["North", "South", "Hue"].into_iter().flat_map(|left| NAMES.map(|right| format!("{left}.{right}")));
    let (mut questions, mut operations) = (Vec::new(), Vec::<Operation>::new());
    for scope in
        scopes.iter().filter(|scope| matches!(scope.kind(), SymbolKind::Module | SymbolKind::Class | SymbolKind::Sub))
    {
        for (name, context) in
            plain().chain(qualified()).flat_map(|it| [(it.clone(), Context::Value), (it, Context::Type)])
        {
            questions.push(format!("{name} as a {context:?} in {}", scope.address));
            let scope = Some(SymbolRef::from(scope.id));
            operations.push(ResolveRequest { name, scope, context: context.into(), ..Default::default() }.into());
        }
    }
    for (question, result) in questions.iter().zip(session.apply(operations).await.unwrap().results) {
        let Some(Kind::Resolve(answer)) = result.kind else { panic!("{result:?}") };
        let answer = answer.resolution.unwrap();
        let mut symbols: Vec<_> = answer.symbol.iter().chain(&answer.candidates).map(describe).collect();
        symbols.sort();
        lines.push(format!("{question}: {:?} {:?} {symbols:?}", answer.outcome(), answer.tier()));
    }
    lines
}

fn without_type(symbol: &Symbol) -> String {
    format!("{:?} {:?} {}", symbol.access(), symbol.kind(), symbol.address)
}

fn with_type(symbol: &Symbol) -> String {
    format!("{} As {} = {:?}", without_type(symbol), symbol.r#type, symbol.value)
}
