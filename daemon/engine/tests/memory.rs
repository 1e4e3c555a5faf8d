//! What things really take of the allocator, beside the session's own count and their budgets.
//!
//! The allocator counts for the whole process, so this file has one test.

use peak_alloc::PeakAlloc;
use stillframe_engine::*;
use stillframe_expr::Scalar;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

type Make = fn(&mut Transaction, SymbolId, i64) -> Result<()>;

fn number(value: i64) -> Value {
    Scalar::LongLong(value).into()
}

fn text(value: impl ToString) -> Value {
    Scalar::String(value.to_string().into()).into()
}

fn create(transaction: &mut Transaction, kind: ObjectKind, symbol: Option<SymbolId>) -> Result<ObjectId> {
    transaction.create_object(NewObject { kind, symbol, ..NewObject::default() })
}

fn instance(transaction: &mut Transaction, class: SymbolId, values: impl IntoIterator<Item = Value>) -> Result<()> {
    let ObjectId(id) = create(transaction, ObjectKind::Instance, Some(class))?;
    (0..).zip(values).try_for_each(|(index, value)| transaction.store_named(id, &arcstr::format!("f{index}"), value))
}

fn list(transaction: &mut Transaction, length: i64) -> Result<()> {
    let id = create(transaction, ObjectKind::List, None)?;
    (0..length).try_for_each(|item| transaction.splice_list(id, None, 0, vec![number(item)]))
}

fn map(transaction: &mut Transaction, keys: impl IntoIterator<Item = Value>) -> Result<()> {
    let ObjectId(id) = create(transaction, ObjectKind::Map, None)?;
    keys.into_iter().try_for_each(|key| transaction.store_element(id, Step::Key(key), number(1)))
}

/// The bytes that each of so many takes, and that it counts as.
fn weigh(count: i64, make: Make) -> Result<(u64, u64)> {
    let mut session = Session::new(Profile::DYNAMIC, Settings::default(), Limits::DEFAULT);
    let mut transaction = session.begin(Terms::default())?;
    let class = transaction.define(None, Declaration::new(Kind::Class, "Point").into())?;
    make(&mut transaction, class, -1).and_then(|()| transaction.commit())?;
    session.history.end_segment();
    let (taken, counted) = (ALLOCATOR.current_usage() as u64, session.state().bytes());
    let mut transaction = session.begin(Terms::default())?;
    (0..count).try_for_each(|index| make(&mut transaction, class, index)).and_then(|()| transaction.commit())?;
    session.history.end_segment();
    Ok(((ALLOCATOR.current_usage() as u64 - taken) / count as u64, (session.state().bytes() - counted) / count as u64))
}

#[test]
fn each_thing_keeps_to_its_budget_and_is_counted_as_about_what_it_takes() -> Result<()> {
    // A budget leaves a tenth of the promise for the allocator's own use.
    let things: [(&str, i64, u64, Make); 14] = [
        ("an object of four", 5_000, 117, |it, class, _| instance(it, class, [0, 1, 2, 3].map(number))),
        ("a list of four", 5_000, 180, |it, _, _| list(it, 4)),
        ("a map of four", 5_000, 180, |it, _, _| map(it, ["a", "b", "c", "d"].map(text))),
        ("an object of sixty", 200, 2_000, |it, class, _| instance(it, class, (0..60).map(number))),
        ("short strings", 2_000, 250, |it, class, index| instance(it, class, [index, -index].map(text))),
        ("a list just past short", 100, 8_000, |it, _, _| list(it, 200)),
        ("a long list", 2, 500_000, |it, _, _| list(it, 20_000)),
        ("a map just past small", 200, 5_000, |it, _, _| map(it, (0..17).map(number))),
        ("a large map", 2, 3_000_000, |it, _, _| map(it, (0..20_000).map(number))),
        ("a record", 1_000, 1_500, |it, class, index| {
            instance(it, class, [Compound::record(vec![("x".into(), number(index))]).into()])
        }),
        ("an array", 20, 100_000, |it, class, _| {
            instance(it, class, [Compound::array(Vec::new(), (1..1_000).map(number).collect())?.into()])
        }),
        ("a variable", 2_000, 1_000, |it, _, index| it.store_named(0, &arcstr::format!("v{index}"), number(1))),
        ("a module", 2_000, 2_000, |it, _, index| {
            let members = vec![Declaration::new(Kind::Function, "work").into()];
            it.define(None, Definition { members, ..Declaration::new(Kind::Module, format!("m{index}")).into() })
                .map(drop)
        }),
        ("a frame", 2_000, 600, |it, class, _| {
            let FrameId(id) = it.call(Call { procedure: class, ..Call::default() })?;
            it.store_named(id, &"x".into(), number(1))
        }),
    ];
    let mut faults = Vec::new();
    for (name, count, budget, make) in things {
        let (taken, counted) = weigh(count, make)?;
        println!("{name} takes {taken} bytes, and counts as {counted}");
        faults.extend((taken > budget || counted < taken || counted > 3 * taken).then_some(name));
    }
    assert_eq!(faults, [""; 0]);
    Ok(())
}
