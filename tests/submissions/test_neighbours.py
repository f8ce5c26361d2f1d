def test_only_ones_own_file_sees_what_it_uses_beside_it(tmp_path, program, read_code):
    (tmp_path / "mine.py").write_text(
        "from helpers import two\ndef f():\n    return two(), open('table.csv').read()"
    )
    (tmp_path / "helpers.py").write_text("import deeper\ndef two():\n    return deeper.TWO")
    (tmp_path / "deeper.py").write_text("TWO = 2")
    (tmp_path / "table.csv").write_text("1")
    (tmp_path / "another.py").write_text("def f():\n    return 0\ndef g():\n    return 0")

    own = program(tmp_path / "mine.py", own=True)
    assert set(own.modules) == {"helpers", "deeper"}
    assert own.files == {"table.csv": b"1"}
    assert "g" not in read_code(tmp_path / "mine.py", own=True).names

    in_a_class = program(tmp_path / "mine.py")
    assert (in_a_class.modules, in_a_class.files) == ({}, {})
