//! The same operations in a large session and in one a hundredth of its size, in alternating rounds.

use std::time::{Duration, Instant};

use stillframe_client::{Client, Error, Session, proto::*};

use crate::{median, targets};

/// Each unit is a module and a class, with this many symbols between them.
pub const UNIT: usize = 100;
const MEMBERS: usize = 47;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Resolve,
    Define,
    Alternate,
    Redefine,
    Create,
    Destroy,
    Members,
}

const ROWS: [(Work, &str); 7] = [
    (Work::Resolve, "Resolve"),
    (Work::Define, "Define"),
    (Work::Alternate, "Define and resolve in turn"),
    (Work::Redefine, "Redefine"),
    (Work::Create, "Create"),
    (Work::Destroy, "Destroy"),
    (Work::Members, "List 47 members"),
];

struct Subject {
    session: Session,
    units: usize,
    draws: usize,
    /// The ids of as many objects as it has symbols.
    objects: Vec<u64>,
}

pub async fn run(client: &Client, symbols: usize, rounds: usize) -> Result<(), Error> {
    let mut subjects = [Subject::build(client, symbols / 100).await?, Subject::build(client, symbols).await?];
    targets::header();
    for (work, name) in ROWS {
        // One call hides the engine behind the wire, so batches show it too.
        let sendings = [("one call", 1, 200.min(symbols / 1000)), ("in a batch", 1_000.min(symbols / 1000), 1)];
        for (sent, size, calls) in sendings.into_iter().filter(|(_, size, _)| work != Work::Members || *size == 1) {
            let mut samples = [Vec::new(), Vec::new()];
            for _ in 0..rounds {
                for (subject, samples) in subjects.iter_mut().zip(&mut samples) {
                    samples.push(subject.round(work, size, calls).await? / (size * calls) as u32);
                }
            }
            let [small, large] = samples.map(|samples| median(samples).as_secs_f64() * 1e6);
            let (work, beside) =
                (format!("{name} among {symbols}, {sent}"), format!("{}: {small:.1} µs", symbols / 100));
            targets::row(&work, format!("{large:.1} µs"), beside, large / small, "at most 2x");
        }
    }
    println!();
    Ok(())
}

fn unit(index: usize) -> [Operation; 2] {
    let variables =
        (0..MEMBERS).map(|member| Definition::variable(format!("value{index}_{member}")).of("Long").public());
    let fields = (0..UNIT - MEMBERS - 2).map(|member| Definition::variable(format!("field{member}")).of("String"));
    let modules = [
        Definition::module(format!("Module{index}")).with(variables),
        Definition::class(format!("Class{index}")).with(fields),
    ];
    modules.map(|module| ReplaceModuleRequest { definition: Some(module), ..Default::default() }.into())
}

pub async fn session_of(client: &Client, symbols: usize) -> Result<Session, Error> {
    let (session, units) = (client.create_session("", Preset::Vba).await?, symbols / UNIT);
    for first in (0..units).step_by(200) {
        session.apply((first..units.min(first + 200)).flat_map(unit)).await?;
    }
    assert_eq!(session.describe().await?.symbols, symbols as u64);
    Ok(session)
}

impl Subject {
    async fn build(client: &Client, symbols: usize) -> Result<Self, Error> {
        let session = session_of(client, symbols).await?;
        let mut subject = Self { session, units: symbols / UNIT, draws: 0, objects: Vec::new() };
        subject.create_objects().await?;
        Ok(subject)
    }

    async fn create_objects(&mut self) -> Result<(), Error> {
        while let missing @ 1.. = self.units * UNIT - self.objects.len() {
            let operations: Vec<_> =
                (0..missing.min(10_000)).map(|_| self.operation(Work::Create, 0, &mut String::new())).collect();
            for result in self.send(operations).await? {
                let operation_result::Kind::CreateObject(created) = result else { panic!("{result:?} is no object") };
                self.objects.push(created.object);
            }
        }
        assert_eq!(self.session.describe().await?.objects, self.objects.len() as u64);
        Ok(())
    }

    /// Scatters over the whole session, so that a large one does not stay in the processor's cache.
    fn draw(&mut self, below: usize) -> usize {
        self.draws += 1;
        (self.draws.wrapping_mul(2_654_435_761) >> 8) % below
    }

    fn module(&mut self) -> SymbolRef {
        format!("Module{}", self.draw(self.units)).into()
    }

    /// Times some calls, and then takes back what they added.
    async fn round(&mut self, work: Work, size: usize, calls: usize) -> Result<Duration, Error> {
        let (mut elapsed, mut undo) = (Duration::ZERO, Vec::new());
        let mut latest = String::new();
        for call in 0..calls {
            if work == Work::Members {
                let (module, start) = (self.module(), Instant::now());
                assert_eq!(self.session.members(module).await?.len(), MEMBERS);
                elapsed += start.elapsed();
                continue;
            }
            let operations = (0..size).map(|index| self.operation(work, call * size + index, &mut latest)).collect();
            let start = Instant::now();
            let results = self.send(operations).await?;
            elapsed += start.elapsed();
            undo.extend(results.into_iter().filter_map(check));
        }
        self.session.apply(undo).await?;
        self.create_objects().await?;
        Ok(elapsed)
    }

    fn operation(&mut self, work: Work, number: usize, latest: &mut String) -> Operation {
        let module = Some(self.module());
        let resolve = |name| ResolveRequest { name, scope: module.clone(), ..Default::default() };
        match (work, number % 2) {
            (Work::Define, _) | (Work::Alternate, 0) => {
                *latest = format!("fresh{}", self.draws);
                let definition = Some(Definition::variable(latest.as_str()).of("Long").public());
                Operation::from(DefineRequest { parent: module, definition, ..Default::default() })
            }
            (Work::Alternate, _) => Operation::from(resolve(latest.clone())),
            (Work::Redefine, _) => {
                let unit = self.draw(self.units);
                let variable = Definition::variable(format!("value{unit}_{}", self.draw(MEMBERS))).public();
                let declared = DeclaredType::fixed_string(&(self.draws % 60_000 + 1).to_string());
                let (parent, definition) = (Some(format!("Module{unit}").into()), Some(variable.of(declared)));
                Operation::from(RedefineRequest { parent, definition, ..Default::default() })
            }
            (Work::Destroy, _) => {
                let index = self.draw(self.objects.len());
                Operation::from(DestroyObjectRequest { object: self.objects.swap_remove(index), ..Default::default() })
            }
            (Work::Create, _) => {
                let symbol = Some(format!("Class{}", self.draw(self.units)).into());
                Operation::from(CreateObjectRequest { symbol, ..Default::default() })
            }
            _ => Operation::from(resolve(format!("value{}_{}", self.draw(self.units), self.draw(MEMBERS)))),
        }
    }

    /// One operation goes as its own RPC.
    async fn send(&self, operations: Vec<Operation>) -> Result<Vec<operation_result::Kind>, Error> {
        use operation::Kind::{CreateObject, Define, DestroyObject, Redefine, Resolve};
        use operation_result::Kind as Answer;
        Ok(match &operations[..] {
            [Operation { kind: Some(Resolve(request)) }] => {
                vec![Answer::Resolve(self.session.call(*request.clone()).await?.into())]
            }
            [Operation { kind: Some(Define(request)) }] => {
                vec![Answer::Define(self.session.call(*request.clone()).await?.into())]
            }
            [Operation { kind: Some(Redefine(request)) }] => {
                vec![Answer::Redefine(self.session.call(*request.clone()).await?.into())]
            }
            [Operation { kind: Some(DestroyObject(request)) }] => {
                vec![Answer::DestroyObject(self.session.call(*request.clone()).await?.into())]
            }
            [Operation { kind: Some(CreateObject(request)) }] => {
                vec![Answer::CreateObject(self.session.call(*request.clone()).await?.into())]
            }
            _ => {
                let reply = self.session.apply(operations).await?;
                reply.results.into_iter().filter_map(|result| result.kind).collect()
            }
        })
    }
}

/// Checks a result, and returns the operation that undoes it. That one fails if the result was wrong.
fn check(result: operation_result::Kind) -> Option<Operation> {
    match result {
        operation_result::Kind::Define(defined) => {
            Some(UndefineRequest { symbol: Some(defined.symbol.into()), ..Default::default() }.into())
        }
        operation_result::Kind::CreateObject(created) => {
            Some(DestroyObjectRequest { object: created.object, ..Default::default() }.into())
        }
        operation_result::Kind::Resolve(answer) => {
            assert_eq!(answer.resolution.map(|resolution| resolution.outcome()), Some(Outcome::Resolved));
            None
        }
        operation_result::Kind::Redefine(_) | operation_result::Kind::DestroyObject(_) => None,
        other => panic!("no operation here gives {other:?}"),
    }
}
