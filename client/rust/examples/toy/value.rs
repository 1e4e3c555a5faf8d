//! Values, variables and expressions.

use std::{cell::RefCell, collections::BTreeMap, fmt, rc::Rc};

/// A function's variables, or a record's fields.
pub type Table = Rc<RefCell<BTreeMap<String, Value>>>;

#[derive(Clone)]
pub enum Value {
    Number(i64),
    Truth(bool),
    List(Rc<RefCell<Vec<Value>>>),
    Record(Table),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Truth(truth) => truth.fmt(out),
            Self::List(items) => write!(out, "[{} items]", items.borrow().len()),
            Self::Record(fields) => write!(out, "{{{} fields}}", fields.borrow().len()),
        }
    }
}

/// The variables in sight.
pub struct Environment<'a> {
    pub locals: &'a Table,
    pub globals: &'a Table,
}

impl Environment<'_> {
    pub fn evaluate(&self, words: &[&str]) -> Result<Value, String> {
        let (first, rest) = words.split_first().ok_or("an expression is missing")?;
        rest.chunks(2).try_fold(self.operand(first)?, |left, pair| {
            let [operator, right] = *pair else { return Err("an operand is missing".into()) };
            let (Value::Number(left), Value::Number(right)) = (left, self.operand(right)?) else {
                return Err(format!("`{operator}` needs numbers"));
            };
            Ok(match operator {
                "+" => Value::Number(left.wrapping_add(right)),
                "-" => Value::Number(left.wrapping_sub(right)),
                "<" => Value::Truth(left < right),
                "==" => Value::Truth(left == right),
                ".." => Value::List(Rc::new(RefCell::new((left..right).map(Value::Number).collect()))),
                _ => return Err(format!("`{operator}` is no operator")),
            })
        })
    }

    /// A number, `{}`, or a variable with any fields: `order.total`.
    fn operand(&self, word: &str) -> Result<Value, String> {
        match word.parse() {
            Ok(number) => Ok(Value::Number(number)),
            Err(_) if word == "{}" => Ok(Value::Record(Table::default())),
            Err(_) => {
                let (table, name) = self.locate(word)?;
                table.borrow().get(name).cloned().ok_or_else(|| format!("`{word}` has no value"))
            }
        }
    }

    /// The table that holds the last name of a path, and that name.
    pub fn locate<'p>(&self, path: &'p str) -> Result<(Table, &'p str), String> {
        let Some((owner, field)) = path.rsplit_once('.') else {
            let is_global = !self.locals.borrow().contains_key(path) && self.globals.borrow().contains_key(path);
            return Ok((if is_global { self.globals } else { self.locals }.clone(), path));
        };
        match self.operand(owner)? {
            Value::Record(fields) => Ok((fields, field)),
            _ => Err(format!("`{owner}` is no record")),
        }
    }
}
