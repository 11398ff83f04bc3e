"""Tests check_imports.py on small crates, so that a parser bug cannot make the check pass silently."""

import tempfile
import unittest
from pathlib import Path

from check_imports import find_violations


def check_crate(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        for name, text in ({"lib.rs": "", "vpk/mod.rs": "", "os/mod.rs": ""} | files).items():
            path = Path(directory, name)
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        return find_violations(Path(directory))


def check_pair(second_file: str) -> list[str]:
    """vpk/a.rs imports vpk/b.rs, whose text is `second_file`."""
    return check_crate(
        {
            "lib.rs": "mod vpk; pub use self::vpk::*;",
            "vpk/mod.rs": "mod a; mod b; pub use self::a::{A, A as Renamed}; pub(crate) use b::B;",
            "vpk/a.rs": "use super::B; pub struct A;",
            "vpk/b.rs": f"pub struct B; {second_file}",
        }
    )


class ImportCheckTest(unittest.TestCase):
    def test_each_form_of_import_closes_a_cycle(self) -> None:
        for text in [
            "use super::a::A;",
            "use super::Renamed;",
            "use super::a::*;",
            "use crate::A;",
            "use crate::{vpk::{a::{self as other},},};",
            "use crate::vpk; fn f(_: vpk::A) {}",
            "fn f<'a>(_: &'a u8) { g('\"', crate::vpk::A::new(), \"\") }",
            "mod inner { use super::super::A; }",
            "#[cfg(test)] mod tests { fn f() {} } use super::A;",
            "use super::a::DefinedByMacro;",
        ]:
            with self.subTest(text):
                self.assertEqual(check_pair(text), ["import cycle: vpk/a.rs:1 -> vpk/b.rs:1 -> vpk/a.rs"])

    def test_comments_strings_and_test_modules_are_not_imports(self) -> None:
        for text in [
            "/// [`crate::A`]\n/* use crate::A; */",
            'const S: [&str; 2] = ["\\" crate::A", r#"" crate::A"#];',
            "#[cfg(test)] mod tests { use crate::A; }",
            "use std::io::{self, Read}; use ::core::fmt;",
        ]:
            with self.subTest(text):
                self.assertEqual(check_pair(text), [])

    def test_longer_cycle_is_reported(self) -> None:
        files = {"a.rs": "use crate::b;", "b.rs": "use crate::c;", "c.rs": "\nuse crate::a;"}
        self.assertEqual(check_crate(files), ["import cycle: a.rs:1 -> b.rs:1 -> c.rs:2 -> a.rs"])

    def test_only_lower_layers_can_be_imported(self) -> None:
        self.assertEqual(check_crate({"vpk/a.rs": "use crate::{os, text};", "text.rs": ""}), [])
        for file in ["os/a.rs", "text.rs"]:
            expected = f"{file}:1 imports vpk/mod.rs, which is in a higher layer"
            self.assertEqual(check_crate({file: "use crate::vpk;"}), [expected])

    def test_unlisted_directory_is_reported(self) -> None:
        self.assertEqual(check_crate({"other/mod.rs": ""}), ["directory other is not in LAYERS"])


if __name__ == "__main__":
    unittest.main()
