//! No input may panic, overflow the stack or grow without bound.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stillframe_expr::{Error, Expr, Host, Operand, Scalar, evaluate, parse};

/// Knows one name, `s`.
struct OneName(Scalar);

impl Host for OneName {
    type Error = Error;

    fn reference(&mut self, reference: &Expr) -> Result<Option<Operand>, Error> {
        Ok((reference.first_name().is_some_and(|name| name == "s")).then(|| Operand::Scalar(self.0.clone())))
    }
}

fn value_with(text: &str, s: Scalar) -> Result<Scalar, Error> {
    let expr = parse(text)?;
    assert_eq!(expr, expr.clone());
    assert!(expr.references().len() <= text.len());
    evaluate(&expr, &mut OneName(s))?.into_scalar()
}

fn value(text: &str) -> Result<Scalar, Error> {
    value_with(text, Scalar::Long(1))
}

#[test]
fn the_deepest_expressions_fit_a_small_stack() {
    let shapes =
        [("(", ")"), ("-", ""), ("Not ", ""), ("Abs(", ")"), ("1 Or 1 + 1 * (", ")"), ("s(", ").a"), ("", ".a")];
    let check = move || {
        for (open, close) in shapes {
            let nested = |depth: usize| value(&format!("{}s{}", open.repeat(depth), close.repeat(depth)));
            let too_deep = (1..1000).find(|&depth| nested(depth).is_err()).expect("there is a limit");
            assert!(too_deep > 10, "{open}");
            assert!(matches!(nested(too_deep), Err(Error::TooDeep(48) | Error::TooLarge(_))), "{open}");
            assert!(matches!(nested(1_000_000), Err(Error::TooDeep(48) | Error::TooLarge(_))), "{open}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn flat_chains_may_be_long() {
    assert_eq!(value(&["s"; 20_000].join(" + ")), Ok(Scalar::Long(20_000)));
    assert_eq!(value(&["s.a(1)"; 10_000].join(" & ")), Ok(Scalar::String("1".repeat(10_000).into())));
}

#[test]
fn doubling_a_string_fails_soon() {
    for doubling in ["s & s", "s + s"] {
        let doubled = (0..21).try_fold(Scalar::String("x".into()), |s, _| value_with(doubling, s));
        assert!(matches!(doubled, Err(Error::TooLarge(_))));
    }
}

#[test]
fn extreme_values_display_as_themselves() {
    let extremes = [Scalar::Currency(i64::MIN), Scalar::LongLong(i64::MIN), Scalar::Double(f64::NEG_INFINITY)];
    for scalar in extremes.into_iter().chain([Scalar::Double(f64::NAN), Scalar::Single(f32::MAX)]) {
        assert_eq!(value(&scalar.to_string()).unwrap().coerce(scalar.scalar_type().unwrap()), Ok(scalar));
    }
}

fn scalars() -> impl Strategy<Value = Scalar> {
    prop_oneof![
        any::<bool>().prop_map(Scalar::Boolean),
        any::<u8>().prop_map(Scalar::Byte),
        any::<i16>().prop_map(Scalar::Integer),
        any::<i32>().prop_map(Scalar::Long),
        any::<i64>().prop_map(Scalar::LongLong),
        any::<f32>().prop_map(|value| Scalar::Single(value + 0.0)),
        any::<f64>().prop_map(|value| Scalar::Double(value + 0.0)),
        (any::<i64>(), 0..64).prop_map(|(units, shift)| Scalar::Currency(units >> shift)),
        (-600_000.0..2_900_000.0).prop_map(Scalar::Date),
        (-600_000..2_900_000).prop_map(|quarters| Scalar::Date(f64::from(quarters) / 4.0)),
        "[\\x00-\\x23a\u{85}\u{2028}é😀]{0,8}".prop_map(|text| Scalar::String(text.into())),
    ]
}

const OPERATORS: [&str; 17] =
    ["+", "-", "*", "/", "\\", "Mod", "^", "&", "=", "<", "Like", "Is", "And", "Or", "Xor", "Eqv", "Imp"];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_displayed_scalar_evaluates_to_itself(scalar in scalars()) {
        let literal = scalar.to_string();
        prop_assert!(!literal.contains(char::is_control));
        prop_assert_eq!(value(&literal)?.coerce(scalar.scalar_type().unwrap())?, scalar);
    }

    #[test]
    fn operators_take_any_values(left in scalars(), operator in prop::sample::select(&OPERATORS), right in scalars()) {
        let result = value_with(&format!("s {operator} ({right})"), left);
        prop_assert!(!matches!(result, Err(Error::Syntax { .. } | Error::Unbound(_))), "{:?}", result);
    }

    #[test]
    fn a_syntax_error_lies_within_the_text(text in r#"([-+*/\\^&#"()\[\].,=<>!%@$: 0-9seHé]|Not |Len|1/2/|&H){0,12}"#) {
        if let Err(Error::Syntax { offset, .. }) = value(&text) {
            prop_assert!(text.is_char_boundary(offset));
        }
    }
}
