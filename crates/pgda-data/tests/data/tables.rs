use pgda_data::{parse_records, write_table};

#[test]
fn a_table_as_people_save_it_reads_as_the_json_does() {
    let json = r#"{"id": "a", "question": "Who, then?", "sexpr": "(JOIN (R captain) teacup)", "answers": ["x", "y"]}
        {"id": "b", "question": "Why \"so\"?"}"#;
    let tables = [
        "id,question,sexpr,answers\na,\"Who, then?\",(JOIN (R captain) teacup),x|y\nb,\"Why \"\"so\"\"?\",,\n",
        "\u{feff}Questions;;;;\r\n;;;;\r\nID;Question ;S-Expression;Answer;Remark\r\na;Who, then?;(JOIN (R captain) teacup);\"x\ny\";new\r\n;;;;\r\nb;Why \"so\"?\r\n",
        "sep=\t\nanswers\tform\tQUESTION\tid\n\n[\"x\", \"y\"]\t(JOIN (R captain) teacup)\tWho, then?\ta\n\t\tWhy \"so\"?\tb",
    ];
    for table in tables {
        assert_eq!(parse_records(table, "t").unwrap(), parse_records(json, "j").unwrap(), "{table}");
    }
    assert_eq!(
        parse_records("Question\nWho, then?\n\"Why, now?\"", "t")
            .unwrap()
            .iter()
            .map(|record| &record.question)
            .collect::<Vec<_>>(),
        ["Who, then?", "Why, now?"]
    );
}

#[test]
fn a_broken_table_is_refused_with_its_line() {
    let cases = [
        ("id,text\n1,Who?", "t, line 1: it is neither JSON nor a table with a column headed `question`"),
        ("id,question\n\n1,Who, then?", "t, line 3: it has 3 cells and the header 2"),
        ("id,question\n1,\"Who?\n2,Why?\n", "t, line 2: a quote is opened and never closed"),
        ("Question\n\"Who?\nWhy?", "t, line 2: a quote is opened and never closed"),
        ("id,question,answers\n1,Who, then?,", "t, line 2: it has 4 cells"),
        ("question,form,sexpr\nWho?,a,b", "t, line 1: two columns give `sexpr`"),
        ("id,question\n1,", "t, line 2: no value for `question`"),
    ];
    for (table, cause) in cases {
        let error = parse_records(table, "t").unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn text_in_a_table_never_becomes_a_formula() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    write_table(&path, &[["=1+1", "-0.5", "@a", " +b", "k=1"].map(String::from).into()]).unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "'=1+1,-0.5,'@a,' +b,k=1\n");
}
