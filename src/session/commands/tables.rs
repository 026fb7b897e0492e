//! The commands that create, fill, rename, drop and describe tables.

use super::Runner;
use crate::error::{Error, Result};
use crate::formats::OpenFiles;
use crate::parser::ast::{Body, ColumnDeclaration, Name, StoreMode, TableAspect};
use crate::runtime::Control;
use crate::storage::{Snapshot, Transaction};
use crate::types::{Dynamic, Field, Scalar, Schema, Table, Type, quote_name};

/// The receipt of a command that stored or deleted rows.
pub fn counted(table: &Name, column: &str, rows: usize) -> Table {
    let schema = Schema::of(&[("TableName", Type::String), (column, Type::Long)]);
    Table::from_rows(schema, &[vec![Scalar::of(&table.text), Scalar::of(rows)]])
}

pub fn strings(names: &[&str]) -> Vec<Field> {
    names.iter().map(|name| Field::new(*name, Type::String)).collect()
}

impl Runner<'_> {
    /// Writes to one table. An error that points nowhere points at its name.
    pub fn write<T>(
        &self,
        table: &Name,
        work: impl FnMut(&mut Transaction, &OpenFiles) -> Result<T>,
    ) -> Result<T> {
        self.session.write(self.control, work).map_err(|error| error.at(table.span))
    }

    pub fn create_tables(&self, tables: &[(Name, Vec<ColumnDeclaration>)], merge: bool) -> Result<Table> {
        self.properties.allow(&["folder", "docstring"])?;
        self.session.write(self.control, |transaction, _| {
            for (name, columns) in tables {
                self.create_table(transaction, &name.text, columns, merge)
                    .map_err(|error| error.at(name.span))?;
            }
            list_schemas(transaction, tables.iter().map(|(name, _)| name), json_schema)
        })
    }

    fn create_table(
        &self,
        transaction: &mut Transaction,
        name: &str,
        columns: &[ColumnDeclaration],
        merge: bool,
    ) -> Result<()> {
        let field = |column: &ColumnDeclaration| Field::new(&*column.name.text, column.ty);
        if !transaction.has_table(name)? {
            transaction.replace(name, &Table::new(columns.iter().map(field).collect(), Vec::new()))?;
        } else if merge {
            let (schema, mut added) = (transaction.table_schema(name)?, Vec::new());
            for column in columns {
                match schema.position(&column.name.text).map(|place| schema[place].ty) {
                    None => added.push(field(column)),
                    Some(ty) if ty == column.ty => {}
                    Some(ty) => {
                        let message = format!(
                            "column `{}` of table `{name}` is {ty}, not {}",
                            column.name.text, column.ty
                        );
                        return Err(Error::schema(message)
                            .at(column.name.span)
                            .hint("change a type with `.set-or-replace`"));
                    }
                }
            }
            transaction.add_columns(name, &added)?;
        } else {
            return Ok(());
        }
        self.annotate(transaction, name)
    }

    fn annotate(&self, transaction: &mut Transaction, name: &str) -> Result<()> {
        let notes = self.properties.notes(transaction.table_notes(name)?);
        transaction.set_notes(name, &notes)
    }

    pub fn store(&self, table: &Name, mode: StoreMode, query: &Body) -> Result<Table> {
        self.properties.allow(&["folder", "docstring", "extend_schema", "recreate_schema"])?;
        let extends = self.properties.flag("extend_schema")?.unwrap_or(false);
        self.write(table, |transaction, files| {
            let source = &self.script.source;
            let plan =
                self.script.planning(transaction, files, |it| it.stored_body(query, source, table, mode))?;
            let rows = self.script.store(transaction, files, &table.text, &plan, mode, extends)?;
            self.annotate(transaction, &table.text)?;
            Ok(counted(table, "RowCount", rows))
        })
    }

    pub fn clear_table(&self, table: &Name) -> Result<Table> {
        self.write(table, |transaction, _| transaction.clear(&table.text))?;
        Ok(Table::from_rows(strings(&["Status"]).into(), &[vec![Scalar::of("Success")]]))
    }

    pub fn rename_tables(&self, names: &[(Name, Name, bool)]) -> Result<Table> {
        self.session.write(self.control, |transaction, _| {
            let mut pairs = Vec::new();
            for (old, new, if_exists) in names {
                if !if_exists || transaction.has_table(&old.text)? {
                    pairs.push((&*old.text, &*new.text));
                }
            }
            transaction.rename(&pairs)?;
            list_tables(transaction)
        })
    }

    pub fn drop_tables(&self, tables: &[Name], if_exists: bool) -> Result<Table> {
        self.session.write(self.control, |transaction, _| {
            for table in tables {
                if !if_exists || transaction.has_table(&table.text)? {
                    transaction.drop_table(&table.text).map_err(|error| error.at(table.span))?;
                }
            }
            list_tables(transaction)
        })
    }

    pub fn show_details(&self) -> Result<Table> {
        let database = self.snapshot();
        list_details(&database, &database.table_names()?, self.control)
    }

    pub fn show_table(&self, table: &Name, aspect: TableAspect) -> Result<Table> {
        let database = &self.snapshot();
        let shown = match aspect {
            TableAspect::Details => list_details(database, std::slice::from_ref(&table.text), self.control),
            TableAspect::Schema => list_schemas(database, [table], json_schema),
            TableAspect::CslSchema => list_schemas(database, [table], csl_schema),
            TableAspect::Columns => database.table_schema(&table.text).map(|schema| {
                let row = |field: &Field| vec![Scalar::of(&*field.name), Scalar::of(field.ty.name())];
                let rows: Vec<_> = schema.iter().map(row).collect();
                Table::from_rows(strings(&["AttributeName", "AttributeType"]).into(), &rows)
            }),
        };
        shown.map_err(|error| error.at(table.span))
    }
}

pub fn list_tables(database: &Snapshot) -> Result<Table> {
    let rows =
        database.table_names()?.iter().map(|name| describe(database, name)).collect::<Result<Vec<_>>>()?;
    Ok(Table::from_rows(strings(&DESCRIPTION).into(), &rows))
}

fn list_details(database: &Snapshot, names: &[String], control: &Control) -> Result<Table> {
    let row = |name: &String| {
        let details = database.table_details(name, control)?;
        Ok([describe(database, name)?, vec![Scalar::of(details.extents), Scalar::of(details.rows)]].concat())
    };
    let counts = ["TotalExtents", "TotalRowCount"].map(|name| Field::new(name, Type::Long));
    let schema = strings(&DESCRIPTION).into_iter().chain(counts).collect();
    Ok(Table::from_rows(schema, &names.iter().map(row).collect::<Result<Vec<_>>>()?))
}

fn list_schemas<'n>(
    database: &Snapshot,
    names: impl IntoIterator<Item = &'n Name>,
    spell: fn(&str, &Schema) -> String,
) -> Result<Table> {
    let row = |Name { text: name, .. }: &Name| {
        let mut row = describe(database, name)?;
        row.insert(1, Scalar::of(spell(name, &database.table_schema(name)?)));
        Ok(row)
    };
    let mut fields = strings(&DESCRIPTION);
    fields.insert(1, Field::new("Schema", Type::String));
    Ok(Table::from_rows(fields.into(), &names.into_iter().map(row).collect::<Result<Vec<_>>>()?))
}

fn describe(database: &Snapshot, name: &str) -> Result<Vec<Scalar>> {
    let notes = database.table_notes(name)?;
    Ok([name, &database.database_name(), &notes.folder, &notes.docstring].map(Scalar::of).into())
}

/// The columns of [`describe`].
const DESCRIPTION: [&str; 4] = ["TableName", "DatabaseName", "Folder", "DocString"];

fn csl_schema(_table: &str, schema: &Schema) -> String {
    schema
        .iter()
        .map(|field| format!("{}:{}", quote_name(&field.name), field.ty))
        .collect::<Vec<_>>()
        .join(",")
}

fn json_schema(table: &str, schema: &Schema) -> String {
    let column = |Field { name, ty, .. }: &Field| {
        Dynamic::bag([("Name", &**name), ("Type", ty.dotnet_name()), ("CslType", ty.name())])
    };
    let columns = Dynamic::array(schema.iter().map(column));
    Dynamic::bag([("Name", Dynamic::new(table)), ("OrderedColumns", columns)]).value().to_json()
}
