//! From an event's XML, which is as Event Viewer shows it, to a row.

use std::borrow::Cow;

use evtx::SerializedEvtxRecord;
use indexmap::IndexMap;
use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::types::{
    BagWriter, Column, ColumnBuilder, Datetime, Dynamic, MAX_JSON_DEPTH, Timespan, Type, Value,
};

pub struct EventColumn {
    pub name: &'static str,
    pub ty: Type,
    /// The element of `System` that holds it, and the attribute unless it is that element's text.
    source: (&'static str, Option<&'static str>),
}

const fn column(
    name: &'static str,
    ty: Type,
    element: &'static str,
    attribute: Option<&'static str>,
) -> EventColumn {
    EventColumn { name, ty, source: (element, attribute) }
}

pub const COLUMNS: [EventColumn; 19] = [
    column("TimeGenerated", Type::Datetime, "TimeCreated", Some("SystemTime")),
    column("EventID", Type::Int, "EventID", None),
    column("Computer", Type::String, "Computer", None),
    column("Channel", Type::String, "Channel", None),
    column("Provider", Type::String, "Provider", Some("Name")),
    column("EventRecordId", Type::Long, "EventRecordID", None),
    column("Level", Type::Int, "Level", None),
    column("Task", Type::Int, "Task", None),
    column("Opcode", Type::Int, "Opcode", None),
    column("Version", Type::Int, "Version", None),
    column("Qualifiers", Type::Int, "EventID", Some("Qualifiers")),
    column("ProcessId", Type::Long, "Execution", Some("ProcessID")),
    column("ThreadId", Type::Long, "Execution", Some("ThreadID")),
    column("Keywords", Type::String, "Keywords", None),
    column("UserId", Type::String, "Security", Some("UserID")),
    column("ActivityId", Type::String, "Correlation", Some("ActivityID")),
    column("RelatedActivityId", Type::String, "Correlation", Some("RelatedActivityID")),
    column("ProviderGuid", Type::String, "Provider", Some("Guid")),
    column("EventData", Type::Dynamic, "", None),
];
const SYSTEM_COLUMNS: usize = COLUMNS.len() - 1;
/// Each level may be both an array and a bag.
const MOST_DEPTH: usize = MAX_JSON_DEPTH / 2 - 1;

/// The wanted columns of some events.
pub struct Rows {
    columns: Vec<Option<ColumnBuilder>>,
    count: usize,
}

impl Rows {
    pub fn new(wanted: &[bool]) -> Rows {
        let columns =
            COLUMNS.iter().zip(wanted).map(|(it, wanted)| wanted.then(|| ColumnBuilder::new(it.ty)));
        Rows { columns: columns.collect(), count: 0 }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn finish(self) -> (usize, Vec<Option<Column>>) {
        (self.count, self.columns.into_iter().map(|column| column.map(ColumnBuilder::finish)).collect())
    }

    /// `None` if it is no event. That depends only on `System`, so every query sees the same rows.
    pub fn push(&mut self, record: &SerializedEvtxRecord<String>) -> Option<()> {
        let mut xml = Reader::from_str(&record.data);
        xml.config_mut().expand_empty_elements = true;
        while !matches!(xml.read_event().ok()?, Event::Start(tag) if tag.local_name().as_ref() == "Event") {
            (xml.buffer_position() < record.data.len() as u64).then_some(())?;
        }
        let mut sections = std::iter::from_fn(|| next_child(&mut xml));
        let system = sections.next()?.filter(|it| it.name() == "System")?;
        let mut texts: [Cow<str>; SYSTEM_COLUMNS] = Default::default();
        for element in &system.children {
            for (text, column) in
                texts.iter_mut().zip(&COLUMNS).filter(|(_, it)| it.source.0 == element.name())
            {
                *text = column
                    .source
                    .1
                    .map_or(Some(element.text.clone()), |it| element.attribute(it))
                    .unwrap_or_default();
            }
        }
        let mut values = [Value::Null; SYSTEM_COLUMNS];
        for ((value, text), column) in values.iter_mut().zip(&texts).zip(&COLUMNS) {
            *value = match (column.ty, text.trim_ascii()) {
                (Type::String, _) => Value::String(text),
                (Type::Datetime, "") => Value::Datetime(written_at(record)?),
                (_, "") => Value::Null,
                (Type::Datetime, text) => Value::Datetime(Datetime::parse(text)?),
                (Type::Int, text) => Value::Int(text.parse().ok()?),
                (_, text) => Value::Long(text.parse().ok()?),
            };
        }
        for (out, value) in self.columns.iter_mut().zip(values) {
            out.iter_mut().for_each(|out| out.push(value));
        }
        if let Some(Some(out)) = self.columns.get_mut(SYSTEM_COLUMNS) {
            match sections.collect::<Option<Vec<_>>>() {
                Some(sections) => write_data(&sections, &mut out.bag()),
                None => out.bag().insert("Xml", record.data.as_str()),
            }
        }
        self.count += 1;
        Some(())
    }
}

/// The time in a record's own header.
fn written_at(record: &SerializedEvtxRecord<String>) -> Option<Datetime> {
    let ticks = record.timestamp.as_nanosecond() / i128::from(1000 / Timespan::MICROSECOND);
    Datetime::UNIX_EPOCH.plus(ticks.try_into().ok()?)
}

struct Element<'x> {
    tag: BytesStart<'x>,
    text: Cow<'x, str>,
    children: Vec<Element<'x>>,
}

/// The next element in the one that is open, which is `Some(None)` if it is malformed.
fn next_child<'x>(xml: &mut Reader<&'x [u8]>) -> Option<Option<Element<'x>>> {
    loop {
        match xml.read_event() {
            Ok(Event::Start(tag)) => return Some(Element::read(xml, tag, 1)),
            Ok(Event::End(_)) => return None,
            Ok(Event::Eof) | Err(_) => return Some(None),
            Ok(_) => {}
        }
    }
}

impl<'x> Element<'x> {
    /// Line ends stay as Windows wrote them, where a conforming parser would change them.
    fn read(xml: &mut Reader<&'x [u8]>, tag: BytesStart<'x>, depth: usize) -> Option<Element<'x>> {
        (depth <= MOST_DEPTH).then_some(())?;
        let mut element = Element { tag, text: Cow::Borrowed(""), children: Vec::new() };
        loop {
            match xml.read_event().ok()? {
                Event::Start(tag) => element.children.push(Element::read(xml, tag, depth + 1)?),
                Event::End(_) => return Some(element),
                Event::Text(text) => element.text += text.into_inner(),
                Event::CData(text) => element.text += text.into_inner(),
                Event::GeneralRef(reference) => match reference.resolve_char_ref().ok()? {
                    Some(c) => element.text.to_mut().push(c),
                    None => element.text += resolve_xml_entity(&reference)?,
                },
                Event::Eof => return None,
                _ => {}
            }
        }
    }

    fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    fn attributes(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let mut all = self.tag.attributes();
        all.with_checks(false);
        all.flatten().filter(|it| it.key.as_namespace_binding().is_none()).map(|it| {
            let unescaped = it.value.contains('&').then(|| unescape(&it.value).ok().map(Cow::into_owned));
            (it.key.into_inner(), unescaped.flatten().map_or(it.value, Cow::Owned))
        })
    }

    fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attributes().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// Text, or else a bag as `parse_xml` makes it. Its attribute `key` is its name, and no part of its value.
    fn value(&self, key: Option<&str>) -> Field<'_> {
        let mut fields = Fields::default();
        self.add_to(&mut fields, key);
        if fields.0.is_empty() {
            return Field::Text(Cow::Borrowed(&self.text));
        } else if !self.text.trim_ascii().is_empty() {
            fields.add("#text".into(), Field::Text(Cow::Borrowed(&self.text)));
        }
        Field::Bag(Dynamic::write_bag(|bag| fields.write(bag, None)))
    }

    fn add_to<'e>(&'e self, fields: &mut Fields<'e>, key: Option<&str>) {
        for (name, value) in self.attributes().filter(|(name, _)| Some(*name) != key) {
            fields.add(format!("@{name}").into(), Field::Text(value));
        }
        self.children.iter().for_each(|child| fields.add(child.name().into(), child.value(None)));
    }
}

enum Field<'e> {
    Text(Cow<'e, str>),
    Bag(Dynamic),
}

impl Field<'_> {
    fn value(&self) -> Value<'_> {
        match self {
            Field::Text(text) => Value::String(text),
            Field::Bag(bag) => bag.value(),
        }
    }
}

#[derive(Default)]
struct Fields<'e>(IndexMap<Cow<'e, str>, (Field<'e>, Vec<Field<'e>>), foldhash::fast::RandomState>);

impl<'e> Fields<'e> {
    fn add(&mut self, key: Cow<'e, str>, field: Field<'e>) {
        match self.0.get_mut(&key) {
            Some((_, more)) => more.push(field),
            None => _ = self.0.insert(key, (field, Vec::new())),
        }
    }

    /// A repeated key has an array, and so has `listed` always.
    fn write(&self, bag: &mut BagWriter, listed: Option<&str>) {
        for (key, (first, more)) in &self.0 {
            if more.is_empty() && listed != Some(key) {
                bag.insert(key, first.value());
            } else {
                bag.array(key).extend([first].into_iter().chain(more).map(Field::value));
            }
        }
    }
}

/// The fields of the sections that follow `System`, all in one bag.
fn write_data(sections: &[Element], bag: &mut BagWriter) {
    let (mut fields, mut has_unnamed) = (Fields::default(), false);
    for section in sections {
        match section.name() {
            "EventData" => {
                for data in &section.children {
                    let name = data.attribute("Name").filter(|name| !name.is_empty());
                    has_unnamed |= name.is_none() && data.name() == "Data";
                    fields.add(name.unwrap_or(data.name().into()), data.value(Some("Name")));
                }
            }
            // A provider wraps its fields in an element of its own.
            "UserData" => section.children.iter().for_each(|wrapper| add_fields(wrapper, &mut fields)),
            // The message of a forwarded event, in the language of the machine that sent it.
            "RenderingInfo" => {}
            _ => add_fields(section, &mut fields),
        }
    }
    fields.write(bag, has_unnamed.then_some("Data"));
}

fn add_fields<'e>(element: &'e Element, fields: &mut Fields<'e>) {
    element.add_to(fields, None);
    if !element.text.trim_ascii().is_empty() {
        fields.add(element.name().into(), Field::Text(Cow::Borrowed(&element.text)));
    }
}
