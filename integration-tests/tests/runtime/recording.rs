//! The toy interpreter, recorded.

use std::time::Duration;

use stillframe_client::proto::*;
use stillframe_integration_tests::Daemon;

use crate::{
    ide::{Ide, in_time, listing, text},
    toy::{Toy, stopped_in},
};

const SHOP: &str = "\
fn add order price
  order.total = order.total + price
  count = count + 1
end
count = 0
cart = {}
cart.total = 0
cart.sizes = 1 .. 3
call add cart 5
call add cart 7
print cart.total
";

async fn recorded(program: &str, line: u32) -> (Daemon, Toy, Ide) {
    stopped_in(Daemon::start(), program, line, true).await
}

#[tokio::test]
async fn stepping_back_finds_what_stepping_forward_saw() {
    let (_daemon, _toy, mut ide) = recorded(SHOP, 5).await;
    let mut seen = Vec::new();
    while ide.trace(0).await != "shop:11" {
        seen.push((ide.frames(0).await, ide.recorded(Place::frame(ide.frame(0).await)).await));
        ide.go(Motion::StepIn).await;
    }
    assert_eq!((seen.len(), &*seen[9].1), (10, "order = record, price = 7"));

    let mut past = ide.session.seek_back(Motion::StepIn, 0).await.unwrap();
    for (frames, locals) in seen.into_iter().rev() {
        let then = past.unwrap();
        assert_eq!(listing(&then.variables(Place::frame(frames[0].id)).await.unwrap()), locals);
        assert_eq!(then.frames(0).await.unwrap(), frames);
        past = then.seek_back(Motion::StepIn, 0).await.unwrap();
    }
}

#[tokio::test]
async fn each_write_is_kept_with_its_line() {
    let (_daemon, _toy, ide) = recorded(SHOP, 11).await;
    let writes = ide.session.writes("shop.cart.total").await.unwrap().into_iter();
    let writes = Vec::from_iter(writes.map(|it| format!("{}:{}", text(&it.value.unwrap()), it.location.unwrap().line)));
    assert_eq!(writes, ["12:2", "5:2", "0:7"]);
}

#[tokio::test]
async fn a_data_breakpoint_stops_the_statement_after_each_write() {
    let (_daemon, _toy, mut ide) = recorded(SHOP, 9).await;
    let set = ide.debugger.set_data_breakpoints(["shop.cart.total".into(), "shop.count".into()]).await.unwrap();
    for (trace, breakpoint) in [("shop.add:3 shop:9", 0), ("shop:10", 1), ("shop.add:3 shop:10", 0), ("shop:11", 1)] {
        assert_eq!(ide.go(Motion::Continue).await, trace);
        assert_eq!((ide.stop.reason(), &ide.stop.breakpoints), (StopReason::DataBreakpoint, &vec![set[breakpoint].id]));
    }
}

#[tokio::test]
async fn what_a_debugger_changes_reaches_the_program_and_the_recording() {
    let (_daemon, mut toy, mut ide) = recorded(SHOP, 10).await;
    let id = async |path: &str| ide.session.get(path).await.unwrap().as_object().unwrap().id;
    let (cart, sizes) = (Place::object(id("shop.cart").await), Place::object(id("shop.cart.sizes").await));
    ide.assign(sizes.clone().index([1]), "9").await.unwrap();
    ide.assign(cart.clone().member("total"), "100").await.unwrap();
    ide.evaluate("call add cart 1", Purpose::Repl).await.unwrap();

    assert_eq!(ide.object("cart").await, cart);
    assert_eq!(ide.list(cart.clone()).await, "sizes = [2 items], total = 101");
    assert_eq!(ide.recorded(cart).await, "total = 101, sizes = list");
    assert_eq!([ide.list(sizes.clone()).await, ide.recorded(sizes).await], ["[0] = 1, [1] = 9"; 2]);
    assert_eq!(ide.go(Motion::Next).await, "shop:11");
    ide.resume(Motion::Continue).await;
    assert_eq!(toy.finish().success(), "108\n");
}

#[tokio::test]
async fn coroutines_are_recorded_on_their_own_stacks() {
    let program = "fn work n\n  yield\n  n = n + 1\n  print n\nend\nspawn work 1\nspawn work 5\n";
    let (_daemon, _toy, mut ide) = recorded(program, 4).await;
    let past = ide.session.seek_back(Motion::Next, ide.stop.stack).await.unwrap().unwrap();
    assert_eq!(listing(&past.variables(Place::frame(ide.frame(0).await)).await.unwrap()), "n = 1");
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
    assert_eq!(ide.session.describe().await.unwrap().gaps, [0; 0]);
}

#[tokio::test]
async fn a_program_that_is_blocked_has_sent_all_that_it_did() {
    let (_daemon, mut toy, mut ide) = recorded("x = 1\nx = 2\nread x\n", 2).await;
    ide.resume(Motion::Continue).await;
    in_time(async {
        while ide.trace(0).await != "shop:3" {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
    toy.kill();
    assert_eq!((ide.end().await, &*ide.locals().await), (None, "x = 2"));
}

#[tokio::test]
async fn a_failure_leaves_its_cause_and_objects_that_have_gone_are_freed() {
    let program = "n = 0\nwhile n < 5000\n  item = {}\n  n = n + 1\nend\nfail out of stock\n";
    let (_daemon, _toy, mut ide) = recorded(program, 1).await;
    ide.resume(Motion::Continue).await;
    assert_eq!(in_time(ide.debugger.wait()).await.unwrap().exit_cause, "Failure: out of stock");

    assert!(ide.session.all(ListObjectsRequest::default()).await.unwrap().len() <= 1024);
    let last = ide.session.seek_back(Motion::StepIn, 0).await.unwrap().unwrap();
    assert_eq!(last.frames(0).await.unwrap()[0].location.unwrap().line, 6);
}
