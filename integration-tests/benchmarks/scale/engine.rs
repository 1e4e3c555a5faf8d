//! The engine alone, on one thread and on two. Sessions should share nothing that slows them.

use std::{thread, time::Instant};

use stillframe_engine::*;

use crate::{median, targets};

const STORES_IN_A_BATCH: i64 = 1000;

pub fn run(stores: usize, rounds: usize) {
    let rate = |sessions: usize| {
        let start = Instant::now();
        thread::scope(|scope| {
            (0..sessions).for_each(|_| _ = scope.spawn(|| store(stores as i64).expect("it is valid")))
        });
        (sessions * stores) as f64 / start.elapsed().as_secs_f64() / 1e6
    };
    let (one, two) = (0..rounds).map(|_| (rate(1), rate(2))).unzip();
    let (one, two) = (median(one), median(two));
    targets::header();
    let beside = format!("one session: {one:.1}M/s");
    targets::row("Stores on two sessions, engine only", format!("{two:.1}M/s"), beside, two / one, "at least 1.7x");
    println!();
}

fn store(stores: i64) -> Result<()> {
    let mut session = Session::new(Profile::DYNAMIC, Settings::default(), Limits::DEFAULT);
    let route = Route { steps: [Step::Member("count".into())].into(), ..Route::default() };
    let number = |number| Value::Scalar(stillframe_expr::Scalar::LongLong(number));
    for first in (0..stores).step_by(STORES_IN_A_BATCH as usize) {
        session.history.end_segment();
        let mut transaction = session.begin(Terms::default())?;
        for value in first..first + STORES_IN_A_BATCH {
            transaction.set_value(&route, Operand::Value(number(value)))?;
            transaction.end_step()?;
        }
        transaction.commit()?;
    }
    assert_eq!(session.state().read(&route)?.0, number(stores - 1));
    Ok(())
}
