"""The Python in the README and the docs runs as written, one page at a time."""

import re
import tomllib
from pathlib import Path

import pytest

import casefacts

ROOT = Path(__file__).parent.parent
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python" in page.read_text()]


def run(page):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(compile(code, page.name, "exec"), names)
    return names


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    opened, real = [], casefacts.open
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(casefacts, "open", lambda *a, **k: opened.append(real(*a, **k)) or opened[-1])
    yield
    for ledger in opened:
        ledger.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page):
    assert len(run(page)) > 2


def test_the_toml_in_the_docs_is_a_valid_profile():
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "profile.md").read_text(), re.DOTALL)
    assert list(casefacts.Profile(**tomllib.loads("".join(blocks))).tools) == ["get_order", "refund", "review_refund"]


def test_the_digest_in_the_docs_is_the_one_printed(capsys):
    page = ROOT / "docs" / "handoffs.md"
    run(page)
    assert f"```text\n{capsys.readouterr().out}```" in page.read_text()


def test_the_readme_prints_its_records(capsys):
    run(ROOT / "README.md")
    printed = capsys.readouterr().out.splitlines()
    assert {"fact superseded 14 Lake Road", "fact current 82 Hill Street", "fact current $249.50"} <= set(printed)
    assert "constraint active Don't send the refund yet." in printed


def test_the_guides_loop_works_with_the_real_sdk():
    import httpx2
    import openai

    call = {"id": "c1", "type": "function", "function": {"name": "recall_case", "arguments": '{"query": "SO-1042"}'}}
    replies, requests = [{"content": None, "tool_calls": [call]}, {"content": "Not before Friday."}], []

    def upstream(request):
        requests.append(request.content.decode())
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **replies.pop(0)}}
        return httpx2.Response(200, json={"id": f"cc_{len(requests)}", "choices": [choice]})

    with openai.OpenAI(api_key="test", http_client=httpx2.Client(transport=httpx2.MockTransport(upstream))) as client:
        assert run(ROOT / "docs" / "guide.md")["answer"](client, "When does it ship?") == "Not before Friday."
    assert "[1 match]" in requests[1]
