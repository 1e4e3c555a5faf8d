//! Steps follow one activation, through recursion, exceptions and coroutines.

use stillframe_client::proto::*;

use crate::toy::stopped_at;

const RECURSION: &str = "\
fn down n
  if 0 < n
    m = n - 1
    call down m
  end
  print n
end
call down 2
print 9
";

#[tokio::test]
async fn in_over_and_out() {
    let (_daemon, _toy, mut ide) = stopped_at(RECURSION, 8).await;
    assert_eq!(ide.go(Motion::StepIn).await, "shop.down:2 shop:8");
    assert_eq!(ide.stop.reason(), StopReason::Step);
    assert_eq!(ide.go(Motion::Next).await, "shop.down:3 shop:8");
    assert_eq!(ide.go(Motion::Next).await, "shop.down:4 shop:8");
    assert_eq!(ide.go(Motion::StepIn).await, "shop.down:2 shop.down:4 shop:8");
    assert_eq!(ide.go(Motion::StepOut).await, "shop.down:6 shop:8");
    assert_eq!(ide.go(Motion::Next).await, "shop:9");
    ide.resume(Motion::Next).await;
    assert_eq!(ide.end().await, Some(0));
}

#[tokio::test]
async fn next_over_a_recursive_call_stays_in_its_activation() {
    let (_daemon, _toy, mut ide) = stopped_at(RECURSION, 4).await;
    assert_eq!(ide.go(Motion::Next).await, "shop.down:6 shop:8");
    assert_eq!(ide.locals().await, "m = 1, n = 2");
}

#[tokio::test]
async fn a_breakpoint_ends_a_step() {
    let (_daemon, _toy, mut ide) = stopped_at(RECURSION, 8).await;
    ide.break_at(&[3]).await;
    assert_eq!(ide.go(Motion::Next).await, "shop.down:3 shop:8");
    ide.break_at(&[]).await;
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
}

#[tokio::test]
async fn next_follows_an_exception_across_three_frames() {
    let program = "fn a\n call b\nend\nfn b\n call c\nend\nfn c\n fail no\nend\ntry a\nprint 1\n";
    let (_daemon, _toy, mut ide) = stopped_at(program, 8).await;
    assert_eq!(ide.trace(0).await, "shop.c:8 shop.b:5 shop.a:2 shop:10");
    assert_eq!(ide.go(Motion::Next).await, "shop:11");
}

const TASKS: &str = "\
fn work n
  yield
  print n
end
spawn work 1
spawn work 2
yield
yield
print 3
";

#[tokio::test]
async fn next_over_a_yield_lands_in_the_same_task_and_parked_tasks_stay_visible() {
    let (_daemon, _toy, mut ide) = stopped_at(TASKS, 2).await;
    let first = ide.stop.stack;
    assert_eq!(ide.go(Motion::Next).await, "shop.work:3");
    assert_eq!((ide.stop.stack, ide.locals().await), (first, "n = 1".into()));

    let [main, one, two] = ide.session.all(ListStacksRequest::default()).await.unwrap().try_into().unwrap();
    assert_eq!((one.id, &*one.name, &*two.name), (first, "work 1", "work 2"));
    assert_eq!((ide.trace(main.id).await, ide.trace(two.id).await), ("shop:8".into(), "shop.work:2".into()));
    assert_eq!(ide.list(Place::frame(ide.frames(two.id).await[0].id)).await, "n = 2");
}

#[tokio::test]
async fn a_step_off_the_end_of_a_task_stops_in_the_next_and_the_task_is_gone() {
    let (_daemon, _toy, mut ide) = stopped_at(TASKS, 3).await;
    assert_eq!(ide.go(Motion::Next).await, "shop.work:3");
    assert_eq!(ide.locals().await, "n = 2");
    let stacks = ide.session.all(ListStacksRequest::default()).await.unwrap();
    assert_eq!(Vec::from_iter(stacks.iter().map(|stack| stack.id)), [0, ide.stop.stack]);
}

#[tokio::test]
async fn a_stack_deeper_than_the_daemon_takes_shows_its_innermost_frames() {
    let (_daemon, _toy, ide) = stopped_at(&RECURSION.replace("down 2", "down 6000"), 6).await;
    assert_eq!((ide.frames(0).await.len(), ide.locals().await), (4000, "n = 0".into()));
}
