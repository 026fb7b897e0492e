//! Windows event logs.

use quick_xml::events::Event;

use super::archives::{read_with_notices, replaced, tar, zip};
use super::*;

const CHUNK_BYTES: usize = 64 << 10;

fn put(bytes: &mut [u8], at: usize, value: usize) {
    bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

fn utf16(text: &str) -> Vec<u8> {
    let units = Vec::from_iter(text.encode_utf16());
    [units.len() as u16].into_iter().chain(units).flat_map(u16::to_le_bytes).collect()
}

/// Appends XML to a chunk in Windows' binary form, with no templates, and each name where it is used.
fn write_xml(chunk: &mut Vec<u8>, xml: &str) {
    let name = |chunk: &mut Vec<u8>, name: &str| {
        chunk.extend((chunk.len() as u32 + 4).to_le_bytes());
        chunk.extend([&[0; 6][..], &utf16(name), &[0; 2]].concat());
    };
    let text = |chunk: &mut Vec<u8>, text: &str| {
        chunk.extend([&[5, 1][..], &utf16(&text.replace("%AMP%", "&"))].concat());
    };
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    chunk.extend([0x0f, 1, 1, 0]);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) => {
                let attributes = Vec::from_iter(tag.attributes().flatten());
                chunk.extend([if attributes.is_empty() { 1 } else { 0x41 }, 0, 0, 0, 0]);
                name(chunk, tag.name().0);
                chunk.extend(if attributes.is_empty() { &[][..] } else { &[0; 4] });
                for attribute in attributes {
                    chunk.push(6);
                    name(chunk, attribute.key.0);
                    text(chunk, &attribute.value);
                }
                chunk.push(2);
            }
            Event::Text(content) => text(chunk, &content),
            Event::End(_) => chunk.push(4),
            _ => return chunk.push(0),
        }
    }
}

/// Its header counts only the first `counted` of the events.
fn chunk_counting(first_id: usize, events: &[String], counted: usize) -> Vec<u8> {
    let mut chunk = [&b"ElfChnk\0"[..], &[0; 504]].concat();
    for (index, event) in events.iter().enumerate() {
        let (start, id) = (chunk.len(), first_id + index);
        // The time is the start of 1970.
        chunk.extend([0x2a2a, id as u64, 116_444_736_000_000_000].map(u64::to_le_bytes).concat());
        write_xml(&mut chunk, event);
        let size = chunk.len() + 4 - start;
        chunk.extend((size as u32).to_le_bytes());
        put(&mut chunk, start + 4, size);
        if index < counted {
            let crc = evtx::checksum_ieee(&chunk[512..]) as usize;
            let fields = [
                (8, first_id),
                (16, id),
                (24, first_id),
                (32, id),
                (44, start),
                (48, start + size),
                (52, crc),
            ];
            fields.into_iter().for_each(|(at, value)| put(&mut chunk, at, value));
        }
    }
    let crc = evtx::checksum_ieee(&[&chunk[..120], &chunk[128..512]].concat());
    put(&mut chunk, 124, crc as usize);
    chunk.resize(CHUNK_BYTES, 0);
    chunk
}

fn event(system: &str, data: &str) -> String {
    format!("<Event><System>{system}</System>{data}</Event>")
}

fn numbered(ids: std::ops::Range<usize>) -> Vec<String> {
    ids.map(|id| event(&format!("<EventID>{id}</EventID>"), "")).collect()
}

fn chunk(ids: std::ops::Range<usize>) -> Vec<u8> {
    chunk_counting(ids.start, &numbered(ids), usize::MAX)
}

fn log(counted_chunks: usize, chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut header = [&b"ElfFile\0"[..], &[0; 4088]].concat();
    put(&mut header, 42, counted_chunks);
    [header, chunks.concat()].concat()
}

fn log_of(events: &[String]) -> Vec<u8> {
    log(1, &[chunk_counting(1, events, usize::MAX)])
}

/// Each row's `EventID`, and then the notices.
fn ids(log: &[u8]) -> String {
    let report = read_with_notices("t.evtx", log);
    let (table, notices) = report.split_once('\n').unwrap_or((&report, ""));
    let ids = table.split(" | ").skip(1).map(|row| row.split(',').nth(1).unwrap());
    Vec::from_iter(ids.chain([notices])).join(" ").trim().into()
}

#[test]
fn system_fields_are_columns() {
    let system = "<Provider Name='A %AMP% B' Guid='{p}'/><EventID Qualifiers='16384'>4624</EventID><Version>2</Version>\
        <Level>4</Level><Task>12544</Task><Opcode>0</Opcode><Keywords>0x8020000000000000</Keywords>\
        <TimeCreated SystemTime='2026-03-01T09:30:00.1234567Z'/><EventRecordID>77</EventRecordID>\
        <Correlation ActivityID='{a}' RelatedActivityID='{r}'/><Execution ProcessID='4294967295' ThreadID='8'/>\
        <Channel>Security</Channel><Computer>pc1</Computer><Security UserID='S-1-5-18'/>";
    assert_eq!(
        read_with("t.dat", log_of(&[event(system, ""), event("", "")]), &[]),
        "TimeGenerated:datetime,EventID:int,Computer:string,Channel:string,Provider:string,EventRecordId:long,\
         Level:int,Task:int,Opcode:int,Version:int,Qualifiers:int,ProcessId:long,ThreadId:long,Keywords:string,\
         UserId:string,ActivityId:string,RelatedActivityId:string,ProviderGuid:string,EventData:dynamic \
         | '2026-03-01T09:30:00.1234567Z',4624,'pc1','Security','A & B',77,4,12544,0,2,16384,4294967295,8,\
         '0x8020000000000000','S-1-5-18','{a}','{r}','{p}',{} \
         | '1970-01-01T00:00:00Z',null,'','','',null,null,null,null,null,null,null,null,'','','','','',{}"
    );
}

#[test]
fn data_of_every_shape_is_one_bag() {
    let schema = Schema::from_iter([Field::new("EventData", Type::Dynamic)]);
    for (data, expected) in [
        (
            "<EventData><Data Name='Id'>0x3e7</Data><Data Name='N'>2</Data><Data Name='None'/></EventData>",
            "{'Id':'0x3e7','N':'2','None':''}",
        ),
        (
            "<EventData><Data Name='A'> x %AMP%\r\ny</Data><Data Name='A'>z</Data></EventData>",
            r"{'A':[' x &\r\ny','z']}",
        ),
        ("<EventData><Data>one</Data><Binary>00FF</Binary></EventData>", "{'Data':['one'],'Binary':'00FF'}"),
        (
            "<UserData><Cleared xmlns='x'><User>ana</User><Cert id='1'><Name>a</Name>b</Cert></Cleared></UserData>",
            "{'User':'ana','Cert':{'@id':'1','Name':'a','#text':'b'}}",
        ),
    ] {
        let folder = Folder::new().with("t.evtx", log_of(&[event("", data)]));
        assert_eq!(folder.read_as("t.evtx", Some(&schema), &[]), format!("EventData:dynamic | {expected}"));
    }
}

#[test]
fn chunks_are_read_in_order_wherever_the_log_lies() {
    let log = log(40, &Vec::from_iter((0..40).map(|number| chunk(2 * number + 1..2 * number + 3))));
    assert_eq!(ids(&log), Vec::from_iter((1..=80).map(|id| id.to_string())).join(" "));
    let expected = read_with("t.evtx", &log, &[]);
    for packed in [gzip(&log), zip(&[("a", &log)]), gzip(&tar(&[("a", &log)]))] {
        assert_eq!(read_with("t", packed, &[]), expected);
    }
}

#[test]
fn a_dirty_log_is_read_past_what_its_headers_count() {
    let (lagging, unused) =
        (chunk_counting(3, &numbered(3..6), 1), [vec![0; CHUNK_BYTES], vec![7; CHUNK_BYTES]]);
    assert_eq!(ids(&log(1, &[&[chunk(1..3), lagging][..], &unused].concat())), "1 2 3 4 5");
    let mut reused = chunk(7..8);
    reused[4096..8192].copy_from_slice(&chunk(1..40)[4096..8192]);
    assert_eq!(ids(&log(1, &[reused])), "7");
}

#[test]
fn what_cannot_be_read_is_counted() {
    let notice = |ids: &str, findings: &str| {
        format!("{ids} In `t.evtx`, {findings}; if you can, export the log again.")
    };
    let mut torn = chunk(1..5);
    let marks = Vec::from_iter(memchr::memmem::find_iter(&torn, b"**\0\0"));
    torn[marks[1]..marks[3]].fill(0xff);
    assert_eq!(
        ids(&log(1, &[torn])),
        notice("1 4", "2 records could not be read, and 2 rows came from chunks that fail their checksum")
    );
    let nameless = replaced(&chunk(2..3), b"ElfChnk", b"nothing");
    assert_eq!(
        ids(&log(5, &[chunk(1..2), nameless, vec![0; CHUNK_BYTES], chunk(4..5)])),
        notice("1 4", "3 chunks of 64 KiB could not be read")
    );
    let odd = [event("<EventID>1</EventID>", ""), event("<EventID>x</EventID>", ""), "<Other/>".into()];
    assert_eq!(ids(&log_of(&odd)), notice("1", "2 records could not be read"));
    let whole = log(1, &[chunk(1..5)]);
    assert!(ids(&whole[..4096 + marks[2] + 40]).starts_with("1 2 In `t.evtx`, 2 records could not be read"));
    assert_says(&read_with("t.evtx", &whole[..200], &[]), &["t.evtx", "does not start as"]);
}
