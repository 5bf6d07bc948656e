"""Secrets are made here from a seed, so that the repository holds nothing that looks like one."""

import json
import random
import string
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.tools.reading import read_bytes, read_file, secrets
from sounding.tools.reading.secrets import redact
from tests.tables import read_typed


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


BODY = textwrap.wrap(noise(330, string.ascii_letters + string.digits + "+/") + "==", 64)
PEM = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *BODY, "-----END PRIVATE KEY-----", ""])


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("OPENAI_API_KEY={}", f"sk-proj-{noise(48)}"),
        ("Use {} for now.", f"sk-ant-api03-{noise(90)}"),
        ("Use {} for now.", f"ghp_{noise(36)}"),
        ("The id is {}.", f"AKIA{noise(16, string.ascii_uppercase)}"),
        ("Maps: {}", f"AIza{noise(35)}"),
        ("aws_secret_access_key = {}", noise(40)),
        ("Authorization: Bearer {}", noise(44)),
        ("DB_PASS={}\nPORT=80", "tulips"),
        ('{{"client_secret": "{}", "port": 80}}', noise(24)),
        ('{{"password":"{}"}}', "correct horse battery"),
        ("<password>{}</password>", "tulips"),
        ("The wifi password is {}, says Al.", "Tr0ub4dor&3"),
        ("Passwort: {}", "Tulpe"),
        ("postgres://app:{}@db.internal/sales", "k9Xw2mQ"),
    ],
)
def test_a_secret_is_withheld_and_the_rest_stays(line, secret):
    assert redact(line.format(secret)) == line.format("(withheld)")


@pytest.mark.parametrize(
    "text",
    [
        f"SHA3-256: {noise(64, '0123456789abcdef')}",
        f"commit {noise(40, '0123456789abcdef')}, id 123e4567-e89b-12d3-a456-426614174000",
        f'"integrity": "sha512-{noise(86)}=="',
        f"https://docs.example.org/d/ab_{noise(44)}/edit",
        "password: the word that a user types, which is checked.",
        "password = getpass.getpass()",
        "ZipFile.read(name, pwd=None)¶",
        "PASSWORD=${DB_PASSWORD}",
        "api_key='your-api-key'",
        "The password is stored as a hash. The next token: NAME",
        "sqlite3_create_function_v2_with_a_very_long_name_1",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("credentials.json", json.dumps({"private_key": PEM, "project": "Halvik"}, indent=1)),
        ("key.txt", f"The key\n\n{PEM}\nFor Halvik"),
        ("key.md", f"# The key\n\n{PEM}\nFor Halvik"),
    ],
)
def test_a_private_key_is_withheld_whole(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    document = read_file(tmp_path / name)
    assert not any(line[:10] in document.model_dump_json() for line in BODY)
    last = document.segments[-1]
    assert "Halvik" in document.text[last.start : last.end] and last.end <= len(document.text)


@pytest.mark.parametrize("name", ["password", "login_password", "Password", "Passwort"])
def test_a_password_export_is_withheld_as_text_and_as_a_table(tmp_path, name):
    path = tmp_path / "logins.csv"
    path.write_text(
        f"name,url,username,{name}\nBank,bank.example,al,two; words\nMail,m,al,481516\n"
    )
    [table] = read_typed(path)
    assert [row[2:] for row in table.rows] == [("al", "(withheld)")] * 2
    text = read_file(path).model_dump_json()
    assert "Bank" in text and "words" not in text and "481516" not in text


@pytest.mark.parametrize("at", range(4))
def test_a_secret_beside_its_label_is_withheld(tmp_path, at):
    rows = ["Device,Router 9", "User,admin", "Password,required"]
    rows.insert(at, "WiFi password,Tr0ub4dor&3x")
    (tmp_path / "a.csv").write_text("\n".join(rows))
    lines = [f"| {row.replace(',', ' | ')} |" for row in rows]
    (tmp_path / "a.md").write_text("\n".join([lines[0], "|---|---|", *lines[1:]]))
    for found in (*map(read_file, tmp_path.iterdir()), read_typed(tmp_path / "a.csv")):
        assert "Tr0ub" not in repr(found) and "admin" in repr(found) and "required" in repr(found)


def test_a_public_page_is_not_changed():
    assert "tulips" in read_bytes(b"password=tulips", "https://site.example/a.txt").text


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(
        st.sampled_from(
            [
                *("pwd", "_pass", "密码", "api.key", "credential", "token", "totp"),
                "mot de passe",
                "x" * 70,
                "y " * 60,
            ]
        )
    )
)
def test_searching_near_stems_finds_every_name(words):
    text = " ".join(words)
    everywhere = [name.span() for name in secrets._names().finditer(text)]
    assert [name.span() for name in secrets._find_names(text)] == everywhere
