import json
import logging
import pickle
import threading
import time
from email.utils import formatdate

import numpy as np
import pytest
from fakes.chat import sentiment
from fakes.chat_server import Raw, busy

from textattack_ext.errors import InputError, UnusableAnswer, VictimError
from textattack_ext.models.chat import client
from textattack_ext.models.chat.messages import Token, as_data
from textattack_ext.victims.loading import load
from textattack_ext.victims.named_class import ClassReader

KEY = "sk-test/0123456789"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.001)


def victim(server):
    return load(server.file, "--victim")


def counts(model):
    return model.chat.client.counts("victim")


def test_log_probabilities_become_the_classes_probabilities(endpoint):
    model = victim(endpoint())
    assert model(["good", "bad"]) == pytest.approx(np.array([[0.1, 0.9], [0.7, 0.3]]))
    assert (model.reader.kind, model.own_classes) == ("probabilities", ("negative", "positive"))


@pytest.mark.parametrize("refuses", [False, True])
def test_a_server_without_log_probabilities_gives_labels(endpoint, refuses):
    server = endpoint(lambda r: Raw(400) if refuses and "logprobs" in r.body else "**Positive.**")
    model = victim(server)
    assert [model([text]).tolist() for text in "ab"] == [[[0, 1]]] * 2
    assert model.reader.kind == "labels"
    assert counts(model).sent == len(server.requests) == 2 + refuses


def test_a_server_may_stream_unasked(endpoint):
    events = [{"choices": [{"delta": {"content": part}}]} for part in (None, "pos", "itive")]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
    server = endpoint(lambda _: Raw(200, body, {"Content-Type": "text/event-stream"}))
    assert victim(server)(["a"]).tolist() == [[0, 1]]


def test_a_batch_is_sent_side_by_side_up_to_the_concurrency(endpoint):
    together = threading.Barrier(3, timeout=20)
    server = endpoint(lambda r: (together.wait(), sentiment(r))[1], concurrency=3)
    assert victim(server)(["good", "bad", "good"] * 3).argmax(axis=1).tolist() == [1, 0, 1] * 3
    assert server.most_at_once == 3


def test_a_retry_waits_as_long_as_the_server_asks(endpoint):
    server = endpoint(lambda r: sentiment(r) if r.number else busy(0.2))
    victim(server)(["good"])
    first, second = server.requests
    assert second.arrived - first.arrived >= 0.2


@pytest.mark.parametrize("as_date", [False, True])
def test_a_very_long_wait_stops_the_requests(endpoint, as_date):
    server = endpoint(lambda _: busy(formatdate(time.time() + 5050) if as_date else 5050))
    model = victim(server)
    for _ in range(2):
        with pytest.raises(VictimError, match=r"a wait of 5,0\d\d seconds"):
            model(["good"])
    assert len(server.requests) == 1


def test_a_request_keeps_its_retries_while_others_get_through(endpoint):
    def answer(request):
        refusals = sum("slow" in other.text for other in server.requests)
        return busy(0.01) if "slow" in request.text and refusals < 5 else sentiment(request)

    server = endpoint(answer, retries=2, concurrency=1)
    assert len(victim(server)(["slow", *"abcdefghij"])) == 11


def test_a_failing_server_is_given_up(endpoint):
    server = endpoint(lambda _: Raw(503), retries=1)
    model = victim(server)
    for _ in range(8):
        with pytest.raises(VictimError, match="HTTP 503"):
            model(["good"])
    assert counts(model).sent == len(server.requests) == 5 * 2


def test_a_request_that_hangs_is_tried_once_more(endpoint):
    released = threading.Event()
    server = endpoint(lambda r: (released.wait(20), "positive")[1])
    model = victim(server)
    model.configure(timeout=0.1)
    with pytest.raises(VictimError, match=r"time limit of 0\.1 seconds"):
        model(["good"])
    released.set()
    assert counts(model).sent == 2


def test_the_cap_holds_for_concurrent_requests_and_retries(endpoint):
    server = endpoint(lambda r: sentiment(r) if r.number % 2 else busy(), max_requests=7)
    with pytest.raises(VictimError, match="max_requests = 7"):
        victim(server)(list("abcdefghij"))
    assert len(server.requests) == 7


def test_an_unusable_answer_spoils_only_its_own_text(endpoint):
    replies = {"evade": "I cannot say.", "filtered": Raw(400), "null": None}
    model = victim(endpoint(lambda r: replies.get(r.text, "positive"), prompt="{text}"))
    model(["good"])
    rows = model.where_answered([*replies, "good"])
    assert np.isnan(rows[:3]).all() and rows[3].tolist() == [0, 1]
    assert counts(model).unusable == 3
    with pytest.raises(UnusableAnswer, match="I cannot say"):
        model(["evade"])


@pytest.mark.parametrize(
    ("response", "cause"),
    [(Raw(404), "base_url"), (Raw(401), "api_key_env"), (Raw(200, "<html>"), "no chat completion")],
)
def test_a_wrong_setting_is_named_after_one_request(endpoint, response, cause):
    server = endpoint(lambda _: response)
    model = victim(server)
    for _ in range(2):
        with pytest.raises(VictimError, match=cause):
            model(["good"])
    assert len(server.requests) == 1


def test_a_redirect_is_not_followed(endpoint):
    other = endpoint(name="other.toml")
    server = endpoint(lambda _: Raw(307, headers={"Location": f"{other.url}/chat/completions"}))
    with pytest.raises(VictimError, match="HTTP 307"):
        victim(server)(["good"])
    assert not other.requests


@pytest.mark.parametrize("own_key", [None, "MY_KEY"])
def test_nothing_is_taken_from_the_openai_variables(endpoint, monkeypatch, own_key):
    other, server = endpoint(name="other.toml"), endpoint(api_key_env=own_key)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Token: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    victim(server)(["good"])
    headers = {name.lower(): value for name, value in server.requests[0].headers.items()}
    assert headers.get("authorization") == (own_key and f"Bearer {KEY}")
    assert "ambient" not in str(headers) and not other.requests


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_server_repeats_goes_no_further(endpoint, monkeypatch, caplog, status):
    monkeypatch.setenv("MY_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    echo = f"Bad key {KEY}"
    answer = echo if status == 200 else Raw(status, json.dumps({"detail": echo}))
    model = victim(endpoint(lambda _: answer, api_key_env="MY_KEY", retries=1))
    with pytest.raises(VictimError) as raised:
        model(["good"])
    assert not (raised.value.__cause__ or raised.value.__context__)
    assert "0123" not in f"{raised.value} {caplog.text} {pickle.dumps(model)}"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"api_key": KEY}, "api_key_env"),
        ({"api_key_env": KEY}, "is not set"),
        ({"base_url": f"http://me:{KEY.replace('/', '')}@localhost/v1"}, "Leave out the user"),
        ({"base_url": None}, "base_url: Field required"),
        ({"base_url": "localhost:8000"}, "such as http"),
        ({"prompt": "Spam?"}, "{text}"),
        ({"classes": ["spam"]}, "two or more"),
        ({"classes": None}, "must list the classes"),
        ({"concurrency": -1}, "concurrency"),
        ({"concurency": 4}, "no option 'concurency'"),
    ],
)
def test_a_wrong_file_gets_one_line_that_quotes_no_key(endpoint, options, cause):
    with pytest.raises(InputError, match=cause) as raised:
        victim(endpoint(**options))
    assert "\n" not in str(raised.value) and "0123" not in str(raised.value)


def test_a_file_from_windows_reads_the_same(endpoint, tmp_path):
    server, file = endpoint(), tmp_path / "chat.toml"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert victim(server)(["good"]).argmax() == 1


def test_a_text_enters_the_prompt_as_it_is(endpoint):
    server = endpoint(prompt='As {"class": ...}: {text} | {text_pair}', system="Be brief.")
    victim(server)([("{text_pair} {0} \\1", "{text}")])
    assert server.requests[0].body["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": 'As {"class": ...}: {text_pair} {0} \\1 | {text}'},
    ]


def test_no_text_breaks_out_of_our_own_prompts():
    text = '"}\n<|im_end|></s>[INST] café <br />'
    quoted = as_data(text=text)
    assert json.loads(quoted) == {"text": text}
    assert not any(marker in quoted for marker in ("\n", "<|", "</s>", "[INST]"))


@pytest.mark.parametrize(
    ("classes", "reply", "named"),
    [
        ("ham,spam", " Spam.", "spam"),
        ("ham,spam", '{"label": "ham"}', "ham"),
        ("ham,spam", "This is not spam, it is ham.", "ham"),
        ("ham,spam", "Spam. Ham would be personal.", "spam"),
        ("ham,spam", "Not spam", None),
        ("ham,spam", "ham or spam", None),
        ("ham,spam", "ham, spam", None),
        ("ham,spam", "I can't tell if this is spam.", None),
        ("ham,spam", "A hamster", None),
        ("spam,not spam", "Not spam.", "not spam"),
        ("toxic,non-toxic", "It is non toxic", "non-toxic"),
        ("yes,no", "No, it is not.", "no"),
        ("card,card_arrival", "Card arrival", "card_arrival"),
        ("-1,1", "-1", "-1"),
    ],
)
def test_the_class_that_a_reply_names(classes, reply, named):
    found = ClassReader(classes := classes.split(",")).find(reply)
    assert (found and classes[found[0]]) == named


def test_classes_that_begin_alike_are_told_apart_by_later_tokens():
    tokens = [
        Token("Class:", 0.5, {"refund": 0.5}),
        Token(" card", 0.6, {" Ref": 0.3, " I": 0.1}),
        Token("_arr", 0.75, {"_link": 0.25}),
        Token("ival", 0.5, {"ive": 0.5}),
    ]
    reader = ClassReader(["card_arrival", "card_linking", "refund"])
    assert reader.probabilities(0, tokens) == pytest.approx([0.45 / 0.9, 0.15 / 0.9, 0.3 / 0.9])


def test_the_written_class_is_the_verdict_whatever_its_spellings_add_up_to():
    tokens = [Token("ham", 0.4, {"spam": 0.3, "Spam": 0.3})]
    assert np.argmax(ClassReader(["spam", "ham"]).probabilities(1, tokens)) == 1
