//! What each management command does.

use super::operators::Entry;

pub static COMMANDS: &[Entry] = &[
    Entry {
        keyword: ".alter function",
        aliases: &[],
        syntax: ".alter function [with (docstring = text, folder = text, view = true)] Name(Parameter: type, ...) { body }",
        description: "Changes a stored function, which must exist.",
        example: ".create function Twice(n: long) { n * 2 };
.alter function Twice(n: real) { n * 2 };
print Twice(0.25)",
        output: "print_0:real
0.5",
    },
    Entry {
        keyword: ".append",
        aliases: &[],
        syntax: ".append Table [with (extend_schema = true)] <| query",
        description: "Adds a query's rows to a table that exists. Columns are matched by name.",
        example: ".set Ports <| print port = 22;
.append Ports <| print port = 53;
Ports",
        output: "port:long
22
53",
    },
    Entry {
        keyword: ".clear declarations",
        aliases: &[],
        syntax: ".clear declarations",
        description: "Forgets every `let`, `set` and `declare` statement that is kept from earlier cells.",
        example: ".clear declarations;
.show declarations | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".clear table",
        aliases: &[],
        syntax: ".clear table Table data",
        description: "Removes a table's rows, and keeps its columns.",
        example: ".set Ports <| print port = 22;
.clear table Ports data;
Ports | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".create function",
        aliases: &[],
        syntax: ".create function [ifnotexists] [with (docstring = text, folder = text, view = true)] Name(Parameter: type, ...) { body }",
        description: "Stores a new function in the database. Its names and types are checked when it is called.",
        example: ".create function Twice(n: long) { n * 2 };
print Twice(4)",
        output: "print_0:long
8",
    },
    Entry {
        keyword: ".create table",
        aliases: &[".create tables"],
        syntax: ".create table Table (Column: type, ...)
.create tables Table (Column: type, ...), ...",
        description: "Makes an empty table. One that exists is left as it is.",
        example: ".create table Ports (port: long);
Ports | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".create-merge table",
        aliases: &[".create-merge tables"],
        syntax: ".create-merge table Table (Column: type, ...)
.create-merge tables Table (Column: type, ...), ...",
        description: "Makes a table, or gives one that exists the columns that it lacks.",
        example: ".set Ports <| print port = 22;
.create-merge table Ports (open: bool);
Ports",
        output: "port:long, open:bool
22, null",
    },
    Entry {
        keyword: ".create-or-alter function",
        aliases: &[],
        syntax: ".create-or-alter function [with (docstring = text, folder = text, view = true)] Name(Parameter: type, ...) { body }",
        description: "Stores a function in the database, in place of any of that name.",
        example: ".create-or-alter function Twice(n: long) { n * 2 };
print Twice(4)",
        output: "print_0:long
8",
    },
    Entry {
        keyword: ".delete table",
        aliases: &[],
        syntax: ".delete table Table records [with (whatif = true)] <| Table | where condition",
        description: "Removes the rows that a query selects. With `whatif` it only counts them.",
        example: ".set Ports <| print port = 22;
.delete table Ports records <| Ports | where port < 100;
Ports | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".drop declaration",
        aliases: &[".drop declarations"],
        syntax: ".drop declaration Name [ifexists]
.drop declarations (Name, ...) [ifexists]",
        description: "Forgets kept `let`, `set` and `declare` statements, by the name that each defines or the option that it sets.",
        example: ".drop declaration query_now ifexists;
.show declarations | where Name == 'query_now' | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".drop function",
        aliases: &[".drop functions"],
        syntax: ".drop function Name [ifexists]
.drop functions (Name, ...) [ifexists]",
        description: "Removes stored functions.",
        example: ".create function Twice(n: long) { n * 2 };
.drop function Twice;
.show functions | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".drop table",
        aliases: &[".drop tables"],
        syntax: ".drop table Table [ifexists]
.drop tables (Table, ...) [ifexists]",
        description: "Removes tables with their rows.",
        example: ".set Ports <| print port = 22;
.drop table Ports;
.show tables | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".export",
        aliases: &[],
        syntax: ".export [compressed] to csv | tsv | json | parquet | arrow 'path' [with (overwrite = true)] <| query",
        description: "Writes a query's rows to one local file.",
        example: ".export to csv 'ports.csv' <| print port = 22;
file('ports.csv')",
        output: "port:long
22",
    },
    Entry {
        keyword: ".help",
        aliases: &[],
        syntax: ".help [name]",
        description: "Describes a function, an operator, a plugin, a command or a table. Without a name, it shows how to start.",
        example: ".help summarize",
        output: "",
    },
    Entry {
        keyword: ".ingest inline into table",
        aliases: &[],
        syntax: ".ingest inline into table Table <|
CSV lines",
        description: "Adds rows that are written after the command, up to a blank line. Fields go to the columns by position.",
        example: ".set Ports <| print port = 22;
.ingest inline into table Ports <|
53

Ports",
        output: "port:long
22
53",
    },
    Entry {
        keyword: ".ingest into table",
        aliases: &[],
        syntax: ".ingest into table Table ('path', ...) [with (option = value, ...)]",
        description: "Adds the rows of local files to a table that exists. It takes the options of `file()`.",
        example: ".set Ports <| print port = 22;
.export to csv 'ports.csv' <| print port = 53;
.ingest into table Ports ('ports.csv');
Ports",
        output: "port:long
22
53",
    },
    Entry {
        keyword: ".open",
        aliases: &[],
        syntax: ".open 'path'",
        description: "Switches the session to a database file, which is created if absent. It is refused while that would drop tables that are only in memory.",
        example: ".open 'case.db';
print name = current_database()",
        output: r#"name:string
"case""#,
    },
    Entry {
        keyword: ".rename table",
        aliases: &[".rename tables"],
        syntax: ".rename table Old to New
.rename tables New = Old, ...",
        description: "Renames tables, all at once.",
        example: ".set Ports <| print port = 22;
.rename table Ports to Services;
Services",
        output: "port:long
22",
    },
    Entry {
        keyword: ".save",
        aliases: &[],
        syntax: ".save 'path'",
        description: "Writes the session's tables and functions to a new database file, or to one that it saved before and nothing else has changed. The session stays where it was.",
        example: ".set Ports <| print port = 22;
.save 'case.db'",
        output: "",
    },
    Entry {
        keyword: ".set",
        aliases: &[],
        syntax: ".set Table <| query",
        description: "Stores a query's rows as a new table.",
        example: ".set Ports <| print port = 22;
Ports",
        output: "port:long
22",
    },
    Entry {
        keyword: ".set-or-append",
        aliases: &[],
        syntax: ".set-or-append Table [with (extend_schema = true)] <| query",
        description: "Adds a query's rows to a table, which is made if absent. Columns are matched by name.",
        example: ".set-or-append Ports <| print port = 22;
Ports",
        output: "port:long
22",
    },
    Entry {
        keyword: ".set-or-replace",
        aliases: &[],
        syntax: ".set-or-replace Table <| query",
        description: "Stores a query's rows and columns as a table, in place of any of that name. With `file('path')` as the query, it loads a file.",
        example: ".set Ports <| print port = 22;
.set-or-replace Ports <| print name = 'ssh';
Ports",
        output: r#"name:string
"ssh""#,
    },
    Entry {
        keyword: ".show declarations",
        aliases: &[],
        syntax: ".show declarations",
        description: "Lists the `let`, `set` and `declare` statements that are kept from cells that held nothing else, with their `Name`, `Kind` and `Statement`.",
        example: ".show declarations | where Kind == 'set' | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: ".show functions",
        aliases: &[".show function"],
        syntax: ".show functions
.show function Name",
        description: "Lists the stored functions with their text.",
        example: ".create function Twice(n: long) { n * 2 };
.show functions | project Name",
        output: r#"Name:string
"Twice""#,
    },
    Entry {
        keyword: ".show queryplan",
        aliases: &[],
        syntax: ".show queryplan <| query",
        description: "Shows how a query would run, an operator to a row, from the source downward. An operator's other inputs are indented below it, and `$1` is an unnamed column at position 1. The plan is not run, but the parts that decide it are, such as `toscalar` and the input of `pivot`.",
        example: ".show queryplan <| range n from 1 to 9 step 1 | sort by n | where n > 2 + 3",
        output: r#"Plan:string
"Scan range (n)"
"Filter n > 5"
"Sort n desc""#,
    },
    Entry {
        keyword: ".show table",
        aliases: &[],
        syntax: ".show table Table [cslschema | schema as json | details]",
        description: "Lists a table's columns, or with `details` counts its rows.",
        example: ".set Ports <| print port = 22;
.show table Ports | project AttributeName",
        output: r#"AttributeName:string
"port""#,
    },
    Entry {
        keyword: ".show tables",
        aliases: &[],
        syntax: ".show tables [details]",
        description: "Lists the tables, and with `details` counts their rows.",
        example: ".set Ports <| print port = 22;
.show tables | project TableName",
        output: r#"TableName:string
"Ports""#,
    },
];
