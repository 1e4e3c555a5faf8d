//! Sequences of batches: in full from a caller with no writer, or packed from a runtime.

use fastrand::Rng;
use prost::Message;
use stillframe_engine::{ObjectId, Position, Profile, Session, Settings, State, Terms, WriterId};
use stillframe_proto as pb;
use stillframe_server::fuzzing::Journaled;

use crate::{
    MutateBytes, Seeds, Target,
    generator::Generator,
    reads::{self, request},
    sessions::{self, LIMITS, SPECIMENS},
};

pub const OPERATIONS: Target = target::<false>("operations");
pub const PACKED: Target = target::<true>("packed");

const fn target<const IS_PACKED: bool>(name: &'static str) -> Target {
    Target {
        name,
        check: |input| Script::decode(input).into_iter().for_each(|script| check(script, IS_PACKED)),
        seeds: || seeds(IS_PACKED),
        mutate: |input, rng, mutate_bytes| {
            mutate(Script::decode(input).unwrap_or_default(), IS_PACKED, rng, mutate_bytes).encode_to_vec()
        },
    }
}

#[derive(Clone, Message)]
struct Script {
    /// 1 or 2 to start from a specimen, and else from nothing.
    #[prost(uint32, tag = "1")]
    specimen: u32,
    /// A bit for each switch of the profile, and the eighth for a mirror.
    #[prost(uint32, tag = "2")]
    switches: u32,
    /// Each has names of its own. Its sequence number is filled in.
    #[prost(message, repeated, tag = "3")]
    batches: Vec<pb::StreamBatch>,
}

const VBA: u32 = 0b00_1111;
const DYNAMIC: u32 = 0b11_0000;

/// A session, and whoever writes to it.
struct Player {
    session: Session,
    writer: WriterId,
}

impl Player {
    fn new(script: &Script, is_packed: bool) -> Self {
        let is_on = |bit: u32| script.switches >> bit & 1 == 1;
        let profile = Profile {
            ignore_case: is_on(0),
            declared_variables: is_on(1),
            reference_counts: is_on(2),
            tiered_lookup: is_on(3),
            binds_methods: is_on(4),
            seals_classes: is_on(5),
        };
        let state = match script.specimen {
            number @ (1 | 2) => SPECIMENS[number as usize - 1].state().clone(),
            _ => State::new(profile, Settings::default()),
        };
        let (mut session, mut writer) = (Session::starting_from(state, LIMITS), WriterId::DAEMON);
        if is_packed {
            let mut transaction = session.begin(Terms::default()).unwrap();
            writer = transaction.grant_writer(is_on(7)).unwrap();
            transaction.commit().unwrap();
        }
        Self { session, writer }
    }

    /// Says whether the batch was accepted.
    fn play(&mut self, batch: &pb::StreamBatch) -> bool {
        let latest = self.session.state().writer(self.writer).unwrap().sequence;
        let sequence = if self.writer == WriterId::DAEMON { 0 } else { latest + 1 };
        let terms = Terms { writer: self.writer, sequence, afresh: batch.afresh, ..Terms::default() };
        sessions::transact(&mut self.session, terms, batch.clone()).is_ok()
    }

    fn next_batch(&self, rng: &mut Rng) -> pb::StreamBatch {
        Generator::new(self.session.state(), self.writer, rng.fork()).batch()
    }
}

fn check(script: Script, is_packed: bool) {
    let mut player = Player::new(&script, is_packed);
    let mut states = vec![player.session.state().clone()];
    for batch in &script.batches {
        if player.play(batch) {
            states.push(player.session.state().clone());
        }
    }
    let (session, patience) = (Journaled::of(&player.session, None).unwrap().session, Default::default());
    let mut cursors = Vec::new();
    for (index, state) in states.iter().rev().enumerate() {
        // Some come from a checkpoint, and the rest by undoing.
        cursors.retain(|_| index % 3 > 0);
        let position = Position { revision: state.revision(), step: None };
        cursors = vec![session.past(&patience).cursor_at(position, &cursors).unwrap()];
        assert!(cursors[0].state() == state, "history gives another revision {}", state.revision());
    }
    check_counts(session.state());
    sessions::check_copies(&session);
    reads::everything(session.state());
    reads::history(&session).unwrap();
}

/// An object's count is the number of places that hold it.
fn check_counts(state: &State) {
    for (ObjectId(object), _) in state.objects(None, ObjectId::MIN) {
        let explained = reads::ask(state, request!(ExplainObjectRequest { object })).unwrap();
        let count = explained.object.unwrap().references;
        assert_eq!(explained.holders.len() as u64, count.min(100), "object {object} is miscounted");
    }
}

/// Scripts of batches that were all accepted.
fn grown(is_packed: bool) -> impl Iterator<Item = (Script, Session)> {
    (0..24).map(move |index: u32| {
        let mut rng = Rng::with_seed(index.into());
        let switches = [VBA, DYNAMIC, rng.u32(..256), DYNAMIC | 1 << 7][index as usize % 4];
        let mut script = Script { specimen: index % 3, switches, batches: Vec::new() };
        let mut player = Player::new(&script, is_packed);
        for _ in 0..20 + 5 * index {
            script.batches.extend(Some(player.next_batch(&mut rng)).filter(|batch| player.play(batch)));
        }
        (script, player.session)
    })
}

pub fn grown_sessions() -> impl Iterator<Item = Session> {
    grown(false).map(|(_, session)| session)
}

pub fn grown_batches() -> impl Iterator<Item = pb::StreamBatch> {
    grown(true).flat_map(|(script, _)| script.batches)
}

fn seeds(is_packed: bool) -> Seeds {
    Box::new(grown(is_packed).map(|(script, _)| script.encode_to_vec()))
}

fn mutate(mut script: Script, is_packed: bool, rng: &mut Rng, mutate_bytes: MutateBytes) -> Script {
    let count = script.batches.len();
    let at = rng.usize(..count.max(1));
    match rng.u8(..16) {
        0 => script.switches ^= 1 << rng.u8(..8),
        1 if count > 0 => _ = script.batches.remove(at),
        2 => script.batches.truncate(at),
        3 if count > 0 => script.batches.extend(vec![script.batches[at].clone(); 1 << rng.u8(..5)]),
        4 if count > 1 => {
            // Protobuf joins two messages by joining their lists.
            let next = script.batches.remove(at.max(1)).encode_to_vec();
            script.batches[at.max(1) - 1].merge(&next[..]).unwrap();
        }
        5..8 if count > 0 => {
            let bytes = script.batches[at].encode_to_vec();
            let mutated = (0..8).find_map(|_| Message::decode(&mutate_bytes(&bytes)[..]).ok());
            script.batches[at] = mutated.unwrap_or_default();
        }
        choice => {
            // New batches fit the session as those before them leave it. Those that it refused make room.
            let (rest, mut player) =
                (script.batches.split_off(if choice == 8 { at } else { count }), Player::new(&script, is_packed));
            script.batches.retain(|batch| player.play(batch));
            script.batches.extend((0..1 << rng.u8(..5)).map(|_| player.next_batch(rng)).chain(rest));
        }
    }
    script
}

/// A generator whose batches were all refused would find nothing, and nobody would notice.
#[test]
fn most_generated_batches_are_accepted() {
    for is_packed in [false, true] {
        let accepted: usize = grown(is_packed).map(|(script, _)| script.batches.len()).sum();
        let tried: usize = (0..24).map(|index| 20 + 5 * index).sum();
        assert!(2 * accepted > tried, "{accepted} of {tried}");
    }
}
