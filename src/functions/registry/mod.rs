//! The shape of a built-in. Type checks, argument errors, column names, help and the reference page
//! all come from its one entry.

mod body;
mod call;
mod coarse;
mod properties;
mod re2;
mod row;
mod signature;
pub mod vector;

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

pub use body::{
    Body, Context, Kernel, MAX_VALUE_BYTES, NewAccumulator, RowFunction, columns, ensure_value_fits, prepare,
    specialised, with_scratch,
};
pub use call::{Argument, Call, ResolvedCall, Settings, compile_regex};
pub use coarse::per_step;
pub use properties::{PerItem, Properties, Pushdown};
pub use row::{row, write};
pub use signature::{Accepts, Role, Signature};

pub struct Function {
    pub name: &'static str,
    pub about: &'static str,
    pub aliases: Vec<&'static str>,
    /// A KQL expression and its value as JSON. An aggregate's or a window function's is a whole query
    /// with one cell.
    pub examples: Vec<(&'static str, &'static str)>,
    pub naming: Naming,
    pub nature: Nature,
    pub properties: Properties,
    pub per_item: Option<PerItem>,
    /// It is true only of text that holds its second argument, so `* has 'x'` may skip a column of numbers.
    pub finds_text: bool,
    /// Every column of the row is passed after its one written argument, a flag that is false if left out.
    pub takes_row: bool,
    /// When it has several results, an index after the call picks one of them.
    pub has_indexed_results: bool,
    /// The hint when no form fits and an argument is a string.
    string_hint: Option<&'static str>,
    /// Whether a bool argument is the long 0 or 1.
    counts_bools: bool,
    forms: Vec<Form>,
}

/// How Kusto names a result that the query leaves unnamed.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    /// `Column1`.
    Anonymous,
    /// `tostring(n)` is `n`.
    Argument,
    /// `make_timespan(s)` is `s`, but a call with more arguments is anonymous.
    OnlyArgument,
    /// `strlen(s)` is `strlen_s`, given `strlen`.
    Prefixed(&'static str),
    Fixed(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Depends on its arguments alone, so it may be folded, or run once per distinct value.
    Pure,
    /// Differs from row to row, like `rand`.
    Volatile,
    /// Reads other rows, like `prev`. Its body gets the whole input as one batch.
    Window,
    Aggregate,
    /// Needs a cluster or the network, or is out of scope. The description is the error's hint.
    Refused,
}

struct Form {
    text: &'static str,
    signature: OnceLock<Option<Signature>>,
    body: Body,
}

impl Form {
    fn signature(&self) -> Option<&Signature> {
        self.signature.get_or_init(|| Signature::parse(self.text)).as_ref()
    }
}

impl Function {
    pub fn new(name: &'static str, about: &'static str) -> Function {
        let (aliases, examples, counts_bools, forms) = Default::default();
        Function {
            name,
            about,
            aliases,
            examples,
            naming: Naming::Anonymous,
            nature: Nature::Pure,
            properties: Properties::default(),
            per_item: None,
            finds_text: false,
            takes_row: false,
            has_indexed_results: false,
            string_hint: None,
            counts_bools,
            forms,
        }
    }

    pub fn operator(name: &'static str, about: &'static str) -> Function {
        let properties = Properties { is_operator: true, ..Properties::default() };
        Function { properties, ..Function::new(name, about) }
    }

    /// An aggregate, whose result is named after it and its first argument.
    pub fn aggregate(name: &'static str, about: &'static str) -> Function {
        Function::new(name, about).nature(Nature::Aggregate).naming(Naming::Prefixed(name))
    }

    pub fn refused(name: &'static str, why: &'static str) -> Function {
        Function::new(name, why).nature(Nature::Refused)
    }

    /// Another spelling, current or old.
    pub fn alias(mut self, alias: &'static str) -> Function {
        self.aliases.push(alias);
        self
    }

    pub fn naming(self, naming: Naming) -> Function {
        Function { naming, ..self }
    }

    pub fn nature(self, nature: Nature) -> Function {
        Function { nature, ..self }
    }

    pub fn cost(mut self, cost: usize) -> Function {
        self.properties.cost = Some(cost);
        self
    }

    pub fn failing(mut self) -> Function {
        self.properties.can_fail = true;
        self
    }

    pub fn reading_clock(mut self) -> Function {
        self.properties.reads_clock = true;
        self
    }

    pub fn reading_ingestion_time(mut self) -> Function {
        self.properties.reads_ingestion_time = true;
        self.nature(Nature::Volatile)
    }

    pub fn pushdown(mut self, pushdown: Pushdown) -> Function {
        self.properties.pushdown = Some(pushdown);
        self
    }

    /// A test of a list that holds when `operator` does for some item.
    pub fn any_item(self, operator: &'static str) -> Function {
        Function { per_item: Some(PerItem { operator, needs_all: false }), ..self }
    }

    /// A test of a list that holds when `operator` does for every item.
    pub fn every_item(self, operator: &'static str) -> Function {
        Function { per_item: Some(PerItem { operator, needs_all: true }), ..self }
    }

    pub fn finding_text(self) -> Function {
        Function { finds_text: true, ..self }
    }

    pub fn taking_row(self) -> Function {
        Function { takes_row: true, ..self }
    }

    pub fn indexing_results(self) -> Function {
        Function { has_indexed_results: true, ..self }
    }

    pub fn string_hint(self, hint: &'static str) -> Function {
        Function { string_hint: Some(hint), ..self }
    }

    /// Takes a bool as 0 or 1.
    pub fn counting_bools(self) -> Function {
        Function { counts_bools: true, ..self }
    }

    pub fn example(mut self, kql: &'static str, json: &'static str) -> Function {
        self.examples.push((kql, json));
        self
    }

    /// One overload; see [`Signature`]. The form that needs the mildest casts wins, then the earliest.
    pub fn form(mut self, signature: &'static str, body: Body) -> Function {
        self.forms.push(Form { text: signature, signature: OnceLock::new(), body });
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Each form as help shows it.
    pub fn usages(&self) -> impl Iterator<Item = String> {
        self.forms.iter().map(|form| format!("{}{}", self.name, form.text))
    }

    /// `None` for a form whose text is malformed, which a test rules out.
    pub fn signatures(&self) -> impl Iterator<Item = Option<&Signature>> {
        self.forms.iter().map(Form::signature)
    }
}

struct Registry {
    families: Vec<(&'static str, Vec<Function>)>,
    /// By name and by whether it is an aggregate, since a few names are both.
    places: HashMap<(&'static str, bool), (usize, usize)>,
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let families: Vec<_> = super::FAMILIES.iter().map(|(title, functions)| (*title, functions())).collect();
    let mut places = HashMap::new();
    for (family, (_, functions)) in families.iter().enumerate() {
        for (index, function) in functions.iter().enumerate() {
            places.extend(
                function.names().map(|name| ((name, function.nature == Nature::Aggregate), (family, index))),
            );
        }
    }
    Registry { families, places }
});

pub fn families() -> &'static [(&'static str, Vec<Function>)] {
    &REGISTRY.families
}

pub fn all() -> impl Iterator<Item = &'static Function> {
    families().iter().flat_map(|(_, functions)| functions)
}

pub fn scalar(name: &str) -> Option<&'static Function> {
    find(name, false)
}

pub fn aggregate(name: &str) -> Option<&'static Function> {
    find(name, true)
}

fn find(name: &str, is_aggregate: bool) -> Option<&'static Function> {
    let places: &HashMap<(&str, bool), _> = &REGISTRY.places;
    places.get(&(name, is_aggregate)).map(|&(family, index)| &REGISTRY.families[family].1[index])
}

/// Whether an example is a query, rather than an expression to print.
pub fn is_whole_query(example: &str) -> bool {
    ["print ", "range ", "datatable", "let ", "set ", "union "].iter().any(|start| example.starts_with(start))
}
