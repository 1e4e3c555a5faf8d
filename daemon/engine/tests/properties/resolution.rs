//! The indexed lookup agrees with a scan of every symbol, tier by tier, after any defines and undefines.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// Modules, members and projects draw on the same names, so that they collide.
const NAMES: [&str; 5] = ["Ant", "Bee", "Cod", "Main", "First"];
/// In the order of priority. `Hidden` is referenced by no one.
const PROJECTS: [&str; 5] = ["Main", "VBA", "First", "Dependency", "Hidden"];
const VISIBLE: usize = 4;

/// A project's index and a name.
type Module = (usize, &'static str);

#[derive(Clone, Debug)]
enum Edit {
    Module(Module, Kind, bool),
    Member(Module, &'static str, Kind, Option<Access>),
    Local(Module, &'static str, &'static str),
    DropModule(Module),
    DropMember(Module, &'static str, Kind),
}

#[derive(Clone, Debug)]
struct Entry {
    id: SymbolId,
    kind: Kind,
    name: &'static str,
    access: Option<Access>,
    module: Module,
    procedure: Option<SymbolId>,
}

#[derive(Default)]
struct Model {
    projects: Vec<SymbolId>,
    /// Each with whether other projects see it.
    modules: BTreeMap<Module, (SymbolId, Kind, bool)>,
    members: Vec<Entry>,
}

fn edit() -> impl Strategy<Value = Edit> {
    let name = || select(&NAMES[..]);
    let module = || (prop_oneof![Just(0), 0..PROJECTS.len()], select(&NAMES[..4]));
    let kind = || select(&[Kind::Variable, Kind::Sub, Kind::Type][..]);
    let access = select(&[None, Some(Access::Private), Some(Access::Friend), Some(Access::Public)][..]);
    let module_kind = select(&[Kind::Module, Kind::Module, Kind::Class][..]);
    prop_oneof![
        4 => (module(), module_kind, any::<bool>()).prop_map(|(at, kind, open)| Edit::Module(at, kind, open)),
        12 => (module(), name(), kind(), access).prop_map(|(at, name, kind, access)| Edit::Member(at, name, kind, access)),
        4 => (module(), name(), name()).prop_map(|(at, procedure, name)| Edit::Local(at, procedure, name)),
        1 => module().prop_map(Edit::DropModule),
        2 => (module(), name(), kind()).prop_map(|(at, name, kind)| Edit::DropMember(at, name, kind)),
    ]
}

impl Model {
    fn new(session: &mut Session) -> Self {
        let define = |name: &&str| {
            let references = match *name {
                "Main" => vec!["First".into()],
                "First" => vec!["Dependency".into()],
                _ => Vec::new(),
            };
            let header = Some(Box::new(Header { references, ..Header::default() }));
            let project = Declaration { header, ..Declaration::new(Kind::Project, *name) };
            apply(session, |tx| tx.define(None, project.into())).unwrap().0
        };
        Self { projects: PROJECTS.iter().map(define).collect(), ..Self::default() }
    }

    fn member(&self, module: Module, name: &str, kind: Kind) -> Option<SymbolId> {
        self.members.iter().find(|it| (it.module, it.name, it.kind) == (module, name, kind)).map(|it| it.id)
    }

    /// `None` when the edit has nothing to apply to.
    fn edit(&mut self, session: &mut Session, edit: Edit) -> Option<()> {
        match edit {
            Edit::Module(at, _, _) if self.modules.contains_key(&at) => {}
            Edit::Module(at, kind, open) => {
                let modifiers = match (kind, open) {
                    (Kind::Class, true) => Modifiers::EXPOSED,
                    (Kind::Module, false) => Modifiers::PRIVATE_MODULE,
                    _ => Modifiers::empty(),
                };
                let definition = marked(symbol(kind, at.1, []), modifiers);
                let id = apply(session, |tx| tx.define(Some(self.projects[at.0]), definition)).unwrap().0;
                self.modules.insert(at, (id, kind, open));
            }
            Edit::Member(module, name, kind, access) => {
                let parent = self.modules.get(&module)?.0;
                let declaration = Declaration { access, ..Declaration::new(kind, name.to_uppercase()) };
                let defined = apply(session, |tx| tx.define(Some(parent), declaration.into()));
                assert_eq!(defined.is_ok(), self.member(module, name, kind).is_none());
                self.members.push(Entry { id: defined.ok()?.0, kind, name, access, module, procedure: None });
            }
            Edit::Local(module, procedure, name) => {
                let procedure = Some(self.member(module, procedure, Kind::Sub)?);
                let id = apply(session, |tx| tx.define(procedure, symbol(Kind::Local, name, []))).ok()?.0;
                self.members.push(Entry { id, kind: Kind::Local, name, access: None, module, procedure });
            }
            Edit::DropModule(at) => {
                let (id, ..) = self.modules.remove(&at)?;
                apply(session, |tx| tx.undefine(id)).unwrap();
                self.members.retain(|member| member.module != at);
            }
            Edit::DropMember(module, name, kind) => {
                let id = self.member(module, name, kind)?;
                apply(session, |tx| tx.undefine(id)).unwrap();
                self.members.retain(|member| member.id != id && member.procedure != Some(id));
            }
        }
        Some(())
    }

    /// The matches of the first tier that has any, from a module of the main project.
    fn resolve(&self, name: &str, from: Module, procedure: Option<SymbolId>, context: Context) -> Option<(Tier, Ids)> {
        let is_type = context == Context::Type;
        let named = || self.members.iter().filter(|it| it.name == name && (it.kind == Kind::Type) == is_type);
        let ids = |keep: &dyn Fn(&Entry) -> bool| named().filter(|it| keep(it)).map(|it| it.id).collect::<Ids>();
        let modules = |project: usize| -> Ids {
            let found = self.modules.iter().filter(|(at, _)| **at == (project, name)).map(|(_, module)| module);
            found
                .filter(|(_, kind, open)| (is_type || *kind == Kind::Module) && (project == 0 || *open))
                .map(|it| it.0)
                .collect()
        };
        let exports = |project: usize| {
            ids(&|it| {
                let (_, kind, open) = self.modules[&it.module];
                let is_visible =
                    match it.access.unwrap_or(if it.kind == Kind::Variable { Access::Private } else { Access::Public })
                    {
                        Access::Private => false,
                        Access::Friend => project == 0,
                        Access::Public => project == 0 || open,
                    };
                it.module.0 == project && it.procedure.is_none() && (is_type || kind == Kind::Module) && is_visible
            })
        };
        let project = |index: usize| Ids::from_iter((PROJECTS[index] == name).then_some(self.projects[index]));

        let mut tiers = vec![
            (Tier::Local, ids(&|it| procedure.is_some() && it.procedure == procedure)),
            (Tier::Module, ids(&|it| it.module == from && it.procedure.is_none())),
            (Tier::Project, &project(0) | &modules(0)),
        ];
        tiers.extend((1..VISIBLE).map(|library| (Tier::Project, project(library))));
        tiers.push((Tier::ProjectMember, exports(0)));
        tiers.extend((1..VISIBLE).map(|library| (Tier::LibraryModule, modules(library))));
        tiers.extend((1..VISIBLE).map(|library| (Tier::LibraryMember, exports(library))));
        tiers.into_iter().find(|(_, ids)| !ids.is_empty())
    }
}

type Ids = BTreeSet<SymbolId>;

fn matches(resolution: Resolution) -> Option<(Tier, Ids)> {
    let (symbols, tier) = match resolution {
        Resolution::Resolved(symbol, tier) => (vec![symbol], tier),
        Resolution::Duplicate(symbols, tier @ (Tier::Local | Tier::Module)) if symbols.len() > 1 => (symbols, tier),
        Resolution::Ambiguous(symbols, tier) if symbols.len() > 1 && tier != Tier::Module => (symbols, tier),
        Resolution::Unbound => return None,
        other => panic!("no lookup here should end as {other:?}"),
    };
    Some((tier, symbols.iter().map(|symbol| symbol.id).collect()))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn lookup_agrees_with_a_scan_of_every_symbol(rounds in vec(vec(edit(), 10..40), 1..5)) {
        let mut session = session(Profile::VBA);
        let mut model = Model::new(&mut session);
        for edits in rounds {
            edits.into_iter().for_each(|edit| _ = model.edit(&mut session, edit));
            let modules = model.modules.iter().map(|(at, module)| (*at, None, module.0));
            let procedures = model.members.iter().filter(|it| it.kind == Kind::Sub).map(|it| (it.module, Some(it.id), it.id));
            for (module, procedure, scope) in modules.chain(procedures).filter(|(module, ..)| module.0 == 0) {
                for (name, context) in NAMES.into_iter().flat_map(|name| [(name, Context::Value), (name, Context::Type)]) {
                    let found = matches(session.state().resolve(&name.to_lowercase(), scope, context));
                    prop_assert_eq!(found, model.resolve(name, module, procedure, context), "{} from {:?}", name, module);
                }
            }
        }
    }
}
