//! How each part of an effect is stored.
//!
//! Files depend on these tags and on this order of fields, and on nothing about the engine's own layout. A variant may
//! take a new tag. Any other change needs a new [`super::FORMAT`], and a way to read the old one.

use std::sync::{Arc, LazyLock};

use arcstr::ArcStr;
use stillframe_engine::{Error as Problem, *};
use stillframe_expr::{Scalar, ScalarType, Words};

use super::{
    Lesson,
    codec::{Decoded, Decoder, Encoder, Fault, IdKind, Stored, records, stored_as, variants},
};

variants! {
    Effect {
        0 Settings(settings), 1 Writer(id, writer), 2 Symbol(id, symbol), 3 Store(place, value), 4 Stack(id, stack),
        5 Frame(id, frame), 6 Local(frame, symbol, local), 7 Location(frame, range), 8 Object(id, object),
        9 Life(object, life), 10 Splice { list, start, remove, insert }, 11 Entry { map, ticket, entry },
        12 Subscription(subscription, order), 13 Runtime(runtime), 14 Language(language), 15 Lapse(lapse),
        16 Sighting { is_fleeting }, 17 Raise(exception), 18 Lessons(revision, sealed), 19 Seat(frame, seat),
        20 Class(object, class), 21 Late { statements }, 22 Lateness(statements),
        23 Output { is_error, text }, 24 Repeat,
    }

    Value {
        0 Scalar(scalar), 1 Nothing, 2 Missing, 3 NotCaptured, 4 ErrorCode(code), 5 Decimal(digits),
        6 BigInteger(digits), 7 Bytes(bytes), 8 Compound(compound), 9 Object(id), 10 Callable(callable),
        11 Opaque(opaque), 12 Symbol(id), 13 Shown(shown), 14 Withheld(withheld), 15 Kept(list);
        Fleeting(_) as NotCaptured
    }
    Scalar {
        0 Empty, 1 Null, 2 Boolean(truth), 3 Byte(number), 4 Integer(number), 5 Long(number), 6 LongLong(number),
        7 Single(number), 8 Double(number), 9 Currency(amount), 10 Date(days), 11 String(text),
    }
    CallContext { 0 Owner(class), 1 Receiver(object) }
    Layout { 0 Array(shape), 1 Record(shape) }
    Shape {
        0 Variant, 1 Scalar(scalar), 2 FixedString(length), 3 Enum(id, name), 4 Object, 5 Class(id, name),
        6 Foreign(name), 7 Record(shape), 8 Array(shape),
    }
    ScalarType {
        0 Boolean, 1 Byte, 2 Integer, 3 Long, 4 LongLong, 5 Single, 6 Double, 7 Currency, 8 Date, 9 String,
    }

    Cell {
        0 Static(symbol), 1 Local(frame, symbol), 2 Field(object, symbol), 3 Item(list, index), 4 Entry(map, key),
        5 Temporary(id),
    }
    Part { 0 Element(indices), 1 Field(index) }
    Binding { 0 Own(value), 1 Alias(place) }
    Contents { 0 Instance, 1 List(items), 2 Map(map), 3 Environment { parent }, 4 Sketch(sketch) }
    Life { 0 Initializing(holder), 1 Alive, 2 Terminating, 3 Resurrected, 4 Fleeting, 5 Kept }

    Kind {
        0 Project, 1 Module, 2 Class, 3 Variable, 4 Constant, 5 Enum, 6 EnumMember, 7 Type, 8 Field, 9 Sub, 10 Function,
        11 PropertyGet, 12 PropertyLet, 13 PropertySet, 14 Declare, 15 Event, 16 Parameter, 17 Local,
        18 PredeclaredInstance, 19 ConditionalConstant, 20 Attribute,
    }
    Access { 0 Private, 1 Friend, 2 Public }
    Allocation { 0 None, 1 Global, 2 Module, 3 Instance, 4 Local }
    ContentKind { 0 Code, 1 Stub, 2 Source }
    AnnotationKind { 0 Globalize, 1 Filize }
    TermKind {
        0 Unknown, 1 Made, 2 Place, 3 Call, 4 Display, 5 Part, 6 Each, 7 AnyItem, 8 Collection, 9 Choice, 10 Import,
    }
    FlowKind { 0 Store, 1 Add, 2 Return, 3 Yield }
    Lesson { 0 Secret(text), 1 Alias(name), 2 Met(text), 3 Walked }
    Course { 0 Raised, 1 RaisedUncaught, 2 ProvedUncaught, 3 Arriving, 4 Escaping, 5 Passing }
    Dialect { 0 Common, 1 Vba, 2 Python, 3 JavaScript }
    Page { 0 Books, 1 Lessons, 2 Symbols(run), 3 Stacks, 4 Values(run) }
    Compare { 0 Binary, 1 Text, 2 Database }
    Reason {
        0 BadRequest, 1 RevisionMismatch, 2 BadId, 3 OutOfSequence, 4 Mirrored, 5 PositionNotKept, 6 LimitExceeded,
        7 StackOverflow, 8 SymbolNotFound, 9 AlreadyDefined, 10 WrongKind, 11 UnboundName, 12 AmbiguousName, 13 Syntax,
        14 TypeMismatch, 15 Overflow, 16 DivisionByZero, 17 OutOfBounds, 18 NotAssignable, 19 NoValue, 20 ObjectNotSet,
        21 NeedsRuntime, 22 FrameNotFound, 23 StackNotFound, 24 WrongState, 25 BadArguments, 26 ObjectNotFound,
        27 ObjectHeld, 28 TemporaryNotFound, 29 ConstantRequired, 30 Circular, 31 EmptyRange, 32 BadType,
        33 ArgumentRequired, 34 InconsistentProperty, 35 BadInterface, 36 MissingMember, 37 SignatureMismatch,
        38 BadEvent, 39 NoContent, 40 SymbolRetired, 41 CompileFailed, 42 CompilerUnavailable, 43 ClassSealed,
        44 IncompatibleReceiver, 45 WrongScope, 46 BadAnnotation, 47 UnknownFile, 48 ConflictingAnnotations,
        49 NameCollision, 50 StillReferenced, 51 TypeNotVisible, 52 NameCaptured, 53 Raises, 54 OutOfTime,
        55 NotCaptured, 56 Withheld, 57 Damaged, 58 StorageFailed,
    }
}

records! {
    Profile { ignore_case, declared_variables, reference_counts, tiered_lookup, binds_methods, seals_classes }
    Settings { defaults, lifecycle }
    Writer { last_id, sequence, mirror }
    Runtime { language, receiver_name, records, exit }
    Exit { code, cause }
    Language { dialect, words, evaluates }
    Words { for_null, for_true, for_false }
    Exception { frame, course, type_name, message }

    Census { counts, waiting, weight }
    Passes { module, procedure, line, count }
    Events { outputs, exceptions, has_failure, shallowest_call, ended, turns, versions }

    Callable { procedure, environment, context, shown }
    Opaque { type_name, text }
    Shown { meaning, words }
    Bounds { lower, upper }
    FieldShape { name, shape, as_new }

    Place { cell, path }
    Stack { name, top }
    Frame { procedure, module, stack, depth, caller, location, call_site, directives, receiver, environment, locals }
    Seat { stack, depth, caller }
    Local { symbol, binding }
    Entry { key, value }
    Glimpse { name, value }
    Subscription { source, listener, variable }

    Symbol {
        id, parent, module, project, order, version, range, declaration, visibility, allocation, exported, implicit,
        is_attribute, meaning, accrued,
    }
    Reads { parameters, takes_receiver, terms, flows, assignments, gatherers }
    Term { kind, text, line, operands }
    Flow { kind, line, source, target }
    Assignment { name, line, next_line, is_conditional }
    Content { kind, data, uses }
    Use { name, is_type }
    Annotation { kind, data }
    Meaning { shape, value, problem }
    Problem { reason, message, unbound, stub }
    Declaration { name, kind, access, modifiers, declared_type, value, header, content }
    DeclaredType { name, dimensions, length }
    Dimension { lower, upper }
    Header { directives, source, interfaces, bases, references }
    Directives { explicit, compare, base }
    Source { path, text, statements }
    Implements { name, range }
    Range { line, column, end_line, end_column }
}

/// Each modifier's bit is its index here.
const MODIFIERS: [Modifiers; 15] = {
    use Modifiers as M;
    [
        M::STATIC,
        M::AS_NEW,
        M::WITH_EVENTS,
        M::BY_VAL,
        M::BY_REF,
        M::OPTIONAL,
        M::PARAM_ARRAY,
        M::DEFAULT_MEMBER,
        M::PREDECLARED,
        M::EXPOSED,
        M::GLOBAL_NAMESPACE,
        M::DOCUMENT,
        M::PRIVATE_MODULE,
        M::LIBRARY,
        M::SUPERSEDED,
    ]
};

stored_as! {
    WriterId as u32: |id| id.0, |id| Some(WriterId(id));
    Formula as ArcStr: |formula| formula.text.clone(), |text| Formula::parse(&text).ok();
    Modifiers as u64:
        |set| (0..).zip(MODIFIERS).map(|(bit, modifier)| u64::from(set.contains(modifier)) << bit).sum(),
        |bits| Some((0..).zip(MODIFIERS).filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, it)| it).collect());
    ArrayShape as (Shape, (Box<[Bounds]>, bool)):
        |array| (array.element.clone(), (array.bounds.clone(), array.fixed)),
        |(element, (bounds, fixed))| {
            (Bounds::volume(&bounds).is_ok() && element.depth() <= Limits::NESTING).then_some(ArrayShape { element, bounds, fixed })
        };
    RecordShape as ((SymbolId, ArcStr), Box<[FieldShape]>):
        |record| ((record.symbol, record.name.clone()), record.fields.clone()),
        |((symbol, name), fields)| {
            fields.iter().all(|field| field.shape.depth() <= Limits::NESTING).then(|| RecordShape::new(symbol, name, fields))
        };
}

macro_rules! ids {
    ($($type:ident as $kind:ident),*) => {$(
        impl Stored for $type {
            #[inline(always)]
            fn write(&self, encoder: &mut Encoder) {
                encoder.id(IdKind::$kind, self.0);
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                decoder.id(IdKind::$kind).map(Self)
            }
        }
    )*};
}
ids!(SymbolId as Symbol, FrameId as Frame, StackId as Stack, ObjectId as Object, TemporaryId as Object);

/// Things that are written in full wherever they are.
macro_rules! inline {
    ($($pointer:ty),*) => {$(
        impl Stored for $pointer {
            fn write(&self, encoder: &mut Encoder) {
                (**self).write(encoder);
            }

            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                decoder.nested(Stored::read).map(Self::new)
            }
        }
    )*};
}
inline!(Arc<Vec<u8>>, Arc<Compound>, Arc<Callable>, Arc<Opaque>, Arc<Shown>, Arc<Withheld>, Arc<Sketch>, SharedFrame);

/// Things that many others share, and that a block holds once.
macro_rules! shared {
    ($($type:ty),*) => {$(
        impl Stored for Arc<$type> {
            fn write(&self, encoder: &mut Encoder) {
                encoder.once(self);
            }

            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                decoder.once()
            }
        }
    )*};
}
shared!(ArrayShape, RecordShape, Source, Content, Accrued, Reads);

/// Whether it has reads shares a byte with whether it is composed.
impl Stored for Accrued {
    fn write(&self, encoder: &mut Encoder) {
        let Self { content, composed, held, annotations, reads } = self;
        content.write(encoder);
        (u8::from(*composed) | u8::from(reads.is_some()) << 1).write(encoder);
        held.write(encoder);
        annotations.write(encoder);
        reads.iter().for_each(|reads| reads.write(encoder));
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let ((content, flags @ 0..4_u8), (held, annotations)) = decoder.read()? else { return Err(Fault::Malformed) };
        let reads = (flags & 2 != 0).then(|| decoder.read()).transpose()?;
        Ok(Self { content, composed: flags & 1 != 0, held, annotations, reads })
    }
}

impl Stored for Arc<Declaration> {
    fn write(&self, encoder: &mut Encoder) {
        static UNNAMED: LazyLock<Arc<Declaration>> =
            LazyLock::new(|| Declaration::new(Kind::Variable, "<not captured>").into());
        encoder.once(if self.modifiers.contains(Modifiers::FLEETING) { &UNNAMED } else { self });
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.once()
    }
}

/// Only its sealed form is stored, after a count. A count under 2 stands alone, for a value that has none.
impl Stored for Withheld {
    fn write(&self, encoder: &mut Encoder) {
        self.sealed.write(encoder);
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let sealed = match decoder.read()? {
            0 | 1 => &[],
            count => decoder.bytes.split_off(..count).ok_or(Fault::Malformed)?,
        };
        Ok(Self { secret: (decoder.unseal)(sealed), sealed: sealed.into() })
    }
}

/// Each frame pins its procedure, module and variables. A version that the session has anyway goes by its id.
impl Stored for Arc<Symbol> {
    fn write(&self, encoder: &mut Encoder) {
        let is_present = encoder.is_present(self);
        is_present.write(encoder);
        if is_present { self.id.write(encoder) } else { encoder.once(self) }
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        if decoder.read()? {
            decoder.state.symbol(decoder.read()?).cloned().map_err(|_| Fault::Malformed)
        } else {
            decoder.once()
        }
    }
}

impl Stored for Summary {
    fn write(&self, encoder: &mut Encoder) {
        self.effects.write(encoder);
        self.statements.write(encoder);
        self.calls.write(encoder);
        self.depths.write(encoder);
        self.born.write(encoder);
        self.written.write(encoder);
        ((self.has_gap, self.has_exception), (self.has_definition, self.has_text)).write(encoder);
        self.doubts.write(encoder);
        self.events.write(encoder);
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let ((effects, statements), (calls, (depths, (born, written)))) = decoder.read()?;
        let ((has_gap, has_exception), (has_definition, has_text)) = decoder.read()?;
        let (doubts, events) = decoder.read()?;
        Ok(Self {
            effects,
            statements,
            calls,
            depths,
            born,
            written,
            has_gap,
            has_exception,
            has_definition,
            has_text,
            doubts,
            events,
        })
    }
}

impl Stored for List {
    fn write(&self, encoder: &mut Encoder) {
        self.count().write(encoder);
        self.items().for_each(|item| item.write(encoder));
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.read::<Vec<Value>>().map(Self::from)
    }
}

impl Stored for Locals {
    fn write(&self, encoder: &mut Encoder) {
        self.count().write(encoder);
        self.each(|local| local.write(encoder));
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let locals: Vec<Local> = decoder.read()?;
        locals.is_sorted_by(|a, b| a.symbol.id < b.symbol.id).then(|| Self::from_iter(locals)).ok_or(Fault::Malformed)
    }
}

impl Stored for Map {
    fn write(&self, encoder: &mut Encoder) {
        self.count().write(encoder);
        self.with_tickets().for_each(|(ticket, entry)| {
            ticket.write(encoder);
            entry.write(encoder);
        });
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.read::<Vec<(u64, Entry)>>().map(Self::from_iter)
    }
}

impl Stored for Object {
    fn write(&self, encoder: &mut Encoder) {
        (self.symbol, self.references).write(encoder);
        self.life.write(encoder);
        self.contents().write(encoder);
        encoder.sequence(self.fields(), |(field, value), encoder| {
            field.write(encoder);
            value.write(encoder);
        });
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let ((symbol, references), (life, (contents, fields))) = decoder.read()?;
        let mut object = Self::with_fields(symbol, life, contents, fields).ok_or(Fault::Malformed)?;
        object.references = references;
        Ok(object)
    }
}

/// Of what a stop showed, only the outline is stored.
impl Stored for Sketch {
    fn write(&self, encoder: &mut Encoder) {
        let Sketch { shown, length, fields, start, items, is_fleeting: false } = self else {
            return self.outline().write(encoder);
        };
        shown.write(encoder);
        length.write(encoder);
        fields.write(encoder);
        start.write(encoder);
        items.write(encoder);
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let ((shown, length), (fields, (start, items))) = decoder.read()?;
        Ok(Self { shown, length, fields, start, items, is_fleeting: false })
    }
}

/// A part that is absent has its type's initial value.
impl Stored for Compound {
    fn write(&self, encoder: &mut Encoder) {
        self.layout.write(encoder);
        encoder.sequence(self.stored(), |(offset, value), encoder| {
            offset.write(encoder);
            value.write(encoder);
        });
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let mut compound = Self::new(decoder.read()?);
        let count = compound.count();
        for _ in 0..decoder.count()? {
            decoder.make_room::<(u64, Value)>(1)?;
            let offset = Some(decoder.read()?).filter(|offset| *offset < count).ok_or(Fault::Malformed)?;
            compound.set(offset, decoder.read()?);
        }
        Ok(compound)
    }
}
