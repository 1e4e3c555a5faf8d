//! Looking at a stopped program's values, and changing them.

use stillframe_client::proto::*;
use stillframe_integration_tests::Daemon;

use crate::{
    ide::{Ide, listing, text},
    toy::{Toy, stopped_at},
};

const SHOP: &str = "\
fn sell price
  total = price + 1
  print total
  print order.count
  print stock
end
fn spin
  while 0 < 1
  end
end
stock = 5
rows = 0 .. 1000000
order = {}
order.count = 2
order.me = order
call sell 10
";
const GLOBALS: &str = "order = {2 fields}, rows = [1000000 items], stock = 5";

#[tokio::test]
async fn every_frame_and_the_module_show_their_own_variables() {
    let (_daemon, _toy, ide) = stopped_at(SHOP, 3).await;
    assert_eq!(ide.locals().await, "price = 10, total = 11");
    assert_eq!(ide.list(Place::frame(ide.frame(1).await)).await, GLOBALS);
    assert_eq!(ide.list(Place::scope("shop")).await, GLOBALS);
    let source = GetSourceRequest { of: Some(get_source_request::Of::Frame(ide.frame(0).await)), ..Default::default() };
    assert_eq!(ide.session.call(source).await.unwrap().source.unwrap().text, SHOP);
}

#[tokio::test]
async fn a_cycle_expands_as_deep_as_anyone_asks() {
    let (_daemon, _toy, ide) = stopped_at(SHOP, 3).await;
    let mut order = ide.object("order").await;
    for _ in 0..50 {
        let fields = ide.session.variables(order).await.unwrap();
        assert_eq!(listing(&fields), "count = 2, me = {2 fields}");
        order = Place::object(fields[1].value.as_ref().unwrap().as_object().unwrap().id);
    }
}

#[tokio::test]
async fn a_huge_list_is_sent_a_page_at_a_time() {
    let (_daemon, _toy, ide) = stopped_at(SHOP, 3).await;
    let (place, page) = (Some(ide.object("rows").await), Some(Page { start: 999_998, limit: 100 }));
    let last = ide.session.call(ListVariablesRequest { place, page, ..Default::default() }).await.unwrap();
    assert_eq!((&*listing(&last.variables), last.indexed), ("[999998] = 999998, [999999] = 999999", 1_000_000));
    assert!(ide.session.describe().await.unwrap().bytes < 100_000);
}

#[tokio::test]
async fn the_runtime_evaluates_and_words_its_own_failures() {
    let (_daemon, _toy, ide) = stopped_at(SHOP, 3).await;
    assert_eq!(text(&ide.evaluate("total + stock", Purpose::Hover).await.unwrap().unwrap()), "16");
    let failure = ide.evaluate("total + order", Purpose::Watch).await.unwrap_err();
    assert_eq!((failure.reason(), &*failure.to_string()), (Some(Reason::RuntimeError), "`+` needs numbers"));
}

#[tokio::test]
async fn code_that_the_console_runs_meets_no_breakpoint_and_moves_no_frame() {
    let (_daemon, _toy, mut ide) = stopped_at(SHOP, 3).await;
    ide.break_at(&[2]).await;
    assert_eq!(ide.evaluate("call sell 70", Purpose::Repl).await.unwrap(), None);
    assert_eq!(ide.go(Motion::Next).await, "shop.sell:4 shop:16");
    assert_eq!(String::from_iter(ide.take_output().into_iter().map(|(_, text)| text)), "71\n2\n5\n11\n");
}

#[tokio::test]
async fn an_evaluation_that_never_ends_is_interrupted() {
    let daemon = Daemon::start_with(&["--callback-timeout-ms", "500"]);
    let mut toy = Toy::start(&daemon, SHOP, &[("STILLFRAME_WAIT", "1")]);
    let mut ide = Ide::attach(&daemon, "toy", &toy.path.to_string_lossy()).await;
    ide.break_at(&[3]).await;
    ide.start().await;
    ide.stop().await;
    assert_eq!(ide.evaluate("call spin", Purpose::Repl).await.unwrap_err().reason(), Some(Reason::RuntimeTimeout));
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
    assert_eq!(toy.finish().success(), "11\n2\n5\n");
}

#[tokio::test]
async fn assignments_reach_the_programs_own_variables() {
    let (_daemon, mut toy, mut ide) = stopped_at(SHOP, 3).await;
    assert_eq!(ide.assign(Place::frame(ide.frame(0).await).member("total"), "price + 90").await.unwrap(), "100");
    assert_eq!(ide.locals().await, "price = 10, total = 100");
    ide.assign(ide.object("order").await.member("count"), "3").await.unwrap();
    ide.assign("order.me.count".into(), "order.count + 4").await.unwrap();
    let module = ide.session.symbol("shop").await.unwrap().id;
    ide.assign(Place::scope(module).member("stock"), "6").await.unwrap();

    let rows = ide.object("rows").await;
    ide.assign(rows.clone().index([1]), "42").await.unwrap();
    let (place, page) = (Some(rows.clone()), Some(Page { start: 0, limit: 2 }));
    let first = ide.session.call(ListVariablesRequest { place, page, ..Default::default() }).await.unwrap();
    assert_eq!(listing(&first.variables), "[0] = 0, [1] = 42");

    for (place, value) in [(rows.clone().index([-1]), "1"), (rows.index([1_000_000]), "1"), ("total".into(), "what")] {
        assert_eq!(ide.assign(place, value).await.unwrap_err().reason(), Some(Reason::RuntimeError));
    }
    ide.resume(Motion::Continue).await;
    ide.end().await;
    assert_eq!(toy.finish().success(), "100\n7\n6\n");
}

#[tokio::test]
async fn nothing_of_one_stop_is_left_at_the_next() {
    let (_daemon, _toy, mut ide) = stopped_at(SHOP, 3).await;
    let (frame, order) = (Place::frame(ide.frame(0).await), ide.object("order").await);
    ide.go(Motion::Next).await;
    assert_eq!(ide.session.variables(frame).await.unwrap_err().reason(), Some(Reason::FrameNotFound));
    assert_eq!(ide.session.variables(order).await.unwrap_err().reason(), Some(Reason::ObjectNotFound));
}

#[tokio::test]
async fn a_name_too_long_for_the_daemon_is_cut_between_characters() {
    let (_daemon, _toy, ide) = stopped_at(&format!("{} = 1\nprint 2\n", "é".repeat(2000)), 2).await;
    assert_eq!(ide.locals().await, format!("{}… = 1", "é".repeat(498)));
}
