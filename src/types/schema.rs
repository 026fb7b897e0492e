//! The types, and the named and typed columns of a table.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Int,
    Long,
    Real,
    Decimal,
    Datetime,
    Timespan,
    Guid,
    String,
    Dynamic,
    /// A type that data would decide, or that an error hid. No value has it, so a column of it holds only nulls.
    Unknown,
}

impl Type {
    pub const ALL: [Type; 10] = {
        use Type::*;
        [Bool, Int, Long, Real, Decimal, Datetime, Timespan, Guid, String, Dynamic]
    };

    pub fn name(self) -> &'static str {
        match self {
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Long => "long",
            Type::Real => "real",
            Type::Decimal => "decimal",
            Type::Datetime => "datetime",
            Type::Timespan => "timespan",
            Type::Guid => "guid",
            Type::String => "string",
            Type::Dynamic => "dynamic",
            Type::Unknown => "unknown",
        }
    }

    /// The .NET name, which `getschema` and `.show table` report.
    pub fn dotnet_name(self) -> &'static str {
        match self {
            Type::Bool => "System.SByte",
            Type::Int => "System.Int32",
            Type::Long => "System.Int64",
            Type::Real => "System.Double",
            Type::Decimal => "System.Data.SqlTypes.SqlDecimal",
            Type::Datetime => "System.DateTime",
            Type::Timespan => "System.TimeSpan",
            Type::Guid => "System.Guid",
            Type::String => "System.String",
            Type::Dynamic | Type::Unknown => "System.Object",
        }
    }

    /// Accepts every spelling that KQL does.
    pub fn from_name(name: &str) -> Option<Type> {
        Some(match name {
            "bool" | "boolean" | "int8" => Type::Bool,
            "int" | "int32" | "int16" | "uint8" | "uint16" => Type::Int,
            "long" | "int64" | "uint" | "uint32" | "uint64" | "ulong" => Type::Long,
            "real" | "double" | "float" => Type::Real,
            "decimal" => Type::Decimal,
            "datetime" | "date" => Type::Datetime,
            "timespan" | "time" => Type::Timespan,
            "guid" | "uuid" | "uniqueid" => Type::Guid,
            "string" => Type::String,
            "dynamic" => Type::Dynamic,
            _ => return None,
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Int | Type::Long)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Type::Int | Type::Long | Type::Real | Type::Decimal)
    }

    pub fn may_be(self, other: Type) -> bool {
        self == other || self == Type::Unknown
    }

    /// The type that holds both, if one does. A dynamic value yields to the other side.
    pub fn common(self, other: Type) -> Option<Type> {
        match (self, other) {
            _ if self == other => Some(self),
            (Type::Unknown, _) | (_, Type::Unknown) => Some(Type::Unknown),
            (Type::Dynamic, ty) | (ty, Type::Dynamic) => Some(ty),
            _ if self.is_number() && other.is_number() => Some(self.max(other)),
            _ => None,
        }
    }
}

/// `{:#}` adds the article.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            f.write_str(if matches!(self, Type::Int | Type::Unknown) { "an " } else { "a " })?;
        }
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, Eq)]
pub struct Field {
    pub name: Arc<str>,
    pub ty: Type,
    pub provenance: Provenance,
}

/// A column's part in the grouping that made it. Only charts ask, so fields that differ in it are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    #[default]
    Plain,
    Key,
    /// An aggregate, or a value computed from one.
    Aggregate,
}

impl PartialEq for Field {
    fn eq(&self, other: &Field) -> bool {
        self.name == other.name && self.ty == other.ty
    }
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, ty: Type) -> Field {
        Field { name: name.into(), ty, provenance: Provenance::Plain }
    }

    /// Stands for further columns that only data could name. As it is a field itself, an operator keeps it
    /// or drops it just as it would them.
    pub fn wildcard() -> Field {
        Field::new("*", Type::Unknown)
    }

    /// A join may have put a number after its name.
    pub fn is_wildcard(&self) -> bool {
        self.ty == Type::Unknown && self.name.starts_with('*')
    }

    pub fn with_provenance(self, provenance: Provenance) -> Field {
        Field { provenance, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema(Arc<[Field]>);

impl Schema {
    pub fn of(fields: &[(&str, Type)]) -> Schema {
        fields.iter().map(|&(name, ty)| Field::new(name, ty)).collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.iter().position(|field| &*field.name == name)
    }

    /// Whether it may have columns besides those that it lists. See [`Field::wildcard`].
    pub fn is_open(&self) -> bool {
        self.iter().any(Field::is_wildcard)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|field| &*field.name)
    }

    /// For storing. A database file does not record provenance, and a table must chart alike once reopened.
    pub fn without_provenance(&self) -> Schema {
        self.iter().map(|field| field.clone().with_provenance(Provenance::Plain)).collect()
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.iter().map(|field| field.ty)
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Schema {
        Schema(fields.into_iter().collect())
    }
}

impl From<Vec<Field>> for Schema {
    fn from(fields: Vec<Field>) -> Schema {
        Schema(fields.into())
    }
}
