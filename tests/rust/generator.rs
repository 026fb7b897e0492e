//! Makes random tables of nulls, extremes and odd Unicode, and random operators that fit a schema.

use fastrand::Rng;
use kqlite::functions::{self, Accepts, Function, Nature, Role};
use kqlite::types::{Schema, Type, quote_name};

/// The usual seeds, or those that `KQL_SEEDS=FIRST..END` names.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("KQL_SEEDS") else { return 0..usual };
    let (first, end) = chosen.split_once("..").expect("KQL_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Separated by ` | `.
fn literals(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "true | false | bool(null)",
        Type::Int => "int(0) | int(1) | int(-3) | int(2147483647) | int(-2147483648) | int(null)",
        Type::Long => "0 | 1 | 2 | 7 | -1 | 9223372036854775807 | long(-9223372036854775808) | long(null)",
        Type::Real => {
            "0.0 | 0.5 | 2.0 | -1.5 | 1e308 | 5e-324 | real(nan) | real(+inf) | real(-inf) | real(null)"
        }
        Type::Decimal => {
            "decimal(0) | decimal(2) | decimal(-1.5) | decimal(0.1) | decimal(1e28) | decimal(null)"
        }
        Type::Datetime => {
            "datetime(0001-01-01) | datetime(1970-01-01) | datetime(2024-02-29 23:59:59.9999999) \
             | datetime(9999-12-31 23:59:59.9999999) | datetime(null)"
        }
        Type::Timespan => "0s | 1tick | 1h | -1d | 10000000d | timespan(null)",
        Type::Guid => {
            "guid(00000000-0000-0000-0000-000000000000) | guid(ffffffff-0000-4000-8000-0123456789ab) | guid(null)"
        }
        Type::String => {
            "'' | 'a' | 'A' | 'ab a' | 'day' | '1' | '-2.5' | ' ' | 'É😀İß' | 'e\u{301}\u{202e}' | 'K\u{212a}ſ' | 'x=1 y=a' \
             | '10.0.0.1' | '2024-03-07' | '[1,\"a\"]' | '{\"a\":{\"b\":2},\"b\":null}' | '{\"a\":1,' | '%\\\\(\\n'"
        }
        Type::Dynamic | Type::Unknown => {
            "dynamic(null) | dynamic([]) | dynamic({}) | dynamic([1,2,2]) | dynamic([null,'é',[1.5]]) | dynamic('a') \
             | dynamic('') | dynamic(1) | dynamic(2.5) | dynamic(true) | dynamic({'a':{'b':[1]},'b':'1'}) \
             | dynamic({'b':1,'a':'A'}) | dynamic([9223372036854775807,datetime(2024-01-01),1h])"
        }
    }
}

/// Expressions that give the type. `<long>` stands for an expression of that type, and `<T>` for this one.
fn templates(ty: Type) -> &'static str {
    match ty {
        Type::Bool => {
            "<bool> and <bool> | <bool> or <bool> | not(<bool>) | <long> < <long> | <long> == <int> | <real> >= <long> \
             | <real> != <real> | <real> == <real> | <datetime> > <datetime> | <timespan> <= <timespan> \
             | <decimal> < <decimal> | <guid> == <guid> | <string> == <string> | <string> != <string> \
             | <string> =~ <string> | <string> has <string> | <string> !has <string> | <string> contains <string> \
             | <string> startswith <string> | <string> endswith_cs <string> | <string> hasprefix <string> \
             | <string> in ('a', '', '1') | <string> !in~ ('A', 'day') | <long> in (1, 2, long(null)) \
             | <long> between (<long> .. <long>) | <string> has_any ('a', 'y') | <string> matches regex '^a|1$' \
             | <dynamic> == <long> | <dynamic> has 'a' | isnull(<any>) | isempty(<any>) | isnotempty(<any>) | tobool(<any>)"
        }
        Type::Int => "toint(<any>) | hourofday(<datetime>)",
        Type::Long => {
            "<long> + <long> | <long> - <int> | <long> * <long> | <long> / <long> | <long> % <long> | -<long> \
             | bin(<long>, <long>) | tolong(<any>) | strlen(<string>) | array_length(<dynamic>) | tolong(<dynamic>.b)"
        }
        Type::Real => {
            "<real> + <long> | <real> * <real> | <real> / <real> | <timespan> / <timespan> | toreal(<any>)"
        }
        Type::Decimal => "<decimal> + <long> | <decimal> / <decimal> | todecimal(<any>)",
        Type::Datetime => "<datetime> + <timespan> | bin(<datetime>, <timespan>) | todatetime(<any>)",
        Type::Timespan => "<datetime> - <datetime> | <timespan> * <real> | -<timespan> | totimespan(<any>)",
        Type::Guid => "toguid(<string>)",
        Type::String => {
            "tostring(<any>) | strcat(<any>, <any>) | tolower(<string>) | substring(<string>, <long>, 2) \
             | extract('(\\\\d)', 1, <string>) | tostring(<dynamic>.a) | tostring(parse_json(<string>).a.b)"
        }
        Type::Dynamic | Type::Unknown => {
            "<dynamic>.a | <dynamic>[<long>] | <dynamic>[<string>] | <dynamic>[-1] | parse_json(<string>) \
             | parse_json(<string>).a | parse_json(<string>)[1] | pack_array(<any>, <any>) | bag_pack('a', <any>) \
             | split(<string>, ' ')"
        }
    }
}

const CHOICES: &str = "iff(<bool>, <T>, <T>) | coalesce(<T>, <T>) | case(<bool>, <T>, <bool>, <T>, <T>)";

/// `<new>` is a fresh name, `<column>` any column, `<key>` one to group or sort by, and `<call>` any function.
const OPERATORS: &str = "where <bool>; where <bool>; where <bool> and <bool>; extend <new> = <any>; \
    extend <new> = <call>; extend <new> = <call>, <new> = <call>, <new> = <call>; extend <column> = <any>; \
    project <new> = <any>, <key>, <new> = <call>; project-away <column>; take 7; count; distinct <key>, <key>; \
    summarize <aggregate>, <aggregate>; summarize <aggregate>, <aggregate> by <key>; \
    summarize <aggregate> by <key>, <new> = <string>; summarize arg_max(<key>, *) by <key>; \
    sort by <key> asc, <key> desc nulls first; sort by <key>; top 5 by <key>; top 3 by <key> asc nulls last; \
    join kind=<kind> (T | where <T bool> | take 9) on <key>; join kind=<kind> (T | take 9) on <key>, <key>; \
    lookup (T | summarize <new> = count() by <key>) on <key>; union (T | where <T bool>); \
    where <long> in (T | project long); mv-expand <new> = <dynamic>; \
    mv-expand with_itemindex = <new> <new> = <dynamic> to typeof(long), <new> = <dynamic>; \
    mv-apply item = <dynamic> on (where isnotnull(item) | summarize <new> = make_list(item), <aggregate>); \
    partition hint.strategy=native by <key> (top 2 by <key> | extend <new> = <any>); \
    serialize <new> = row_number(), <new> = prev(<any>), <new> = next(<any>, 2), <new> = row_cumsum(<long>); \
    parse <string> with <new> '=' <new>: long ' ' *; parse-where <string> with * 'a' <new>; search 'a' | project-away ['$table']; \
    top-nested 2 of <key> by count(); evaluate bag_unpack(<column>); \
    serialize | scan declare (total: long = 0) with (step s: <bool> => total = s.total + <long>;)";

/// Their answers depend on the order of additions, on the database, or may be huge.
fn is_left_out(function: &Function) -> bool {
    let rounded = ["sum", "avg", "stdev", "variance", "covariance", "tdigest"];
    let others = ["range", "repeat", "strrep", "current_database", "geo_"];
    let names = if function.nature == Nature::Aggregate { &rounded[..] } else { &others };
    names.iter().any(|name| function.name.starts_with(name))
        || !function.name.starts_with(char::is_alphabetic)
}

pub struct Generator {
    pub random: Rng,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator { random: Rng::with_seed(seed), names: 0 }
    }

    /// A column of each type, named after it, and a second one of strings.
    fn table_schema() -> Schema {
        let fields = Type::ALL.map(|ty| (ty.name(), ty));
        Schema::of(&[&fields[..], &[("text", Type::String)]].concat())
    }

    pub fn datatable(&mut self, rows: usize) -> String {
        let schema = Generator::table_schema();
        let columns: Vec<_> =
            schema.iter().map(|field| format!("['{}']: {}", field.name, field.ty)).collect();
        let cells: Vec<_> =
            (0..rows).flat_map(|_| schema.types()).map(|ty| self.pick(literals(ty), " | ")).collect();
        format!("datatable({})[{}]", columns.join(", "), cells.join(", "))
    }

    /// Usually one that the planner accepts after a table of this schema.
    pub fn operator(&mut self, schema: &Schema) -> String {
        let template = self.pick(OPERATORS, "; ");
        self.fill(template, schema, Type::Long, 2)
    }

    fn pick(&mut self, list: &'static str, separator: &str) -> &'static str {
        self.random.choice(list.split(separator).collect::<Vec<_>>()).unwrap()
    }

    fn any_type(&mut self) -> Type {
        self.random.choice(Type::ALL).unwrap()
    }

    fn column(&mut self, schema: &Schema, fits: impl Fn(Type) -> bool) -> Option<String> {
        let fitting: Vec<_> = schema.iter().filter(|field| fits(field.ty)).collect();
        Some(quote_name(&self.random.choice(fitting)?.name).into_owned())
    }

    fn expression(&mut self, schema: &Schema, ty: Type, depth: usize) -> String {
        if depth > 0 && self.random.u8(..4) < if ty == Type::Bool { 4 } else { 2 } {
            let list = if self.random.u8(..8) == 0 { CHOICES } else { templates(ty) };
            let template = self.pick(list, " | ");
            return format!("({})", self.fill(template, schema, ty, depth - 1));
        }
        let column = self.column(schema, |other| other == ty).filter(|_| self.random.u8(..3) > 0);
        column.unwrap_or_else(|| format!("({})", self.pick(literals(ty), " | ")))
    }

    fn call(&mut self, schema: &Schema, nature: Nature) -> String {
        let fitting = functions::all().filter(|function| function.nature == nature && !is_left_out(function));
        let function = self.random.choice(fitting.collect::<Vec<_>>()).unwrap();
        let signature = self.random.choice(function.signatures().flatten().collect::<Vec<_>>()).unwrap();
        let (shared, mut arguments) = (self.any_type(), Vec::new());
        for parameter in &signature.parameters {
            if parameter.is_optional && self.random.bool() {
                break;
            }
            let ty = match &parameter.accepts {
                Accepts::OneOf(types) => *self.random.choice(types).unwrap(),
                Accepts::Text => Type::String,
                Accepts::Shared => shared,
                Accepts::Any | Accepts::TypeName => self.any_type(),
            };
            arguments.push(match (&parameter.accepts, parameter.role) {
                (Accepts::TypeName, _) => format!("typeof({ty})"),
                (_, Role::Constant) => self.pick(literals(ty), " | ").to_owned(),
                _ => self.expression(schema, ty, 1),
            });
        }
        format!("{}({})", function.name, arguments.join(", "))
    }

    fn fill(&mut self, mut template: &str, schema: &Schema, own: Type, depth: usize) -> String {
        let mut text = String::new();
        while let Some((before, after)) = template.split_once('<') {
            text += before;
            let Some((hole, rest)) = after.split_once('>').filter(|_| after.starts_with(char::is_alphabetic))
            else {
                (text, template) = (text + "<", after);
                continue;
            };
            text += &self.hole(hole, schema, own, depth);
            template = rest;
        }
        text + template
    }

    fn hole(&mut self, hole: &str, schema: &Schema, own: Type, depth: usize) -> String {
        match hole {
            "new" => {
                self.names += 1;
                format!("n{}", self.names)
            }
            "column" => self.column(schema, |_| true).unwrap_or_default(),
            "key" => self.column(schema, |ty| ty != Type::Dynamic).unwrap_or_default(),
            "kind" => {
                let kinds =
                    "inner innerunique leftouter rightouter fullouter leftsemi leftanti rightsemi rightanti";
                self.pick(kinds, " ").to_owned()
            }
            "call" => self.call(schema, Nature::Pure),
            "aggregate" if self.random.u8(..4) == 0 => {
                let template =
                    self.pick("count(); sum(<long>); sumif(<int>, <bool>); avg(<long> % 100)", "; ");
                self.fill(template, schema, own, 1)
            }
            "aggregate" => self.call(schema, Nature::Aggregate),
            "T bool" => self.expression(&Generator::table_schema(), Type::Bool, depth),
            _ => {
                let ty =
                    if hole == "T" { own } else { Type::from_name(hole).unwrap_or_else(|| self.any_type()) };
                self.expression(schema, ty, depth)
            }
        }
    }
}
