//! A watcher's stream, and the calls that change what it hears of.

use stillframe_engine::{Position, Session, State, SymbolId};
use stillframe_expr::Patience;
use stillframe_proto::{self as pb, symbol_ref::By};
use tokio::{sync::mpsc, task::block_in_place};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::{
    call::Call,
    decode, encode,
    failure::{Failure, Result},
    registry::Registry,
    resident::{
        Live, Resident,
        post::{BACKLOG, BATCHES_A_TURN, Mail, News},
        watchers::Interest,
    },
};

pub fn watch(
    registry: &Registry,
    request: pb::WatchRequest,
) -> Result<ReceiverStream<Result<pb::WatchResponse, Status>>> {
    let resident = registry.find(&request.session)?;
    let mut live = resident.lock();
    live.present()?;
    let session = live.session.clone();
    let symbols = request.symbols.into_iter().map(|symbol| watched(session.state(), symbol, request.after.is_some()));
    let interest = Interest { symbols: symbols.collect::<Result<_>>()?, everything: request.everything };
    let mut inbox = live.watchers.add(interest.clone());
    drop(live);

    let (watcher, (outbox, receiver)) = (inbox.id, mpsc::channel(BATCHES_A_TURN));
    tokio::spawn(async move {
        let relay = async {
            let revision = request.after.unwrap_or(session.state().revision());
            let first = pb::WatchResponse { revision, watcher, ..Default::default() };
            // It takes the session in any case, which would otherwise keep all its history for as long as this lasts.
            let missed = request.after.map(|after| block_in_place(|| since(session, after, &interest)));
            for message in [first].into_iter().chain(missed.into_iter().flatten()) {
                outbox.send(Ok(message)).await.ok()?;
            }
            // Mail stays in the backlog until the stream has room for it.
            loop {
                let room = outbox.reserve_many(BATCHES_A_TURN).await.ok()?;
                room.zip(begin(inbox.next().await?, &resident, watcher))
                    .for_each(|(room, message)| room.send(Ok(message)));
            }
        };
        tokio::select! {
            None::<()> = relay => {}
            () = outbox.closed() => {}
        }
        resident.lock().watchers.remove(watcher);
    });
    Ok(ReceiverStream::new(receiver))
}

/// A watcher that resumes may not have heard yet that its symbol is undefined.
fn watched(state: &State, symbol: pb::SymbolRef, resumes: bool) -> Result<SymbolId> {
    match symbol.by {
        Some(By::Id(id)) if resumes => Ok(SymbolId(id)),
        _ => Ok(decode::referent(state, Some(symbol))?.id),
    }
}

fn begin(mail: Mail, resident: &Resident, watcher: u64) -> Vec<pb::WatchResponse> {
    match mail {
        Mail::News(news) => news.chunk_by(|a, b| a.0 == b.0).map(of_one_batch).collect(),
        Mail::Missed => {
            let mut live = resident.lock();
            live.watchers.catch_up(watcher);
            vec![resync(live.session.state())]
        }
    }
}

fn of_one_batch(news: &[(u64, News)]) -> pb::WatchResponse {
    let mut message = pb::WatchResponse::default();
    for (revision, news) in news {
        message.revision = *revision;
        match news {
            News::Relink(relink) => message.relinks.push(pb::Relink::clone(relink)),
            News::Invalidation(invalidation) => message.invalidations.push(*invalidation),
        }
    }
    message
}

/// What history tells of the time after a revision, or else a resync.
fn since(session: Session, after: u64, interest: &Interest) -> Vec<pb::WatchResponse> {
    let tell = || {
        let (mut messages, mut count, mut cursor) = (Vec::new(), 0, None);
        let patience = Patience::default();
        let past = session.past(&patience);
        past.check(Position { revision: after, step: None }).ok()?;
        for commit in past.commits_after(after, |summary| summary.has_definition) {
            let commit = &*commit.ok()?;
            if !commit.symbol_effects().any(|change| change.is_relinked() && interest.covers(change)) {
                continue;
            }
            let position = Position { revision: commit.revision, step: None };
            let then = past.cursor_at(position, cursor.as_slice()).ok()?;
            let relinks = encode::relinks(commit, then.state(), |change| interest.covers(change));
            let relinks: Vec<_> = relinks.map(|(_, relink)| relink).take(BACKLOG + 1).collect();
            count = Some(count + relinks.len()).filter(|count| *count <= BACKLOG)?;
            messages.push(pb::WatchResponse { revision: commit.revision, relinks, ..Default::default() });
            cursor = Some(then);
        }
        messages.retain(|message| !message.relinks.is_empty());
        Some(messages)
    };
    tell().unwrap_or_else(|| vec![resync(session.state())])
}

fn resync(state: &State) -> pb::WatchResponse {
    pb::WatchResponse { revision: state.revision(), resync: true, ..Default::default() }
}

pub fn subscribe(registry: &Registry, request: pb::SubscribeRequest) -> Result<pb::SubscribeResponse> {
    let resident = registry.find(&request.session)?;
    let Live { session, watchers, .. } = &mut *resident.lock();
    let state = session.state();
    let added = request.add.into_iter().map(|it| decode::referent(state, Some(it))).collect::<Result<Vec<_>>>()?;
    let ids: Vec<_> = added.iter().map(|symbol| symbol.id).collect();
    watchers.subscribe(request.watcher, &ids, &request.remove, &request.remove_sites)?;
    let references = added.into_iter().map(|symbol| encode::reference(state, symbol)).collect();
    Ok(pb::SubscribeResponse { revision: state.revision(), references })
}

pub fn plan_access(registry: &Registry, request: pb::PlanAccessRequest) -> Result<pb::PlanAccessResponse> {
    let resident = registry.find(&request.session)?;
    let plan = |state: &State| {
        let site = decode::site(state, &request)?;
        Ok::<_, Failure>((state.plan(&site)?, site, state.revision()))
    };
    let (plan, site, revision) = match (request.watcher, request.at) {
        (0, at) => plan(&resident.view(Call::UNBOUNDED, at)?).map(|(plan, _, revision)| (plan, 0, revision))?,
        (_, Some(_)) => return Err(Failure::bad_request("a site cannot be registered in the past")),
        (watcher, None) => {
            let mut live = resident.lock();
            let (plan, site, revision) = plan(live.present()?)?;
            (plan, live.watchers.add_site(watcher, site, plan)?, revision)
        }
    };
    Ok(pb::PlanAccessResponse { revision, plan: Some(encode::plan(plan)), site })
}
