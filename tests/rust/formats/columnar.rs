//! Taking in Parquet files and Arrow arrays.

use super::*;

#[test]
fn damaged_parquet_is_an_error() {
    let folder = Folder::new();
    let path =
        folder.export("t.parquet", ExportOptions::new(ExportFormat::Parquet), &extremes()).unwrap().path;
    let (whole, control) = (std::fs::read(&path).unwrap(), Control::default());
    let outcomes = (0..whole.len()).step_by(23).map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        std::fs::write(&path, bytes).unwrap();
        let source =
            OpenFiles::default().open(&[folder.path("t.parquet")], &ReadOptions::default(), &control);
        source.and_then(|source| collect(source, &control))
    });
    assert!(
        outcomes.filter(|outcome| outcome.as_ref().is_err_and(|e| e.message().contains("damaged"))).count()
            > 10
    );
    assert_says(&read_with("t.parquet", &whole[..whole.len() / 2], &[]), &["t.parquet", "cut short"]);
}

#[test]
fn a_bare_repeated_field_is_a_list() {
    use parquet::data_type::Int32Type;
    let schema = parquet::schema::parser::parse_message_type("message m { repeated int32 n; }").unwrap();
    let mut file =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), Default::default())
            .unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int32Type>().write_batch(&[1, 2, 3], Some(&[1, 1, 0, 1]), Some(&[0, 1, 0, 0])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    assert_eq!(read_with("t.parquet", file.into_inner().unwrap(), &[]), "n:dynamic | [1,2] | [] | [3]");
}

#[test]
fn arrow_arrays_arrive_unchanged_or_not_at_all() {
    let import = |array: &dyn Array| {
        let field = ArrowField::new("v".into(), array.dtype().clone(), true);
        let column = formats::arrow::import(&field, array).map_err(|error| error.to_string())?;
        Ok::<_, String>(column.iter().map(Value::to_json).collect::<Vec<_>>().join(","))
    };
    let seconds = |values: [i64; 2], valid: [bool; 2]| {
        let dtype = ArrowDataType::Timestamp(TimeUnit::Second, None);
        PrimitiveArray::from_slice(values).to(dtype).with_validity(Some(valid.into()))
    };
    assert_eq!(
        import(&seconds([-1, i64::MIN], [true, false])).unwrap(),
        r#""1969-12-31T23:59:59.0000000Z",null"#
    );
    assert_says(&import(&seconds([0, 1 << 39], [true, true])).unwrap_err(), &["`v`", "9999"]);
    assert_says(&import(&PrimitiveArray::from_slice([u64::MAX])).unwrap_err(), &["`v`", "too large"]);

    let words = Utf8Array::<i32>::from_slice(["x", "y"]).boxed();
    let coded =
        DictionaryArray::try_from_keys(PrimitiveArray::from([Some(1i8), None, Some(0)]), words, false)
            .unwrap();
    assert_eq!(import(&coded).unwrap(), r#""y",null,"x""#);
    let dtype = ListArray::<i32>::default_datatype(coded.dtype().clone());
    let lists = ListArray::<i32>::new(dtype, vec![0, 1, 3].try_into().unwrap(), coded.boxed(), None);
    assert_eq!(import(&lists.sliced(1, 1)).unwrap(), r#"[null,"x"]"#);
}
